//! Finds `name = value` in any of its notations, and the logins in URLs.

use super::names::is_secret_name;
use super::services::service_named;
use super::values::{is_reference, looks_like_password, looks_random};
use super::{Spotted, range_in};
use crate::word_list::{WordList, is_among};

const MAX_NAME_BYTES: usize = 64;
/// A longer value is read once. A shorter one is also read from each separator inside it.
const MAX_REREAD_BYTES: usize = 200;
static AUTH_SCHEMES: WordList = WordList::new("bearer basic token bot apikey api-key key negotiate ntlm ssws");
const QUOTES: [char; 3] = ['"', '\'', '`'];

pub(super) struct Field<'a> {
    pub name: &'a str,
    pub value: &'a str,
    pub is_quoted: bool,
    /// A colon and a space follow the name, as they may in a sentence.
    pub is_label: bool,
    /// Nothing but a margin stands before the name, as in a file of settings.
    pub opens_line: bool,
}

/// The fields whose name is `wanted`, in order.
pub(super) fn fields(text: &str, wanted: fn(&str) -> bool) -> impl Iterator<Item = Field<'_>> {
    let mut read_to = 0;
    memchr::memchr2_iter(b'=', b':', text.as_bytes()).filter_map(move |at| {
        let field = (at >= read_to).then(|| Field::at(text, at, wanted))??;
        if field.value.len() > MAX_REREAD_BYTES {
            read_to = range_in(text, field.value).end - MAX_REREAD_BYTES / 2;
        }
        Some(field).filter(|field| !field.value.is_empty())
    })
}

impl<'a> Field<'a> {
    fn at(text: &'a str, separator: usize, wanted: fn(&str) -> bool) -> Option<Self> {
        let from = text.floor_char_boundary(separator.saturating_sub(MAX_NAME_BYTES));
        let before = text[from..separator].trim_end_matches([' ', '\t', '"', '\'', '\\', ']']);
        let margin = before.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'));
        let name = before[margin.len()..].trim_start_matches('-');
        let after = &text[separator + 1..];
        if name.len() < 2 || after.starts_with(':') || after.starts_with("//") || !wanted(name) {
            return None;
        }
        let margin = margin.trim_end_matches([' ', '"', '\'']).trim_end_matches("export").trim_end_matches(' ');
        let opens_line = margin.is_empty() || margin.ends_with(['\n', '\t', '→', ':', '+', '#', '\u{feff}']);
        let rest = after.strip_prefix(['=', '>']).unwrap_or(after).trim_start_matches([' ', '\t']);
        let quoted = quoted(rest);
        let rest = without_scheme(quoted.unwrap_or(rest));
        let ends_value = |c: char| {
            c.is_whitespace() || QUOTES.contains(&c) || !opens_line && matches!(c, '&' | ',' | ';' | '<' | '}' | '\\')
        };
        let bare = || rest.split(ends_value).next().unwrap_or_default().trim_end_matches([',', ';']);
        Some(Self {
            name,
            value: if quoted.is_some() { rest } else { bare() },
            is_quoted: quoted.is_some(),
            is_label: text[separator..].starts_with(": ") && !after.starts_with(" \"") && !after.starts_with(" '"),
            opens_line,
        })
    }

    /// Whether the value is written out, and is not code that fetches it.
    pub fn is_literal(&self) -> bool {
        let is_identifier =
            |it: &str| it.chars().all(|c| c.is_ascii_alphabetic() || matches!(c, '_' | '.' | ':' | '$'));
        let callee = self.value.split_once(['(', '[', '<']).map(|(callee, _)| callee);
        let is_member = self.value.contains('.') && is_identifier(self.value.trim_end_matches(['!', ')']));
        let is_code =
            callee.is_some_and(is_identifier) || is_member || is_secret_name(self.value) && is_identifier(self.value);
        // `PASS: parses_dates`, `auth: fix the redirect`.
        let is_prose = is_among(self.name, &["pass", "auth"]) && self.is_label && !looks_like_password(self.value);
        !is_reference(self.value) && !is_prose && (self.is_quoted || !is_code)
    }

    pub fn spotted(&self, text: &str, certain: bool) -> Spotted {
        Spotted::new(range_in(text, self.value), &format!("the value of `{}`", self.name), certain, &[self.name])
    }
}

/// What stands between the quote that opens `rest` and its partner, or the end of the line.
fn quoted(rest: &str) -> Option<&str> {
    let unescaped = rest.strip_prefix('\\').unwrap_or(rest);
    let quote = unescaped.chars().next().filter(|c| QUOTES.contains(c))?;
    let inside = unescaped[1..].split([quote, '\n']).next()?.trim_end_matches(['\\', '\r']);
    // In `grep "password=" file`, the quote closes.
    Some(inside).filter(|it| !it.starts_with(' '))
}

fn without_scheme(value: &str) -> &str {
    let scheme = crate::head(value, 12).split_once(' ').map(|(first, _)| first).filter(|it| AUTH_SCHEMES.has(it));
    scheme.map_or(value, |scheme| &value[scheme.len() + 1..])
}

/// The values under a secret's name that look the part, in a text that could be anything.
pub(super) fn named_values(text: &str) -> impl Iterator<Item = Spotted> {
    fields(text, is_secret_name).filter(|field| field.value.len() >= 6 && field.is_literal()).filter_map(|field| {
        let Field { name, value, .. } = field;
        let is_opaque = value.len() >= 8 && looks_random(value) && !value.starts_with('/') && !value.contains("://");
        // `DB_PASSWORD=letmein` is a secret, however plain it looks.
        let is_variable = !name.contains(char::is_lowercase);
        let certain = is_opaque && value.len() >= 32 && service_named(name).is_some();
        (is_opaque || is_variable).then(|| field.spotted(text, certain))
    })
}

pub(super) struct Login<'a> {
    pub user: &'a str,
    pub password: &'a str,
    pub host: &'a str,
}

/// `scheme://user:password@host`, and a token in the user's place.
pub(super) fn logins(text: &str) -> impl Iterator<Item = Login<'_>> {
    memchr::memmem::find_iter(text.as_bytes(), "://").filter_map(|at| {
        let ends_authority = |c: char| c.is_whitespace() || QUOTES.contains(&c) || matches!(c, '/' | '\\' | '<');
        let (login, host) = text[at + 3..].split(ends_authority).next()?.rsplit_once('@')?;
        let host = host.split(['?', ',', ';', ')']).next()?;
        let is_token = |it: &str| it.len() >= 16 && looks_random(it);
        let (user, password) = match login.split_once(':') {
            Some((user, password)) if !is_token(user) || is_token(password) => (user, password),
            Some((token, _)) => ("", token),
            None => ("", Some(login).filter(|it| is_token(it))?),
        };
        (!is_reference(password)).then_some(Login { user, password, host })
    })
}

impl Login<'_> {
    pub fn spotted(&self, text: &str, certain: bool) -> Spotted {
        Spotted::new(range_in(text, self.password), "a password in a URL", certain, &["", self.host])
    }
}
