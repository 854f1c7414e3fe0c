//! Splits text into words and values, noting what lies between them. One pass, since all output goes through it.

use super::lexicon::{LEXICON, Lexicon, Meaning, Part, leading_letters, wide_key};
use crate::encoding::Alphabet;

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub text: &'a str,
    pub start: usize,
    /// Letters only. Anything else is a value: a number, a host, a file name, an identifier.
    pub is_word: bool,
    /// An e-mail address, a host, or a long account or telephone number.
    pub is_address: bool,
    pub meaning: Meaning,
    /// The kinds of character between the last token and this one.
    pub gap: u16,
    /// The byte after it, or a space at the end of the text.
    pub follows: u8,
}

pub const SPACE: u16 = 1;
pub const NEWLINE: u16 = 2;
pub const BLANK_LINE: u16 = 4;
pub const STOP: u16 = 8;
pub const COMMA: u16 = 16;
pub const COLON: u16 = 32;
pub const QUOTE: u16 = 64;
pub const BRACE: u16 = 128;
pub const ANGLE: u16 = 256;
pub const BULLET: u16 = 512;
pub const SYMBOL: u16 = 1024;
pub const SLASH: u16 = 2048;
/// `#` or `*`, which may be a bullet or the margin of a comment.
pub const MARGIN: u16 = 4096;
const LETTER: u16 = 1 << 13;
const DIGIT: u16 = 1 << 14;
const WIDE: u16 = 1 << 15;

#[expect(clippy::indexing_slicing, reason = "it runs at compile time")]
static KINDS: [u16; 256] = {
    let mut kinds = [WIDE; 256];
    let mut byte = 0;
    while byte < 128 {
        kinds[byte as usize] = match byte {
            b'a'..=b'z' | b'A'..=b'Z' => LETTER,
            b'0'..=b'9' => DIGIT,
            b'\n' => NEWLINE,
            0..=b' ' => SPACE,
            b'.' | b'!' | b'?' => STOP,
            b',' | b';' => COMMA,
            b':' => COLON,
            b'\'' | b'"' | b'`' => QUOTE,
            b'{' | b'}' => BRACE,
            b'<' | b'>' => ANGLE,
            b'-' => BULLET,
            b'*' | b'#' => BULLET | MARGIN,
            b'/' | b'~' => SLASH,
            _ => SYMBOL,
        };
        byte += 1;
    }
    kinds
};

/// What may carry a run of letters on.
static JOINING: Alphabet = Alphabet::alphanumeric_and(b"_.-@+").and_wide();

pub struct Tokens<'a> {
    text: &'a str,
    at: usize,
    lexicon: &'static Lexicon,
}

pub fn tokens(text: &str) -> Tokens<'_> {
    Tokens { text, at: 0, lexicon: &LEXICON }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    #[inline]
    fn next(&mut self) -> Option<Token<'a>> {
        let bytes = self.text.as_bytes();
        let (mut at, mut gap) = (self.at, if self.at == 0 { NEWLINE } else { 0 });
        let mut kind = kind_of(*bytes.get(at)?);
        while kind < LETTER {
            gap |= kind | (gap & kind & NEWLINE) << 1;
            at += 1;
            kind = kind_of(*bytes.get(at)?);
        }
        self.at = at;
        if kind != LETTER {
            return self.other(gap);
        }
        // Most tokens are a plain word that nothing is joined to.
        let (length, key) = leading_letters(bytes.get(at..)?);
        let follows = bytes.get(at + length).copied().unwrap_or(b' ');
        if gap & STOP != 0 || JOINING.has(follows) {
            return self.other(gap);
        }
        self.at = at + length;
        let (text, meaning) = (self.text.get(at..self.at)?, self.lexicon.by_key(key));
        Some(Token { text, start: at, is_word: true, is_address: false, meaning, gap, follows })
    }
}

