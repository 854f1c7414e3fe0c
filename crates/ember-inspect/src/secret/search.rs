//! Looks for secrets in a text, and in whatever it decodes to.

use std::collections::HashSet;

use super::values::is_card_number;
use super::{Known, Shapes, Spotted, Vault, layers, range_in};
use crate::prose::reveal::undisguise;

const MAX_ENCODINGS: usize = 4;
/// How many times its own length a text may decode to, all layers and readings together.
const MAX_EXPANSION: usize = 32;
/// The label of what lies past either limit.
const UNREAD: &str = "unread";

#[derive(Debug, Default)]
pub struct Found {
    pub secrets: Vec<Known>,
    /// Part of the text is encoded past our limits, so it may hold any secret.
    pub is_partial: bool,
}

pub(super) struct Search<'a> {
    vault: &'a Vault,
    shapes: &'a Shapes,
    bytes_left: usize,
}

impl<'a> Search<'a> {
    pub fn new(vault: &'a Vault, shapes: &'a Shapes, text: &str) -> Self {
        Self { vault, shapes, bytes_left: text.len() * MAX_EXPANSION }
    }

    pub fn find(mut self, text: &str) -> Found {
        let mut spotted = self.locate(&undisguise(text), 0);
        spotted.extend(self.locate(&layers::in_tag_characters(text), 1));
        let (unread, read): (Vec<_>, Vec<_>) = spotted.into_iter().partition(|it| it.known.label == UNREAD);
        Found { secrets: distinct(read), is_partial: !unread.is_empty() }
    }

    /// A run that is encoded past our limits is among them, so that it is redacted.
    pub fn locate(&mut self, text: &str, depth: usize) -> Vec<Spotted> {
        let Vault { values, fingerprints, .. } = self.vault;
        let mut found = self.shapes.all(text);
        // What we saw of a value's origin says more than its shape.
        for Spotted { range, known } in &mut found {
            let mut seen =
                fingerprints.pieces_in(&text[range.clone()], false).into_iter().filter_map(|number| values.get(number));
            if let Some(seen) = seen.find(|seen| seen.certain || !known.certain) {
                *known = seen.clone();
            }
        }
        let wholes = fingerprints.wholes_in(text).into_iter();
        found.extend(wholes.filter_map(|(range, number)| Some(Spotted { range, known: values.get(number)?.clone() })));
        for run in layers::runs(text) {
            let inside = self.secrets_in_run(run, depth).into_iter();
            found.extend(inside.map(|known| Spotted { range: range_in(text, run), known }));
        }
        found
    }

    fn secrets_in_run(&mut self, run: &str, depth: usize) -> Vec<Known> {
        let may_be_encoded = layers::may_be_encoded(run);
        let followed = self.vault.fingerprints.pieces_in(run, may_be_encoded).into_iter();
        let mut secrets: Vec<_> = followed.filter_map(|number| self.vault.values.get(number).cloned()).collect();
        secrets.extend(is_card_number(run).then(|| Known::new("a card number", true, &["stripe"])));
        for decoded in if may_be_encoded { layers::decoded(run) } else { Vec::new() } {
            if depth >= MAX_ENCODINGS || decoded.len() > self.bytes_left {
                secrets.push(Known::new(UNREAD, false, &[]));
                break;
            }
            self.bytes_left -= decoded.len();
            secrets.extend(distinct(self.locate(&decoded, depth + 1)));
        }
        secrets
    }
}

fn distinct(spotted: Vec<Spotted>) -> Vec<Known> {
    let mut seen = HashSet::new();
    spotted.into_iter().map(|it| it.known).filter(|known| seen.insert(known.clone())).collect()
}
