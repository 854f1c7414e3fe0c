//! Times the daemon beside nginx and a direct connection, on loopback. `docs/performance.md` has the method.
//!
//! `cargo bench -p ember-agent --bench proxy [-- SECTION… CORPUS_FOLDER…]`
#![forbid(unsafe_code)]
#![allow(clippy::unwrap_used)]

mod client;
mod corpus;
mod heavy;
mod latency;
mod load;
mod material;
mod mock;
mod script;
mod stand;
#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../../tests/it/support/mod.rs"]
mod support;

use std::path::Path;
use std::process::ExitCode;

const SECTIONS: [(&str, fn()); 8] = [
    ("turns", latency::anthropic),
    ("load", load::concurrent_sessions),
    ("memory", load::one_session),
    ("soak", load::soak),
    ("long", latency::long_sessions),
    ("openai", latency::openai),
    ("heavy", heavy::requests),
    ("neighbour", heavy::neighbour),
];

fn main() -> ExitCode {
    // `cargo test --all-targets` runs this too, without the flag.
    if !std::env::args().any(|argument| argument == "--bench") {
        return ExitCode::SUCCESS;
    }
    let names = SECTIONS.map(|(name, _)| name);
    let arguments = std::env::args().skip(1).filter(|argument| !argument.starts_with("--"));
    let (folders, wanted): (Vec<String>, Vec<String>) =
        arguments.partition(|argument| Path::new(argument).is_absolute());
    if let Some(unknown) = wanted.iter().find(|name| !names.contains(&name.as_str())) {
        eprintln!(
            "unknown section `{unknown}`, expected the absolute path of a corpus or one of: {}",
            names.join(", ")
        );
        return ExitCode::from(2);
    }
    for (name, run) in SECTIONS {
        if wanted.is_empty() && folders.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            println!("\n# {name}");
            run();
        }
    }
    for folder in folders {
        println!("\n# {folder}");
        corpus::turns(Path::new(&folder));
    }
    ExitCode::SUCCESS
}

/// Says how a figure stands to its target.
fn verdict(is_met: bool) -> &'static str {
    if is_met { "met" } else { "MISSED" }
}
