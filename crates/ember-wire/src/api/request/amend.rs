//! Puts advisories and placeholders into a request, at a cost that follows their number and not the history's length.

use std::collections::BTreeMap;
use std::ops::Range;

use serde_json::{Value, json};

use super::places::Site;
use super::{Anchor, Request};
use crate::api::message::{Fill, Seam, Target};
use crate::api::outline::decode;
use crate::api::splice::{Splices, quoted};
use crate::api::synthetic::text_block;
use crate::api::{Dialect, Piece};

/// Valid for strict tools too.
const EMPTY_SCHEMA: &str = r#"{"type":"object","properties":{},"required":[],"additionalProperties":false}"#;

#[derive(Debug)]
pub struct Outgoing {
    pub body: Vec<Piece>,
    /// The newest advisory in `body`, and the same body without it.
    pub without_newest: Option<(Anchor, Vec<Piece>)>,
}

impl Request<'_> {
    /// Where an advisory goes that is added now. An item's own anchor is for its placeholder.
    pub fn advisory_anchor(&self) -> Anchor {
        let last = self.reader.history.messages.last();
        last.map(|message| message.deferred.unwrap_or(message.position)).unwrap_or_default()
    }

    /// Whether an amendment with this anchor is an advisory in this request.
    pub fn is_advisory(&self, anchor: &str) -> bool {
        Anchor::parse(anchor).is_some_and(|anchor| self.end_at(anchor).is_some())
    }

    /// Applies each (anchor, text) whose place is in this request. They come oldest first.
    pub fn amend<'a>(&self, amendments: impl IntoIterator<Item = (&'a str, &'a str)>) -> Outgoing {
        let mut splices = self.restorations();
        let mut advisories = Vec::new();
        for (anchor, text) in amendments {
            let Some(anchor) = Anchor::parse(anchor) else { continue };
            for member in [&self.reader.system, &self.reader.tools] {
                for site in member.places.find(anchor) {
                    if let Site::Content(Target { value, fill }) = site {
                        self.place_holder(&mut splices, member.moved(value.start)..member.moved(value.end), fill, text);
                    }
                }
            }
            for site in self.reader.history.places.find(anchor) {
                if let Site::Content(Target { value, fill }) = site {
                    self.place_holder(&mut splices, value.clone(), fill, text);
                }
            }
            advisories.extend(self.end_at(anchor).map(|(message, seam)| Advisory { anchor, message, seam, text }));
        }
        let without_newest =
            advisories.split_last().map(|(newest, older)| (newest.anchor, self.advised(splices.clone(), older)));
        Outgoing { body: self.advised(splices, &advisories), without_newest }
    }

    /// The first block that `anchor` is the end of, with the number of its message.
    fn end_at(&self, anchor: Anchor) -> Option<(usize, &Seam)> {
        let ends = self.reader.history.places.find(anchor).filter_map(|site| match site {
            Site::End { message, seam } => Some((*message, seam)),
            Site::Content(_) => None,
        });
        ends.last()
    }

    fn advised(&self, mut splices: Splices, advisories: &[Advisory]) -> Vec<Piece> {
        let mut by_place: BTreeMap<(usize, usize), (&Seam, Vec<&str>)> = BTreeMap::new();
        for Advisory { message, seam, text, .. } in advisories {
            let (Seam::After(at) | Seam::Empty(at) | Seam::String(Range { end: at, .. })) = seam;
            by_place.entry((*message, *at)).or_insert((seam, Vec::new())).1.push(text);
        }
        let history = &self.reader.history;
        let first = history.messages.first();
        // The whole `input` may be one string, which must then become a list.
        let is_growing = !by_place.is_empty() || !self.owed.is_empty();
        let prompt = first.filter(|first| is_growing && first.start == history.start);
        let owed = if self.owed.is_empty() || first.is_none() { self.owed.clone() } else { format!("{},", self.owed) };
        if let Some(prompt) = prompt {
            splices.insert(prompt.start, format!(r#"[{owed}{{"role":"user","content":"#));
            splices.insert(prompt.end, "}");
        } else if !owed.is_empty() && history.start > 0 {
            splices.insert(history.start + 1, owed);
        }
        for ((message, _), (seam, texts)) in by_place {
            self.advise(&mut splices, message, seam, &texts);
        }
        prompt.into_iter().for_each(|prompt| splices.insert(prompt.end, "]"));
        splices.pieces(0..self.body.len())
    }

    fn place_holder(&self, splices: &mut Splices, value: Range<usize>, fill: &Fill, text: &str) {
        match fill {
            Fill::String => splices.replace(value, quoted(text)),
            Fill::Response => splices.replace(value, json!({"output": text}).to_string()),
            // Gemini's own schemas know no `additionalProperties`.
            Fill::EmptySchema if self.dialect == Dialect::Gemini => splices.replace(value, "null"),
            Fill::EmptySchema => splices.replace(value, EMPTY_SCHEMA),
            Fill::EmptyList => splices.replace(value, "[]"),
            Fill::ShellOutput => {
                let output = json!([{"stdout": text, "stderr": "", "outcome": {"type": "exit", "exit_code": 0}}]);
                splices.replace(value, output.to_string());
            }
            Fill::Within(part) => {
                let offset = |decoded| value.start + written_offset(&self.body[value.clone()], decoded);
                let text = quoted(text);
                splices.replace(offset(part.start)..offset(part.end), text[1..text.len() - 1].to_owned());
            }
        }
    }

    /// The form depends only on the history up to the model's answer, so it is the same in every later request.
    fn advise(&self, splices: &mut Splices, number: usize, seam: &Seam, texts: &[&str]) {
        let message = &self.reader.history.messages[number];
        let entries = |entry: &dyn Fn(&str) -> Value| {
            texts.iter().map(|text| entry(text).to_string()).collect::<Vec<_>>().join(",")
        };
        match (self.dialect, seam) {
            (Dialect::Responses, _) => {
                let role = if message.has_system_role { "developer" } else { "user" };
                let items = entries(
                    &|text| json!({"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}),
                );
                splices.insert(message.end, format!(",{items}"));
            }
            (Dialect::Anthropic, _) if message.has_system_role => {
                let messages = entries(&|text| json!({"role": "system", "content": text}));
                splices.insert(self.end_of_user_turn(number), format!(",{messages}"));
            }
            (Dialect::Gemini, Seam::After(at)) => {
                splices.insert(*at, format!(",{}", entries(&|text| json!({"text": text}))))
            }
            // Chat templates reject a late `system` message, and some reject `user` after `tool`.
            (Dialect::Chat, Seam::String(string)) => {
                let text = quoted(&format!("\n\n{}", texts.join("\n\n")));
                splices.insert(string.end - 1, text[1..text.len() - 1].to_owned());
            }
            (_, Seam::String(string)) => {
                splices.insert(string.start, r#"[{"type":"text","text":"#);
                splices.insert(string.end, format!("}},{}]", entries(&text_block)));
            }
            (_, Seam::After(at)) => splices.insert(*at, format!(",{}", entries(&text_block))),
            (_, Seam::Empty(at)) => splices.insert(*at, entries(&text_block)),
        }
    }

    /// A `system` message may not come right before the user's. One follows where a request got no answer.
    fn end_of_user_turn(&self, number: usize) -> usize {
        let messages = &self.reader.history.messages;
        let unanswered = messages[number + 1..].iter().take_while(|message| !message.is_model);
        unanswered.filter(|message| !message.is_system).last().unwrap_or(&messages[number]).end
    }
}

struct Advisory<'a> {
    anchor: Anchor,
    message: usize,
    seam: &'a Seam,
    text: &'a str,
}

/// The offset in a JSON string, as written, of an offset in its decoded text.
fn written_offset(string: &[u8], mut remaining: usize) -> usize {
    let end = string.len() - 1;
    let mut at = 1;
    while remaining > 0 && at < end {
        let plain = &string[at..memchr::memchr(b'\\', &string[at..end]).map_or(end, |length| at + length)];
        for chunk in plain.utf8_chunks() {
            let valid = chunk.valid().len().min(remaining);
            (at, remaining) = (at + valid, remaining - valid);
            if remaining > 0 && !chunk.invalid().is_empty() {
                at += chunk.invalid().len();
                remaining = remaining.saturating_sub(char::REPLACEMENT_CHARACTER.len_utf8());
            }
        }
        if remaining > 0 && at < end {
            let (written, decoded) = escape_lengths(&string[at..end]);
            (at, remaining) = (at + written, remaining.saturating_sub(decoded));
        }
    }
    at
}

/// The written and the decoded length of the escape that `text` opens with. A surrogate pair counts as one.
fn escape_lengths(text: &[u8]) -> (usize, usize) {
    let decoded = |length: usize| Some(decode(&[b"\"", text.get(..length)?, b"\""].concat()).into_owned());
    if !text.starts_with(b"\\u") {
        (2, 1)
    } else if decoded(12).is_some_and(|pair| pair.len() == 4 && pair.chars().count() == 1) {
        (12, 4)
    } else {
        (6, decoded(6).map_or(1, |character| character.len()))
    }
}
