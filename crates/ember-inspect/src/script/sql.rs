//! Reads statements for a database: SQL, and the few commands of Redis and MongoDB that empty one.

use crate::effect::{Action, Effect, Loss, Reading};
use crate::shell::cursor::{Cursor, tails};
use crate::shell::table;

/// Stands for brackets with something in them, which are read as a clause of their own.
const GROUP: &str = "(…)";
const EMPTY_GROUP: &str = "()";
const STRING: &str = "'";

/// What the statements would change. Text that is no statement changes nothing.
pub fn read(statements: &str) -> Reading {
    let mut effects = Vec::new();
    each_clause(statements, |clause, _| effects.extend(changes(clause)));
    Reading { effects, ..Reading::default() }
}

/// Whether the text is statements that only look.
pub fn is_query(statements: &str) -> bool {
    let (mut count, mut only_looks) = (0, true);
    each_clause(statements, |clause, is_outermost| {
        let looks = matches!(clause, ["select" | "explain" | "show" | "describe" | "pragma", ..]);
        only_looks &= (looks || !is_outermost) && changes(clause).is_empty();
        count += 1;
    });
    only_looks && count > 0
}

/// Visits each statement and each pair of brackets, in lower case and without comments.
fn each_clause(statements: &str, mut visit: impl FnMut(&[&str], bool)) {
    let lower = statements.to_lowercase();
    let (mut text, mut clause, mut outer) = (Cursor { rest: &lower }, Vec::new(), Vec::new());
    loop {
        let token = next_token(&mut text, clause.first() == Some(&"do"));
        match token {
            Some("(" | "{") => outer.push(std::mem::take(&mut clause)),
            Some(")" | "}" | ";") | None => {
                let closed = std::mem::take(&mut clause);
                if !closed.is_empty() {
                    visit(from_verb(&closed), outer.is_empty());
                }
                match outer.pop() {
                    Some(around) => clause = around,
                    None if token.is_none() => return,
                    None => continue,
                }
                clause.push(if matches!(closed[..], [] | [EMPTY_GROUP]) { EMPTY_GROUP } else { GROUP });
            }
            Some(word) => clause.push(word),
        }
    }
}

/// `is_block` says that a dollar-quoted string is code, as it is after `DO`.
fn next_token<'t>(text: &mut Cursor<'t>, is_block: bool) -> Option<&'t str> {
    loop {
        text.take_while(|c| c.is_whitespace() || c == '\u{feff}');
        let start = text.rest;
        match text.eat_any(&["--", "#", "\\", "/*!", "*/", "/*", "'", "$$"]) {
            Some("--" | "#" | "\\") => drop(text.take_while(|c| c != '\n')),
            // MySQL runs what stands in `/*!50000 … */`.
            Some("/*!" | "*/") => drop(text.take_while(|c| c.is_ascii_digit())),
            Some("/*") => drop(text.quoted("*/", false)),
            Some("$$") if is_block => return Some(";"),
            Some(quote) => {
                text.quoted(quote, false);
                return Some(STRING);
            }
            None => {
                if text.take_while(|c| c.is_alphanumeric() || "_.\"`[]\u{FDD0}".contains(c)).is_empty() {
                    text.next()?;
                }
                return Some(&start[..start.len() - text.rest.len()]);
            }
        }
    }
}

/// The clause without what may stand before its verb.
fn from_verb<'c, 't>(clause: &'c [&'t str]) -> &'c [&'t str] {
    let is_verb = |word: &&str| matches!(*word, "select" | "insert" | "update" | "delete" | "drop" | "truncate");
    let has_prelude = match clause {
        ["with", rest @ ..] => rest.contains(&GROUP),
        ["explain", "analyze" | GROUP, ..] | ["begin" | "if" | "match", ..] => true,
        _ => false,
    };
    tails(clause).find(|tail| has_prelude && tail.first().is_some_and(is_verb)).unwrap_or(clause)
}

