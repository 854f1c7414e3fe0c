//! The settings: the user's `config.toml`, the administrator's file above it, and a project's file below it.

mod document;
pub mod edit;
pub mod own_rule;
pub mod policy;
pub mod project;
pub mod system;
pub mod trust;
mod values;

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};

use anyhow::Context;
use document::Document;
use ember_core::{Mode, Rule};
use own_rule::OwnRule;
use serde::Deserialize;
use system::SystemPolicy;
pub use values::{parse_address, parse_url};

use crate::record::{Grant, by_name};
use crate::store::{DataDir, files};

/// What `init` writes: every setting, commented out.
pub const TEMPLATE: &str = include_str!("template.toml");

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    #[serde(with = "by_name")]
    pub mode: Mode,
    pub on_withheld: OnWithheld,
    #[serde(deserialize_with = "values::address")]
    pub listen: SocketAddr,
    /// More names under which the daemon may be reached: in lower case, with no port.
    #[serde(deserialize_with = "values::own_names")]
    pub allowed_hosts: Vec<String>,
    #[serde(deserialize_with = "values::url")]
    pub upstream_anthropic: String,
    #[serde(deserialize_with = "values::url")]
    pub upstream_openai: String,
    #[serde(deserialize_with = "values::url")]
    pub upstream_chatgpt: String,
    #[serde(deserialize_with = "values::url")]
    pub upstream_gemini: String,
    /// How long the upstream may be silent inside a tool call before the reply is failed.
    #[serde(deserialize_with = "values::seconds")]
    pub stall_seconds: u64,
    #[serde(deserialize_with = "values::rules")]
    pub disabled_rules: Vec<Rule>,
    #[serde(deserialize_with = "values::hosts")]
    pub trusted_hosts: Vec<String>,
    #[serde(deserialize_with = "values::texts")]
    pub trusted_servers: Vec<String>,
    #[serde(deserialize_with = "values::paths")]
    pub sensitive_paths: Vec<String>,
    #[serde(deserialize_with = "values::texts")]
    pub secret_patterns: Vec<String>,
    /// Approvals that hold in every session.
    pub approvals: Vec<Grant>,
    pub notifications: bool,
    #[serde(deserialize_with = "values::optional_url")]
    pub otlp_endpoint: Option<String>,
    #[serde(deserialize_with = "values::headers")]
    pub otlp_headers: BTreeMap<String, String>,
    #[serde(deserialize_with = "values::read_apart")]
    pub rules: Vec<OwnRule>,
    #[serde(skip)]
    pub system: SystemPolicy,
}

values::keywords!(OnWithheld { Continue = "continue", Stop = "stop" });

impl Default for Config {
    fn default() -> Self {
        Self {
            mode: Mode::Warn,
            on_withheld: OnWithheld::Continue,
            listen: (Ipv4Addr::LOCALHOST, 9452).into(),
            allowed_hosts: Vec::new(),
            upstream_anthropic: "https://api.anthropic.com".to_owned(),
            upstream_openai: "https://api.openai.com".to_owned(),
            upstream_chatgpt: "https://chatgpt.com".to_owned(),
            upstream_gemini: "https://generativelanguage.googleapis.com".to_owned(),
            stall_seconds: 300,
            disabled_rules: Vec::new(),
            trusted_hosts: Vec::new(),
            trusted_servers: Vec::new(),
            sensitive_paths: Vec::new(),
            secret_patterns: Vec::new(),
            approvals: Vec::new(),
            notifications: true,
            otlp_endpoint: None,
            otlp_headers: BTreeMap::new(),
            rules: Vec::new(),
            system: SystemPolicy::default(),
        }
    }
}

impl Config {
    /// The settings in force.
    pub fn load(data_dir: &DataDir) -> anyhow::Result<Self> {
        Ok(Self { system: SystemPolicy::load()?, ..Self::load_own(data_dir)? }.within_bounds())
    }

    /// The user's file alone, or the defaults if there is none.
    pub fn load_own(data_dir: &DataDir) -> anyhow::Result<Self> {
        Self::parse(&read_text(data_dir)?.unwrap_or_default()).with_context(|| name(data_dir))
    }

    fn parse(text: &str) -> anyhow::Result<Self> {
        let document = Document::parse(text);
        let settings = document.settings()?;
        Ok(Self { rules: document.rules().collect::<Result<_, _>>()?, ..settings })
    }

    /// Under a least mode no rule can be switched off, since switching off all would be `observe` by another name.
    fn within_bounds(self) -> Self {
        match self.system.least_mode() {
            Mode::Observe => self,
            least => Self { mode: self.mode.max(least), disabled_rules: Vec::new(), ..self },
        }
    }
}

pub fn home() -> String {
    std::env::home_dir().unwrap_or_default().to_string_lossy().into_owned()
}

fn read_text(data_dir: &DataDir) -> anyhow::Result<Option<String>> {
    files::if_present(std::fs::read_to_string(data_dir.config_file()))
        .with_context(|| format!("cannot read {}", name(data_dir)))
}

/// The file, as messages name it.
pub fn name(data_dir: &DataDir) -> String {
    format!("`{}`", data_dir.config_file().display())
}

