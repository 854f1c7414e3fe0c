//! A map from fingerprints to numbers, in a file of bounded size that processes share and none has to load.
//!
//! A key belongs to one bucket, and a full bucket forgets its oldest entry. There is no lock: two processes that
//! write one bucket within the same microseconds lose one entry, as a full bucket would.

use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use super::files;

const BUCKETS: u64 = 1 << 14;
const BUCKET_ENTRIES: usize = 16;
const CAPACITY: usize = BUCKETS as usize * BUCKET_ENTRIES;

/// Key and value, newest first. A key of zero marks a free entry.
type Bucket = [[[u8; 8]; 2]; BUCKET_ENTRIES];

pub struct Table {
    path: PathBuf,
    file: Option<File>,
    /// What the disk would not take. The logs fail with it, and report that.
    unsaved: HashMap<u64, u64>,
}

impl Table {
    pub fn new(path: PathBuf) -> Self {
        Self { path, file: None, unsaved: HashMap::new() }
    }

    /// Lets go of a file that was deleted.
    pub fn reopen(&mut self) {
        self.file = None;
    }

    pub fn get(&mut self, key: u64) -> Option<u64> {
        self.unsaved.get(&key).copied().or_else(|| {
            let entry = self.read(key).ok()?.into_iter().find(|entry| entry[0] == stored(key))?;
            Some(u64::from_le_bytes(entry[1]))
        })
    }

    pub fn set(&mut self, key: u64, value: u64) {
        self.unsaved.remove(&key);
        if self.write(key, value).is_err() && self.unsaved.len() < CAPACITY {
            self.unsaved.insert(key, value);
        }
    }

    fn write(&mut self, key: u64, value: u64) -> io::Result<()> {
        let mut bucket = self.read(key)?;
        let replaced = bucket.iter().position(|entry| entry[0] == stored(key)).unwrap_or(BUCKET_ENTRIES - 1);
        bucket[..=replaced].rotate_right(1);
        bucket[0] = [stored(key), value.to_le_bytes()];
        self.file()?.write_all_at(bucket.as_flattened().as_flattened(), offset(key))
    }

    fn read(&mut self, key: u64) -> io::Result<Bucket> {
        let mut bucket = Bucket::default();
        // A short read is a bucket past the end of the file, which is empty.
        self.file()?.read_at(bucket.as_flattened_mut().as_flattened_mut(), offset(key))?;
        Ok(bucket)
    }

    fn file(&mut self) -> io::Result<&File> {
        let file = self.file.take().map_or_else(|| files::open(&self.path).or_else(|_| File::open(&self.path)), Ok)?;
        Ok(self.file.insert(file))
    }
}

fn stored(key: u64) -> [u8; 8] {
    key.max(1).to_le_bytes()
}

fn offset(key: u64) -> u64 {
    key % BUCKETS * size_of::<Bucket>() as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_bucket_forgets_its_oldest_entry_and_another_process_sees_the_rest() {
        let folder = tempfile::tempdir().unwrap();
        let mut table = Table::new(folder.path().join("table"));
        let keys: Vec<_> = (0..=BUCKET_ENTRIES as u64).map(|n| 7 + n * BUCKETS).collect();
        keys.iter().for_each(|&key| table.set(key, key + 1));
        table.set(keys[5], 0);
        let mut other = Table::new(folder.path().join("table"));
        assert_eq!([0, 1, 5, 16].map(|n| other.get(keys[n])), [None, Some(keys[1] + 1), Some(0), Some(keys[16] + 1)]);
        assert_eq!(other.get(8), None);
    }

    #[test]
    fn it_works_without_a_disk() {
        let mut table = Table::new("/dev/null/table".into());
        table.set(1, 2);
        assert_eq!(table.get(1), Some(2));
    }
}
