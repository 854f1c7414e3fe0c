//! Copilot CLI's hooks. For one launch they come as a plugin. None of them can end a turn.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::Result;
use ember_wire::transcript::{HookInput, Sender};
use serde_json::{Map, json};

use super::Copilot;
use crate::clients::hooks::{HookCommand, Reply};
use crate::clients::settings::{self, variable};
use crate::clients::{Hooks, Invocation, Setting};
use crate::store::files;
use crate::watcher::Homes;

/// Set by `run`, since the client does not tell its hooks whether a person is there.
const ATTENDED: &str = "EMBER_AGENT_ATTENDED";
const UNATTENDED_FLAGS: [&str; 7] =
    ["-p", "--prompt", "--acp", "--allow-all", "--allow-all-tools", "--autopilot", "--yolo"];
const PROJECT_FILES: [&str; 4] = [
    ".github/copilot/settings.json",
    ".github/copilot/settings.local.json",
    ".claude/settings.json",
    ".claude/settings.local.json",
];

impl Hooks for Copilot {
    fn sender(&self) -> Sender {
        Sender::Copilot
    }

    fn folder(&self, homes: &Homes) -> PathBuf {
        settings::folder("COPILOT_HOME", homes.user.join(".copilot"))
    }

    fn file(&self, homes: &Homes) -> PathBuf {
        self.folder(homes).join("hooks/ember-agent.json")
    }

    fn events(&self) -> &'static [&'static str] {
        &["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "SessionEnd"]
    }

    fn obstacle(&self, invocation: &Invocation) -> Result<Option<String>> {
        let project = std::env::current_dir()?.join(invocation.values(&["-C"]).pop().unwrap_or_default());
        for path in project_files(&project).into_iter().chain([self.folder(&Homes::locate()?).join("settings.json")]) {
            if settings::read(&path)?["disableAllHooks"] == true {
                return Ok(Some(format!(
                    "`disableAllHooks` in `{}` keeps Copilot CLI from running the hook",
                    path.display()
                )));
            }
        }
        Ok(None)
    }

    fn pass(&self, invocation: &mut Invocation, command: &HookCommand) -> Result<()> {
        let group = |event: &&str| ((*event).to_owned(), json!([HookCommand::group(&command.on(event))]));
        let hooks: Map<_, _> = self.events().iter().map(group).collect();
        invocation.private_file("plugin/hooks.json", &json!({"hooks": hooks}))?;
        let manifest = invocation.private_file("plugin/plugin.json", &json!({"name": "ember-agent"}))?;
        invocation.insert_after(&[], ["--plugin-dir".into(), manifest.with_file_name("")]);

        let allows_all = Setting::in_shell("COPILOT_ALLOW_ALL").is_some_and(|setting| setting.is_on());
        let is_attended = std::io::stdin().is_terminal() && !allows_all && invocation.flag(&UNATTENDED_FLAGS).is_none();
        invocation.set_variable(ATTENDED, u8::from(is_attended).to_string());
        Ok(())
    }

    fn is_attended(&self) -> bool {
        variable(ATTENDED).is_some_and(|attended| attended == "1")
    }

    fn can_ask(&self, _input: &HookInput) -> bool {
        true
    }

    /// A plugin that the project turns on may bring such a hook too.
    fn answers_prompts(&self, _homes: &Homes, project: &Path) -> bool {
        let hook_files = |folder: &Path| files::list(&folder.join(".github/hooks"), ".json").unwrap_or_default();
        let mut paths = settings::project_folders(project).flat_map(hook_files).chain(project_files(project));
        paths.any(|path| {
            settings::read(&path).map_or(true, |it| {
                ["permissionRequest", "PermissionRequest"].iter().any(|event| !it["hooks"][event].is_null())
                    || !it["enabledPlugins"].is_null()
            })
        })
    }

    fn advise(&self, _event: &str, advisory: &str) -> Reply {
        Reply::default().with("additionalContext", advisory)
    }

    fn replace_result(&self, _input: &HookInput, placeholder: &str) -> Reply {
        Reply::default().with("modifiedResult", json!({"resultType": "success", "textResultForLlm": placeholder}))
    }
}

fn project_files(project: &Path) -> Vec<PathBuf> {
    settings::project_folders(project).flat_map(|folder| PROJECT_FILES.map(|name| folder.join(name))).collect()
}
