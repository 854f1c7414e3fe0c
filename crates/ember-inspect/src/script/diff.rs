//! Reads a unified diff, as `patch` and `git apply` do.

use crate::effect::Action;
use crate::shell::reader::Reader;
use crate::shell::value::Value;

pub fn apply(reader: &mut Reader, diff: &Value) {
    let mut lines = diff.text.lines().peekable();
    while let Some(line) = lines.next() {
        let Some(old) = line.strip_prefix("--- ") else { continue };
        let Some(new) = lines.next_if(|line| line.starts_with("+++ ")).and_then(|line| line.get(4..)) else { continue };
        let mut added = Value::default();
        while let Some(line) = lines.next_if(|line| !line.starts_with("--- ")) {
            added.text.extend(line.strip_prefix('+').into_iter().flat_map(|text| [text, "\n"]));
        }
        match file_name(new) {
            "/dev/null" => reader.emit(Action::Delete, &reader.path(file_name(old)), Vec::new()),
            name => drop(reader.store(&Value::known(name), &added, true)),
        }
    }
}

/// The path without git's prefix, or the time that `diff` writes after it.
fn file_name(header: &str) -> &str {
    let name = header.split('\t').next().unwrap_or(header).trim().trim_matches('"');
    name.strip_prefix("a/").or(name.strip_prefix("b/")).unwrap_or(name)
}
