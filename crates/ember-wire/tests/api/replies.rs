//! Scripted replies, a judge, and a strict reading of what comes out of the gate.

use std::collections::HashMap;

use bytes::Bytes;
use ember_wire::api::{Broken, Dialect, Gate, Judge, Ruling, Withheld, stand_in_id};
use ember_wire::{Call, Item, Unreadable};
use serde_json::{Value, json};

use crate::support::parse;

pub const REFUSAL: &str = "refused";

#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    Text(String),
    /// A call of `Bash`, by its input.
    Call(String),
}

pub fn say(text: &str) -> Part {
    Part::Text(text.to_owned())
}

pub fn run(command: &str) -> Part {
    Part::Call(json!({"command": command}).to_string())
}

/// Withholds what is unreadable or mentions `evil`.
#[derive(Debug, Default)]
pub struct Outcome {
    pub calls: Vec<Result<Call, Unreadable>>,
    pub items: Vec<Item>,
    pub bytes: Vec<u8>,
    pub broken: Option<Broken>,
    /// By their stand-ins. `None` for a client that takes none.
    pub kept: Option<HashMap<String, Withheld>>,
}

impl Judge for Outcome {
    type Proof = ();

    fn call(&mut self, call: Result<&Call, &Unreadable>) -> Ruling<()> {
        self.calls.push(call.cloned().map_err(Clone::clone));
        let harmless = call.is_ok_and(|call| !format!("{call:?}").contains("evil"));
        if harmless { Ruling::Release(()) } else { Ruling::Deny(REFUSAL.to_owned()) }
    }

    fn keep(&mut self, withheld: &Withheld) -> Option<String> {
        let kept = self.kept.as_mut()?;
        let id = stand_in_id([kept.len() as u8; 16]);
        kept.insert(id.clone(), withheld.clone());
        Some(id)
    }

    fn item(&mut self, item: Item) {
        self.items.push(item);
    }
}

impl Outcome {
    pub fn of(dialect: Dialect, reply: impl AsRef<[u8]>) -> Self {
        Self::in_chunks(Gate::enforcing(dialect), reply.as_ref(), usize::MAX)
    }

    /// For a client that takes stand-ins.
    pub fn going_on(dialect: Dialect, reply: impl AsRef<[u8]>) -> Self {
        let outcome = Self { kept: Some(HashMap::new()), ..Self::default() };
        Self::pass(outcome, Gate::enforcing(dialect), reply.as_ref(), usize::MAX)
    }

    pub fn in_chunks(gate: Gate, reply: &[u8], size: usize) -> Self {
        Self::pass(Self::default(), gate, reply, size)
    }

    fn pass(mut outcome: Self, mut gate: Gate, reply: &[u8], size: usize) -> Self {
        reply.chunks(size).for_each(|chunk| outcome.push(&mut gate, chunk));
        let passed = gate.finish(&mut outcome);
        outcome.bytes.extend(passed.bytes);
        outcome.broken = outcome.broken.or(passed.broken);
        outcome
    }

    pub fn push(&mut self, gate: &mut Gate, chunk: &[u8]) {
        let passed = gate.push(Bytes::copy_from_slice(chunk), self);
        self.bytes.extend(passed.bytes);
        self.broken = self.broken.take().or(passed.broken);
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).into_owned()
    }

    pub fn is_garbled(&self) -> bool {
        matches!(self.broken, Some(Broken::Garbled(_)))
    }
}

pub fn frames(events: &[Value]) -> String {
    let frame = |event: &Value| match (event.as_str(), event["type"].as_str()) {
        (Some(literal), _) => format!("data: {literal}\n\n"),
        (_, Some(name)) => format!("event: {name}\ndata: {event}\n\n"),
        _ => format!("data: {event}\n\n"),
    };
    events.iter().map(frame).collect()
}

pub fn events_of(stream: &str) -> Vec<Value> {
    stream
        .split(['\r', '\n'])
        .filter_map(|line| line.strip_prefix("data: "))
        .filter(|data| *data != "[DONE]")
        .map(parse)
        .collect()
}

fn halves(text: &str) -> [&str; 2] {
    text.split_at(text.floor_char_boundary(text.len() / 2)).into()
}

