//! The gate that a reply passes through: text at once, and no byte of a call before its verdict.
//!
//! [`Stream`] holds frames back and lets them go in order. What an event means is up to the dialect's [`Protocol`].
//! Wherever two clients could read a call differently, it is [`Unreadable`], or the reply is [`Broken`].

mod anthropic;
mod bench;
mod chat;
mod gemini;
mod responses;
mod sse;
mod stream;

use std::fmt;

use bytes::Bytes;

use self::bench::{AnyJudge, Bench, Tally};
use self::stream::Stream;
use super::outline::Node;
use super::{Caller, Dialect, Malformed, Withheld};
use crate::{Call, Item, Unreadable};

/// How many bytes of one reply may be held back, in all.
pub const MAX_HELD_BYTES: usize = 64 << 20;

/// How many calls one reply may make.
pub const MAX_CALLS: usize = 1024;

const BOM: &[u8] = b"\xef\xbb\xbf";

/// Is shown a reply's content, in order.
pub trait Judge {
    /// What shows that a call may run. The gate releases none without.
    type Proof;

    fn call(&mut self, call: Result<&Call, &Unreadable>) -> Ruling<Self::Proof>;

    /// Keeps a call that was denied, and gives the id of its stand-in. With `None` it is refused instead.
    fn keep(&mut self, _withheld: &Withheld) -> Option<String> {
        None
    }

    /// Is told of a reply that a later request may continue, before the client can know its id, and again at its end.
    fn stored(&mut self, _reply: StoredReply<'_>) {}

    /// The model's text, a classifier's verdict, or a server tool's result.
    fn item(&mut self, item: Item);
}

#[must_use]
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ruling<Proof> {
    Release(Proof),
    /// The model is to get this text as the call's result, and go on.
    Deny(String),
    /// This text takes the call's place, which ends the turn.
    Refuse(String),
}

#[derive(Clone, Copy, Debug)]
pub struct StoredReply<'a> {
    pub id: &'a str,
    /// The API keeps the calls that were withheld, and wants a result for each. These are those items, joined by commas.
    pub owed: &'a str,
}

/// Guards one 2xx reply, streamed or not: it tells which from the bytes, as a header could mislead.
pub struct Gate {
    enforces: bool,
    protocol: Box<dyn Protocol>,
    /// A frame that means nothing, and that the client counts as a sign of life.
    keep_alive: &'static str,
    tally: Tally,
    form: Form,
}

enum Form {
    /// Nothing but white space and a byte order mark has come yet.
    Unknown(Vec<u8>),
    Json(Vec<u8>),
    Stream(Stream),
    Ended,
}

#[must_use]
#[derive(Debug, Default)]
pub struct Passed {
    /// For the client. May be empty.
    pub bytes: Bytes,
    /// Given once. An enforcing gate passes nothing after it; an observing one goes on passing, unread.
    pub broken: Option<Broken>,
}

/// Why the rest of a reply cannot be passed on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Broken {
    Unfinished,
    TooLarge,
    /// Our own words. Quotes nothing from the reply.
    Garbled(String),
}

/// One dialect's replies.
trait Protocol: Send + Sync {
    /// Reads a reply that came whole.
    fn whole(&mut self, reply: &Node, bench: &mut Bench) -> Result<(), Broken>;

    /// Reads an event. If it is part of a call, gives a number for `rewrite` to know it by.
    fn event(&mut self, event: &Node, bench: &mut Bench) -> Result<Option<usize>, Broken>;

    /// Reads `[DONE]`.
    fn done(&mut self, _bench: &mut Bench) {}

    /// Whether a call has begun and has no verdict yet.
    fn is_in_call(&self) -> bool;

    /// What to send in place of a frame of a call, if not the frame. Asked only once a call has been withheld.
    fn rewrite(&mut self, number: usize, frame: &[u8]) -> Option<Vec<u8>>;
}

impl Gate {
    pub fn enforcing(dialect: Dialect) -> Self {
        let (protocol, keep_alive): (Box<dyn Protocol>, _) = match dialect {
            Dialect::Anthropic => (Box::<anthropic::Messages>::default(), anthropic::KEEP_ALIVE),
            Dialect::Responses => (Box::<responses::Responses>::default(), responses::KEEP_ALIVE),
            Dialect::Chat => (Box::<chat::Chat>::default(), chat::KEEP_ALIVE),
            // Its calls come whole, so none is ever held.
            Dialect::Gemini => (Box::<gemini::Gemini>::default(), ""),
        };
        Self { enforces: true, protocol, keep_alive, tally: Tally::default(), form: Form::Unknown(Vec::new()) }
    }

    /// Enforces, with the keep-alive that suits this client.
    pub fn enforcing_for(caller: &Caller) -> Self {
        let mut gate = Self::enforcing(caller.dialect);
        if caller.is_claude_code && caller.dialect == Dialect::Anthropic {
            gate.keep_alive = anthropic::CLAUDE_CODE_KEEP_ALIVE;
        }
        gate
    }

