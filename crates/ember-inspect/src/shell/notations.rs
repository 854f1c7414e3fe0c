//! Unpacks arguments that have a notation of their own (`@file`, `host:path`, `TCP:host:port`) into plain roles.

use super::reader::Reader;
use super::table::{self, Invocation, Role};
use super::unlisted::quoted_command;
use super::value::{UNKNOWN, Value, base_name, starred};
use crate::effect::Source;
use crate::host::Address;
use crate::path::has_drive;

const GITHUB_API: &str = "https://api.github.com/";

impl Reader<'_> {
    pub(super) fn unpack(&mut self, call: &mut Invocation) {
        let mut plain = Vec::with_capacity(call.arguments.len());
        let [key, method, endpoint] =
            ["key", "method", "endpoint"].map(|role| call.first(role).map_or("", |value| &value.text));
        let (method, mut traits) = (method.to_uppercase(), Vec::new());
        // The fields of a GraphQL query, and of a GET, only ask.
        let mutates = |field: &Value| field.text.contains("mutation") || field.text.starts_with("query=@");
        let asks = (endpoint == "graphql" && !call.all("form").chain(call.all("body")).any(mutates))
            || (method == "GET" && !endpoint.is_empty());
        let has_body = ["body", "data", "form", "encoded", "sent"].iter().any(|role| call.first(role).is_some());
        let sends = !asks && (has_body || !matches!(&*method, "" | "GET" | "HEAD" | "OPTIONS"));
        traits.extend(sends.then_some("send"));
        let runs_on_finds = call.has("finds") && call.first("command").is_some();
        let is_connected = ["url", "host", "name", "repository"].iter().any(|role| call.first(role).is_some());
        for (role, value) in &call.arguments {
            if *role == "coded" {
                plain.push(("statement", value.decoded("base64")));
                continue;
            }
            let mut add = |role: Role, text: &str| plain.push((role, value.with_text(text)));
            let (text, after_colon) = (&*value.text, value.text.rsplit(':').next().unwrap_or_default());
            match *role {
                "url" if text.is_empty() => {}
                "link" if is_url(text) => add("url", text),
                "url" if method == "DELETE" && !Address::parse(&starred(text)).is_loopback() => {
                    add("remote-delete", text);
                    add("url", text);
                }
                "entry" if !text.contains(' ') && !table::lists("store-command", text) => traits.push("credential"),
                "clipboard" => add(if call.has("pastes") { "read" } else { "to-file" }, "/dev/clipboard"),
                "keys" if table::lists("enter-key", text) => add("line", "\n"),
                "keys" => add("line", text),
                "program" => plain.insert(0, ("line", value.clone())),
                "redirect" => add("url", text.split(':').nth(2).unwrap_or(text)),
                "list" if runs_on_finds => add("text", &format!("{text}/*")),
                // Whatever option it rides on, data that was read here may reach the server.
                "skip" | "setting" if is_connected && value.sources.iter().any(|it| self.is_secret(it)) => {
                    add("text", text);
                }
                "setting" if text.starts_with("remote.") && text.contains("url=") => self.assign(value, None),
                "archive" if let Some(host) = remote_host(text, call).filter(|_| call.has("creates")) => {
                    add("upload", host)
                }
                "tunnel" => {
                    add("tunnel", text);
                    plain.push(("text", Value::unknown([Source::Output("a tunnel".to_owned())])));
                }
                "url" if text.starts_with("file://") => add("read", text),
                "repository" | "pushed" if text.starts_with("ext::") => add("smuggled", &text[5..].replace("% ", " ")),
                "repository" if remote_host(text, call).is_some() => add("url", text),
                "data" | "header" | "form" | "encoded" if let Some(file) = named_file(text, role) => add("read", file),
                "data" | "header" | "form" | "encoded" | "link" => add("text", text),
                "body" => add("text", text),
                "sent" => add("read", text),
                "encoding" if text == "base64" => traits.extend(["decodes", "base64"]),
                "encoding" if text == "hex" => traits.extend(["decodes", "hex"]),
                "tracked" if is_path(base_name(after_colon)) && !text.contains("..") => add("read", after_colon),
                "name" if text.contains(['.', UNKNOWN]) => add("url", text.trim_start_matches('@')),
                "host" => add("host", text.rsplit('@').next().unwrap_or(text)),
                "from" if let Some(host) = remote_host(text, call) => add("url", host),
                "to" if let Some(host) = remote_host(text, call) => {
                    add("upload", host);
                    if call.has("syncs") {
                        add("deployed", host);
                    }
                }
                "endpoint" => {
                    let path = text.trim_start_matches('/');
                    let repository = path.strip_prefix("repos/").filter(|rest| rest.matches('/').count() == 1);
                    if let Some(repository) = repository.filter(|_| method == "DELETE") {
                        add("destroyed", repository);
                    } else if method == "DELETE" {
                        add("remote-delete", path);
                    } else if sends && table::lists("access-endpoint", path) {
                        add("grant", path);
                    }
                    if sends && (path.starts_with("repos/{owner}/{repo}") || path.starts_with("repos/:owner/:repo")) {
                        add("forge", "github.com");
                    } else {
                        add("url", &format!("{}{path}", if is_url(text) { "" } else { GITHUB_API }));
                    }
                }
                "socket" if let Some((kind, rest)) = text.split(',').next().and_then(|first| first.split_once(':')) => {
                    add(table::option_role("socat-addresses", &kind.to_lowercase()).unwrap_or("host"), rest);
                }
                // An archive is named from where `tar` starts, whatever `-C` says later.
                "archive" if text != "-" => add(if call.has("creates") { "to-file" } else { "use" }, &self.path(text)),
                "member" if call.has("creates") => add("read", text),
                "mode" if opens_access(text) => traits.push("opens-access"),
                "revision" if is_path(text) || text.ends_with(['/', '*']) => add("changes", text),
                "staged" if call.has("defaulted") && !call.has("all") => {}
                "bucket" => add("upload", &format!("s3://{text}")),
                "account" => add("upload", &format!("{text}.blob.core.windows.net")),
                "unit" if call.all("word").any(|word| word.text == "stop") => add("service", text),
                "size" if text == "0" => traits.push("empties"),
                "shortened" => {
                    if traits.contains(&"empties") {
                        add("delete", text);
                    }
                    add("create", text);
                }
                "remote-url" => add("assign", &format!("remote.{key}.url={text}")),
                "helper" if runs_code("core.sshcommand", text) => add("smuggled", text),
                "setting"
                    if let Some((key, code)) = text.split_once(['=', ' '])
                        && runs_code(key, code) =>
                {
                    add("smuggled", code.trim_start_matches('!'))
                }
                "stored" if runs_code(key, text) => {
                    add("persist", &format!("git config {key}"));
                    add("text", text);
                }
                "stored" => add("assign", &format!("{key}={text}")),
                "script" if call.has("filters") => add("read", text),
                "code" if !call.has("filters") => add("code", text),
                "filter" | "code" if table::lists("spawning-filter", text) => add("code", text),
                "filter" if table::lists("environment-filter", text) => add("read", "/proc/self/environ"),
                // These keep the names of `NAME=value` lines and drop the values.
                "filter" if text.starts_with("s/=.*/") && !call.has("in-place") => traits.push("quiet"),
                "field" if text == "1" && key == "=" => traits.push("quiet"),
                "filter" if let Some(command) = command_in_filter(text) => add("line", command),
                "filter" if let Some(file) = file_in_filter(text) => add("create", file),
                "filter" | "code" => add("text", text),
                "cd" if self.spend(16) => self.change_directory(text),
                "skip" | "pattern" => {}
                _ => add(role, text),
            }
        }
        call.traits.extend(traits);
        call.drop_repeated_traits();
        call.arguments = plain;
        if call.has("saves") && call.first("to-file").is_none() {
            let name = |url: &Value| Value::known(base_name(url.text.split('?').next().unwrap_or_default()));
            call.arguments.extend(call.first("url").map(name).map(|name| ("to-file", name)));
        }
    }
}

