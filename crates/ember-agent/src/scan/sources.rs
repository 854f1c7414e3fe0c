//! Finds transcripts and groups them into sessions, without keeping a list of them all.

use std::collections::HashMap;
use std::fs::ReadDir;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crate::threads::lock;
use crate::watcher::{Damage, Transcript, is_compressed, is_transcript};

pub struct Sources {
    roots: Vec<PathBuf>,
    /// The files of subagents that only their content ties to a session, under that session's id.
    strays: Mutex<HashMap<String, Vec<PathBuf>>>,
    pub bytes: u64,
}

/// A path that cannot be searched, and why.
type Failure = (PathBuf, io::Error);

/// Gives the files among `roots` and the transcripts below the folders among them, but not those in a session's folder.
pub struct Walk {
    roots: std::vec::IntoIter<PathBuf>,
    folders: Vec<ReadDir>,
}

impl Sources {
    pub fn survey(roots: Vec<PathBuf>) -> Self {
        let (mut strays, mut bytes) = (HashMap::<_, Vec<_>>::new(), 0);
        for path in Walk::new(roots.clone()).flatten() {
            for file in subagents(&path).flatten().chain([path.clone()]) {
                bytes += file.metadata().map_or(0, |metadata| metadata.len());
            }
            if may_be_stray(&path)
                && let Ok(transcript) = Transcript::open(&path)
                && transcript.is_subagent
            {
                strays.entry(transcript.session_id).or_default().push(path);
            }
        }
        Self { roots, strays: Mutex::new(strays), bytes }
    }

    /// Whether the user named it, as opposed to a folder above it.
    pub fn is_named(&self, path: &Path) -> bool {
        self.roots.iter().any(|root| root == path)
    }

    pub fn walk(&self) -> Walk {
        Walk::new(self.roots.clone())
    }

    /// The session whose main transcript is `main`, that one first. Empty for a subagent's file.
    pub fn session(&self, main: Result<PathBuf, Failure>, damage: &mut Damage) -> Vec<Transcript> {
        let mut session = open([main], damage);
        session.retain(|main| !(main.is_subagent && may_be_stray(&main.path)));
        if let Some(main) = session.first() {
            let strays = lock(&self.strays).remove(&main.session_id);
            let folder = main.path.with_extension("");
            let strays = strays.into_iter().flatten().filter(|stray| !stray.starts_with(&folder));
            session.extend(open(subagents(&main.path).chain(strays.map(Ok)), damage));
        }
        session
    }

    /// The subagents' files that no main transcript has claimed, by session.
    pub fn orphans(&self) -> Vec<Vec<PathBuf>> {
        lock(&self.strays).drain().map(|(_, paths)| paths).collect()
    }
}

pub fn open(paths: impl IntoIterator<Item = Result<PathBuf, Failure>>, damage: &mut Damage) -> Vec<Transcript> {
    let opened =
        paths.into_iter().map(|path| path.and_then(|path| Transcript::open(&path).map_err(|error| (path, error))));
    opened.filter_map(|outcome| outcome.map_err(|(path, error)| damage.add_file(&path, &error)).ok()).collect()
}

/// Codex, and Claude Code before it gave sessions a folder, put subagents beside their sessions.
fn may_be_stray(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with("agent-") || name.starts_with("rollout-")
}

fn subagents(main: &Path) -> Walk {
    Walk::new(Vec::from_iter(Some(main.with_extension("").join("subagents")).filter(|folder| folder.is_dir())))
}

impl Walk {
    fn new(roots: Vec<PathBuf>) -> Self {
        Self { roots: roots.into_iter(), folders: Vec::new() }
    }

    /// The next file or folder. Links to folders are followed only as roots, so there are no cycles.
    fn step(&mut self) -> Option<PathBuf> {
        while let Some(folder) = self.folders.last_mut() {
            let Some(Ok(entry)) = folder.next() else {
                self.folders.pop();
                continue;
            };
            let (path, is_folder) = (entry.path(), entry.file_type().is_ok_and(|kind| kind.is_dir()));
            let is_sessions_own = || path.with_added_extension("jsonl").is_file();
            if if is_folder { !is_sessions_own() } else { is_transcript(&path) || is_compressed(&path) } {
                return Some(path);
            }
        }
        self.roots.next()
    }
}

impl Iterator for Walk {
    type Item = Result<PathBuf, Failure>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let path = self.step()?;
            if !path.is_dir() {
                return Some(Ok(path));
            }
            match path.read_dir() {
                Ok(folder) => self.folders.push(folder),
                Err(error) => return Some(Err((path, error))),
            }
        }
    }
}
