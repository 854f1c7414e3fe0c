//! A session's state file: what is needed to judge on in another process. It is also the session's lock.

mod file;
mod line;

use std::fs::{File, Metadata, TryLockError};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
pub use file::{Change, StateFile};
pub use line::Line;

use super::files::{self, Lines};

const HEADER: &str = "ember-agent state 1\n";
const ANY_HEADER: &str = "ember-agent state ";
const LOCK_POLL: Duration = Duration::from_micros(250);

/// Offers `take` the lines from `offset` on, and moves `offset` past those it takes. Returns whether it took all.
pub fn read(path: &Path, offset: &mut u64, take: &mut dyn FnMut(Line<'_>) -> bool) -> anyhow::Result<bool> {
    let mut lines = Lines::open(path, *offset)?;
    while let Some(line) = lines.next_line().with_context(|| files::cannot("read", path))? {
        let line = str::from_utf8(line).unwrap_or_default();
        if let Some(Ok(format)) = line.strip_prefix(ANY_HEADER).map(str::parse::<u32>) {
            ensure!(format == 1, "`{}` was written by a newer ember-agent; upgrade this one", path.display());
        } else if !take(Line::parse(line)) {
            return Ok(false);
        }
        *offset = lines.offset;
    }
    Ok(true)
}

/// The open, locked file, or `None` if another holder outlasts `patience`.
pub fn lock(path: &Path, patience: Duration) -> io::Result<Option<(File, Metadata)>> {
    let deadline = Instant::now() + patience;
    let mut file = files::open(path)?;
    loop {
        match file.try_lock() {
            Ok(()) => match file.metadata()? {
                // Pruned or replaced while we waited.
                metadata if metadata.nlink() == 0 && Instant::now() < deadline => file = files::open(path)?,
                metadata => return Ok(Some((file, metadata))),
            },
            Err(TryLockError::WouldBlock) if Instant::now() < deadline => std::thread::sleep(LOCK_POLL),
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(error)) => return Err(error),
        }
    }
}
