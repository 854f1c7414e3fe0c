//! The settings in force, which follow their files.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Context;

use super::session::{Options, Settings};
use crate::config::policy::Policies;
use crate::config::system::SystemPolicy;
use crate::config::{self, Config, OnWithheld, Overrides};
use crate::problems::{Problems, topic};
use crate::store::DataDir;
use crate::store::approvals::{self, Approval};
use crate::store::files::Stamp;
use crate::store::key::{self, Key};
use crate::threads::lock;

/// How long an editor may take between emptying a file and filling it.
const SAVE_TIME: Duration = Duration::from_secs(1);
const SYSTEM_TOPIC: &str = "system policy";

/// The user's settings with a key of their own, for a command that must write nothing.
pub fn read_only_settings(data_dir: &DataDir) -> anyhow::Result<Arc<Settings>> {
    let config = Config::load(data_dir)?;
    compile(data_dir, &config, Policies::read_only(data_dir, &config), key::random()?, &Problems::default())
}

pub struct LiveSettings {
    data_dir: DataDir,
    overrides: Overrides,
    key: Mutex<Key>,
    problems: Arc<Problems>,
    current: Mutex<(Sources, Current)>,
    approvals: Mutex<(Option<Stamp>, Arc<Vec<Approval>>)>,
}

/// What the settings were last made from. Each file is followed by itself, so a mistake in one holds up no other.
struct Sources {
    own: Config,
    system: SystemPolicy,
    stamps: Stamps,
}

#[derive(Clone, PartialEq, Eq)]
struct Stamps {
    config: Option<Stamp>,
    system: Vec<Option<Stamp>>,
    baseline: Option<Stamp>,
    key: Option<Stamp>,
}

impl Stamps {
    fn of(data_dir: &DataDir) -> Self {
        Self {
            config: Stamp::of(&data_dir.config_file()),
            system: SystemPolicy::paths().iter().map(|path| Stamp::of(path)).collect(),
            baseline: Stamp::of(&data_dir.baseline_file()),
            key: Stamp::of(&key::path(data_dir)),
        }
    }
}

/// A file that is empty may be in the middle of a save.
fn is_saved(stamp: Stamp) -> bool {
    stamp.length > 0 || stamp.age() > SAVE_TIME
}

#[derive(Clone)]
pub struct Current {
    pub config: Arc<Config>,
    pub settings: Arc<Settings>,
    pub key_check: u64,
}

impl LiveSettings {
    pub fn load(data_dir: &DataDir, overrides: Overrides, problems: &Arc<Problems>) -> anyhow::Result<Self> {
        let stamps = Stamps::of(data_dir);
        let mut sources = Sources { own: Config::load_own(data_dir)?, system: SystemPolicy::load()?, stamps };
        let config = overrides.apply(Config { system: sources.system.clone(), ..sources.own.clone() });
        let created = data_dir.create();
        let spare = key::random()?;
        let key = key::load_or_store(data_dir, spare).unwrap_or_else(|error| {
            let error = created.err().unwrap_or(error);
            problems.raise(topic::KEY, &format!("{error:#}; guarding goes on, but will not carry over a restart"));
            spare
        });
        sources.stamps.key = Stamp::of(&key::path(data_dir));
        let settings = compile(data_dir, &config, Policies::guarding(data_dir, &config, problems), key, problems)?;
        Ok(Self {
            data_dir: data_dir.clone(),
            overrides,
            key: Mutex::new(key),
            problems: Arc::clone(problems),
            current: Mutex::new((sources, Current { config: Arc::new(config), settings, key_check: key::check(&key) })),
            approvals: Mutex::default(),
        })
    }

    pub fn current(&self) -> Current {
        let stamps = Stamps::of(&self.data_dir);
        let (sources, current) = &mut *lock(&self.current);
        // Nor must a file that is gone for a moment send a request to a default upstream.
        if stamps.config != sources.stamps.config && stamps.config.is_some_and(is_saved) {
            sources.stamps.config = stamps.config;
            self.reload(topic::CONFIG, current, || {
                let own = Config::load_own(&self.data_dir)?;
                let reloaded = self.combine(&own, &sources.system)?;
                sources.own = own;
                Ok((config::name(&self.data_dir), reloaded))
            });
        }
        if stamps.system != sources.stamps.system && stamps.system.iter().flatten().copied().all(is_saved) {
            sources.stamps.system = stamps.system;
            self.reload(SYSTEM_TOPIC, current, || {
                sources.system = SystemPolicy::load()?;
                Ok(("the system's policy".to_owned(), self.combine(&sources.own, &sources.system)?))
            });
        }
        let has_new_key = stamps.key != sources.stamps.key && self.follow_key(&mut sources.stamps.key);
        if (std::mem::replace(&mut sources.stamps.baseline, stamps.baseline) != stamps.baseline || has_new_key)
            && let Ok(recompiled) = self.combine(&sources.own, &sources.system)
        {
            *current = recompiled;
        }
        current.clone()
    }

    /// Puts our key back if it is gone. Returns whether another process was first, with a key that we now use.
    fn follow_key(&self, stamp: &mut Option<Stamp>) -> bool {
        let mut own = lock(&self.key);
        let stored = key::load_or_store(&self.data_dir, *own).unwrap_or(*own);
        *stamp = Stamp::of(&key::path(&self.data_dir));
        std::mem::replace(&mut *own, stored) != stored
    }

    /// The settings and approvals as they were when their files were last looked at.
    pub fn latest(&self) -> (Current, Arc<Vec<Approval>>) {
        (lock(&self.current).1.clone(), Arc::clone(&lock(&self.approvals).1))
    }

    /// `read` gives the name of what it read, and the settings that follow from it.
    fn reload(&self, topic: &str, current: &mut Current, read: impl FnOnce() -> anyhow::Result<(String, Current)>) {
        self.problems.clear(topic);
        match read() {
            Ok((name, reloaded)) => {
                let has_moved = reloaded.config.listen != current.config.listen;
                let caveat = if has_moved { "; the new `listen` needs a restart" } else { "" };
                self.problems.notice(&format!("reloaded {name}: {} mode{caveat}", reloaded.config.mode));
                *current = reloaded;
            }
            Err(error) => self.problems.raise(topic, &format!("{error:#}; keeping the old settings")),
        }
    }

    fn combine(&self, own: &Config, system: &SystemPolicy) -> anyhow::Result<Current> {
        let config = self.overrides.apply(Config { system: system.clone(), ..own.clone() });
        let policies = Policies::guarding(&self.data_dir, &config, &self.problems);
        let key = *lock(&self.key);
        let settings = compile(&self.data_dir, &config, policies, key, &self.problems)?;
        Ok(Current { config: Arc::new(config), settings, key_check: key::check(&key) })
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

fn compile(
    data_dir: &DataDir,
    config: &Config,
    policies: Policies,
    key: Key,
    problems: &Problems,
) -> anyhow::Result<Arc<Settings>> {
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
        policies,
        stops_at_first: config.on_withheld == OnWithheld::Stop,
        home: config::home(),
        data_dir: data_dir.path().to_string_lossy().into_owned(),
        fingerprint_key: key,
        baseline: baseline.unwrap_or_default(),
    };
    Settings::new(options).map(Arc::new).with_context(|| config::name(data_dir))
}