    /// Passes each chunk at once, and ignores refusals.
    pub fn observing(dialect: Dialect) -> Self {
        Self { enforces: false, ..Self::enforcing(dialect) }
    }

    /// For the reply to a request with this many [`earlier_calls`](super::Request::earlier_calls).
    pub fn after(mut self, earlier_calls: u64) -> Self {
        self.tally.earlier = earlier_calls;
        self
    }

    pub fn push(&mut self, chunk: Bytes, judge: &mut impl Judge) -> Passed {
        let mut out = Vec::new();
        let outcome = self.read(&chunk, judge, &mut out);
        self.passed(if self.enforces { out.into() } else { chunk }, outcome)
    }

    /// Call when the body has ended, cleanly or not. A JSON reply comes out here, whole.
    pub fn finish(&mut self, judge: &mut impl Judge) -> Passed {
        let mut bench = Bench::new(judge, &mut self.tally);
        let mut out = Vec::new();
        let outcome = match std::mem::replace(&mut self.form, Form::Ended) {
            Form::Unknown(_) => Err(Broken::no_reply()),
            Form::Json(body) => whole(self.protocol.as_mut(), body, &mut bench).map(|body| out = body),
            Form::Stream(mut stream) => stream.finish(self.protocol.as_mut(), &mut bench, &mut out),
            Form::Ended => Ok(()),
        };
        self.passed(if self.enforces { out.into() } else { Bytes::new() }, outcome)
    }

    /// A frame to send now, if a call in a stream is being held.
    pub fn keep_alive(&self) -> Option<Bytes> {
        let holds = self.enforces && matches!(self.form, Form::Stream(_)) && self.protocol.is_in_call();
        holds.then(|| self.keep_alive.into())
    }

    fn read(&mut self, chunk: &[u8], judge: &mut dyn AnyJudge, out: &mut Vec<u8>) -> Result<(), Broken> {
        match &mut self.form {
            Form::Stream(stream) => {
                stream.push(chunk, self.protocol.as_mut(), &mut Bench::new(judge, &mut self.tally), out)
            }
            Form::Unknown(held) | Form::Json(held) if held.len() + chunk.len() > MAX_HELD_BYTES => {
                Err(Broken::TooLarge)
            }
            Form::Json(body) => {
                body.extend_from_slice(chunk);
                Ok(())
            }
            Form::Unknown(start) => {
                // All that came before is blank, unless it is the beginning of the mark.
                let unread = if start.len() < BOM.len() { 0 } else { start.len() };
                start.extend_from_slice(chunk);
                let mark = if start.starts_with(BOM) { BOM.len() } else { 0 };
                match start[unread.max(mark)..].trim_ascii_start().first() {
                    _ if BOM.starts_with(start) => {}
                    None => {}
                    Some(b'{') => self.form = Form::Json(std::mem::take(start)),
                    Some(_) => {
                        let start = std::mem::take(start);
                        self.form = Form::Stream(Stream::default());
                        out.extend_from_slice(&start[..mark]);
                        return self.read(&start[mark..], judge, out);
                    }
                }
                Ok(())
            }
            Form::Ended => Ok(()),
        }
    }

    fn passed(&mut self, bytes: Bytes, outcome: Result<(), Broken>) -> Passed {
        if outcome.is_err() {
            self.form = Form::Ended;
        }
        Passed { bytes, broken: outcome.err() }
    }
}

fn whole(protocol: &mut dyn Protocol, body: Vec<u8>, bench: &mut Bench) -> Result<Vec<u8>, Broken> {
    let reply = Node::parse(body.strip_prefix(BOM).unwrap_or(&body))?;
    protocol.whole(&reply, bench)?;
    let edits = std::mem::take(&mut bench.edits);
    Ok(if edits.is_empty() { body } else { edits.apply(&reply) })
}

impl Broken {
    fn no_reply() -> Self {
        Self::garbled("it is neither a JSON object nor a stream of events")
    }

    fn garbled(reason: &str) -> Self {
        Self::Garbled(reason.to_owned())
    }
}

impl From<Malformed> for Broken {
    fn from(error: Malformed) -> Self {
        Self::Garbled(error.0)
    }
}

impl fmt::Display for Broken {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unfinished => out.write_str("the reply ended inside a tool call"),
            Self::TooLarge => {
                write!(out, "the reply has more than {MAX_CALLS} tool calls or {} MiB to hold", MAX_HELD_BYTES >> 20)
            }
            Self::Garbled(reason) => write!(out, "the reply cannot be read: {reason}"),
        }
    }
}

impl fmt::Debug for Gate {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Gate").field("enforces", &self.enforces).finish_non_exhaustive()
    }
}

impl std::error::Error for Broken {}
