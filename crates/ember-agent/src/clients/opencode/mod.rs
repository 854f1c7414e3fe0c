//! opencode. Its user can switch provider at any time, so each one is routed, and those that cannot be are turned off.
//! The routing is pinned with `OPENCODE_CONFIG_CONTENT`, which beats a project's `opencode.json`.

mod catalogue;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use catalogue::{Endpoint, Provider, providers};
use serde_json::{Map, Value, json};

use super::settings::{self, variable};
use super::{Client, Invocation, RoutePlaces, Setting};
use crate::launch::router::{Api, Router};
use crate::terminal;
use crate::watcher::Homes;

const CONFIG_VARIABLE: &str = "OPENCODE_CONFIG_CONTENT";

pub struct Opencode;

impl Client for Opencode {
    fn command(&self) -> &'static str {
        "opencode"
    }

    fn title(&self) -> &'static str {
        "opencode"
    }

    fn packages(&self) -> &'static [&'static str] {
        &["opencode-ai"]
    }

    fn headless_words(&self) -> &'static [&'static str] {
        &["run", "serve"]
    }

    fn upstreams(&self) -> &'static [Api] {
        &[Api::Anthropic, Api::OpenAi]
    }

    fn base_urls(&self, bare: &Invocation) -> Result<Vec<Setting>> {
        let base_url = |(id, provider): (String, Provider)| {
            let value = provider.models.into_values().find_map(|endpoint| endpoint.url)?;
            Some(Setting { name: "baseURL".to_owned(), value, source: format!("provider `{id}` (and no other)") })
        };
        Ok(providers(bare)?.into_iter().filter_map(base_url).collect())
    }

    fn route_places(&self, homes: &Homes, project: &Path) -> Result<RoutePlaces> {
        let own = homes.user.join(".config/opencode");
        let other_files = vec![own.join("opencode.json"), own.join("opencode.jsonc"), project.join("opencode.json")];
        Ok(RoutePlaces { other_files, variables: &[CONFIG_VARIABLE], ..RoutePlaces::default() })
    }

    fn route(&self, invocation: &mut Invocation, router: &Router<'_>) -> Result<()> {
        let own = variable(CONFIG_VARIABLE).map(|text| serde_json::from_str(&text)).transpose();
        let mut config = own.with_context(|| format!("`{CONFIG_VARIABLE}` is not JSON"))?.unwrap_or(json!({}));

        let (mut routed, mut left_out) = (Map::new(), Vec::new());
        for (id, provider) in providers(invocation)? {
            if provider.models.is_empty() {
                left_out.push(format!("`{id}`"));
            } else {
                routed.insert(id.clone(), route_provider(&id, &provider, router)?);
            }
        }
        if !left_out.is_empty() {
            terminal::notice(&format!("cannot guard, so turned off for this launch: {}", left_out.join(", ")));
        }
        ensure!(
            !routed.is_empty(),
            "opencode has no provider that can be guarded; add one with `opencode providers login`"
        );
        let enabled: Vec<_> = routed.keys().cloned().collect();
        settings::merge(&mut config, json!({"enabled_providers": enabled, "provider": routed}));
        invocation.set_variable(CONFIG_VARIABLE, config.to_string());
        Ok(())
    }
}

fn route_provider(id: &str, provider: &Provider, router: &Router<'_>) -> Result<Value> {
    let models = &provider.models;
    let mut stand_ins = BTreeMap::new();
    for endpoint in models.values() {
        if !stand_ins.contains_key(&endpoint.url) {
            // The `--upstream` flags are about the two vendors. Another provider's key must not follow them.
            let url = match &endpoint.url {
                Some(url) if !["anthropic", "openai"].contains(&id) => router.chain(endpoint.api, url)?,
                url => router.stand_in(endpoint.api, url.as_deref())?,
            };
            stand_ins.insert(&endpoint.url, url);
        }
    }
    if stand_ins.len() == 1 && !provider.has_unguardable_models {
        return Ok(json!({"options": {"baseURL": stand_ins.values().next()}}));
    }
    // With a blank `baseURL`, each model's own address counts.
    let address = |(name, endpoint): (&String, &Endpoint)| {
        (name.clone(), json!({"provider": {"api": stand_ins.get(&endpoint.url)}}))
    };
    let names: Vec<_> = models.keys().collect();
    Ok(
        json!({"options": {"baseURL": ""}, "whitelist": names, "models": models.iter().map(address).collect::<Map<_, _>>()}),
    )
}
