//! The lines of a session's state file.

use anyhow::Context;
use ember_core::fact::Fact;
use ember_core::graph::NodeId;
use ember_core::operation::Name;
use ember_core::passage::{Standing, Term, Voice};
use ember_core::{Capability, EventId};
use ember_inspect::secret::Entry;
use serde::{Deserialize, Serialize};

use super::seen::Batch;
use super::{Amendment, format_1, stored};
use crate::record::{Grant, by_name};

/// All that one visit learnt. It is stored as one line, so that a crash keeps all or none of it.
#[derive(Debug)]
pub struct Memos(pub(super) Vec<Memo>);

impl Memos {
    /// Holds no newline.
    pub fn to_line(&self) -> String {
        serde_json::to_string(&self.0).expect("memos hold only strings and numbers")
    }
}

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

pub fn parse(line: &str) -> anyhow::Result<Vec<Memo>> {
    let memos: Vec<Memo> = serde_json::from_str(line).context("a line of the state cannot be read")?;
    Ok(memos.into_iter().map(format_1::migrated).collect())
}

impl Memo {
    /// Taint and advisories pass to an heir. Approvals were given to one session, and do not.
    pub fn inherited(mut self, offset: NodeId) -> Option<Self> {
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
