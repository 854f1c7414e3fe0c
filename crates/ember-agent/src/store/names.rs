//! Session ids come from clients, so they are encoded before they name a file.

use std::path::{Path, PathBuf};

use ring::digest::SHA256;

pub const LOG: &str = ".jsonl";
pub const SUMMARY: &str = ".summary.json";

/// Leaves room for a hash and a suffix within the 255 bytes of a file name.
const MAX_PLAIN: usize = 160;

/// Different ids give different stems, also where the file system ignores case.
pub fn stem(session_id: &str) -> String {
    let mut stem = String::new();
    for (index, byte) in session_id.bytes().enumerate().take(MAX_PLAIN + 1) {
        match byte {
            b'a'..=b'z' | b'0'..=b'9' | b'_' => stem.push(byte.into()),
            b'-' | b'.' if index > 0 => stem.push(byte.into()),
            _ => stem.push_str(&format!("%{byte:02X}")),
        }
    }
    if stem.is_empty() || stem.len() > MAX_PLAIN {
        stem.truncate(MAX_PLAIN);
        stem = format!("{stem}~{}", hex(ring::digest::digest(&SHA256, session_id.as_bytes()).as_ref()));
    }
    stem
}

pub fn summary_of(event_log: &Path) -> PathBuf {
    event_log.with_extension(&SUMMARY[1..])
}

pub fn digest(session_id: &str) -> u64 {
    let hash = ring::digest::digest(&SHA256, session_id.as_bytes());
    hash.as_ref().iter().take(8).fold(0, |number, &byte| number << 8 | u64::from(byte))
}

pub fn hex(bytes: &[u8]) -> String {
    data_encoding::HEXLOWER.encode(bytes)
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn usual_ids_name_their_files() {
        assert_eq!(stem("0b5e2a1c-77aa-4c1e-9d2f-0123456789ab"), "0b5e2a1c-77aa-4c1e-9d2f-0123456789ab");
    }

    #[test]
    fn any_id_gives_one_harmless_name_of_its_own() {
        let pieces =
            ["", ".", "..", "/", "-", "%", "%2F", "~", "a", "A", "é", "\0", "\n", &"x".repeat(159), &"/".repeat(300)];
        let ids: HashSet<_> =
            pieces.iter().flat_map(|a| pieces.iter().flat_map(move |b| pieces.map(|c| [a, b, c].concat()))).collect();
        let stems: HashSet<_> = ids.iter().map(|id| stem(id).to_lowercase()).collect();
        assert_eq!(stems.len(), ids.len());
        for stem in stems {
            assert!(!stem.starts_with(['.', '-']) && stem.len() + SUMMARY.len() <= 255, "{stem}");
            assert!(stem.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-%~".contains(&byte)), "{stem}");
        }
    }
}
