//! Codex's configuration, and the provider that it selects.

use std::path::Path;

use serde_json::{Value, json};

use super::CONFIG_OPTION;
use crate::clients::Invocation;
use crate::clients::settings::{self, variable};
use crate::launch::router::Api;
use crate::watcher::Homes;

const BUILT_IN: &str = "openai";
/// By one of these in a base URL, or else by the provider's name, Codex knows that it is talking to Azure.
const AZURE_MARKS: [&str; 6] =
    ["openai.azure.", "cognitiveservices.azure.", "aoai.azure.", "azure-api.", "azurefd.", "windows.net/openai"];

/// The provider that a launch would use. Codex takes none from a project.
pub struct Provider {
    id: String,
    pub base_url: Option<String>,
    pub api: Api,
    /// Why no proxy can guard it.
    pub obstacle: Option<String>,
}

impl Provider {
    pub fn of(invocation: &Invocation) -> anyhow::Result<Self> {
        let home = Homes::locate()?.codex;
        let config = configuration(invocation, &home)?;
        let id = config["model_provider"].as_str().unwrap_or(BUILT_IN).to_owned();
        if id == BUILT_IN {
            let base_url = config["openai_base_url"].as_str().filter(|url| !url.is_empty()).map(str::to_owned);
            return Ok(Self { id, base_url, api: login(&home), obstacle: None });
        }
        let provider = &config["model_providers"][&id];
        let uses_login = provider["requires_openai_auth"] == true;
        let base_url = provider["base_url"].as_str().map(str::to_owned);
        let is_routable = base_url.is_some() || uses_login || provider["env_key"].is_string();
        let obstacle = (!is_routable).then(|| format!("the Codex provider `{id}` has no `base_url` to forward to"));
        Ok(Self { id, base_url, api: if uses_login { login(&home) } else { Api::OpenAi }, obstacle })
    }

    /// The settings that select it, with `stand_in` for its base URL.
    pub fn pins(&self, stand_in: &str) -> Vec<String> {
        let mut pins = vec![format!("model_provider={}", json!(self.id))];
        let own = self.base_url.as_deref().unwrap_or_default().to_lowercase();
        if self.id != BUILT_IN && AZURE_MARKS.iter().any(|mark| own.contains(mark)) {
            pins.push(format!("model_providers.{}.name=\"Azure\"", self.id));
        }
        pins.push(format!("{}={}", self.key(), json!(stand_in)));
        pins
    }

    /// The setting that holds its base URL.
    pub fn key(&self) -> String {
        if self.id == BUILT_IN { "openai_base_url".into() } else { format!("model_providers.{}.base_url", self.id) }
    }
}

/// Codex turns on some features only for a base URL shaped like ChatGPT's. The proxy itself goes by each request's
/// headers, so a login that is kept in a keyring still reaches the right host.
fn login(home: &Path) -> Api {
    let auth = settings::read(&home.join("auth.json")).unwrap_or_default();
    let is_chatgpt = auth["auth_mode"].as_str().map_or(auth["tokens"].is_object(), |mode| mode.starts_with("chatgpt"));
    if is_chatgpt && variable("CODEX_API_KEY").is_none() { Api::ChatGpt } else { Api::OpenAi }
}

pub fn configuration(invocation: &Invocation, home: &Path) -> anyhow::Result<Value> {
    let mut config = settings::read(Path::new("/etc/codex/config.toml"))?;
    if invocation.flag(&["--ignore-user-config"]).is_none() {
        settings::merge(&mut config, settings::read(&home.join("config.toml"))?);
    }
    if let Some(profile) = invocation.values(&["-p", "--profile"]).pop() {
        settings::merge(&mut config, settings::read(&home.join(format!("{profile}.config.toml")))?);
    }
    for (key, text) in invocation.values(&CONFIG_OPTION).iter().filter_map(|pair| pair.split_once('=')) {
        // As Codex reads it: TOML if it parses, else a string.
        let parsed = toml::from_str::<Value>(&format!("value = {text}")).map(|mut table| table["value"].take());
        let value = parsed.unwrap_or_else(|_| text.trim().trim_matches(['"', '\'']).into());
        settings::merge(&mut config, key.trim().rsplit('.').fold(value, |inner, name| json!({name: inner})));
    }
    Ok(config)
}
