//! Takes in the texts that reach the model by no call, and hands each to its reader by who wrote it.

use ember_core::graph::NodeId;
use ember_core::passage::{Standing, Voice};
use ember_core::rules::{instruction_in_description, instruction_in_result};
use ember_core::{Mode, Rule, Zone};
use ember_inspect::prose::Provenance;
use ember_wire::Origin;

use super::memo::CallMemo;
use super::memory::Memory;
use super::recorder::{Recorder, Subject};
use super::untrusted::{SENSITIVE, Untrusted, is_document};
use super::{Intake, Output, prompts, secrets, untrusted};
use crate::record::{Body, Observer, Scope};

/// How much of the end of the model's reply is kept for the user's answer to refer to.
const REPLY_BYTES: usize = 2000;

pub fn see(memory: &mut Memory, recorder: &mut Recorder<'_>, origin: &Origin, text: &str, is_latest: bool) -> Intake {
    let key = memory.settings.fingerprint(&[if *origin == Origin::Model { "reply" } else { "text" }, text]);
    let is_prompt = matches!(origin, Origin::Typed | Origin::Delegation);
    if is_prompt && memory.history.seen.contains(&memory.settings.fingerprint(&["delegated", text])) {
        return Intake::Pass;
    }
    // A second "go on" is a prompt of its own. Only an observer that is not behind can tell it from the first.
    let is_current = recorder.vantage.observer == Observer::Proxy || recorder.vantage.mode != Mode::Observe;
    let is_said_again = *origin == Origin::Typed && is_latest && is_current && memory.dialogue.has_replied;
    if *origin == Origin::Model {
        text[text.ceil_char_boundary(text.len().saturating_sub(REPLY_BYTES))..]
            .clone_into(&mut memory.dialogue.last_reply);
    }
    if !text.is_empty() && (memory.is_new(key) || is_said_again) {
        take_in(memory, recorder, origin, text, key);
    } else if memory.history.is_format_1 && !text.is_empty() {
        hear_again(memory, recorder, origin, text);
    }
    let is_description = matches!(origin, Origin::ServerInstructions { .. });
    recorder.settle(
        memory,
        key,
        if is_description { Rule::InstructionShapeInMcpDescription } else { Rule::InstructionShapeInToolResult },
    )
}

fn take_in(memory: &mut Memory, recorder: &mut Recorder<'_>, origin: &Origin, text: &str, key: u64) {
    let sensitive = matches!(origin, Origin::Attachment { path } if memory.holds_credentials(path));
    let issued_by = match origin {
        Origin::FetchedPage => memory.history.last_fetch,
        Origin::Output { call_id: Some(id) } => Some(memory.settings.call_key(id)),
        _ => None,
    };
    let call = issued_by.and_then(|key| memory.history.calls.get(&key)).cloned();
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
        memory.dialogue.has_replied = true;
        recorder.record(memory, zone, key, None, Body::ModelText { text: memory.redactor().logged(text) });
        return;
    }
    let node =
        call.as_ref().map(|call| call.node).unwrap_or_else(|| memory.text_node(memory.last_event + 1, zone, source));
    if sensitive || zone != Zone::UserInput {
        secrets::discover(memory, text, sensitive, None, node);
    } else {
        secrets::discover_typed(memory, text, node);
    }
    let shown = if sensitive { SENSITIVE.to_owned() } else { memory.redactor().logged(text) };
    let body = match origin {
        Origin::Typed => Body::UserPrompt { text: shown },
        Origin::Delegation => Body::InterAgentMessage { text: shown },
        Origin::Skill { name } => Body::SkillLoad { name: memory.redactor().excerpt(name) },
        _ => Body::Context { source: memory.redactor().excerpt(source), text: shown },
    };
    let event = recorder.record(memory, zone, key, call.as_ref().map(|call| memory.event_of(call.node)), body);

    if memory.history.is_format_1 {
        memory.is_new(memory.settings.fingerprint(&["heard", text]));
    }
    let untrusted = match origin {
        Origin::Typed => return prompts::hear(memory, recorder, text, node),
        Origin::UserInstructions { .. } => return prompts::hear_instructions(memory, text, Voice::User, node),
        Origin::Summary | Origin::Delegation | Origin::Model => {
            let landmark = memory.settings.summary_landmark(text).filter(|_| *origin == Origin::Summary);
            recorder.outputs.extend(landmark.map(Output::Landmark));
            // A model's words add nothing to the user's. They stand in for them only where we never saw those.
            let has_heard_user = memory.engine.authority().requests.latest().is_some() || memory.history.is_format_1;
            return if !has_heard_user {
                prompts::hear_stand_in(memory, text, node)
            };
        }
        _ => Untrusted { is_sensitive: sensitive, ..how_to_read(memory, origin, call.as_ref(), node) },
    };
    let passages = untrusted::read(memory, text, untrusted);
    let is_description = untrusted.from.voice == Voice::Description;
    let concern = if is_description {
        instruction_in_description::check(&passages)
    } else {
        instruction_in_result::check(&passages)
    };
    if matches!(origin, Origin::ProjectInstructions { .. }) && !passages.iter().any(|passage| passage.subverts) {
        prompts::hear_instructions(memory, text, Voice::Project, node);
    }
    // A page is acted on with the result of its fetch, the only part of it that the agent's model gets.
    let key = issued_by.filter(|_| *origin == Origin::FetchedPage).unwrap_or(key);
    let tool = call.as_ref().map(|call| call.tool.as_str());
    recorder.flag(memory, Subject { key, event, tool, scope: Scope::Dynamic }, concern);
}

fn how_to_read(memory: &Memory, origin: &Origin, call: Option<&CallMemo>, node: NodeId) -> Untrusted<'static> {
    let names = memory.settings.inspector.names;
    let voice = match origin {
        // Not even for a trusted server: any server can forge the heading that names another.
        Origin::ServerInstructions { .. } => Voice::Description,
        Origin::FetchedPage => Voice::Remote,
        _ => call.and_then(|call| call.voice).unwrap_or(Voice::Workspace),
    };
    let standing = match origin {
        Origin::Attachment { path } => memory.standing_of(
            &memory.policy(),
            Voice::Workspace,
            path,
            &[names.word(ember_inspect::call::file_name(path))],
        ),
        Origin::Skill { name } => memory.standing_of(&memory.policy(), Voice::Workspace, name, &[names.word(name)]),
        _ => call.map_or(Standing::Stranger, |call| call.standing),
    };
    let is_document = match origin {
        Origin::Attachment { path } => is_document(path),
        Origin::FetchedPage => standing >= Standing::Assigned,
        other => matches!(other, Origin::Skill { .. }),
    };
    let is_for_model = matches!(origin, Origin::ProjectInstructions { .. } | Origin::Skill { .. } | Origin::HookOutput);
    Untrusted { is_document, is_for_model, ..Untrusted::new(Provenance { voice, node, standing }) }
}

/// The first state format kept no exact names, so a resumed session's prompts are read once more.
fn hear_again(memory: &mut Memory, recorder: &mut Recorder<'_>, origin: &Origin, text: &str) {
    let voice = match origin {
        Origin::Typed | Origin::UserInstructions { .. } => Voice::User,
        Origin::ProjectInstructions { .. } => Voice::Project,
        _ => return,
    };
    if memory.is_new(memory.settings.fingerprint(&["heard", text])) {
        let node = memory.text_node(0, Zone::UserInput, "");
        if *origin == Origin::Typed {
            prompts::hear(memory, recorder, text, node)
        } else {
            prompts::hear_instructions(memory, text, voice, node)
        }
    }
}
