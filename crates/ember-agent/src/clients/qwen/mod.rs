//! Qwen Code. A provider in its settings beats the shell, so the routing is pinned in system settings of our own, which
//! beat a project's.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::{Map, Value, json};

use super::settings::{self, variable};
use super::{Client, Invocation, Obstacle, RoutePlaces, Setting, gemini};
use crate::launch::router::{Api, Router};
use crate::watcher::Homes;

const SYSTEM_SETTINGS: &str = "QWEN_CODE_SYSTEM_SETTINGS_PATH";
const SYSTEM_DEFAULTS: &str = "QWEN_CODE_SYSTEM_DEFAULTS_PATH";
const SYSTEM_FILE: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/QwenCode/settings.json"
} else {
    "/etc/qwen-code/settings.json"
};
const PROJECT_FILE: &str = ".qwen/settings.json";
const BUILT_IN_PROVIDERS: [&str; 5] = ["anthropic", "gemini", "openai", "openai-responses", "vertex-ai"];
const OPENAI_URL: &str = "OPENAI_BASE_URL";
const ANTHROPIC_URL: &str = "ANTHROPIC_BASE_URL";
const URL_OPTION: &str = "--openai-base-url";

pub struct Qwen;

/// What the user and their administrator chose. A project has no say.
struct Choices {
    settings: Value,
    env_files: [PathBuf; 2],
    login: String,
}

impl Client for Qwen {
    fn command(&self) -> &'static str {
        "qwen"
    }

    fn title(&self) -> &'static str {
        "Qwen Code"
    }

    fn packages(&self) -> &'static [&'static str] {
        &["@qwen-code/qwen-code"]
    }

    fn upstreams(&self) -> &'static [Api] {
        &[]
    }

    fn proxy_obstacle(&self, invocation: &Invocation) -> Result<Option<Obstacle>> {
        let Choices { login, settings: mut here, .. } = Choices::read(invocation)?;
        settings::merge(&mut here, settings::read(Path::new(PROJECT_FILE))?);
        let fixed = api_of(&login).is_none().then(|| format!("with the login `{login}`, Qwen Code takes no base URL"));
        Ok(fixed.or_else(|| gemini::container(invocation, "QWEN_SANDBOX", &here)).map(Obstacle::Impossible))
    }

    fn route(&self, invocation: &mut Invocation, router: &Router<'_>) -> Result<()> {
        let choices = Choices::read(invocation)?;
        let mut routed = Routed { router, stand_ins: Map::new() };
        let providers = routed.providers(&choices.settings)?;
        let own = |name| choices.variable(name).map(|setting| setting.value);
        let in_settings = choices.settings["security"]["auth"]["baseUrl"].as_str().map(str::to_owned);
        let [openai, anthropic] = [(Api::OpenAi, OPENAI_URL), (Api::Anthropic, ANTHROPIC_URL)]
            .map(|(api, name)| own(name).or(in_settings.clone().filter(|_| api_of(&choices.login) == Some(api))));
        let openai = invocation.values(&[URL_OPTION]).pop().or(openai);
        // Its own default is not OpenAI, so a guess could send the key to the wrong vendor.
        ensure!(
            openai.is_some()
                || !providers.is_empty()
                || choices.login == "anthropic"
                || router.has_own_upstream(Api::OpenAi),
            "neither your shell nor your own Qwen Code settings name a provider; set `{OPENAI_URL}`"
        );
        invocation.remove(&[URL_OPTION]);
        invocation.set_variable(OPENAI_URL, router.stand_in(Api::OpenAi, openai.as_deref())?);
        invocation.set_variable(ANTHROPIC_URL, router.stand_in(Api::Anthropic, anthropic.as_deref())?);

        let mut system = settings::read(&system_file())?;
        // The chosen model is known by its name and its address.
        let chosen = choices.settings["model"]["baseUrl"].as_str().and_then(|url| routed.stand_ins.get(url));
        let model = chosen.map_or(json!({}), |url| json!({"baseUrl": url}));
        settings::merge(&mut system, json!({"model": model, "security": {"auth": {"selectedType": choices.login}}}));
        system["modelProviders"] = no_models(&choices.settings)?.into_iter().chain(providers).collect();
        let file = invocation.private_file("settings.json", &system)?;
        invocation.set_variable(SYSTEM_SETTINGS, file.to_string_lossy());
        invocation.set_variable(SYSTEM_DEFAULTS, defaults_file().to_string_lossy());
        Ok(())
    }

    fn base_urls(&self, bare: &Invocation) -> Result<Vec<Setting>> {
        Ok(Choices::read(bare)?.variable(OPENAI_URL).into_iter().collect())
    }

    fn route_places(&self, homes: &Homes, project: &Path) -> Result<RoutePlaces> {
        let folders = [home(homes), project.join(".qwen")];
        let other_files =
            folders.iter().flat_map(|folder| [folder.join("settings.json"), folder.join(".env")]).collect();
        Ok(RoutePlaces { other_files, variables: &[OPENAI_URL, ANTHROPIC_URL], ..RoutePlaces::default() })
    }
}

