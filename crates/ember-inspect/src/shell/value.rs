//! Text as far as it is known before anything runs, and where the rest of it comes from.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use super::cursor::Cursor;
use crate::effect::Source;

/// Stands for any run of text that is only known at run time. It is a Unicode noncharacter.
pub const UNKNOWN: char = '\u{FDD0}';

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Value {
    pub text: String,
    pub sources: Vec<Source>,
    pub is_decoded: bool,
    /// It arrives over a raw connection.
    pub is_live: bool,
}

impl Value {
    pub fn known(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn unknown(sources: impl IntoIterator<Item = Source>) -> Self {
        Self { sources: sources.into_iter().collect(), ..Self::known(UNKNOWN) }
    }

    /// Other text of the same origin.
    pub fn with_text(&self, text: impl Into<String>) -> Self {
        Self { text: text.into(), sources: self.sources.clone(), ..*self }
    }

    pub fn joined<'a>(values: impl IntoIterator<Item = &'a Value>, separator: &str) -> Self {
        let mut joined = Self::default();
        for (index, value) in values.into_iter().enumerate() {
            joined.text.push_str(if index == 0 { "" } else { separator });
            joined.append(value);
        }
        joined
    }

    pub fn append(&mut self, other: &Value) {
        self.text.push_str(&other.text);
        for source in &other.sources {
            // Only the latest are compared, which keeps this linear.
            if !self.sources.iter().rev().take(32).any(|known| known == source) {
                self.sources.push(source.clone());
            }
        }
        self.is_decoded |= other.is_decoded;
        self.is_live |= other.is_live;
    }

    pub fn is_known(&self) -> bool {
        self.text.is_ascii() || !self.text.contains(UNKNOWN)
    }

    /// Whether any of the text is known, white space aside.
    pub fn is_spelled(&self) -> bool {
        self.text.contains(|c: char| c != UNKNOWN && !c.is_whitespace())
    }

    pub fn carried(&self) -> Vec<Source> {
        let literal = self.is_spelled().then(|| Source::Literal(starred(&self.text)));
        self.sources.iter().cloned().chain(literal).collect()
    }

    /// What is left after a program has changed the text in a way that we do not follow.
    pub fn obscured(&self) -> Self {
        Self { text: UNKNOWN.into(), sources: self.carried(), ..*self }
    }

    pub fn decoded(&self, encoding: &str) -> Self {
        let digits: String = self.text.chars().filter(|c| !c.is_whitespace() && *c != '=').collect();
        let hex_pair = |at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok();
        let bytes = match encoding {
            "base64" => STANDARD_NO_PAD.decode(&digits).ok(),
            "hex" => (0..digits.len()).step_by(2).map(hex_pair).collect(),
            "reversed" => Some(self.text.trim_end().chars().rev().collect::<String>().into_bytes()),
            _ => None,
        };
        // PowerShell encodes UTF-16, in which every other byte of plain text is zero.
        let text = bytes.and_then(|bytes| String::from_utf8(bytes).ok()).map(|text| text.replace('\0', ""));
        Self { is_decoded: true, ..text.map_or_else(|| self.obscured(), |text| self.with_text(text)) }
    }

    /// Roughly the bytes that a copy takes.
    pub fn weight(&self) -> usize {
        self.text.len() + weight(&self.sources) + 16
    }
}

pub fn weight(sources: &[Source]) -> usize {
    use Source::{Credential, Download, Environment, File, Literal, Output, Variable};
    let length = |source: &Source| match source {
        File(text) | Variable(text) | Credential(text) | Download(text) | Literal(text) | Output(text) => text.len(),
        Environment => 0,
    };
    sources.iter().map(|source| length(source) + 32).sum()
}

/// The text with each unknown part written `*`.
pub fn starred(text: &str) -> String {
    if text.is_ascii() { text.to_owned() } else { text.replace(UNKNOWN, "*") }
}

pub fn base_name(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or(path)
}

/// Resolves the backslash escapes that `$'…'`, `printf`, Python and JavaScript share. JavaScript drops the
/// backslash from any other.
pub fn unescape(text: &str, drops_backslash: bool) -> String {
    let (mut text, mut plain) = (Cursor { rest: text }, String::new());
    loop {
        plain.push_str(text.take_while(|c| c != '\\'));
        if !text.eat("\\") {
            return plain;
        }
        let (radix, mut digits) = match text.eat_any(&["x", "u{", "u", "U"]) {
            Some("x") => (16, 0..2),
            Some("u") => (16, 0..4),
            Some(_) => (16, 0..8),
            None => (8, 0..3),
        };
        let code = u32::from_str_radix(text.take_while(|c| c.is_digit(radix) && digits.next().is_some()), radix);
        if digits.end == 8 {
            text.eat("}");
        }
        match code.ok().and_then(char::from_u32).ok_or_else(|| text.next()) {
            Ok(c) | Err(Some(c @ ('\\' | '\'' | '"' | '`'))) => plain.push(c),
            Err(Some('n')) => plain.push('\n'),
            Err(Some('t')) => plain.push('\t'),
            Err(Some('r')) => plain.push('\r'),
            Err(Some('\n') | None) => {}
            Err(Some(c)) => plain.extend(['\\', c].iter().skip(usize::from(drops_backslash))),
        }
    }
}
