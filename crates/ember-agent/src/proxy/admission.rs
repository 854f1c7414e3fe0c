//! Which requests the proxy serves at all.

use std::net::{IpAddr, SocketAddr};

use hyper::header::{HOST, ORIGIN, UPGRADE, VIA};
use hyper::http::uri::Authority;
use hyper::{Method, StatusCode};

use super::failure::Failure;
use super::limits::MAX_CONNECTIONS;
use super::{Exchange, Proxy, endpoint};

/// The proxy answers this path itself, so that it can be told from a gateway.
pub const PROBE_PATH: &str = "/.ember-agent";

/// What a container calls the machine that it runs on. No public DNS can answer for these.
const CONTAINER_HOSTS: [&str; 2] = ["host.docker.internal", "host.containers.internal"];

impl Proxy {
    pub(super) fn admit(&self, exchange: &Exchange, crowded: bool) -> Result<(), Failure> {
        let Exchange { head, config, .. } = exchange;
        let is_allowed =
            |host: &str| config.allowed_hosts.iter().any(|name| name.eq_ignore_ascii_case(host.trim_end_matches('.')));
        let is_served = |host: &str| is_ours(host, self.address) || is_allowed(host);
        let refuse = |status, cause: &str| Err(Failure::new(status, cause));
        let values = |name| head.headers.get_all(name).iter().filter_map(|value| value.to_str().ok());
        if crowded {
            let cause = format!("more than {MAX_CONNECTIONS} connections are open; try again");
            return refuse(StatusCode::SERVICE_UNAVAILABLE, &cause);
        }
        if head.method == Method::CONNECT || head.uri.host().is_some_and(|host| !is_served(host)) {
            let cause = "this is not a forward proxy; give its address as the API's base URL";
            return refuse(StatusCode::BAD_REQUEST, cause);
        }
        if values(VIA).any(|via| via.split(',').any(|hop| hop.trim() == self.pseudonym)) {
            let cause = "the upstream leads back to this proxy; set it to the model API or your gateway";
            return refuse(StatusCode::LOOP_DETECTED, cause);
        }
        // A page that rebinds its own name to this address still sends that name.
        let host = values(HOST).next().unwrap_or_default();
        if !host.parse::<Authority>().is_ok_and(|authority| is_served(authority.host())) {
            let address = self.address;
            let cause = format!(
                "the host `{host}` is not this proxy; use `http://{address}`, or add its name to `allowed_hosts`"
            );
            return refuse(StatusCode::FORBIDDEN, &cause);
        }
        if head.headers.contains_key(ORIGIN) || head.headers.contains_key("sec-fetch-site") {
            return refuse(StatusCode::FORBIDDEN, "requests from a browser are refused");
        }
        // Codex falls back to HTTP at once on this status, and on no other.
        if values(UPGRADE).any(|protocol| protocol.to_ascii_lowercase().contains("websocket")) {
            return refuse(StatusCode::UPGRADE_REQUIRED, "a websocket cannot be guarded; use HTTP");
        }
        if endpoint::climbs(head.uri.path()) {
            return refuse(StatusCode::BAD_REQUEST, &format!("the path `{}` holds `..`", head.uri.path()));
        }
        Ok(())
    }
}

fn is_ours(host: &str, listening: SocketAddr) -> bool {
    is_loopback(host)
        || CONTAINER_HOSTS.iter().any(|name| name.eq_ignore_ascii_case(host))
        || ip_address(host).is_some_and(|ip| ip == listening.ip() || listening.ip().is_unspecified())
}

pub fn is_loopback(host: &str) -> bool {
    let is_local = |ip: IpAddr| ip.is_loopback() || ip.is_unspecified();
    host.trim_end_matches('.').eq_ignore_ascii_case("localhost") || ip_address(host).is_some_and(is_local)
}

pub fn ip_address(host: &str) -> Option<IpAddr> {
    host.trim_matches(['[', ']']).parse().ok().map(|ip: IpAddr| ip.to_canonical())
}
