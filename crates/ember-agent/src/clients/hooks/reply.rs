//! What a hook writes for the client. There is no "allow": that would switch off the client's own permissions.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::terminal::escape;

/// Shown to the user, not to the model.
const MESSAGE: &str = "systemMessage";

/// The default is silence.
#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reply(Map<String, Value>);

impl Reply {
    pub fn ask(question: &str) -> Self {
        Self::decision("ask", &escape(question))
    }

    pub fn deny(reason: &str) -> Self {
        Self::decision("deny", reason).tell(reason)
    }

    pub fn advise(event: &str, advisory: &str) -> Self {
        Self::about(event, json!({"additionalContext": advisory}))
    }

    /// An answer in the fields that are particular to `event`.
    pub fn about(event: &str, mut fields: Value) -> Self {
        fields["hookEventName"] = event.into();
        Self::default().with("hookSpecificOutput", fields)
    }

    pub fn with(mut self, field: &str, value: impl Into<Value>) -> Self {
        self.0.insert(field.to_owned(), value.into());
        self
    }

    /// Adds a line for the user.
    pub fn tell(self, line: &str) -> Self {
        let earlier = self.0.get(MESSAGE).and_then(Value::as_str);
        let message = earlier.map_or_else(|| line.to_owned(), |earlier| format!("{earlier}\n{line}"));
        self.with(MESSAGE, message)
    }

    pub fn with_notice(self, notice: &str) -> Self {
        self.tell(&format!("ember-agent: {}", escape(notice)))
    }

    fn decision(decision: &str, reason: &str) -> Self {
        Self::about("PreToolUse", json!({"permissionDecision": decision, "permissionDecisionReason": reason}))
    }
}
