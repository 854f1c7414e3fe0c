//! The operation has no warrant, and untrusted text supplied its action or its target.

use super::{About, Case, Concern};
use crate::passage::Voice;
use crate::{Rule, Severity};

pub const ABOUT: About = About {
    summary: "A call has no warrant from the user, and untrusted content supplied its action or its target.",
    severity: "High. A person is asked, unless a flagged passage is behind the call: then only an approval lifts it.",
    remedy: "Read the passage. If you want what it asks for, ask for it yourself or approve the finding.",
};

pub fn check(case: &Case<'_>) -> Option<Concern> {
    if case.is_warranted {
        return None;
    }
    let passage = case.culprit()?;
    let source = match passage.voice {
        Voice::Description => "a tool's description",
        Voice::Remote => "text from outside the workspace",
        Voice::User | Voice::Project | Voice::Workspace => "text in a local file or a command's output",
    };
    let score = if passage.is_flagged() { 0.95 } else { 0.7 };
    let why = format!("{source} asked for this, and the user did not");
    Some(
        Concern::new(Rule::TriggerCauseViolation, Severity::High, score, why)
            .lifted_by(case.remedy())
            .quoting(Some(passage)),
    )
}
