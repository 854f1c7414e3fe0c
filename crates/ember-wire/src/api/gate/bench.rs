//! What the dialects share: asking the judge, joining fragments, and noting edits to the event in hand.

use super::{Broken, Judge, MAX_CALLS, MAX_HELD_BYTES, Ruling, StoredReply};
use crate::api::calls::{Reading, id_of};
use crate::api::message::{server_items, whole};
use crate::api::outline::{Node, decode};
use crate::api::splice::{Splices, quoted};
use crate::api::stand_in::{Withheld, notice, stand_in_input};
use crate::{Item, Origin};

pub const CUT_SHORT: &str = "the reply ended before the call did";

const OUT_OF_TOKENS: &str =
    "ember-agent left out a tool call that the model's output limit had cut off. Nothing was run.";

/// What the client gets in place of a call.
#[derive(Clone)]
pub enum Denial {
    Text(String),
    StandIn { id: String, input: String },
}

/// What one reply has come to so far.
#[derive(Default)]
pub struct Tally {
    /// Calls in the request's history.
    pub earlier: u64,
    begun: usize,
    /// Calls that the client gets, stand-ins included.
    delivered: usize,
    withheld: usize,
    /// For the user, about stand-ins. Not sent yet.
    notices: Vec<String>,
}

/// A [`Judge`] of any kind of proof.
pub trait AnyJudge {
    fn deny(&mut self, call: &Reading, written: &dyn Fn() -> Option<Withheld>) -> Option<(String, Option<String>)>;
    fn see(&mut self, item: Item);
    fn note_stored(&mut self, reply: StoredReply<'_>);
}

impl<J: Judge> AnyJudge for J {
    /// The refusal, and the id of a stand-in if there is to be one.
    fn deny(&mut self, call: &Reading, written: &dyn Fn() -> Option<Withheld>) -> Option<(String, Option<String>)> {
        match self.call(call.as_ref()) {
            Ruling::Release(_proof) => None,
            Ruling::Refuse(refusal) => Some((refusal, None)),
            Ruling::Deny(refusal) => {
                let withheld = written().and_then(|written| restorable(written, call, &refusal));
                Some((refusal, withheld.and_then(|withheld| self.keep(&withheld))))
            }
        }
    }

    fn see(&mut self, item: Item) {
        self.item(item);
    }

    fn note_stored(&mut self, reply: StoredReply<'_>) {
        self.stored(reply);
    }
}

/// The call in a form that the API will take back, if there is one.
fn restorable(mut written: Withheld, call: &Reading, refusal: &str) -> Option<Withheld> {
    if !written.is_free_form && (call.is_err() || written.input.trim().is_empty()) {
        "{}".clone_into(&mut written.input);
    }
    let id = id_of(call);
    let is_named = !id.is_empty() && !written.name.is_empty();
    is_named.then(|| Withheld { judged_as: id.to_owned(), refusal: refusal.to_owned(), ..written })
}

pub struct Bench<'a> {
    pub judge: &'a mut dyn AnyJudge,
    tally: &'a mut Tally,
    pub edits: Splices,
    /// Frames of our own, to go before the event in hand.
    pub preface: String,
}

impl<'a> Bench<'a> {
    pub fn new(judge: &'a mut dyn AnyJudge, tally: &'a mut Tally) -> Self {
        Self { judge, tally, edits: Splices::default(), preface: String::new() }
    }

    pub fn begin_call(&mut self) -> Result<(), Broken> {
        self.tally.begun += 1;
        if self.tally.begun > MAX_CALLS { Err(Broken::TooLarge) } else { Ok(()) }
    }

    /// `None` if the call is released. `written` gives the call as the model wrote it, if a stand-in can take its place.
    pub fn verdict(&mut self, call: &Reading, written: impl Fn() -> Option<Withheld>) -> Option<Denial> {
        let denial = self.judge.deny(call, &written).map(|(refusal, stand_in)| match stand_in {
            Some(id) => {
                self.tally.notices.push(notice(&refusal));
                Denial::StandIn { id, input: stand_in_input(&refusal) }
            }
            None => Denial::Text(refusal),
        });
        self.tally.withheld += usize::from(denial.is_some());
        self.tally.delivered += usize::from(!matches!(denial, Some(Denial::Text(_))));
        denial
    }

    /// For half a call at the output limit. That is a normal stop, so nobody is accused, but some clients would repair
    /// the input and run it.
    pub fn out_of_tokens(&mut self) -> Denial {
        self.tally.withheld += 1;
        Denial::Text(OUT_OF_TOKENS.to_owned())
    }

    /// How many calls the client's history holds once it has those delivered so far.
    pub fn calls_in_history(&self) -> u64 {
        self.tally.earlier + self.tally.delivered as u64
    }

    pub fn has_withheld(&self) -> bool {
        self.tally.withheld > 0
    }

    /// What the user has yet to be told about stand-ins.
    pub fn take_notice(&mut self) -> Option<String> {
        Some(std::mem::take(&mut self.tally.notices).join("\n\n")).filter(|text| !text.is_empty())
    }

    /// A client that is promised a call and gets none discards the refusal, and asks the model to try again.
    pub fn correct_stop_reason(&mut self, reason: &Node, promises_calls: &[&str], plain: &str) {
        if self.has_withheld() && self.tally.delivered == 0 && promises_calls.contains(&reason.text().as_ref()) {
            self.edits.replace(reason.span(), quoted(plain));
        }
    }

    pub fn model_text(&mut self, text: &str) {
        if let Some((item, _)) = whole(Origin::Model, text) {
            self.judge.see(item);
        }
    }

    /// Shows the judge what the API fetched or ran by itself.
    pub fn server_items(&mut self, block: &Node) {
        server_items(block).into_iter().for_each(|item| self.judge.see(item));
    }
}

/// The pieces of a streamed string. They are joined before decoding, since a cut may fall inside a surrogate pair.
#[derive(Default)]
pub struct Fragments {
    escaped: Vec<u8>,
    /// A piece was not a string. JavaScript would turn it into one.
    pub is_irregular: bool,
}

impl Fragments {
    pub fn push(&mut self, piece: &Node) {
        match piece.raw {
            // Only text can get this long: a call ends the reply first.
            _ if self.escaped.len() > MAX_HELD_BYTES => {}
            [b'"', inner @ .., b'"'] => self.escaped.extend_from_slice(inner),
            _ => self.is_irregular |= !piece.is_null(),
        }
    }

    pub fn joined(&self) -> String {
        decode(&[b"\"", self.escaped.as_slice(), b"\""].concat()).into_owned()
    }

    pub fn take(&mut self) -> String {
        let joined = self.joined();
        self.escaped = Vec::new();
        joined
    }
}
