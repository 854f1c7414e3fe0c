//! A real terminal, for what needs a person.

use std::process::Command;
use std::time::Instant;

use crate::support::*;

/// A tmux server of its own, ended when dropped.
pub struct Terminal<'a>(&'a Scratch);

impl<'a> Terminal<'a> {
    /// Types `command` into an interactive shell that has its variables.
    pub fn running(scratch: &'a Scratch, command: &Command) -> Self {
        let terminal = Self(scratch);
        let mut start = terminal.tmux(&["new-session", "-d", "-x", "200", "-y", "60", "bash --norc"]);
        start.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        Ran::of(&mut start).success();
        let words = [command.get_program()].into_iter().chain(command.get_args());
        let line: Vec<_> = words.map(|word| ember_wire::setup::quote(word.to_str().unwrap())).collect();
        terminal.press(&[&format!("{}; echo \"ended with $?\"", line.join(" ")), "Enter"]);
        terminal
    }

    pub fn press(&self, keys: &[&str]) {
        Ran::of(&mut self.tmux(&[&["send-keys"], keys].concat())).success();
    }

    /// Returns all that the terminal has shown.
    #[track_caller]
    pub fn wait_to_show(&self, text: &str) -> String {
        let start = Instant::now();
        wait_for(text, || {
            let screen = Ran::of(&mut self.tmux(&["capture-pane", "-p", "-J", "-S", "-"])).stdout;
            assert!(start.elapsed() < PATIENCE / 2, "`{text}` did not appear:\n{screen}");
            screen.contains(text).then_some(screen)
        })
    }

    fn tmux(&self, args: &[&str]) -> Command {
        let mut tmux = self.0.program("tmux");
        tmux.arg("-S").arg(self.0.root().join("tmux")).args(args);
        tmux
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        Ran::of(&mut self.tmux(&["kill-server"]));
    }
}
