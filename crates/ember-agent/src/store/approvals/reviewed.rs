//! The ids of the incidents that the user has decided on in `review`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::shared;
use crate::store::DataDir;

pub fn load(data_dir: &DataDir) -> anyhow::Result<BTreeSet<String>> {
    shared::load(&path(data_dir))
}

pub fn add<'a>(data_dir: &DataDir, ids: impl Iterator<Item = &'a str>) -> anyhow::Result<()> {
    shared::update(&path(data_dir), |reviewed: &mut BTreeSet<String>| {
        reviewed.extend(ids.map(str::to_owned));
        Ok(())
    })
}

fn path(data_dir: &DataDir) -> PathBuf {
    data_dir.state_file("reviewed.v1.json")
}
