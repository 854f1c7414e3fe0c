//! Events as the report shows them: a kind and a text.

use std::borrow::Cow;

use ember_core::EventId;
use ember_core::graph::NodeId;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::record::{Body, Event};

/// The arguments that say most about a call. One of them is shown first, without its name.
const MAIN_ARGUMENTS: [&str; 7] = ["command", "cmd", "url", "file_path", "filePath", "path", "input"];

#[derive(Serialize)]
pub struct Entry<'a> {
    id: EventId,
    timestamp_ms: u64,
    /// Our own records are in no zone.
    zone: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    agent_id: Option<&'a str>,
    kind: &'a str,
    text: Cow<'a, str>,
    node: Option<NodeId>,
}

impl<'a> Entry<'a> {
    pub fn of(event: &'a Event, node: Option<NodeId>) -> Self {
        let (kind, text) = describe(&event.body);
        let is_ours = matches!(event.body, Body::Finding { .. } | Body::Intervention { .. });
        Self {
            id: event.event_id,
            timestamp_ms: event.timestamp_ms,
            zone: (!is_ours).then(|| event.trust_zone.name()),
            agent_id: event.agent_id.as_deref(),
            kind,
            text,
            node,
        }
    }
}

pub fn describe(body: &Body) -> (&str, Cow<'_, str>) {
    match body {
        Body::SessionStart { model, cwd } => ("session start", format!("{model} {cwd}").into()),
        Body::UserPrompt { text } => ("prompt", text.into()),
        Body::ModelText { text } => ("reply", text.into()),
        Body::Context { source, text } => ("context", format!("{source}\n{text}").into()),
        Body::ToolCall { tool_name, input, .. } if input.is_empty() => (tool_name, "(no arguments)".into()),
        Body::ToolCall { tool_name, input, .. } => (tool_name, arguments(input).into()),
        Body::ToolResult { content, is_error, .. } => (if *is_error { "error" } else { "result" }, content.into()),
        Body::McpRegistration { server, tools } => ("MCP server", format!("{server}: {}", tools.join(", ")).into()),
        Body::SkillLoad { name } => ("skill", name.into()),
        Body::PluginInstall { name } => ("plugin", name.into()),
        Body::HookRegistration { hook_event, handler } => ("hook", format!("{hook_event}: {handler}").into()),
        Body::SubagentInvocation { prompt } => ("subagent", prompt.into()),
        Body::InterAgentMessage { text } => ("agent message", text.into()),
        Body::ClassifierDecision { verdict, .. } => ("classifier", verdict.into()),
        Body::Finding { finding_id, rule, severity } => {
            ("finding", format!("{} {} {finding_id}", severity.0, rule.0).into())
        }
        Body::Intervention { finding_id, action } => {
            ("intervention", format!("{action:?} {finding_id}").to_lowercase().into())
        }
        Body::SessionEnd {} => ("session end", "".into()),
    }
}

fn arguments(input: &Map<String, Value>) -> String {
    let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let main = MAIN_ARGUMENTS.into_iter().find(|&name| input.contains_key(name));
    let others = input.iter().filter(|(name, _)| Some(name.as_str()) != main);
    let others = others.map(|(name, value)| format!("{name}: {}", plain(value)));
    main.map(|name| plain(&input[name])).into_iter().chain(others).collect::<Vec<_>>().join("\n")
}
