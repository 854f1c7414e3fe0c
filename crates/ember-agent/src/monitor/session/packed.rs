//! `#[serde(with)]` for terms, which are most of a session's state. They are written as one string of base64, so that
//! loading parses no numbers. A list of numbers is read too.

use std::fmt;

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD as BASE64;
use ember_core::passage::Term;
use serde::de::value::SeqAccessDeserializer;
use serde::de::{Error, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serializer};

pub fn serialize<S: Serializer>(terms: &[Term], serializer: S) -> Result<S::Ok, S::Error> {
    let bytes: Vec<_> = terms.iter().map(|term| term.to_le_bytes()).collect();
    serializer.serialize_str(&BASE64.encode(bytes.as_flattened()))
}

pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Term>, D::Error> {
    deserializer.deserialize_any(Terms)
}

struct Terms;

impl<'de> Visitor<'de> for Terms {
    type Value = Vec<Term>;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("terms, in base64 or as a list")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Vec<Term>, E> {
        match BASE64.decode(text).map_err(E::custom)?.as_chunks() {
            (terms, []) => Ok(terms.iter().copied().map(Term::from_le_bytes).collect()),
            _ => Err(E::custom("the last term is cut short")),
        }
    }

    fn visit_seq<A: SeqAccess<'de>>(self, terms: A) -> Result<Vec<Term>, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(terms))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(json: &str) -> Option<Vec<Term>> {
        deserialize(&mut serde_json::Deserializer::from_str(json)).ok()
    }

    #[test]
    fn both_stored_forms_give_the_same_terms() {
        let (terms, mut json) = (vec![1, 70_000, Term::MAX], Vec::new());
        serialize(&terms, &mut serde_json::Serializer::new(&mut json)).unwrap();
        assert_eq!(json, br#""AQAAAHARAQD/////""#);
        assert_eq!(read(r#""AQAAAHARAQD/////""#), Some(terms.clone()));
        assert_eq!(read("[1,70000,4294967295]"), Some(terms));
        assert_eq!(read(r#""AQAAAHA""#), None);
    }
}
