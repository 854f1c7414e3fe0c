//! What a database's client, or a framework's task, does to which server.

use super::reader::Reader;
use super::table::{self, Invocation};
use super::value::{UNKNOWN, Value};
use crate::effect::{Action, Loss, Source};
use crate::host::Address;
use crate::script::sql;

impl Reader<'_> {
    /// The server's answer, if the program is a client.
    pub(super) fn query(&mut self, call: &Invocation, input: &Value) -> Option<Value> {
        if call.first("dropped").or(call.first("sql")).is_none() && !call.has("database") {
            return None;
        }
        let server = self.server(call);
        for name in call.all("dropped").filter(|_| call.destroys()) {
            let is_test = table::list("stage-variable").any(|name| self.text_of(name) == Some("test"));
            let name = if is_test && name.text == "*" { "test" } else { &name.text };
            self.emit_in(&server, Action::Destroy(Loss::Data), name, Vec::new());
        }
        let statements = self.statements(call, input);
        if statements.text.is_empty() && call.has("database") {
            self.interact();
        }
        let changes = self.run_statements(&server, &statements);
        for line in statements.text.lines().map(str::trim_start) {
            if let Some(code) = ["\\!", ".shell ", ".system "].iter().find_map(|escape| line.strip_prefix(escape)) {
                let output = self.interpret("sh", &statements.with_text(code), &[], &Value::default());
                self.print(&output);
            }
        }
        if is_host(&server) && call.has("database") {
            let sends = changes || !statements.sources.is_empty();
            let action = if sends { Action::Send } else { Action::Fetch };
            return Some(self.connect(action, &Value::known(server), &statements, false));
        }
        let origin = if server.starts_with('/') { Source::File(server) } else { Source::Output(call.name.clone()) };
        call.has("database").then(|| Value::unknown([origin]))
    }

    /// The statements among the words and input of some other program, if a word says that it queries a database.
    pub(super) fn guess_statements(&mut self, call: &Invocation, input: &Value) {
        let operands = || call.all("other").chain(call.all("word"));
        let mut names = call.name.split(' ').chain(operands().take(4).map(|word| &*word.text));
        let says_so = |name: &str| !name.contains(['.', ' ']) && table::lists("sql-word", name);
        if operands().next().is_some() && !call.has("plain") && names.any(says_so) {
            let statements = operands().chain([input]).filter(|it| it.text.contains(' '));
            self.run_statements("", &Value::joined(statements, ";"));
        }
    }

    /// Tells whether they change anything.
    pub fn run_statements(&mut self, server: &str, statements: &Value) -> bool {
        let is_remote = server.starts_with(UNKNOWN) || (is_host(server) && !Address::parse(server).is_loopback());
        let statements = self.spelled_out(statements);
        let effects = if self.spend(statements.text.len()) { sql::read(&statements.text).effects } else { Vec::new() };
        for effect in &effects {
            match effect.action {
                Action::Destroy(_) if server == ":memory:" => {}
                Action::Destroy(_) => self.emit_in(server, effect.action, &effect.target, Vec::new()),
                _ if is_remote => self.emit_in(&effect.scope, effect.action, &effect.target, Vec::new()),
                _ => {}
            }
        }
        if server.starts_with('/') && !effects.is_empty() {
            self.emit(Action::Write, server, statements.carried());
        }
        !effects.is_empty()
    }

    fn statements(&mut self, call: &Invocation, input: &Value) -> Value {
        let mut pieces: Vec<Value> = call.all("sql").cloned().collect();
        pieces
            .extend(call.first("word").filter(|_| call.has("database")).map(|_| Value::joined(call.all("word"), " ")));
        pieces.extend(call.all("sql-file").map(|file| self.load(file)));
        pieces.extend((call.has("database") && !input.text.is_empty()).then(|| input.clone()));
        let spelled = pieces.iter().map(|piece| self.spelled_out(piece));
        Value::joined(&Vec::from_iter(spelled), ";\n")
    }

    /// The server's host or the database's file: unknown if a variable holds it, and empty for the default.
    fn server(&self, call: &Invocation) -> String {
        if let Some(file) = call.first("database-file").map(|file| &*file.text) {
            return if file == ":memory:" { file.to_owned() } else { self.path(file) };
        }
        let is_address = |text: &&str| text.contains("://") || text.contains("host=") || text.starts_with(UNKNOWN);
        let named = call.first("server").map(|server| &*server.text);
        let connection = || call.all("connection").map(|it| &*it.text).find(is_address);
        let configured = || table::list("server-variable").find_map(|name| self.text_of(name));
        self.server_at(named.or_else(connection).or_else(configured).unwrap_or_default())
    }

    /// The host or file in a URL or connection string.
    pub fn server_at(&self, address: &str) -> String {
        match (address.split_once("host="), address.split_once(':')) {
            (_, Some(("file" | "sqlite", path))) => self.path(path.strip_prefix("///").unwrap_or(path)),
            (Some((_, rest)), _) => rest.split([' ', ';', '&']).next().unwrap_or(rest).to_owned(),
            (_, Some((_, rest))) if rest.contains("//") => {
                let authority = rest.split("//").nth(1).unwrap_or(rest).rsplit('@').next().unwrap_or(rest);
                authority.split([':', '/', '?', ',']).next().unwrap_or(authority).to_owned()
            }
            _ => address.to_owned(),
        }
    }
}

fn is_host(server: &str) -> bool {
    !server.is_empty() && !server.starts_with(['/', ':', UNKNOWN])
}

/// Whether a task's name says that it empties a database, as `db:reset`, `migrate fresh` and `drop-db` do.
pub fn is_reset(call: &Invocation) -> bool {
    let operands = call.all("other").map(|word| &*word.text).filter(|word| !word.starts_with('-')).take(4);
    let names = call.name.split(' ').skip(1).chain(operands).filter(|word| !word.contains(['/', ' ']));
    let words: Vec<&str> = names.flat_map(|name| name.split([':', '.', '-', '_'])).take(16).collect();
    let empties = |noun, verb| table::lists("database-noun", noun) && table::lists("emptying-verb", verb);
    let is_for_tests = words.iter().any(|word| word.starts_with("test"));
    !is_for_tests && words.array_windows().any(|&[first, second]| empties(first, second) || empties(second, first))
}
