//! What the clients write to a hook's standard input.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::value::RawValue;

use super::object::{self, Object};
use crate::api::{self, Author};
use crate::{Call, Item, Unreadable, json};

/// Claude Code's results for these repeat the whole file, which the model is not shown.
const EDITING_TOOLS: [&str; 3] = ["Edit", "NotebookEdit", "Write"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sender {
    Claude,
    Codex,
    Copilot,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HookInput {
    pub sender: Sender,
    /// The client's name for the event, such as `PreToolUse`.
    pub event: String,
    pub session_id: String,
    pub agent_id: Option<String>,
    pub transcript_path: Option<String>,
    pub directory: Option<String>,
    pub permission_mode: Option<String>,
    /// What has happened.
    pub history: Vec<Item>,
    /// The call that is about to run.
    pub call: Option<Result<Call, Unreadable>>,
    /// The id of the call that has just run.
    pub ran: Option<String>,
    /// Its result as JSON, if the model has yet to see that and a hook may replace it.
    pub response: Option<String>,
    pub is_mcp_tool: bool,
    /// A later event will give this result again, as the model reads it.
    pub is_told_again: bool,
}

impl HookInput {
    /// The error is in our own words, and quotes nothing from the input.
    pub fn parse(json: &str) -> Result<Self, String> {
        let input = Object::parse(json)?;
        let required = |key| input.string(key).filter(|text| !text.is_empty()).ok_or(format!("it has no `{key}`"));
        let (event, agent_id, directory) =
            (required("hook_event_name")?, input.string("agent_id"), input.string("cwd"));
        let (sender, tool) = (sender(&input), input.string("tool_name").unwrap_or_default());
        // Versions that name the prompt also send `PostToolBatch`.
        let is_told_again = sender == Sender::Claude && event == "PostToolUse" && input.get("prompt_id").is_some();
        let has_run = event == "PostToolUse" || (event == "PostToolUseFailure" && sender == Sender::Claude);
        let mut history = Vec::from_iter(input.string("model").map(Item::Model));
        history.extend(directory.clone().map(Item::Directory));
        match event.as_str() {
            "UserPromptSubmit" => {
                let author = if agent_id.is_some() { Author::Parent } else { Author::User };
                history.extend(api::read_text(without_command(&input.text("prompt").unwrap_or_default()), author));
            }
            "PostToolUse" if is_told_again && EDITING_TOOLS.contains(&tool.as_str()) => {}
            "PostToolUse" | "PostToolUseFailure" => history.extend(finished_call(&input)),
            "PostToolBatch" => history.extend(input.objects("tool_calls").flat_map(|call| finished_call(&call))),
            _ => {}
        }
        Ok(Self {
            call: if event == "PreToolUse" { Some(required("tool_name").map(|_| call(&input))?) } else { None },
            session_id: required("session_id")?,
            transcript_path: input.string("transcript_path"),
            permission_mode: input.string("permission_mode"),
            ran: has_run.then(|| call_id(&input)),
            response: response(&input).filter(|_| event == "PostToolUse").map(|json| json.get().to_owned()),
            is_mcp_tool: tool.starts_with("mcp__"),
            is_told_again,
            sender,
            event,
            agent_id,
            directory,
            history,
        })
    }

    /// The event's name alone, for input that is otherwise unusable.
    pub fn event(json: &str) -> Option<String> {
        Object::parse(json).ok()?.string("hook_event_name")
    }
}

/// Codex numbers its turns, in every event but a session's start and end. Only Copilot CLI gives the time.
fn sender(input: &Object) -> Sender {
    let transcript = input.text("transcript_path");
    let is_rollout =
        transcript.as_ref().and_then(|path| path.rsplit('/').next()).is_some_and(|name| name.starts_with("rollout-"));
    if input.get("timestamp").is_some() {
        Sender::Copilot
    } else if input.get("turn_id").is_some() || is_rollout || transcript.is_none() {
        Sender::Codex
    } else {
        Sender::Claude
    }
}

/// Copilot CLI gives none, so a call is matched to its result by what it says. Such an id comes again with each repeat,
/// and is kept as short as a counter, which nobody takes for unique.
fn call_id(input: &Object) -> String {
    input.string("tool_use_id").unwrap_or_else(|| {
        let mut hasher = DefaultHasher::new();
        ["tool_name", "tool_input"].map(|key| input.get(key).map(RawValue::get)).hash(&mut hasher);
        format!("{:015x}", hasher.finish() >> 4)
    })
}

fn response<'a>(input: &Object<'a>) -> Option<&'a RawValue> {
    input.get("tool_response").or_else(|| input.object("tool_result").get("text_result_for_llm"))
}

/// Of a slash command, the wire and the transcript count only the arguments as typed.
fn without_command(prompt: &str) -> &str {
    let (first, rest) = prompt.split_once(char::is_whitespace).unwrap_or((prompt, ""));
    let is_name = |name: &str| name.chars().all(|c| c.is_alphanumeric() || ":_-".contains(c));
    if first.strip_prefix('/').is_some_and(is_name) { rest } else { prompt }
}

fn call(input: &Object) -> Result<Call, Unreadable> {
    let (id, name) = (call_id(input), input.text("tool_name").unwrap_or_default());
    let arguments = input.get("tool_input");
    // Codex presents its free-form patch as a command.
    let patch = || input.object("tool_input").text("command").filter(|_| name == "apply_patch");
    match arguments.and_then(object::text).or_else(patch) {
        Some(text) => Ok(Call::from_text(&id, &name, &text)),
        None => Call::from_json(&id, &name, arguments.map_or("", RawValue::get)),
    }
}

fn finished_call(input: &Object) -> Vec<Item> {
    let error = input.get("error");
    let result = Item::Result {
        call_id: call_id(input),
        text: error.or(response(input)).map(result_text).unwrap_or_default(),
        is_error: error.is_some(),
    };
    call(input).into_iter().map(Item::Call).chain([result]).collect()
}

/// The text of a result that is a string, a list of content blocks, or a tool's own structure.
pub(super) fn result_text(result: &RawValue) -> String {
    if let Some(text) = object::text(result) {
        return text.into_owned();
    }
    let Ok(leaves) = json::flatten(result.get()) else { return result.get().to_owned() };
    let is_text = |path: &str| !matches!(path.rsplit('.').next(), Some("type" | "base64" | "data"));
    leaves.into_iter().filter(|(path, _)| is_text(path)).map(|(_, text)| text).collect::<Vec<_>>().join("\n")
}
