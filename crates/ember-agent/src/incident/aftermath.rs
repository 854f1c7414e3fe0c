//! Reads incidents from the data folder, with what happened after their findings were written.

use std::collections::HashMap;

use anyhow::Context;
use ember_core::Severity;

use super::{Grouping, Incident, Outcome};
use crate::config::Config;
use crate::record::{Body, Event, Grant};
use crate::store::files::Lines;
use crate::store::{DataDir, approvals, journal};

/// The incidents of one session or of all, oldest first.
pub fn load(data_dir: &DataDir, session_id: Option<&str>) -> anyhow::Result<Vec<Incident>> {
    let mut incidents = Incident::group(data_dir.findings(session_id)?);
    bring_up_to_date(data_dir, &mut incidents)?;
    Ok(incidents)
}

/// The incident that holds this finding.
pub fn find(data_dir: &DataDir, finding_id: &str) -> anyhow::Result<Incident> {
    let finding = data_dir.finding(finding_id)?;
    let mut grouping = Grouping::default();
    grouping.extend(data_dir.findings(Some(&finding.session_id))?);
    let mut incidents = grouping.take_all();
    bring_up_to_date(data_dir, &mut incidents)?;
    let holder = incidents.into_iter().find(|incident| incident.findings.contains(&finding));
    holder.with_context(|| format!("the finding `{finding_id}` has just been deleted"))
}

/// Adds what the findings do not say: later interventions and approvals, and the project of older records.
pub fn bring_up_to_date(data_dir: &DataDir, incidents: &mut [Incident]) -> anyhow::Result<()> {
    // Damaged settings must not hide the record. The commands that use them say what is wrong.
    let standing = Config::load(data_dir).map(|config| config.approvals).unwrap_or_default();
    let given = approvals::load(data_dir).unwrap_or_default();

    let mut by_session = HashMap::<String, Vec<&mut Incident>>::new();
    for incident in incidents {
        by_session.entry(incident.lead().session_id.clone()).or_default().push(incident);
    }
    for (session_id, mut incidents) in by_session {
        fill_in_project(data_dir, &session_id, &mut incidents)?;
        apply_interventions(data_dir, &session_id, &mut incidents)?;
        let in_session = given.iter().filter(|approval| approval.session_id == journal::session_of(&session_id));
        apply_approvals(in_session.map(|approval| &approval.grant).chain(&standing).cloned().collect(), &mut incidents);
    }
    Ok(())
}

/// Older records name no project.
fn fill_in_project(data_dir: &DataDir, session_id: &str, incidents: &mut [&mut Incident]) -> anyhow::Result<()> {
    if incidents.iter().any(|incident| incident.project.is_none()) {
        let folder = Some(data_dir.summary(session_id)?.cwd).filter(|folder| !folder.is_empty());
        for incident in incidents.iter_mut().filter(|incident| incident.project.is_none()) {
            incident.project.clone_from(&folder);
        }
    }
    Ok(())
}

/// A finding is written once, maybe by an observer that could not act. What was done then is in the event log.
fn apply_interventions(data_dir: &DataDir, session_id: &str, incidents: &mut [&mut Incident]) -> anyhow::Result<()> {
    if incidents.iter().all(|incident| incident.severity() < Severity::High) {
        return Ok(());
    }
    let mut outcomes = HashMap::<String, Outcome>::new();
    let mention = memchr::memmem::Finder::new("\"intervention\"");
    let mut lines = Lines::open(&data_dir.event_log(session_id), 0)?;
    while let Some(line) = lines.next_line()? {
        let event = mention.find(line).and_then(|_| serde_json::from_slice::<Event>(line).ok());
        if let Some(Body::Intervention { finding_id, action }) = event.map(|event| event.body) {
            let outcome = outcomes.entry(finding_id).or_insert(Outcome::Logged);
            *outcome = Outcome::after(action).max(*outcome);
        }
    }
    for incident in incidents {
        let later = incident.findings.iter().filter_map(|finding| outcomes.get(&finding.id).copied());
        incident.outcome = later.fold(incident.outcome, Outcome::max);
    }
    Ok(())
}

/// A later call that was allowed shows an approval too, wherever that was given.
fn apply_approvals(mut approved: Vec<Grant>, incidents: &mut [&mut Incident]) {
    for incident in incidents.iter_mut().rev() {
        let covers = &incident.lead().evidence.covers;
        let missing: Vec<_> = covers.iter().filter(|grant| !approved.contains(grant)).cloned().collect();
        match incident.outcome {
            Outcome::Allowed => approved.extend(missing),
            Outcome::Withheld if !covers.is_empty() && missing.is_empty() => incident.outcome = Outcome::Approved,
            _ => {}
        }
    }
}
