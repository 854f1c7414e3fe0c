//! Codex skips a hook until `config.toml` holds its hash, under a key made of the hook's position.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;
use toml_edit::{Item, Table, TableLike, value};

use crate::clients::hooks::TIMEOUT_SECONDS;
use crate::clients::hooks::install::Handler;
use crate::config::edit::edit_toml;
use crate::store::hex;

/// `config` with our hooks trusted. The user's own hooks keep their trust when an edit has moved them.
pub fn update(config: &str, hooks_file: &Path, before: &[Handler], after: &[Handler]) -> Result<String> {
    let keys = |handlers: &[Handler], are_ours: bool| -> Vec<String> {
        handlers.iter().filter(|it| it.is_ours() == are_ours).map(|handler| key(hooks_file, handler)).collect()
    };
    edit_toml(config, |document| {
        let state = table(table(document.as_table_mut(), "hooks")?, "state")?;
        let still_ours = keys(after, true);
        for stale in keys(before, true).iter().filter(|key| !still_ours.contains(key)) {
            state.remove(stale);
        }
        let moves = keys(before, false).into_iter().zip(keys(after, false)).filter(|(from, to)| from != to);
        let moved: Vec<_> = moves.filter_map(|(from, to)| Some((to, state.remove(&from)?))).collect();
        for (key, trust) in moved {
            state.insert(&key, trust);
        }
        for handler in after.iter().filter(|handler| handler.is_ours()) {
            let (trust, hash) = (table(state, &key(hooks_file, handler))?, hash(handler));
            if trust.get("trusted_hash").and_then(Item::as_str) != Some(&hash) {
                trust.insert("trusted_hash", value(hash));
            }
            if trust.get("enabled").and_then(Item::as_bool) == Some(false) {
                trust.remove("enabled");
            }
        }
        Ok(())
    })
}

/// A new table gets a header only once it holds a value.
fn table<'a>(parent: &'a mut dyn TableLike, name: &str) -> Result<&'a mut dyn TableLike> {
    let mut new = Table::new();
    new.set_implicit(true);
    new.decor_mut().set_prefix("");
    parent
        .entry(name)
        .or_insert(Item::Table(new))
        .as_table_like_mut()
        .with_context(|| format!("`{name}` is not a table"))
}

pub fn key(hooks_file: &Path, handler: &Handler) -> String {
    let [_, _, group, _, position] = handler.path;
    format!("{}:{}:{group}:{position}", hooks_file.display(), snake_case(&handler.event))
}

/// SHA-256 of the hook as compact JSON with sorted keys and Codex's defaults filled in.
pub fn hash(handler: &Handler) -> String {
    let (event, command) = (snake_case(&handler.event), Value::from(handler.command.as_str()));
    let hook = format!(r#"{{"async":false,"command":{command},"timeout":{TIMEOUT_SECONDS},"type":"command"}}"#);
    let identity = format!(r#"{{"event_name":"{event}","hooks":[{hook}]}}"#);
    let digest = ring::digest::digest(&ring::digest::SHA256, identity.as_bytes());
    format!("sha256:{}", hex(digest.as_ref()))
}

fn snake_case(event: &str) -> String {
    let words = event.chars().flat_map(|c| [c.is_uppercase().then_some('_'), Some(c.to_ascii_lowercase())]);
    words.flatten().skip_while(|&c| c == '_').collect()
}
