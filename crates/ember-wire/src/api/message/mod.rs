//! One message of a history, in any dialect: the items in it, and the places where it can be amended.

mod content;
mod gemini;
mod server;
mod tools;

use std::borrow::Cow;
use std::ops::Range;

pub(super) use content::all_text;
pub(super) use gemini::server_result;
pub(super) use server::server_items;

use super::digest::digest;
use super::origin::Part;
use super::outline::{Malformed, Node};
use super::stand_in::stand_in_of;
use super::{Author, Conversation, Dialect, calls};
use crate::{Item, Origin};

/// What one message, system prompt or list of tools holds.
#[derive(Debug, Default)]
pub struct Contents {
    pub entries: Vec<Entry>,
    /// The blocks that an advisory may follow.
    pub blocks: Vec<Block>,
    pub is_system: bool,
    pub is_model: bool,
    /// A server tool has no result yet, or code on the server is waiting for a call's.
    pub leaves_server_waiting: bool,
    pub offers_tools: bool,
}

#[derive(Debug)]
pub struct Entry {
    pub item: Item,
    /// What a placeholder overwrites. Empty where the API would accept none.
    pub targets: Vec<Target>,
}

#[derive(Clone, Debug)]
pub struct Target {
    pub value: Range<usize>,
    pub fill: Fill,
}

#[derive(Clone, Debug)]
pub enum Fill {
    String,
    /// Only this range of the decoded string.
    Within(Range<usize>),
    EmptySchema,
    EmptyList,
    ShellOutput,
    /// The object that holds a Gemini result.
    Response,
}

#[derive(Debug)]
pub struct Block {
    pub name: Name,
    pub seam: Seam,
}

/// What tells a block from others, whatever form the client gives it.
#[derive(Clone, Copy, Debug)]
pub enum Name {
    /// The digest of a call's id.
    Unique(u64),
    /// The digest of a text, which may be repeated.
    Common(u64),
}

