//! Tables whose keys are keyed fingerprints already, so that nobody can choose them and they need no second hash.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasherDefault, Hasher};

pub type KeyedMap<K, V> = HashMap<K, V, BuildHasherDefault<Spread>>;
pub type KeyedSet<K> = HashSet<K, BuildHasherDefault<Spread>>;

/// Spreads a key over all 64 bits.
#[derive(Default)]
pub struct Spread(u64);

impl Hasher for Spread {
    fn write_u64(&mut self, key: u64) {
        self.0 = (self.0 ^ key).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }

    fn write_u32(&mut self, key: u32) {
        self.write_u64(key.into());
    }

    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u64(byte.into()));
    }

    fn finish(&self) -> u64 {
        self.0
    }
}
