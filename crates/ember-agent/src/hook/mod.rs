//! The guard for clients that cannot use the proxy: they ask before each call, and tell what came of it.
//!
//! The hook process passes each `event` to the `run` that started its client, or to the daemon, or answers it alone.

mod event;
mod launch;
mod prompts;
mod questions;

use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::{Context, Result};
use event::Event;
pub use launch::{Duty, Launch};
pub use prompts::Prompts;

use crate::clients::hooks::Reply;
use crate::monitor::Monitor;
use crate::store::DataDir;
use crate::{clients, control};

/// The hook process's side.
pub fn ask(data_dir: &DataDir, input: &str) -> Result<Reply> {
    let is_attended = clients::with_hooks().any(|(_, hooks)| hooks.is_attended());
    let request = [&[u8::from(is_attended)], input.as_bytes()].concat();
    let answered = launch::ask(data_dir, &request).or_else(|| control::hook(data_dir, &request).ok().flatten());
    if let Some(reply) = answered.and_then(|reply| serde_json::from_slice(&reply).ok()) {
        return Ok(reply);
    }
    // Loading the session takes about as long. If no thread can be had, each table is built when it is first used.
    let _ = std::thread::Builder::new().spawn(ember_inspect::load_tables);
    let monitor = Monitor::open_once(data_dir)?;
    monitor.hold_notices();
    let reply = Event::read(&monitor, input, is_attended)?.answer(None)?;
    monitor.shutdown();
    // Alone, history lives only on disk: the user has to hear when it cannot be written.
    Ok(monitor.tally().problems.iter().fold(reply, |reply, problem| reply.with_notice(problem)))
}

/// The daemon's side.
pub fn answer(monitor: &Monitor, request: &[u8]) -> Vec<u8> {
    answer_for(monitor, None, request)
}

/// After a failure the answer is empty, and the hook process tries for itself.
fn answer_for(monitor: &Monitor, launch: Option<&Launch>, request: &[u8]) -> Vec<u8> {
    let attempt = || -> Result<_> {
        let (is_attended, input) = request.split_first().context("the request is empty")?;
        let event = Event::read(monitor, std::str::from_utf8(input)?, *is_attended == 1)?;
        Ok(serde_json::to_vec(&event.answer(launch)?)?)
    };
    catch_unwind(AssertUnwindSafe(attempt)).ok().and_then(Result::ok).unwrap_or_default()
}
