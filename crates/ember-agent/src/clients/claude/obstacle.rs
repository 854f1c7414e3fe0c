//! When a base URL does nothing for Claude Code, or takes something away.

use anyhow::Result;

use super::layers::Layers;
use super::{BASE_URL, managed};
use crate::clients::{Invocation, Obstacle, Setting};
use crate::watcher::Homes;

/// Each of these makes the client ignore its base URL, or sign in to it.
pub const PROVIDER_SWITCHES: [(&str, &str); 7] = [
    ("CLAUDE_CODE_USE_BEDROCK", "Amazon Bedrock"),
    ("CLAUDE_CODE_USE_MANTLE", "Amazon Bedrock"),
    ("CLAUDE_CODE_USE_ANTHROPIC_AWS", "Claude on AWS"),
    ("CLAUDE_CODE_USE_VERTEX", "Google Vertex AI"),
    ("CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD", "Claude on Google Cloud"),
    ("CLAUDE_CODE_USE_FOUNDRY", "Microsoft Foundry"),
    ("CLAUDE_CODE_USE_GATEWAY", "an organisation's gateway"),
];

pub fn find(invocation: &Invocation) -> Result<Option<Obstacle>> {
    let (layers, managed) = (Layers::of_user(invocation)?, Layers::managed()?);
    let fixed = managed.in_env(BASE_URL).or_else(|| managed.key("allowedProviders"));
    let fixed = fixed.or_else(|| Setting::in_shell("ANTHROPIC_UNIX_SOCKET"));
    let fixed = fixed.map(|setting| format!("{setting} fixes where Claude Code sends its requests"));
    if let Some(reason) = other_provider(&layers).or(fixed) {
        return Ok(Some(Obstacle::Impossible(reason)));
    }
    // Behind a base URL of the user's own, ours costs nothing more.
    let cost = if layers.variable(BASE_URL).is_some_and(|own| !own.value.contains("//api.anthropic.com")) {
        None
    } else if managed::has_server(&Homes::locate()?) {
        Some("behind a base URL, Claude Code would not fetch your organisation's settings")
    } else {
        invocation.flag(&["--remote-control", "--rc"]).map(|_| "behind a base URL, Remote Control is off")
    };
    Ok(cost.map(|cost| Obstacle::Costly(cost.to_owned())))
}

pub fn other_provider(layers: &Layers) -> Option<String> {
    PROVIDER_SWITCHES.iter().find_map(|(name, provider)| {
        let setting = layers.variable(name).filter(Setting::is_on)?;
        Some(format!("{setting} sends Claude Code to {provider}, which does not go through a base URL"))
    })
}
