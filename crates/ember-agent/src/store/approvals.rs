//! Approvals for one session, given with `ember-agent allow`. Every process reads the file again when it changes.

mod approved;
pub mod projects;
pub mod reviewed;
mod shared;

use std::path::PathBuf;

pub use approved::Approved;
use serde::{Deserialize, Serialize};

use super::DataDir;
use crate::record::Grant;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Approval {
    pub finding_id: String,
    pub session_id: String,
    pub grant: Grant,
}

pub fn path(data_dir: &DataDir) -> PathBuf {
    data_dir.state_file("approvals.v1.json")
}

pub fn load(data_dir: &DataDir) -> anyhow::Result<Vec<Approval>> {
    shared::load(&path(data_dir))
}

/// Runs `change` while no other command changes approvals, here or in `config.toml`.
pub fn update<R>(
    data_dir: &DataDir,
    change: impl FnOnce(&mut Vec<Approval>) -> anyhow::Result<R>,
) -> anyhow::Result<R> {
    shared::update(&path(data_dir), change)
}
