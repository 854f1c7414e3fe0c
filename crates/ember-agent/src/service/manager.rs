//! Talking to systemd and launchd.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, ensure};

use super::unit::{self, LABEL, Unit};
use crate::clients::settings::{is_on_path, variable};
use crate::store::files;

const SERVICE: &str = "ember-agent.service";
/// launchd refuses a service for some seconds after `bootout`, while the old process ends.
const BOOTSTRAP_RETRIES: usize = 60;
const BOOTSTRAP_PAUSE: Duration = Duration::from_millis(500);

#[derive(Clone, Copy)]
pub enum Manager {
    Systemd,
    Launchd,
}

impl Manager {
    pub fn find() -> anyhow::Result<Self> {
        let found = [Self::Launchd, Self::Systemd].into_iter().find(|manager| is_on_path(manager.program()));
        found.context("there is neither `systemctl` nor `launchctl`; have your own supervisor run `ember-agent daemon`")
    }

    pub fn file(self, home: &Path) -> PathBuf {
        match self {
            Self::Systemd => {
                let config = variable("XDG_CONFIG_HOME").map_or_else(|| home.join(".config"), PathBuf::from);
                config.join("systemd/user").join(SERVICE)
            }
            Self::Launchd => home.join(format!("Library/LaunchAgents/{LABEL}.plist")),
        }
    }

    pub fn describe(self, unit: &Unit) -> String {
        match self {
            Self::Systemd => unit.for_systemd(),
            Self::Launchd => unit.for_launchd(),
        }
    }

    /// One argument, as [`Self::describe`] writes it.
    pub fn quote(self, argument: &str) -> String {
        match self {
            Self::Systemd => unit::systemd_argument(argument),
            Self::Launchd => unit::plist_string(argument),
        }
    }

    /// Also restarts a running service, so that it picks up a new binary.
    pub fn start(self, file: &Path) -> anyhow::Result<()> {
        match self {
            Self::Systemd => {
                self.ask(&["--user", "daemon-reload"])?;
                self.ask(&["--user", "enable", SERVICE])?;
                self.ask(&["--user", "restart", SERVICE])
            }
            Self::Launchd => {
                let retries = if self.is_loaded() { BOOTSTRAP_RETRIES } else { 0 };
                self.stop()?;
                let bootstrap = || self.ask(&["bootstrap", &login_domain(), &file.to_string_lossy()]);
                for _ in 0..retries {
                    if bootstrap().is_ok() {
                        return Ok(());
                    }
                    std::thread::sleep(BOOTSTRAP_PAUSE);
                }
                bootstrap()
            }
        }
    }

    pub fn stop(self) -> anyhow::Result<()> {
        match self {
            Self::Systemd => self.ask(&["--user", "disable", "--now", SERVICE]),
            // `bootout` fails for a service that is not loaded.
            Self::Launchd if !self.is_loaded() => Ok(()),
            Self::Launchd => self.ask(&["bootout", &launchd_target()]),
        }
    }

    pub fn forget(self, file: &Path) -> anyhow::Result<()> {
        std::fs::remove_file(file).with_context(|| files::cannot("remove", file))?;
        if matches!(self, Self::Systemd) {
            // Only tidies its list: the service is gone either way.
            let _ = self.ask(&["--user", "daemon-reload"]);
        }
        Ok(())
    }

    fn is_loaded(self) -> bool {
        self.ask(&["print", &launchd_target()]).is_ok()
    }

    fn program(self) -> &'static str {
        match self {
            Self::Systemd => "systemctl",
            Self::Launchd => "launchctl",
        }
    }

    fn ask(self, arguments: &[&str]) -> anyhow::Result<()> {
        let failed = || format!("`{} {}` failed", self.program(), arguments.join(" "));
        let output = Command::new(self.program()).args(arguments).stdin(Stdio::null()).output().with_context(failed)?;
        ensure!(output.status.success(), "{}: {}", failed(), String::from_utf8_lossy(&output.stderr).trim());
        Ok(())
    }
}

fn launchd_target() -> String {
    format!("{}/{LABEL}", login_domain())
}

fn login_domain() -> String {
    format!("gui/{}", rustix::process::getuid().as_raw())
}
