//! The calls that were withheld, and what the user has approved.

use std::collections::{HashMap, HashSet};

use crate::graph::NodeId;
use crate::operation::Grant;

/// A call that did not run, which the user may yet approve.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Withheld {
    pub node: NodeId,
    pub finding_ids: Vec<String>,
    /// What an approval of it covers.
    pub covers: Vec<Grant>,
    /// It lacks more than a warrant, so a mere "yes" cannot approve it.
    pub is_grave: bool,
}

#[derive(Debug, Default)]
pub struct Approvals {
    withheld: Vec<Withheld>,
    /// For each grant, the latest withheld call that needed it.
    wanted: HashMap<Grant, NodeId>,
    given: HashSet<Grant>,
}

impl Approvals {
    pub(crate) fn withhold(&mut self, call: Withheld) {
        self.wanted.extend(call.covers.iter().map(|grant| (grant.clone(), call.node)));
        // One call may be judged twice, by the proxy and by the hook.
        self.withheld.pop_if(|last| last.finding_ids == call.finding_ids);
        self.withheld.push(call);
    }

    pub(crate) fn give(&mut self, grant: Grant) {
        self.given.insert(grant);
    }

    pub(crate) fn forget(&mut self) {
        self.given.clear();
    }

    pub fn has(&self, grant: &Grant) -> bool {
        self.given.contains(grant)
    }

    pub fn find(&self, finding_id: &str) -> Option<&Withheld> {
        self.withheld.iter().rev().find(|call| call.finding_ids.iter().any(|id| id == finding_id))
    }

    /// The latest call that was withheld for want of this grant.
    pub fn withheld_at(&self, grant: &Grant) -> Option<NodeId> {
        self.wanted.get(grant).copied()
    }

    /// The calls that were withheld after `node`, the latest first.
    pub fn withheld_since(&self, node: NodeId) -> impl Iterator<Item = &Withheld> {
        self.withheld.iter().rev().take_while(move |call| call.node >= node)
    }
}
