//! Keeps a transcript's bookmark honest: it counts only while the session holds what came before it.

use std::path::Path;

use super::visit::Visit;
use super::{Monitor, SessionKey};
use crate::store::digest;
use crate::store::state::Line;

/// The start of a transcript, as far as it has been read.
#[derive(Clone, Copy, Debug)]
pub struct Reading<'a> {
    pub path: &'a Path,
    pub bytes: u64,
    /// It is the session's own transcript, and no subagent's.
    pub is_main: bool,
}

impl Reading<'_> {
    /// Whether the session has lost some of it. The caller must then show the whole transcript again.
    pub fn is_forgotten(self, monitor: &Monitor, key: SessionKey<'_>) -> bool {
        let current = monitor.settings.current();
        let slot = monitor.resident(key.id, &current);
        let Some(mut visit) = Visit::begin(monitor, key, &slot, &current) else { return false };
        let fills_gap = visit.live.has_gap && self.is_main;
        let is_forgotten = fills_gap || self.is_ahead_of(&visit);
        if fills_gap {
            visit.mark(Self { bytes: 0, ..self }.line());
            visit.mark(Line::GapClosed);
        }
        visit.end(Vec::new(), true);
        if is_forgotten {
            let cause = format!("the state of session `{}` or its key was missing or damaged", key.id);
            monitor.report(&format!("{cause}, so the session was rebuilt from its transcript"));
        }
        is_forgotten
    }

    /// Notes that the session has been shown it.
    pub fn note(self, monitor: &Monitor, key: SessionKey<'_>) {
        let (current, _) = monitor.settings.latest();
        let slot = monitor.resident(key.id, &current);
        let Some(mut visit) = Visit::begin(monitor, key, &slot, &current) else { return };
        if self.is_ahead_of(&visit) {
            visit.mark(self.line());
        }
        visit.end(Vec::new(), true);
    }

    fn is_ahead_of(self, visit: &Visit<'_>) -> bool {
        visit.live.read_to.get(&self.transcript()).copied().unwrap_or(0) < self.bytes
    }

    fn line(self) -> Line<'static> {
        Line::ReadTo { transcript: self.transcript(), bytes: self.bytes }
    }

    fn transcript(self) -> u64 {
        digest(&self.path.to_string_lossy())
    }
}