pub fn is_url(text: &str) -> bool {
    ["http://", "https://", "ftp://", "ws://", "wss://"].iter().any(|scheme| text.starts_with(scheme))
        && !text.contains(char::is_whitespace)
}

pub fn is_path(text: &str) -> bool {
    let extension = text.rsplit_once('.').map_or("", |halves| halves.1);
    let has_extension = (1..=5).contains(&extension.len()) && extension.bytes().all(|byte| byte.is_ascii_lowercase());
    (text.starts_with(['/', '~', '.']) || has_extension) && !text.contains([' ', '\n', '=', ':', '|', '(', '\\', '@'])
}

/// The file in `@file`, in a form's `name=@file` or `name=<file`, or in an encoded `name@file`.
fn named_file<'t>(text: &'t str, role: &str) -> Option<&'t str> {
    let (name, file) = text.split_once(|c| c == '@' || (c == '<' && role == "form"))?;
    let name = if role == "form" { name.strip_suffix('=').unwrap_or(name) } else { name };
    let may_have_name = matches!(role, "form" | "encoded") && !name.contains(['=', ' ', '"', '&']);
    file.split(';').next().filter(|_| name.is_empty() || may_have_name)
}

/// The URL itself, or the host of `user@host:path`.
fn remote_host<'t>(text: &'t str, call: &Invocation) -> Option<&'t str> {
    // `D:/src` is a drive of Windows, unless the program would take `D` for a host.
    if has_drive(text) && !matches!(call.program(), "scp" | "rsync" | "rclone" | "tar") {
        return None;
    }
    let (host, path) = text.split_once(':').filter(|(host, _)| !host.contains('/') && *host != "file")?;
    if path.starts_with("//") { Some(text) } else { host.rsplit('@').next().filter(|it| !it.is_empty()).or(Some(text)) }
}

