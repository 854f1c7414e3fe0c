//! Where each transcript was left off. Losing a bookmark costs only time: what is read twice is recorded once.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::transcript::{Position, Transcript};
use crate::record::Observer;
use crate::store::{DataDir, digest, files};

/// A bookmark of version 1 has no counterpart in the session's state, so its transcript is read once more.
const VERSION: u32 = 2;
const CHECKED_BYTES: u64 = 1024;

/// One observer's bookmarks.
pub struct Bookmarks {
    folder: PathBuf,
    suffix: &'static str,
}

#[derive(Serialize, Deserialize)]
struct Bookmark {
    version: u32,
    path: PathBuf,
    position: Position,
    /// Of the bytes just before the position. It differs once the file is replaced or cut short.
    check: u64,
}

impl Bookmarks {
    pub fn new(data_dir: &DataDir, observer: Observer) -> Self {
        let suffix = if observer == Observer::Hook { "hook" } else { "watcher" };
        Self { folder: data_dir.state_file("bookmarks"), suffix }
    }

    /// The transcript at its bookmark, or at its start if it has none that still fits.
    pub fn open(&self, path: &Path) -> io::Result<Transcript> {
        let mut transcript = Transcript::open(path)?;
        let fits = |mark: &Bookmark| check(path, mark.position).is_ok_and(|check| check == mark.check);
        if let Some(mark) = load(&self.file(path)).filter(fits) {
            transcript.resume(mark.position)?;
        }
        Ok(transcript)
    }

    pub fn save(&self, transcript: &Transcript) -> anyhow::Result<()> {
        let (path, position) = (transcript.path.clone(), transcript.position);
        let mark = Bookmark { version: VERSION, check: check(&path, position)?, path, position };
        // The position is the old file's, and would pass over the start of the new one.
        if transcript.is_replaced() {
            return Ok(());
        }
        files::replace(&self.file(&mark.path), &serde_json::to_vec(&mark)?)
    }

    /// The transcripts that have changed since they were last read. Forgets those that the client has deleted.
    pub fn unfinished(&self) -> Vec<PathBuf> {
        let mut found = Vec::new();
        for file in std::fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
            let Some(mark) = load(&file) else { continue };
            match mark.path.metadata() {
                Ok(now) if now.len() != mark.position.bytes && file == self.file(&mark.path) => found.push(mark.path),
                Err(error) if error.kind() == io::ErrorKind::NotFound => drop(std::fs::remove_file(file)),
                _ => {}
            }
        }
        found
    }

    fn file(&self, transcript: &Path) -> PathBuf {
        self.folder.join(format!("{:016x}.{}", digest(&transcript.to_string_lossy()), self.suffix))
    }
}

fn load(file: &Path) -> Option<Bookmark> {
    serde_json::from_slice(&std::fs::read(file).ok()?).ok().filter(|mark: &Bookmark| mark.version == VERSION)
}

fn check(path: &Path, position: Position) -> io::Result<u64> {
    let start = position.bytes.saturating_sub(CHECKED_BYTES);
    let mut bytes = vec![0; (position.bytes - start) as usize];
    File::open(path)?.read_exact_at(&mut bytes, start)?;
    Ok(digest(&String::from_utf8_lossy(&bytes)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_is_replaced_before_the_bookmark_is_saved_is_read_from_its_start() {
        let folder = tempfile::tempdir().unwrap();
        let [path, new] = ["a.jsonl", "new"].map(|name| folder.path().join(name));
        let bookmarks = Bookmarks::new(&DataDir::locate(Some(folder.path().join("data"))).unwrap(), Observer::Watcher);
        std::fs::write(&path, "{}\n").unwrap();
        let mut transcript = bookmarks.open(&path).unwrap();
        transcript.position = Position { bytes: 3, lines: 1 };
        std::fs::write(&new, "{ }\n").unwrap();
        std::fs::rename(&new, &path).unwrap();
        bookmarks.save(&transcript).unwrap();
        assert_eq!(bookmarks.open(&path).unwrap().position, Position::default());
    }
}
