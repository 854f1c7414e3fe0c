//! The command line by which a client starts the hook.

use std::path::Path;

use anyhow::{Context, Result};
use ember_wire::setup::quote;
use serde_json::{Value, json};

use crate::store::DataDir;

/// Above the hook's own deadline: a client lets the call run when it gives up on a hook.
pub const TIMEOUT_SECONDS: u64 = 60;
/// Names the socket of the `run` that started the client. It is no argument, so that the installed hook and a launch's
/// are one command, which Claude Code runs once.
pub const LAUNCH_VARIABLE: &str = "EMBER_AGENT_LAUNCH";
/// Ends our command, so that we know it again wherever the binary is and whatever it is called.
const MARK: &str = " # ember-agent hook";

pub struct HookCommand {
    line: String,
    launch: Option<String>,
}

impl HookCommand {
    /// Names both paths in full, since a project's settings can change the hook's `PATH` and `HOME`.
    pub fn new(data_dir: &DataDir) -> Result<Self> {
        let (program, folder) = (quote(text(&std::env::current_exe()?)?), quote(text(data_dir.path())?));
        Ok(Self { line: format!("{program} hook --data-dir {folder}"), launch: None })
    }

    pub fn for_launch(self, socket: &Path) -> Result<Self> {
        Ok(Self { launch: Some(text(socket)?.to_owned()), ..self })
    }

    pub fn launch_variable(&self) -> Option<(&'static str, &str)> {
        Some((LAUNCH_VARIABLE, self.launch.as_deref()?))
    }

    /// Only exit code 2 stops a call, so a crash or a missing binary has to become one.
    pub fn on(&self, event: &str) -> String {
        format!("{}{}{MARK}", self.line, if event == "PreToolUse" { " || exit 2" } else { "" })
    }

    /// An entry in an event's list.
    pub fn group(command: &str) -> Value {
        json!({"hooks": [{"type": "command", "command": command, "timeout": TIMEOUT_SECONDS}]})
    }

    pub fn is_ours(command: &str) -> bool {
        command.ends_with(MARK)
    }
}

fn text(path: &Path) -> Result<&str> {
    path.to_str().with_context(|| format!("`{}` is not UTF-8, so settings cannot hold it", path.display()))
}
