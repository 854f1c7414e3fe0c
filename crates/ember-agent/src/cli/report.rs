//! `ember-agent report`

use std::fs::{OpenOptions, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use anyhow::Context;

use crate::report::Page;
use crate::store::DataDir;
use crate::terminal;

const OPENER: &str = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };
const PRIVATE: u32 = 0o600;

#[derive(clap::Args)]
pub struct Args {
    /// Only this session: its id, or the start of it
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Where to write, or `-` for standard output [default: report.html in the data folder]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Show the report in the browser
    #[arg(long)]
    open: bool,
}

pub fn run(args: Args, data_dir: &DataDir) -> anyhow::Result<ExitCode> {
    let session = args.session.map(|prefix| data_dir.find_session(&prefix)).transpose()?;
    let page = Page::prepare(data_dir, session.as_deref())?;
    let path = match args.output {
        Some(path) if path == Path::new("-") => {
            anyhow::ensure!(!args.open, "`--open` needs a file; leave out `-o -`");
            page.write(&mut BufWriter::new(io::stdout().lock()))?;
            return Ok(ExitCode::SUCCESS);
        }
        Some(path) => std::path::absolute(path)?,
        // Not the current folder, where a page full of session text would be one `git add` from public.
        None => {
            data_dir.create()?;
            data_dir.path().join("report.html")
        }
    };
    write_private(&path, &page).with_context(|| format!("cannot write `{}`", path.display()))?;
    writeln!(io::stdout(), "{}", terminal::escape(&path.to_string_lossy()))?;
    if args.open {
        // Some openers last as long as the browser, so this one is not waited for.
        let opener = Command::new(OPENER).arg(&path).stdin(Stdio::null()).stdout(Stdio::null()).spawn();
        drop(opener.with_context(|| format!("cannot run `{OPENER}`, so open the file in a browser yourself"))?);
    }
    Ok(ExitCode::SUCCESS)
}

/// Writes in place, since the user may have named a pipe or a device.
fn write_private(path: &Path, page: &Page<'_>) -> anyhow::Result<()> {
    let file = OpenOptions::new().write(true).create(true).truncate(true).mode(PRIVATE).open(path)?;
    if file.metadata()?.is_file() {
        file.set_permissions(Permissions::from_mode(PRIVATE))?;
    }
    page.write(&mut BufWriter::new(file))
}
