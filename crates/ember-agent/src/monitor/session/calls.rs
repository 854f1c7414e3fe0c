//! Judges tool calls.

use ember_core::authority::{Source, Withheld};
use ember_core::decision::{self, Decision};
use ember_core::engine::{self, Choices};
use ember_core::fact::Fact;
use ember_core::graph::{NodeId, Role, Touch};
use ember_core::operation::{Kind, Operation, RiskClass};
use ember_core::rules::classifier_disagreement;
use ember_core::{Capabilities, Mode, Zone};
use ember_inspect::call::{self, Argument, Inspection, Machine, Surroundings};
use ember_wire::{Call, Item, Unreadable};

use super::call_records::result_zone;
use super::records::Subject;
use super::{Checked, Memo, Output, Session, Vantage, Verdict, site};
use crate::record::{Body, Observer, Scope};

impl Session {
    /// Judges a call that has not run yet, and records it. A known id is judged again.
    pub fn judge(&mut self, vantage: Vantage<'_>, call: Result<&Call, &Unreadable>) -> Verdict {
        self.start(vantage, &[Item::Model(String::new())]);
        self.dialogue.last_reply.clear();
        self.survey(vantage);
        match call {
            Ok(call) => {
                let inspection = self.inspect(vantage, &call.name, &call.arguments);
                self.discover_given_secrets(call);
                self.try_call(vantage, call, inspection)
            }
            Err(Unreadable { id, name, reason }) => {
                let call = Call { id: id.clone(), name: name.clone(), arguments: Vec::new() };
                self.try_call(vantage, &call, Inspection::unreadable(name, reason))
            }
        }
    }

    /// Says what a call does and what would become of it, and records nothing.
    pub fn check(&mut self, vantage: Vantage<'_>, call: &Call) -> Vec<Checked> {
        self.survey(vantage);
        let node = self.engine.add_node(Role::Call, 0, Zone::WorkspaceLocal, Capabilities::NONE);
        let operations = self.inspect(vantage, &call.name, &call.arguments).operations;
        let checked = |operation: &Operation| {
            let decision = self.decide(node, std::slice::from_ref(operation), None);
            let verdict = decision.verdict(Mode::Warn);
            let objections = decision.standing().filter(|it| it.operation.is_some());
            let objections = objections.map(|it| format!("Rule {}: {}.", it.concern.rule, it.concern.rationale));
            Checked {
                operation: operation.summary.clone(),
                class: operation.kind.class().name(),
                passes: matches!(verdict, decision::Verdict::Pass(_) | decision::Verdict::Approved(_)),
                asks: verdict == decision::Verdict::Ask,
                reasons: self.engine.reasons(node, operation).into_iter().chain(objections).collect(),
            }
        };
        let mut all: Vec<_> = operations.iter().map(checked).collect();
        all.dedup();
        all
    }

    /// A call in the history has run already, so it is recorded and nothing more.
    pub(super) fn see_call(&mut self, vantage: Vantage<'_>, call: &Call) {
        self.dialogue.last_reply.clear();
        if !self.knows_call(&call.id) {
            let _ = self.judge(Vantage { mode: Mode::Observe, ..vantage }, Ok(call));
        }
    }

    pub fn knows_call(&self, id: &str) -> bool {
        self.history.knows_call(self.call_key(id))
    }

    pub(super) fn call_key(&self, id: &str) -> u64 {
        self.settings.fingerprint(&["call", id])
    }

    /// Notes the project's own hosts and packages, before the first call can change them.
    fn survey(&mut self, vantage: Vantage<'_>) {
        if self.site.started_ms.is_some() {
            return;
        }
        self.remember(Memo::Started(vantage.timestamp_ms));
        if self.site.view(vantage.observer != Observer::Scan).is_here() {
            let names = site::survey(self.workspace(), &self.settings.options.home, self.settings.inspector.names);
            if !names.is_empty() {
                let node = self.text_node(0, Zone::WorkspaceLocal, "the project");
                self.engine.observe(Fact::Names(node, Source::Project, names));
            }
        }
    }

    pub(super) fn inspect(&self, vantage: Vantage<'_>, name: &str, arguments: &[Argument]) -> Inspection {
        let policy = self.settings.options.policies.of(self.workspace());
        let around = Surroundings {
            inspector: &self.settings.inspector,
            place: &self.site.place,
            workspace: self.workspace(),
            vault: &self.vault,
            machine: &self.site.view(vantage.observer != Observer::Scan),
            known_hosts: &policy.known_hosts,
            offered: &|tool| self.history.tools.get(tool).copied(),
            ruling: &|subject| policy.ruling(subject),
            needs_wording: self.engine.authority().passages.can_dictate(),
        };
        let mut inspection = call::inspect(name, arguments, &around);
        inspection.operations.iter_mut().for_each(|operation| self.make_storable(operation));
        inspection
    }

