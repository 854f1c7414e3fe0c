use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::{Mutex, PoisonError};

use anyhow::Result;

use crate::monitor::{Monitor, read_only_settings};
use crate::record::Observer;
use crate::scan::{Printer, Replayed, Scan, configuration};
use crate::store::DataDir;
use crate::threads::lock;
use crate::watcher::{Homes, feed};

const EXIT_FOUND: u8 = 1;

#[derive(clap::Args)]
#[command(after_help = "Exits 0 when clean, 1 on a high or critical finding, and 2 on an error.")]
pub struct Args {
    /// Transcripts, folders of them, projects or settings files [default: all of your transcripts]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Print one finding a line, as JSON
    #[arg(long)]
    json: bool,
    /// Also record the sessions, for `findings`, `explain` and `report`
    #[arg(long)]
    save: bool,
}

pub fn run(args: Args, data_dir: &DataDir) -> Result<ExitCode> {
    let monitor = args.save.then(|| Monitor::open_once(data_dir)).transpose()?;
    // With the data folder's own key, a printed finding has the id of the saved one.
    let settings = monitor.as_ref().map_or_else(|| read_only_settings(data_dir), |monitor| Ok(monitor.settings()))?;
    let scan = Scan::new(&args.paths, settings)?;
    let given = if args.paths.is_empty() { vec![PathBuf::from(".")] } else { args.paths };
    let places = given.iter().filter(|path| path.is_dir() || configuration::is_settings_file(path));
    let places: BTreeSet<_> = places.filter_map(|path| std::path::absolute(path).ok()).collect();

    let shared = Mutex::new((Printer::new(args.json, scan.bytes()), places));
    let mut totals = scan.run(|replayed, damage| {
        let mut guard = lock(&shared);
        let (printer, places) = &mut *guard;
        damage.lines.iter().chain(&damage.files).for_each(|problem| printer.problem(problem));
        let Some(replayed) = replayed else { return Ok(()) };
        printer.findings(&replayed.transcripts[0].path, &replayed.findings)?;
        printer.advance(replayed.bytes());
        places.extend(replayed.transcripts[0].workspace.clone());
        drop(guard);
        monitor.iter().zip([replayed]).for_each(|(monitor, replayed)| save(monitor, replayed));
        Ok(())
    })?;

    let (mut printer, places) = shared.into_inner().unwrap_or_else(PoisonError::into_inner);
    let mut named = BTreeSet::new();
    for (place, inventory) in configuration::inventories(&Homes::locate()?, &places) {
        printer.findings(place, &scan.judge_inventory(&inventory))?;
        if let Some(monitor) = &monitor {
            feed::set_up(monitor, configuration::SESSION_ID, Observer::Scan, &inventory.items());
        }
        for problem in inventory.problems.iter().filter(|&problem| named.insert(problem.clone())) {
            printer.problem(problem);
            totals.unreadable_files += 1;
        }
    }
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

/// Records the session as history, so that the log claims no intervention that never took place.
fn save(monitor: &Monitor, mut replayed: Replayed) {
    replayed.transcripts.iter_mut().for_each(|transcript| transcript.position = Default::default());
    feed::history(monitor, &replayed.id, Observer::Scan, &mut replayed.transcripts);
}
