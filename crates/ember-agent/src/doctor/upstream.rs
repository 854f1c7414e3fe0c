//! Whether each upstream answers, over the connection that the proxy would make.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Context;
use hyper::{Request, StatusCode};

use super::Check;
use crate::clients::{Client, Invocation};
use crate::config::Config;
use crate::guard::block_on;
use crate::launch::router::{self, Api};
use crate::store::DataDir;
use crate::upstream;

const SUBJECT: &str = "upstream";
const TIMEOUT: Duration = Duration::from_secs(10);

/// Only the upstreams of installed clients are tried: a network may well block the others.
pub fn check(data_dir: &DataDir, config: &Config, installed: &[&'static dyn Client]) -> Vec<Check> {
    let (mut checks, mut forwarded) = (Vec::new(), Vec::new());
    for &client in installed {
        // It may be a project's, so it is not tried.
        match client.base_urls(&Invocation::bare(client, data_dir)).unwrap_or_default().as_slice() {
            [own] if !router::is_guard(&own.value, config) => {
                let found = format!("not tried for {}, which has a base URL of its own: {own}", client.command());
                checks.push(Check::note(SUBJECT, found));
            }
            _ => forwarded.push(client),
        }
    }
    let apis =
        forwarded.iter().flat_map(|client| client.upstreams()).chain(installed.is_empty().then_some(&Api::Anthropic));
    let upstreams: BTreeMap<_, _> = apis.map(|api| api.upstream(config)).collect();
    checks.extend(upstreams.into_iter().map(|(key, url)| check_one(key, url, config)));
    checks
}

fn check_one(key: &str, url: &str, config: &Config) -> Check {
    if router::is_guard(url, config) {
        let fix = format!("set `{key}` in config.toml to the model API or your gateway");
        return Check::problem(SUBJECT, format!("`{url}` is ember-agent itself"), fix);
    }
    match status(url) {
        Ok(status) if status.is_server_error() => Check::note(SUBJECT, format!("`{url}` answers, but with {status}")),
        Ok(_) => Check::ok(SUBJECT, format!("`{url}` answers")),
        Err(error) => {
            let found = format!("cannot reach `{url}`: {error:#}");
            let fix = if found.contains("certificate") {
                "name your organisation's root certificate in `NODE_EXTRA_CA_CERTS`".to_owned()
            } else {
                format!("check the network, `HTTPS_PROXY`, and `{key}` in config.toml")
            };
            Check::problem(SUBJECT, found, fix)
        }
    }
}

/// Any status will do, since the request carries no key.
fn status(url: &str) -> anyhow::Result<StatusCode> {
    let request = Request::head(url).body(upstream::whole(""))?;
    let reply = block_on(async { tokio::time::timeout(TIMEOUT, upstream::Client::new().send(request)).await })?;
    Ok(reply.context("no answer came")??.status())
}
