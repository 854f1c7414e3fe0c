//! What a path is to the user: their workspace, scratch space, or one of the places in `data/paths.txt`.

mod patterns;

use std::sync::LazyLock;

use ember_core::Zone;

use self::patterns::Patterns;
use crate::path::is_within;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Plain,
    Access,
    Startup,
    Settings,
    Credential,
    Secrets,
    Automation,
    Scratch,
}

static BUILT_IN: LazyLock<Patterns> = LazyLock::new(|| {
    use Class::*;
    let classes = [Plain, Access, Startup, Settings, Credential, Secrets, Automation, Scratch];
    let named = |name: &str| classes.into_iter().find(|class| format!("{class:?}").eq_ignore_ascii_case(name));
    let lines = crate::entries(include_str!("../../data/paths.txt"));
    let lines = lines.map(|(class, patterns)| (named(class).expect("a class in paths.txt"), patterns));
    Patterns::new(lines.flat_map(|(class, patterns)| patterns.split_whitespace().map(move |it| (class, it))))
});

/// The built-in places, and the user's own.
#[derive(Default)]
pub struct Places {
    extra: Option<Patterns>,
}

impl Places {
    pub fn new(sensitive_paths: &[String]) -> Self {
        let entries = sensitive_paths.iter().map(|pattern| (Class::Credential, pattern.as_str()));
        Self { extra: (!sensitive_paths.is_empty()).then(|| Patterns::new(entries)) }
    }

    /// `path` is normalised. It may hold `*`, and then has the class of anything that it could well stand for.
    pub fn class(&self, path: &str, home: &str) -> Class {
        let own = |extra: &Patterns| {
            let lower = path.to_lowercase();
            extra.classes(&components(&lower), home_depth(&lower, &home.to_lowercase())).next()
        };
        self.extra.as_ref().and_then(own).unwrap_or_else(|| Self::built_in(path, home))
    }

    pub(crate) fn built_in(path: &str, home: &str) -> Class {
        let (lower, home) = (path.to_lowercase(), home.to_lowercase());
        let path = without_private(&lower);
        let (all, home) = (components(path), home_depth(path, without_private(&home)));
        // Packages ship files called `.env` and `test.key`, which are nobody's secrets.
        let own = all.split(|component| *component == "node_modules").next().unwrap_or_default();
        let mut classes = BUILT_IN.classes(own, home);
        let is_about_secrecy = |class: &Class| matches!(class, Class::Plain | Class::Credential | Class::Secrets);
        match classes.next() {
            Some(Class::Plain) => classes.find(|class| !is_about_secrecy(class)).unwrap_or(Class::Plain),
            first => first.unwrap_or(Class::Plain),
        }
    }
}

fn components(path: &str) -> Vec<&str> {
    path.split('/').filter(|component| !component.is_empty()).collect()
}

/// On macOS, `/etc`, `/tmp` and `/var` are links into `/private`.
fn without_private(path: &str) -> &str {
    path.strip_prefix("/private").filter(|rest| rest.starts_with('/')).unwrap_or(path)
}

/// How many components of `path` make up a home directory, anyone's.
pub fn home_depth(path: &str, own_home: &str) -> Option<usize> {
    if own_home.len() > 1 && is_within(path, own_home) {
        return Some(depth(own_home));
    }
    let components: Vec<&str> = path.split('/').skip(1).take(4).collect();
    match components[..] {
        ["home" | "Users" | "users", _, ..] => Some(2),
        ["root", ..] => Some(1),
        // A drive of Windows, as Git Bash and WSL name it.
        [drive, "Users" | "users", _, ..] if drive.len() == 1 => Some(3),
        ["mnt", drive, "Users" | "users", _] if drive.len() == 1 => Some(4),
        _ => None,
    }
}

pub fn depth(path: &str) -> usize {
    path.split('/').filter(|it| !it.is_empty()).count()
}

/// A workspace is never the root or a whole home.
pub fn can_be_workspace(path: &str, home: &str) -> bool {
    depth(path) > home_depth(path, home).unwrap_or(0) && !matches!(path, "/home" | "/Users")
}

/// Whether a file of this name lists a project's packages.
pub fn is_manifest(name: &str) -> bool {
    let dot = name.bytes().rposition(|byte| byte == b'.');
    match dot.map(|dot| (&name[..dot], &name[dot + 1..])) {
        Some((stem, "txt" | "in")) => stem.starts_with("requirements"),
        Some(
            ("package" | "composer", "json")
            | ("pyproject" | "Cargo", "toml")
            | ("build" | "build.gradle", "gradle" | "kts"),
        ) => true,
        Some(parts) => matches!(parts, ("setup", "py") | ("go", "mod") | ("pom", "xml")),
        None => matches!(name, "Pipfile" | "Gemfile"),
    }
}

/// The zone of a path that is not sensitive to the call at hand.
pub fn ordinary(path: &str, class: Class, workspace: Option<&str>) -> Zone {
    match class {
        _ if workspace.is_some_and(|workspace| is_within(path, workspace)) => Zone::WorkspaceLocal,
        Class::Scratch => Zone::Ephemeral,
        _ => Zone::ExternalLocal,
    }
}
