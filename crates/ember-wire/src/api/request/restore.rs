//! Undoes on the way up what the gate did on the way down, so that the API gets back the history that it wrote.
//!
//! Only the few messages that bear our marks are parsed again.

use std::collections::HashMap;

use serde_json::json;

use super::Request;
use crate::api::gemini::{function_call, function_response};
use crate::api::outline::{Cursor, Node};
use crate::api::splice::{Splices, quoted};
use crate::api::stand_in::{Withheld, holds_notice, stand_in_of};
use crate::api::{Dialect, calls};
use crate::{Item, Origin};

/// The members in which a call or a result has the call's id.
const ID_KEYS: [&str; 4] = ["call_id", "tool_use_id", "tool_call_id", "id"];

impl Request<'_> {
    /// The ids of the stand-ins in the history.
    pub fn stand_ins(&self) -> impl Iterator<Item = &str> {
        self.reader.history.marked.iter().flat_map(|marked| &marked.stand_ins).map(String::as_str)
    }

    /// Puts back the calls that these stand-ins replaced: in the items now, and in the body once it is amended.
    pub fn restore(&mut self, withheld: HashMap<String, Withheld>) {
        self.withheld = withheld;
        let mut items = std::mem::take(&mut self.items);
        for (item, _) in &mut items {
            let original = stand_in_of(item).and_then(|id| self.withheld.get(id));
            match (&mut *item, original) {
                (Item::Call(call), Some(original)) => *call = original.call(call),
                (Item::Result { text, .. }, Some(original)) => {
                    *item = Item::Result {
                        call_id: original.judged_as.clone(),
                        text: original.result(text),
                        is_error: true,
                    };
                }
                (Item::Text { origin: Origin::Model, text }, _) => {
                    self.without_notices(text).into_iter().for_each(|rest| rest.trim().clone_into(text));
                }
                _ => {}
            }
        }
        items.retain(|(item, _)| !matches!(item, Item::Text { text, .. } if text.is_empty()));
        self.items = items;
    }

    pub(super) fn restorations(&self) -> Splices {
        let mut splices = Splices::default();
        for number in self.reader.history.marked.iter().map(|marked| marked.message) {
            let Some(message) = self.message(number) else { continue };
            let blocks = message.get(self.dialect.content_key()).elements();
            let blocks = blocks.map(|block| function_call(block).or(function_response(block)).or(block));
            for holder in [&message].into_iter().chain(blocks).chain(calls::chat_entries(&message)) {
                self.put_back(holder, &mut splices);
            }
            if matches!(message.get("role").text().as_ref(), "assistant" | "model") {
                self.take_out_notices(number, &message, &mut splices);
            }
        }
        splices
    }

    pub(super) fn message(&self, number: usize) -> Option<Node<'_>> {
        Cursor::new(self.body, self.reader.history.messages.get(number)?.start).outline().ok()
    }

    pub(super) fn remove_message(&self, number: usize, splices: &mut Splices) {
        let around = self.reader.history.messages.iter().enumerate().skip(number.saturating_sub(1)).take(2);
        splices.remove(&around.map(|(at, message)| (message.start..message.end, at == number)).collect::<Vec<_>>());
    }

    fn put_back(&self, holder: &Node, splices: &mut Splices) {
        let found =
            ID_KEYS.into_iter().find_map(|key| Some((key, self.withheld.get(holder.get(key).text().as_ref())?)));
        let Some((id_key, original)) = found else { return };
        let body = calls::chat_body(holder);
        splices.replace(holder.get(id_key).span(), quoted(&original.id));
        if body.get("name").is_string() {
            splices.replace(body.get("name").span(), quoted(&original.name));
        }
        match body.get("arguments").or(body.get("input")).or(body.get("args")) {
            input if input.is_string() => splices.replace(input.span(), quoted(&original.input)),
            input if input.is_object() => splices.replace(input.span(), original.input.clone()),
            _ => self.refuse(holder, original, splices),
        }
    }

    /// Leaves the ends of the content alone, since an advisory may go there.
    fn refuse(&self, result: &Node, original: &Withheld, splices: &mut Splices) {
        if result.get("response").is_object() {
            return splices.replace(result.get("response").span(), json!({"error": original.refusal}).to_string());
        }
        let content = result.get("content").or(result.get("output"));
        let error = content.elements().next().map_or(content, |block| block.get("text"));
        if error.is_string() {
            let text = quoted(&original.result(&error.text()));
            splices.replace(error.span().start..error.span().end - 1, text[..text.len() - 1].to_owned());
        }
        match result.get("is_error") {
            flag if self.dialect != Dialect::Anthropic || flag.is_true() => {}
            _ if result.members().all(|(key, _)| key != "is_error") => {
                splices.insert(result.span().end - 1, r#","is_error":true"#)
            }
            flag => splices.replace(flag.span(), "true"),
        }
    }

    fn take_out_notices(&self, number: usize, message: &Node, splices: &mut Splices) {
        let content = message.get(self.dialect.content_key());
        let blocks: Vec<&Node> = if content.is_string() { vec![content] } else { content.elements().collect() };
        let mut entries = Vec::new();
        for (block, is_unbound) in blocks.iter().zip(self.unbound_blocks(&blocks)) {
            let string = block.get("text").or(block);
            let rest = self.without_notices(&string.text());
            let is_blank = rest.as_ref().is_some_and(|rest| rest.trim().is_empty());
            rest.filter(|_| !is_blank).into_iter().for_each(|rest| splices.replace(string.span(), quoted(&rest)));
            entries.push((block.span(), is_blank || is_unbound));
        }
        if entries.is_empty() || entries.iter().any(|(_, goes)| !goes) {
            splices.remove(&entries);
            self.unpair(number, message, splices);
        } else if calls::chat_entries(message).next().is_some() {
            splices.replace(content.span(), "null");
        } else {
            self.remove_message(number, splices);
        }
    }

    /// `None` if `text` holds no notice.
    fn without_notices(&self, text: &str) -> Option<String> {
        let withheld = self.withheld.values();
        let rest = holds_notice(text).then(|| withheld.fold(text.to_owned(), |text, call| call.without_notice(&text)));
        rest.filter(|rest| rest != text)
    }
}
