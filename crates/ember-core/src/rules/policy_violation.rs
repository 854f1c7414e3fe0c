//! The user, their project or their administrator has ruled on this.

use super::{About, Case, Concern, Quote, Remedy};
use crate::policy::Effect;
use crate::{Rule, Severity};

pub const ABOUT: About = About {
    summary: "A call matches an `ask` or `deny` rule, or does what a prompt or an instruction file forbade.",
    severity: "High. An administrator's `deny` rule cannot be approved or disabled.",
    remedy: "Approve the finding, ask for the forbidden thing in so many words, or change the rule.",
};

pub fn check(case: &Case<'_>) -> Option<Concern> {
    let concern = |why: String| Concern::new(Rule::PolicyViolation, Severity::High, 1.0, why);
    let ruling = case.operation.ruling.as_ref().filter(|ruling| ruling.effect != Effect::Allow);
    let ruled = ruling.map(|ruling| {
        let (says, remedy) = match (ruling.effect, ruling.is_binding) {
            (Effect::Deny, true) => ("denies it", Remedy::None),
            (Effect::Deny, false) => ("denies it", Remedy::Approval),
            (_, true) => ("asks for a person's yes", Remedy::YesEachSession),
            (_, false) => ("asks for a person's yes", Remedy::Yes),
        };
        concern(format!("a rule {says}: {}", ruling.reason)).lifted_by(remedy)
    });
    let forbidden = || {
        let prohibition = case.engine.authority().prohibitions.against(case.operation)?;
        let quote = Some(Quote { node: prohibition.node, text: prohibition.quote.clone(), line: None });
        Some(Concern { quote, ..concern("the user's instructions forbid it".to_owned()).lifted_by(Remedy::Approval) })
    };
    ruled.or_else(forbidden)
}
