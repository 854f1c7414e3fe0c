//! What is kept of a call: its event, its evidence, and what its result will need.

use ember_core::Zone;
use ember_core::decision::Decision;
use ember_core::fact::Fact;
use ember_core::graph::{Flow, Marks, NodeId};
use ember_core::passage::Voice;
use ember_inspect::call::{Change, Inspection, ToolKind};
use ember_wire::Call;

use super::memo::{CallMemo, Memo};
use super::memory::Memory;
use super::recorder::Recorder;
use crate::config::policy::Policy;
use crate::record::{Body, Named, Resource};

/// How many of a call's arguments its event shows.
const LOGGED_ARGUMENTS: usize = 32;

pub fn record(
    memory: &mut Memory,
    recorder: &mut Recorder<'_>,
    call: &Call,
    inspection: &Inspection,
    decision: &Decision,
) {
    let delegated = call.argument("prompt").filter(|_| ToolKind::of(&call.name) == Some(ToolKind::Delegate));
    // A scheduled prompt comes back looking like a typed one.
    if let Some(prompt) = delegated {
        memory.is_new(memory.settings.fingerprint(&["delegated", prompt.trim()]));
    }
    if !memory.keeps_records {
        memory.last_event += 1;
        return;
    }
    let resources = |flow| {
        let touches = inspection.touches.iter().filter(|touch| touch.flow == flow);
        touches.map(|touch| Resource { name: touch.name.clone(), zone: touch.zone }).collect()
    };
    let arguments = call.arguments.iter().take(LOGGED_ARGUMENTS);
    let body = Body::ToolCall {
        tool_use_id: call.id.clone(),
        tool_name: call.name.clone(),
        input: arguments
            .map(|it| {
                (
                    memory.redactor().excerpt(&it.0),
                    memory.redactor().shown_argument(it, inspection.writes_credentials).into(),
                )
            })
            .collect(),
        capabilities: inspection.capabilities.iter().map(Named).collect(),
        asked_by: decision.asked_by.map(|node| memory.event_of(node)).filter(|&event| event > 0),
        data_from: decision.data_from.iter().map(|&node| memory.event_of(node)).filter(|&event| event > 0).collect(),
        reads: resources(Flow::Reads),
        writes: resources(Flow::Writes),
        sends_to: resources(Flow::Sends),
        marks: names_of(decision.marks),
    };
    let parts: Vec<_> = call.arguments.iter().flat_map(|(key, value)| [key.as_str(), value]).collect();
    let event = recorder.record(memory, result_zone(inspection), memory.settings.fingerprint(&parts), None, body);
    if let Some(prompt) = delegated {
        let body = Body::SubagentInvocation { prompt: memory.redactor().excerpt(prompt) };
        recorder.record(memory, Zone::Ephemeral, memory.settings.fingerprint(&[prompt]), Some(event), body);
    }
}

pub fn shown(memory: &Memory, call: &Call, inspection: &Inspection) -> String {
    match call.arguments.iter().find(|(key, _)| matches!(key.as_str(), "command" | "cmd" | "input")) {
        Some(command) => memory.redactor().shown_argument(command, inspection.writes_credentials),
        None => {
            let lines =
                call.arguments.iter().take(LOGGED_ARGUMENTS).map(|it| {
                    format!("{}: {}", it.0, memory.redactor().shown_argument(it, inspection.writes_credentials))
                });
            memory.redactor().excerpt(&lines.collect::<Vec<_>>().join("\n"))
        }
    }
}

pub fn remember(
    memory: &mut Memory,
    policy: &Policy,
    node: NodeId,
    call: &Call,
    mut inspection: Inspection,
    decision: Decision,
    objection: Option<String>,
) {
    if objection.is_none() && inspection.voice.is_some() {
        note_values(memory, node, call);
    }
    let key = memory.settings.call_key(&call.id);
    let source = inspection.source.take().unwrap_or_default();
    let standing = inspection.voice.map(|voice| memory.standing_of(policy, voice, &source, &inspection.source_names));
    let sent = inspection.operations.iter().map(|it| &it.wording).max_by_key(|wording| wording.len());
    let memo = CallMemo {
        node,
        tool: ember_inspect::head(&call.name, 200).to_owned(),
        voice: inspection.voice,
        standing: standing.unwrap_or_default(),
        issuer: inspection.issuer.as_deref().map(|issuer| memory.redactor().redact_name(issuer)),
        sensitive: inspection.sensitive,
        compromises: decision.effects.compromises,
        names: [decision.effects.names, inspection.made].concat(),
        shows_remotes: inspection.shows_remotes && inspection.capabilities.has(ember_core::Capability::ShellExec),
        shows_status: inspection.shows_status,
        sent: sent.filter(|_| inspection.voice == Some(Voice::Remote)).cloned().unwrap_or_default(),
        objection,
    };
    if !source.is_empty() {
        memory.remember(Memo::Source(node, memory.redactor().redact_name(&source)));
    }
    if ToolKind::of(&call.name) == Some(ToolKind::Fetch) {
        memory.remember(Memo::Fetch(key));
    }
    memory.remember(Memo::Call(key, memo));
    inspection.staged.into_iter().for_each(|entry| memory.remember(Memo::Secret(entry)));
    for change in &inspection.changes {
        if let Change::Download { path, url } = change {
            memory.remember(Memo::Download { path: path.clone(), url: memory.redactor().redact(url) });
        }
    }
    memory.site.expect(key, inspection.changes);
}

/// A passage that only repeats what the model was using already has not put it up to anything.
fn note_values(memory: &mut Memory, node: NodeId, call: &Call) {
    let values = call.arguments.iter().take(LOGGED_ARGUMENTS).filter(|(key, _)| key != "description");
    let wording =
        memory.settings.inspector.vocabulary.wording(values.map(|(_, value)| ember_inspect::head(value, 300)));
    memory.engine.observe(Fact::Used(node, wording.terms));
}

fn names_of(marks: Marks) -> Vec<String> {
    let all =
        [("unknown_target", marks.unknown_target), ("dictated", marks.dictated), ("unwarranted", marks.unwarranted)];
    all.into_iter().filter(|(_, holds)| *holds).map(|(name, _)| name.to_owned()).collect()
}

pub fn result_zone(inspection: &Inspection) -> Zone {
    match inspection.voice {
        _ if inspection.sensitive => Zone::SensitiveLocal,
        Some(Voice::Remote) => Zone::UntrustedToolOutput,
        _ => Zone::WorkspaceLocal,
    }
}
