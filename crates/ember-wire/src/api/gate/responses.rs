//! Replies of the Responses API. A call comes up to four times: when added, in deltas, when done, and in the final
//! response. Codex acts on the third and the SDKs on the fourth, so each copy of a withheld call is replaced.

use serde_json::Value;

use super::bench::{Bench, CUT_SHORT, Denial, Fragments};
use super::{Broken, Protocol, StoredReply};
use crate::Call;
use crate::api::calls::{self, Reading, TWO_READINGS};
use crate::api::digest::digest;
use crate::api::outline::Node;
use crate::api::splice::without;
use crate::api::stand_in::{STAND_IN_TOOL, Withheld};
use crate::api::synthetic::{call_item_events, message_item, message_item_events, refusing_item};

/// Events that carry a function's or a free-form tool's input.
const INPUT_EVENTS: [&str; 2] = ["response.function_call_arguments.", "response.custom_tool_call_input."];
/// Events that show part of another kind of call.
const PREVIEW_EVENTS: [&str; 2] = ["response.shell_call_command.", "response.apply_patch_call_operation_diff."];

/// Codex does not count comments, and the official SDK rejects `ping`.
pub const KEEP_ALIVE: &str = "event: keepalive\ndata: {\"type\":\"keepalive\",\"sequence_number\":0}\n\n";

#[derive(Default)]
pub struct Responses {
    slots: Vec<Slot>,
    open: usize,
    /// The final response repeats the items that were streamed.
    has_streamed_text: bool,
    /// The index that an item of our own would get.
    next_index: u64,
    /// A result for each call that a message replaced.
    owed: Vec<String>,
}

#[derive(Default)]
struct Slot {
    index: Option<u64>,
    item_id: String,
    sequence: u64,
    /// The call as `output_item.added` gives it.
    added: Option<Reading>,
    deltas: Fragments,
    /// The input as the `done` event of the deltas gives it.
    restated: String,
    verdict: Option<Verdict>,
}

struct Verdict {
    /// The copy that this verdict stands for.
    call: Reading,
    replacement: Option<Replacement>,
    is_announced: bool,
}

enum Replacement {
    Message {
        id: String,
        text: String,
    },
    /// `key` is the item's member that holds the input.
    StandIn {
        item: Value,
        key: &'static str,
    },
}

impl Protocol for Responses {
    fn whole(&mut self, response: &Node, bench: &mut Bench) -> Result<(), Broken> {
        self.response(response, bench)?;
        add_notice(response, bench);
        Ok(())
    }

    fn event(&mut self, event: &Node, bench: &mut Bench) -> Result<Option<usize>, Broken> {
        let kind = event.get("type").text();
        let (index, item) = (event.get("output_index").number(), event.get("item"));
        let sequence = event.get("sequence_number").number().unwrap_or_default();
        let is_done = kind.ends_with(".done");
        self.next_index = self.next_index.max(index.map_or(0, |index| index.saturating_add(1)));
        if !event.get("response").is_null() {
            if self.is_in_call() && kind == "response.failed" {
                return Err(Broken::Unfinished);
            }
            let response = event.get("response");
            self.response(response, bench)?;
            if ["response.completed", "response.incomplete"].contains(&kind.as_ref()) {
                self.cut_short(kind == "response.incomplete", bench);
                if let Some((id, notice)) = add_notice(response, bench) {
                    bench.preface = message_item_events(&id, self.next_index, sequence, &notice);
                }
            }
        }
        if let Some(call) = calls::response_item(item) {
            if is_done {
                return self.finish(index, item, sequence, call, is_incomplete(item), bench).map(Some);
            }
            let at = self.begin(index, &item.get("id").text(), sequence, bench)?;
            self.slots[at].added = Some(call);
            Ok(Some(at))
        } else if INPUT_EVENTS.iter().chain(&PREVIEW_EVENTS).any(|prefix| kind.starts_with(prefix)) {
            let item_id = event.get("item_id").text();
            let at = match self.find(index, &item_id, |_| true) {
                Some(at) => at,
                None => self.begin(index, &item_id, sequence, bench)?,
            };
            if INPUT_EVENTS.iter().any(|prefix| kind.starts_with(prefix)) {
                self.slots[at].input(event, is_done)?;
            }
            Ok(Some(at))
        } else {
            if kind == "response.output_item.done" {
                self.has_streamed_text = true;
                content(item, bench);
            }
            Ok(None)
        }
    }

