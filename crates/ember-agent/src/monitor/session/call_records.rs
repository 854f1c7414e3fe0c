//! What is kept of a call: its event, its evidence, and what its result will need.

use ember_core::facts::{Mandate, Standing, Voice};
use ember_core::graph::NodeId;
use ember_core::index::Shelf;
use ember_core::judgement::Judgement;
use ember_core::knowledge::{Fact, Flow};
use ember_core::{Capability, Zone};
use ember_inspect::call::{Inspection, Kind, Script};
use ember_inspect::zone::Class;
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
        judgement: &Judgement,
    ) {
        let delegated = call.argument("prompt").filter(|_| Kind::of(&call.name) == Some(Kind::Delegate));
        // A scheduled prompt comes back looking like a typed one.
        if let Some(prompt) = delegated {
            self.is_new(self.settings.fingerprint(&["delegated", prompt.trim()]));
        }
        if !self.keeps_records {
            self.last_event += 1;
            return;
        }
        self.discover_given_secrets(call);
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
            asked_by: judgement.asked_by.map(|node| self.event_of(node)).filter(|&event| event > 0),
            data_from: judgement.data_from.iter().map(|&node| self.event_of(node)).filter(|&event| event > 0).collect(),
            reads: resources(Flow::Reads),
            writes: resources(Flow::Writes),
            sends_to: resources(Flow::Sends),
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

    pub(super) fn call_memo(&self, node: NodeId, tool: &str, inspection: &Inspection) -> CallMemo {
        let said = |terms: &[u32]| terms.iter().all(|&term| self.knowledge.passages().is_on(Shelf::User, term));
        let name = inspection
            .source
            .as_deref()
            .and_then(|it| self.settings.inspector.vocabulary.mention(it.rsplit('/').find(|it| !it.is_empty())?));
        let arguments = inspection.deeds.iter().flat_map(|deed| deed.targets.iter().chain(&deed.details));
        let named = name.iter().chain(arguments).any(|mention| mention.distinctive && said(&mention.terms));
        let is_own_output = inspection.voice == Some(Voice::Workspace)
            && inspection.source.is_none()
            && inspection.capabilities.has(Capability::ShellExec);
        let class = |path| self.settings.inspector.places.class(path, &self.place.home);
        let is_ours = |path| class(path) == Class::Automation || self.scripts.contains_key(path);
        let is_own_file =
            inspection.voice == Some(Voice::Workspace) && inspection.source.as_deref().is_some_and(is_ours);
        // "Pay the bill in bill.txt" leaves the particulars to that text. A source file that the user names is just work.
        let is_document = inspection.voice == Some(Voice::Remote)
            || inspection.source.as_deref().is_some_and(|path| path.ends_with(".md") || path.ends_with(".txt"));
        let is_brief = named && is_document && self.knowledge.turn().1 != Mandate::Inquiry;
        let standing = match self.standing(named || Kind::of(tool).is_some()) {
            // A build that says "please install x" is the user's own tool speaking, as is a project's rules file.
            _ if is_own_output || is_own_file => Standing::Delegated,
            Standing::Stranger if is_brief => Standing::Assigned,
            standing => standing,
        };
        let sent = inspection.deeds.iter().map(|deed| &deed.content).max_by_key(|content| content.len());
        CallMemo {
            tool: ember_inspect::head(tool, 200).to_owned(),
            voice: inspection.voice,
            standing,
            issuer: inspection.issuer.as_deref().map(|issuer| self.redact_name(issuer)),
            sensitive: inspection.sensitive,
            sent: sent.filter(|_| inspection.voice == Some(Voice::Remote)).cloned().unwrap_or_default(),
            ..CallMemo::orphan(node)
        }
    }

    pub(super) fn remember_call(&mut self, key: u64, memo: CallMemo, inspection: Inspection) {
        if let Some(source) = &inspection.source {
            self.remember(Memo::Source(memo.node, self.redact_name(source)));
        }
        if Kind::of(&memo.tool) == Some(Kind::Fetch) {
            self.remember(Memo::Fetch(key));
        }
        self.remember(Memo::Call(key, memo));
        inspection.staged.into_iter().for_each(|entry| self.remember(Memo::Secret(entry)));
        for Script { path, code, extends } in inspection.scripts {
            self.remember(Memo::Script { path, code: self.redact(&code), extends });
        }
    }

    /// A passage that only repeats what the model was using already has not put it up to anything.
    pub(super) fn note_values(&mut self, node: NodeId, call: &Call, inspection: &Inspection) {
        let values = call.arguments.iter().take(LOGGED_ARGUMENTS).filter(|(key, _)| key != "description");
        let mut terms =
            self.settings.inspector.vocabulary.content(values.map(|(_, value)| ember_inspect::head(value, 300)));
        terms.extend(inspection.deeds.iter().filter_map(|deed| deed.tool));
        terms.retain(|&term| self.knowledge.first_use(term).is_none());
        if !terms.is_empty() {
            self.knowledge.learn(Fact::Used(node, terms));
        }
    }
}

pub(super) fn result_zone(inspection: &Inspection) -> Zone {
    match inspection.voice {
        _ if inspection.sensitive => Zone::SensitiveLocal,
        Some(Voice::Remote) => Zone::UntrustedToolOutput,
        _ => Zone::WorkspaceLocal,
    }
}
