//! Remembers values without keeping them, and finds them again in a text.

use std::collections::BTreeSet;
use std::hash::Hasher;
use std::ops::{Range, RangeInclusive};

use foldhash::HashMap;
use siphasher::sip::SipHasher24;

use super::range_in;
use super::values::looks_random;

/// A random value is known by pieces of this many letters and digits, so that a part of it is found too.
const PIECE: usize = 12;
/// Enough for all of a 4096-bit private key.
const MAX_PIECES: usize = 280;
/// A value with this many letters and digits is also known whole. One made of words is known only so.
const WHOLE: RangeInclusive<usize> = 6..=64;

/// Never occurs in UTF-8.
const END_OF_PART: u8 = 0xff;

/// Keys the fingerprints, so that they say nothing outside their data folder.
#[derive(Clone, Copy)]
pub struct Key(pub u64, pub u64);

impl Key {
    pub fn fingerprint(self, parts: &[impl AsRef<[u8]>]) -> u64 {
        let mut hasher = SipHasher24::new_with_keys(self.0, self.1);
        // Most are a word or two, for which each write costs more than the hashing.
        let (mut joined, mut length) = ([END_OF_PART; 64], 0);
        for part in parts.iter().map(AsRef::as_ref) {
            if let Some([room @ .., _]) = joined.get_mut(length..=length + part.len()) {
                room.copy_from_slice(part);
                length += part.len() + 1;
            } else {
                hasher.write(joined.get(..length).unwrap_or_default());
                hasher.write(part);
                (joined, length) = ([END_OF_PART; 64], 1);
            }
        }
        hasher.write(joined.get(..length).unwrap_or_default());
        hasher.finish()
    }
}

/// Fingerprints, each with the number of its value.
pub(super) struct Fingerprints {
    key: Key,
    values: HashMap<u64, usize>,
    /// A bit for each length that a value which is known whole has.
    lengths: u128,
}

impl Fingerprints {
    pub fn new(key: Key) -> Self {
        Self { key, values: HashMap::default(), lengths: 0 }
    }

    /// What to store for `value`, leaving out the fingerprints of values that are `settled`. Empty if that is all.
    /// Its length goes in front, where it cannot be taken for a fingerprint, being so small.
    pub fn of(&self, value: &str, settled: impl Fn(usize) -> bool) -> Vec<u64> {
        let whole: String = words(value).map(str::to_ascii_lowercase).collect();
        let letters = letters(value);
        let is_divisible = looks_random(value) || whole.len() > *WHOLE.end();
        // The first piece of a long token is mostly its service's prefix, the same for everyone.
        let pieces = letters.chunks_exact(PIECE).skip(usize::from(letters.len() >= 3 * PIECE)).take(MAX_PIECES);
        let parts =
            pieces.filter(|_| is_divisible).chain(Some(whole.as_bytes()).filter(|it| WHOLE.contains(&it.len())));
        let prints = parts.map(|part| self.key.fingerprint(&[part]));
        let mut stored: Vec<_> =
            prints.filter(|it| !self.values.get(it).is_some_and(|&number| settled(number))).collect();
        if !stored.is_empty() && WHOLE.contains(&whole.len()) {
            stored.insert(0, whole.len() as u64);
        }
        stored
    }

    pub fn insert(&mut self, stored: Vec<u64>, number: usize) {
        for print in stored {
            match usize::try_from(print).ok().filter(|it| WHOLE.contains(it)) {
                Some(length) => self.lengths |= 1 << length,
                None => drop(self.values.insert(print, number)),
            }
        }
    }

    /// The values of which `run` holds a piece.
    pub fn pieces_in(&self, run: &str, also_backwards: bool) -> BTreeSet<usize> {
        if self.values.is_empty() {
            return BTreeSet::new();
        }
        let forwards = letters(run);
        let backwards = if also_backwards { forwards.iter().rev().copied().collect() } else { Vec::new() };
        let pieces = [&forwards, &backwards].into_iter().flat_map(|it| it.windows(PIECE.min(it.len()).max(1)));
        pieces.filter_map(|piece| self.look_up(piece)).collect()
    }

    /// The values that stand whole in `text`, as one word or several, whatever is between those.
    pub fn wholes_in(&self, text: &str) -> Vec<(Range<usize>, usize)> {
        let Some(longest) = self.lengths.checked_ilog2() else { return Vec::new() };
        let (mut found, mut letters) = (Vec::new(), Vec::with_capacity(text.len()));
        // Where each word starts, in the text and among the letters.
        let mut starts = Vec::new();
        for word in words(text) {
            let place = range_in(text, word);
            starts.push((place.start, letters.len()));
            letters.extend(word.bytes().map(|byte| byte.to_ascii_lowercase()));
            let endings = starts.iter().rev().filter_map(|&(start, first)| Some((start, letters.get(first..)?)));
            for (start, ending) in endings.take_while(|(_, ending)| ending.len() <= longest as usize) {
                if self.lengths >> ending.len() & 1 == 1 {
                    found.extend(self.look_up(ending).map(|number| (start..place.end, number)));
                }
            }
        }
        found
    }

    fn look_up(&self, letters: &[u8]) -> Option<usize> {
        self.values.get(&self.key.fingerprint(&[letters])).copied()
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// Letter case and separators are the first things that an encoding for a host name loses.
fn letters(text: &str) -> Vec<u8> {
    let mut letters = text.to_ascii_lowercase().into_bytes();
    letters.retain(u8::is_ascii_alphanumeric);
    letters
}
