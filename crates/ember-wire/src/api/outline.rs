//! Where each value of a JSON document lies, so that it can be read on demand and edited in place.
//!
//! `serde_json` reads every string, number and tool input, but cannot report positions or resume inside an array.
//! The [`Cursor`] steps over the brackets and commas between those values, and so passes over each byte once.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use serde::de::IgnoredAny;

use crate::json::Text;

/// How many values one request or event may hold, tool inputs and schemas aside.
pub const MAX_VALUES: usize = 2_000_000;

/// No API nests its own structure this deep. Anything deeper is checked, and left whole.
const OUTLINE_DEPTH: usize = 16;

/// Members whose shape is a tool's business. Left whole.
const FREE_FORM: [&str; 8] =
    ["input", "input_schema", "parameters", "parametersJsonSchema", "arguments", "args", "action", "operation"];

/// Why a body cannot be read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Malformed(pub(super) String);

#[derive(Debug)]
pub struct Node<'a> {
    pub raw: &'a [u8],
    start: usize,
    /// An object's members, or an array's elements under empty keys.
    children: Vec<(Cow<'a, str>, Node<'a>)>,
}

/// Stands for a member that is not there.
static NULL: Node<'static> = Node { raw: b"null", start: 0, children: Vec::new() };

impl<'a> Node<'a> {
    pub fn parse(json: &'a [u8]) -> Result<Self, Malformed> {
        let mut cursor = Cursor::new(json, 0);
        let node = cursor.outline()?;
        cursor.end().map(|()| node)
    }

    pub fn span(&self) -> Range<usize> {
        self.start..self.start + self.raw.len()
    }

    /// The member `key`, or null.
    pub fn get(&self, key: &str) -> &Self {
        self.members().find(|(name, _)| *name == key).map_or(&NULL, |(_, value)| value)
    }

    pub fn members(&self) -> impl Iterator<Item = (&str, &Self)> {
        let members = if self.is_object() { &self.children[..] } else { &[] };
        members.iter().map(|(key, value)| (key.as_ref(), value))
    }

    pub fn elements(&self) -> impl Iterator<Item = &Self> {
        let elements = if self.is_array() { &self.children[..] } else { &[] };
        elements.iter().map(|(_, value)| value)
    }

    /// This value, or `other` in place of null.
    pub fn or<'n>(&'n self, other: &'n Self) -> &'n Self {
        if self.is_null() { other } else { self }
    }

    /// The decoded string. Empty for any other value.
    pub fn text(&self) -> Cow<'a, str> {
        decode(self.raw)
    }

    /// The value as it was written.
    pub fn json(&self) -> Cow<'a, str> {
        std::str::from_utf8(self.raw).map_or_else(|_| String::from_utf8_lossy(self.raw), Cow::Borrowed)
    }

    pub fn number(&self) -> Option<u64> {
        std::str::from_utf8(self.raw).ok()?.parse().ok()
    }

    pub fn is_null(&self) -> bool {
        self.raw == b"null"
    }

    pub fn is_true(&self) -> bool {
        self.raw == b"true"
    }

    pub fn is_string(&self) -> bool {
        self.raw.starts_with(b"\"")
    }

    pub fn is_array(&self) -> bool {
        self.raw.starts_with(b"[")
    }

    pub fn is_object(&self) -> bool {
        self.raw.starts_with(b"{")
    }
}

pub fn decode(string: &[u8]) -> Cow<'_, str> {
    let [b'"', inner @ .., b'"'] = string else { return Cow::Borrowed("") };
    // Most strings are keys and tags, for which starting a parser costs more than the reading.
    let plain = (inner.len() < 64 && !inner.contains(&b'\\')).then(|| std::str::from_utf8(inner).ok()).flatten();
    plain.map_or_else(|| serde_json::from_slice::<Text>(string).unwrap_or_default().0, Cow::Borrowed)
}

