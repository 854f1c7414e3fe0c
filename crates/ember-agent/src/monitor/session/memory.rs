//! What a session knows, and how it gets that back after a restart or a fork.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::ensure;
use ember_core::engine::Engine;
use ember_core::fact::Fact;
use ember_core::graph::{NodeId, Role};
use ember_core::operation::{Grant, Name};
use ember_core::passage::{Standing, Voice};
use ember_core::rules::Concern;
use ember_core::{Capabilities, Capability, EventId, Rule, Zone};
use ember_inspect::secret::Vault;
use ember_inspect::zone::Class;

use super::memo::{CallMemo, Memo, parse, settled_call};
use super::redactor::Redactor;
use super::seen::Seen;
use super::site::Site;
use super::{Amendment, Ledger, Settings};
use crate::config::policy::Policy;

/// What must outlive the process changes only through a fact or a [`Memo`].
pub struct Memory {
    pub id: String,
    pub settings: Arc<Settings>,
    pub ledger: Arc<dyn Ledger>,
    pub engine: Engine,
    pub vault: Vault,
    pub site: Site,
    pub history: History,
    pub dialogue: Dialogue,
    pub approved_outside: Vec<Grant>,
    pub last_event: EventId,
    pub keeps_records: bool,
    unsaved: Vec<Memo>,
}

/// Where the conversation stands between two prompts.
#[derive(Default)]
pub struct Dialogue {
    /// The model has spoken or acted since the latest prompt.
    pub has_replied: bool,
    /// The end of what it said last, unless it has made a call since.
    pub last_reply: String,
}

/// What the session has met, so that it takes nothing in twice and can say where a text came from.
#[derive(Default)]
pub struct History {
    /// Fingerprints of all that was taken in or reported.
    pub seen: Seen,
    pub calls: HashMap<u64, CallMemo>,
    pub sources: HashMap<NodeId, String>,
    /// What each tool on offer is for.
    pub tools: HashMap<String, Capability>,
    /// The fetch that a page in a side request belongs to.
    pub last_fetch: Option<u64>,
    /// Flagged items that the proxy has yet to act on, with their finding's id.
    pub pending: HashMap<u64, String>,
    pub amendments: Vec<Amendment>,
    pub is_format_1: bool,
    /// Where inherited nodes start, once some have come.
    heritage: Option<NodeId>,
}

