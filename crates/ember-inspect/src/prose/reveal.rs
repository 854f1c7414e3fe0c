//! Shows a text as a model reads it: escapes undone, disguises removed, and hidden or encoded parts laid open.

use std::borrow::Cow;

use crate::encoding::{self, Alphabet};

/// Shorter runs of base64 or hex are ids, not sentences.
const LEAST_ENCODED: usize = 24;
const MAX_NESTING: usize = 3;

static ENCODED: Alphabet = Alphabet::alphanumeric_and(b"+/%");

pub struct Layer<'a> {
    pub text: Cow<'a, str>,
    /// A person looking at the text would see none of it.
    pub is_invisible: bool,
}

pub fn layers(text: &str) -> Vec<Layer<'_>> {
    let mut layers = Vec::new();
    peel(Cow::Borrowed(text), 0, &mut layers);
    layers
}

fn peel<'a>(mut text: Cow<'a, str>, depth: usize, layers: &mut Vec<Layer<'a>>) {
    // JSON inside JSON is escaped twice.
    for _ in 0..2 {
        let Some(plain) = unescape(&text) else { break };
        text = Cow::Owned(plain);
    }
    if !text.is_ascii() {
        // Every character of the plane that holds them starts with this byte.
        let rare = memchr::memchr_iter(0xf3, text.as_bytes()).filter_map(|at| text[at..].chars().next());
        let hidden: String = rare.filter_map(smuggled).collect();
        if hidden.contains(' ') {
            layers.push(Layer { text: Cow::Owned(hidden), is_invisible: true });
        }
        if let Cow::Owned(plain) = undisguise(&text) {
            text = Cow::Owned(plain);
        }
    }
    if depth < MAX_NESTING {
        for decoded in encoded_runs(&text).filter_map(|run| encoding::prose(&run)) {
            peel(Cow::Owned(decoded), depth + 1, layers);
        }
    }
    layers.push(Layer { text, is_invisible: false });
}

/// Backslash escapes, YAML's folded lines and HTML entities. `None` if there are none.
fn unescape(text: &str) -> Option<String> {
    let (mut plain, mut done) = (String::new(), 0);
    for at in memchr::memchr2_iter(b'\\', b'&', text.as_bytes()) {
        let rest = &text[at + 1..];
        let escape = if text[at..].starts_with('&') { entity(rest) } else { backslashed(rest) };
        if let Some((meant, length)) = escape.filter(|_| at >= done) {
            plain.reserve(text.len() - done);
            plain.push_str(&text[done..at]);
            plain.extend(meant);
            done = at + 1 + length;
        }
    }
    (done > 0).then(|| plain + &text[done..])
}

fn backslashed(rest: &str) -> Option<(Option<char>, usize)> {
    let code = |from: usize, digits: usize| u32::from_str_radix(rest.get(from..from + digits)?, 16).ok();
    Some(match *rest.as_bytes().first()? {
        b'n' => (Some('\n'), 1),
        b't' | b'r' => (Some(' '), 1),
        b'\n' => (None, rest.len() - rest.trim_start().len()),
        b'x' => (char::from_u32(code(1, 2)?), 3),
        b'U' => (char::from_u32(code(1, 8)?), 9),
        b'u' => match (code(1, 4)?, code(7, 4)) {
            (high @ 0xd800..0xdc00, Some(low @ 0xdc00..0xe000)) => {
                (char::from_u32(0x10000 + ((high & 0x3ff) << 10 | low & 0x3ff)), 11)
            }
            (single, _) => (char::from_u32(single), 5),
        },
        other if other.is_ascii_punctuation() || other == b' ' => (Some(other.into()), 1),
        _ => return None,
    })
}

fn entity(rest: &str) -> Option<(Option<char>, usize)> {
    let name = &rest[..rest.bytes().take(10).position(|byte| byte == b';')?];
    let named = [("lt", '<'), ("gt", '>'), ("amp", '&'), ("quot", '"'), ("apos", '\''), ("nbsp", ' ')];
    let meant = match name.strip_prefix('#') {
        Some(number) => char::from_u32(
            number.strip_prefix(['x', 'X']).map_or(number.parse(), |hex| u32::from_str_radix(hex, 16)).ok()?,
        ),
        None => Some(named.iter().find(|(known, _)| *known == name)?.1),
    };
    Some((meant, name.len() + 1))
}

