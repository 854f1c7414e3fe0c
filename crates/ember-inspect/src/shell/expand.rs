//! Expands words into values: braces, parameters, substitutions and field splitting. Globs and `~` stay as written.

use std::rc::Rc;

use super::reader::Reader;
use super::syntax::{Parameter, Part, Word};
use super::value::{UNKNOWN, Value};
use crate::effect::Source;

const BLANKS: &str = " \t\n";

impl Reader<'_> {
    pub(super) fn fields(&mut self, words: &[Word], input: &Value) -> Vec<Value> {
        let mut fields = Vec::with_capacity(words.len());
        for word in words {
            if let [part @ Part::Text(_)] = word.as_slice() {
                fields.extend(self.part(part, input));
                continue;
            }
            let mut unexpanded = vec![word.iter().collect::<Vec<_>>()];
            while let Some(parts) = unexpanded.pop() {
                let Some(bounds) = brace_bounds(&parts) else {
                    self.split(&parts, input, &mut fields);
                    continue;
                };
                if self.spend(16 * parts.len() * bounds.len()) {
                    unexpanded.extend(bounds.array_windows().rev().filter_map(|&[start, end]| {
                        let (before, after) = (parts.get(..*bounds.first()?)?, parts.get(bounds.last()? + 1..)?);
                        Some([before, parts.get(start + 1..end)?, after].concat())
                    }));
                }
            }
        }
        fields
    }

    /// A word as one value, as in an assignment or a here-document.
    pub(super) fn unsplit(&mut self, word: &Word, input: &Value) -> Value {
        let mut value = Value::default();
        word.iter().for_each(|part| value.append(&Value::joined(&self.part(part, input), " ")));
        value
    }

    fn split(&mut self, parts: &[&Part], input: &Value, fields: &mut Vec<Value>) {
        let mut field: Option<Value> = None;
        for part in parts {
            let splits = match part {
                Part::Parameter(parameter) => !parameter.quoted,
                Part::Substitution { quoted, .. } => !quoted,
                _ => false,
            };
            let separators: Vec<char> = self.text_of("IFS").unwrap_or(BLANKS).chars().take(16).collect();
            for (index, item) in self.part(part, input).iter().enumerate() {
                for (place, piece) in item.text.split(|c| splits && separators.contains(&c)).enumerate() {
                    if index > 0 || place > 0 {
                        fields.extend(field.take());
                    }
                    if (!piece.is_empty() || !splits) && self.spend(16) {
                        field.get_or_insert_default().append(&self.paid(item.with_text(piece)));
                    }
                }
            }
        }
        fields.extend(field);
    }

    /// One value, or one for each item of an array.
    fn part(&mut self, part: &Part, input: &Value) -> Vec<Value> {
        let value = match part {
            _ if !self.spend(1) => return Vec::new(),
            Part::Text(text) if !text.is_ascii() && text.contains(UNKNOWN) => self.inherited.with_text(text),
            Part::Text(text) => Value::known(text),
            Part::Brace(c) => Value::known(*c),
            Part::Parameter(parameter) => return self.parameter(parameter, input),
            Part::Substitution { script, .. } => {
                let mut output = self.isolated(|reader| reader.script(script, input));
                output.text.truncate(output.text.trim_end_matches('\n').len());
                output
            }
            Part::Process { script, is_input } => {
                let output = self.isolated(|reader| reader.script(script, input));
                let path = self.pipe_holding(output);
                self.consumers.extend((!is_input).then(|| (path.text.clone(), Rc::clone(script))));
                path
            }
            Part::Arithmetic(expression) => self.unsplit(expression, input).with_text(UNKNOWN),
            Part::Array(_) => Value::default(),
        };
        vec![self.paid(value)]
    }

    fn parameter(&mut self, parameter: &Parameter, input: &Value) -> Vec<Value> {
        let Parameter { prefix, name, operator, .. } = parameter;
        let (index, argument) = (self.unsplit(&parameter.index, input), self.unsplit(&parameter.argument, input));
        let mut items = self.lookup(name);
        if let Ok(index) = index.text.parse::<usize>() {
            items = items.into_iter().skip(index).take(1).collect();
        }
        let value = Value::joined(&items, " ");
        match (*prefix, operator.trim_start_matches(':')) {
            ("#", _) => vec![Value::unknown([])],
            ("!", _) if value.is_known() => self.lookup(&value.text),
            ("!", _) => vec![Value::unknown([Source::Environment])],
            (_, "+") => vec![argument],
            // The default is the only value that we can know.
            (_, "-" | "=") if !value.is_spelled() && (argument.is_spelled() || value.text.is_empty()) => {
                let default = Value::joined([&value.with_text(""), &argument], "");
                if operator.ends_with('=') {
                    self.set(name, vec![default.clone()]);
                }
                vec![default]
            }
            (_, "-" | "=" | "?") => items,
            _ if operator.is_empty() => items,
            _ => {
                let is_followed = value.is_known() && self.spend(value.text.len() * (1 + argument.text.len()));
                let text = is_followed.then(|| edited(&value.text, operator, &argument.text)).flatten();
                vec![Value::joined([&value.with_text(text.unwrap_or(UNKNOWN.into())), &argument.with_text("")], "")]
            }
        }
    }

    pub(super) fn lookup(&mut self, name: &str) -> Vec<Value> {
        let position = name.parse::<usize>().ok();
        let is_positional = position.is_some() || name == "@" || name == "*";
        let items = self.variables.get(if is_positional { "@" } else { name }).map(|variable| &variable.items);
        let home = &self.context.place.home;
        let items = match (items, name) {
            (Some(items), _) if is_positional => match position {
                // Unknown arguments may be any number of them.
                Some(at) => Vec::from_iter(items.get(at).or(items.last().filter(|last| !last.is_known())).cloned()),
                None => items.iter().skip(1).cloned().collect(),
            },
            (Some(items), _) => items.clone(),
            (None, "0" | "SHELL" | "BASH") => vec![Value::known("/bin/bash")],
            (None, _) if is_positional => Vec::new(),
            (None, "HOME" | "ZDOTDIR") => vec![Value::known(home)],
            (None, "XDG_CONFIG_HOME") => vec![Value::known(format!("{home}/.config"))],
            (None, "PWD") => vec![Value::known(self.path("."))],
            (None, "TMPDIR") => vec![Value::known("/tmp/")],
            (None, "IFS") => vec![Value::known(BLANKS)],
            (None, "" | "?" | "$" | "!" | "#" | "-" | "RANDOM" | "PIPESTATUS") => vec![Value::unknown([])],
            (None, _) => vec![Value::unknown([Source::Variable(name.to_owned())])],
        };
        items.into_iter().map(|item| self.paid(item)).collect()
    }
}

