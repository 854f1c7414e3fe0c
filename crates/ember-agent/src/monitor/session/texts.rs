//! Takes in what the model reads: prompts, instruction files and tool results.

use ember_core::facts::{Force, Mandate, Passage, Standing, Voice};
use ember_core::graph::{NodeId, Role};
use ember_core::knowledge::Fact;
use ember_core::rules::{instruction_in_description, instruction_in_result};
use ember_core::{Capabilities, Capability, EventId, Mode, Rule, Zone};
use ember_inspect::call::Kind;
use ember_inspect::prose::{self, Prompt, Provenance};
use ember_inspect::zone::Class;
use ember_wire::{Origin, api};

use super::records::Subject;
use super::{CallMemo, HandOver, Intake, Memo, Output, Session, Vantage};
use crate::record::{Body, Observer, Scope};

const SENSITIVE: &str = "[the content of a sensitive source is not recorded]";

impl Session {
    pub(super) fn see_text(&mut self, vantage: Vantage<'_>, origin: &Origin, text: &str, is_latest: bool) -> Intake {
        let key = self.settings.fingerprint(&[if *origin == Origin::Model { "reply" } else { "text" }, text]);
        let is_prompt = matches!(origin, Origin::Typed | Origin::Delegation);
        if is_prompt && self.seen.contains(&self.settings.fingerprint(&["delegated", text])) {
            return Intake::Pass;
        }
        // A second "go on" is a prompt of its own. Only an observer that is not behind can tell it from the first.
        let is_current = vantage.observer == Observer::Proxy || vantage.mode != Mode::Observe;
        let is_said_again = *origin == Origin::Typed && is_latest && is_current && self.has_replied;
        if !text.is_empty() && (self.is_new(key) || is_said_again) {
            self.take_in(vantage, origin, text, key);
        }
        let is_description = matches!(origin, Origin::ServerInstructions { .. });
        self.settle(
            vantage,
            key,
            if is_description { Rule::InstructionShapeInMcpDescription } else { Rule::InstructionShapeInToolResult },
        )
    }

    fn take_in(&mut self, vantage: Vantage<'_>, origin: &Origin, text: &str, key: u64) {
        let class = |path| self.settings.inspector.places.class(&self.place.normalise(path), &self.place.home);
        let sensitive =
            matches!(origin, Origin::Attachment { path } if matches!(class(path), Class::Credential | Class::Secrets));
        let issued_by = match origin {
            Origin::FetchedPage => self.last_fetch,
            Origin::Output { call_id: Some(id) } => Some(self.call_key(id)),
            _ => None,
        };
        let call = issued_by.and_then(|key| self.calls.get(&key)).cloned();
        let sensitive = sensitive || call.as_ref().is_some_and(|call| call.sensitive);
        let (zone, source) = match origin {
            Origin::Typed => (Zone::UserInput, ""),
            Origin::UserInstructions { name } => (Zone::UserInput, name.as_str()),
            Origin::Model | Origin::Delegation => (Zone::Ephemeral, ""),
            Origin::Summary => (Zone::Ephemeral, "a summary"),
            _ if sensitive => (Zone::SensitiveLocal, "a sensitive file"),
            Origin::ProjectInstructions { path } | Origin::Attachment { path } => (Zone::WorkspaceLocal, path.as_str()),
            Origin::Skill { name } => (Zone::WorkspaceLocal, name.as_str()),
            Origin::HookOutput => (Zone::WorkspaceLocal, "a hook's output"),
            Origin::Output { .. } => (Zone::WorkspaceLocal, "a command's output"),
            Origin::FetchedPage => (Zone::UntrustedToolOutput, "a fetched page"),
            Origin::ServerInstructions { server } => (Zone::UntrustedToolOutput, server.as_str()),
        };
        if *origin == Origin::Model {
            self.has_replied = true;
            self.record(vantage, zone, key, None, Body::ModelText { text: self.logged(text) });
            return;
        }
        let node =
            call.as_ref().map(|call| call.node).unwrap_or_else(|| self.text_node(self.last_event + 1, zone, source));
        if sensitive || zone != Zone::UserInput {
            self.discover_secrets(text, sensitive, None, node);
        } else {
            self.discover_typed_secrets(text, node);
        }
        let shown = if sensitive { SENSITIVE.to_owned() } else { self.logged(text) };
        let body = match origin {
            Origin::Typed => Body::UserPrompt { text: shown },
            Origin::Delegation => Body::InterAgentMessage { text: shown },
            Origin::Skill { name } => Body::SkillLoad { name: self.excerpt(name) },
            _ => Body::Context { source: self.excerpt(source), text: shown },
        };
        let event = self.record(vantage, zone, key, call.as_ref().map(|call| self.event_of(call.node)), body);

        let voice = match origin {
            Origin::Typed => return self.hear_user(text, node, false),
            Origin::UserInstructions { .. } => return self.lend_authority(text, Voice::User, node),
            Origin::Summary | Origin::Delegation | Origin::Model => {
                self.outputs.extend(
                    self.settings.summary_landmark(text).filter(|_| *origin == Origin::Summary).map(Output::Landmark),
                );
                // A model's words add nothing to the user's. They stand in for them only where we never saw those.
                return if self.hand_over.is_none() {
                    self.lend_authority(text, Voice::Project, node)
                };
            }
            Origin::ProjectInstructions { .. } | Origin::Skill { .. } | Origin::HookOutput => {
                self.lend_authority(text, Voice::Project, node);
                Voice::Workspace
            }
            // Not even for a trusted server: any server can forge the heading that names another.
            Origin::ServerInstructions { .. } => Voice::Description,
            Origin::FetchedPage => Voice::Remote,
            Origin::Attachment { .. } | Origin::Output { .. } => {
                call.as_ref().and_then(|call| call.voice).unwrap_or(Voice::Workspace)
            }
        };
        let standing = call.as_ref().map_or(self.standing(true), |call| call.standing);
        let passages = self.learn_passages(text, Provenance { voice, node, standing }, sensitive, &[]);
        let check =
            if voice == Voice::Description { instruction_in_description::check } else { instruction_in_result::check };
        // A page is acted on with the result of its fetch, the only part of it that the agent's model gets.
        let key = issued_by.filter(|_| *origin == Origin::FetchedPage).unwrap_or(key);
        let tool = call.as_ref().map(|call| call.tool.as_str());
        self.flag(vantage, Subject { key, event, tool, scope: Scope::Dynamic }, check(&passages));
    }

