//! Matches a path against many patterns at once, one component at a time.
//!
//! A single component is nearly always a plain name, and else a prefix or an ending, which `globset` matches without
//! compiling anything. Globs for whole paths would cost each hook process hundreds of regular expressions.

use std::collections::BTreeSet;

use foldhash::HashMap;
use globset::{Glob, GlobSet};

use super::Class;

const WILDCARDS: [char; 4] = ['*', '?', '[', ']'];

#[derive(Default)]
pub struct Patterns {
    patterns: Vec<Pattern>,
    /// Each distinct component of the patterns, with its number.
    components: HashMap<String, usize>,
    /// The components that are no plain names, and the number of each.
    globs: GlobSet,
    glob_numbers: Vec<usize>,
    /// For each component, the patterns that end in it.
    ending_in: Vec<Vec<usize>>,
}

struct Pattern {
    class: Class,
    anchor: Anchor,
    /// Runs of adjacent components, with `**` between two runs.
    runs: Vec<Vec<usize>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Anchor {
    Root,
    Home,
    Anywhere,
}

impl Patterns {
    /// A component that is no valid glob stands for itself.
    pub fn new<'t>(entries: impl IntoIterator<Item = (Class, &'t str)>) -> Self {
        let (mut patterns, mut components) = (Vec::new(), HashMap::default());
        let mut number = |component: &str| {
            let next = components.len();
            *components.entry(component.to_owned()).or_insert(next)
        };
        for (class, text) in entries {
            let lower = text.to_lowercase();
            let (anchor, rest) = anchored(&lower);
            let parts: Vec<&str> = rest.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
            let runs = parts.split(|part| *part == "**").map(|run| run.iter().map(|part| number(part)).collect());
            let runs: Vec<Vec<usize>> = runs.collect();
            if runs.iter().any(|run| !run.is_empty()) {
                patterns.push(Pattern { class, anchor, runs });
            }
        }
        let glob = |text: &String| Glob::new(text).or_else(|_| Glob::new(&globset::escape(&text.replace('\\', "/"))));
        let special = components.iter().filter(|(text, _)| text.contains(WILDCARDS) || text.contains(['{', '\\']));
        let (globs, glob_numbers): (Vec<_>, _) =
            special.filter_map(|(text, &number)| Some((glob(text).ok()?, number))).unzip();
        let globs = GlobSet::new(globs).unwrap_or_default();
        let mut ending_in = vec![Vec::new(); components.len()];
        for (number, pattern) in patterns.iter().enumerate() {
            let last = pattern.runs.iter().flatten().last().and_then(|&last| ending_in.get_mut(last));
            last.into_iter().for_each(|numbers| numbers.push(number));
        }
        Self { patterns, components, globs, glob_numbers, ending_in }
    }

    /// The classes of the patterns that match, in their order. `home` counts the components of a home directory.
    pub fn classes(&self, path: &[&str], home: Option<usize>) -> impl Iterator<Item = Class> {
        let named: Vec<Vec<usize>> = path.iter().map(|component| self.fitting(component)).collect();
        let possible: Vec<Vec<usize>> =
            path.iter().zip(&named).map(|(component, named)| [named, &*self.behind(component)].concat()).collect();
        let likely = possible.iter().flatten().filter_map(|&component| self.ending_in.get(component));
        let likely = BTreeSet::from_iter(likely.flatten());
        let matches = move |pattern: &&Pattern| {
            // `.env*` may be `.env.example`, but that does not make it harmless.
            let found = if pattern.class == Class::Plain { &named } else { &possible };
            pattern.matches(found, home)
        };
        likely.into_iter().filter_map(|&number| self.patterns.get(number)).filter(matches).map(|pattern| pattern.class)
    }

    fn fitting(&self, component: &str) -> Vec<usize> {
        let matched = self.globs.matches(component).into_iter().filter_map(|glob| self.glob_numbers.get(glob));
        matched.chain(self.components.get(component)).copied().collect()
    }

    /// The components that a glob in a command could well stand for. `.a*` may be `.aws`, but `*.json` is no sign of
    /// `secrets.json`.
    fn behind(&self, glob: &str) -> Vec<usize> {
        let (Some((start, _)), Some((_, end))) = (glob.split_once(WILDCARDS), glob.rsplit_once(WILDCARDS)) else {
            return Vec::new();
        };
        if start.len() < 2 && (start != "." || end.is_empty()) {
            return Vec::new();
        }
        let fits = |name: &str| name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end));
        self.components.iter().filter(|(name, _)| fits(name)).map(|(_, &number)| number).collect()
    }
}

impl Pattern {
    /// `found` has, for each component of a path, the numbers of the globs that it fits.
    fn matches(&self, found: &[Vec<usize>], home: Option<usize>) -> bool {
        let start = if self.anchor == Anchor::Home { home } else { Some(0) };
        let Some(mut rest) = start.and_then(|start| found.get(start..)) else { return false };
        for (index, run) in self.runs.iter().enumerate().filter(|(_, run)| !run.is_empty()) {
            let is_tied = index == 0 && self.anchor != Anchor::Anywhere;
            let mut places = rest.windows(run.len()).take(if is_tied { 1 } else { usize::MAX });
            let fits = |place: &[Vec<usize>]| place.iter().zip(run).all(|(found, wanted)| found.contains(wanted));
            let Some(at) = places.position(fits) else { return false };
            rest = rest.get(at + run.len()..).unwrap_or_default();
        }
        true
    }
}

fn anchored(pattern: &str) -> (Anchor, &str) {
    match pattern.split_once('/') {
        Some(("~" | "$home" | "${home}", rest)) => (Anchor::Home, rest),
        Some(("", rest)) => (Anchor::Root, rest),
        _ => (Anchor::Anywhere, pattern),
    }
}
