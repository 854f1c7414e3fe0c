//! What the user, their administrator and the project have laid down for a workspace.

mod finder;
mod rule_set;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use ember_core::policy::{Effect, Ruling};
pub use ember_inspect::call::Subject;
use finder::Finder;
pub use rule_set::{Author, RuleSet};

use super::Config;
use crate::problems::Problems;
use crate::record::Grant;
use crate::store::DataDir;

/// Finds each workspace's policy.
#[derive(Clone, Debug, Default)]
pub struct Policies {
    everywhere: Arc<Policy>,
    finder: Option<Arc<Finder>>,
}

#[derive(Clone, Debug, Default)]
pub struct Policy {
    /// Hosts, with their subdomains, that a trusted project file makes known targets.
    pub known_hosts: Vec<String>,
    /// Absolute paths of files that may ask for what the user could, their credentials aside.
    pub runbooks: Vec<String>,
    /// Approvals for this project alone.
    pub approvals: Vec<Grant>,
    pub rule_sets: Vec<RuleSet>,
    /// For the user: what of the project's files is broken, or waits for their trust.
    pub notes: Vec<String>,
    home: String,
    workspace: Option<String>,
}

impl Policies {
    /// For a process that guards: it keeps projects' restrictions on record, and reports their mistakes.
    pub fn guarding(data_dir: &DataDir, config: &Config, problems: &Arc<Problems>) -> Self {
        Self::new(config, Finder::new(data_dir, Some(Arc::clone(problems))))
    }

    pub fn read_only(data_dir: &DataDir, config: &Config) -> Self {
        Self::new(config, Finder::new(data_dir, None))
    }

    fn new(config: &Config, finder: Finder) -> Self {
        let system = config.system.files.iter();
        let system = system.map(|file| RuleSet::new(Author::Administrator(file.path.clone()), file.rules.clone()));
        let rule_sets = system.chain([RuleSet::new(Author::User, config.rules.clone())]).collect();
        let everywhere = Policy { rule_sets, home: super::home(), ..Policy::default() };
        Self { everywhere: Arc::new(everywhere), finder: Some(Arc::new(finder)) }
    }

    /// Called for every call. While no file changes, it costs a look at each.
    pub fn of(&self, workspace: Option<&str>) -> Arc<Policy> {
        match (&self.finder, workspace) {
            (Some(finder), Some(workspace)) => finder.policy_of(workspace, &self.everywhere),
            _ => Arc::clone(&self.everywhere),
        }
    }
}

impl Policy {
    /// The strictest rule that matches.
    pub fn ruling(&self, subject: Subject<'_>) -> Option<Ruling> {
        let rulings = self.rule_sets.iter().flat_map(|set| set.rulings(subject, &self.home, self.workspace.as_deref()));
        let rulings: Vec<_> = rulings.collect();
        // A user's own `deny`, which they can overrule, must not take the place of an administrator's `ask`.
        let is_binding = rulings.iter().any(|ruling| ruling.is_binding && ruling.effect != Effect::Allow);
        let strictest = rulings.into_iter().min_by_key(|ruling| std::cmp::Reverse(ruling.effect))?;
        Some(Ruling { is_binding, ..strictest })
    }
}
