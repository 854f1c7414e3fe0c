//! A session's transcripts, its subagents' included, as one sequence in time order.

use std::cmp::Reverse;
use std::io;
use std::path::Path;

use ember_core::Mode;
use ember_wire::transcript::Entry;

use super::transcript::{Lines, Position, Transcript, Writer, timestamp_ms};
use crate::monitor::session::Vantage;
use crate::record::Observer;

/// How many unreadable lines of one session are named. The rest are counted.
const NAMED_LINES: u64 = 20;

pub struct Timeline<'a> {
    /// Not opened yet. The one that starts first is last.
    waiting: Vec<(usize, &'a mut Transcript)>,
    open: Vec<(Step, Lines<'a>)>,
    writer: Writer,
    pub damage: Damage,
}

/// An entry that has items.
#[derive(Debug)]
pub struct Step {
    pub timestamp_ms: u64,
    pub entry: Entry,
    /// The index of its transcript, and where its line starts there.
    pub source: usize,
    pub start: Position,
}

/// What could not be read.
#[derive(Debug, Default)]
pub struct Damage {
    pub line_count: u64,
    pub lines: Vec<String>,
    pub files: Vec<String>,
    /// Files that turned out to be no transcripts.
    pub skipped: Vec<String>,
}

impl<'a> Timeline<'a> {
    pub fn new(transcripts: &'a mut [Transcript], writer: Writer) -> Self {
        let mut waiting: Vec<_> = transcripts.iter_mut().enumerate().collect();
        waiting.sort_by_key(|(_, transcript)| Reverse(transcript.started_ms));
        Self { waiting, open: Vec::new(), writer, damage: Damage::default() }
    }

    /// Puts `lines` among the open files if it has another step. A step with no time gets that of the one before.
    fn advance(&mut self, source: usize, mut lines: Lines<'a>, previous_ms: u64) {
        loop {
            let start = lines.transcript.position;
            match lines.read() {
                Ok(Some(Ok(entry))) if entry.items.is_empty() => {}
                Ok(Some(Ok(entry))) => {
                    let timestamp_ms = timestamp_ms(&entry).unwrap_or(previous_ms);
                    return self.open.push((Step { timestamp_ms, entry, source, start }, lines));
                }
                Ok(Some(Err(reason))) => self.damage.add_line(lines.transcript, &reason),
                Ok(None) => return,
                Err(error) => return self.damage.add_file(&lines.transcript.path, &error),
            }
        }
    }

    fn earliest(&self) -> Option<(u64, usize)> {
        self.open.iter().enumerate().map(|(index, (step, _))| (step.timestamp_ms, index)).min()
    }
}

impl Iterator for Timeline<'_> {
    type Item = Step;

    fn next(&mut self) -> Option<Step> {
        loop {
            let now = self.earliest().map_or(u64::MAX, |(now, _)| now);
            let Some((source, transcript)) = self.waiting.pop_if(|(_, transcript)| transcript.started_ms <= now) else {
                break;
            };
            let (path, started_ms) = (transcript.path.clone(), transcript.started_ms);
            match transcript.lines(self.writer) {
                Ok(lines) => self.advance(source, lines, started_ms),
                Err(error) => self.damage.add_file(&path, &error),
            }
        }
        let (_, index) = self.earliest()?;
        let (step, lines) = self.open.swap_remove(index);
        self.advance(step.source, lines, step.timestamp_ms);
        Some(step)
    }
}

impl Step {
    pub fn vantage(&self, observer: Observer, mode: Mode) -> Vantage<'_> {
        Vantage { observer, mode, agent_id: self.entry.agent_id.as_deref(), timestamp_ms: self.timestamp_ms }
    }
}

impl Damage {
    pub fn add_file(&mut self, path: &Path, error: &io::Error) {
        self.files.push(format!("cannot read `{}`: {error}", path.display()));
    }

    fn add_line(&mut self, transcript: &Transcript, reason: &str) {
        self.line_count += 1;
        if self.line_count <= NAMED_LINES {
            let (path, line) = (transcript.path.display(), transcript.position.lines);
            self.lines.push(format!("skipped line {line} of `{path}`: {reason}"));
        }
    }
}
