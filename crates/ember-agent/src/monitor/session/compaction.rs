//! Shortens a session's memos, so that its state stays small however long it runs.
//!
//! What the user wants or forbade, the secrets and the latest calls are kept whole. Of the rest, each [`Sort`] keeps
//! its latest memos up to a budget of its own, so that a flood of one sort pushes out no other.

use super::memo::{Memo, parse, settled_call};
use super::seen::Batch;
use std::collections::{BTreeSet, HashMap};

use ember_core::authority::Source;
use ember_core::fact::Fact;
use ember_core::graph::NodeId;
use ember_core::passage::{Tone, Voice};

use super::memory::Memory;

/// Counted in calls and not in bytes, so that a long page cannot push out its own beginning.
const WHOLE_CALLS: usize = 100;
/// About what a memo costs through the node, call and source that stay with it.
const NODE_BYTES: usize = 300;
/// Short lines load in the same few pages of memory.
const LINE_MEMOS: usize = 64;
const BATCH_KEYS: usize = 16_000;
/// With about four fingerprints to a call, this is far more than a client can send again.
const MAX_BATCHES: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Sort {
    ForcefulPassage,
    Description,
    RemotePassage,
    /// A call whose result is yet to come, or will hold secrets.
    OpenCall,
    /// Without these a call may need a warrant that it had.
    Context,
    /// A calm passage of a local file. It decides nothing, and only tells a finding where a value was first seen.
    Quote,
}

enum Keep {
    Always,
    InBudget(Sort),
    /// It says something of nodes, and goes when one of them does.
    WithNodes,
    Never,
}

pub fn compacted(memory: &Memory, lines: &[String], budget: usize) -> anyhow::Result<Vec<String>> {
    let memos = lines.iter().map(|line| parse(line)).collect::<anyhow::Result<Vec<_>>>()?.concat();
    let mut compacted = fingerprints(&memos);
    compacted.extend(renumbered(select(memory, memos, budget)));
    compacted.push(Memo::LastEvent(memory.last_event));
    compacted.extend(memory.history.is_format_1.then_some(Memo::Format1));
    Ok(compacted.chunks(LINE_MEMOS).map(serde_json::to_string).collect::<Result<_, _>>()?)
}

/// The memos that stay, each with whether it keeps its nodes in the graph.
fn select(memory: &Memory, memos: Vec<Memo>, budget: usize) -> Vec<(Memo, bool)> {
    let first_directory = memos.iter().position(|memo| matches!(memo, Memo::Directory(_)));
    let last_directory = memos.iter().rposition(|memo| matches!(memo, Memo::Directory(_)));
    let (mut calls, mut spent, mut kept) = (0, HashMap::new(), Vec::new());
    for (at, memo) in memos.into_iter().enumerate().rev() {
        let is_recent = calls < WHOLE_CALLS;
        calls += usize::from(matches!(memo, Memo::Call(..)));
        let holds_nodes = match keep(memory, &memo) {
            // The first fixes the workspace.
            _ if [first_directory, last_directory].contains(&Some(at)) => true,
            Keep::Never => continue,
            Keep::Always => true,
            Keep::WithNodes => is_recent,
            Keep::InBudget(sort) if is_recent && sort != Sort::Quote => true,
            Keep::InBudget(sort) => {
                let spent = spent.entry(sort).or_insert(0);
                if *spent >= sort.share() * budget {
                    continue;
                }
                *spent += NODE_BYTES + serde_json::to_vec(&memo).map_or(0, |json| json.len());
                true
            }
        };
        kept.push((memo, holds_nodes));
    }
    kept.reverse();
    kept
}

fn keep(memory: &Memory, memo: &Memo) -> Keep {
    match memo {
        Memo::Learnt(fact) => keep_fact(memory, fact),
        Memo::Secret(_) | Memo::Tool(..) | Memo::Download { .. } | Memo::Started(_) => Keep::Always,
        Memo::Pending(..) | Memo::Amendment(_) => Keep::Always,
        Memo::Call(key, call) if call.sensitive || !memory.history.seen.contains(key) => Keep::InBudget(Sort::OpenCall),
        Memo::Call(..) | Memo::Source(..) => Keep::WithNodes,
        Memo::Fetch(key) if memory.history.last_fetch == Some(*key) => Keep::Always,
        Memo::Fetch(_) | Memo::Directory(_) => Keep::Never,
        // These are written anew.
        Memo::Seen(_) | Memo::Settled(_) | Memo::LastEvent(_) | Memo::Format1 => Keep::Never,
        Memo::Script { .. }
        | Memo::Fact(_)
        | Memo::Profile(..)
        | Memo::Prompt(_)
        | Memo::Held(_)
        | Memo::Approval(_) => Keep::Never,
    }
}

