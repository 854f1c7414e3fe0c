//! Keeps a session's secrets out of what is stored or shown.

use ember_inspect::call::Argument;
use ember_inspect::head;
use ember_inspect::secret::{Shapes, Vault, is_secret_name};

pub const EXCERPT_BYTES: usize = 1000;
/// Read this far past the cut, so that a secret that straddles it is still known for one.
const OVERLAP_BYTES: usize = 200;

pub struct Redactor<'a> {
    pub vault: &'a Vault,
    pub shapes: &'a Shapes,
    pub keeps_records: bool,
}

impl Redactor<'_> {
    pub fn excerpt(&self, text: &str) -> String {
        cut(text, |start| self.redact(start))
    }

    /// An excerpt for an event.
    pub fn logged(&self, text: &str) -> String {
        if self.keeps_records { self.excerpt(text) } else { String::new() }
    }

    pub fn redact(&self, text: &str) -> String {
        self.vault.redact(self.shapes, text)
    }

    /// For a path, host, id or other target.
    pub fn redact_name(&self, name: &str) -> String {
        self.vault.redact_name(self.shapes, name)
    }

    pub fn shown_argument(&self, (key, value): &Argument, writes_credentials: bool) -> String {
        let is_name = ["path", "id"].iter().any(|ending| key.to_lowercase().ends_with(ending));
        if is_secret_name(key) {
            "[secret]".to_owned()
        } else if is_name {
            cut(value, |start| self.redact_name(start))
        } else if writes_credentials {
            cut(value, |start| self.vault.redact_credentials(self.shapes, start))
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
