//! What is on record for each project: the user's trust in its file, the restrictions that it had, and approvals.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::shared;
use crate::config::own_rule::WrittenRule;
use crate::record::Grant;
use crate::store::DataDir;

/// Under each project's [`real_folder`].
pub type Records = BTreeMap<PathBuf, ProjectRecord>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ProjectRecord {
    /// The digest of the `.ember-agent.toml` that the user accepted.
    pub trusted: Option<String>,
    /// The digest that each runbook had then.
    pub runbooks: BTreeMap<PathBuf, String>,
    /// The digest of the file when a guard last read it.
    pub seen: Option<String>,
    /// Every ask and deny rule that it has had since it was last accepted.
    pub restrictions: Vec<WrittenRule>,
    pub approvals: Vec<Grant>,
}

pub fn path(data_dir: &DataDir) -> PathBuf {
    data_dir.state_file("projects.v1.json")
}

pub fn load(data_dir: &DataDir) -> anyhow::Result<Records> {
    shared::load(&path(data_dir))
}

pub fn update<R>(data_dir: &DataDir, folder: &Path, change: impl FnOnce(&mut ProjectRecord) -> R) -> anyhow::Result<R> {
    shared::update(&path(data_dir), |records: &mut Records| {
        let result = change(records.entry(folder.to_owned()).or_default());
        records.retain(|_, record| *record != ProjectRecord::default());
        Ok(result)
    })
}

/// With links resolved. A folder on another machine, or in a container, stays as it is named.
pub fn real_folder(folder: &Path) -> PathBuf {
    folder.canonicalize().unwrap_or_else(|_| folder.to_owned())
}
