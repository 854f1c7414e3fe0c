//! Replies of the Chat Completions API. Fragments of calls may come in any order, so all are held until the choice
//! finishes. A withheld call becomes a stand-in, or is taken out with the others renumbered. The refusal is added as
//! content.

mod edit;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use self::edit::{Editor, Fate, Outcome};
use super::bench::{Bench, Denial, Fragments};
use super::sse::Frame;
use super::{Broken, Protocol};
use crate::api::calls::{self, Reading, TWO_READINGS};
use crate::api::outline::Node;
use crate::api::splice::Splices;
use crate::api::stand_in::Withheld;
use crate::{Call, json};

/// The index under which the older `function_call` is kept.
const LEGACY: u64 = u64::MAX;

pub const KEEP_ALIVE: &str = ": keep-alive\n\n";

/// A call's choice, its index, and how many calls had that index before it.
type Key = (u64, u64, usize);

#[derive(Default)]
pub struct Chat {
    drafts: BTreeMap<Key, Draft>,
    /// The drafts that each held frame has fragments of, in order.
    frames: Vec<Vec<Key>>,
    open: usize,
    text: Fragments,
    editor: Editor,
}

#[derive(Default)]
struct Draft {
    id: String,
    name: String,
    input: Fragments,
    is_free_form: bool,
    is_ambiguous: bool,
    /// What becomes of its next fragment, once it has been judged.
    outcome: Option<Outcome>,
    is_gone: bool,
}

impl Protocol for Chat {
    fn whole(&mut self, completion: &Node, bench: &mut Bench) -> Result<(), Broken> {
        for choice in completion.get("choices").elements() {
            bench.model_text(&choice.get("message").get("content").text());
            judge_message(choice, bench)?;
            correct_finish_reason(choice, bench);
        }
        Ok(())
    }

    fn event(&mut self, chunk: &Node, bench: &mut Bench) -> Result<Option<usize>, Broken> {
        let mut keys = Vec::new();
        for choice in chunk.get("choices").elements() {
            let (number, delta) = (choice.get("index").number().unwrap_or_default(), choice.get("delta"));
            self.text.push(delta.get("content"));
            self.editor.has_text |= delta.get("content").raw.len() > 2 && delta.get("content").is_string();
            for entry in calls::chat_entries(delta) {
                let is_legacy = entry.span() == delta.get("function_call").span();
                let key = if is_legacy { (number, LEGACY, 0) } else { self.key(number, entry)? };
                self.fragment(key, entry, bench)?;
                keys.push(key);
            }
            // One SDK copies a chunk's `message` over the one that it is building.
            judge_message(choice, bench)?;
            if !choice.get("finish_reason").text().is_empty() {
                self.judge_drafts(number..=number, is_out_of_tokens(choice), bench);
                correct_finish_reason(choice, bench);
            }
        }
        Ok((!keys.is_empty()).then(|| {
            self.frames.push(keys);
            self.frames.len() - 1
        }))
    }

    fn done(&mut self, bench: &mut Bench) {
        self.judge_drafts(0..=u64::MAX, false, bench);
    }

    fn is_in_call(&self) -> bool {
        self.open > 0
    }

    fn rewrite(&mut self, number: usize, frame: &[u8]) -> Option<Vec<u8>> {
        let frame = Frame::parse(frame);
        // This was parsed when it came.
        let Ok(chunk) = Node::parse(frame.data.as_deref().unwrap_or_default()) else { return Some(Vec::new()) };
        let mut keys = std::mem::take(&mut self.frames[number]).into_iter();
        let mut edits = Splices::default();
        for delta in chunk.get("choices").elements().map(|choice| choice.get("delta")) {
            let fates = calls::chat_entries(delta).zip(&mut keys).map(|(_, key)| self.fate(key)).collect();
            self.editor.edit(delta, fates, &mut edits);
        }
        (!edits.is_empty()).then(|| frame.with_data(&edits.apply(&chunk)))
    }
}

impl Chat {
    /// A server that gives no index sends each call whole, and clients count them. Another gives every call the same.
    fn key(&self, choice: u64, entry: &Node) -> Result<Key, Broken> {
        let index = entry.get("index");
        let counted = || self.drafts.range((choice, 0, 0)..(choice, LEGACY, 0)).count() as u64;
        let index = if index.is_null() { Some(counted()) } else { index.number().filter(|&index| index != LEGACY) };
        let index = index.ok_or_else(|| Broken::garbled("a tool call's index is not a whole number"))?;
        let latest = self.drafts.range((choice, index, 0)..=(choice, index, usize::MAX)).next_back();
        Ok((choice, index, latest.map_or(0, |(key, draft)| key.2 + usize::from(draft.ends_before(entry)))))
    }

