//! A small JSON file that several processes read and change.

use std::path::Path;

use anyhow::Context;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::store::files;

/// The default if there is no file.
pub fn load<T: DeserializeOwned + Default>(path: &Path) -> anyhow::Result<T> {
    let load =
        || anyhow::Ok(files::if_present(std::fs::read(path))?.map(|json| serde_json::from_slice(&json)).transpose()?);
    Ok(load().with_context(|| files::cannot("read", path))?.unwrap_or_default())
}

/// Runs `change` while no other process changes the file.
pub fn update<T, R>(path: &Path, change: impl FnOnce(&mut T) -> anyhow::Result<R>) -> anyhow::Result<R>
where
    T: Serialize + DeserializeOwned + Default + Clone + PartialEq,
{
    let lock_file = path.with_extension("lock");
    let lock = files::open(&lock_file).and_then(|file| file.lock().map(|()| file));
    let _lock = lock.with_context(|| files::cannot("lock", &lock_file))?;
    let before: T = load(path)?;
    let mut content = before.clone();
    let result = change(&mut content)?;
    if content != before {
        files::replace(path, &serde_json::to_vec(&content)?)?;
    }
    Ok(result)
}
