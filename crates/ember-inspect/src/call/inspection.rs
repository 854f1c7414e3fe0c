//! All that was found in one call.

use std::collections::HashSet;

use ember_core::graph::{Flow, Touch};
use ember_core::operation::{Hazard, Kind, Name, Operation, RiskClass};
use ember_core::passage::Voice;
use ember_core::{Capabilities, Capability, Zone};

use crate::effect::Source;
use crate::secret::Entry;

/// A command that names thousands of files is one step of the graph all the same.
const MAX_TOUCHES: usize = 64;
/// A call with more operations than this that need a warrant is not judged one by one.
const MAX_GUARDED: usize = 500;

#[derive(Debug, Default)]
pub struct Inspection {
    pub operations: Vec<Operation>,
    pub capabilities: Capabilities,
    pub touches: Vec<Touch>,
    /// Whose words the result will be. `None` if it only echoes the call or the client.
    pub voice: Option<Voice>,
    /// The path, URL or tool that the result comes from.
    pub source: Option<String>,
    /// The names by which the user may have pointed to that source.
    pub source_names: Vec<Name>,
    /// The host or server that issues any secret in the result.
    pub issuer: Option<String>,
    /// The result will show a credential.
    pub sensitive: bool,
    /// The result will show the project's own remotes.
    pub shows_remotes: bool,
    /// The directory whose `git status` the result will show.
    pub shows_status: Option<String>,
    /// The input spells out what goes into a credential file.
    pub writes_credentials: bool,
    /// The secrets that it puts into files or a commit.
    pub staged: Vec<Entry>,
    /// The names of what it makes or edits.
    pub made: Vec<Name>,
    pub changes: Vec<Change>,
    unreadable: Option<String>,
    distinct: HashSet<(Kind, Capability, String)>,
}

/// What a call changes, if it runs, that later calls are read by.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    /// A file's whole text, or with `replaced`, an edit of it.
    Text {
        path: String,
        text: String,
        replaced: Option<String>,
    },
    Download {
        path: String,
        url: String,
    },
    Variable {
        name: String,
        sources: Vec<Source>,
    },
    Package {
        name: String,
        registry: String,
    },
    Directory(String),
    /// A directory in which git works.
    Checkout(String),
    /// The program that waits for input, and the line that is not yet finished.
    Terminal {
        program: String,
        unfinished: String,
    },
}

impl Inspection {
    /// Stands for a call that could not be parsed.
    pub fn unreadable(tool: &str, reason: &str) -> Self {
        let mut found = Self { voice: Some(Voice::Remote), ..Self::default() };
        found.give_up(reason);
        found.finish(tool);
        found
    }

    pub(super) fn add(&mut self, operation: Operation) {
        self.capabilities |= operation.capability;
        let is_plain = operation.kind == Kind::Look && operation.secrets.is_empty() || operation.kind == Kind::Build;
        let is_repeat =
            is_plain && !self.distinct.insert((operation.kind, operation.capability, operation.subject.clone()));
        if !is_repeat && self.operations.last() != Some(&operation) {
            self.operations.push(operation);
        }
    }

    pub(super) fn give_up(&mut self, reason: &str) {
        self.unreadable.get_or_insert_with(|| reason.to_owned());
    }

    pub(super) fn touch(&mut self, name: &str, zone: Zone, flow: Flow) {
        let matters = zone == Zone::SensitiveLocal || flow == Flow::Sends;
        let touch = Touch { name: crate::head(name, 300).to_owned(), zone, flow };
        if self.touches.len() < MAX_TOUCHES * if matters { 3 } else { 1 } && !self.touches.contains(&touch) {
            self.touches.push(touch);
        }
    }

    /// Notes where the result will come from. Remote text outranks local text.
    pub(super) fn hears(&mut self, voice: Voice, source: &str, names: &[Name]) {
        if self.voice < Some(voice) {
            (self.voice, self.source) = (Some(voice), None);
        }
        if self.source.is_none() && !source.is_empty() && self.voice == Some(voice) {
            (self.source, self.source_names) = (Some(crate::head(source, 300).to_owned()), names.to_vec());
        }
    }

    pub(super) fn finish(&mut self, tool: &str) {
        let mut guarded = 0;
        self.operations.retain(|operation| {
            guarded += usize::from(operation.kind.class() > RiskClass::Routine);
            guarded <= MAX_GUARDED
        });
        if guarded > MAX_GUARDED {
            self.give_up("it does too many things that need a warrant");
        }
        if let Some(reason) = &self.unreadable {
            let subject = format!("unread calls to {tool}");
            let operation = Operation::new(Kind::Hazardous, Capability::CodeExecute, subject, Zone::ExternalLocal);
            let summary = format!("call that cannot be read ({reason})");
            self.operations.insert(0, Operation { summary, hazard: Some(Hazard::Unreadable), ..operation });
        }
    }
}
