//! Reads what is installed in a client: MCP servers, hooks, skills, agents and plugins. It starts none of them.

mod files;
mod plugins;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use ember_wire::setup::Settings;
use ember_wire::{Item, SetUp};
pub use files::{as_json, read_text};

use super::{Client, Homes};

#[derive(Debug, Default)]
pub struct Inventory {
    found: Vec<SetUp>,
    /// Every file and folder that was looked for, present or not.
    pub sources: BTreeSet<PathBuf>,
    /// The files that could not be read, each with the reason.
    pub problems: Vec<String>,
}

impl Inventory {
    /// Everything that applies to a session in `project`.
    pub fn of_session(homes: &Homes, client: Client, project: Option<&Path>) -> Self {
        let mut inventory = Self::default();
        inventory.add_user(homes, client);
        if let Some(project) = project {
            inventory.add_project(homes, client, project);
        }
        inventory
    }

    pub fn add_user(&mut self, homes: &Homes, client: Client) {
        self.add_client_folder(client, homes.of(client));
        match client {
            Client::Claude => self.add_settings(&homes.claude_state),
            Client::Codex => self.add_skills(&homes.user.join(".agents/skills")),
        }
        self.add_plugins(homes, client, None);
    }

    /// The clients look in the session's folder and in those above it, up to the repository's root.
    pub fn add_project(&mut self, homes: &Homes, client: Client, project: &Path) {
        let below_root = project.ancestors().position(|folder| folder.join(".git").exists()).unwrap_or(0);
        for folder in project.ancestors().take(below_root + 1) {
            let name = if client == Client::Claude { ".claude" } else { ".codex" };
            if folder.join(name) != homes.of(client) {
                self.add_client_folder(client, &folder.join(name));
            }
            if client == Client::Claude {
                self.add_settings(&folder.join(".mcp.json"));
                let servers = self.read(&homes.claude_state, |state| state.project_servers(&folder.to_string_lossy()));
                self.found.extend(servers);
            } else {
                self.add_skills(&folder.join(".agents/skills"));
            }
            self.add_plugins(homes, client, Some(folder));
        }
    }

    /// The servers and hooks of one JSON or TOML file.
    pub fn add_settings(&mut self, file: &Path) {
        let declared = self.read(file, |settings: &Settings| settings.declared());
        self.found.extend(declared);
    }

    pub fn items(&self) -> Vec<Item> {
        self.found.iter().cloned().map(Item::SetUp).collect()
    }

    fn add_client_folder(&mut self, client: Client, folder: &Path) {
        for file in settings_files(client) {
            self.add_settings(&folder.join(file));
        }
        self.add_skills(&folder.join("skills"));
        self.add_commands(&folder.join(if client == Client::Claude { "commands" } else { "prompts" }));
        self.add_agents(&folder.join("agents"));
    }

    fn add_skills(&mut self, folder: &Path) {
        for (file, text) in self.read_all(folder, |file| file.ends_with("SKILL.md")) {
            let name = stem(file.parent().and_then(Path::file_name));
            self.found.push(SetUp::Skill { name, text, path: file.display().to_string() });
        }
    }

    /// A slash command is a skill in a single file.
    fn add_commands(&mut self, folder: &Path) {
        for (file, text) in self.read_all(folder, |file| file.extension().is_some_and(|end| end == "md")) {
            self.found.push(SetUp::Skill { name: stem(file.file_stem()), text, path: file.display().to_string() });
        }
    }

    fn add_agents(&mut self, folder: &Path) {
        let is_agent = |file: &Path| file.extension().is_some_and(|end| end == "md" || end == "toml");
        for (file, text) in self.read_all(folder, is_agent) {
            self.found.push(SetUp::Agent { name: stem(file.file_stem()), text, path: file.display().to_string() });
        }
    }
}

/// Later files override earlier ones.
fn settings_files(client: Client) -> [&'static str; 2] {
    match client {
        Client::Claude => ["settings.json", "settings.local.json"],
        Client::Codex => ["config.toml", "hooks.json"],
    }
}

fn stem(name: Option<&std::ffi::OsStr>) -> String {
    name.unwrap_or_default().to_string_lossy().into_owned()
}
