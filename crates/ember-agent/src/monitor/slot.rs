//! A session in memory, and its output on the way to the disk.

use std::collections::HashMap;
use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, Weak};

use super::session::{Ledger, Output, Session, Settings};
use super::settings::Current;
use crate::record::{Grant, Observer};
use crate::store::approvals::Approval;
use crate::store::journal::{Journal, News};
use crate::store::state::Line;
use crate::store::{DataDir, digest};
use crate::threads::lock;

/// The parts have a lock each, so that judging does not wait for the disk. They are taken in the order given.
pub struct Slot {
    pub id: String,
    pub digest: u64,
    pub live: Mutex<Live>,
    pub journal: Mutex<Journal>,
    pub outbox: Mutex<Outbox>,
}

pub struct Live {
    pub session: Session,
    settings: Arc<Settings>,
    ledger: Arc<dyn Ledger>,
    pub key_check: u64,
    approvals: Option<Arc<Vec<Approval>>>,
    /// The locked state file, for as long as a caller or the outbox holds it.
    pub turn: Weak<File>,
    pub observers: Vec<Observer>,
    pub is_rooted: bool,
    pub has_failed: bool,
    /// Part of the state is missing, and nothing has been done about that yet.
    pub has_gap: bool,
    /// How many bytes of each transcript the session has taken in.
    pub read_to: HashMap<u64, u64>,
    pub summary: SummaryState,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SummaryState {
    Current,
    DueWhenIdle,
    Due,
}

#[derive(Default)]
pub struct Outbox {
    pub outputs: Vec<Output>,
    pub marks: Vec<Line<'static>>,
    /// Keeps other processes out until all is written.
    pub turn: Option<Arc<File>>,
}

impl Slot {
    pub fn new(id: &str, data_dir: &DataDir, current: &Current, ledger: Arc<dyn Ledger>) -> Self {
        Self {
            id: id.to_owned(),
            digest: digest(id),
            live: Mutex::new(Live::new(id, &current.settings, current.key_check, ledger)),
            journal: Mutex::new(Journal::new(data_dir, id, current.key_check)),
            outbox: Mutex::default(),
        }
    }

    /// Whether nobody is using the session and all of it is on the disk.
    pub fn is_at_rest(&self) -> bool {
        let (Ok(_live), Ok(journal)) = (self.live.try_lock(), self.journal.try_lock()) else { return false };
        let outbox = lock(&self.outbox);
        journal.is_saved() && outbox.outputs.is_empty() && outbox.marks.is_empty()
    }
}

impl Live {
    fn new(id: &str, settings: &Arc<Settings>, key_check: u64, ledger: Arc<dyn Ledger>) -> Self {
        Self {
            session: Session::new(id, Arc::clone(settings), Arc::clone(&ledger)),
            settings: Arc::clone(settings),
            ledger,
            key_check,
            approvals: None,
            turn: Weak::new(),
            observers: Vec::new(),
            is_rooted: false,
            has_failed: false,
            has_gap: false,
            read_to: HashMap::new(),
            summary: SummaryState::Current,
        }
    }

    /// False for a line of memory that the session cannot take.
    pub fn hear(&mut self, news: News<'_>, id: &str) -> bool {
        match news {
            News::StartOver => {
                let empty = Self::new(id, &self.settings, self.key_check, Arc::clone(&self.ledger));
                *self = Self { summary: self.summary, ..empty };
            }
            News::LogEndsAt(last) => self.session.resume_after(last),
            News::Line(Line::Memory(memory)) => return self.take_in(|session| session.restore(memory)),
            News::Line(line) => self.note(line),
        }
        true
    }

    pub fn note(&mut self, line: Line<'_>) {
        match line {
            Line::SeenBy(observer) => self.observers.push(observer),
            Line::Rooted => self.is_rooted = true,
            Line::Failed => self.has_failed = true,
            Line::Gap => (self.has_gap, self.has_failed) = (true, true),
            Line::GapClosed => self.has_gap = false,
            Line::ReadTo { transcript, bytes } => drop(self.read_to.insert(transcript, bytes)),
            Line::Memory(_) | Line::Key(_) | Line::LoggedTo(_) | Line::Compacted(_) | Line::Damaged => {}
        }
    }

    /// The lines from which [`Self::note`] would learn all that it has.
    pub fn marks(&self) -> impl Iterator<Item = Line<'static>> {
        let flags = [(self.is_rooted, Line::Rooted), (self.has_failed, Line::Failed), (self.has_gap, Line::Gap)];
        let observers = self.observers.iter().copied().map(Line::SeenBy);
        let transcripts = self.read_to.iter().map(|(&transcript, &bytes)| Line::ReadTo { transcript, bytes });
        flags.into_iter().filter(|(is_set, _)| *is_set).map(|(_, line)| line).chain(observers).chain(transcripts)
    }

    /// Whether the session took a line of memory.
    pub fn take_in(&mut self, line: impl FnOnce(&mut Session) -> anyhow::Result<()>) -> bool {
        matches!(catch_unwind(AssertUnwindSafe(|| line(&mut self.session))), Ok(Ok(())))
    }

    /// For when the session next starts over.
    pub fn use_key(&mut self, current: &Current) {
        (self.settings, self.key_check) = (Arc::clone(&current.settings), current.key_check);
    }

    pub fn follow(&mut self, id: &str, settings: &Arc<Settings>, approvals: Arc<Vec<Approval>>) {
        if !Arc::ptr_eq(&self.settings, settings) {
            self.settings = Arc::clone(settings);
            self.session.reconfigure(Arc::clone(settings));
        }
        if !self.approvals.as_ref().is_some_and(|known| Arc::ptr_eq(known, &approvals)) {
            let own = approvals.iter().filter(|approval| approval.session_id == id);
            self.session.set_approvals(&own.map(|approval| approval.grant.clone()).collect::<Vec<Grant>>());
            self.approvals = Some(approvals);
        }
    }
}
