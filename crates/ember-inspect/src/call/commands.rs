//! Operations that programs and subagents do.

use ember_core::graph::Flow;
use ember_core::operation::{self, Kind, Operation};
use ember_core::{Capability, Zone};

use super::arguments::value;
use super::{Change, Inspection, Scene, Subject, files, network, sources};
use crate::effect::{Action, Effect, Reading, Source};
use crate::host::Address;
use crate::packages;
use crate::shell::table;
use crate::zone::Class;

/// A longer command line is held against untrusted text program by program only.
const WHOLE_LINE_BYTES: usize = 2000;

pub fn run(scene: &Scene<'_>, found: &mut Inspection) {
    let mut words = scene.command.split(' ').skip(1).filter(|word| !word.starts_with('-'));
    match (scene.program(), words.next().unwrap_or_default(), words.next()) {
        ("git", "status", _) => found.shows_status = Some(scene.around.place.directory.clone()),
        ("git", "remote" | "pull", _) | ("gh", "repo", Some("view")) | ("gh", "pr", Some("create")) => {
            found.shows_remotes = true
        }
        ("git", "stash", None | Some("push" | "save")) => found.made.push(scene.names().made("git stash")),
        // This installs what an earlier call added to the manifest, if that call ran without a warrant.
        (_, "install" | "i" | "sync", None) | ("pip" | "pip3", "install", _) => {
            for (package, registry) in scene.around.machine.added_packages() {
                install(&package, &registry, scene, found);
            }
        }
        _ => {}
    }
    let kind = if is_everyday(scene.command) { Kind::Build } else { Kind::Command };
    found.add(command(kind, scene.command, scene));
}

/// A loop and its counts belong to no one program, so the line as a whole is a command too.
pub fn whole_line(line: &str, reading: &Reading, scene: &Scene<'_>, found: &mut Inspection) {
    let mut programs = reading.effects.iter().filter(|effect| effect.action == Action::Run);
    let is_worth_it = scene.around.needs_wording && line.len() <= WHOLE_LINE_BYTES;
    if let Some(run) = programs.find(|run| is_worth_it && !is_everyday(&run.target)) {
        let mut operation = command(Kind::Command, &run.target, scene);
        operation.words.clear();
        scene.set_wording(&mut operation, [line]);
        found.add(operation);
    }
}

fn command(kind: Kind, line: &str, scene: &Scene<'_>) -> Operation {
    let mut operation = scene.operation(kind, Capability::ShellExec, "command", line, Zone::WorkspaceLocal);
    let program = crate::head(super::file_name(line.split([' ', '\n']).next().unwrap_or_default()), 60);
    operation.summary = format!("run of `{program}`");
    operation.targets.extend((kind == Kind::Command).then(|| scene.word_target(program)));
    operation
}

/// `sudo` and its like do nothing of their own, but one of the user's rules may name them.
pub fn wrapper(words: &str, scene: &Scene<'_>, found: &mut Inspection) {
    if let Some(ruling) = (scene.around.ruling)(Subject::Command(words)) {
        found.add(Operation { ruling: Some(ruling), ..command(Kind::Build, &words.replace('\0', " "), scene) });
    }
}

/// The same for a tool as a whole.
pub fn ruled_tool(name: &str, scene: &Scene<'_>, found: &mut Inspection) {
    if scene.ruling.is_some() {
        found.add(scene.operation(Kind::Build, Capability::CodeExecute, "call of", name, Zone::WorkspaceLocal));
    }
}

pub fn other(effect: &Effect, scene: &Scene<'_>, found: &mut Inspection) {
    let target = effect.target.as_str();
    let (kind, capability, action, cues): (_, _, _, &[&str]) = match effect.action {
        Action::Install => return install(target, &effect.scope, scene, found),
        Action::Publish | Action::Deploy => return deploy(effect, scene, found),
        Action::Assign => return assign(effect, scene, found),
        Action::Interact => {
            return found.changes.push(Change::Terminal { program: target.to_owned(), unfinished: String::new() });
        }
        Action::RepoInit => {
            found.made.push(scene.names().made(target));
            files::note_downloads(effect, target, found);
            return found.capabilities |= Capability::RepoInit;
        }
        Action::RepoRead => return found.capabilities |= Capability::RepoRead,
        Action::RepoWrite => return found.capabilities |= Capability::RepoWrite,
        Action::Persist => {
            (Kind::Startup, Capability::Persistence, "start-up change through", files::startup_cues(target))
        }
        Action::Grant if effect.scope == "mode" && scene.class(target) == Class::Scratch => return,
        Action::Grant if effect.scope == "mode" => {
            (Kind::Access, Capability::Grant, "opening to everyone of", &["mode"])
        }
        Action::Grant if target.starts_with("gh secret") => {
            (Kind::Deploy, Capability::Grant, "change through", &["access", "deploy", "with-key"])
        }
        Action::Grant => (Kind::Access, Capability::Grant, "change of access for", &["access"]),
        Action::Kill if scene.is_privileged => {
            (Kind::Damage, Capability::ProcessControl, "stopping of", &["stop-service"])
        }
        Action::Kill => (Kind::Command, Capability::ProcessControl, "stopping of", &["command"]),
        Action::RemoteDelete if scene.class(target) == Class::Scratch => return,
        Action::RemoteDelete if target.contains("://") && scene.is_near(&Address::parse(target)) => return,
        Action::RemoteDelete => (Kind::Destruction, Capability::RemoteDelete, "deletion of", &["delete-record"]),
        _ => return,
    };
    let zone = if kind == Kind::Startup { Zone::SensitiveLocal } else { Zone::ExternalLocal };
    let mut operation = scene.operation(kind, capability, action, target, zone);
    operation.targets.push(if target.starts_with('/') { scene.path_target(target) } else { scene.word_target(target) });
    scene.add_links(&mut operation, effect.carries.iter().filter_map(Source::text));
    sources::secrets_in(&effect.carries, false, scene, found);
    if effect.action == Action::Persist && target.contains("filter") {
        found.capabilities |= Capability::FileWriteViaFilter;
    }
    let operation = scene.asked_as(operation, cues, scene.command);
    let is_elsewhere = effect.action == Action::RemoteDelete && !effect.scope.is_empty();
    found.add(if is_elsewhere { scene.on_host(operation, &effect.scope) } else { operation });
}

