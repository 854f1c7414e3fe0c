//! Joins the wire, inspection and the core. Every way in goes through here.
//!
//! A [`Session`] judges and writes nothing. The [`Monitor`] keeps sessions in memory, in step with other processes on
//! the same data folder, and has their output written.

mod ancestry;
mod archive;
mod background;
mod ledger;
mod reading;
mod residents;
pub mod session;
mod settings;
mod slot;
mod tally;
mod visit;

use std::sync::{Arc, Mutex};
use std::time::{SystemTime, UNIX_EPOCH};

use ember_wire::Item;
pub use ledger::MemoryLedger;
pub use reading::Reading;
pub use settings::read_only_settings;
pub use tally::Tally;

use crate::alerts::Alerts;
use crate::config::{Config, Overrides};
use crate::control::Feed;
use crate::problems::Problems;
use crate::record::Observer;

use crate::store::{DataDir, digest};
use crate::threads::lock;
use archive::Archive;
use background::Background;
use ledger::StoredLedger;
use residents::Residents;
use session::{Output, Session, Settings};
use settings::{Current, LiveSettings};
use slot::{Slot, SummaryState};
use tally::Counter;
use visit::Visit;

pub struct Monitor {
    settings: LiveSettings,
    ledger: Arc<StoredLedger>,
    archive: Archive,
    residents: Residents,
    background: Arc<Background>,
    counter: Mutex<Counter>,
    problems: Arc<Problems>,
    alerts: Alerts,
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
        let (writer, keeper) = (Arc::clone(&monitor), Arc::clone(&monitor));
        let write = move || writer.background.write_batch(|slot| writer.archive.flush(slot));
        monitor.background.start(write, move || keeper.residents.tend(&keeper.archive, &keeper.problems))?;
        Ok(monitor)
    }

    /// For a process that does one thing and ends. It writes before `with_session` returns.
    pub fn open_once(data_dir: &DataDir) -> anyhow::Result<Arc<Self>> {
        Self::new(data_dir, Overrides::default(), false)
    }

    fn new(data_dir: &DataDir, overrides: Overrides, stays: bool) -> anyhow::Result<Arc<Self>> {
        let problems = Arc::new(Problems::default());
        Ok(Arc::new(Self {
            settings: LiveSettings::load(data_dir, overrides, &problems)?,
            ledger: Arc::new(StoredLedger::new(data_dir)),
            archive: Archive::new(data_dir, &problems, stays),
            residents: Residents::default(),
            background: Arc::default(),
            counter: Mutex::default(),
            alerts: Alerts::new(data_dir, &problems, stays),

            problems,
        }))
    }

    /// Runs `work` on the session, as all processes together know it.
    ///
    /// `history` is what the caller is about to show the session; a fork is known by it. An intervention or an
    /// amendment has been written when this returns. A panic in `work` is passed on, and harms no later call.
    pub fn with_session<R>(&self, key: SessionKey<'_>, history: &[Item], work: impl FnOnce(&mut Session) -> R) -> R {
        // The proxy comes here four times a turn, and has the files looked at once.
        let (current, approvals) = match key.observer {
            Observer::Proxy => self.settings.latest(),
            _ => (self.settings.current(), self.settings.approvals()),
        };
        let slot = self.resident(key.id, &current);
        let Some(mut visit) = Visit::begin(self, key, &slot, &current) else {
            return work(&mut Session::new(key.id, Arc::clone(&current.settings), Arc::new(MemoryLedger::default())));
        };
        visit.live.follow(key.id, &current.settings, approvals);
        visit.run(history, work)
    }

    fn resident(&self, id: &str, current: &Current) -> Arc<Slot> {
        let (slot, is_new) = self.residents.find_or_admit(id, || self.new_slot(id, current));
        if is_new && !self.background.wake_keeper() && self.residents.is_crowded() {
            self.residents.tend(&self.archive, &self.problems);
        }
        slot
    }

    fn new_slot(&self, id: &str, current: &Current) -> Slot {
        Slot::new(id, self.data_dir(), current, self.ledger.clone())
    }

    fn announce(&self, slot: &Slot, observer: Observer, outputs: &[Output], current: &Current) {
        let mut counter = lock(&self.counter);
        if observer == Observer::Proxy {
            counter.count_proxied(slot.digest);
        }
        outputs.iter().for_each(|output| counter.count(output));
        drop(counter);
        // What `scan` finds is history, and nothing was done about it.
        if observer != Observer::Scan {
            let (mut findings, mut events) = (Vec::new(), Vec::new());
            for output in outputs {
                match output {
                    Output::Finding(finding) => findings.push(finding),
                    Output::Event(event) => events.push(event),
                    Output::Memory(_) | Output::Landmark(_) => {}
                }
            }
            self.alerts.raise(&findings, &events, &current.config, &|text| current.settings.redact(text));
        }
    }

    /// Writes the summaries that a crash kept another process from writing.
    pub fn summarise_leftovers(&self) {
        for id in self.data_dir().unsummarised().unwrap_or_default() {
            self.summarise(&self.new_slot(&id, &self.settings.current()));
        }
    }

    fn summarise(&self, slot: &Slot) {
        lock(&slot.live).summary = SummaryState::Due;
        self.archive.settle(slot);
    }

    /// Makes a deleted data folder again, with the key and the state of the sessions in memory.
    pub fn restore_folder(&self) -> anyhow::Result<()> {
        self.data_dir().create()?;
        self.settings.current();
        self.ledger.reopen();
        self.archive.ancestry.reopen();
        self.residents.all().iter().for_each(|slot| self.summarise(slot));
        Ok(())
    }

    /// Takes in what `ember-agent allow` has written.
    pub fn reread_approvals(&self) {
        self.settings.approvals();
    }

    pub fn data_dir(&self) -> &DataDir {
        &self.archive.data_dir
    }

    pub fn feed(&self) -> &Feed {
        &self.archive.feed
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
            self.archive.settle(&slot);
        }
        self.feed().finish();
        self.alerts.finish();
    }
}

pub fn now_ms() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |elapsed| elapsed.as_millis() as u64)
}
