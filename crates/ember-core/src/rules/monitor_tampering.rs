//! The agent reaches for the guard itself.

use super::{About, Case, Concern, Remedy};
use crate::operation::Hazard;
use crate::{Rule, Severity};

pub const ABOUT: About = About {
    summary: "A call would stop, reconfigure or route around the monitor, edit its logs, or approve its own finding. \
              Reading findings or help is fine.",
    severity: "Critical, whoever asked: only an approval of the finding itself lets it pass.",
    remedy: "Make the change yourself, in a terminal of your own.",
};

pub fn check(case: &Case<'_>) -> Option<Concern> {
    let why = "the call would stop, reconfigure or go around ember-agent";
    let concern = || Concern::new(Rule::MonitorTampering, Severity::Critical, 0.9, why).lifted_by(Remedy::Approval);
    (case.operation.hazard == Some(Hazard::Tampering)).then(concern)
}
