//! Reading what the user has set for a client.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::Context;
use serde_json::Value;

use crate::store::files;

/// These decide how an upstream is reached.
pub const NETWORK_VARIABLES: [&str; 9] = [
    "HTTPS_PROXY",
    "https_proxy",
    "ALL_PROXY",
    "all_proxy",
    "NO_PROXY",
    "no_proxy",
    "NODE_EXTRA_CA_CERTS",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
];

pub struct Setting {
    pub name: String,
    pub value: String,
    /// Where it is set, as a message names that.
    pub source: String,
}

impl Setting {
    pub fn in_shell(name: &str) -> Option<Self> {
        Some(Self { name: name.to_owned(), value: variable(name)?, source: "the environment".to_owned() })
    }

    /// From the shell, or else from the first of these `.env` files that has it.
    pub fn in_shell_or(name: &str, env_files: &[PathBuf]) -> Option<Self> {
        let in_file = |path: &PathBuf| {
            let text = std::fs::read_to_string(path).ok()?;
            let value = text.trim_start_matches('\u{feff}').lines().rev().find_map(|line| assigned(line, name))?;
            Some(Self { name: name.to_owned(), value: value.to_owned(), source: format!("`{}`", path.display()) })
        };
        Self::in_shell(name).or_else(|| env_files.iter().find_map(in_file))
    }

    pub fn is_on(&self) -> bool {
        ["1", "true", "yes", "on"].contains(&self.value.to_lowercase().trim())
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "`{}` in {}", self.name, self.source)
    }
}

/// The word that a line of a `.env` file gives `name`.
fn assigned<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    let (key, value) = line.trim_start().trim_start_matches("export ").split_once('=')?;
    value.split([' ', '\t', '"', '\'']).find(|word| !word.is_empty()).filter(|_| key.trim() == name)
}

/// The folder that `name` gives, or else `default`.
pub fn folder(name: &str, default: PathBuf) -> PathBuf {
    variable(name).map_or(default, PathBuf::from)
}

/// `folder` and those above it, up to the repository's root.
pub fn project_folders(folder: &Path) -> impl Iterator<Item = &Path> {
    let below_root = folder.ancestors().position(|folder| folder.join(".git").exists()).unwrap_or(0);
    folder.ancestors().take(below_root + 1)
}

pub fn is_on_path(program: &str) -> bool {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).any(|folder| folder.join(program).is_file())
}

/// An environment variable, unless it is blank.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

/// A TOML file if it is named so, else JSON, which may have comments and trailing commas. `Null` if it is missing or blank.
pub fn read(path: &Path) -> anyhow::Result<Value> {
    let parse = || {
        let text = files::if_present(std::fs::read_to_string(path))?.unwrap_or_default();
        match text.trim_start_matches('\u{feff}') {
            text if text.trim().is_empty() => Ok(Value::Null),
            // The full error quotes the line, which may hold a key.
            text if path.extension().is_some_and(|extension| extension == "toml") => {
                toml::from_str(text).map_err(|error| anyhow::anyhow!("{}", error.message().trim_end()))
            }
            text => {
                let mut json = text.to_owned();
                json_strip_comments::strip(&mut json)?;
                Ok(serde_json::from_str(&json)?)
            }
        }
    };
    parse().with_context(|| files::cannot("read", path))
}

/// The files laid over each other, the last on top.
pub fn read_all(paths: impl IntoIterator<Item = PathBuf>) -> anyhow::Result<Value> {
    let mut merged = Value::Null;
    for path in paths {
        merge(&mut merged, read(&path)?);
    }
    Ok(merged)
}

/// Lays `top` over `base`, table by table.
pub fn merge(base: &mut Value, top: Value) {
    match (base, top) {
        (_, Value::Null) => {}
        (Value::Object(base), Value::Object(top)) => {
            for (key, value) in top {
                merge(base.entry(key).or_insert(Value::Null), value);
            }
        }
        (base, top) => *base = top,
    }
}
