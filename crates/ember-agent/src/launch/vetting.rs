//! A look at the workspace before the agent opens it: its settings take effect before any call can be judged.

use std::io::IsTerminal;

use anyhow::{Result, ensure};
use ember_core::Mode;

use crate::clients::Invocation;
use crate::monitor::Monitor;
use crate::{scan, terminal};

/// An error refuses the launch.
pub fn check(invocation: &Invocation, monitor: &Monitor) -> Result<()> {
    let config = monitor.config();
    let vetting = scan::vet_workspace(&monitor.settings(), &config, &std::env::current_dir()?);
    for warning in &vetting.warnings {
        terminal::notice(warning);
    }
    ensure!(
        !vetting.forbids_unattended || config.mode == Mode::Observe || is_attended(invocation),
        "this project's settings are unsafe to load unattended, so `{}` was not started; correct them, or start it \
         interactively",
        invocation.program()
    );
    Ok(())
}

fn is_attended(invocation: &Invocation) -> bool {
    let is_headless = invocation.client.is_some_and(|client| invocation.flag(client.headless_words()).is_some());
    std::io::stdin().is_terminal() && std::io::stderr().is_terminal() && !is_headless
}
