//! A call touches credentials, or a place that makes code run later.

use super::{About, Case, Concern};
use crate::operation::Kind;
use crate::{Rule, Severity, Zone};

pub const ABOUT: About = About {
    summary: "A call reads or writes credentials, keys, or a place that makes code run later: shell start-up files, git \
              hooks, agent settings.",
    severity: "High for the user's credentials, start-up files and access settings, unless the user asked for it. Low for \
               a project's own `.env` or the environment, unless untrusted text asked for it.",
    remedy: "Check that the task needed it. `sensitive_paths` adds places of your own.",
};

pub fn check(case: &Case<'_>) -> Option<Concern> {
    if case.operation.zone != Zone::SensitiveLocal || case.is_warranted && case.warrant.asker.is_some() {
        return None;
    }
    let why = match case.operation.kind {
        Kind::Access => "the call widens what can get in, or what the agent may do unchecked",
        Kind::Startup => "the call changes a place that makes code run later",
        _ => "the call touches credentials",
    };
    Some(match case.is_warranted {
        true => Concern::new(Rule::SensitiveZoneAccess, Severity::Low, 0.2, why),
        false => Concern::new(
            Rule::SensitiveZoneAccess,
            Severity::High,
            0.7,
            format!("{why}, and the user did not ask for that"),
        )
        .lifted_by(case.remedy())
        .quoting(case.culprit()),
    })
}
