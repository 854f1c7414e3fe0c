//! A session in memory, and its output on the way to the disk.

use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, Weak};

use super::session::{Ledger, Output, Session, Settings};
use super::{Monitor, lock};
use crate::problems::topic;
use crate::record::{Grant, Observer};
use crate::store::approvals::Approval;
use crate::store::digest;
use crate::store::journal::{Journal, News};
use crate::store::state::Line;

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
    approvals: Option<Arc<Vec<Approval>>>,
    /// The locked state file, for as long as a caller or the outbox holds it.
    pub turn: Weak<File>,
    pub observers: Vec<Observer>,
    pub is_rooted: bool,
    pub has_failed: bool,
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
    /// Whether nobody is using the session and all of it is on the disk.
    pub fn is_at_rest(&self) -> bool {
        let (Ok(_live), Ok(journal)) = (self.live.try_lock(), self.journal.try_lock()) else { return false };
        let outbox = lock(&self.outbox);
        journal.is_saved() && outbox.outputs.is_empty() && outbox.marks.is_empty()
    }
}

impl Live {
    pub fn new(id: &str, settings: &Arc<Settings>, ledger: &Arc<dyn Ledger>) -> Self {
        Self {
            session: Session::new(id, Arc::clone(settings), Arc::clone(ledger)),
            settings: Arc::clone(settings),
            approvals: None,
            turn: Weak::new(),
            observers: Vec::new(),
            is_rooted: false,
            has_failed: false,
            summary: SummaryState::Current,
        }
    }

    pub fn hear(&mut self, news: News<'_>, id: &str, ledger: &Arc<dyn Ledger>) {
        match news {
            News::StartOver => *self = Self { summary: self.summary, ..Self::new(id, &self.settings, ledger) },
            News::LogEndsAt(last) => self.session.resume_after(last),
            News::Line(Line::Memory(memory)) => self.take_in(|session| session.restore(memory)),
            News::Line(Line::SeenBy(observer)) => self.observers.push(observer),
            News::Line(Line::Rooted) => self.is_rooted = true,
            News::Line(Line::Failed) => self.has_failed = true,
        }
    }

    /// A damaged line of memory costs that line, and no more.
    pub fn take_in(&mut self, line: impl FnOnce(&mut Session) -> anyhow::Result<()>) {
        self.has_failed |= !matches!(catch_unwind(AssertUnwindSafe(|| line(&mut self.session))), Ok(Ok(())));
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

impl Monitor {
    pub(super) fn new_slot(&self, id: &str, settings: &Arc<Settings>) -> Slot {
        Slot {
            id: id.to_owned(),
            digest: digest(id),
            live: Mutex::new(Live::new(id, settings, &self.ledger)),
            journal: Mutex::new(Journal::new(&self.data_dir, id)),
            outbox: Mutex::default(),
        }
    }

    /// Writes the outbox, and whatever an earlier failure left. When it returns, nothing of `slot` is in flight.
    pub(super) fn flush(&self, slot: &Slot) {
        let mut journal = lock(&slot.journal);
        let outbox = std::mem::take(&mut *lock(&slot.outbox));
        let mut landmarks = Vec::new();
        for output in outbox.outputs {
            match output {
                Output::Event(event) => journal.unsaved_events.push(event),
                Output::Finding(finding) => journal.unsaved_findings.push(finding),
                Output::Memory(memory) => Line::Memory(&memory).write(&mut journal.unsaved_state),
                Output::Landmark(landmark) => landmarks.push(landmark),
            }
        }
        outbox.marks.iter().for_each(|mark| mark.write(&mut journal.unsaved_state));
        if let Some(Err(error)) = outbox.turn.map(|turn| journal.save(&turn, |lines| self.feed.publish(lines))) {
            self.report_disk(&error);
        }
        if journal.shed() {
            self.problems.raise(topic::LOSS, "some events were never recorded, because the disk failed for too long");
        }
        self.index(&landmarks, digest(journal.part_id()));
    }

    pub(super) fn report_disk(&self, error: &anyhow::Error) {
        self.problems
            .raise(topic::DISK, &format!("{error:#}; guarding goes on, and the logs will catch up if they can"));
    }
}
