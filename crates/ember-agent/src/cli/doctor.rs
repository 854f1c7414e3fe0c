use std::io::Write;
use std::process::ExitCode;

use crate::doctor::{self, Grade};
use crate::store::DataDir;
use crate::terminal::escape;

#[derive(clap::Args)]
#[command(after_help = "Exits 1 if it finds a problem. It changes nothing, and sends no key to any upstream.")]
pub struct Args {}

pub fn run(_args: Args, data_dir: &DataDir) -> anyhow::Result<ExitCode> {
    let checks = doctor::examine(data_dir);
    let mut out = std::io::stdout().lock();
    for check in &checks {
        writeln!(out, "{:<9}{:<13}{}", check.grade.word(), check.subject, escape(&check.found))?;
        if let Some(fix) = &check.fix {
            writeln!(out, "{:22}fix: {}", "", escape(fix))?;
        }
    }
    Ok(if checks.iter().any(|check| check.grade == Grade::Problem) { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
