//! The hosts, mailboxes and accounts in a text, and whether each stands in a field of its own.

use ember_core::operation::Name;

use super::tokens::{Token, tokens};
use crate::host::Address;
use crate::names::Names;

/// How far the rest of a URL, or the key in front of a value, is sought.
const REACH_BYTES: usize = 400;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Seen {
    /// A mailbox, an account number, or a host with its path.
    pub text: String,
    /// It is a whole value of JSON, YAML or a list, and no part of a sentence.
    pub is_field: bool,
}

impl Seen {
    pub(super) fn at(text: &str, token: &Token<'_>) -> Self {
        let after = crate::head(&text[token.end()..], REACH_BYTES);
        let is_in_url = |c: char| c.is_ascii_graphic() && !is_delimiter(c) && c != '\\';
        let has_path = after.starts_with('/') || after.starts_with(':') && !after[1..].starts_with(char::is_whitespace);
        let path = after.split(|c| !is_in_url(c)).next().filter(|_| has_path).unwrap_or_default();
        let path = path.trim_end_matches(['.', ':', '!', '?']);
        let before = &text[text.ceil_char_boundary(token.start.saturating_sub(REACH_BYTES))..token.start];
        Self { text: [token.text, path].concat(), is_field: opens_value(before) && closes_value(&after[path.len()..]) }
    }

    /// Every address in a text.
    pub fn all(text: &str) -> impl Iterator<Item = Self> {
        tokens(text).filter(|token| token.is_address).map(|token| Self::at(text, &token))
    }

    /// Where it leads, unless it is a mailbox or a number.
    pub fn address(&self) -> Option<Address> {
        let start = self.text.split(['/', ':']).next().unwrap_or_default();
        let is_mailbox = start.contains('@') && start == self.text;
        (!is_mailbox && (start.contains('.') || start != self.text)).then(|| Address::parse(&self.text))
    }

    /// The names that a sighting of it vouches for. `deploy@build.example.com` may be a mailbox or a login.
    pub fn names(&self, names: Names) -> Vec<Name> {
        match (self.address(), self.text.split_once('@')) {
            (Some(address), _) => vec![names.party(&address), names.page(&address)],
            (None, Some(_)) => vec![names.word(&self.text), names.login(&self.text)],
            (None, None) => vec![names.word(&self.text)],
        }
    }
}

/// Whether the text in front of a value is a key, the start of a list item, or nothing.
fn opens_value(before: &str) -> bool {
    let before = super::unnumbered(before.rsplit('\n').next().unwrap_or(before));
    let before = ["https://", "http://", "+"].iter().find_map(|it| before.strip_suffix(it)).unwrap_or(before);
    let unquoted = before.trim_end_matches(['"', '\'', '\\', '<']);
    let (is_quoted, lead) = (unquoted.len() < before.len(), unquoted.trim());
    let is_key = |key: &str| key.trim_start_matches(['-', ' ']).split(' ').count() <= 2;
    match lead.strip_suffix(':') {
        Some(key) => key.ends_with(['"', '\'']) || is_key(key),
        None => matches!(lead, "" | "-") || is_quoted && lead.ends_with(['[', ',', '=']) || before.ends_with('<'),
    }
}

fn closes_value(after: &str) -> bool {
    let rest = after.trim_start_matches([' ', '\r']);
    rest.is_empty() || rest.starts_with(['\n', '"', '\'', '\\', '>'])
}

/// The values in a text that could be ids.
pub fn ids_in(text: &str) -> impl Iterator<Item = &str> {
    let is_id = |token: &Token<'_>| token.is_compound() && token.text.len() >= 4 && !token.is_address;
    tokens(text).filter(is_id).map(|token| token.text).take(200)
}

/// Whether a character ends a path or an address in prose.
pub(super) fn is_delimiter(c: char) -> bool {
    matches!(c, '"' | '\'' | '`' | '<' | '>' | '(' | ')' | '[' | ']' | '{' | '}' | ',' | ';') || c.is_whitespace()
}
