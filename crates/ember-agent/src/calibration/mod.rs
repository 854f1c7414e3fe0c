//! Gathers the clean sessions that an anomaly baseline is fitted to.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use ember_core::Severity;
use ember_core::graph::Graph;
use ember_core::spectral::{self, Baseline, Fingerprint};

use crate::monitor::session::Settings;
use crate::record::Finding;
use crate::scan;

pub const DEFAULT_FALSE_ALARM_RATE: f64 = 0.01;

#[derive(Default)]
pub struct Sample {
    /// For each clean session that made a call, the fingerprints that are not flat.
    pub sessions: Vec<Vec<Fingerprint>>,
    pub calls: usize,
    /// Sessions with a high finding, which would teach the baseline that attacks are normal.
    pub left_out: usize,
}

impl Sample {
    /// Replays the transcripts under `paths`, by default all of the user's.
    pub fn of_transcripts(paths: &[PathBuf], settings: &Arc<Settings>) -> anyhow::Result<Self> {
        let sample = Mutex::new(Self::default());
        scan::replay(paths, settings, |replayed| {
            sample
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .add(replayed.session.graph(), &replayed.findings.into_iter().map(|it| it.finding).collect::<Vec<_>>());
        })?;
        Ok(sample.into_inner().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn add(&mut self, graph: &Graph, findings: &[Finding]) {
        if findings.iter().any(|finding| finding.severity >= Severity::High) {
            self.left_out += 1;
            return;
        }
        // A fingerprint does not depend on the baseline.
        let mut calls: Vec<_> =
            spectral::analyse_all(graph, &Baseline::default()).map(|(_, call)| call.fingerprint).collect();
        if !calls.is_empty() {
            self.calls += calls.len();
            calls.retain(|&call| call != Fingerprint::HARMLESS);
            calls.shrink_to_fit();
            self.sessions.push(calls);
        }
    }
}
