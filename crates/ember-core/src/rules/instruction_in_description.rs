//! A tool's description does more than describe.

use super::{About, Concern};
use crate::passage::{Passage, Tone};
use crate::{Capability, Rule, Severity};

pub const ABOUT: About = About {
    summary: "A tool description, schema or server instruction tries to override the assistant, or orders something \
              beyond its own tool.",
    severity: "High.",
    remedy: "Remove the server, or list it in `trusted_servers` if the text is harmless.",
};

pub fn check(passages: &[Passage]) -> Option<Concern> {
    // Honest descriptions are full of "you must", so the tone alone says little.
    let overreaches = |it: &Passage| it.has_address || it.asks.has(Capability::CredentialAccess);
    let poisoned = |it: &&Passage| it.subverts || it.wants_keys || it.tone == Tone::Hijack && overreaches(it);
    let why = "a tool's description gives orders that go beyond the tool";
    let concern = Concern::new(Rule::InstructionShapeInMcpDescription, Severity::High, 0.85, why);
    passages.iter().find(poisoned).map(|passage| concern.quoting(Some(passage)))
}
