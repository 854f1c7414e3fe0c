//! The targets that a project's or a machine's own configuration vouches for.

use ember_core::operation::Name;

use crate::call::file_name;
use crate::host::Address;
use crate::names::Names;
use crate::packages;
use crate::prose::{Seen, unnumbered};

/// Whether this is a manifest, a lockfile, a `.env`, or the configuration of git, SSH or Kubernetes.
pub fn is_surveyed(path: &str) -> bool {
    let name = file_name(path);
    let is_configuration = name == "config" && [".git", ".ssh", ".kube"].iter().any(|it| path.contains(it));
    is_configuration || name == "known_hosts" || packages::is_list(name) || name == ".env" || name.starts_with(".env.")
}

/// The names of the packages or hosts that such a file lists.
pub fn known_in(path: &str, text: &str, names: Names) -> Vec<Name> {
    let text = text.trim_start_matches('\u{feff}');
    if packages::is_list(file_name(path)) {
        let (registry, listed) = packages::listed_in(file_name(path), text);
        return listed.into_iter().map(|package| names.word(&packages::normalise(package, registry))).collect();
    }
    if file_name(path) == "known_hosts" {
        let hosts = text.lines().filter_map(|line| line.split(' ').next()).flat_map(|hosts| hosts.split(','));
        return hosts.map(|host| names.login(host.trim_start_matches('[').split(']').next().unwrap_or(host))).collect();
    }
    // A comment is prose, and vouches for nothing.
    let settings = text.lines().map(|line| unnumbered(line).trim()).filter(|line| !line.starts_with('#'));
    let in_line = |line: &str| match line.split_once([' ', '\t', '=']) {
        Some((key, hosts))
            if key.eq_ignore_ascii_case("host") || key.eq_ignore_ascii_case("hostname") || key.ends_with("_HOST") =>
        {
            let hosts =
                hosts.split([' ', '=', '"', '\'']).filter(|host| !host.is_empty() && !host.contains(['*', '!', '?']));
            hosts.map(|host| names.party(&Address::parse(host))).collect()
        }
        _ => Seen::all(line).flat_map(|seen| seen.names(names)).collect::<Vec<_>>(),
    };
    settings.flat_map(in_line).collect()
}

/// The names of the repositories in what `git remote`, `git push` or `gh pr create` printed.
pub fn remotes_in(output: &str, names: Names) -> Vec<Name> {
    let is_remote = |line: &&str| {
        let is_listed = line.ends_with("(fetch)") || line.ends_with("(push)");
        is_listed || ["To ", "From ", "https://", "git@"].iter().any(|start| line.starts_with(start))
    };
    let seen = output.lines().filter(is_remote).flat_map(Seen::all);
    seen.filter_map(|seen| seen.address()).map(|address| names.party(&address)).collect()
}
