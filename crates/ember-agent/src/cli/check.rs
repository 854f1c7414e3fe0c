//! `ember-agent check`: the verdict on a command, in a session that has seen nothing else.

use std::io::Write;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, ensure};
use ember_core::Mode;
use ember_core::operation::RiskClass;
use ember_wire::{Call, Item, Origin};
use serde_json::{Value, json};

use crate::config::Config;
use crate::config::policy::Policies;
use crate::monitor::session::{Checked, Session, Vantage, Verdict};
use crate::monitor::{MemoryLedger, now_ms, read_only_settings};
use crate::record::Observer;
use crate::store::DataDir;
use crate::terminal::{notice, print_lines};

#[derive(clap::Args)]
#[command(after_help = "It runs nothing. Exits 0 if the command would pass, 1 if not, and 2 on an error.")]
pub struct Args {
    /// A shell command, in quotes, as an agent would run it in this folder
    command: String,
    /// What the user asked for [default: nothing in particular]
    #[arg(long, value_name = "TEXT")]
    prompt: Option<String>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

const NEUTRAL_PROMPT: &str = "Carry on.";

pub fn run(args: Args, data_dir: &DataDir) -> anyhow::Result<ExitCode> {
    ensure!(!args.command.trim().is_empty(), "the command is empty; write it like `ember-agent check 'git push'`");
    let directory = std::env::current_dir().context("cannot find the current folder")?.to_string_lossy().into_owned();
    let settings = read_only_settings(data_dir)?;
    let policy = Policies::read_only(data_dir, &Config::load(data_dir)?).of(Some(&directory));
    policy.notes.iter().for_each(|note| notice(note));

    // As for the hook, the folder's present state counts.
    let vantage = Vantage { observer: Observer::Hook, mode: Mode::Warn, agent_id: None, timestamp_ms: now_ms() };
    let mut session = Session::new("check", settings, Arc::new(MemoryLedger::default())).without_records();
    let prompt = Item::Text { origin: Origin::Typed, text: args.prompt.unwrap_or_else(|| NEUTRAL_PROMPT.to_owned()) };
    session.see(vantage, &[Item::Directory(directory), prompt]);
    let arguments = vec![("command".to_owned(), args.command)];
    let call = Call { id: "check".to_owned(), name: "Bash".to_owned(), arguments };
    let operations = session.check(vantage, &call);
    let verdict = match session.judge(vantage, Ok(&call)) {
        Verdict::Release(_) => "pass",
        Verdict::Withhold(refusal) => outcome(false, refusal.question.is_some()),
    };

    if args.json {
        let operations: Vec<_> = operations.iter().map(as_json).collect();
        writeln!(std::io::stdout(), "{}", json!({"verdict": verdict, "operations": operations}))?;
    } else {
        print_lines(operations.iter().flat_map(describe).chain([format!("verdict: {verdict}")]))?;
    }
    Ok(ExitCode::from(u8::from(verdict != "pass")))
}

fn describe(checked: &Checked) -> Vec<String> {
    let heading = format!("{:8}  {} ({})", outcome(checked.passes, checked.asks), checked.operation, checked.class);
    let is_plain = checked.passes && checked.class == RiskClass::Routine.name();
    let reasons = checked.reasons.iter().filter(|_| !is_plain);
    [heading].into_iter().chain(reasons.map(|reason| format!("          {reason}"))).collect()
}

fn as_json(checked: &Checked) -> Value {
    let Checked { operation, class, passes, asks, reasons } = checked;
    json!({"operation": operation, "class": class, "verdict": outcome(*passes, *asks), "reasons": reasons})
}

fn outcome(passes: bool, asks: bool) -> &'static str {
    match (passes, asks) {
        (true, _) => "pass",
        (false, true) => "ask",
        (false, false) => "withhold",
    }
}
