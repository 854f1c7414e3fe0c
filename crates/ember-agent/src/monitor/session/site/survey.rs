//! The hosts and packages that the project and the machine know before the session does anything.

use std::path::{Path, PathBuf};

use ember_core::operation::Name;
use ember_inspect::names::Names;
use ember_inspect::project;

use super::git;

/// A larger file is passed over, and what only it lists stays unknown.
const MAX_FILE_BYTES: u64 = 16 << 20;

pub fn survey(workspace: Option<&str>, home: &str, names: Names) -> Vec<Name> {
    let root = workspace.map(Path::new);
    let in_root = root.and_then(|root| root.read_dir().ok()).into_iter().flatten().flatten().map(|entry| entry.path());
    let of_machine = [".ssh/config", ".ssh/known_hosts", ".kube/config"].map(|file| Path::new(home).join(file));
    let known = |path: PathBuf| {
        let is_small = || path.metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_FILE_BYTES);
        let name = path.to_str().filter(|name| project::is_surveyed(name) && is_small())?;
        Some(project::known_in(name, &String::from_utf8_lossy(&std::fs::read(&path).ok()?), names))
    };
    in_root.chain(root.and_then(git::config_file)).chain(of_machine).filter_map(known).flatten().collect()
}
