//! One session's judge: items in, verdicts and records out. It writes nothing itself.
//!
//! `calls` judges tool calls, `texts` takes in prompts and results, and `setup` tools and configuration. Whatever they
//! learn goes through a [`Memo`], so the stored memos give the same session back.

mod approvals;
mod call_records;
mod calls;
mod interface;
mod memory;
mod records;
mod secrets;
mod settings;
mod setup;
mod stored;
mod texts;
mod wording;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use ember_core::facts::Standing;
use ember_core::graph::{Graph, NodeId};
use ember_core::knowledge::Knowledge;
use ember_core::spectral::{Analyser, Summary};
use ember_core::{EventId, Zone};
use ember_inspect::call::Profile;
use ember_inspect::path::Place;
use ember_inspect::secret::Vault;
use ember_inspect::{prose, zone};
use ember_wire::{Item, Origin};
pub use interface::{Amendment, Intake, Ledger, Options, Output, Refusal, Vantage, Verdict};
use memory::{CallMemo, HandOver, Held, Memo};
pub use settings::Settings;

use crate::record::{Body, Grant};

pub struct Session {
    id: String,
    settings: Arc<Settings>,
    ledger: Arc<dyn Ledger>,
    knowledge: Knowledge,
    analyser: Analyser,
    vault: Vault,
    place: Place,
    workspace: Option<String>,
    /// Fingerprints of all that was taken in or reported.
    seen: HashSet<u64>,
    calls: HashMap<u64, CallMemo>,
    /// Where each node's text came from, for evidence.
    sources: HashMap<NodeId, String>,
    /// The fetch that a page in a side request belongs to.
    last_fetch: Option<u64>,
    profiles: HashMap<String, Profile>,
    scripts: HashMap<String, String>,
    /// What the latest prompt left to others. `None` until the user has spoken.
    hand_over: Option<HandOver>,
    /// The model has spoken or acted since that prompt.
    has_replied: bool,
    /// Flagged items that the proxy has yet to act on, with their finding's id.
    pending: HashMap<u64, String>,
    held: Vec<Held>,
    /// How many of `held` the user has replied to.
    answered: usize,
    approved_in_chat: Vec<Grant>,
    approved_outside: Vec<Grant>,
    amendments: Vec<Amendment>,
    last_event: EventId,
    /// Where inherited nodes start, once some have come.
    heritage: Option<NodeId>,
    keeps_records: bool,
    unsaved: Vec<Memo>,
    outputs: Vec<Output>,
}

impl Session {
    pub fn new(id: &str, settings: Arc<Settings>, ledger: Arc<dyn Ledger>) -> Self {
        Self {
            id: id.to_owned(),
            vault: Vault::new(settings.key),
            place: Place { home: settings.options.home.clone(), directory: UNKNOWN_DIRECTORY.to_owned() },
            settings,
            ledger,
            knowledge: Knowledge::default(),
            analyser: Analyser::default(),
            workspace: None,
            seen: HashSet::new(),
            calls: HashMap::new(),
            sources: HashMap::new(),
            last_fetch: None,
            profiles: HashMap::new(),
            scripts: HashMap::new(),
            hand_over: None,
            has_replied: false,
            pending: HashMap::new(),
            held: Vec::new(),
            answered: 0,
            approved_in_chat: Vec::new(),
            approved_outside: Vec::new(),
            amendments: Vec::new(),
            last_event: 0,
            heritage: None,
            keeps_records: true,
            unsaved: Vec::new(),
            outputs: Vec::new(),
        }
    }

    /// For a session of which only the findings are wanted: its events are empty, and it has no state to store.
    pub fn without_records(self) -> Self {
        Self { keeps_records: false, ..self }
    }

    /// False if [`Self::see`] is sure to pass every one of `items`, so that the request need not wait for it.
    pub fn may_flag(&self, items: &[Item]) -> bool {
        let may_flag = |item: &Item| match item {
            Item::Text { origin: Origin::Typed | Origin::UserInstructions { .. }, .. } => false,
            Item::Text { origin: Origin::Model | Origin::Summary | Origin::Delegation, .. } => false,
            Item::Text { origin: Origin::ServerInstructions { .. }, text } => prose::may_overreach(text),
            Item::Text { text, .. } | Item::Result { text, .. } => prose::may_address(text),
            Item::Tool(tool) => setup::is_added(&tool.name) && prose::may_overreach(&setup::described(tool)),
            _ => false,
        };
        !self.pending.is_empty() || items.iter().any(may_flag)
    }

