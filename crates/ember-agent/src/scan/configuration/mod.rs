//! Vets all that a client would load, obey or run from a folder.
//!
//! `files` finds the files, and `contents` takes each apart into pieces. `hazards` knows the settings that are unsafe
//! in themselves. Commands and prose are judged by a session, apart from past sessions, which may not have had them.

mod contents;
mod files;
mod hazards;
mod lines;
mod prose;
mod references;
mod servers;
mod workspace;

use std::collections::{BTreeSet, HashSet, VecDeque};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use contents::{Contents, Piece, Subject};
use ember_core::{Mode, Severity};
use ember_wire::{Item, SetUp};
pub use files::{Depth, is_configuration};
use files::{File, Finder, Owner, Role};
use hazards::{Hazard, Hazards};
use servers::Server;
pub use workspace::vet_workspace;

use super::{Located, drain_findings};
use crate::config::Config;
use crate::monitor::session::{Session, Settings, Vantage};
use crate::monitor::{MemoryLedger, Monitor, SessionKey, now_ms};
use crate::record::{Finding, Observer};
use crate::watcher::{Client, Homes, Inventory, read_text};

/// The session that findings about the configuration belong to.
const SESSION_ID: &str = "configuration";
/// Stands for the project in which a command runs, so that a relative path is no path outside it.
const WORKSPACE: &str = "/workspace/project";

pub struct Vetter<'a> {
    pub findings: Vec<Located>,
    /// What could not be read.
    pub problems: BTreeSet<String>,
    /// What was left out on purpose.
    pub skipped: BTreeSet<String>,
    /// A setting gives the API key away, or something that runs unasked has a high finding.
    is_unsafe_to_start: bool,
    settings: Arc<Settings>,
    session: Session,
    /// Where the findings are saved too.
    monitor: Option<&'a Monitor>,
    hazards: Hazards,
    /// With links resolved, so that a file counts once.
    files: HashSet<(PathBuf, Role)>,
    projects: BTreeSet<PathBuf>,
    servers: Vec<Server>,
    /// The command lines of those that have a high finding.
    unsafe_servers: HashSet<String>,
}

impl<'a> Vetter<'a> {
    pub fn new(settings: Arc<Settings>, config: &Config, monitor: Option<&'a Monitor>) -> Self {
        Self {
            findings: Vec::new(),
            problems: BTreeSet::new(),
            skipped: BTreeSet::new(),
            is_unsafe_to_start: false,
            session: fresh_session(&settings),
            settings,
            monitor,
            hazards: Hazards::new(config),
            files: HashSet::new(),
            projects: BTreeSet::new(),
            servers: Vec::new(),
            unsafe_servers: HashSet::new(),
        }
    }

    pub fn file_count(&self) -> u64 {
        self.files.len() as u64
    }

    /// Call it first, so that the user's files are not taken for those of a project around them.
    pub fn add_user(&mut self, homes: &Homes) {
        let mut inventory = Inventory::default();
        Client::ALL.into_iter().for_each(|client| inventory.add_user(homes, client));
        self.add_found(Finder::of_user(homes));
        self.add_inventory(&inventory);
    }

    pub fn add_project(&mut self, project: &Path, depth: Depth) {
        let project = project.canonicalize().unwrap_or_else(|_| project.to_owned());
        self.add_found(Finder::of_project(&project, depth));
        self.projects.insert(project);
    }

    /// The user's installed plugins that apply to `project` alone.
    pub fn add_plugins(&mut self, homes: &Homes, project: &Path) {
        let mut inventory = Inventory::default();
        inventory.add_plugins(homes, Client::Claude, project.canonicalize().ok().as_deref());
        self.add_inventory(&inventory);
    }

    pub fn add_file(&mut self, path: &Path) {
        self.add_found(Finder::of_files([path.to_owned()], Owner::Project));
    }

    fn add_inventory(&mut self, inventory: &Inventory) {
        self.problems.extend(inventory.problems.iter().cloned());
        self.add_found(Finder::of_files(inventory.sources.iter().cloned(), Owner::User));
        for item in inventory.items() {
            if let Item::SetUp(SetUp::Plugin { path, .. }) = &item {
                self.judge_unlocated(path, std::slice::from_ref(&item));
            }
        }
    }

