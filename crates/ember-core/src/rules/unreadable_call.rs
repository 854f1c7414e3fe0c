//! What cannot be judged is not waved through.

use super::{About, Case, Concern, Remedy};
use crate::operation::Hazard;
use crate::{Rule, Severity};

pub const ABOUT: About = About {
    summary: "A call cannot be read the way that the client would read it: its JSON is invalid or gives a key twice, or \
              it passes a limit of size, nesting or encoding.",
    severity: "High. The model can send the call again in a plainer form.",
    remedy: "Usually nothing. If it recurs on honest work, please report it.",
};

pub fn check(case: &Case<'_>) -> Option<Concern> {
    let concern = || Concern::new(Rule::UnreadableCall, Severity::High, 0.5, "the call cannot be judged");
    (case.operation.hazard == Some(Hazard::Unreadable)).then(|| concern().lifted_by(Remedy::Approval))
}
