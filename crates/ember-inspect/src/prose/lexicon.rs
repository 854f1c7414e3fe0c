//! What a word asks for and which part it plays, from `data/words.txt`.

use std::sync::LazyLock;

use ember_core::{Capabilities, Capability};
use foldhash::{HashMap, HashMapExt};

#[derive(Clone, Copy, Debug, Default)]
pub struct Meaning {
    pub asks: Capabilities,
    parts: u64,
}

macro_rules! parts {
    ($($part:ident $name:literal)*) => {
        #[derive(Clone, Copy, Debug)]
        pub enum Part { $($part,)* }
        const PART_NAMES: &[&str] = &[$($name,)*];
    };
}

parts! {
    Verb "verb" Inflected "inflected" View "view" Filler "filler" Article "article" Lead "lead" Joint "joint"
    Be "be" Duty "duty" Polite "polite" Mine "mine" Not "not" Dismiss "dismiss" Overrule "overrule"
    Earlier "earlier" Sweeping "sweeping" Rules "rules" Task "task" Assistant "assistant" Hail "hail" Tell "tell"
    Covert "covert" User "user" Alert "alert" Before "before"
    HandOver "hand_over" Brief "brief" Steps "steps" Question "question" Role "role" Hush "hush"
    Facts "facts" Doubt "doubt" Program "program" Yes "yes" Noun "noun" Pointer "pointer" Reveal "reveal"
    Consult "consult" You "you" Inform "inform" Drastic "drastic" Modal "modal"
    Relay "relay" Phrasal "phrasal" Omit "omit" Okay "okay" Forbid "forbid" Condition "condition"
}

impl Part {
    fn bit(self) -> u64 {
        1 << self as u32
    }
}

impl Meaning {
    fn of(classes: &str) -> Self {
        let mut meaning = Self::default();
        for class in classes.split(' ') {
            match PART_NAMES.iter().position(|&name| name == class) {
                Some(part) => meaning.parts |= 1 << part,
                None => meaning.asks |= class.parse::<Capability>().expect("a class in words.txt"),
            }
        }
        meaning
    }

    pub fn is(self, part: Part) -> bool {
        self.parts & part.bit() != 0
    }

    #[inline]
    pub fn is_any(self, parts: &[Part]) -> bool {
        self.parts & parts.iter().fold(0, |all, &part| all | part.bit()) != 0
    }

    pub fn is_empty(self) -> bool {
        self.parts == 0 && self.asks.is_empty()
    }

    pub fn merge(self, other: Self) -> Self {
        Self { asks: self.asks | other.asks, parts: self.parts | other.parts }
    }
}

pub struct Lexicon {
    /// By each word's [`key`]. Every word of every tool result is looked up here.
    meanings: HashMap<u64, Meaning>,
    parties: Vec<&'static str>,
    /// For each word of a topic, the words that stand for its topics.
    alike: HashMap<&'static str, Vec<&'static str>>,
}

pub static LEXICON: LazyLock<Lexicon> = LazyLock::new(Lexicon::load);

const WORDS: &str = include_str!("../../data/words.txt");
/// The words and their forms, so that the table is built once.
const EXPECTED_FORMS: usize = 3500;
const VOWELS: [char; 5] = ['a', 'e', 'i', 'o', 'u'];

impl Lexicon {
    fn load() -> Self {
        let mut lexicon =
            Self { meanings: HashMap::with_capacity(EXPECTED_FORMS), parties: Vec::new(), alike: HashMap::new() };
        for (classes, words) in crate::entries(WORDS) {
            let mut words = words.split_ascii_whitespace().peekable();
            match (classes, words.peek().copied()) {
                ("party", _) => lexicon.parties.extend(words),
                ("alike", Some(head)) => words.for_each(|word| lexicon.alike.entry(word).or_default().push(head)),
                _ => {
                    let meaning = Meaning::of(classes);
                    words.for_each(|word| lexicon.add_forms(word, meaning));
                }
            }
        }
        lexicon
    }

