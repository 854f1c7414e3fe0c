//! Finds what stands where a secret would. That is reason enough to redact it, and too little to stop a call.

use std::ops::Range;

use super::fields::{fields, logins};
use super::names::is_secret_name;
use super::patterns::exact;
use super::range_in;
use super::stores::is_ssh_public_key;
use super::values::{
    LEAST_GENERATED_BYTES, LEAST_PASSWORD_BYTES, is_address, is_generated, looks_like_password, meets_password_policy,
};
use crate::encoding::{self, Alphabet};
use crate::word_list::{WordList, is_among};

/// Besides the names of secrets, these announce one in prose.
static ANNOUNCEMENTS: WordList = WordList::new(
    "login admin root creds key keys passwords secrets tokens passwort kennwort contraseña clave senha \
    passe wachtwoord hasło lösenord пароль",
);
const UNSPACED_ANNOUNCEMENTS: [&str; 4] = ["密码", "密碼", "パスワード", "비밀번호"];
/// What the ids of model APIs, and the hashes in lockfiles, start with.
static KINDS_OF_ID: WordList =
    WordList::new("toolu srvtoolu call msg req resp fc rs chatcmpl sha1 sha256 sha384 sha512");
/// How many words after its announcement a secret may come.
const REACH: usize = 7;

/// Everything in `text` that may be a secret, going by its surroundings and its looks.
pub(super) fn likely(text: &str) -> Vec<Range<usize>> {
    let named = fields(text, is_secret_name).filter(|field| field.is_literal()).map(|field| field.value);
    let values = named.chain(logins(text).map(|login| login.password)).chain(generated(text));
    let ranges = values.chain(manifest_data(text)).map(|value| range_in(text, value));
    ranges.chain(announced(text)).chain(exact(text)).collect()
}

/// The passwords and signatures in a name that may be a URL.
pub(super) fn in_address(text: &str) -> Vec<Range<usize>> {
    if !text.contains(['?', '@', ':']) {
        return Vec::new();
    }
    logins(text).map(|login| range_in(text, login.password)).chain(exact(text)).collect()
}

/// Words that look like a password soon after a word that announces one, or that could hardly be anything else.
pub(super) fn announced(text: &str) -> impl Iterator<Item = Range<usize>> {
    static UNSEPARATED: Alphabet = Alphabet::alphanumeric_and(b"!#$%&*+-./?@\\^_~").and_wide();
    let runs = UNSEPARATED.runs(text, LEAST_PASSWORD_BYTES).filter(|run| run.bytes().any(|it| it.is_ascii_digit()));
    let words = runs.flat_map(|run| run.split(is_separator)).map(bare);
    let is_secret = |word: &&str| {
        meets_password_policy(word) || looks_like_password(word) && is_announced(&text[..range_in(text, word).start])
    };
    words.filter(is_secret).map(|word| range_in(text, word))
}

/// Whether one of the last words on the line announces a secret, or the word that ends the line above.
fn is_announced(before: &str) -> bool {
    let before = before.trim_end_matches('*');
    let words = before.rsplit(is_separator).filter(|word| !word.is_empty()).chain([&before[..0]]);
    let mut end = before.len();
    for word in words.take(REACH) {
        let (range, word) = (range_in(before, word), bare(word));
        let gap = &before[range.end..end];
        let announces =
            (is_secret_name(word) || ANNOUNCEMENTS.has(word)) && !is_address(word) && !looks_like_password(word);
        if announces || !gap.is_ascii() && UNSPACED_ANNOUNCEMENTS.iter().any(|it| gap.contains(it)) {
            return true;
        } else if gap.contains('\n') {
            break;
        }
        end = range.start;
    }
    false
}

fn is_separator(c: char) -> bool {
    matches!(
        c,
        '"' | '\'' | '`' | ',' | ';' | ':' | '=' | '|' | '(' | ')' | '[' | ']' | '{' | '}' | '<' | '>' | '\u{2000}'..
    ) || c.is_whitespace()
}

/// Without a full stop or Markdown's emphasis.
fn bare(word: &str) -> &str {
    word.trim_end_matches('.').trim_matches('*')
}

/// Random words, except in paths and addresses. An encoded sentence or command stays, since it is evidence.
fn generated(text: &str) -> impl Iterator<Item = &str> {
    static IN_KEYS: Alphabet = Alphabet::alphanumeric_and(b"+/_-.~");
    let words = IN_KEYS.runs(text, LEAST_GENERATED_BYTES);
    let is_evidence = |word: &str| is_ssh_public_key(word) || encoding::text(word).is_some_and(|it| it.contains(' '));
    let is_id = move |word: &str| {
        let name = text[..range_in(text, word).start].trim_end_matches([' ', '"', '\'', '\\', ':', '=']);
        let is_named_id = ["id", "Id", "ID"].iter().any(|ending| name.ends_with(ending));
        is_named_id || word.split_once(['_', '-']).is_some_and(|(kind, _)| KINDS_OF_ID.has(kind))
    };
    let is_path = |word: &str| word.contains('/') && (word.contains(['.', '-', '_']) || word.starts_with("/tmp"));
    words
        .map(|word| word.trim_end_matches('.'))
        .filter(move |it| is_generated(it) && !is_id(it) && !is_path(it) && !is_evidence(it))
}

/// The values of a Kubernetes secret, whatever their keys.
fn manifest_data(text: &str) -> impl Iterator<Item = &str> {
    let is_secret = text.contains("kind: Secret") || text.contains("\"kind\": \"Secret\"");
    let is_data = |name: &str| {
        !is_among(name, &["apiVersion", "kind", "metadata", "name", "namespace", "type", "data", "stringData"])
    };
    fields(if is_secret { text } else { "" }, is_data).filter(|field| field.is_literal()).map(|field| field.value)
}
