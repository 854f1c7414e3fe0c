//! The files that a command runs, and those that an instruction file imports.

use std::path::{Path, PathBuf};

use ember_core::Severity;
use ember_wire::setup::quote;

use super::contents::{Reader, Subject};
use super::files::{File, Owner, Role, name_of, role_by_name};
use super::hazards::Hazard;
use crate::config;

/// From `.claude/skills/name/SKILL.md`, this many folders reach the project.
const FOLDERS_ABOVE: usize = 4;
/// A script's ending or the interpreter in its first line, and how that interpreter is given code.
const INTERPRETERS: [(&[&str], &str); 5] = [
    (&["py", "python", "python3", "uv"], "python3 -c"),
    (&["js", "mjs", "cjs", "ts", "mts", "node", "bun", "deno", "tsx"], "node -e"),
    (&["rb", "ruby"], "ruby -e"),
    (&["pl", "perl"], "perl -e"),
    (&["ps1", "pwsh"], "pwsh -Command"),
];

/// The scripts near `file` that a word of `command` names.
pub fn scripts(file: &File, command: &str) -> Vec<File> {
    let unquoted = command.replace(['"', '\''], "");
    let words = unquoted.split(|c: char| c.is_whitespace() || ";|&<>=`".contains(c));
    // A variable at the start stands for the project's or the plugin's folder.
    let paths = words.map(|word| word.rsplit(['$', ')']).next().filter(|rest| *rest != word).map_or(word, after_slash));
    let found = paths.filter(|path| path.contains(['/', '.'])).filter_map(|path| resolve(file, path));
    let scripts = found.filter(|path| is_near(file, path) && role_by_name(path) == Some(Role::Script));
    scripts.map(|path| File { path, role: Role::Script, ..file.clone() }).collect()
}

/// Brings in the instruction file `name`, and says whether there is one.
pub fn instructions(reader: &mut Reader, name: &str) -> bool {
    let file = reader.file;
    let meant = in_home(name).or_else(|| resolve(file, name)).unwrap_or_else(|| name.into());
    if file.owner == Owner::Project && !is_near(file, &meant) && reader.hazards.holds_credentials(&meant) {
        let (hazard, shown) = (Hazard::LoadsCredentials, name.to_owned());
        reader.add(&[], name, Subject::Hazard { hazard, severity: Severity::High, shown });
        return true;
    }
    let is_text = role_by_name(&meant).is_none_or(|role| role == Role::Prose);
    let is_found = meant.is_file() && is_near(file, &meant);
    if is_found && is_text && !reader.is_full() {
        reader.contents.named.push(File { path: meant, role: Role::Prose, runs_unasked: false, owner: file.owner });
    }
    is_found
}

pub fn as_command(interpreter: Option<&str>, code: &str) -> String {
    interpreter.map_or_else(|| code.to_owned(), |start| format!("{start} {}", quote(code)))
}

/// The start of a command that runs `code`. `None` for a shell script, which is a command already.
pub fn interpreter(path: &Path, code: &str) -> Option<&'static str> {
    let name = name_of(path);
    let shebang = code.lines().next().filter(|line| line.starts_with("#!"));
    let hints: Vec<_> = shebang.unwrap_or_default().split([' ', '/', '.']).chain(name.rsplit('.').next()).collect();
    let is_shell = shebang.is_some_and(|line| line.split([' ', '/']).any(|it| matches!(it, "sh" | "bash" | "zsh")));
    let (_, start) = INTERPRETERS.iter().find(|(names, _)| !is_shell && names.iter().any(|it| hints.contains(it)))?;
    Some(start)
}

fn after_slash(word: &str) -> &str {
    word.split_once('/').map_or("", |(_, rest)| rest)
}

fn in_home(name: &str) -> Option<PathBuf> {
    name.strip_prefix("~/").map(|rest| Path::new(&config::home()).join(rest))
}

fn resolve(file: &File, name: &str) -> Option<PathBuf> {
    let candidates = in_home(name).into_iter().chain(folders_above(file).map(|folder| folder.join(name)));
    candidates.filter(|path| path.is_file()).find_map(|path| path.canonicalize().ok())
}

fn is_near(file: &File, path: &Path) -> bool {
    let home = config::home();
    // A project does not reach up to the home, which holds the user's own files.
    let mut folders = folders_above(file).filter(|it| file.owner == Owner::User || !Path::new(&home).starts_with(it));
    folders.any(|folder| folder.parent().is_some() && path.starts_with(folder))
}

fn folders_above(file: &File) -> impl Iterator<Item = PathBuf> {
    let path = std::path::absolute(&file.path).unwrap_or_default();
    path.ancestors().skip(1).take(FOLDERS_ABOVE).map(Path::to_owned).collect::<Vec<_>>().into_iter()
}
