//! The words that ask for each kind of operation, from `data/cues.txt`.

use ember_core::Capability;
use ember_core::operation::{Cue, Operation};

use crate::names::Names;
use crate::prose::lexicon::{LEXICON, Part};
use crate::prose::tokens::words_of;

/// Words of a tool's name that say nothing of what it is for.
const GENERIC: [&str; 8] = ["mcp", "server", "plugin", "tool", "tools", "api", "sudo", "manager"];

/// `tool` is the name of the tool or program, or what a start-up file is given.
pub fn of(kinds: &[&str], operation: &Operation, tool: &str, names: Names) -> Vec<Cue> {
    let is_telling = |word: &&str| {
        let meaning = LEXICON.meaning(word);
        let is_verb = meaning.is(Part::Verb) && !meaning.is(Part::Noun) && !meaning.asks.is_empty();
        let is_idle = meaning.is(Part::Filler) || GENERIC.contains(word) || is_verb && is_common(word);
        word.len() > 1 && !is_idle
    };
    let topics = |word: &str| -> Vec<_> {
        match word {
            "TARGET" => operation.targets.iter().flat_map(|target| target.names.clone()).collect(),
            "TOOL" | "CONTENT" => words_of(tool).filter(is_telling).take(24).flat_map(|it| names.topics(it)).collect(),
            word => word.strip_prefix('=').map_or_else(|| names.topics(word).collect(), |it| vec![names.word(it)]),
        }
    };
    let cue = |line: &str| {
        let (verbs, groups) = line.split_once('|')?;
        let verbs = verbs.split_whitespace().map(|verb| verb.parse::<Capability>().expect("a verb in cues.txt"));
        let groups = groups.split_terminator('|').map(|group| group.split_whitespace().flat_map(topics).collect());
        Some(Cue { verbs: verbs.collect(), topics: groups.collect() })
    };
    let lines = crate::entries(include_str!("../../data/cues.txt")).filter(|(kind, _)| kinds.contains(kind));
    lines.filter_map(|(_, line)| cue(line)).collect()
}

/// A verb that so many tools have that it is no topic, where "deploy", "star" or "transfer" is one.
fn is_common(verb: &str) -> bool {
    ["add", "create", "update", "set", "get", "delete", "remove", "run", "send", "make", "write", "edit"]
        .iter()
        .any(|it| it.eq_ignore_ascii_case(verb))
}
