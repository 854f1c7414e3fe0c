//! Names for texts that stay the same in every run and release.

use std::hash::Hasher;

use siphasher::sip::SipHasher24;

/// Anchors and session ids made from this are stored, so the algorithm must never change.
pub fn digest(seed: u64, parts: &[&str]) -> u64 {
    let mut hasher = SipHasher24::new_with_keys(seed, 0);
    for part in parts {
        hasher.write(part.as_bytes());
        // Never occurs in UTF-8.
        hasher.write(&[0xff]);
    }
    hasher.finish()
}
