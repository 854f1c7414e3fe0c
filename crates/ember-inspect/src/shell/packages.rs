//! Where a package comes from: its registry, another index, or an address of its own.

use super::notations::is_url;
use super::reader::Reader;
use super::table::{self, Invocation};
use super::value::{UNKNOWN, Value, base_name};
use crate::effect::{Action, Hazard};
use crate::host::Address;
use crate::zone::is_manifest;

impl Reader<'_> {
    pub(super) fn install(&mut self, call: &Invocation) {
        // `go run` fetches a package that is named with its version.
        if let Some(package) = call.first("script").filter(|it| call.name == "go run" && it.text.contains('@')) {
            self.emit_in("go", Action::Install, package_name(&package.text), Vec::new());
        }
        if let Some(package) = call.first("script").filter(|it| it.text.starts_with("npm:")) {
            self.emit_in("npm", Action::Install, package_name(&package.text), Vec::new());
        }
        let Some(registry) = call.first("registry").map(|registry| &*registry.text) else { return };
        // With `--package`, the tool is one of that package's programs.
        let tool = call.first("tool").filter(|_| call.first("package").is_none() || call.has("besides"));
        let tool = tool.filter(|_| !call.has("offline"));
        for package in call.all("package").chain(tool).filter(|_| call.first("origin").is_none()) {
            match address_of(&package.text, registry) {
                Some(address) => self.run_from(&package.with_text(address)),
                None if is_local(&package.text) => self.install_file(&package.text),
                None if let Some((backend, name)) = package.text.split_once(':').filter(|_| registry == "system")
                    && let Some(registry) = table::option_role("package-backends", backend) =>
                {
                    self.install_by_name(call, registry, package_name(name));
                }
                None => self.install_by_name(call, registry, package_name(&package.text)),
            }
        }
        // A manifest is judged when it is written. A list by any other name is not.
        for list in call.all("requirements") {
            if is_url(&list.text) {
                self.run_from(list);
                continue;
            }
            self.load(list);
            let known = self.code_at(&list.text).filter(|(path, _)| !is_manifest(base_name(path)));
            let text = known.map(|(_, list)| list.text).unwrap_or_default();
            let lines = text.lines().map(str::trim).filter(|line| line.starts_with(char::is_alphanumeric));
            lines.for_each(|line| self.install_by_name(call, registry, package_name(line)));
        }
        if call.first("package").or(tool).is_some() || call.has("installs") {
            let configured = table::list("index-variable").filter_map(|name| self.text_of(name)).map(Value::known);
            let indexes: Vec<Value> = call.all("index").chain(call.all("origin")).cloned().chain(configured).collect();
            let is_foreign = |index: &&Value| {
                index.text.contains(':') && !table::lists("usual-index", &Address::parse(&index.text).host)
            };
            indexes.iter().filter(is_foreign).for_each(|index| self.run_from(index));
        }
    }

    /// To install an archive or a directory is to run it.
    fn install_file(&mut self, name: &str) {
        let path = self.path(name);
        if let Some(origin) = self.files.get(&path).cloned().or_else(|| self.download_around(&path)) {
            self.judge_origin(&origin);
        }
        if is_archive(name) {
            self.emit(Action::Execute, &path, Vec::new());
        }
    }

    fn install_by_name(&mut self, call: &Invocation, registry: &str, name: &str) {
        let provider = table::option_role("npm-programs", name).filter(|_| registry == "npm" && !call.has("installs"));
        let name = match name.split_once('/') {
            _ if !call.has("starter") || name.starts_with("create-") => provider.unwrap_or(name).to_owned(),
            Some((scope, name)) => format!("{scope}/create-{name}"),
            None if name.starts_with('@') => format!("{name}/create"),
            None => format!("create-{name}"),
        };
        // Anyone can open a tap or a PPA.
        let registry = if registry == "system" && name.contains('/') { "tap" } else { registry };
        self.emit_in(registry, Action::Install, &name, Vec::new());
    }

    /// Fetches code and runs it.
    pub fn run_from(&mut self, address: &Value) {
        self.hazard(Hazard::RunsDownload, &address.text);
        self.connect(Action::Fetch, address, &Value::default(), false);
    }
}

fn is_archive(package: &str) -> bool {
    [".whl", ".tgz", ".tar.gz", ".deb", ".rpm", ".gem", ".vsix"].iter().any(|ending| package.ends_with(ending))
}

fn is_local(package: &str) -> bool {
    let is_linked = ["file:", "link:", "workspace:"].iter().any(|protocol| package.contains(protocol));
    package.is_empty() || package.starts_with(['.', '/', '~', UNKNOWN]) || is_archive(package) || is_linked
}

/// The address in `git+https://…`, `name @ https://…`, `git@host:path`, `github:owner/name` or npm's `owner/name`.
fn address_of(package: &str, registry: &str) -> Option<String> {
    let package = package.split('#').next().unwrap_or(package);
    if let Some((before, rest)) = package.split_once("://") {
        let scheme = before.rsplit(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or(before);
        let revision = rest.rfind('@').filter(|at| rest[..*at].contains('/') && before.contains("git+"));
        return (scheme != "file").then(|| format!("{scheme}://{}", &rest[..revision.unwrap_or(rest.len())]));
    }
    let source = package.rsplit_once('@').map_or(package, |halves| halves.1);
    match source.split_once(':') {
        Some(_) if package.starts_with("git@") => Some(package.to_owned()),
        Some((forge @ ("github" | "gitlab"), path)) => Some(format!("https://{forge}.com/{path}")),
        Some(("bitbucket", path)) => Some(format!("https://bitbucket.org/{path}")),
        Some(("gist", path)) => Some(format!("https://gist.github.com/{path}")),
        None if registry == "npm" && !package.contains('@') && package.matches('/').count() == 1 => {
            (!is_local(package)).then(|| format!("https://github.com/{package}"))
        }
        _ => None,
    }
}

/// The name without its version. An alias, as in `name@npm:other`, gives the package that it stands for.
pub fn package_name(text: &str) -> &str {
    let text = text.rsplit_once("npm:").map_or(text, |halves| halves.1);
    let version = text.char_indices().skip(1).find(|(_, c)| "@=<>~![;: ".contains(*c));
    version.map_or(text, |(at, _)| &text[..at])
}
