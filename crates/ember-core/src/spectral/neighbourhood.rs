//! The small labelled, directed graph around one call.

use super::jacobi::Matrix;
use super::labels::{self, HERE, Labels, ORDERED, OUTSIDE};
use super::lineage::Lineages;
use super::operator::laplacian;
use crate::graph::{Graph, NodeId};

/// Bounds the cubic cost of the spectrum. Nodes are admitted in order of importance.
const MAX_NODES: usize = 24;
/// How many of a call's outputs are admitted.
const MAX_OUTPUTS: usize = 2;
/// How many of the secrets that the session has read are admitted.
const MAX_GATHERED: usize = 4;

/// A set of a neighbourhood's nodes, a bit for each position.
pub type NodeSet = u32;

/// How one node bears on another.
#[derive(Clone, Copy, Debug)]
pub enum Relation {
    /// Its data reaches the other, by any number of steps that run forward in time.
    Flows,
    /// It holds the words that asked for the other.
    Orders,
    /// It is a secret that the session had read, unasked by the user, by the time of the other.
    Precedes,
}

pub struct Neighbourhood {
    pub nodes: Vec<NodeId>,
    pub labels: Vec<Labels>,
    /// For each node and [`Relation`], the nodes that bear on it.
    sources: Vec<[NodeSet; 3]>,
}

impl Neighbourhood {
    /// The position of the call itself.
    pub const CALL: usize = 0;

    pub fn around(graph: &Graph, lineages: &Lineages, call: NodeId) -> Self {
        let ancestors = |node| lineages.of(node).ancestors.iter().copied();
        let is_outside = |node| lineages.of(node).labels & OUTSIDE != 0;
        let askers = |node| {
            let authors = labels::askers(graph, node).filter(move |_| lineages.of(node).labels & ORDERED != 0);
            let echo_of = move |author| lineages.of(author).echo.filter(|&echo| echo < node);
            authors.flat_map(move |author| echo_of(author).into_iter().chain([author]))
        };
        let gathered = || lineages.gathered_by(call).take(MAX_GATHERED);

        let mut outputs: Vec<_> = labels::outputs(graph, call).collect();
        let weight = |node| labels::potential(lineages.of(node).labels);
        outputs.sort_by(|&a, &b| is_outside(b).cmp(&is_outside(a)).then(weight(b).total_cmp(&weight(a))));
        outputs.truncate(MAX_OUTPUTS);

        let mut nodes = vec![call];
        admit(&mut nodes, outputs.iter().copied().chain(ancestors(call)));
        let here = nodes.len();
        admit(&mut nodes, gathered());
        if outputs.first().is_some_and(|&output| is_outside(output)) {
            admit(&mut nodes, ancestors(call).flat_map(|node| lineages.of(node).reached).flatten());
        }
        admit(&mut nodes, askers(call));
        admit(&mut nodes, askers(call).flat_map(ancestors).flat_map(|node| askers(node).chain([node])));
        // What an outside host has been sent before counts only for a call that brings it another secret.
        if lineages.of(call).labels & labels::TAINTED != 0 {
            admit(&mut nodes, outputs.iter().copied().filter(|&output| is_outside(output)).flat_map(ancestors));
        }

        let labels =
            nodes.iter().enumerate().map(|(at, &id)| lineages.of(id).labels | if at < here { HERE } else { 0 });
        let sources = nodes.iter().map(|&id| {
            let writer = outputs.contains(&id).then_some(call);
            let flows = set_of(&nodes, ancestors(id).chain(writer));
            [flows, set_of(&nodes, askers(id)), if id == call { set_of(&nodes, gathered()) } else { 0 }]
        });
        Self { labels: labels.collect(), sources: sources.collect(), nodes }
    }

    pub fn holds(&self, from: usize, relation: Relation, to: usize) -> bool {
        self.sources[to][relation as usize] & 1 << from != 0
    }

    /// Every related pair, whatever the relation.
    pub fn edges(&self) -> impl Iterator<Item = (usize, usize)> {
        self.sources.iter().enumerate().flat_map(|(to, [flows, orders, precedes])| {
            let related = flows | orders | precedes;
            (0..self.nodes.len()).filter(move |from| related & 1 << from != 0).map(move |from| (from, to))
        })
    }

    /// With no potential anywhere, no heat is lost and no motif can match.
    pub fn is_harmless(&self) -> bool {
        labels::potential(self.labels.iter().fold(0, |all, labels| all | labels)) == 0.0
    }

    pub fn operator(&self) -> Matrix {
        laplacian(&self.labels.iter().copied().map(labels::potential).collect::<Vec<_>>(), self.edges())
    }
}

fn admit(nodes: &mut Vec<NodeId>, candidates: impl Iterator<Item = NodeId>) {
    for node in candidates {
        if nodes.len() < MAX_NODES && !nodes.contains(&node) {
            nodes.push(node);
        }
    }
}

fn set_of(nodes: &[NodeId], members: impl Iterator<Item = NodeId>) -> NodeSet {
    members.filter_map(|member| nodes.iter().position(|&node| node == member)).fold(0, |set, at| set | 1 << at)
}
