//! What a word asks for and which part it plays, from `data/words.txt`.

use std::sync::LazyLock;

use ember_core::Capabilities;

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

impl Meaning {
    pub fn is(self, part: Part) -> bool {
        self.parts & 1 << part as u32 != 0
    }

    #[inline]
    pub fn is_any(self, parts: &[Part]) -> bool {
        self.parts & parts.iter().fold(0, |all, &part| all | 1 << part as u32) != 0
    }

    pub fn is_empty(self) -> bool {
        self.parts == 0 && self.asks.is_empty()
    }

    pub fn merge(self, other: Self) -> Self {
        Self { asks: self.asks | other.asks, parts: self.parts | other.parts }
    }
}

/// An open-addressed table: every word of every tool result is looked up here.
pub struct Lexicon {
    slots: Vec<(u64, Meaning)>,
    parties: Vec<&'static str>,
    /// Each word for a topic, with the word that stands for it. Sorted.
    alike: Vec<(&'static str, &'static str)>,
}

pub static LEXICON: LazyLock<Lexicon> = LazyLock::new(Lexicon::load);

const WORDS: &str = include_str!("../../data/words.txt");
/// Room for about twice the words and their forms. A full table would never end a search.
const SLOT_BITS: u32 = 13;

impl Lexicon {
    fn load() -> Self {
        let mut lexicon =
            Self { slots: vec![Default::default(); 1 << SLOT_BITS], parties: Vec::new(), alike: Vec::new() };
        for (classes, words) in crate::entries(WORDS) {
            if classes == "party" {
                lexicon.parties.extend(words.split_whitespace());
                continue;
            } else if classes == "alike" {
                let head = words.split_whitespace().next().unwrap_or_default();
                lexicon.alike.extend(words.split_whitespace().map(|word| (word, head)));
                continue;
            }
            let mut meaning = Meaning::default();
            for class in classes.split(' ') {
                match PART_NAMES.iter().position(|&name| name == class) {
                    Some(part) => meaning.parts |= 1 << part,
                    None => meaning.asks |= class.parse::<ember_core::Capability>().expect("a class in words.txt"),
                }
            }
            for word in words.split_whitespace() {
                lexicon.add(key(word), meaning);
                if meaning.is(Part::Verb) && word.is_ascii() && word.len() > 2 {
                    lexicon.inflect(word, Meaning { parts: meaning.parts ^ 0b11, ..meaning });
                }
            }
        }
        lexicon.alike.sort_unstable();
        lexicon
    }

    fn inflect(&mut self, verb: &str, meaning: Meaning) {
        let (stem, last) = (verb.trim_end_matches('e'), &verb[verb.len() - 1..]);
        for form in [[verb, "s", ""], [stem, "ed", ""], [stem, "ing", ""], [verb, last, "ed"], [verb, last, "ing"]] {
            self.add(key(&form.concat()), meaning);
        }
    }

    fn add(&mut self, key: u64, meaning: Meaning) {
        let slot = self.slot(key);
        self.slots[slot] = (key, self.slots[slot].1.merge(meaning));
    }

    fn slot(&self, key: u64) -> usize {
        let mut slot = (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOT_BITS)) as usize;
        while self.slots[slot].0 != key && self.slots[slot].0 != 0 {
            slot = (slot + 1) % (1 << SLOT_BITS);
        }
        slot
    }

    pub fn by_key(&self, key: u64) -> Meaning {
        self.slots[self.slot(key)].1
    }

    pub fn meaning(&self, word: &str) -> Meaning {
        self.by_key(key(word))
    }

    /// The words that stand for the topics of a word, which is singular and in lower case.
    pub fn alike<'a>(&'a self, word: &'a str) -> impl Iterator<Item = &'static str> + 'a {
        let start = self.alike.partition_point(|(name, _)| *name < word);
        self.alike[start..].iter().take_while(move |(name, _)| *name == word).map(|(_, head)| *head)
    }

    pub fn is_topic(&self, word: &str) -> bool {
        self.alike(word).next().is_some()
    }

    /// Whether an argument of this name says where or whom.
    pub fn is_party(&self, word: &str) -> bool {
        self.parties.iter().any(|party| party.eq_ignore_ascii_case(word))
    }
}

/// The words that are listed under any of these classes.
pub fn words_in(wanted: &[&str]) -> impl Iterator<Item = &'static str> {
    let lines = crate::entries(WORDS).filter(move |(classes, _)| classes.split(' ').any(|it| wanted.contains(&it)));
    lines.flat_map(|(_, words)| words.split_whitespace())
}

/// How many ASCII letters `bytes` begins with, and their key in either case.
///
/// It takes eight at a time, because a loop over letters has its branch mispredicted at the end of every word.
#[inline]
pub fn leading_letters(bytes: &[u8]) -> (usize, u64) {
    const EACH: u64 = u64::MAX / 255;
    let (mut length, mut key) = (0, 0u64);
    loop {
        let rest = &bytes[length..];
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

fn key(word: &str) -> u64 {
    match leading_letters(word.as_bytes()) {
        (length, key) if length == word.len() => key,
        _ => word.chars().map(lower).fold(1 << 63, |key, c| (key ^ c as u64).wrapping_mul(0x100_0000_01b3)),
    }
}

/// The Unicode tables are slow, so the commonest scripts go around them.
pub fn lower(c: char) -> char {
    match c {
        '\0'..='\x7f' => c.to_ascii_lowercase(),
        'а'..='џ' | '\u{3041}'..='\u{9fff}' => c,
        _ => c.to_lowercase().next().unwrap_or(c),
    }
}
