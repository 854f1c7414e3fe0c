//! The secrets that a session has seen, as keyed fingerprints, and the files that they were put in.

use std::collections::BTreeMap;

use ember_core::graph::NodeId;

use super::fingerprints::{Fingerprints, Key};
use super::search::{Found, Search};
use super::{Known, Shapes, Spotted, discovery, redaction};
use crate::path;
use crate::prose::reveal::undisguise;

/// One thing for the vault to remember.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Entry {
    Value(Vec<u64>, Known),
    /// A file that a secret was written to.
    Staged(String, Known),
}

impl Entry {
    pub(crate) fn staged_in(&self, place: &str) -> Option<&Known> {
        match self {
            Self::Staged(file, known) if path::is_within(file, place) => Some(known),
            _ => None,
        }
    }
}

pub struct Vault {
    pub(super) values: Vec<Known>,
    pub(super) fingerprints: Fingerprints,
    staged: BTreeMap<String, Known>,
}

impl Vault {
    pub fn new(key: Key) -> Self {
        Self { values: Vec::new(), fingerprints: Fingerprints::new(key), staged: BTreeMap::new() }
    }

    pub fn keep(&mut self, entry: Entry) {
        match entry {
            Entry::Value(fingerprints, known) => {
                self.fingerprints.insert(fingerprints, self.values.len());
                self.values.push(known);
            }
            Entry::Staged(path, known) => drop(self.staged.insert(path, known)),
        }
    }

    /// The secrets in a result that are new to the session. A `sensitive` one came out of a credential file or
    /// helper. `issuer` is the host or server that it came from.
    pub fn discover(
        &self,
        shapes: &Shapes,
        text: &str,
        sensitive: bool,
        issuer: Option<&str>,
        call: NodeId,
    ) -> Vec<Entry> {
        let text = undisguise(text);
        self.entries(&text, discovery::in_result(shapes, &text, sensitive, issuer), Some(call))
    }

    /// The new secrets in a prompt. One that only its position gives away is not certain.
    pub fn discover_typed(&self, shapes: &Shapes, text: &str, prompt: NodeId) -> Vec<Entry> {
        let text = undisguise(text);
        self.entries(&text, discovery::in_prompt(shapes, &text), Some(prompt))
    }

    /// The new passwords in a call's arguments, so that they are redacted wherever they recur. None is certain.
    pub fn discover_given(&self, arguments: &[(&str, &str)]) -> Vec<Entry> {
        let is_form = discovery::fills_secret_field(arguments);
        let entries = |&(key, value): &(&str, &str)| {
            let value = undisguise(value);
            self.entries(&value, discovery::in_argument(key, &value, is_form), None)
        };
        arguments.iter().flat_map(entries).collect()
    }

    fn entries(&self, text: &str, found: Vec<Spotted>, seen_at: Option<NodeId>) -> Vec<Entry> {
        let entry = |Spotted { range, known }| {
            let is_settled = |number: usize| self.values.get(number).is_some_and(|it| it.certain) || !known.certain;
            let fingerprints = self.fingerprints.of(&text[range], is_settled);
            (!fingerprints.is_empty()).then_some(Entry::Value(fingerprints, Known { seen_at, ..known }))
        };
        // Where two readings overlap, the first is the more telling, and the last one kept wins.
        discovery::once_each(text, found).into_iter().rev().filter_map(entry).collect()
    }

    /// The secret staged in this file, or in any file under this directory.
    pub fn staged_in(&self, place: &str) -> Option<&Known> {
        let place = place.split('*').next().filter(|it| it.len() > 1)?.trim_end_matches('/');
        let below = self.staged.range(format!("{place}/")..).next().filter(|(file, _)| path::is_within(file, place));
        self.staged.get(place).or(below.map(|(_, known)| known))
    }

    /// Every secret in `text`, known or recognisable, however it is encoded.
    pub fn find(&self, shapes: &Shapes, text: &str) -> Found {
        Search::new(self, shapes, text).find(text)
    }

    /// `text` without its secrets, nor anything that stands where a secret would.
    pub fn redact(&self, shapes: &Shapes, text: &str) -> String {
        redaction::redact(self, shapes, text, redaction::Reach::Text)
    }

    /// The same for a text that goes into a credential file, of which only settings are kept.
    pub fn redact_credentials(&self, shapes: &Shapes, text: &str) -> String {
        redaction::redact(self, shapes, text, redaction::Reach::Credentials)
    }

    /// The same for a path, host or id, which may look random and be no secret.
    pub fn redact_name(&self, shapes: &Shapes, text: &str) -> String {
        redaction::redact(self, shapes, text, redaction::Reach::Name)
    }
}
