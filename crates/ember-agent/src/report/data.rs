//! What the page's script is given.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;

use ember_core::graph::NodeId;
use ember_core::spectral::Baseline;
use ember_core::{EventId, Severity};
use serde::Serialize;

use super::Flow;
use super::block::Block;
use super::timeline::Entry;
use crate::incident::Incident;
use crate::record::{Named, Passage};
use crate::store::{DataDir, Fidelity, Summary};

#[derive(Serialize)]
pub struct Overview<'a> {
    pub written_ms: u64,
    pub opens_at: Option<&'a str>,
    pub zones: Vec<&'static str>,
    pub baseline: serde_json::Value,
    pub sessions: Vec<SessionRow<'a>>,
    pub incidents: Vec<Story<'a>>,
}

#[derive(Serialize)]
pub struct SessionRow<'a> {
    id: &'a str,
    project: &'a str,
    model: &'a str,
    started_ms: u64,
    event_count: u64,
    fidelity: Fidelity,
    is_drawn: bool,
}

/// An incident, in the words that the commands use.
#[derive(Serialize)]
pub struct Story<'a> {
    id: &'a str,
    finding_ids: Vec<&'a str>,
    rules: Vec<&'static str>,
    session_id: &'a str,
    event_id: EventId,
    timestamp_ms: u64,
    severity: Named<Severity>,
    project: Option<&'a str>,
    project_name: Option<&'a str>,
    outcome: &'static str,
    outcome_sentence: &'static str,
    headline: String,
    origin: Option<String>,
    passage: Option<&'a Passage>,
    is_about_call: bool,
    tool: Option<&'a str>,
    call: Option<&'a str>,
    carries: Vec<&'a str>,
    reasons: Vec<&'a str>,
    remarks: Vec<&'a str>,
    remedy: &'static str,
    how_to_approve: Option<String>,
}

impl<'a> SessionRow<'a> {
    pub fn of(summary: &'a Summary, is_drawn: bool) -> Self {
        Self {
            id: &summary.session_id,
            project: &summary.cwd,
            model: &summary.model,
            started_ms: summary.started_ms,
            event_count: summary.event_count,
            fidelity: summary.fidelity_status,
            is_drawn,
        }
    }
}

impl<'a> Story<'a> {
    pub fn of(incident: &'a Incident) -> Self {
        let lead = incident.lead();
        Self {
            id: incident.id(),
            finding_ids: incident.findings().iter().map(|finding| finding.id.as_str()).collect(),
            rules: incident.findings().iter().map(|finding| finding.rule.name()).collect(),
            session_id: &lead.session_id,
            event_id: lead.event_id,
            timestamp_ms: lead.timestamp_ms,
            severity: Named(incident.severity()),
            project: incident.project.as_deref(),
            project_name: incident.project_name(),
            outcome: incident.outcome.name(),
            outcome_sentence: incident.outcome.sentence(),
            headline: incident.headline(),
            origin: incident.origin(),
            passage: incident.passage(),
            is_about_call: incident.is_about_call(),
            tool: lead.tool.as_deref(),
            call: incident.call(),
            carries: incident.carries(),
            reasons: incident.reasons(),
            remarks: incident.remarks(),
            remedy: incident.remedy(),
            how_to_approve: incident.how_to_approve(),
        }
    }
}

/// An incident's place in the graph.
#[derive(Serialize)]
struct Trail {
    nodes: BTreeSet<NodeId>,
    source: Option<NodeId>,
}

/// A session's events, graph and trails. Events go out as they are read, since together they may not fit in memory.
pub fn write_session(
    block: &mut Block<'_>,
    data_dir: &DataDir,
    session_id: &str,
    incidents: &[&Incident],
    baseline: &Baseline,
) -> anyhow::Result<()> {
    let findings = incidents.iter().flat_map(|incident| incident.findings());
    write!(block, r#"{{"events":["#)?;
    let mut separator = "";
    let flow = Flow::read(data_dir, session_id, findings, baseline, |event, node| {
        write!(block, "{}", std::mem::replace(&mut separator, ","))?;
        block.json(&Entry::of(event, node))
    })?;
    let trail = |incident: &Incident| Trail {
        nodes: incident.findings().iter().flat_map(|finding| flow.path_of(finding)).collect(),
        source: incident.passage().and_then(|passage| flow.source_of(passage)),
    };
    write!(block, r#"],"graph":"#)?;
    block.json(&flow)?;
    write!(block, r#","trails":"#)?;
    block.json(&incidents.iter().map(|incident| (incident.id(), trail(incident))).collect::<BTreeMap<_, _>>())?;
    Ok(write!(block, "}}")?)
}
