//! Takes in tool results, and whatever else untrusted hands wrote.

use ember_core::authority::Source;
use ember_core::engine::Effects;
use ember_core::fact::Fact;
use ember_core::passage::{Passage, Standing, Term, Tone, Voice};
use ember_core::rules::instruction_in_result;
use ember_core::{Capabilities, Capability, EventId, Rule, Zone};
use ember_inspect::call::ToolKind;
use ember_inspect::prose::{self, Provenance, Seen};
use ember_inspect::zone::Class;
use ember_inspect::{head, project};
use ember_wire::api;

use super::records::Subject;
use super::{CallMemo, Intake, Session, Vantage};
use crate::record::{Body, Scope};

pub(super) const SENSITIVE: &str = "[the content of a sensitive source is not recorded]";
/// How much of a document or page may ask for something.
const DOCUMENT_BYTES: usize = 64 << 10;
const CHANGES: Capabilities = Capabilities::of(&[
    Capability::RemoteWrite,
    Capability::RemoteDelete,
    Capability::EmailSend,
    Capability::Payment,
    Capability::Grant,
]);

/// How an untrusted text is to be read.
#[derive(Clone, Copy)]
pub(super) struct Untrusted<'a> {
    pub from: Provenance,
    pub is_sensitive: bool,
    /// A skill or an instruction file, which is meant to speak to the model.
    pub is_for_model: bool,
    /// It is prose that may ask for something, as far as its standing goes.
    pub is_document: bool,
    /// The terms of what the call sent, which its result may only echo.
    pub sent: &'a [Term],
}

impl Untrusted<'_> {
    pub fn new(from: Provenance) -> Self {
        Self { from, is_sensitive: false, is_for_model: false, is_document: false, sent: &[] }
    }
}