    fn is_in_call(&self) -> bool {
        self.open > 0
    }

    fn rewrite(&mut self, at: usize, _frame: &[u8]) -> Option<Vec<u8>> {
        let slot = &mut self.slots[at];
        let verdict = slot.verdict.as_mut()?;
        let is_announced = std::mem::replace(&mut verdict.is_announced, true);
        let (index, sequence) = (slot.index.unwrap_or_default(), slot.sequence);
        let frames = match verdict.replacement.as_ref()? {
            _ if is_announced => String::new(),
            Replacement::Message { id, text } => message_item_events(id, index, sequence, text),
            Replacement::StandIn { item, key } => call_item_events(item, key, index, sequence),
        };
        Some(frames.into_bytes())
    }
}

impl Responses {
    fn response(&mut self, response: &Node, bench: &mut Bench) -> Result<(), Broken> {
        for (index, item) in (0..).zip(response.get("output").elements()) {
            let Some(call) = calls::response_item(item) else {
                if !self.has_streamed_text {
                    content(item, bench);
                }
                continue;
            };
            let judged = |slot: &Slot| slot.verdict.as_ref().is_some_and(|verdict| verdict.call == call);
            let at = match self.slots.iter().position(judged) {
                Some(at) => at,
                None => {
                    self.finish(Some(index), item, 0, call, is_incomplete(item) || is_incomplete(response), bench)?
                }
            };
            match self.slots[at].verdict.as_ref().and_then(|verdict| verdict.replacement.as_ref()) {
                Some(Replacement::Message { id, text }) => {
                    bench.edits.replace(item.span(), message_item(id, text).to_string())
                }
                Some(Replacement::StandIn { item: stand_in, .. }) => {
                    bench.edits.replace(item.span(), stand_in.to_string())
                }
                None => {}
            }
        }
        if response.get("store").raw != b"false" {
            bench.judge.note_stored(StoredReply { id: &response.get("id").text(), owed: &self.owed.join(",") });
        }
        Ok(())
    }

    fn begin(&mut self, index: Option<u64>, item_id: &str, sequence: u64, bench: &mut Bench) -> Result<usize, Broken> {
        bench.begin_call()?;
        self.open += 1;
        self.slots.push(Slot { index, item_id: item_id.to_owned(), sequence, ..Slot::default() });
        Ok(self.slots.len() - 1)
    }

    /// Some servers leave out the index, or give every item the same one.
    fn find(&self, index: Option<u64>, item_id: &str, wanted: impl Fn(&Slot) -> bool) -> Option<usize> {
        let by = |matches: &dyn Fn(&Slot) -> bool| self.slots.iter().rposition(|slot| wanted(slot) && matches(slot));
        by(&|slot| !item_id.is_empty() && slot.item_id == item_id).or_else(|| by(&|slot| slot.index == index))
    }

    /// Judges a call that has come whole.
    fn finish(
        &mut self,
        index: Option<u64>,
        item: &Node,
        sequence: u64,
        call: Reading,
        is_incomplete: bool,
        bench: &mut Bench,
    ) -> Result<usize, Broken> {
        let item_id = item.get("id").text();
        let at = match self.find(index, &item_id, |slot| slot.verdict.is_none()) {
            Some(at) => at,
            None => self.begin(index, &item_id, sequence, bench)?,
        };
        let denial = match &call {
            Err(_) if is_incomplete => Some(bench.out_of_tokens()),
            Ok(read) if !self.slots[at].agrees_with(read) => {
                bench.verdict(&calls::doubted(&call, TWO_READINGS), || written(item))
            }
            _ => bench.verdict(&call, || written(item)),
        };
        if let Some(Denial::Text(refusal)) = &denial {
            self.owed.extend(refusing_item(item, refusal).map(|item| item.to_string()));
        }
        let replacement = denial.map(|denial| match denial {
            Denial::Text(text) => self.slots[at].message(&call, text),
            Denial::StandIn { id, input } => stand_in(item, id, input),
        });
        self.settle(at, call, replacement);
        Ok(at)
    }

