//! Reads what came out of a credential file or helper, where a value is a secret unless it looks like a setting.

use std::collections::{HashMap, HashSet};

use super::fields::{Field, fields, logins};
use super::names::{is_secret_name, is_setting_name, subject};
use super::services::{is_shared, service_named};
use super::values::{is_address, is_generated, is_placeholder, looks_random, may_be_password};
use super::{Spotted, patterns, range_in};
use crate::host::Address;
use crate::word_list::has_word;

const MAX_HOSTS_BESIDE: usize = 4;
const LEAST_TOKEN_BYTES: usize = 20;

/// The secrets in `text`, the most telling reading of each first.
pub(super) fn secrets(text: &str) -> Vec<Spotted> {
    let fields: Vec<_> = fields(text, |name| name.contains(char::is_alphabetic)).collect();
    let neighbours = Neighbours::new(&fields);
    let mut found: Vec<_> = logins(text).map(|login| login.spotted(text, true)).collect();
    for (at, field) in fields.iter().enumerate() {
        found.extend(tokens_in_url(text, field));
        if let Some(mut spotted) = value_of(text, field) {
            spotted.known.owners.extend(neighbours.hosts_beside(at, field.name));
            found.push(spotted);
        }
    }
    let placed = patterns::exact(text).into_iter().map(|range| &text[range]);
    let unnamed = placed.chain(bare_values(text)).chain(tabled_values(text)).map(|value| range_in(text, value));
    found.extend(unnamed.map(|range| Spotted::new(range, "a credential", true, &[""])));

    // A development database's password is often its name or its user's.
    let settings = fields.iter().filter(|it| is_setting_name(it.name) && !is_secret_name(it.name)).map(|it| it.value);
    let plain: HashSet<_> = settings.chain(logins(text).map(|login| login.user)).collect();
    found.retain(|it| !plain.contains(&text[it.range.clone()]) && !is_placeholder(&text[it.range.clone()]));
    found
}

fn value_of(text: &str, field: &Field<'_>) -> Option<Spotted> {
    let Field { name, value, is_quoted, opens_line, .. } = *field;
    if !field.is_literal() || value.contains("://") || value.starts_with("-----") {
        return None;
    }
    if is_secret_name(name) {
        let line = || text[range_in(text, value).start..].lines().next().unwrap_or_default();
        let phrase = (opens_line && !is_quoted).then(|| passphrase(line())).flatten();
        let is_path = value.starts_with(['/', '~', '.']) && !is_generated(value);
        return (!is_path).then(|| Field { value: phrase.unwrap_or(value), ..*field }.spotted(text, true));
    }
    let is_one_word = !value.contains([' ', ',', ':']);
    if is_setting_name(name) || is_address(value) || !is_one_word || !(opens_line || is_quoted) {
        return None;
    }
    let is_date = value.starts_with("20") && value.contains('-') && !value.contains(char::is_lowercase);
    let certain = has_mixed_word(value) && !is_date || is_generated(value);
    (certain || value.len() >= LEAST_TOKEN_BYTES).then(|| field.spotted(text, certain))
}

/// Several words of nothing but letters, up to the end of the line.
fn passphrase(line: &str) -> Option<&str> {
    let line = crate::head(line, 200).trim_end();
    (line.split(' ').count() >= 3 && line.chars().all(|c| c == ' ' || c.is_alphabetic())).then_some(line)
}

/// The part of a webhook's or a signed address that cannot be guessed.
fn tokens_in_url(text: &str, field: &Field<'_>) -> Vec<Spotted> {
    let Some((_, path)) = field.value.split_once("://").and_then(|(_, rest)| rest.split_once('/')) else {
        return Vec::new();
    };
    let tokens = path.split(['/', '?', '&', '=']).filter(|it| it.len() >= LEAST_TOKEN_BYTES && is_generated(it));
    let (label, host) = (format!("the value of `{}`", field.name), Address::parse(field.value).host);
    tokens.map(|token| Spotted::new(range_in(text, token), &label, true, &[field.name, &host])).collect()
}

/// Values with no name: a helper prints its secret on the first line, and a token may stand anywhere.
fn bare_values(text: &str) -> impl Iterator<Item = &str> {
    let mut lines = text.lines().map(without_line_number).filter(|line| !line.is_empty());
    let (first, is_alone) = (lines.next().unwrap_or_default().trim_matches('"'), lines.next().is_none());
    let is_word = !first.contains([' ', '\t', ':']) && !first.trim_end_matches('=').contains('=') && !is_address(first);
    let is_phrase = passphrase(first).is_some() && !first.contains(char::is_uppercase);
    let is_secret = is_word && may_be_password(first)
        || is_alone && (is_word && first.len() >= 10 || is_phrase && first.len() >= LEAST_TOKEN_BYTES);
    let words = text.split(|c: char| c.is_whitespace() || matches!(c, '"' | '\'' | ',' | ';'));
    let is_token = |word: &&str| {
        let is_plain = word.trim_end_matches('=').bytes().all(|it| it.is_ascii_alphanumeric() || b"+/_-".contains(&it));
        word.len() >= LEAST_TOKEN_BYTES && is_plain && !is_address(word) && looks_random(word)
    };
    Some(first).filter(|_| is_secret).into_iter().chain(words.filter(is_token))
}

