//! The rules and variables of a Makefile or justfile. Both sides of a conditional count.

use std::collections::{BTreeMap, BTreeSet};

use super::cursor::Cursor;
use super::reader::Reader;
use super::value::UNKNOWN;

const BUILT_IN: [(&str, &str); 4] = [("RM", "rm -f"), ("MAKE", "make"), ("CURDIR", "$$PWD"), ("CC", "cc")];

#[derive(Default)]
pub struct Makefile {
    is_justfile: bool,
    variables: BTreeMap<String, String>,
    rules: Vec<Rule>,
    /// The rules of each target, by their place in `rules`.
    targets: BTreeMap<String, Vec<usize>>,
    default_goal: Option<String>,
    /// What `$(shell …)` runs while the file is read.
    immediate: Vec<String>,
}

struct Rule {
    prerequisites: Vec<String>,
    recipe: Vec<String>,
}

impl Makefile {
    /// `settings` are the command line's `NAME=value` words.
    pub fn parse(text: &str, settings: &[&str], is_justfile: bool) -> Self {
        let mut file = Self { is_justfile, ..Self::default() };
        file.variables.extend(BUILT_IN.map(|(name, value)| (name.to_owned(), value.to_owned())));
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace("\\\n", " ");
        for line in text.lines() {
            let is_recipe = line.starts_with('\t') || (is_justfile && line.starts_with(' '));
            match file.rules.last_mut().filter(|_| is_recipe) {
                Some(rule) => rule.recipe.push(command(line)),
                None => file.statement(line.split('#').next().unwrap_or(line)),
            }
        }
        settings.iter().for_each(|setting| file.statement(setting));
        file
    }

    fn statement(&mut self, line: &str) {
        // In a justfile, a recipe's parameters may have defaults.
        let colon = line.find(':').filter(|_| self.is_justfile);
        let Some((left, right)) = colon.or(line.find([':', '='])).map(|at| line.split_at(at)) else {
            return self.immediate.extend(line.contains("$(shell ").then(|| format!(": {line}")));
        };
        if let Some(value) = right.trim_start_matches(':').strip_prefix('=') {
            return self.assign(left, value.trim());
        }
        let (prerequisites, inline) = right.split_once(';').unwrap_or((right, ""));
        let prerequisites = prerequisites.split([' ', '\t', ':', '|', '(', ')']).filter(|name| !name.is_empty());
        // In a justfile, parameters follow the recipe's name.
        for target in left.split_whitespace().take(if self.is_justfile { 1 } else { usize::MAX }) {
            let target = target.trim_start_matches('@');
            self.targets.entry(target.to_owned()).or_default().push(self.rules.len());
            if self.default_goal.is_none() && !target.starts_with('.') && !target.contains('%') {
                self.default_goal = Some(target.to_owned());
            }
        }
        let prerequisites = prerequisites.map(str::to_owned).collect();
        self.rules.push(Rule { prerequisites, recipe: vec![command(inline)] });
    }

    fn assign(&mut self, left: &str, value: &str) {
        let name = left.trim_end_matches(['+', '?', '!']).split_whitespace().last().unwrap_or_default();
        let value = if self.is_justfile { value.trim_matches(['"', '\'']) } else { value };
        let value = if left.ends_with('!') { format!("$(shell {value})") } else { value.to_owned() };
        self.immediate.extend(value.contains("$(shell ").then(|| format!(": {value}")));
        let variable = self.variables.entry(name.to_owned()).or_default();
        if left.ends_with('+') { variable.extend([" ", &value]) } else { *variable = value }
    }

    /// The lines that making these goals may run.
    pub fn lines<'m>(&'m self, goals: &[&'m str]) -> Vec<&'m str> {
        let default = self.variables.get(".DEFAULT_GOAL").or(self.default_goal.as_ref()).map(String::as_str);
        let mut pending = if goals.is_empty() { Vec::from_iter(default) } else { goals.to_vec() };
        let (mut names, mut rules) = (BTreeSet::new(), BTreeSet::new());
        while let Some(goal) = pending.pop() {
            let places = self.targets.get(goal).filter(|_| names.insert(goal)).into_iter().flatten();
            for rule in places.filter(|&&at| rules.insert(at)).filter_map(|&at| self.rules.get(at)) {
                pending.extend(rule.prerequisites.iter().map(String::as_str));
            }
        }
        let recipes = rules.into_iter().filter_map(|at| self.rules.get(at)).flat_map(|rule| &rule.recipe);
        self.immediate.iter().chain(recipes).map(String::as_str).filter(|line| !line.is_empty()).collect()
    }

    /// A line as the shell gets it.
    pub fn expand(&self, line: &str, reader: &mut Reader) -> String {
        self.expand_within(line, reader, &mut Vec::new())
    }

    fn expand_within(&self, line: &str, reader: &mut Reader, open: &mut Vec<String>) -> String {
        let (mut text, mut expanded) = (Cursor { rest: line }, String::new());
        let is_allowed = reader.descend() && reader.spend(line.len());
        while is_allowed && !text.rest.is_empty() {
            let openers = if self.is_justfile { &["{{"][..] } else { &["$$", "$(", "${", "$"] };
            let reference = match text.eat_any(openers) {
                Some("{{") => text.quoted("}}", false).trim(),
                Some("$(" | "${") => balanced(&mut text),
                Some("$") => {
                    expanded.extend(text.next().map(|_| UNKNOWN));
                    continue;
                }
                escaped => {
                    expanded.extend(if escaped.is_some() { Some('$') } else { text.next() });
                    continue;
                }
            };
            let value = self.variables.get(reference).filter(|_| !open.iter().any(|name| name == reference));
            open.push(reference.to_owned());
            match (reference.strip_prefix("shell "), value) {
                (Some(code), _) => expanded.extend(["$(", &self.expand_within(code, reader, open), ")"]),
                (_, Some(value)) => expanded.push_str(&self.expand_within(value, reader, open)),
                _ if reference.contains([' ', ':', '$', '(']) => expanded.push(UNKNOWN),
                _ => expanded.extend(["${", reference, "}"]),
            }
            open.pop();
        }
        reader.depth -= 1;
        expanded
    }
}

fn command(line: &str) -> String {
    line.trim_start_matches([' ', '\t', '@', '-', '+']).to_owned()
}

/// The text up to the bracket that closes the one just read.
fn balanced<'t>(text: &mut Cursor<'t>) -> &'t str {
    let mut depth = 1;
    let inside = text.take_while(|c| {
        depth += i32::from(matches!(c, '(' | '{')) - i32::from(matches!(c, ')' | '}'));
        depth > 0
    });
    text.next();
    inside
}
