//! The fingerprints of all that a session has taken in, most of them in a form that loads at once.

use std::collections::HashSet;

use data_encoding::BASE64;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

#[derive(Default)]
pub struct Seen {
    recent: HashSet<u64>,
    settled: Vec<Batch>,
}

impl Seen {
    pub fn contains(&self, key: &u64) -> bool {
        self.recent.contains(key) || self.settled.iter().rev().any(|batch| batch.0.binary_search(key).is_ok())
    }

    pub fn insert(&mut self, key: u64) {
        self.recent.insert(key);
    }

    pub fn extend(&mut self, batch: Batch) {
        self.settled.push(batch);
    }
}

/// Sorted fingerprints, stored as one string.
#[derive(Clone, Debug)]
pub struct Batch(Vec<u64>);

impl Batch {
    pub fn new(mut keys: Vec<u64>) -> Self {
        keys.sort_unstable();
        keys.dedup();
        Self(keys)
    }

    pub fn keys(&self) -> &[u64] {
        &self.0
    }
}

impl Serialize for Batch {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let bytes: Vec<_> = self.0.iter().flat_map(|key| key.to_le_bytes()).collect();
        serializer.serialize_str(&BASE64.encode(&bytes))
    }
}

impl<'de> Deserialize<'de> for Batch {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = <&str>::deserialize(deserializer)?;
        let bytes = BASE64.decode(text.as_bytes()).map_err(D::Error::custom)?;
        Ok(Self(bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect()))
    }
}
