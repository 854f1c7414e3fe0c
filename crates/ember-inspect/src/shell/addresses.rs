//! Tells a word that names another machine from one that names a file, a setting or a package.

use std::net::Ipv4Addr;

use super::table;
use super::value::UNKNOWN;

/// How sure it is that a word is an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likelihood {
    /// `user.name` and `github.com/owner/name` end like hosts, and usually are something else.
    Possible,
    Likely,
    /// It has a scheme or a port, or is an IP address.
    Certain,
}

pub fn likelihood(word: &str) -> Option<Likelihood> {
    if word.contains(char::is_whitespace) {
        return None;
    }
    if let Some((scheme, rest)) = word.split_once("://") {
        let scheme = scheme.split('+').next().unwrap_or(scheme);
        return (table::lists("network-scheme", scheme) && !rest.is_empty()).then_some(Likelihood::Certain);
    }
    let (authority, path) = word.split_once('/').unwrap_or((word, ""));
    let authority = authority.rsplit('@').next().unwrap_or(authority);
    let (host, port) = authority.split_once(':').unwrap_or((authority, ""));
    if host.parse::<Ipv4Addr>().is_ok() {
        let is_range = path.parse::<u8>().is_ok();
        return (!is_range).then_some(Likelihood::Certain);
    }
    // A name that begins with `com.` is an application's identifier.
    let ending = public_ending(host).filter(|_| !host.starts_with("com."))?;
    // `main.rs:80` is a line of a file, and `a.b.rs:80` hardly ever is.
    if table::lists("file-ending", ending) {
        return (port.parse::<u16>().is_ok() && host.matches('.').count() > 1).then_some(Likelihood::Possible);
    }
    let is_usual = table::lists("usual-ending", ending) || (ending.len() == 2 && !table::lists("word-ending", ending));
    Some(match port.parse::<u16>() {
        Ok(_) => Likelihood::Certain,
        Err(_) if is_usual && (path.is_empty() || authority.contains(':')) => Likelihood::Likely,
        Err(_) => Likelihood::Possible,
    })
}

/// Whether a word with no scheme is a host's name, under any public suffix that is not also a file's ending.
pub fn is_bare_host(word: &str) -> bool {
    public_ending(&word.to_ascii_lowercase()).is_some_and(|ending| !table::lists("file-ending", ending))
}

/// The last label of a name in lower case, if anyone can register names under it.
fn public_ending(host: &str) -> Option<&str> {
    let is_name = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-' || c == UNKNOWN;
    let ending = host.rsplit_once('.')?.1;
    if !host.split('.').all(|label| !label.is_empty() && label.chars().all(is_name)) {
        return None;
    }
    let is_public = psl::suffix(host.as_bytes()).is_some_and(|suffix| suffix.is_known());
    (is_public || table::lists("usual-ending", ending)).then_some(ending)
}

pub fn is_mailbox(word: &str) -> bool {
    let Some((name, host)) = word.split_once('@') else { return false };
    !name.is_empty() && !name.contains([' ', '/', ':', '=']) && public_ending(&host.to_ascii_lowercase()).is_some()
}
