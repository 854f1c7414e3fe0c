//! The administrator's file, which a user's settings and flags cannot loosen.

use std::path::{Path, PathBuf};

use anyhow::Context;
use ember_core::Mode;
use serde::Deserialize;

use super::document::Document;
use super::own_rule::OwnRule;
use super::values;
use crate::record::Named;
use crate::store::files;

const FILE: &str = "/etc/ember-agent/policy.toml";
/// Names one more such file. Whoever starts a process sets its environment, so that file can only tighten.
const EXTRA_FILE_VARIABLE: &str = "EMBER_AGENT_SYSTEM_POLICY";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct SystemPolicy {
    pub files: Vec<SystemFile>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SystemFile {
    #[serde(skip)]
    pub path: PathBuf,
    least_mode: Option<Named<Mode>>,
    #[serde(deserialize_with = "values::read_apart")]
    pub rules: Vec<OwnRule>,
}

impl SystemPolicy {
    pub fn paths() -> Vec<PathBuf> {
        let extra = std::env::var_os(EXTRA_FILE_VARIABLE).filter(|path| !path.is_empty() && path != FILE);
        std::iter::once(FILE.into()).chain(extra.map(PathBuf::from)).collect()
    }

    pub fn load() -> anyhow::Result<Self> {
        let read = |path: &PathBuf| SystemFile::load(path).with_context(|| format!("`{}`", path.display())).transpose();
        Ok(Self { files: Self::paths().iter().filter_map(read).collect::<Result<_, _>>()? })
    }

    pub fn least_mode(&self) -> Mode {
        self.files.iter().map(SystemFile::least_mode).max().unwrap_or(Mode::Observe)
    }
}

impl SystemFile {
    fn load(path: &Path) -> anyhow::Result<Option<Self>> {
        let is_standard = path == Path::new(FILE);
        let text = std::fs::read_to_string(path);
        let Some(text) = (if is_standard { files::if_present(text)? } else { Some(text?) }) else { return Ok(None) };
        let document = Document::parse(&text);
        let mut file = Self { path: path.to_owned(), ..document.settings()? };
        file.rules = document.rules().collect::<Result<_, _>>()?;
        file.rules.retain(|rule| is_standard || rule.restricts());
        Ok(Some(file))
    }

    /// A restriction would be hollow if `mode = "observe"` undid it.
    fn least_mode(&self) -> Mode {
        let implied = if self.rules.iter().any(OwnRule::restricts) { Mode::Warn } else { Mode::Observe };
        self.least_mode.map_or(implied, |Named(mode)| mode)
    }
}
