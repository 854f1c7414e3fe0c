//! Every value of a configuration file, whichever client it is for.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use super::{Settings, quote};
use crate::transcript::object::{Object, elements, text};

/// No client reads a setting that lies deeper.
const MAX_DEPTH: usize = 12;
/// How the keys end that hold a command: `statusLine.command`, `discoveryCommand`, `apiKeyHelper`, `awsAuthRefresh`.
const COMMAND_ENDINGS: [&str; 5] = ["command", "helper", "authrefresh", "credentialexport", "notify"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    /// A string, number or boolean.
    Text(String),
    Command(Command),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Command {
    /// As a shell would read it.
    pub line: String,
    /// The program and its arguments, for a client that starts it with no shell.
    pub words: Vec<String>,
    pub environment: Vec<(String, String)>,
    pub directory: Option<String>,
    pub is_enabled: bool,
}

type Visit<'v> = dyn FnMut(&[&str], Value) + 'v;

impl Settings<'_> {
    /// Gives `visit` each value under the keys that lead to it. A list's elements share its keys.
    pub fn each_value(&self, mut visit: impl FnMut(&[&str], Value)) {
        walk_object(&self.root, &[], 0, &mut visit);
    }
}

fn walk_object(object: &Object, above: &[&str], depth: usize, visit: &mut Visit) {
    // Of a repeated key the last counts, as in JavaScript.
    for (key, value) in object.members().collect::<BTreeMap<_, _>>() {
        let keys = [above, &[key]].concat();
        match command(object, key, value) {
            Some(command) => visit(&keys, Value::Command(command)),
            None => walk(value, &keys, depth + 1, visit),
        }
    }
}

fn walk(value: &RawValue, keys: &[&str], depth: usize, visit: &mut Visit) {
    match value.get().as_bytes().first() {
        _ if depth > MAX_DEPTH => {}
        Some(b'{') => walk_object(&Object::of(value), keys, depth, visit),
        Some(b'[') => elements(value).into_iter().for_each(|element| walk(element, keys, depth + 1, visit)),
        _ => visit(keys, Value::Text(text(value).map_or_else(|| value.get().to_owned(), String::from))),
    }
}

fn command(object: &Object, key: &str, value: &RawValue) -> Option<Command> {
    let lower = key.to_ascii_lowercase();
    let is_variable = key.contains('_') && lower != key;
    if is_variable || !COMMAND_ENDINGS.iter().any(|ending| lower.ends_with(ending)) {
        return None;
    }
    let mut words: Vec<_> = elements(value).into_iter().filter_map(text).map(String::from).collect();
    let program = words.first()?.clone();
    let program = if value.get().starts_with('[') { quote(&program) } else { program };
    let siblings = Some(object).filter(|_| key == "command");
    words.extend(siblings.into_iter().flat_map(|it| it.strings("args")));
    Some(Command {
        line: words[1..].iter().fold(program, |line, word| line + " " + &quote(word)),
        words,
        environment: siblings.map(environment).unwrap_or_default(),
        directory: siblings.and_then(|it| it.string("cwd")),
        is_enabled: siblings.is_none_or(|it| it.flag("enabled") != Some(false) && it.flag("disabled") != Some(true)),
    })
}

fn environment(server: &Object) -> Vec<(String, String)> {
    let tables = [server.object("env"), server.object("environment")];
    let variables = tables.iter().flat_map(Object::members);
    variables.filter_map(|(name, value)| Some((name.to_owned(), text(value)?.into_owned()))).collect()
}
