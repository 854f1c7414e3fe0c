//! The approvals of every scope, together.

use std::path::Path;

use super::{Approval, projects};
use crate::config::Config;
use crate::record::Grant;
use crate::store::{DataDir, journal};

/// What `allow` and `review` had approved when it was loaded.
pub struct Approved {
    standing: Vec<Grant>,
    by_project: projects::Records,
    by_session: Vec<Approval>,
}

impl Approved {
    /// A damaged file approves nothing. The commands that use it say what is wrong.
    pub fn load(data_dir: &DataDir) -> Self {
        Self {
            standing: Config::load_own(data_dir).map(|config| config.approvals).unwrap_or_default(),
            by_project: projects::load(data_dir).unwrap_or_default(),
            by_session: super::load(data_dir).unwrap_or_default(),
        }
    }

    /// All that holds in a session with this workspace.
    pub fn grants(&self, session_id: &str, workspace: Option<&str>) -> Vec<Grant> {
        let in_session = self.by_session.iter().filter(|it| it.session_id == journal::session_of(session_id));
        let workspace = workspace.map(|workspace| projects::real_folder(Path::new(workspace)));
        let records = workspace.iter().flat_map(|it| it.ancestors()).filter_map(|folder| self.by_project.get(folder));
        let in_project = records.flat_map(|record| &record.approvals);
        in_session.map(|approval| &approval.grant).chain(in_project).chain(&self.standing).cloned().collect()
    }
}
