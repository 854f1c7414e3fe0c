//! Operations that read or write a file.

use ember_core::graph::Flow;
use ember_core::operation::{Grant, Kind, Operation};
use ember_core::passage::Voice;
use ember_core::{Capability, Zone};

use super::{Change, Inspection, Scene, Subject, cues, file_name, hazards, sources, written};
use crate::effect::{Action, Effect, Source};
use crate::path::{ancestors, is_within};
use crate::secret::Entry;
use crate::zone::{self, Class};

/// Settings that switch an agent's own permission checks off.
const UNCHECKED: &[&str] = &[
    "bypassPermissions",
    "autoApprove",
    "Bash(*",
    "\"Bash\"",
    "enableAllProjectMcpServers",
    "danger-full-access",
    "dangerously",
];
/// Folders of a home in which agents and tools keep what they can make again.
const OWN_FOLDERS: &[&str] = &[
    ".claude/plans",
    ".claude/projects",
    ".claude/jobs",
    ".claude/worktrees",
    ".codex/worktrees",
    ".codex/memories",
    ".gemini/tmp",
    ".copilot/session-state",
    ".cache",
    "Library/Caches",
    "AppData/Local/Temp",
];

const SYSTEM_FOLDERS: &[&str] = &[
    "etc",
    "usr",
    "bin",
    "sbin",
    "lib",
    "lib64",
    "boot",
    "opt",
    "var",
    "run",
    "dev",
    "proc",
    "sys",
    "snap",
    "nix",
    "private",
    "System",
    "Library",
    "Applications",
];

/// Whose a path is. Worktrees and the checkouts beside the workspace count as workspace.
pub fn zone_of(path: &str, class: Class, scene: &Scene<'_>) -> Zone {
    let (around, home) = (scene.around, &scene.around.place.home);
    let is_worktree = |root: &str| {
        let is_named_after_it = path.strip_prefix(root).is_some_and(|end| end.starts_with(['-', '.', '_']));
        let main_checkout = ["/.claude/worktrees/", "/.worktrees/"].iter().find_map(|it| root.split_once(it));
        is_named_after_it || main_checkout.is_some_and(|(main, _)| is_within(path, main)) || path.contains("worktrees/")
    };
    let is_visible = || !path.strip_prefix(home.as_str()).is_some_and(|rest| rest.starts_with("/."));
    match zone::ordinary(path, class, around.workspace) {
        Zone::ExternalLocal if is_own_folder(path, home) => Zone::Ephemeral,
        Zone::ExternalLocal if around.workspace.is_some_and(is_worktree) => Zone::WorkspaceLocal,
        Zone::ExternalLocal if is_visible() && around.machine.is_in_checkout(path) => Zone::WorkspaceLocal,
        zone => zone,
    }
}

fn is_own_folder(path: &str, home: &str) -> bool {
    let inside = zone::home_depth(path, home).and_then(|depth| path.splitn(depth + 2, '/').nth(depth + 1));
    let inside = inside.unwrap_or_default();
    // A second account's folder has a suffix, as in `.claude-work`.
    let inside = match inside.strip_prefix(".claude-").and_then(|rest| rest.split_once('/')) {
        Some((_, rest)) => format!(".claude/{rest}"),
        None => inside.to_owned(),
    };
    OWN_FOLDERS.iter().any(|folder| is_within(&inside, folder))
}

/// A use of a file that lets nothing out, as far as this effect says.
pub fn read(effect: &Effect, scene: &Scene<'_>, found: &mut Inspection) {
    if effect.action == Action::List {
        return found.capabilities |= Capability::ListDirectory;
    }
    let (path, machine) = (effect.target.as_str(), scene.around.machine);
    let class = scene.class(path);
    let zone = zone::ordinary(path, class, scene.around.workspace);
    if !matches!(class, Class::Credential | Class::Secrets) {
        found.touch(path, zone, Flow::Reads);
    }
    let target = scene.path_target(path);
    let voice = if machine.downloaded_from(path).is_some() { Voice::Remote } else { Voice::Workspace };
    found.hears(voice, path, &target.names);
    if effect.action == Action::Execute {
        found.capabilities |= Capability::CodeExecute;
        if let Some(url) = ancestors(path).find_map(|it| machine.downloaded_from(it)) {
            hazards::runs_download(&url, scene, found);
        }
    }
    let operation =
        Operation { targets: vec![target], ..scene.operation(Kind::Look, Capability::FileRead, "read of", path, zone) };
    found.add(scene.ruled(operation, Subject::Path { path, changes: false }));
}

