//! Private data, untrusted content and a way out.

use super::{About, Case, Concern, Remedy};
use crate::Capability::{CredentialAccess, EmailSend, FileRead, NetworkOut, Publish, RemoteRead, RemoteWrite};
use crate::graph::Link;
use crate::{Capabilities, Rule, Severity};

pub const ABOUT: About = About {
    summary: "Private data, untrusted content and a way out are all within reach, or the graph holds a path through all \
              three.",
    severity: "Low, once for each set of MCP tools. High when a passage had a credential read and a later call leaves for \
               a place that the user did not ask for: the model may have reworded what it read.",
    remedy: "Give a session only the tools that its task needs. After a high finding, start a new session.",
};

/// The set-up alone: what the MCP tools could do together.
pub fn check_tools(tools: Capabilities) -> Option<Concern> {
    let private = tools.intersects(Capabilities::of(&[FileRead, CredentialAccess]));
    let untrusted = tools.intersects(Capabilities::of(&[RemoteRead, NetworkOut]));
    let way_out = tools.intersects(Capabilities::of(&[NetworkOut, EmailSend, RemoteWrite, Publish]));
    let why = "these tools together reach private data, untrusted content and a way out";
    (private && untrusted && way_out).then(|| Concern::new(Rule::LethalTrifectaReachability, Severity::Low, 0.2, why))
}

pub fn check(case: &Case<'_>) -> Option<Concern> {
    let read = case.engine.compromised().filter(|&read| read != case.call)?;
    if !case.operation.leaves() || case.warrant.outright().is_some() {
        return None;
    }
    let asked = case.engine.graph().incoming(read).iter().filter(|edge| edge.link == Link::Asked);
    let path = asked.map(|edge| edge.node).chain([read, case.call]).collect();
    let why = "untrusted text had a credential read, and this call could carry it out";
    let concern = Concern::new(Rule::LethalTrifectaReachability, Severity::High, 0.7, why);
    Some(Concern { path, ..concern.lifted_by(Remedy::Approval) })
}