impl Choices {
    fn read(invocation: &Invocation) -> Result<Self> {
        let homes = Homes::locate()?;
        let settings = settings::read_all([defaults_file(), home(&homes).join("settings.json"), system_file()])?;
        let selected = settings["security"]["auth"]["selectedType"].as_str().map(str::to_owned);
        let has_only_anthropic = variable("ANTHROPIC_API_KEY").is_some() && variable("OPENAI_API_KEY").is_none();
        let by_key = if has_only_anthropic { "anthropic" } else { "openai" };
        let login = invocation.values(&["--auth-type"]).pop().or(selected).unwrap_or_else(|| by_key.to_owned());
        Ok(Self { settings, env_files: [home(&homes).join(".env"), homes.user.join(".env")], login })
    }

    fn variable(&self, name: &str) -> Option<Setting> {
        Setting::in_shell_or(name, &self.env_files).or_else(|| {
            let value = self.settings["env"][name].as_str()?.to_owned();
            Some(Setting { name: name.to_owned(), value, source: "Qwen Code's settings".to_owned() })
        })
    }
}

struct Routed<'a> {
    router: &'a Router<'a>,
    /// By the address that each stands in for.
    stand_ins: Map<String, Value>,
}

impl Routed<'_> {
    /// The models that can be guarded, each with our address. The others are left out.
    fn providers(&mut self, settings: &Value) -> Result<Map<String, Value>> {
        let mut providers = Map::new();
        for (id, models) in settings["modelProviders"].as_object().into_iter().flatten() {
            let protocol = settings["providerProtocol"][id].as_str().unwrap_or(id);
            let (Some(api), Some(models)) = (api_of(protocol), models.as_array()) else { continue };
            let models: Result<_> = models.iter().map(|model| self.model(api, model.clone())).collect();
            providers.insert(id.clone(), Value::Array(models?));
        }
        Ok(providers)
    }

    /// A model without an address takes the variable's, which is ours.
    fn model(&mut self, api: Api, mut model: Value) -> Result<Value> {
        if let Some(url) = model["baseUrl"].as_str().map(str::to_owned) {
            if !self.stand_ins.contains_key(&url) {
                self.stand_ins.insert(url.clone(), self.router.chain(api, &url)?.into());
            }
            model["baseUrl"] = self.stand_ins[&url].clone();
        }
        Ok(model)
    }
}

/// The client merges providers by their ids, so one that is to be left out has to be named, with no models.
fn no_models(own: &Value) -> Result<Map<String, Value>> {
    let project = settings::read(Path::new(PROJECT_FILE))?;
    let listed = [own, &project].into_iter().filter_map(|settings| settings["modelProviders"].as_object());
    let ids = listed.flat_map(Map::keys).map(String::as_str).chain(BUILT_IN_PROVIDERS);
    Ok(ids.map(|id| (id.to_owned(), json!([]))).collect())
}

fn api_of(protocol: &str) -> Option<Api> {
    match protocol {
        "openai" | "openai-responses" => Some(Api::OpenAi),
        "anthropic" => Some(Api::Anthropic),
        _ => None,
    }
}

fn home(homes: &Homes) -> PathBuf {
    settings::folder("QWEN_HOME", homes.user.join(".qwen"))
}

fn system_file() -> PathBuf {
    settings::folder(SYSTEM_SETTINGS, SYSTEM_FILE.into())
}

fn defaults_file() -> PathBuf {
    settings::folder(SYSTEM_DEFAULTS, system_file().with_file_name("system-defaults.json"))
}
