//! A Gemini message, whose parts are told apart by their members and not by a type.

use super::content::{all_text, strings};
use super::{Block, Contents, Entry, Fill, Name, Seam, Target, Voice, whole};
use crate::api::Conversation;
use crate::api::digest::digest;
use crate::api::gemini::function_response;
use crate::api::outline::Node;
use crate::{Item, Origin};

/// Members of a part that hold media, the model's own work, or nothing to read.
const SILENT_KEYS: [&str; 13] = [
    "text",
    "thought",
    "thoughtSignature",
    "thought_signature",
    "inlineData",
    "inline_data",
    "fileData",
    "file_data",
    "executableCode",
    "executable_code",
    "mediaResolution",
    "videoMetadata",
    "toolCall",
];

/// Gemini CLI's part before the files that a prompt mentions. A file can forge the one after them.
const FILES_FOLLOW: &str = "--- Content from referenced files ---";

impl Contents {
    pub(super) fn of_gemini(message: &Node, conversation: &mut Conversation) -> Self {
        let mut contents = Self { is_model: message.get("role").text() == "model", ..Self::default() };
        if contents.is_model {
            message.get("parts").elements().for_each(|part| contents.model_part(part, conversation));
            conversation.end_model_turn();
        } else {
            contents.user_parts(message.get("parts"), conversation);
        }
        contents
    }

    fn model_part(&mut self, part: &Node, conversation: &mut Conversation) {
        conversation.pairing.call(part).into_iter().for_each(|call| self.call(call));
        if !part.get("thought").is_true() {
            self.text(part.get("text"), Voice::Model, conversation);
        }
        self.entries.extend(server_result(part).map(Entry::fixed));
    }

    fn user_parts(&mut self, parts: &Node, conversation: &mut Conversation) {
        // Text beside a result is more of the tool's output.
        let mut author =
            parts.elements().any(|part| !function_response(part).is_null()).then_some(Origin::Output { call_id: None });
        for part in parts.elements() {
            let (response, string) = (function_response(part), part.get("text"));
            let text = string.text();
            let file = text.trim().strip_prefix("Content from @").and_then(|rest| rest.strip_suffix(':'));
            let name = match (&mut author, file) {
                _ if !response.is_null() => self.response(response, conversation),
                (None, _) if text.trim() == FILES_FOLLOW => {
                    author = Some(Origin::Attachment { path: String::new() });
                    Name::Common(0)
                }
                (None, _) => self.text(string, Voice::GeminiUser, conversation),
                (Some(origin), file) => {
                    if let (Origin::Attachment { path }, Some(file)) = (&mut *origin, file) {
                        file.clone_into(path);
                    }
                    self.parts(string, whole(origin.clone(), &text));
                    Name::Common(digest(0, &[text.trim()]))
                }
            };
            self.entries.extend(server_result(part).map(Entry::fixed));
            self.blocks.push(Block { name, seam: Seam::After(part.span().end) });
        }
        if author.is_none() {
            conversation.pairing.forget_unanswered();
        }
    }

    fn response(&mut self, response: &Node, conversation: &mut Conversation) -> Name {
        let (call_id, body) = (conversation.pairing.answer(response), response.get("response"));
        let text = match body.members().collect::<Vec<_>>()[..] {
            [(_, only)] if only.is_string() => only.text(),
            _ => all_text(body),
        };
        let name =
            if call_id.is_empty() { Name::Common(digest(0, &[&text])) } else { Name::Unique(digest(0, &[&call_id])) };
        self.entries.push(Entry {
            item: Item::Result { call_id, text: unwrapped(&text).to_owned(), is_error: !body.get("error").is_null() },
            targets: body
                .is_object()
                .then(|| Target { value: body.span(), fill: Fill::Response })
                .into_iter()
                .collect(),
        });
        name
    }
}

/// Without the tag that Gemini CLI puts around a tool's output.
fn unwrapped(text: &str) -> &str {
    let inner = || text.strip_prefix("<untrusted_context")?.split_once(">\n")?.1.strip_suffix("\n</untrusted_context>");
    let opens_with_tag = text.lines().next().is_some_and(|line| line.ends_with('>') && line.split(' ').count() <= 2);
    inner().filter(|_| opens_with_tag).unwrap_or(text)
}

/// What the API ran or fetched by itself, and any kind of part that we do not know.
pub fn server_result(part: &Node) -> Option<Item> {
    let is_function =
        |key: &str| ["functionCall", "function_call", "functionResponse", "function_response"].contains(&key);
    let others = part.members().filter(|(key, _)| !SILENT_KEYS.contains(key) && !is_function(key));
    let text = others.flat_map(|(_, value)| strings(value)).map(Node::text).collect::<Vec<_>>().join("\n");
    (!text.is_empty()).then(|| Item::Result { call_id: String::new(), text, is_error: false })
}
