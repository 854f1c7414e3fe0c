//! The local address that stands in for each upstream.

use std::net::IpAddr;
use std::time::Duration;

use anyhow::{anyhow, bail};
use http_body_util::{BodyExt, Limited};
use hyper::{Request, Uri};

use crate::clients::settings::variable;
use crate::config::{Config, Overrides, parse_url};
use crate::guard::{Guard, block_on};
use crate::store::DataDir;
use crate::upstream;

const PROBE_TIMEOUT: Duration = Duration::from_secs(2);
const PROBE_REPLY_LIMIT: usize = 64;

/// An upstream of `config.toml`, as the client that asks spells its base URL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    Anthropic,
    /// For a client that appends `/messages` alone.
    AnthropicV1,
    OpenAi,
    ChatGpt,
    Gemini,
}

impl Api {
    /// The key in `config.toml`, and its value.
    pub fn upstream(self, config: &Config) -> (&'static str, &str) {
        match self {
            Self::Anthropic | Self::AnthropicV1 => ("upstream_anthropic", &config.upstream_anthropic),
            Self::OpenAi => ("upstream_openai", &config.upstream_openai),
            Self::ChatGpt => ("upstream_chatgpt", &config.upstream_chatgpt),
            Self::Gemini => ("upstream_gemini", &config.upstream_gemini),
        }
    }
}

pub struct Router<'a> {
    guard: &'a Guard,
    overrides: Overrides,
    config: Config,
}

impl<'a> Router<'a> {
    pub fn new(guard: &'a Guard, data_dir: &DataDir, overrides: Overrides) -> anyhow::Result<Self> {
        Ok(Self { guard, overrides, config: Config::load(data_dir)? })
    }

    /// The base URL to give a client in place of its `own`. An `--upstream` flag wins over that.
    pub fn stand_in(&self, api: Api, own: Option<&str>) -> anyhow::Result<String> {
        let flag = match api {
            Api::Anthropic | Api::AnthropicV1 => &self.overrides.upstream_anthropic,
            Api::OpenAi => &self.overrides.upstream_openai,
            Api::ChatGpt => &self.overrides.upstream_chatgpt,
            Api::Gemini => &self.overrides.upstream_gemini,
        };
        match own {
            Some(own) if flag.is_none() => self.chain(api, own),
            _ => Ok(self.configured(api)),
        }
    }

    /// The base URL that leads through us to `own`, or to the configured upstream if `own` is one of us.
    pub fn chain(&self, api: Api, own: &str) -> anyhow::Result<String> {
        let own = parse_url(own).map_err(|error| anyhow!("cannot forward to the agent's base URL: {error}"))?;
        if !is_guard(&own, &self.config) {
            return self.guard.route(&own);
        }
        if own.contains("/via/") {
            bail!(
                "`{own}` belongs to another `ember-agent run`; name the upstream behind it with an `--upstream` flag"
            );
        }
        Ok(self.configured(api))
    }

    /// Whether a flag or `config.toml` has replaced the vendor's API.
    pub fn has_own_upstream(&self, api: Api) -> bool {
        api.upstream(&self.guard.monitor().config()) != api.upstream(&Config::default())
    }

    /// Keeps an HTTP proxy from getting between the agent and us. Clients differ in which spelling they read.
    pub fn proxy_exceptions(&self) -> [(&'static str, String); 2] {
        let ours = self.guard.address().ip().to_string();
        [("NO_PROXY", "no_proxy"), ("no_proxy", "NO_PROXY")].map(|(name, other)| {
            match variable(name).or_else(|| variable(other)) {
                Some(hosts) if hosts.trim() == "*" => (name, hosts),
                Some(hosts) => (name, format!("{hosts},{ours}")),
                None => (name, ours.clone()),
            }
        })
    }

    fn configured(&self, api: Api) -> String {
        let path = match api {
            Api::Anthropic | Api::Gemini => "",
            Api::AnthropicV1 | Api::OpenAi => "/v1",
            Api::ChatGpt => "/backend-api/codex",
        };
        format!("http://{}{path}", self.guard.address())
    }
}

/// Whether `url` is where our daemon listens, running or not, or where any `ember-agent` answers.
pub fn is_guard(url: &str, config: &Config) -> bool {
    let Ok(uri) = url.trim().parse::<Uri>() else { return false };
    let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
    let is_local = host.eq_ignore_ascii_case("localhost")
        || host.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback() || ip.is_unspecified() || ip == config.listen.ip());
    if !is_local || uri.scheme_str() != Some("http") {
        return false;
    }
    uri.port_u16() == Some(config.listen.port()) || answers_as_guard(url)
}

pub fn answers_as_guard(url: &str) -> bool {
    let ask = async {
        let probe = format!("http://{}/.ember-agent", url.trim().parse::<Uri>().ok()?.authority()?);
        let request = Request::get(probe).body(upstream::whole("")).ok()?;
        let reply = upstream::Client::new().send(request).await.ok()?;
        Some(Limited::new(reply.into_body(), PROBE_REPLY_LIMIT).collect().await.ok()?.to_bytes())
    };
    let reply = block_on(async { tokio::time::timeout(PROBE_TIMEOUT, ask).await });
    matches!(reply, Ok(Ok(Some(body))) if body.starts_with(b"ember-agent"))
}
