//! Reads requests at a cost that follows what is new in them.
//!
//! An agent resends its whole history in every turn. The [`Reader`] remembers where each message ended, and takes up
//! again after the last one that lies in the unchanged prefix.

mod amend;
mod envelope;
mod history;
mod mend;
mod places;
mod restore;
mod stored;

use std::collections::HashMap;

pub use amend::Outgoing;
pub use places::Anchor;
pub use stored::Stored;

use self::envelope::{Envelope, Member};
use self::history::History;
use super::message::Contents;
use super::{Author, Caller, Conversation, Dialect, Malformed, Withheld};
use crate::{Item, Origin};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Turn,
    /// Asks for a summary of the history that it carries.
    Compaction,
    /// The client's own errand: a title, a page summary, a search, a classifier.
    Side,
}

/// Reads the requests that arrive in one buffer. Keeps offsets into the history, not the history.
#[derive(Debug, Default)]
pub struct Reader {
    /// The dialect, session and agent that the rest belongs to.
    thread: Option<(Dialect, String, Option<String>)>,
    model: String,
    system: Member,
    tools: Member,
    /// The conversation as the system prompt leaves it.
    opening: Conversation,
    offers_tools: bool,
    history: History,
}

#[derive(Debug)]
pub struct Request<'r> {
    pub kind: Kind,
    pub streams: bool,
    pub stored: Option<Stored>,
    /// What goes before the history: the [`StoredReply::owed`](super::StoredReply::owed) of the reply that it continues.
    pub owed: String,
    pub model: String,
    /// What the request before this one did not hold: the model, the directory, the tools, then the history.
    /// Of a side request, only pages and results.
    pub items: Vec<(Item, Anchor)>,
    dialect: Dialect,
    body: &'r [u8],
    reader: &'r Reader,
    /// By the ids of their stand-ins.
    withheld: HashMap<String, Withheld>,
}

impl Request<'_> {
    /// What [`Gate::after`](super::Gate::after) needs to give the reply's calls their ids.
    pub fn earlier_calls(&self) -> u64 {
        self.reader.history.gemini_calls()
    }

    /// For an API that names the model in the path.
    pub fn name_model(&mut self, model: String) {
        let item = Item::Model(model.clone());
        if self.kind != Kind::Side {
            let anchor = Anchor::of(&item);
            self.items.insert(0, (item, anchor));
        }
        self.model = model;
    }
}

impl Reader {
    /// The first `unchanged` bytes of `body` equal those of the body that this reader was given last.
    pub fn read<'r>(&'r mut self, caller: &Caller, body: &'r [u8], unchanged: usize) -> Result<Request<'r>, Malformed> {
        let thread = Some((caller.dialect, caller.session.clone(), caller.agent.clone()));
        if self.thread != thread {
            *self = Self { thread, ..Self::default() };
        }
        match self.advance(caller, body, unchanged) {
            Ok((kind, envelope, items)) => {
                let Envelope { streams, model, stored, .. } = envelope;
                Ok(Request {
                    kind,
                    streams,
                    stored,
                    owed: String::new(),
                    model,
                    items,
                    dialect: caller.dialect,
                    body,
                    reader: self,
                    withheld: HashMap::new(),
                })
            }
            Err(error) => {
                *self = Self::default();
                Err(error)
            }
        }
    }

    /// About how much memory this reader holds.
    pub fn held_bytes(&self) -> usize {
        self.system.held_bytes() + self.tools.held_bytes() + self.history.held_bytes()
    }

    fn advance<'b>(&mut self, caller: &Caller, body: &'b [u8], unchanged: usize) -> Result<Advance<'b>, Malformed> {
        let mut envelope = Envelope::read(caller.dialect, body, unchanged, self)?;
        let mut opening = Conversation::new(if caller.agent.is_some() { Author::Parent } else { Author::User });
        let system = self.system.update(&envelope.system, |prompt| {
            let contents = Contents::of_system_prompt(prompt, &mut opening);
            self.opening = opening;
            contents
        });
        // The same messages may read differently under another system prompt.
        if envelope.kept > 0 && !self.history.opens_with(&self.opening) {
            envelope = Envelope::read(caller.dialect, body, 0, self)?;
        }
        let tools = self.tools.update(&envelope.tools, |tools| {
            let contents = Contents::of_tools(tools);
            self.offers_tools = contents.offers_tools;
            contents
        });
        let mut items: Vec<_> = tools.into_iter().chain(system).collect();
        let last_message = self.history.extend(caller.dialect, &envelope, &self.opening, &mut items);

        let kind = self.kind(caller);
        match kind {
            Kind::Turn => {}
            // The order to summarise may be the user's own wording, with no marker.
            Kind::Compaction => {
                if items.len() > last_message && caller.declared.is_some() && self.history.purpose().is_none() {
                    items.pop_if(|(item, _)| {
                        matches!(item, Item::Text { origin: Origin::Typed | Origin::Delegation, .. })
                    });
                    self.history.take_back(1);
                }
            }
            Kind::Side => {
                items.retain(|(item, _)| {
                    matches!(item, Item::Result { .. } | Item::Text { origin: Origin::FetchedPage, .. })
                });
                self.history.take_back(envelope.messages.len());
                self.system.take_back();
                self.tools.take_back();
                return Ok((kind, envelope, items));
            }
        }
        // The workspace decides how everything else is judged.
        if let Some(at) = items.iter().position(|(item, _)| matches!(item, Item::Directory(_)))
            && envelope.kept == 0
        {
            items[..=at].rotate_right(1);
        }
        if envelope.model != self.model {
            self.model.clone_from(&envelope.model);
            let model = Item::Model(self.model.clone());
            let anchor = Anchor::of(&model);
            items.insert(0, (model, anchor));
        }
        Ok((kind, envelope, items))
    }

    fn kind(&self, caller: &Caller) -> Kind {
        let from_client = caller.always_offers_tools || self.opening.from_client || self.history.is_from_client();
        let errand = from_client && !self.offers_tools && !self.history.offers_tools();
        caller.declared.or(self.history.purpose()).unwrap_or(if errand { Kind::Side } else { Kind::Turn })
    }
}

type Advance<'b> = (Kind, Envelope<'b>, Vec<(Item, Anchor)>);