pub struct Cursor<'a> {
    json: &'a [u8],
    pub at: usize,
    values: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(json: &'a [u8], at: usize) -> Self {
        Self { json, at, values: 0 }
    }

    pub fn outline(&mut self) -> Result<Node<'a>, Malformed> {
        self.value(OUTLINE_DEPTH)
    }

    /// Checks the next value without looking into it.
    pub fn skip(&mut self) -> Result<Node<'a>, Malformed> {
        self.value(0)
    }

    fn value(&mut self, depth: usize) -> Result<Node<'a>, Malformed> {
        self.values += 1;
        if self.values > MAX_VALUES {
            return Err(Malformed(format!("it holds more than {MAX_VALUES} JSON values")));
        }
        let rest = self.rest();
        let start = self.at;
        let mut children = Vec::new();
        if depth > 0 && self.eat(b'{') {
            while let Some(key) = self.next_key(children.is_empty())? {
                let value = self.value(if FREE_FORM.contains(&key.as_ref()) { 0 } else { depth - 1 })?;
                children.push((key, value));
            }
            refuse_repeats(&children, start)?;
        } else if depth > 0 && self.eat(b'[') {
            while self.has_next(b']', children.is_empty())? {
                children.push((Cow::Borrowed(""), self.value(depth - 1)?));
            }
        } else {
            self.at += self.measure(rest)?;
        }
        Ok(Node { raw: &self.json[start..self.at], start, children })
    }

    fn measure(&self, rest: &[u8]) -> Result<usize, Malformed> {
        let mut values = serde_json::Deserializer::from_slice(rest).into_iter::<IgnoredAny>();
        match values.next() {
            Some(Ok(_)) => Ok(values.byte_offset()),
            Some(Err(error)) if !error.is_eof() => Err(Malformed(format!("invalid JSON value at byte {}", self.at))),
            _ => Err(Malformed("its JSON is cut short".to_owned())),
        }
    }

    /// Moves to an object's next value and gives its key, or moves past the closing brace.
    pub fn next_key(&mut self, first: bool) -> Result<Option<Cow<'a, str>>, Malformed> {
        if !self.has_next(b'}', first)? {
            return Ok(None);
        }
        let rest = self.rest();
        if !rest.starts_with(b"\"") {
            return Err(self.expected('"'));
        }
        let key = &rest[..self.measure(rest)?];
        self.at += key.len();
        self.expect(b':').map(|()| Some(decode(key)))
    }

    /// Moves past the comma before another element, or past the closing bracket.
    pub fn has_next(&mut self, close: u8, first: bool) -> Result<bool, Malformed> {
        if self.eat(close) {
            return Ok(false);
        }
        if first { Ok(true) } else { self.expect(b',').map(|()| true) }
    }

    pub fn expect(&mut self, byte: u8) -> Result<(), Malformed> {
        if self.eat(byte) { Ok(()) } else { Err(self.expected(byte.into())) }
    }

    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.rest().first() == Some(&byte);
        self.at += usize::from(found);
        found
    }

    /// Moves past white space, and gives what follows.
    pub fn rest(&mut self) -> &'a [u8] {
        while matches!(self.json.get(self.at), Some(b' ' | b'\t' | b'\r' | b'\n')) {
            self.at += 1;
        }
        self.json.get(self.at..).unwrap_or_default()
    }

    pub fn end(&mut self) -> Result<(), Malformed> {
        if self.rest().is_empty() {
            Ok(())
        } else {
            Err(Malformed(format!("text after the JSON, at byte {}", self.at)))
        }
    }

    fn expected(&self, wanted: char) -> Malformed {
        if self.at >= self.json.len() {
            return Malformed("its JSON is cut short".to_owned());
        }
        Malformed(format!("invalid JSON at byte {}, expected `{wanted}`", self.at))
    }
}

/// Readers disagree on which of two equal keys counts.
pub fn refuse_repeats<T>(members: &[(Cow<'_, str>, T)], start: usize) -> Result<(), Malformed> {
    let repeats = if members.len() <= 16 {
        (1..members.len()).any(|at| members[..at].iter().any(|(key, _)| *key == members[at].0))
    } else {
        let mut keys = std::collections::HashSet::new();
        !members.iter().all(|(key, _)| keys.insert(key))
    };
    if repeats { Err(Malformed(format!("the JSON object at byte {start} gives one key twice"))) } else { Ok(()) }
}

impl fmt::Display for Malformed {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for Malformed {}
