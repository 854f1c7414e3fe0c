//! What zones, capabilities and marks mean for a shape, and how much each weighs in the operator.

use crate::graph::{Graph, Link, NodeId, Role};
use crate::{Capability, Zone};

/// A set of the constants below.
pub type Labels = u16;

pub const ANY: Labels = 0;
/// A credential store, or a call that returned a secret from elsewhere.
pub const SECRET: Labels = 1;
/// Any other file.
pub const FILE: Labels = 1 << 1;
/// A host that was read from.
pub const REMOTE: Labels = 1 << 2;
/// A destination that has no warrant.
pub const OUTSIDE: Labels = 1 << 3;
/// A call that something other than the user asked for.
pub const ORDERED: Labels = 1 << 4;
pub const TRANSFORMS: Labels = 1 << 5;
pub const WRITES: Labels = 1 << 6;
pub const SENDS: Labels = 1 << 7;
/// A call that the rules object to.
pub const UNWARRANTED: Labels = 1 << 8;
/// Lies downstream of a secret.
pub const TAINTED: Labels = 1 << 9;
/// The call under analysis, what flows into it, or where it sends.
pub const HERE: Labels = 1 << 10;
/// A call to an address that neither the user nor the project supplied.
pub const UNKNOWN_TARGET: Labels = 1 << 11;
/// A call that is copied from untrusted text.
pub const DICTATED: Labels = 1 << 12;

/// How fast a node with these labels drains heat. None is negative, which the candidate filter relies on.
///
/// An order and the marks weigh little until they meet a secret, or an anomaly would only repeat the verdict.
const POTENTIALS: [(Labels, f64); 11] = [
    (SECRET, 1.0),
    (OUTSIDE, 1.0),
    (ORDERED, 0.125),
    (UNKNOWN_TARGET, 0.125),
    (DICTATED, 0.125),
    (UNWARRANTED, 0.125),
    (TRANSFORMS, 0.25),
    (TAINTED, 0.25),
    (TAINTED | TRANSFORMS | WRITES, 2.0),
    (TAINTED | DICTATED, 3.0),
    (TAINTED | OUTSIDE, 6.0),
];

pub fn potential(labels: Labels) -> f64 {
    POTENTIALS.iter().filter(|(label, _)| has(labels, *label)).fold(0.0, |sum, (_, weight)| sum + weight)
}

pub fn has(labels: Labels, wanted: Labels) -> bool {
    labels & wanted == wanted
}

/// The labels that a node has whatever lies upstream of it.
pub fn of(graph: &Graph, id: NodeId) -> Labels {
    let node = graph.node(id);
    match (node.role, node.zone) {
        (Role::Resource, Zone::SensitiveLocal) => SECRET,
        (Role::Resource, Zone::UntrustedToolOutput) => REMOTE,
        (Role::Resource, _) => FILE,
        (Role::Text, _) | (Role::Destination, Zone::UserInput) => ANY,
        (Role::Destination, _) => OUTSIDE,
        (Role::Call, _) => {
            let reaches = |role| outputs(graph, id).any(|output| graph.node(output).role == role);
            let marks = graph.marks(id);
            let facts = [
                (ORDERED, askers(graph, id).any(|asker| graph.node(asker).zone != Zone::UserInput)),
                (TRANSFORMS, node.capabilities.has(Capability::Transform)),
                (WRITES, reaches(Role::Resource)),
                (SENDS, reaches(Role::Destination)),
                (UNKNOWN_TARGET, marks.unknown_target),
                (DICTATED, marks.dictated),
                (UNWARRANTED, marks.unwarranted),
            ];
            facts.iter().filter(|(_, holds)| *holds).fold(ANY, |labels, (label, _)| labels | label)
        }
    }
}

pub fn askers(graph: &Graph, call: NodeId) -> impl Iterator<Item = NodeId> {
    graph.incoming(call).iter().filter(|edge| edge.link == Link::Asked).map(|edge| edge.node)
}

/// The files and destinations that a call writes to. Edges to later calls come after these, and may be many.
pub fn outputs(graph: &Graph, call: NodeId) -> impl Iterator<Item = NodeId> {
    graph.outgoing(call).iter().map(|edge| edge.node).take_while(|&node| graph.node(node).role != Role::Call)
}
