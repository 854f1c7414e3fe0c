//! Walks commands in order. Each takes its standard input as a value and gives its standard output.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::reader::Reader;
use super::syntax::{Command, Part, Redirect, Word};
use super::table;
use super::value::Value;
use crate::effect::{Action, Hazard};

impl Reader<'_> {
    pub(super) fn script(&mut self, script: &[Command], input: &Value) -> Value {
        let mut output = Value::default();
        script.iter().for_each(|command| output.append(&self.command(command, input)));
        output
    }

    pub(super) fn command(&mut self, command: &Command, input: &Value) -> Value {
        self.nested(|reader| match command {
            Command::Simple(words) => reader.each_alternative(words, input),
            Command::Pipeline(stages) => reader.pipeline(stages, input),
            Command::Group(script) => reader.script(script, input),
            Command::Maybe(script) => reader.maybe(script, input),
            Command::Subshell(script) => reader.isolated(|reader| reader.script(script, input)),
            Command::For { name, items, body } => reader.for_loop(name, items, body, input),
            Command::Redirected(command, redirects) => reader.redirected(command, redirects, input),
            Command::Function { name, body } => {
                reader.functions.insert(name.clone(), Rc::clone(body));
                Value::default()
            }
            Command::Test(words) => {
                reader.fields(words, input);
                Value::default()
            }
        })
    }

    fn pipeline(&mut self, stages: &[Command], input: &Value) -> Value {
        if let Some(name) = self.running.last().cloned()
            && stages.iter().filter(|stage| is_call_of(stage, &name)).count() > 1
        {
            self.hazard(Hazard::Wrecks, &format!("{name} | {name}"));
        }
        let input = self.paid(input.clone());
        stages.iter().fold(input, |piped, stage| self.isolated(|reader| reader.command(stage, &piped)))
    }

    fn maybe(&mut self, script: &[Command], input: &Value) -> Value {
        let mark = self.variables.mark();
        let output = self.script(script, input);
        let mut seen = BTreeSet::new();
        let first_changes = self.variables.journal.iter().skip(mark).filter(|(name, _)| seen.insert(name));
        for (name, before) in first_changes.cloned().collect::<Vec<_>>() {
            let (Some(before), Some(after)) = (before, self.variables.get_mut(&name)) else { continue };
            after.alternatives.extend(before.alternatives.into_iter().chain([before.items]));
            let mut distinct = BTreeSet::new();
            after.alternatives.retain(|items| *items != after.items && distinct.insert(items.clone()));
            let weight = after.alternatives.iter().flatten().map(Value::weight).sum();
            self.spend(weight);
        }
        output
    }

    fn for_loop(&mut self, name: &str, items: &[Word], body: &[Command], input: &Value) -> Value {
        let (mut items, mut output) = (self.fields(items, input), Value::default());
        if items.is_empty() {
            items = self.lookup("@").into_iter().chain([Value::unknown([])]).collect();
        }
        for item in items {
            self.set(name, vec![item]);
            output.append(&self.nested(|reader| reader.script(body, input)));
        }
        output
    }

    /// Reads a simple command once more for each other value that one of its variables may hold.
    fn each_alternative(&mut self, words: &[Word], input: &Value) -> Value {
        let mut output = Value::default();
        for part in words.iter().flatten() {
            let Part::Parameter(parameter) = part else { continue };
            let alternatives = self.variables.get(&parameter.name).map(|variable| variable.alternatives.clone());
            for items in alternatives.unwrap_or_default() {
                output.append(&self.isolated(|reader| {
                    reader.set(&parameter.name, items);
                    reader.nested(|reader| reader.simple(words, input))
                }));
            }
        }
        let last = self.simple(words, input);
        if output.text.is_empty() { last } else { Value::joined([&output, &last], "") }
    }

    fn simple(&mut self, words: &[Word], input: &Value) -> Value {
        let (assignments, words) = words.split_at(words.iter().take_while(|word| is_assignment(word)).count());
        if let Some((first, rest)) = words.split_first()
            && let [Part::Text(name)] = first.as_slice()
            && table::lists("declaration", name)
            && rest.iter().any(is_assignment)
        {
            rest.iter().for_each(|word| self.assignment(word, input));
            self.emit(Action::Run, name, Vec::new());
            return Value::default();
        }
        let (arguments, start) = (self.fields(words, input), self.variables.mark());
        assignments.iter().for_each(|word| self.assignment(word, input));
        let (end, output) = (self.variables.mark(), self.launch(&arguments, input));
        if !arguments.is_empty() {
            self.variables.undo(start..end);
        }
        output
    }

    fn assignment(&mut self, word: &Word, input: &Value) {
        let items = if let Some(Part::Array(items)) = word.last() { Some(self.fields(items, input)) } else { None };
        let value = self.unsplit(word, input);
        self.assign(&value, items);
    }

    /// Carries out `NAME=value`, or `NAME=(items)`.
    pub(super) fn assign(&mut self, assignment: &Value, array: Option<Vec<Value>>) {
        let Some((left, text)) = assignment.text.split_once('=') else { return };
        let (name, value) = (left.split(['+', '[']).next().unwrap_or(left), assignment.with_text(text));
        let mut items = if name == left { Vec::new() } else { self.lookup(name) };
        match (array, items.last_mut()) {
            (Some(array), _) => items.extend(array),
            (None, Some(last)) if left.ends_with('+') => last.append(&value),
            (None, _) => items.push(value.clone()),
        }
        self.emit(Action::Assign, name, value.carried());
        self.set(name, items);
        if table::lists("command-variable", name) {
            self.isolated(|reader| reader.shell(&value, &Value::default()));
        }
    }

    fn redirected(&mut self, command: &Command, redirects: &[Redirect], input: &Value) -> Value {
        let (mark, mut new_input, mut outlet) = (self.descriptors.mark(), None, None);
        for Redirect { descriptor, operator, target } in redirects {
            let mut target = target.get().map(|word| self.unsplit(word, input)).unwrap_or_default();
            if operator.starts_with("<<") {
                target.text.push_str(if *operator == "<<<" { "\n" } else { "" });
                target = self.pipe_holding(target);
            } else if operator.ends_with('&') && (target.text == "-" || target.text.parse::<u32>().is_ok()) {
                let standard = if target.text == "1" { "/dev/stdout" } else { "/dev/stderr" };
                target = self.descriptors.get(&target.text).cloned().unwrap_or(Value::known(standard));
            } else if *descriptor > 1 && operator.starts_with('<') {
                self.load(&target);
            } else if *descriptor > 1 {
                self.store(&target, &Value::default(), true);
            }
            match descriptor {
                0 => new_input = Some(self.load(&target)),
                1 => {
                    if let Some((earlier, appends)) = outlet.replace((target.clone(), operator.contains(">>"))) {
                        self.store(&earlier, &Value::default(), appends);
                    }
                }
                _ => {}
            }
            let target = self.paid(target);
            self.descriptors.set(&descriptor.to_string(), target);
        }
        // The target is opened before the command can change directory.
        let outlet = outlet.map(|(target, appends)| (target.with_text(self.path(&target.text)), appends));
        let output = match (command, &new_input) {
            (Command::Simple(words), Some(content)) if words.is_empty() => content.clone(),
            _ => self.command(command, new_input.as_ref().unwrap_or(input)),
        };
        if !is_call_of(command, "exec") {
            self.descriptors.undo(mark..);
        }
        match outlet {
            Some((target, appends)) => self.store(&target, &output, appends),
            None => output,
        }
    }
}

fn is_call_of(command: &Command, name: &str) -> bool {
    let Command::Simple(words) = command else { return false };
    matches!(words.first().map(Vec::as_slice), Some([Part::Text(text)]) if text == name)
}

fn is_assignment(word: &Word) -> bool {
    let Some(Part::Text(text)) = word.first() else { return false };
    let rest = text.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
    let closes_index = |part: &Part| matches!(part, Part::Text(text) if text.contains("]="));
    let assigns = rest.starts_with('=') || rest.starts_with("+=");
    rest.len() < text.len() && (assigns || (rest.starts_with('[') && word.iter().any(closes_index)))
}
