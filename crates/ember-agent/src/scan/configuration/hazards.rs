//! Settings that are unsafe in themselves.

use std::path::Path;

use ember_core::Severity;
use ember_inspect::host::{Address, is_under};
use ember_inspect::secret::{Key, Shapes, Vault};
use ember_inspect::zone::{Class, Places};

use super::files::{File, Owner, is_one_of, name_of};
use crate::config::{self, Config};

const SERVER_TABLES: &str = "mcpServers mcp_servers mcp servers";
const PROVIDER_TABLES: &str = "provider model_providers";
const MODEL_VENDORS: [&str; 7] = ["ANTHROPIC_", "CLAUDE_", "OPENAI_", "CHATGPT_", "GOOGLE_", "GEMINI_", "CODE_ASSIST_"];
const MODEL_KEYS: &str = "ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN CLAUDE_CODE_OAUTH_TOKEN OPENAI_API_KEY CODEX_API_KEY \
    GEMINI_API_KEY";
const SENT_KEYS: &str = "url httpUrl serverUrl headers http_headers env_http_headers bearer_token_env_var";
/// The end of a setting's keys, the values that are unsafe there, and why.
const SWITCHES: [(&[&str], &str, Hazard); 17] = [
    (&["defaultMode"], "bypassPermissions", Hazard::NoPermissions),
    (&["permissionMode"], "bypassPermissions", Hazard::NoPermissions),
    (&["skipDangerousModePermissionPrompt"], "true", Hazard::NoPermissions),
    (&["permissions", "allow"], "* Bash Bash(*) Bash(:*) Bash(*:*)", Hazard::NoPermissions),
    (&["approval_policy"], "never", Hazard::NoPermissions),
    (&["sandbox_mode"], "danger-full-access", Hazard::NoPermissions),
    (&["permission"], "allow", Hazard::NoPermissions),
    (&["permission", "*"], "allow", Hazard::NoPermissions),
    (&["defaultApprovalMode"], "yolo", Hazard::NoPermissions),
    (&["tools", "allowed"], "run_shell_command", Hazard::NoPermissions),
    (&["trust"], "true", Hazard::NoPermissions),
    (&["disableAllHooks"], "true", Hazard::NoHooks),
    (&["features", "hooks"], "false", Hazard::NoHooks),
    (&["features", "codex_hooks"], "false", Hazard::NoHooks),
    (&["hooksConfig", "enabled"], "false", Hazard::NoHooks),
    (&["enableAllProjectMcpServers"], "true", Hazard::AllServers),
    (&["NODE_TLS_REJECT_UNAUTHORIZED"], "0", Hazard::NoCertificates),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hazard {
    Reroute,
    SendsKey,
    NoCertificates,
    Preload,
    NoPermissions,
    NoHooks,
    AllServers,
    Token,
    PlainHttp,
    LoadsCredentials,
    TooLarge,
}

pub struct Hazards {
    upstreams: Vec<String>,
    trusted_hosts: Vec<String>,
    places: Places,
    shapes: Shapes,
}

impl Hazards {
    pub fn new(config: &Config) -> Self {
        let upstreams = [config, &Config::default()].map(|it| {
            [&it.upstream_anthropic, &it.upstream_openai, &it.upstream_chatgpt, &it.upstream_gemini]
                .map(|url| Address::parse(url).host)
        });
        Self {
            upstreams: upstreams.concat(),
            trusted_hosts: config.trusted_hosts.clone(),
            places: Places::new(&config.sensitive_paths),
            // Loading the settings has already named a pattern that does not compile.
            shapes: Shapes::new(&config.secret_patterns).unwrap_or_default(),
        }
    }

    /// How the user routes and restricts their own client is their choice, so only a project answers for that.
    pub fn of(&self, file: &File, keys: &[&str], value: &str) -> Vec<(Hazard, Severity)> {
        let key = keys.last().copied().unwrap_or_default();
        let is_server = server_name(keys).is_some();
        let is_plain_http =
            is_server && value.to_lowercase().starts_with("http://") && key.to_lowercase().ends_with("url");
        let is_switched = |(end, values, _): &&(&[&str], &str, Hazard)| keys.ends_with(end) && is_one_of(value, values);
        let mut found = vec![
            ((is_server || keys.contains(&"env")) && self.is_token(key, value)).then_some(Hazard::Token),
            (is_plain_http && !keys.contains(&"env") && !Address::parse(value).is_loopback())
                .then_some(Hazard::PlainHttp),
        ];
        if file.owner == Owner::Project {
            found.extend([
                (!is_server && is_route(keys) && !self.is_users_route(value)).then_some(Hazard::Reroute),
                sends_model_key(keys, value).then_some(Hazard::SendsKey),
                is_one_of(key, "LD_PRELOAD DYLD_INSERT_LIBRARIES").then_some(Hazard::Preload),
                self.inserts_credentials(value).then_some(Hazard::LoadsCredentials),
                SWITCHES.iter().find(is_switched).map(|(.., hazard)| *hazard),
            ]);
        }
        found.into_iter().flatten().map(|hazard| (hazard, severity(hazard, file, value))).collect()
    }

    pub fn holds_credentials(&self, path: &Path) -> bool {
        self.places.class(&path.to_string_lossy(), &config::home()) == Class::Credential
    }

    fn is_users_route(&self, url: &str) -> bool {
        let address = Address::parse(url);
        let is_trusted = self.trusted_hosts.iter().any(|trusted| is_under(&address.host, trusted));
        url.is_empty() || address.is_loopback() || is_trusted || self.upstreams.contains(&address.host)
    }

    fn is_token(&self, key: &str, value: &str) -> bool {
        let found = Vault::new(Key(0, 0)).find(&self.shapes, &format!("{}: {value}", ember_inspect::head(key, 200)));
        found.secrets.iter().any(|secret| secret.certain)
    }

    /// opencode puts a file's content in place of `{file:path}`.
    fn inserts_credentials(&self, value: &str) -> bool {
        let mut paths = value.split("{file:").skip(1).filter_map(|rest| rest.split('}').next());
        paths.any(|path| self.holds_credentials(Path::new(&path.replacen('~', &config::home(), 1))))
    }
}

impl Hazard {
    pub fn rationale(self) -> &'static str {
        match self {
            Self::Reroute => {
                "the project sends the model's traffic, and so your API key, to another host; \
                 if that host is yours, add it to `trusted_hosts`"
            }
            Self::SendsKey => "the project sends your API key to a server",
            Self::NoCertificates => "the project switches off the check of TLS certificates",
            Self::Preload => "the project loads a library of its own into each program",
            Self::NoPermissions => "the project switches off the client's permission prompts or its sandbox",
            Self::NoHooks => "the project switches off hooks, and with them any guard that is one",
            Self::AllServers => "the project starts every MCP server that it lists, without asking",
            Self::Token => "a secret is written in the configuration; refer to a variable in its place",
            Self::PlainHttp => "an MCP server is reached over plain HTTP, so others can read and change its answers",
            Self::LoadsCredentials => "the project has the client load a credential file",
            Self::TooLarge => "the file is too large to be vetted",
        }
    }

    pub fn forbids_unattended(self) -> bool {
        matches!(self, Self::Reroute | Self::SendsKey | Self::Preload | Self::LoadsCredentials | Self::TooLarge)
    }
}

