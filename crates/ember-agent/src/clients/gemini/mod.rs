//! Gemini CLI. It takes base URLs only from variables, and the shell beats a project's `.env`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::settings::{self, variable};
use super::{Client, Invocation, Obstacle, RoutePlaces, Setting};
use crate::launch::router::{Api, Router};
use crate::watcher::Homes;

const BASE_URL: &str = "GOOGLE_GEMINI_BASE_URL";
const API_KEY_LOGIN: &str = "gemini-api-key";
const SYSTEM_FILE: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/GeminiCli/settings.json"
} else {
    "/etc/gemini-cli/settings.json"
};
/// Where the other logins send their requests.
const OTHER_ENDPOINTS: [&str; 2] = ["CODE_ASSIST_ENDPOINT", "GOOGLE_VERTEX_BASE_URL"];
/// No server can listen on port 0.
const NOWHERE: &str = "http://127.0.0.1:0";

pub struct Gemini;

impl Client for Gemini {
    fn command(&self) -> &'static str {
        "gemini"
    }

    fn title(&self) -> &'static str {
        "Gemini CLI"
    }

    fn packages(&self) -> &'static [&'static str] {
        &["@google/gemini-cli"]
    }

    fn upstreams(&self) -> &'static [Api] {
        &[Api::Gemini]
    }

    fn proxy_obstacle(&self, invocation: &Invocation) -> Result<Option<Obstacle>> {
        let system = settings::folder("GEMINI_CLI_SYSTEM_SETTINGS_PATH", SYSTEM_FILE.into());
        let user = home(&Homes::locate()?).join("settings.json");
        let files =
            [system.with_file_name("system-defaults.json"), user.clone(), ".gemini/settings.json".into(), system];
        let here = settings::read_all(files)?;
        let login = match here["security"]["auth"]["selectedType"].as_str() {
            Some(API_KEY_LOGIN) => None,
            Some(other) => Some(format!("Gemini CLI's login `{other}` does not use the Gemini API")),
            None => Some(format!(
                "behind a base URL Gemini CLI does not work out its login: set `security.auth.selectedType` to \
                 `{API_KEY_LOGIN}` in `{}`",
                user.display()
            )),
        };
        Ok(login.or_else(|| container(invocation, "GEMINI_SANDBOX", &here)).map(Obstacle::Impossible))
    }

    fn route(&self, invocation: &mut Invocation, router: &Router<'_>) -> Result<()> {
        let own = self.base_urls(invocation)?.pop().map(|setting| setting.value);
        invocation.set_variable(BASE_URL, router.stand_in(Api::Gemini, own.as_deref())?);
        // A change of login during the session must not lead around us.
        for name in OTHER_ENDPOINTS {
            invocation.set_variable(name, NOWHERE);
        }
        Ok(())
    }

    fn base_urls(&self, _bare: &Invocation) -> Result<Vec<Setting>> {
        let homes = Homes::locate()?;
        Ok(Setting::in_shell_or(BASE_URL, &[home(&homes).join(".env"), homes.user.join(".env")]).into_iter().collect())
    }

    fn route_places(&self, homes: &Homes, project: &Path) -> Result<RoutePlaces> {
        let other_files = vec![home(homes).join(".env"), project.join(".gemini/.env")];
        Ok(RoutePlaces { other_files, variables: &[BASE_URL], ..RoutePlaces::default() })
    }
}

/// The obstacle of a sandbox with a loopback of its own. Qwen Code, a fork of this client, has the same switches.
pub fn container(invocation: &Invocation, switch: &str, settings: &Value) -> Option<String> {
    let flag = invocation.values(&["--sandbox"]).pop().filter(|value| value == "false");
    let flag = flag.or(invocation.flag(&["-s", "--sandbox"]).map(|_| "true".to_owned()));
    let setting = &settings["tools"]["sandbox"];
    let setting = setting
        .as_str()
        .map(str::to_owned)
        .or(setting.as_bool().or(setting["enabled"].as_bool()).map(|it| it.to_string()));
    let is_container = match variable(switch).or(flag).or(setting)?.to_lowercase().as_str() {
        "0" | "false" | "sandbox-exec" => false,
        // The default on macOS is Seatbelt, which shares the machine's network.
        "1" | "true" => !cfg!(target_os = "macos"),
        _ => true,
    };
    is_container.then(|| "its sandbox is a container, from which the proxy cannot be reached".to_owned())
}

fn home(homes: &Homes) -> PathBuf {
    settings::folder("GEMINI_CLI_HOME", homes.user.clone()).join(".gemini")
}
