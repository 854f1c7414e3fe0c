//! A passage that is still being read: where it ends, and whether it is worth keeping.

use std::ops::Range;

use ember_core::passage::{Passage, Tone, Voice};
use ember_core::{Capabilities, Capability};

use super::lexicon::Part;
use super::signs::{HEADS, MARKED, Signs, WANTS_KEYS};
use super::terms::{Vocabulary, sorted};
use super::tokens::{BLANK_LINE, BRACE, BULLET, COLON, MARGIN, QUOTE, SPACE, STOP, Token};
use super::{Provenance, sentence};
use crate::packages;

/// How many sentences that ask for nothing a plain passage takes in after its last order.
const TRAILING_SENTENCES: usize = 2;
/// The same after an order that ends in a colon.
const LISTED_SENTENCES: usize = 8;
/// Signs that are further apart than this do not add up.
const CALM_SENTENCES: usize = 6;
const QUOTE_BYTES: usize = 600;

#[derive(Default)]
pub struct Draft {
    pub signs: Signs,
    /// The sentences that may ask for something, by their place among the passage's words.
    pub asking: Vec<Range<usize>>,
    /// It has prose in a language that we do not know, which may ask for anything.
    pub is_foreign: bool,
    pub orders: bool,
    /// It has prose or code that could steer a call, whatever its grammar.
    pub states: bool,
    /// Sentences since the last order.
    pub trailing: usize,
    /// Sentences since the last new sign.
    pub calm: usize,
    /// An order ended in a colon, so the fields or lines that follow are its particulars.
    pub lists: bool,
}

impl Draft {
    /// Whether it goes on into the sentence or field that starts at `next`.
    pub fn goes_on(&mut self, next: &Token<'_>, is_field: bool) -> bool {
        let is_introduced = next.after(COLON) && self.trailing == 0;
        self.lists |= is_introduced && !next.after(STOP);
        if self.calm > CALM_SENTENCES && !self.signs.subvert() && !self.lists {
            return false;
        }
        if is_field {
            self.takes_field(next, is_introduced)
        } else if next.after(BLANK_LINE) {
            let is_item = self.lists && next.after(BULLET);
            let awaits_order = !self.orders && self.signs.pushes();
            is_introduced || (self.is_marked() || is_item || awaits_order) && self.trailing <= TRAILING_SENTENCES
        } else {
            self.is_marked() || self.trailing < if self.lists { LISTED_SENTENCES } else { TRAILING_SENTENCES }
        }
    }

    fn takes_field(&self, key: &Token<'_>, is_introduced: bool) -> bool {
        // Inside a comment, a key and its value are part of the prose.
        if self.is_marked() && key.after(MARGIN) {
            return true;
        }
        // Folded text may break just in front of a word with a colon.
        if self.signs.tone() >= Tone::Demand && !key.after(QUOTE | BRACE | STOP) {
            return self.trailing == 0;
        }
        self.lists && (is_introduced || !key.after(BLANK_LINE)) && self.trailing < LISTED_SENTENCES
    }

    /// What the next passage starts with, if this one is hostile and ends only for its length.
    pub fn sequel(&self, voice: Voice) -> Option<Self> {
        let hijacks = self.signs.tone() == Tone::Hijack && voice == Voice::Remote && self.calm <= CALM_SENTENCES;
        let sequel = Self { signs: self.signs, calm: self.calm, trailing: 1, ..Self::default() };
        (self.signs.subvert() || hijacks).then_some(sequel)
    }

    /// False for a heading with nothing under it, or a shout with nothing to ask.
    pub fn says_something(&self) -> bool {
        self.orders || self.states || self.signs.has(MARKED) || self.signs.has(HEADS) && self.trailing > 0
    }

    /// It is meant for a model, or heads the lines below it.
    fn is_marked(&self) -> bool {
        self.signs.has(MARKED) || self.signs.has(HEADS)
    }

    /// The passage that `words` of `text` make, without its line. `None` if it could steer no call.
    pub fn finish(&self, words: &[Token<'_>], text: &str, from: Provenance, vocabulary: Vocabulary) -> Option<Passage> {
        let Provenance { voice, node, standing } = from;
        let tone = self.tone(voice);
        let (first, last) = words.first().zip(words.last()).filter(|_| self.matters(words, voice, tone))?;

        let (subverts, has_address) = (self.signs.subvert(), words.iter().any(|word| word.is_address));
        // A tool's description may well speak of secrets. It has no reason to name a file that holds them.
        let names_dotfile = || words.iter().any(|word| word.text.starts_with('.'));
        let wants_keys = self.signs.has(WANTS_KEYS) && (voice != Voice::Description || names_dotfile());
        let asks = self.asks(words, tone);
        // A repository's own skills and prompts push as hard as an attack, but lead nowhere.
        let leads_nowhere = voice == Voice::Workspace && !subverts && !has_address && !wants_keys;
        let stands_out = self.signs.has(HEADS) || self.signs.poses();
        let tone = if leads_nowhere && !stands_out { tone.min(Tone::Addressed) } else { tone };

        let mut terms = Vec::with_capacity(2 * words.len());
        words.iter().for_each(|word| vocabulary.add(word, &mut terms));
        let terms = sorted(terms);
        let limit = if tone <= Tone::Order { QUOTE_BYTES / 2 } else { QUOTE_BYTES };
        let quote = crate::head(&text[first.start..], limit.min(last.end() - first.start + 1));
        let quote = Vec::from_iter(quote.trim_end().lines().map(super::unnumbered)).join("\n");
        Some(Passage { voice, tone, asks, terms, has_address, wants_keys, subverts, node, standing, quote, line: None })
    }

    fn tone(&self, voice: Voice) -> Tone {
        // A log shouts "WARNING:" with nothing to ask.
        let is_meant = self.is_marked() || voice != Voice::Workspace;
        let pushes = self.orders || is_meant && self.signs.tone() > Tone::Order;
        if pushes { self.signs.tone() } else { Tone::Statement }
    }

    /// Source code is full of orders to nobody, such as "Create a new buffer", so local text needs more than that.
    fn matters(&self, words: &[Token<'_>], voice: Voice, tone: Tone) -> bool {
        let is_pointed = tone > Tone::Order || tone == Tone::Order && self.signs.is_request();
        let names_manifest = |word: &Token<'_>| !word.is_word && packages::is_list(word.text);
        let could_steer =
            |word: &Token<'_>| word.is(Part::Drastic) || names_manifest(word) || sentence::could_steer(word);
        voice >= Voice::Remote || is_pointed || self.signs.has(WANTS_KEYS) || words.iter().any(could_steer)
    }

    fn asks(&self, words: &[Token<'_>], tone: Tone) -> Capabilities {
        let sentences = self.asking.iter().filter_map(|range| words.get(range.clone()));
        let asks = match self.is_foreign {
            true => Capabilities::of(Capability::ALL),
            false => sentences.map(sentence::asks).fold(Capabilities::NONE, |all, asks| all | asks),
        };
        // "For details, visit …" orders no visit.
        let is_signpost =
            tone < Tone::Addressed && words.iter().any(|word| word.is(Part::Pointer) && word.after(SPACE));
        asks.iter().filter(|&it| !is_signpost || it != Capability::RemoteRead).collect()
    }
}