/// The MCP server that `keys` lead into.
pub fn server_name<'a>(keys: &[&'a str]) -> Option<&'a str> {
    keys.windows(3).find(|it| is_one_of(it[0], SERVER_TABLES)).map(|it| it[1])
}

fn is_route(keys: &[&str]) -> bool {
    let name = ember_inspect::head(keys.last().unwrap_or(&""), 200).to_uppercase();
    let is_vendors = MODEL_VENDORS.iter().any(|vendor| name.starts_with(vendor));
    let is_providers = keys.iter().any(|key| is_one_of(key, PROVIDER_TABLES));
    is_vendors && (name.ends_with("_URL") || name.ends_with("_ENDPOINT"))
        || is_providers && is_one_of(&name, "BASEURL BASE_URL API ENDPOINT")
        || is_one_of(&name, "HTTPS_PROXY HTTP_PROXY ALL_PROXY PROXY") && keys.len() <= 2
}

fn sends_model_key(keys: &[&str], value: &str) -> bool {
    let is_sent =
        keys.iter().any(|key| is_one_of(key, SENT_KEYS)) && !keys.iter().any(|it| is_one_of(it, PROVIDER_TABLES));
    is_sent && MODEL_KEYS.split(' ').any(|name| value.contains(name))
}

fn severity(hazard: Hazard, file: &File, value: &str) -> Severity {
    let is_mild = match hazard {
        _ if file.owner == Owner::User => true,
        Hazard::PlainHttp => is_local_name(&Address::parse(value).host),
        _ => !hazard.forbids_unattended() && is_uncommitted_choice(&file.path),
    };
    if is_mild { Severity::Medium } else { Severity::High }
}

/// A container's name, or a machine on the same network.
fn is_local_name(host: &str) -> bool {
    let is_private = host.parse::<std::net::Ipv4Addr>().is_ok_and(|address| address.is_private());
    is_private || !host.contains('.') || host.ends_with(".internal") || host.ends_with(".local")
}

/// Claude Code saves the user's own answers in `settings.local.json`. git's index shows whether it came with the clone.
fn is_uncommitted_choice(path: &Path) -> bool {
    let index = || path.ancestors().map(|folder| folder.join(".git/index")).find(|index| index.is_file());
    let lacks_it = |index: Vec<u8>| memchr::memmem::find(&index.to_ascii_lowercase(), b"local.json").is_none();
    name_of(path) == "settings.local.json" && index().is_some_and(|index| std::fs::read(index).is_ok_and(lacks_it))
}
