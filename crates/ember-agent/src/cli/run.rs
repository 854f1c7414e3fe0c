use std::ffi::OsString;
use std::process::ExitCode;

use crate::config::Overrides;
use crate::launch::Via;
use crate::store::DataDir;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ember-agent run -- claude
  ember-agent run --mode block -- codex exec 'fix the failing test'

The exit code is the agent's, or 3 if the agent exited 0 after a request was refused, or a call was
withheld that you did not go on to approve.")]
pub struct Args {
    #[command(flatten)]
    overrides: Overrides,
    /// How to guard the agent [default: the proxy, unless a base URL cannot work or would cost you something]
    #[arg(long, value_name = "WAY")]
    via: Option<Via>,
    /// The agent and its arguments: claude, codex, copilot, gemini, opencode, qwen, or any program that reads a base-URL variable
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND", value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

pub fn run(args: Args, data_dir: &DataDir) -> anyhow::Result<ExitCode> {
    crate::launch::run(data_dir, args.overrides, args.via, args.command)
}
