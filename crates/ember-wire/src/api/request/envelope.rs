//! The top level of a request. Its members may come in any order, and those seen before are not parsed again.

use std::collections::HashSet;

use super::places::{Places, fingerprint};
use super::{Anchor, Reader, Stored};
use crate::Item;
use crate::api::Dialect;
use crate::api::message::Contents;
use crate::api::outline::{Cursor, Malformed, Node, refuse_repeats};

pub struct Envelope<'b> {
    pub model: String,
    pub streams: bool,
    pub stored: Option<Stored>,
    pub system: Found<'b>,
    pub tools: Found<'b>,
    /// Where the history's value starts.
    pub history_start: usize,
    /// How many messages lie in the unchanged prefix.
    pub kept: usize,
    /// The messages after those.
    pub messages: Vec<Node<'b>>,
}

pub enum Found<'b> {
    /// The same bytes as last time, now at this offset.
    Same(usize),
    New(Node<'b>),
}

impl<'b> Envelope<'b> {
    pub fn read(dialect: Dialect, body: &'b [u8], unchanged: usize, reader: &Reader) -> Result<Self, Malformed> {
        let absent = || Node::parse(b"null").map(Found::New);
        let mut envelope = Self {
            model: String::new(),
            streams: false,
            stored: None,
            system: absent()?,
            tools: absent()?,
            history_start: 0,
            kept: 0,
            messages: Vec::new(),
        };
        let mut cursor = Cursor::new(body, 0);
        cursor.expect(b'{')?;
        let mut keys = Vec::new();
        while let Some(key) = cursor.next_key(keys.is_empty())? {
            match key.as_ref() {
                "model" => envelope.model = cursor.skip()?.text().into_owned(),
                "stream" => envelope.streams = cursor.skip()?.is_true(),
                key @ ("thread" | "conversation" | "previous_response_id") => {
                    envelope.stored = Stored::read(dialect, key, &cursor.outline()?).or(envelope.stored.take());
                }
                "tools" => envelope.tools = reader.tools.find(&mut cursor)?,
                "functions" if matches!(&envelope.tools, Found::New(tools) if tools.is_null()) => {
                    envelope.tools = reader.tools.find(&mut cursor)?;
                }
                key if dialect.system_keys().contains(&key) => envelope.system = reader.system.find(&mut cursor)?,
                key if key == dialect.history_key() => {
                    envelope.read_history(dialect, &mut cursor, unchanged, reader)?
                }
                _ => drop(cursor.skip()?),
            }
            keys.push((key, ()));
        }
        cursor.end()?;
        refuse_repeats(&keys, 0)?;
        // A Responses request may only refer to a stored prompt or an earlier response.
        if envelope.history_start == 0 && dialect != Dialect::Responses {
            return Err(Malformed(format!("it has no `{}`", dialect.history_key())));
        }
        Ok(envelope)
    }

    fn read_history(
        &mut self,
        dialect: Dialect,
        cursor: &mut Cursor<'b>,
        unchanged: usize,
        reader: &Reader,
    ) -> Result<(), Malformed> {
        let key = dialect.history_key();
        let is_prompt = cursor.rest().starts_with(b"\"") && dialect == Dialect::Responses;
        (self.history_start, self.kept) = (cursor.at, 0);
        if is_prompt {
            self.messages.push(cursor.skip()?);
            return Ok(());
        }
        if !cursor.eat(b'[') {
            return Err(Malformed(format!("its `{key}` is not a list")));
        }
        if let Some((kept, end)) = reader.history.within(self.history_start, unchanged) {
            (self.kept, cursor.at) = (kept, end);
        }
        while cursor.has_next(b']', self.kept + self.messages.len() == 0)? {
            let message = cursor.outline()?;
            if !message.is_object() {
                return Err(Malformed(format!(
                    "entry {} of its `{key}` is not an object",
                    self.kept + self.messages.len()
                )));
            }
            self.messages.push(message);
        }
        Ok(())
    }
}

/// The system prompt or the tools. These may follow the history, where they move in every turn.
#[derive(Debug, Default)]
pub struct Member {
    copy: Vec<u8>,
    /// Where the value was when `places` were noted, and where it is now.
    noted_at: usize,
    start: usize,
    pub places: Places,
    given: HashSet<u64>,
    /// The current request changed the value.
    is_new: bool,
}

impl Member {
    fn find<'b>(&self, cursor: &mut Cursor<'b>) -> Result<Found<'b>, Malformed> {
        // A string, a list or an object ends itself, so a match is the whole value.
        if matches!(self.copy.first(), Some(b'"' | b'[' | b'{')) && cursor.rest().starts_with(&self.copy) {
            let start = cursor.at;
            cursor.at += self.copy.len();
            return Ok(Found::Same(start));
        }
        cursor.outline().map(Found::New)
    }

    /// Gives the items that the last value did not have.
    pub fn update(&mut self, found: &Found, read: impl FnOnce(&Node) -> Contents) -> Vec<(Item, Anchor)> {
        let value = match found {
            Found::New(value) => value,
            Found::Same(start) => {
                (self.start, self.is_new) = (*start, false);
                return Vec::new();
            }
        };
        let start = value.span().start;
        let fresh = Self { copy: value.raw.to_vec(), noted_at: start, start, is_new: true, ..Self::default() };
        let before = std::mem::replace(self, fresh).given;
        let mut items = Vec::new();
        for entry in read(value).entries {
            let anchor = self.places.add_entry(&entry.item, entry.targets);
            let fingerprint = fingerprint(anchor, &entry.item, anchor);
            self.given.insert(fingerprint);
            items.extend((!before.contains(&fingerprint)).then_some((entry.item, anchor)));
        }
        items
    }

    /// The items of the current request were dropped, and must be given again.
    pub fn take_back(&mut self) {
        if self.is_new {
            self.copy.clear();
            self.given.clear();
        }
    }

    /// Turns an offset in `places` into one in the current body.
    pub fn moved(&self, offset: usize) -> usize {
        offset - self.noted_at + self.start
    }

    pub fn held_bytes(&self) -> usize {
        self.copy.capacity() + self.places.held_bytes() + self.given.capacity() * size_of::<u64>()
    }
}
