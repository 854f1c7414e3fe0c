//! Follows the finding logs, whichever process writes them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use anyhow::Context;
use notify::{RecommendedWatcher, RecursiveMode, Watcher};

use super::read::read_findings;
use super::{DataDir, files};
use crate::record::Finding;

/// Wakes its user when something in a folder has changed.
pub struct Changes {
    _watcher: RecommendedWatcher,
    signals: Receiver<()>,
}

impl Changes {
    pub fn watch(folder: &Path) -> anyhow::Result<Self> {
        let (signal, signals) = mpsc::sync_channel(1);
        let on_event = move |event: notify::Result<notify::Event>| {
            // Our own reads are events too.
            if !event.is_ok_and(|event| event.kind.is_access()) {
                let _ = signal.try_send(());
            }
        };
        let watch = || {
            let mut watcher = notify::recommended_watcher(on_event)?;
            watcher.watch(folder, RecursiveMode::NonRecursive).map(|()| watcher)
        };
        Ok(Self { _watcher: watch().with_context(|| files::cannot("watch", folder))?, signals })
    }

    /// Waits for a change, and then until there has been none for `calm`.
    pub fn wait_for_calm(&self, calm: Duration) -> anyhow::Result<()> {
        self.wait()?;
        while self.signals.recv_timeout(calm).is_ok() {}
        Ok(())
    }

    pub fn wait(&self) -> anyhow::Result<()> {
        self.signals.recv().context("the system stopped reporting changes to files")
    }
}

pub struct Follower {
    data_dir: DataDir,
    pub changes: Changes,
    offsets: HashMap<PathBuf, u64>,
}

impl Follower {
    /// Creates the data folder, since only a folder that exists can be watched.
    pub fn start(data_dir: &DataDir) -> anyhow::Result<Self> {
        data_dir.create()?;
        let changes = Changes::watch(&data_dir.findings_folder())?;
        Ok(Self { data_dir: data_dir.clone(), changes, offsets: HashMap::new() })
    }

    /// The findings that no earlier call returned, oldest first.
    pub fn read(&mut self) -> anyhow::Result<Vec<Finding>> {
        let (mut findings, mut offsets) = (Vec::new(), HashMap::new());
        for log in self.data_dir.finding_logs()? {
            let length = files::length(&log);
            // A log that is shorter than before was pruned, and has started again.
            let known = self.offsets.get(&log).copied().filter(|&offset| offset <= length).unwrap_or(0);
            let end = if known < length { read_findings(&log, known, &mut findings)? } else { known };
            offsets.insert(log, end);
        }
        self.offsets = offsets;
        findings.sort_by_key(|finding| finding.timestamp_ms);
        Ok(findings)
    }
}