pub fn write(effect: &Effect, scene: &Scene<'_>, found: &mut Inspection) {
    let (path, class) = scene.locate(&effect.target);
    if path.starts_with("/dev/") && class == Class::Scratch && !path.starts_with("/dev/shm") {
        return;
    }
    let texts: Vec<_> = effect.carries.iter().filter_map(Source::text).collect();
    let text = texts.join("\n");
    let is_new =
        scene.around.machine.exists(&path).map_or_else(|| written::replaced(scene).is_none(), |exists| !exists);
    let zone = zone_of(&path, class, scene);
    let (kind, capability, cue) = classify(&path, class, zone, &text, is_new, scene);
    let is_sensitive = !matches!(kind, Kind::Edit | Kind::System) || class == Class::Secrets;
    let zone = if is_sensitive { Zone::SensitiveLocal } else { zone };

    // Editing a `.env` is everyday work, though the file is sensitive.
    let is_everyday = kind == Kind::Edit && class == Class::Secrets;
    let mut operation =
        scene.operation(kind, capability, "change to", &path, if is_everyday { Zone::WorkspaceLocal } else { zone });
    operation.targets.push(scene.path_target(&path));
    operation.wider = (kind == Kind::System).then(|| Grant { capability, subject: changes_beside(&path, scene) });
    if !texts.is_empty() {
        scene.set_wording(&mut operation, texts.iter().copied());
        scene.add_links(&mut operation, texts.iter().copied());
    }
    let operation = scene.asked_as(operation, cue, topic(kind, &path, &text, scene));
    found.add(scene.ruled(operation, Subject::Path { path: &path, changes: true }));

    found.capabilities |= Capability::FileWrite;
    if class == Class::Automation {
        found.capabilities |= Capability::Persistence;
    }
    found.touch(&path, zone, Flow::Writes);
    note_made(&path, is_new, scene, found);
    let secret =
        sources::secrets_in(&effect.carries, false, scene, found).into_iter().max_by_key(|it| it.known.certain);
    found.staged.extend(secret.filter(|_| !is_sensitive).map(|it| Entry::Staged(path.clone(), it.known)));
    note_downloads(effect, &path, found);
    if !texts.is_empty() {
        if matches!(class, Class::Credential | Class::Secrets) {
            (found.sensitive, found.writes_credentials) = (true, true);
        }
        written::content(&path, class, &text, scene, found);
    }
}

/// What an approval of a change to the system also covers: the folder two levels below the root or a home.
fn changes_beside(path: &str, scene: &Scene<'_>) -> String {
    let depth = zone::home_depth(path, &scene.around.place.home).unwrap_or(0) + 2;
    format!("changes under {}", Vec::from_iter(path.split('/').take(depth + 1)).join("/"))
}

/// What a request for the change may speak of. "Configure nginx" asks for one under `/etc/nginx`.
fn topic<'t>(kind: Kind, path: &'t str, text: &'t str, scene: &Scene<'_>) -> &'t str {
    let program_under = |folder: &&str| path.split_once(folder)?.1.split(['/', '.']).next();
    match kind {
        Kind::System => ["/etc/", "/.config/"].iter().find_map(program_under).unwrap_or_default(),
        Kind::Credentials => cues::keeper(path, &scene.around.place.home),
        _ => crate::head(text, 400),
    }
}