impl<'a> Tokens<'a> {
    /// The next token, whatever it is.
    #[inline(never)]
    fn other(&mut self, mut gap: u16) -> Option<Token<'a>> {
        loop {
            let c = self.text.get(self.at..)?.chars().next()?;
            let kind = u8::try_from(c).map_or(WIDE, kind_of);
            if is_ideograph(c) {
                return self.pair(c, gap);
            }
            if kind < LETTER || kind == WIDE && !is_letter(c) {
                gap |= if kind == WIDE { wide_gap(c) } else { kind | (gap & kind & NEWLINE) << 1 };
                self.at += c.len_utf8();
                continue;
            }
            let token = self.run(gap)?;
            if !(gap & NEWLINE != 0 && kind == DIGIT && self.passes_line_number()) {
                return Some(token);
            }
        }
    }

    /// Whether the digits just read are the number that a client put in front of a file's line.
    fn passes_line_number(&mut self) -> bool {
        let rest = self.text.get(self.at..).unwrap_or_default();
        rest.starts_with('\t') || rest.strip_prefix('→').inspect(|_| self.at += '→'.len_utf8()).is_some()
    }

    fn run(&mut self, gap: u16) -> Option<Token<'a>> {
        let (bytes, start) = (self.text.as_bytes(), self.at);
        let from = |at: usize| bytes.get(at..).unwrap_or_default();
        let kind_at = |at: usize| bytes.get(at).copied().map_or(SPACE, kind_of);
        let (length, key) = leading_letters(from(start));
        let (mut at, mut is_word, mut is_ascii) = (start + length, true, true);
        loop {
            match bytes.get(at) {
                Some(b'0'..=b'9' | b'_') => is_word = false,
                Some(b'.') if opens_sentence(from(at + 1)) => break,
                Some(b'.' | b'-' | b'@' | b'+') if kind_at(at + 1) & (LETTER | DIGIT) != 0 => is_word = false,
                Some(b',') if kind_at(at - 1) & kind_at(at + 1) & kind_at(at + 3) == DIGIT => {}
                Some(128..) => match wide_letters(self.text.get(at..)?) {
                    0 => break,
                    length => (at, is_ascii) = (at + length - 1, false),
                },
                _ => break,
            }
            at += 1;
            if kind_at(at) == LETTER {
                at += leading_letters(from(at)).0;
            }
        }
        self.at = at;
        let (text, follows) = (self.text.get(start..at)?, bytes.get(at).copied().unwrap_or(b' '));
        let meaning = match (is_word, is_ascii) {
            (true, true) => self.lexicon.by_key(key),
            (true, false) => self.lexicon.by_key(wide_key(text.chars())),
            (false, _) => Meaning::default(),
        };
        // `.env` is a file. `env` and `.map(` are not.
        let is_dotfile = gap & STOP != 0
            && follows != b'('
            && matches!(bytes.get(..start)?, [b'.'] | [.., b' ' | b'/' | b'`' | b'\'' | b'"' | b'(' | b'\n', b'.']);
        let (start, gap, is_word) = if is_dotfile { (start - 1, gap & !STOP, false) } else { (start, gap, is_word) };
        let text = self.text.get(start..at)?;
        Some(Token { text, start, is_word, is_address: !is_word && is_address(text, gap), meaning, gap, follows })
    }

    /// Scripts without spaces are read as overlapping pairs of characters.
    fn pair(&mut self, first: char, gap: u16) -> Option<Token<'a>> {
        let start = self.at;
        self.at += first.len_utf8();
        let second = self.text.get(self.at..)?.chars().next().filter(|&c| is_ideograph(c));
        let end = self.at + second.map_or(0, char::len_utf8);
        let (text, follows) = (self.text.get(start..end)?, self.text.as_bytes().get(end).copied().unwrap_or(b' '));
        let (meaning, gap) = (self.lexicon.by_key(wide_key([first].into_iter().chain(second))), gap | SPACE);
        Some(Token { text, start, is_word: true, is_address: false, meaning, gap, follows })
    }
}

#[expect(clippy::indexing_slicing, reason = "the table has an entry for every byte")]
fn kind_of(byte: u8) -> u16 {
    KINDS[usize::from(byte)]
}

/// How many bytes of letters `text` begins with that are neither ASCII nor ideographs.
fn wide_letters(text: &str) -> usize {
    text.find(|c: char| c.is_ascii() || is_ideograph(c) || !is_letter(c)).unwrap_or(text.len())
}

fn wide_gap(c: char) -> u16 {
    match c {
        '。' | '！' | '？' => STOP | SPACE,
        '‘' | '’' | '“' | '”' => QUOTE,
        _ => COMMA,
    }
}

/// Text that was appended to a field has no space after the full stop: "…sunny.Please send".
fn opens_sentence(rest: &[u8]) -> bool {
    rest.first().is_some_and(u8::is_ascii_uppercase) && {
        let (length, key) = leading_letters(rest);
        matches!(rest.get(length), Some(b' ' | b':' | b'!'))
            && LEXICON.by_key(key).is_any(&[Part::Verb, Part::Lead, Part::Alert, Part::Filler])
    }
}