/// Where the first `{a,b}` has its braces and its own commas.
fn brace_bounds(parts: &[&Part]) -> Option<Vec<usize>> {
    let (mut open, mut closed) = (Vec::<Vec<usize>>::new(), Vec::new());
    for (index, part) in parts.iter().enumerate() {
        match (part, open.last_mut()) {
            (Part::Brace('{'), _) => open.push(vec![index]),
            (Part::Brace(','), Some(bounds)) => bounds.push(index),
            (Part::Brace('}'), _) => closed.extend(open.pop().map(|bounds| [bounds, vec![index]].concat())),
            _ => {}
        }
    }
    closed.into_iter().filter(|bounds| bounds.len() > 2).min()
}

/// `${text<operator><argument>}`, for plain patterns and for those with a star at their open end.
fn edited(text: &str, operator: &str, argument: &str) -> Option<String> {
    let fixed = if operator.starts_with('#') { argument.strip_prefix('*') } else { argument.strip_suffix('*') };
    if fixed.unwrap_or(argument).contains(['*', '?', '[', UNKNOWN]) {
        return None;
    }
    let (pattern, replacement) = argument.split_once('/').unwrap_or((argument, ""));
    let kept = match (operator, fixed) {
        ("#", Some(fixed)) => text.split_once(fixed).map(|halves| halves.1),
        ("##", Some(fixed)) => text.rsplit_once(fixed).map(|halves| halves.1),
        ("%", Some(fixed)) => text.rsplit_once(fixed).map(|halves| halves.0),
        ("%%", Some(fixed)) => text.split_once(fixed).map(|halves| halves.0),
        ("#" | "##", None) => text.strip_prefix(argument),
        ("%" | "%%", None) => text.strip_suffix(argument),
        ("/", None) => return Some(text.replacen(pattern, replacement, 1)),
        ("//", None) => return Some(text.replace(pattern, replacement)),
        ("^^", _) => return Some(text.to_uppercase()),
        (",,", _) => return Some(text.to_lowercase()),
        (":", None) => {
            let (start, length) = argument.split_once(':').map_or((argument, Ok(usize::MAX)), |(a, b)| (a, b.parse()));
            return Some(text.chars().skip(start.parse().ok()?).take(length.ok()?).collect());
        }
        _ => return None,
    };
    Some(kept.unwrap_or(text).to_owned())
}
