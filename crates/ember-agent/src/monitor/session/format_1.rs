//! Reads the memos of the first state format, in which a scorecard decided.
//!
//! Its graph, passages, secrets, withheld calls and approvals carry over. What it kept of prompts were stems, which
//! grant nothing, so those prompts are read again when the client next sends them.

use ember_core::authority::Withheld;
use ember_core::graph::{Link, Node, NodeId};
use ember_core::passage::{Passage, Term, Voice};
use ember_core::{Capability, fact};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::memo::Memo;
use super::stored;
use crate::record::{Grant, by_name};

pub type Unused = IgnoredAny;

#[derive(Clone, Debug, Deserialize)]
pub enum Fact {
    Node(#[serde(with = "stored::Node")] Node, Option<String>),
    Edge(NodeId, NodeId, #[serde(with = "stored::Link")] Link),
    Passage(#[serde(with = "stored::Passage")] Passage),
    Turn(Unused, Unused),
    Contacts(Unused),
    Used(NodeId, Vec<Term>),
    Compromised(NodeId),
}

#[derive(Clone, Debug, Deserialize)]
pub struct Profile {
    #[serde(with = "by_name")]
    capability: Capability,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Held {
    finding_ids: Vec<String>,
    covers: Vec<Grant>,
}

/// The same memo in today's terms. One that has no counterpart only marks the session's age.
pub fn migrated(memo: Memo) -> Memo {
    Memo::Learnt(match memo {
        Memo::Fact(Fact::Node(node, name)) => fact::Fact::Node(node, name),
        Memo::Fact(Fact::Edge(from, to, link)) => fact::Fact::Edge(from, to, link),
        Memo::Fact(Fact::Passage(passage)) if passage.voice >= Voice::Workspace => fact::Fact::Passage(passage),
        Memo::Fact(Fact::Used(call, terms)) => fact::Fact::Used(call, terms),
        Memo::Fact(Fact::Compromised(call)) => fact::Fact::Compromised(call),
        Memo::Fact(_) | Memo::Prompt(_) => return Memo::Format1,
        Memo::Profile(name, profile) => return Memo::Tool(name, profile.capability),
        Memo::Held(Held { finding_ids, covers }) => {
            let covers = covers.iter().map(Into::into).collect();
            fact::Fact::Withheld(Withheld { node: 0, finding_ids, covers, is_grave: false })
        }
        Memo::Approval(grant) => fact::Fact::Approval((&grant).into()),
        current => return current,
    })
}