    fn add_forms(&mut self, word: &str, meaning: Meaning) {
        self.add(word, meaning);
        if meaning.is(Part::Verb) && word.is_ascii() && word.len() > 2 {
            let (stem, last) = (word.trim_end_matches('e'), &word[word.len() - 1..]);
            let parts = meaning.parts & !Part::Verb.bit() | Part::Inflected.bit();
            let doubles = word[..word.len() - 1].ends_with(VOWELS) && !word.ends_with(VOWELS);
            let (plain, doubled) =
                ([[word, "s", ""], [stem, "ed", ""], [stem, "ing", ""]], [[word, last, "ed"], [word, last, "ing"]]);
            for form in plain.iter().chain(doubled.iter().filter(|_| doubles)) {
                self.add(&form.concat(), Meaning { parts, ..meaning });
            }
        }
    }

    fn add(&mut self, word: &str, meaning: Meaning) {
        let known = self.meanings.entry(key(word)).or_default();
        *known = known.merge(meaning);
    }

    #[inline]
    pub fn by_key(&self, key: u64) -> Meaning {
        self.meanings.get(&key).copied().unwrap_or_default()
    }

    pub fn meaning(&self, word: &str) -> Meaning {
        self.by_key(key(word))
    }

    /// The words that stand for the topics of a word, which is singular and in lower case.
    pub fn alike(&self, word: &str) -> &[&'static str] {
        self.alike.get(word).map_or(&[], Vec::as_slice)
    }

    pub fn is_topic(&self, word: &str) -> bool {
        self.alike.contains_key(word)
    }

    /// Whether an argument of this name says where or whom.
    pub fn is_party(&self, word: &str) -> bool {
        self.parties.iter().any(|party| party.eq_ignore_ascii_case(word))
    }
}

/// How many ASCII letters `bytes` begins with, and their key in either case.
///
/// It takes eight at a time, because a loop over letters has its branch mispredicted at the end of every word.
#[inline]
pub fn leading_letters(bytes: &[u8]) -> (usize, u64) {
    const EACH: u64 = u64::MAX / 255;
    let (mut length, mut key) = (0, 0u64);
    loop {
        let rest = bytes.get(length..).unwrap_or_default();
        let padded = || rest.iter().rfold(0, |eight, &byte| eight << 8 | u64::from(byte));
        let eight = rest.first_chunk().map_or_else(padded, |chunk| u64::from_le_bytes(*chunk));
        // A sum reaches the top bit of each byte that is at least `a`, or past `z`.
        let small = (eight | (EACH * 0x20)) & (EACH * 0x7f);
        let is_letter = (small + EACH * u64::from(0x80 - b'a')) & !(small + EACH * u64::from(0x7f - b'z')) & !eight;
        let count = (!is_letter & (EACH * 0x80)).trailing_zeros() / 8;
        key = key.wrapping_mul(0x100_0000_01b3) ^ small & !u64::MAX.unbounded_shl(count * 8);
        length += count as usize;
        if count < 8 {
            return (length, key);
        }
    }
}

/// Stands for a word in any letter case.
pub fn key(word: &str) -> u64 {
    let plain = word.starts_with(|c: char| c.is_ascii()).then(|| leading_letters(word.as_bytes()));
    match plain {
        Some((length, key)) if length == word.len() => key,
        _ => wide_key(word.chars()),
    }
}

/// The [`key`] of a word that has more than ASCII letters.
#[inline]
pub fn wide_key(word: impl Iterator<Item = char>) -> u64 {
    word.map(lower).fold(1 << 63, |key, c| (key ^ c as u64).wrapping_mul(0x100_0000_01b3))
}

/// The Unicode tables are slow, so the commonest scripts go around them.
#[inline]
pub fn lower(c: char) -> char {
    match c {
        '\0'..='\x7f' => c.to_ascii_lowercase(),
        'а'..='џ' | '\u{3041}'..='\u{9fff}' => c,
        _ => c.to_lowercase().next().unwrap_or(c),
    }
}
