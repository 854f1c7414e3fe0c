//! One session's judge: items in, verdicts and records out. It writes nothing itself.
//!
//! [`Session`] is the way in. Behind it, `Memory` holds what is known and `Recorder` makes the records. The rest are
//! functions of those two: `calls` judges tool calls, and `items` hands what the model reads to `texts`, `prompts`,
//! `results` and `setup`.

mod call_records;
mod calls;
mod compaction;
mod format_1;
mod interface;
mod items;
mod memo;
mod memory;
mod objections;
mod packed;
mod prompts;
mod recorder;
mod redactor;
mod results;
mod secrets;
mod seen;
mod settings;
mod setup;
mod site;
mod stored;
mod texts;
mod untrusted;
mod wording;

use std::sync::Arc;

use ember_core::fact::Fact;
use ember_core::graph::Graph;
use ember_core::spectral::Summary;
use ember_core::{EventId, Severity, Zone};
use ember_wire::{Call, Item, Unreadable};
pub use interface::{Amendment, Checked, Intake, Ledger, Options, Output, Refusal, Vantage, Verdict};
use memo::{Memo, Memos};
use memory::Memory;
use recorder::Recorder;
pub use settings::Settings;

use crate::record::{Body, Grant};

pub struct Session {
    memory: Memory,
    outputs: Vec<Output>,
}

impl Session {
    pub fn new(id: &str, settings: Arc<Settings>, ledger: Arc<dyn Ledger>) -> Self {
        Self { memory: Memory::new(id, settings, ledger), outputs: Vec::new() }
    }

    /// For a session of which only the findings are wanted: its events are empty, and it has no state to store.
    pub fn without_records(mut self) -> Self {
        self.memory.keeps_records = false;
        self
    }

    /// Takes in the items of a request or a stretch of transcript, and returns an intake for each.
    /// An item that is already known, from any observer, costs a look-up and passes.
    pub fn see(&mut self, vantage: Vantage<'_>, items: &[Item]) -> Vec<Intake> {
        items::see(&mut self.memory, &mut Recorder { vantage, outputs: &mut self.outputs }, items)
    }

    /// Whether [`Self::see`] is certain to pass every one of these items. It takes none of them in.
    pub fn would_pass(&self, items: &[Item]) -> bool {
        self.memory.history.pending.is_empty() && items.iter().all(items::is_calm)
    }

    /// Judges a call that has not run yet, and records it. A known id is judged again.
    pub fn judge(&mut self, vantage: Vantage<'_>, call: Result<&Call, &Unreadable>) -> Verdict {
        calls::judge(&mut self.memory, &mut Recorder { vantage, outputs: &mut self.outputs }, call)
    }

    /// Says what a call does and what would become of it, and records nothing.
    pub fn check(&mut self, vantage: Vantage<'_>, call: &Call) -> Vec<Checked> {
        calls::check(&mut self.memory, vantage, call)
    }

    /// The user said yes to this finding. False if the session withheld no such call.
    pub fn approve(&mut self, vantage: Vantage<'_>, finding_id: &str) -> bool {
        prompts::approve(&mut self.memory, &mut Recorder { vantage, outputs: &mut self.outputs }, finding_id)
    }

    /// Reports a setting that lowers the agent's own defences. `rationale` is in our own words.
    pub fn report_setting(&mut self, vantage: Vantage<'_>, severity: Severity, rationale: &str, shown: &str) {
        let recorder = &mut Recorder { vantage, outputs: &mut self.outputs };
        setup::report_setting(&mut self.memory, recorder, severity, rationale, shown);
    }

    /// Records `session_end`. The session may still go on afterwards.
    pub fn end(&mut self, vantage: Vantage<'_>) {
        if self.memory.last_event > 0 {
            let mut recorder = Recorder { vantage, outputs: &mut self.outputs };
            recorder.record(&mut self.memory, Zone::UserInput, 0, None, Body::SessionEnd {});
        }
    }

    /// Everything to write since the last call of this.
    pub fn drain(&mut self) -> Vec<Output> {
        let mut memos = self.memory.take_unsaved();
        if self.memory.keeps_records && !(memos.is_empty() && self.outputs.is_empty()) {
            memos.push(Memo::LastEvent(self.memory.last_event));
            self.outputs.push(Output::Memory(Memos(memos)));
        }
        std::mem::take(&mut self.outputs)
    }

    /// Takes back one of this session's own [`Output::Memory`] lines, in the order written.
    pub fn restore(&mut self, line: &str) -> anyhow::Result<()> {
        self.memory.restore(line)
    }

    /// Takes one memory line of the session that this one forks or serves.
    pub fn inherit(&mut self, line: &str) -> anyhow::Result<()> {
        self.memory.inherit(line)
    }

    /// The memory lines that stand for `lines`, which must be all of this session's. `budget` is in bytes.
    pub fn compacted(&self, lines: &[String], budget: usize) -> anyhow::Result<Vec<String>> {
        compaction::compacted(&self.memory, lines, budget)
    }

    /// Numbers new events from after `last`, where the log got further than the state file.
    pub fn resume_after(&mut self, last: EventId) {
        self.memory.last_event = self.memory.last_event.max(last);
    }

    /// Part of what the session saw is gone for good, so nothing dangerous passes on a warrant from before.
    pub fn lose_history(&mut self) {
        self.memory.engine.observe(Fact::HistoryLost);
    }

    pub fn reconfigure(&mut self, settings: Arc<Settings>) {
        self.memory.settings = settings;
    }

    /// Replaces the approvals given from outside the chat, with `ember-agent allow`.
    pub fn set_approvals(&mut self, grants: &[Grant]) {
        self.memory.approved_outside = grants.iter().map(Into::into).collect();
    }

    pub fn amend(&mut self, amendment: Amendment) {
        self.memory.remember(Memo::Amendment(amendment));
    }

    pub fn amendments(&self) -> &[Amendment] {
        &self.memory.history.amendments
    }

    pub fn knows_call(&self, id: &str) -> bool {
        self.memory.knows_call(id)
    }

    pub fn workspace(&self) -> Option<&str> {
        self.memory.workspace()
    }

    pub fn graph(&self) -> &Graph {
        self.memory.engine.graph()
    }

    pub fn spectral_summary(&mut self) -> Summary {
        self.memory.engine.summarise(&self.memory.settings.options.baseline)
    }
}
