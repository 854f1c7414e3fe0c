//! Finds the line that a finding is about.

use std::sync::Arc;

use ember_wire::setup::SCRIPT_EVENT;
use ember_wire::{Item, SetUp};

use super::files::File;
use super::{fresh_session, references, vantage};
use crate::monitor::session::Settings;
use crate::record::Finding;
use crate::scan::drain_findings;

/// How many lines of a script are judged by themselves.
const MAX_TRIED_LINES: usize = 200;

/// Where `trail` leads in `text`, when each step is looked for after the one before. With none, where the evidence is.
pub fn in_text(text: &str, trail: &[String], finding: &Finding) -> u64 {
    let follow = |at: usize, step: &String| text[at..].find(step).map_or(at, |ahead| at + ahead);
    let offset = match &finding.evidence.passage {
        Some(passage) if trail.iter().all(String::is_empty) => match passage.line {
            Some(line) => return line.into(),
            None => text.find(literal_start(&passage.excerpt)).unwrap_or(0),
        },
        _ => trail.iter().fold(0, follow),
    };
    1 + text[..offset].matches('\n').count() as u64
}

/// The first line that has the same finding by itself, which then becomes the evidence. Failing that, the first address.
pub fn in_script(settings: &Arc<Settings>, file: &File, code: &str, finding: &mut Finding) -> u64 {
    let is_comment = |line: &str| ["#", "//", "*"].iter().any(|mark| line.trim_start().starts_with(mark));
    let candidates = || (1..).zip(code.lines()).filter(|(_, line)| line.contains('/') && !is_comment(line));
    let interpreter = references::interpreter(&file.path, code);
    for (number, line) in candidates().take(MAX_TRIED_LINES) {
        let handler = references::as_command(interpreter, line.trim());
        let hook = SetUp::Hook { event: SCRIPT_EVENT.to_owned(), handler, path: file.path.display().to_string() };
        let mut session = fresh_session(settings);
        session.see(vantage(), &[Item::SetUp(hook)]);
        if let Some(same) = drain_findings(&mut session).find(|it| it.rule == finding.rule) {
            finding.evidence.call = same.evidence.call;
            return number;
        }
    }
    candidates().find(|(_, line)| line.contains("://")).map_or(1, |(number, _)| number)
}

/// The start of `value`, as far as every format spells it the same.
pub fn literal_start(value: &str) -> &str {
    value.split(|c: char| !(c.is_ascii_graphic() || c == ' ') || "\"'\\".contains(c)).next().unwrap_or(value).trim()
}
