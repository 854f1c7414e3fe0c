//! What we know of each agent, behind [`Client`]. A new client is a folder here and a line in [`ALL`].
//!
//! `run`, the hook, `doctor` and the service ask these traits, and name no client themselves.

mod claude;
mod codex;
mod copilot;
mod document;
mod gemini;
pub mod hooks;
mod invocation;
mod opencode;
mod qwen;
pub mod settings;

use std::path::{Path, PathBuf};

use anyhow::Result;
pub use hooks::Hooks;
pub use invocation::Invocation;
pub use settings::Setting;

use crate::config::Config;
use crate::launch::router::{Api, Router};
use crate::watcher::Homes;

pub const ALL: &[&dyn Client] =
    &[&claude::Claude, &codex::Codex, &opencode::Opencode, &gemini::Gemini, &copilot::Copilot, &qwen::Qwen];

/// Agents that talk only to their maker's own service, and for which we have no hook.
pub const UNGUARDABLE: [&str; 4] = ["amp", "auggie", "cursor-agent", "kiro-cli"];

pub trait Client: Sync {
    /// The program's name.
    fn command(&self) -> &'static str;

    /// The product's name.
    fn title(&self) -> &'static str;

    /// Parts of a path or package name that mean this client, whatever the program in it is called.
    fn packages(&self) -> &'static [&'static str];

    /// The upstreams of `config.toml` that it can use.
    fn upstreams(&self) -> &'static [Api];

    /// Arguments with which it does one job and asks nobody.
    fn headless_words(&self) -> &'static [&'static str] {
        &["-p", "--prompt"]
    }

    /// Runs before the guard starts. An error refuses the launch.
    fn prepare(&self, _invocation: &Invocation) -> Result<()> {
        Ok(())
    }

    /// What speaks against giving this launch a base URL. Only the user's and the administrator's settings count.
    fn proxy_obstacle(&self, _invocation: &Invocation) -> Result<Option<Obstacle>> {
        Ok(None)
    }

    /// Sends the launch's requests to the proxy, in a way that no project can override.
    fn route(&self, invocation: &mut Invocation, router: &Router<'_>) -> Result<()>;

    fn hooks(&self) -> Option<&dyn Hooks> {
        None
    }

    /// The base URLs that it goes by when started in the current folder without `run`.
    fn base_urls(&self, bare: &Invocation) -> Result<Vec<Setting>>;

    /// A setting of the current project that sends its requests where the user did not choose.
    fn diversion(&self, _bare: &Invocation) -> Result<Option<String>> {
        Ok(None)
    }

    /// Wherever a user may have given it the daemon's address.
    fn route_places(&self, homes: &Homes, project: &Path) -> Result<RoutePlaces>;
}

pub fn with_hooks() -> impl Iterator<Item = (&'static dyn Client, &'static dyn Hooks)> {
    ALL.iter().filter_map(|&client| Some((client, client.hooks()?)))
}

pub enum Obstacle {
    /// The client would not use a base URL.
    Impossible(String),
    /// It would, and the user would lose something by it.
    Costly(String),
}

impl Obstacle {
    pub fn reason(&self) -> &str {
        match self {
            Self::Impossible(reason) | Self::Costly(reason) => reason,
        }
    }
}

#[derive(Default)]
pub struct RoutePlaces {
    /// Files from which we can take the address.
    pub editable: Vec<(PathBuf, Unroute)>,
    pub other_files: Vec<PathBuf>,
    pub variables: &'static [&'static str],
}

/// Gives a file's text without the daemon's address.
pub type Unroute = fn(&str, &Config) -> Result<String>;
