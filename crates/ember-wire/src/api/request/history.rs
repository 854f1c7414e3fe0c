//! What is remembered of a history between requests: enough to take up again after any message.

use std::collections::HashSet;

use super::envelope::Envelope;
use super::mend::{is_own_message, is_refusal};
use super::places::{Places, Site, fingerprint};
use super::{Anchor, Kind};
use crate::api::message::Contents;
use crate::api::outline::Node;
use crate::api::stand_in::{holds_notice, stand_in_of};
use crate::api::{Conversation, Dialect};
use crate::{Item, Origin};

#[derive(Debug, Default)]
pub struct History {
    /// Where the list starts in the body.
    pub start: usize,
    opening: Conversation,
    pub messages: Vec<Checkpoint>,
    pub places: Places,
    pub marked: Vec<Marked>,
    /// The fingerprint of each item, in order.
    given: Vec<u64>,
    /// How many of the last messages had items that were dropped.
    taken_back: usize,
}

/// A message that holds something which the gate wrote, or the answer to it.
#[derive(Debug)]
pub struct Marked {
    pub message: usize,
    pub stand_ins: Vec<String>,
}

/// The state of the reading after one message.
#[derive(Clone, Debug, Default)]
pub struct Checkpoint {
    pub start: usize,
    pub end: usize,
    pub is_model: bool,
    pub is_system: bool,
    /// The end of the latest block that the model did not write.
    pub position: Anchor,
    /// Stands for the next place that takes an advisory, while the end of the history takes none.
    pub deferred: Option<Anchor>,
    /// The API is in the middle of a turn of its own, and accepts nothing but results.
    takes_only_results: bool,
    pub has_system_role: bool,
    offers_tools: bool,
    conversation: Conversation,
    places: usize,
    given: usize,
}

impl History {
    /// How many messages lie in the first `unchanged` bytes, and where the last of them ends.
    pub fn within(&self, start: usize, unchanged: usize) -> Option<(usize, usize)> {
        let settled = &self.messages[..self.messages.len() - self.taken_back];
        let kept = settled.partition_point(|message| message.end <= unchanged);
        (start == self.start && kept > 0).then(|| (kept, settled[kept - 1].end))
    }

    pub fn opens_with(&self, opening: &Conversation) -> bool {
        self.opening == *opening
    }

    /// Replaces what follows the kept messages, and adds the items that are new to `items`.
    /// Gives the index there at which those of the last message start.
    pub fn extend(
        &mut self,
        dialect: Dialect,
        envelope: &Envelope,
        opening: &Conversation,
        items: &mut Vec<(Item, Anchor)>,
    ) -> usize {
        let settled = self.messages.len() - std::mem::take(&mut self.taken_back);
        self.given.truncate(self.messages[..settled].last().map_or(0, |message| message.given));
        self.messages.truncate(envelope.kept);
        self.marked.truncate(self.marked.partition_point(|marked| marked.message < envelope.kept));
        (self.start, self.opening) = (envelope.history_start, opening.clone());
        let mut state = self
            .messages
            .last()
            .cloned()
            .unwrap_or_else(|| Checkpoint { conversation: opening.clone(), ..Checkpoint::default() });
        self.places.truncate(state.places);
        // A moved `cache_control` makes the last messages differ, though they say the same.
        let before: HashSet<u64> = self.given.drain(state.given..).collect();

        let mut last_message = items.len();
        for message in &envelope.messages {
            last_message = items.len();
            let contents = Contents::of_message(dialect, message, &mut state.conversation);
            self.marked.extend(Marked::of(self.messages.len(), message, &contents));
            if dialect == Dialect::Anthropic {
                self.defer(&mut state, &contents);
            }
            for entry in contents.entries {
                let anchor = self.places.add_entry(&entry.item, entry.targets);
                let fingerprint = fingerprint(state.position, &entry.item, anchor);
                self.given.push(fingerprint);
                items.extend((!before.contains(&fingerprint)).then_some((entry.item, anchor)));
            }
            for block in contents.blocks {
                state.position = state.position.then(block.name);
                self.places.add(state.position, Site::End { message: self.messages.len(), seam: block.seam });
            }
            (state.start, state.is_model, state.is_system) =
                (message.span().start, contents.is_model, contents.is_system);
            state.has_system_role |= contents.is_system;
            state.offers_tools |= contents.offers_tools;
            (state.end, state.places, state.given) = (message.span().end, self.places.len(), self.given.len());
            self.messages.push(state.clone());
        }
        last_message
    }

    /// Nothing may follow the model's own message, nor be added to results that a server tool is waiting for.
    fn defer(&mut self, state: &mut Checkpoint, contents: &Contents) {
        if contents.is_model {
            state.takes_only_results = contents.leaves_server_waiting;
            state.deferred.get_or_insert(state.position.deferred());
        } else if !state.takes_only_results
            && let Some(block) = contents.first_open_block()
            && let Some(anchor) = state.deferred.take()
        {
            self.places.add(anchor, Site::End { message: self.messages.len(), seam: block.seam.clone() });
        }
    }

    /// Items of the last `count` messages were dropped, so those must be read again.
    pub fn take_back(&mut self, count: usize) {
        self.taken_back = count;
    }

    pub fn purpose(&self) -> Option<Kind> {
        self.messages.last()?.conversation.purpose
    }

    pub fn gemini_calls(&self) -> u64 {
        self.messages.last().map_or(0, |message| message.conversation.pairing.calls)
    }

    pub fn is_from_client(&self) -> bool {
        self.messages.last().is_some_and(|message| message.conversation.from_client)
    }

    pub fn offers_tools(&self) -> bool {
        self.messages.last().is_some_and(|message| message.offers_tools)
    }

    pub fn held_bytes(&self) -> usize {
        self.messages.capacity() * size_of::<Checkpoint>()
            + self.given.capacity() * size_of::<u64>()
            + self.places.held_bytes()
    }
}

impl Marked {
    fn of(number: usize, message: &Node, contents: &Contents) -> Option<Self> {
        let mut items = contents.entries.iter().map(|entry| &entry.item);
        let stand_ins: Vec<String> = items.clone().filter_map(stand_in_of).map(str::to_owned).collect();
        let is_ours = |item: &Item| matches!(item, Item::Text { origin: Origin::Model, text } if is_refusal(text) || holds_notice(text));
        (!stand_ins.is_empty() || items.any(is_ours) || is_own_message(message))
            .then_some(Self { message: number, stand_ins })
    }
}
