//! `run` around a stub agent that says how it was started and then waits, so that a test can act in its place.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use rustix::process::Pid;
use serde_json::Value;

use crate::support::*;

const STUB: &str = r#"
printf '%s\n' "$@" > arguments
env > variables.new && mv variables.new variables
read -r code
exit "$code""#;

pub struct Launch {
    pub arguments: Vec<String>,
    variables: String,
    child: Child,
}

/// A scratch home with `model` as every upstream, and the stub under each of the names that tests start.
pub fn home_with_stubs(model: &Model) -> Scratch {
    let scratch = home_with_stubs_alone();
    scratch.point_upstreams_at(model);
    scratch
}

/// The same with no upstream of the user's choice, for a test that sends no request.
pub fn home_with_stubs_alone() -> Scratch {
    let scratch = Scratch::new();
    for name in ["agent", "claude", "codex", "copilot", "cursor-agent", "gemini", "npx", "qwen"] {
        scratch.stub(name, STUB);
    }
    scratch
}

impl Launch {
    pub fn start(scratch: &Scratch, args: &[&str]) -> Self {
        Self::spawn(scratch, scratch.command().arg("run").args(args))
    }

    pub fn spawn(scratch: &Scratch, command: &mut Command) -> Self {
        let _ = std::fs::remove_file(scratch.path("variables"));
        command.process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        wait_until("the agent to start", || scratch.path("variables").exists() || child.try_wait().unwrap().is_some());
        if !scratch.path("variables").exists() {
            panic!("the agent was not started: {:?}", Ran::from(child.wait_with_output().unwrap()));
        }
        let arguments = scratch.read("arguments").lines().map(str::to_owned).collect();
        Self { arguments, variables: scratch.read("variables"), child }
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        self.variables.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('='))
    }

    /// The one `--settings` that Claude Code was given.
    pub fn settings(&self) -> Value {
        let given: Vec<_> = self.arguments.windows(2).filter(|pair| pair[0] == "--settings").collect();
        let [[_, value]] = given[..] else { panic!("{:?}", self.arguments) };
        serde_json::from_str(&std::fs::read_to_string(value).unwrap_or_else(|_| value.clone())).unwrap()
    }

    pub fn pid(&self) -> Pid {
        Pid::from_child(&self.child)
    }

    /// Lets the agent exit with `code`.
    pub fn exit(mut self, code: u8) -> Ran {
        writeln!(self.child.stdin.take().unwrap(), "{code}").unwrap();
        self.wait()
    }

    pub fn wait(mut self) -> Ran {
        wait_for("`run` to end", || self.child.try_wait().unwrap());
        self.child.wait_with_output().unwrap().into()
    }
}
