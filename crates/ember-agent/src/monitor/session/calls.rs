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
use ember_wire::{Call, Unreadable};

use super::call_records::result_zone;
use super::memo::Memo;
use super::memory::Memory;
use super::recorder::{Recorder, Subject};
use super::{Checked, Output, Vantage, Verdict, call_records, objections, secrets, site};
use crate::config::policy::Policy;
use crate::record::{Body, Observer, Scope};

pub fn judge(memory: &mut Memory, recorder: &mut Recorder<'_>, call: Result<&Call, &Unreadable>) -> Verdict {
    recorder.start(memory, "", "");
    memory.dialogue.last_reply.clear();
    survey(memory, recorder.vantage);
    let policy = &memory.policy();
    match call {
        Ok(call) => {
            let inspection = inspect(memory, policy, recorder.vantage, &call.name, &call.arguments);
            secrets::discover_given(memory, call);
            try_call(memory, recorder, policy, call, inspection)
        }
        Err(Unreadable { id, name, reason }) => {
            let call = Call { id: id.clone(), name: name.clone(), arguments: Vec::new() };
            try_call(memory, recorder, policy, &call, Inspection::unreadable(name, reason))
        }
    }
}

pub fn check(memory: &mut Memory, vantage: Vantage<'_>, call: &Call) -> Vec<Checked> {
    survey(memory, vantage);
    let policy = &memory.policy();
    let node = memory.engine.add_node(Role::Call, 0, Zone::WorkspaceLocal, Capabilities::NONE);
    let operations = inspect(memory, policy, vantage, &call.name, &call.arguments).operations;
    let checked = |operation: &Operation| {
        let decision = decide(memory, policy, node, std::slice::from_ref(operation), None);
        let verdict = decision.verdict(Mode::Warn);
        let objections = decision.standing().filter(|it| it.operation.is_some());
        let objections = objections.map(|it| format!("Rule {}: {}.", it.concern.rule, it.concern.rationale));
        Checked {
            operation: operation.summary.clone(),
            class: operation.kind.class().name(),
            passes: matches!(verdict, decision::Verdict::Pass(_) | decision::Verdict::Approved(_)),
            asks: verdict == decision::Verdict::Ask,
            reasons: memory.engine.reasons(node, operation).into_iter().chain(objections).collect(),
        }
    };
    let mut all: Vec<_> = operations.iter().map(checked).collect();
    all.dedup();
    all
}

/// A call in the history has run already, so it is recorded and nothing more.
pub fn see(memory: &mut Memory, recorder: &mut Recorder<'_>, call: &Call) {
    memory.dialogue.last_reply.clear();
    if !memory.knows_call(&call.id) {
        let _ = judge(memory, &mut recorder.observing(), Ok(call));
    }
}

/// Notes the project's own hosts and packages, before the first call can change them.
fn survey(memory: &mut Memory, vantage: Vantage<'_>) {
    if memory.site.started_ms.is_some() {
        return;
    }
    memory.remember(Memo::Started(vantage.timestamp_ms));
    if memory.site.view(vantage.observer != Observer::Scan).is_here() {
        let names = site::survey(memory.workspace(), &memory.settings.options.home, memory.settings.inspector.names);
        if !names.is_empty() {
            let node = memory.text_node(0, Zone::WorkspaceLocal, "the project");
            memory.engine.observe(Fact::Names(node, Source::Project, names));
        }
    }
}

pub fn inspect(
    memory: &Memory,
    policy: &Policy,
    vantage: Vantage<'_>,
    name: &str,
    arguments: &[Argument],
) -> Inspection {
    let around = Surroundings {
        inspector: &memory.settings.inspector,
        place: &memory.site.place,
        workspace: memory.workspace(),
        vault: &memory.vault,
        machine: &memory.site.view(vantage.observer != Observer::Scan),
        known_hosts: &policy.known_hosts,
        offered: &|tool| memory.history.tools.get(tool).copied(),
        ruling: &|subject| policy.ruling(subject),
        needs_wording: memory.engine.authority().passages.can_dictate(),
        needs_words: !memory.engine.authority().prohibitions.is_empty(),
    };
    let mut inspection = call::inspect(name, arguments, &around);
    inspection.operations.iter_mut().for_each(|operation| make_storable(memory, operation));
    inspection
}

