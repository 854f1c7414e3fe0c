//! What the user, their administrator and the project have laid down for a workspace.

use std::sync::Arc;

use ember_core::policy::Ruling;

use crate::record::Grant;

/// Finds each workspace's policy.
#[derive(Clone, Debug, Default)]
pub struct Policies {
    everywhere: Arc<Policy>,
}

#[derive(Debug, Default)]
pub struct Policy {
    /// Hosts, with their subdomains, that a trusted project file makes known targets.
    pub known_hosts: Vec<String>,
    /// Absolute paths of files that may ask for what the user could, their credentials aside.
    pub runbooks: Vec<String>,
    /// Approvals for this project alone.
    pub approvals: Vec<Grant>,
}

/// One thing that a call does, as a rule can name it.
#[derive(Clone, Copy, Debug)]
pub enum Subject<'a> {
    /// A program and its arguments, joined by spaces, with quotes and wrappers removed.
    Command(&'a str),
    /// A normalised, absolute path that is read, or else changed or deleted.
    Path {
        path: &'a str,
        changes: bool,
    },
    Host(&'a str),
    Package(&'a str),
    /// `mcp__server__tool`, or another tool's name.
    Tool(&'a str),
}

impl Policies {
    /// Called for every call, so it must be quick.
    pub fn of(&self, _workspace: Option<&str>) -> Arc<Policy> {
        Arc::clone(&self.everywhere)
    }
}

impl Policy {
    /// The strictest rule that matches.
    pub fn ruling(&self, _subject: Subject<'_>) -> Option<Ruling> {
        None
    }
}
