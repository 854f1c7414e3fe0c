//! JSON as JavaScript clients write it: strings may hold half a surrogate pair.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

/// How deep a tool's input or schema may nest.
pub const MAX_DEPTH: usize = 64;

/// A JSON string in which a lone surrogate becomes U+FFFD instead of an error.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Text<'a>(pub Cow<'a, str>);

/// An object's members in order, repeated keys included, with the values unparsed.
#[derive(Debug, Default)]
pub struct Members<'a>(pub Vec<(Text<'a>, &'a RawValue)>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlattenError {
    Invalid,
    RepeatedKey,
    TooDeep,
}

/// Each leaf of `json` under its dotted path. Nulls are left out.
pub fn flatten(json: &str) -> Result<Vec<(String, String)>, FlattenError> {
    let mut leaves = Vec::new();
    collect(parse(json)?, "", 0, &mut leaves)?;
    Ok(leaves)
}

/// Whether `json` is valid as far as it goes, and stops too early.
pub fn is_cut_short(json: &str) -> bool {
    !json.trim().is_empty() && serde_json::from_str::<IgnoredAny>(json).is_err_and(|error| error.is_eof())
}

fn collect(value: &RawValue, path: &str, depth: usize, leaves: &mut Vec<(String, String)>) -> Result<(), FlattenError> {
    if depth > MAX_DEPTH {
        return Err(FlattenError::TooDeep);
    }
    let below = |key: &dyn fmt::Display| if path.is_empty() { key.to_string() } else { format!("{path}.{key}") };
    let json = value.get();
    match json.as_bytes().first() {
        Some(b'{') => {
            let Members(members) = parse(json)?;
            let mut keys = HashSet::new();
            for (key, value) in &members {
                if !keys.insert(key) {
                    return Err(FlattenError::RepeatedKey);
                }
                collect(value, &below(&key.0), depth + 1, leaves)?;
            }
        }
        Some(b'[') => {
            for (index, value) in parse::<Vec<&RawValue>>(json)?.into_iter().enumerate() {
                collect(value, &below(&index), depth + 1, leaves)?;
            }
        }
        Some(b'"') => leaves.push((path.to_owned(), parse::<Text>(json)?.0.into_owned())),
        Some(b'n') => {}
        _ => leaves.push((path.to_owned(), json.to_owned())),
    }
    Ok(())
}

fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, FlattenError> {
    serde_json::from_str(json).map_err(|_| FlattenError::Invalid)
}

impl fmt::Display for FlattenError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Invalid => out.write_str("its input is not valid JSON"),
            Self::RepeatedKey => out.write_str("its input gives one key twice"),
            Self::TooDeep => write!(out, "its input nests more than {MAX_DEPTH} levels deep"),
        }
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Text<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Lossy;
        impl<'de> Visitor<'de> for Lossy {
            type Value = Cow<'de, str>;

            fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.write_str("a string")
            }

            fn visit_borrowed_bytes<E: Error>(self, bytes: &'de [u8]) -> Result<Self::Value, E> {
                Ok(lossy(bytes))
            }

            fn visit_bytes<E: Error>(self, bytes: &[u8]) -> Result<Self::Value, E> {
                Ok(lossy(bytes).into_owned().into())
            }
        }
        deserializer.deserialize_bytes(Lossy).map(Text)
    }
}

/// `from_utf8` checks valid text several times faster than `from_utf8_lossy`.
fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    std::str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

impl<'de: 'a, 'a> Deserialize<'de> for Members<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct InOrder;
        impl<'de> Visitor<'de> for InOrder {
            type Value = Members<'de>;

            fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                std::iter::from_fn(|| map.next_entry().transpose()).collect::<Result<_, _>>().map(Members)
            }
        }
        deserializer.deserialize_map(InOrder)
    }
}
