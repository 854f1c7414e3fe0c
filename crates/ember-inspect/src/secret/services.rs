//! The services whose secrets we know by prefix or by name, and the hosts at which they answer.

use std::sync::LazyLock;

use crate::host::{self, Address};
use crate::word_list::is_among;

const DATA: &str = include_str!("../../data/secrets.txt");

/// Words that clients and vendors put around a service's name to make that of its MCP server.
const SERVER_AFFIXES: [&str; 7] = ["mcp", "server", "api", "plugin", "official", "claude", "ai"];

pub struct Service {
    pub name: &'static str,
    pub(super) prefixes: &'static str,
    pub(super) least_length: usize,
    api_hosts: &'static str,
}

pub(super) static SERVICES: LazyLock<Vec<Service>> = LazyLock::new(|| {
    let service = |line: &'static str| {
        let [name, prefixes, least, api_hosts] = line.split('|').map(str::trim).collect::<Vec<_>>().try_into().ok()?;
        Some(Service { name, prefixes, least_length: least.parse().ok()?, api_hosts })
    };
    DATA.lines().filter_map(service).collect()
});

impl Service {
    pub(super) fn has_hosts(&self) -> bool {
        !self.api_hosts.is_empty()
    }

    pub(super) fn answers_at(&self, address: &Address) -> bool {
        self.api_hosts.split_whitespace().any(|pattern| covers(pattern, address)) && !is_shared(address)
    }

    /// `github`, `github-mcp-server` and `plugin_github_github` are GitHub's. `github-stats` is not.
    pub(super) fn runs_server(&self, server: &str) -> bool {
        let is_affix = |word: &str| word.is_empty() || is_among(word, &SERVER_AFFIXES);
        let mut names = words(server).filter(|word| !is_affix(word)).peekable();
        let is_ours = |name| service_named(name).is_some_and(|it| it.api_hosts == self.api_hosts);
        self.has_hosts() && names.peek().is_some() && names.all(is_ours)
    }
}

/// The service that a variable, path or program is named after.
pub fn service_named(name: &str) -> Option<&'static Service> {
    let words: Vec<_> = words(name).collect();
    SERVICES.iter().find(|service| is_among(service.name, &words))
}

/// The services that answer somewhere under this registrable domain.
pub(super) fn services_under(domain: &str) -> impl Iterator<Item = &'static Service> {
    SERVICES.iter().filter(move |it| it.api_hosts.split_whitespace().any(|pattern| host::is_under(pattern, domain)))
}

/// Whether anyone can have a bucket, a paste or a webhook at this address.
pub fn is_shared(address: &Address) -> bool {
    static PLACES: LazyLock<Vec<&str>> = LazyLock::new(|| {
        let lines = crate::entries(DATA).filter(|(kind, _)| *kind == "shared");
        lines.flat_map(|(_, patterns)| patterns.split_whitespace()).collect()
    });
    PLACES.iter().any(|pattern| covers(pattern, address))
}

fn covers(pattern: &str, address: &Address) -> bool {
    let (host, path) = pattern.split_at(pattern.find('/').unwrap_or(pattern.len()));
    let fits = |(wanted, label): (&str, &str)| match wanted.strip_suffix('*') {
        Some(start) => label.starts_with(start) && label != "*",
        None if wanted == "REGION" => is_region(label),
        None => wanted == label,
    };
    host.split('.').count() == address.host.split('.').count()
        && host.split('.').zip(address.host.split('.')).all(fits)
        && address.path.starts_with(path)
}

fn is_region(label: &str) -> bool {
    let parts: Vec<_> = label.split('-').collect();
    let is_area = |area: &str| area.len() == 2 && area.bytes().all(|byte| byte.is_ascii_lowercase());
    matches!(parts[..], [area, _, .., number] if is_area(area) && number.parse::<u8>().is_ok())
}

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(|c: char| !c.is_ascii_alphanumeric())
}