/// The second of two columns, as `vault kv get` prints them.
fn tabled_values(text: &str) -> impl Iterator<Item = &str> {
    let rows = text.lines().filter_map(|line| line.trim().split_once("  ")).map(|(name, value)| (name, value.trim()));
    let rows = rows.filter(|(name, value)| !name.contains([' ', ':', '=']) && !value.contains([' ', ':', '=']));
    rows.filter(|(name, value)| is_secret_name(name) || !is_setting_name(name) && has_mixed_word(value))
        .map(|row| row.1)
}

/// `orders-queue-2` may be a name. `Dragon2024` and `a81f03c9` are none.
fn has_mixed_word(value: &str) -> bool {
    value.split(['-', '_', '.']).any(|word| word.len() >= 7 && may_be_password(word))
}

fn without_line_number(line: &str) -> &str {
    line.trim_start().trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix(['\t', '→']).unwrap_or(line).trim()
}

/// The addresses in a file of settings, which say where its keys belong.
struct Neighbours<'a> {
    fields: &'a [Field<'a>],
    hosts_by_subject: HashMap<String, Vec<String>>,
    subjects_with_secret: HashSet<String>,
}

impl<'a> Neighbours<'a> {
    fn new(fields: &'a [Field<'a>]) -> Self {
        let mut hosts_by_subject: HashMap<_, Vec<_>> = HashMap::new();
        for field in fields {
            hosts_by_subject.entry(subject(field.name)).or_default().extend(host_in(field));
        }
        let secrets = fields.iter().filter(|field| is_secret_name(field.name));
        Self { fields, hosts_by_subject, subjects_with_secret: secrets.map(|field| subject(field.name)).collect() }
    }

    /// `SHOP_URL` for `SHOP_API_KEY`. Failing that, the next line's `API_URL`, unless that has a key of its own.
    fn hosts_beside(&self, at: usize, name: &str) -> Vec<String> {
        let own = subject(name);
        let namesakes = self.hosts_by_subject.get(&own).map_or(&[][..], Vec::as_slice);
        if !namesakes.is_empty() || service_named(name).is_some() || !has_word(name, &["key", "token"]) {
            return namesakes.iter().take(MAX_HOSTS_BESIDE).cloned().collect();
        }
        let is_free = |field: &&Field<'_>| {
            let theirs = subject(field.name);
            (own.is_empty() || theirs.is_empty()) && !self.subjects_with_secret.contains(&theirs)
        };
        self.fields.iter().skip(at.saturating_sub(1)).take(3).filter(is_free).filter_map(host_in).collect()
    }
}

fn host_in(field: &Field<'_>) -> Option<String> {
    let is_host =
        field.value.contains("://") || has_word(field.name, &["host", "hostname", "server", "domain", "endpoint"]);
    let address = is_host.then(|| Address::parse(field.value)).filter(|it| !is_shared(it))?;
    Some(address.host).filter(|host| host.contains('.'))
}

/// `text` with its certificates and public keys blanked, and every offset as it was.
pub(super) fn without_public_keys(text: &str) -> String {
    let mut is_in_block = false;
    let blank = |line: &str| {
        if line.contains("-----BEGIN ") {
            is_in_block = line.contains("CERTIFICATE") || line.contains("PUBLIC KEY");
        }
        let is_public = is_in_block && !line.contains("PRIVATE KEY") || is_ssh_public_key(line);
        let is_base64 =
            without_line_number(line).bytes().all(|it| it.is_ascii_alphanumeric() || b"+/=\"".contains(&it));
        let is_body = is_base64 || line.contains("-----") || !is_in_block;
        is_in_block &= is_body && !line.contains("-----END ");
        if is_public && is_body { " ".repeat(line.len() - 1) + "\n" } else { line.to_owned() }
    };
    text.split_inclusive('\n').map(blank).collect()
}

pub(super) fn is_ssh_public_key(text: &str) -> bool {
    ["AAAAB3Nza", "AAAAC3Nza", "AAAAE2VjZHNh"].iter().any(|start| text.contains(start))
}
