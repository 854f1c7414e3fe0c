//! Joins the wire, inspection and the core. Every way in goes through here.
//!
//! A [`Session`] judges and writes nothing. The [`Monitor`] keeps sessions in memory, in step with other processes on
//! the same data folder, and has their output written.

mod ancestry;
mod background;
mod ledger;
mod residents;
pub mod session;
mod settings;
mod slot;
mod tally;
mod turn;

use std::sync::{Arc, Mutex};
use std::time::{SystemTime, UNIX_EPOCH};

pub use ledger::MemoryLedger;
pub use settings::read_only_settings;
pub use tally::Tally;

use crate::alerts::Alerts;
use crate::config::{Config, Overrides};
use crate::control::Feed;
use crate::problems::Problems;
use crate::record::Observer;
use crate::store::table::Table;
use crate::store::{DataDir, digest};
pub(crate) use crate::threads::lock;
use background::Background;
use ledger::StoredLedger;
use residents::Residents;
use session::{Ledger, Settings};
use settings::LiveSettings;
use tally::Counter;

pub struct Monitor {
    data_dir: DataDir,
    settings: LiveSettings,
    ledger: Arc<dyn Ledger>,
    /// Which session first showed each landmark.
    landmarks: Mutex<Table>,
    residents: Residents,
    background: Background,
    counter: Mutex<Counter>,
    problems: Arc<Problems>,
    alerts: Alerts,
    pub(crate) feed: Feed,
}

#[derive(Clone, Copy, Debug)]
pub struct SessionKey<'a> {
    pub id: &'a str,
    /// The session that this one serves, where the client names it.
    pub parent: Option<&'a str>,
    pub observer: Observer,
}

impl<'a> SessionKey<'a> {
    pub fn new(id: &'a str, observer: Observer) -> Self {
        Self { id, parent: None, observer }
    }
}

impl Monitor {
    /// For a process that stays. A bad `config.toml` is an error; a bad disk is only reported.
    pub fn open(data_dir: &DataDir, overrides: Overrides) -> anyhow::Result<Arc<Self>> {
        let monitor = Self::new(data_dir, overrides, true)?;
        monitor.start_threads()?;
        Ok(monitor)
    }

    /// For a process that does one thing and ends. It writes before `with_session` returns.
    pub fn open_once(data_dir: &DataDir) -> anyhow::Result<Arc<Self>> {
        Self::new(data_dir, Overrides::default(), false)
    }

    fn new(data_dir: &DataDir, overrides: Overrides, stays: bool) -> anyhow::Result<Arc<Self>> {
        let problems = Arc::new(Problems::default());
        Ok(Arc::new(Self {
            data_dir: data_dir.clone(),
            settings: LiveSettings::load(data_dir, overrides, &problems)?,
            ledger: Arc::new(StoredLedger::new(data_dir)),
            landmarks: Mutex::new(Table::new(data_dir.state_file("landmarks.v1"))),
            residents: Residents::default(),
            background: Background::default(),
            counter: Mutex::default(),
            alerts: Alerts::new(data_dir, &problems, stays),
            feed: Feed::new(data_dir),
            problems,
        }))
    }

    pub fn data_dir(&self) -> &DataDir {
        &self.data_dir
    }

    /// Costs a look at the files, by which an edit applies to the very next request.
    pub fn config(&self) -> Arc<Config> {
        self.settings.current().config
    }

    pub fn settings(&self) -> Arc<Settings> {
        self.settings.current().settings
    }

    /// Whether `observer`, in any process, had seen the session when this process last used it.
    pub fn seen_by(&self, session_id: &str, observer: Observer) -> bool {
        self.residents.find(session_id).is_some_and(|slot| lock(&slot.live).observers.contains(&observer))
    }

    /// Whether this process's own proxy has seen the session.
    pub fn proxied_here(&self, session_id: &str) -> bool {
        lock(&self.counter).proxied.contains(&digest(session_id))
    }

    pub fn note_traffic(&self) {
        lock(&self.counter).count_request();
    }

    pub fn tally(&self) -> Tally {
        Tally { problems: self.problems.list(), ..lock(&self.counter).tally.clone() }
    }

    /// Says it once on standard error, and keeps it for [`Self::tally`] and `status`.
    pub fn report(&self, problem: &str) {
        self.problems.raise(problem, problem);
    }

    /// Keeps standard error clear from now on, for an agent that draws on the same terminal.
    pub fn hold_notices(&self) {
        self.problems.hold_notices();
    }

    /// Writes all that is pending, and the summaries.
    pub fn shutdown(&self) {
        self.background.stop();
        for slot in self.residents.all() {
            self.settle(&slot);
        }
        self.feed.finish();
        self.alerts.finish();
    }
}

pub fn now_ms() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |elapsed| elapsed.as_millis() as u64)
}