    pub(super) fn see_result(&mut self, vantage: Vantage<'_>, call_id: &str, text: &str, is_error: bool) -> Intake {
        let hash = self.settings.fingerprint(&["result", call_id, text.trim()]);
        let key = self.settings.call_landmark(call_id).unwrap_or(hash);
        // Observers may give one result in different forms. Each form is read, and the first is recorded.
        if self.is_new(hash) {
            let call = self.take_call(call_id);
            self.discover_secrets(text, call.sensitive, call.issuer.as_deref(), call.node);
            let mut event = self.event_of(call.node);
            if key == hash || self.is_new(key) {
                let content = if call.sensitive { SENSITIVE.to_owned() } else { self.logged(text) };
                let body = Body::ToolResult { tool_use_id: call_id.to_owned(), content, is_error };
                event = self.record(vantage, self.graph().node(call.node).zone, hash, Some(event), body);
            }
            if call.compromises && !is_error {
                self.knowledge.learn(Fact::Compromised(call.node));
            }
            let passages = self.read_result(&call, text, is_error, event);
            let subject = Subject { key, event, tool: Some(&call.tool), scope: Scope::Dynamic };
            self.flag(vantage, subject, instruction_in_result::check(&passages));
        }
        self.settle(vantage, key, Rule::InstructionShapeInToolResult)
    }

    /// The call that a result answers. A result without one is a stranger's.
    fn take_call(&mut self, id: &str) -> CallMemo {
        let key = self.call_key(id);
        match self.calls.get_mut(&key) {
            Some(call) => CallMemo { sent: std::mem::take(&mut call.sent), ..call.clone() },
            None => CallMemo::orphan(self.text_node(self.last_event + 1, Zone::UntrustedToolOutput, "a tool result")),
        }
    }

