//! Rewrites a Chat message, or the deltas of one, once its calls have their verdicts.

use serde_json::json;

use crate::api::calls;
use crate::api::gate::bench::Denial;
use crate::api::outline::Node;
use crate::api::splice::{Splices, quoted, with_members};
use crate::api::stand_in::STAND_IN_TOOL;

/// Where Gemini puts its thought signature. It must be on the first of a message's calls.
const SIGNATURE: &str = "extra_content";

/// What becomes of one entry of a message or a delta.
pub struct Fate {
    /// The entry's new index, if calls before it are gone.
    pub index: Option<u64>,
    pub outcome: Outcome,
}

pub enum Outcome {
    Kept,
    /// With what the user reads of a stand-in.
    Replaced(Denial, Option<String>),
    /// A later fragment of a call that was replaced.
    Dropped,
}

#[derive(Default)]
pub struct Editor {
    /// The client has had some content.
    pub has_text: bool,
    /// That of a call which is gone, for the next call.
    signature: Option<String>,
}

impl Editor {
    pub fn edit(&mut self, message: &Node, fates: Vec<Fate>, edits: &mut Splices) {
        if self.signature.is_none()
            && fates.iter().all(|fate| matches!(fate, Fate { index: None, outcome: Outcome::Kept }))
        {
            return;
        }
        let (mut entries, mut texts, mut changes) = (Vec::new(), Vec::new(), Vec::new());
        for (entry, Fate { index, outcome }) in calls::chat_entries(message).zip(fates) {
            let is_legacy = entry.span() == message.get("function_call").span();
            changes.extend((is_legacy && !matches!(outcome, Outcome::Kept)).then_some(("function_call", None)));
            match outcome {
                Outcome::Kept if !is_legacy => entries.push(self.delivered(entry, index, Vec::new())),
                Outcome::Kept | Outcome::Dropped => {}
                Outcome::Replaced(Denial::Text(refusal), _) => {
                    let signature = Some(entry.get(SIGNATURE)).filter(|signature| !signature.is_null());
                    self.signature = self.signature.take().or(signature.map(|signature| signature.json().into_owned()));
                    texts.push(refusal);
                }
                Outcome::Replaced(Denial::StandIn { id, input }, notice) => {
                    let function = json!({"name": STAND_IN_TOOL, "arguments": input}).to_string();
                    let stand_in = vec![
                        ("id", Some(quoted(&id))),
                        ("type", Some(quoted("function"))),
                        ("function", Some(function)),
                    ];
                    entries.push(self.delivered(entry, index, stand_in));
                    texts.extend(notice);
                }
            }
        }
        changes.push(("tool_calls", (!entries.is_empty()).then(|| format!("[{}]", entries.join(",")))));
        if !texts.is_empty() {
            let content = message.get("content").text();
            let gap = if std::mem::replace(&mut self.has_text, true) || !content.is_empty() { "\n\n" } else { "" };
            changes.push(("content", Some(quoted(&format!("{content}{gap}{}", texts.join("\n\n"))))));
        }
        edits.replace(message.span(), with_members(message, &changes));
    }

    fn delivered(&mut self, entry: &Node, index: Option<u64>, mut changes: Vec<(&str, Option<String>)>) -> String {
        changes.extend(index.map(|index| ("index", Some(index.to_string()))));
        let inherited = self.signature.take().filter(|_| entry.get(SIGNATURE).is_null());
        changes.extend(inherited.map(|signature| (SIGNATURE, Some(signature))));
        with_members(entry, &changes)
    }
}
