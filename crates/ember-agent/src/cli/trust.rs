//! `ember-agent trust`: accepts a project's `.ember-agent.toml` as it stands.

use std::path::PathBuf;
use std::process::ExitCode;

use crate::config::project;
use crate::config::trust::Project;
use crate::store::DataDir;
use crate::terminal::print_lines;

#[derive(clap::Args)]
pub struct Args {
    /// The project, or a folder in it
    #[arg(value_name = "DIR", default_value = ".")]
    directory: PathBuf,
    /// Take the trust back, and forget the rules that the file no longer has
    #[arg(long)]
    revoke: bool,
}

pub fn run(args: Args, data_dir: &DataDir) -> anyhow::Result<ExitCode> {
    let mut project = Project::nearest(data_dir, &args.directory)?;
    let name = project::name(&project.folder);
    if args.revoke {
        project.revoke(data_dir)?;
        print_lines([format!("{name} is not trusted. Only the ask and deny rules that it has now apply.")])?;
        return Ok(ExitCode::SUCCESS);
    }
    let dropped: Vec<_> = project.removed_rules().map(|rule| format!("  no longer: {rule}")).collect();
    project.trust(data_dir)?;
    let mut lines = vec![match project.file.digest {
        Some(_) => format!("Trusted {name}, for as long as it is unchanged:"),
        None => format!("Accepted that {name} is gone:"),
    }];
    lines.extend(project.file.rules.iter().map(|rule| format!("  {}", rule.written)));
    lines.extend(project.file.known_hosts.iter().map(|host| format!("  known host {host}")));
    lines.extend(project.record.runbooks.keys().map(|runbook| format!("  runbook {}", runbook.display())));
    lines.extend(dropped);
    lines.push("To take it back: ember-agent trust --revoke".to_owned());
    print_lines(lines)?;
    Ok(ExitCode::SUCCESS)
}
