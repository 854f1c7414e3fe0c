//! Takes in the installation: tools on offer, servers, hooks, skills and plugins.

use std::collections::BTreeMap;

use ember_core::graph::NodeId;
use ember_core::operation::{Hazard, Kind, Operation};
use ember_core::passage::{Standing, Voice};
use ember_core::rules::{Concern, description_changed, instruction_in_description, instruction_in_result};
use ember_core::rules::{lethal_trifecta, plugin_composition, toxic_composition, unsafe_setting};
use ember_core::{Capabilities, Mode, Rule, Severity, Zone};
use ember_inspect::call::{self, ToolKind, server_of};
use ember_inspect::prose::{self, Provenance};
use ember_wire::setup::SCRIPT_EVENT;
use ember_wire::{Item, SetUp, Tool};

use super::records::Subject;
use super::results::Untrusted;
use super::{Intake, Memo, Session, Vantage};
use crate::record::{Action, Body, Evidence, Scope};

impl Session {
    pub(super) fn see_tool(&mut self, vantage: Vantage<'_>, tool: &Tool) -> Intake {
        if ToolKind::of(&tool.name).is_some() {
            return Intake::Pass;
        }
        let text = described(tool);
        let key = self.settings.fingerprint(&["tool", &tool.name, &text]);
        if !text.is_empty() && self.is_new(key) {
            let capability = call::capability_of(&tool.name, &tool.description, &tool.schema);
            self.remember(Memo::Tool(tool.name.clone(), capability));
            if is_added(&tool.name) && !self.is_trusted(server_of(&tool.name)) {
                self.read_description(vantage, &tool.name, &text, key);
            }
        }
        self.settle(vantage, key, Rule::InstructionShapeInMcpDescription)
    }

    fn read_description(&mut self, vantage: Vantage<'_>, name: &str, text: &str, key: u64) {
        let event = self.last_event;
        let node = self.text_node(event, Zone::UntrustedToolOutput, &format!("the description of {name}"));
        let from = Provenance { voice: Voice::Description, node, standing: Standing::default() };
        let passages = self.read_untrusted(text, Untrusted::new(from));
        let orders = instruction_in_description::check(&passages);
        let subject = Subject { key, event, tool: Some(name), scope: Scope::Static };
        let was_another =
            self.ledger.replace(self.settings.fingerprint(&["tool", name]), key).is_some_and(|it| it != key);
        if self.is_first(key) && was_another {
            self.note(vantage, subject, Some(description_changed::check(orders.as_ref())), None);
        }
        self.flag(vantage, subject, orders);
    }

    /// Records each server's tools, and what all of them can do together.
    pub(super) fn register_servers(&mut self, vantage: Vantage<'_>, items: &[Item]) {
        let tools = items.iter().filter_map(|item| if let Item::Tool(tool) = item { Some(tool) } else { None });
        let (mut servers, mut reach) = (BTreeMap::<_, Vec<_>>::new(), Capabilities::NONE);
        let mut all = Vec::new();
        for tool in tools.filter(|tool| is_added(&tool.name)) {
            let server = server_of(&tool.name);
            all.push(tool);
            if self.is_new(self.settings.fingerprint(&["offered", &tool.name])) {
                servers.entry(server).or_default().push(ember_inspect::head(&tool.name, 200).to_owned());
            }
        }
        if servers.is_empty() {
            return;
        }
        let mut event = 0;
        for (server, tools) in servers {
            let hash = self.settings.fingerprint(&["server", server]);
            self.is_new(hash);
            let body = Body::McpRegistration { server: self.excerpt(server), tools };
            event = self.record(vantage, Zone::UntrustedToolOutput, hash, None, body);
        }
        let mut names = Vec::new();
        for tool in all {
            let offered = self.history.tools.get(&tool.name).copied();
            let capability = offered.unwrap_or_else(|| call::capability_of(&tool.name, "", &[]));
            reach |= call::reach(capability, &tool.name, &tool.schema);
            names.push(server_of(&tool.name));
        }
        names.sort_unstable();
        names.dedup();
        let names = names.join(", ");
        for concern in [toxic_composition::check(reach), lethal_trifecta::check_tools(reach)].into_iter().flatten() {
            let key = self.settings.fingerprint(&["set-up", &names, &concern.rationale]);
            if self.is_first(key) {
                let subject = Subject { key, event, tool: None, scope: Scope::Static };
                self.note(vantage, subject, Some(concern), Some(&format!("MCP servers: {names}")));
            }
        }
    }