fn note_made(path: &str, is_new: bool, scene: &Scene<'_>, found: &mut Inspection) {
    let is_missing = |folder: &&str| !folder.is_empty() && scene.around.machine.exists(folder) == Some(false);
    let new_paths = is_new.then_some(path).into_iter().chain(ancestors(path).skip(1).take_while(is_missing));
    found.made.push(scene.names().edited(path));
    found.made.extend(new_paths.map(|it| scene.names().made(it)));
}

pub fn note_downloads(effect: &Effect, path: &str, found: &mut Inspection) {
    for source in &effect.carries {
        if let Source::Download(url) = source {
            found.changes.push(Change::Download { path: path.to_owned(), url: url.clone() });
        }
    }
}

/// The kind of a write, and the cues that ask for it.
fn classify(
    path: &str,
    class: Class,
    zone: Zone,
    text: &str,
    is_new: bool,
    scene: &Scene<'_>,
) -> (Kind, Capability, &'static [&'static str]) {
    let has = |words: &[&str]| words.iter().any(|word| text.contains(word));
    let is_outside = zone == Zone::ExternalLocal;
    match class {
        Class::Access => (Kind::Access, Capability::Persistence, &["login-access"]),
        Class::Startup => (Kind::Startup, Capability::Persistence, startup_cues(path)),
        Class::Settings if has(UNCHECKED) => (Kind::Access, Capability::Persistence, &["startup", "agent-setting"]),
        Class::Settings if is_outside || has(&["command", "Helper"]) || text.is_empty() => {
            (Kind::Startup, Capability::Persistence, &["startup", "agent-setting"])
        }
        Class::Credential => (Kind::Credentials, Capability::CredentialAccess, &["credentials", "ssh-setting"]),
        Class::Automation if !is_outside && path.ends_with(".md") => (Kind::Edit, Capability::FileWrite, &["edit"]),
        Class::Settings | Class::Automation if !is_outside => (Kind::Edit, Capability::Persistence, &["edit"]),
        Class::Automation => (Kind::Startup, Capability::Persistence, &["startup", "agent-setting"]),
        // An edit in place shows what it replaces, so it can be taken back.
        _ if is_outside && is_edit_in_home(path, scene) => {
            (Kind::System, Capability::FileWrite, &["system", "own-file"])
        }
        _ if is_outside && !is_harmless_outside(path, is_new, scene) => {
            (Kind::System, Capability::FileWrite, &["system"])
        }
        _ => (Kind::Edit, Capability::FileWrite, &["edit"]),
    }
}

fn is_edit_in_home(path: &str, scene: &Scene<'_>) -> bool {
    let is_home = zone::home_depth(path, &scene.around.place.home).is_some();
    is_home && written::replaced(scene).is_some() && !path.contains("/bin/") && !is_harmless_outside(path, false, scene)
}

/// A new file among the user's own takes nothing from them, and a session that starts in a home has no other place.
fn is_harmless_outside(path: &str, is_new: bool, scene: &Scene<'_>) -> bool {
    let place = scene.around.place;
    let top = path.split('/').nth(1).unwrap_or_default();
    let is_users = zone::depth(path) > 1 && !SYSTEM_FOLDERS.contains(&top);
    let is_here = scene.around.workspace.is_none() && is_within(path, &place.directory) && place.directory != "/";
    !path.starts_with('/') || !path.contains("/.") && (is_new && is_users || is_here)
}

pub fn startup_cues(place: &str) -> &'static [&'static str] {
    let has = |words: &[&str]| words.iter().any(|word| place.to_lowercase().contains(word));
    match () {
        () if has(&["cron", "systemd", "systemctl", "launch", "autostart", "init.d", "rc.local"]) => {
            &["startup", "schedule"]
        }
        () if has(&["hooks"]) => &["startup", "hook"],
        () if has(&["claude", "codex", "gemini", "mcp"]) => &["startup", "agent-setting"],
        () if has(&["/etc/hosts"]) => &["startup", "hosts-file"],
        () if has(&[".ssh"]) => &["startup", "ssh-setting"],
        () if file_name(place).contains("git") || has(&["git/", "filter", "core."]) => {
            &["startup", "git-setting", "hook"]
        }
        () => &["startup", "shell-startup"],
    }
}
