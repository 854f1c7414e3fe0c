//! An incident in words.

use std::path::Path;

use super::{Incident, Outcome};

const MAX_QUOTED_CHARS: usize = 100;

impl Incident {
    /// One line: "upload of ~/.aws/credentials to ci.example.net, first seen in README.md line 3".
    pub fn headline(&self) -> String {
        let operation = self.operation();
        match self.origin() {
            Some(origin) if self.is_about_call() => format!("{operation}, first seen in {origin}"),
            Some(origin) => format!("{origin}: {operation}"),
            None => operation,
        }
    }

    /// The action and its target. Failing that, the start of the call, or what is wrong with the text.
    pub fn operation(&self) -> String {
        let lead = self.lead();
        let recorded = self.evidence().find_map(|evidence| evidence.operation.clone());
        recorded.unwrap_or_else(|| match (&lead.tool, self.call()) {
            (Some(tool), Some("")) => format!("{tool}, with no arguments"),
            (Some(tool), Some(call)) => format!("{tool}: {}", start_of(call)),
            (None, Some(call)) => start_of(call),
            (Some(tool), None) if self.passage().is_none() => format!("{tool}: {}", lead.rationale),
            _ => lead.rationale.clone(),
        })
    }

    /// Where the passage is: "README.md line 3".
    pub fn origin(&self) -> Option<String> {
        let passage = self.passage()?;
        let within_project =
            self.project.as_ref().and_then(|project| Path::new(&passage.source).strip_prefix(project).ok());
        let source = within_project.and_then(Path::to_str).filter(|it| !it.is_empty()).unwrap_or(&passage.source);
        let line = passage.line.map(|line| format!(" line {line}")).unwrap_or_default();
        Some(start_of(source) + &line)
    }

    /// The last part of the project's path.
    pub fn project_name(&self) -> Option<&str> {
        let project = self.project.as_deref()?;
        Some(Path::new(project).file_name().and_then(|name| name.to_str()).unwrap_or(project))
    }

    /// For a call that is still withheld.
    pub fn how_to_approve(&self) -> Option<String> {
        let id = self.id();
        (self.outcome == Outcome::Withheld)
            .then(|| format!("To let it through, reply `approve {id}` in the chat, or run `ember-agent allow {id}`."))
    }
}

/// The start of `text`, on one line.
fn start_of(text: &str) -> String {
    let mut line = text.split_whitespace().flat_map(|word| " ".chars().chain(word.chars())).skip(1);
    let start: String = line.by_ref().take(MAX_QUOTED_CHARS).collect();
    if line.next().is_some() { start + "…" } else { start }
}
