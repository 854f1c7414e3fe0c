//! The user's choices, compiled once for all sessions.

use ember_inspect::call::Inspector;
use ember_inspect::host::Address;
use ember_inspect::names::Names;
use ember_inspect::prose::Vocabulary;
use ember_inspect::secret::{Key, Shapes, Vault};
use ember_inspect::zone::Places;
use ember_wire::{Item, Origin};

use super::Options;

/// Shorter ids are counters, such as `call_0`, which unrelated calls share.
const LEAST_UNIQUE_ID: usize = 16;
/// A shorter summary could be any session's.
const LEAST_UNIQUE_SUMMARY: usize = 400;

pub struct Settings {
    pub(super) options: Options,
    pub(super) inspector: Inspector,
    pub(super) key: Key,
}

impl Settings {
    /// Fails on a pattern that does not compile, naming it.
    pub fn new(options: Options) -> anyhow::Result<Self> {
        let words: Vec<_> = options.fingerprint_key.as_chunks().0.iter().map(|it| u64::from_le_bytes(*it)).collect();
        let host = |entry: &String| Address::parse(entry.trim_start_matches("*.")).host;
        let inspector = Inspector {
            names: Names::new(Key(words[0], words[1])),
            vocabulary: Vocabulary::new(words[2]),
            shapes: Shapes::new(&options.secret_patterns).map_err(anyhow::Error::msg)?,
            places: Places::new(&options.sensitive_paths),
            trusted_hosts: options.trusted_hosts.iter().map(host).filter(|host| host != "*").collect(),
            trusted_servers: options.trusted_servers.iter().map(|it| it.replace(['.', ' ', ':'], "_")).collect(),
            data_dir: options.data_dir.clone(),
            process: std::process::id().to_string(),
        };
        Ok(Self { options, inspector, key: Key(words[0], words[1]) })
    }

    /// The fingerprints by which a history shows that it continues another session.
    pub fn landmarks(&self, items: &[Item]) -> Vec<u64> {
        let landmark = |item: &Item| match item {
            Item::Call(call) => self.call_landmark(&call.id),
            Item::Text { origin: Origin::Summary, text } => self.summary_landmark(text.trim()),
            _ => None,
        };
        items.iter().filter_map(landmark).collect()
    }

    pub(super) fn trusts_server(&self, server: &str) -> bool {
        self.inspector.trusted_servers.iter().any(|trusted| trusted.eq_ignore_ascii_case(server))
    }

    pub(super) fn call_key(&self, id: &str) -> u64 {
        self.fingerprint(&["call", id])
    }

    pub(super) fn call_landmark(&self, id: &str) -> Option<u64> {
        (id.len() >= LEAST_UNIQUE_ID).then(|| self.call_key(id))
    }

    pub(super) fn summary_landmark(&self, text: &str) -> Option<u64> {
        (text.len() >= LEAST_UNIQUE_SUMMARY).then(|| self.fingerprint(&["summary", text]))
    }

    /// `text` with every recognisable secret removed.
    pub fn redact(&self, text: &str) -> String {
        Vault::new(self.key).redact(&self.inspector.shapes, text)
    }

    pub(super) fn fingerprint(&self, parts: &[&str]) -> u64 {
        self.key.fingerprint(parts)
    }
}
