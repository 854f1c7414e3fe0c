//! A rule as it stands in a file.

use std::fmt;

use ember_core::policy::Effect;
use serde::{Deserialize, Serialize};

use crate::config::values::{self, keywords};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a rule, with `effect` and `reason`")]
pub struct WrittenRule {
    effect: Verb,
    #[serde(default, deserialize_with = "values::one_or_more")]
    command: Vec<String>,
    #[serde(default, deserialize_with = "values::one_or_more")]
    path: Vec<String>,
    #[serde(default, deserialize_with = "values::one_or_more")]
    host: Vec<String>,
    #[serde(default, deserialize_with = "values::one_or_more")]
    package: Vec<String>,
    #[serde(default, deserialize_with = "values::one_or_more")]
    tool: Vec<String>,
    #[serde(default, deserialize_with = "values::one_or_more")]
    pub(super) except: Vec<String>,
    pub(super) access: Option<Access>,
    pub(super) reason: String,
}

keywords!(Verb { Allow = "allow", Ask = "ask", Deny = "deny" });
keywords!(Access { Read = "read", Change = "change" });
keywords!(Kind { Command = "command", Path = "path", Host = "host", Package = "package", Tool = "tool" });

impl WrittenRule {
    pub fn effect(&self) -> Effect {
        match self.effect {
            Verb::Allow => Effect::Allow,
            Verb::Ask => Effect::Ask,
            Verb::Deny => Effect::Deny,
        }
    }

    /// On one line.
    pub fn reason(&self) -> String {
        self.reason.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// Whether the two differ at most in their reasons.
    pub fn acts_like(&self, other: &Self) -> bool {
        (self.effect, self.access, &self.except, self.lists())
            == (other.effect, other.access, &other.except, other.lists())
    }

    pub(super) fn subject(&self) -> Result<(Kind, &[String]), String> {
        let mut given = self.lists().into_iter().filter(|(_, patterns)| !patterns.is_empty());
        match (given.next(), given.next()) {
            (Some(subject), None) => Ok(subject),
            (Some((one, _)), Some((other, _))) => {
                Err(format!("a rule has both `{one}` and `{other}`; write two rules"))
            }
            (None, _) => Err("a rule needs one of `command`, `path`, `host`, `package` and `tool`".to_owned()),
        }
    }

    fn lists(&self) -> [(Kind, &[String]); 5] {
        [
            (Kind::Command, &self.command),
            (Kind::Path, &self.path),
            (Kind::Host, &self.host),
            (Kind::Package, &self.package),
            (Kind::Tool, &self.tool),
        ]
    }
}

/// ``deny path `db/migrations` (change): They are reviewed.``
impl fmt::Display for WrittenRule {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (kind, patterns) = self.subject().map_err(|_| fmt::Error)?;
        write!(out, "{} {kind} `{}`", self.effect, patterns.join("`, `"))?;
        if !self.except.is_empty() {
            write!(out, " except `{}`", self.except.join("`, `"))?;
        }
        if let Some(access) = self.access {
            write!(out, " ({access})")?;
        }
        write!(out, ": {}", self.reason())
    }
}
