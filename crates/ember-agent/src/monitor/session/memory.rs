//! What a session remembers, and how it gets it back after a restart or a fork.

use std::collections::HashMap;

use anyhow::{Context, ensure};
use ember_core::fact::Fact;
use ember_core::graph::NodeId;
use ember_core::operation::Name;
use ember_core::passage::{Standing, Term, Voice};
use ember_core::{Capability, EventId};
use ember_inspect::secret::Entry;
use serde::{Deserialize, Serialize};

use super::seen::{Batch, Seen};
use super::{Amendment, Output, Session, format_1, stored};
use crate::record::{Grant, by_name};

/// A stored format: variants and fields may be added, but never renamed or given a new meaning.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Memo {
    Learnt(#[serde(with = "stored::Fact")] Fact),
    Secret(#[serde(with = "stored::Entry")] Entry),
    Tool(String, #[serde(with = "by_name")] Capability),
    Seen(u64),
    /// What a compaction made of `Seen` and `Call`.
    Settled(Batch),
    Call(u64, CallMemo),
    Source(NodeId, String),
    Fetch(u64),
    Download {
        path: String,
        url: String,
    },
    Directory(String),
    /// When the project was surveyed.
    Started(u64),
    Pending(u64, Option<String>),
    Amendment(Amendment),
    LastEvent(EventId),
    /// The session began under the first state format.
    Format1,
    /// The rest are only read, and `format_1` turns them into the above.
    #[serde(skip_serializing)]
    Fact(format_1::Fact),
    #[serde(skip_serializing)]
    Profile(String, format_1::Profile),
    #[serde(skip_serializing)]
    Prompt(format_1::Unused),
    #[serde(skip_serializing)]
    Held(format_1::Held),
    #[serde(skip_serializing)]
    Approval(Grant),
    #[serde(skip_serializing)]
    Script {
        path: String,
        code: String,
        extends: bool,
    },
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

/// What is needed to take in a call's result.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CallMemo {
    pub node: NodeId,
    pub tool: String,
    #[serde(with = "stored::voice")]
    pub voice: Option<Voice>,
    #[serde(with = "stored::Standing")]
    pub standing: Standing,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub issuer: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub sensitive: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub compromises: bool,
    /// What becomes known once it has run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub names: Vec<Name>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub shows_remotes: bool,
    #[serde(skip)]
    pub shows_status: Option<String>,
    /// The high finding against it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub objection: Option<String>,
    /// The terms of what it sent, which its result may only echo.
    #[serde(skip)]
    pub sent: Vec<Term>,
}

impl History {
    pub fn knows_call(&self, key: u64) -> bool {
        self.calls.contains_key(&key) || self.seen.contains(&settled_call(key))
    }
}

/// Stands among the fingerprints for a call whose memo may be gone. The call's own key stands for its result.
pub fn settled_call(key: u64) -> u64 {
    !key
}

impl CallMemo {
    /// Stands for a call that we never saw.
    pub fn orphan(node: NodeId) -> Self {
        let (tool, standing, sent) = Default::default();
        Self {
            node,
            tool,
            voice: Some(Voice::Remote),
            standing,
            issuer: None,
            sensitive: false,
            compromises: false,
            names: Vec::new(),
            shows_remotes: false,
            shows_status: None,
            objection: None,
            sent,
        }
    }
}

impl Session {
    pub(super) fn remember(&mut self, memo: Memo) {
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
            Memo::LastEvent(event) => self.resume_after(event),
        }
    }

    /// Everything to write since the last call. All that was learnt is one line, so a crash keeps all or none of it.
    pub fn drain(&mut self) -> Vec<Output> {
        let mut memos: Vec<_> = self.engine.take_unsaved().into_iter().map(Memo::Learnt).collect();
        memos.append(&mut self.unsaved);
        if self.keeps_records && !(memos.is_empty() && self.outputs.is_empty()) {
            memos.push(Memo::LastEvent(self.last_event));
            self.outputs.extend(serde_json::to_string(&memos).map(Output::Memory));
        }
        std::mem::take(&mut self.outputs)
    }

    /// Takes back one of this session's own [`Output::Memory`] lines, in the order written.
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

    /// Numbers new events from after `last`, where the log got further than the state file.
    pub fn resume_after(&mut self, last: EventId) {
        self.last_event = self.last_event.max(last);
    }

    fn check_order(&self, memo: &mut Memo) -> anyhow::Result<()> {
        let node = memo.nodes_mut().into_iter().map(|node| *node).max();
        ensure!(
            node.is_none_or(|node| (node as usize) < self.graph().len()),
            "an earlier line of the state is missing"
        );
        Ok(())
    }
}

pub fn parse(line: &str) -> anyhow::Result<Vec<Memo>> {
    let memos: Vec<Memo> = serde_json::from_str(line).context("a line of the state cannot be read")?;
    Ok(memos.into_iter().map(format_1::migrated).collect())
}

impl Memo {
    /// Taint and advisories pass to an heir. Approvals were given to one session, and do not.
    fn inherited(mut self, offset: NodeId) -> Option<Self> {
        match self {
            Self::Learnt(fact) => fact.inherited(offset).map(Self::Learnt),
            Self::LastEvent(_) => None,
            _ => {
                self.nodes_mut().into_iter().for_each(|node| *node += offset);
                Some(self)
            }
        }
    }

    /// The nodes that it refers to.
    pub fn nodes_mut(&mut self) -> Vec<&mut NodeId> {
        match self {
            Self::Learnt(fact) => fact.nodes_mut(),
            Self::Call(_, CallMemo { node, .. }) | Self::Source(node, _) => vec![node],
            Self::Secret(Entry::Value(_, known) | Entry::Staged(_, known)) => known.seen_at.iter_mut().collect(),
            _ => Vec::new(),
        }
    }
}
