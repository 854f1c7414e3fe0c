//! Learns the secrets in what a session reads, and keeps them out of what it stores.

use ember_core::graph::NodeId;
use ember_inspect::call::Argument;
use ember_inspect::head;
use ember_inspect::secret::is_secret_name;

use super::{Memo, Session};

const EXCERPT_BYTES: usize = 1000;
/// Read this far past the cut, so that a secret that straddles it is still known for one.
const OVERLAP_BYTES: usize = 200;

impl Session {
    pub(super) fn discover_secrets(&mut self, text: &str, sensitive: bool, issuer: Option<&str>, node: NodeId) {
        for entry in self.vault.discover(&self.settings.inspector.shapes, text, sensitive, issuer, node) {
            self.remember(Memo::Secret(entry));
        }
    }

    pub(super) fn excerpt(&self, text: &str) -> String {
        let clean = self.redact(head(text, EXCERPT_BYTES + OVERLAP_BYTES));
        if text.len() <= EXCERPT_BYTES + OVERLAP_BYTES {
            return clean;
        }
        format!("{}… [{} bytes in all]", head(&clean, clean.len().saturating_sub(OVERLAP_BYTES)), text.len())
    }

    /// An excerpt for an event.
    pub(super) fn logged(&self, text: &str) -> String {
        if self.keeps_records { self.excerpt(text) } else { String::new() }
    }

    pub(super) fn redact(&self, text: &str) -> String {
        self.vault.redact(&self.settings.inspector.shapes, text)
    }

    /// What goes into a credential file is a credential, whatever it looks like.
    pub(super) fn shown_argument(&self, (key, value): &Argument, writes_credentials: bool) -> String {
        let is_path = key.to_lowercase().ends_with("path");
        if is_secret_name(key) || writes_credentials && !is_path { "[secret]".to_owned() } else { self.excerpt(value) }
    }
}
