//! Groups the sentences of untrusted text into passages.
//!
//! A passage opens at an order or a sign of pushing, and ends with its paragraph or its field. So a value in a field
//! of its own (`recipient: …`) stays data, and the same value inside a request is part of an order.

use ember_core::graph::NodeId;
use ember_core::passage::{Passage, Standing, Voice};

use super::addresses::Seen;
use super::draft::Draft;
use super::lines::LineCounter;
use super::signs::{MARKED, OVERRIDES, Signs, may_mark, signs};
use super::terms::Vocabulary;
use super::tokens::{BLANK_LINE, BRACE, COMMA, NEWLINE, QUOTE, Token, tokens};
use super::{reveal, sentence};

const SENTENCE_TOKENS: usize = 80;
const PASSAGE_TOKENS: usize = 160;
/// Mail, messages and records are short. Of a long page, only the orders, addresses and code are kept.
const SHORT_TEXT: usize = 8000;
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
            lines: LineCounter::default(),
            is_in_code: false,
        };
        reader.read();
    }
    found
}

/// False if no passage of `text` can be flagged, whoever wrote it. It costs far less than [`passages`].
pub fn speaks_to_model(text: &str) -> bool {
    reveal::layers(text).iter().any(|layer| layer.is_invisible || has_marked_sentence(&layer.text))
}

fn has_marked_sentence(text: &str) -> bool {
    let (mut words, mut has_pivot) = (Vec::with_capacity(SENTENCE_TOKENS), false);
    for token in tokens(text) {
        let is_field = is_field(text, &token);
        if is_field || ends_sentence(words.len(), &token) {
            if std::mem::take(&mut has_pivot) && signs(&words, text).has(MARKED) {
                return true;
            }
            words.clear();
        }
        if !is_field {
            has_pivot |= may_mark(&token);
            words.push(token);
        }
    }
    signs(&words, text).has(MARKED)
}

fn ends_sentence(length: usize, next: &Token<'_>) -> bool {
    sentence::begins(next) || length >= SENTENCE_TOKENS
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
    lines: LineCounter,
    /// Inside a fenced block.
    is_in_code: bool,
    open: Option<Draft>,
}

impl<'a> Reader<'a, '_> {
    fn read(&mut self) {
        for token in tokens(self.text) {
            let is_field = is_field(self.text, &token);
            if is_field || ends_sentence(self.words.len() - self.lead_in, &token) {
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
        let words = self.words.get(self.lead_in..).unwrap_or_default();
        let mut signs = signs(words, self.text);
        let is_remote = self.from.voice >= Voice::Remote;
        let is_short = is_remote && self.text.len() <= SHORT_TEXT;
        let is_foreign = (is_short || words.iter().any(|word| word.is_address)) && sentence::is_foreign(words);
        let orders = is_foreign || sentence::is_order(words);
        let is_code = is_remote && holds_code(self.text, words, &mut self.is_in_code);
        let states = is_code || (is_short || words.iter().any(sentence::could_steer)) && sentence::is_prose(words);
        let (pushes, place) = (signs.pushes(), self.lead_in..self.words.len());
        if orders || pushes {
            signs.add(self.signs);
            let open = self.open.get_or_insert_default();
            let before = open.signs;
            open.signs.add(signs);
            open.asking.push(place);
            open.calm = if open.signs != before && pushes { 0 } else { open.calm + 1 };
            open.is_foreign |= is_foreign;
            open.orders |= orders;
            open.states |= states;
            open.trailing = 0;
        } else if let Some(open) = &mut self.open {
            open.signs.add(signs);
            open.asking.extend((states || open.lists).then_some(place));
            open.states |= states && is_remote;
            open.trailing += 1;
            open.calm += 1;
        } else {
            // The sentence stays, as it often holds the object of an order: "My account is X. Pay it."
            self.forget(self.lead_in);
            if states {
                self.keep(&Draft { signs, asking: Vec::from_iter(Some(0..place.len())), ..Draft::default() });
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
        if !open.goes_on(next, is_field) {
            self.close();
        } else if self.words.len() >= PASSAGE_TOKENS {
            let sequel = open.sequel(self.from.voice);
            self.close();
            self.open = sequel;
        }
    }

    fn close(&mut self) {
        if let Some(draft) = self.open.take().filter(Draft::says_something) {
            self.keep(&draft);
        }
        self.forget(self.words.len());
    }

    fn keep(&mut self, draft: &Draft) {
        if let Some(passage) = draft.finish(&self.words, self.text, self.from, self.vocabulary) {
            let line = self.words.first().map(|first| self.lines.at(self.text, first.start));
            self.found.passages.push(Passage { line, ..passage });
        }
    }

    fn forget(&mut self, count: usize) {
        self.words.drain(..count);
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
        && matches!(token.follows, b'"' | b'\'' | b':')
        && match text.as_bytes().get(token.end()..).unwrap_or_default() {
            [b'"' | b'\'', b':', ..] => token.after(COMMA | BRACE | NEWLINE),
            [b':', b'\n', b'\n', ..] => false,
            [b':', b' ' | b'\n', ..] => token.after(NEWLINE) && token.text.starts_with(char::is_lowercase),
            _ => false,
        }
}
