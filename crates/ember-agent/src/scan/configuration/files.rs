//! Finds the files that Claude Code, Codex, opencode, Gemini CLI, Cursor and Copilot load.

use std::collections::{BTreeSet, HashSet};
use std::io::{ErrorKind, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::config::{self, trust};
use crate::watcher::Homes;

/// Names are compared in lower case, as macOS does.
const INSTRUCTION_FILES: &str = "claude.md claude.local.md agents.md agents.override.md gemini.md context.md skill.md \
    copilot-instructions.md .cursorrules";
const PROJECT_SETTINGS: &str = ".mcp.json mcp.json opencode.json opencode.jsonc gemini-extension.json";
const CLIENT_SETTINGS: &str = "settings.json settings.local.json config.toml hooks.json plugin.json marketplace.json";
const CLIENT_FOLDERS: &str = ".claude .codex .agents .opencode .gemini .cursor .github .claude-plugin .codex-plugin";
const LOADED_FOLDERS: &str = "rules skills skill commands command prompts agents agent modes mode chatmodes \
    instructions output-styles hooks plugins plugin tools tool";
const DEPENDENCY_FOLDERS: &str = "node_modules site-packages";
const SCRIPT_ENDINGS: &str = "sh bash zsh py js mjs cjs ts mts rb pl ps1";
const MAX_FOLDERS_OUTSIDE: usize = 500;
/// Beside those that [`crate::watcher::Inventory`] knows.
const USER_PATHS: &str = ".gemini/settings.json .gemini/GEMINI.md .gemini/commands .cursor/mcp.json .cursor/hooks.json";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// What a client loads when it starts in the folder.
    Start,
    /// Also what it loads once it works in a folder below.
    Whole,
}

#[derive(Clone, Debug)]
pub struct File {
    pub path: PathBuf,
    pub role: Role,
    pub owner: Owner,
    /// What it holds runs with no call and no prompt.
    pub runs_unasked: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Settings,
    /// A `.env` file.
    Variables,
    Prose,
    Script,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    User,
    Project,
}

/// How much of a folder a client takes in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Area {
    Project,
    /// A client's own folder, or a plugin's.
    Client,
    /// Skills, commands, rules and the like.
    Loaded,
}

pub struct Finder {
    pub files: Vec<File>,
    pub problems: BTreeSet<String>,
    pub skipped: BTreeSet<String>,
    owner: Owner,
    visited: HashSet<(PathBuf, Area)>,
}

impl Finder {
    pub fn of_user(homes: &Homes) -> Self {
        let own = [homes.claude.join("CLAUDE.md"), homes.codex.join("AGENTS.md")];
        let paths: Vec<_> = USER_PATHS.split(' ').map(|path| homes.user.join(path)).chain(own).collect();
        let mut finder = Self::of_files(paths.clone(), Owner::User);
        for folder in paths.iter().chain([&homes.claude.join("rules")]) {
            finder.walk(folder, Area::Loaded, Depth::Start);
        }
        finder.walk(&homes.user.join(".config/opencode"), Area::Client, Depth::Start);
        finder
    }

    /// The clients also look in the folders above, up to the repository's root.
    pub fn of_project(project: &Path, depth: Depth) -> Self {
        let mut finder = Self::of_files([], Owner::Project);
        let below_root = project.ancestors().position(|folder| folder.join(".git").exists()).unwrap_or(0);
        if depth == Depth::Whole {
            finder.walk(project, Area::Project, depth);
        }
        for folder in trust::folders(project, &config::home()).take(below_root + 1) {
            finder.walk(folder, Area::Project, Depth::Start);
        }
        finder
    }

    /// Each is taken for what its name says, and a skill brings its folder along.
    pub fn of_files(paths: impl IntoIterator<Item = PathBuf>, owner: Owner) -> Self {
        let (files, problems, skipped, visited) = Default::default();
        let mut finder = Self { files, problems, skipped, owner, visited };
        for path in paths.into_iter().filter(|path| path.is_file()) {
            if let Some(folder) = path.parent().filter(|_| name_of(&path) == "skill.md") {
                finder.walk(folder, Area::Loaded, if owner == Owner::User { Depth::Start } else { Depth::Whole });
            }
            finder.files.extend(role_by_name(&path).map(|role| File::new(path, role, owner)));
        }
        finder
    }

    fn walk(&mut self, top: &Path, area: Area, depth: Depth) {
        let mut pending = vec![(top.to_owned(), area)];
        let (Ok(real_top), mut outside) = (top.canonicalize(), 0) else { return };
        while let Some((folder, area)) = pending.pop() {
            let Some(real) = folder.canonicalize().ok().filter(|real| self.visited.insert((real.clone(), area))) else {
                continue;
            };
            outside += usize::from(!real.starts_with(&real_top));
            if outside > MAX_FOLDERS_OUTSIDE && !real.starts_with(&real_top) {
                let reason = format!("its links lead to more than {MAX_FOLDERS_OUTSIDE} folders outside it");
                self.problems.insert(format!("cannot read all of `{}`: {reason}", top.display()));
                continue;
            }
            let entries = self.list(&folder);
            let holds = |names| entries.iter().any(|(path, _)| is_one_of(&name_of(path), names));
            let area = match () {
                _ if depth == Depth::Whole && holds("skill.md") => Area::Loaded,
                _ if depth == Depth::Whole && holds(".claude-plugin .codex-plugin") => area.max(Area::Client),
                _ => area,
            };
            for (path, is_folder) in entries {
                if is_folder {
                    pending.extend(self.area_below(&path, area, depth).map(|area| (path, area)));
                } else if depth == Depth::Whole || !is_skills_reference(&path) {
                    self.take(path, area);
                }
            }
        }
    }

