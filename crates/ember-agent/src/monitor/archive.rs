//! Moves sessions between memory and their files.

use std::fs::File;
use std::sync::Arc;
use std::time::Duration;

use super::ancestry::Ancestry;
use super::session::Output;
use super::slot::{Live, Slot, SummaryState};
use crate::control::Feed;
use crate::problems::{Problems, topic};
use crate::store::journal::Journal;
use crate::store::state::Line;
use crate::store::{DataDir, Fidelity, digest};
use crate::threads::lock;

/// Turns last milliseconds, so a process that holds a session for this long is suspended or stuck.
pub const PATIENCE: Duration = Duration::from_secs(2);
const SUMMARY_PATIENCE: Duration = Duration::from_millis(100);

/// The bytes that a compaction leaves each sort of old memory. A process that stays loads a session once, and one
/// that does not loads it for every call.
const BUDGET_OF_STAYING: usize = 2 << 20;
const BUDGET_OF_PASSING: usize = 48 << 10;
/// A state file is left alone until it is this many budgets long.
const LEAST_BUDGETS: usize = 8;

pub struct Archive {
    pub data_dir: DataDir,
    pub ancestry: Ancestry,
    pub feed: Feed,
    problems: Arc<Problems>,
    budget: usize,
}

pub enum Turn {
    Ours(Arc<File>),
    /// The disk is failing, so the session goes on in memory.
    Unwritable,
    HeldElsewhere,
}

impl Archive {
    pub fn new(data_dir: &DataDir, problems: &Arc<Problems>, stays: bool) -> Self {
        Self {
            data_dir: data_dir.clone(),
            ancestry: Ancestry::new(data_dir),
            feed: Feed::new(data_dir),
            problems: Arc::clone(problems),
            budget: if stays { BUDGET_OF_STAYING } else { BUDGET_OF_PASSING },
        }
    }

    /// Locks the session's files, and tells `live` what other processes have added.
    pub fn take_turn(&self, slot: &Slot, live: &mut Live, patience: Duration) -> Turn {
        if let Some(turn) = live.turn.upgrade() {
            return Turn::Ours(turn);
        }
        // Output that was made without a turn must be counted as unsaved before we learn what others did.
        self.flush(slot);
        match lock(&slot.journal).take_turn(patience, &mut |news| live.hear(news, &slot.id)) {
            Ok(Some(file)) => {
                let turn = Arc::new(file);
                live.turn = Arc::downgrade(&turn);
                Turn::Ours(turn)
            }
            Ok(None) => Turn::HeldElsewhere,
            Err(error) => {
                self.report_disk(&error);
                Turn::Unwritable
            }
        }
    }

    /// Leaves a stuck holder behind, and goes on in a new part of the session.
    pub fn go_around(&self, slot: &Slot, live: &mut Live) -> Option<Arc<File>> {
        let started = lock(&slot.journal).start_part();
        started.inspect_err(|error| self.report_disk(error)).ok()?;
        let problem = format!("another process is stuck on session `{}`, so its log goes on in a new part", slot.id);
        self.problems.raise(&problem, &problem);
        match self.take_turn(slot, live, PATIENCE) {
            Turn::Ours(turn) => Some(turn),
            Turn::Unwritable | Turn::HeldElsewhere => None,
        }
    }

    /// After a panic the session may be half changed, so it is read back from the disk if all of it is there.
    pub fn reload(&self, slot: &Slot, live: &mut Live) {
        self.flush(slot);
        let mut journal = lock(&slot.journal);
        if journal.unsaved_state.is_empty() {
            journal.rewind(&mut |news| live.hear(news, &slot.id));
        }
    }

    /// Writes the outbox, and whatever an earlier failure left. When it returns, nothing of `slot` is in flight.
    pub fn flush(&self, slot: &Slot) {
        let mut journal = lock(&slot.journal);
        let outbox = std::mem::take(&mut *lock(&slot.outbox));
        let mut landmarks = Vec::new();
        for output in outbox.outputs {
            match output {
                Output::Event(event) => journal.unsaved_events.push(event),
                Output::Finding(finding) => journal.unsaved_findings.push(finding),
                Output::Memory(memos) => Line::Memory(&memos.to_line()).write(&mut journal.unsaved_state),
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
        self.ancestry.index(&landmarks, digest(journal.part_id()));
    }

    /// Writes what is left of a session, and its summary. Returns whether the disk now has all of its state and logs.
    pub fn settle(&self, slot: &Slot) -> bool {
        let mut live = lock(&slot.live);
        self.flush(slot);
        if live.summary == SummaryState::Current && lock(&slot.journal).is_saved() {
            return true;
        }
        let Turn::Ours(turn) = self.take_turn(slot, &mut live, SUMMARY_PATIENCE) else { return false };
        lock(&slot.outbox).turn = Some(Arc::clone(&turn));
        self.flush(slot);
        let mut journal = lock(&slot.journal);
        if journal.is_saved() {
            live.summary = SummaryState::Current;
            match self.write_summary(&journal, &mut live) {
                Ok(()) => self.problems.clear(topic::SUMMARY),
                Err(error) => self.problems.raise(topic::SUMMARY, &format!("{error:#}")),
            }
            if let Err(error) = self.compact(&slot.id, &mut journal, &mut live) {
                self.report_disk(&error);
            }
        }
        journal.is_saved()
    }

    /// The last thing to do in a turn. Its nodes are numbered anew, so the session is read back when next used.
    fn compact(&self, id: &str, journal: &mut Journal, live: &mut Live) -> anyhow::Result<()> {
        if !journal.state().is_overgrown((LEAST_BUDGETS * self.budget) as u64) {
            return Ok(());
        }
        let Some(memories) = journal.state().memories()? else { return Ok(()) };
        let memories = live.session.compacted(&memories, self.budget)?;
        let mut lines: Vec<_> = memories.iter().map(|memory| Line::Memory(memory)).collect();
        lines.extend(live.marks().collect::<Vec<Line<'_>>>());
        journal.state().compact(&lines)?;
        journal.rewind(&mut |news| live.hear(news, id));
        Ok(())
    }

    fn write_summary(&self, journal: &Journal, live: &mut Live) -> anyhow::Result<()> {
        let mut summary = self.data_dir.summary(journal.part_id())?;
        if summary.event_count == 0 {
            return Ok(());
        }
        if live.has_failed || journal.has_lost_records {
            summary.fidelity_status = Fidelity::Failed;
        }
        live.observers.iter().for_each(|&observer| summary.add_observer(observer));
        summary.spectral_summary = Some(live.session.spectral_summary().into());
        summary.save(&self.data_dir)
    }

    pub fn report_disk(&self, error: &anyhow::Error) {
        self.problems
            .raise(topic::DISK, &format!("{error:#}; guarding goes on, and the logs will catch up if they can"));
    }
}
