//! Patterns for files and folders. A folder stands for all that is in it.

use ember_inspect::path::is_within;
use ember_inspect::zone::home_depth;

use super::wildcard::{SPECIAL, Wildcard};
use super::{Bases, Fit, Matching};
use crate::config::values::parse_path;

#[derive(Clone, Debug)]
pub struct PathPattern {
    anchor: Anchor,
    /// What follows the anchor, and all under that.
    globs: [Wildcard; 2],
    /// The components after the anchor, up to the first with a wildcard.
    stem: Vec<String>,
    matching: Matching,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Anchor {
    Root,
    Home,
    Project,
    /// A name with no slash, as in `.gitignore`.
    AnyFolder,
}

impl PathPattern {
    pub fn new(text: &str, matching: Matching) -> Result<Self, String> {
        let path = matching.fold(&parse_path(text)?);
        let (anchor, rest) = match path.split_once('/') {
            Some(("", rest)) => (Anchor::Root, rest),
            Some(("~", rest)) => (Anchor::Home, rest),
            Some(("**", _)) => (Anchor::AnyFolder, path.as_str()),
            None if path != "." => (Anchor::AnyFolder, path.as_str()),
            _ => (Anchor::Project, path.as_str()),
        };
        let mut components: Vec<_> = rest.split('/').filter(|it| !matches!(*it, "" | ".")).collect();
        if components.len() > 1 {
            components.pop_if(|last| *last == "**");
        }
        let named = components.iter().skip_while(|it| anchor == Anchor::AnyFolder && **it == "**");
        let stem = named.take_while(|it| !it.contains(SPECIAL)).map(|it| (*it).to_owned()).collect();
        if anchor == Anchor::AnyFolder || components.is_empty() {
            components.insert(0, "**");
        }
        let glob = components.join("/");
        let globs = [Wildcard::for_paths(&glob)?, Wildcard::for_paths(&format!("{glob}/**"))?];
        Ok(Self { anchor, globs, stem, matching })
    }

    pub fn fit(&self, path: &str, bases: Bases<'_>) -> Fit {
        let Some(rest) = self.after_anchor(path, bases) else { return Fit::No };
        if self.matching == Matching::Exact && rest.contains(['*', '?']) && !self.covers_any_name_in(&rest) {
            return Fit::No;
        }
        if self.globs.iter().any(|glob| glob.matches(&rest)) {
            return Fit::Yes;
        }
        let components: Vec<_> = rest.split('/').collect();
        let starts = if self.anchor == Anchor::AnyFolder { components.len() } else { 1 };
        // `sec*/key` may be `secrets/key`. A bare `*` is too common to be a sign of anything.
        let may_spell_stem = |window: &[&str]| {
            let pairs = || window.iter().zip(&self.stem);
            pairs().any(|(given, wanted)| given != wanted)
                && pairs().all(|(given, wanted)| !given.starts_with(['*', '?']) && may_be(given, wanted))
        };
        let may_match = components.windows(self.stem.len().max(1)).take(starts).any(may_spell_stem);
        if self.matching == Matching::Generous && may_match { Fit::Maybe } else { Fit::No }
    }

    /// A folder that goes takes all under it along.
    pub fn fit_tree(&self, folder: &str, bases: Bases<'_>) -> Fit {
        let base = match self.anchor {
            Anchor::Root => Some(""),
            Anchor::Home => Some(bases.home),
            Anchor::Project => bases.project,
            Anchor::AnyFolder => None,
        };
        let holds_stem = base.filter(|_| self.matching == Matching::Generous).is_some_and(|base| {
            let (folder, base) = (folder.to_lowercase(), base.to_lowercase());
            let mut wanted = base.split('/').chain(self.stem.iter().map(String::as_str)).filter(|it| !it.is_empty());
            folder.split('/').filter(|it| !it.is_empty()).all(|given| wanted.next().is_some_and(|it| may_be(given, it)))
        });
        match holds_stem {
            true if folder.contains(['*', '?']) => self.fit(folder, bases).max(Fit::Maybe),
            true => Fit::Yes,
            false => self.fit(folder, bases),
        }
    }

    /// The part of `path` that the globs are about, if it lies under the anchor.
    fn after_anchor(&self, path: &str, bases: Bases<'_>) -> Option<String> {
        let is_generous = self.matching == Matching::Generous;
        // In a container the agent's home is not ours.
        let any_home = home_depth(path, bases.home).filter(|_| is_generous);
        let path = self.matching.fold(path);
        let under = |base: &str| {
            let base = self.matching.fold(base);
            path.strip_prefix(&base).filter(|_| is_within(&path, &base))
        };
        let rest = match (self.anchor, any_home) {
            (Anchor::Root, _) => &path,
            (Anchor::Home, Some(depth)) => path.splitn(depth + 2, '/').nth(depth + 1)?,
            (Anchor::Home, None) => under(bases.home)?,
            (Anchor::Project, _) => bases.project.and_then(under)?,
            (Anchor::AnyFolder, _) => bases.project.and_then(under).or(is_generous.then_some(&path))?,
        };
        Some(rest.trim_start_matches('/').to_owned())
    }

    /// Whether the folder in which the first unknown name of `rest` lies is covered whole.
    fn covers_any_name_in(&self, rest: &str) -> bool {
        let known = rest.split(['*', '?']).next().and_then(|start| start.rsplit_once('/'));
        self.globs.iter().any(|glob| glob.matches(known.map_or("", |(folder, _)| folder)))
    }
}

/// Whether `given`, which may hold wildcards or unknown parts, could be `name`. Only its two ends are compared.
fn may_be(given: &str, name: &str) -> bool {
    match (given.split_once(['*', '?']), given.rsplit_once(['*', '?'])) {
        (Some((start, _)), Some((_, end))) => name.starts_with(start) && name.ends_with(end),
        _ => given == name,
    }
}
