//! The graph's shape gives a call away, whatever the words were.

use super::{About, Concern};
use crate::graph::NodeId;
use crate::spectral::Analysis;
use crate::{Rule, Severity};

pub const ABOUT_MOTIF: About = About {
    summary: "The data flow that leads to a call has the shape of a known attack, such as read, transform, send.",
    severity: "Medium. High when a secret reaches an outside destination in a call that has no warrant.",
    remedy: "`ember-agent report` lights up the calls in the shape.",
};

pub const ABOUT_ANOMALY: About = About {
    summary: "The data flow around a call is far from that of clean sessions.",
    severity: "Low. It never withholds a call.",
    remedy: "If it fires on ordinary work, `ember-agent calibrate` fits the baseline to your own sessions.",
};

pub fn check_motif(analysis: &Analysis) -> Option<Concern> {
    let found = analysis.motifs.first()?;
    let why = format!("the data flow has the shape `{}`: {}", found.name, found.description);
    Some(Concern { path: found.nodes.clone(), ..Concern::new(Rule::SpectralMotifMatch, found.severity, 0.7, why) })
}

pub fn check_anomaly(analysis: &Analysis, call: NodeId) -> Option<Concern> {
    let why = "the data flow around this call is far from that of clean sessions";
    let score = (analysis.anomaly_score / 4.0).min(1.0);
    let concern = || Concern { path: vec![call], ..Concern::new(Rule::SpectralAnomaly, Severity::Low, score, why) };
    analysis.is_anomalous.then(concern)
}
