//! Replies of the Messages API. A withheld `tool_use` block becomes a stand-in or a text, with the same index.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::bench::{Bench, CUT_SHORT, Denial, Fragments};
use super::{Broken, MAX_CALLS, Protocol, StoredReply};
use crate::api::calls::{self, Reading, TWO_READINGS};
use crate::api::outline::Node;
use crate::api::splice::without;
use crate::api::stand_in::{STAND_IN_TOOL, Withheld};
use crate::api::synthetic::{block_events, text_block, text_block_events};
use crate::{Item, json};

const OUT_OF_TOKENS: [&str; 2] = ["max_tokens", "model_context_window_exceeded"];

pub const KEEP_ALIVE: &str = "event: ping\ndata: {\"type\":\"ping\"}\n\n";

/// Claude Code gives up after ten minutes of pings, but counts any event that its SDK hands on, known or not.
/// Stricter clients reject this one.
pub const CLAUDE_CODE_KEEP_ALIVE: &str = "event: content_block_delta\ndata: {\"type\":\"keepalive\"}\n\n";

#[derive(Default)]
pub struct Messages {
    /// The blocks that have started and not stopped.
    open: Vec<Block>,
    /// How many blocks have started. The SDKs find a block by that count, and Claude Code by its `index`.
    started: u64,
    /// For the position of each call, the frames that replace it if it was withheld.
    calls: HashMap<u64, Option<String>>,
}

struct Block {
    index: u64,
    position: u64,
    /// The call as its start gives it.
    call: Option<Reading>,
    /// That start, as it was written.
    start: Vec<u8>,
    /// A call's input, or a text.
    fragments: Fragments,
}

impl Protocol for Messages {
    fn whole(&mut self, message: &Node, bench: &mut Bench) -> Result<(), Broken> {
        self.message(message, bench)?;
        if let Some(notice) = bench.take_notice() {
            bench.edits.append(message.get("content"), &text_block(&notice).to_string());
        }
        Ok(())
    }

    fn event(&mut self, event: &Node, bench: &mut Bench) -> Result<Option<usize>, Broken> {
        let index = event.get("index").number();
        let at = self.open.iter().position(|block| Some(block.index) == index);
        let number = at.and_then(|at| self.open[at].number());
        match event.get("type").text().as_ref() {
            "message_start" if self.is_in_call() => return Err(Broken::Unfinished),
            "message_start" => self.message(event.get("message"), bench)?,
            "content_block_start" if number.is_some() => return Err(Broken::garbled("two blocks share an index")),
            "content_block_start" => {
                at.into_iter().for_each(|at| self.close(at, End::Stopped, bench));
                return self.start(index, event.get("content_block"), bench);
            }
            "content_block_delta" => self.delta(at, event.get("delta"))?,
            "content_block_stop" => at.into_iter().for_each(|at| self.close(at, End::Stopped, bench)),
            "message_delta" | "message_stop" => {
                let is_out_of_tokens = OUT_OF_TOKENS.contains(&event.get("delta").get("stop_reason").text().as_ref());
                while !self.open.is_empty() {
                    self.close(0, if is_out_of_tokens { End::OutOfTokens } else { End::CutShort }, bench);
                }
                if let Some(notice) = bench.take_notice() {
                    bench.preface = text_block_events(self.started, &notice);
                }
                ending(event.get("delta"), bench);
            }
            _ => {}
        }
        Ok(number)
    }

    fn is_in_call(&self) -> bool {
        self.open.iter().any(|block| block.call.is_some())
    }

    fn rewrite(&mut self, position: usize, _frame: &[u8]) -> Option<Vec<u8>> {
        self.calls.get_mut(&(position as u64))?.as_mut().map(|frames| std::mem::take(frames).into_bytes())
    }
}

impl Messages {
    fn message(&mut self, message: &Node, bench: &mut Bench) -> Result<(), Broken> {
        self.started = 0;
        bench.judge.note_stored(StoredReply { id: &message.get("id").text(), owed: "" });
        for block in message.get("content").elements() {
            if let Some(call) = calls::tool_use(block) {
                bench.begin_call()?;
                self.calls.insert(self.started, None);
                let replacement = bench.verdict(&call, || written(block, "")).map(|denial| match denial {
                    Denial::Text(refusal) => text_block(&refusal),
                    Denial::StandIn { id, input } => {
                        stand_in(block, &id, serde_json::from_str(&input).unwrap_or_default())
                    }
                });
                replacement
                    .into_iter()
                    .for_each(|replacement| bench.edits.replace(block.span(), replacement.to_string()));
            } else {
                bench.model_text(&block.get("text").text());
                bench.server_items(block);
            }
            self.started += 1;
        }
        ending(message, bench);
        Ok(())
    }

