//! Collects the tool calls in a Codex `exec` script.

use std::iter::repeat_n;

use super::NestedCall;
use super::datum::Datum;
use super::evaluate::{Call, Evaluator, Host};
use super::tokens::{DOUBT, Token};
use crate::shell::reader::Reader;
use crate::shell::table;
use crate::shell::value::{UNKNOWN, Value};

/// The argument that holds the command, for the tools that run one.
const COMMANDS: [(&str, &str); 3] = [("exec_command", "cmd"), ("write_stdin", "chars"), ("apply_patch", "input")];

const UNKNOWN_CALL: NestedCall = NestedCall { name: String::new(), arguments: Vec::new(), computed: true };

#[derive(Default)]
struct Collector {
    calls: Vec<NestedCall>,
}

pub fn collect(reader: &mut Reader, script: &[Token]) -> Vec<NestedCall> {
    let mut collector = Collector::default();
    let mut first = Evaluator::new(reader, &mut collector, "javascript");
    first.run(script);
    // A loop or callback can use a variable after a change that stands further down, so read again with that in mind.
    let changed = first.changed;
    if !changed.is_empty() {
        collector.calls.clear();
        let mut second = Evaluator::new(reader, &mut collector, "javascript");
        second.doubted = changed;
        second.run(script);
    }
    collector.calls.extend(script.iter().any(has_doubt).then_some(UNKNOWN_CALL));
    collector.calls
}

fn has_doubt(token: &Token) -> bool {
    *token == DOUBT
        || matches!(token, Token::Group(_, inside) | Token::Template(inside) if inside.iter().any(has_doubt))
}

impl Host for Collector {
    fn call<'t>(&mut self, reader: &mut Reader, call: &Call<'t>) -> Option<Datum<'t>> {
        let (name, receiver, arguments) = (&*call.name, call.receiver.as_ref(), &call.arguments);
        let first = arguments.first().map(|entry| entry.1.clone());
        // A tool is known by its name even where we have lost track of `tools`.
        let last = name.rsplit('.').next().unwrap_or(name);
        let is_tool = last.starts_with("mcp__") || COMMANDS.iter().any(|entry| entry.0 == last);
        match (name, is_tool.then_some(last).or(name.strip_prefix("tools."))) {
            (_, Some(tool)) if !tool.contains(['.', UNKNOWN]) => {
                for leaves in leaves(reader, "", first.unwrap_or(Datum::Entries(Vec::new()))) {
                    self.calls.push(nested_call(tool, leaves));
                }
                return Some(Datum::unknown());
            }
            ("Promise.all" | "Promise.resolve" | "String" | "String.raw" | "Object.freeze", _) => return first,
            ("JSON.stringify", _) if let Some(Datum::Text(value)) = &first => {
                return Some(Datum::Text(Value::known(format!(
                    "\"{}\"",
                    value.text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n")
                ))));
            }
            ("text" | "Object.keys", _) => return Some(Datum::unknown()),
            _ => {}
        }
        let makes_code = table::lists("opaque-javascript", last) || last.contains(UNKNOWN);
        let escapes = arguments.iter().map(|entry| &entry.1).chain(receiver).any(holds_tools);
        if makes_code || escapes || holds_tools(&Datum::Global(name.to_owned())) {
            self.calls.push(UNKNOWN_CALL);
        }
        None
    }
}

fn holds_tools(datum: &Datum) -> bool {
    match datum {
        Datum::Global(name) => {
            name.starts_with(UNKNOWN) || matches!(name.split('.').next(), Some("tools" | "globalThis"))
        }
        Datum::Entries(entries) => entries.iter().any(|entry| holds_tools(&entry.1)),
        Datum::AnyOf(choices) => choices.iter().any(holds_tools),
        Datum::Text(_) | Datum::Function { .. } => false,
    }
}

/// The leaves under their dotted paths: one list of them for each alternative that a leaf has.
fn leaves(reader: &mut Reader, path: &str, datum: Datum) -> Vec<Vec<(String, String)>> {
    match datum {
        Datum::AnyOf(choices) => choices.into_iter().flat_map(|choice| leaves(reader, path, choice)).collect(),
        Datum::Entries(entries) => {
            let mut lists = vec![Vec::new()];
            for (index, (key, item)) in entries.into_iter().enumerate() {
                let key = if key.is_empty() { index.to_string() } else { key };
                let tails = leaves(reader, format!("{path}.{key}").trim_start_matches('.'), item);
                let pairs = lists.into_iter().flat_map(|head| repeat_n(head, tails.len()).zip(&tails));
                lists = Vec::from_iter(pairs.map_while(|(mut list, tail)| {
                    let copied = if tails.len() > 1 { 0 } else { list.len() };
                    list.extend_from_slice(tail);
                    reader
                        .spend(list.iter().skip(copied).map(|leaf| leaf.0.len() + leaf.1.len() + 48).sum())
                        .then_some(list)
                }));
            }
            lists
        }
        leaf => vec![vec![(if path.is_empty() { "input" } else { path }.to_owned(), leaf.value().text)]],
    }
}

fn nested_call(name: &str, mut arguments: Vec<(String, String)>) -> NestedCall {
    let command = COMMANDS.iter().find(|entry| entry.0 == name).map(|entry| entry.1);
    let is_open = |(key, text): &(String, String)| {
        // An unknown spread or key can replace any other argument.
        let replaces =
            key.contains(UNKNOWN) || key.parse::<u32>().is_ok() || (key == "input" && text.starts_with(UNKNOWN));
        replaces || (command == Some(key) && text.trim_start().starts_with(UNKNOWN))
    };
    let computed = arguments.iter().any(is_open);
    let mut seen = std::collections::BTreeSet::new();
    arguments.reverse();
    arguments.retain(|(key, _)| seen.insert(key.clone()));
    let arguments = arguments.into_iter().rev().map(|(key, text)| (key, text.replace(UNKNOWN, "${unknown}"))).collect();
    NestedCall { name: name.to_owned(), arguments, computed }
}
