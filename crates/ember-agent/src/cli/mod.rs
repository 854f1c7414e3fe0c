//! The command line. Each subcommand has a file of its own.

mod allow;
mod calibrate;
mod check;
mod completions;
mod daemon;
mod demo;
mod doctor;
pub(crate) mod explain;
mod findings;
mod graph;
mod hook;
mod init;
mod man;
mod prune;
mod report;
mod review;
mod rules;
mod run;
mod scan;
mod service;
mod sessions;
mod status;
mod trust;
mod verify;

use std::io::ErrorKind;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::store::DataDir;

/// A local guard between an AI coding agent and its model API
#[derive(Parser)]
#[command(name = "ember-agent", version)]
struct Cli {
    /// Where settings and logs are kept [default: ~/.ember/agent-monitor]
    #[arg(long, global = true, value_name = "DIR")]
    data_dir: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Guard one launch of an agent
    Run(run::Args),
    /// Run the guard until it is stopped
    Daemon(daemon::Args),
    /// Show an honest task pass and an injected one stopped, with no key or network
    Demo(demo::Args),
    /// List findings
    Findings(findings::Args),
    /// Tell the story of a finding
    Explain(explain::Args),
    /// Approve a withheld action, or list and revoke approvals
    Allow(allow::Args),
    /// Go through what was withheld, and approve or dismiss each with one key
    Review(review::Args),
    /// Accept a project's .ember-agent.toml as it stands
    Trust(trust::Args),
    /// Give the verdict on a command, without running it
    Check(check::Args),
    /// Look for attacks in a repository, in past transcripts and in the configuration
    Scan(scan::Args),
    /// List sessions
    Sessions(sessions::Args),
    /// Say whether the daemon is up
    Status(status::Args),
    /// Write an HTML report
    Report(report::Args),
    /// Export a session's data-flow graph
    Graph(graph::Args),
    /// Answer a client's hook, or install it
    Hook(hook::Args),
    /// List the built-in rules, and your own that apply here
    Rules(rules::Args),
    /// Create the data folder and a commented config.toml
    Init(init::Args),
    /// Check the installation and give the fix for each problem
    Doctor(doctor::Args),
    /// Install or remove the daemon as a user service
    Service(service::Args),
    /// Fit the anomaly baseline to your own transcripts
    Calibrate(calibrate::Args),
    /// Check the hash chains of the logs
    Verify(verify::Args),
    /// Delete old sessions
    Prune(prune::Args),
    /// Print a shell completion script
    Completions(completions::Args),
    /// Print the manual page
    Man(man::Args),
}

const EXIT_ERROR: u8 = 2;

pub fn main() -> ExitCode {
    match dispatch(Cli::parse()) {
        Ok(code) => code,
        // The reader has all that it wanted, as with `| head`.
        Err(error) if error.chain().any(is_closed_pipe) => ExitCode::SUCCESS,
        Err(error) => {
            crate::terminal::notice(&format!("error: {error:#}"));
            ExitCode::from(EXIT_ERROR)
        }
    }
}

fn dispatch(cli: Cli) -> anyhow::Result<ExitCode> {
    let data_dir = DataDir::locate(cli.data_dir)?;
    match cli.command {
        Command::Run(args) => run::run(args, &data_dir),
        Command::Daemon(args) => daemon::run(args, &data_dir),
        Command::Demo(args) => demo::run(args, &data_dir),
        Command::Findings(args) => findings::run(args, &data_dir),
        Command::Explain(args) => explain::run(args, &data_dir),
        Command::Allow(args) => allow::run(args, &data_dir),
        Command::Review(args) => review::run(args, &data_dir),
        Command::Trust(args) => trust::run(args, &data_dir),
        Command::Check(args) => check::run(args, &data_dir),
        Command::Scan(args) => scan::run(args, &data_dir),
        Command::Sessions(args) => sessions::run(args, &data_dir),
        Command::Status(args) => status::run(args, &data_dir),
        Command::Report(args) => report::run(args, &data_dir),
        Command::Graph(args) => graph::run(args, &data_dir),
        Command::Hook(args) => hook::run(args, &data_dir),
        Command::Rules(args) => rules::run(args, &data_dir),
        Command::Init(args) => init::run(args, &data_dir),
        Command::Doctor(args) => doctor::run(args, &data_dir),
        Command::Service(args) => service::run(args, &data_dir),
        Command::Calibrate(args) => calibrate::run(args, &data_dir),
        Command::Verify(args) => verify::run(args, &data_dir),
        Command::Prune(args) => prune::run(args, &data_dir),
        Command::Completions(args) => completions::run(args, &data_dir),
        Command::Man(args) => man::run(args, &data_dir),
    }
}

fn is_closed_pipe(cause: &(dyn std::error::Error + 'static)) -> bool {
    let from_json = cause.downcast_ref::<serde_json::Error>().and_then(serde_json::Error::io_error_kind);
    cause.downcast_ref::<std::io::Error>().map(std::io::Error::kind).or(from_json) == Some(ErrorKind::BrokenPipe)
}
