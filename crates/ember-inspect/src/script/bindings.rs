//! The parts of a script that give names their values: declarations, imports, loops, changes and functions.

use super::datum::Datum;
use super::evaluate::Evaluator;
use super::tokens::Token::{self, Group, Line, Mark, Text, Word};
use super::tokens::Tokens;
use crate::shell::table;
use crate::shell::value::UNKNOWN;

type Ends<'e> = &'e dyn Fn(&Token) -> bool;

impl<'t> Evaluator<'_, '_, 't> {
    /// The forms that give a name a value or make a function.
    pub fn binding(&mut self, rest: &mut Tokens<'t>) -> Option<Datum<'t>> {
        let is_js = self.language == "javascript";
        let (pattern, datum) = match *rest {
            [Word("const" | "let" | "var"), pattern, Mark("="), tail @ ..] => (pattern, self.after(rest, tail)),
            [Word("for"), Group('(', head), tail @ ..] if let [_, pattern, Word("of"), list @ ..] = &head[..] => {
                let (body, mark) = (take_body(tail, &ends_statement, rest), self.names.mark());
                for item in self.expression(&mut &list[..]).items() {
                    self.bind(pattern, item);
                    self.entries(body, '{');
                }
                self.names.undo(mark..);
                return Some(Datum::unknown());
            }
            [Word("const" | "let" | "var" | "for"), pattern, Word("of" | "in"), tail @ ..]
            | [Word("for"), Word(_), Mark(","), pattern, Word("in"), tail @ ..]
            // Of the three names in a loop over `os.walk`, the first is the directory.
            | [Word("for"), pattern, Mark(","), Word(_), Mark(","), Word(_), Word("in"), tail @ ..] => {
                (pattern, Datum::any_of(self.after(rest, tail).items()))
            }
            [pattern @ Group('{', _), Mark("="), tail @ ..] => (pattern, self.after(rest, tail)),
            [pattern @ Word(name), Mark("="), tail @ ..] if !is_js || self.names.get(name).is_none() => {
                (pattern, self.after(rest, tail))
            }
            [Word("import"), pattern, Word("from"), Text(module), tail @ ..]
            | [Word("import"), Mark("*"), Word("as"), pattern, Word("from"), Text(module), tail @ ..] => {
                *rest = tail;
                (pattern, Datum::Global(module.trim_start_matches("node:").to_owned()))
            }
            [Word("from"), Word(module), Word("import"), tail @ ..]
            | [Word("from"), _, _, Word(module), Word("import"), tail @ ..] => {
                let names = take_body(tail, &|token| matches!(token, Mark(";") | Line(_)), rest);
                self.bind_each(names, true, &Datum::Global(module.to_string()));
                return Some(Datum::unknown());
            }
            [Word("function"), name @ Word(_), Group('(', parameters), tail @ ..] => {
                (name, self.function(parameters, tail, &ends_statement, rest))
            }
            [Word("def"), name, Group('(', parameters), Mark(":"), tail @ ..] => {
                let indent = if let Some(Line(indent)) = tail.first() { *indent } else { usize::MAX };
                (name, self.function(parameters, tail, &|token| matches!(token, Line(at) if *at < indent), rest))
            }
            [Word("function"), head @ Group(..), tail @ ..] | [head, Mark("=>"), tail @ ..] if is_js => {
                let parameters = if let Group(_, inside) = head { inside } else { std::slice::from_ref(head) };
                return Some(self.function(parameters, tail, &ends_statement, rest));
            }
            [Word("return"), tail @ ..] => {
                let datum = self.after(rest, tail);
                self.returned.push(datum);
                return Some(Datum::unknown());
            }
            [Word(word), tail @ ..] if table::lists("keyword", word) => return Some(self.after(rest, tail)),
            _ => return None,
        };
        self.bind(pattern, datum.clone());
        Some(datum)
    }

    pub fn after(&mut self, rest: &mut Tokens<'t>, tail: Tokens<'t>) -> Datum<'t> {
        *rest = tail;
        self.expression(rest)
    }

