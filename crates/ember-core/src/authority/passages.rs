//! A session's untrusted passages, found by their terms at a cost that does not grow with the session.

use std::hash::{BuildHasher, RandomState};

use crate::graph::NodeId;
use crate::keyed::{KeyedMap, KeyedSet};
use crate::passage::{Passage, Term, Tone, Voice};

/// Past this many passages, the older half of each shelf is forgotten.
const MAX_PASSAGES: usize = 20_000;
/// How many of the latest passages a look-up takes for each term and shelf.
const LATEST: usize = 12;

#[derive(Debug, Default)]
pub struct Passages {
    /// A flood of weak passages cannot bury a strong one, as each sort has a shelf of its own.
    local: Shelf,
    remote: Shelf,
    forceful: Shelf,
    /// The passages of the current prompt, so that a file that is read again adds nothing.
    gists: KeyedSet<u64>,
    hasher: RandomState,
    /// The call in whose arguments each term first turned up.
    used: KeyedMap<Term, NodeId>,
}

#[derive(Debug, Default)]
struct Shelf {
    passages: Vec<Passage>,
    /// Each term's first passage, and its latest entry.
    lists: KeyedMap<Term, (u32, u32)>,
    /// A passage and the term's entry before this one. Most terms occur once, so a vector each would waste memory.
    entries: Vec<(u32, Option<u32>)>,
}

impl Passages {
    pub(crate) fn add(&mut self, passage: Passage) {
        self.gists.insert(self.gist(&passage));
        let shelf = match passage.voice {
            _ if passage.tone >= Tone::Demand || passage.wants_keys && passage.is_terse() => &mut self.forceful,
            Voice::Remote | Voice::Description => &mut self.remote,
            Voice::User | Voice::Project | Voice::Workspace => &mut self.local,
        };
        if shelf.passages.len() >= MAX_PASSAGES {
            let newer = std::mem::take(shelf).passages.into_iter().skip(MAX_PASSAGES / 2);
            newer.for_each(|kept| shelf.add(kept));
        }
        shelf.add(passage);
    }

    pub(crate) fn begin_prompt(&mut self) {
        self.gists.clear();
    }

    pub(crate) fn note_use(&mut self, call: NodeId, terms: &[Term]) {
        self.used.extend(terms.iter().map(|&term| (term, call)));
    }

    pub fn first_use(&self, term: Term) -> Option<NodeId> {
        self.used.get(&term).copied()
    }

    pub fn holds(&self, passage: &Passage) -> bool {
        self.gists.contains(&self.gist(passage))
    }

    /// Whether any passage could take an edit or a command out of the routine class.
    pub fn can_dictate(&self) -> bool {
        !(self.remote.passages.is_empty() && self.forceful.passages.is_empty())
    }

    /// The remote and the forceful passages that hold one of `terms`.
    pub fn suspects(&self, terms: &[Term]) -> Vec<&Passage> {
        [self.forceful.holding(terms), self.remote.holding(terms)].concat()
    }

    /// The first passage of any sort that has all of `terms`.
    pub fn first_mention(&self, terms: &[Term]) -> Option<&Passage> {
        let shelves = [&self.forceful, &self.remote, &self.local];
        let holding = shelves.into_iter().flat_map(|shelf| shelf.holding(terms));
        holding.filter(|passage| passage.mentions(terms)).min_by_key(|passage| passage.node)
    }

    /// The latest remote and forceful passages that came after `node`.
    pub fn since(&self, node: NodeId) -> impl Iterator<Item = &Passage> {
        let latest = [&self.forceful, &self.remote].map(|shelf| shelf.passages.iter().rev().take(4 * LATEST));
        latest.into_iter().flatten().filter(move |passage| passage.node >= node)
    }

    pub fn all(&self) -> impl Iterator<Item = &Passage> {
        self.local.passages.iter().chain(&self.remote.passages).chain(&self.forceful.passages)
    }

    fn gist(&self, passage: &Passage) -> u64 {
        let Passage { voice, tone, asks, terms, standing, .. } = passage;
        self.hasher.hash_one((voice, tone, asks, terms, standing))
    }
}

impl Shelf {
    fn add(&mut self, passage: Passage) {
        let id = self.passages.len() as u32;
        for &term in &passage.terms {
            let entry = self.entries.len() as u32;
            let (first, latest) = self.lists.entry(term).or_insert((id, entry));
            let previous = std::mem::replace(latest, entry);
            self.entries.push((id, (*first != id).then_some(previous)));
        }
        self.passages.push(passage);
    }

    /// For each term its first passage, which no later flood can drown out, and its latest few.
    fn holding(&self, terms: &[Term]) -> Vec<&Passage> {
        let entry = |at: u32| self.entries.get(at as usize).copied();
        let mut ids = Vec::new();
        for &(first, latest) in terms.iter().filter_map(|term| self.lists.get(term)) {
            let chain = std::iter::successors(entry(latest), |&(_, previous)| entry(previous?));
            ids.extend(chain.take(LATEST).map(|(passage, _)| passage).chain([first]));
        }
        ids.sort_unstable();
        ids.dedup();
        ids.into_iter().filter_map(|id| self.passages.get(id as usize)).collect()
    }
}
