//! Lexical path normalisation.

use std::borrow::Cow;

/// Where a call runs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place {
    pub home: String,
    pub directory: String,
}

/// Other names for the root directory.
const ROOTS: [&[&str]; 3] = [&["system", "volumes", "data"], &["proc", "self", "root"], &["proc", "1", "root"]];

impl Place {
    /// The absolute path that `path` names, with `~`, `$HOME`, `.` and `..` resolved. `C:\a` becomes `/c/a`.
    pub fn normalise(&self, path: &str) -> String {
        let path = from_drive(path.strip_prefix("file://").unwrap_or(path));
        let (first, rest) = path.split_once('/').unwrap_or((&path, ""));
        let (base, rest) = match first {
            "" if path.starts_with('/') => (String::new(), rest),
            "~" | "$HOME" | "${HOME}" | "%USERPROFILE%" => (self.home.clone(), rest),
            "~+" => (self.directory.clone(), rest),
            _ if let Some(user) = first.strip_prefix('~') => (self.home_of(user), rest),
            _ => (self.directory.clone(), &*path),
        };
        let mut parts = Vec::new();
        for part in base.split('/').chain(rest.split('/')) {
            match part {
                "" | "." => {}
                ".." => drop(parts.pop()),
                _ => parts.push(part),
            }
            if is_root(&parts) {
                parts.clear();
            }
        }
        format!("/{}", parts.join("/"))
    }

    fn home_of(&self, user: &str) -> String {
        match user {
            _ if self.home.rsplit('/').next() == Some(user) => self.home.clone(),
            "root" => "/root".to_owned(),
            _ => format!("/home/{user}"),
        }
    }
}

fn is_root(parts: &[&str]) -> bool {
    let is_alias = |root: &&[&str]| root.iter().zip(parts).all(|(name, part)| name.eq_ignore_ascii_case(part));
    ROOTS.iter().filter(|root| root.len() == parts.len()).any(is_alias)
}

/// Whether a path starts as `C:\a` and `C:/a` do.
pub fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [_, b':', b'/' | b'\\', ..])
}

fn from_drive(path: &str) -> Cow<'_, str> {
    match path.as_bytes() {
        [drive, b':', b'/' | b'\\', ..] if drive.is_ascii_alphabetic() => {
            format!("/{}{}", char::from(drive.to_ascii_lowercase()), path[2..].replace('\\', "/")).into()
        }
        _ => path.into(),
    }
}

/// `path` and each folder above it, the nearest first. The root is the empty string.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |it| it.rsplit_once('/').map(|(folder, _)| folder))
}

/// Whether `path` is `directory` or lies under it. Both are normalised.
pub fn is_within(path: &str, directory: &str) -> bool {
    path.strip_prefix(directory.trim_end_matches('/')).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
