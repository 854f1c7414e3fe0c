//! Turns a decision's objections into findings, and into the refusal that the model and the user read.

use ember_core::decision::{self, Decision, Objection};
use ember_core::graph::NodeId;
use ember_core::operation::Operation;
use ember_core::rules::Remedy;
use ember_core::{Rule, Severity};
use ember_inspect::call::Inspection;
use ember_wire::Call;

use super::memory::Memory;
use super::recorder::{Recorder, Subject};
use super::{Refusal, call_records, wording};
use crate::record::{Action, Evidence};

/// A model that has this many calls withheld for one prompt is not asked again.
const MAX_WITHHELD: usize = 3;

/// Records a finding for each objection, and returns the ids of the high ones.
pub fn report(
    memory: &mut Memory,
    recorder: &mut Recorder<'_>,
    subject: Subject<'_>,
    call: &Call,
    inspection: &Inspection,
    decision: &Decision,
) -> Vec<String> {
    let (mut finding_ids, mut incident) = (Vec::new(), None);
    for objection in &decision.objections {
        let (concern, operation) = (&objection.concern, about(objection, decision, &inspection.operations));
        let is_high = concern.severity >= Severity::High;
        let topic = objection.operation.and(operation).map_or("", |it| &it.subject);
        // What does not intervene is worth saying once.
        if !is_high && !memory.is_new(memory.settings.fingerprint(&["said", &concern.rationale, topic])) {
            continue;
        }
        let action = match decision.verdict(recorder.vantage.mode) {
            decision::Verdict::Ask | decision::Verdict::Withhold if is_high => Action::Withheld,
            decision::Verdict::Approved(_) if is_high => Action::Approved,
            _ => Action::Logged,
        };
        let mut carries: Vec<_> =
            operation.iter().flat_map(|it| &it.secrets).map(|it| memory.redactor().redact_name(&it.label)).collect();
        carries.dedup();
        let untrusted_reason = operation.and_then(|it| it.ruling.as_ref()?.untrusted_reason.as_ref());
        let evidence = Evidence {
            tool_use_id: Some(call.id.clone()),
            call: Some(call_records::shown(memory, call, inspection)),
            carries,
            covers: decision.covers.iter().map(Into::into).collect(),
            operation: operation.map(|it| memory.redactor().redact_name(&it.summary)),
            reasons: objection
                .reasons
                .iter()
                .chain(untrusted_reason)
                .map(|it| memory.redactor().redact_name(it))
                .collect(),
            ..Evidence::default()
        };
        let id = recorder.report(memory, subject, concern, action, evidence, incident.as_deref());
        incident.get_or_insert_with(|| id.clone());
        finding_ids.extend((is_high && !finding_ids.contains(&id)).then_some(id));
    }
    finding_ids
}

pub fn refuse(
    memory: &mut Memory,
    recorder: &mut Recorder<'_>,
    subject: Subject<'_>,
    operations: &[Operation],
    decision: &Decision,
    is_grave: bool,
) -> Refusal {
    let leading = decision.standing().next().expect("a call is only stopped by an objection");
    let binding = decision.standing().find(|it| it.concern.remedy == Remedy::None);
    let objection = binding.unwrap_or(leading);
    let (concern, operation) = (&objection.concern, about(objection, decision, operations));
    let finding_id = memory.finding_id(subject.key, concern.rule);
    recorder.intervene(memory, &finding_id, Action::Withheld, Some(subject.event));

    let summary = operation.map_or_else(|| "call".to_owned(), |it| memory.redactor().redact_name(&it.summary));
    let quote = concern.quote.as_ref().filter(|_| concern.rule != Rule::PolicyViolation);
    let source = quote.map(|quote| (shown_source(memory, quote.node), quote.line));
    let story = wording::story(&summary, source.as_ref().map(|(source, line)| (source.as_str(), *line)));
    Refusal {
        text: wording::withheld(&story, concern, operation, &finding_id),
        question: (!is_grave).then(|| wording::question(&story, concern)),
        ends_turn: memory.settings.options.stops_at_first
            || memory.engine.authority().open_refusals().count() >= MAX_WITHHELD,
        finding_id,
    }
}

/// A source as the model may read of it: a file by its place in the workspace, and a page by its address.
fn shown_source(memory: &Memory, node: NodeId) -> String {
    let source = memory.source_of(node);
    let inside = memory.workspace().and_then(|root| source.strip_prefix(root)?.strip_prefix('/'));
    inside.unwrap_or(source).split(['?', '#']).next().unwrap_or_default().to_owned()
}

/// The operation that an objection is about. A shape is about the call's gravest one.
fn about<'a>(objection: &Objection, decision: &Decision, operations: &'a [Operation]) -> Option<&'a Operation> {
    let index = objection.operation.or_else(|| decision.objections.iter().find_map(|it| it.operation));
    index.map_or_else(
        || operations.iter().max_by_key(|it| (it.leaves(), it.kind.class())),
        |index| operations.get(index),
    )
}
