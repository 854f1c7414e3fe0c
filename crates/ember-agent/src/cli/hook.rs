use std::io::{IsTerminal, Read, Write};
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use anyhow::{Result, anyhow, bail, ensure};
use clap::builder::PossibleValuesParser;
use ember_core::Mode;
use ember_wire::transcript::HookInput;

use crate::clients::hooks::{HookCommand, Reply, install};
use crate::clients::{Client, Hooks, with_hooks};
use crate::config::Config;
use crate::hook;
use crate::store::DataDir;
use crate::terminal::escape;
use crate::watcher::Homes;

/// Below the timeout in the client's settings, after which the client would let the call run.
const DEADLINE: Duration = Duration::from_secs(45);
const MAX_INPUT_BYTES: u64 = 64 << 20;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add the hook to a client's user-level settings
    Install {
        /// [default: each client that has a settings folder]
        #[arg(value_parser = client_names())]
        client: Option<String>,
    },
    /// Remove the hook from a client's user-level settings
    Uninstall {
        /// [default: all]
        #[arg(value_parser = client_names())]
        client: Option<String>,
    },
}

pub fn run(args: Args, data_dir: &DataDir) -> Result<ExitCode> {
    match args.action {
        None => respond(data_dir)?,
        Some(Action::Install { client }) => configure(client, Some(&HookCommand::new(data_dir)?))?,
        Some(Action::Uninstall { client }) => configure(client, None)?,
    }
    Ok(ExitCode::SUCCESS)
}

/// An error from here becomes exit code 2, which makes the client stop the call and show the message.
fn respond(data_dir: &DataDir) -> Result<()> {
    let stdin = std::io::stdin();
    ensure!(!stdin.is_terminal(), "`hook` is run by a client, with JSON on its input; try `ember-agent hook install`");
    let mut bytes = Vec::new();
    stdin.take(MAX_INPUT_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_INPUT_BYTES, "the hook's input is larger than {} MB", MAX_INPUT_BYTES >> 20);
    let input = Arc::<str>::from(String::from_utf8_lossy(&bytes));
    let reply = match ask_in_time(data_dir.clone(), input.clone()) {
        Ok(reply) => reply,
        Err(error) if must_stop(&input, data_dir) => {
            bail!("the call was stopped because it could not be judged: {error:#}")
        }
        Err(error) => Reply::default().with_notice(&format!("this step was not checked: {error:#}")),
    };
    if reply != Reply::default() {
        // Not `?`: a closed pipe counts as success elsewhere, and here success lets the call run.
        writeln!(std::io::stdout(), "{}", serde_json::to_string(&reply)?)
            .map_err(|error| anyhow!("cannot answer: {error}"))?;
    }
    Ok(())
}

fn ask_in_time(data_dir: DataDir, input: Arc<str>) -> Result<Reply> {
    let (sender, receiver) = channel();
    std::thread::Builder::new().spawn(move || drop(sender.send(hook::ask(&data_dir, &input))))?;
    receiver.recv_timeout(DEADLINE).map_err(|error| match error {
        RecvTimeoutError::Timeout => anyhow!("there was no verdict in {} seconds", DEADLINE.as_secs()),
        RecvTimeoutError::Disconnected => anyhow!("ember-agent failed; please report this"),
    })?
}

fn must_stop(input: &str, data_dir: &DataDir) -> bool {
    let may_be_a_call = HookInput::event(input).is_none_or(|event| event == "PreToolUse");
    may_be_a_call && !Config::load(data_dir).is_ok_and(|config| config.mode == Mode::Observe)
}

fn configure(name: Option<String>, command: Option<&HookCommand>) -> Result<()> {
    let homes = Homes::locate()?;
    let is_chosen = |(client, hooks): &(&dyn Client, &dyn Hooks)| match &name {
        Some(name) => client.command() == name,
        None => command.is_none() || hooks.folder(&homes).is_dir(),
    };
    let mut chosen: Vec<_> = with_hooks().filter(is_chosen).collect();
    if chosen.is_empty() {
        chosen.extend(with_hooks().next());
    }
    let mut report = String::new();
    let outcome = chosen.into_iter().try_for_each(|(client, hooks)| {
        let outcome = match (install::configure(hooks, &homes, command)?, command) {
            (true, Some(_)) => "hook installed in",
            (false, Some(_)) => "hook already installed in",
            (true, None) => "hook removed from",
            (false, None) => "no hook in",
        };
        report += &format!("{}: {outcome} {}\n", client.title(), escape(&hooks.file(&homes).to_string_lossy()));
        Ok(())
    });
    outcome.and(std::io::stdout().write_all(report.as_bytes()).map_err(Into::into))
}

fn client_names() -> PossibleValuesParser {
    PossibleValuesParser::new(with_hooks().map(|(client, _)| client.command()))
}