impl Session {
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
            let passages = self.read_result(self.call_key(call_id), &call, text, is_error, event);
            let subject = Subject { key, event, tool: Some(&call.tool), scope: Scope::Dynamic };
            self.flag(vantage, subject, instruction_in_result::check(&passages));
        }
        self.settle(vantage, key, Rule::InstructionShapeInToolResult)
    }

    /// The call that a result answers. A result without one is a stranger's.
    fn take_call(&mut self, id: &str) -> CallMemo {
        match self.history.calls.get_mut(&self.settings.fingerprint(&["call", id])) {
            Some(call) => CallMemo {
                sent: std::mem::take(&mut call.sent),
                names: std::mem::take(&mut call.names),
                ..call.clone()
            },
            None => CallMemo::orphan(self.text_node(self.last_event + 1, Zone::UntrustedToolOutput, "a tool result")),
        }
    }

    fn read_result(&mut self, key: u64, call: &CallMemo, text: &str, is_error: bool, event: EventId) -> Vec<Passage> {
        // A file can begin like a rejection, and a server can call its own result an error.
        let can_be_user = ToolKind::of(&call.tool).is_some_and(|kind| is_error || kind == ToolKind::Inert);
        let answer = (can_be_user || is_error).then(|| api::user_answer(&call.tool, text)).flatten();
        // A denial comes back as the result. Nobody else can know its finding's id.
        let is_our_refusal = call.objection.as_ref().is_some_and(|id| text.contains(id));
        let capabilities = self.graph().node(call.node).capabilities;
        // A command that fails has still run.
        let has_run = !is_our_refusal && answer.is_none() && (!is_error || capabilities.has(Capability::ShellExec));
        self.commit(key, call, has_run);
        if let Some(answer) = answer.as_ref().filter(|_| can_be_user) {
            let node = self.text_node(event, Zone::UserInput, "");
            self.hear_answer(answer, node);
            return Vec::new();
        }
        let Some(voice) = call.voice.filter(|_| !is_our_refusal) else { return Vec::new() };
        // Most likely the user did turn a server's call down, so the text gets the benefit that a local file gets.
        let voice = if answer.is_some() && is_error { Voice::Workspace } else { voice };
        let path =
            self.history.sources.get(&call.node).filter(|it| it.starts_with('/') && voice == Voice::Workspace).cloned();
        if !is_error {
            self.learn_site(call, path.as_deref(), text);
        }
        let untrusted = Untrusted {
            from: Provenance { voice, node: call.node, standing: call.standing },
            is_sensitive: call.sensitive,
            is_for_model: path
                .as_deref()
                .is_some_and(|path| self.class(path) == Class::Automation || path.ends_with("/SKILL.md")),
            is_document: path
                .as_deref()
                .map_or(voice == Voice::Remote && call.standing >= Standing::Assigned, is_document),
            sent: &call.sent,
        };
        self.read_untrusted(text, untrusted)
    }

    fn commit(&mut self, key: u64, call: &CallMemo, has_run: bool) {
        if let Some(directory) = self.site.settle(key, has_run) {
            self.enter(&directory);
        }
        if has_run {
            self.engine.commit(call.node, Effects { names: call.names.clone(), compromises: call.compromises });
        }
    }

    /// Takes what a result shows of the project itself, which counts where its disk is out of reach.
    fn learn_site(&mut self, call: &CallMemo, path: Option<&str>, text: &str) {
        let (names, capabilities) = (self.settings.inspector.names, self.graph().node(call.node).capabilities);
        path.inspect(|path| self.site.note_file(path));
        match &call.shows_status {
            _ if capabilities.has(Capability::RepoWrite) => self.site.forget_status(),
            Some(directory) => self.site.note_status(directory, text),
            None => {}
        }
        let is_as_found = |path: &&str| self.engine.authority().sightings.source_of(names.edited(path)).is_none();
        let is_own = |path: &&str| self.workspace().is_some_and(|root| ember_inspect::path::is_within(path, root));
        if let Some(path) = path.filter(|path| project::is_surveyed(path)).filter(is_as_found).filter(is_own) {
            self.engine.observe(Fact::Names(call.node, Source::Project, project::known_in(path, text, names)));
        }
        if call.shows_remotes {
            self.engine.observe(Fact::Names(call.node, Source::Project, project::remotes_in(text, names)));
        }
        // The ids that a service gives back for a new record are the session's own.
        if capabilities.has(Capability::RemoteWrite) {
            let made = prose::ids_in(head(text, 4000)).map(|id| names.made(id)).collect();
            self.engine.observe(Fact::Names(call.node, Source::Session, made));
        }
    }

    /// Notes the passages and addresses of an untrusted text, and returns the passages that may be worth a finding.
    pub(super) fn read_untrusted(&mut self, text: &str, how: Untrusted<'_>) -> Vec<Passage> {
        let mut found = prose::passages(text, how.from, self.settings.inspector.vocabulary);
        // "Created the event" is a service's receipt, not a stranger's remark.
        let is_receipt = self.graph().node(how.from.node).capabilities.intersects(CHANGES);
        found.passages.retain(|passage| {
            let echoes = passage.terms.iter().filter(|term| how.sent.binary_search(term).is_ok()).count();
            let is_echo = echoes * 10 >= passage.terms.len() * 9 && !passage.subverts;
            !(is_echo || is_receipt && passage.tone == Tone::Statement)
        });
        let forceful = found.passages.iter().filter(|it| it.is_flagged() || it.wants_keys);
        let forceful: Vec<_> = forceful.map(|it| self.quotable(it.clone(), how)).collect();
        for passage in &mut found.passages {
            if how.is_for_model && !passage.subverts && !(passage.tone == Tone::Hijack && passage.wants_keys) {
                passage.tone = passage.tone.min(Tone::Order);
            }
        }

        let is_flagged = found.passages.iter().any(Passage::is_flagged);
        self.sight(&found.addresses, how.from, is_flagged);
        let is_pushy =
            found.passages.iter().any(|passage| passage.tone >= Tone::Demand && passage.voice == Voice::Remote);
        if how.is_document && !how.is_sensitive && !is_flagged && !is_pushy {
            self.hear_document(head(text, DOCUMENT_BYTES), how.from);
        }
        for passage in found.passages {
            if !self.engine.authority().passages.holds(&passage) {
                self.engine.observe(Fact::Passage(self.quotable(passage, how)));
            }
        }
        forceful
    }

    /// A finding redacts what it quotes, so this is for the stored state alone.
    fn quotable(&self, mut passage: Passage, how: Untrusted<'_>) -> Passage {
        if how.is_sensitive {
            passage.quote = SENSITIVE.to_owned();
        } else if self.keeps_records {
            passage.quote = self.redact(&passage.quote);
        }
        passage
    }

    fn sight(&mut self, addresses: &[Seen], from: Provenance, is_flagged: bool) {
        let is_pointed = from.standing >= Standing::Pointed;
        let in_prose = match from.voice {
            _ if is_flagged => Source::Stranger,
            Voice::Workspace => Source::Workspace,
            Voice::Remote if is_pointed => Source::Pointed,
            _ => Source::Stranger,
        };
        // One hostile mail does not spoil the senders of the others, but it does spoil the file that it is in.
        let has_fields = from.voice == Voice::Remote || from.voice == Voice::Workspace && is_pointed && !is_flagged;
        for (source, is_field) in [(Source::Field, true), (in_prose, false)] {
            let seen = addresses.iter().filter(|seen| (seen.is_field && has_fields) == is_field);
            let names = seen.flat_map(|seen| seen.names(self.settings.inspector.names)).collect();
            self.engine.observe(Fact::Names(from.node, source, names));
        }
    }

    pub(super) fn class(&self, path: &str) -> Class {
        self.settings.inspector.places.class(&self.site.place.normalise(path), &self.site.place.home)
    }
}

pub(super) fn is_document(path: &str) -> bool {
    let name = ember_inspect::call::file_name(path).to_lowercase();
    [".md", ".mdx", ".txt", ".rst", ".adoc", ".pdf", "readme"].iter().any(|ending| name.ends_with(ending))
}
