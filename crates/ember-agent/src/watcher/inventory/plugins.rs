//! The plugins that are installed and switched on, and what each one brings.

use std::collections::BTreeMap;
use std::path::Path;

use ember_wire::SetUp;
use ember_wire::setup::{Part, Settings, as_in_tool_names};

use super::{Client, Homes, Inventory, settings_files};

const MANIFESTS: [&str; 2] = [".claude-plugin/plugin.json", ".codex-plugin/plugin.json"];
const DEFAULT_PARTS: [(Part, &str); 5] = [
    (Part::Settings, ".mcp.json"),
    (Part::Settings, "hooks/hooks.json"),
    (Part::Skills, "skills"),
    (Part::Commands, "commands"),
    (Part::Agents, "agents"),
];

impl Inventory {
    /// With no `project`, the user's plugins. With one, those that it adds to them.
    pub fn add_plugins(&mut self, homes: &Homes, client: Client, project: Option<&Path>) {
        let user = self.switches(client, homes.of(client));
        if client == Client::Codex {
            for (name, _) in user.iter().filter(|(_, on)| **on && project.is_none()) {
                let Some((plugin, market)) = name.split_once('@') else { continue };
                let versions = self.list(&homes.codex.join("plugins/cache").join(market).join(plugin));
                versions.iter().for_each(|folder| self.add_plugin(name, folder));
            }
            return;
        }
        let local = project.map(|project| self.switches(client, &project.join(".claude"))).unwrap_or_default();
        let registry = homes.claude.join("plugins/installed_plugins.json");
        for plugin in self.read(&registry, |registry: &Settings| registry.installed_plugins()) {
            let (user, local) = (user.get(&plugin.name), local.get(&plugin.name));
            let is_users = plugin.project.is_none() && user != Some(&false);
            let applies = match (project, &plugin.project) {
                (None, _) => is_users,
                (Some(project), Some(only)) => project == Path::new(only) && local.or(user) != Some(&false),
                (Some(_), None) => !is_users && local == Some(&true),
            };
            if applies {
                self.add_plugin(&plugin.name, Path::new(&plugin.folder));
            }
        }
    }

    fn switches(&mut self, client: Client, folder: &Path) -> BTreeMap<String, bool> {
        let read = |file| self.read(&folder.join(file), |settings: &Settings| settings.plugin_switches());
        settings_files(client).into_iter().flat_map(read).collect()
    }

    fn add_plugin(&mut self, name: &str, folder: &Path) {
        let first = self.found.len();
        let mut parts: Vec<_> = DEFAULT_PARTS.iter().map(|(part, path)| (*part, folder.join(path))).collect();
        for manifest in MANIFESTS.map(|file| folder.join(file)) {
            let added = self.read(&manifest, |manifest: &Settings| manifest.plugin_parts());
            parts.extend(added.into_iter().map(|(part, path)| (part, folder.join(path))));
            parts.push((Part::Settings, manifest));
        }
        for (index, (part, path)) in parts.iter().enumerate() {
            match part {
                _ if parts[..index].iter().any(|(earlier, place)| earlier == part && path.starts_with(place)) => {}
                Part::Settings => {
                    let declared = self.read(path, |settings: &Settings| settings.declared_by_plugin());
                    self.found.extend(declared);
                }
                Part::Skills => self.add_skills(path),
                Part::Commands => self.add_commands(path),
                Part::Agents => self.add_agents(path),
            }
        }
        let name = name.split('@').next().unwrap_or(name).to_owned();
        let (mut servers, mut hooks, mut agents) = (0, 0, 0);
        for part in &mut self.found[first..] {
            match part {
                SetUp::Server { name: server, .. } => {
                    *server = as_in_tool_names(&format!("plugin:{name}:{server}"));
                    servers += 1;
                }
                SetUp::Hook { .. } => hooks += 1,
                SetUp::Agent { .. } => agents += 1,
                _ => {}
            }
        }
        self.found.insert(first, SetUp::Plugin { name, servers, hooks, agents, path: folder.display().to_string() });
    }
}
