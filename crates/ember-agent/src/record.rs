//! The public records: events and findings, as `docs/session-graph-contract.md` specifies them.
//!
//! Secrets are already removed and long text is already cut. The text is still a stranger's: escape it for
//! whatever shows it.

use ember_core::{Capability, EventId, Rule, Severity, Zone};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    pub event_id: EventId,
    pub session_id: String,
    pub timestamp_ms: u64,
    /// A result's call, a finding's subject, or else the event before this one.
    pub parent_event_id: Option<EventId>,
    #[serde(with = "by_name")]
    pub trust_zone: Zone,
    /// A keyed fingerprint of the whole content, in hex.
    pub content_hash: String,
    pub observer: Observer,
    /// The subagent, if any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent_id: Option<String>,
    #[serde(flatten)]
    pub body: Body,
}

/// Who saw an event first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Observer {
    Proxy,
    Watcher,
    Hook,
    Scan,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", content = "body", rename_all = "snake_case")]
pub enum Body {
    SessionStart {
        model: String,
        cwd: String,
    },
    UserPrompt {
        text: String,
    },
    ModelText {
        text: String,
    },
    /// Text that reached the model by no prompt and no call: an instruction file, an attachment, a fetched page.
    Context {
        source: String,
        text: String,
    },
    ToolCall {
        tool_use_id: String,
        tool_name: String,
        /// Each argument under its dotted path.
        input: serde_json::Map<String, serde_json::Value>,
        capabilities: Vec<Named<Capability>>,
        /// The event that asked for the call.
        asked_by: Option<EventId>,
        /// Earlier calls that returned a secret which this one carries.
        data_from: Vec<EventId>,
        reads: Vec<Resource>,
        writes: Vec<Resource>,
        sends_to: Vec<Resource>,
        /// Of `unknown_target`, `dictated` and `unwarranted`, those that hold.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        marks: Vec<String>,
    },
    ToolResult {
        tool_use_id: String,
        content: String,
        is_error: bool,
    },
    McpRegistration {
        server: String,
        tools: Vec<String>,
    },
    SkillLoad {
        name: String,
    },
    PluginInstall {
        name: String,
    },
    HookRegistration {
        hook_event: String,
        handler: String,
    },
    SubagentInvocation {
        prompt: String,
    },
    InterAgentMessage {
        text: String,
    },
    /// `verdict` is `flagged` or `not_flagged`.
    ClassifierDecision {
        tool_use_id: String,
        verdict: String,
    },
    Finding {
        finding_id: String,
        rule: Named<Rule>,
        severity: Named<Severity>,
    },
    Intervention {
        finding_id: String,
        action: Action,
    },
    SessionEnd {},
}

/// A file, host or recipient. Within a session, equal names are one node of the graph.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Resource {
    pub name: String,
    #[serde(with = "by_name")]
    pub zone: Zone,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// `f-` and 10 hex digits.
    pub id: String,
    pub timestamp_ms: u64,
    #[serde(rename = "type", with = "by_name")]
    pub rule: Rule,
    pub scope: Scope,
    #[serde(with = "by_name")]
    pub severity: Severity,
    /// Confidence, from 0 to 1.
    pub score: f64,
    pub session_id: String,
    pub event_id: EventId,
    pub tool: Option<String>,
    /// Our own words. Quotes nothing from the session.
    pub rationale: String,
    pub action: Action,
    pub evidence: Evidence,
    /// The id of the leading finding about the same call or text. Older records have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub incident: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    Static,
    Dynamic,
}

/// What was done about a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Logged,
    /// An advisory was added to the request.
    Advised,
    /// The request was not forwarded.
    Refused,
    /// The call did not reach the agent.
    Withheld,
    /// The call passed on the user's approval.
    Approved,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Evidence {
    /// The text that gave the order.
    pub passage: Option<Passage>,
    pub tool_use_id: Option<String>,
    /// The call's main argument, or all of them.
    pub call: Option<String>,
    /// What would have left: paths, variable names and kinds of secret, never values.
    pub carries: Vec<String>,
    /// What an approval of this finding covers.
    pub covers: Vec<Grant>,
    /// The events on the path or in the shape that the finding is about.
    pub path: Vec<EventId>,
    /// The action and its target, in our own words: "upload of ~/.aws/credentials to ci.example.net".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operation: Option<String>,
    /// The steps of the verdict: the risk class, the warrant that was sought, and where the target was first seen.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reasons: Vec<String>,
    /// The session's workspace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Passage {
    pub event_id: EventId,
    /// A path, a URL or a tool's name.
    pub source: String,
    pub excerpt: String,
    /// The line of the source on which the excerpt starts, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
}

/// A kind of action on a normalised target.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Grant {
    #[serde(with = "by_name")]
    pub capability: Capability,
    pub target: String,
}

impl From<&ember_core::operation::Grant> for Grant {
    fn from(grant: &ember_core::operation::Grant) -> Self {
        Self { capability: grant.capability, target: grant.subject.clone() }
    }
}

impl From<&Grant> for ember_core::operation::Grant {
    fn from(grant: &Grant) -> Self {
        Self { capability: grant.capability, subject: grant.target.clone() }
    }
}

/// One of `ember-core`'s enums, stored under its public name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Named<T: std::fmt::Display + std::str::FromStr<Err = String>>(#[serde(with = "by_name")] pub T);

/// `#[serde(with)]` for `ember-core`'s enums, which cannot derive anything.
pub mod by_name {
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    pub fn serialize<T: std::fmt::Display, S: Serializer>(value: &T, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(value)
    }

    pub fn deserialize<'de, T, D>(deserializer: D) -> Result<T, D::Error>
    where
        T: std::str::FromStr<Err = String>,
        D: Deserializer<'de>,
    {
        String::deserialize(deserializer)?.parse().map_err(D::Error::custom)
    }
}