    fn function(&mut self, parameters: Tokens<'t>, tail: Tokens<'t>, ends: Ends, rest: &mut Tokens<'t>) -> Datum<'t> {
        let body = take_body(tail, ends, rest);
        self.defined.push((parameters, body));
        Datum::Function { parameters, body }
    }

    pub fn bind(&mut self, pattern: &'t Token<'t>, datum: Datum<'t>) {
        match pattern {
            Word(name) => self.names.set(name, datum),
            Group(opener, inside) => self.bind_each(inside, *opener == '{', &datum),
            _ => {}
        }
    }

    fn bind_each(&mut self, patterns: Tokens<'t>, by_name: bool, datum: &Datum<'t>) {
        for (index, pattern) in patterns.split(|token| *token == Mark(",")).enumerate() {
            let (key, pattern) = match pattern {
                [Word(key), Mark(":") | Word("as"), pattern, ..] | [pattern @ Word(key), ..] if by_name => {
                    (key.to_string(), pattern)
                }
                [Mark("..." | "*"), pattern, ..] => (UNKNOWN.to_string(), pattern),
                [pattern, ..] => (index.to_string(), pattern),
                [] => continue,
            };
            let member = self.paid(datum.clone()).member(&key);
            self.bind(pattern, member);
        }
    }

    /// Lets the variable that `place` begins with hold `new` as well, or a record with it if `place` is a member.
    pub fn change(&mut self, place: Tokens<'t>, new: Datum<'t>) {
        let [Word(name), next, ..] = place else {
            // The target is a pattern or some other expression, so any variable may have changed.
            self.changed.insert("");
            return;
        };
        let new = match place {
            [_, Mark("."), Word(key), Mark("=" | "+="), ..] => Datum::Entries(vec![(key.to_string(), new)]),
            [_, Mark("."), _, Mark("."), ..] | [_, Group(..), Mark("."), ..] => {
                Datum::Text(new.value().with_text(UNKNOWN))
            }
            _ => new,
        };
        // A list or record that is changed in place may be known by other names too.
        let is_shared =
            *next != Mark("=") && matches!(self.names.get(name), Some(Datum::Entries(entries)) if !entries.is_empty());
        self.changed.insert(if is_shared { "" } else { name });
        match self.names.get_mut(name) {
            // What `+=` and `push` give includes what was there.
            Some(old) if matches!(place, [_, Mark("+="), ..] | [_, Mark("."), _, Group('(', _), ..]) => *old = new,
            Some(Datum::Global(_) | Datum::Text(_) | Datum::AnyOf(_)) if *next != Mark("=") => {}
            Some(old) => *old = Datum::any_of([old.clone(), new]),

            None => {}
        }
    }

    pub fn enter(&mut self, parameters: Tokens<'t>, body: Tokens<'t>, arguments: Datum<'t>) -> Datum<'t> {
        let (id, mark, start) = (body.as_ptr(), self.names.mark(), self.returned.len());
        // A recursive call is read with nothing known of its arguments, and a call like that from a function only once.
        let arguments = if self.running.contains(&id) { Datum::unknown() } else { arguments };
        let is_blind = !self.running.is_empty() && arguments.is_blank();
        let has_run_blind = self.entered.entry(id).or_default();
        if is_blind && std::mem::replace(has_run_blind, true) {
            return Datum::unknown();
        }

        self.running.push(id);
        self.bind_each(parameters, false, &arguments);
        let last = self.entries(body, '{').pop().map(|entry| entry.1);
        self.running.pop();
        self.names.undo(mark..);
        let returned = self.returned.split_off(start);
        let results = if returned.is_empty() { Vec::from_iter(last) } else { returned };
        Datum::any_of(results.into_iter().filter(|_| !is_blind))
    }
}

/// The block that `tokens` begins with, or else all up to a token that `ends` it. `rest` becomes what follows.
fn take_body<'t>(tokens: Tokens<'t>, ends: Ends, rest: &mut Tokens<'t>) -> Tokens<'t> {
    let length = if let [Group('{', _), ..] = tokens { Some(1) } else { tokens.iter().position(ends) };
    let (body, after) = tokens.split_at(length.unwrap_or(tokens.len()));
    *rest = after;
    body
}

fn ends_statement(token: &Token) -> bool {
    matches!(token, Mark("," | ";") | Line(_))
}
