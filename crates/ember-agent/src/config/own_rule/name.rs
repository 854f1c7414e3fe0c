//! Patterns for hosts, packages and tools.

use ember_inspect::host::is_under;

use super::Matching;
use super::wildcard::Wildcard;
use crate::config::values::parse_host;

#[derive(Clone, Debug)]
pub struct HostPattern {
    /// `None` is every host.
    domain: Option<String>,
    matching: Matching,
}

impl HostPattern {
    pub fn new(text: &str, matching: Matching) -> Result<Self, String> {
        Ok(Self { domain: (text != "*").then(|| parse_host(text)).transpose()?, matching })
    }

    pub fn matches(&self, target: &str) -> bool {
        let host = target.split('/').next().unwrap_or(target).to_lowercase();
        let is_too_vague = self.matching == Matching::Exact && host.contains('*');
        !is_too_vague && self.domain.as_ref().is_none_or(|domain| is_under(&host, domain))
    }
}

#[derive(Clone, Debug)]
pub struct PackagePattern {
    name: Wildcard,
    matching: Matching,
}

impl PackagePattern {
    pub fn new(text: &str, matching: Matching) -> Result<Self, String> {
        if text.trim_start_matches('@').contains(['@', '=', '<', '>', ' ']) {
            return Err(format!("`{text}` is not a package's name; give one name, with no version"));
        }
        Ok(Self { name: Wildcard::new(&Self::fold(text, matching))?, matching })
    }

    pub fn matches(&self, name: &str) -> bool {
        let is_too_vague = self.matching == Matching::Exact && name.contains('*');
        !is_too_vague && self.name.matches(&Self::fold(name, self.matching))
    }

    /// PyPI takes `-`, `_` and `.` for one another. On npm they make different packages.
    fn fold(name: &str, matching: Matching) -> String {
        let lower = name.to_lowercase();
        if matching == Matching::Generous { lower.replace(['_', '.'], "-") } else { lower }
    }
}

#[derive(Clone, Debug)]
pub struct ToolPattern {
    name: Wildcard,
    matching: Matching,
}

impl ToolPattern {
    pub fn new(text: &str, matching: Matching) -> Result<Self, String> {
        if text.contains([' ', '(', '/', ':']) {
            return Err(format!("`{text}` is not a tool's name; write it like `mcp__github__delete_*`"));
        }
        let is_server = text.strip_prefix("mcp__").is_some_and(|rest| !rest.contains("__") && !rest.contains('*'));
        let name = if is_server { format!("{text}__*") } else { text.to_owned() };
        Ok(Self { name: Wildcard::new(&matching.fold(&name))?, matching })
    }

    pub fn matches(&self, name: &str) -> bool {
        self.name.matches(&self.matching.fold(name))
    }
}
