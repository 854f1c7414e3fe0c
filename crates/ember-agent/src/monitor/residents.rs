//! Which sessions are in memory. One that leaves is summarised, and comes back from its state file with its taint.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::session::Settings;
use super::slot::{Live, Slot, SummaryState};
use super::turn::Turn;
use super::{Monitor, lock};
use crate::problems::topic;
use crate::store::Fidelity;
use crate::store::journal::Journal;

const MAX_RESIDENT: usize = 128;
/// A session that the disk will not take stays in memory, or its taint would be lost. This bounds even those.
const MAX_RESIDENT_UNSAVED: usize = 2048;
const SUMMARISE_AFTER: Duration = Duration::from_secs(3);
const EVICT_AFTER: Duration = Duration::from_secs(600);
const RETRY_AFTER: Duration = Duration::from_secs(1);
const SUMMARY_PATIENCE: Duration = Duration::from_millis(100);

/// Each session with the time of its last use.
#[derive(Default)]
pub struct Residents(Mutex<HashMap<String, (Arc<Slot>, Instant)>>);

impl Residents {
    pub fn find(&self, id: &str) -> Option<Arc<Slot>> {
        lock(&self.0).get(id).map(|(slot, _)| Arc::clone(slot))
    }

    pub fn all(&self) -> Vec<Arc<Slot>> {
        lock(&self.0).values().map(|(slot, _)| Arc::clone(slot)).collect()
    }

    fn latest_first(&self) -> Vec<(Arc<Slot>, Instant)> {
        let mut slots: Vec<_> = lock(&self.0).values().cloned().collect();
        slots.sort_unstable_by_key(|(_, used)| std::cmp::Reverse(*used));
        slots
    }

    /// Unless it was used again since `used`, or someone but the caller holds it.
    fn evict(&self, slot: &Arc<Slot>, used: Instant) {
        let mut slots = lock(&self.0);
        if Arc::strong_count(slot) == 2 && slots.get(&slot.id).is_some_and(|entry| entry.1 == used) {
            slots.remove(&slot.id);
        }
    }
}

impl Monitor {
    pub(super) fn resident(&self, id: &str, settings: &Arc<Settings>) -> Arc<Slot> {
        let mut slots = lock(&self.residents.0);
        if let Some((slot, used)) = slots.get_mut(id) {
            *used = Instant::now();
            return Arc::clone(slot);
        }
        let slot = Arc::new(self.new_slot(id, settings));
        slots.insert(id.to_owned(), (Arc::clone(&slot), Instant::now()));
        let count = slots.len();
        drop(slots);
        if !self.background.wake_keeper() && count > MAX_RESIDENT {
            self.tend();
        }
        slot
    }

    /// Summarises idle sessions and evicts old ones. Returns when to do so again, or `None` if there are none.
    pub(super) fn tend(&self) -> Option<Duration> {
        let (mut next, mut is_all_saved) = (None::<Duration>, true);
        for (rank, (slot, used)) in self.residents.latest_first().into_iter().enumerate() {
            let idle = used.elapsed();
            let must_leave = rank >= MAX_RESIDENT || idle >= EVICT_AFTER;
            // A session in use is not idle, and is not worth waiting for.
            let summary = slot.live.try_lock().map_or(SummaryState::DueWhenIdle, |live| live.summary);
            let is_due = must_leave || summary == SummaryState::Due || idle >= SUMMARISE_AFTER;
            let is_settled = is_due && self.settle(&slot);
            is_all_saved &= is_settled || slot.is_at_rest();
            if rank >= MAX_RESIDENT_UNSAVED && !is_settled {
                self.problems.raise(topic::LOSS, "some sessions were forgotten, because the disk failed for too long");
            }
            if (must_leave && is_settled) || rank >= MAX_RESIDENT_UNSAVED {
                self.residents.evict(&slot, used);
            }
            let wait = if is_settled { EVICT_AFTER } else { SUMMARISE_AFTER }.saturating_sub(idle).max(RETRY_AFTER);
            next = Some(next.map_or(wait, |next| next.min(wait)));
        }
        if is_all_saved && next.is_some() {
            self.problems.clear(topic::DISK);
        }
        next
    }

    /// Writes the summaries that a crash kept another process from writing.
    pub fn summarise_leftovers(&self) {
        for id in self.data_dir.unsummarised().unwrap_or_default() {
            let slot = self.new_slot(&id, &self.settings());
            lock(&slot.live).summary = SummaryState::Due;
            self.settle(&slot);
        }
    }

    /// Writes what is left of a session, and its summary. Returns whether the disk now has all of its state and logs.
    pub(super) fn settle(&self, slot: &Slot) -> bool {
        let mut live = lock(&slot.live);
        self.flush(slot);
        if live.summary == SummaryState::Current && lock(&slot.journal).is_saved() {
            return true;
        }
        let Turn::Ours(turn) = self.take_turn(slot, &mut live, SUMMARY_PATIENCE) else { return false };
        lock(&slot.outbox).turn = Some(Arc::clone(&turn));
        self.flush(slot);
        let journal = lock(&slot.journal);
        if journal.is_saved() {
            live.summary = SummaryState::Current;
            match self.write_summary(&journal, &mut live) {
                Ok(()) => self.problems.clear(topic::SUMMARY),
                Err(error) => self.problems.raise(topic::SUMMARY, &format!("{error:#}")),
            }
        }
        journal.is_saved()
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
}
