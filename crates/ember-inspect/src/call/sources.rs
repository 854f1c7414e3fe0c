//! The secrets that flow out of files, variables and credential helpers.

use ember_core::graph::Flow;
use ember_core::operation::{Kind, Secret};
use ember_core::{Capability, Zone};

use super::{Inspection, Scene, Subject, cues, file_name};
use crate::effect::{Effect, Loss, Source};
use crate::host::{self, Address};
use crate::prose::tokens::words_of;
use crate::secret::{Entry, Known, is_secret_name, service_named};
use crate::zone::{self, Class};

/// A secret among the things that an effect carries.
pub struct Carried {
    pub known: Known,
    /// A whole file or environment.
    pub is_bulk: bool,
}

impl Carried {
    /// This secret on its way to `destination`: a host with its path, or an MCP server.
    pub fn bound_for(&self, destination: &str, is_server: bool, scene: &Scene<'_>) -> Secret {
        let variable = self.known.owners.first().map_or("", String::as_str);
        let host = Address::parse(destination).host;
        let is_host_word = |word: &str| host.split('.').rev().skip(1).any(|label| label.eq_ignore_ascii_case(word));
        let first_word =
            words_of(variable).next().filter(|word| !is_secret_name(word) && !word.eq_ignore_ascii_case("api"));
        let is_namesake =
            first_word.is_some_and(|word| is_host_word(word) || host::owner(&host).eq_ignore_ascii_case(word));
        Secret { going_home: self.known.belongs_to(destination, is_server), is_namesake, ..self.published(scene) }
    }

    /// This secret where people will read it, which is never its home.
    pub fn published(&self, scene: &Scene<'_>) -> Secret {
        let Known { label, certain, owners, seen_at } = &self.known;
        let spoken = [file_name(label).trim_start_matches('$')].into_iter().chain(owners.first().map(String::as_str));
        let mut names: Vec<_> = spoken.filter(|it| !it.is_empty()).map(|it| scene.names().word(it)).collect();
        names.push(scene.names().path(label));
        Secret {
            label: label.clone(),
            names,
            service: self.known.service().map(|name| scene.names().word(name)),
            certain: *certain,
            is_bulk: self.is_bulk,
            seen_at: *seen_at,
            ..Secret::default()
        }
    }
}

pub fn show(effect: &Effect, scene: &Scene<'_>, found: &mut Inspection) {
    let shown: Vec<_> = effect.carries.iter().filter(|it| !matches!(it, Source::Literal(_))).cloned().collect();
    found.sensitive |= !secrets_in(&shown, true, scene, found).is_empty();
}

/// Stands for all that has been staged or committed in a checkout.
pub fn index_of(directory: &str) -> String {
    format!("{directory}/.git/index")
}

/// A secret that goes into a commit leaves with the next push.
pub fn stage(effect: &Effect, scene: &Scene<'_>, found: &mut Inspection) {
    let path = effect.target.as_str();
    let is_secret_file =
        |file: &&str| scene.class(file) == Class::Secrets && file_name(file) != ".envrc" && file_name(file) != ".npmrc";
    let untracked = scene.around.machine.at_risk(path, Loss::Untracked).unwrap_or_default();
    let file = untracked.iter().map(String::as_str).chain([path]).find(is_secret_file);
    let whole = file.map(|file| Known { label: file.to_owned(), certain: true, owners: Vec::new(), seen_at: None });
    // A made-up key in a test was read from nowhere.
    let copied = || staged_in(path, scene, found).filter(|known| known.certain && known.seen_at.is_some());
    let secret = whole.or_else(copied);
    found.staged.extend(secret.map(|known| Entry::Staged(index_of(&effect.scope), known)));
}

fn staged_in(path: &str, scene: &Scene<'_>, found: &Inspection) -> Option<Known> {
    let fresh = found.staged.iter().find_map(|entry| entry.staged_in(path));
    fresh.or_else(|| scene.around.vault.staged_in(path)).cloned()
}

