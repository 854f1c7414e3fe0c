//! `run`: a guard that lives as long as one agent.
//!
//! The agent's [`Client`](crate::clients::Client) rewrites the [`Invocation`], so that its requests come to the address
//! that the [`Router`] gives, or its hooks to a socket of this process.

mod closing;
mod process;
pub mod router;
mod vetting;
mod way;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;
pub use process::NotStarted;
use router::{Api, Router};
pub use way::Via;
use way::Way;

use crate::clients::hooks::{HookCommand, install};
use crate::clients::settings::variable;
use crate::clients::{Hooks, Invocation};
use crate::config::Overrides;
use crate::guard::{self, Guard, Role};
use crate::hook::{Duty, Launch};
use crate::store::DataDir;
use crate::terminal;

pub fn run(data_dir: &DataDir, overrides: Overrides, via: Option<Via>, command: Vec<OsString>) -> Result<ExitCode> {
    let mut invocation = Invocation::new(command, data_dir)?;
    if let Some(client) = invocation.client {
        client.prepare(&invocation)?;
    }
    let runtime = guard::runtime()?;
    let guard = runtime.block_on(Guard::start(data_dir, overrides.clone(), Role::Run))?;
    let attached = vetting::check(&invocation, guard.monitor())
        .and_then(|()| Router::new(&guard, data_dir, overrides))
        .and_then(|router| attach(&mut invocation, via, &guard, &router));
    let ended = attached.and_then(|via| Ok((via, runtime.block_on(process::supervise(invocation.command()))?)));
    let tally = runtime.block_on(guard.shutdown_unless(async { _ = tokio::signal::ctrl_c().await }));
    match ended {
        Ok((via, status)) => Ok(closing::report(&tally, &invocation, via, data_dir, status)),
        Err(error) => closing::report_failure(error, &invocation),
    }
}

/// Puts the guard in the launch's way.
fn attach(invocation: &mut Invocation, asked: Option<Via>, guard: &Guard, router: &Router<'_>) -> Result<Via> {
    if let Way::Hook(hooks) = Way::choose(invocation, asked, router)? {
        pass_hook(invocation, hooks, guard, Duty::Guard)?;
        return Ok(Via::Hook);
    }
    for (name, hosts) in router.proxy_exceptions() {
        invocation.set_variable(name, hosts);
    }
    let Some(client) = invocation.client else { return route_by_variables(invocation, router).map(|()| Via::Proxy) };
    client.route(invocation, router)?;
    if let Some(hooks) = client.hooks().filter(|hooks| hooks.asks_for_the_proxy(invocation)) {
        let duty = if install::is_installed(hooks) { Duty::AskAndJudge } else { Duty::Ask };
        let passed = hooks.obstacle(invocation).and_then(|obstacle| match obstacle {
            Some(obstacle) => Err(anyhow::anyhow!(obstacle)),
            None => pass_hook(invocation, hooks, guard, duty),
        });
        if let Err(error) = passed {
            terminal::notice(&format!("a doubtful call will be denied without asking you: {error:#}"));
        }
    }
    Ok(Via::Proxy)
}

fn pass_hook(invocation: &mut Invocation, hooks: &dyn Hooks, guard: &Guard, duty: Duty) -> Result<()> {
    let launch = Launch { client: hooks.sender(), duty, prompts: guard.prompts().clone() };
    let socket = launch.serve(guard.monitor().clone(), &invocation.private_folder()?)?;
    let command = HookCommand::new(guard.monitor().data_dir())?.for_launch(&socket)?;
    if let Some((name, value)) = command.launch_variable() {
        invocation.set_variable(name, value);
    }
    hooks.pass(invocation, &command)
}

/// The variables that the official SDKs and the common wrappers around them read.
fn route_by_variables(invocation: &mut Invocation, router: &Router<'_>) -> Result<()> {
    for (api, names) in [
        (Api::Anthropic, &["ANTHROPIC_BASE_URL", "ANTHROPIC_API_BASE"][..]),
        (Api::OpenAi, &["OPENAI_BASE_URL", "OPENAI_API_BASE"]),
    ] {
        let url = router.stand_in(api, names.iter().copied().find_map(variable).as_deref())?;
        for name in names {
            invocation.set_variable(name, &url);
        }
    }
    Ok(())
}
