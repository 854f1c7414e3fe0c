//! Picks out the lines of certain files from output that shows many: `grep -r`, a diff, `head *`.

use std::collections::BTreeMap;

const MAX_PATH_BYTES: usize = 300;

/// For each file that is `wanted`, the lines of it that `output` shows.
pub fn files_shown(output: &str, wanted: impl Fn(&str) -> bool) -> Vec<String> {
    let mut files: BTreeMap<&str, String> = BTreeMap::new();
    let mut latest = ("", false);
    let mut is_wanted = |path| {
        if path != latest.0 {
            latest = (path, wanted(path));
        }
        latest.1
    };
    let (mut section, mut is_diff) = (None, false);
    for line in crate::lines(output) {
        let shown = if let Some(path) = heading(line) {
            (section, is_diff) = (Some(path).filter(|path| is_wanted(path)), !line.starts_with('='));
            None
        } else if let Some(path) = section {
            Some((path, line.strip_prefix(['+', '-', ' ']).filter(|_| is_diff).unwrap_or(line)))
        } else {
            matched_line(line).filter(|(path, _)| is_wanted(path))
        };
        if let Some((path, content)) = shown.filter(|(_, content)| !is_diff || !is_diff_detail(content)) {
            files.entry(path).or_default().extend([content, "\n"]);
        }
    }
    files.into_values().collect()
}

/// The file that the lines from here on belong to. A commit's heading ends the last file's.
fn heading(line: &str) -> Option<&str> {
    if let Some(paths) = line.strip_prefix("diff --git ") {
        return paths.rsplit_once(" b/").map(|(_, path)| path);
    }
    let changed = line.strip_prefix("+++ ").and_then(|rest| rest.split('\t').next()).filter(|it| *it != "/dev/null");
    let printed = || line.strip_prefix("==> ")?.strip_suffix(" <==");
    let commit = || line.starts_with("commit ").then_some("");
    changed.map(|path| path.trim_start_matches("b/")).or_else(printed).or_else(commit)
}

fn is_diff_detail(content: &str) -> bool {
    ["@@ ", "index ", "-- ", "new file ", "deleted file "].iter().any(|start| content.starts_with(start))
}

/// `path:12:content`, `path:content`, or `path-12-content` for a line of context.
fn matched_line(line: &str) -> Option<(&str, &str)> {
    let is_in_path = |byte: &u8| !matches!(byte, b' ' | b'\t' | b'=' | b'"');
    let start = crate::head(line, line.bytes().take(MAX_PATH_BYTES).take_while(is_in_path).count());
    if !start.bytes().any(|byte| matches!(byte, b'.' | b'/')) {
        return None;
    }
    let after_number = |at: usize, mark: char| {
        let rest = &line[at + 1..];
        let content = rest.trim_start_matches(|c: char| c.is_ascii_digit());
        content.strip_prefix(mark).filter(|_| content.len() < rest.len())
    };
    let matched = start.find(':').map(|at| (at, after_number(at, ':').unwrap_or(&line[at + 1..])));
    let context = || start.match_indices('-').find_map(|(at, _)| Some((at, after_number(at, '-')?)));
    let (at, content) = matched.or_else(context)?;
    Some((&line[..at], content)).filter(|(path, _)| path.contains(['.', '/']))
}
