//! The settings in force, which follow their files.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Context;

use super::lock;
use super::session::{Options, Settings};
use crate::alerts::{Problems, topic};
use crate::config::{self, Config, OnWithheld, Overrides};
use crate::store::DataDir;
use crate::store::approvals::{self, Approval};
use crate::store::files::Stamp;
use crate::store::key::{self, Key};

/// How long an editor may take between emptying a file and filling it.
const SAVE_TIME: Duration = Duration::from_secs(1);

/// The user's settings with a key of their own, for a command that must write nothing.
pub fn read_only_settings(data_dir: &DataDir) -> anyhow::Result<Arc<Settings>> {
    compile(data_dir, &Config::load(data_dir)?, key::random()?, &Problems::default())
}

pub struct LiveSettings {
    data_dir: DataDir,
    overrides: Overrides,
    key: Key,
    problems: Arc<Problems>,
    current: Mutex<(Stamps, Current)>,
    approvals: Mutex<(Option<Stamp>, Arc<Vec<Approval>>)>,
}

/// Of the files that the settings were last read from.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Stamps {
    config: Option<Stamp>,
    baseline: Option<Stamp>,
}

impl Stamps {
    fn of(data_dir: &DataDir) -> Self {
        Self { config: Stamp::of(&data_dir.config_file()), baseline: Stamp::of(&data_dir.baseline_file()) }
    }
}

#[derive(Clone)]
pub struct Current {
    pub config: Arc<Config>,
    pub settings: Arc<Settings>,
}

impl LiveSettings {
    pub fn load(data_dir: &DataDir, overrides: Overrides, problems: &Arc<Problems>) -> anyhow::Result<Self> {
        let stamps = Stamps::of(data_dir);
        let config = overrides.apply(Config::load(data_dir)?);
        let created = data_dir.create();
        let key = key::load_or_create(data_dir).or_else(|error| {
            let error = created.err().unwrap_or(error);
            problems.raise(topic::KEY, &format!("{error:#}; guarding goes on, but will not carry over a restart"));
            key::random()
        })?;
        let settings = compile(data_dir, &config, key, problems)?;
        Ok(Self {
            data_dir: data_dir.clone(),
            overrides,
            key,
            problems: Arc::clone(problems),
            current: Mutex::new((stamps, Current { config: Arc::new(config), settings })),
            approvals: Mutex::default(),
        })
    }

    pub fn current(&self) -> Current {
        let stamps = Stamps::of(&self.data_dir);
        let (known, current) = &mut *lock(&self.current);
        // A file that is gone or empty may be in the middle of a save, and must not send a request to a default upstream.
        if stamps.config != known.config && stamps.config.is_some_and(|it| it.length > 0 || it.age() > SAVE_TIME) {
            known.config = stamps.config;
            self.problems.clear(topic::CONFIG);
            match self.reload(&current.config) {
                Ok(reloaded) => *current = reloaded,
                Err(error) => self.problems.raise(topic::CONFIG, &format!("{error:#}; keeping the old settings")),
            }
        }
        if std::mem::replace(&mut known.baseline, stamps.baseline) != stamps.baseline
            && let Ok(settings) = compile(&self.data_dir, &current.config, self.key, &self.problems)
        {
            current.settings = settings;
        }
        current.clone()
    }

    /// The settings and approvals as they were when their files were last looked at.
    pub fn latest(&self) -> (Current, Arc<Vec<Approval>>) {
        (lock(&self.current).1.clone(), Arc::clone(&lock(&self.approvals).1))
    }

    fn reload(&self, old: &Config) -> anyhow::Result<Current> {
        let config = self.overrides.apply(Config::load(&self.data_dir)?);
        let settings = compile(&self.data_dir, &config, self.key, &self.problems)?;
        let caveat = if config.listen == old.listen { "" } else { "; the new `listen` needs a restart" };
        self.problems.notice(&format!("reloaded {}: {} mode{caveat}", config::name(&self.data_dir), config.mode));
        Ok(Current { config: Arc::new(config), settings })
    }

    pub fn approvals(&self) -> Arc<Vec<Approval>> {
        let stamp = Stamp::of(&approvals::path(&self.data_dir));
        let mut approvals = lock(&self.approvals);
        if stamp != approvals.0 {
            self.problems.clear(topic::APPROVALS);
            let loaded = approvals::load(&self.data_dir).inspect_err(|error| {
                self.problems.raise(topic::APPROVALS, &format!("{error:#}; delete it and approve again"));
            });
            *approvals = (stamp, Arc::new(loaded.unwrap_or_default()));
        }
        Arc::clone(&approvals.1)
    }
}

fn compile(data_dir: &DataDir, config: &Config, key: Key, problems: &Problems) -> anyhow::Result<Arc<Settings>> {
    problems.clear(topic::BASELINE);
    let baseline = data_dir.baseline().inspect_err(|error| {
        problems.raise(topic::BASELINE, &format!("{error:#}; using the built-in baseline"));
    });
    let options = Options {
        disabled_rules: config.disabled_rules.clone(),
        trusted_hosts: config.trusted_hosts.clone(),
        trusted_servers: config.trusted_servers.clone(),
        sensitive_paths: config.sensitive_paths.clone(),
        secret_patterns: config.secret_patterns.clone(),
        standing_approvals: config.approvals.clone(),
        policies: Default::default(),
        stops_at_first: config.on_withheld == OnWithheld::Stop,
        home: std::env::home_dir().unwrap_or_default().to_string_lossy().into_owned(),
        data_dir: data_dir.path().to_string_lossy().into_owned(),
        fingerprint_key: key,
        baseline: baseline.unwrap_or_default(),
    };
    Settings::new(options).map(Arc::new).with_context(|| config::name(data_dir))
}
