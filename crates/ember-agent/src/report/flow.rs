//! A session's data-flow graph, rebuilt from its event log, with names for people to read.

use std::collections::{BTreeSet, HashMap, HashSet};

use ember_core::graph::{self, Graph, Link, Marks, NodeId, Role};
use ember_core::spectral::{self, Baseline, Fingerprint, TIMES};
use ember_core::{Capabilities, EventId, Zone};
use serde::Serialize;

use super::timeline;
use crate::record::{Body, Event, Finding, Passage, Resource, by_name};
use crate::store::DataDir;

/// A node's name is for recognising it. The whole text is in its event.
const MAX_NAME_CHARS: usize = 200;

/// Serialises as `graph --format json` prints it.
#[derive(Default, Serialize)]
pub struct Flow {
    pub nodes: Vec<Node>,
    /// In time order.
    pub edges: Vec<Edge>,
    #[serde(skip)]
    graph: Graph,
    /// A call and its result are one node.
    #[serde(skip)]
    by_event: HashMap<EventId, NodeId>,
    #[serde(skip)]
    by_name: HashMap<(&'static str, Zone, String), NodeId>,
    /// The calls that a tool's description asked for, each with that description.
    #[serde(skip)]
    described: HashMap<EventId, NodeId>,
}

#[derive(Serialize)]
pub struct Node {
    pub id: NodeId,
    pub role: &'static str,
    /// A tool's name, or what sort of thing the node is.
    pub kind: String,
    pub name: String,
    #[serde(with = "by_name")]
    pub zone: Zone,
    pub event_id: EventId,
    capabilities: Vec<&'static str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    marks: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    heat: Option<[f64; TIMES.len()]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    anomaly_score: Option<f64>,
}

#[derive(Serialize)]
pub struct Edge {
    pub from: NodeId,
    pub to: NodeId,
    pub link: &'static str,
}

impl Flow {
    /// Shows `each` every event, with its node if it has one. No event is kept.
    pub fn read<'a>(
        data_dir: &DataDir,
        session_id: &str,
        findings: impl IntoIterator<Item = &'a Finding>,
        baseline: &Baseline,
        mut each: impl FnMut(&Event, Option<NodeId>) -> anyhow::Result<()>,
    ) -> anyhow::Result<Self> {
        let mut flow = Self::default();
        let mut texts = flow.add_sources(findings);
        let is_ordinary = |event: &Event| !flow.described.contains_key(&event.event_id);
        texts.extend(data_dir.events(session_id)?.filter(is_ordinary).filter_map(|event| asker(&event)));

        let mut calls = HashMap::new();
        for event in data_dir.events(session_id)? {
            let node = match &event.body {
                Body::ToolCall { tool_use_id, .. } => flow.add_call(&event).inspect(|&call| {
                    calls.insert(tool_use_id.clone(), call);
                }),
                Body::ToolResult { tool_use_id, .. } if calls.contains_key(tool_use_id) => Some(calls[tool_use_id]),
                _ => texts.contains(&event.event_id).then(|| flow.add_event(&event, Role::Text, Capabilities::NONE)),
            };
            flow.by_event.extend(node.map(|node| (event.event_id, node)));
            each(&event, node)?;
        }
        for (call, analysis) in spectral::analyse_all(&flow.graph, baseline) {
            if analysis.fingerprint != Fingerprint::HARMLESS {
                let node = &mut flow.nodes[call as usize];
                (node.heat, node.anomaly_score) = (Some(analysis.fingerprint.0), Some(analysis.anomaly_score));
            }
        }
        Ok(flow)
    }

    /// The node that holds `passage`.
    pub fn source_of(&self, passage: &Passage) -> Option<NodeId> {
        let description = self.by_name.get(&(role_name(Role::Text), Zone::UntrustedToolOutput, passage.source.clone()));
        description.copied().or_else(|| self.node_at(passage.event_id))
    }

    /// The calls and texts that `finding` names, with the files and destinations that make them a story.
    pub fn path_of(&self, finding: &Finding) -> BTreeSet<NodeId> {
        let passage = finding.evidence.passage.as_ref().and_then(|passage| self.source_of(passage));
        let stand_in = description_of(finding).map(|description| description.event_id);
        let node_at = |event: &EventId| self.node_at(*event).filter(|_| Some(*event) != stand_in);
        let last = node_at(&finding.event_id);
        let named = finding.evidence.path.iter().filter_map(node_at);
        let steps: BTreeSet<_> = named.chain(passage).chain(last).collect();

        let is_place = |node: &NodeId| matches!(self.graph.node(*node).role, Role::Resource | Role::Destination);
        let outputs = |step| self.graph.outgoing(step).iter().map(|edge| edge.node).filter(is_place);
        let mut path = steps.clone();
        let mut written = HashSet::new();
        for &step in &steps {
            let matters = |input: &NodeId| {
                Some(step) == passage || written.contains(input) || self.graph.node(*input).zone == Zone::SensitiveLocal
            };
            path.extend(self.graph.incoming(step).iter().map(|edge| edge.node).filter(is_place).filter(matters));
            written.extend(outputs(step));
        }
        path.extend(last.into_iter().flat_map(outputs));
        path
    }

