//! Puts a workspace's policy together from the files at and above it, and again when one of them changes.

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::{Author, Policy, RuleSet};
use crate::config::own_rule::OwnRule;
use crate::config::project::{self, FILE_NAME};
use crate::config::trust::{self, Project};
use crate::problems::Problems;
use crate::store::DataDir;
use crate::store::approvals::projects;
use crate::store::files::Stamp;
use crate::threads::lock;

const MAX_CACHED_WORKSPACES: usize = 256;
const RECORDS_TOPIC: &str = "projects";

pub struct Finder {
    data_dir: DataDir,
    /// `None` in a command that writes nothing and soon ends, and so reads each file once.
    problems: Option<Arc<Problems>>,
    cache: Mutex<HashMap<String, Arc<Found>>>,
}

struct Found {
    policy: Arc<Policy>,
    sources: Sources,
}

/// Each file is stamped before it is read, so that no edit falls between the two.
#[derive(Default)]
struct Sources(Vec<(PathBuf, Option<Stamp>)>);

impl Finder {
    pub fn new(data_dir: &DataDir, problems: Option<Arc<Problems>>) -> Self {
        Self { data_dir: data_dir.clone(), problems, cache: Mutex::default() }
    }

    pub fn policy_of(&self, workspace: &str, everywhere: &Policy) -> Arc<Policy> {
        let cached = lock(&self.cache).get(workspace).cloned();
        if let Some(found) = cached.filter(|found| self.problems.is_none() || found.sources.are_unchanged()) {
            return Arc::clone(&found.policy);
        }
        let found = Arc::new(self.find(Path::new(workspace), everywhere.clone()));
        let mut cache = lock(&self.cache);
        if cache.len() >= MAX_CACHED_WORKSPACES {
            cache.clear();
        }
        cache.insert(workspace.to_owned(), Arc::clone(&found));
        Arc::clone(&found.policy)
    }

    fn find(&self, workspace: &Path, mut policy: Policy) -> Found {
        let (workspace, home) = (projects::real_folder(workspace), policy.home.clone());
        policy.workspace = workspace.to_str().map(str::to_owned);
        let mut sources = Sources::default();
        sources.add(projects::path(&self.data_dir));
        let records = projects::load(&self.data_dir);
        let damage = records.as_ref().err().map(|error| format!("{error:#}; delete it, then trust and approve again"));
        self.report(RECORDS_TOPIC, damage.as_deref());
        policy.notes.extend(damage);
        let records = records.unwrap_or_default();
        for folder in trust::folders(&workspace, &home) {
            sources.add(folder.join(FILE_NAME));
            let project = Project::load(folder, &records);
            project.record.runbooks.keys().for_each(|runbook| sources.add(runbook.clone()));
            self.take_note(&project, &mut policy.notes);
            add_project(&mut policy, project);
        }
        Found { policy: Arc::new(policy), sources }
    }

    fn take_note(&self, project: &Project, notes: &mut Vec<String>) {
        let mistake = project.file.mistake.as_ref();
        let mistake = mistake.map(|mistake| format!("{mistake:#}; only the ask and deny rules that can be read apply"));
        let awaited = project.awaits_trust();
        let name = project::name(&project.folder);
        self.report(&name, mistake.as_deref());
        // Leaving a file untrusted is a choice, so it is pointed out once for each content and not at every start.
        if awaited.is_none() || project.is_new_content() {
            self.report(&format!("trust in {name}"), awaited.as_deref());
        }
        if self.problems.is_some()
            && project.is_new_content()
            && let Err(error) = project.keep_restrictions(&self.data_dir)
        {
            self.report(RECORDS_TOPIC, Some(&format!("{error:#}; an edit of {name} could now drop its rules")));
        }
        notes.extend(mistake.into_iter().chain(awaited));
    }

    fn report(&self, topic: &str, problem: Option<&str>) {
        match (&self.problems, problem) {
            (Some(problems), Some(problem)) => problems.raise(topic, problem),
            (Some(problems), None) => problems.clear(topic),
            (None, _) => {}
        }
    }
}

fn add_project(policy: &mut Policy, project: Project) {
    let removed = project.removed_rules().filter_map(|written| OwnRule::new(written.clone(), 0).ok());
    let removed = RuleSet::new(Author::FormerProject(project.folder.clone()), removed.collect());
    policy.runbooks.extend(project.runbooks().0.iter().map(|path| path.to_string_lossy().into_owned()));
    let author = if project.is_trusted() {
        policy.known_hosts.extend(project.file.known_hosts);
        Author::TrustedProject(project.folder)
    } else {
        Author::UntrustedProject(project.folder)
    };
    policy.approvals.extend(project.record.approvals);
    let sets = [RuleSet::new(author, project.file.rules), removed];
    policy.rule_sets.extend(sets.into_iter().filter(|set| !set.rules.is_empty()));
}

impl Sources {
    fn add(&mut self, path: PathBuf) {
        let stamp = Stamp::of(&path);
        self.0.push((path, stamp));
    }

    fn are_unchanged(&self) -> bool {
        self.0.iter().all(|(path, stamp)| Stamp::of(path) == *stamp)
    }
}

impl fmt::Debug for Finder {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Finder").field("data_dir", &self.data_dir).finish_non_exhaustive()
    }
}