    fn fragment(&mut self, key: Key, entry: &Node, bench: &mut Bench) -> Result<(), Broken> {
        if !self.drafts.contains_key(&key) {
            bench.begin_call()?;
            self.open += 1;
        }
        let draft = self.drafts.entry(key).or_default();
        let body = calls::chat_body(entry);
        let input = body.get(if entry.get("custom").is_null() { "arguments" } else { "input" });
        let (id, name) = (entry.get("id").text(), body.get("name").text());
        if draft.outcome.is_some() && (!input.is_null() && input.raw != b"\"\"" || is_new(&draft.name, &name)) {
            return Err(Broken::garbled("a tool's input arrives after its call"));
        }
        // Given two names, clients keep the first, keep the last or join them.
        draft.is_ambiguous |= !draft.name.is_empty() && is_new(&draft.name, &name);
        draft.is_ambiguous |=
            !entry.get("function").is_null() && (draft.is_free_form || !entry.get("custom").is_null());
        draft.is_free_form |= !entry.get("custom").is_null();
        for (known, given) in [(&mut draft.id, id), (&mut draft.name, name)] {
            if known.is_empty() {
                *known = given.into_owned();
            }
        }
        draft.input.push(input);
        Ok(())
    }

    fn judge_drafts(&mut self, choices: RangeInclusive<u64>, is_out_of_tokens: bool, bench: &mut Bench) {
        bench.model_text(&self.text.take());
        let drafts = self.drafts.range_mut((*choices.start(), 0, 0)..=(*choices.end(), LEGACY, 0));
        for ((_, index, _), draft) in drafts.filter(|(_, draft)| draft.outcome.is_none()) {
            let input = draft.input.take();
            let is_function = !draft.is_free_form && *index != LEGACY;
            let written = || is_function.then(|| Withheld::new(&draft.id, &draft.name, &input));
            let outcome = judge(&draft.read(&input), written, is_out_of_tokens, bench);
            draft.is_gone = matches!(outcome, Outcome::Replaced(Denial::Text(_), _));
            draft.outcome = Some(outcome);
            self.open -= 1;
        }
    }

    fn fate(&mut self, key @ (choice, index, _): Key) -> Fate {
        let earlier = || self.drafts.range((choice, 0, 0)..key);
        let has_gap = index != LEGACY && earlier().any(|(_, draft)| draft.is_gone);
        let index = has_gap.then(|| earlier().filter(|(_, draft)| !draft.is_gone).count() as u64);
        let outcome = match self.drafts.get_mut(&key).and_then(|draft| draft.outcome.as_mut()) {
            Some(Outcome::Kept) => Outcome::Kept,
            Some(outcome) => std::mem::replace(outcome, Outcome::Dropped),
            None => Outcome::Dropped,
        };
        Fate { index, outcome }
    }
}

impl Draft {
    /// Whether `entry` begins another call. A client that joins the two all the same gets no valid input.
    fn ends_before(&self, entry: &Node) -> bool {
        let is_other =
            is_new(&self.id, &entry.get("id").text()) && !calls::chat_body(entry).get("name").text().is_empty();
        is_other && !self.id.is_empty() && !self.is_free_form && json::flatten(&self.input.joined()).is_ok()
    }

    fn read(&self, input: &str) -> Reading {
        if self.is_ambiguous || self.input.is_irregular {
            Err(calls::unreadable(&self.id, &self.name, TWO_READINGS))
        } else if self.is_free_form {
            Ok(Call::from_text(&self.id, &self.name, input))
        } else {
            calls::from_object(&self.id, &self.name, input)
        }
    }
}

fn is_new(known: &str, given: &str) -> bool {
    !given.is_empty() && known != given
}

fn judge(call: &Reading, written: impl Fn() -> Option<Withheld>, is_out_of_tokens: bool, bench: &mut Bench) -> Outcome {
    let denial =
        if is_out_of_tokens && call.is_err() { Some(bench.out_of_tokens()) } else { bench.verdict(call, written) };
    denial.map_or(Outcome::Kept, |denial| Outcome::Replaced(denial, bench.take_notice()))
}

fn judge_message(choice: &Node, bench: &mut Bench) -> Result<(), Broken> {
    let mut fates = Vec::new();
    for entry in calls::chat_entries(choice.get("message")) {
        bench.begin_call()?;
        let function = Some(entry.get("function")).filter(|_| entry.get("custom").is_null());
        let written = || {
            let (name, input) = (function?.get("name").text(), calls::json_input(function?.get("arguments")));
            Some(Withheld::new(&entry.get("id").text(), &name, &input))
        };
        fates.push(Fate {
            index: None,
            outcome: judge(&calls::chat_entry(entry), written, is_out_of_tokens(choice), bench),
        });
    }
    Editor::default().edit(choice.get("message"), fates, &mut bench.edits);
    Ok(())
}

fn is_out_of_tokens(choice: &Node) -> bool {
    choice.get("finish_reason").text() == "length"
}

fn correct_finish_reason(choice: &Node, bench: &mut Bench) {
    bench.correct_stop_reason(choice.get("finish_reason"), &["tool_calls", "function_call"], "stop");
}