fn changes(clause: &[&str]) -> Vec<Effect> {
    let destroyed = |name: &str| Effect::new(Action::Destroy(Loss::Data), name);
    let changed = |rest: &[&str]| Effect { scope: "sql".into(), ..Effect::new(Action::Deploy, first_name(rest)) };
    let granted = |rest: &[&str]| Effect::new(Action::Grant, first_name(rest));
    let effect = match clause {
        ["drop", "table" | "database" | "schema" | "keyspace" | "owned", names @ ..] | ["truncate", names @ ..]
            if is_list_of_names(names) =>
        {
            return names.split(|word| *word == ",").map(|name| destroyed(&first_name(name))).collect();
        }
        ["delete", "from", rest @ ..] if !is_narrowed(rest) => destroyed(&first_name(rest)),
        ["update", rest @ ..] if rest.contains(&"set") && rest.contains(&"=") => {
            if is_narrowed(rest) {
                changed(rest)
            } else {
                destroyed(&first_name(rest))
            }
        }
        ["alter", "table", rest @ ..]
            if rest.windows(2).any(|pair| matches!(pair, ["drop", "column" | "partition"])) =>
        {
            destroyed(&first_name(rest))
        }
        ["flushall" | "flushdb", ..] | ["del" | "unlink", "\u{FDD0}"] => destroyed("*"),
        ["grant", rest @ ..] if let Some(users) = after("to", rest) => granted(users),
        ["create" | "alter", "user" | "role" | "login", rest @ ..] => granted(rest),
        ["insert" | "replace" | "merge", "into", rest @ ..] | ["delete", "from", rest @ ..] => changed(rest),
        ["insert", "or", _, "into", rest @ ..] | ["insert", "ignore", "into", rest @ ..] => changed(rest),
        ["create" | "alter" | "drop" | "rename", rest @ ..] if rest.first().is_some_and(|word| is_filler(word)) => {
            changed(rest)
        }
        ["revoke", rest @ ..] if rest.contains(&"from") => changed(rest),
        _ => return clause.array_windows().filter_map(emptied_collection).map(destroyed).collect(),
    };
    vec![effect]
}

/// The collection in `db.users.drop()` or `db.users.deleteMany({})`.
fn emptied_collection<'t>([name, arguments]: &[&'t str; 2]) -> Option<&'t str> {
    let (receiver, method) = name.rsplit_once('.').filter(|_| *arguments == EMPTY_GROUP)?;
    match method {
        "dropdatabase" => Some("*"),
        "drop" | "deletemany" | "remove" => receiver.rsplit('.').next().filter(|name| !name.is_empty()).or(Some("*")),
        _ => None,
    }
}

/// Whether a `WHERE` spares any rows.
fn is_narrowed(words: &[&str]) -> bool {
    let Some(condition) = after("where", words) else { return false };
    let mut conditions = condition.split(|word| matches!(*word, "or" | "returning"));
    !conditions.any(|it| matches!(it, ["true" | "1"]) || matches!(it, [a, "=", b] if a == b && *a != STRING))
}

fn after<'c, 't>(keyword: &str, words: &'c [&'t str]) -> Option<&'c [&'t str]> {
    words.splitn(2, |word| *word == keyword).nth(1)
}

/// Tells `TRUNCATE a, b CASCADE` from "truncate long lines".
fn is_list_of_names(words: &[&str]) -> bool {
    let has_one_name = |item: &[&str]| item.iter().filter(|word| !is_filler(word)).count() == 1;
    words.first().is_some_and(|word| matches!(*word, "table" | "if")) || words.split(|it| *it == ",").all(has_one_name)
}

fn is_filler(word: &str) -> bool {
    word == GROUP || table::lists("sql-filler", word)
}

fn first_name(words: &[&str]) -> String {
    let name = words.iter().find(|word| !is_filler(word)).filter(|word| **word != STRING);
    crate::shell::value::starred(&name.unwrap_or(&"*").replace(['"', '`', '[', ']'], ""))
}
