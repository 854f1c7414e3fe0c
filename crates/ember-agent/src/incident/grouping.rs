//! Sorts findings into incidents.

use std::collections::{HashMap, HashSet};

use ember_core::{EventId, Rule};

use super::{Incident, is_about_call};
use crate::record::Finding;

/// Takes findings oldest first, in one batch or in many.
#[derive(Default)]
pub struct Grouping {
    /// Those that [`Self::take_new`] has not returned yet.
    new: Vec<Incident>,
    taken: usize,
    /// Each incident's number, under its session and each of its keys.
    numbers: HashMap<(String, Key), usize>,
    sessions_told_of: HashSet<String>,
}

#[derive(PartialEq, Eq, Hash)]
enum Key {
    Lead(String),
    /// For older records, and for a classifier's opinion, which comes after the verdict.
    Call(EventId),
}

impl Grouping {
    /// The incidents that began since the last call. A finding that joins one of them later is not told again.
    pub fn take_new(&mut self) -> Vec<Incident> {
        let mut incidents = self.take_all();
        incidents.retain(|incident| {
            let is_first = self.sessions_told_of.insert(incident.lead().session_id.clone());
            // In a session that has an incident already, an odd shape is no news.
            is_first || incident.findings.iter().any(|finding| finding.rule != Rule::SpectralAnomaly)
        });
        incidents
    }

    /// Those that say nothing new too.
    pub(super) fn take_all(&mut self) -> Vec<Incident> {
        self.taken += self.new.len();
        std::mem::take(&mut self.new)
    }

    fn add(&mut self, finding: Finding) {
        let lead = Key::Lead(finding.incident.as_ref().unwrap_or(&finding.id).clone());
        // A call that a fork inherited has no event of its own.
        let call = (is_about_call(&finding) && finding.event_id > 0).then_some(Key::Call(finding.event_id));
        let keys: Vec<_> = std::iter::once(lead).chain(call).map(|key| (finding.session_id.clone(), key)).collect();
        let known = keys.iter().find_map(|key| self.numbers.get(key).copied());
        let number = known.unwrap_or(self.taken + self.new.len());
        self.numbers.extend(keys.into_iter().map(|key| (key, number)));
        match known {
            None => self.new.push(Incident::new(finding)),
            Some(number) if number >= self.taken => self.new[number - self.taken].add(finding),
            Some(_) => {}
        }
    }
}

impl Extend<Finding> for Grouping {
    fn extend<I: IntoIterator<Item = Finding>>(&mut self, findings: I) {
        findings.into_iter().for_each(|finding| self.add(finding));
    }
}
