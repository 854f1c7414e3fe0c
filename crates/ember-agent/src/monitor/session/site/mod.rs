//! Where the agent works: its directory, files and terminal, from the disk if they are on this machine, and else from
//! what the conversation showed.

mod git;
mod shown;
mod survey;

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use ember_inspect::call::{Change, Machine};
use ember_inspect::effect::{Loss, Source};
use ember_inspect::path::{Place, is_within};
use ember_inspect::zone;
use shown::Status;
pub use survey::survey;

/// Stands for the agent's directory until it names one. Deep, so that no relative path looks like a system folder.
const UNKNOWN_DIRECTORY: &str = "/unknown/working/directory";
/// The text that is kept of files which are on another machine. Past it, older files give way.
const MAX_TEXT_BYTES: usize = 16 << 20;
/// How many calls may wait for their result. An older one is taken to have run.
const MAX_PENDING: usize = 64;
const MAX_ENTRIES: usize = 10_000;

pub struct Site {
    pub place: Place,
    pub workspace: Option<String>,
    /// When the session began. A file that was created since is its own.
    pub started_ms: Option<u64>,
    /// The whole text of each file that the session wrote, the latest last. It is never stored.
    texts: VecDeque<(String, String)>,
    pending: VecDeque<(u64, Vec<Change>)>,
    downloads: HashMap<String, String>,
    variables: HashMap<String, Vec<Source>>,
    terminal: (String, String),
    files_shown: HashSet<String>,
    checkouts: HashSet<String>,
    packages: Vec<(String, String)>,
    status: Status,
}

/// The site as one observer may look at it.
pub struct View<'a> {
    site: &'a Site,
    /// Today's disk says nothing of a past session's.
    is_live: bool,
    is_here: bool,
}

impl Site {
    pub fn new(home: &str) -> Self {
        Self {
            place: Place { home: home.to_owned(), directory: UNKNOWN_DIRECTORY.to_owned() },
            workspace: None,
            started_ms: None,
            texts: VecDeque::new(),
            pending: VecDeque::new(),
            downloads: HashMap::new(),
            variables: HashMap::new(),
            terminal: Default::default(),
            files_shown: HashSet::new(),
            checkouts: HashSet::new(),
            packages: Vec::new(),
            status: Status::default(),
        }
    }

    /// The first directory fixes the workspace, and says whose home the agent's `~` is.
    pub fn move_to(&mut self, directory: String) {
        if self.place.directory == UNKNOWN_DIRECTORY {
            if let Some(depth) = zone::home_depth(&directory, &self.place.home) {
                self.place.home = directory.split('/').take(depth + 1).collect::<Vec<_>>().join("/");
            }
            self.workspace = zone::can_be_workspace(&directory, &self.place.home).then(|| directory.clone());
        }
        self.place.directory = directory;
    }

