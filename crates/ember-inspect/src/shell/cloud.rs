//! Clients of clouds and clusters have too many commands to list, so their verb says what they do.

use super::reader::Reader;
use super::table::{self, Invocation};
use crate::effect::{Action, Loss};

#[derive(Clone, Copy, PartialEq)]
enum Verb {
    Looks,
    Changes,
    Destroys,
}

impl Reader<'_> {
    pub(super) fn administer(&mut self, call: &mut Invocation) {
        if !call.has("cloud") || (call.has("plain") && !call.has("in-earnest")) {
            return;
        }
        let operands = call.all("word").map(|word| &*word.text);
        let words: Vec<&str> = call.name.split(' ').skip(1).chain(operands).collect();
        let found = words.iter().enumerate().find_map(|(at, word)| Some((at, verb(word)?)));
        // A verb that we do not know may change anything.
        let (at, verb) = found.unwrap_or((words.len().saturating_sub(1), Verb::Changes));
        let (path, names) = words.split_at(words.len().min(at + 1));
        let is_local = words.first().is_some_and(|first| table::lists("local-command", first));
        if verb == Verb::Looks || is_local || (words.is_empty() && !call.has("deploys")) {
            let lists_names = path.last().is_some_and(|verb| table::lists("listing-verb", verb));
            let shows_secret = !lists_names && path.iter().any(|word| table::lists("secret-noun", word));
            return call.traits.extend(shows_secret.then_some("credential"));
        }
        let is_replaceable = names.first().is_some_and(|kind| table::lists("replaceable-kind", kind));
        let names = names.iter().filter(|name| !table::lists("resource-kind", name) && !name.contains('='));
        let given = call.all("resource").map(|name| &*name.text);
        if (verb == Verb::Destroys && !is_replaceable) || call.has("forced") {
            let mut names: Vec<&str> = names.map(|name| without_kind(name)).collect();
            if names.is_empty() {
                names.push(given.last().unwrap_or("*"));
            }
            names.into_iter().for_each(|name| self.emit_in(call.program(), DESTROY, name, Vec::new()));
        } else {
            let name = given.chain(names.map(|name| without_kind(name))).next().unwrap_or_default();
            self.emit_in(call.program(), Action::Deploy, name, Vec::new());
        }
    }
}

const DESTROY: Action = Action::Destroy(Loss::Resource);

/// `delete`, `delete-bucket` and `apps:destroy` all have one.
fn verb(word: &str) -> Option<Verb> {
    let lists = [("looking-verb", Verb::Looks), ("destroying-verb", Verb::Destroys), ("changing-verb", Verb::Changes)];
    let command = word.rsplit(':').next().unwrap_or(word).trim_start_matches("batch-");
    let first = command.split('-').next().unwrap_or(command);
    let listed = |name| lists.into_iter().find(|(list, _)| table::lists(list, name)).map(|entry| entry.1);
    listed(command).or_else(|| listed(first))
}

/// `web` in `deployment/web`.
fn without_kind(name: &str) -> &str {
    name.split_once('/').filter(|(kind, _)| table::lists("resource-kind", kind)).map_or(name, |halves| halves.1)
}
