//! All that the engine learns is a [`Fact`], so replaying a session's facts restores it.

use crate::authority::{Prohibition, Prompt, Request, Source, Withheld};
use crate::graph::{Link, Marks, Node, NodeId};
use crate::operation::{Grant, Name};
use crate::passage::{Passage, Term};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fact {
    /// With a name, later calls that touch the same resource share the node.
    Node(Node, Option<String>),
    Edge(NodeId, NodeId, Link),
    Marks(NodeId, Marks),
    /// The user spoke. Their requests follow.
    Prompt(Prompt),
    Request(Request),
    Prohibition(Prohibition),
    /// These values were seen in a source of this kind.
    Names(NodeId, Source, Vec<Name>),
    Passage(Passage),
    /// Terms that first turned up in the arguments of this call, to which no rule objected.
    Used(NodeId, Vec<Term>),
    /// A passage, and not the user, had this call read a credential.
    Compromised(NodeId),
    Withheld(Withheld),
    Approval(Grant),
    /// Part of the session is gone for good, so no earlier warrant can be checked.
    HistoryLost,
}

impl Fact {
    /// The nodes that it refers to.
    pub fn nodes_mut(&mut self) -> Vec<&mut NodeId> {
        match self {
            Self::Edge(from, to, _) => vec![from, to],
            Self::Prompt(Prompt { node, .. })
            | Self::Request(Request { node, .. })
            | Self::Prohibition(Prohibition { node, .. })
            | Self::Passage(Passage { node, .. })
            | Self::Withheld(Withheld { node, .. })
            | Self::Marks(node, _)
            | Self::Names(node, ..)
            | Self::Used(node, _)
            | Self::Compromised(node) => vec![node],
            Self::Node(..) | Self::Approval(_) | Self::HistoryLost => Vec::new(),
        }
    }

    /// The same fact in a session that inherits it: its nodes come after the heir's own, and its events are in
    /// another log, which event 0 stands for. An approval was given to one session, and is not inherited.
    pub fn inherited(mut self, offset: NodeId) -> Option<Self> {
        self.nodes_mut().into_iter().for_each(|node| *node += offset);
        match self {
            Self::Node(node, name) => Some(Self::Node(Node { event: 0, ..node }, name)),
            Self::Approval(_) => None,
            other => Some(other),
        }
    }
}
