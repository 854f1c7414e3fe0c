//! An organisation's settings: from its server, from a device profile, or in system files.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::layers::Layer;
use crate::clients::settings::{self, variable};
use crate::store::files;
use crate::watcher::Homes;

const SYSTEM_FOLDER: &str =
    if cfg!(target_os = "macos") { "/Library/Application Support/ClaudeCode" } else { "/etc/claude-code" };
const PROFILE_FOLDER: &str = "/Library/Managed Preferences";
const PROFILE: &str = "com.anthropic.claudecode.plist";

/// Strongest first.
pub fn layers(homes: &Homes) -> Result<Vec<Layer>> {
    let mut layers = Vec::from_iter(Layer::read(&server_cache(homes)).ok());
    let profiles = [variable("USER").unwrap_or_default(), String::new()];
    for path in profiles.map(|user| Path::new(PROFILE_FOLDER).join(user).join(PROFILE)) {
        layers.extend(path.exists().then(|| profile(&path)).transpose()?);
    }
    layers.extend(system_files(Path::new(SYSTEM_FOLDER))?);
    Ok(layers)
}

/// Whether the client would ask an organisation's server for settings. It does not behind a base URL.
pub fn has_server(homes: &Homes) -> bool {
    let read = |path: &Path| settings::read(path).unwrap_or_default();
    let has_settings = read(&server_cache(homes)).as_object().is_some_and(|cache| !cache.is_empty());
    // An organisation can add a policy at any time, so the plan counts even while the cache is empty.
    let (state, login) = (read(&homes.claude_state), read(&homes.claude.join(".credentials.json")));
    let plans = [&state["oauthAccount"]["organizationType"], &login["claudeAiOauth"]["subscriptionType"]];
    let is_organisation = |plan: &str| ["team", "enterprise"].contains(&plan.trim_start_matches("claude_"));
    has_settings || plans.iter().filter_map(|plan| plan.as_str()).any(is_organisation)
}

fn server_cache(homes: &Homes) -> PathBuf {
    homes.claude.join("remote-settings.json")
}

fn profile(path: &Path) -> Result<Layer> {
    let convert = || -> Result<_> {
        let json = Command::new("/usr/bin/plutil").args(["-convert", "json", "-o", "-"]).arg(path).output()?.stdout;
        Ok(serde_json::from_slice(&json)?)
    };
    Ok(Layer {
        source: format!("`{}`", path.display()),
        settings: convert().with_context(|| files::cannot("read", path))?,
    })
}

/// The drop-ins beat the main file, and later names beat earlier ones.
fn system_files(folder: &Path) -> Result<Vec<Layer>> {
    let mut paths = files::list(&folder.join("managed-settings.d"), ".json")?;
    paths.retain(|path| path.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b".")));
    paths.iter().rev().chain([&folder.join("managed-settings.json")]).map(|path| Layer::read(path)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drop_ins_come_before_the_main_file_and_the_last_name_first() {
        let folder = tempfile::tempdir().unwrap();
        let names = ["managed-settings.d/20.json", "managed-settings.d/10.json", "managed-settings.json"];
        for name in names.iter().chain(&["managed-settings.d/.30.json", "managed-settings.d/40.txt"]) {
            files::replace(&folder.path().join(name), format!("\"{name}\"").as_bytes()).unwrap();
        }
        let read: Vec<_> = system_files(folder.path()).unwrap().into_iter().map(|layer| layer.settings).collect();
        assert_eq!(read, names);
    }
}
