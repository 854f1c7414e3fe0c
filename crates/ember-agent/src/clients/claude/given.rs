//! The user's own `--settings`.

use std::path::Path;

use anyhow::{Context, ensure};
use serde_json::{Value, json};

use crate::clients::{Invocation, settings};

const OPTION: &str = "--settings";

/// The settings, in a form that means the same from a file in any folder.
pub fn read(invocation: &Invocation) -> anyhow::Result<Option<Value>> {
    let Some(given) = invocation.values(&[OPTION]).pop() else { return Ok(None) };
    let (mut settings, folder) = if given.trim_start().starts_with('{') {
        // The client treats such text as a file in its own temporary folder.
        let folder = std::env::temp_dir().join(format!("claude-{}", rustix::process::getuid().as_raw()));
        (serde_json::from_str(&given).context("the `--settings` text is not JSON")?, folder)
    } else {
        let path = std::path::absolute(&given)?;
        ensure!(path.exists(), "the `--settings` file `{given}` does not exist");
        (settings::read(&path)?, path.parent().unwrap_or(&path).to_owned())
    };
    if settings.is_null() {
        settings = json!({});
    }
    ensure!(settings.is_object(), "`--settings` must hold a JSON object");
    anchor_rules(&mut settings, &folder);
    Ok(Some(settings))
}

/// Lays `ours` over them. The client reads only its last `--settings`, so the two become one.
pub fn pin(invocation: &mut Invocation, ours: Value) -> anyhow::Result<()> {
    let mut merged = read(invocation)?.unwrap_or_default();
    settings::merge(&mut merged, ours);
    // Theirs may hold secrets, and anyone can read a command line. Ours stay out of a file, which the client would name
    // in its hint on how to resume, though it is gone by then.
    let value = match invocation.was_typed(OPTION) {
        true => invocation.private_file("settings.json", &merged)?.into_os_string(),
        false => merged.to_string().into(),
    };
    invocation.remove(&[OPTION]);
    invocation.insert_after(&[], [OPTION.into(), value]);
    Ok(())
}

/// In a rule such as `Read(/secrets/**)`, one slash means the settings' own folder, and two the root.
fn anchor_rules(settings: &mut Value, folder: &Path) {
    let lists = settings.get_mut("permissions").and_then(Value::as_object_mut).into_iter().flatten();
    for rule in lists.filter_map(|(_, list)| list.as_array_mut()).flatten() {
        if let Some((tool, pattern)) = rule.as_str().and_then(|rule| rule.split_once("(/"))
            && ["Read", "Edit", "Write"].contains(&tool)
            && !pattern.starts_with('/')
        {
            *rule = format!("{tool}(/{}{pattern}", folder.join("").display()).into();
        }
    }
}