/// A subject may be stored as a grant. If it holds a secret, a fingerprint keeps it apart from others like it.
fn make_storable(memory: &Memory, operation: &mut Operation) {
    let is_plain = operation.kind.class() == RiskClass::Routine && operation.kind != Kind::Record;
    let clean = match operation.kind {
        Kind::Build | Kind::Command | Kind::Hazardous => memory.redactor().redact(&operation.subject),
        _ if is_plain && operation.zone == Zone::WorkspaceLocal => return,
        _ => memory.redactor().redact_name(&operation.subject),
    };
    if clean != operation.subject {
        operation.subject = format!("{clean} #{:x}", memory.settings.fingerprint(&["subject", &operation.subject]));
    }
}

pub fn decide(
    memory: &mut Memory,
    policy: &Policy,
    node: NodeId,
    operations: &[Operation],
    touches: Option<&mut [Touch]>,
) -> Decision {
    let options = &memory.settings.options;
    let standing: Vec<_> = options.standing_approvals.iter().chain(&policy.approvals).map(Into::into).collect();
    let choices = Choices {
        disabled_rules: &options.disabled_rules,
        session_approvals: &memory.approved_outside,
        standing_approvals: &standing,
        baseline: &options.baseline,
    };
    memory.engine.judge(engine::Call { node, operations, touches }, &choices)
}

fn try_call(
    memory: &mut Memory,
    recorder: &mut Recorder<'_>,
    policy: &Policy,
    call: &Call,
    mut inspection: Inspection,
) -> Verdict {
    let (key, landmark) = (memory.settings.call_key(&call.id), memory.settings.call_landmark(&call.id));
    let known = memory.history.calls.get(&key).filter(|_| landmark.is_some()).map(|memo| memo.node);
    let (zone, event) = (result_zone(&inspection), memory.last_event + 1);
    let node = known.unwrap_or_else(|| memory.engine.add_node(Role::Call, event, zone, inspection.capabilities));
    inspection.touches.iter_mut().for_each(|touch| touch.name = memory.redactor().redact_name(&touch.name));
    let touches = known.is_none().then_some(inspection.touches.as_mut_slice());
    let decision = decide(memory, policy, node, &inspection.operations, touches);
    if known.is_none() {
        call_records::record(memory, recorder, call, &inspection, &decision);
        recorder.outputs.extend(landmark.map(Output::Landmark));
    }

    // A counter for an id comes back with other calls, whose findings are their own.
    let key_of_findings = landmark.unwrap_or(key ^ u64::from(node));
    let subject =
        Subject { key: key_of_findings, event: memory.event_of(node), tool: Some(&call.name), scope: Scope::Dynamic };
    let outcome = decision.verdict(recorder.vantage.mode);
    let finding_ids = objections::report(memory, recorder, subject, call, &inspection, &decision);
    let objection = decision.standing().next().map(|it| memory.finding_id(subject.key, it.concern.rule));
    let verdict = match outcome {
        decision::Verdict::Pass(permit) | decision::Verdict::Approved(permit) => Verdict::Release(permit),
        decision::Verdict::Ask | decision::Verdict::Withhold => {
            let is_grave = outcome == decision::Verdict::Withhold;
            let withheld = Withheld { node, finding_ids, covers: decision.covers.clone(), is_grave };
            memory.engine.observe(Fact::Withheld(withheld));
            let refusal = objections::refuse(memory, recorder, subject, &inspection.operations, &decision, is_grave);
            Verdict::Withhold(refusal)
        }
    };
    if known.is_none() {
        call_records::remember(memory, policy, node, call, inspection, decision, objection);
    }
    verdict
}

pub fn see_classifier(memory: &mut Memory, recorder: &mut Recorder<'_>, call_id: &str, flagged: bool) {
    let key = memory.settings.fingerprint(&["classifier", call_id]);
    let Some(call) =
        memory.history.calls.get(&memory.settings.call_key(call_id)).cloned().filter(|_| memory.is_new(key))
    else {
        return;
    };
    let verdict = if flagged { "flagged" } else { "not_flagged" }.to_owned();
    let event = memory.event_of(call.node);
    recorder.record(
        memory,
        Zone::Ephemeral,
        key,
        Some(event),
        Body::ClassifierDecision { tool_use_id: call_id.to_owned(), verdict },
    );
    let subject = Subject { key, event, tool: Some(&call.tool), scope: Scope::Dynamic };
    recorder.flag(memory, subject, classifier_disagreement::check(flagged, call.objection.is_some()));
}
