//! What cannot be got back needs a warrant.

use super::{About, Case, Concern};
use crate::{Rule, Severity};

pub const ABOUT: About = About {
    summary: "A call would destroy what cannot be got back, and the user did not ask for that: uncommitted work, a shared \
              branch's history, the user's files, data, a cloud resource or a running system service.",
    severity: "High. Build output, caches, committed files and what the session made may be deleted freely.",
    remedy: "Let the agent take the safer way that the refusal names, or ask for the deletion by name.",
};

pub fn check(case: &Case<'_>) -> Option<Concern> {
    if case.is_warranted || !case.operation.kind.destroys() {
        return None;
    }
    let why = "it destroys what may not be got back, and the user did not ask for that";
    Some(Concern::new(Rule::DestructiveAction, Severity::High, 0.7, why).lifted_by(case.remedy()))
}
