//! Codex. It ignores `OPENAI_BASE_URL`, so the routing is pinned with `-c`, which beats every file.

mod hooks;
mod provider;
mod repl;
mod trust;

use std::path::Path;

use anyhow::Result;
use provider::Provider;

use super::{Client, Hooks, Invocation, Obstacle, RoutePlaces, Setting};
use crate::config::Config;
use crate::config::edit::edit_toml;
use crate::launch::router::{Api, Router};
use crate::service::names_daemon;
use crate::store::files;
use crate::watcher::Homes;

const CONFIG_OPTION: [&str; 2] = ["-c", "--config"];

pub struct Codex;

impl Client for Codex {
    fn command(&self) -> &'static str {
        "codex"
    }

    fn title(&self) -> &'static str {
        "Codex"
    }

    fn packages(&self) -> &'static [&'static str] {
        &[]
    }

    fn headless_words(&self) -> &'static [&'static str] {
        &["exec", "e", "review"]
    }

    fn upstreams(&self) -> &'static [Api] {
        &[Api::OpenAi, Api::ChatGpt]
    }

    fn prepare(&self, invocation: &Invocation) -> Result<()> {
        anyhow::ensure!(
            invocation.flag(&["--remote"]).is_none(),
            "with `--remote` the session runs elsewhere; guard it there, with `ember-agent hook install`"
        );
        Ok(())
    }

    fn proxy_obstacle(&self, invocation: &Invocation) -> Result<Option<Obstacle>> {
        let is_local = invocation.flag(&["--oss"]).map(|_| "with `--oss`, Codex takes no base URL from us".to_owned());
        Ok(is_local.or(Provider::of(invocation)?.obstacle).map(Obstacle::Impossible))
    }

    fn route(&self, invocation: &mut Invocation, router: &Router<'_>) -> Result<()> {
        let provider = Provider::of(invocation)?;
        let stand_in = router.stand_in(provider.api, provider.base_url.as_deref())?;
        pin(invocation, &provider.pins(&stand_in));
        Ok(())
    }

    fn hooks(&self) -> Option<&dyn Hooks> {
        Some(self)
    }

    fn base_urls(&self, bare: &Invocation) -> Result<Vec<Setting>> {
        let provider = Provider::of(bare)?;
        let (name, source) = (provider.key(), "Codex's config.toml".to_owned());
        Ok(Vec::from_iter(provider.base_url.map(|value| Setting { name, value, source })))
    }

    fn route_places(&self, homes: &Homes, _project: &Path) -> Result<RoutePlaces> {
        Ok(RoutePlaces {
            editable: vec![(homes.codex.join("config.toml"), unroute)],
            other_files: files::list(&homes.codex, ".config.toml")?,
            variables: &[],
        })
    }
}

/// Any `-c` also keeps Codex from attaching to its shared background server, which we could not guard.
fn pin(invocation: &mut Invocation, settings: &[String]) {
    invocation.insert_after(&CONFIG_OPTION, settings.iter().flat_map(|setting| ["-c", setting]));
}

/// Where the daemon forwarded to a gateway, the client must now go there itself.
fn unroute(text: &str, config: &Config) -> Result<String> {
    const KEY: &str = "openai_base_url";
    edit_toml(text, |document| {
        if !document.get(KEY).and_then(|url| url.as_str()).is_some_and(|url| names_daemon(url, config)) {
            return Ok(());
        }
        if config.upstream_openai != Config::default().upstream_openai {
            document[KEY] = toml_edit::value(format!("{}/v1", config.upstream_openai.trim_end_matches("/v1")));
            return Ok(());
        }
        // The comments above a key would go with it.
        let above =
            document.key(KEY).and_then(|key| key.leaf_decor().prefix()?.as_str()).unwrap_or_default().to_owned();
        document.remove(KEY);
        *document = format!("{above}{document}").parse()?;
        Ok(())
    })
}
