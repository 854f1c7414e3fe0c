//! GitHub Copilot CLI. Only a provider of the user's own has a base URL. GitHub's models are guarded through the hook.

mod hooks;

use std::path::Path;

use anyhow::Result;

use super::settings::variable;
use super::{Client, Hooks, Invocation, Obstacle, RoutePlaces, Setting};
use crate::launch::router::{Api, Router};
use crate::watcher::Homes;

const BASE_URL: &str = "COPILOT_PROVIDER_BASE_URL";

pub struct Copilot;

impl Client for Copilot {
    fn command(&self) -> &'static str {
        "copilot"
    }

    fn title(&self) -> &'static str {
        "Copilot CLI"
    }

    fn packages(&self) -> &'static [&'static str] {
        &["@github/copilot/"]
    }

    fn upstreams(&self) -> &'static [Api] {
        &[]
    }

    fn prepare(&self, invocation: &Invocation) -> Result<()> {
        anyhow::ensure!(
            invocation.flag(&["--connect"]).is_none(),
            "with `--connect` the session runs elsewhere; guard it there, with `ember-agent hook install`"
        );
        Ok(())
    }

    fn proxy_obstacle(&self, _invocation: &Invocation) -> Result<Option<Obstacle>> {
        let reason = || format!("without `{BASE_URL}`, Copilot CLI talks only to GitHub");
        Ok(variable(BASE_URL).is_none().then(reason).map(Obstacle::Impossible))
    }

    fn route(&self, invocation: &mut Invocation, router: &Router<'_>) -> Result<()> {
        let is_anthropic = variable("COPILOT_PROVIDER_TYPE").is_some_and(|kind| kind.eq_ignore_ascii_case("anthropic"));
        let api = if is_anthropic { Api::Anthropic } else { Api::OpenAi };
        invocation.set_variable(BASE_URL, router.stand_in(api, variable(BASE_URL).as_deref())?);
        invocation.set_variable("COPILOT_PROVIDER_TRANSPORT", "http");
        Ok(())
    }

    fn hooks(&self) -> Option<&dyn Hooks> {
        Some(self)
    }

    fn base_urls(&self, _bare: &Invocation) -> Result<Vec<Setting>> {
        Ok(Setting::in_shell(BASE_URL).into_iter().collect())
    }

    fn route_places(&self, _homes: &Homes, _project: &Path) -> Result<RoutePlaces> {
        Ok(RoutePlaces { variables: &[BASE_URL], ..RoutePlaces::default() })
    }
}
