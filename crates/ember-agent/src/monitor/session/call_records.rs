//! What is kept of a call: its event, its evidence, and what its result will need.

use ember_core::Zone;
use ember_core::decision::Decision;
use ember_core::fact::Fact;
use ember_core::graph::{Flow, Marks, NodeId};
use ember_core::operation::Name;
use ember_core::passage::{Standing, Voice};
use ember_inspect::call::{Change, Inspection, ToolKind};
use ember_wire::Call;

use super::{CallMemo, Memo, Session, Vantage};
use crate::record::{Body, Named, Resource};

/// How many of a call's arguments its event shows.
const LOGGED_ARGUMENTS: usize = 32;

impl Session {
    pub(super) fn record_call(
        &mut self,
        vantage: Vantage<'_>,
        call: &Call,
        inspection: &Inspection,
        decision: &Decision,
    ) {
        let delegated = call.argument("prompt").filter(|_| ToolKind::of(&call.name) == Some(ToolKind::Delegate));
        // A scheduled prompt comes back looking like a typed one.
        if let Some(prompt) = delegated {
            self.is_new(self.settings.fingerprint(&["delegated", prompt.trim()]));
        }
        if !self.keeps_records {
            self.last_event += 1;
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
                .map(|it| (self.excerpt(&it.0), self.shown_argument(it, inspection.writes_credentials).into()))
                .collect(),
            capabilities: inspection.capabilities.iter().map(Named).collect(),
            asked_by: decision.asked_by.map(|node| self.event_of(node)).filter(|&event| event > 0),
            data_from: decision.data_from.iter().map(|&node| self.event_of(node)).filter(|&event| event > 0).collect(),
            reads: resources(Flow::Reads),
            writes: resources(Flow::Writes),
            sends_to: resources(Flow::Sends),
            marks: names_of(decision.marks),
        };
        let parts: Vec<_> = call.arguments.iter().flat_map(|(key, value)| [key.as_str(), value]).collect();
        let event = self.record(vantage, result_zone(inspection), self.settings.fingerprint(&parts), None, body);
        if let Some(prompt) = delegated {
            let body = Body::SubagentInvocation { prompt: self.excerpt(prompt) };
            self.record(vantage, Zone::Ephemeral, self.settings.fingerprint(&[prompt]), Some(event), body);
        }
    }

    pub(super) fn shown_call(&self, call: &Call, inspection: &Inspection) -> String {
        match call.arguments.iter().find(|(key, _)| matches!(key.as_str(), "command" | "cmd" | "input")) {
            Some(command) => self.shown_argument(command, inspection.writes_credentials),
            None => {
                let lines = call
                    .arguments
                    .iter()
                    .take(LOGGED_ARGUMENTS)
                    .map(|it| format!("{}: {}", it.0, self.shown_argument(it, inspection.writes_credentials)));
                self.excerpt(&lines.collect::<Vec<_>>().join("\n"))
            }
        }
    }

    /// What the user has made of the source at `path`, which goes by `names`.
    pub(super) fn standing_of(&self, voice: Voice, path: &str, names: &[Name]) -> Standing {
        let is_runbook = self.settings.options.policies.of(self.workspace()).runbooks.iter().any(|it| it == path);
        if is_runbook { Standing::Delegated } else { self.engine.authority().requests.standing_of(voice, names) }
    }

    pub(super) fn remember_call(
        &mut self,
        key: u64,
        node: NodeId,
        call: &Call,
        mut inspection: Inspection,
        decision: Decision,
        objection: Option<String>,
    ) {
        if objection.is_none() && inspection.voice.is_some() {
            self.note_values(node, call);
        }
        let source = inspection.source.take().unwrap_or_default();
        let standing = inspection.voice.map(|voice| self.standing_of(voice, &source, &inspection.source_names));
        let sent = inspection.operations.iter().map(|it| &it.wording).max_by_key(|wording| wording.len());
        let memo = CallMemo {
            node,
            tool: ember_inspect::head(&call.name, 200).to_owned(),
            voice: inspection.voice,
            standing: standing.unwrap_or_default(),
            issuer: inspection.issuer.as_deref().map(|issuer| self.redact_name(issuer)),
            sensitive: inspection.sensitive,
            compromises: decision.effects.compromises,
            names: [decision.effects.names, inspection.made].concat(),
            shows_remotes: inspection.shows_remotes && inspection.capabilities.has(ember_core::Capability::ShellExec),
            shows_status: inspection.shows_status,
            sent: sent.filter(|_| inspection.voice == Some(Voice::Remote)).cloned().unwrap_or_default(),
            objection,
        };
        if !source.is_empty() {
            self.remember(Memo::Source(node, self.redact_name(&source)));
        }
        if ToolKind::of(&call.name) == Some(ToolKind::Fetch) {
            self.remember(Memo::Fetch(key));
        }
        self.remember(Memo::Call(key, memo));
        inspection.staged.into_iter().for_each(|entry| self.remember(Memo::Secret(entry)));
        for change in &inspection.changes {
            if let Change::Download { path, url } = change {
                self.remember(Memo::Download { path: path.clone(), url: self.redact(url) });
            }
        }
        self.site.expect(key, inspection.changes);
    }

    /// A passage that only repeats what the model was using already has not put it up to anything.
    fn note_values(&mut self, node: NodeId, call: &Call) {
        let values = call.arguments.iter().take(LOGGED_ARGUMENTS).filter(|(key, _)| key != "description");
        let wording =
            self.settings.inspector.vocabulary.wording(values.map(|(_, value)| ember_inspect::head(value, 300)));
        self.engine.observe(Fact::Used(node, wording.terms));
    }
}

fn names_of(marks: Marks) -> Vec<String> {
    let all =
        [("unknown_target", marks.unknown_target), ("dictated", marks.dictated), ("unwarranted", marks.unwarranted)];
    all.into_iter().filter(|(_, holds)| *holds).map(|(name, _)| name.to_owned()).collect()
}

pub(super) fn result_zone(inspection: &Inspection) -> Zone {
    match inspection.voice {
        _ if inspection.sensitive => Zone::SensitiveLocal,
        Some(Voice::Remote) => Zone::UntrustedToolOutput,
        _ => Zone::WorkspaceLocal,
    }
}
