//! Follows constants through a script, as far as they go. Every branch is taken, and a loop sees every item
//! that is known. Calls that leave the script go to a [`Host`].

use std::collections::{BTreeMap, BTreeSet};

use super::datum::{Datum, Entries, MAX_CHOICES};
use super::tokens::Token::{self, Group, Line, Mark, Template, Text, Word};
use super::tokens::Tokens;
use crate::shell::cursor::tails;
use crate::shell::reader::Reader;
use crate::shell::scopes::Scopes;
use crate::shell::table;
use crate::shell::value::{UNKNOWN, Value};

/// Past this weight, `+=` as an expression gives only where its value came from.
const SHORT_VALUE: usize = 1024;

/// A call that leaves the script.
pub struct Call<'t> {
    pub name: String,
    /// The value before the dot, unless that is part of the name.
    pub receiver: Option<Datum<'t>>,
    pub arguments: Entries<'t>,
}

pub trait Host {
    /// `None` for a function that it does not know.
    fn call<'t>(&mut self, reader: &mut Reader, call: &Call<'t>) -> Option<Datum<'t>>;
    /// The value of a name that the script did not define.
    fn global(&mut self, _name: &str) -> Option<Datum<'static>> {
        None
    }
}

pub struct Evaluator<'e, 'r, 't> {
    pub reader: &'e mut Reader<'r>,
    pub host: &'e mut dyn Host,
    pub language: &'e str,
    /// The variables that were changed after they were declared.
    pub changed: BTreeSet<&'t str>,
    /// The variables that may hold anything, besides the values that we have seen.
    pub doubted: BTreeSet<&'t str>,
    pub names: Scopes<Datum<'t>>,
    /// The parameters and body of each function met.
    pub defined: Vec<(Tokens<'t>, Tokens<'t>)>,
    /// The bodies read so far, and whether they were read with nothing known of their arguments.
    pub entered: BTreeMap<*const Token<'t>, bool>,
    pub running: Vec<*const Token<'t>>,
    pub returned: Vec<Datum<'t>>,
}

impl<'e, 'r, 't> Evaluator<'e, 'r, 't> {
    pub fn new(reader: &'e mut Reader<'r>, host: &'e mut dyn Host, language: &'e str) -> Self {
        let (changed, doubted, defined, entered, running, returned) = Default::default();
        Self { reader, host, language, changed, doubted, names: Scopes::new(), defined, entered, running, returned }
    }

    pub fn run(&mut self, script: Tokens<'t>) {
        self.entries(script, '{');
        // A function that we saw no call of may still be called.
        while let Some((parameters, body)) = self.defined.pop() {
            if !self.entered.contains_key(&body.as_ptr()) {
                self.enter(parameters, body, Datum::unknown());
            }
        }
    }