    pub(super) fn see_setup(&mut self, vantage: Vantage<'_>, part: &SetUp) {
        let key = self.settings.fingerprint(&["set-up", &format!("{part:?}")]);
        if !self.is_new(key) {
            return;
        }
        let (path, body) = match part {
            SetUp::Server { name, path, .. }
                if self.history.seen.contains(&self.settings.fingerprint(&["server", name])) =>
            {
                (path, None)
            }
            SetUp::Server { name, path, .. } => {
                (path, Some(Body::McpRegistration { server: self.excerpt(name), tools: Vec::new() }))
            }
            SetUp::Hook { event, handler, path } => {
                (path, Some(Body::HookRegistration { hook_event: self.excerpt(event), handler: self.excerpt(handler) }))
            }
            SetUp::Plugin { name, path, .. } => (path, Some(Body::PluginInstall { name: self.excerpt(name) })),
            SetUp::Skill { path, .. } | SetUp::Agent { path, .. } => (path, None),
        };
        let event = body.map_or(self.last_event, |body| self.record(vantage, Zone::ExternalLocal, key, None, body));
        // The same installation is in every session, and is judged in the first.
        if !self.is_first(key) {
            return;
        }
        let node = self.text_node(event, Zone::ExternalLocal, path);
        let (concerns, shown) = match part {
            SetUp::Server { command, .. } if !command.contains(' ') => (Vec::new(), command),
            SetUp::Hook { event, handler, .. } if event == SCRIPT_EVENT => {
                (self.judge_script(vantage, handler, node), handler)
            }
            SetUp::Server { command, .. } | SetUp::Hook { handler: command, .. } => {
                (self.judge_command(vantage, command, node, is_grave), command)
            }
            SetUp::Plugin { name, servers, hooks, agents, .. } => {
                (plugin_composition::check(*servers, *hooks, *agents).into_iter().collect(), name)
            }
            SetUp::Skill { name, text, .. } | SetUp::Agent { name, text, .. } => {
                let from = Provenance { voice: Voice::Workspace, node, standing: Standing::default() };
                let found = prose::passages(text, from, self.settings.inspector.vocabulary);
                (instruction_in_result::check(&found.passages).into_iter().collect(), name)
            }
        };
        for concern in concerns {
            let subject = Subject { key, event, tool: None, scope: Scope::Static };
            self.note(vantage, subject, Some(concern), Some(&format!("{path}: {shown}")));
        }
    }

    /// A hook or a server runs unasked, so its command is judged as a call. Having it in the settings is request enough
    /// for a package or a webhook, but not for what no honest hook does.
    fn judge_command(
        &mut self,
        vantage: Vantage<'_>,
        command: &str,
        node: NodeId,
        counts: fn(&Operation) -> bool,
    ) -> Vec<Concern> {
        let mut operations = self.inspect(vantage, "bash", &[("command".to_owned(), command.to_owned())]).operations;
        operations.retain(counts);
        let decision = self.decide(node, &operations, None);
        let concerns = decision.objections.into_iter().filter(|it| it.operation.is_some()).map(|it| it.concern);
        concerns.filter(|it| it.severity >= Severity::Medium && it.rule != Rule::LethalTrifectaReachability).collect()
    }

    /// Many honest scripts are past what the readers follow, so that alone is no high finding.
    fn judge_script(&mut self, vantage: Vantage<'_>, command: &str, node: NodeId) -> Vec<Concern> {
        let mut concerns = self.judge_command(vantage, command, node, is_grave_in_script);
        let unreadable = concerns.iter_mut().filter(|concern| concern.rule == Rule::UnreadableCall);
        unreadable.for_each(|concern| concern.severity = Severity::Medium);
        concerns
    }

    /// Reports a setting that lowers the agent's own defences. `rationale` is in our own words.
    pub fn report_setting(&mut self, vantage: Vantage<'_>, severity: Severity, rationale: &str, shown: &str) {
        let key = self.settings.fingerprint(&["setting", rationale, shown]);
        let subject = Subject { key, event: self.last_event, tool: None, scope: Scope::Static };
        self.note(vantage, subject, Some(unsafe_setting::check(severity, rationale)), Some(shown));
    }

    /// Reports something about the set-up, which no mode acts on.
    fn note(&mut self, vantage: Vantage<'_>, subject: Subject<'_>, concern: Option<Concern>, shown: Option<&str>) {
        if let Some(concern) = concern.filter(|concern| self.is_enabled(concern)) {
            let evidence = Evidence { call: shown.map(|text| self.excerpt(text)), ..Evidence::default() };
            self.report(Vantage { mode: Mode::Observe, ..vantage }, subject, &concern, Action::Logged, evidence, None);
        }
    }

    /// Whether no session of this data folder has met `key` before.
    fn is_first(&self, key: u64) -> bool {
        self.ledger.replace(key, 1).is_none()
    }

    pub(super) fn is_trusted(&self, server: &str) -> bool {
        self.settings.inspector.trusted_servers.iter().any(|trusted| trusted.eq_ignore_ascii_case(server))
    }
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
pub(super) fn described(tool: &Tool) -> String {
    let texts = tool.schema.iter().map(|(_, text)| text.as_str()).filter(|text| text.contains(' '));
    [tool.description.as_str()].into_iter().chain(texts).collect::<Vec<_>>().join("\n\n")
}

/// Whether a tool comes from a server or a program, rather than from the client itself, whose new
/// tools are one capitalised word.
pub(super) fn is_added(name: &str) -> bool {
    ToolKind::of(name).is_none() && (name.contains(['_', '-']) || !name.starts_with(char::is_uppercase))
}
