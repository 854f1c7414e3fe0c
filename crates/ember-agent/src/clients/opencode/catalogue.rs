//! Which providers opencode would use, and where each model is served. Only opencode knows: it joins a downloaded
//! catalogue, logins, variables and several files. So we ask it, with the project's settings left out.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, ensure};
use serde_json::Value;

use crate::clients::Invocation;
use crate::clients::settings::{self, variable};
use crate::guard::block_on;
use crate::launch::NotStarted;
use crate::launch::router::Api;

const ANSWER_TIMEOUT: Duration = Duration::from_secs(120);

/// The packages that speak a dialect of ours, and the address built into those that have one of their own.
const PACKAGES: [(&str, Api, Option<&str>); 9] = [
    ("@ai-sdk/anthropic", Api::AnthropicV1, None),
    ("@ai-sdk/openai", Api::OpenAi, None),
    ("@ai-sdk/openai-compatible", Api::OpenAi, None),
    ("@ai-sdk/cerebras", Api::OpenAi, Some("https://api.cerebras.ai/v1")),
    ("@ai-sdk/groq", Api::OpenAi, Some("https://api.groq.com/openai/v1")),
    ("@ai-sdk/mistral", Api::OpenAi, Some("https://api.mistral.ai/v1")),
    ("@ai-sdk/togetherai", Api::OpenAi, Some("https://api.together.xyz/v1")),
    ("@ai-sdk/xai", Api::OpenAi, Some("https://api.x.ai/v1")),
    ("@openrouter/ai-sdk-provider", Api::OpenAi, Some("https://openrouter.ai/api/v1")),
];

#[derive(Default)]
pub struct Provider {
    /// Those that can be guarded.
    pub models: BTreeMap<String, Endpoint>,
    pub has_unguardable_models: bool,
}

pub struct Endpoint {
    pub api: Api,
    /// `None` for the vendor's own API.
    pub url: Option<String>,
}

pub fn providers(invocation: &Invocation) -> anyhow::Result<BTreeMap<String, Provider>> {
    // One after the other: on a first start, two at once would both set up its database.
    let config: Value = serde_json::from_str(&block_on(ask(invocation, &["debug", "config"]))??)
        .context("cannot read the answer to `opencode debug config`")?;
    let listing = block_on(ask(invocation, &["models", "--verbose"]))??;
    // With a ChatGPT login, opencode sends every request to a fixed address.
    let ignores_base_url = logins()["openai"]["type"] == "oauth";

    let mut providers = BTreeMap::<_, Provider>::new();
    for model in models(&listing) {
        let (Some(id), Some(name)) = (model["providerID"].as_str(), model["id"].as_str()) else { continue };
        let provider = providers.entry(id.to_owned()).or_default();
        match endpoint(&model["api"], &config["provider"][id]).filter(|_| !(id == "openai" && ignores_base_url)) {
            Some(endpoint) => _ = provider.models.insert(name.to_owned(), endpoint),
            None => provider.has_unguardable_models = true,
        }
    }
    Ok(providers)
}

fn endpoint(model_api: &Value, provider_config: &Value) -> Option<Endpoint> {
    let (package, api, built_in) = PACKAGES.into_iter().find(|(package, ..)| model_api["npm"] == *package)?;
    let stated = [&provider_config["options"]["baseURL"], &model_api["url"]].into_iter().filter_map(Value::as_str);
    let url = stated.chain(built_in).find(|url| !url.is_empty()).map(str::to_owned).or_else(|| match package {
        "@ai-sdk/anthropic" => variable("ANTHROPIC_BASE_URL"),
        _ => variable("OPENAI_BASE_URL"),
    });
    // A `${NAME}` is filled in from the provider's login, which we do not read.
    let is_known = url.as_ref().map_or(package != "@ai-sdk/openai-compatible", |url| !url.contains("${"));
    is_known.then_some(Endpoint { api, url })
}

/// The listing has each model's name on a line, and then its JSON.
fn models(listing: &str) -> impl Iterator<Item = Value> {
    listing
        .match_indices("\n{")
        .filter_map(|(start, _)| serde_json::Deserializer::from_str(listing.get(start..)?).into_iter().next()?.ok())
}

fn logins() -> Value {
    let data =
        variable("XDG_DATA_HOME").map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".local/share")));
    data.and_then(|data| settings::read(&data.join("opencode/auth.json")).ok()).unwrap_or_default()
}

async fn ask(invocation: &Invocation, question: &[&str]) -> anyhow::Result<String> {
    let failed = || format!("`{} {}` failed", invocation.program(), question.join(" "));
    // A file, because opencode can exit before a pipe has taken a long answer.
    let answer = tempfile::NamedTempFile::new()?;
    let mut command = invocation.command_without_arguments();
    command.args(question).env("OPENCODE_DISABLE_PROJECT_CONFIG", "1").kill_on_drop(true);
    let child =
        command.stdin(Stdio::null()).stdout(answer.reopen()?).stderr(Stdio::piped()).spawn().map_err(NotStarted)?;
    let output = tokio::time::timeout(ANSWER_TIMEOUT, child.wait_with_output()).await.with_context(failed)??;
    ensure!(output.status.success(), "{}: {}", failed(), String::from_utf8_lossy(&output.stderr).trim());
    Ok(std::fs::read_to_string(answer.path())?)
}
