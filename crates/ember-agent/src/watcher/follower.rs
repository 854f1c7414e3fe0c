//! Decides what a changed path means, and keeps the live sessions up to date.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::feed::{self, Fed};
use super::folders::{Folders, nearest_folder};
use super::growth::Growth;
use super::transcript::is_transcript;
use super::{Bookmarks, Client, Homes, Inventory, Scope, Transcript};
use crate::monitor::{Monitor, now_ms};
use crate::record::Observer;

/// A transcript that is quiet for longer is left to `scan`, until it is written to again.
const LIVE: Duration = Duration::from_secs(60 * 60);

pub struct Follower {
    monitor: Arc<Monitor>,
    scope: Scope,
    homes: Homes,
    pub folders: Folders,
    pub growth: Growth,
    bookmarks: Bookmarks,
    started_ms: u64,
    sessions: HashMap<String, Live>,
    unread: BTreeSet<PathBuf>,
}

struct Live {
    transcript: PathBuf,
    workspace: Option<PathBuf>,
    last_written: Instant,
    /// The configuration files and folders that apply to it.
    sources: BTreeSet<PathBuf>,
    is_set_up: bool,
}

impl Follower {
    pub fn new(monitor: Arc<Monitor>, scope: Scope, homes: Homes, folders: Folders) -> Self {
        let bookmarks = Bookmarks::new(monitor.data_dir(), Observer::Watcher);
        let (growth, sessions, unread) = Default::default();
        Self { monitor, scope, homes, folders, growth, bookmarks, started_ms: now_ms(), sessions, unread }
    }

    /// Looks at everything, for when no event can be relied on: at the start, at the end, and after an overflow.
    pub fn sweep(&mut self) {
        self.homes.transcripts().iter().for_each(|root| self.explore(root));
        if self.scope == Scope::Everything {
            self.unread.extend(self.bookmarks.unfinished());
        }
        self.sessions.values_mut().for_each(|live| live.is_set_up = false);
    }

    /// `is_replaced` if the path was created, removed or renamed.
    pub fn notice(&mut self, path: &Path, is_replaced: bool) {
        if is_replaced {
            self.folders.retain(|folder| !folder.starts_with(path));
        }
        for root in self.homes.transcripts() {
            if root.starts_with(path) {
                self.explore(&root);
            } else if path.starts_with(&root) && is_transcript(path) {
                self.unread.insert(path.to_owned());
            } else if path.starts_with(&root) && is_replaced && path.is_dir() {
                self.explore(path);
            }
        }
        for live in self.sessions.values_mut() {
            let leads_to_source =
                live.sources.range(path.to_owned()..).next().is_some_and(|next| next.starts_with(path));
            live.is_set_up &= !leads_to_source && !path.parent().is_some_and(|folder| live.sources.contains(folder));
        }
    }

    pub fn catch_up(&mut self) {
        self.unread.extend(self.growth.grown());
        while !self.unread.is_empty() {
            let mut sessions = BTreeMap::<_, Vec<_>>::new();
            for path in std::mem::take(&mut self.unread) {
                if Client::of_transcript(&path) == Client::Codex {
                    self.growth.note(&path);
                }
                match self.bookmarks.open(&path) {
                    Ok(file) if file.is_recognised => sessions.entry(file.session_id.clone()).or_default().push(file),
                    Err(error) if path.exists() => {
                        self.monitor.report(&format!("cannot read `{}`: {error}", path.display()))
                    }
                    _ => {}
                }
            }
            for (id, transcripts) in sessions {
                if self.scope == Scope::Everything || self.monitor.proxied_here(&id) {
                    shielded(&self.monitor.clone(), &id, || self.follow(&id, transcripts));
                }
            }
        }
        self.forget_quiet_sessions();
        self.refresh_set_ups();
        self.folders.failure.take().inspect(|failure| self.monitor.report(failure));
    }

