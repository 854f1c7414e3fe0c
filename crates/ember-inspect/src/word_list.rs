//! A short list of words that is written beside the code that asks it.

use std::sync::OnceLock;

use foldhash::HashSet;

use crate::prose::lexicon::key;
use crate::prose::tokens::words_of;

pub struct WordList {
    words: &'static str,
    keys: OnceLock<HashSet<u64>>,
}

impl WordList {
    /// `words` are separated by white space.
    pub const fn new(words: &'static str) -> Self {
        Self { words, keys: OnceLock::new() }
    }

    /// In any letter case.
    pub fn has(&self, word: &str) -> bool {
        self.keys.get_or_init(|| self.words.split_whitespace().map(key).collect()).contains(&key(word))
    }

    /// Whether one of the words is a part of an identifier, as `key` is of `apiKey`.
    pub fn is_in(&self, identifier: &str) -> bool {
        words_of(identifier).any(|word| self.has(word))
    }
}

/// [`WordList::has`] for a handful of words.
pub fn is_among(word: &str, list: &[&str]) -> bool {
    list.iter().any(|it| it.eq_ignore_ascii_case(word))
}

/// [`WordList::is_in`] for a handful of words.
pub fn has_word(identifier: &str, list: &[&str]) -> bool {
    words_of(identifier).any(|word| is_among(word, list))
}
