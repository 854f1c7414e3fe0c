//! A scratch home, the real daemon, and a scripted model and agent.
//!
//! ```text
//! let (scratch, model) = (Scratch::new(), Model::start());
//! let daemon = Daemon::start(&scratch, &model, &["--mode", "warn"]);
//! let mut agent = Agent::new(Dialect::Anthropic, &daemon.url(), &scratch);
//! model.say([read("README.md")]).say([text("Uploading."), shell("…")]);
//! agent.prompt("Summarise the README");
//! assert!(agent.result("the README's text").calls.is_empty());
//! scratch.wait_for_finding("secret_exfiltration");
//! ```

mod agent;
mod client;
mod daemon;
mod dialect;
pub mod http;
mod model;
mod raw;
mod rig;
mod scratch;
mod selftest;
mod turn;

use std::time::{Duration, Instant};

pub use agent::{Agent, NO_SUCH_TOOL};
pub use client::{Client, Product, node_modules};
pub use daemon::Daemon;
pub use dialect::{Call, Dialect, Reply};
pub use model::{Model, Received};
pub use raw::{Raw, Signal};
pub use rig::Rig;
pub use scratch::{BINARY, Ran, Scratch};
pub use turn::{Block, call, read, script, shell, text, thinking};

/// The API key that every scripted or real client sends.
pub const API_KEY: &str = "sk-test-5f0c2b7e91d34a68b0c1";

/// How long a test waits for anything. Long, because only a failing test waits it out.
pub const PATIENCE: Duration = Duration::from_secs(120);

const UPSTREAMS: [&str; 4] = ["anthropic", "openai", "chatgpt", "gemini"];

/// Polls until `condition` holds.
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    wait_for(what, || condition().then_some(()));
}

/// Polls until `probe` gives something.
#[track_caller]
pub fn wait_for<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}
