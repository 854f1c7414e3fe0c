//! The latest requests, each with the [`Reader`] that has read it. Losing one costs a full parse and nothing else.

use std::sync::Mutex;
use std::time::Instant;

use bytes::Bytes;
use ember_wire::api::{Caller, Reader};

use super::limits::{MAX_CACHED_AGE, MAX_CACHED_BYTES, MAX_CACHED_PER_CALLER, MAX_CACHED_REQUESTS};
use crate::threads::lock;

/// The most recent comes last.
#[derive(Default)]
pub struct Cache(Mutex<Vec<Entry>>);

struct Entry {
    /// As far as the headers tell, which is all that is known when the next request begins.
    announced: Caller,
    caller: Caller,
    body: Bytes,
    reader: Reader,
    size: usize,
    stored: Instant,
}

impl Cache {
    /// The bodies that a request from `announced` may continue.
    pub fn bodies(&self, announced: &Caller) -> Vec<Bytes> {
        let entries = lock(&self.0);
        entries.iter().filter(|entry| entry.announced == *announced).map(|entry| entry.body.clone()).collect()
    }

    /// Removes one of [`Self::bodies`] and gives its reader, unless another request came first.
    pub fn take(&self, body: &Bytes) -> Option<Reader> {
        let mut entries = lock(&self.0);
        let at = entries.iter().position(|entry| entry.body.as_ptr_range() == body.as_ptr_range())?;
        Some(entries.remove(at).reader)
    }

    pub fn store(&self, announced: Caller, caller: Caller, body: Bytes, reader: Reader) {
        let size = body.len() + reader.held_bytes();
        let mut entries = lock(&self.0);
        let siblings: Vec<usize> = (0..entries.len()).filter(|&at| entries[at].caller == caller).collect();
        let mut evicted = Vec::new();
        if siblings.len() >= MAX_CACHED_PER_CALLER {
            evicted.push(entries.remove(siblings[0]));
        }
        entries.push(Entry { announced, caller, body, reader, size, stored: Instant::now() });
        let mut total: usize = entries.iter().map(|entry| entry.size).sum();
        while entries.len() > MAX_CACHED_REQUESTS || total > MAX_CACHED_BYTES {
            total -= entries[0].size;
            evicted.push(entries.remove(0));
        }
        drop(entries);
        evicted.into_iter().for_each(Entry::release);
    }

    /// Frees what has not been continued for a while.
    pub fn sweep(&self) {
        lock(&self.0).extract_if(.., |entry| entry.stored.elapsed() > MAX_CACHED_AGE).for_each(Entry::release);
    }
}

impl Entry {
    /// Once glibc has freed a large block, it keeps all later ones of that size on its heap and seldom gives them
    /// back. Shrinking returns the pages without teaching it that.
    fn release(self) {
        if self.body.is_unique() {
            let mut bytes = Vec::from(self.body);
            bytes.clear();
            bytes.shrink_to(1);
        }
    }
}
