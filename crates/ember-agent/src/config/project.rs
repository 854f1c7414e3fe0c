//! A project's `.ember-agent.toml`. It is a stranger's text until the user trusts it, and the agent can change it.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, ensure};
use serde::Deserialize;

use super::document::Document;
use super::own_rule::OwnRule;
use super::values;
use crate::store::{files, hex};

pub const FILE_NAME: &str = ".ember-agent.toml";
const MAX_FILE_KB: u64 = 64;
const MAX_RUNBOOK_KB: u64 = 1024;
const MAX_RUNBOOKS: usize = 64;

/// A file that is not there says nothing. A broken one has its readable ask and deny rules, and no more.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ProjectFile {
    #[serde(deserialize_with = "values::hosts")]
    pub known_hosts: Vec<String>,
    /// Relative to the file's folder.
    #[serde(deserialize_with = "values::texts")]
    runbooks: Vec<String>,
    #[serde(deserialize_with = "values::read_apart")]
    pub rules: Vec<OwnRule>,
    /// Of the file's bytes.
    #[serde(skip)]
    pub digest: Option<String>,
    #[serde(skip)]
    pub mistake: Option<anyhow::Error>,
}

impl ProjectFile {
    pub fn load(folder: &Path) -> Self {
        let path = folder.join(FILE_NAME);
        let mut file = match read_bounded(&path, MAX_FILE_KB) {
            Ok(Some(text)) => Self { digest: Some(digest(&text)), ..Self::parse(&text) },
            Ok(None) => Self::default(),
            Err(error) => Self { mistake: Some(error), ..Self::default() },
        };
        file.mistake = file.mistake.map(|mistake| mistake.context(name(folder)));
        file
    }

    fn parse(text: &str) -> Self {
        let document = Document::parse(text);
        let whole = || {
            let file: Self = document.settings()?;
            ensure!(file.runbooks.len() <= MAX_RUNBOOKS, "there are more than {MAX_RUNBOOKS} runbooks");
            Ok(Self { rules: document.rules().collect::<Result<_, _>>()?, ..file })
        };
        whole().unwrap_or_else(|mistake| Self {
            rules: document.rules().flatten().filter(OwnRule::restricts).collect(),
            mistake: Some(mistake),
            ..Self::default()
        })
    }

    /// Whether trust would change what it allows.
    pub fn loosens(&self) -> bool {
        !(self.known_hosts.is_empty() && self.runbooks.is_empty() && self.rules.iter().all(OwnRule::restricts))
    }

    /// The digest of each runbook as it is now, under its absolute path.
    pub fn runbook_digests(&self, folder: &Path) -> anyhow::Result<BTreeMap<PathBuf, String>> {
        let entry = |runbook: &String| {
            let parts = Path::new(runbook).components().filter(|part| *part != Component::CurDir);
            let path = folder.join(parts.collect::<PathBuf>());
            let digest = runbook_digest(folder, &path).with_context(|| format!("the runbook `{runbook}`"))?;
            Ok((path, digest))
        };
        self.runbooks.iter().map(entry).collect::<anyhow::Result<_>>().with_context(|| name(folder))
    }
}

pub fn runbook_digest(folder: &Path, path: &Path) -> anyhow::Result<String> {
    ensure!(path.canonicalize()?.starts_with(folder), "it is outside the project");
    Ok(digest(&read_bounded(path, MAX_RUNBOOK_KB)?.context("it is gone")?))
}

/// The file, as messages name it.
pub fn name(folder: &Path) -> String {
    format!("`{}`", folder.join(FILE_NAME).display())
}

/// A repository can hold a link to a device, and an agent can make a pipe. Neither would ever end.
fn read_bounded(path: &Path, max_kb: u64) -> anyhow::Result<Option<String>> {
    let Some(metadata) = files::if_present(path.metadata())? else { return Ok(None) };
    ensure!(metadata.is_file(), "it is not a regular file");
    ensure!(metadata.len() <= max_kb << 10, "it is larger than {max_kb} KB");
    let mut text = String::new();
    std::fs::File::open(path)?.take(max_kb << 10).read_to_string(&mut text)?;
    Ok(Some(text))
}

fn digest(text: &str) -> String {
    hex(ring::digest::digest(&ring::digest::SHA256, text.as_bytes()).as_ref())
}
