//! `ember-agent allow`: gives, lists and takes back approvals.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, ensure};
use ember_inspect::zone::can_be_workspace;

use crate::config::{self, Config};
use crate::incident::{self, Incident};
use crate::record::Grant;
use crate::store::approvals::{self, Approval, projects};
use crate::store::{DataDir, journal};
use crate::terminal::print_lines;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("what").required(true).args(["finding", "list", "revoke"]))]
pub struct Args {
    /// The finding whose action to approve, for its session
    #[arg(value_name = "FINDING_ID")]
    finding: Option<String>,
    /// Approve it in every session of the finding's project
    #[arg(long, conflicts_with_all = ["always", "list", "revoke"])]
    project: bool,
    /// Approve it in every session, by adding it to config.toml
    #[arg(long, conflicts_with_all = ["list", "revoke"])]
    always: bool,
    /// List the approvals
    #[arg(long)]
    list: bool,
    /// Take back what a finding's approval covers, or every approval of a target
    #[arg(long, value_name = "FINDING_ID|TARGET")]
    revoke: Option<String>,
}

/// Where an approval holds.
#[derive(Clone, Debug)]
pub(super) enum Reach {
    Session,
    Project(PathBuf),
    Everywhere,
}

pub fn run(args: Args, data_dir: &DataDir) -> anyhow::Result<ExitCode> {
    let lines = match (&args.finding, &args.revoke) {
        (Some(finding), _) => approve_finding(data_dir, finding, &args)?,
        (_, Some(given)) => revoke(data_dir, given)?,
        _ => list(data_dir)?,
    };
    print_lines(lines)?;
    Ok(ExitCode::SUCCESS)
}

fn approve_finding(data_dir: &DataDir, given: &str, args: &Args) -> anyhow::Result<Vec<String>> {
    let incident = incident::find(data_dir, given)?;
    let id = incident.id();
    let reach = match args {
        Args { always: true, .. } => Reach::Everywhere,
        Args { project: true, .. } => Reach::Project(project_of(&incident).with_context(|| {
            format!("the session of `{id}` did not start in a project; leave `--project` out, or use `--always`")
        })?),
        _ => Reach::Session,
    };
    let mut lines = approve(data_dir, &incident, &reach)?;
    lines.push(format!("Ask the agent to try again. To take it back: ember-agent allow --revoke {id}"));
    Ok(lines)
}

/// Returns what to tell the user.
pub(super) fn approve(data_dir: &DataDir, incident: &Incident, reach: &Reach) -> anyhow::Result<Vec<String>> {
    let (id, grants, session) = (incident.id(), grants_of(incident), session_of(incident));
    ensure!(!grants.is_empty(), "`{id}` names no action to approve; `ember-agent explain {id}` says what can be done");
    let place = approvals::update(data_dir, |approvals| match reach {
        Reach::Session => {
            approvals.retain(|known| known.session_id != session || !grants.contains(&known.grant));
            let approval = |grant| Approval { finding_id: id.to_owned(), session_id: session.to_owned(), grant };
            approvals.extend(grants.iter().cloned().map(approval));
            Ok(format!("session {session}"))
        }
        Reach::Project(folder) => projects::update(data_dir, folder, |record| {
            record.approvals.retain(|known| !grants.contains(known));
            record.approvals.extend_from_slice(grants);
            format!("the project {}", folder.display())
        }),
        Reach::Everywhere => config::edit::add_approvals(data_dir, grants).map(|()| "every session".to_owned()),
    })?;
    Ok(section(format!("Approved for {place}:"), grants))
}

fn revoke(data_dir: &DataDir, given: &str) -> anyhow::Result<Vec<String>> {
    let revoke_where = |is_meant: &dyn Fn(&Grant) -> bool, incident: Option<&Incident>| {
        approvals::update(data_dir, |approvals| {
            let mut revoked: Vec<_> = Config::load_own(data_dir)?.approvals.into_iter().filter(is_meant).collect();
            config::edit::remove_approvals(data_dir, &revoked)?;
            let holds_incident = |folder: &PathBuf| incident.is_none_or(|it| is_in_project(it, folder));
            for folder in projects::load(data_dir)?.into_keys().filter(holds_incident) {
                projects::update(data_dir, &folder, |it| {
                    revoked.extend(it.approvals.extract_if(.., |it| is_meant(it)))
                })?;
            }
            let is_in_scope = |known: &mut Approval| {
                is_meant(&known.grant) && incident.is_none_or(|it| session_of(it) == known.session_id)
            };
            revoked.extend(approvals.extract_if(.., is_in_scope).map(|approval| approval.grant));
            Ok(revoked)
        })
    };
    let mut revoked = revoke_where(&|grant| grant.target == given, None)?;
    if let Some(incident) = incident::find(data_dir, given).ok().filter(|_| revoked.is_empty()) {
        revoked = revoke_where(&|grant| grants_of(&incident).contains(grant), Some(&incident))?;
    }
    ensure!(!revoked.is_empty(), "there is no approval for `{given}`; `ember-agent allow --list` shows them");
    Ok(section("Revoked:".to_owned(), &revoked))
}

fn list(data_dir: &DataDir) -> anyhow::Result<Vec<String>> {
    let mut lines = section("For every session, in config.toml:".to_owned(), &Config::load_own(data_dir)?.approvals);
    for (folder, record) in projects::load(data_dir)? {
        lines.extend(section(format!("For the project {}:", folder.display()), &record.approvals));
    }
    for group in approvals::load(data_dir)?.chunk_by(|one, next| one.finding_id == next.finding_id) {
        let grants: Vec<_> = group.iter().map(|approval| approval.grant.clone()).collect();
        lines.extend(section(format!("For session {}, by {}:", group[0].session_id, group[0].finding_id), &grants));
    }
    if lines.is_empty() {
        lines.push("No approvals.".to_owned());
    }
    Ok(lines)
}

/// What an approval of the incident covers.
pub(super) fn grants_of(incident: &Incident) -> &[Grant] {
    &incident.lead().evidence.covers
}

pub(super) fn session_of(incident: &Incident) -> &str {
    journal::session_of(&incident.lead().session_id)
}

pub(super) fn project_of(incident: &Incident) -> Option<PathBuf> {
    let workspace = incident.project.as_ref().filter(|it| it.starts_with('/') && can_be_workspace(it, &config::home()));
    workspace.map(|workspace| projects::real_folder(Path::new(workspace)))
}

fn is_in_project(incident: &Incident, folder: &Path) -> bool {
    project_of(incident).is_some_and(|project| project.starts_with(folder))
}

/// Nothing, if there are no grants.
pub(super) fn section(heading: String, grants: &[Grant]) -> Vec<String> {
    let lines = grants.iter().map(|grant| format!("  {}  {}", grant.capability, grant.target));
    (!grants.is_empty()).then_some(heading).into_iter().chain(lines).collect()
}
