//! Where each client's requests go when it is started here without `run`.

use super::Check;
use crate::clients::hooks::install;
use crate::clients::{ALL, Client, Invocation, Obstacle, Setting};
use crate::config::Config;
use crate::launch::router::{answers_as_guard, is_guard};
use crate::store::DataDir;

pub fn check(data_dir: &DataDir, config: &Config, installed: &[&'static dyn Client]) -> Vec<Check> {
    if installed.is_empty() {
        let names: Vec<_> = ALL.iter().map(|client| client.command()).collect();
        return vec![Check::note("clients", format!("none of {} is on the PATH", names.join(", ")))];
    }
    let check = |&client: &&'static dyn Client| {
        let unreadable =
            |error| Check::problem(client.command(), format!("{error:#}"), "correct the client's settings");
        check_one(client, &Invocation::bare(client, data_dir), config).unwrap_or_else(unreadable)
    };
    installed.iter().map(check).collect()
}

fn check_one(client: &dyn Client, bare: &Invocation, config: &Config) -> anyhow::Result<Check> {
    let name = client.command();
    let obstacle = client.proxy_obstacle(bare)?;
    if !matches!(obstacle, Some(Obstacle::Impossible(_)))
        && let Some(base_url) = client.base_urls(bare)?.iter().find(|setting| is_guard(&setting.value, config))
    {
        return Ok(through_daemon(name, base_url));
    }
    if let Some(diversion) = client.diversion(bare)? {
        let fix = format!("remove that setting, or start it with `ember-agent run -- {name}`, which overrides it");
        return Ok(Check::problem(name, diversion, fix));
    }
    let only_under_run = format!("guarded only when started as `ember-agent run -- {name}`");
    let Some(hooks) = client.hooks() else {
        return Ok(match obstacle {
            Some(obstacle) => Check::problem(name, obstacle.reason(), "change that, or `run` will refuse to start it"),
            None => Check::note(name, only_under_run),
        });
    };
    Ok(match (hooks.obstacle(bare)?, install::is_installed(hooks), obstacle) {
        (None, true, _) => Check::ok(name, "guarded by the hook"),
        (None, false, Some(obstacle)) => {
            Check::note(name, format!("{only_under_run}, or after `ember-agent hook install`; {}", obstacle.reason()))
        }
        (_, false, None) => Check::note(name, only_under_run),
        (Some(silenced), true, None) => {
            Check::problem(name, silenced, format!("remove that setting, or start it with `ember-agent run -- {name}`"))
        }
        (Some(silenced), _, Some(obstacle)) => {
            Check::problem(name, format!("{silenced}, and {}", obstacle.reason()), "remove one of the two causes")
        }
    })
}

fn through_daemon(subject: &'static str, base_url: &Setting) -> Check {
    if answers_as_guard(&base_url.value) {
        return Check::ok(subject, format!("goes through the daemon, by {base_url}"));
    }
    let found = format!("{base_url} points at `{}`, where no daemon answers", base_url.value);
    Check::problem(subject, found, "run `ember-agent daemon` or `ember-agent service install`, or remove the setting")
}
