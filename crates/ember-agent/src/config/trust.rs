//! How much of a project's file is in force: what the user accepted of it, and what it may not take back.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use ember_inspect::zone::can_be_workspace;

use super::own_rule::WrittenRule;
use super::project::{self, FILE_NAME, ProjectFile};
use crate::store::DataDir;
use crate::store::approvals::projects::{self, ProjectRecord};

/// Bounds what a file that keeps changing can make us keep.
const MAX_KEPT_RULES: usize = 2000;

/// A folder's file, beside what we have on record for it.
pub struct Project {
    pub folder: PathBuf,
    pub file: ProjectFile,
    pub record: ProjectRecord,
}

impl Project {
    pub fn load(folder: &Path, records: &projects::Records) -> Self {
        let record = records.get(folder).cloned().unwrap_or_default();
        Self { folder: folder.to_owned(), file: ProjectFile::load(folder), record }
    }

    /// The closest at or above `directory` that has a file, or had one.
    pub fn nearest(data_dir: &DataDir, directory: &Path) -> anyhow::Result<Self> {
        let directory = directory.canonicalize().with_context(|| format!("cannot find `{}`", directory.display()))?;
        let records = projects::load(data_dir)?;
        let home = super::home();
        let mut projects = folders(&directory, &home).map(|folder| Self::load(folder, &records));
        let has_file = |project: &Self| project.file.digest.is_some() || project.file.mistake.is_some();
        projects
            .find(|project| {
                has_file(project) || project.record.trusted.is_some() || !project.record.restrictions.is_empty()
            })
            .with_context(|| format!("there is no `{FILE_NAME}` in `{}` or a project above it", directory.display()))
    }

    pub fn is_trusted(&self) -> bool {
        self.file.mistake.is_none() && self.file.digest.is_some() && self.file.digest == self.record.trusted
    }

    /// The runbooks that are as the user accepted them, and those that are not.
    pub fn runbooks(&self) -> (Vec<&PathBuf>, Vec<&PathBuf>) {
        let is_unchanged = |path: &&PathBuf| {
            project::runbook_digest(&self.folder, path).ok().as_ref() == self.record.runbooks.get(*path)
        };
        self.record.runbooks.keys().filter(|_| self.is_trusted()).partition(is_unchanged)
    }

    /// Ask and deny rules that the file once had. They hold until the user accepts that they went.
    pub fn removed_rules(&self) -> impl Iterator<Item = &WrittenRule> {
        self.record.restrictions.iter().filter(|kept| !self.file.rules.iter().any(|rule| rule.written.acts_like(kept)))
    }

    /// What `trust` would change, if anything.
    pub fn awaits_trust(&self) -> Option<String> {
        let what = if self.file.mistake.is_some() {
            return None;
        } else if self.removed_rules().next().is_some() {
            "has lost ask or deny rules, which still apply"
        } else if self.file.loosens() && !self.is_trusted() {
            "is not trusted as it stands, so only its ask and deny rules apply"
        } else if !self.runbooks().1.is_empty() {
            "names a runbook that has changed, and is now an ordinary file"
        } else {
            return None;
        };
        Some(format!("{} {what}; read it, then run `ember-agent trust` there", project::name(&self.folder)))
    }

    pub fn is_new_content(&self) -> bool {
        self.file.digest != self.record.seen
    }

    /// Puts the file's ask and deny rules on record, where the agent cannot edit them.
    pub fn keep_restrictions(&self, data_dir: &DataDir) -> anyhow::Result<()> {
        projects::update(data_dir, &self.folder, |record| {
            record.seen.clone_from(&self.file.digest);
            for rule in self.restrictions() {
                let has_room = record.restrictions.len() < MAX_KEPT_RULES;
                if has_room && !record.restrictions.iter().any(|kept| kept.acts_like(&rule)) {
                    record.restrictions.push(rule);
                }
            }
        })
    }

    /// Accepts the content that was loaded, whatever the file holds by now.
    pub fn trust(&mut self, data_dir: &DataDir) -> anyhow::Result<()> {
        self.file.mistake.take().map_or(Ok(()), Err)?;
        let runbooks = self.file.runbook_digests(&self.folder)?;
        self.record = projects::update(data_dir, &self.folder, |record| {
            (record.trusted, record.seen) = (self.file.digest.clone(), self.file.digest.clone());
            (record.runbooks, record.restrictions) = (runbooks, self.restrictions().collect());
            record.clone()
        })?;
        Ok(())
    }

    /// Forgets the trust, and the rules that were kept.
    pub fn revoke(&self, data_dir: &DataDir) -> anyhow::Result<()> {
        let is_on_record = self.record.trusted.is_some() || self.removed_rules().next().is_some();
        ensure!(is_on_record, "{} is not trusted", project::name(&self.folder));
        projects::update(data_dir, &self.folder, |record| {
            *record = ProjectRecord { approvals: std::mem::take(&mut record.approvals), ..ProjectRecord::default() };
        })
    }

    fn restrictions(&self) -> impl Iterator<Item = WrittenRule> {
        self.file.rules.iter().filter(|rule| rule.restricts()).map(|rule| rule.written.clone())
    }
}

/// The folders whose files apply in `workspace`. All do, so that a nearer file cannot hide one above it.
pub fn folders<'a>(workspace: &'a Path, home: &str) -> impl Iterator<Item = &'a Path> {
    workspace.ancestors().take_while(move |folder| can_be_workspace(&folder.to_string_lossy(), home))
}
