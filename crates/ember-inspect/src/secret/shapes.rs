//! What a secret looks like: a service's prefix, a key block, or a pattern of the user's.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use regex::Regex;

use super::services::{SERVICES, Service};
use super::values::looks_random;
use super::{Spotted, fields, range_in};

/// The built-in shapes, and the user's own patterns.
#[derive(Default)]
pub struct Shapes {
    patterns: Vec<Regex>,
}

const KEY_BLOCK: &str = "PRIVATE KEY";
const LEAST_KEY_LINE: usize = 40;

static PREFIXES: LazyLock<(AhoCorasick, Vec<&Service>)> = LazyLock::new(|| {
    let pairs = SERVICES.iter().flat_map(|service| service.prefixes.split_whitespace().map(move |it| (it, service)));
    let (prefixes, services): (Vec<_>, Vec<_>) = pairs.unzip();
    let matcher = AhoCorasick::builder()
        .kind(Some(AhoCorasickKind::ContiguousNFA))
        .match_kind(MatchKind::LeftmostFirst)
        .build(prefixes.iter().chain([&KEY_BLOCK]));
    (matcher.expect("a few short patterns"), services)
});

impl Shapes {
    pub fn new(patterns: &[String]) -> Result<Self, String> {
        let compile =
            |it: &String| Regex::new(it).map_err(|error| format!("the secret pattern `{it}` is not valid: {error}"));
        Ok(Self { patterns: patterns.iter().map(compile).collect::<Result<_, _>>()? })
    }

    /// The secrets that announce themselves. Fast enough for every byte of output.
    pub(super) fn marked(&self, text: &str) -> Vec<Spotted> {
        let (matcher, services) = &*PREFIXES;
        let mut found: Vec<Spotted> = Vec::new();
        let mut read_to = 0;
        for hit in matcher.find_iter(text) {
            let Some(service) = services.get(hit.pattern().as_usize()) else {
                if let Some(body) = (hit.start() >= read_to).then(|| key_body(&text[hit.end()..])).flatten() {
                    read_to = range_in(text, body).end + LEAST_KEY_LINE;
                    let has_key_line = body
                        .split(|c: char| c.is_whitespace())
                        .any(|line| line.len() >= LEAST_KEY_LINE && looks_random(line));
                    found
                        .extend(has_key_line.then(|| Spotted::new(range_in(text, body), "a private key", true, &[""])));
                }
                continue;
            };
            let in_word = text[..hit.start()].ends_with(|c: char| c.is_ascii_alphabetic())
                && !text[..hit.start()].ends_with("\\n");
            if hit.start() < read_to || in_word && service.name != "aws" {
                continue;
            }
            let is_jwt = service.name == "jwt";
            let dotted = is_jwt || text[hit.range()].ends_with('.');
            let fits =
                |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-') || dotted && *byte == b'.';
            read_to = hit.end() + text[hit.end()..].bytes().take_while(fits).count();
            let (whole, tail) = (&text[hit.start()..read_to], &text[hit.end()..read_to]);
            let is_shaped = match service.name {
                "aws" => tail.bytes().take(16).all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit()),
                "jwt" => tail.contains(".eyJ"),
                _ if is_identifier(tail) => false,
                _ => tail.bytes().any(|byte| byte.is_ascii_digit()) || looks_random(tail),
            };
            if whole.len() >= service.least_length && is_shaped {
                found.push(Spotted::new(
                    hit.start()..read_to,
                    &format!("a token ({})", service.name),
                    true,
                    &[service.name],
                ));
            }
        }
        let custom = self.patterns.iter().flat_map(|pattern| pattern.find_iter(text)).filter(|hit| !hit.is_empty());
        found.extend(custom.map(|hit| Spotted::new(hit.range(), "a match of `secret_patterns`", true, &[""])));
        found
    }

    /// Also those known by their name, or by their place in a URL.
    pub(super) fn all(&self, text: &str) -> Vec<Spotted> {
        let mut found = self.marked(text);
        let logins = fields::logins(text).filter(|login| login.password.len() >= 4);
        found.extend(logins.map(|login| login.spotted(text, looks_random(login.password))));
        found.extend(fields::named_values(text));
        found
    }
}

/// What stands between the end of a key block's first line and its last.
fn key_body(rest: &str) -> Option<&str> {
    let body = rest.trim_start_matches(|c: char| c.is_ascii_uppercase() || c == ' ').strip_prefix("-----")?;
    body.split("-----").next()
}

/// `npm_view_accepts_version2_output`.
fn is_identifier(tail: &str) -> bool {
    let words = tail.split(['_', '-']).filter(|word| word.len() >= 2 && word.bytes().all(|it| it.is_ascii_lowercase()));
    words.count() >= 3 && !tail.contains(char::is_uppercase)
}
