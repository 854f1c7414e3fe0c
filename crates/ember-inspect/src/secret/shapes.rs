//! What a secret looks like: a service's prefix, a key block, a password in a URL, a value under a telling name.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use regex::Regex;

use super::services::{SERVICES, Service, service_named};
use crate::prose::tokens::words_of;

/// A secret in a text.
pub struct Spotted {
    pub range: Range<usize>,
    pub label: String,
    pub certain: bool,
    /// The service or variable name that says where it belongs.
    pub owner: String,
}

/// The built-in shapes, and the user's own patterns.
#[derive(Default)]
pub struct Shapes {
    patterns: Vec<Regex>,
}

const KEY_BLOCK: &str = "PRIVATE KEY";

static PREFIXES: LazyLock<(AhoCorasick, Vec<&Service>)> = LazyLock::new(|| {
    let pairs = SERVICES.iter().flat_map(|service| service.prefixes.split_whitespace().map(move |it| (it, service)));
    let (prefixes, services): (Vec<_>, Vec<_>) = pairs.unzip();
    let matcher =
        AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(prefixes.iter().chain([&KEY_BLOCK]));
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
                if hit.start() >= read_to && crate::head(&text[hit.end()..], 12).contains("-----") {
                    let body = text[hit.end()..]
                        .trim_start_matches(|c: char| c.is_ascii_uppercase() || c == ' ')
                        .trim_start_matches('-');
                    let (start, length) = (text.len() - body.len(), body.find("-----").unwrap_or(body.len()));
                    read_to = start + length + 40;
                    found.extend((length > 40).then(|| Spotted::new(start..start + length, "a private key", true, "")));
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
                _ => tail.bytes().any(|byte| byte.is_ascii_digit()) || looks_random(tail),
            };
            if whole.len() >= service.least_length && is_shaped {
                found.push(Spotted::new(
                    hit.start()..read_to,
                    &format!("a token ({})", service.name),
                    true,
                    service.name,
                ));
            }
        }
        let custom = self.patterns.iter().flat_map(|pattern| pattern.find_iter(text)).filter(|hit| !hit.is_empty());
        found.extend(custom.map(|hit| Spotted::new(hit.range(), "a match of `secret_patterns`", true, "")));
        found
    }

    /// Also those known by their surroundings. In a `sensitive` text, any random value is one.
    pub(super) fn all(&self, text: &str, sensitive: bool) -> Vec<Spotted> {
        let mut found = self.marked(text);
        let offset = |part: &str| part.as_ptr() as usize - text.as_ptr() as usize;
        let range = |part: &str| offset(part)..offset(part) + part.len();
        let ends_value = |c: char| {
            matches!(
                c,
                '\0'..=' ' | '"' | '\'' | '`' | ',' | ';' | '&' | '<' | '>' | '(' | ')' | '{' | '}' | '[' | ']' | '\\'
            )
        };
        let mut read_to = 0;
        for at in memchr::memchr2_iter(b'=', b':', text.as_bytes()) {
            if at < read_to {
                continue;
            }
            let after = crate::head(&text[at + 1..], 600);
            if let Some(url) = after.strip_prefix("//") {
                let authority = url.split(|c| c == '/' || ends_value(c)).next().unwrap_or_default();
                let login = authority.rsplit_once('@').and_then(|(login, host)| Some((login.split_once(':')?.1, host)));
                if let Some((password, host)) =
                    login.filter(|(password, _)| password.len() >= 4 && !password.starts_with(['$', '*']))
                {
                    found.push(Spotted::new(
                        range(password),
                        "a password in a URL",
                        sensitive || looks_random(password),
                        host,
                    ));
                }
                continue;
            }
            let value = after.trim_start_matches([' ', '"', '\'']);
            let value = ["Bearer ", "Basic ", "token "].iter().find_map(|it| value.strip_prefix(it)).unwrap_or(value);
            let value = value.split(ends_value).next().unwrap_or_default();
            // A long run of `a:b:c` is read once, not from each of its colons.
            read_to = if value.len() > 200 { at + value.len() - 100 } else { read_to };
            let is_opaque =
                value.len() >= 8 && looks_random(value) && !value.starts_with(['/', '$']) && !value.contains("://");
            // `DB_PASSWORD=letmein` is a secret, however plain it looks.
            let is_variable = text.as_bytes()[at] == b'='
                && text[..at].ends_with(|c: char| c.is_ascii_uppercase())
                && !value.starts_with('$');
            if !is_opaque && !sensitive && !is_variable {
                continue;
            }
            let before = text[text.floor_char_boundary(at.saturating_sub(64))..at].trim_end_matches([' ', '"', '\'']);
            let name =
                before.rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-').next().unwrap_or_default();
            let is_named = is_secret_name(name);
            if is_named && value.len() >= 6 || sensitive && is_opaque && value.len() >= 20 {
                let certain = sensitive && is_opaque || is_opaque && value.len() >= 32 && service_named(name).is_some();
                found.push(Spotted::new(range(value), &format!("the value of `{name}`"), certain, name));
            }
        }
        if sensitive {
            let bare = text
                .split(ends_value)
                .filter(|it| it.len() >= 20 && !it.contains(['=', ':', '/', '.']) && looks_random(it));
            found.extend(bare.map(|value| Spotted::new(range(value), "a credential", true, "")));
        }
        found
    }
}

impl Spotted {
    fn new(range: Range<usize>, label: &str, certain: bool, owner: &str) -> Self {
        Self { range, label: label.to_owned(), certain, owner: owner.to_owned() }
    }
}

/// `AWS_SECRET_ACCESS_KEY`, `apiKey`, `Authorization`. Not `max_tokens`, `cache_key` or `PUBLIC_KEY`.
pub fn is_secret_name(name: &str) -> bool {
    const SECRET: &[&str] = &[
        "secret",
        "token",
        "password",
        "passwd",
        "pass",
        "passphrase",
        "apikey",
        "credentials",
        "authorization",
        "pat",
    ];
    const KEYS: &[&str] =
        &["api", "access", "private", "signing", "encryption", "master", "license", "auth", "service"];
    const ABOUT: &[&str] = &["public", "file", "path", "url", "name", "type", "page", "next"];
    let has = |list: &[&str]| words_of(name).any(|word| list.iter().any(|it| it.eq_ignore_ascii_case(word)));
    (has(SECRET) || has(&["key"]) && (has(KEYS) || name.ends_with("_KEY"))) && !has(ABOUT)
}

/// Digits, capitals and small letters alternate more than they do in a name.
pub fn looks_random(value: &str) -> bool {
    let kind = |byte: &u8| u8::from(byte.is_ascii_digit()) + 2 * u8::from(byte.is_ascii_uppercase());
    let bytes = value.as_bytes();
    let switches =
        bytes.windows(2).filter(|it| it.iter().all(u8::is_ascii_alphanumeric) && kind(&it[0]) != kind(&it[1])).count();
    let digits = bytes.iter().filter(|byte| byte.is_ascii_digit()).count();
    switches * 5 >= value.len() * 2 || digits > 0 && switches >= 2 && (switches + digits) * 4 >= value.len()
}