    fn cut_short(&mut self, is_out_of_tokens: bool, bench: &mut Bench) {
        while let Some(at) = self.slots.iter().position(|slot| slot.verdict.is_none()) {
            let call = self.slots[at].added.take().unwrap_or_else(|| Err(calls::unreadable("", "", CUT_SHORT)));
            let denial = if is_out_of_tokens {
                Some(bench.out_of_tokens())
            } else {
                bench.verdict(&calls::doubted(&call, CUT_SHORT), || None)
            };
            let replacement = match denial {
                Some(Denial::Text(text)) => Some(self.slots[at].message(&call, text)),
                Some(Denial::StandIn { .. }) | None => None,
            };
            self.settle(at, call, replacement);
        }
    }

    fn settle(&mut self, at: usize, call: Reading, replacement: Option<Replacement>) {
        self.slots[at].verdict = Some(Verdict { call, replacement, is_announced: false });
        self.open -= 1;
    }
}

impl Slot {
    fn input(&mut self, event: &Node, is_done: bool) -> Result<(), Broken> {
        let restated = event.get("arguments").or(event.get("input")).text();
        match &self.verdict {
            None if is_done => {
                self.deltas.is_irregular |= !self.restated.is_empty() && self.restated != restated;
                self.restated = restated.into_owned();
            }
            None => self.deltas.push(event.get("delta")),
            Some(Verdict { replacement: Some(_), .. }) => {}
            Some(Verdict { call: Ok(call), .. }) if is_done && is_input_of(call, &restated) => {}
            Some(_) => return Err(Broken::garbled("a tool's input arrives after its call")),
        }
        Ok(())
    }

    /// Whether a client that reads the earlier events gets the same call.
    fn agrees_with(&mut self, call: &Call) -> bool {
        let added = match &self.added {
            Some(Ok(added)) => {
                let begins = |(path, value): &(String, String)| value.is_empty() || call.argument(path) == Some(value);
                let named = added.name == call.name || call.name.ends_with(&format!("__{}", added.name));
                named && added.arguments.iter().all(begins)
            }
            Some(Err(added)) => added.name.is_empty(),
            None => true,
        };
        added
            && !self.deltas.is_irregular
            && is_input_of(call, &self.deltas.take())
            && is_input_of(call, &self.restated)
    }

    fn message(&self, call: &Reading, text: String) -> Replacement {
        Replacement::Message { id: format!("{:016x}", digest(0, &[calls::id_of(call), &self.item_id])), text }
    }
}

fn is_incomplete(item: &Node) -> bool {
    item.get("status").text() == "incomplete"
}

/// The member that holds the input, in the kinds of call that name their tool.
fn input_key(item: &Node) -> Option<&'static str> {
    match item.get("type").text().as_ref() {
        "function_call" => Some("arguments"),
        "custom_tool_call" => Some("input"),
        _ => None,
    }
}

fn written(item: &Node) -> Option<Withheld> {
    let key = input_key(item).filter(|_| item.get("call_id").is_string())?;
    let call = Withheld::new(&item.get("call_id").text(), &item.get("name").text(), &calls::json_input(item.get(key)));
    Some(call.free_form(key == "input"))
}

/// It keeps the item's own id, by which the API pairs it with the reasoning before it.
fn stand_in(call: &Node, id: String, input: String) -> Replacement {
    let key = input_key(call).unwrap_or_default();
    let mut item = without(call, key);
    (item["call_id"], item["name"], item[key]) = (id.into(), STAND_IN_TOOL.into(), input.into());
    Replacement::StandIn { item, key }
}

/// Ends the output with what the user has yet to be told, and gives that message's id and text.
fn add_notice(response: &Node, bench: &mut Bench) -> Option<(String, String)> {
    let notice = bench.take_notice()?;
    let id = format!("{:016x}", digest(0, &[&notice]));
    // Codex's backend may leave the final output empty.
    if response.get("output").elements().next().is_some() {
        bench.edits.append(response.get("output"), &message_item(&id, &notice).to_string());
    }
    Some((id, notice))
}

/// An empty text is no copy at all.
fn is_input_of(call: &Call, text: &str) -> bool {
    text.is_empty()
        || matches!(call.arguments.as_slice(), [(path, value)] if path == "input" && value == text)
        || calls::from_object(&call.id, &call.name, text).as_ref() == Ok(call)
}

fn content(item: &Node, bench: &mut Bench) {
    if item.get("type").text() == "message" {
        item.get("content").elements().for_each(|part| bench.model_text(&part.get("text").text()));
    }
    bench.server_items(item);
}