    fn add_found(&mut self, mut found: Finder) {
        self.problems.append(&mut found.problems);
        self.skipped.append(&mut found.skipped);
        // A script is met first through the setting that runs it, if there is one.
        found.files.sort_by_key(|file| file.role != Role::Settings);
        let mut pending = VecDeque::from(found.files);
        while let Some(file) = pending.pop_front() {
            self.vet(&file).into_iter().for_each(|named| pending.push_front(named));
        }
    }

    /// Returns the files that it names.
    fn vet(&mut self, file: &File) -> Vec<File> {
        let Ok(real) = file.path.canonicalize() else { return Vec::new() };
        if !self.files.insert((real.clone(), file.role)) {
            return Vec::new();
        }
        let is_link_to_secrets = file.role == Role::Prose && self.hazards.holds_credentials(&real);
        let (text, contents) = match read_text(&file.path) {
            _ if is_link_to_secrets => (String::new(), Contents::of_hazard(Hazard::LoadsCredentials, file)),
            Ok(text) => (text.clone(), Contents::read(file, text, &self.hazards)),
            Err(error) if error.kind() == ErrorKind::FileTooLarge => {
                (String::new(), Contents::of_hazard(Hazard::TooLarge, file))
            }
            Err(error) => (String::new(), Contents { problem: Some(error.to_string()), ..Contents::default() }),
        };
        let name = file.path.display();
        self.problems.extend(contents.problem.map(|reason| format!("cannot read `{name}`: {reason}")));
        self.skipped.extend(contents.skipped.iter().map(|what| format!("skipped {what}, which `{name}` names")));
        let first = self.findings.len();
        contents.pieces.iter().for_each(|piece| self.judge(file, &text, piece));
        self.findings[first..].sort_by_key(|located| located.line);
        self.servers.extend(contents.servers);
        contents.named
    }

    fn judge(&mut self, file: &File, text: &str, piece: &Piece) {
        let findings = self.present(|session, vantage| match &piece.subject {
            Subject::Part(part) => drop(session.see(vantage, &[Item::SetUp(part.clone())])),
            Subject::Hazard { hazard, severity, shown } => {
                let shown = format!("{}: {shown}", file.path.display());
                session.report_setting(vantage, *severity, hazard.rationale(), &shown);
            }
        });
        for mut finding in findings {
            if finding.severity >= Severity::High {
                self.is_unsafe_to_start |= piece.acts_at_start(file);
                if let Subject::Part(SetUp::Server { command, .. }) = &piece.subject {
                    self.unsafe_servers.insert(command.clone());
                }
            }
            let line = match file.role {
                Role::Script if finding.severity >= Severity::High => {
                    lines::in_script(&self.settings, file, text, &mut finding)
                }
                _ => lines::in_text(text, &piece.trail, &finding),
            };
            self.findings.push(Located { finding, path: file.path.display().to_string(), line });
        }
    }

    /// For what stands in no line of `path`.
    fn judge_unlocated(&mut self, path: &str, items: &[Item]) {
        let findings = self.present(|session, vantage| drop(session.see(vantage, items)));
        self.findings.extend(findings.into_iter().map(|finding| Located { finding, path: path.to_owned(), line: 1 }));
    }

    fn present(&mut self, show: impl Fn(&mut Session, Vantage<'_>)) -> Vec<Finding> {
        let vantage = vantage();
        if let Some(monitor) = self.monitor {
            monitor.with_session(SessionKey::new(SESSION_ID, Observer::Scan), &[], |session| {
                enter_workspace(session);
                show(session, vantage);
            });
        }
        show(&mut self.session, vantage);
        drain_findings(&mut self.session).collect()
    }
}

fn fresh_session(settings: &Arc<Settings>) -> Session {
    let mut session =
        Session::new(SESSION_ID, Arc::clone(settings), Arc::new(MemoryLedger::default())).without_records();
    enter_workspace(&mut session);
    session
}

fn enter_workspace(session: &mut Session) {
    session.see(vantage(), &[Item::Directory(WORKSPACE.to_owned())]);
}

fn vantage() -> Vantage<'static> {
    Vantage { observer: Observer::Scan, mode: Mode::Observe, agent_id: None, timestamp_ms: now_ms() }
}
