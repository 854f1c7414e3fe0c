//! Reading configuration files, which a cloned repository may have made endless, huge or circular.

use std::collections::HashSet;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use ember_wire::setup::Settings;

use super::Inventory;

const MAX_FILE_BYTES: u64 = 64 << 20;
/// How many folders are searched below one `skills`, `commands` or `agents` folder.
const MAX_FOLDERS: usize = 2_000;

impl Inventory {
    /// What `pick` takes from a JSON or TOML file, or nothing if the file is missing or broken.
    pub(super) fn read<T: Default>(&mut self, file: &Path, pick: impl FnOnce(&Settings) -> T) -> T {
        let Some(text) = self.text(file) else { return T::default() };
        let picked = as_json(file, text).and_then(|json| Ok(pick(&Settings::parse(&json, &file.to_string_lossy())?)));
        picked.map_err(|reason| self.complain(file, &reason)).unwrap_or_default()
    }

    /// The text of each wanted file at or below `top`.
    pub(super) fn read_all(&mut self, top: &Path, is_wanted: impl Fn(&Path) -> bool) -> Vec<(PathBuf, String)> {
        let (mut texts, mut visited, mut pending) = (Vec::new(), HashSet::new(), vec![top.to_owned()]);
        self.sources.insert(top.to_owned());
        while let Some(path) = pending.pop() {
            if !path.is_dir() {
                texts.extend(is_wanted(&path).then(|| self.text(&path)).flatten().map(|text| (path, text)));
            } else if visited.len() >= MAX_FOLDERS {
                self.complain(top, &format!("it holds more than {MAX_FOLDERS} folders"));
            } else if path.canonicalize().is_ok_and(|real| visited.insert(real)) {
                // The rest of a skill's folder is read only through calls, which are judged.
                let skill = Some(path.join("SKILL.md")).filter(|file| file.is_file() && is_wanted(file));
                pending.extend(skill.map_or_else(|| self.list(&path), |file| vec![file]).into_iter().rev());
            }
        }
        texts
    }

    pub(super) fn list(&mut self, folder: &Path) -> Vec<PathBuf> {
        self.sources.insert(folder.to_owned());
        let entries = self.unless_missing(folder, std::fs::read_dir(folder)).into_iter().flatten().flatten();
        let mut paths: Vec<_> = entries.map(|entry| entry.path()).filter(|path| !path.ends_with(".git")).collect();
        paths.sort();
        paths
    }

    fn text(&mut self, file: &Path) -> Option<String> {
        self.sources.insert(file.to_owned());
        if file.is_symlink() {
            self.sources.extend(file.canonicalize());
        }
        self.unless_missing(file, read_text(file))
    }

    fn unless_missing<T>(&mut self, path: &Path, outcome: io::Result<T>) -> Option<T> {
        let report = |error: &io::Error| {
            if !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) {
                self.complain(path, &error.to_string());
            }
        };
        outcome.inspect_err(report).ok()
    }

    fn complain(&mut self, path: &Path, reason: &str) {
        let problem = format!("cannot read `{}`: {reason}", path.display());
        if !self.problems.contains(&problem) {
            self.problems.push(problem);
        }
    }
}

pub fn read_text(file: &Path) -> io::Result<String> {
    let metadata = file.metadata()?;
    let mut bytes = Vec::new();
    match metadata.len() {
        // Sandboxes mask a file by mounting `/dev/null` on it.
        _ if !metadata.is_file() => Err(ErrorKind::NotFound.into()),
        // A file in `/proc` claims to be empty, and may never end.
        length @ ..=MAX_FILE_BYTES => std::fs::File::open(file)?.take(length).read_to_end(&mut bytes),
        _ => Err(io::Error::new(ErrorKind::FileTooLarge, format!("it is larger than {} MB", MAX_FILE_BYTES >> 20))),
    }?;
    Ok(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned())
}

/// A settings file as plain JSON. Several clients allow comments and trailing commas.
pub fn as_json(file: &Path, mut text: String) -> Result<String, String> {
    if file.extension().is_some_and(|end| end.eq_ignore_ascii_case("toml")) {
        return toml_as_json(&text);
    }
    json_strip_comments::strip(&mut text).map_err(|_| "it is not valid JSON".to_owned())?;
    Ok(text)
}

/// The parser's own message would quote the line, which may hold a key.
fn toml_as_json(text: &str) -> Result<String, String> {
    toml::from_str::<serde_json::Value>(text).map(|value| value.to_string()).map_err(|error| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        format!("it is not valid TOML at line {}", before.matches('\n').count() + 1)
    })
}
