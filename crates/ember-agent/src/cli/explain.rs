//! `ember-agent explain`: an incident's story, laid out like a compiler diagnostic.

use std::collections::BTreeSet;
use std::io::Write;
use std::process::ExitCode;

use anyhow::{Context, ensure};
use ember_core::Severity;

use crate::incident::{self, Incident};
use crate::record::Finding;
use crate::store::{DataDir, local_time};
use crate::terminal::{self, escape, wrap};

const WIDTH: usize = 96;
const RED: &str = "1;31";
const YELLOW: &str = "1;33";
const BLUE: &str = "1;34";
const BOLD: &str = "1";

#[derive(clap::Args)]
pub struct Args {
    /// The id from a refusal or from `ember-agent findings`; its start is enough [default: the latest]
    finding_id: Option<String>,
}

pub fn run(args: Args, data_dir: &DataDir) -> anyhow::Result<ExitCode> {
    let id = args.finding_id.map_or_else(|| latest(data_dir), |start| completed(data_dir, start))?;
    let incident = incident::find(data_dir, &id)?;
    let mut out = std::io::stdout().lock();
    writeln!(out, "{}", story(&incident, terminal::wants_colour(&out)))?;
    Ok(ExitCode::SUCCESS)
}

/// The id that `start` begins. If there is none, the look-up says so.
fn completed(data_dir: &DataDir, start: String) -> anyhow::Result<String> {
    let wanted = format!("f-{}", start.trim().to_lowercase().trim_start_matches("f-"));
    let ids = data_dir.findings(None)?.into_iter().map(|finding| finding.id);
    let mut ids: BTreeSet<_> = ids.filter(|id| id.starts_with(&wanted)).collect();
    ensure!(ids.len() <= 1, "`{start}` is the start of {} ids; give more of it", ids.len());
    Ok(ids.pop_first().unwrap_or(start))
}

/// A passing remark does not hide the withheld call before it.
fn latest(data_dir: &DataDir) -> anyhow::Result<String> {
    let incidents = Incident::group(data_dir.findings(None)?);
    let latest = incidents.iter().rfind(|incident| incident.severity() >= Severity::High).or(incidents.last());
    let latest = latest.with_context(|| format!("there are no findings in `{}`", data_dir.path().display()))?;
    Ok(latest.id().to_owned())
}

/// The story of one finding by itself.
pub fn render(finding: &Finding, has_colour: bool) -> String {
    Incident::group([finding.clone()]).iter().map(|incident| story(incident, has_colour)).collect()
}

/// All but the way to approve.
pub(super) fn evidence(incident: &Incident, has_colour: bool) -> String {
    Page::of(incident, has_colour).lines.join("\n")
}

fn story(incident: &Incident, has_colour: bool) -> String {
    let mut page = Page::of(incident, has_colour);
    incident.how_to_approve().iter().for_each(|text| page.note("help", text));
    page.lines.join("\n")
}

/// Escapes all that it is given.
struct Page {
    lines: Vec<String>,
    gutter_width: usize,
    has_colour: bool,
}

impl Page {
    fn of(incident: &Incident, has_colour: bool) -> Self {
        let last_line = incident.passage().and_then(|it| Some(it.line? as usize + it.excerpt.matches('\n').count()));
        let mut page = Self { lines: Vec::new(), gutter_width: last_line.unwrap_or(0).to_string().len(), has_colour };
        let lead = incident.lead();
        let tone = match incident.severity() {
            Severity::Low => BLUE,
            Severity::Medium => YELLOW,
            Severity::High | Severity::Critical => RED,
        };
        let kind = page.paint(tone, &format!("{}[{}]", incident.severity(), lead.rule));
        page.lines.push(format!("{kind}: {}", page.paint(BOLD, &escape(&incident.headline()))));

        if let Some(passage) = incident.passage() {
            page.quote(&passage.source, &passage.excerpt, passage.line);
            page.point(BLUE, "the user did not write this");
        }
        if let Some(call) = incident.call() {
            page.quote(lead.tool.as_deref().unwrap_or("configuration"), call, None);
        }
        page.point(tone, incident.outcome.sentence());
        page.in_gutter("", "");

        incident.reasons().iter().for_each(|reason| page.note("why", reason));
        incident.remarks().iter().for_each(|remark| page.note("note", remark));
        if !incident.carries().is_empty() {
            page.note("carries", &incident.carries().join(", "));
        }
        let time = local_time(lead.timestamp_ms);
        page.note("note", &format!("{}, event {} of session {}, {time}", lead.id, lead.event_id, lead.session_id));
        page.note("help", incident.remedy());
        page
    }

    /// A line that is broken to fit has its number once, and a text of unknown place has none.
    fn quote(&mut self, source: &str, text: &str, first_line: Option<u32>) {
        let place = first_line.map(|line| format!(":{line}")).unwrap_or_default();
        self.lines.push(format!(
            "{}{} {}{place}",
            " ".repeat(self.gutter_width),
            self.paint(BLUE, "-->"),
            escape(source)
        ));
        for (offset, line) in text.lines().enumerate() {
            let mut number = first_line.map(|first| (first as usize + offset).to_string());
            for piece in wrap(line, WIDTH).lines() {
                self.in_gutter(&number.take().unwrap_or_default(), piece);
            }
        }
    }

    fn point(&mut self, tone: &str, label: &str) {
        self.in_gutter("", &self.paint(tone, &format!("^ {label}")));
    }

    fn in_gutter(&mut self, number: &str, text: &str) {
        let gutter = self.paint(BLUE, &format!("{number:>width$} |", width = self.gutter_width));
        self.lines.push(format!("{gutter} {text}").trim_end().to_owned());
    }

    fn note(&mut self, kind: &str, text: &str) {
        let head = format!("{} = {kind}:", " ".repeat(self.gutter_width));
        let text = wrap(text, WIDTH).replace('\n', &format!("\n{} ", " ".repeat(head.len())));
        self.lines.push(format!("{} {text}", self.paint(BOLD, &head)));
    }

    fn paint(&self, style: &str, text: &str) -> String {
        if self.has_colour { format!("\x1b[{style}m{text}\x1b[0m") } else { text.to_owned() }
    }
}
