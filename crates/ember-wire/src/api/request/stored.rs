//! Requests whose earlier turns the API keeps.

use crate::api::Dialect;
use crate::api::outline::Node;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stored {
    /// One of Anthropic's threads, new or continued.
    Thread,
    Conversation(String),
    AfterResponse(String),
}

impl Stored {
    /// Reads the request's member `key`.
    pub(super) fn read(dialect: Dialect, key: &str, value: &Node) -> Option<Self> {
        let id = Some(value.get("id").or(value).text().into_owned()).filter(|id| !id.is_empty());
        match (dialect, key) {
            (Dialect::Anthropic, "thread") => value.is_object().then_some(Self::Thread),
            (Dialect::Responses, "conversation") => id.map(Self::Conversation),
            (Dialect::Responses, "previous_response_id") => id.map(Self::AfterResponse),
            _ => None,
        }
    }
}
