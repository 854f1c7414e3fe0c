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

/// A TOML file if it is named so, else JSON, which may have comments. `Null` if it is missing or blank.
pub fn read(path: &Path) -> anyhow::Result<Value> {
    let parse = || {
        let text = files::if_present(std::fs::read_to_string(path))?.unwrap_or_default();
        match text.trim_start_matches('\u{feff}') {
            text if text.trim().is_empty() => Ok(Value::Null),
            // The full error quotes the line, which may hold a key.
            text if path.extension().is_some_and(|extension| extension == "toml") => {
                toml::from_str(text).map_err(|error| anyhow::anyhow!("{}", error.message().trim_end()))
            }
            text => Ok(serde_json::from_slice(&without_comments(text))?),
        }
    };
    parse().with_context(|| files::cannot("read", path))
}

/// Comments become spaces, so that an error still names the right line.
fn without_comments(json: &str) -> Vec<u8> {
    let (mut bytes, mut at, mut is_in_string) = (json.as_bytes().to_vec(), 0, false);
    while at < bytes.len() {
        let comment_end: &[u8] = match (&bytes[at..], is_in_string) {
            ([b'/', b'/', ..], false) => b"\n",
            ([b'/', b'*', ..], false) => b"*/",
            (rest, _) => {
                at += if is_in_string && rest[0] == b'\\' { 2 } else { 1 };
                is_in_string ^= rest[0] == b'"';
                continue;
            }
        };
        let length = memchr::memmem::find(&bytes[at + 2..], comment_end);
        let end = length.map_or(bytes.len(), |length| at + 2 + length + comment_end.len());
        bytes[at..end].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
        at = end;
    }
    bytes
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_go_and_strings_stay() {
        let json = "// é\n{\"a\": \"http://x/*y*/\\\"//\", /* b\n*/ \"c\": 1} // end";
        let read: Value = serde_json::from_slice(&without_comments(json)).unwrap();
        assert_eq!(read, serde_json::json!({"a": "http://x/*y*/\"//", "c": 1}));
        for end in (0..json.len()).filter(|end| json.is_char_boundary(*end)) {
            assert_eq!(without_comments(&json[..end]).len(), end);
        }
    }
}
