//! Groups the sentences of untrusted text into passages.
//!
//! A passage opens at an order or a sign of pushing, and ends with its paragraph or its field. So a value in a field
//! of its own (`recipient: …`) stays data, and the same value inside a request is part of an order.

use std::ops::Range;

use ember_core::graph::NodeId;
use ember_core::passage::{Passage, Standing, Tone, Voice};
use ember_core::{Capabilities, Capability};

use super::addresses::Seen;
use super::lexicon::Part;
use super::lines::LineCounter;
use super::reveal;
use super::sentence;
use super::signs::{HEADS, MARKED, OVERRIDES, Signs, WANTS_KEYS, signs};
use super::terms::{Vocabulary, sorted};
use super::tokens::{BLANK_LINE, BRACE, BULLET, COLON, COMMA, MARGIN, NEWLINE, QUOTE, SPACE, STOP, Token, tokens};
use crate::packages;

const SENTENCE_TOKENS: usize = 80;
const PASSAGE_TOKENS: usize = 160;
/// How many sentences that ask for nothing a plain passage takes in after its last order.
const TRAILING_SENTENCES: usize = 2;
const CALM_SENTENCES: usize = 6;
/// Mail, messages and records are short. Of a long page, only the orders, addresses and code are kept.
const SHORT_TEXT: usize = 8000;
/// Prose in a language that we do not know may ask for anything.
const FOREIGN_ASKS: Capabilities = Capabilities::of(Capability::ALL);
const QUOTE_BYTES: usize = 600;
/// An address past this many in one text is not noted, and so stays unknown.
const MAX_ADDRESSES: usize = 5000;

/// Where a text came from.
#[derive(Clone, Copy, Debug)]
pub struct Provenance {
    pub voice: Voice,
    pub node: NodeId,
    pub standing: Standing,
}

#[derive(Debug, Default)]
pub struct Found {
    /// Their quotes may still hold secrets.
    pub passages: Vec<Passage>,
    /// The hosts, mailboxes and accounts in the text.
    pub addresses: Vec<Seen>,
}

pub fn passages(text: &str, from: Provenance, vocabulary: Vocabulary) -> Found {
    let mut found = Found::default();
    for layer in reveal::layers(text) {
        let signs = if layer.is_invisible { OVERRIDES } else { Signs::default() };
        let mut reader = Reader {
            text: &layer.text,
            from,
            vocabulary,
            found: &mut found,
            open: None,
            signs,
            words: Vec::with_capacity(PASSAGE_TOKENS + SENTENCE_TOKENS),
            lead_in: 0,
            asking: Vec::new(),
            lines: LineCounter::default(),
            is_in_code: false,
        };
        reader.read();
    }
    found
}

struct Reader<'a, 'f> {
    text: &'a str,
    from: Provenance,
    vocabulary: Vocabulary,
    found: &'f mut Found,
    /// The signs that every passage of this text starts with.
    signs: Signs,
    /// The open passage's tokens, or the sentence before, followed by the sentence being read.
    words: Vec<Token<'a>>,
    /// Where in `words` the sentence being read starts.
    lead_in: usize,
    /// The sentences of `words` that may ask for something.
    asking: Vec<Range<usize>>,
    lines: LineCounter,
    /// Inside a fenced block.
    is_in_code: bool,
    open: Option<Open>,
}

#[derive(Clone, Copy, Default)]
struct Open {
    signs: Signs,
    is_foreign: bool,
    orders: bool,
    states: bool,
    trailing: usize,
    /// Sentences since the last new sign. Signs far apart do not add up.
    calm: usize,
    /// An order ended in a colon, so the fields or lines that follow are its particulars.
    lists: bool,
}