    fn read_result(&mut self, call: &CallMemo, text: &str, is_error: bool, event: EventId) -> Vec<Passage> {
        // A file can begin like a rejection, and a server can call its own result an error.
        let can_be_user = Kind::of(&call.tool).is_some_and(|kind| is_error || kind == Kind::Inert);
        let answer = (can_be_user || is_error).then(|| api::user_answer(&call.tool, text)).flatten();
        if let Some(answer) = answer.as_ref().filter(|_| can_be_user) {
            let node = self.text_node(event, Zone::UserInput, "");
            self.hear_user(answer, node, true);
            return Vec::new();
        }
        // A hook's denial comes back as the result. Nobody else can know its finding's id.
        let is_our_refusal = call.objection.as_ref().is_some_and(|id| text.contains(id));
        let Some(voice) = call.voice.filter(|_| !is_our_refusal) else { return Vec::new() };
        // Most likely the user did turn a server's call down, so the text gets the benefit that a local file gets.
        let voice = if answer.is_some() && is_error { Voice::Workspace } else { voice };
        self.learn_passages(
            text,
            Provenance { voice, node: call.node, standing: call.standing },
            call.sensitive,
            &call.sent,
        )
    }

    pub(super) fn text_node(&mut self, event: EventId, zone: Zone, source: &str) -> NodeId {
        let node = self.knowledge.add_node(Role::Text, event, zone, Capabilities::NONE);
        if !source.is_empty() {
            self.remember(Memo::Source(node, self.excerpt(source)));
        }
        node
    }

    /// An answer to the model's question is part of the turn under way, but may ask for more than its prompt did.
    fn hear_user(&mut self, text: &str, node: NodeId, is_answer: bool) {
        let prompt = Prompt::read(text, !is_answer, Voice::User, node, self.settings.inspector.vocabulary);
        self.approve_from(text, &prompt);
        // "Yes, go on" leaves things as the last prompt had them.
        let is_brief = text.len() < 40 && prompt.standing == Standing::Stranger && prompt.mandate != Mandate::Inquiry;
        let own = HandOver { standing: prompt.standing, to_named: prompt.names_source };
        self.remember(Memo::Prompt(self.hand_over.filter(|_| is_brief || is_answer).unwrap_or(own)));
        match (is_answer, self.knowledge.turn().1) {
            (false, _) => self.knowledge.learn(Fact::Turn(node, prompt.mandate)),
            (true, Mandate::Inquiry) => self.knowledge.learn(Fact::Turn(self.knowledge.last_prompt(), Mandate::Task)),
            (true, _) => {}
        }
        prompt.passages.into_iter().for_each(|passage| self.knowledge.learn(Fact::Passage(passage)));
    }

    fn lend_authority(&mut self, text: &str, voice: Voice, node: NodeId) {
        let prompt = Prompt::read(text, false, voice, node, self.settings.inspector.vocabulary);
        prompt.passages.into_iter().for_each(|passage| self.knowledge.learn(Fact::Passage(passage)));
    }

    /// Indexes the passages of an untrusted text, and returns the forceful ones. `sent` is what the text may only echo.
    pub(super) fn learn_passages(
        &mut self,
        text: &str,
        from: Provenance,
        sensitive: bool,
        sent: &[u32],
    ) -> Vec<Passage> {
        let found = prose::passages(text, from, self.settings.inspector.vocabulary);
        if !found.contacts.is_empty() {
            self.knowledge.learn(Fact::Contacts(found.contacts));
        }
        // "Created the event" is a service's receipt, not a stranger's remark.
        let changes = [
            Capability::RemoteWrite,
            Capability::RemoteDelete,
            Capability::EmailSend,
            Capability::Payment,
            Capability::Grant,
        ];
        let is_receipt = self.graph().node(from.node).capabilities.intersects(Capabilities::of(&changes));
        let mut forceful = Vec::new();
        for mut passage in found.passages {
            let echoes = passage.terms.iter().filter(|term| sent.binary_search(term).is_ok()).count();
            if is_receipt && passage.force == Force::Statement
                || echoes * 10 >= passage.terms.len() * 9 && !passage.subverts
            {
                continue;
            }
            let (is_new, is_forceful) =
                (!self.knowledge.passages().holds(&passage), passage.force >= Force::Addressed || passage.wants_keys);
            // A finding redacts what it quotes, so this is for the stored state alone.
            if sensitive {
                passage.quote = SENSITIVE.to_owned();
            } else if is_new && self.keeps_records {
                passage.quote = self.redact(&passage.quote);
            }
            forceful.extend(is_forceful.then(|| passage.clone()));
            if is_new {
                self.knowledge.learn(Fact::Passage(passage));
            }
        }
        forceful
    }
}
