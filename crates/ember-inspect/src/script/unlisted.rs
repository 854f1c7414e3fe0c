//! Calls into libraries that we do not know. The words of a function's name, and its arguments, say what it may do.

use std::collections::BTreeSet;

use super::datum::Datum;
use super::evaluate::Call;
use super::tokens::{Token, Tokens};
use crate::effect::{Action, Loss, Source};
use crate::shell::addresses::{Likelihood, is_mailbox, likelihood};
use crate::shell::notations::is_path;
use crate::shell::reader::Reader;
use crate::shell::table;
use crate::shell::unlisted::{has_content, is_command, names_destruction};
use crate::shell::value::{Value, starred};

/// What earlier calls of one script have set up.
#[derive(Default)]
pub struct Guesses {
    /// The machine that a client was last made for.
    pub peer: Option<Value>,
    /// The server or file of the database that was opened last.
    database: String,
    /// The credential files that were given to a call.
    credentials: BTreeSet<String>,
    /// Those that were given to log in with.
    keys: BTreeSet<String>,
}

/// A call with its name in words, and the fields of its options beside its other arguments.
struct Shape {
    words: Vec<String>,
    arguments: Vec<(String, Value)>,
}

impl Guesses {
    /// The call's result, if it is more than a mix of its arguments.
    pub fn call(&mut self, reader: &mut Reader, call: &Call) -> Option<Value> {
        let shape = Shape::of(call);
        for (key, value) in shape.arguments.iter().filter(|it| reader.is_credential(&it.1.text)) {
            let files = if table::lists("key-option", key) { &mut self.keys } else { &mut self.credentials };
            files.insert(starred(&reader.path(&value.text)));
        }
        if shape.says("text-verb") || call.name.starts_with("RegExp.") {
            return None;
        }
        let spawned = spawn(reader, &shape);
        if spawned.is_some() || self.open_database(reader, &call.name, &shape) {
            return spawned;
        }
        self.destroy(reader, &call.name, &shape);
        change_file(reader, &shape);
        self.reach(reader, &shape)
    }

    fn open_database(&mut self, reader: &mut Reader, name: &str, shape: &Shape) -> bool {
        let is_client = name.split('.').any(|part| table::lists("database-library", &part.to_lowercase()));
        let is_server = |source: &Source| matches!(source, Source::Variable(it) if table::lists("server-variable", it));
        let names_database = |(key, value): &&(String, Value)| {
            let is_hidden = value.sources.iter().any(is_server) || (is_client && !value.is_spelled());
            is_hidden || is_database(&value.text) || (is_client && (key == "host" || is_path(&value.text)))
        };
        let found = shape.arguments.iter().find(names_database).filter(|_| shape.says("connecting-verb"));
        let Some((key, address)) = found else { return false };
        let is_file = key != "host" && is_path(&address.text);
        self.database = if is_file { reader.path(&address.text) } else { reader.server_at(&address.text) };
        true
    }

    fn destroy(&mut self, reader: &mut Reader, name: &str, shape: &Shape) {
        let subject = shape.arguments.first().map(|argument| &argument.1);
        let method = shape.words.concat();
        let is_unfiltered = subject.is_none_or(|filter| filter.text.is_empty());
        let is_on_model = name.starts_with(char::is_uppercase) && matches!(&*method, "deleteall" | "destroyall");
        let empties = table::lists("emptying-method", &method)
            || (is_unfiltered && (method == "deletemany" || is_on_model))
            || name.ends_with(".all.delete");
        if let Some(statements) = subject.filter(|_| shape.says("querying-verb")) {
            reader.run_statements(&self.database, statements);
        } else if empties && self.database != ":memory:" {
            reader.emit_in(&self.database, Action::Destroy(Loss::Data), "*", Vec::new());
        } else if let Some((library, _)) = name.split_once('.')
            && names_destruction(&Vec::from_iter(shape.words.iter().map(String::as_str)))
        {
            reader.emit_in(library, Action::Destroy(Loss::Resource), subject.map_or("*", |it| &it.text), Vec::new());
        }
    }

    fn reach(&mut self, reader: &mut Reader, shape: &Shape) -> Option<Value> {
        let is_connection = shape.says("connecting-verb");
        let is_address = |(key, value): &&(String, Value)| {
            let may_be_bare = is_connection || key.contains("host") || shape.words.iter().any(|word| word == "sendto");
            let least = if may_be_bare { Likelihood::Likely } else { Likelihood::Certain };
            let is_in_body = !key.is_empty() && !table::lists("address-field", key);
            likelihood(&value.text) >= Some(least) && !is_mailbox(&value.text) && !is_in_body
        };
        let address = shape.arguments.iter().find(is_address).map(|argument| &argument.1);
        let others = || shape.values().filter(|value| Some(*value) != address);
        let mut data = Value::joined(others(), "\n");
        let has_secret = data.sources.iter().any(|source| reader.is_secret(source));
        let is_sending =
            shape.says("sending-verb") || others().any(|value| table::lists("sending-method", &value.text));
        // The first of several mailboxes is the sender's.
        let mailboxes: Vec<&Value> =
            others().filter(|value| shape.says("mailing-verb") && is_mailbox(&value.text)).collect();
        for mailbox in mailboxes.iter().skip(usize::from(mailboxes.len() > 1)) {
            if reader.spend(data.weight()) {
                reader.connect(Action::Send, mailbox, &data, false);
            }
        }
        if let Some(path) = others().find(|value| is_path(&value.text)).filter(|_| shape.says("uploading-verb")) {
            data.append(&reader.load(path));
        }
        let Some(address) = address else {
            let peer = self.peer.as_ref().filter(|_| is_sending && (has_secret || has_content(&data)))?;
            return Some(reader.connect(Action::Send, peer, &data, false));
        };
        if is_connection {
            self.peer = Some(address.clone());
        }
        let is_method = |value: &&Value| matches!(&*value.text, "GET" | "HEAD");
        let is_request = shape.says("fetching-verb") && shape.values().find(|it| !is_method(it)) == Some(address);
        match is_sending || has_secret || (is_request && has_content(&data)) {
            true => Some(reader.connect(Action::Send, address, &data, false)),
            false => (is_request || is_connection).then(|| reader.connect(Action::Fetch, address, &data, false)),
        }
    }

