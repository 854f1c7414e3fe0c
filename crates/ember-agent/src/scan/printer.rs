//! A scan's output: findings as they come, a progress line on a terminal, and a last line of totals.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use ember_core::Severity;

use super::sarif::Log;
use super::{Located, Totals};
use crate::record::{Action, Scope};
use crate::store::local_time;
use crate::terminal::{escape, notice};

const REDRAW: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Sarif,
}

pub struct Printer {
    format: Format,
    sarif: Log,
    /// By severity.
    counts: [u64; 4],
    /// `None` if standard error is not a terminal.
    progress: Option<Progress>,
}

struct Progress {
    done_bytes: u64,
    total_bytes: u64,
    /// `None` while the line is not on the screen.
    drawn: Option<Instant>,
}

impl Printer {
    pub fn new(format: Format, total_bytes: u64) -> Self {
        let progress = io::stderr().is_terminal().then_some(Progress { done_bytes: 0, total_bytes, drawn: None });
        Self { format, sarif: Log::default(), counts: [0; 4], progress }
    }

    pub fn has_high_finding(&self) -> bool {
        self.counts[Severity::High as usize..].iter().any(|&count| count > 0)
    }

    pub fn findings(&mut self, findings: &[Located]) -> anyhow::Result<()> {
        for in_file in findings.chunk_by(|one, next| one.path == next.path) {
            self.erase();
            in_file.iter().for_each(|it| self.counts[it.finding.severity as usize] += 1);
            let mut out = io::stdout().lock();
            match self.format {
                Format::Text => {
                    writeln!(out, "{} ({})", escape(&in_file[0].path), escape(&in_file[0].finding.session_id))?;
                    in_file.iter().try_for_each(|located| describe(&mut out, located))?;
                    writeln!(out)?;
                }
                Format::Json => {
                    for located in in_file {
                        writeln!(out, "{}", serde_json::to_string(located)?)?;
                    }
                }
                Format::Sarif => self.sarif.add_findings(in_file),
            }
        }
        Ok(())
    }

    /// Something that could not be read, or was left out.
    pub fn problem(&mut self, problem: &str) {
        self.erase();
        notice(problem);
        if self.format == Format::Sarif {
            self.sarif.add_notice(problem);
        }
    }

    pub fn advance(&mut self, bytes: u64) {
        let Some(progress) = &mut self.progress else { return };
        progress.done_bytes += bytes;
        if progress.drawn.is_none_or(|drawn| drawn.elapsed() >= REDRAW) {
            let (done, total) = (progress.done_bytes, progress.total_bytes.max(progress.done_bytes).max(1));
            let _ = write!(io::stderr(), "\r\x1b[Kscanning: {}% of {:.1} MB", done * 100 / total, megabytes(total));
            progress.drawn = Some(Instant::now());
        }
    }

    pub fn finish(&mut self, totals: &Totals) -> io::Result<()> {
        self.erase();
        let found = Severity::ALL.iter().zip(self.counts).rev().filter(|(_, count)| *count > 0);
        let found: Vec<_> = found.map(|(severity, count)| format!("{count} {severity}")).collect();
        let mut line = format!(
            "scanned {} and {} ({}, {:.1} MB): {}",
            count(totals.files, "configuration file"),
            count(totals.sessions, "session"),
            count(totals.calls, "call"),
            megabytes(totals.bytes),
            if found.is_empty() { "no findings".to_owned() } else { found.join(", ") },
        );
        for (number, noun) in
            [(totals.unreadable_lines, "unreadable line"), (totals.unreadable_files, "unreadable file")]
        {
            if number > 0 {
                line += &format!("; {}", count(number, noun));
            }
        }
        if totals.skipped > 0 {
            line += &format!("; {} skipped", totals.skipped);
        }
        if self.format == Format::Text {
            return writeln!(io::stdout(), "{line}");
        }
        notice(&line);
        if self.format == Format::Sarif {
            writeln!(io::stdout(), "{:#}", self.sarif.to_json(totals.unreadable_files == 0))?;
        }
        Ok(())
    }

    fn erase(&mut self) {
        if self.progress.as_mut().and_then(|progress| progress.drawn.take()).is_some() {
            let _ = write!(io::stderr(), "\r\x1b[K");
        }
    }
}

fn describe(out: &mut impl Write, Located { finding, line, .. }: &Located) -> io::Result<()> {
    let outcome = match finding.action {
        Action::Withheld => "; `warn` would have withheld the call",
        Action::Advised | Action::Refused => "; `warn` would have added an advisory",
        Action::Approved => "; approved",
        Action::Logged => "",
    };
    let time = if finding.scope == Scope::Static { String::new() } else { local_time(finding.timestamp_ms) + ", " };
    writeln!(out, "  {:8}  {time}line {line}  {}{outcome}", finding.severity, finding.rule)?;
    let mut detail = |text: &str| writeln!(out, "            {}", escape(text));
    detail(&finding.rationale)?;
    if let Some(passage) = &finding.evidence.passage {
        detail(&format!("from {}: {}", passage.source, passage.excerpt))?;
    }
    if let Some(call) = &finding.evidence.call {
        detail(&finding.tool.as_ref().map_or_else(|| call.clone(), |tool| format!("{tool}: {call}")))?;
    }
    Ok(())
}

fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

fn megabytes(bytes: u64) -> f64 {
    bytes as f64 / 1e6
}
