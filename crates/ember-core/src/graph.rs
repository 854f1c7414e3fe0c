//! The session's data-flow graph.
//!
//! A call and its result are one node. A file, a page or a credential is a node of its own, shared by
//! every call that touches it, so a loop on disk is a cycle. Turn order is not an edge: it would make
//! every session one long path.

use std::collections::HashMap;

use crate::{Capabilities, EventId, Zone};

pub type NodeId = u32;

#[derive(Clone, Debug, Default)]
pub struct Graph {
    nodes: Vec<Node>,
    incoming: Vec<Vec<Edge>>,
    outgoing: Vec<Vec<Edge>>,
    marks: HashMap<NodeId, Marks>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Node {
    pub role: Role,
    /// The event that brought the node into the session.
    pub event: EventId,
    /// For a call, the zone of what it returns.
    pub zone: Zone,
    /// For a call, what it does. Empty otherwise.
    pub capabilities: Capabilities,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A text that arrived by no call: a prompt, an attachment, a tool description.
    Text,
    Call,
    /// A file, a credential store, or a host that was read from.
    Resource,
    /// Where a call sends to. `UserInput` if the user named or trusts it, else `UntrustedToolOutput`.
    Destination,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    /// The node at the other end.
    pub node: NodeId,
    pub link: Link,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    /// Resource to call, call to resource or destination, or call to a later call that carries a secret it returned.
    Data,
    /// From the prompt, or the call or resource holding the passage, that asked for a call.
    Asked,
}

/// What the rules found of a call's authority.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Marks {
    pub unknown_target: bool,
    pub dictated: bool,
    pub unwarranted: bool,
}

/// A file, host or store that a call reads, writes or sends to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Touch {
    pub name: String,
    pub zone: Zone,
    pub flow: Flow,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    Reads,
    Writes,
    Sends,
}

impl Graph {
    pub fn add(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        self.incoming.push(Vec::new());
        self.outgoing.push(Vec::new());
        (self.nodes.len() - 1) as NodeId
    }

    pub fn connect(&mut self, from: NodeId, to: NodeId, link: Link) {
        self.outgoing[from as usize].push(Edge { node: to, link });
        self.incoming[to as usize].push(Edge { node: from, link });
    }

    pub fn mark(&mut self, call: NodeId, marks: Marks) {
        self.marks.insert(call, marks);
    }

    pub fn marks(&self, call: NodeId) -> Marks {
        self.marks.get(&call).copied().unwrap_or_default()
    }

    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id as usize]
    }

    /// Oldest first. A much-used file has thousands, so walks take only the last few.
    pub fn incoming(&self, id: NodeId) -> &[Edge] {
        &self.incoming[id as usize]
    }

    /// Oldest first.
    pub fn outgoing(&self, id: NodeId) -> &[Edge] {
        &self.outgoing[id as usize]
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }
}
