//! Chooses among the configured upstreams, so that a key goes only to the vendor that issued it or to the
//! user's own gateway. A request never names its upstream.

use std::net::SocketAddr;

use anyhow::ensure;
use ember_wire::api::Dialect;
use hyper::Uri;
use hyper::header::{AUTHORIZATION, USER_AGENT};
use hyper::http::request::Parts;

use super::admission::{ip_address, is_loopback};
use super::detour::{self, Detours};
use super::endpoint::{Endpoint, GeminiMethod};
use crate::config::Config;

const ANTHROPIC: &str = "https://api.anthropic.com";
const OPENAI: &str = "https://api.openai.com";
const CHATGPT: &str = "https://chatgpt.com";
const GOOGLE: &str = "https://generativelanguage.googleapis.com";
const CHATGPT_PATH: &str = "/backend-api";

#[derive(Debug)]
pub struct Route {
    pub endpoint: Endpoint,
    vendor: Vendor,
    pub url: Result<String, Unroutable>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unroutable {
    /// A third vendor's key, and no gateway to take it.
    ThirdKey,
    UnknownDetour,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Vendor {
    Anthropic,
    OpenAi,
    /// Codex with a subscription login.
    ChatGpt,
    Google,
    Third,
}

impl Route {
    pub fn choose(head: &Parts, config: &Config, detours: &Detours) -> Self {
        let mut endpoint = Endpoint::of(&head.method, head.uri.path());
        let vendor = vendor(head, endpoint, config);
        if endpoint == Endpoint::Inference(Dialect::Gemini) && streams_a_list(head) {
            endpoint = Endpoint::Unguardable("a Gemini stream without `alt=sse`");
        }
        let target = head.uri.path_and_query().map_or("/", |target| target.as_str());
        let url = match vendor {
            _ if target.starts_with(detour::PREFIX) => detours.url(target).ok_or(Unroutable::UnknownDetour),
            Vendor::Third => {
                sole_gateway(config).map(|gateway| url(gateway, target, config)).ok_or(Unroutable::ThirdKey)
            }
            known => Ok(url(known, target, config)),
        };
        Self { endpoint, vendor, url }
    }

    /// The dialect in which the client expects an error.
    pub fn dialect(&self) -> Dialect {
        match (self.endpoint, self.vendor) {
            (Endpoint::Inference(dialect) | Endpoint::Compaction(dialect), _) => dialect,
            (_, Vendor::Anthropic) => Dialect::Anthropic,
            (_, Vendor::Google) => Dialect::Gemini,
            _ => Dialect::Chat,
        }
    }
}

/// Fails if an upstream is the proxy's own address, as when it was copied from `ANTHROPIC_BASE_URL`.
pub fn reject_loop(config: &Config, address: SocketAddr) -> anyhow::Result<()> {
    for upstream in
        [&config.upstream_anthropic, &config.upstream_openai, &config.upstream_chatgpt, &config.upstream_gemini]
    {
        let url: Uri = upstream.parse()?;
        let host = url.host().unwrap_or_default();
        let is_here = ip_address(host).map_or_else(|| is_loopback(host), |ip| ip == address.ip());
        ensure!(
            !is_here || url.port_u16() != Some(address.port()),
            "the upstream `{upstream}` is this proxy itself; set it to the model API or your gateway"
        );
    }
    Ok(())
}

fn streams_a_list(head: &Parts) -> bool {
    GeminiMethod::of(head.uri.path()).is_some_and(|method| method.streams) && !query(head).any(|pair| pair == "alt=sse")
}

fn vendor(head: &Parts, endpoint: Endpoint, config: &Config) -> Vendor {
    let by_path = match endpoint {
        _ if head.uri.path().starts_with(CHATGPT_PATH) => Vendor::ChatGpt,
        Endpoint::Inference(Dialect::Anthropic) => Vendor::Anthropic,
        Endpoint::Inference(Dialect::Gemini) => Vendor::Google,
        Endpoint::Unguardable(_) | Endpoint::Other
            if starts_with_any(head.uri.path(), &["/v1beta/", "/upload/v1beta/"]) =>
        {
            Vendor::Google
        }
        Endpoint::Inference(_) | Endpoint::Compaction(_) => Vendor::OpenAi,
        Endpoint::Unguardable(_) | Endpoint::Other => return by_headers(head, config),
    };
    // A gateway takes any key. A vendor gets only its own: Anthropic also serves Chat Completions, for one.
    match by_key(head) {
        Some(Vendor::ChatGpt) if by_path == Vendor::OpenAi => Vendor::ChatGpt,
        Some(Vendor::Third) if by_path == Vendor::Google && has_google_key(head) => Vendor::Google,
        Some(issuer) if !has_gateway(by_path, config) => issuer,
        _ => by_path,
    }
}

fn by_headers(head: &Parts, config: &Config) -> Vendor {
    let any_header = |prefixes: &[&str]| head.headers.keys().any(|name| starts_with_any(name.as_str(), prefixes));
    let agent = header(head, USER_AGENT.as_str());
    if any_header(&["anthropic-version", "x-claude-"]) && has_gateway(Vendor::Anthropic, config) {
        Vendor::Anthropic
    } else if let Some(issuer) = by_key(head) {
        issuer
    } else if any_header(&["anthropic-", "x-claude-", "x-api-key"]) || starts_with_any(agent, &["claude", "Anthropic"])
    {
        Vendor::Anthropic
    } else if any_header(&["openai-", "x-openai-", "x-codex-", "originator"]) || agent.starts_with("OpenAI") {
        Vendor::OpenAi
    } else {
        // Anthropic's clients name a version beside a bearer token.
        let unmarked = if head.headers.contains_key(AUTHORIZATION) { Vendor::OpenAi } else { Vendor::Anthropic };
        sole_gateway(config).unwrap_or(unmarked)
    }
}

fn by_key(head: &Parts) -> Option<Vendor> {
    if has_key(head, &["sk-ant-"]) {
        Some(Vendor::Anthropic)
    } else if head.headers.contains_key("chatgpt-account-id") {
        Some(Vendor::ChatGpt)
    } else if has_key(head, &["sk-proj-", "sk-svcacct-", "sk-admin-"]) {
        Some(Vendor::OpenAi)
    } else {
        let is_amazon =
            header(head, AUTHORIZATION.as_str()).starts_with("AWS4-") || has_key(head, &["ABSK", "bedrock-api-key-"]);
        (is_amazon || has_google_key(head)).then_some(Vendor::Third)
    }
}

fn has_google_key(head: &Parts) -> bool {
    head.headers.contains_key("x-goog-api-key")
        || query(head).any(|pair| pair.starts_with("key="))
        || has_key(head, &["AIza", "ya29."])
}

fn has_key(head: &Parts, prefixes: &[&str]) -> bool {
    let bearer = header(head, AUTHORIZATION.as_str()).rsplit(' ').next().unwrap_or_default();
    starts_with_any(bearer, prefixes) || starts_with_any(header(head, "x-api-key"), prefixes)
}

fn query(head: &Parts) -> impl Iterator<Item = &str> {
    head.uri.query().unwrap_or_default().split('&')
}

/// Whether the user has put an upstream of their own in the vendor's place.
fn has_gateway(vendor: Vendor, config: &Config) -> bool {
    ![ANTHROPIC, OPENAI, CHATGPT, GOOGLE].contains(&upstream(vendor, config))
}

fn sole_gateway(config: &Config) -> Option<Vendor> {
    match (has_gateway(Vendor::Anthropic, config), has_gateway(Vendor::OpenAi, config)) {
        (true, false) => Some(Vendor::Anthropic),
        (false, true) => Some(Vendor::OpenAi),
        (true, true) if config.upstream_anthropic == config.upstream_openai => Some(Vendor::OpenAi),
        _ => None,
    }
}

fn upstream(vendor: Vendor, config: &Config) -> &str {
    match vendor {
        Vendor::Anthropic => &config.upstream_anthropic,
        Vendor::Google => &config.upstream_gemini,
        // Whoever sends OpenAI traffic through a gateway does not expect one login to go around it.
        Vendor::ChatGpt if config.upstream_chatgpt != CHATGPT || config.upstream_openai == OPENAI => {
            &config.upstream_chatgpt
        }
        _ => &config.upstream_openai,
    }
}

/// The request's path and query, appended to the upstream's URL. Clients disagree on which of the two holds `/v1`.
fn url(vendor: Vendor, target: &str, config: &Config) -> String {
    let base = upstream(vendor, config);
    let unversioned = target.strip_prefix("/v1").filter(|rest| rest.starts_with('/'));
    let is_login = vendor == Vendor::ChatGpt && base == config.upstream_chatgpt;
    if is_login && !target.starts_with(CHATGPT_PATH) {
        let root = base.trim_end_matches("/codex").trim_end_matches(CHATGPT_PATH);
        format!("{root}{CHATGPT_PATH}/codex{}", unversioned.unwrap_or(target))
    } else if base.ends_with("/v1") {
        format!("{base}{}", unversioned.unwrap_or(target))
    } else if (vendor == Vendor::Anthropic || base == OPENAI)
        && starts_with_any(target, &["/messages", "/responses", "/chat/", "/models"])
    {
        format!("{base}/v1{target}")
    } else {
        format!("{base}{target}")
    }
}

fn header<'a>(head: &'a Parts, name: &str) -> &'a str {
    head.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

fn starts_with_any(text: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| text.starts_with(prefix))
}

#[cfg(test)]
mod tests;
