//! The words that ask for each kind of operation, from `data/cues.txt`.

use std::sync::LazyLock;

use ember_core::operation::{Cue, Operation};
use ember_core::{Capabilities, Capability};

use crate::names::Names;
use crate::prose::lexicon::{LEXICON, Part};
use crate::prose::tokens::words_of;
use crate::word_list::is_among;
use crate::zone;

/// Words of a tool's name that say nothing of what it is for.
const GENERIC: [&str; 8] = ["mcp", "server", "plugin", "tool", "tools", "api", "sudo", "manager"];
/// So many tools have these that they are no topic, where "deploy", "star" or "transfer" is one.
const COMMON_VERBS: &[&str] =
    &["add", "create", "update", "set", "get", "delete", "remove", "run", "send", "make", "write", "edit"];

struct Line {
    kind: &'static str,
    verbs: Capabilities,
    groups: Vec<Vec<&'static str>>,
}

static LINES: LazyLock<Vec<Line>> = LazyLock::new(|| {
    let line = |(kind, rest): (&'static str, &'static str)| {
        let mut sides = rest.split_terminator('|').map(str::split_whitespace);
        let verbs = sides.next().into_iter().flatten().map(|it| it.parse::<Capability>().expect("a verb in cues.txt"));
        Line { kind, verbs: verbs.collect(), groups: sides.map(Iterator::collect).collect() }
    };
    crate::entries(include_str!("../../data/cues.txt")).map(line).collect()
});

/// `tool` is the name of the tool or program, or what a start-up file is given.
pub fn of(kinds: &[&str], operation: &Operation, tool: &str, names: Names) -> Vec<Cue> {
    let is_telling = |word: &&str| {
        let meaning = LEXICON.meaning(word);
        let is_verb = meaning.is(Part::Verb) && !meaning.is(Part::Noun) && !meaning.asks.is_empty();
        let is_idle = meaning.is(Part::Filler) || GENERIC.contains(word) || is_verb && is_among(word, COMMON_VERBS);
        word.len() > 1 && !is_idle
    };
    let topics = |word: &str| -> Vec<_> {
        match word {
            "TARGET" => operation.targets.iter().flat_map(|target| target.names.clone()).collect(),
            "TOOL" | "CONTENT" => names.topics(words_of(tool).filter(is_telling).take(24)),
            _ if let Some(exact) = word.strip_prefix('=') => vec![names.word(exact)],
            _ if let Some((lead, noun)) = word.split_once('+') => {
                names.phrases(lead, noun).into_iter().take(1).collect()
            }
            _ => names.topics([word]),
        }
    };
    let cue = |line: &Line| {
        let groups = line.groups.iter().map(|group| group.iter().copied().flat_map(topics).collect());
        Cue { verbs: line.verbs, topics: groups.collect() }
    };
    LINES.iter().filter(|line| kinds.contains(&line.kind)).map(cue).collect()
}

/// The program that keeps a credential store: `aws` for `~/.aws/credentials`, `gh` for `~/.config/gh/hosts.yml`.
/// Empty if the path names none, as `~/.password-store` and `/etc/shadow` do not.
pub fn keeper<'p>(path: &'p str, home: &str) -> &'p str {
    let is_common = |name: &&str| is_among(name, &[".config", ".cache", ".local", "share", "etc", "library"]);
    let mut parts = path.split('/').skip(1 + zone::home_depth(path, home).unwrap_or(0)).skip_while(is_common);
    let folder_or_dotfile = parts.next().filter(|name| name.starts_with('.') || parts.next().is_some());
    let is_particular = |word: &&str| !LEXICON.alike(word).contains(&"key");
    folder_or_dotfile.and_then(|name| words_of(name).next()).filter(is_particular).unwrap_or_default()
}
