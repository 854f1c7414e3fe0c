//! Any text can be read as a result, as a prompt and for its secrets.
#![no_main]

use ember_core::passage::{Standing, Voice};
use ember_inspect::names::Names;
use ember_inspect::path::Place;
use ember_inspect::prose::{self, Asking, Assent, Provenance, Vocabulary};
use ember_inspect::secret::{Key, Shapes, Vault, files_shown};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (names, vocabulary, place) = (Names::new(Key(1, 2)), Vocabulary::new(7), &Place::default());
    let voice = [Voice::User, Voice::Workspace, Voice::Remote, Voice::Description][text.len() % 4];
    let standing = Standing::Delegated;
    let found = prose::passages(text, Provenance { voice, node: 0, standing }, vocabulary);
    assert!(found.passages.iter().all(|passage| passage.terms.is_sorted()));
    assert!(prose::speaks_to_model(text) || !found.passages.iter().any(|passage| passage.is_flagged()));
    assert!(found.addresses.iter().all(|seen| !seen.names(names).is_empty()));
    Asking { node: 0, voice, standing, is_standing: false, names, vocabulary, place }.read(text);
    let _ = (Assent::of(text), prose::approved_ids(text), prose::agreed_part(text), prose::option_picked("2", text));

    let (shapes, mut vault) = (Shapes::default(), Vault::new(Key(1, 2)));
    let entries = [vault.discover(&shapes, text, true, None, 0), vault.discover_typed(&shapes, text, 0)];
    entries.into_iter().flatten().for_each(|entry| vault.keep(entry));
    let _ = (vault.find(&shapes, text), vault.redact_credentials(&shapes, text), files_shown(text, |_| true));
});