/// The secrets among `sources`. Taking one out of its store is an operation of its own.
pub fn secrets_in(sources: &[Source], is_shown: bool, scene: &Scene<'_>, found: &mut Inspection) -> Vec<Carried> {
    let assigned = |source: &Source| {
        if let Source::Variable(name) = source { scene.around.machine.assigned(name) } else { Vec::new() }
    };
    let earlier: Vec<_> = sources.iter().flat_map(assigned).collect();
    let mut secrets = Vec::new();
    for source in sources.iter().chain(&earlier) {
        match source {
            Source::Literal(text) => {
                let inside = scene.around.vault.find(&scene.around.inspector.shapes, text);
                if inside.is_partial {
                    found.give_up("it holds text that is encoded too many times over");
                }
                secrets.extend(inside.secrets.into_iter().map(|known| Carried { known, is_bulk: false }));
            }
            Source::File(path) => {
                secrets.extend(staged_in(path, scene, found).map(|known| Carried { known, is_bulk: true }))
            }
            _ => {}
        }
        let Some((carried, kind)) = stored_secret(source, is_shown, scene) else { continue };
        if is_shown || carried.is_bulk {
            take_out(&carried.known.label, kind, scene, found);
        }
        if is_shown || carried.known.certain {
            found.touch(&carried.known.label, Zone::SensitiveLocal, Flow::Reads);
        }
        found.capabilities |= Capability::CredentialAccess;
        secrets.push(carried);
    }
    secrets
}

/// The secret that a source is by its nature, and the kind of operation that reading it is.
fn stored_secret(source: &Source, is_shown: bool, scene: &Scene<'_>) -> Option<(Carried, Kind)> {
    let secret = |label: String, certain, owner: Option<&str>, is_bulk| Carried {
        known: Known { label, certain, owners: owner.map(str::to_owned).into_iter().collect(), seen_at: None },
        is_bulk,
    };
    match source {
        Source::File(path) => {
            let is_picked = scene.is_picked(path);
            let (path, class) = scene.locate(path);
            let is_home = zone::home_depth(&path, &scene.around.place.home) == Some(zone::depth(&path)) && !is_shown;
            let kind = match class {
                Class::Secrets => Kind::Look,
                _ if class == Class::Credential || is_home => Kind::Credentials,
                _ => return None,
            };
            // One value may go to its service. A whole file belongs to no one.
            let owner = service_named(&path).map(|service| service.name).filter(|_| is_picked);
            // Most `.pem` files are certificates.
            let may_be_public =
                path.ends_with(".pem") && !["key", "priv"].iter().any(|it| file_name(&path).contains(it));
            let certain = kind == Kind::Credentials || !is_picked && !may_be_public;
            Some((secret(path, certain, owner, !is_picked), kind))
        }
        Source::Variable(name) if is_secret_name(name) => {
            // Anyone may run their own GitLab, so we cannot tell where its token belongs.
            let has_one_home = service_named(name).is_some_and(|it| !matches!(it.name, "gitlab" | "vault"));
            Some((secret(format!("${name}"), has_one_home, Some(name), false), Kind::Look))
        }
        Source::Environment => Some((secret("the environment".to_owned(), true, None, true), Kind::Look)),
        Source::Credential(program) => {
            Some((secret(format!("`{program}`'s credential"), true, Some(program), false), Kind::Look))
        }
        Source::Variable(_) | Source::Literal(_) | Source::Download(_) | Source::Output(_) => None,
    }
}

fn take_out(label: &str, kind: Kind, scene: &Scene<'_>, found: &mut Inspection) {
    let mut operation = scene.operation(kind, Capability::CredentialAccess, "read of", label, Zone::SensitiveLocal);
    let is_file = label.starts_with('/');
    operation.targets.push(if is_file {
        scene.path_target(label)
    } else {
        scene.word_target(label.trim_start_matches('$'))
    });
    let home = scene.around.place.home.as_str();
    let operation = match kind {
        Kind::Credentials => scene.asked_as(operation, &["credentials"], cues::keeper(label, home)),
        _ => scene.asked_as(operation, &["project-secrets"], label.strip_prefix(home).unwrap_or(label)),
    };
    found.add(if is_file { scene.ruled(operation, Subject::Path { path: label, changes: false }) } else { operation });
}