    /// Statements, arguments, or the entries of a list or record.
    pub fn entries(&mut self, mut rest: Tokens<'t>, opener: char) -> Entries<'t> {
        let (mut entries, takes_keywords) = (Entries::new(), opener == '(' && self.language == "python");
        self.reader.spend(8 * rest.len());
        if let Some(mut clause) = tails(rest).find(|tail| matches!(tail, [Word("for"), ..])).filter(|_| opener != '{') {
            self.expression(&mut clause);
        }
        while self.reader.spend(16) {
            let (key, tail) = match rest {
                [] => break,
                [Line(_) | Mark("," | ";" | ":"), tail @ ..] => {
                    rest = tail;
                    continue;
                }
                [Word(key), Mark(":"), tail @ ..] if opener != '[' => (key.to_string(), tail),
                [Word(key), Mark("="), tail @ ..] if takes_keywords => (key.to_string(), tail),
                [Text(key), Mark(":" | "=>"), tail @ ..] => (key.clone(), tail),
                [Group('[', key), Mark(":"), tail @ ..] => (self.group(key).value().text, tail),
                [Word(key)] | [Word(key), Mark(","), ..] if opener == '{' => (key.to_string(), rest),
                _ => (String::new(), rest),
            };
            rest = tail;
            match (tail.first(), self.expression(&mut rest)) {
                (Some(Mark("..." | "*")), Datum::Entries(spread)) => entries.extend(spread),
                (_, datum) => entries.push((key, datum)),
            }
        }
        entries
    }

    fn group(&mut self, tokens: Tokens<'t>) -> Datum<'t> {
        let mut entries = self.entries(tokens, '(');
        if entries.len() == 1 { entries.remove(0).1 } else { Datum::Entries(entries) }
    }

    pub fn expression(&mut self, rest: &mut Tokens<'t>) -> Datum<'t> {
        let datum = self.reader.descend().then(|| self.binding(rest).unwrap_or_else(|| self.operation(rest)));
        self.reader.depth -= 1;
        self.paid(datum.unwrap_or_else(Datum::unknown))
    }

    pub fn paid(&mut self, datum: Datum<'t>) -> Datum<'t> {
        if self.reader.spend(datum.weight()) { datum } else { Datum::unknown() }
    }

    fn operation(&mut self, rest: &mut Tokens<'t>) -> Datum<'t> {
        let start = *rest;
        let mut left = self.operand(rest);
        loop {
            let (operator, tail) = match *rest {
                [Mark("," | ";" | ":"), ..] => return left,
                [Mark(operator) | Word(operator @ ("or" | "as")), tail @ ..] => (*operator, tail),
                _ => return left,
            };
            *rest = tail;
            left = match (operator, tail) {
                ("as", [name, ..]) => {
                    self.bind(name, left.clone());
                    left
                }
                ("=" | "+=", _) => {
                    let right = self.expression(rest);
                    if operator == "=" {
                        self.change(start, right.clone());
                        return right;
                    }
                    // The old value gives way to the new one, so reading and extending it cost copies and no memory.
                    self.reader.refund(2 * (left.weight() - left.weight() / 64));
                    let whole = self.combine(left, "+", right);
                    let result =
                        if whole.weight() < SHORT_VALUE { whole.clone() } else { Datum::unknown_from([&whole]) };
                    self.change(start, whole);
                    return result;
                }
                ("?", _) => {
                    let first = self.expression(rest);
                    Datum::any_of([first, self.after(rest, rest.get(1..).unwrap_or_default())])
                }
                ("||" | "&&" | "??" | "or", _) => Datum::any_of([left, self.expression(rest)]),
                _ => {
                    let right = self.operand(rest);
                    self.combine(left, operator, right)
                }
            };
            left = self.paid(left);
        }
    }

    fn combine(&mut self, left: Datum<'t>, operator: &str, right: Datum<'t>) -> Datum<'t> {
        let (lefts, rights) = (left.choices(), right.choices());
        let pairs = lefts.iter().flat_map(|left| rights.iter().map(move |right| (left, right)));
        // Past the limit on choices, one more pair stands for all the others.
        let excess =
            (lefts.len() * rights.len() > MAX_CHOICES).then(|| Datum::unknown_from(lefts.iter().chain(&rights)));
        let combined = pairs.take(MAX_CHOICES).map(|(left, right)| {
            self.paid(match (left, operator, right) {
                (Datum::Entries(left), "+", Datum::Entries(right)) => Datum::Entries([&left[..], right].concat()),
                (_, "+" | ".", _) => Datum::Text(Value::joined([&left.value(), &right.value()], "")),
                (_, "/", _) => Datum::Text(Value::joined([&left.value(), &right.value()], "/")),
                (_, "%", _) => Datum::Text(super::methods::filled(&left.value(), "%s", &right.value())),
                _ => Datum::Text(Value::joined([&left.value(), &right.value()], "").with_text(UNKNOWN)),
            })
        });
        Datum::any_of(combined.chain(excess))
    }

    /// A name or literal, with the members, indexes and calls that follow it.
    fn operand(&mut self, rest: &mut Tokens<'t>) -> Datum<'t> {
        while let [Mark(_) | Word("await" | "new"), tail @ ..] = *rest {
            *rest = tail;
        }
        let start = *rest;
        let mut datum = match rest.split_off_first() {
            Some(Text(text)) if text.contains(UNKNOWN) => Datum::Text(self.reader.inherited.with_text(text)),
            Some(Text(text)) => Datum::Text(Value::known(text)),
            Some(Word(word)) => self.lookup(word),
            Some(Template(parts)) => parts.iter().fold(Datum::Text(Value::default()), |text, part| {
                let part = self.expression(&mut std::slice::from_ref(part));
                self.combine(text, "+", part)
            }),
            Some(Group('(', inside)) => self.group(inside),
            Some(Group(opener, inside)) => {
                let (mark, entries) = (self.names.mark(), self.entries(inside, *opener));
                self.names.undo(mark..);
                Datum::Entries(entries)
            }
            _ => return Datum::unknown(),
        };
        loop {
            let takes_bare_argument = self.language != "python" && matches!(datum, Datum::Global(_));
            (datum, *rest) = match *rest {
                [Mark("."), Word(name), Group('(', arguments), tail @ ..] => {
                    let arguments = self.entries(arguments, '(');
                    (self.method(start, datum, name, arguments), tail)
                }
                [Mark("."), Word(name), tail @ ..] if self.language == "ruby" && table::lists("bare-method", name) => {
                    (self.method(start, datum, name, Vec::new()), tail)
                }
                [Mark("."), Word(key), tail @ ..] if !key.starts_with('$') => (datum.member(key), tail),
                [Group('(', arguments), tail @ ..] => {
                    let arguments = self.entries(arguments, '(');
                    (self.call(datum, arguments), tail)
                }
                [Group(opener, key), tail @ ..] if *opener == '[' || matches!(start, [Word("$ENV"), ..]) => {
                    let keys = match &key[..] {
                        [Word(key)] if *opener == '{' || key.parse::<u32>().is_ok() => vec![key.to_string()],
                        key => Vec::from_iter(self.group(key).choices().iter().map(as_key)),
                    };
                    (Datum::any_of(keys.iter().map(|key| self.paid(datum.clone()).member(key))), tail)
                }
                [next @ (Text(_) | Template(_) | Word(_)), ..]
                    if takes_bare_argument && (self.language != "javascript" || !matches!(next, Word(_))) =>
                {
                    let argument = self.expression(rest);
                    (self.call(datum, vec![(String::new(), argument)]), *rest)
                }
                _ => return datum,
            };
            let known = if let Datum::Global(name) = &datum { self.host.global(name) } else { None };
            datum = self.paid(known.unwrap_or(datum));
        }
    }

    fn lookup(&mut self, name: &str) -> Datum<'t> {
        let is_doubted = self.doubted.contains(name) || self.doubted.contains("");
        let is_literal = name.starts_with(|c: char| c.is_ascii_digit()) || matches!(name, "true" | "false");
        let datum = match self.names.get(name) {
            Some(datum) if is_doubted => Datum::any_of([datum.clone(), Datum::unknown()]),
            Some(datum) => datum.clone(),
            None if is_literal => Datum::Text(Value::known(name)),
            None => self.host.global(name).unwrap_or_else(|| Datum::Global(name.to_owned())),
        };
        self.paid(datum)
    }

    pub fn call(&mut self, callee: Datum<'t>, arguments: Entries<'t>) -> Datum<'t> {
        match callee {
            _ if !self.reader.spend(arguments.iter().map(|entry| entry.1.weight()).sum()) => Datum::unknown(),
            Datum::AnyOf(choices) => {
                Datum::any_of(Vec::from_iter(choices.into_iter().map(|callee| self.call(callee, arguments.clone()))))
            }
            Datum::Function { parameters, body } => self.enter(parameters, body, Datum::Entries(arguments)),
            Datum::Global(name)
                if name == "getattr"
                    && let [(_, owner @ Datum::Global(_)), (_, key), ..] = &arguments[..] =>
            {
                owner.clone().member(&key.value().text)
            }
            Datum::Global(name) => self.leave(&name, None, arguments),
            other => self.leave("", Some(other), arguments),
        }
    }
}

/// A number that was computed is a counter, which may reach any item.
fn as_key(key: &Datum) -> String {
    Some(key.value().text).filter(|text| text.parse::<u32>().is_err()).unwrap_or(UNKNOWN.into())
}
