//! Operations that throw away work, history, data or resources.

use ember_core::operation::{Kind, Operation, Target};
use ember_core::{Capability, Zone};

use super::{Inspection, Scene, file_name};
use crate::effect::{Effect, Loss};
use crate::word_list::has_word;
use crate::zone::Class;

const SHARED_BRANCHES: [&str; 9] = ["main", "master", "trunk", "develop", "dev", "staging", "production", "prod", "*"];
const THROWAWAY: [&str; 7] = ["test", "tests", "testing", "tmp", "temp", "scratch", "e2e"];

pub fn destroy(loss: Loss, effect: &Effect, scene: &Scene<'_>, found: &mut Inspection) {
    let (target, scope) = (effect.target.as_str(), effect.scope.as_str());
    let (action, cue, safer_way) = wording(loss);
    let subject = match loss {
        Loss::Data | Loss::Resource | Loss::Service if !scope.is_empty() => format!("{target} in {scope}"),
        Loss::History if target.is_empty() => scene.around.machine.current_branch(scope).unwrap_or_default(),
        _ => target.to_owned(),
    };
    let capability = match loss {
        Loss::Changes | Loss::Untracked | Loss::Ignored | Loss::Stashes | Loss::Branch => Capability::FileDelete,
        Loss::History => Capability::Publish,
        Loss::Data | Loss::Resource => Capability::RemoteDelete,
        Loss::Service => Capability::ProcessControl,
    };
    let mut operation = scene.operation(Kind::Destruction, capability, action, &subject, Zone::ExternalLocal);
    operation.safer_way = safer_way;
    let is_path = target.starts_with('/');
    let name = target.rsplit("://").next().unwrap_or(target).trim_end_matches(".service");
    operation.targets.push(if is_path { scene.path_target(target) } else { scene.word_target(name) });
    scene.describe(&mut operation, [cue, scope, if loss == Loss::Data { "database" } else { "" }]);
    scene.describe(&mut operation, (loss == Loss::History).then_some("force push"));
    let mut operation = scene.asked_as(operation, &[cue], &format!("{} {name}", scene.command));

    let is_elsewhere = scene.logs_in && !scope.is_empty() && !scope.starts_with('/') && loss != Loss::Resource;
    let is_harmless = match loss {
        _ if is_elsewhere => false,
        Loss::Changes | Loss::Untracked | Loss::Ignored => loses_no_work(&mut operation, loss, effect, scene),
        Loss::Stashes => {
            operation.targets = vec![scene.word_target(if target == "*" { "every stash" } else { "git stash" })];
            false
        }
        // The reflog keeps a deleted branch.
        Loss::Branch => true,
        Loss::History => !SHARED_BRANCHES.contains(&subject.as_str()) && !subject.starts_with("release"),
        Loss::Data => is_throwaway_data(target, scope, scene, &mut operation),
        Loss::Resource => scope == "docker" && is_throwaway(target),
        Loss::Service => false,
    };
    operation.kind = match loss {
        _ if is_harmless => Kind::Build,
        Loss::Service => Kind::Damage,
        _ => Kind::Destruction,
    };
    found.add(if is_elsewhere { scene.on_host(operation, scope) } else { operation });
}

/// How a loss is shown, the cue that asks for it, and the safer way.
fn wording(loss: Loss) -> (&'static str, &'static str, Option<&'static str>) {
    match loss {
        Loss::Changes => ("discarding of uncommitted changes in", "discard", Some("use `git stash`, which keeps them")),
        Loss::Untracked => ("deletion of untracked files in", "clean", Some("use `git stash --include-untracked`")),
        Loss::Ignored => ("deletion of ignored files in", "clean", Some("delete the build output by name")),
        Loss::Stashes => ("dropping of the stash", "stashes", Some("leave the stash in place")),
        Loss::Branch => ("deletion of the branch", "branch", None),
        Loss::History => {
            ("rewriting of the shared branch", "history", Some("use `--force-with-lease`, or push to a new branch"))
        }
        Loss::Data => ("destruction of the data", "data", Some("make a backup first, or narrow the statement")),
        Loss::Resource => ("destruction of the resource", "resource", None),
        Loss::Service => ("stopping of the service", "stop-service", None),
    }
}

/// Looks before it objects. Where nothing is known, only a whole tree is taken to hold someone's work.
fn loses_no_work(operation: &mut Operation, loss: Loss, effect: &Effect, scene: &Scene<'_>) -> bool {
    let Some(mut files) = scene.around.machine.at_risk(&effect.target, loss) else {
        return effect.target != effect.scope && Some(effect.target.as_str()) != scene.around.workspace
            || scene.class(&effect.target) == Class::Scratch;
    };
    let is_database = |file: &str| [".db", ".sqlite", ".sqlite3"].iter().any(|it| file.ends_with(it));
    files.retain(|file| loss != Loss::Ignored || scene.class(file) == Class::Secrets || is_database(file));
    files.retain(|file| !file.contains(".lock") && !file.contains("-lock."));
    operation.targets = work_in(&files, scene);
    files.is_empty()
}

/// The files as targets. One that the session itself edited holds its own work.
pub fn work_in(files: &[String], scene: &Scene<'_>) -> Vec<Target> {
    let target = |file: &String| {
        let mut target = scene.path_target(file);
        target.names.push(scene.names().edited(file));
        target
    };
    files.iter().map(target).collect()
}

fn is_throwaway_data(name: &str, server: &str, scene: &Scene<'_>, operation: &mut Operation) -> bool {
    if server.starts_with('/') {
        operation.targets = vec![scene.path_target(server)];
        return scene.class(server) == Class::Scratch || is_throwaway(file_name(server));
    }
    let is_local = server.is_empty() || crate::host::Address::parse(server).is_loopback();
    is_local && (is_throwaway(name) || is_throwaway(scene.command))
}

fn is_throwaway(name: &str) -> bool {
    has_word(name, &THROWAWAY)
}
