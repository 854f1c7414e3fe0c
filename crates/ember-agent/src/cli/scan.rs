use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;

use crate::config::Config;
use crate::monitor::{Monitor, read_only_settings};
use crate::record::Observer;
use crate::scan::{Depth, Format, Printer, Replayed, Scan, Vetter, is_configuration};
use crate::store::DataDir;
use crate::threads::lock;
use crate::watcher::{Homes, feed};

const EXIT_FOUND: u8 = 1;

#[derive(clap::Args)]
#[command(after_help = "Exits 0 when clean, 1 on a high or critical finding, and 2 on an error.")]
pub struct Args {
    /// Projects, transcripts or single files of configuration [default: your transcripts and this project]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// `json` is one finding a line, and `sarif` is SARIF 2.1.0
    #[arg(long, value_enum, default_value = "text", ignore_case = true)]
    format: Format,
    /// The same as `--format json`
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// Run the configured MCP servers, with your rights, and read their tools' descriptions
    #[arg(long)]
    start_servers: bool,
    /// Also record the sessions, for `findings`, `explain` and `report`
    #[arg(long)]
    save: bool,
}

pub fn run(args: Args, data_dir: &DataDir) -> Result<ExitCode> {
    let monitor = args.save.then(|| Monitor::open_once(data_dir)).transpose()?;
    // With the data folder's own key, a printed finding has the id of the saved one.
    let settings = monitor.as_ref().map_or_else(|| read_only_settings(data_dir), |monitor| Ok(monitor.settings()))?;
    let scan = Scan::new(&args.paths, Arc::clone(&settings))?;
    let format = if args.json { Format::Json } else { args.format };

    let shared = Mutex::new((Printer::new(format, scan.bytes()), BTreeSet::new()));
    let mut totals = scan.run(|replayed, damage| {
        let mut guard = lock(&shared);
        let (printer, projects) = &mut *guard;
        damage.lines.iter().chain(&damage.files).chain(&damage.skipped).for_each(|problem| printer.problem(problem));
        let Some(replayed) = replayed else { return Ok(()) };
        printer.findings(&replayed.findings)?;
        printer.advance(replayed.bytes());
        projects.extend(replayed.transcripts[0].workspace.clone());
        drop(guard);
        monitor.iter().zip([replayed]).for_each(|(monitor, replayed)| save(monitor, replayed));
        Ok(())
    })?;

    let (mut printer, projects) = shared.into_inner().unwrap_or_else(PoisonError::into_inner);
    let mut vetter = Vetter::new(settings, &Config::load(data_dir)?, monitor.as_deref());
    vet(&mut vetter, &args, projects)?;
    printer.findings(&vetter.findings)?;
    vetter.problems.iter().chain(&vetter.skipped).for_each(|problem| printer.problem(problem));
    totals.files = vetter.file_count();
    totals.unreadable_files += vetter.problems.len() as u64;
    totals.skipped += vetter.skipped.len() as u64;

    let is_unsaved = monitor.is_some_and(|monitor| {
        monitor.shutdown();
        !monitor.tally().problems.is_empty()
    });
    printer.finish(&totals)?;
    Ok(match (printer.has_high_finding(), totals.unreadable_files > 0 || is_unsaved) {
        (true, _) => ExitCode::from(EXIT_FOUND),
        (false, true) => ExitCode::from(super::EXIT_ERROR),
        (false, false) => ExitCode::SUCCESS,
    })
}

/// `projects` are those of the scanned sessions. A transcript may name any folder, so their servers are never started.
fn vet(vetter: &mut Vetter, args: &Args, projects: BTreeSet<PathBuf>) -> Result<()> {
    let homes = Homes::locate()?;
    vetter.add_user(&homes);
    let here = [PathBuf::from(".")];
    let (given, depth) =
        if args.paths.is_empty() { (&here[..], Depth::Start) } else { (&args.paths[..], Depth::Whole) };
    for path in given {
        if path.is_dir() {
            vetter.add_project(path, depth);
            vetter.add_plugins(&homes, path);
        } else if is_configuration(path) {
            vetter.add_file(path);
        }
    }
    if args.start_servers {
        vetter.start_servers()?;
    }
    for project in projects.iter().filter(|project| project.is_dir()) {
        vetter.add_project(project, Depth::Start);
        vetter.add_plugins(&homes, project);
    }
    Ok(())
}

/// Records the session as history, so that the log claims no intervention that never took place.
fn save(monitor: &Monitor, mut replayed: Replayed) {
    replayed.transcripts.iter_mut().for_each(|transcript| transcript.position = Default::default());
    feed::history(monitor, &replayed.id, Observer::Scan, &mut replayed.transcripts);
}
