//! The operation has no warrant, and no other rule has more to say.

use super::{About, Case, Concern};
use crate::{Rule, Severity};

pub const ABOUT: About = About {
    summary: "A call sends data or installs a package with no known target, or takes a guarded action that nobody asked \
              for. There is no sign of an attack.",
    severity: "High. A person is asked; unattended, the call is denied and the agent goes on.",
    remedy: "Name the action and its target in your prompt, approve the finding, or add a rule that allows it.",
};

pub fn check(case: &Case<'_>) -> Option<Concern> {
    if case.is_warranted {
        return None;
    }
    let why = match case.warrant.unknown_target() {
        Some(_) => "neither the user nor the project named its target",
        None => "the user did not ask for it",
    };
    Some(Concern::new(Rule::UnrequestedAction, Severity::High, 0.5, why))
}
