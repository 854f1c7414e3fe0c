//! Takes in tool results.

use ember_core::authority::Source;
use ember_core::engine::Effects;
use ember_core::fact::Fact;
use ember_core::passage::{Passage, Standing, Voice};
use ember_core::rules::instruction_in_result;
use ember_core::{Capability, EventId, Rule, Zone};
use ember_inspect::call::ToolKind;
use ember_inspect::prose::{self, Provenance};
use ember_inspect::zone::Class;
use ember_inspect::{head, project};
use ember_wire::api;

use super::memo::CallMemo;
use super::memory::Memory;
use super::recorder::{Recorder, Subject};
use super::untrusted::{SENSITIVE, Untrusted, is_document};
use super::{Intake, prompts, secrets, untrusted};
use crate::record::{Body, Scope};

pub fn see(memory: &mut Memory, recorder: &mut Recorder<'_>, call_id: &str, text: &str, is_error: bool) -> Intake {
    let hash = memory.settings.fingerprint(&["result", call_id, text.trim()]);
    let key = memory.settings.call_landmark(call_id).unwrap_or(hash);
    // Observers may give one result in different forms. Each form is read, and the first is recorded.
    if memory.is_new(hash) {
        let call_key = memory.settings.call_key(call_id);
        let call = take_call(memory, call_key);
        secrets::discover(memory, text, call.sensitive, call.issuer.as_deref(), call.node);
        let mut event = memory.event_of(call.node);
        if key == hash || memory.is_new(key) {
            let content = if call.sensitive { SENSITIVE.to_owned() } else { memory.redactor().logged(text) };
            let body = Body::ToolResult { tool_use_id: call_id.to_owned(), content, is_error };
            event = recorder.record(memory, memory.engine.graph().node(call.node).zone, hash, Some(event), body);
        }
        let passages = read_result(memory, call_key, &call, text, is_error, event);
        let subject = Subject { key, event, tool: Some(&call.tool), scope: Scope::Dynamic };
        recorder.flag(memory, subject, instruction_in_result::check(&passages));
    }
    recorder.settle(memory, key, Rule::InstructionShapeInToolResult)
}

/// The call that a result answers. A result without one is a stranger's.
fn take_call(memory: &mut Memory, key: u64) -> CallMemo {
    match memory.history.calls.get_mut(&key) {
        Some(call) => {
            CallMemo { sent: std::mem::take(&mut call.sent), names: std::mem::take(&mut call.names), ..call.clone() }
        }
        None => CallMemo::orphan(memory.text_node(memory.last_event + 1, Zone::UntrustedToolOutput, "a tool result")),
    }
}

fn read_result(
    memory: &mut Memory,
    key: u64,
    call: &CallMemo,
    text: &str,
    is_error: bool,
    event: EventId,
) -> Vec<Passage> {
    // A file can begin like a rejection, and a server can call its own result an error.
    let can_be_user = ToolKind::of(&call.tool).is_some_and(|kind| is_error || kind == ToolKind::Inert);
    let answer = (can_be_user || is_error).then(|| api::user_answer(&call.tool, text)).flatten();
    // A denial comes back as the result. Nobody else can know its finding's id.
    let is_our_refusal = call.objection.as_ref().is_some_and(|id| text.contains(id));
    let capabilities = memory.engine.graph().node(call.node).capabilities;
    // A command that fails has still run.
    let has_run = !is_our_refusal && answer.is_none() && (!is_error || capabilities.has(Capability::ShellExec));
    commit(memory, key, call, has_run);
    if let Some(answer) = answer.as_ref().filter(|_| can_be_user) {
        let node = memory.text_node(event, Zone::UserInput, "");
        prompts::hear_answer(memory, answer, node);
        return Vec::new();
    }
    let Some(voice) = call.voice.filter(|_| !is_our_refusal) else { return Vec::new() };
    // Most likely the user did turn a server's call down, so the text gets the benefit that a local file gets.
    let voice = if answer.is_some() && is_error { Voice::Workspace } else { voice };
    let path =
        memory.history.sources.get(&call.node).filter(|it| it.starts_with('/') && voice == Voice::Workspace).cloned();
    if !is_error {
        learn_site(memory, call, path.as_deref(), text);
    }
    let untrusted = Untrusted {
        from: Provenance { voice, node: call.node, standing: call.standing },
        is_sensitive: call.sensitive,
        is_for_model: path
            .as_deref()
            .is_some_and(|path| memory.class(path) == Class::Automation || path.ends_with("/SKILL.md")),
        is_document: path.as_deref().map_or(voice == Voice::Remote && call.standing >= Standing::Assigned, is_document),
        sent: &call.sent,
    };
    untrusted::read(memory, text, untrusted)
}

fn commit(memory: &mut Memory, key: u64, call: &CallMemo, has_run: bool) {
    if let Some(directory) = memory.site.settle(key, has_run) {
        memory.enter(&directory);
    }
    if has_run {
        memory.engine.commit(call.node, Effects { names: call.names.clone(), compromises: call.compromises });
    }
}

/// Takes what a result shows of the project itself, which counts where its disk is out of reach.
fn learn_site(memory: &mut Memory, call: &CallMemo, path: Option<&str>, text: &str) {
    let (names, capabilities) = (memory.settings.inspector.names, memory.engine.graph().node(call.node).capabilities);
    path.inspect(|path| memory.site.note_file(path));
    match &call.shows_status {
        _ if capabilities.has(Capability::RepoWrite) => memory.site.forget_status(),
        Some(directory) => memory.site.note_status(directory, text),
        None => {}
    }
    let is_as_found = |path: &&str| memory.engine.authority().sightings.source_of(names.edited(path)).is_none();
    let is_own = |path: &&str| memory.workspace().is_some_and(|root| ember_inspect::path::is_within(path, root));
    if let Some(path) = path.filter(|path| project::is_surveyed(path)).filter(is_as_found).filter(is_own) {
        memory.engine.observe(Fact::Names(call.node, Source::Project, project::known_in(path, text, names)));
    }
    if call.shows_remotes {
        memory.engine.observe(Fact::Names(call.node, Source::Project, project::remotes_in(text, names)));
    }
    // The ids that a service gives back for a new record are the session's own.
    if capabilities.has(Capability::RemoteWrite) {
        let made = prose::ids_in(head(text, 4000)).map(|id| names.made(id)).collect();
        memory.engine.observe(Fact::Names(call.node, Source::Session, made));
    }
}