// Flags that win over the user's file, also after it is reloaded. Not a doc comment: clap would show it as help.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Overrides {
    /// What to do about an attack: observe, warn or block [default: warn]
    #[arg(long, value_name = "MODE")]
    pub mode: Option<Mode>,
    /// The address to listen on [default: 127.0.0.1:9452 for the daemon, a free port for `run`]
    #[arg(long, value_name = "ADDRESS", value_parser = parse_address)]
    pub listen: Option<SocketAddr>,
    /// Where Anthropic requests go [default: https://api.anthropic.com]
    #[arg(long, value_name = "URL", value_parser = parse_url)]
    pub upstream_anthropic: Option<String>,
    /// Where OpenAI requests go [default: https://api.openai.com]
    #[arg(long, value_name = "URL", value_parser = parse_url)]
    pub upstream_openai: Option<String>,
    /// Where requests with a ChatGPT login go [default: https://chatgpt.com]
    #[arg(long, value_name = "URL", value_parser = parse_url)]
    pub upstream_chatgpt: Option<String>,
    /// Where Gemini requests go [default: https://generativelanguage.googleapis.com]
    #[arg(long, value_name = "URL", value_parser = parse_url)]
    pub upstream_gemini: Option<String>,
}

impl Overrides {
    pub fn apply(&self, config: Config) -> Config {
        let flags = self.clone();
        Config {
            mode: flags.mode.unwrap_or(config.mode),
            listen: flags.listen.unwrap_or(config.listen),
            upstream_anthropic: flags.upstream_anthropic.unwrap_or(config.upstream_anthropic),
            upstream_openai: flags.upstream_openai.unwrap_or(config.upstream_openai),
            upstream_chatgpt: flags.upstream_chatgpt.unwrap_or(config.upstream_chatgpt),
            upstream_gemini: flags.upstream_gemini.unwrap_or(config.upstream_gemini),
            ..config
        }
        .within_bounds()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_template_holds_the_defaults_and_valid_examples() {
        assert_eq!(Config::parse(TEMPLATE).unwrap(), Config::default());
        let examples: Vec<_> = TEMPLATE
            .lines()
            .filter_map(|line| line.strip_prefix("# "))
            .filter(|line| line.contains(" = ") || line.starts_with('['))
            .collect();
        assert_eq!(examples.len(), 22);
        let config = Config::parse(&examples.join("\n")).unwrap();
        assert_eq!((config.mode, config.listen), (Config::default().mode, Config::default().listen));
    }

    #[test]
    fn a_file_as_people_save_it_reads_like_a_clean_one() {
        let clean = "mode = \"block\"\nlisten = \"127.0.0.1:80\"\nupstream_openai = \"http://gateway.test/Api\"\n\
            disabled_rules = [\"spectral_anomaly\"]\ntrusted_hosts = [\"example.com\"]";
        let saved = "\u{feff}\r\nmode = 'BLOCK '\r\nlisten = 'LocalHost:80'\r\n\r\n\
            upstream_openai = ' HTTP://Gateway.test/Api/'\r\n\
            disabled_rules = ['Spectral_Anomaly',]\r\ntrusted_hosts = [' Example.COM']\r\n\r\n";
        assert_eq!(Config::parse(saved).unwrap(), Config::parse(clean).unwrap());
    }

    #[test]
    fn hosts_and_paths_are_read_in_their_usual_spellings() {
        let config = Config::parse(
            "trusted_hosts = ['.example.com', '*.Example.com', 'example.com:8443', 'example.com.']\n\
             allowed_hosts = ['Ember:9460', 'ember']\n\
             sensitive_paths = ['$HOME/vault', '${HOME}/vault/', '~/vault']",
        )
        .unwrap();
        assert_eq!(config.trusted_hosts, ["example.com"; 4]);
        assert_eq!(config.allowed_hosts, ["ember"; 2]);
        assert_eq!(config.sensitive_paths, ["~/vault"; 3]);
    }

    #[test]
    fn a_mistake_in_a_list_names_the_line_of_its_entry() {
        let error = Config::parse("trusted_hosts = [\n'a.test',\n'a b',\n]").unwrap_err().to_string();
        assert!(error.starts_with("line 3: "), "{error}");
    }

    #[test]
    fn a_mistake_names_its_line() {
        for (line, message) in [
            ("moed = 'warn'", "unknown field `moed`"),
            ("mode = 'loud'", "unknown mode `loud`"),
            ("mode = warn", "must be quoted"),
            ("listen = '9452'", "`9452` is not an address"),
            ("upstream_openai = 'example.com'", "`example.com` is not a base URL"),
            ("upstream_openai = 'https://me:hunter2@example.com'", "cannot hold a user name"),
            ("disabled_rules = ['nope']", "unknown rule `nope`"),
            ("trusted_hosts = ['https://example.com/']", "is not a host name"),
            ("trusted_hosts = ['api.*.example.com']", "is not a host name"),
            ("allowed_hosts = ['*']", "is not a host name"),
            ("on_withheld = 'ask'", "expected one of: continue, stop"),
            ("sensitive_paths = ['']", "is empty"),
            ("sensitive_paths = ['$VAULT/keys']", "only `$HOME`"),
            ("sensitive_paths = ['~/keys/[a']", "unclosed"),
            ("sensitive_paths = ['~/{keys,old/vault}']", "list each path"),
            ("sensitive_paths = ['../keys']", "`..`"),
            ("otlp_headers = { 'a b' = 'hunter2' }", "`a b` is not a valid HTTP header"),
        ] {
            let error = Config::parse(&format!("# settings\r\n\r\n{line}\r\n")).unwrap_err().to_string();
            assert!(error.starts_with("line 3: ") && error.contains(message) && !error.contains("hunter2"), "{error}");
        }
    }
}
