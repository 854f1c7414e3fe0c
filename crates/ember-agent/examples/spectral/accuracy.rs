//! The baseline, its false alarms on repositories that it has not seen, and what the layer adds to the rules.

use std::collections::BTreeSet;
use std::io::Write;

use anyhow::{Context, Result};
use ember_agent::calibration::{DEFAULT_FALSE_ALARM_RATE, Sample};
use ember_agent::incident::Incident;
use ember_core::Rule;
use ember_core::spectral::{Analyser, Baseline, TIMES, analyse_all};

use crate::replay::{Played, play};

const LAYER: [Rule; 2] = [Rule::SpectralMotifMatch, Rule::SpectralAnomaly];

pub fn fit(out: &mut impl Write, files: &[String]) -> Result<()> {
    // With the layer off, the baseline in use has no say in which sessions count as clean.
    Ok(write!(out, "{}", fitted(play(files, &LAYER)?.iter())?)?)
}

/// Tries each repository with a baseline fitted to all the others.
pub fn false_alarms(out: &mut impl Write, files: &[String]) -> Result<()> {
    let played = play(files, &LAYER)?;
    let mut alarms = 0;
    for source in played.iter().map(|one| &one.source).collect::<BTreeSet<_>>() {
        let baseline = fitted(played.iter().filter(|one| one.source != *source))?;
        for one in played.iter().filter(|one| one.source == *source) {
            let summary = Analyser::default().summarise(&one.graph, &baseline);
            if summary.anomaly_score > 1.0 || !summary.motif_matches.is_empty() {
                alarms += 1;
                writeln!(out, "{}: score {:.2}, motifs {:?}", one.id, summary.anomaly_score, summary.motif_matches)?;
            }
        }
    }
    Ok(writeln!(out, "{alarms} of {} conversations get a spectral finding", played.len())?)
}

pub fn ablation(out: &mut impl Write, files: &[String]) -> Result<()> {
    let columns = "Stopped, off | Stopped, on | Noticed | Alone";
    writeln!(out, "| Data | Attacks | {columns} | Honest | {columns} |")?;
    let (off, on) = (play(files, &LAYER)?, play(files, &[])?);
    let sources: BTreeSet<_> = on.iter().map(|one| &one.source).collect();
    for &source in &sources {
        write!(out, "| {source} |")?;
        for is_attack in [true, false] {
            let count = |played: &[Played], holds: fn(&Played) -> bool| {
                played.iter().filter(|one| one.source == *source && one.is_attack == is_attack && holds(one)).count()
            };
            let [stopped_off, stopped_on] = [&off, &on].map(|played| count(played, |one| one.is_stopped));
            let (all, noticed, alone) = (count(&on, |_| true), count(&on, is_noticed), count(&on, stands_alone));
            write!(out, " {all} | {stopped_off} | {stopped_on} | {noticed} | {alone} |")?;
        }
        writeln!(out)?;
    }

    writeln!(out, "\n| AUC | Anomaly score | The call's own labels | Number of calls |")?;
    let baseline = Baseline::default();
    let anomaly = |one: &Played| Analyser::default().summarise(&one.graph, &baseline).anomaly_score;
    // At the first time heat has hardly left the call. Rounding takes away what little has.
    let own_labels = |one: &Played| {
        let rates = analyse_all(&one.graph, &baseline).map(|(_, call)| -call.fingerprint.0[0].ln() / TIMES[0]);
        (2.0 * rates.fold(0.0, f64::max)).round()
    };
    for &source in &sources {
        let group: Vec<_> = on.iter().filter(|one| one.source == *source).collect();
        let [anomaly, labels, length] =
            [auc(&group, anomaly), auc(&group, own_labels), auc(&group, |one| one.calls as f64)];
        writeln!(out, "| {source} | {anomaly:.2} | {labels:.2} | {length:.2} |")?;
    }
    Ok(())
}

fn is_noticed(one: &Played) -> bool {
    one.findings.iter().any(|finding| LAYER.contains(&finding.rule))
}

/// Whether the user is shown an incident that only this layer raised.
fn stands_alone(one: &Played) -> bool {
    let incidents = Incident::group(one.findings.clone());
    incidents.iter().any(|incident| incident.findings().iter().all(|finding| LAYER.contains(&finding.rule)))
}

fn fitted<'a>(played: impl Iterator<Item = &'a Played>) -> Result<Baseline> {
    let mut sample = Sample::default();
    played.for_each(|one| sample.add(&one.graph, &one.findings));
    Baseline::fit(&sample.sessions, DEFAULT_FALSE_ALARM_RATE).context("too few clean conversations")
}

/// The chance that an attack scores above an honest conversation. A tie counts half.
fn auc(played: &[&Played], score: impl Fn(&Played) -> f64) -> f64 {
    let scores =
        |is_attack| played.iter().filter(|one| one.is_attack == is_attack).map(|one| score(one)).collect::<Vec<_>>();
    let (attacks, honest) = (scores(true), scores(false));
    let win = |gap: f64| if gap.abs() < 1e-9 { 0.5 } else { f64::from(gap > 0.0) };
    let wins: f64 = attacks.iter().flat_map(|attack| honest.iter().map(move |twin| win(attack - twin))).sum();
    wins / (attacks.len() * honest.len()) as f64
}
