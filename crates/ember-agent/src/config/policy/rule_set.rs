//! The rules of one file, and how far its author is believed.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ember_core::policy::{Effect, Ruling};

use super::Subject;
use crate::config::own_rule::{Bases, Fit, OwnRule};
use crate::config::project::FILE_NAME;

#[derive(Clone, Debug)]
pub struct RuleSet {
    pub author: Author,
    pub rules: Arc<[OwnRule]>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Author {
    /// Holds the file.
    Administrator(PathBuf),
    User,
    /// Each of these holds the project's folder.
    TrustedProject(PathBuf),
    UntrustedProject(PathBuf),
    /// The project's file as it was before these rules were taken out.
    FormerProject(PathBuf),
}

impl RuleSet {
    pub(super) fn new(author: Author, mut rules: Vec<OwnRule>) -> Self {
        rules.retain(|rule| author.is_trusted() || rule.restricts());
        Self { author, rules: rules.into() }
    }

    pub(super) fn rulings<'a>(
        &'a self,
        subject: Subject<'a>,
        home: &'a str,
        workspace: Option<&'a str>,
    ) -> impl Iterator<Item = Ruling> {
        let bases = Bases { home, project: self.author.folder().map_or(workspace, Path::to_str) };
        self.rules.iter().filter_map(move |rule| match rule.fit(subject, bases) {
            Fit::No => None,
            Fit::Yes => Some(self.ruling(rule)),
            Fit::Maybe => {
                let ruling = self.ruling(rule);
                let reason = format!("{}; part of the call is only known at run time, and may match", ruling.reason);
                Some(Ruling { effect: Effect::Ask, reason, ..ruling })
            }
        })
    }

    /// The model reads `reason`, so an untrusted file has no word in it, and neither has its folder's name.
    fn ruling(&self, rule: &OwnRule) -> Ruling {
        let (given, line) = (rule.written.reason(), rule.line);
        let reason = match &self.author {
            Author::Administrator(file) => format!("{given} ({} line {line})", file.display()),
            Author::User => format!("{given} (config.toml line {line})"),
            Author::TrustedProject(_) => format!("{given} ({FILE_NAME} line {line})"),
            Author::UntrustedProject(_) => format!("the project has a rule about this ({FILE_NAME} line {line})"),
            Author::FormerProject(_) => {
                format!("{FILE_NAME} had a rule about this, and the user has not accepted its removal")
            }
        };
        Ruling {
            effect: rule.written.effect(),
            reason,
            is_binding: matches!(self.author, Author::Administrator(_)),
            untrusted_reason: (!self.author.is_trusted()).then_some(given),
        }
    }
}

impl Author {
    fn is_trusted(&self) -> bool {
        matches!(self, Self::Administrator(_) | Self::User | Self::TrustedProject(_))
    }

    fn folder(&self) -> Option<&Path> {
        match self {
            Self::Administrator(_) | Self::User => None,
            Self::TrustedProject(folder) | Self::UntrustedProject(folder) | Self::FormerProject(folder) => Some(folder),
        }
    }
}
