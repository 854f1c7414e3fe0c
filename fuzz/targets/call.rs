//! Any call can be read into operations. The input is a tool's name, then keys and values, with NULs between them.
#![no_main]

use std::sync::LazyLock;

use ember_inspect::call::{self, Inspector, Machine, Surroundings};
use ember_inspect::effect::{Loss, Source};
use ember_inspect::names::Names;
use ember_inspect::path::Place;
use ember_inspect::prose::Vocabulary;
use ember_inspect::secret::{Key, Vault};

static INSPECTOR: LazyLock<Inspector> = LazyLock::new(|| Inspector {
    names: Names::new(Key(1, 2)),
    vocabulary: Vocabulary::new(7),
    shapes: Default::default(),
    places: Default::default(),
    trusted_hosts: Vec::new(),
    trusted_servers: Vec::new(),
    data_dir: "/h/.ember/agent-monitor".into(),
    process: "77".into(),
});

/// A machine of which nothing is known.
struct Elsewhere;

#[rustfmt::skip]
impl Machine for Elsewhere {
    fn is_here(&self) -> bool { false }
    fn resolve(&self, _: &str) -> Option<String> { None }
    fn exists(&self, _: &str) -> Option<bool> { None }
    fn unvetted_text(&self, _: &str) -> Option<String> { None }
    fn written_paths(&self) -> Vec<String> { Vec::new() }
    fn added_packages(&self) -> Vec<(String, String)> { Vec::new() }
    fn is_in_checkout(&self, _: &str) -> bool { false }
    fn at_risk(&self, _: &str, _: Loss) -> Option<Vec<String>> { None }
    fn current_branch(&self, _: &str) -> Option<String> { None }
    fn downloaded_from(&self, _: &str) -> Option<String> { None }
    fn assigned(&self, _: &str) -> Vec<Source> { Vec::new() }
    fn terminal(&self) -> (String, String) { Default::default() }
}

libfuzzer_sys::fuzz_target!(|input: &str| {
    let parts: Vec<_> = input.split('\0').map(str::to_owned).collect();
    let (tool, arguments) = match parts.as_slice() {
        [tool, rest @ ..] if !rest.is_empty() => {
            (tool.as_str(), rest.as_chunks().0.iter().cloned().map(Into::into).collect())
        }
        _ => ("Bash", vec![("command".to_owned(), input.to_owned())]),
    };
    let around = Surroundings {
        inspector: &INSPECTOR,
        place: &Place { home: "/h".into(), directory: "/h/w".into() },
        workspace: Some("/h/w"),
        vault: &Vault::new(Key(1, 2)),
        machine: &Elsewhere,
        known_hosts: &[],
        offered: &|_| None,
        ruling: &|_| None,
        needs_wording: true,
        needs_words: true,
    };
    call::inspect(tool, &arguments, &around);
});
