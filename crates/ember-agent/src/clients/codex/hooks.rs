//! Codex's hooks. It has no `ask` and no way to end a turn: given either, it reports a failed hook and runs the call.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use ember_wire::Call;
use ember_wire::transcript::{HookInput, Sender};
use serde_json::json;

use super::{CONFIG_OPTION, Codex, pin, provider, repl, trust};
use crate::clients::hooks::install::{self, Handler};
use crate::clients::hooks::{HookCommand, Reply, TIMEOUT_SECONDS};
use crate::clients::{Hooks, Invocation, settings};
use crate::watcher::{self, Homes, Inventory};

const REQUIREMENTS: &str = "/etc/codex/requirements.toml";
/// What Codex calls the file of the settings that `-c` gives.
const COMMAND_LINE: &str = "/<session-flags>/config.toml";

impl Hooks for Codex {
    fn sender(&self) -> Sender {
        Sender::Codex
    }

    fn folder(&self, homes: &Homes) -> PathBuf {
        homes.codex.clone()
    }

    fn file(&self, homes: &Homes) -> PathBuf {
        homes.codex.join("hooks.json")
    }

    fn events(&self) -> &'static [&'static str] {
        &["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse"]
    }

    fn companion(&self, homes: &Homes, before: &[Handler], after: &[Handler]) -> Result<Option<(PathBuf, String)>> {
        let config = homes.codex.join("config.toml");
        let old = install::read(&config)?;
        let new = trust::update(&old, &self.file(homes), before, after).with_context(|| {
            format!("cannot record Codex's trust in `{}`, so nothing was changed", config.display())
        })?;
        Ok((new != old).then_some((config, new)))
    }

    fn obstacle(&self, invocation: &Invocation) -> Result<Option<String>> {
        let required = settings::read(Path::new(REQUIREMENTS))?;
        let mut config = provider::configuration(invocation, &Homes::locate()?.codex)?;
        for folder in settings::project_folders(&std::env::current_dir()?) {
            settings::merge(&mut config, settings::read(&folder.join(".codex/config.toml"))?);
        }
        let is_off =
            |config: &serde_json::Value| ["hooks", "codex_hooks"].iter().any(|it| config["features"][it] == false);
        let cause = if required["allow_managed_hooks_only"] == true || is_off(&required) {
            format!("`{REQUIREMENTS}`")
        } else if is_off(&config) || invocation.values(&["--disable"]).iter().any(|feature| feature.ends_with("hooks"))
        {
            "`features.hooks = false`".to_owned()
        } else {
            return Ok(None);
        };
        Ok(Some(format!("{cause} keeps Codex from running the hook")))
    }

    fn pass(&self, invocation: &mut Invocation, command: &HookCommand) -> Result<()> {
        anyhow::ensure!(
            !invocation.values(&CONFIG_OPTION).iter().any(|setting| setting.trim_start().starts_with("hooks")),
            "our hook would replace those given with `-c`; move them to a file, or use `ember-agent hook install`"
        );
        let (mut pins, mut trusted) = (vec!["features.hooks=true".to_owned()], Vec::new());
        for event in self.events() {
            let handler = Handler { event: (*event).to_owned(), path: [0; 5], command: command.on(event) };
            let fields = format!("type=\"command\",command={},timeout={TIMEOUT_SECONDS}", json!(handler.command));
            pins.push(format!("hooks.{event}=[{{hooks=[{{{fields}}}]}}]"));
            let (key, hash) = (trust::key(Path::new(COMMAND_LINE), &handler), trust::hash(&handler));
            trusted.push(format!("{}={{trusted_hash=\"{hash}\",enabled=true}}", json!(key)));
        }
        // Codex would run an installed hook beside this one, and each call would be judged twice.
        let file = self.file(&Homes::locate()?);
        for installed in install::installed(&file) {
            trusted.push(format!("{}={{enabled=false}}", json!(trust::key(&file, &installed))));
        }
        pins.push(format!("hooks.state={{{}}}", trusted.join(",")));
        pin(invocation, &pins);
        Ok(())
    }

    fn can_ask(&self, _input: &HookInput) -> bool {
        false
    }

    fn blind_spot(&self, call: &Call) -> Option<&'static str> {
        let opens_repl = call.name == "Bash" && call.argument("command").is_some_and(repl::is_opened_by);
        opens_repl.then_some("it opens a shell or interpreter, and Codex shows no hook what is then typed into it")
    }

    fn inventory(&self, homes: &Homes, project: Option<&Path>) -> Option<Inventory> {
        Some(Inventory::of_session(homes, watcher::Client::Codex, project))
    }

    fn replace_result(&self, _input: &HookInput, placeholder: &str) -> Reply {
        Reply::default().with("decision", "block").with("reason", placeholder).tell(placeholder)
    }
}
