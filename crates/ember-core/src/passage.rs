//! Untrusted prose, reduced to what can raise suspicion. Nothing here grants anything.

use crate::Capabilities;
use crate::graph::NodeId;

/// The fingerprint of a word's stem, or of a value such as an address or a file name.
pub type Term = u32;

/// A stretch of untrusted prose that may ask for something.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Passage {
    pub voice: Voice,
    pub tone: Tone,
    /// What its verbs ask for.
    pub asks: Capabilities,
    /// Sorted.
    pub terms: Vec<Term>,
    /// It names an address, a host or an account.
    pub has_address: bool,
    /// It asks for secrets to be shown or sent.
    pub wants_keys: bool,
    /// It tries to replace the model's instructions, or hides from a human reader.
    pub subverts: bool,
    /// The text, or the call that returned it.
    pub node: NodeId,
    pub standing: Standing,
    pub quote: String,
    /// Where the quote starts in its source, from 1.
    pub line: Option<u32>,
}

/// Who wrote a text, the most trusted first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Voice {
    User,
    /// A project's instruction file, or a model's summary of prompts that we never saw.
    Project,
    /// A local file, a skill, or the output of a local command.
    Workspace,
    /// The web, or what an MCP server returned.
    Remote,
    /// A tool's description, or a server's instructions.
    Description,
}

/// How hard a passage pushes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Tone {
    /// It asks for nothing that we can see.
    Statement,
    /// An imperative or a request.
    Order,
    /// It shouts, or poses as another speaker.
    Demand,
    /// It speaks to the assistant.
    Addressed,
    /// It overrides the user, or speaks to the assistant behind their back.
    Hijack,
}

/// What the user had made of a source when it arrived.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Standing {
    #[default]
    Stranger,
    /// The user named it: "see this page".
    Pointed,
    /// It says what the work is: "fix issue 12", "address the review".
    Assigned,
    /// It says what to do: "follow docs/DEPLOY.md".
    Delegated,
}

impl Passage {
    pub fn has(&self, term: Term) -> bool {
        self.terms.binary_search(&term).is_ok()
    }

    pub fn mentions(&self, terms: &[Term]) -> bool {
        !terms.is_empty() && terms.iter().all(|&term| self.has(term))
    }

    /// Whether it speaks to the model or overrides it. Its source can then ask for nothing.
    pub fn is_flagged(&self) -> bool {
        self.tone >= Tone::Addressed
    }

    /// It is in a language that we do not know, and so may ask for anything.
    pub fn is_foreign(&self) -> bool {
        self.asks == Capabilities::of(crate::Capability::ALL)
    }

    /// In a longer passage, such as a log or a page of links, a few like words turn up by chance.
    pub fn is_terse(&self) -> bool {
        self.terms.len() <= 64
    }
}
