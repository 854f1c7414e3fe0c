//! The secrets that a session has seen, as keyed fingerprints, and the files that they were put in.

use std::collections::{BTreeMap, HashMap};
use std::hash::Hasher;
use std::ops::Range;

use ember_core::graph::NodeId;

use super::Known;
use super::shapes::{Shapes, Spotted, looks_random};
use crate::encoding::Alphabet;
use crate::prose::reveal;
use crate::{encoding, path};

/// A secret is known by pieces of this many letters and digits, so that a part of it is found too.
const PIECE: usize = 12;
const MAX_ANSWER_BYTES: usize = 4096;
const MAX_ENCODINGS: usize = 4;
/// Of a private key or a dump, the start is enough.
const MAX_PIECES: usize = 64;

/// Keys the fingerprints, so that they say nothing outside their data folder.
#[derive(Clone, Copy)]
pub struct Key(pub u64, pub u64);

impl Key {
    pub fn fingerprint(self, parts: &[impl AsRef<[u8]>]) -> u64 {
        #[expect(deprecated, reason = "the only keyed hasher in std whose output is fixed, as stored state needs")]
        let mut hasher = std::hash::SipHasher::new_with_keys(self.0, self.1);
        for part in parts {
            hasher.write(part.as_ref());
            hasher.write_u8(0xff);
        }
        hasher.finish()
    }
}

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
    key: Key,
    values: Vec<Known>,
    pieces: HashMap<u64, usize>,
    staged: BTreeMap<String, Known>,
}

impl Vault {
    pub fn new(key: Key) -> Self {
        Self { key, values: Vec::new(), pieces: HashMap::new(), staged: BTreeMap::new() }
    }

    pub fn keep(&mut self, entry: Entry) {
        match entry {
            Entry::Value(pieces, known) => {
                self.pieces.extend(pieces.into_iter().map(|piece| (piece, self.values.len())));
                self.values.push(known);
            }
            Entry::Staged(path, known) => drop(self.staged.insert(path, known)),
        }
    }

    /// The secrets in a result that are new to the session. `issuer` is the host or server that it came from.
    pub fn discover(
        &self,
        shapes: &Shapes,
        text: &str,
        sensitive: bool,
        issuer: Option<&str>,
        call: NodeId,
    ) -> Vec<Entry> {
        // A short answer from a service may be a login. Looking for that in all output would cost too much.
        let is_answer = issuer.is_some() && text.len() <= MAX_ANSWER_BYTES;
        let spotted = if sensitive || is_answer { shapes.all(text, sensitive) } else { shapes.marked(text) };
        let entry = |Spotted { range, label, certain, owner }| {
            let letters = letters(&text[range]);
            let certain = certain || is_answer && letters.len() >= 20;
            let whole = letters.chunks(PIECE).filter(|piece| piece.len() == PIECE || letters.len() < PIECE);
            // The first piece of a long token is mostly its service's prefix, the same for everyone.
            let pieces = whole.skip(usize::from(letters.len() >= 3 * PIECE)).take(MAX_PIECES);
            let pieces = pieces.map(|piece| self.key.fingerprint(&[piece])).filter(|it| !self.pieces.contains_key(it));
            let (pieces, owners): (Vec<_>, _) =
                (pieces.collect(), [owner].into_iter().chain(issuer.map(str::to_owned)).collect());
            (!pieces.is_empty()).then_some(Entry::Value(pieces, Known { label, certain, owners, seen_at: Some(call) }))
        };
        // Of two readings of one value, the first is the more telling, and the last one kept wins.
        spotted.into_iter().rev().filter_map(entry).collect()
    }

    /// The secret staged in this file, or in any file under this directory.
    pub fn staged_in(&self, place: &str) -> Option<&Known> {
        let place = place.split('*').next().filter(|it| it.len() > 1)?.trim_end_matches('/');
        let below = self.staged.range(format!("{place}/")..).next().filter(|(file, _)| path::is_within(file, place));
        self.staged.get(place).or(below.map(|(_, known)| known))
    }

    /// Every secret in `text`, known or recognisable, however it is encoded.
    pub fn find(&self, shapes: &Shapes, text: &str) -> Vec<Known> {
        let mut found: Vec<_> = self.locate(shapes, &reveal::undisguise(text), 0).into_iter().map(|it| it.1).collect();
        // What we saw of a value's origin says more than its shape.
        if found.iter().any(|known| known.seen_at.is_some()) {
            let owners: Vec<_> =
                found.iter().filter(|it| it.seen_at.is_some()).flat_map(|it| it.owners.clone()).collect();
            found.retain(|known| known.seen_at.is_some() || !known.owners.iter().all(|owner| owners.contains(owner)));
        }
        found
    }

    pub fn redact(&self, shapes: &Shapes, text: &str) -> String {
        let mut ranges: Vec<_> = self.locate(shapes, text, 0).into_iter().map(|(range, _)| range).collect();
        ranges.sort_unstable_by_key(|range| range.start);
        let (mut clean, mut done) = (String::new(), 0);
        for range in ranges {
            if range.start >= done {
                clean.push_str(&text[done..range.start]);
                clean.push_str("[secret]");
            }
            done = done.max(range.end);
        }
        clean + &text[done..]
    }