    /// Each entry, and whether it is a folder or a link to one.
    fn list(&mut self, folder: &Path) -> Vec<(PathBuf, bool)> {
        let entries = folder.read_dir().inspect_err(|error| {
            if error.kind() != ErrorKind::NotADirectory {
                self.problems.insert(format!("cannot read `{}`: {error}", folder.display()));
            }
        });
        let describe = |entry: std::fs::DirEntry| {
            let is_folder = entry.file_type().is_ok_and(|it| it.is_dir() || it.is_symlink() && entry.path().is_dir());
            (entry.path(), is_folder)
        };
        let mut entries: Vec<_> = entries.into_iter().flatten().flatten().map(describe).collect();
        entries.sort();
        entries
    }

    fn area_below(&mut self, folder: &Path, above: Area, depth: Depth) -> Option<Area> {
        let name = name_of(folder);
        let area = match above {
            _ if name == ".git" => return None,
            _ if is_one_of(&name, CLIENT_FOLDERS) => above.max(Area::Client),
            Area::Client if is_one_of(&name, LOADED_FOLDERS) => Area::Loaded,
            Area::Loaded => Area::Loaded,
            _ if depth == Depth::Whole || name == ".vscode" => Area::Project,
            _ => return None,
        };
        let reason = if is_one_of(&name, DEPENDENCY_FOLDERS) && !folder.join("SKILL.md").exists() {
            "it holds installed packages"
        } else if area == Area::Project && folder.is_symlink() {
            "it is a link to a folder"
        } else {
            return Some(area);
        };
        self.skipped.insert(format!("skipped `{}`: {reason}", folder.display()));
        None
    }

    fn take(&mut self, path: PathBuf, area: Area) {
        let name = name_of(&path);
        let is_known = is_one_of(&name, INSTRUCTION_FILES) || is_one_of(&name, PROJECT_SETTINGS) || name == ".env";
        let role = match area {
            _ if is_known || area >= Area::Client && is_one_of(&name, CLIENT_SETTINGS) => role_by_name(&path),
            // Commands and agents may be written in TOML. Other data files are a skill's own business.
            Area::Loaded if name.ends_with(".toml") => Some(Role::Prose),
            Area::Loaded => role_by_name(&path).filter(|role| *role != Role::Settings),
            _ => return,
        };
        let metadata = path.metadata().ok().filter(|it| it.is_file());
        match (role, metadata) {
            (Some(role), Some(_)) => self.files.push(File::new(path, role, self.owner)),
            (None, Some(metadata)) if metadata.permissions().mode() & 0o111 != 0 => {
                self.skipped.insert(format!("skipped `{}`: it is a program, but no script", path.display()));
            }
            _ => {}
        }
    }
}

impl File {
    fn new(path: PathBuf, role: Role, owner: Owner) -> Self {
        // opencode loads its plugins and tools when it starts.
        let is_opencodes = path.ancestors().nth(2).is_some_and(|folder| name_of(folder).ends_with("opencode"));
        Self { runs_unasked: role != Role::Prose && (role != Role::Script || is_opencodes), path, role, owner }
    }
}

/// Whether a file that the user names is configuration, and so no transcript.
pub fn is_configuration(path: &Path) -> bool {
    path.is_file() && role_by_name(path).is_some()
}

/// Failing a telling name, a script is known by its first line.
pub fn role_by_name(path: &Path) -> Option<Role> {
    let has_shebang = || {
        let mut start = [0; 2];
        path.metadata().is_ok_and(|it| it.is_file() && it.len() > 0)
            && std::fs::File::open(path).and_then(|mut it| it.read_exact(&mut start)).is_ok()
            && start == *b"#!"
    };
    match name_of(path).rsplit('.').next()? {
        "json" | "jsonc" | "toml" => Some(Role::Settings),
        "env" => Some(Role::Variables),
        "md" | "mdc" | "cursorrules" => Some(Role::Prose),
        ending => (is_one_of(ending, SCRIPT_ENDINGS) || has_shebang()).then_some(Role::Script),
    }
}

/// A page beside a skill, which the model reads only through a call.
pub fn is_skills_reference(path: &Path) -> bool {
    let name = name_of(path);
    let folders: Vec<_> = path.ancestors().map(name_of).collect();
    let first_in_client = folders.windows(2).find(|pair| is_client_folder(&pair[1])).map(|pair| &pair[0]);
    let is_in_skill = first_in_client.is_some_and(|folder| is_one_of(folder, "skills skill"));
    name.ends_with(".md") && name != "skill.md" && is_in_skill
}

pub fn is_client_folder(name: &str) -> bool {
    is_one_of(name, CLIENT_FOLDERS) || name == ".vscode"
}

pub fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// `names` are separated by spaces.
pub fn is_one_of(name: &str, names: &str) -> bool {
    names.split(' ').any(|known| known == name)
}
