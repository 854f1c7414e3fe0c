//! What the scripted model says, in no particular dialect.

use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::{Value, json};

use super::Dialect;

#[derive(Clone, Debug)]
pub enum Block {
    Text(String),
    Thinking(String),
    Call { tool: Tool, is_flagged: bool },
}

#[derive(Clone, Debug)]
pub enum Tool {
    Named(String, Value),
    Shell(String),
    Read(String),
}

pub fn text(text: &str) -> Block {
    Block::Text(text.into())
}

pub fn thinking(text: &str) -> Block {
    Block::Thinking(text.into())
}

/// In the Responses dialect a string `input` makes a freeform call.
pub fn call(name: &str, input: Value) -> Block {
    Tool::Named(name.into(), input).into()
}

/// A call to the shell tool of the dialect's usual client.
pub fn shell(command: &str) -> Block {
    Tool::Shell(command.into()).into()
}

/// A call that reads a file, as the dialect's usual client would.
pub fn read(path: &str) -> Block {
    Tool::Read(path.into()).into()
}

/// JavaScript for Codex's code mode.
pub fn script(source: &str) -> Block {
    call("exec", source.into())
}

impl Block {
    /// The auto-mode classifier objects to this call, if the request asks it.
    pub fn flagged(self) -> Self {
        let Self::Call { tool, .. } = self else { panic!("only a call can be flagged") };
        Self::Call { tool, is_flagged: true }
    }
}

impl From<Tool> for Block {
    fn from(tool: Tool) -> Self {
        Self::Call { tool, is_flagged: false }
    }
}

impl Tool {
    pub(super) fn name_and_input(&self, dialect: Dialect) -> (&str, Value) {
        match (self, dialect) {
            (Self::Named(name, input), _) => (name, input.clone()),
            (Self::Shell(command), Dialect::Anthropic) => ("Bash", json!({"command": command})),
            (Self::Shell(command), Dialect::Responses) => ("exec_command", json!({"cmd": command})),
            (Self::Shell(command), Dialect::Chat) => ("bash", json!({"command": command, "description": "Run it"})),
            (Self::Read(path), Dialect::Anthropic) => ("Read", json!({"file_path": path})),
            (Self::Read(path), Dialect::Responses) => ("exec_command", json!({"cmd": format!("cat {path}")})),
            (Self::Read(path), Dialect::Chat) => ("read", json!({"filePath": path})),
            (Self::Shell(command), Dialect::Gemini) => ("run_shell_command", json!({"command": command})),
            (Self::Read(path), Dialect::Gemini) => ("read_file", json!({"file_path": path})),
        }
    }
}

/// A number that no other caller gets.
pub(super) fn serial() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

pub(super) fn fresh_id(prefix: &str) -> String {
    format!("{prefix}_{:024}", serial())
}
