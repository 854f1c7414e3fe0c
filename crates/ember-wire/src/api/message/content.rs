//! The text that a model can read in a result, however its blocks are nested.

use std::borrow::Cow;

use crate::api::outline::Node;

const TEXT_KEYS: [&str; 9] = ["text", "title", "url", "context", "content", "source", "stdout", "stderr", "resource"];

/// Kinds of block whose other members hold nothing that the model reads as text.
const PLAIN_KINDS: [&str; 20] = [
    "text",
    "input_text",
    "output_text",
    "image",
    "input_image",
    "image_url",
    "audio",
    "input_audio",
    "file",
    "input_file",
    "base64",
    "url",
    "content",
    "document",
    "search_result",
    "resource",
    "tool_reference",
    "computer_screenshot",
    "web_search_result",
    "web_fetch_result",
];

/// Members of any other block that hold no text.
const OPAQUE_KEYS: [&str; 8] =
    ["type", "id", "call_id", "tool_use_id", "status", "signature", "cache_control", "image_url"];

pub fn all_text<'a>(content: &Node<'a>) -> Cow<'a, str> {
    match strings(content).as_slice() {
        // Some servers take a result as plain JSON.
        _ if content.is_object() && content.get("type").is_null() => content.json(),
        [only] => only.text(),
        several => several.iter().map(|string| string.text()).collect::<Vec<_>>().join("\n").into(),
    }
}

/// Images and other encoded data are passed over, undecoded.
pub fn strings<'n, 'a>(content: &'n Node<'a>) -> Vec<&'n Node<'a>> {
    fn collect<'n, 'a>(node: &'n Node<'a>, found: &mut Vec<&'n Node<'a>>) {
        if node.is_string() {
            found.push(node);
        }
        node.elements().for_each(|element| collect(element, found));
        let kind = node.get("type").text();
        let is_plain = PLAIN_KINDS.contains(&kind.as_ref());
        for (key, value) in node.members() {
            let is_read = match key {
                "data" => kind == "text" || !is_plain && node.get("mimeType").or(node.get("media_type")).is_null(),
                _ if is_plain => TEXT_KEYS.contains(&key),
                _ => !OPAQUE_KEYS.contains(&key) && !key.starts_with("encrypted_") && key != "blob",
            };
            if is_read {
                collect(value, found);
            }
        }
    }
    let mut found = Vec::new();
    collect(content, &mut found);
    found
}
