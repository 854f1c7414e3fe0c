//! What `run` says, and exits with, once the agent has ended.

use std::io::ErrorKind;
use std::os::unix::process::ExitStatusExt;
use std::process::{ExitCode, ExitStatus};

use super::{NotStarted, Via};
use crate::clients::Invocation;
use crate::incident::{self, Incident, Outcome};
use crate::monitor::Tally;
use crate::store::DataDir;
use crate::terminal;

/// The agent reported success, but not all that it meant to do was done.
const EXIT_WITHHELD: u8 = 3;
/// As a shell reports them.
const EXIT_NOT_EXECUTABLE: u8 = 126;
const EXIT_NOT_FOUND: u8 = 127;

pub fn report(tally: &Tally, invocation: &Invocation, via: Via, data_dir: &DataDir, status: ExitStatus) -> ExitCode {
    for problem in &tally.problems {
        terminal::notice(problem);
    }
    let mut incidents = Incident::group(tally.interventions.iter().cloned());
    if let Err(error) = incident::bring_up_to_date(data_dir, &mut incidents) {
        terminal::notice(&format!("cannot tell what was approved: {error:#}"));
    }
    for incident in &incidents {
        let done = match incident.outcome {
            Outcome::Withheld => "withheld a call",
            Outcome::Approved | Outcome::Allowed => "you approved a call",
            Outcome::Refused => "kept a text from the model",
            Outcome::Advised | Outcome::Logged | Outcome::Ran => "warned the model",
        };
        terminal::notice(&format!("{done}: {}; see `ember-agent explain {}`", incident.headline(), incident.id()));
    }
    let approved = incidents.iter().filter(|incident| incident.outcome == Outcome::Approved).count() as u64;
    let stands = |incident: &Incident| incident.outcome == Outcome::Withheld;
    // The tally keeps only the latest findings, so its count has a say too.
    let withheld = tally.withheld.saturating_sub(approved).max(incidents.iter().any(stands).into());
    terminal::notice(&if tally.requests == 0 { nothing_seen(invocation) } else { summary(tally, via, withheld) });

    // A shell reports death by a signal as 128 plus its number.
    match status.code().or(status.signal().map(|signal| 128 + signal)) {
        Some(0) if withheld + tally.refused > 0 => EXIT_WITHHELD.into(),
        code => code.and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, ExitCode::from),
    }
}

pub fn report_failure(error: anyhow::Error, invocation: &Invocation) -> anyhow::Result<ExitCode> {
    let (NotStarted(cause), program) = (error.downcast()?, invocation.program());
    if cause.kind() == ErrorKind::NotFound {
        terminal::notice(&format!("error: cannot find `{program}`; install it or give its path"));
        return Ok(EXIT_NOT_FOUND.into());
    }
    terminal::notice(&format!("error: cannot run `{program}`: {cause}"));
    Ok(EXIT_NOT_EXECUTABLE.into())
}

fn summary(tally: &Tally, via: Via, withheld: u64) -> String {
    let seen = match (via, counted(tally.calls, "tool call")) {
        (Via::Proxy, calls) => format!("{} and {calls}", counted(tally.requests, "request")),
        (Via::Hook, calls) => format!("{calls} through the hook"),
    };
    let mut line = format!("saw {seen}: {}, {withheld} withheld", counted(tally.findings, "finding"));
    if tally.refused > 0 {
        line += &format!(", {} refused", tally.refused);
    }
    if tally.findings > 0 && tally.interventions.is_empty() {
        line += "; see `ember-agent findings`";
    }
    line
}

fn nothing_seen(invocation: &Invocation) -> String {
    let advice = match invocation.client {
        Some(_) => "run `ember-agent doctor`",
        None => "make it read `ANTHROPIC_BASE_URL` or `OPENAI_BASE_URL`",
    };
    let program = invocation.program();
    format!("WARNING: no traffic came, so NOTHING WAS GUARDED; if `{program}` did talk to a model, {advice}")
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
