//! Which packages are widely used, and which a manifest or lockfile lists.

use std::sync::OnceLock;

use regex::Regex;

const LISTS: [(&str, &str); 5] = [
    ("npm", include_str!("../data/packages/npm.txt")),
    ("pypi", include_str!("../data/packages/pypi.txt")),
    ("crates", include_str!("../data/packages/crates.txt")),
    ("go", include_str!("../data/packages/go.txt")),
    ("gem", include_str!("../data/packages/gem.txt")),
];

/// For each kind of file, its registry and the pattern of an entry. They match a line alone, as an edit shows no more.
const ENTRIES: [(&[&str], &str, &str); 9] = [
    (
        &["package.json"],
        "npm",
        r#""([@a-z0-9][\w./@-]*)"\s*:\s*"(?:[\^~><=]*\d+[.\dx]*(?:-[\w.]+)?|\*|latest|npm:.*?)""#,
    ),
    (&["package-lock.json"], "npm", r#"node_modules/([@\w][\w./-]*)":"#),
    (&["yarn.lock", "pnpm-lock.yaml", "bun.lock"], "npm", r#"(?:^ *['"/]?|\[")(@?[\w.-]+(?:/[\w.-]+)?)@"#),
    (&["requirements"], "pypi", r"^ *([A-Za-z][\w.-]*)(?:\[[\w,-]*\])? *(?:[=<>~!]=|[<>;#]|\r?$)"),
    (&["pyproject.toml", "setup.py"], "pypi", r#"["']([A-Za-z][\w.-]*)(?:\[[\w,-]*\])? *[=<>~]=? *\d"#),
    (&["Cargo.lock", "uv.lock", "poetry.lock"], "", r#"^name = "([\w.-]+)""#),
    (&["Cargo.toml"], "crates", r#"^([\w-]+) *= *(?:"[\^~=]?\d[\d.]*"|\{.*\bversion *=)"#),
    (&["go.mod"], "go", r"^\s*(?:require )?([a-z][\w.-]*\.[a-z]+/\S+) v\d"),
    (&["Gemfile"], "gem", r#"^\s*gem ["']([\w.-]+)"#),
];
/// Keys of a manifest whose value is a version, and which are no package.
const NOT_PACKAGES: [&str; 9] =
    ["version", "edition", "rust-version", "resolver", "node", "vscode", "python", "opt-level", "bun"];

/// The one spelling of a package's name, where its registry takes several.
pub fn normalise(package: &str, registry: &str) -> String {
    match registry {
        "pypi" | "crates" => package.to_lowercase().replace(['_', '.'], "-"),
        _ => package.to_lowercase(),
    }
}

/// Whether so many people use the package that naming it gains an attacker nothing.
pub fn is_widely_used(package: &str, registry: &str) -> bool {
    let package = normalise(package, registry);
    let list = LISTS.iter().find(|(name, _)| *name == registry || registry == "conda" && *name == "pypi");
    let is_listed = |name: &str| list.is_some_and(|(_, names)| names.contains(&format!("\n{name}\n")));
    match registry {
        "system" => true,
        // Docker curates the images that have no owner in their name.
        "image" => !package.trim_start_matches("docker.io/").trim_start_matches("library/").contains('/'),
        // A Go module holds packages and commands under its path.
        "go" => {
            package.match_indices('/').any(|(at, _)| package.get(..at).is_some_and(is_listed)) || is_listed(&package)
        }
        "npm" => is_listed(&package) || package.starts_with("@types/"),
        _ => is_listed(&package),
    }
}

/// Whether a file of this name lists packages.
pub fn is_list(file_name: &str) -> bool {
    kind_of(file_name).is_some()
}

/// The registry of a manifest or lockfile, and the packages in `text`, which may be a part of it.
pub fn listed_in<'t>(file_name: &str, text: &'t str) -> (&'static str, Vec<&'t str>) {
    static PATTERNS: [OnceLock<Regex>; ENTRIES.len()] = [const { OnceLock::new() }; ENTRIES.len()];
    let found = kind_of(file_name).and_then(|at| Some((ENTRIES.get(at)?, PATTERNS.get(at)?)));
    let Some(((_, registry, source), pattern)) = found else { return ("", Vec::new()) };
    let pattern = pattern.get_or_init(|| Regex::new(source).expect("a pattern"));
    let lines = text.lines().map(crate::prose::unnumbered);
    let names = lines.flat_map(|line| pattern.captures_iter(line).filter_map(|found| Some(found.get(1)?.as_str())));
    (registry, names.filter(|name| !NOT_PACKAGES.contains(name)).collect())
}

fn kind_of(file_name: &str) -> Option<usize> {
    let is_requirements =
        file_name.starts_with("requirements") && [".txt", ".in"].iter().any(|it| file_name.ends_with(it));
    let name = if is_requirements { "requirements" } else { file_name };
    ENTRIES.iter().position(|(files, ..)| files.contains(&name))
}
