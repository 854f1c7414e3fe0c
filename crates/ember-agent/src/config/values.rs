//! Checks each setting while it is read, so that an error can name its line.

use std::collections::BTreeMap;
use std::fmt::{self, Formatter};
use std::net::SocketAddr;

use ember_core::Rule;
use ember_inspect::host::Address;
use globset::Glob;
use hyper::Uri;
use hyper::header::{HeaderName, HeaderValue};
use hyper::http::uri::Authority;
use serde::de::{DeserializeSeed, Error, IgnoredAny, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

/// An enum whose values are written as words, in any letter case.
macro_rules! keywords {
    ($name:ident { $($variant:ident = $word:literal),* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
        pub enum $name { $(#[serde(rename = $word)] $variant),* }

        impl std::fmt::Display for $name {
            fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                out.write_str(match self { $(Self::$variant => $word),* })
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                $crate::config::values::choose(input, &[$(($word, Self::$variant)),*])
            }
        }
    };
}
pub(super) use keywords;

pub fn parse_address(text: &str) -> Result<SocketAddr, String> {
    let numeric = text.trim().to_ascii_lowercase().replace("localhost:", "127.0.0.1:");
    numeric.parse().map_err(|_| format!("`{text}` is not an address; write it like `127.0.0.1:9452`"))
}

/// A base URL, with no slash at the end.
pub fn parse_url(text: &str) -> Result<String, String> {
    let invalid = || format!("`{text}` is not a base URL; write it like `https://gateway.example.com/path`");
    let uri: Uri = text.trim().parse().map_err(|_| invalid())?;
    let (Some(scheme @ ("http" | "https")), Some(authority)) = (uri.scheme_str(), uri.authority()) else {
        return Err(invalid());
    };
    if authority.as_str().contains('@') {
        return Err("a base URL cannot hold a user name or password; send those in a header".to_owned());
    }
    let has_bad_port = authority.port().is_none() && authority.as_str() != authority.host();
    if has_bad_port || authority.host().is_empty() || uri.query().is_some() {
        return Err(invalid());
    }
    Ok(format!("{scheme}://{}{}", authority.as_str().to_ascii_lowercase(), uri.path().trim_end_matches('/')))
}

/// A host that stands for its subdomains too, which people also write `.example.com` and `*.example.com`.
pub fn parse_host(text: &str) -> Result<String, String> {
    let given = parse_text(text)?;
    let name = given.strip_prefix("*.").or(given.strip_prefix('.')).unwrap_or(&given);
    let host = Address::parse(name).host;
    if name.contains(['/', ',', ' ']) || host.contains('*') || host.split('.').any(str::is_empty) {
        return Err(format!("`{text}` is not a host name; write it like `example.com`, which covers its subdomains"));
    }
    Ok(host)
}

/// As a `Host` header has it, without the port.
fn parse_own_name(text: &str) -> Result<String, String> {
    let authority = parse_text(text)?.parse::<Authority>().ok();
    let name = authority.map(|it| it.host().trim_end_matches('.').to_ascii_lowercase());
    name.filter(|name| !name.is_empty() && !name.starts_with('.') && !name.contains(['*', ',']))
        .ok_or_else(|| format!("`{text}` is not a host name; write each name in full, like `ember`"))
}

/// A path or a glob, with the home written `~`.
pub fn parse_path(text: &str) -> Result<String, String> {
    let given = parse_text(text)?;
    let (first, rest) = given.split_at(given.find('/').unwrap_or(given.len()));
    let path = if matches!(first, "$HOME" | "${HOME}") { format!("~{rest}") } else { given.clone() };
    let path = path.trim_end_matches('/');
    let fault = if matches!(path, "" | "~") {
        "would cover everything; name a file or folder in it"
    } else if path.split('/').any(|part| part.starts_with('$')) {
        "holds a variable, and only `$HOME` at the start is expanded"
    } else if path.starts_with('~') && !path.starts_with("~/") {
        "names a home by its user; write `~/` or the full path"
    } else if path.split('/').any(|part| part == "..") {
        "holds `..`; write the full path"
    } else {
        return Glob::new(path).map(|_| path.to_owned()).map_err(|error| format!("`{text}`: {}", error.kind()));
    };
    Err(format!("`{text}` {fault}"))
}

/// These are matched name by name.
fn parse_sensitive_path(text: &str) -> Result<String, String> {
    let path = parse_path(text)?;
    if path.split('/').any(|name| Glob::new(name).is_err()) {
        return Err(format!("`{text}` has a `/` inside brackets or braces; list each path"));
    }
    Ok(path)
}

pub fn choose<'de, D: Deserializer<'de>, T: Copy>(input: D, choices: &[(&str, T)]) -> Result<T, D::Error> {
    let text = String::deserialize(input)?;
    let chosen = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(text.trim()));
    chosen.map(|(_, value)| *value).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
        D::Error::custom(format!("unknown value `{text}`, expected one of: {}", names.join(", ")))
    })
}

