//! `ember-agent graph`

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use ember_core::Severity;
use serde_json::json;

use crate::report::{Flow, write_dot};
use crate::store::DataDir;

const SCHEMA_VERSION: u32 = 1;

#[derive(clap::Args)]
pub struct Args {
    /// The session's id, or the start of it
    #[arg(value_name = "ID")]
    session: String,
    #[arg(long, value_enum, ignore_case = true, default_value = "dot")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// For Graphviz
    Dot,
    /// Nodes, edges and the path of each finding
    Json,
}

pub fn run(args: Args, data_dir: &DataDir) -> anyhow::Result<ExitCode> {
    let id = data_dir.find_session(&args.session)?;
    let findings = data_dir.findings(Some(&id))?;
    let flow = Flow::read(data_dir, &id, &findings, &data_dir.baseline()?, |_, _| Ok(()))?;
    let mut out = BufWriter::new(io::stdout().lock());
    match args.format {
        Format::Dot => {
            let severe = findings.iter().filter(|finding| finding.severity >= Severity::High);
            write_dot(&mut out, &flow, &severe.map(|finding| flow.path_of(finding)).collect::<Vec<_>>())?;
        }
        Format::Json => {
            let paths = findings.iter().map(
                |finding| json!({ "id": finding.id, "type": finding.rule.name(), "nodes": flow.path_of(finding) }),
            );
            let graph = json!({
                "schema_version": SCHEMA_VERSION,
                "session_id": id,
                "nodes": flow.nodes,
                "edges": flow.edges,
                "findings": paths.collect::<Vec<_>>(),
            });
            writeln!(out, "{graph}")?;
        }
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}