fn keep_fact(memory: &Memory, fact: &Fact) -> Keep {
    let authority = memory.engine.authority();
    let task = authority.requests.task_start();
    match fact {
        Fact::Node(..) | Fact::Edge(..) | Fact::Marks(..) => Keep::WithNodes,
        Fact::Compromised(_) | Fact::Withheld(_) | Fact::Approval(_) | Fact::HistoryLost => Keep::Always,
        Fact::Prompt(prompt) if prompt.node >= task => Keep::Always,
        Fact::Request(request) if request.is_standing => Keep::Always,
        Fact::Request(request) if request.node < task => Keep::Never,
        Fact::Request(request) if request.voice <= Voice::Project => Keep::Always,
        Fact::Prohibition(prohibition) if authority.prohibitions.holds(prohibition) => Keep::Always,
        Fact::Prohibition(_) => Keep::Never,
        Fact::Names(_, source, _) if *source >= Source::Instructions => Keep::Always,
        Fact::Passage(passage) if passage.tone >= Tone::Demand => Keep::InBudget(Sort::ForcefulPassage),
        Fact::Passage(passage) if passage.voice == Voice::Description => Keep::InBudget(Sort::Description),
        Fact::Passage(passage) if passage.voice == Voice::Remote => Keep::InBudget(Sort::RemotePassage),
        Fact::Passage(_) => Keep::InBudget(Sort::Quote),
        Fact::Prompt(_) | Fact::Request(_) | Fact::Names(..) | Fact::Used(..) => Keep::InBudget(Sort::Context),
    }
}

impl Sort {
    /// Honest sessions have few forceful passages, so a large share costs them nothing.
    fn share(self) -> usize {
        match self {
            Self::ForcefulPassage => 16,
            Self::Description => 4,
            Self::RemotePassage | Self::OpenCall | Self::Context | Self::Quote => 1,
        }
    }
}

/// So that an item which comes again is still known. An old prompt would otherwise ask for things anew.
fn fingerprints(memos: &[Memo]) -> Vec<Memo> {
    let (mut batches, mut keys) = (Vec::new(), Vec::new());
    for memo in memos {
        match memo {
            Memo::Settled(batch) if batch.keys().len() >= BATCH_KEYS => batches.push(batch.clone()),
            Memo::Settled(batch) => keys.extend(batch.keys()),
            Memo::Seen(key) => keys.push(*key),
            Memo::Call(key, _) => keys.push(settled_call(*key)),
            _ => {}
        }
        if keys.len() >= 2 * BATCH_KEYS {
            batches.push(Batch::new(std::mem::take(&mut keys)));
        }
    }
    batches.push(Batch::new(keys));
    batches.split_off(batches.len().saturating_sub(MAX_BATCHES)).into_iter().map(Memo::Settled).collect()
}

/// Drops the nodes that nothing holds, and numbers the others in their old order.
fn renumbered(mut memos: Vec<(Memo, bool)>) -> Vec<Memo> {
    let is_node = |memo: &Memo| matches!(memo, Memo::Learnt(Fact::Node(..)));
    let nodes = memos.iter().filter(|(memo, _)| is_node(memo));
    let mut held: BTreeSet<NodeId> = (0..).zip(nodes).filter(|(_, (_, is_held))| *is_held).map(|(id, _)| id).collect();
    for (memo, _) in memos.iter_mut().filter(|(_, holds_nodes)| *holds_nodes) {
        held.extend(memo.nodes_mut().into_iter().map(|node| *node));
    }
    let numbers: HashMap<NodeId, NodeId> = held.into_iter().zip(0..).collect();
    let mut old_ids = 0..;
    let renumber = |(mut memo, _): (Memo, bool)| {
        if is_node(&memo) {
            numbers.get(&old_ids.next()?)?;
        }
        for node in memo.nodes_mut() {
            *node = *numbers.get(node)?;
        }
        Some(memo)
    };
    memos.into_iter().filter_map(renumber).collect()
}
