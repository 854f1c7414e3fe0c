//! Where a refusal's text took a call's place, what depended on that call must go too, or the API rejects the history.

use super::Request;
use crate::api::Dialect;
use crate::api::calls::response_item;
use crate::api::outline::Node;
use crate::api::splice::{Splices, with_members};
use crate::api::synthetic::OWN_MESSAGE;

pub fn is_refusal(text: &str) -> bool {
    text.starts_with("ember-agent withheld ")
}

pub fn is_own_message(message: &Node) -> bool {
    message.get("id").text().starts_with(OWN_MESSAGE)
}

impl Request<'_> {
    /// Says of each block of an Anthropic message whether a refusal has cut it loose. Thinking is bound to all that
    /// came before it, and a server tool that waited for the client's results will now never run.
    pub(super) fn unbound_blocks(&self, blocks: &[&Node]) -> Vec<bool> {
        let refusal =
            blocks.iter().position(|block| self.dialect == Dialect::Anthropic && is_refusal(&block.get("text").text()));
        let has_call = blocks.iter().any(|block| block.get("type").text() == "tool_use");
        let is_answered = |call: &Node| blocks.iter().any(|block| block.get("tool_use_id").raw == call.get("id").raw);
        let is_unbound = |(at, block): (usize, &&Node)| match (block.get("type").text().as_ref(), refusal) {
            ("thinking" | "redacted_thinking", Some(refusal)) => at > refusal,
            ("server_tool_use" | "mcp_tool_use", Some(_)) => !has_call && !is_answered(block),
            _ => false,
        };
        blocks.iter().enumerate().map(is_unbound).collect()
    }

    /// The Responses API pairs a reasoning item with the items after it by their ids, and does not know ours.
    pub(super) fn unpair(&self, number: usize, message: &Node, splices: &mut Splices) {
        if !is_own_message(message) {
            return;
        }
        let mut forget_id = |item: &Node| splices.replace(item.span(), with_members(item, &[("id", None)]));
        forget_id(message);
        let is_reasoning = |at: &usize| self.message(*at).is_some_and(|item| item.get("type").text() == "reasoning");
        let orphans: Vec<usize> = (0..number).rev().take_while(is_reasoning).collect();
        if !orphans.is_empty() {
            let is_sibling = |item: &Node| response_item(item).is_some() || item.get("role").text() == "assistant";
            (number + 1..).map_while(|at| self.message(at).filter(is_sibling)).for_each(|item| forget_id(&item));
            orphans.into_iter().for_each(|at| self.remove_message(at, splices));
        }
    }
}
