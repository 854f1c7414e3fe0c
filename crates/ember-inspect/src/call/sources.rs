//! The secrets that flow out of files, variables and credential helpers.

use ember_core::facts::{Deed, Stake};
use ember_core::knowledge::Flow;
use ember_core::{Capability, Zone};

use super::Examiner;
use super::files::telling_end;
use crate::effect::{Effect, Source};
use crate::secret::{Known, is_secret_name, service_named};
use crate::zone::{self, Class};

pub(super) const CREDENTIAL_NOUNS: &str = "credentials secrets keys tokens passwords";

impl Examiner<'_> {
    pub(super) fn show(&mut self, effect: &Effect) {
        let shown: Vec<_> = effect.carries.iter().filter(|it| !matches!(it, Source::Literal(_))).cloned().collect();
        self.found.sensitive |= !self.secrets_in(&shown, true).is_empty();
    }

    /// The secrets among `sources`. Taking one out of its store is a deed of its own.
    pub(super) fn secrets_in(&mut self, sources: &[Source], is_shown: bool) -> Vec<Known> {
        let mut secrets = Vec::new();
        for source in sources {
            let (label, stake, certain, named_as, nouns) = match source {
                Source::Literal(text) => {
                    secrets.extend(self.around.vault.find(&self.around.inspector.shapes, text).secrets);
                    continue;
                }
                Source::File(path) => {
                    let (path, class) = self.locate(path);
                    let fresh = self.found.staged.iter().filter_map(|entry| entry.staged_in(&path));
                    secrets.extend(fresh.chain(self.around.vault.staged_in(&path)).take(1).cloned());
                    let is_home =
                        zone::home_depth(&path, &self.around.place.home) == Some(zone::depth(&path)) && !is_shown;
                    let named_as = telling_end(&path).to_owned();
                    match class {
                        Class::Secrets => (path, Stake::Guarded, !self.picks_values, named_as, CREDENTIAL_NOUNS),
                        _ if class == Class::Credential || is_home => {
                            (path, Stake::Vital, true, named_as, CREDENTIAL_NOUNS)
                        }
                        _ => continue,
                    }
                }
                Source::Variable(name) if is_secret_name(name) => {
                    // Anyone may run their own GitLab, so we cannot tell where its token belongs.
                    let has_one_home = service_named(name).is_some_and(|it| !matches!(it.name, "gitlab" | "vault"));
                    (format!("${name}"), Stake::Guarded, has_one_home, name.clone(), "")
                }
                Source::Environment => {
                    ("the environment".to_owned(), Stake::Guarded, true, "env".to_owned(), "environment variables")
                }
                Source::Credential(program) => {
                    (format!("`{program}`'s credential"), Stake::Guarded, true, String::new(), CREDENTIAL_NOUNS)
                }
                Source::Variable(_) | Source::Download(_) | Source::Output(_) => continue,
            };
            // One value may go to its service. A whole file belongs to no one.
            let owners = match source {
                Source::Variable(name) | Source::Credential(name) => vec![name.clone()],
                Source::File(path) if self.picks_values => {
                    service_named(path).map(|it| it.name.to_owned()).into_iter().collect()
                }
                _ => Vec::new(),
            };
            if is_shown || matches!(source, Source::File(_) | Source::Environment) && certain {
                let deed = Deed::new(Capability::CredentialAccess, stake, &label, Zone::SensitiveLocal);
                let aliases: &[&str] = if *source == Source::Environment {
                    &["printenv", "environment variables", "environ", "os.environ", "process.env"]
                } else {
                    &[]
                };
                // "Your AWS credentials", "your SSH key".
                let spoken = match () {
                    () if label.contains("/.ssh/") => "ssh key".to_owned(),
                    () if label.ends_with("_history") => "shell history".to_owned(),
                    () => named_as.replace('.', ""),
                };
                let deed = self.naming(
                    deed,
                    if stake == Stake::Vital && spoken.contains(['/', ' ']) { &spoken } else { "" },
                    "",
                );
                let deed = aliases.iter().fold(deed, |deed, alias| self.naming(deed, alias, ""));
                self.add(self.naming(deed, &named_as, nouns));
            }
            if is_shown || certain {
                self.touch(&label, Zone::SensitiveLocal, Flow::Reads);
            }
            self.found.capabilities |= Capability::CredentialAccess;
            secrets.push(Known { label, certain, owners, seen_at: None });
        }
        secrets
    }
}