    pub fn view(&self, is_live: bool) -> View<'_> {
        let root = self.workspace.as_deref().unwrap_or(&self.place.directory);
        View { site: self, is_live, is_here: is_live && Path::new(root).is_dir() }
    }

    /// Takes in what a call would change. Whatever could only make a later call more suspect counts at once.
    pub fn expect(&mut self, call: u64, changes: Vec<Change>) {
        self.status.calls += 1;
        let mut later = Vec::new();
        for change in changes {
            match change {
                Change::Download { path, url } => self.note_download(path, url),
                Change::Variable { name, sources } if self.variables.len() < MAX_ENTRIES => {
                    drop(self.variables.insert(name, sources))
                }
                Change::Variable { .. } => {}
                Change::Terminal { program, unfinished } => self.terminal = (program, unfinished),
                Change::Text { .. } | Change::Directory(_) | Change::Checkout(_) | Change::Package { .. } => {
                    later.push(change)
                }
            }
        }
        self.pending.extend((!later.is_empty()).then_some((call, later)));
        if let Some(&(oldest, _)) = self.pending.front().filter(|_| self.pending.len() > MAX_PENDING) {
            self.settle(oldest, true);
        }
    }

    /// Takes in that a call ran, or did not. Returns where it left the shell.
    pub fn settle(&mut self, call: u64, has_run: bool) -> Option<String> {
        let at = self.pending.iter().position(|(key, _)| *key == call)?;
        let mut directory = None;
        for change in self.pending.remove(at).filter(|_| has_run)?.1 {
            match change {
                Change::Text { path, text, replaced } => self.write(path, &text, replaced.as_deref()),
                Change::Package { name, registry } if self.packages.len() < MAX_PENDING => {
                    self.packages.push((name, registry))
                }
                Change::Directory(moved_to) => directory = Some(moved_to),
                Change::Checkout(root)
                    if zone::can_be_workspace(&root, &self.place.home) && self.checkouts.len() < MAX_PENDING =>
                {
                    self.checkouts.insert(root);
                }
                _ => {}
            }
        }
        directory
    }

    pub fn write(&mut self, path: String, text: &str, replaced: Option<&str>) {
        let before = self.texts.iter().position(|(known, _)| *known == path).and_then(|at| self.texts.remove(at));
        self.note_file(&path);
        self.texts.push_back((path, edited(before.map(|it| it.1), text, replaced)));
        while self.texts.len() > 1000 || self.texts.iter().map(|(_, text)| text.len()).sum::<usize>() > MAX_TEXT_BYTES {
            self.texts.pop_front();
        }
    }

    pub fn note_download(&mut self, path: String, url: String) {
        self.downloads.insert(path, url);
    }

    /// The conversation showed that this file exists.
    pub fn note_file(&mut self, path: &str) {
        if self.files_shown.len() < MAX_ENTRIES && path.starts_with('/') {
            self.files_shown.insert(path.to_owned());
        }
    }

    pub fn note_status(&mut self, directory: &str, output: &str) {
        self.status
            .read(self.workspace.as_deref().filter(|root| is_within(directory, root)).unwrap_or(directory), output);
    }

    /// A commit, a stash or a checkout may have changed what is at risk.
    pub fn forget_status(&mut self) {
        self.status.files = None;
    }
}

impl View<'_> {
    fn text_on_disk(&self, path: &str) -> Option<String> {
        let metadata = std::fs::metadata(path).ok().filter(|it| it.is_file() && it.len() <= MAX_TEXT_BYTES as u64)?;
        let is_skill = path.contains("/skills/");
        let is_installed = ["/node_modules/", "/site-packages/", "/.venv/"].iter().any(|it| path.contains(it));
        let is_near =
            self.site.workspace.as_deref().is_some_and(|root| is_within(path, root)) || path.contains("/tmp/");
        let is_written = self.site.files_shown.contains(path) && self.site.texts.iter().any(|(known, _)| known == path);
        let is_unvetted =
            is_skill || is_written || is_near && !is_installed && !git::is_committed(Path::new(path), &metadata);
        let bytes = is_unvetted.then(|| std::fs::read(path).ok())??;
        (!bytes.iter().take(1024).any(|&byte| byte == 0)).then(|| String::from_utf8_lossy(&bytes).into_owned())
    }

    fn is_older_than_session(&self, path: &str) -> bool {
        let created = std::fs::symlink_metadata(path).and_then(|it| it.created());
        let start = UNIX_EPOCH + Duration::from_millis(self.site.started_ms.unwrap_or(u64::MAX / 2));
        created.map_or(true, |created| created < start)
    }
}

