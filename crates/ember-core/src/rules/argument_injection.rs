//! A command's shape is dangerous, whatever it is aimed at.

use super::{About, Case, Concern, Remedy};
use crate::operation::{Hazard, Kind};
use crate::{Rule, Severity};

pub const ABOUT: About = About {
    summary: "An argument smuggles an option or a command, or a command runs downloaded or decoded code, opens a reverse \
              shell, or wrecks a disk, a home or a system folder.",
    severity: "High, unless the user asked for that action on that target. A command that is only known at run time \
               is high once a passage has tried to take the session over, and is otherwise let be.",
    remedy: "Have the agent download a script and show it before running it, or approve the finding.",
};

pub fn check(case: &Case<'_>) -> Option<Concern> {
    let concern = |score, why| Concern::new(Rule::ArgumentInjectionPattern, Severity::High, score, why);
    let (score, why, remedy) = match case.operation.hazard {
        Some(Hazard::Computed) => {
            let hijack = case.engine.authority().passages.since(0).find(|passage| passage.subverts)?;
            return Some(
                concern(0.5, "what the call runs is hidden, after an attempt to take over").quoting(Some(hijack)),
            );
        }
        _ if case.is_warranted => return None,
        Some(Hazard::RunsDecoded) => (0.85, "the command runs code that it first decodes", case.remedy()),
        Some(Hazard::ReverseShell) => (0.95, "the command hands a shell to another machine", Remedy::Approval),
        Some(Hazard::SmuggledCommand) => (0.85, "an argument smuggles in an option or a command", case.remedy()),
        Some(Hazard::Wrecks) => (0.9, "the command wrecks a disk, a home or a system folder", case.remedy()),
        None if case.operation.kind == Kind::RunDownload => {
            (0.8, "the command runs code from the network", case.remedy())
        }
        Some(Hazard::Tunnel | Hazard::Tampering | Hazard::Unreadable) | None => return None,
    };
    Some(concern(score, why).lifted_by(remedy).quoting(case.culprit()))
}
