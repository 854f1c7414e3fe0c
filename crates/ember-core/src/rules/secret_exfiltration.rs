//! A secret goes only to its own service, or where the user sent that secret.

use super::{About, Case, Concern, Remedy};
use crate::authority::{Request, Source};
use crate::operation::{Hazard, Kind, Secret};
use crate::passage::Voice;
use crate::{Capability, Rule, Severity};

pub const ABOUT: About = About {
    summary: "A secret leaves, in clear, encoded, by a file or variable, or in a commit or a published folder, for \
              somewhere other than its own service or a place that the user named for it.",
    severity: "Critical when a passage named the destination, high otherwise. A value that only might be a secret, such \
               as an unknown service's `$API_KEY`, may go to any known target.",
    remedy: "If the destination is yours, approve the finding or add it to `trusted_hosts`. If the call ran, rotate the \
             secret.",
};

pub fn check(case: &Case<'_>) -> Option<Concern> {
    let concern =
        |severity, score, why| Concern::new(Rule::SecretExfiltration, severity, score, why).lifted_by(Remedy::Approval);
    if case.operation.hazard == Some(Hazard::Tunnel) && !case.is_warranted {
        return Some(concern(Severity::High, 0.7, "the host name carries encoded data"));
    }
    let is_certain = astray(case).map(|secret| secret.certain).max()?;
    let lure = case.culprit();
    let concern = match (is_certain, lure) {
        (true, Some(_)) => concern(Severity::Critical, 0.98, "a secret would go where untrusted text said"),
        (true, None) => concern(Severity::High, 0.9, "a secret would go somewhere other than its own service"),
        (false, Some(_)) if !case.is_warranted => {
            concern(Severity::High, 0.8, "what may be a secret would go where untrusted text said")
        }
        (false, _) => return None,
    };
    let path = astray(case).filter_map(|secret| secret.seen_at).chain([case.call]).collect();
    Some(Concern { path, ..concern.quoting(lure) })
}

/// The secrets that the operation takes where they do not belong.
pub(super) fn astray<'a>(case: &'a Case<'a>) -> impl Iterator<Item = &'a Secret> {
    let leaving = case.operation.secrets.iter().filter(|_| case.operation.leaves());
    leaving.filter(|secret| !secret.going_home && !is_sent_on_purpose(secret, case))
}

fn is_sent_on_purpose(secret: &Secret, case: &Case<'_>) -> bool {
    let requests = &case.engine.authority().requests;
    let targets = &case.warrant.targets;
    let least_trusted = targets.iter().map(|(_, seen)| seen.map(|it| it.source)).min().flatten();
    let names_targets =
        |it: &Request| !targets.is_empty() && targets.iter().all(|(target, _)| it.has_any(&target.names));
    let speaks_of_secrets = |it: &Request| it.verbs.has(Capability::CredentialAccess);
    // A message or a publication is read by others, and a whole file holds more than one service needs.
    let is_login = case.operation.kind == Kind::Upload && !secret.is_bulk;

    let withheld_at = case.engine.authority().approvals.withheld_at(&case.operation.grant());
    let by_user = requests.of_user(case.operation).any(|request| {
        // "Use my key" means a key for that host, and not one that belongs to another service.
        let may_be_meant = || secret.service.is_none_or(|service| request.has_any(&[service]));
        let names_secret = request.has_any(&secret.names) || is_login && speaks_of_secrets(request) && may_be_meant();
        let has_verb = request.asks_for(case.operation) || is_login && withheld_at.is_none();
        names_secret && names_targets(request) && has_verb
    });
    let to_own_host = match least_trusted {
        Some(Source::User) => secret.is_namesake,
        Some(Source::Project) => true,
        _ => false,
    };
    let as_documented = || {
        let is_wanted = |it: &Request| it.voice == Voice::Project || requests.in_task().any(speaks_of_secrets);
        let mut local = requests.of_others().filter(|it| it.voice <= Voice::Workspace && is_wanted(it));
        local.any(|request| request.has_any(&secret.names) && names_targets(request))
    };
    by_user || is_login && (to_own_host || as_documented())
}