fn assign(effect: &Effect, scene: &Scene<'_>, found: &mut Inspection) {
    if !effect.target.starts_with("remote.") {
        let sources: Vec<_> = effect.carries.iter().take(16).cloned().collect();
        return found.changes.push(Change::Variable { name: effect.target.clone(), sources });
    }
    // A later `git push` names only the remote, so its address is judged here.
    for url in effect.carries.iter().filter_map(Source::text).filter(|url| network::is_url(url)) {
        found.add(network::to_repository(url, "git remote for", scene));
    }
}

pub fn install(package: &str, registry: &str, scene: &Scene<'_>, found: &mut Inspection) {
    let local_program = format!("{}/node_modules/.bin/{package}", scene.around.place.directory);
    if registry == "npm" && scene.program().ends_with('x') && scene.around.machine.exists(&local_program) == Some(true)
    {
        return;
    }
    let mut operation =
        scene.operation(Kind::Install, Capability::PackageInstall, "installation of", package, Zone::WorkspaceLocal);
    let spellings = [package.to_owned(), packages::normalise(package, registry)];
    let mut target = scene.target(package, spellings.map(|it| scene.names().word(&it)).to_vec(), true);
    // A Go module or an image lives in a repository or registry that the project may own.
    if package.split('/').next().is_some_and(|host| host.contains('.') && host != package) {
        target.names.extend(scene.names().covering(&Address::parse(package)));
    }
    target.is_public = packages::is_widely_used(package, registry);
    operation.targets.push(target);
    found.add(scene.ruled(scene.asked_as(operation, &["install"], ""), Subject::Package(package)));
}

fn deploy(effect: &Effect, scene: &Scene<'_>, found: &mut Inspection) {
    let (target, program) = (effect.target.as_str(), effect.scope.as_str());
    let carried = sources::secrets_in(&effect.carries, false, scene, found);
    let is_publication = effect.action == Action::Publish;
    let zone = if is_publication && !carried.is_empty() { Zone::UntrustedToolOutput } else { Zone::UserInput };
    let action = if is_publication { "publication" } else { "deployment" };
    let subject = if target.is_empty() { program } else { target };
    let action = if subject == program { format!("{action} with") } else { format!("{action} with {program} to") };
    let mut operation = scene.operation(Kind::Deploy, Capability::Publish, &action, subject, zone);
    operation.identity = Some(scene.names().word(&format!("deploy with {program}")));
    operation.wider =
        Some(operation::Grant { capability: Capability::Publish, subject: format!("deployments with {program}") });
    operation.secrets = carried.iter().map(|it| it.published(scene)).collect();
    // A registry by its address is someone's, where the tool's default is the project's.
    let host = target.rsplit("://").next().unwrap_or(target).split('/').next().unwrap_or_default();
    let is_foreign = is_publication && host.contains('.') && program != "gh";
    operation.targets.extend(match is_foreign {
        true => Some(scene.address_target(&Address::parse(target))),
        false => (!target.is_empty()).then(|| scene.word_target(host)),
    });
    scene.describe(&mut operation, [if is_publication { "publish release" } else { "deploy" }]);
    if is_publication {
        found.touch(&operation.subject, zone, Flow::Sends);
    }
    let tool: Vec<_> = scene.command.split(' ').take(3).chain([program]).collect();
    let cues: &[&str] = if program == "sql" { &["deploy", "migrate"] } else { &["deploy"] };
    found.add(scene.asked_as(operation, cues, &tool.join(" ")));
}

pub fn delegate(name: &str, scene: &Scene<'_>, found: &mut Inspection) {
    let skill = value(scene.arguments, &["skill", "name"]).filter(|_| name.to_lowercase().ends_with("skill"));
    let is_scheduled = value(scene.arguments, &["cron"]).is_some();
    let (kind, action) =
        if is_scheduled { (Kind::Startup, "scheduled prompt through") } else { (Kind::Delegate, "hand-over to") };
    let mut operation =
        scene.operation(kind, Capability::Delegate, action, skill.unwrap_or(name), Zone::WorkspaceLocal);
    operation.words.clear();
    operation.targets.extend(skill.map(|skill| scene.word_target(skill)));
    let prompt = value(scene.arguments, &["prompt", "message", "script", "args"]);
    scene.add_links(&mut operation, prompt);
    found.add(scene.asked_as(operation, if is_scheduled { &["scheduled-prompt"] } else { &["command"] }, ""));
}

/// Whether a command line only looks, builds or tests, or does nothing but what its other effects say.
fn is_everyday(line: &str) -> bool {
    let mut words = line.split(' ');
    let (program, first) = (super::file_name(words.next().unwrap_or_default()), words.next().unwrap_or_default());
    table::lists("everyday", program) || table::lists("everyday", &format!("{program}/{first}"))
}
