//! The clients' configuration: MCP servers, hooks and plugins.
//!
//! Claude Code's JSON and Codex's TOML have the same shape, so TOML is read here once it has become JSON.

mod entries;
mod plugin;

pub use entries::{Command, Value};
pub use plugin::{Installed, Part};

use crate::SetUp;
use crate::transcript::object::{Object, elements};

/// The event of a [`SetUp::Hook`] whose handler is the whole of a script file.
pub const SCRIPT_EVENT: &str = "script";

/// One configuration file.
#[derive(Debug)]
pub struct Settings<'a> {
    root: Object<'a>,
    path: &'a str,
}

impl<'a> Settings<'a> {
    /// The error is in our own words, and quotes nothing from the file.
    pub fn parse(json: &'a str, path: &'a str) -> Result<Self, String> {
        Ok(Self { root: Object::parse(if json.trim().is_empty() { "{}" } else { json })?, path })
    }

    /// Its MCP servers and hooks.
    pub fn declared(&self) -> Vec<SetUp> {
        let servers = ["mcpServers", "mcp_servers"].into_iter().flat_map(|key| self.servers(&self.root.object(key)));
        servers.chain(self.hooks(&self.root.object("hooks"))).collect()
    }

    /// The same for a plugin's file, which may put them a level higher or lower.
    pub fn declared_by_plugin(&self) -> Vec<SetUp> {
        let nested = self.root.object("hooks").object("hooks");
        [self.declared(), self.servers(&self.root), self.hooks(&self.root), self.hooks(&nested)].concat()
    }

    /// The servers that `.claude.json` keeps for one project.
    pub fn project_servers(&self, project: &str) -> Vec<SetUp> {
        self.servers(&self.root.object("projects").object(project).object("mcpServers"))
    }

    /// The plugins that it switches on or off.
    pub fn plugin_switches(&self) -> Vec<(String, bool)> {
        let (claude, codex) = (self.root.object("enabledPlugins"), self.root.object("plugins"));
        let claude = claude.members().map(|(name, switch)| (name, switch.get() != "false"));
        let codex = codex.members().map(|(name, table)| (name, Object::of(table).flag("enabled") != Some(false)));
        claude.chain(codex).map(|(name, on)| (name.to_owned(), on)).collect()
    }

    fn servers(&self, servers: &Object) -> Vec<SetUp> {
        let server = |(name, server)| {
            let server = Object::of(server);
            let command = target(&server).filter(|_| server.flag("enabled") != Some(false))?;
            Some(SetUp::Server { name: as_in_tool_names(name), command, path: self.path.to_owned() })
        };
        servers.members().filter_map(server).collect()
    }

    fn hooks(&self, events: &Object) -> Vec<SetUp> {
        let mut found = Vec::new();
        for (event, groups) in events.members() {
            for hook in elements(groups).into_iter().flat_map(|group| Object::of(group).objects("hooks")) {
                let Some(handler) = target(&hook).or_else(|| hook.string("prompt")) else { continue };
                found.push(SetUp::Hook { event: event.to_owned(), handler, path: self.path.to_owned() });
            }
        }
        found
    }
}

/// `my.notes` offers `mcp__my_notes__…`, and the wire knows it by that name alone.
pub fn as_in_tool_names(server: &str) -> String {
    server.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}

/// A command with its arguments as a shell would read them, or else a URL.
fn target(entry: &Object) -> Option<String> {
    let Some(command) = entry.string("command") else { return entry.string("url") };
    Some(entry.strings("args").iter().fold(command, |line, word| line + " " + &quote(word)))
}

/// `word` as one word of a shell command.
pub fn quote(word: &str) -> String {
    let is_plain = !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "@%+=:,./_-".contains(c));
    if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}