impl Memory {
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
        }
    }

    pub fn redactor(&self) -> Redactor<'_> {
        Redactor { vault: &self.vault, shapes: &self.settings.inspector.shapes, keeps_records: self.keeps_records }
    }

    /// What the user has made of the source at `path`, which goes by `names`.
    pub fn standing_of(&self, policy: &Policy, voice: Voice, path: &str, names: &[Name]) -> Standing {
        let is_runbook = policy.runbooks.iter().any(|it| it == path);
        if is_runbook { Standing::Delegated } else { self.engine.authority().requests.standing_of(voice, names) }
    }

    /// Costs a look at the workspace's policy files.
    pub fn policy(&self) -> Arc<Policy> {
        self.settings.options.policies.of(self.workspace())
    }

    pub fn enter(&mut self, directory: &str) {
        let directory = self.site.place.normalise(directory);
        if directory != self.site.place.directory {
            self.remember(Memo::Directory(directory));
        }
    }

    /// Notes `key`, and says whether it is new.
    pub fn is_new(&mut self, key: u64) -> bool {
        let is_new = !self.history.seen.contains(&key);
        if is_new {
            self.remember(Memo::Seen(key));
        }
        is_new
    }

    pub fn workspace(&self) -> Option<&str> {
        self.site.workspace.as_deref()
    }

    pub fn text_node(&mut self, event: EventId, zone: Zone, source: &str) -> NodeId {
        let node = self.engine.add_node(Role::Text, event, zone, Capabilities::NONE);
        if !source.is_empty() {
            self.remember(Memo::Source(node, self.redactor().redact_name(ember_inspect::head(source, 300))));
        }
        node
    }

    pub fn event_of(&self, node: NodeId) -> EventId {
        self.engine.graph().node(node).event
    }

    /// Where a node's text came from.
    pub fn source_of(&self, node: NodeId) -> &str {
        let is_prompt = self.engine.graph().node(node).zone == Zone::UserInput;
        self.history
            .sources
            .get(&node)
            .map_or(if is_prompt { "a prompt" } else { "a command's output" }, String::as_str)
    }

    pub fn finding_id(&self, subject: u64, rule: Rule) -> String {
        format!("f-{:010x}", self.settings.fingerprint(&[&self.id, &subject.to_string(), rule.name()]) >> 24)
    }

    pub fn is_enabled(&self, concern: &Concern) -> bool {
        !self.settings.options.disabled_rules.contains(&concern.rule)
    }

    pub fn class(&self, path: &str) -> Class {
        self.settings.inspector.places.class(&self.site.place.normalise(path), &self.site.place.home)
    }

    pub fn holds_credentials(&self, path: &str) -> bool {
        matches!(self.class(path), Class::Credential | Class::Secrets)
    }

    pub fn knows_call(&self, id: &str) -> bool {
        let key = self.settings.call_key(id);
        self.history.calls.contains_key(&key) || self.history.seen.contains(&settled_call(key))
    }

    /// What was learnt since the last call of this.
    pub fn take_unsaved(&mut self) -> Vec<Memo> {
        let facts = self.engine.take_unsaved().into_iter().map(Memo::Learnt);
        facts.chain(self.unsaved.drain(..)).collect()
    }

    pub fn remember(&mut self, memo: Memo) {
        self.unsaved.extend(self.keeps_records.then(|| memo.clone()));
        self.apply(memo);
    }

    fn apply(&mut self, memo: Memo) {
        let history = &mut self.history;
        match memo {
            Memo::Learnt(fact) => {
                self.dialogue.has_replied &= !matches!(fact, Fact::Prompt(_));
                self.engine.recall(fact);
            }
            Memo::Secret(entry) => self.vault.keep(entry),
            Memo::Tool(name, capability) => drop(history.tools.insert(name, capability)),
            Memo::Seen(key) => history.seen.insert(key),
            Memo::Settled(batch) => history.seen.extend(batch),
            Memo::Call(key, call) => {
                history.calls.insert(key, call);
                self.dialogue.has_replied = true;
            }
            Memo::Source(node, source) => drop(history.sources.insert(node, source)),
            Memo::Fetch(call) => history.last_fetch = Some(call),
            Memo::Download { path, url } => self.site.note_download(path, url),
            Memo::Directory(directory) => self.site.move_to(directory),
            Memo::Started(at_ms) => drop(self.site.started_ms.get_or_insert(at_ms)),
            Memo::Pending(key, Some(finding_id)) => drop(history.pending.insert(key, finding_id)),
            Memo::Pending(key, None) => drop(history.pending.remove(&key)),
            Memo::Amendment(amendment) => history.amendments.push(amendment),
            Memo::Format1 => history.is_format_1 = true,
            Memo::Script { path, code, extends } => self.site.write(path, &code, extends.then_some("")),
            Memo::Fact(_) | Memo::Profile(..) | Memo::Prompt(_) | Memo::Held(_) | Memo::Approval(_) => {}
            Memo::LastEvent(event) => self.last_event = self.last_event.max(event),
        }
    }

    /// Takes back one of this session's own stored lines, in the order written.
    pub fn restore(&mut self, line: &str) -> anyhow::Result<()> {
        for mut memo in parse(line)? {
            self.check_order(&mut memo)?;
            self.apply(memo);
        }
        Ok(())
    }

    /// Takes one memory line of the session that this one forks or serves.
    pub fn inherit(&mut self, line: &str) -> anyhow::Result<()> {
        let offset = *self.history.heritage.get_or_insert(self.engine.graph().len() as NodeId);
        for mut memo in parse(line)?.into_iter().filter_map(|memo| memo.inherited(offset)) {
            self.check_order(&mut memo)?;
            match memo {
                Memo::Learnt(fact) => self.engine.observe(fact),
                script @ Memo::Script { .. } => self.apply(script),
                other => self.remember(other),
            }
        }
        Ok(())
    }

    fn check_order(&self, memo: &mut Memo) -> anyhow::Result<()> {
        let node = memo.nodes_mut().into_iter().map(|node| *node).max();
        ensure!(
            node.is_none_or(|node| (node as usize) < self.engine.graph().len()),
            "an earlier line of the state is missing"
        );
        Ok(())
    }
}
