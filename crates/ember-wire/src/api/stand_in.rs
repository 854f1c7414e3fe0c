//! How a withheld call costs one step and not the turn.
//!
//! The client gets a stand-in: a call to a tool that does not exist, under an id of its own. It runs nothing, notes an
//! error, and asks the model again. In that request and every later one, the call is put back with the refusal as its
//! result.

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{Call, Item};

pub const STAND_IN_TOOL: &str = "ember_agent_withheld";

/// The id is 38 characters long in all, and Chat Completions takes 40.
const ID_SUFFIX: &str = "_ember";
const NOTICE_END: &str = " The agent goes on without it.";

/// The random part of a stand-in's id.
pub type StandInKey = [u8; 16];

/// A call as the model wrote it, and why it did not run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Withheld {
    pub(super) id: String,
    pub(super) name: String,
    /// A JSON object, or the text of a free-form call.
    pub(super) input: String,
    pub(super) is_free_form: bool,
    /// The id under which it was judged, which in some dialects is not the model's.
    pub(super) judged_as: String,
    pub(super) refusal: String,
}

pub fn stand_in_id(key: StandInKey) -> String {
    format!("{:032x}{ID_SUFFIX}", u128::from_be_bytes(key))
}

pub fn stand_in_key(id: &str) -> Option<StandInKey> {
    let digits = id.strip_suffix(ID_SUFFIX).filter(|digits| digits.len() == 2 * size_of::<StandInKey>())?;
    u128::from_str_radix(digits, 16).ok().map(u128::to_be_bytes)
}

pub fn is_stand_in(id: &str) -> bool {
    stand_in_key(id).is_some()
}

/// The id of the stand-in that `item` is or answers.
pub(super) fn stand_in_of(item: &Item) -> Option<&str> {
    match item {
        Item::Call(Call { id, .. }) | Item::Result { call_id: id, .. } => is_stand_in(id).then_some(id),
        _ => None,
    }
}

/// A stand-in's input. A model reads it only if the session is resumed without us.
pub(super) fn stand_in_input(refusal: &str) -> String {
    json!({"refusal": refusal}).to_string()
}

/// What the user reads beside a stand-in. The model never sees these words, so it cannot have quoted them.
pub(super) fn notice(refusal: &str) -> String {
    format!("{refusal}{NOTICE_END}")
}

pub(super) fn holds_notice(text: &str) -> bool {
    memchr::memmem::find(text.as_bytes(), NOTICE_END.as_bytes()).is_some()
}

impl Withheld {
    pub(super) fn new(id: &str, name: &str, input: &str) -> Self {
        Self { id: id.to_owned(), name: name.to_owned(), input: input.to_owned(), ..Self::default() }
    }

    pub(super) fn free_form(self, is_free_form: bool) -> Self {
        Self { is_free_form, ..self }
    }

    /// The call that `stand_in` took the place of.
    pub(super) fn call(&self, stand_in: &Call) -> Call {
        let namespace = stand_in.name.strip_suffix(STAND_IN_TOOL).unwrap_or_default();
        let (id, name) = (&self.judged_as, format!("{namespace}{}", self.name));
        let as_json = (!self.is_free_form).then(|| Call::from_json(id, &name, &self.input).ok()).flatten();
        as_json.unwrap_or_else(|| Call::from_text(id, &name, &self.input))
    }

    /// The refusal in place of the client's `error`. Claude Code may have appended notes to that, and they stay.
    pub(super) fn result(&self, error: &str) -> String {
        let notes = error.find("\n\n<system-reminder>").map_or("", |at| &error[at..]);
        format!("{}{notes}", self.refusal)
    }

    /// `text` without the notice for this call.
    pub(super) fn without_notice(&self, text: &str) -> String {
        let notice = notice(&self.refusal);
        text.replace(&format!("\n\n{notice}"), "").replace(&notice, "")
    }
}
