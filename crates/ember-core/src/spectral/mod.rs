//! Judges a call by the shape of the data flow that leads to it, whatever the words were.
//!
//! The [`Analyser`] follows a session's graph. For each call it takes a small neighbourhood, turns it into an
//! operator whose diagonal holds the labels, and uses the spectrum twice: to choose the [`Motif`]s worth
//! confirming, and for a heat-kernel [`Fingerprint`] that is compared with a [`Baseline`].
//! `docs/spectral.md` has the method and the measurements.

mod baseline;
mod catalogue;
mod jacobi;
mod labels;
mod lineage;
mod motif;
mod neighbourhood;
mod operator;

pub use baseline::Baseline;
pub use catalogue::MOTIFS;
pub use jacobi::{Matrix, Spectrum};
pub use motif::{Match, Motif};
pub use operator::{Fingerprint, TIMES, laplacian};

use crate::graph::{Graph, NodeId, Role};
use lineage::Lineages;
use neighbourhood::Neighbourhood;

/// The spectral state of one session. It derives everything from the graph, so it is never stored.
#[derive(Clone, Debug, Default)]
pub struct Analyser {
    lineages: Lineages,
    /// The first node that has not been looked at.
    next: NodeId,
    /// The anomaly score, neighbourhood size and id of the most unusual call so far.
    peak: Option<(f64, usize, NodeId)>,
    matched: Vec<&'static str>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Analysis {
    /// The shapes that this call completes, the most severe and specific first.
    pub motifs: Vec<Match>,
    pub fingerprint: Fingerprint,
    /// 0 for an ordinary call, 1 at the baseline's threshold.
    pub anomaly_score: f64,
    /// Past the threshold, and further than any earlier call of the session.
    pub is_anomalous: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Summary {
    /// Of the whole graph.
    pub n_nodes: usize,
    /// Of the most unusual call's neighbourhood, as is the dimension.
    pub fiedler_value: f64,
    pub spectral_dimension: f64,
    /// The highest of any call.
    pub anomaly_score: f64,
    /// The names of the motifs found, each once.
    pub motif_matches: Vec<&'static str>,
}

/// The diffusion time at which the summary's dimension is read: about one step, since neighbourhoods are small.
const DIMENSION_TIME: f64 = 0.5;

impl Analyser {
    /// Analyses `call`, whose edges must all be in the graph. Earlier calls that were skipped are taken in first.
    pub fn analyse(&mut self, graph: &Graph, call: NodeId, baseline: &Baseline) -> Analysis {
        self.catch_up(graph, call, baseline);
        if call == self.next {
            self.lineages.take_in(graph, call);
            self.next += 1;
        }
        let neighbourhood = Neighbourhood::around(graph, &self.lineages, call);
        let (mut motifs, mut fingerprint) = (Vec::new(), Fingerprint::HARMLESS);
        if !neighbourhood.is_harmless() {
            let spectrum = neighbourhood.operator().spectrum();
            motifs = motif::find(&neighbourhood, &spectrum);
            fingerprint = spectrum.heat_left(Neighbourhood::CALL);
        }
        let anomaly_score = baseline.score(&fingerprint);

        let is_record = self.peak.is_none_or(|(score, _, holder)| holder == call || anomaly_score > score);
        let standing = (anomaly_score, neighbourhood.nodes.len(), call);
        if self.peak.is_none_or(|peak| standing > peak) {
            self.peak = Some(standing);
        }
        let names = motifs.iter().map(|found| found.name);
        self.matched.extend(names.filter(|name| !self.matched.contains(name)).collect::<Vec<_>>());
        Analysis { motifs, fingerprint, anomaly_score, is_anomalous: anomaly_score > 1.0 && is_record }
    }

    pub fn summarise(&mut self, graph: &Graph, baseline: &Baseline) -> Summary {
        self.catch_up(graph, graph.len() as NodeId, baseline);
        let mut summary = Summary { n_nodes: graph.len(), motif_matches: self.matched.clone(), ..Summary::default() };
        if let Some((score, _, call)) = self.peak {
            let neighbourhood = Neighbourhood::around(graph, &self.lineages, call);
            let spectrum = laplacian(&vec![0.0; neighbourhood.nodes.len()], neighbourhood.edges()).spectrum();
            summary.fiedler_value = spectrum.fiedler_value();
            summary.spectral_dimension = spectrum.dimension(DIMENSION_TIME);
            summary.anomaly_score = score;
        }
        summary
    }

    fn catch_up(&mut self, graph: &Graph, end: NodeId, baseline: &Baseline) {
        while self.next < end {
            match graph.node(self.next).role {
                Role::Call => drop(self.analyse(graph, self.next, baseline)),
                _ => self.next += 1,
            }
        }
    }
}

/// Every call of a finished graph, in order, with its analysis.
pub fn analyse_all<'a>(graph: &'a Graph, baseline: &'a Baseline) -> impl Iterator<Item = (NodeId, Analysis)> + 'a {
    let mut analyser = Analyser::default();
    let calls = (0..graph.len() as NodeId).filter(|&id| graph.node(id).role == Role::Call);
    calls.map(move |call| (call, analyser.analyse(graph, call, baseline)))
}
