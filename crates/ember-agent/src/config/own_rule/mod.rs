//! A rule that the user, their administrator or a project wrote, and what it matches.
//!
//! A rule that restricts is matched generously, so that another spelling does not get past it. One that allows, and an
//! exception, is matched exactly, so that it grants no more than it says.

mod command;
mod name;
mod path;
#[cfg(test)]
mod tests;
mod wildcard;
mod written;

use command::CommandPattern;
use ember_core::policy::Effect;
use name::{HostPattern, PackagePattern, ToolPattern};
use path::PathPattern;
pub use written::WrittenRule;
use written::{Access, Kind};

use super::policy::Subject;

const MAX_REASON_CHARS: usize = 500;
/// Keeps a stranger's pattern from nesting deeply, or from growing into a large automaton.
const MAX_PATTERN_BYTES: usize = 512;

#[derive(Clone, Debug)]
pub struct OwnRule {
    pub written: WrittenRule,
    pub line: usize,
    patterns: Vec<Pattern>,
    exceptions: Vec<Pattern>,
}

/// What `~` and a relative path start from.
#[derive(Clone, Copy, Debug)]
pub struct Bases<'a> {
    pub home: &'a str,
    pub project: Option<&'a str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    No,
    /// It depends on a part that is only known at run time.
    Maybe,
    Yes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Matching {
    Exact,
    Generous,
}

#[derive(Clone, Debug)]
enum Pattern {
    Command(CommandPattern),
    Path(PathPattern),
    Host(HostPattern),
    Package(PackagePattern),
    Tool(ToolPattern),
}

impl OwnRule {
    pub fn new(written: WrittenRule, line: usize) -> Result<Self, String> {
        let (kind, patterns) = written.subject()?;
        if written.access.is_some() && kind != Kind::Path {
            return Err("`access` belongs in a rule with a `path`".to_owned());
        }
        if written.reason.trim().is_empty() || written.reason.chars().count() > MAX_REASON_CHARS {
            return Err(format!("a rule needs a `reason`, of at most {MAX_REASON_CHARS} characters"));
        }
        let (matching, opposite) = match written.effect() {
            Effect::Allow => (Matching::Exact, Matching::Generous),
            Effect::Ask | Effect::Deny => (Matching::Generous, Matching::Exact),
        };
        let compile = |texts: &[String], matching| -> Result<Vec<_>, _> {
            texts.iter().map(|text| Pattern::new(kind, text, matching)).collect()
        };
        let (patterns, exceptions) = (compile(patterns, matching)?, compile(&written.except, opposite)?);
        Ok(Self { written, line, patterns, exceptions })
    }

    pub fn restricts(&self) -> bool {
        self.written.effect() != Effect::Allow
    }

    pub fn fit(&self, subject: Subject<'_>, bases: Bases<'_>) -> Fit {
        let changes = !matches!(subject, Subject::Path { changes: false, .. });
        if self.written.access.is_some_and(|access| changes != (access == Access::Change)) {
            return Fit::No;
        }
        let best = |patterns: &[Pattern]| patterns.iter().map(|it| it.fit(subject, bases)).max().unwrap_or(Fit::No);
        let fit = best(&self.patterns);
        if fit != Fit::No && best(&self.exceptions) == Fit::No { fit } else { Fit::No }
    }
}

impl PartialEq for OwnRule {
    fn eq(&self, other: &Self) -> bool {
        self.written == other.written
    }
}

impl Pattern {
    fn new(kind: Kind, text: &str, matching: Matching) -> Result<Self, String> {
        if text.len() > MAX_PATTERN_BYTES {
            return Err(format!("a pattern is longer than {MAX_PATTERN_BYTES} bytes"));
        }
        match kind {
            Kind::Command => CommandPattern::new(text, matching).map(Self::Command),
            Kind::Path => PathPattern::new(text, matching).map(Self::Path),
            Kind::Host => HostPattern::new(text, matching).map(Self::Host),
            Kind::Package => PackagePattern::new(text, matching).map(Self::Package),
            Kind::Tool => ToolPattern::new(text, matching).map(Self::Tool),
        }
    }

    fn fit(&self, subject: Subject<'_>, bases: Bases<'_>) -> Fit {
        match (self, subject) {
            (Self::Command(pattern), Subject::Command(line)) => pattern.fit(line, bases.home),
            (Self::Path(pattern), Subject::Path { path, .. }) => pattern.fit(path, bases),
            (Self::Path(pattern), Subject::Tree(folder)) => pattern.fit_tree(folder, bases),
            (Self::Host(pattern), Subject::Host(host)) => pattern.matches(host).into(),
            (Self::Package(pattern), Subject::Package(name)) => pattern.matches(name).into(),
            (Self::Tool(pattern), Subject::Tool(name)) => pattern.matches(name).into(),
            _ => Fit::No,
        }
    }
}

impl From<bool> for Fit {
    fn from(matches: bool) -> Self {
        if matches { Self::Yes } else { Self::No }
    }
}

impl Matching {
    /// Letter case tells nothing apart on macOS.
    fn fold(self, text: &str) -> String {
        if self == Self::Generous { text.to_lowercase() } else { text.to_owned() }
    }
}
