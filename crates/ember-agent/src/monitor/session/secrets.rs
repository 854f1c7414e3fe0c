//! Learns the secrets in what a session reads.

use ember_core::graph::NodeId;
use ember_inspect::head;
use ember_inspect::secret::{Entry, files_shown};
use ember_wire::Call;

use super::memo::Memo;
use super::memory::Memory;
use super::redactor::EXCERPT_BYTES;

const SEARCHED_ARGUMENTS: usize = 32;

/// For a result or an attached file. `sensitive` says that all of it came out of a credential file or helper.
pub fn discover(memory: &mut Memory, text: &str, sensitive: bool, issuer: Option<&str>, node: NodeId) {
    keep(memory, memory.vault.discover(&memory.settings.inspector.shapes, text, sensitive, issuer, node));
    // A stranger's page that quotes a `.env` shows none of the user's secrets.
    if issuer.is_none() {
        for lines in files_shown(text, |path| memory.holds_credentials(path)) {
            keep(memory, memory.vault.discover(&memory.settings.inspector.shapes, &lines, true, None, node));
        }
    }
}

pub fn discover_typed(memory: &mut Memory, prompt: &str, node: NodeId) {
    keep(memory, memory.vault.discover_typed(&memory.settings.inspector.shapes, prompt, node));
}

/// So that a password in a call is also redacted where its result or the model repeats it.
pub fn discover_given(memory: &mut Memory, call: &Call) {
    let arguments = call.arguments.iter().take(SEARCHED_ARGUMENTS);
    let arguments: Vec<_> = arguments.map(|(key, value)| (key.as_str(), head(value, EXCERPT_BYTES))).collect();
    keep(memory, memory.vault.discover_given(&arguments));
}

fn keep(memory: &mut Memory, entries: Vec<Entry>) {
    entries.into_iter().for_each(|entry| memory.remember(Memo::Secret(entry)));
}