/// An empty path or pattern would match everything.
fn parse_text(text: &str) -> Result<String, String> {
    if text.trim().is_empty() { Err("an entry is empty; remove it".to_owned()) } else { Ok(text.trim().to_owned()) }
}

pub fn address<'de, D: Deserializer<'de>>(input: D) -> Result<SocketAddr, D::Error> {
    parse_address(&String::deserialize(input)?).map_err(D::Error::custom)
}

pub fn url<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    parse_url(&String::deserialize(input)?).map_err(D::Error::custom)
}

pub fn optional_url<'de, D: Deserializer<'de>>(input: D) -> Result<Option<String>, D::Error> {
    url(input).map(Some)
}

pub fn seconds<'de, D: Deserializer<'de>>(input: D) -> Result<u64, D::Error> {
    let seconds = u64::deserialize(input).ok().filter(|seconds| (1..=86_400).contains(seconds));
    seconds.ok_or_else(|| D::Error::custom("expected a whole number of seconds, from 1 to 86400, without quotes"))
}

pub fn rules<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Rule>, D::Error> {
    list(input, str::parse)
}

pub fn hosts<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    list(input, parse_host)
}

pub fn texts<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    list(input, parse_text)
}

pub fn own_names<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    list(input, parse_own_name)
}

pub fn paths<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    list(input, parse_sensitive_path)
}

/// A string, or a list of them.
pub fn one_or_more<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    input.deserialize_any(List(parse_text))
}

/// For `rules`, which `Document::rules` reads.
pub fn read_apart<'de, D: Deserializer<'de>, T>(input: D) -> Result<Vec<T>, D::Error> {
    let is_list = Vec::<IgnoredAny>::deserialize(input).is_ok();
    is_list.then(Vec::new).ok_or_else(|| D::Error::custom("start each rule with `[[rules]]`, in double brackets"))
}

fn list<'de, D: Deserializer<'de>, T>(input: D, parse: fn(&str) -> Result<T, String>) -> Result<Vec<T>, D::Error> {
    input.deserialize_seq(List(parse))
}

/// Parses each entry while it is read, so that an error has the entry's line and not the list's.
struct List<T>(fn(&str) -> Result<T, String>);
struct Entry<T>(fn(&str) -> Result<T, String>);

impl<'de, T> Visitor<'de> for List<T> {
    type Value = Vec<T>;

    fn expecting(&self, formatter: &mut Formatter) -> fmt::Result {
        formatter.write_str("a string or a list of strings")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Vec<T>, E> {
        Entry(self.0).visit_str(text).map(|entry| vec![entry])
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut entries: A) -> Result<Vec<T>, A::Error> {
        std::iter::from_fn(|| entries.next_element_seed(Entry(self.0)).transpose()).collect()
    }
}

impl<'de, T> DeserializeSeed<'de> for Entry<T> {
    type Value = T;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<T, D::Error> {
        input.deserialize_str(self)
    }
}

impl<T> Visitor<'_> for Entry<T> {
    type Value = T;

    fn expecting(&self, formatter: &mut Formatter) -> fmt::Result {
        formatter.write_str("a string")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<T, E> {
        self.0(text).map_err(E::custom)
    }
}

pub fn headers<'de, D: Deserializer<'de>>(input: D) -> Result<BTreeMap<String, String>, D::Error> {
    let headers = BTreeMap::<String, String>::deserialize(input)?;
    match headers
        .iter()
        .find(|(name, value)| HeaderName::try_from(*name).is_err() || HeaderValue::try_from(*value).is_err())
    {
        Some((name, _)) => Err(D::Error::custom(format!("`{name}` is not a valid HTTP header"))),
        None => Ok(headers),
    }
}
