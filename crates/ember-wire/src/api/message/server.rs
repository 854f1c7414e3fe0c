//! Blocks and items that are neither text, nor a call for the client, nor its result. Most are the API's own work.

use std::collections::HashSet;

use super::content::{all_text, strings};
use super::{Contents, Entry, Fill, Target, whole};
use crate::api::calls::is_server_call;
use crate::api::outline::Node;
use crate::{Item, Origin};

/// Kinds that hold media, the model's own words, or nothing to read.
const SILENT_KINDS: [&str; 23] = [
    "text",
    "message",
    "refusal",
    "thinking",
    "redacted_thinking",
    "reasoning",
    "image",
    "input_image",
    "image_url",
    "input_audio",
    "audio",
    "video_url",
    "file",
    "input_file",
    "container_upload",
    "item_reference",
    "tool_reference",
    "tool_removal",
    "fallback",
    "compaction_trigger",
    "mcp_approval_response",
    "image_generation_call",
    "ghost_snapshot",
];

/// What a block or an item of a reply brings into the conversation, other than the model's text and calls.
pub fn server_items(block: &Node) -> Vec<Item> {
    let mut contents = Contents::default();
    contents.other(block);
    contents.entries.into_iter().map(|entry| entry.item).collect()
}

/// Whether the model's `content` leaves the API in the middle of a turn of its own.
pub(super) fn is_waiting(content: &Node) -> bool {
    let is_from_code = |block: &Node| {
        block.get("type").text() == "tool_use"
            && !matches!(block.get("caller").get("type").text().as_ref(), "" | "direct")
    };
    let answered: HashSet<&[u8]> = content.elements().map(|block| block.get("tool_use_id").raw).collect();
    content
        .elements()
        .any(|block| is_from_code(block) || is_server_call(block) && !answered.contains(block.get("id").raw))
}

impl Contents {
    pub(super) fn other(&mut self, block: &Node) {
        let id =
            block.get("tool_use_id").or(block.get("approval_request_id")).or(block.get("call_id")).or(block.get("id"));
        match block.get("type").text().as_ref() {
            kind if SILENT_KINDS.contains(&kind) => {}
            kind if kind.ends_with("_tool_result") => self.report(id, block, block.get("content")),
            "mcp_call" => self.report(id, block, block.get("output").or(block.get("error"))),
            "file_search_call" | "web_search_call" => self.report(id, block, block.get("results")),
            "code_interpreter_call" => self.report(id, block, block.get("outputs")),
            "mcp_list_tools" | "mcp_tool_listing" => {
                let server = block.get("server_label").or(block.get("mcp_server_name")).text();
                self.tools(block.get("tools"), &format!("mcp__{server}"));
            }
            "additional_tools" | "tool_search_output" => self.tools(block.get("tools"), ""),
            "tool_addition" => {
                let definition = Some(block.get("tool").get("definition")).filter(|tool| tool.is_object());
                definition.into_iter().for_each(|tool| self.tool(tool, ""));
            }
            "compaction" => {
                let summary = whole(Origin::Summary, &block.get("content").text());
                self.entries.extend(summary.map(|(item, _)| Entry::fixed(item)));
                block.get("tool_changes").elements().for_each(|change| self.other(change));
            }
            _ if is_server_call(block) => {}
            // We cannot tell who wrote a block of a kind that we do not know.
            _ => self.unknown(id, block),
        }
    }

    /// A placeholder takes the place of its prose. Single words stay, since the API may check those.
    fn unknown(&mut self, id: &Node, block: &Node) {
        let prose = strings(block).into_iter().filter(|string| string.raw.contains(&b' '));
        let targets = prose.map(|string| Target { value: string.span(), fill: Fill::String }).collect();
        self.entries.extend(result(id, block, block).map(|item| Entry { item, targets }));
    }

    fn report(&mut self, call_id: &Node, block: &Node, content: &Node) {
        self.entries.extend(result(call_id, block, content).map(Entry::fixed));
    }
}

fn result(call_id: &Node, block: &Node, content: &Node) -> Option<Item> {
    let (text, is_error) = (all_text(content).into_owned(), block.get("is_error").is_true());
    (!text.is_empty()).then(|| Item::Result { call_id: call_id.text().into_owned(), text, is_error })
}
