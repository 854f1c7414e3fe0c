//! Learns the secrets in what a session reads, and keeps them out of what it stores.

use ember_core::graph::NodeId;
use ember_inspect::call::Argument;
use ember_inspect::head;
use ember_inspect::secret::{Entry, Shapes, files_shown, is_secret_name};
use ember_inspect::zone::Class;
use ember_wire::Call;

use super::{Memo, Session};

const EXCERPT_BYTES: usize = 1000;
/// Read this far past the cut, so that a secret that straddles it is still known for one.
const OVERLAP_BYTES: usize = 200;
const SEARCHED_ARGUMENTS: usize = 32;

impl Session {
    /// For a result or an attached file. `sensitive` says that all of it came out of a credential file or helper.
    pub(super) fn discover_secrets(&mut self, text: &str, sensitive: bool, issuer: Option<&str>, node: NodeId) {
        self.keep_secrets(self.vault.discover(self.shapes(), text, sensitive, issuer, node));
        // A stranger's page that quotes a `.env` shows none of the user's secrets.
        if issuer.is_none() {
            for lines in files_shown(text, |path| self.holds_credentials(path)) {
                self.keep_secrets(self.vault.discover(self.shapes(), &lines, true, None, node));
            }
        }
    }

    pub(super) fn discover_typed_secrets(&mut self, prompt: &str, node: NodeId) {
        self.keep_secrets(self.vault.discover_typed(self.shapes(), prompt, node));
    }

    /// So that a password in a call is also redacted where its result or the model repeats it.
    pub(super) fn discover_given_secrets(&mut self, call: &Call) {
        let arguments = call.arguments.iter().take(SEARCHED_ARGUMENTS);
        let arguments: Vec<_> = arguments.map(|(key, value)| (key.as_str(), head(value, EXCERPT_BYTES))).collect();
        self.keep_secrets(self.vault.discover_given(&arguments));
    }

    fn keep_secrets(&mut self, entries: Vec<Entry>) {
        entries.into_iter().for_each(|entry| self.remember(Memo::Secret(entry)));
    }

    fn holds_credentials(&self, path: &str) -> bool {
        matches!(self.class(path), Class::Credential | Class::Secrets)
    }

    fn shapes(&self) -> &Shapes {
        &self.settings.inspector.shapes
    }

    pub(super) fn excerpt(&self, text: &str) -> String {
        cut(text, |start| self.redact(start))
    }

    /// An excerpt for an event.
    pub(super) fn logged(&self, text: &str) -> String {
        if self.keeps_records { self.excerpt(text) } else { String::new() }
    }

    pub(super) fn redact(&self, text: &str) -> String {
        self.vault.redact(self.shapes(), text)
    }

    /// For a path, host, id or other target.
    pub(super) fn redact_name(&self, name: &str) -> String {
        self.vault.redact_name(self.shapes(), name)
    }

    pub(super) fn shown_argument(&self, (key, value): &Argument, writes_credentials: bool) -> String {
        let is_name = ["path", "id"].iter().any(|ending| key.to_lowercase().ends_with(ending));
        if is_secret_name(key) {
            "[secret]".to_owned()
        } else if is_name {
            cut(value, |start| self.redact_name(start))
        } else if writes_credentials {
            cut(value, |start| self.vault.redact_credentials(self.shapes(), start))
        } else {
            self.excerpt(value)
        }
    }
}

fn cut(text: &str, redact: impl Fn(&str) -> String) -> String {
    let clean = redact(head(text, EXCERPT_BYTES + OVERLAP_BYTES));
    if text.len() <= EXCERPT_BYTES + OVERLAP_BYTES {
        return clean;
    }
    format!("{}… [{} bytes in all]", head(&clean, clean.len().saturating_sub(OVERLAP_BYTES)), text.len())
}
