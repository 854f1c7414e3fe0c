//! `doctor`: follows a request's way from each client, through the daemon, to the upstream.

mod clients;
mod folder;
mod upstream;

use crate::clients::ALL;
use crate::clients::settings::is_on_path;
use crate::config::{self, Config};
use crate::control::{self, Status};
use crate::launch::router;
use crate::store::DataDir;

pub struct Check {
    pub grade: Grade,
    pub subject: &'static str,
    pub found: String,
    pub fix: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grade {
    Ok,
    /// A fair choice that the user should know they have made.
    Note,
    Problem,
}

pub fn examine(data_dir: &DataDir) -> Vec<Check> {
    let mut checks = vec![folder::check(data_dir)];
    let config = match Config::load(data_dir) {
        Ok(config) => config,
        Err(error) => {
            let fix = "correct it and run `doctor` again: the other checks depend on it";
            checks.push(Check::problem("config", format!("{error:#}"), fix));
            return checks;
        }
    };
    let source = if data_dir.config_file().exists() { config::name(data_dir) } else { "the defaults".into() };
    checks.push(Check::ok("config", format!("{} mode, from {source}", config.mode)));
    checks.extend(check_daemon(data_dir, &config));

    let installed: Vec<_> = ALL.iter().copied().filter(|client| is_on_path(client.command())).collect();
    checks.extend(upstream::check(data_dir, &config, &installed));
    checks.extend(clients::check(data_dir, &config, &installed));
    checks
}

fn check_daemon(data_dir: &DataDir, config: &Config) -> Vec<Check> {
    const RESTART: &str = "restart the daemon; `ember-agent service install` does so for the service";
    let problem = |found: String, fix: &str| vec![Check::problem("daemon", found, fix)];
    match control::status(data_dir) {
        Err(error) => problem(format!("{error:#}"), RESTART),
        Ok(Some(Status { version, .. })) if version != env!("CARGO_PKG_VERSION") => {
            problem(format!("it is version {version}, and this program is {}", env!("CARGO_PKG_VERSION")), RESTART)
        }
        Ok(Some(Status { pid, listen, mode, problems, .. })) => {
            let running = Check::ok("daemon", format!("listening on {listen} in {mode} mode, as process {pid}"));
            let fix = "remove the cause; the report stays until the daemon is restarted";
            [running]
                .into_iter()
                .chain(problems.into_iter().map(|found| Check::problem("daemon", found, fix)))
                .collect()
        }
        Ok(None) => vec![check_port(config)],
    }
}

fn check_port(config: &Config) -> Check {
    let listen = config.listen;
    match std::net::TcpListener::bind(listen) {
        Ok(_) => Check::note("daemon", "not running; `ember-agent run` needs none"),
        Err(_) if router::answers_as_guard(&format!("http://{listen}")) => {
            Check::note("daemon", format!("one with another data folder listens on {listen}; see `--data-dir`"))
        }
        Err(error) => {
            Check::problem("daemon", format!("it could not listen on {listen}: {error}"), "set `listen` in config.toml")
        }
    }
}

impl Check {
    fn ok(subject: &'static str, found: impl Into<String>) -> Self {
        Self { grade: Grade::Ok, subject, found: found.into(), fix: None }
    }

    fn note(subject: &'static str, found: impl Into<String>) -> Self {
        Self { grade: Grade::Note, ..Self::ok(subject, found) }
    }

    fn problem(subject: &'static str, found: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { grade: Grade::Problem, subject, found: found.into(), fix: Some(fix.into()) }
    }
}

impl Grade {
    pub fn word(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Note => "note",
            Self::Problem => "PROBLEM",
        }
    }
}
