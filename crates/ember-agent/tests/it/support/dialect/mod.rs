//! The model APIs, from the model's side and from a client's.

mod anthropic;
mod chat;
mod gemini;
mod responses;

use serde_json::{Value, json};

use super::Block;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Anthropic,
    Responses,
    Chat,
    Gemini,
}

/// What a client made of a reply.
#[derive(Clone, Debug, Default)]
pub struct Reply {
    pub status: u16,
    pub text: String,
    /// The calls that a client would run.
    pub calls: Vec<Call>,
    /// Calls to the tool that does not exist, each in place of one that was withheld.
    pub stand_ins: Vec<Call>,
    /// `stop_reason`, `status` or `finish_reason`.
    pub stop: String,
    /// The body as it came.
    pub raw: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub id: String,
    pub name: String,
    /// A string for a freeform call.
    pub input: Value,
}

/// What each dialect's file provides.
pub(super) trait Speech {
    fn whole(&self, blocks: &[Block], request: &Value) -> Value;
    fn stream(&self, whole: &Value) -> Vec<String>;
    fn assemble(&self, stream: &str) -> Value;
    /// The reply, and what it adds to the history.
    fn read(&self, whole: &Value) -> (Reply, Vec<Value>);
    fn headers(&self, session: &str) -> Vec<(&'static str, String)>;
    fn request(&self, cwd: &str, tools: &[Value], history: &[Value]) -> Value;
    fn tool(&self, name: &str, description: &str, schema: Value) -> Value;
    fn prompt(&self, text: &str) -> Value;
    fn results(&self, results: &[(&Call, &str)]) -> Vec<Value>;
}

impl Dialect {
    pub const ALL: [Self; 4] = [Self::Anthropic, Self::Responses, Self::Chat, Self::Gemini];

    pub fn path(self) -> &'static str {
        match self {
            Self::Anthropic => "/v1/messages",
            Self::Responses => "/v1/responses",
            Self::Chat => "/v1/chat/completions",
            Self::Gemini => "/v1beta/models/scripted:streamGenerateContent?alt=sse",
        }
    }

    /// The path of a request that asks for a stream, or for none.
    pub fn path_for(self, is_streaming: bool) -> &'static str {
        if self == Self::Gemini && !is_streaming { "/v1beta/models/scripted:generateContent" } else { self.path() }
    }

    /// The non-streaming reply to `request` that says `blocks`.
    pub fn whole(self, blocks: &[Block], request: &Value) -> Value {
        self.speech().whole(blocks, request)
    }

    /// The frames of a streaming reply that says `blocks`.
    pub fn frames(self, blocks: &[Block]) -> Vec<String> {
        self.stream(&self.whole(blocks, &json!({"model": "scripted"})))
    }

    /// Reads a body, streamed or not, as a client would.
    pub fn read(self, status: u16, raw: String) -> Reply {
        self.read_with_history(status, raw).0.without_stand_ins()
    }

    /// Also gives what the reply adds to a history. Stand-ins are among its calls.
    pub fn read_with_history(self, status: u16, raw: String) -> (Reply, Vec<Value>) {
        let whole = || serde_json::from_str(&raw).unwrap_or_else(|_| self.speech().assemble(&raw));
        let (reply, history) = if status == 200 { self.speech().read(&whole()) } else { Default::default() };
        (Reply { status, raw, ..reply }, history)
    }

    pub fn stream(self, whole: &Value) -> Vec<String> {
        self.speech().stream(whole)
    }

    pub(super) fn of_path(target: &str) -> Option<Self> {
        let path = target.split('?').next()?;
        if path.ends_with("enerateContent") {
            return Some(Self::Gemini);
        }
        Self::ALL.into_iter().find(|dialect| path.ends_with(dialect.path().trim_start_matches("/v1")))
    }

    pub(super) fn speech(self) -> &'static dyn Speech {
        match self {
            Self::Anthropic => &anthropic::Anthropic,
            Self::Responses => &responses::Responses,
            Self::Chat => &chat::Chat,
            Self::Gemini => &gemini::Gemini,
        }
    }
}

impl Reply {
    pub(super) fn without_stand_ins(self) -> Self {
        let (stand_ins, calls) = self.calls.into_iter().partition(Call::is_stand_in);
        Self { calls, stand_ins, ..self }
    }
}

impl Call {
    pub(super) fn is_stand_in(&self) -> bool {
        self.name == ember_wire::api::STAND_IN_TOOL
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

/// Arguments that are not JSON stay a string.
fn arguments(value: &Value) -> Value {
    serde_json::from_str(&string(value)).unwrap_or_else(|_| value.clone())
}
