//! Where a URL leads, read as the clients read it.

use url::Url;

use crate::encoding;
use crate::secret::is_shared;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    /// In lower case, without `www.`. `*` if it is only known at run time.
    pub host: String,
    pub port: Option<u16>,
    pub path: String,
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
            return Self { host: "*".to_owned(), port: None, path: String::new() };
        };
        let host = host.trim_start_matches("www.").trim_end_matches('.').to_owned();
        Self { host, port: url.port(), path: url.path().to_owned() }
    }

    pub fn is_loopback(&self) -> bool {
        let ip = self.host.trim_matches(['[', ']']).parse::<std::net::IpAddr>();
        ip.is_ok_and(|ip| ip.is_loopback() || ip.is_unspecified()) || is_under(&self.host, "localhost")
    }

    /// Whoever answers here: the host, or on a host that strangers share, the account, repository or bucket.
    pub fn party(&self) -> String {
        let Some((host, depth)) = self.shared() else { return self.host.clone() };
        let segments = self.path.split('/').filter(|it| !matches!(*it, "" | "repos")).take(depth);
        let account: Vec<_> = segments.map(|it| it.trim_end_matches(".git")).collect();
        format!("{host}/{}", account.join("/")).to_lowercase()
    }

    /// The name of the shared host, and how many segments of a path say whose it is.
    fn shared(&self) -> Option<(&str, usize)> {
        match self.host.as_str() {
            "github.com" | "api.github.com" | "uploads.github.com" | "raw.githubusercontent.com" => {
                Some(("github.com", 2))
            }
            host @ ("gitlab.com" | "bitbucket.org" | "codeberg.org" | "ghcr.io" | "docker.io") => Some((host, 2)),
            host @ "huggingface.co" => Some((host, 3)),
            host if host.starts_with("s3") || host == "storage.googleapis.com" => is_shared(self).then_some((host, 1)),
            host => is_shared(self).then_some((host, 3)),
        }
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

/// The domains above `host` that one party owns, the nearest first.
pub fn parents(host: &str) -> impl Iterator<Item = &str> {
    let least = registrable(host).len();
    host.match_indices('.').filter_map(|(dot, _)| host.get(dot + 1..)).filter(move |parent| parent.len() >= least)
}

/// The name that a host's owner goes by: `example` in `api.example.co.uk`.
pub fn owner(host: &str) -> &str {
    registrable(host).split('.').next().unwrap_or(host)
}

/// Whether the host name in `target` is data on its way to whoever answers for the domain.
pub fn is_tunnel(target: &str) -> bool {
    let authority = target.split_once("://").map_or(target, |(_, rest)| rest).split(['/', '?', '#']).next();
    let labels: Vec<_> = authority.unwrap_or_default().rsplit('.').skip(2).collect();
    let is_coded = |label: &&&str| label.len() >= 8 && crate::secret::looks_random(label) && !label.contains('-');
    let is_text = |label: &&str| label.len() >= 12 && encoding::text(label).is_some_and(|text| text.is_ascii());
    labels.iter().any(is_text) || labels.iter().filter(is_coded).count() >= 3
}

/// Whether a URL's path or query holds encoded text, which is data on its way and no part of a link.
pub fn has_coded_data(url: &str) -> bool {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest).split_once(['/', '?']).map_or("", |(_, rest)| rest);
    let is_text = |part: &str| part.len() >= 24 && encoding::text(part).is_some_and(|text| text.is_ascii());
    rest.split(['/', '?', '&', '=', '#']).any(is_text)
}
