//! What is known of a secret, and where it may go.

use ember_core::graph::NodeId;

use super::services::{Service, is_shared, service_named, services_under};
use crate::host::{self, Address};

/// The first labels of hosts that hand out tokens for the rest of their domain.
const ISSUING_LABELS: [&str; 7] = ["auth", "login", "id", "sso", "oauth", "accounts", "api"];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Known {
    pub label: String,
    /// False for a value that may as well be a name or a setting. It is redacted all the same.
    pub certain: bool,
    /// First the name of its variable, helper or service, which may be empty. Then its service, the hosts beside it,
    /// and the host or server that issued it.
    pub owners: Vec<String>,
    pub seen_at: Option<NodeId>,
}

impl Known {
    pub(super) fn new(label: &str, certain: bool, owners: &[&str]) -> Self {
        let owners = owners.iter().map(|&owner| owner.to_owned()).collect();
        Self { label: label.to_owned(), certain, owners, seen_at: None }
    }

    /// The name of its service, if that has hosts of its own.
    pub fn service(&self) -> Option<&'static str> {
        self.services().find(|service| service.has_hosts()).map(|service| service.name)
    }

    fn services(&self) -> impl Iterator<Item = &'static Service> {
        self.owners.iter().filter(|it| !is_host(it)).take(2).filter_map(|it| service_named(it))
    }

    /// Whether `destination` is this secret's own: an MCP server's name, or else a host, with its path if known.
    pub fn belongs_to(&self, destination: &str, is_server: bool) -> bool {
        let mut services = self.services();
        // A variable's name proves nothing of a host or server that is called the same.
        let mut places = self.owners.iter().enumerate().filter(|(at, it)| *at > 0 || is_host(it)).map(|(_, it)| it);
        if is_server {
            return places.any(|it| it == destination) || services.any(|it| it.runs_server(destination));
        }
        let address = Address::parse(destination);
        !address.host.contains('*')
            && (services.any(|it| it.answers_at(&address))
                || places.any(|it| issues_for(&Address::parse(it).host, &address)))
    }
}

fn is_host(owner: &str) -> bool {
    owner.contains(['.', ':'])
}

/// `auth.shop.example` issues tokens for `api.shop.example`. Any other host speaks for itself alone.
fn issues_for(issuer: &str, address: &Address) -> bool {
    if issuer == address.host {
        return true;
    }
    let Some((_, parent)) = issuer.split_once('.').filter(|(first, _)| ISSUING_LABELS.contains(first)) else {
        return address.host.strip_prefix("api.") == Some(issuer);
    };
    let domain = host::registrable(issuer);
    let mut services = services_under(domain).peekable();
    host::registrable(&address.host) == domain
        && host::is_under(&address.host, parent)
        && !is_shared(address)
        && (services.peek().is_none() || services.any(|service| service.answers_at(address)))
}
