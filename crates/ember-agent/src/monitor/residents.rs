//! Which sessions are in memory. One that leaves is summarised, and comes back from its state file with its taint.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::archive::Archive;
use super::slot::{Slot, SummaryState};
use crate::problems::{Problems, topic};
use crate::threads::lock;

const MAX_RESIDENT: usize = 128;
/// A session that the disk will not take stays in memory, or its taint would be lost. This bounds even those.
const MAX_RESIDENT_UNSAVED: usize = 2048;
const SUMMARISE_AFTER: Duration = Duration::from_secs(3);
const EVICT_AFTER: Duration = Duration::from_secs(600);
const RETRY_AFTER: Duration = Duration::from_secs(1);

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

    /// The session's slot, and whether it had to be made.
    pub fn find_or_admit(&self, id: &str, make: impl FnOnce() -> Slot) -> (Arc<Slot>, bool) {
        let mut slots = lock(&self.0);
        if let Some((slot, used)) = slots.get_mut(id) {
            *used = Instant::now();
            return (Arc::clone(slot), false);
        }
        let slot = Arc::new(make());
        slots.insert(id.to_owned(), (Arc::clone(&slot), Instant::now()));
        (slot, true)
    }

    pub fn is_crowded(&self) -> bool {
        lock(&self.0).len() > MAX_RESIDENT
    }

    /// Summarises idle sessions and evicts old ones. Returns when to do so again, or `None` if there are none.
    pub fn tend(&self, archive: &Archive, problems: &Problems) -> Option<Duration> {
        let (mut next, mut is_all_saved) = (None::<Duration>, true);
        for (rank, (slot, used)) in self.latest_first().into_iter().enumerate() {
            let idle = used.elapsed();
            let must_leave = rank >= MAX_RESIDENT || idle >= EVICT_AFTER;
            // A session in use is not idle, and is not worth waiting for.
            let summary = slot.live.try_lock().map_or(SummaryState::DueWhenIdle, |live| live.summary);
            let is_due = must_leave || summary == SummaryState::Due || idle >= SUMMARISE_AFTER;
            let is_settled = is_due && archive.settle(&slot);
            is_all_saved &= is_settled || slot.is_at_rest();
            if rank >= MAX_RESIDENT_UNSAVED && !is_settled {
                problems.raise(topic::LOSS, "some sessions were forgotten, because the disk failed for too long");
            }
            if (must_leave && is_settled) || rank >= MAX_RESIDENT_UNSAVED {
                self.evict(&slot, used);
            }
            let wait = if is_settled { EVICT_AFTER } else { SUMMARISE_AFTER }.saturating_sub(idle).max(RETRY_AFTER);
            next = Some(next.map_or(wait, |next| next.min(wait)));
        }
        if is_all_saved && next.is_some() {
            problems.clear(topic::DISK);
        }
        next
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