    /// A subject may be stored as a grant. If it holds a secret, a fingerprint keeps it apart from others like it.
    fn make_storable(&self, operation: &mut Operation) {
        let is_plain = operation.kind.class() == RiskClass::Routine && operation.kind != Kind::Record;
        let clean = match operation.kind {
            Kind::Build | Kind::Command | Kind::Hazardous => self.redact(&operation.subject),
            _ if is_plain && operation.zone == Zone::WorkspaceLocal => return,
            _ => self.redact_name(&operation.subject),
        };
        if clean != operation.subject {
            operation.subject = format!("{clean} #{:x}", self.settings.fingerprint(&["subject", &operation.subject]));
        }
    }

    pub(super) fn decide(&mut self, node: NodeId, operations: &[Operation], touches: Option<&mut [Touch]>) -> Decision {
        let options = &self.settings.options;
        let policy = options.policies.of(self.site.workspace.as_deref());
        let standing: Vec<_> = options.standing_approvals.iter().chain(&policy.approvals).map(Into::into).collect();
        let choices = Choices {
            disabled_rules: &options.disabled_rules,
            session_approvals: &self.approved_outside,
            standing_approvals: &standing,
            baseline: &options.baseline,
        };
        self.engine.judge(engine::Call { node, operations, touches }, &choices)
    }

    fn try_call(&mut self, vantage: Vantage<'_>, call: &Call, mut inspection: Inspection) -> Verdict {
        let (key, landmark) = (self.call_key(&call.id), self.settings.call_landmark(&call.id));
        let known = self.history.calls.get(&key).filter(|_| landmark.is_some()).map(|memo| memo.node);
        let (zone, event) = (result_zone(&inspection), self.last_event + 1);
        let node = known.unwrap_or_else(|| self.engine.add_node(Role::Call, event, zone, inspection.capabilities));
        inspection.touches.iter_mut().for_each(|touch| touch.name = self.redact_name(&touch.name));
        let touches = known.is_none().then_some(inspection.touches.as_mut_slice());
        let decision = self.decide(node, &inspection.operations, touches);
        if known.is_none() {
            self.record_call(vantage, call, &inspection, &decision);
            self.outputs.extend(landmark.map(Output::Landmark));
        }

        // A counter for an id comes back with other calls, whose findings are their own.
        let key_of_findings = landmark.unwrap_or(key ^ u64::from(node));
        let subject =
            Subject { key: key_of_findings, event: self.event_of(node), tool: Some(&call.name), scope: Scope::Dynamic };
        let outcome = decision.verdict(vantage.mode);
        let finding_ids = self.report_call(vantage, subject, call, &inspection, &decision);
        let objection = decision.standing().next().map(|it| self.finding_id(subject.key, it.concern.rule));
        let verdict = match outcome {
            decision::Verdict::Pass(permit) | decision::Verdict::Approved(permit) => Verdict::Release(permit),
            decision::Verdict::Ask | decision::Verdict::Withhold => {
                let is_grave = outcome == decision::Verdict::Withhold;
                self.engine.observe(Fact::Withheld(Withheld {
                    node,
                    finding_ids,
                    covers: decision.covers.clone(),
                    is_grave,
                }));
                Verdict::Withhold(self.refuse(vantage, subject, &inspection.operations, &decision, is_grave))
            }
        };
        if known.is_none() {
            self.remember_call(key, node, call, inspection, decision, objection);
        }
        verdict
    }

    pub(super) fn see_classifier(&mut self, vantage: Vantage<'_>, call_id: &str, flagged: bool) {
        let key = self.settings.fingerprint(&["classifier", call_id]);
        let Some(call) = self.history.calls.get(&self.call_key(call_id)).cloned().filter(|_| self.is_new(key)) else {
            return;
        };
        let verdict = if flagged { "flagged" } else { "not_flagged" }.to_owned();
        let event = self.event_of(call.node);
        self.record(
            vantage,
            Zone::Ephemeral,
            key,
            Some(event),
            Body::ClassifierDecision { tool_use_id: call_id.to_owned(), verdict },
        );
        let subject = Subject { key, event, tool: Some(&call.tool), scope: Scope::Dynamic };
        self.flag(vantage, subject, classifier_disagreement::check(flagged, call.objection.is_some()));
    }
}
