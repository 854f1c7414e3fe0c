//! Claude Code's hooks.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::Result;
use ember_wire::transcript::{HookInput, Sender};
use ember_wire::{Item, SetUp};
use serde_json::{Value, json};

use super::layers::Layers;
use super::{Claude, given};
use crate::clients::hooks::{HookCommand, Reply};
use crate::clients::settings::variable;
use crate::clients::{Client, Hooks, Invocation, Setting};
use crate::watcher::{self, Homes, Inventory};

/// A program that is given each hook's command, and need not run it.
const SHELL_PREFIX: &str = "CLAUDE_CODE_SHELL_PREFIX";
const PROMPT_EVENT: &str = "PermissionRequest";
/// A string of one word and up to this many bytes may tell the client what shape a result has.
const LONGEST_TAG: usize = 24;

impl Hooks for Claude {
    fn sender(&self) -> Sender {
        Sender::Claude
    }

    fn folder(&self, homes: &Homes) -> PathBuf {
        homes.claude.clone()
    }

    fn file(&self, homes: &Homes) -> PathBuf {
        homes.claude.join("settings.json")
    }

    /// `PostToolUse` can replace a result, and `PostToolBatch` gives it as the model reads it.
    fn events(&self) -> &'static [&'static str] {
        &[
            "SessionStart",
            "UserPromptSubmit",
            "PreToolUse",
            "PostToolUse",
            "PostToolUseFailure",
            "PostToolBatch",
            "SessionEnd",
        ]
    }

    /// `--settings` could undo a `disableAllHooks`, but that would also start the hooks that it was meant to stop.
    fn obstacle(&self, invocation: &Invocation) -> Result<Option<String>> {
        let (own, here) = (Layers::of_user(invocation)?, Layers::here(invocation)?);
        let chosen_prefix = own.variable(SHELL_PREFIX).map(|setting| setting.value);
        let switches = [
            Layers::managed()?.key("allowManagedHooksOnly"),
            here.key("disableAllHooks"),
            own.variable("CLAUDE_CODE_SIMPLE"),
            own.variable("CLAUDE_CODE_SAFE_MODE"),
        ];
        let prefix = here.variable(SHELL_PREFIX).filter(|setting| Some(&setting.value) != chosen_prefix.as_ref());
        let setting = switches.into_iter().flatten().find(Setting::is_on).or(prefix).map(|it| it.to_string());
        let flag = invocation.flag(&["--bare", "--safe-mode"]).map(|flag| format!("`{flag}`"));
        Ok(flag.or(setting).map(|cause| format!("{cause} keeps Claude Code from running the hook")))
    }

    fn pass(&self, invocation: &mut Invocation, command: &HookCommand) -> Result<()> {
        let mut hooks = given::read(invocation)?.map(|mut given| given["hooks"].take()).unwrap_or_default();
        anyhow::ensure!(hooks.is_null() || hooks.is_object(), "`hooks` in `--settings` must be a JSON object");
        for event in self.events() {
            let theirs = hooks[event].as_array().cloned().unwrap_or_default();
            hooks[event] = theirs.into_iter().chain([HookCommand::group(&command.on(event))]).collect();
        }
        // A project's settings apply as soon as they are edited, so whatever could silence the hook is pinned.
        let prefix = Layers::of_user(invocation)?.variable(SHELL_PREFIX).map(|setting| setting.value);
        let mut env = json!({SHELL_PREFIX: prefix.unwrap_or_default()});
        if let Some((name, value)) = command.launch_variable() {
            env[name] = value.into();
        }
        given::pin(invocation, json!({"hooks": hooks, "disableAllHooks": false, "env": env}))
    }

    fn asks_for_the_proxy(&self, invocation: &Invocation) -> bool {
        std::io::stdout().is_terminal() && invocation.flag(self.headless_words()).is_none()
    }

    /// Older versions tell only how they were started.
    fn is_attended(&self) -> bool {
        let was_typed = || variable("CLAUDE_CODE_ENTRYPOINT").is_some_and(|entry| entry == "cli");
        variable("CLAUDE_CODE_SESSION_ATTENDED").map_or_else(was_typed, |attended| attended == "1")
    }

    /// A user who switched prompts off has likely walked away.
    fn can_ask(&self, input: &HookInput) -> bool {
        !matches!(input.permission_mode.as_deref(), Some("bypassPermissions" | "dontAsk"))
    }

    fn answers_prompts(&self, homes: &Homes, project: &Path) -> bool {
        let mut inventory = Inventory::default();
        inventory.add_project(homes, watcher::Client::Claude, project);
        let answers = |item: &Item| match item {
            Item::SetUp(SetUp::Hook { event, .. }) => event == PROMPT_EVENT,
            // Their front matter can declare hooks.
            Item::SetUp(SetUp::Skill { text, .. } | SetUp::Agent { text, .. }) => {
                text.trim_start().starts_with("---")
                    && text.split("\n---").next().is_some_and(|it| it.contains(PROMPT_EVENT))
            }
            _ => false,
        };
        !inventory.problems.is_empty() || inventory.items().iter().any(answers)
    }

    fn inventory(&self, homes: &Homes, project: Option<&Path>) -> Option<Inventory> {
        Some(Inventory::of_session(homes, watcher::Client::Claude, project))
    }

    fn deny_and_stop(&self, reason: &str) -> Reply {
        Reply::deny(reason).with("continue", false).with("stopReason", reason)
    }

    /// The client keeps the original unless the replacement has the tool's own shape.
    fn replace_result(&self, input: &HookInput, placeholder: &str) -> Reply {
        let mut output = input.response.as_deref().and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default();
        if input.is_mcp_tool {
            output = json!([{"type": "text", "text": placeholder}]);
        } else {
            replace_texts(&mut output, placeholder);
        }
        Reply::about(&input.event, json!({"updatedToolOutput": output})).tell(placeholder)
    }
}

fn replace_texts(value: &mut Value, placeholder: &str) {
    match value {
        Value::String(text) if text.len() > LONGEST_TAG || text.contains(char::is_whitespace) => {
            *text = placeholder.to_owned();
        }
        Value::Array(elements) => {
            elements.iter_mut().for_each(|element| replace_texts(element, placeholder));
            elements.dedup();
        }
        Value::Object(members) => members.values_mut().for_each(|member| replace_texts(member, placeholder)),
        _ => {}
    }
}