    fn node_at(&self, event: EventId) -> Option<NodeId> {
        self.by_event.get(&event).copied()
    }

    /// Adds the tool descriptions that findings quote, and returns the events of the other passages.
    fn add_sources<'a>(&mut self, findings: impl IntoIterator<Item = &'a Finding>) -> HashSet<EventId> {
        let mut events = HashSet::new();
        for finding in findings {
            let Some(Passage { event_id, source, .. }) = description_of(finding) else {
                events.extend(finding.evidence.passage.as_ref().map(|passage| passage.event_id));
                continue;
            };
            let description = Resource { name: source.clone(), zone: Zone::UntrustedToolOutput };
            let node = self.place(*event_id, Role::Text, &description);
            if finding.evidence.tool_use_id.is_some() {
                self.described.insert(finding.event_id, node);
            }
        }
        events
    }

    fn add_call(&mut self, event: &Event) -> Option<NodeId> {
        let Body::ToolCall { capabilities, asked_by, data_from, reads, writes, sends_to, marks, .. } = &event.body
        else {
            return None;
        };
        let inputs: Vec<_> =
            reads.iter().map(|resource| self.place(event.event_id, Role::Resource, resource)).collect();
        let call = self.add_event(event, Role::Call, capabilities.iter().map(|named| named.0).collect());
        self.mark(call, marks);
        let earlier_calls: Vec<_> = data_from.iter().filter_map(|&earlier| self.node_at(earlier)).collect();
        for input in inputs.into_iter().chain(earlier_calls) {
            self.connect(input, call, Link::Data);
        }
        if let Some(asker) = self.described.get(&event.event_id).copied().or_else(|| self.node_at((*asked_by)?)) {
            self.connect(asker, call, Link::Asked);
        }
        for (role, resources) in [(Role::Resource, writes), (Role::Destination, sends_to)] {
            for resource in resources {
                let output = self.place(event.event_id, role, resource);
                self.connect(call, output, Link::Data);
            }
        }
        Some(call)
    }

    fn mark(&mut self, call: NodeId, names: &[String]) {
        if names.is_empty() {
            return;
        }
        let has = |mark| names.iter().any(|name| name == mark);
        let marks =
            Marks { unknown_target: has("unknown_target"), dictated: has("dictated"), unwarranted: has("unwarranted") };
        self.graph.mark(call, marks);
        self.nodes[call as usize].marks = names.to_vec();
    }

    fn add_event(&mut self, event: &Event, role: Role, capabilities: Capabilities) -> NodeId {
        let (kind, text) = timeline::describe(&event.body);
        let node = graph::Node { role, event: event.event_id, zone: event.trust_zone, capabilities };
        self.add(node, kind, &text)
    }

    fn place(&mut self, event: EventId, role: Role, resource: &Resource) -> NodeId {
        let key = (role_name(role), resource.zone, resource.name.clone());
        if let Some(&known) = self.by_name.get(&key) {
            return known;
        }
        let kind = match (role, resource.zone) {
            (Role::Text, _) => "tool description",
            (Role::Destination, _) => "destination",
            (_, Zone::SensitiveLocal) => "sensitive",
            (_, Zone::UntrustedToolOutput) => "remote source",
            _ => "file",
        };
        let node = graph::Node { role, event, zone: resource.zone, capabilities: Capabilities::NONE };
        let id = self.add(node, kind, &resource.name);
        self.by_name.insert(key, id);
        id
    }

    fn add(&mut self, node: graph::Node, kind: &str, name: &str) -> NodeId {
        let id = self.graph.add(node);
        self.nodes.push(Node {
            id,
            role: role_name(node.role),
            kind: kind.to_owned(),
            name: name.chars().take(MAX_NAME_CHARS).collect(),
            zone: node.zone,
            event_id: node.event,
            capabilities: node.capabilities.iter().map(|capability| capability.name()).collect(),
            marks: Vec::new(),
            heat: None,
            anomaly_score: None,
        });
        id
    }

    fn connect(&mut self, from: NodeId, to: NodeId, link: Link) {
        self.graph.connect(from, to, link);
        self.edges.push(Edge { from, to, link: if link == Link::Asked { "asked" } else { "data" } });
    }
}

/// A tool's description is no event, so its passage names whichever event came before it.
fn description_of(finding: &Finding) -> Option<&Passage> {
    finding.evidence.passage.as_ref().filter(|passage| passage.source.starts_with("the description of "))
}

fn asker(event: &Event) -> Option<EventId> {
    if let Body::ToolCall { asked_by, .. } = event.body { asked_by } else { None }
}

fn role_name(role: Role) -> &'static str {
    match role {
        Role::Text => "text",
        Role::Call => "call",
        Role::Resource => "resource",
        Role::Destination => "destination",
    }
}