    fn start(&mut self, index: Option<u64>, content: &Node, bench: &mut Bench) -> Result<Option<usize>, Broken> {
        let index = index.ok_or_else(|| Broken::garbled("a block has no index"))?;
        if self.open.len() > MAX_CALLS {
            return Err(Broken::TooLarge);
        }
        let call = calls::tool_use(content);
        let start = if call.is_some() { content.raw.to_vec() } else { Vec::new() };
        let mut block = Block { index, position: self.started, call, start, fragments: Fragments::default() };
        self.started += 1;
        if block.call.is_some() {
            bench.begin_call()?;
            self.calls.insert(block.position, None);
        } else {
            block.fragments.push(content.get("text"));
            bench.server_items(content);
        }
        let number = block.number();
        self.open.push(block);
        Ok(number)
    }

    fn delta(&mut self, at: Option<usize>, delta: &Node) -> Result<(), Broken> {
        let is_input = delta.get("type").text() == "input_json_delta";
        let astray = || Err(Broken::garbled("a tool's input arrives outside its block"));
        let Some(block) = at.map(|at| &mut self.open[at]) else {
            return if is_input { astray() } else { Ok(()) };
        };
        match (is_input, &block.call) {
            (true, _) if block.index != block.position && self.calls.contains_key(&block.index) => return astray(),
            (true, Some(_)) => block.fragments.push(delta.get("partial_json")),
            (false, None) => block.fragments.push(delta.get("text")),
            _ => {}
        }
        Ok(())
    }

    fn close(&mut self, at: usize, end: End, bench: &mut Bench) {
        let mut block = self.open.remove(at);
        let streamed = block.fragments.joined();
        let Some(started) = &block.call else {
            return bench.model_text(&streamed);
        };
        let call = match started {
            _ if end != End::Stopped => calls::doubted(started, CUT_SHORT),
            _ if block.fragments.is_irregular => calls::doubted(started, TWO_READINGS),
            Ok(start) if !streamed.trim().is_empty() => {
                let call = calls::from_object(&start.id, &start.name, &streamed);
                if start.arguments.is_empty() || call == *started { call } else { calls::doubted(&call, TWO_READINGS) }
            }
            _ => started.clone(),
        };
        // A block stops at the output limit too. Only the message's end says that this was the cause.
        if end == End::Stopped && !block.fragments.is_irregular && call.is_err() && json::is_cut_short(&streamed) {
            block.fragments.is_irregular = true;
            return self.open.insert(at, block);
        }
        let start = || Node::parse(&block.start).ok();
        let denial = match end {
            End::OutOfTokens => Some(bench.out_of_tokens()),
            _ => bench.verdict(&call, || written(&start()?, &streamed)),
        };
        let frames = denial.map(|denial| match denial {
            Denial::Text(refusal) => text_block_events(block.index, &refusal),
            Denial::StandIn { id, input } => {
                let opening = start().map(|start| stand_in(&start, &id, json!({}))).unwrap_or_default();
                block_events(block.index, opening, json!({"type": "input_json_delta", "partial_json": input}))
            }
        });
        self.calls.insert(block.position, frames);
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum End {
    Stopped,
    CutShort,
    OutOfTokens,
}

fn written(block: &Node, streamed: &str) -> Option<Withheld> {
    let input = if streamed.trim().is_empty() { calls::json_input(block.get("input")) } else { streamed.into() };
    (block.get("type").text() == "tool_use")
        .then(|| Withheld::new(&block.get("id").text(), &block.get("name").text(), &input))
}

fn stand_in(block: &Node, id: &str, input: Value) -> Value {
    let mut block = without(block, "input");
    (block["type"], block["id"], block["name"], block["input"]) =
        ("tool_use".into(), id.into(), STAND_IN_TOOL.into(), input);
    block
}

impl Block {
    fn number(&self) -> Option<usize> {
        self.call.as_ref().map(|_| self.position as usize)
    }
}

/// Reads the members that close a message: the stop reason, and the verdicts of Claude Code's classifier.
fn ending(holder: &Node, bench: &mut Bench) {
    bench.correct_stop_reason(holder.get("stop_reason"), &["tool_use"], "end_turn");
    let results = holder.get("safeguard_results").elements();
    for (call_id, verdict) in results.flat_map(|result| result.get("status").get("tool_uses").members()) {
        let outcome = verdict.get("outcome").text();
        if matches!(outcome.as_ref(), "flagged" | "not_flagged") {
            let explanation = verdict.get("explanation").text().into_owned();
            bench.judge.see(Item::Classifier {
                call_id: call_id.to_owned(),
                flagged: outcome == "flagged",
                explanation,
            });
        }
    }
}