pub fn chunk(delta: Value, finish_reason: Option<&str>) -> Value {
    json!({"id": "r", "choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]})
}

/// A reply as one JSON body, and as events.
pub fn script(dialect: Dialect, parts: &[Part]) -> (Value, Vec<Value>) {
    let has_call = parts.iter().any(|part| matches!(part, Part::Call(_)));
    let (mut entries, mut events, mut text) = (Vec::new(), Vec::new(), String::new());
    for (index, part) in parts.iter().enumerate() {
        let id = format!("call{index}");
        match (dialect, part) {
            (Dialect::Anthropic, _) => {
                let (start, key, whole, kind, field, streamed) = match part {
                    Part::Text(text) => {
                        (json!({"type": "text", "text": ""}), "text", json!(text), "text_delta", "text", text)
                    }
                    Part::Call(input) => {
                        let start = json!({"type": "tool_use", "id": id, "name": "Bash", "input": {}});
                        (
                            start,
                            "input",
                            serde_json::from_str(input).unwrap_or(json!(input)),
                            "input_json_delta",
                            "partial_json",
                            input,
                        )
                    }
                };
                events.push(json!({"type": "content_block_start", "index": index, "content_block": start}));
                let delta =
                    |half| json!({"type": "content_block_delta", "index": index, "delta": {"type": kind, field: half}});
                events.extend(halves(streamed).map(delta));
                events.push(json!({"type": "content_block_stop", "index": index}));
                entries.push(with(start, key, whole));
            }
            (Dialect::Responses, _) => {
                let (start, key, whole, kind, streamed) = match part {
                    Part::Text(text) => {
                        let start = json!({"type": "message", "id": id, "role": "assistant", "content": []});
                        (start, "content", json!([{"type": "output_text", "text": text}]), "output_text", text)
                    }
                    Part::Call(input) => {
                        let start =
                            json!({"type": "function_call", "id": id, "call_id": id, "name": "Bash", "arguments": ""});
                        (start, "arguments", json!(input), "function_call_arguments", input)
                    }
                };
                let event = |kind: &str, key: &str, value: Value| json!({"type": format!("response.{kind}"), "output_index": index, "item_id": id, key: value});
                events.push(event("output_item.added", "item", start.clone()));
                events.extend(halves(streamed).map(|half| event(&format!("{kind}.delta"), "delta", json!(half))));
                events.push(event(&format!("{kind}.done"), key, whole.clone()));
                entries.push(with(start, key, whole));
                events.push(event("output_item.done", "item", entries[index].clone()));
            }
            (Dialect::Gemini, Part::Text(said)) => entries.push(json!({"text": said})),
            (Dialect::Gemini, Part::Call(input)) => {
                entries.push(json!({"functionCall": {"name": "Bash", "args": parse(input)}}))
            }
            (Dialect::Chat, Part::Text(said)) => {
                events.extend(halves(said).map(|half| chunk(json!({"content": half}), None)));
                text += said;
            }
            (Dialect::Chat, Part::Call(input)) => {
                let fragment = |entry| chunk(json!({"tool_calls": [with(entry, "index", json!(entries.len()))]}), None);
                events.push(fragment(json!({"id": id, "function": {"name": "Bash", "arguments": ""}})));
                events.extend(halves(input).map(|half| fragment(json!({"function": {"arguments": half}}))));
                entries.push(json!({"id": id, "function": {"name": "Bash", "arguments": input}}));
            }
        }
    }
    let candidate = |parts: &[Value]| json!({"candidates": [{"content": {"role": "model", "parts": parts}}]});
    let (whole, first, last) = match dialect {
        Dialect::Gemini => (candidate(&entries), candidate(&[]), entries.chunks(1).map(candidate).collect()),
        Dialect::Anthropic => {
            let ending = json!({"stop_reason": if has_call { "tool_use" } else { "end_turn" }, "novel": 1});
            let last = [json!({"type": "message_delta", "delta": ending}), json!({"type": "message_stop"})];
            (
                with(ending, "content", json!(entries)),
                json!({"type": "message_start", "message": {"content": []}}),
                last.to_vec(),
            )
        }
        Dialect::Responses => {
            let whole = json!({"output": entries, "novel": 1});
            let last = json!({"type": "response.completed", "response": whole});
            (whole, json!({"type": "response.created", "response": {"output": []}}), vec![last])
        }
        Dialect::Chat => {
            let reason = if has_call { "tool_calls" } else { "stop" };
            let whole = json!({"choices": [{"message": {"content": text, "tool_calls": entries}, "finish_reason": reason}], "novel": 1});
            let last = [chunk(json!({}), Some(reason)), json!({"choices": [], "novel": 1}), json!("[DONE]")];
            (whole, chunk(json!({"role": "assistant"}), None), last.to_vec())
        }
    };
    (whole, [vec![first], events, last].concat())
}

pub fn stream(dialect: Dialect, parts: &[Part]) -> String {
    frames(&script(dialect, parts).1)
}

pub fn with(mut object: Value, key: &str, value: Value) -> Value {
    object[key] = value;
    object
}

/// What a client assembles from a stream: its text, its calls' inputs, and whether it was promised a call.
/// Panics on a gap in the indexes, or a delta with no start.
pub fn assemble(stream: &str) -> (String, Vec<String>, Option<bool>) {
    let (mut text, mut slots, mut promised) = (String::new(), Vec::<Option<String>>::new(), None);
    let string = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    for event in events_of(stream) {
        let choice = &event["choices"][0];
        let fragments = choice["delta"]["tool_calls"].as_array().cloned().unwrap_or_default();
        text += &string(&choice["delta"]["content"]);
        for step in fragments.iter().chain([&event]) {
            let Some(index) = step["index"].as_u64().or(step["output_index"].as_u64()) else { continue };
            let kind = string(&step["type"]);
            if kind == "content_block_start" || kind == "response.output_item.added" || step["id"].is_string() {
                assert_eq!(index, slots.len() as u64, "a gap in {stream}");
                let is_call =
                    [&step["content_block"], &step["item"], &step["function"]].iter().any(|it| it["name"] == "Bash");
                slots.push(is_call.then(String::new));
            }
            let delta = [
                &step["delta"],
                &step["delta"]["text"],
                &step["delta"]["partial_json"],
                &step["function"]["arguments"],
            ];
            *slots[index as usize].as_mut().unwrap_or(&mut text) += &delta.map(string).concat();
        }
        let reason = event["delta"]["stop_reason"].as_str().or(choice["finish_reason"].as_str());
        promised = reason.map(|reason| reason.starts_with("tool_")).or(promised);
    }
    (text, slots.into_iter().flatten().collect(), promised)
}
