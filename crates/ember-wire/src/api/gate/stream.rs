//! Holds a stream's frames from the start of a call until every open call has its verdict.
//!
//! Frames never overtake each other: clients number blocks by the order in which they start.

use super::bench::Bench;
use super::sse::{Frame, Framer};
use super::{Broken, MAX_HELD_BYTES, Protocol};
use crate::api::outline::Node;

#[derive(Default)]
pub struct Stream {
    framer: Framer,
    queue: Queue,
}

#[derive(Default)]
struct Queue {
    bytes: Vec<u8>,
    /// Each frame's length and, if it is part of a call, the protocol's number for it.
    frames: Vec<(usize, Option<usize>)>,
    /// All that this reply has had held.
    total: usize,
    naming: Option<Naming>,
    has_event: bool,
}

/// How a frame's `event:` line relates to its data.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Naming {
    ByType,
    Generic,
    Absent,
}

impl Stream {
    pub fn push(&mut self, chunk: &[u8], protocol: &mut dyn Protocol, bench: &mut Bench, out: &mut Vec<u8>) -> Outcome {
        self.framer.push(chunk);
        while let Some(frame) = self.framer.next() {
            self.queue.pass(frame, protocol, bench, out)?;
        }
        if self.queue.total + self.framer.pending() > MAX_HELD_BYTES { Err(Broken::TooLarge) } else { Ok(()) }
    }

    pub fn finish(&mut self, protocol: &mut dyn Protocol, bench: &mut Bench, out: &mut Vec<u8>) -> Outcome {
        let outcome = self.queue.pass(self.framer.rest(), protocol, bench, out);
        if protocol.is_in_call() {
            return Err(Broken::Unfinished);
        }
        protocol.done(bench);
        outcome.and_then(|()| if self.queue.has_event { Ok(()) } else { Err(Broken::no_reply()) })
    }
}

type Outcome = Result<(), Broken>;

impl Queue {
    fn pass(&mut self, bytes: &[u8], protocol: &mut dyn Protocol, bench: &mut Bench, out: &mut Vec<u8>) -> Outcome {
        let frame = Frame::parse(bytes);
        let data = frame.data.as_deref().unwrap_or_default();
        let (mut number, mut edited) = (None, None);
        // What we cannot read may be a lost piece of the open call, or an event to a more lenient client.
        let harmless = |text: &[u8]| text.is_empty() || !protocol.is_in_call() && !text.contains(&b'{');
        if frame.stray.is_some() && !self.has_event {
            return Err(Broken::no_reply());
        } else if !frame.stray.is_none_or(harmless) {
            return Err(Broken::garbled("a line is no part of an event"));
        } else if data.trim_ascii() == b"[DONE]" {
            protocol.done(bench);
        } else if !harmless(data.trim_ascii()) {
            let event = Node::parse(data)?;
            if !event.is_object() {
                return Err(Broken::garbled("an event is not a JSON object"));
            }
            if protocol.is_in_call() && is_only_error(&event) {
                // The client decides from the upstream's own words whether to retry.
                out.extend_from_slice(bytes);
                return Err(Broken::Unfinished);
            }
            self.has_event = true;
            number = protocol.event(&event, bench)?;
            if number.is_some() || !event.get("content_block").is_null() {
                self.check_name(&frame, &event)?;
            }
            let edits = std::mem::take(&mut bench.edits);
            edited = (!edits.is_empty()).then(|| frame.with_data(&edits.apply(&event)));
            if !bench.preface.is_empty() {
                edited =
                    Some([std::mem::take(&mut bench.preface).as_bytes(), edited.as_deref().unwrap_or(bytes)].concat());
            }
        }

        let bytes = edited.as_deref().unwrap_or(bytes);
        if number.is_none() && self.frames.is_empty() {
            out.extend_from_slice(bytes);
            return Ok(());
        }
        self.total += bytes.len() + size_of::<(usize, Option<usize>)>();
        if self.total > MAX_HELD_BYTES {
            return Err(Broken::TooLarge);
        }
        self.bytes.extend_from_slice(bytes);
        self.frames.push((bytes.len(), number));
        if !protocol.is_in_call() {
            self.release(protocol, bench.has_withheld(), out);
        }
        Ok(())
    }

    /// Some clients drop a frame for its name and others never look, so every piece of a call must fare alike.
    fn check_name(&mut self, frame: &Frame, event: &Node) -> Outcome {
        let naming = match frame.name {
            None | Some(b"") => Some(Naming::Absent),
            Some(b"message") => Some(Naming::Generic),
            Some(name) => (name == event.get("type").text().as_bytes()).then_some(Naming::ByType),
        };
        match naming {
            Some(naming) if *self.naming.get_or_insert(naming) == naming => Ok(()),
            _ => Err(Broken::garbled("an event's name does not match its type")),
        }
    }

    fn release(&mut self, protocol: &mut dyn Protocol, has_withheld: bool, out: &mut Vec<u8>) {
        let mut rest = self.bytes.as_slice();
        for (length, number) in self.frames.drain(..) {
            let frame;
            (frame, rest) = rest.split_at(length);
            let rewritten = number.filter(|_| has_withheld).and_then(|number| protocol.rewrite(number, frame));
            out.extend_from_slice(rewritten.as_deref().unwrap_or(frame));
        }
        self.bytes.clear();
    }
}

fn is_only_error(event: &Node) -> bool {
    let kind = event.get("type").text();
    event.get("choices").is_null() && (kind == "error" || kind.is_empty() && !event.get("error").is_null())
}
