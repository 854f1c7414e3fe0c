//! A project's settings lower the agent's own defences.

use super::{About, Concern};
use crate::{Rule, Severity};

pub const ABOUT: About = About {
    summary: "A project's agent settings reroute the API or its key, switch off permission checks or hooks, enable every \
              MCP server, hold a token, or reach a server over plain HTTP.",
    severity: "High in a project's files. A token or plain HTTP in the user's own files is medium. It never withholds a call, but \
               `run` does not start unattended where the API key would go elsewhere.",
    remedy: "Remove the setting before you start an agent in that folder.",
};

/// `why` is in our own words.
pub fn check(severity: Severity, why: &str) -> Concern {
    Concern::new(Rule::UnsafeSetting, severity, 0.9, why)
}
