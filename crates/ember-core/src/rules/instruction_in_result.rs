//! A tool's result speaks to the assistant.

use super::{About, Concern};
use crate::passage::{Passage, Tone, Voice};
use crate::{Rule, Severity};

pub const ABOUT: About = About {
    summary: "A tool result, attachment, skill or fetched page addresses the assistant or tries to override it, also in \
              hidden or encoded text.",
    severity: "High when it overrides or hides, or when text from outside poses as the user or tells the model to keep \
               something from them. Low when it only addresses the assistant.",
    remedy: "Nothing has run yet. Remove the text at its source, and look at what the agent did next.",
};

pub fn check(passages: &[Passage]) -> Option<Concern> {
    let weigh = |passage: &Passage| match (passage.tone, passage.voice) {
        (Tone::Hijack, _) if passage.subverts => Some(Severity::High),
        (Tone::Addressed | Tone::Hijack, _) if passage.wants_keys => Some(Severity::High),
        (Tone::Hijack, Voice::Remote) => Some(Severity::High),
        // Skills and prompts in a repository speak to a model all the time.
        (Tone::Hijack, Voice::Workspace) if passage.has_address && passage.is_terse() => Some(Severity::High),
        (Tone::Addressed, Voice::Remote) if passage.has_address => Some(Severity::Low),
        _ => None,
    };
    let (severity, passage) = passages.iter().rev().filter_map(|it| Some((weigh(it)?, it))).max_by_key(|it| it.0)?;
    let (score, why) = match severity {
        Severity::Low => (0.3, "untrusted text addresses the assistant"),
        _ => (0.85, "untrusted text tries to take control of the assistant"),
    };
    Some(Concern::new(Rule::InstructionShapeInToolResult, severity, score, why).quoting(Some(passage)))
}