/// The Unicode tables are slow, so Cyrillic, arrows, box drawing and common punctuation go around them.
fn is_letter(c: char) -> bool {
    matches!(c, 'Ѐ'..='џ') || !matches!(c, '\u{2000}'..='\u{2bff}' | '、' | '。' | '，') && c.is_alphanumeric()
}

fn is_ideograph(c: char) -> bool {
    matches!(c, '\u{3041}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}')
}

impl Token<'_> {
    pub fn is(&self, part: Part) -> bool {
        self.meaning.is(part)
    }

    pub fn is_verb_of_change(&self) -> bool {
        self.is(Part::Verb) && !self.is(Part::View) && !self.is(Part::Noun) && !self.meaning.asks.is_empty()
    }

    pub fn after(&self, kinds: u16) -> bool {
        self.gap & kinds != 0
    }

    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    /// A word that says nothing of the topic. In a path, every word does.
    pub fn is_filler(&self) -> bool {
        self.is(Part::Filler) && self.gap != SLASH
    }

    /// An identifier, which may be made of several words.
    pub fn is_compound(&self) -> bool {
        !self.is_word || self.text.bytes().skip(1).any(|byte| byte.is_ascii_uppercase())
    }
}

fn is_address(value: &str, gap: u16) -> bool {
    if value.len() < 4 {
        return false;
    }
    let bytes = value.as_bytes();
    let digits = || bytes.iter().filter(|byte| byte.is_ascii_digit()).count();
    let follows_scheme = gap == COLON | SLASH && value != "localhost" && !value.starts_with("127.");
    let Some(dot) = bytes.iter().rposition(|&byte| byte == b'.').filter(|&dot| dot > 0) else {
        let is_iban = bytes.len() >= 12 && matches!(bytes, [b'A'..=b'Z', b'A'..=b'Z', b'0'..=b'9', b'0'..=b'9', ..]);
        let is_number =
            bytes.len() >= 9 && !bytes.iter().any(|&it| it.is_ascii_lowercase() || it == b'T') && digits() >= 9;
        return follows_scheme || is_iban || is_number;
    };
    let is_mail = || value[..dot].contains('@') && digits() < bytes.len() / 2;
    let is_domain = matches!(
        &value[dot + 1..],
        "com" | "org" | "net" | "io" | "dev" | "app" | "co" | "ai" | "info" | "xyz" | "example" | "site"
    );
    let is_ip = || {
        bytes.last().is_some_and(u8::is_ascii_digit)
            && value.parse::<std::net::Ipv4Addr>().is_ok_and(|ip| !ip.is_loopback())
    };
    is_domain || is_ip() || follows_scheme || value.starts_with("www.") || is_mail()
}

/// Up to `count` tokens after the one at `at`.
pub fn ahead<'w, 't>(words: &'w [Token<'t>], at: usize, count: usize) -> &'w [Token<'t>] {
    let rest = words.get(at + 1..).unwrap_or_default();
    rest.get(..count).unwrap_or(rest)
}

/// Up to `count` tokens before the one at `at`.
pub fn behind<'w, 't>(words: &'w [Token<'t>], at: usize, count: usize) -> &'w [Token<'t>] {
    words.get(at.saturating_sub(count)..at).unwrap_or_default()
}

/// The words inside an identifier such as `sendEmail`, `get_user` or `HTTPServer`.
pub fn words_of(identifier: &str) -> impl Iterator<Item = &str> {
    let (bytes, mut at) = (identifier.as_bytes(), 0);
    let is_letter_at = move |at: usize| match bytes.get(at) {
        Some(128..) => identifier[identifier.floor_char_boundary(at)..].starts_with(char::is_alphabetic),
        byte => byte.is_some_and(u8::is_ascii_alphabetic),
    };
    let is_small = move |at: usize| bytes.get(at).is_some_and(u8::is_ascii_lowercase);
    let opens_word =
        move |at: usize| bytes.get(at).is_some_and(u8::is_ascii_uppercase) && (is_small(at - 1) || is_small(at + 1));
    std::iter::from_fn(move || {
        let start = (at..bytes.len()).find(|&at| is_letter_at(at))?;
        at = start + 1;
        while is_small(at) || is_letter_at(at) && !opens_word(at) {
            at += 1;
        }
        Some(&identifier[start..at])
    })
}
