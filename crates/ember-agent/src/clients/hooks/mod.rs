//! A client's hook system. All take Claude Code's format, and differ in what they accept back.

mod command;
pub mod install;
mod reply;

use std::path::{Path, PathBuf};

use anyhow::Result;
pub use command::{HookCommand, LAUNCH_VARIABLE, TIMEOUT_SECONDS};
use ember_wire::Call;
use ember_wire::transcript::{HookInput, Sender};
use install::Handler;
pub use reply::Reply;

use super::Invocation;
use crate::watcher::{Homes, Inventory};

pub trait Hooks: Sync {
    fn sender(&self) -> Sender;

    /// The client's user-level folder. It exists once the client has been used.
    fn folder(&self, homes: &Homes) -> PathBuf;

    /// The file that `hook install` edits.
    fn file(&self, homes: &Homes) -> PathBuf;

    fn events(&self) -> &'static [&'static str];

    /// Another file that must change when the handlers in [`Self::file`] do, and its new text.
    fn companion(&self, _homes: &Homes, _before: &[Handler], _after: &[Handler]) -> Result<Option<(PathBuf, String)>> {
        Ok(None)
    }

    /// Why the client, started like this in the current folder, would run no hook of ours.
    fn obstacle(&self, invocation: &Invocation) -> Result<Option<String>>;

    /// Adds the hook to one launch, and edits none of the user's files.
    fn pass(&self, invocation: &mut Invocation, command: &HookCommand) -> Result<()>;

    /// Whether the hook can raise a prompt for a call that the proxy has let through.
    fn asks_for_the_proxy(&self, _invocation: &Invocation) -> bool {
        false
    }

    /// Whether the environment of this hook process says that a person is at the session.
    fn is_attended(&self) -> bool {
        false
    }

    /// Whether, with a person there, `ask` would raise a prompt.
    fn can_ask(&self, input: &HookInput) -> bool;

    /// Whether the project has a hook of its own that can answer a prompt in the user's place.
    fn answers_prompts(&self, _homes: &Homes, _project: &Path) -> bool {
        false
    }

    /// Why a call leads to others that no hook is told of.
    fn blind_spot(&self, _call: &Call) -> Option<&'static str> {
        None
    }

    /// What is installed for a session, if we can read that.
    fn inventory(&self, _homes: &Homes, _project: Option<&Path>) -> Option<Inventory> {
        None
    }

    /// Denies a call and, where the client allows it, keeps the model from being asked again.
    fn deny_and_stop(&self, reason: &str) -> Reply {
        Reply::deny(reason)
    }

    fn advise(&self, event: &str, advisory: &str) -> Reply {
        Reply::advise(event, advisory)
    }

    /// Gives the model `placeholder` in place of the result that `input` tells of.
    fn replace_result(&self, input: &HookInput, placeholder: &str) -> Reply;
}