/// Where another block can be added after this one.
#[derive(Clone, Debug)]
pub enum Seam {
    After(usize),
    /// The content is a plain string, and must become a list first.
    String(Range<usize>),
    /// The content is an empty list.
    Empty(usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Voice {
    User,
    GeminiUser,
    Model,
    Notes,
    SystemPrompt,
    Parent,
    Peer,
}

/// Reads a message on its own. To read a thread, use a [`Conversation`].
pub fn read_message(dialect: Dialect, json: &str, author: Author) -> Result<Vec<Item>, Malformed> {
    Conversation::new(author).read_message(dialect, json)
}

impl Conversation {
    /// Reads one entry of a history.
    pub fn read_message(&mut self, dialect: Dialect, json: &str) -> Result<Vec<Item>, Malformed> {
        let contents = Contents::of_message(dialect, &Node::parse(json.as_bytes())?, self);
        // The proxy has judged the call that a stand-in replaced, and the client's error is not its result.
        Ok(contents.entries.into_iter().map(|entry| entry.item).filter(|item| stand_in_of(item).is_none()).collect())
    }
}

impl Contents {
    pub fn of_message(dialect: Dialect, message: &Node, conversation: &mut Conversation) -> Self {
        if dialect == Dialect::Gemini {
            return Self::of_gemini(message, conversation);
        }
        let mut contents = Self::default();
        let (kind, content) = (message.get("type").text(), message.get("content"));
        match (kind.as_ref(), message.get("role").text().as_ref()) {
            _ if message.is_string() => contents.content(message, Voice::User, conversation),
            ("additional_tools", _) => contents.tools(message.get("tools"), ""),
            ("tool_search_output", _) => {
                contents.tools(message.get("tools"), "");
                contents.result(message, message.get("call_id"), message.get("output"), conversation);
            }
            ("agent_message", _) => {
                // Agents are named by paths. Only one further up gives orders; any other reports what it has read.
                let from_above =
                    message.get("recipient").text().starts_with(&format!("{}/", message.get("author").text()));
                contents.content(content, if from_above { Voice::Parent } else { Voice::Peer }, conversation);
            }
            (_, "user") => contents.content(content, Voice::User, conversation),
            (_, "system" | "developer") => {
                let voice = if dialect == Dialect::Anthropic { Voice::Notes } else { Voice::SystemPrompt };
                contents.is_system = true;
                contents.content(content, voice, conversation);
            }
            (_, "assistant") => {
                contents.content(content, Voice::Model, conversation);
                contents.blocks.clear();
                (contents.is_model, contents.leaves_server_waiting) = (true, server::is_waiting(content));
                calls::chat_entries(message).for_each(|entry| contents.call(calls::chat_entry(entry)));
                conversation.end_model_turn();
            }
            (_, "tool" | "function") => {
                contents.result(message, message.get("tool_call_id"), content, conversation);
                contents.move_seam_into(content);
            }
            (kind, _) if kind.ends_with("_output") => {
                let output = message.get("output").or(message.get("result")).or(message);
                contents.result(message, message.get("call_id").or(message.get("id")), output, conversation);
            }
            _ => match calls::response_item(message) {
                Some(call) => contents.call(call),
                None => contents.other(message),
            },
        }
        contents
    }

    pub fn of_system_prompt(prompt: &Node, conversation: &mut Conversation) -> Self {
        let mut contents = Self::default();
        contents.content(prompt, Voice::SystemPrompt, conversation);
        for part in prompt.get("parts").elements() {
            contents.text(part.get("text"), Voice::SystemPrompt, conversation);
        }
        contents
    }

    /// The first block that an advisory may follow. Results must stay together at the start.
    pub fn first_open_block(&self) -> Option<&Block> {
        self.blocks.iter().rfind(|block| matches!(block.name, Name::Unique(_))).or(self.blocks.first())
    }

    /// An advisory for a Chat result goes inside it, at the end of its `content`.
    fn move_seam_into(&mut self, content: &Node) {
        let Some(block) = self.blocks.pop() else { return };
        let seam = match content.elements().last() {
            Some(last) => Seam::After(last.span().end),
            None if content.is_array() => Seam::Empty(content.span().end - 1),
            None if content.is_string() => Seam::String(content.span()),
            None => return,
        };
        self.blocks.push(Block { seam, ..block });
    }

    fn content(&mut self, content: &Node, voice: Voice, conversation: &mut Conversation) {
        if content.is_string() {
            let name = self.text(content, voice, conversation);
            self.blocks.push(Block { name, seam: Seam::String(content.span()) });
        } else if content.is_array() && content.elements().next().is_none() {
            self.blocks.push(Block { name: Name::Common(0), seam: Seam::Empty(content.span().end - 1) });
        }
        for block in content.elements() {
            let kind = block.get("type").text();
            if matches!(kind.as_ref(), "image" | "image_url" | "document" | "file") {
                conversation.note_media();
            }
            let name = match kind.as_ref() {
                "text" | "input_text" | "output_text" => self.text(block.get("text"), voice, conversation),
                "tool_result" => {
                    self.result(block, block.get("tool_use_id"), block.get("content"), conversation);
                    continue;
                }
                "document" | "search_result" => self.document(block),
                "mid_conv_system" => {
                    content::strings(block.get("content"))
                        .into_iter()
                        .for_each(|string| _ = self.text(string, Voice::Notes, conversation));
                    Name::Common(0)
                }
                _ => {
                    match calls::tool_use(block) {
                        Some(call) => self.call(call),
                        None => self.other(block),
                    }
                    Name::Common(0)
                }
            };
            self.blocks.push(Block { name, seam: Seam::After(block.span().end) });
        }
    }

    fn text(&mut self, string: &Node, voice: Voice, conversation: &mut Conversation) -> Name {
        let text = string.text();
        let parts = match voice {
            Voice::User => conversation.user_parts(&text),
            Voice::GeminiUser => conversation.gemini_parts(&text),
            Voice::Model => conversation.model_parts(&text),
            Voice::Notes => conversation.note_parts(&text),
            Voice::SystemPrompt => conversation.system_parts(&text),
            Voice::Parent => Vec::from_iter(whole(Origin::Delegation, &text)),
            Voice::Peer => Vec::from_iter(whole(Origin::Output { call_id: None }, &text)),
        };
        self.parts(string, parts);
        // Clients add line ends when they join messages. The model's blocks need no name.
        Name::Common(if voice == Voice::Model { 0 } else { digest(0, &[text.trim()]) })
    }

    fn parts(&mut self, string: &Node, parts: impl IntoIterator<Item = Part>) {
        self.entries.extend(parts.into_iter().map(|(item, range)| match item {
            Item::Text { origin: Origin::Typed | Origin::Model, .. } => Entry::fixed(item),
            Item::Text { .. } => {
                Entry { item, targets: vec![Target { value: string.span(), fill: Fill::Within(range) }] }
            }
            _ => Entry::fixed(item),
        }));
    }

    fn document(&mut self, block: &Node) -> Name {
        let path = block.get("title").text().into_owned();
        for string in content::strings(block.get("content").or(block.get("source"))) {
            self.parts(string, whole(Origin::Attachment { path: path.clone() }, &string.text()));
        }
        Name::Common(0)
    }

    /// A call that cannot be read was never released, or was released as such. Either way it is past judging.
    fn call(&mut self, call: calls::Reading) {
        self.entries.extend(call.ok().map(Item::Call).map(Entry::fixed));
    }

    fn result(&mut self, holder: &Node, call_id: &Node, content: &Node, conversation: &mut Conversation) {
        let text = all_text(content);
        conversation.note_result(&text);
        let call_id = call_id.text();
        let name =
            if call_id.is_empty() { Name::Common(digest(0, &[&text])) } else { Name::Unique(digest(0, &[&call_id])) };
        self.blocks.push(Block { name, seam: Seam::After(holder.span().end) });

        let fill = if holder.get("type").text() == "shell_call_output" { Fill::ShellOutput } else { Fill::String };
        let replaceable = content.is_string() || content.is_array();
        let is_error = holder.get("is_error").is_true();
        self.entries.push(Entry {
            item: Item::Result { call_id: call_id.into_owned(), text: Cow::into_owned(text), is_error },
            targets: replaceable.then(|| Target { value: content.span(), fill }).into_iter().collect(),
        });
    }
}

impl Entry {
    pub fn fixed(item: Item) -> Self {
        Self { item, targets: Vec::new() }
    }
}

/// All of `text` as one item, unless it is blank.
pub fn whole(origin: Origin, text: &str) -> Option<Part> {
    let trimmed = text.trim();
    (!trimmed.is_empty()).then(|| (Item::Text { origin, text: trimmed.to_owned() }, 0..text.len()))
}