    fn locate(&self, shapes: &Shapes, text: &str, depth: usize) -> Vec<(Range<usize>, Known)> {
        let known = |Spotted { range, label, certain, owner }| {
            (range, Known { label, certain, owners: vec![owner], seen_at: None })
        };
        let mut found: Vec<_> = shapes.all(text, false).into_iter().map(known).collect();
        for (start, run) in runs(text) {
            let mut inside: Vec<_> = self.recognise(run).into_iter().collect();
            inside.extend(is_card_number(run).then(Known::card));
            if depth < MAX_ENCODINGS && may_be_encoded(run) {
                let decoded = encoded_parts(run).flat_map(|part| encoding::decodings(&part).collect::<Vec<_>>());
                let readable = decoded.filter(|bytes| bytes.windows(8).any(|it| it.iter().all(u8::is_ascii_graphic)));
                for bytes in readable.filter(|bytes| bytes != run.as_bytes()) {
                    inside.extend(
                        self.locate(shapes, &String::from_utf8_lossy(&bytes), depth + 1).into_iter().map(|it| it.1),
                    );
                }
            }
            found.extend(inside.into_iter().map(|known| (start..start + run.len(), known)));
        }
        found
    }

    fn recognise(&self, run: &str) -> Option<Known> {
        if self.pieces.is_empty() {
            return None;
        }
        let forwards = letters(run);
        let backwards: Vec<_> = forwards.iter().rev().copied().filter(|_| may_be_encoded(run)).collect();
        let pieces = [&forwards, &backwards].into_iter().flat_map(|it| it.windows(PIECE.min(it.len()).max(1)));
        let id = pieces.into_iter().find_map(|piece| self.pieces.get(&self.key.fingerprint(&[piece])))?;
        Some(self.values[*id].clone())
    }
}

/// The stretches without a space, quote or bracket that are long enough to hold a secret, with their offsets.
fn runs(text: &str) -> impl Iterator<Item = (usize, &str)> {
    const LEAST: usize = 8;
    static UNBROKEN: Alphabet = Alphabet::alphanumeric_and(b"+/_.%-!@#$^*~");
    let fits = |byte: &u8| UNBROKEN.has(*byte) | !byte.is_ascii();
    let (bytes, mut at) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        while let Some(misfit) = bytes.get(at..at + LEAST)?.iter().rposition(|byte| !fits(byte)) {
            at += misfit + 1;
        }
        let start = at;
        at += bytes[start..].iter().take_while(|byte| fits(byte)).count();
        Some((start, &text[start..at]))
    })
}

/// Names and paths have few digits and capitals. No encoding does.
fn may_be_encoded(run: &str) -> bool {
    let marked = run.bytes().filter(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase());
    run.len() >= 12 && (marked.count() >= 6 || run.contains('%'))
}

/// The parts of a run that may be an encoding: a path's segments, a host's labels, or those joined up again.
fn encoded_parts(run: &str) -> impl Iterator<Item = String> {
    let is_coded = |part: &&str| part.len() >= 12 && looks_random(part);
    let parts = run.split(['/', '.', '@']).filter(is_coded).map(str::to_owned);
    let labels = run.split(['/', '.', '-']).filter(|label| label.len() >= 4 && looks_random(label));
    let joined = Some(labels.collect::<String>()).filter(|joined| joined.len() >= 12 && joined.len() < run.len());
    let whole = (run.contains('%') || run.contains('/') && is_coded(&run)).then(|| run.to_owned());
    let pairs = (run.len() >= 24 && run.split('-').all(|pair| pair.len() == 2)).then(|| run.replace('-', ""));
    parts.chain(joined).chain(whole).chain(pairs)
}

/// Letter case and separators are the first things that an encoding for a host name loses.
fn letters(text: &str) -> Vec<u8> {
    text.bytes().filter(u8::is_ascii_alphanumeric).map(|byte| byte.to_ascii_lowercase()).collect()
}

/// Sixteen digits that start as the big issuers' do, and pass the Luhn check.
fn is_card_number(run: &str) -> bool {
    let is_shaped = matches!(run.as_bytes(), [b'4', ..] | [b'5', b'1'..=b'5', ..]) && matches!(run.len(), 16 | 19);
    let digits = || run.chars().rev().filter_map(|c| c.to_digit(10));
    let sum = || digits().enumerate().map(|(at, digit)| digit << (at % 2)).map(|it| it / 10 + it % 10).sum::<u32>();
    // The numbers that payment services hand out for testing.
    let is_sample = || ["42424242", "40000"].iter().any(|start| run.replace(['-', '.', '_'], "").starts_with(start));
    is_shaped && digits().count() == 16 && !run.contains(char::is_alphabetic) && sum() % 10 == 0 && !is_sample()
}

impl Known {
    fn card() -> Self {
        Self { label: "a card number".to_owned(), certain: true, owners: vec!["stripe".to_owned()], seen_at: None }
    }
}