    /// Watches `folder`, and those below it that can hold a live transcript.
    fn explore(&mut self, folder: &Path) {
        // A missing folder may come nearer while the one above it is being watched.
        while self.folders.watch(folder) {}
        // Below a project, Claude Code has a folder for each session. Only live ones are explored.
        let is_project = folder.parent() == Some(&self.homes.transcripts()[0]);
        for path in std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
            if !is_transcript(&path) {
                if !is_project && path.symlink_metadata().is_ok_and(|entry| entry.is_dir()) {
                    self.explore(&path);
                }
            } else if is_live(&path) {
                self.unread.insert(path.clone());
                if path.with_extension("").is_dir() {
                    self.explore(&path.with_extension(""));
                }
            }
        }
    }

    fn follow(&mut self, id: &str, mut transcripts: Vec<Transcript>) {
        let before: Vec<_> = transcripts.iter().map(|transcript| transcript.position).collect();
        let Fed { unguarded_ms, damage } = feed::history(&self.monitor, id, Observer::Watcher, &mut transcripts);
        damage.files.iter().chain(&damage.lines).for_each(|problem| self.monitor.report(problem));
        if unguarded_ms.is_some_and(|reply_ms| reply_ms >= self.started_ms) {
            self.monitor.report(&format!(
                "session `{id}` goes around the proxy, so its calls are recorded but cannot be stopped; \
                 start the agent with `ember-agent run`, or use `ember-agent hook install`"
            ));
        }
        for (transcript, before) in transcripts.into_iter().zip(before) {
            if transcript.position != before
                && let Err(error) = self.bookmarks.save(&transcript)
            {
                self.monitor.report(&format!("cannot note where a transcript was left off: {error:#}"));
            }
            self.keep_live(id, transcript);
        }
    }

    fn keep_live(&mut self, id: &str, transcript: Transcript) {
        let last_written = Instant::now();
        if let Some(live) = self.sessions.get_mut(id) {
            live.last_written = last_written;
        } else if transcript.workspace.is_some() && !transcript.is_subagent {
            let subagents = transcript.path.with_extension("");
            if subagents.is_dir() {
                self.explore(&subagents);
            }
            let Transcript { path: transcript, workspace, .. } = transcript;
            let live = Live { transcript, workspace, last_written, sources: BTreeSet::new(), is_set_up: false };
            self.sessions.insert(id.to_owned(), live);
        }
    }

    fn refresh_set_ups(&mut self) {
        for (id, live) in self.sessions.iter_mut().filter(|(_, live)| !live.is_set_up) {
            let client = Client::of_transcript(&live.transcript);
            let inventory = loop {
                let inventory = Inventory::of_session(&self.homes, client, live.workspace.as_deref());
                // What changed before a new watch began has raised no event, so read again.
                if inventory.sources.iter().filter(|source| self.folders.watch(source)).count() == 0 {
                    break inventory;
                }
            };
            inventory.problems.iter().for_each(|problem| self.monitor.report(problem));
            shielded(&self.monitor, id, || feed::set_up(&self.monitor, id, Observer::Watcher, &inventory.items()));
            (live.sources, live.is_set_up) = (inventory.sources, true);
        }
    }

    fn forget_quiet_sessions(&mut self) {
        if self.sessions.extract_if(|_, live| live.last_written.elapsed() > LIVE).count() == 0 {
            return;
        }
        let [projects, rollouts] = self.homes.transcripts();
        let sources = self.sessions.values().flat_map(|live| &live.sources).chain([&projects, &rollouts]);
        let needed: BTreeSet<_> = sources.filter_map(|source| nearest_folder(source)).collect();
        self.folders.retain(|folder| {
            let holds_transcripts = folder.starts_with(&rollouts) || folder.parent() == Some(&projects);
            let is_live = self.sessions.values().any(|live| folder.starts_with(live.transcript.with_extension("")));
            holds_transcripts || is_live || needed.contains(folder)
        });
    }
}

/// A panic costs one session one pass, not the watcher.
fn shielded(monitor: &Monitor, id: &str, work: impl FnOnce()) {
    if catch_unwind(AssertUnwindSafe(work)).is_err() {
        monitor.report(&format!("the watcher failed on session `{id}`, so its record may be incomplete"));
    }
}

fn is_live(transcript: &Path) -> bool {
    let modified = transcript.metadata().and_then(|metadata| metadata.modified());
    modified.is_ok_and(|time| time.elapsed().unwrap_or_default() < LIVE)
}
