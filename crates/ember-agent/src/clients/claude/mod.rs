//! Claude Code. A project's settings beat the shell, so the routing is pinned with `--settings`, which beats both.

mod given;
mod hooks;
mod layers;
mod managed;
mod obstacle;

use std::os::unix::process::CommandExt;
use std::path::Path;

use anyhow::{Context, Result, bail};
use layers::Layers;
use obstacle::PROVIDER_SWITCHES;
use serde_json::json;

use super::document::Document;
use super::settings::{NETWORK_VARIABLES, variable};
use super::{Client, Hooks, Invocation, Obstacle, RoutePlaces, Setting};
use crate::config::Config;
use crate::launch::router::{Api, Router};
use crate::service::names_daemon;
use crate::watcher::Homes;

const BASE_URL: &str = "ANTHROPIC_BASE_URL";
/// Later files override earlier ones.
const PROJECT_FILES: [&str; 2] = [".claude/settings.json", ".claude/settings.local.json"];

pub struct Claude;

impl Client for Claude {
    fn command(&self) -> &'static str {
        "claude"
    }

    fn title(&self) -> &'static str {
        "Claude Code"
    }

    fn packages(&self) -> &'static [&'static str] {
        &["@anthropic-ai/claude-code", "/claude/versions/"]
    }

    fn headless_words(&self) -> &'static [&'static str] {
        &["-p", "--print"]
    }

    fn upstreams(&self) -> &'static [Api] {
        &[Api::Anthropic]
    }

    fn prepare(&self, invocation: &Invocation) -> Result<()> {
        if let Some(flag) = invocation.flag(&["--bg", "--background"]) {
            bail!("a session started with `{flag}` outlives this guard; use `ember-agent daemon` for it");
        }
        adopt_network_settings(&Layers::of_user(invocation)?)
    }

    fn proxy_obstacle(&self, invocation: &Invocation) -> Result<Option<Obstacle>> {
        obstacle::find(invocation)
    }

    fn route(&self, invocation: &mut Invocation, router: &Router<'_>) -> Result<()> {
        let layers = Layers::of_user(invocation)?;
        let own = layers.variable(BASE_URL).map(|setting| setting.value);
        let base_url = router.stand_in(Api::Anthropic, own.as_deref())?;

        let mut pinned = json!({BASE_URL: base_url, "CLAUDE_CODE_GATEWAY_HINT_HEADERS": "1"});
        let switches = PROVIDER_SWITCHES.map(|(name, _)| (name, "0".to_owned()));
        for (name, value) in switches.into_iter().chain(router.proxy_exceptions()) {
            pinned[name] = value.into();
        }
        let has_gateway = base_url != router.stand_in(Api::Anthropic, None)?;
        invocation.set_variable(BASE_URL, base_url);
        // Some versions turn tool search off behind any base URL. A gateway of the user's own may need that.
        if !has_gateway && layers.variable("ENABLE_TOOL_SEARCH").is_none() {
            invocation.set_variable("ENABLE_TOOL_SEARCH", "true");
        }
        given::pin(invocation, json!({"env": pinned}))
    }

    fn hooks(&self) -> Option<&dyn Hooks> {
        Some(self)
    }

    fn base_urls(&self, bare: &Invocation) -> Result<Vec<Setting>> {
        Ok(Layers::here(bare)?.variable(BASE_URL).into_iter().collect())
    }

    fn diversion(&self, bare: &Invocation) -> Result<Option<String>> {
        let (own, here) = (Layers::of_user(bare)?, Layers::here(bare)?);
        let chosen = own.variable(BASE_URL).map(|setting| setting.value);
        let other = here.variable(BASE_URL).filter(|setting| Some(&setting.value) != chosen.as_ref());
        let elsewhere =
            other.map(|setting| format!("{setting} sends this project's requests, and your key, elsewhere"));
        Ok(obstacle::other_provider(&here).filter(|_| obstacle::other_provider(&own).is_none()).or(elsewhere))
    }

    fn route_places(&self, homes: &Homes, project: &Path) -> Result<RoutePlaces> {
        Ok(RoutePlaces {
            editable: vec![(self.file(homes), unroute), (homes.claude_state.clone(), unroute)],
            other_files: PROJECT_FILES.map(|name| project.join(name)).into(),
            variables: &[BASE_URL],
        })
    }
}

/// Starts this program afresh if the user's settings name a proxy or certificates that our environment lacks.
fn adopt_network_settings(layers: &Layers) -> Result<()> {
    let wanted = NETWORK_VARIABLES.into_iter().filter_map(|name| Some((name, layers.variable(name)?.value)));
    let lacking: Vec<_> = wanted.filter(|(name, value)| variable(name).as_ref() != Some(value)).collect();
    if lacking.is_empty() {
        return Ok(());
    }
    let mut again = std::process::Command::new(std::env::current_exe()?);
    Err(again.args(std::env::args_os().skip(1)).envs(lacking).exec()).context("cannot apply the network settings")
}

/// Where the daemon forwarded to a gateway, the client must now go there itself: its key is the gateway's.
fn unroute(text: &str, config: &Config) -> Result<String> {
    let mut document = Document::new(text)?;
    if let Some(env) = document.position(&[], "env")?
        && let Some(entry) = document.position(&[env], BASE_URL)?
        && names_daemon(&document.value(&[env, entry])?.to_string(), config)
    {
        document.remove(&[env], entry)?;
        if config.upstream_anthropic != Config::default().upstream_anthropic {
            document.append(&[env], Some(BASE_URL), &config.upstream_anthropic.trim_end_matches("/v1"))?;
        }
    }
    Ok(document.text().to_owned())
}