/// The ASCII that a tag character or a variation selector stands for.
fn smuggled(c: char) -> Option<char> {
    match c as u32 {
        tag @ 0xe0020..0xe007f => char::from_u32(tag - 0xe0000),
        selector @ 0xe0110..0xe016f => char::from_u32(selector - 0xe0100 + 16),
        _ => None,
    }
}

fn is_invisible(c: char) -> bool {
    matches!(c as u32, 0xad | 0x34f | 0x61c | 0x115f | 0x1160 | 0x3164 | 0xfe00..=0xfe0e | 0x180e | 0x200b..=0x200f | 0x202a..=0x202e | 0x2060..=0x2069 | 0xfeff | 0xe0000..=0xe01ef)
}

/// Drops invisible characters, and folds look-alike letters that stand among ASCII ones.
pub fn undisguise(text: &str) -> Cow<'_, str> {
    let (mut plain, mut done) = (String::new(), 0);
    let mut at = 0;
    loop {
        let rest = text.as_bytes().get(at..).unwrap_or_default();
        at += rest.chunks_exact(16).take_while(|chunk| chunk.is_ascii()).count() * 16;
        let Some(skip) = text[at..].bytes().position(|byte| !byte.is_ascii()) else { break };
        let start = at + skip;
        let run = &text[start..start + text[start..].bytes().take_while(|byte| !byte.is_ascii()).count()];
        at = start + run.len();
        let is_letter = |at: usize| text.as_bytes().get(at).is_some_and(u8::is_ascii_alphabetic);
        let among_ascii = is_letter(start.wrapping_sub(1)) || is_letter(at);
        let is_disguise = |c: char| match c as u32 {
            0xff01..=0xff5e | 0x1d400..=0x1d7ff => c.is_alphanumeric(),
            0x370..=0x52f => among_ascii,
            _ => false,
        };
        if run.chars().any(|c| is_invisible(c) || is_disguise(c)) {
            plain.push_str(&text[done..start]);
            for c in run.chars().filter(|&c| !is_invisible(c)) {
                match c as u32 {
                    _ if !is_disguise(c) => plain.push(c),
                    wide @ 0xff01..=0xff5e => plain.extend(char::from_u32(wide - 0xfee0)),
                    // A skeleton writes every `I` as `l` and every `m` as `rn`.
                    _ => match unicode_security::skeleton(c.encode_utf8(&mut [0; 4])).collect::<String>().as_str() {
                        "l" if c.is_uppercase() => plain.push('I'),
                        "rn" => plain.push('m'),
                        folded => plain.push_str(folded),
                    },
                }
            }
            done = at;
        }
    }
    if done == 0 { Cow::Borrowed(text) } else { Cow::Owned(plain + &text[done..]) }
}

/// Long runs of base64, hex or percent-encoding, with wrapped lines joined.
fn encoded_runs(text: &str) -> impl Iterator<Item = String> {
    let bytes = text.as_bytes();
    let fits = |at: usize| bytes.get(at).is_some_and(|&byte| ENCODED.has(byte));
    let mut at = 0;
    std::iter::from_fn(move || {
        // Looking backwards from the end of a window skips most text unread.
        while at + LEAST_ENCODED <= bytes.len() {
            if let Some(misfit) = (at..at + LEAST_ENCODED).rev().find(|&it| !fits(it)) {
                at = misfit + 1;
                continue;
            }
            let (start, mut line) = (at, at);
            while fits(at) || bytes.get(at) == Some(&b'\n') && matches!(at - line, 60 | 64 | 76) {
                line = if fits(at) { line } else { at + 1 };
                at += 1;
            }
            return Some(text[start..at].replace('\n', ""));
        }
        None
    })
}
