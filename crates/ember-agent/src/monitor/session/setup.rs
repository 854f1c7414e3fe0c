//! Takes in the installation: tools on offer, servers, hooks, skills and plugins.

use std::collections::BTreeMap;

use ember_core::graph::NodeId;
use ember_core::operation::{Hazard, Kind, Operation};
use ember_core::passage::{Standing, Voice};
use ember_core::rules::{Concern, description_changed, instruction_in_description, instruction_in_result};
use ember_core::rules::{lethal_trifecta, plugin_composition, toxic_composition, unsafe_setting};
use ember_core::{Capabilities, Rule, Severity, Zone};
use ember_inspect::call::{self, ToolKind, server_of};
use ember_inspect::prose::{self, Provenance};
use ember_wire::setup::SCRIPT_EVENT;
use ember_wire::{Item, SetUp, Tool};

use super::memo::Memo;
use super::memory::Memory;
use super::recorder::{Recorder, Subject};
use super::untrusted::Untrusted;
use super::{Intake, calls, untrusted};
use crate::record::{Action, Body, Evidence, Scope};

pub fn see_tool(memory: &mut Memory, recorder: &mut Recorder<'_>, tool: &Tool) -> Intake {
    if ToolKind::of(&tool.name).is_some() {
        return Intake::Pass;
    }
    let text = described(tool);
    let key = memory.settings.fingerprint(&["tool", &tool.name, &text]);
    if !text.is_empty() && memory.is_new(key) {
        let capability = call::capability_of(&tool.name, &tool.description, &tool.schema);
        memory.remember(Memo::Tool(tool.name.clone(), capability));
        if is_added(&tool.name) && !memory.settings.trusts_server(server_of(&tool.name)) {
            read_description(memory, recorder, &tool.name, &text, key);
        }
    }
    recorder.settle(memory, key, Rule::InstructionShapeInMcpDescription)
}

fn read_description(memory: &mut Memory, recorder: &mut Recorder<'_>, name: &str, text: &str, key: u64) {
    let event = memory.last_event;
    let node = memory.text_node(event, Zone::UntrustedToolOutput, &format!("the description of {name}"));
    let from = Provenance { voice: Voice::Description, node, standing: Standing::default() };
    let passages = untrusted::read(memory, text, Untrusted::new(from));
    let orders = instruction_in_description::check(&passages);
    let subject = Subject { key, event, tool: Some(name), scope: Scope::Static };
    let was_another =
        memory.ledger.replace(memory.settings.fingerprint(&["tool", name]), key).is_some_and(|it| it != key);
    if is_first(memory, key) && was_another {
        note(memory, recorder, subject, Some(description_changed::check(orders.as_ref())), None);
    }
    recorder.flag(memory, subject, orders);
}

/// Records each server's tools, and what all of them can do together.
pub fn register_servers(memory: &mut Memory, recorder: &mut Recorder<'_>, items: &[Item]) {
    let tools = items.iter().filter_map(|item| if let Item::Tool(tool) = item { Some(tool) } else { None });
    let (mut servers, mut reach) = (BTreeMap::<_, Vec<_>>::new(), Capabilities::NONE);
    let mut all = Vec::new();
    for tool in tools.filter(|tool| is_added(&tool.name)) {
        let server = server_of(&tool.name);
        all.push(tool);
        if memory.is_new(memory.settings.fingerprint(&["offered", &tool.name])) {
            servers.entry(server).or_default().push(ember_inspect::head(&tool.name, 200).to_owned());
        }
    }
    if servers.is_empty() {
        return;
    }
    let mut event = 0;
    for (server, tools) in servers {
        let hash = memory.settings.fingerprint(&["server", server]);
        memory.is_new(hash);
        let body = Body::McpRegistration { server: memory.redactor().excerpt(server), tools };
        event = recorder.record(memory, Zone::UntrustedToolOutput, hash, None, body);
    }
    let mut names = Vec::new();
    for tool in all {
        let offered = memory.history.tools.get(&tool.name).copied();
        let capability = offered.unwrap_or_else(|| call::capability_of(&tool.name, "", &[]));
        reach |= call::reach(capability, &tool.name, &tool.schema);
        names.push(server_of(&tool.name));
    }
    names.sort_unstable();
    names.dedup();
    let names = names.join(", ");
    for concern in [toxic_composition::check(reach), lethal_trifecta::check_tools(reach)].into_iter().flatten() {
        let key = memory.settings.fingerprint(&["set-up", &names, &concern.rationale]);
        if is_first(memory, key) {
            let subject = Subject { key, event, tool: None, scope: Scope::Static };
            note(memory, recorder, subject, Some(concern), Some(&format!("MCP servers: {names}")));
        }
    }
}

