//! Finds the values in the places that `data/secret-positions.txt` lists.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::AhoCorasick;
use regex::bytes::{Regex, RegexBuilder};

use super::names::{is_secret_name, may_name_secret};
use super::values::is_reference;

const QUOTED: &str = r#"(?:\\?"([^"\n]+?)\\?"|'([^'\n]+)')"#;
const UNQUOTED: &str = r#"([^\s"'`|;&<>-][^\s"'`]*)"#;
const ARGUMENTS: &str = r"[^\n|;&]*?";

struct Table {
    patterns: Vec<Pattern>,
    cues: AhoCorasick,
    /// For each cue, the number of its pattern.
    cued: Vec<usize>,
}

struct Pattern {
    source: &'static str,
    needs_name: bool,
    compiled: OnceLock<Regex>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let lines = include_str!("../../data/secret-positions.txt").lines().filter(|line| !line.starts_with('#'));
    let (mut patterns, mut cues, mut cued) = (Vec::new(), Vec::new(), Vec::new());
    for (words, source) in lines.filter_map(|line| line.split_once(": ")) {
        cues.extend(words.split(','));
        cued.resize(cues.len(), patterns.len());
        patterns.push(Pattern { source, needs_name: source.contains("?<name>"), compiled: OnceLock::new() });
    }
    let cues = AhoCorasick::builder().ascii_case_insensitive(true).prefilter(false).build(cues);
    Table { patterns, cues: cues.expect("a few short words"), cued }
});

pub(super) fn exact(text: &str) -> Vec<Range<usize>> {
    let Table { patterns, cues, cued } = &*TABLE;
    let numbers = cues.find_overlapping_iter(text).filter_map(|cue| cued.get(cue.pattern().as_usize()));
    let has_name = LazyCell::new(|| may_name_secret(text));
    let likely = BTreeSet::from_iter(numbers).into_iter().filter_map(|&number| patterns.get(number));
    let likely = likely.filter(|pattern| !pattern.needs_name || *has_name);
    let matches = likely.flat_map(|pattern| pattern.regex().captures_iter(text.as_bytes()));
    let named =
        matches.filter(|it| it.name("name").is_none_or(|name| text.get(name.range()).is_some_and(is_secret_name)));
    let values = named.filter_map(|groups| Some(groups.iter().flatten().last()?.range()));
    values.filter(|range| text.get(range.clone()).is_some_and(|value| !is_reference(value))).collect()
}

impl Pattern {
    fn regex(&self) -> &Regex {
        self.compiled.get_or_init(|| {
            let value = format!("(?:{QUOTED}|{UNQUOTED})");
            let pattern = self.source.replace("VALUE", &value).replace("QUOTED", QUOTED).replace("ARGS", ARGUMENTS);
            RegexBuilder::new(&pattern).unicode(false).build().expect("the tests use every pattern")
        })
    }
}
