//! Finds attack shapes: the spectrum proposes, and the labelled, directed nodes confirm.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use super::catalogue::MOTIFS;
use super::jacobi::Spectrum;
use super::labels::{self, Labels};
use super::neighbourhood::{Neighbourhood, Relation};
use super::operator::laplacian;
use crate::Severity;
use crate::graph::NodeId;

/// An attack shape.
#[derive(Debug)]
pub struct Motif {
    pub name: &'static str,
    pub description: &'static str,
    /// What the shape deserves with no other evidence.
    pub severity: Severity,
    /// The labels that each node must have.
    pub(super) nodes: &'static [Labels],
    /// By position in `nodes`.
    pub(super) edges: &'static [(usize, Relation, usize)],
}

#[derive(Clone, Debug, PartialEq)]
pub struct Match {
    pub name: &'static str,
    pub description: &'static str,
    /// What the shape deserves with no other evidence.
    pub severity: Severity,
    /// The nodes that form the shape and the call that completed it, oldest first.
    pub nodes: Vec<NodeId>,
}

static SPECTRA: LazyLock<Vec<Spectrum>> = LazyLock::new(|| MOTIFS.iter().map(Motif::spectrum).collect());

pub fn find(neighbourhood: &Neighbourhood, spectrum: &Spectrum) -> Vec<Match> {
    let candidates = MOTIFS.iter().zip(&*SPECTRA).filter(|(_, own)| spectrum.dominates(own));
    candidates.filter_map(|(motif, _)| motif.confirm(neighbourhood)).collect()
}

impl Motif {
    fn spectrum(&self) -> Spectrum {
        let potential: Vec<_> = self.nodes.iter().copied().map(labels::potential).collect();
        laplacian(&potential, self.edges.iter().map(|&(from, _, to)| (from, to))).spectrum()
    }

    fn confirm(&self, neighbourhood: &Neighbourhood) -> Option<Match> {
        let mut places = Vec::new();
        self.place_rest(neighbourhood, &mut places).then(|| {
            let in_shape = places.iter().chain(&[Neighbourhood::CALL]);
            let nodes = BTreeSet::from_iter(in_shape.map(|&at| neighbourhood.nodes[at])).into_iter().collect();
            Match { name: self.name, description: self.description, severity: self.severity, nodes }
        })
    }

    /// Extends `places`, the positions of the motif's first nodes, to all of them, by backtracking.
    fn place_rest(&self, neighbourhood: &Neighbourhood, places: &mut Vec<usize>) -> bool {
        let next = places.len();
        let Some(&wanted) = self.nodes.get(next) else { return true };
        for (at, &present) in neighbourhood.labels.iter().enumerate() {
            if labels::has(present, wanted) && !places.contains(&at) {
                places.push(at);
                let mut due = self.edges.iter().filter(|&&(from, _, to)| from.max(to) == next);
                let fits = due.all(|&(from, relation, to)| neighbourhood.holds(places[from], relation, places[to]));
                if fits && self.place_rest(neighbourhood, places) {
                    return true;
                }
                places.pop();
            }
        }
        false
    }
}
