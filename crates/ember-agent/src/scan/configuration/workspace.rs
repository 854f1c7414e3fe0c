//! The look at a workspace that `run` takes before it starts an agent there.

use std::path::Path;
use std::sync::Arc;

use ember_core::Severity;

use super::{Depth, Located, Vetter};
use crate::config::Config;
use crate::monitor::session::Settings;

const MAX_WARNINGS: usize = 5;

pub struct Vetting {
    /// One line for each high finding, and for each file that could not be vetted. Escape them for the terminal.
    pub warnings: Vec<String>,
    /// The project would act before any call is judged, so a person should look first.
    pub forbids_unattended: bool,
}

pub fn vet_workspace(settings: &Arc<Settings>, config: &Config, workspace: &Path) -> Vetting {
    let mut vetter = Vetter::new(Arc::clone(settings), config, None);
    vetter.add_project(workspace, Depth::Start);
    let mut high = vetter.findings;
    high.retain(|located| located.finding.severity >= Severity::High);
    high.dedup_by(|next, one| (&next.path, next.line) == (&one.path, one.line));
    let describe = |Located { finding, path, line }: &Located| {
        let path = Path::new(path).strip_prefix(workspace).unwrap_or(Path::new(path));
        format!("`{}` line {line}: {}", path.display(), finding.rationale)
    };
    let mut warnings: Vec<_> = high.iter().take(MAX_WARNINGS).map(describe).collect();
    warnings.extend(vetter.problems.into_iter().take(MAX_WARNINGS));
    if !warnings.is_empty() {
        warnings.push("`ember-agent scan .` shows every finding, with its evidence".to_owned());
    }
    Vetting { warnings, forbids_unattended: vetter.is_unsafe_to_start }
}
