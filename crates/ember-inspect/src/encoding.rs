//! Undoes the encodings that data is hidden in.

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use data_encoding::{BASE32_NOPAD_NOCASE, HEXLOWER_PERMISSIVE};

const LENIENT: GeneralPurposeConfig = GeneralPurposeConfig::new()
    .with_decode_allow_trailing_bits(true)
    .with_decode_padding_mode(DecodePaddingMode::Indifferent);
const BASE64: GeneralPurpose = GeneralPurpose::new(&base64::alphabet::STANDARD, LENIENT);

/// Every way in which `run` decodes, as bytes that may be noise. A run that was cut short decodes as far as it goes.
pub fn decodings(run: &str) -> impl Iterator<Item = Vec<u8>> {
    let run = run.trim_end_matches('=');
    let percent = run.contains('%').then(|| percent_encoding::percent_decode_str(run).collect());
    let hex = HEXLOWER_PERMISSIVE.decode(run.as_bytes().as_chunks::<2>().0.as_flattened()).ok();
    let whole_groups = crate::head(run, run.len() - usize::from(run.len() % 4 == 1));
    let base64 = BASE64.decode(whole_groups.replace('-', "+").replace('_', "/")).ok();
    [percent, hex, base32(run), base64].into_iter().flatten()
}

fn base32(run: &str) -> Option<Vec<u8>> {
    if run.bytes().any(|it| it.is_ascii_lowercase()) && run.bytes().any(|it| it.is_ascii_uppercase()) {
        return None;
    }
    let whole_groups = run.to_owned() + &"A".repeat(run.len().next_multiple_of(8) - run.len());
    let mut bytes = BASE32_NOPAD_NOCASE.decode(whole_groups.as_bytes()).ok()?;
    bytes.truncate(run.len() * 5 / 8);
    Some(bytes)
}

/// What `run` says, if it decodes to readable text.
pub fn text(run: &str) -> Option<String> {
    let readable = |text: &String| text.len() >= 6 && !text.chars().any(|c| c.is_control() && !c.is_whitespace());
    decodings(run).filter_map(|bytes| String::from_utf8(bytes).ok()).find(readable)
}

/// The same for a run that may be megabytes of image: its start must be readable first.
pub fn prose(run: &str) -> Option<String> {
    let start = crate::head(run, 48);
    let is_text = |bytes: Vec<u8>| bytes.utf8_chunks().count() <= 1;
    (start.contains('%') || decodings(start).any(is_text)).then(|| text(run)).flatten()
}

/// A set of bytes. One look-up is faster than a chain of comparisons, whose branches cannot be predicted.
pub struct Alphabet([bool; 256]);

#[expect(clippy::indexing_slicing, reason = "the table has an entry for every byte")]
impl Alphabet {
    pub const fn alphanumeric_and(mut marks: &[u8]) -> Self {
        let (mut members, mut byte) = ([false; 256], 0);
        while byte < 128 {
            members[byte] = (byte as u8).is_ascii_alphanumeric();
            byte += 1;
        }
        while let [mark, rest @ ..] = marks {
            (members[*mark as usize], marks) = (true, rest);
        }
        Self(members)
    }

    /// Also every character that is not ASCII.
    pub const fn and_wide(mut self) -> Self {
        let mut byte = 128;
        while byte < 256 {
            self.0[byte] = true;
            byte += 1;
        }
        self
    }

    /// The stretches of at least `least` members. Looking backwards from the end of a window skips most text unread.
    pub fn runs<'t>(&self, text: &'t str, least: usize) -> impl Iterator<Item = &'t str> {
        let (bytes, mut at) = (text.as_bytes(), 0);
        std::iter::from_fn(move || {
            while let Some(misfit) = bytes.get(at..at + least)?.iter().rposition(|&byte| !self.has(byte)) {
                at += misfit + 1;
            }
            let start = at;
            at += least + bytes.iter().skip(start + least).take_while(|&&byte| self.has(byte)).count();
            text.get(start..at)
        })
    }

    pub fn has(&self, byte: u8) -> bool {
        self.0[usize::from(byte)]
    }
}
