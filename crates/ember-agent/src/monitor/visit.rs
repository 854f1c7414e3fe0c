//! One visit to a session: lock it, catch up, judge, and send its output to the disk.

use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, MutexGuard};

use ember_wire::Item;

use super::archive::{PATIENCE, Turn};
use super::session::{Output, Session};
use super::settings::Current;
use super::slot::{Live, Slot, SummaryState};
use super::{Monitor, SessionKey};
use crate::record::{Action, Body, Observer};
use crate::store::state::Line;
use crate::threads::lock;

pub struct Visit<'a> {
    monitor: &'a Monitor,
    key: SessionKey<'a>,
    current: &'a Current,
    slot: &'a Arc<Slot>,
    /// `None` while the disk is failing. Dropped before `live`, so that no other thread takes it over half released.
    turn: Option<Arc<File>>,
    pub live: MutexGuard<'a, Live>,
    marks: Vec<Line<'static>>,
}

impl<'a> Visit<'a> {
    /// `None` for a watcher while another process holds the session. It stops nothing, and can leave the items to that.
    pub fn begin(monitor: &'a Monitor, key: SessionKey<'a>, slot: &'a Arc<Slot>, current: &'a Current) -> Option<Self> {
        let (archive, mut live) = (&monitor.archive, lock(&slot.live));
        if live.key_check != current.key_check {
            archive.flush(slot);
            live.use_key(current);
            lock(&slot.journal).use_key(current.key_check, &mut |news| live.hear(news, key.id));
        }
        let turn = match archive.take_turn(slot, &mut live, PATIENCE) {
            Turn::HeldElsewhere if key.observer == Observer::Watcher => return None,
            Turn::HeldElsewhere => archive.go_around(slot, &mut live),
            Turn::Ours(turn) => Some(turn),
            Turn::Unwritable => None,
        };
        Some(Self { monitor, key, current, slot, live, turn, marks: Vec::new() })
    }

    pub fn run<R>(mut self, history: &[Item], work: impl FnOnce(&mut Session) -> R) -> R {
        let amendments = self.live.session.amendments().len();
        let result = catch_unwind(AssertUnwindSafe(|| {
            self.inherit(history);
            self.admit_gap();
            work(&mut self.live.session)
        }));
        let outputs = self.live.session.drain();
        self.mark_turn(&outputs, result.is_err());
        self.monitor.announce(self.slot, self.key.observer, &outputs, self.current);
        match result {
            Ok(value) => {
                let has_amended = self.live.session.amendments().len() > amendments;
                let is_urgent = has_amended || outputs.iter().any(is_intervention);
                self.end(outputs, is_urgent);
                value
            }
            Err(panic) => {
                self.post(outputs);
                self.monitor.archive.reload(self.slot, &mut self.live);
                drop(self);
                resume_unwind(panic)
            }
        }
    }

    /// Notes something about the session itself, now and for other processes.
    pub fn mark(&mut self, line: Line<'static>) {
        self.live.note(line);
        self.marks.push(line);
    }

    /// Gives the session the memory of the one that its history continues, or else of its named parent.
    fn inherit(&mut self, history: &[Item]) {
        if self.live.is_rooted {
            return;
        }
        let Monitor { archive, background, residents, .. } = self.monitor;
        let landmarks = self.current.settings.landmarks(history);
        if landmarks.is_empty() && self.key.parent.is_none() {
            return;
        }
        // The ancestor's last turn may still be on its way to the disk.
        background.queued().iter().for_each(|other| archive.flush(other));
        let mut ancestors =
            archive.ancestry.ancestors(&landmarks, self.key.parent).filter(|it| *it != self.slot.digest);
        let has_inherited = ancestors.any(|ancestor| {
            let resident = residents.all().into_iter().find(|slot| slot.digest == ancestor);
            let passed = archive.ancestry.pass_on(ancestor, resident.as_deref(), &mut self.live);
            passed.inspect_err(|error| archive.report_disk(error)).unwrap_or(false)
        });
        if has_inherited {
            self.mark(Line::Rooted);
        }
    }

    /// A gap that is still open when a call may be judged was filled from no transcript.
    fn admit_gap(&mut self) {
        if self.live.has_gap && matches!(self.key.observer, Observer::Proxy | Observer::Hook) {
            self.live.session.lose_history();
            self.mark(Line::GapClosed);
            self.monitor.report(&format!(
                "part of what session `{}` saw is lost, because its state or the key was missing or damaged; \
                 a dangerous call now has to be asked for again",
                self.key.id
            ));
        }
    }

    fn mark_turn(&mut self, outputs: &[Output], has_panicked: bool) {
        if !self.live.observers.contains(&self.key.observer) {
            self.mark(Line::SeenBy(self.key.observer));
        }
        if !self.live.is_rooted && outputs.iter().any(|output| matches!(output, Output::Landmark(_))) {
            self.mark(Line::Rooted);
        }
        if has_panicked && !self.live.has_failed {
            self.mark(Line::Failed);
        }
    }

    pub fn end(mut self, outputs: Vec<Output>, is_urgent: bool) {
        if outputs.is_empty() && self.marks.is_empty() {
            return;
        }
        // Only the proxy is in a hurry. Others write at once, and so never hold a session between two calls.
        let may_wait = self.key.observer == Observer::Proxy && !is_urgent && self.turn.is_some();
        let is_queued = self.post(outputs);
        let (monitor, slot) = (self.monitor, self.slot);
        drop(self);
        if !(may_wait && (is_queued || monitor.background.enqueue(slot))) {
            monitor.archive.flush(slot);
        }
    }

    /// Leaves the output and the turn in the outbox. Returns whether that was already waiting for the writer.
    fn post(&mut self, outputs: Vec<Output>) -> bool {
        self.schedule_summary(&outputs);
        let mut outbox = lock(&self.slot.outbox);
        outbox.outputs.extend(outputs);
        outbox.marks.append(&mut self.marks);
        std::mem::replace(&mut outbox.turn, self.turn.take()).is_some()
    }

    fn schedule_summary(&mut self, outputs: &[Output]) {
        let ends = |output: &Output| matches!(output, Output::Event(event) if event.body == Body::SessionEnd {});
        let state = if outputs.iter().any(ends) { SummaryState::Due } else { SummaryState::DueWhenIdle };
        if self.live.summary != SummaryState::Due && std::mem::replace(&mut self.live.summary, state) != state {
            self.monitor.background.wake_keeper();
        }
    }
}

fn is_intervention(output: &Output) -> bool {
    match output {
        Output::Event(event) => matches!(event.body, Body::Intervention { .. }),
        Output::Finding(finding) => finding.action != Action::Logged,
        Output::Memory(_) | Output::Landmark(_) => false,
    }
}
