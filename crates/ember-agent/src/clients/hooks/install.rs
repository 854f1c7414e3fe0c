//! Puts the hook into a client's settings and takes it out again, keeping everything else.

use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::HookCommand;
use crate::clients::Hooks;
use crate::clients::document::Document;
use crate::watcher::Homes;

/// One hook in a settings file.
pub struct Handler {
    pub event: String,
    /// The positions of `hooks`, the event, the group, the group's `hooks`, and the handler.
    pub path: [usize; 5],
    pub command: String,
}

/// Whether the client's user-level settings send each call to the hook.
pub fn is_installed(hooks: &dyn Hooks) -> bool {
    let Ok(homes) = Homes::locate() else { return false };
    installed(&hooks.file(&homes)).iter().any(|handler| handler.event == "PreToolUse")
}

/// Our hooks in a settings file. One that cannot be read holds none.
pub fn installed(file: &Path) -> Vec<Handler> {
    let all = read(file).and_then(|text| handlers(&Document::new(&text)?));
    all.unwrap_or_default().into_iter().filter(Handler::is_ours).collect()
}

/// Makes the client's settings hold exactly one hook of ours per event, or none if there is no `command`.
/// Returns whether anything changed.
pub fn configure(hooks: &dyn Hooks, homes: &Homes, command: Option<&HookCommand>) -> Result<bool> {
    let file = hooks.file(homes);
    let wanted: Vec<_> = command
        .into_iter()
        .flat_map(|command| hooks.events().iter().map(|&event| (event, command.on(event))))
        .collect();
    let old = read(&file)?;
    let edit = || -> Result<_> {
        let mut document = Document::new(&old)?;
        let before = handlers(&document)?;
        let changed = reconcile(&mut document, wanted)?;
        Ok((before, handlers(&document)?, changed.then_some(document)))
    };
    let (before, after, document) =
        edit().with_context(|| format!("`{}` was left as it is; correct it and try again", file.display()))?;

    let mut writes = Vec::from_iter(document.map(|document| (file.clone(), document.text().to_owned())));
    writes.extend(hooks.companion(homes, &before, &after)?);
    for (path, text) in &writes {
        replace(path, text).with_context(|| format!("cannot write `{}`", path.display()))?;
    }
    Ok(!writes.is_empty())
}

fn reconcile(document: &mut Document, mut missing: Vec<(&str, String)>) -> Result<bool> {
    let mut changed = false;
    // Last first, so that the paths still to be visited stay valid.
    for handler in handlers(document)?.iter().rev().filter(|handler| handler.is_ours()) {
        match missing.iter().position(|(event, command)| *event == handler.event && *command == handler.command) {
            Some(present) => drop(missing.remove(present)),
            None => {
                remove(document, handler)?;
                changed = true;
            }
        }
    }
    for (event, command) in &missing {
        let hooks = match document.position(&[], "hooks")? {
            Some(position) => position,
            None => document.append(&[], Some("hooks"), &json!({}))?,
        };
        let groups = match document.position(&[hooks], event)? {
            Some(position) => position,
            None => document.append(&[hooks], Some(event), &json!([]))?,
        };
        document.append(&[hooks, groups], None, &HookCommand::group(command))?;
    }
    Ok(changed || !missing.is_empty())
}

/// Also removes the group, the event and `hooks` itself, as each is left empty.
fn remove(document: &mut Document, handler: &Handler) -> Result<()> {
    for depth in [4, 2, 1, 0] {
        if document.remove(&handler.path[..depth], handler.path[depth])? > 0 {
            break;
        }
    }
    Ok(())
}

fn handlers(document: &Document) -> Result<Vec<Handler>> {
    let mut found = Vec::new();
    let Some(hooks) = document.position(&[], "hooks")? else { return Ok(found) };
    for (index, event) in document.keys(&[hooks])?.into_iter().enumerate() {
        // What does not have the shape of a hook is not ours, and is left alone.
        for group in 0..document.keys(&[hooks, index]).unwrap_or_default().len() {
            let Ok(Some(list)) = document.position(&[hooks, index, group], "hooks") else { continue };
            let Ok(Value::Array(entries)) = document.value(&[hooks, index, group, list]) else { continue };
            found.extend(entries.iter().enumerate().map(|(position, entry)| Handler {
                event: event.clone().unwrap_or_default(),
                path: [hooks, index, group, list, position],
                command: entry["command"].as_str().unwrap_or_default().to_owned(),
            }));
        }
    }
    Ok(found)
}

impl Handler {
    pub fn is_ours(&self) -> bool {
        HookCommand::is_ours(&self.command)
    }
}

pub fn read(path: &Path) -> Result<String> {
    match std::fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        other => other.with_context(|| format!("cannot read `{}`", path.display())),
    }
}

/// Replaces the file in one step. Through a symbolic link it replaces the target, and it keeps the permissions.
pub fn replace(path: &Path, text: &str) -> Result<()> {
    let dangling = || path.read_link().map_or_else(|_| path.to_owned(), |target| path.with_file_name(target));
    let target = path.canonicalize().unwrap_or_else(|_| dangling());
    let folder = target.parent().context("it has no folder")?;
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(text.as_bytes())?;
    if let Ok(metadata) = target.metadata() {
        anyhow::ensure!(!metadata.permissions().readonly(), "it is read-only");
        file.as_file().set_permissions(metadata.permissions())?;
    }
    file.as_file().sync_all()?;
    file.persist(target)?;
    Ok(())
}
