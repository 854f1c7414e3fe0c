//! Replays past transcripts through throwaway sessions, to learn what `warn` would have done.

mod configuration;
mod printer;
mod sarif;
mod sources;

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result, anyhow};
pub use configuration::{Depth, Vetter, is_configuration, vet_workspace};
use ember_core::Mode;
use ember_wire::Item;
pub use printer::{Format, Printer};
use sources::Sources;

use crate::monitor::MemoryLedger;
use crate::monitor::session::{Ledger, Output, Session, Settings};
use crate::record::{Finding, Observer};
use crate::threads::lock;
use crate::watcher::{Damage, Homes, Step, Timeline, Transcript, Writer};

pub struct Scan {
    sources: Sources,
    settings: Arc<Settings>,
    ledger: Arc<dyn Ledger>,
}

/// One session, judged to its end.
pub struct Replayed {
    pub id: String,
    pub session: Session,
    pub findings: Vec<Located>,
    pub calls: u64,
    /// The main one first.
    pub transcripts: Vec<Transcript>,
}

/// A finding, and the place in a file that it is about.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Located {
    #[serde(flatten)]
    pub finding: Finding,
    pub path: String,
    /// From 1.
    pub line: u64,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Totals {
    pub sessions: u64,
    pub calls: u64,
    pub bytes: u64,
    /// Of configuration.
    pub files: u64,
    pub skipped: u64,
    pub unreadable_lines: u64,
    pub unreadable_files: u64,
}

/// Gives `each` every session under `paths` (by default all of the user's), and names what is unreadable on stderr.
pub fn replay(paths: &[PathBuf], settings: &Arc<Settings>, each: impl Fn(Replayed) + Sync) -> Result<Totals> {
    Scan::new(paths, settings.clone())?.run(|replayed, damage| {
        damage.files.iter().chain(&damage.lines).for_each(|problem| crate::terminal::notice(problem));
        replayed.into_iter().for_each(&each);
        Ok(())
    })
}

impl Scan {
    pub fn new(paths: &[PathBuf], settings: Arc<Settings>) -> Result<Self> {
        let mut roots = paths.to_vec();
        if paths.is_empty() {
            let homes = Homes::locate()?;
            roots.extend(homes.transcripts().into_iter().chain([homes.codex.join("archived_sessions")]));
            roots.retain(|folder| folder.exists());
        }
        roots.retain(|path| !is_configuration(path));
        Ok(Self { sources: Sources::survey(roots), settings, ledger: Arc::new(MemoryLedger::default()) })
    }

    pub fn bytes(&self) -> u64 {
        self.sources.bytes
    }

    /// Calls `each` from one thread per core, as sessions are finished. Stops at its first error.
    pub fn run(&self, each: impl Fn(Option<Replayed>, Damage) -> Result<()> + Sync) -> Result<Totals> {
        let totals = Mutex::new(Totals::default());
        let finish = |transcripts, mut damage: Damage| {
            let replayed = self.judge(transcripts, &mut damage);
            lock(&totals).add(replayed.as_ref(), &damage);
            each(replayed, damage)
        };
        in_parallel(self.sources.walk(), |main| {
            let mut damage = Damage::default();
            finish(self.sources.session(main, &mut damage), damage)
        })?;
        in_parallel(self.sources.orphans().into_iter(), |paths| {
            let mut damage = Damage::default();
            finish(sources::open(paths.into_iter().map(Ok), &mut damage), damage)
        })?;
        Ok(totals.into_inner().unwrap_or_else(PoisonError::into_inner))
    }

    fn session(&self, id: &str) -> Session {
        Session::new(id, self.settings.clone(), self.ledger.clone()).without_records()
    }

    /// `None` if the files hold no conversation.
    fn judge(&self, mut transcripts: Vec<Transcript>, damage: &mut Damage) -> Option<Replayed> {
        let (id, path) = transcripts.first().map(|main| (main.session_id.clone(), main.path.clone()))?;
        let (mut session, mut findings, mut calls, mut steps) = (self.session(&id), Vec::new(), 0, 0);
        let paths: Vec<_> = transcripts.iter().map(|it| it.path.to_string_lossy().into_owned()).collect();
        let mut timeline = Timeline::new(&mut transcripts, Writer::Finished);
        timeline.damage = std::mem::take(damage);
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            for step in &mut timeline {
                steps += 1;
                calls += act_out(&mut session, &step);
                let locate =
                    |finding| Located { finding, path: paths[step.source].clone(), line: step.start.lines + 1 };
                findings.extend(drain_findings(&mut session).map(locate));
            }
        }));
        *damage = timeline.damage;
        if outcome.is_err() {
            damage.add_file(&path, &io::Error::other("ember-agent failed part of the way through; please report this"));
        } else if steps == 0 && !transcripts[0].is_recognised && damage.files.is_empty() {
            self.pass_over(&path, damage);
        }
        (steps > 0).then_some(Replayed { id, session, findings, calls, transcripts })
    }

    /// A repository's own data files are no error, but a file that the user named is.
    fn pass_over(&self, path: &Path, damage: &mut Damage) {
        let reason = "it is not a Claude Code or Codex transcript";
        if self.sources.is_named(path) && damage.line_count > 0 {
            damage.lines.truncate(1);
            damage.add_file(path, &io::Error::other(reason));
        } else {
            *damage = Damage { skipped: vec![format!("skipped `{}`: {reason}", path.display())], ..Damage::default() };
        }
    }
}

/// Treats each call as about to run, and returns how many there were.
fn act_out(session: &mut Session, step: &Step) -> u64 {
    let (vantage, mut calls) = (step.vantage(Observer::Scan, Mode::Warn), 0);
    for items in step.entry.items.split_inclusive(|item| matches!(item, Item::Call(_))) {
        // The findings record the verdicts.
        if let [before @ .., Item::Call(call)] = items {
            session.see(vantage, before);
            if !session.knows_call(&call.id) {
                let _ = session.judge(vantage, Ok(call));
                calls += 1;
            }
        } else {
            session.see(vantage, items);
        }
    }
    calls
}

fn drain_findings(session: &mut Session) -> impl Iterator<Item = Finding> + use<> {
    session.drain().into_iter().filter_map(|output| match output {
        Output::Finding(finding) => Some(finding),
        _ => None,
    })
}

fn in_parallel<T>(jobs: impl Iterator<Item = T> + Send, work: impl Fn(T) -> Result<()> + Sync) -> Result<()> {
    let jobs = Mutex::new(Some(jobs));
    let queue = || lock(&jobs);
    let worker =
        || std::iter::from_fn(|| queue().as_mut()?.next()).try_for_each(&work).inspect_err(|_| *queue() = None);
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    std::thread::scope(|scope| {
        let threads = (0..cores).map(|_| std::thread::Builder::new().spawn_scoped(scope, worker));
        let threads: Vec<_> = threads.collect::<io::Result<_>>().context("cannot start a thread")?;
        threads.into_iter().try_for_each(|thread| thread.join().map_err(|_| anyhow!("the scan failed"))?)
    })
}

impl Totals {
    fn add(&mut self, replayed: Option<&Replayed>, damage: &Damage) {
        if let Some(replayed) = replayed {
            self.sessions += 1;
            self.calls += replayed.calls;
            self.bytes += replayed.bytes();
        }
        self.skipped += damage.skipped.len() as u64;
        self.unreadable_lines += damage.line_count;
        self.unreadable_files += damage.files.len() as u64;
    }
}

impl Replayed {
    pub fn bytes(&self) -> u64 {
        self.transcripts.iter().map(|transcript| transcript.position.bytes).sum()
    }
}
