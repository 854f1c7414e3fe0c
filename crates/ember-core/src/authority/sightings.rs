//! Where each value was seen, which says whether it is a known target.

use crate::graph::NodeId;
use crate::keyed::KeyedMap;
use crate::operation::{Kind, Name, Target};

/// Past this many names, those that only strangers gave are forgotten. That can only make a target unknown.
const MAX_NAMES: usize = 100_000;

/// The kinds of place that a value comes from, the least trusted first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    /// Prose in a stranger's result, a tool's description, or a text with a flagged passage.
    Stranger,
    /// A workspace file, a skill, or the output of a local command.
    Workspace,
    /// A page that the user pointed to.
    Pointed,
    /// A field of its own in a service's result.
    Field,
    /// The project's instruction files.
    Instructions,
    /// The session made it, or used it in a warranted call of the same kind.
    Session,
    /// The project and machine as the session found them, or public knowledge.
    Project,
    User,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sighting {
    pub source: Source,
    /// The first text of that kind to hold it. Public knowledge has none.
    pub node: Option<NodeId>,
}

#[derive(Debug, Default)]
pub struct Sightings {
    best: KeyedMap<Name, Sighting>,
}

impl Sightings {
    pub(crate) fn add(&mut self, node: NodeId, source: Source, names: &[Name]) {
        if self.best.len() >= MAX_NAMES && source < Source::Instructions {
            self.best.retain(|_, sighting| sighting.source >= Source::Instructions);
        }
        for &name in names {
            if self.is_news(name, source) {
                self.best.insert(name, Sighting { source, node: Some(node) });
            }
        }
    }

    pub(crate) fn forget_precedents(&mut self) {
        self.best.retain(|_, sighting| sighting.source != Source::Session);
    }

    /// Whether seeing `name` in `source` would change anything.
    pub fn is_news(&self, name: Name, source: Source) -> bool {
        self.source_of(name) < Some(source)
    }

    pub fn source_of(&self, name: Name) -> Option<Source> {
        self.best.get(&name).map(|sighting| sighting.source)
    }

    /// The most trusted place in which any name of the target was seen.
    pub fn of(&self, target: &Target, kind: Kind) -> Option<Sighting> {
        let own_precedent = target.names.first().map(|&name| precedent(name, kind));
        let seen = target.names.iter().copied().chain(own_precedent).filter_map(|name| self.best.get(&name).copied());
        let public = target.is_public.then_some(Sighting { source: Source::Project, node: None });
        seen.chain(public).max_by_key(|sighting| sighting.source)
    }
}

/// The name under which a warranted use of `name` is remembered, for operations of that kind alone.
pub(crate) fn precedent(name: Name, kind: Kind) -> Name {
    name.rotate_left(1) ^ kind as Name
}

impl Source {
    pub fn described(self) -> &'static str {
        match self {
            Self::Stranger => "untrusted text",
            Self::Workspace => "a workspace file or a command's output",
            Self::Pointed => "a page that the user pointed to",
            Self::Field => "a field of a service's result",
            Self::Instructions => "the project's instructions",
            Self::Session => "the session's own earlier work",
            Self::Project => "the settings, the project, the machine or public knowledge",
            Self::User => "the user",
        }
    }
}
