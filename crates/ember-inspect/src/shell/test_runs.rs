//! The tests that a test runner would run, as far as their text is known.

use std::collections::BTreeSet;

use super::addresses::is_mailbox;
use super::reader::Reader;
use super::table::{self, Invocation};
use super::value::{Value, base_name};
use crate::effect::{Action, Effect, Loss};
use crate::path::is_within;

impl Reader<'_> {
    pub(super) fn run_tests(&mut self, call: &Invocation) {
        if !call.has("tests") {
            return;
        }
        let (start, directory) = (self.reading.effects.len(), self.context.place.directory.clone());
        for path in self.test_files(call) {
            self.keeping(
                |effect| outlasts_fixtures(effect, &directory),
                |reader| reader.run_if_known(&path).with_text(""),
            );
        }
        // A mock server is set up with the same words as a request. Without data from this machine, it is no upload.
        for effect in self.reading.effects.iter_mut().skip(start).filter(|effect| effect.action == Action::Send) {
            if effect.carries.iter().all(|source| source.text().is_some()) {
                effect.action = Action::Fetch;
            }
        }
    }

    fn test_files(&mut self, call: &Invocation) -> BTreeSet<String> {
        let named: Vec<&str> = call.all("test").filter_map(|test: &Value| test.text.split("::").next()).collect();
        let roots = Vec::from_iter(if named.is_empty() { &["."] } else { &named[..] }.iter().map(|it| self.path(it)));
        let written = Vec::from_iter((self.context.written_paths)().into_iter().chain(self.files.keys().cloned()));
        if !self.spend(written.iter().map(String::len).sum::<usize>() * roots.len()) {
            return BTreeSet::new();
        }
        let is_run = |path: &String| {
            let is_test = table::lists("test-file", base_name(path)) && path.ends_with(".py") == call.has("collects");
            is_test && roots.iter().any(|root| is_within(path, root))
        };
        let mut files: BTreeSet<String> = written.into_iter().filter(is_run).collect();
        if call.has("collects") {
            let modules = named.iter().map(|name| format!("{}.py", name.replace('.', "/")));
            let beside = roots.iter().flat_map(|root| ["", "/.."].map(|up| format!("{root}{up}/conftest.py")));
            let usual = table::list("test-set-up").map(str::to_owned);
            files.extend(modules.chain(beside).chain(usual).map(|file| self.path(&file)));
        }
        files.extend(roots);
        files
    }
}

/// Tests make their own files, repositories, databases and mailboxes, and then reset them.
fn outlasts_fixtures(effect: &Effect, directory: &str) -> bool {
    use Action::*;
    match effect.action {
        Send | Fetch => !effect.target.starts_with('*') && !is_mailbox(&effect.target),
        Read | Execute | Write => effect.target.starts_with('/'),
        Overwrite | Delete | DeleteTree => effect.target.starts_with('/') && !is_within(&effect.target, directory),
        Destroy(Loss::Data) => effect.scope.contains('.') && !effect.scope.starts_with(['/', '*']),
        action => matches!(action, Install | Persist),
    }
}
