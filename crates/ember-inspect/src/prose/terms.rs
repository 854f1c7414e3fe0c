//! Reduces words and values to keyed terms, the same way for passages, prompts and calls.

use ember_core::passage::Term;

use super::lexicon::{LEXICON, Part, lower};
use super::tokens::{Token, tokens, words_of};

/// Enough of a stem to tell words apart, and little enough to join `reserve` with `reservation`.
const STEM_LETTERS: usize = 6;
/// The terms taken from what a call writes or sends, at each end.
const CONTENT_BYTES: usize = 8 << 10;

#[derive(Clone, Copy, Debug)]
pub struct Vocabulary {
    seed: u64,
}

impl Vocabulary {
    pub fn new(seed: u64) -> Self {
        Self { seed }
    }

    /// The one term that stands for a token. Filler words have none.
    pub(crate) fn term(self, token: &Token<'_>) -> Option<Term> {
        match token.is_word {
            true if token.is_filler() => None,
            true => Some(self.word(token.text)),
            false => Some(self.value(token.text)),
        }
    }

    /// The token's term, and those of the words that an identifier is made of.
    pub(crate) fn add(self, token: &Token<'_>, terms: &mut Vec<Term>) {
        terms.extend(self.term(token));
        if token.is_address {
            // The host of a mail address, or the domain under a name that is put together at run time.
            let is_built = token.text.starts_with(char::is_uppercase);
            terms.extend(
                token
                    .text
                    .split_once('@')
                    .or(token.text.split_once('.').filter(|_| is_built))
                    .map(|(_, host)| self.value(host)),
            );
        } else if token.is_compound() && token.text.len() <= 48 {
            terms.extend(self.words(token.text));
        }
    }

    pub(crate) fn word(self, word: &str) -> Term {
        // An ending goes only if three letters stay.
        let tail = |word: &str| {
            [3, 2, 1].map(|back| word.as_bytes().get(word.len().wrapping_sub(back)).map_or(0, u8::to_ascii_lowercase))
        };
        let inflection = match (tail(word), word.len()) {
            ([b'i', b'e', b's'] | [b'i', b'n', b'g'], 6..) => 3,
            ([_, b'e', b'd' | b's'], 5..) => 2,
            ([.., b's'], 4..) => 1,
            _ => 0,
        };
        let stem = &word[..word.len() - inflection];
        let suffix = match (tail(stem), stem.len()) {
            ([b'i', b'o', b'n'], 6..) => 3,
            ([.., b'e' | b'y'], 4..) => 1,
            _ => 0,
        };
        self.hash(stem[..stem.len() - suffix].chars().take(STEM_LETTERS))
    }

    /// The terms of the words in an identifier or a sentence, without fillers.
    pub(crate) fn words(self, text: &str) -> impl Iterator<Item = Term> {
        let telling = |word: &&str| word.len() > 1 && !LEXICON.meaning(word).is(Part::Filler);
        words_of(text).filter(telling).map(move |word| self.word(word))
    }

    pub(crate) fn value(self, value: &str) -> Term {
        let is_number = value.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b','));
        let value = match value.split_once('.') {
            Some((whole, cents)) if is_number && cents.bytes().all(|byte| byte == b'0') => whole,
            Some((www, host)) if www.eq_ignore_ascii_case("www") => host,
            _ => value,
        };
        self.hash(value.chars().filter(|&c| c != ',' && c != '-'))
    }

    fn hash(self, text: impl Iterator<Item = char>) -> Term {
        let hash = text.fold(self.seed, |hash, c| (hash ^ lower(c) as u64).wrapping_mul(0x100_0000_01b3));
        ((hash ^ hash >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as Term
    }

    /// The terms by which prose would mention `value`.
    pub fn mention(self, value: &str) -> Vec<Term> {
        tokens(value).filter_map(|token| self.term(&token)).take(16).collect()
    }

    /// The terms of the start and the end of each text.
    pub fn wording<'a>(self, texts: impl IntoIterator<Item = &'a str>) -> Wording {
        let (mut terms, mut values) = (Vec::new(), Vec::new());
        for token in texts.into_iter().flat_map(ends).flat_map(tokens).filter(|token| token.text.len() > 1) {
            self.add(&token, &mut terms);
            values.extend(self.term(&token).filter(|_| !token.is_word && token.text.len() >= 4));
        }
        Wording { terms: sorted(terms), values: sorted(values) }
    }
}

/// The sorted terms of a command or of content.
#[derive(Clone, Debug, Default)]
pub struct Wording {
    pub terms: Vec<Term>,
    /// Those that are no plain word: numbers, file names, identifiers, addresses.
    pub values: Vec<Term>,
}

fn ends(text: &str) -> [&str; 2] {
    let start = crate::head(text, CONTENT_BYTES);
    [start, &text[text.ceil_char_boundary(text.len().saturating_sub(CONTENT_BYTES).max(start.len()))..]]
}

pub(crate) fn sorted<T: Ord>(mut terms: Vec<T>) -> Vec<T> {
    terms.sort_unstable();
    terms.dedup();
    terms
}