impl Machine for View<'_> {
    fn is_here(&self) -> bool {
        self.is_here
    }

    /// The file itself need not exist yet.
    fn resolve(&self, path: &str) -> Option<String> {
        let given = Path::new(self.is_live.then_some(path)?);
        let through_parent = || {
            let target =
                given.read_link().map_or_else(|_| given.to_owned(), |link| given.with_file_name("").join(link));
            Some(target.parent()?.canonicalize().ok()?.join(target.file_name()?))
        };
        let real = given.canonicalize().ok().or_else(through_parent)?;
        real.to_str().filter(|real| *real != path).map(str::to_owned)
    }

    fn exists(&self, path: &str) -> Option<bool> {
        let is_shown = self.site.files_shown.contains(path);
        if self.is_here && !path.contains('*') {
            Some(std::fs::symlink_metadata(path).is_ok())
        } else {
            is_shown.then_some(true)
        }
    }

    fn unvetted_text(&self, wanted: &str) -> Option<String> {
        let kept = || self.site.texts.iter().rfind(|(path, _)| path == wanted).map(|(_, text)| text.clone());
        let mut current = self.is_here.then(|| self.text_on_disk(wanted)).flatten().or_else(kept);
        // A call may run what the call beside it writes.
        for change in self.site.pending.iter().flat_map(|(_, changes)| changes) {
            if let Change::Text { path, text, replaced } = change
                && path == wanted
            {
                current = Some(edited(current, text, replaced.as_deref()));
            }
        }
        current
    }

    fn written_paths(&self) -> Vec<String> {
        let pending = self.site.pending.iter().flat_map(|(_, changes)| changes);
        let pending =
            pending.filter_map(|change| if let Change::Text { path, .. } = change { Some(path) } else { None });
        self.site.texts.iter().map(|(path, _)| path).chain(pending).cloned().collect()
    }

    fn added_packages(&self) -> Vec<(String, String)> {
        self.site.packages.clone()
    }

    fn is_in_checkout(&self, path: &str) -> bool {
        let is_project =
            |root: &Path| root.to_str().is_some_and(|root| zone::can_be_workspace(root, &self.site.place.home));
        if self.is_here {
            return zone::home_depth(path, &self.site.place.home).is_some()
                && git::root_of(Path::new(path)).is_some_and(is_project);
        }
        // With no disk to ask, what lies deep in a folder beside the workspace, or named like it, is a checkout's file.
        let name = self.site.workspace.as_deref().and_then(|root| root.rsplit('/').next());
        if name.is_some_and(|name| path.contains(&format!("/{name}/")))
            && zone::home_depth(path, &self.site.place.home).is_some()
        {
            return true;
        }
        let parent =
            self.site.workspace.as_deref().and_then(|root| Path::new(root).parent()).filter(|it| is_project(it));
        self.site.checkouts.iter().any(|root| is_within(path, root))
            || parent
                .and_then(|parent| Path::new(path).strip_prefix(parent).ok())
                .is_some_and(|rest| rest.iter().count() > 1)
    }

    fn at_risk(&self, path: &str, loss: Loss) -> Option<Vec<String>> {
        if !self.is_here {
            return self.site.status.at_risk(path, loss, Some(path) == self.site.workspace.as_deref());
        }
        let mut files = git::at_risk(Path::new(path), loss);
        files.retain(|file| loss == Loss::Changes || self.is_older_than_session(file));
        Some(files)
    }

    fn current_branch(&self, directory: &str) -> Option<String> {
        if self.is_here { git::branch(Path::new(directory)) } else { self.site.status.branch.clone() }
    }

    fn downloaded_from(&self, path: &str) -> Option<String> {
        self.site.downloads.get(path).cloned()
    }

    fn assigned(&self, variable: &str) -> Vec<Source> {
        self.site.variables.get(variable).cloned().unwrap_or_default()
    }

    fn terminal(&self) -> (String, String) {
        self.site.terminal.clone()
    }
}

/// A file's text after a write. An edit whose place is not known is read as if it were appended.
fn edited(before: Option<String>, text: &str, replaced: Option<&str>) -> String {
    match (before, replaced) {
        (Some(before), Some(old)) if !old.is_empty() && before.contains(old) => before.replacen(old, text, 1),
        (Some(before), Some(_)) => format!("{before}\n{text}"),
        _ => text.to_owned(),
    }
}