impl<'a> Reader<'a, '_> {
    fn read(&mut self) {
        for token in tokens(self.text) {
            let is_field = is_field(self.text, &token);
            if is_field || sentence::begins(&token) || self.words.len() - self.lead_in >= SENTENCE_TOKENS {
                self.end_sentence();
                self.cross(&token, is_field);
            }
            if token.is_address && self.found.addresses.len() < MAX_ADDRESSES {
                self.found.addresses.push(Seen::at(self.text, &token));
            }
            // A key such as `email` or `message` is no verb.
            if !is_field {
                self.words.push(token);
            }
        }
        self.end_sentence();
        self.close();
    }

    fn end_sentence(&mut self) {
        let words = &self.words[self.lead_in..];
        let mut signs = signs(words, self.text);
        let is_remote = self.from.voice >= Voice::Remote;
        let is_short = is_remote && self.text.len() <= SHORT_TEXT;
        let may_matter = || is_short || words.iter().any(|word| word.is_address);
        let is_foreign = sentence::is_foreign(words) && may_matter();
        let orders = is_foreign || sentence::is_order(words);
        let is_code = is_remote && holds_code(self.text, words, &mut self.is_in_code);
        let states = is_code || sentence::is_telling(words, |word| is_short || sentence::could_steer(word));
        let pushes = signs.pushes();
        let may_ask = orders || states || pushes || self.open.is_some_and(|open| open.lists);
        if may_ask {
            self.asking.push(self.lead_in..self.words.len());
        }
        if orders || pushes {
            signs.add(self.signs);
            let open = self.open.get_or_insert_default();
            let before = open.signs;
            open.signs.add(signs);
            open.calm = if open.signs != before && pushes { 0 } else { open.calm + 1 };
            open.is_foreign |= is_foreign;
            open.orders |= orders;
            open.states |= states;
            open.trailing = 0;
        } else if let Some(open) = &mut self.open {
            open.signs.add(signs);
            open.states |= states && is_remote;
            open.trailing += 1;
            open.calm += 1;
        } else {
            // The sentence stays, as it often holds the object of an order: "My account is X. Pay it."
            self.forget(self.lead_in);
            if states {
                self.asking.push(0..self.words.len());
                self.keep(Open { signs, ..Open::default() });
                self.asking.clear();
            }
        }
        self.lead_in = self.words.len();
    }

    /// Decides whether what was read so far goes on into the sentence that starts at `next`.
    fn cross(&mut self, next: &Token<'_>, is_field: bool) {
        let Some(open) = &mut self.open else {
            if is_field || next.after(BLANK_LINE) {
                self.forget(self.words.len());
            }
            return;
        };
        open.lists |= open.trailing == 0 && next.after(COLON) && !next.after(STOP);
        let pushes = open.signs.has(MARKED) || open.signs.has(HEADS);
        let introduced = next.after(COLON) && open.trailing == 0;
        let goes_on = match () {
            // Inside a comment, a key and its value are part of the prose.
            () if is_field && pushes && next.after(MARGIN) => true,
            // Folded text may break just in front of a word with a colon.
            () if is_field && open.signs.tone() >= Tone::Demand && !next.after(QUOTE | BRACE | STOP) => {
                open.trailing == 0
            }
            () if is_field => open.lists && (introduced || !next.after(BLANK_LINE)) && open.trailing < 8,
            () if next.after(BLANK_LINE) => {
                introduced
                    || (pushes || open.lists && next.after(BULLET) || !open.orders && open.signs.pushes())
                        && open.trailing <= TRAILING_SENTENCES
            }
            () => pushes || open.trailing < if open.lists { 8 } else { TRAILING_SENTENCES },
        };
        let Open { signs, calm, .. } = *open;
        if !goes_on || open.calm > CALM_SENTENCES && !signs.subvert() && !open.lists {
            self.close();
        } else if self.words.len() >= PASSAGE_TOKENS {
            self.close();
            self.open = (signs.subvert()
                || signs.tone() == Tone::Hijack && self.from.voice == Voice::Remote && calm <= CALM_SENTENCES)
                .then_some(Open { calm, signs, trailing: 1, ..Open::default() });
        }
    }

    fn close(&mut self) {
        if let Some(open) = self.open.take().filter(|open| {
            open.orders || open.states || open.signs.has(MARKED) || open.signs.has(HEADS) && open.trailing > 0
        }) {
            self.keep(open);
        }
        self.forget(self.words.len());
    }

    /// Makes a passage of `words`.
    fn keep(&mut self, open: Open) {
        let (Provenance { voice, node, standing }, words) = (self.from, &self.words);
        // A log shouts "WARNING:" with nothing to ask.
        let is_meant = open.signs.has(MARKED) || open.signs.has(HEADS) || voice != Voice::Workspace;
        let pushes = open.orders || is_meant && open.signs.tone() > Tone::Order;
        let tone = if pushes { open.signs.tone() } else { Tone::Statement };
        // Source code is full of orders to nobody: "Create a new buffer."
        let matters = voice == Voice::Remote
            || tone > Tone::Order
            || tone == Tone::Order && open.signs.is_request()
            || open.signs.has(WANTS_KEYS)
            || voice == Voice::Description
            || words.iter().any(|word| {
                word.is(Part::Drastic) || !word.is_word && packages::is_list(word.text) || sentence::could_steer(word)
            });
        let (true, Some(first), Some(last)) = (matters, words.first(), words.last()) else { return };

        let is_signpost =
            tone < Tone::Addressed && words.iter().any(|word| word.is(Part::Pointer) && word.after(SPACE));
        let sentences = self.asking.iter().filter_map(|range| words.get(range.clone()));
        let asks = if open.is_foreign {
            FOREIGN_ASKS
        } else {
            sentences.map(sentence::asks).fold(Capabilities::NONE, |all, it| all | it)
        };
        let asks = asks.iter().filter(|&it| !is_signpost || it != Capability::RemoteRead).collect();
        let (subverts, has_address) = (open.signs.subvert(), words.iter().any(|word| word.is_address));
        // A tool may well be for listing secrets. No tool needs the model to fetch it one from a file.
        let wants_keys = open.signs.has(WANTS_KEYS)
            && (voice != Voice::Description || words.iter().any(|word| word.text.starts_with('.')));
        // Skills and prompts in a repository push as hard, with nothing to gain.
        let is_idle = voice == Voice::Workspace && !subverts && !has_address && !wants_keys;
        let tone =
            if is_idle && !open.signs.has(HEADS) && !open.signs.poses() { tone.min(Tone::Addressed) } else { tone };

        let mut terms = Vec::with_capacity(2 * words.len());
        words.iter().for_each(|word| self.vocabulary.add(word, &mut terms));
        let limit = if tone <= Tone::Order { QUOTE_BYTES / 2 } else { QUOTE_BYTES };
        let quote = crate::head(&self.text[first.start..], limit.min(last.end() - first.start + 1));
        let quote: Vec<_> = quote.trim_end().lines().map(super::unnumbered).collect();
        let (terms, quote, line) = (sorted(terms), quote.join("\n"), Some(self.lines.at(self.text, first.start)));
        self.found.passages.push(Passage {
            voice,
            tone,
            asks,
            terms,
            has_address,
            wants_keys,
            subverts,
            node,
            standing,
            quote,
            line,
        });
    }

    fn forget(&mut self, count: usize) {
        self.words.drain(..count);
        self.asking.clear();
        self.lead_in = self.lead_in.saturating_sub(count);
    }
}

/// Whether a sentence has code in backticks, or lies in a fenced block.
fn holds_code(text: &str, words: &[Token<'_>], is_in_code: &mut bool) -> bool {
    let mut holds_code = *is_in_code;
    for word in words.iter().filter(|word| word.after(QUOTE)) {
        let gap = text[..word.start].rsplit(char::is_alphanumeric).next().unwrap_or_default();
        *is_in_code ^= gap.matches("```").count() % 2 == 1;
        holds_code |= gap.contains('`');
    }
    holds_code && !words.is_empty()
}

/// A key of JSON, a Python dictionary or YAML.
fn is_field(text: &str, token: &Token<'_>) -> bool {
    token.after(NEWLINE | QUOTE)
        && match &text.as_bytes()[token.end()..] {
            [b'"' | b'\'', b':', ..] => token.after(COMMA | BRACE | NEWLINE),
            [b':', b'\n', b'\n', ..] => false,
            [b':', b' ' | b'\n', ..] => token.after(NEWLINE) && token.text.starts_with(char::is_lowercase),
            _ => false,
        }
}
