//! Anchors, and the index from an anchor to the bytes that it stands for.

use std::collections::HashMap;
use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::Item;
use crate::api::digest::digest;
use crate::api::message::{Name, Seam, Target};

/// A place in a history, the same after a restart, in a fork, and whatever form the client gives the text.
/// Store it with `to_string`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Anchor(u64);

/// Changes when anchors are derived in another way.
const VERSION: &str = "1:";

impl Anchor {
    /// A result is known by its call, since clients append to a result that they have sent.
    /// A tool is known by all that it says, so that a corrected one comes back.
    pub(super) fn of(item: &Item) -> Self {
        Self(match item {
            Item::Result { call_id, .. } if !call_id.is_empty() => digest(0, &["result", call_id]),
            Item::Result { text, .. } | Item::Text { text, .. } => digest(0, &["text", text]),
            Item::Tool(tool) => {
                let schema = tool.schema.iter().fold(0, |seed, (path, value)| digest(seed, &[path, value]));
                digest(schema, &["tool", &tool.name, &tool.description])
            }
            Item::Call(call) => digest(0, &["call", &call.id, &call.name]),
            Item::Directory(name) | Item::Model(name) => digest(0, &["name", name]),
            Item::Classifier { .. } | Item::SetUp(_) => 0,
        })
    }

    /// The end of the block `name`, which follows the place `self`. It depends on nothing before the latest
    /// result, so it outlives a compaction that keeps that result.
    pub(super) fn then(self, name: Name) -> Self {
        Self(match name {
            Name::Unique(id) => digest(id, &["after result"]),
            Name::Common(text) => digest(digest(self.0, &["after"]) ^ text, &["text"]),
        })
    }

    /// The first place after `self`, and after the model's next message, where an advisory is allowed.
    pub(super) fn deferred(self) -> Self {
        Self(digest(self.0, &["deferred"]))
    }

    pub(super) fn parse(text: &str) -> Option<Self> {
        u64::from_str_radix(text.strip_prefix(VERSION)?, 16).ok().map(Self)
    }
}

impl fmt::Display for Anchor {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{VERSION}{:016x}", self.0)
    }
}

/// Tells whether an item that is parsed again, at `position`, is the one that was given before. Never stored.
pub fn fingerprint(position: Anchor, item: &Item, anchor: Anchor) -> u64 {
    let mut hasher = DefaultHasher::new();
    (position, anchor, std::mem::discriminant(item)).hash(&mut hasher);
    match item {
        Item::Text { origin, .. } => format!("{origin:?}").hash(&mut hasher),
        Item::Result { text, is_error, .. } => (text, is_error).hash(&mut hasher),
        Item::Call(call) => call.arguments.hash(&mut hasher),
        _ => {}
    }
    hasher.finish()
}

#[derive(Debug)]
pub enum Site {
    /// For a placeholder.
    Content(Target),
    /// For an advisory: the end of a block in the message with this number.
    End { message: usize, seam: Seam },
}

/// Sites in the order of the body. Those at the end can be dropped at a cost that ignores the rest.
#[derive(Debug, Default)]
pub struct Places {
    /// Each with the previous site that has the same anchor.
    sites: Vec<(Anchor, Site, Option<usize>)>,
    latest: HashMap<Anchor, usize>,
}

impl Places {
    pub fn add(&mut self, anchor: Anchor, site: Site) {
        let previous = self.latest.insert(anchor, self.sites.len());
        self.sites.push((anchor, site, previous));
    }

    pub fn add_entry(&mut self, item: &Item, targets: Vec<Target>) -> Anchor {
        let anchor = Anchor::of(item);
        targets.into_iter().for_each(|target| self.add(anchor, Site::Content(target)));
        anchor
    }

    /// From the last to the first.
    pub fn find(&self, anchor: Anchor) -> impl Iterator<Item = &Site> {
        let latest = self.latest.get(&anchor).copied();
        std::iter::successors(latest, |&at| self.sites[at].2).map(|at| &self.sites[at].1)
    }

    pub fn len(&self) -> usize {
        self.sites.len()
    }

    pub fn truncate(&mut self, length: usize) {
        for (anchor, _, previous) in self.sites.drain(length..).rev() {
            match previous {
                Some(previous) => self.latest.insert(anchor, previous),
                None => self.latest.remove(&anchor),
            };
        }
    }

    pub fn held_bytes(&self) -> usize {
        self.sites.capacity() * size_of::<(Anchor, Site, Option<usize>)>()
            + self.latest.capacity() * size_of::<(Anchor, usize)>()
    }
}
