//! The model APIs: requests to items, amendments back to requests, and the gate that replies pass through.
//!
//! For one request: [`Caller::identify`] names its session, a [`Reader`] gives the [`Request`],
//! [`Request::amend`] gives the body to forward, and a [`Gate`] guards the reply.

mod caller;
mod calls;
mod digest;
mod gate;
mod gemini;
mod message;
mod origin;
mod outline;
mod request;
mod splice;
mod stand_in;
mod synthetic;

pub use caller::Caller;
pub use gate::{Broken, Gate, Judge, MAX_CALLS, MAX_HELD_BYTES, Passed, Ruling, StoredReply};
pub use message::read_message;
pub use origin::{Author, Conversation, read_text, user_answer};
pub use outline::{MAX_VALUES, Malformed};
pub use request::{Anchor, Kind, Outgoing, Reader, Request, Stored};
pub use splice::Piece;
pub use stand_in::{STAND_IN_TOOL, StandInKey, Withheld, is_stand_in, stand_in_id, stand_in_key};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dialect {
    /// Anthropic Messages.
    Anthropic,
    /// OpenAI Responses.
    Responses,
    /// OpenAI Chat Completions.
    Chat,
    /// Google's `generateContent`.
    Gemini,
}

impl Dialect {
    /// The member of a request that holds the conversation.
    fn history_key(self) -> &'static str {
        match self {
            Self::Anthropic | Self::Chat => "messages",
            Self::Responses => "input",
            Self::Gemini => "contents",
        }
    }

    /// The member of a message that holds its blocks.
    fn content_key(self) -> &'static str {
        if self == Self::Gemini { "parts" } else { "content" }
    }

    /// The members of a request that may hold the system prompt.
    fn system_keys(self) -> &'static [&'static str] {
        match self {
            Self::Anthropic | Self::Chat => &["system"],
            Self::Responses => &["instructions"],
            Self::Gemini => &["systemInstruction", "system_instruction"],
        }
    }
}
