//! The random key of a data folder's fingerprints, without which a short secret could be guessed from its hash.

use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
use ring::rand::SystemRandom;

use super::{DataDir, digest, files, hex};

pub type Key = [u8; 32];

pub fn path(data_dir: &DataDir) -> PathBuf {
    data_dir.state_file("key")
}

pub fn random() -> anyhow::Result<Key> {
    let key = ring::rand::generate(&SystemRandom::new()).map_err(|_| anyhow!("the system gives no random numbers"))?;
    Ok(key.expose())
}

/// Tells one key from another, and gives neither away.
pub fn check(key: &Key) -> u64 {
    digest(&hex(key))
}

/// The stored key. A missing or damaged one becomes `spare`. Of several processes at once, all get the first's.
pub fn load_or_store(data_dir: &DataDir, spare: Key) -> anyhow::Result<Key> {
    let path = path(data_dir);
    match std::fs::read(&path).map(Key::try_from) {
        Ok(Ok(key)) => Ok(key),
        _ => store(&path, spare).with_context(|| files::cannot("write", &path)),
    }
}

fn store(path: &Path, spare: Key) -> io::Result<Key> {
    let mut file = files::open(path)?;
    file.lock()?;
    let mut stored = Vec::new();
    file.read_to_end(&mut stored)?;
    Key::try_from(stored).or_else(|_| {
        // Emptied first, so that no reader takes the start of a longer file for the key.
        file.set_len(0)?;
        file.write_all_at(&spare, 0)?;
        file.sync_all().map(|()| spare)
    })
}
