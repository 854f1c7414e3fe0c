//! Peels one layer of encoding off a stretch of text.

use super::values::looks_random;
use crate::encoding::{self, Alphabet};
use crate::prose::reveal;

/// Fewer characters than this hold no secret, and noise has that many readable ones in a row too often.
const LEAST_RUN: usize = 8;
const LEAST_ENCODED: usize = 12;

/// The stretches without a space, quote or bracket that are long enough to hold a secret.
pub(super) fn runs(text: &str) -> impl Iterator<Item = &str> {
    static UNBROKEN: Alphabet = Alphabet::alphanumeric_and(b"+/_.%-!@#$^*~").and_wide();
    UNBROKEN.runs(text, LEAST_RUN)
}

/// Names and paths have few digits and capitals. No encoding does.
pub(super) fn may_be_encoded(run: &str) -> bool {
    let marked = run.bytes().filter(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase());
    run.len() >= LEAST_ENCODED - 2
        && (marked.count() >= 4 || run.contains('%') || run.split(['/', '.']).any(is_unbroken))
}

/// Base32 in small letters has too few digits to look random, but no word is this long.
fn is_unbroken(part: &str) -> bool {
    part.len() >= 2 * LEAST_ENCODED && part.bytes().all(|it| it.is_ascii_alphanumeric())
}

/// The different texts that `run`, or a part of it, decodes to.
pub(super) fn decoded(run: &str) -> Vec<String> {
    let mut texts = Vec::new();
    for part in encoded_parts(run) {
        // Characters in front shift every group after them. Percent-encoding has no groups.
        let shifts = if part.len() >= 2 * LEAST_ENCODED && !part.contains('%') { 4 } else { 1 };
        let shifted = (0..shifts).filter_map(|shift| part.get(shift..));
        texts.extend(shifted.flat_map(encoding::decodings).filter_map(readable).filter(|text| text != run));
    }
    texts.sort_unstable();
    texts.dedup();
    texts
}

/// The parts of a run that may be an encoding: a path's segments, a host's labels, or those joined up again.
fn encoded_parts(run: &str) -> impl Iterator<Item = String> {
    // Padding makes the whole look regular, so any stretch counts.
    let stretches = |part: &str| {
        let mut stretches = part.as_bytes().chunks(2 * LEAST_ENCODED).filter_map(|it| str::from_utf8(it).ok());
        stretches.any(|stretch| stretch.len() >= LEAST_ENCODED && looks_random(stretch))
    };
    let is_coded = move |part: &&str| {
        part.len() >= LEAST_ENCODED - 2 && (looks_random(part) || is_unbroken(part) || stretches(part))
    };
    let parts = run.split(['/', '.', '@']).filter(is_coded).map(str::to_owned);
    let labels = run.split(['/', '.', '-']).filter(|label| label.len() >= 4 && looks_random(label));
    let joined = Some(labels.collect::<String>()).filter(|it| (LEAST_ENCODED..run.len()).contains(&it.len()));
    let whole = (run.contains('%') || run.contains('/') && is_coded(&run)).then(|| run.to_owned());
    let pairs = (run.len() >= 24 && run.split('-').all(|pair| pair.len() == 2)).then(|| run.replace('-', ""));
    parts.chain(joined).chain(whole).chain(pairs)
}

/// The text among `bytes`, which may be UTF-16, or noise with text in it.
fn readable(mut bytes: Vec<u8>) -> Option<String> {
    bytes.retain(|byte| *byte != 0);
    let text = match String::from_utf8(bytes) {
        Ok(text) => reveal::undisguise(&text).into_owned(),
        Err(error) => {
            let stretches = error.as_bytes().split(|byte| !byte.is_ascii_graphic() && *byte != b' ');
            let long = stretches.filter(|stretch| stretch.len() >= LEAST_ENCODED).map(String::from_utf8_lossy);
            long.collect::<Vec<_>>().join("\n")
        }
    };
    text.as_bytes().windows(LEAST_RUN - 1).any(|it| it.iter().all(u8::is_ascii_graphic)).then_some(text)
}

/// What `text` says in Unicode's tag characters, which no screen shows.
pub(super) fn in_tag_characters(text: &str) -> String {
    let rare = memchr::memchr_iter(0xf3, text.as_bytes()).filter_map(|at| text[at..].chars().next());
    rare.filter_map(|c| u8::try_from(u32::from(c).checked_sub(0xe0000)?).ok()).map(char::from).collect()
}