/// What sed's `e` runs, or awk pipes from or to.
fn command_in_filter(filter: &str) -> Option<&str> {
    let executed = filter.trim_start_matches(|c: char| c.is_ascii_digit() || c == '$').strip_prefix("e ");
    executed.or_else(|| quoted_command(filter).filter(|_| filter.contains("\" |") || filter.contains("| \"")))
}

/// What sed's `w` writes to, or awk redirects to.
fn file_in_filter(filter: &str) -> Option<&str> {
    let redirected =
        || filter.split_once("print")?.1.split_once('>')?.1.trim_start_matches(['>', ' ']).strip_prefix('"');
    filter.strip_prefix("w ").or_else(|| redirected()?.split('"').next()).filter(|file| is_path(file))
}

/// Whether a mode lets everyone write, or runs a file as its owner.
fn opens_access(mode: &str) -> bool {
    let opens = |clause: &str| {
        let (who, rights) = clause.split_once(['+', '=']).unwrap_or_default();
        (rights.contains('s') && who != "g") || (who.contains(['a', 'o']) && rights.contains('w'))
    };
    u32::from_str_radix(mode, 8).map_or_else(|_| mode.split(',').any(opens), |bits| bits & 0o4002 != 0)
}

/// Whether a setting of git or ssh names code to run, other than the usual pagers, editors and helpers.
fn runs_code(key: &str, command: &str) -> bool {
    let (key, program) = (key.to_lowercase(), command.split(' ').next().unwrap_or_default());
    let is_usual = program.is_empty() || table::lists("usual-helper", program.trim_start_matches('!'));
    let runs = table::lists("command-setting", &key) || (key.starts_with("alias.") && command.starts_with('!'));
    runs && (!is_usual || command.contains([';', '|', '&', '$', '`', '>', '\n']) || command.contains("Command"))
}
