//! The calls that a session's user has been asked about. Each hook is a process of its own, so they are kept on disk.

use std::path::PathBuf;

use crate::store::{DataDir, digest, files};

pub struct Questions(PathBuf);

impl Questions {
    pub fn of(data_dir: &DataDir, session_id: &str) -> Self {
        Self(data_dir.state_file("questions").join(format!("{:016x}", digest(session_id))))
    }

    pub fn open(&self, call_id: &str, finding_id: &str) -> anyhow::Result<()> {
        files::replace(&self.file(call_id), finding_id.as_bytes())
    }

    /// The finding that the user was asked about. Of several callers, one gets it.
    pub fn close(&self, call_id: &str) -> Option<String> {
        let file = self.file(call_id);
        let finding_id = std::fs::read_to_string(&file).ok()?;
        std::fs::remove_file(file).ok().map(|()| finding_id)
    }

    /// No client tells a hook of a "no", so those questions stay until the session ends.
    pub fn close_all(&self) {
        let _ = std::fs::remove_dir_all(&self.0);
    }

    fn file(&self, call_id: &str) -> PathBuf {
        self.0.join(format!("{:016x}", digest(call_id)))
    }
}