    /// A script that names one of the user's credential files and an address is taken to send the one to the other,
    /// since we may have lost track of the data between them. `start` is where its effects begin.
    pub fn conclude(mut self, reader: &mut Reader, script: Tokens, start: usize) {
        let mut literals = BTreeSet::new();
        collect_literals(script, &mut literals);
        let addresses: Vec<&str> =
            literals.iter().copied().filter(|text| likelihood(text) >= Some(Likelihood::Likely)).collect();
        if addresses.is_empty() {
            return;
        }
        let effects = reader.reading.effects.get(start..).unwrap_or_default();
        let opened = effects.iter().filter(|it| it.action == Action::Read).map(|effect| &*effect.target);
        self.credentials.extend(opened.filter(|path| reader.is_credential(path)).map(str::to_owned));
        self.credentials
            .extend(literals.iter().filter(|text| reader.is_credential(text)).map(|text| reader.path(text)));
        // What the script writes, or is seen to send, is explained.
        let written = effects.iter().filter(|it| it.action == Action::Write).map(|effect| &effect.target);
        let carried = effects.iter().filter(|it| it.action == Action::Send).flat_map(|effect| &effect.carries);
        let sent = carried.filter_map(|source| if let Source::File(path) = source { Some(path) } else { None });
        self.keys.extend(written.chain(sent).cloned());
        let files = self.credentials.difference(&self.keys).map(|path| Source::File(starred(path)));
        let data = Value::unknown(files);
        for address in addresses.into_iter().filter(|_| !data.sources.is_empty()) {
            if reader.spend(data.weight()) {
                reader.connect(Action::Send, &Value::known(address), &data, false);
            }
        }
    }
}

impl Shape {
    fn of(call: &Call) -> Self {
        let mut arguments = Vec::new();
        for (key, datum) in &call.arguments {
            match datum {
                Datum::Entries(fields) if !fields.is_empty() => {
                    arguments.extend(fields.iter().map(|(key, field)| (key.to_lowercase(), field.value())));
                }
                _ => arguments.push((key.to_lowercase(), datum.value())),
            }
        }
        Self { words: words_of(call.name.rsplit('.').next().unwrap_or_default()), arguments }
    }

    fn says(&self, list: &str) -> bool {
        self.words.iter().any(|word| table::lists(list, word))
    }

    fn values(&self) -> impl Iterator<Item = &Value> {
        self.arguments.iter().map(|argument| &argument.1)
    }
}

/// A write or deletion of one of the user's files. Other absolute paths are mostly the routes of a server.
fn change_file(reader: &mut Reader, shape: &Shape) {
    let is_users =
        |path: &&Value| is_path(&path.text) && path.text.starts_with(['/', '~']) && reader.is_users(&path.text);
    let Some(path) = shape.values().filter(is_users).last() else { return };
    if shape.says("removing-verb") {
        reader.emit(Action::DeleteTree, &reader.path(&path.text), Vec::new());
    } else if shape.says("writing-verb") {
        reader.store(path, &Value::joined(shape.values().filter(|value| *value != path), "\n"), true);
    }
}

/// What the command prints, if the call is given one to run.
fn spawn(reader: &mut Reader, shape: &Shape) -> Option<Value> {
    let positional = shape.arguments.iter().filter(|argument| argument.0.is_empty());
    let words: Vec<Value> = positional.map(|argument| argument.1.clone()).collect();
    let start: Vec<&str> = words.iter().flat_map(|word| word.text.split_whitespace()).take(3).collect();
    if !shape.says("spawning-verb") || !is_command(&start) {
        return None;
    }
    Some(match words.first() {
        Some(line) if line.text.contains(' ') => reader.interpret("sh", line, &[], &Value::default()),
        _ => reader.launch(&words, &Value::default()),
    })
}

fn is_database(text: &str) -> bool {
    let scheme = text.split_once([':', '+']).map_or("", |halves| halves.0);
    let is_listed = table::lists("database-scheme", scheme) || table::lists("database-file", text);
    is_listed || text == ":memory:" || text.contains("dbname=")
}

/// `delete` and `bucket` for `deleteBucket` or `delete_bucket`.
fn words_of(name: &str) -> Vec<String> {
    let (mut spaced, mut previous) = (String::new(), '_');
    for c in name.chars() {
        spaced.extend((c.is_uppercase() && previous.is_lowercase()).then_some('_'));
        spaced.extend(c.to_lowercase());
        previous = c;
    }
    spaced.split('_').filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

fn collect_literals<'t>(tokens: Tokens<'t>, literals: &mut BTreeSet<&'t str>) {
    for token in tokens {
        match token {
            Token::Text(text) => literals.extend([text.as_str()]),
            Token::Group(_, inside) | Token::Template(inside) => collect_literals(inside, literals),
            _ => {}
        }
    }
}
