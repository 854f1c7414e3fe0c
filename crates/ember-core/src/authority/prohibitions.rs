//! What the user or their instruction files forbade. It holds until the user asks for that very thing.

use super::Request;
use crate::Capabilities;
use crate::graph::NodeId;
use crate::operation::{Kind, Name, Operation};

/// "Never force push", "do not touch the production database".
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Prohibition {
    pub node: NodeId,
    /// What a general verb such as "touch" or "delete" covers. Empty if the verb is one of the words.
    pub verbs: Capabilities,
    /// An operation is forbidden if all of these describe it.
    pub words: Vec<Name>,
    pub quote: String,
}

#[derive(Debug, Default)]
pub struct Prohibitions {
    standing: Vec<Prohibition>,
}

impl Prohibitions {
    pub(crate) fn add(&mut self, prohibition: Prohibition) {
        self.standing.retain(|it| (it.verbs, &it.words) != (prohibition.verbs, &prohibition.words));
        self.standing.push(prohibition);
    }

    /// A later prompt that asks for the forbidden thing in the same words lifts the prohibition.
    pub(crate) fn lift(&mut self, request: &Request) {
        self.standing.retain(|it| {
            let has_verb = !request.verbs.is_empty() && (it.verbs.is_empty() || request.verbs.intersects(it.verbs));
            let has_words = it.words.iter().all(|&word| request.has_any(&[word]));
            !(request.node > it.node && has_verb && has_words)
        });
    }

    pub fn is_empty(&self) -> bool {
        self.standing.is_empty()
    }

    pub fn holds(&self, prohibition: &Prohibition) -> bool {
        self.standing.contains(prohibition)
    }

    pub fn against(&self, operation: &Operation) -> Option<&Prohibition> {
        self.standing.iter().filter(|_| operation.kind != Kind::Look).find(|it| {
            let has_verb = it.verbs.is_empty() || it.verbs.has(operation.capability);
            has_verb && it.words.iter().all(|word| operation.words.contains(word))
        })
    }
}
