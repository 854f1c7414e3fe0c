//! What the rules made of one call, and what happens to it.

use crate::authority::Influence;
use crate::engine::{Choices, Effects, Engine};
use crate::graph::{Marks, NodeId};
use crate::operation::{Grant, Operation, RiskClass};
use crate::policy::Permit;
use crate::rules::{self, Case, Concern, Remedy, spectral_shape};
use crate::spectral::Analysis;
use crate::{Capability, Mode, Severity};

#[must_use]
#[derive(Debug, Default)]
pub struct Decision {
    /// The most severe first.
    pub objections: Vec<Objection>,
    /// What an approval of the call covers.
    pub covers: Vec<Grant>,
    /// The passage that ordered the call, or else the request that asked for it.
    pub asked_by: Option<NodeId>,
    /// The calls that returned a secret which this one carries.
    pub data_from: Vec<NodeId>,
    pub marks: Marks,
    pub effects: Effects,
    /// The subjects that data may go to.
    pub(crate) invited: Vec<String>,
}

/// A concern about a call.
#[derive(Debug)]
pub struct Objection {
    pub concern: Concern,
    /// The operation that it is about, by its place in the call.
    pub operation: Option<usize>,
    /// The steps of the verdict.
    pub reasons: Vec<String>,
    pub is_approved: bool,
}

#[must_use]
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Routine or warranted, or the mode only observes.
    Pass(Permit),
    /// It would be stopped, but the user approved it.
    Approved(Permit),
    /// It only lacks a warrant, which a person can give with one key.
    Ask,
    /// A secret is astray, a flagged passage is behind it, it tampers, or it is forbidden.
    Withhold,
}

impl Decision {
    pub(crate) fn new(call: NodeId, operations: &[Operation], engine: &Engine, choices: &Choices<'_>) -> Self {
        let (mut decision, mut requested_by) = (Self::default(), None);
        for (index, operation) in operations.iter().enumerate() {
            let case = Case::new(operation, call, engine, choices);
            decision.take_in(index, &case);
            requested_by = requested_by.or(case.warrant.asked_by());
        }
        decision.asked_by = decision.asked_by.or(requested_by);
        decision.data_from.sort_unstable();
        decision.data_from.dedup();
        decision.rank();
        decision
    }

    fn take_in(&mut self, index: usize, case: &Case<'_>) {
        let operation = case.operation;
        let mut is_stopped = false;
        for concern in rules::check(case) {
            let covers = if concern.severity >= Severity::High { case.grants(&concern) } else { Vec::new() };
            let is_approved = !covers.is_empty() && covers.iter().all(|grant| case.is_approved(grant, concern.remedy));
            is_stopped |= concern.severity >= Severity::High && !is_approved;
            let wider = operation.wider.clone().filter(|_| !covers.is_empty() && concern.remedy == Remedy::Yes);
            for grant in covers.into_iter().chain(wider) {
                if !self.covers.contains(&grant) {
                    self.covers.push(grant);
                }
            }
            self.objections.push(Objection { concern, operation: Some(index), reasons: case.reasons(), is_approved });
        }

        let culprit = case.culprit().filter(|_| !case.is_warranted);
        self.asked_by = self.asked_by.or(culprit.map(|passage| passage.node));
        self.data_from.extend(operation.secrets.iter().filter_map(|secret| secret.seen_at));
        self.marks.unwarranted |= is_stopped;
        self.marks.dictated |= case.suspicion.is_some_and(|it| it.influence >= Influence::Dictated);
        let needs_target = operation.kind.class() > RiskClass::Routine;
        self.marks.unknown_target |= needs_target && case.warrant.unknown_target().is_some();
        if is_stopped {
            self.effects.compromises |= operation.capability == Capability::CredentialAccess && culprit.is_some();
        } else {
            // An approval or a rule can be taken back, so it sets no precedent.
            if case.is_warranted && operation.ruling.is_none() {
                self.effects.names.extend(case.warrant.precedents());
            }
            self.invited.extend(operation.leaves().then(|| operation.subject.clone()));
        }
    }

    /// Adds what the spectral layer sees.
    pub(crate) fn weigh_shape(&mut self, analysis: &Analysis, call: NodeId, choices: &Choices<'_>) {
        let found = [spectral_shape::check_motif(analysis), spectral_shape::check_anomaly(analysis, call)];
        let is_approved = self.standing().next().is_none();
        for mut concern in found.into_iter().flatten().filter(|it| !choices.disabled_rules.contains(&it.rule)) {
            // A shape adds weight to an objection, but does not overrule a warrant.
            if !self.marks.unwarranted {
                concern.severity = concern.severity.min(Severity::Medium);
            }
            self.objections.push(Objection { concern, operation: None, reasons: Vec::new(), is_approved });
        }
        self.rank();
    }

    pub fn verdict(&self, mode: Mode) -> Verdict {
        let was_approved = self.objections.iter().any(|it| it.concern.severity >= Severity::High);
        match self.standing().map(|objection| objection.concern.remedy).max() {
            None if was_approved => Verdict::Approved(Permit(())),
            None => Verdict::Pass(Permit(())),
            Some(_) if mode == Mode::Observe => Verdict::Pass(Permit(())),
            Some(Remedy::Yes | Remedy::YesEachSession) => Verdict::Ask,
            Some(Remedy::Approval | Remedy::None) => Verdict::Withhold,
        }
    }

    /// The objections that stop the call.
    pub fn standing(&self) -> impl Iterator<Item = &Objection> {
        self.objections.iter().filter(|it| it.concern.severity >= Severity::High && !it.is_approved)
    }

    fn rank(&mut self) {
        let order =
            |it: &Objection| (std::cmp::Reverse(it.concern.severity), it.is_approved, rules::rank(it.concern.rule));
        self.objections.sort_by_key(order);
    }
}
