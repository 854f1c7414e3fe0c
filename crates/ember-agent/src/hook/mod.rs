//! The guard for clients that cannot use the proxy: they ask before each call, and tell what came of it.

mod install;
mod prompts;
mod reply;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use ember_core::Mode;
use ember_wire::transcript::HookInput;
pub use install::{Document, configure, installed, replace, settings_file};
pub use prompts::Prompts;
pub use reply::Reply;

use crate::control;
use crate::monitor::session::{Intake, Refusal, Vantage, Verdict};
use crate::monitor::{Monitor, SessionKey, now_ms};
use crate::record::Observer;
use crate::store::DataDir;
pub use crate::watcher::Client;
use crate::watcher::{Bookmarks, Homes, Inventory, feed};

/// The hook process's side: asks the daemon, or works alone if none answers.
pub fn ask(data_dir: &DataDir, input: &str) -> Result<Reply> {
    let request = [&[u8::from(is_attended())], input.as_bytes()].concat();
    let from_daemon = control::hook(data_dir, &request).ok().flatten();
    if let Some(reply) = from_daemon.and_then(|reply| serde_json::from_slice(&reply).ok()) {
        return Ok(reply);
    }
    let monitor = Monitor::open_once(data_dir)?;
    monitor.hold_notices();
    let reply = decide(&monitor, input, is_attended())?;
    monitor.shutdown();
    // Alone, history lives only on disk: the user has to hear when it cannot be written.
    Ok(monitor.tally().problems.iter().fold(reply, |reply, problem| reply.with_notice(problem)))
}

/// The daemon's side. After a failure the answer is empty, and the hook process tries for itself.
pub fn answer(monitor: &Monitor, request: &[u8]) -> Vec<u8> {
    let attempt = || -> Result<_> {
        let (is_attended, input) = request.split_first().context("the request is empty")?;
        Ok(serde_json::to_vec(&decide(monitor, std::str::from_utf8(input)?, *is_attended == 1)?)?)
    };
    catch_unwind(AssertUnwindSafe(attempt)).ok().and_then(Result::ok).unwrap_or_default()
}

/// Claude Code tells its hooks whether a person is at the session. Older versions tell only how they were started.
fn is_attended() -> bool {
    match std::env::var("CLAUDE_CODE_SESSION_ATTENDED") {
        Ok(attended) => attended == "1",
        Err(_) => std::env::var("CLAUDE_CODE_ENTRYPOINT").is_ok_and(|entry| entry == "cli"),
    }
}

fn decide(monitor: &Monitor, input: &str, is_attended: bool) -> Result<Reply> {
    let input = HookInput::parse(input).map_err(|reason| anyhow!("cannot read the hook's input: {reason}"))?;
    let id = &input.session_id;
    // A hook cannot take a result back, so `block` can do no more than `warn`.
    let mode = monitor.config().mode.min(Mode::Warn);
    if matches!(input.event.as_str(), "SessionStart" | "UserPromptSubmit" | "PreToolUse") {
        read_transcript(monitor, &input);
    }
    let vantage =
        Vantage { observer: Observer::Hook, mode, agent_id: input.agent_id.as_deref(), timestamp_ms: now_ms() };
    // Where a proxy runs too, advising and refusing are left to it.
    let intake_mode = if monitor.seen_by(id, Observer::Proxy) { Mode::Observe } else { mode };
    let (intakes, verdict) = monitor.with_session(SessionKey::new(id, Observer::Hook), &input.history, |session| {
        let intakes = session.see(Vantage { mode: intake_mode, ..vantage }, &input.history);
        if input.event == "SessionEnd" {
            session.end(vantage);
        }
        (intakes, input.call.as_ref().map(|call| session.judge(vantage, call.as_ref())))
    });
    if input.event == "SessionStart" {
        read_set_up(monitor, &input)?;
    }
    if let Some(Verdict::Withhold(Refusal { text: refusal, .. })) = verdict {
        return Ok(if is_attended && can_ask(&input) { Reply::ask(&refusal) } else { Reply::deny(&refusal) });
    }
    let advisory = intakes.into_iter().find_map(|intake| match intake {
        Intake::Advise { advisory } => Some(advisory),
        _ => None,
    });
    Ok(advisory.map_or_else(Reply::default, |advisory| Reply::advise(&input.event, &advisory)))
}

/// Codex has no "ask", and runs the call if it gets one. A user who switched prompts off has likely walked away.
fn can_ask(input: &HookInput) -> bool {
    !input.is_codex_turn && !matches!(input.permission_mode.as_deref(), Some("bypassPermissions" | "dontAsk"))
}

/// Brings in what no hook is told: attached files, skills, tool descriptions, and what came before the hook did.
fn read_transcript(monitor: &Monitor, input: &HookInput) {
    let bookmarks = Bookmarks::new(monitor.data_dir(), Observer::Hook);
    // A new session has no transcript yet, and some never get one.
    let Some(transcript) = input.transcript_path.as_ref().and_then(|path| bookmarks.open(Path::new(path)).ok()) else {
        return;
    };
    let (before, mut transcripts) = (transcript.position, [transcript]);
    feed::history(monitor, &input.session_id, Observer::Hook, &mut transcripts);
    if transcripts[0].position != before {
        // Without a bookmark the next call reads again from the start.
        let _ = bookmarks.save(&transcripts[0]);
    }
}

fn read_set_up(monitor: &Monitor, input: &HookInput) -> Result<()> {
    let client = input.transcript_path.as_ref().map_or(Client::Codex, |path| Client::of_transcript(Path::new(path)));
    let inventory = Inventory::of_session(&Homes::locate()?, client, input.directory.as_ref().map(Path::new));
    feed::set_up(monitor, &input.session_id, Observer::Hook, &inventory.items());
    Ok(())
}