    /// Takes in the items of a request or a stretch of transcript, and returns an intake for each.
    /// An item that is already known, from any observer, costs a look-up and passes.
    pub fn see(&mut self, vantage: Vantage<'_>, items: &[Item]) -> Vec<Intake> {
        self.start(vantage, items);
        let last_reply = items.iter().rposition(|item| {
            matches!(item, Item::Call(_) | Item::Result { .. } | Item::Text { origin: Origin::Model, .. })
        });
        let intakes =
            items.iter().enumerate().map(|(at, item)| self.see_one(vantage, item, Some(at) > last_reply)).collect();
        self.register_servers(vantage, items);
        intakes
    }

    fn see_one(&mut self, vantage: Vantage<'_>, item: &Item, is_latest: bool) -> Intake {
        match item {
            Item::Text { origin, text } => return self.see_text(vantage, origin, text.trim(), is_latest),
            Item::Result { call_id, text, is_error } => return self.see_result(vantage, call_id, text, *is_error),
            Item::Tool(tool) => return self.see_tool(vantage, tool),
            Item::Call(call) => self.see_call(vantage, call),
            Item::Directory(directory) => self.enter(directory),
            Item::Classifier { call_id, flagged, .. } => self.see_classifier(vantage, call_id, *flagged),
            Item::SetUp(part) => self.see_setup(vantage, part),
            Item::Model(_) => {}
        }
        Intake::Pass
    }

    fn start(&mut self, vantage: Vantage<'_>, items: &[Item]) {
        if self.last_event == 0 && !items.is_empty() {
            let model = items.iter().find_map(|item| if let Item::Model(model) = item { Some(model) } else { None });
            let cwd = items.iter().find_map(|item| if let Item::Directory(cwd) = item { Some(cwd) } else { None });
            let [model, cwd] = [model, cwd].map(|text| text.map(|text| self.excerpt(text)).unwrap_or_default());
            self.record(vantage, Zone::UserInput, 0, None, Body::SessionStart { model, cwd });
        }
    }

    fn enter(&mut self, directory: &str) {
        let directory = self.place.normalise(directory);
        if directory != self.place.directory {
            self.remember(Memo::Directory(directory));
        }
    }

    /// The first directory fixes the workspace, and says whose home the agent's `~` is.
    fn move_to(&mut self, directory: String) {
        if self.place.directory == UNKNOWN_DIRECTORY {
            if let Some(depth) = zone::home_depth(&directory, &self.place.home) {
                self.place.home = directory.split('/').take(depth + 1).collect::<Vec<_>>().join("/");
            }
            self.workspace = zone::can_be_workspace(&directory, &self.place.home).then(|| directory.clone());
        }
        self.place.directory = directory;
    }

    /// What the user left to a source, given whether it may be the one that they named.
    fn standing(&self, may_be_named: bool) -> Standing {
        self.hand_over.filter(|it| may_be_named || !it.to_named).map_or(Standing::Stranger, |it| it.standing)
    }

    /// Notes `key`, and says whether it is new.
    fn is_new(&mut self, key: u64) -> bool {
        let is_new = !self.seen.contains(&key);
        if is_new {
            self.remember(Memo::Seen(key));
        }
        is_new
    }

    /// Part of what the session saw is gone for good, so nothing dangerous passes on a warrant from before.
    pub fn lose_history(&mut self) {
        self.approved_in_chat.clear();
    }

    pub fn workspace(&self) -> Option<&str> {
        self.workspace.as_deref()
    }

    pub fn reconfigure(&mut self, settings: Arc<Settings>) {
        self.settings = settings;
    }

    pub fn amendments(&self) -> &[Amendment] {
        &self.amendments
    }

    pub fn amend(&mut self, amendment: Amendment) {
        self.remember(Memo::Amendment(amendment));
    }

    /// Records `session_end`. The session may still go on afterwards.
    pub fn end(&mut self, vantage: Vantage<'_>) {
        if self.last_event > 0 {
            self.record(vantage, Zone::UserInput, 0, None, Body::SessionEnd {});
        }
    }

    pub fn graph(&self) -> &Graph {
        self.knowledge.graph()
    }

    pub fn spectral_summary(&mut self) -> Summary {
        self.analyser.summarise(self.knowledge.graph(), &self.settings.options.baseline)
    }
}

/// Stands for the agent's directory until it names one. Deep, so that no relative path looks like a system folder.
const UNKNOWN_DIRECTORY: &str = "/unknown/working/directory";
