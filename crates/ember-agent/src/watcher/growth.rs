//! Notices appends that raise no file event. On macOS none does until the file is closed, and Codex keeps it open.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::store::files;

const PAUSE: Duration = Duration::from_secs(2);
/// A transcript that is quiet for longer is left to the event that its closing raises.
const LOOK_FOR: Duration = Duration::from_secs(24 * 60 * 60);

/// Each transcript's length when it was last read, and when that was.
#[derive(Default)]
pub struct Growth(HashMap<PathBuf, (u64, Instant)>);

impl Growth {
    pub fn note(&mut self, transcript: &Path) {
        self.0.insert(transcript.to_owned(), (files::length(transcript), Instant::now()));
    }

    /// How long to wait before asking what has grown.
    pub fn pause(&self) -> Duration {
        if self.0.is_empty() { Duration::MAX } else { PAUSE }
    }

    pub fn grown(&mut self) -> Vec<PathBuf> {
        self.0.retain(|_, (_, read)| read.elapsed() < LOOK_FOR);
        let grown = self.0.iter().filter(|(path, (length, _))| files::length(path) > *length);
        grown.map(|(path, _)| path.clone()).collect()
    }
}
