//! Finds what stands where a secret would. That is reason enough to redact it, and too little to stop a call.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use regex::bytes::{Regex, RegexBuilder};

use super::fields::{fields, logins};
use super::names::{is_among, is_secret_name};
use super::range_in;
use super::stores::is_ssh_public_key;
use super::values::{is_address, is_generated, is_reference, looks_like_password, meets_password_policy};
use crate::encoding;

const QUOTED: &str = r#"(?:\\?"([^"\n]+?)\\?"|'([^'\n]+)')"#;
const UNQUOTED: &str = r#"([^\s"'`|;&<>-][^\s"'`]*)"#;
const ARGUMENTS: &str = r"[^\n|;&]*?";

/// Besides the names of secrets, these announce one in prose.
const ANNOUNCEMENTS: &str = "login admin root creds key keys passwords secrets tokens passwort kennwort contraseña clave senha \
    passe wachtwoord hasło lösenord пароль";
const UNSPACED_ANNOUNCEMENTS: [&str; 4] = ["密码", "密碼", "パスワード", "비밀번호"];
/// What the ids of model APIs, and the hashes in lockfiles, start with.
const KINDS_OF_ID: &str = "toolu srvtoolu call msg req resp fc rs chatcmpl sha1 sha256 sha384 sha512";
/// How many words after its announcement a secret may come.
const REACH: usize = 7;

struct Position {
    cues: &'static str,
    pattern: &'static str,
    compiled: OnceLock<Regex>,
}

static POSITIONS: LazyLock<Vec<Position>> = LazyLock::new(|| {
    let lines = include_str!("../../data/secret-positions.txt").lines().filter(|line| !line.starts_with('#'));
    let rows = lines.filter_map(|line| line.split_once(": "));
    rows.map(|(cues, pattern)| Position { cues, pattern, compiled: OnceLock::new() }).collect()
});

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

/// The values in the places that `data/secret-positions.txt` lists.
pub(super) fn exact(text: &str) -> Vec<Range<usize>> {
    let lower = text.to_ascii_lowercase();
    let cued = POSITIONS.iter().filter(|position| position.cues.split(',').any(|cue| lower.contains(cue)));
    let matches = cued.flat_map(|position| position.regex().captures_iter(text.as_bytes()));
    let named =
        matches.filter(|it| it.name("name").is_none_or(|name| text.get(name.range()).is_some_and(is_secret_name)));
    let values = named.filter_map(|groups| Some(groups.iter().flatten().last()?.range()));
    values.filter(|range| text.get(range.clone()).is_some_and(|value| !is_reference(value))).collect()
}

impl Position {
    fn regex(&self) -> &Regex {
        self.compiled.get_or_init(|| {
            let value = format!("(?:{QUOTED}|{UNQUOTED})");
            let pattern = self.pattern.replace("VALUE", &value).replace("QUOTED", QUOTED).replace("ARGS", ARGUMENTS);
            RegexBuilder::new(&pattern).unicode(false).build().expect("the tests use every pattern")
        })
    }
}

/// Words that look like a password soon after a word that announces one, or that could hardly be anything else.
pub(super) fn announced(text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_separator = |c: char| c.is_whitespace() || c >= '\u{2000}' || "\"'`,;:=|()[]{}<>".contains(c);
    let (mut reach, mut read_to) = (0usize, 0);
    text.split(is_separator).filter(|word| !word.is_empty()).filter_map(move |word| {
        let gap = &text[read_to..range_in(text, word).start];
        read_to = range_in(text, word).end;
        if !gap.is_ascii() && UNSPACED_ANNOUNCEMENTS.iter().any(|it| gap.contains(it)) {
            reach = REACH;
        } else if gap.contains('\n') && reach < REACH {
            reach = 0;
        }
        let word = word.trim_end_matches('.').trim_matches('*');
        let is_secret = reach > 0 && looks_like_password(word) || meets_password_policy(word);
        let announces = !is_secret && (is_secret_name(word) || is_among(&word.to_lowercase(), ANNOUNCEMENTS));
        reach = if announces && !is_address(word) { REACH } else { reach.saturating_sub(1) };
        is_secret.then(|| range_in(text, word))
    })
}

/// Random words, except in paths and addresses. An encoded sentence or command stays, since it is evidence.
fn generated(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"+/_-.~".contains(c));
    let is_evidence = |word: &str| is_ssh_public_key(word) || encoding::text(word).is_some_and(|it| it.contains(' '));
    let is_id = move |word: &str| {
        let name = text[..range_in(text, word).start].trim_end_matches([' ', '"', '\'', '\\', ':', '=']);
        let is_named_id = ["id", "Id", "ID"].iter().any(|ending| name.ends_with(ending));
        is_named_id || word.split_once(['_', '-']).is_some_and(|(kind, _)| is_among(kind, KINDS_OF_ID))
    };
    let is_path = |word: &str| word.contains('/') && (word.contains(['.', '-', '_']) || word.starts_with("/tmp"));
    words
        .map(|word| word.trim_end_matches('.'))
        .filter(move |it| is_generated(it) && !is_id(it) && !is_path(it) && !is_evidence(it))
}

/// The values of a Kubernetes secret, whatever their keys.
fn manifest_data(text: &str) -> impl Iterator<Item = &str> {
    let is_secret = text.contains("kind: Secret") || text.contains("\"kind\": \"Secret\"");
    let is_data = |name: &str| !is_among(name, "apiVersion kind metadata name namespace type data stringData");
    fields(if is_secret { text } else { "" }, is_data).filter(|field| field.is_literal()).map(|field| field.value)
}
