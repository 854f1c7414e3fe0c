//! The places where Claude Code finds a setting, strongest first.

use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use super::{PROJECT_FILES, given, managed};
use crate::clients::{Invocation, Setting, settings};
use crate::watcher::Homes;

pub struct Layers(Vec<Layer>);

pub struct Layer {
    pub source: String,
    pub settings: Value,
}

impl Layers {
    /// What an administrator chose. It beats `--settings`.
    pub fn managed() -> Result<Self> {
        managed::layers(&Homes::locate()?).map(Self)
    }

    /// What the user and their administrator chose. A project has no say.
    pub fn of_user(invocation: &Invocation) -> Result<Self> {
        Self::read(invocation, None)
    }

    /// What the client goes by in the current folder.
    pub fn here(invocation: &Invocation) -> Result<Self> {
        Self::read(invocation, Some(&std::env::current_dir()?))
    }

    fn read(invocation: &Invocation, project: Option<&Path>) -> Result<Self> {
        let (homes, Self(mut layers)) = (Homes::locate()?, Self::managed()?);
        layers.extend(given::read(invocation)?.map(|settings| Layer { source: "`--settings`".into(), settings }));
        let sources = invocation.values(&["--setting-sources"]).pop();
        let is_loaded = |name| sources.as_ref().is_none_or(|list| list.split(',').any(|source| source.trim() == name));
        let [shared, local] = PROJECT_FILES.map(|name| project.map(|project| project.join(name)));
        let user = Some(homes.claude.join("settings.json"));
        for (name, path) in [("local", local), ("project", shared), ("user", user)] {
            layers.extend(path.filter(|_| is_loaded(name)).map(|path| Layer::read(&path)).transpose()?);
        }
        // The client rewrites this file all the time, and repairs it by itself.
        layers.extend(Layer::read(&homes.claude_state).ok());
        Ok(Self(layers))
    }

    /// The value of a top-level key that wins.
    pub fn key(&self, name: &str) -> Option<Setting> {
        self.find(name, |settings| settings.get(name))
    }

    /// The value in `env` that wins.
    pub fn in_env(&self, name: &str) -> Option<Setting> {
        self.find(name, |settings| settings.get("env")?.get(name))
    }

    /// The same, or else the shell's, unless it is blank.
    pub fn variable(&self, name: &str) -> Option<Setting> {
        self.in_env(name).or_else(|| Setting::in_shell(name)).filter(|setting| !setting.value.trim().is_empty())
    }

    fn find(&self, name: &str, pick: impl Fn(&Value) -> Option<&Value>) -> Option<Setting> {
        self.0.iter().find_map(|layer| {
            let value = pick(&layer.settings)?;
            let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            Some(Setting { name: name.to_owned(), value, source: layer.source.clone() })
        })
    }
}

impl Layer {
    pub fn read(path: &Path) -> Result<Self> {
        Ok(Self { source: format!("`{}`", path.display()), settings: settings::read(path)? })
    }
}
