//! Things that went wrong with the monitor itself. Each is said once, and listed for as long as it lasts.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use crate::terminal;
use crate::threads::{Worker, lock};

const MAX_LISTED: usize = 50;
const PRINT_PATIENCE: Duration = Duration::from_secs(1);

/// Problems with one topic count as one, so a full disk is not reported for every file.
pub mod topic {
    pub const APPROVALS: &str = "approvals";
    pub const BASELINE: &str = "baseline";
    pub const COLLECTOR: &str = "collector";
    pub const CONFIG: &str = "config";
    pub const DISK: &str = "disk";
    pub const KEY: &str = "key";
    pub const LOSS: &str = "loss";
    pub const SUMMARY: &str = "summary";
}

#[derive(Default)]
pub struct Problems {
    /// Topic and text.
    open: Mutex<Vec<(String, String)>>,
    is_quiet: AtomicBool,
    printer: Worker<(String, Sender<()>)>,
    is_stalled: AtomicBool,
}

impl Problems {
    pub fn raise(&self, topic: &str, text: &str) {
        let mut open = lock(&self.open);
        if open.iter().all(|(known, _)| known != topic) {
            // Those with a topic are few and lasting, so it is a one-off report that makes room.
            if let Some(oldest) = open.iter().position(|(topic, text)| open.len() >= MAX_LISTED && topic == text) {
                open.remove(oldest);
            }
            open.push((topic.to_owned(), text.to_owned()));
            drop(open);
            self.notice(text);
        }
    }

    pub fn clear(&self, topic: &str) {
        lock(&self.open).retain(|(known, _)| known != topic);
    }

    pub fn list(&self) -> Vec<String> {
        lock(&self.open).iter().map(|(_, text)| text.clone()).collect()
    }

    /// On one line, since it may name a session. Standard error may be a pipe that nobody reads, or a paused terminal,
    /// so a thread of its own does the printing, and callers wait for it only while it keeps up.
    pub fn notice(&self, text: &str) {
        if self.is_quiet.load(Ordering::Relaxed) {
            return;
        }
        let (done, printed) = mpsc::channel();
        let print =
            |lines: Receiver<(String, Sender<()>)>| lines.iter().for_each(|(line, _done)| terminal::notice(&line));
        if self.printer.send((terminal::escape(text), done), || print) && !self.is_stalled.load(Ordering::Relaxed) {
            let is_late = printed.recv_timeout(PRINT_PATIENCE) == Err(RecvTimeoutError::Timeout);
            self.is_stalled.fetch_or(is_late, Ordering::Relaxed);
        }
    }

    pub fn hold_notices(&self) {
        self.is_quiet.store(true, Ordering::Relaxed);
    }
}