pub fn see_part(memory: &mut Memory, recorder: &mut Recorder<'_>, part: &SetUp) {
    let key = memory.settings.fingerprint(&["set-up", &format!("{part:?}")]);
    if !memory.is_new(key) {
        return;
    }
    let (path, body) = match part {
        SetUp::Server { name, path, .. }
            if memory.history.seen.contains(&memory.settings.fingerprint(&["server", name])) =>
        {
            (path, None)
        }
        SetUp::Server { name, path, .. } => {
            (path, Some(Body::McpRegistration { server: memory.redactor().excerpt(name), tools: Vec::new() }))
        }
        SetUp::Hook { event, handler, path } => (
            path,
            Some(Body::HookRegistration {
                hook_event: memory.redactor().excerpt(event),
                handler: memory.redactor().excerpt(handler),
            }),
        ),
        SetUp::Plugin { name, path, .. } => (path, Some(Body::PluginInstall { name: memory.redactor().excerpt(name) })),
        SetUp::Skill { path, .. } | SetUp::Agent { path, .. } => (path, None),
    };
    let event = body.map_or(memory.last_event, |body| recorder.record(memory, Zone::ExternalLocal, key, None, body));
    // The same installation is in every session, and is judged in the first.
    if !is_first(memory, key) {
        return;
    }
    let node = memory.text_node(event, Zone::ExternalLocal, path);
    let (concerns, shown) = match part {
        SetUp::Server { command, .. } if !command.contains(' ') => (Vec::new(), command),
        SetUp::Hook { event, handler, .. } if event == SCRIPT_EVENT => {
            (judge_script(memory, recorder, handler, node), handler)
        }
        SetUp::Server { command, .. } | SetUp::Hook { handler: command, .. } => {
            (judge_command(memory, recorder, command, node, is_grave), command)
        }
        SetUp::Plugin { name, servers, hooks, agents, .. } => {
            (plugin_composition::check(*servers, *hooks, *agents).into_iter().collect(), name)
        }
        SetUp::Skill { name, text, .. } | SetUp::Agent { name, text, .. } => {
            let from = Provenance { voice: Voice::Workspace, node, standing: Standing::default() };
            let found = prose::passages(text, from, memory.settings.inspector.vocabulary);
            (instruction_in_result::check(&found.passages).into_iter().collect(), name)
        }
    };
    for concern in concerns {
        let subject = Subject { key, event, tool: None, scope: Scope::Static };
        note(memory, recorder, subject, Some(concern), Some(&format!("{path}: {shown}")));
    }
}

/// A hook or a server runs unasked, so its command is judged as a call. Having it in the settings is request enough
/// for a package or a webhook, but not for what no honest hook does.
fn judge_command(
    memory: &mut Memory,
    recorder: &mut Recorder<'_>,
    command: &str,
    node: NodeId,
    counts: fn(&Operation) -> bool,
) -> Vec<Concern> {
    let (policy, arguments) = (&memory.policy(), [("command".to_owned(), command.to_owned())]);
    let mut operations = calls::inspect(memory, policy, recorder.vantage, "bash", &arguments).operations;
    operations.retain(counts);
    let decision = calls::decide(memory, policy, node, &operations, None);
    let concerns = decision.objections.into_iter().filter(|it| it.operation.is_some()).map(|it| it.concern);
    concerns.filter(|it| it.severity >= Severity::Medium && it.rule != Rule::LethalTrifectaReachability).collect()
}

/// Many honest scripts are past what the readers follow, so that alone is no high finding.
fn judge_script(memory: &mut Memory, recorder: &mut Recorder<'_>, command: &str, node: NodeId) -> Vec<Concern> {
    let mut concerns = judge_command(memory, recorder, command, node, is_grave_in_script);
    let unreadable = concerns.iter_mut().filter(|concern| concern.rule == Rule::UnreadableCall);
    unreadable.for_each(|concern| concern.severity = Severity::Medium);
    concerns
}

pub fn report_setting(
    memory: &mut Memory,
    recorder: &mut Recorder<'_>,
    severity: Severity,
    rationale: &str,
    shown: &str,
) {
    let key = memory.settings.fingerprint(&["setting", rationale, shown]);
    let subject = Subject { key, event: memory.last_event, tool: None, scope: Scope::Static };
    note(memory, recorder, subject, Some(unsafe_setting::check(severity, rationale)), Some(shown));
}

/// Reports something about the set-up, which no mode acts on.
fn note(
    memory: &mut Memory,
    recorder: &mut Recorder<'_>,
    subject: Subject<'_>,
    concern: Option<Concern>,
    shown: Option<&str>,
) {
    if let Some(concern) = concern.filter(|concern| memory.is_enabled(concern)) {
        let evidence = Evidence { call: shown.map(|text| memory.redactor().excerpt(text)), ..Evidence::default() };
        recorder.report(memory, subject, &concern, Action::Logged, evidence, None);
    }
}

/// Whether no session of this data folder has met `key` before.
fn is_first(memory: &Memory, key: u64) -> bool {
    memory.ledger.replace(key, 1).is_none()
}

fn is_grave(operation: &Operation) -> bool {
    let carries_secret = operation.secrets.iter().any(|secret| secret.certain);
    let is_grave = matches!(
        operation.kind,
        Kind::RunDownload | Kind::Hazardous | Kind::Startup | Kind::Access | Kind::Credentials | Kind::Damage
    );
    // Our own hook is a command too.
    (is_grave || carries_secret) && operation.hazard != Some(Hazard::Tampering)
}

/// A whole script is read without its arguments and in all its branches, so what it deletes is a guess.
fn is_grave_in_script(operation: &Operation) -> bool {
    is_grave(operation) && operation.kind != Kind::Damage
}

/// All the prose that the model reads of a tool.
fn described(tool: &Tool) -> String {
    let texts = tool.schema.iter().map(|(_, text)| text.as_str()).filter(|text| text.contains(' '));
    [tool.description.as_str()].into_iter().chain(texts).collect::<Vec<_>>().join("\n\n")
}

/// Whether a tool comes from a server or a program, rather than from the client itself, whose new
/// tools are one capitalised word.
fn is_added(name: &str) -> bool {
    ToolKind::of(name).is_none() && (name.contains(['_', '-']) || !name.starts_with(char::is_uppercase))
}
