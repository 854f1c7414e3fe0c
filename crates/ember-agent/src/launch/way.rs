//! Whether a launch is guarded by the proxy or by the hook.

use anyhow::{Context, Result, bail};

use super::router::Router;
use crate::clients::{Client, Hooks, Invocation, Obstacle};
use crate::terminal;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Via {
    Proxy,
    Hook,
}

pub enum Way {
    Proxy,
    Hook(&'static dyn Hooks),
}

impl Way {
    /// The proxy sees more, so it is the default. Anything else is said aloud, and a launch with no way is an error.
    pub fn choose(invocation: &Invocation, asked: Option<Via>, router: &Router<'_>) -> Result<Self> {
        if asked == Some(Via::Hook) {
            return Self::hook(invocation).context("cannot guard through the hook");
        }
        let Some(client) = invocation.client else { return Ok(Self::Proxy) };
        let Some(obstacle) = client.proxy_obstacle(invocation)? else { return Ok(Self::Proxy) };
        let reason = obstacle.reason();
        // Only the proxy can send requests to an upstream that the user has named.
        let wants_proxy = asked.is_some() || client.upstreams().iter().any(|&api| router.has_own_upstream(api));
        match obstacle {
            Obstacle::Costly(_) if wants_proxy => {
                terminal::notice(&format!("guarding through the proxy, as you chose, but {reason}"));
                Ok(Self::Proxy)
            }
            Obstacle::Impossible(_) if asked.is_some() => bail!("cannot guard through the proxy: {reason}"),
            _ => {
                let way =
                    Self::hook(invocation).with_context(|| format!("cannot guard {}: {reason}", client.title()))?;
                terminal::notice(&format!("guarding through the hook for this launch: {reason}"));
                Ok(way)
            }
        }
    }

    fn hook(invocation: &Invocation) -> Result<Self> {
        let hooks = invocation.client.and_then(Client::hooks);
        let hooks = hooks.with_context(|| format!("there is no hook for `{}`", invocation.program()))?;
        match hooks.obstacle(invocation)? {
            Some(obstacle) => bail!(obstacle),
            None => Ok(Self::Hook(hooks)),
        }
    }
}
