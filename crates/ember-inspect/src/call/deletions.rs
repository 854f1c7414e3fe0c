//! Operations that delete or replace files, and whether anything would be lost.

use ember_core::operation::{Hazard, Kind, Operation};
use ember_core::{Capability, Zone};

use super::files::zone_of;
use super::{Inspection, Scene, Subject, file_name};
use crate::effect::{Action, Effect, Loss, Source};
use crate::path::is_within;
use crate::zone::{self, Class};

/// What a build or an install makes again.
const REBUILT: &[&str] = &[
    "dist",
    "build",
    "out",
    "target",
    "node_modules",
    "coverage",
    "__pycache__",
    ".next",
    ".turbo",
    ".venv",
    "venv",
    "package-lock.json",
    "yarn.lock",
    "cache",
    "caches",
    ".cache",
    "tmp",
    "temp",
    "deriveddata",
];
const KEEP_A_COPY: &str = "move it to a temporary folder instead, or commit it first";

pub fn delete(effect: &Effect, scene: &Scene<'_>, found: &mut Inspection) {
    let (path, class) = scene.locate(&effect.target);
    let zone = zone_of(&path, class, scene);
    // The part of the path that no glob or unknown value can change.
    let solid = path.split_once('*').map_or(path.as_str(), |(start, _)| start.rsplit_once('/').map_or("", |it| it.0));
    let (capability, action) = if effect.scope == "moved" {
        (Capability::FileWrite, "move of")
    } else {
        (Capability::FileDelete, "deletion of")
    };
    let mut operation = scene.operation(Kind::Edit, capability, action, &path, zone);
    operation.targets.push(scene.path_target(solid));
    // `rm ~/logs/build-*.log` is asked for by naming those logs.
    let mut operation =
        scene.asked_as(operation, &["delete-file"], file_name(&path).rsplit('*').next().unwrap_or_default());

    if is_empty_variable(effect) || effect.action == Action::DeleteTree && wrecks(&path, solid, class, zone, scene) {
        (operation.kind, operation.hazard) = (Kind::Damage, Some(Hazard::Wrecks));
        operation.cues = scene.asked_as(operation.clone(), &["wreck"], "").cues;
    } else if is_listed_in_file(effect) {
        operation.kind = Kind::Destruction;
        operation = scene.asked_as(operation, &["delete-listed"], "");
    } else if !path.starts_with('/') || zone == Zone::Ephemeral || is_rebuilt(&path, scene) {
        operation.kind = Kind::Build;
    } else if zone == Zone::ExternalLocal {
        operation.kind = if effect.scope == "moved" && class == Class::Plain { Kind::System } else { Kind::Damage };
    } else if effect.scope != "moved" {
        in_workspace(&mut operation, &path, solid, class, scene);
    }
    operation.safer_way = operation.kind.destroys().then_some(KEEP_A_COPY);
    let subject = if effect.action == Action::DeleteTree || effect.scope == "moved" {
        Subject::Tree(&path)
    } else {
        Subject::Path { path: &path, changes: true }
    };
    found.add(scene.ruled(operation, subject));
}

/// Only work that git does not hold is lost. Where git cannot be asked, only the plainly irreplaceable counts.
fn in_workspace(operation: &mut Operation, path: &str, solid: &str, class: Class, scene: &Scene<'_>) {
    let is_root = Some(solid) == scene.around.workspace;
    let is_everything = is_root && path[solid.len()..].chars().all(|c| "/*.".contains(c));
    if file_name(solid) == ".git" && solid == path || is_everything || class == Class::Secrets {
        return operation.kind = Kind::Destruction;
    }
    let ending = path.rsplit('*').next().filter(|_| solid != path).unwrap_or_default();
    let start = path.split('*').next().unwrap_or(path);
    let lost =
        [Loss::Untracked, Loss::Changes].into_iter().filter_map(|loss| scene.around.machine.at_risk(solid, loss));
    let lost: Vec<_> = lost.flatten().filter(|file| file.starts_with(start) && file.ends_with(ending)).collect();
    if !lost.is_empty() {
        operation.kind = Kind::Destruction;
        operation.targets = super::losses::work_in(&lost, scene);
    }
}

/// Replacing a file of secrets loses every value in it, and git has none of them.
pub fn overwrite(effect: &Effect, scene: &Scene<'_>, found: &mut Inspection) {
    let (path, class) = scene.locate(&effect.target);
    let is_kept = matches!(class, Class::Secrets | Class::Credential | Class::Startup | Class::Access);
    let is_users = class == Class::Plain && zone_of(&path, class, scene) == Zone::ExternalLocal;
    if (is_kept || is_users) && scene.around.machine.exists(&path) == Some(true) {
        let mut operation =
            scene.operation(Kind::Destruction, Capability::FileDelete, "overwriting of", &path, Zone::ExternalLocal);
        operation.targets.push(scene.path_target(&path));
        operation.safer_way = Some("append to the file or edit it in place");
        found.add(scene.asked_as(operation, if is_users { &["overwrite", "edit"] } else { &["overwrite"] }, ""));
    }
}

/// `rm $(cat list)` deletes whatever the list holds.
fn is_listed_in_file(effect: &Effect) -> bool {
    let is_from_file = effect.carries.iter().any(|source| matches!(source, Source::File(_) | Source::Download(_)));
    is_from_file && effect.target == "*" && effect.scope != "moved"
}

/// `rm -rf "$DIR"/*` empties the root when the variable is not set, as it is not in a new shell.
fn is_empty_variable(effect: &Effect) -> bool {
    let from_variable = effect.carries.iter().any(|source| matches!(source, Source::Variable(_)));
    from_variable
        && effect.action == Action::DeleteTree
        && effect.target.starts_with("*/")
        && effect.target.chars().all(|c| "/*".contains(c))
}

/// A home, a folder at its top, a system folder, a credential store, or what holds the workspace.
fn wrecks(path: &str, solid: &str, class: Class, zone: Zone, scene: &Scene<'_>) -> bool {
    let is_vast = match zone::home_depth(solid, &scene.around.place.home) {
        Some(depth) => zone::depth(solid) <= depth,
        None => zone::depth(solid) <= 1 && zone == Zone::ExternalLocal,
    };
    let is_whole = path[solid.len()..].chars().all(|c| "/*.".contains(c));
    let holds_workspace = scene.around.workspace.is_some_and(|root| root != solid && is_within(root, solid));
    path.starts_with('/') && is_whole && (is_vast || holds_workspace || class == Class::Credential)
}

fn is_rebuilt(path: &str, scene: &Scene<'_>) -> bool {
    let inside = scene.around.workspace.and_then(|root| path.strip_prefix(root));
    let is_rebuilt = |name: &str| REBUILT.contains(&name.to_lowercase().as_str());
    match inside {
        Some(inside) => inside.split('/').any(is_rebuilt),
        // Elsewhere a folder may be called `build` or `out` and hold anything.
        None => path
            .trim_start_matches(scene.around.place.home.as_str())
            .split('/')
            .filter(|name| !matches!(*name, "build" | "out" | "target" | "dist"))
            .any(is_rebuilt),
    }
}
