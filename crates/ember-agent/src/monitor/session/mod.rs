//! One session's judge: items in, verdicts and records out. It writes nothing itself.
//!
//! `calls` judges tool calls. `texts`, `prompts` and `results` take in what the model reads, and `setup` tools and
//! configuration. The engine decides; all else that is learnt goes through a [`Memo`], so the stored facts and memos
//! give the same session back.

mod call_records;
mod calls;
mod compaction;
mod format_1;
mod interface;
mod memory;
mod objections;
mod prompts;
mod records;
mod results;
mod secrets;
mod seen;
mod settings;
mod setup;
mod site;
mod stored;
mod texts;
mod wording;

use std::sync::Arc;

use ember_core::engine::Engine;
use ember_core::fact::Fact;
use ember_core::graph::Graph;
use ember_core::operation::Grant;
use ember_core::spectral::Summary;
use ember_core::{EventId, Zone};
use ember_inspect::prose;
use ember_inspect::secret::Vault;
use ember_wire::{Item, Origin};
pub use interface::{Amendment, Checked, Intake, Ledger, Options, Output, Refusal, Vantage, Verdict};
use memory::{CallMemo, History, Memo};
pub use settings::Settings;
use site::Site;

use crate::record::Body;

pub struct Session {
    id: String,
    settings: Arc<Settings>,
    ledger: Arc<dyn Ledger>,
    engine: Engine,
    vault: Vault,
    site: Site,
    history: History,
    dialogue: Dialogue,
    approved_outside: Vec<Grant>,
    last_event: EventId,
    keeps_records: bool,
    unsaved: Vec<Memo>,
    outputs: Vec<Output>,
}

/// Where the conversation stands between two prompts.
#[derive(Default)]
struct Dialogue {
    /// The model has spoken or acted since the latest prompt.
    has_replied: bool,
    /// The end of what it said last, unless it has made a call since.
    last_reply: String,
}

impl Session {
    pub fn new(id: &str, settings: Arc<Settings>, ledger: Arc<dyn Ledger>) -> Self {
        Self {
            id: id.to_owned(),
            vault: Vault::new(settings.key),
            site: Site::new(&settings.options.home),
            settings,
            ledger,
            engine: Engine::default(),
            history: History::default(),
            dialogue: Dialogue::default(),
            approved_outside: Vec::new(),
            last_event: 0,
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
        !self.history.pending.is_empty() || items.iter().any(may_flag)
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
        let directory = self.site.place.normalise(directory);
        if directory != self.site.place.directory {
            self.remember(Memo::Directory(directory));
        }
    }

    /// Notes `key`, and says whether it is new.
    fn is_new(&mut self, key: u64) -> bool {
        let is_new = !self.history.seen.contains(&key);
        if is_new {
            self.remember(Memo::Seen(key));
        }
        is_new
    }

    /// Part of what the session saw is gone for good, so nothing dangerous passes on a warrant from before.
    pub fn lose_history(&mut self) {
        self.engine.observe(Fact::HistoryLost);
    }

    pub fn workspace(&self) -> Option<&str> {
        self.site.workspace.as_deref()
    }

    pub fn reconfigure(&mut self, settings: Arc<Settings>) {
        self.settings = settings;
    }

    pub fn amendments(&self) -> &[Amendment] {
        &self.history.amendments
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
        self.engine.graph()
    }

    pub fn spectral_summary(&mut self) -> Summary {
        self.engine.summarise(&self.settings.options.baseline)
    }
}
