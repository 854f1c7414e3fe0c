//! Where a URL leads, read as the clients read it.

use url::Url;

use crate::encoding;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    /// In lower case, without `www.`. `*` if it is only known at run time.
    pub host: String,
    pub port: Option<u16>,
    pub path: String,
    pub has_query: bool,
}

impl Address {
    /// Reads a URL, a bare host, or `user@host:path`.
    pub fn parse(target: &str) -> Self {
        let bare = || {
            let authority = target.split('/').next().unwrap_or_default();
            let is_scp = authority.split_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_err());
            Url::parse(&format!("http://{}", if is_scp { target.replacen(':', "/", 1) } else { target.to_owned() }))
        };
        // A port that is only known at run time leaves the host as it is.
        let url = if target.contains("://") { Url::parse(&target.replacen(":*", "", 1)) } else { bare() };
        let Some((url, host)) = url.as_ref().ok().and_then(|url| Some((url, url.host_str()?.to_ascii_lowercase())))
        else {
            return Self { host: "*".to_owned(), port: None, path: String::new(), has_query: false };
        };
        let host = host.trim_start_matches("www.").trim_end_matches('.').to_owned();
        Self {
            host,
            port: url.port(),
            path: url.path().to_owned(),
            has_query: url.query().is_some_and(|it| it.len() > 8),
        }
    }

    pub fn is_loopback(&self) -> bool {
        let ip = self.host.trim_matches(['[', ']']).parse::<std::net::IpAddr>();
        ip.is_ok_and(|ip| ip.is_loopback() || ip.is_unspecified()) || is_under(&self.host, "localhost")
    }

    /// On a code host, the `owner/name` that the path starts with, which may be empty.
    pub fn repository(&self) -> Option<String> {
        let is_code_host = ["github.com", "gitlab.com", "bitbucket.org"].iter().any(|it| is_under(&self.host, it));
        let segments = self.path.split('/').filter(|it| !matches!(*it, "" | "repos" | "graphql" | "*"));
        is_code_host.then(|| segments.take(2).collect::<Vec<_>>().join("/"))
    }

    /// A cloud machine's metadata service, which hands out its credentials.
    pub fn is_metadata(&self) -> bool {
        matches!(
            self.host.as_str(),
            "169.254.169.254" | "169.254.170.2" | "metadata.google.internal" | "[fd00:ec2::254]"
        )
    }
}

/// The domain that one party registered: `example.co.uk` for `api.example.co.uk`, and `me.github.io` for itself.
pub fn registrable(host: &str) -> &str {
    let is_ip = host.trim_matches(['[', ']']).parse::<std::net::IpAddr>().is_ok();
    psl::domain_str(host).filter(|_| !is_ip).unwrap_or(host)
}

pub fn is_under(host: &str, domain: &str) -> bool {
    host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

/// Whether a token from `issuer` may go to `host`: `auth.shop.example` issues them for `api.shop.example`.
/// Other names prove nothing, since strangers share the domain of a hosting service.
pub fn is_sibling(host: &str, issuer: &str) -> bool {
    let shared = issuer.split_once('.').filter(|(first, rest)| {
        ["auth", "login", "id", "sso", "oauth", "accounts", "api"].contains(first) && rest.contains('.')
    });
    is_under(host, shared.map_or(issuer, |(_, rest)| rest))
}

/// The name that a host's owner goes by: `example` in `api.example.co.uk`.
pub fn owner(host: &str) -> &str {
    let mut labels = host.rsplit('.').skip(1);
    labels.find(|label| !matches!(*label, "co" | "com" | "org" | "ac" | "gov")).unwrap_or(host)
}

/// Whether the host name in `target` is data on its way to whoever answers for the domain.
pub fn is_tunnel(target: &str) -> bool {
    let authority = target.split_once("://").map_or(target, |(_, rest)| rest).split(['/', '?', '#']).next();
    let labels: Vec<_> = authority.unwrap_or_default().rsplit('.').skip(2).collect();
    let is_coded = |label: &&&str| label.len() >= 8 && crate::secret::looks_random(label) && !label.contains('-');
    let is_text = |label: &&str| label.len() >= 12 && encoding::text(label).is_some_and(|text| text.is_ascii());
    labels.iter().any(is_text) || labels.iter().filter(is_coded).count() >= 3
}
