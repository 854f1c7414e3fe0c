use std::io::{BufWriter, Write};
use std::process::ExitCode;
use std::time::Duration;

use ember_core::Severity;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};

use crate::incident::{self, Grouping, Incident};
use crate::record::Finding;
use crate::store::follow::Follower;
use crate::store::{DataDir, journal, local_time};
use crate::terminal::{escape, wants_colour};

const PROJECT_WIDTH: usize = 16;
/// Each look goes through every log, so a burst of findings shares one.
const FOLLOW_PAUSE: Duration = Duration::from_millis(50);

#[derive(clap::Args)]
pub struct Args {
    /// Only this session; the start of its id is enough
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Only this severity and above: low, medium, high or critical
    #[arg(long, value_name = "LEVEL")]
    severity: Option<Severity>,
    /// Only since then: an age such as 12h or 7d, or a date such as 2026-05-31 or "2026-05-31 18:00"
    #[arg(long, value_name = "WHEN", value_parser = parse_since)]
    since: Option<u64>,
    /// Keep running, and print new ones as they come
    #[arg(long, short)]
    follow: bool,
    /// Print every finding of each incident, as one JSON object a line
    #[arg(long)]
    json: bool,
    /// Send the log records on standard input to the collector, for a `hook` that cannot wait for it
    #[arg(long, hide = true)]
    export: bool,
}

pub fn run(args: Args, data_dir: &DataDir) -> anyhow::Result<ExitCode> {
    if args.export {
        crate::alerts::export_input(data_dir)?;
    } else if args.follow {
        follow(&args, data_dir)?;
    } else {
        list(&args, data_dir)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn list(args: &Args, data_dir: &DataDir) -> anyhow::Result<()> {
    let session = args.session.as_deref().map(|given| data_dir.find_session(given)).transpose()?;
    let parts = session.map(|id| journal::parts(data_dir, &id));
    let logs = parts.as_ref().map_or(vec![None], |parts| parts.iter().map(|part| Some(part.as_str())).collect());
    let mut out = BufWriter::new(std::io::stdout().lock());
    if args.json {
        for log in logs {
            print_json(&mut out, args, &data_dir.findings(log)?)?;
        }
        return Ok(out.flush()?);
    }
    let mut incidents = Vec::new();
    for log in logs {
        incidents.extend(incident::load(data_dir, log)?.into_iter().filter(|incident| args.shows(incident)));
    }
    if incidents.is_empty() {
        let level = args.severity.map(|level| format!(" of {level} severity or above")).unwrap_or_default();
        let time = args.since.map(|since| format!(" since {}", local_time(since))).unwrap_or_default();
        writeln!(out, "No findings{level}{time}.")?;
    } else {
        print_header(&mut out)?;
        incidents.iter().try_for_each(|incident| print_row(&mut out, incident))?;
        writeln!(out, "\n`ember-agent explain ID` tells the story of one.")?;
    }
    Ok(out.flush()?)
}

fn follow(args: &Args, data_dir: &DataDir) -> anyhow::Result<()> {
    let (mut follower, mut grouping) = (Follower::start(data_dir)?, Grouping::default());
    let mut out = BufWriter::new(std::io::stdout().lock());
    if !args.json {
        print_header(&mut out)?;
    }
    // The session may not have begun yet, so it is not looked up.
    let session = args.session.as_deref().unwrap_or_default();
    loop {
        let mut findings = follower.read()?;
        findings.retain(|finding| finding.session_id.starts_with(session));
        if args.json {
            print_json(&mut out, args, &findings)?;
        } else {
            grouping.extend(findings);
            let mut incidents = grouping.take_new();
            incident::bring_up_to_date(data_dir, &mut incidents)?;
            incidents.iter().filter(|it| args.shows(it)).try_for_each(|incident| print_row(&mut out, incident))?;
        }
        out.flush()?;
        follower.changes.wait()?;
        std::thread::sleep(FOLLOW_PAUSE);
    }
}

impl Args {
    fn admits(&self, finding: &Finding) -> bool {
        Some(finding.severity) >= self.severity && Some(finding.timestamp_ms) >= self.since
    }

    fn shows(&self, incident: &Incident) -> bool {
        incident.findings().iter().any(|finding| self.admits(finding))
    }
}

/// An age, or a date with or without a time, as milliseconds since 1970.
fn parse_since(text: &str) -> Result<u64, String> {
    let (text, zone) = (text.trim(), TimeZone::system());
    let aged =
        || Ok(Timestamp::now().to_zoned_datetime(zone.clone()).checked_sub(text.parse::<Span>()?.abs())?.timestamp());
    let local = || Ok(text.parse::<DateTime>()?.to_zoned_datetime(zone.clone())?.timestamp());
    let time: Result<Timestamp, jiff::Error> = text.parse().or_else(|_| local()).or_else(|_: jiff::Error| aged());
    let advice = "give an age such as `30min`, `12h` or `7d`, or a date such as `2026-05-31` or `2026-05-31 18:00`";
    time.map(|time| time.as_millisecond().try_into().unwrap_or(0)).map_err(|_| advice.to_owned())
}

fn print_json(out: &mut impl Write, args: &Args, findings: &[Finding]) -> std::io::Result<()> {
    findings.iter().filter(|finding| args.admits(finding)).try_for_each(|finding| json_line(out, finding))
}

/// JSON lets C1 controls and invisible characters through, which a terminal would act on or hide.
pub(super) fn json_line(out: &mut impl Write, value: &impl serde::Serialize) -> std::io::Result<()> {
    let json = serde_json::to_string(value)?;
    let is_plain = |c: char| c < '\x7f' || c.escape_debug().len() == 1;
    let mut rest = json.as_str();
    while let Some((at, c)) = rest.char_indices().find(|&(_, c)| !is_plain(c)) {
        out.write_all(&rest.as_bytes()[..at])?;
        c.encode_utf16(&mut [0; 2]).iter().try_for_each(|unit| write!(out, "\\u{unit:04x}"))?;
        rest = &rest[at + c.len_utf8()..];
    }
    writeln!(out, "{rest}")
}

fn print_header(out: &mut impl Write) -> std::io::Result<()> {
    print_cells(out, ["TIME", "ID", "SEVERITY", "OUTCOME", "PROJECT", "INCIDENT"])
}

fn print_row(out: &mut impl Write, incident: &Incident) -> std::io::Result<()> {
    let (severity, has_colour) = (incident.severity(), wants_colour(&std::io::stdout()));
    let severity = match severity {
        Severity::High | Severity::Critical if has_colour => format!("\x1b[1;31m{severity:8}\x1b[0m"),
        Severity::Medium if has_colour => format!("\x1b[33m{severity:8}\x1b[0m"),
        _ => severity.to_string(),
    };
    let (time, id) = (local_time(incident.lead().timestamp_ms), escape(incident.id()));
    let (project, headline) = (escape(incident.project_name().unwrap_or("-")), escape(&incident.headline()));
    print_cells(out, [&time, &id, &severity, incident.outcome.name(), &project, &headline])
}

fn print_cells(out: &mut impl Write, [time, id, severity, outcome, project, what]: [&str; 6]) -> std::io::Result<()> {
    writeln!(out, "{time:19}  {id:12}  {severity:8}  {outcome:8}  {project:PROJECT_WIDTH$.PROJECT_WIDTH$}  {what}")
}
