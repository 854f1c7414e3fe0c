//! What callers give a [`Session`](super::Session), and what they get back.

use ember_core::policy::Permit;
use ember_core::spectral::Baseline;
use ember_core::{Mode, Rule};
use serde::{Deserialize, Serialize};

use super::memo::Memos;
use crate::config::policy::Policies;
use crate::record::{Event, Finding, Grant, Observer};

/// The user's choices, as far as they affect a verdict.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub disabled_rules: Vec<Rule>,
    pub trusted_hosts: Vec<String>,
    pub trusted_servers: Vec<String>,
    pub sensitive_paths: Vec<String>,
    /// Regular expressions.
    pub secret_patterns: Vec<String>,
    pub standing_approvals: Vec<Grant>,
    pub policies: Policies,
    /// `on_withheld = "stop"`.
    pub stops_at_first: bool,
    pub baseline: Baseline,
    pub home: String,
    pub data_dir: String,
    /// Keys every fingerprint. Random, and the same for all sessions of a data folder.
    pub fingerprint_key: [u8; 32],
}

/// What the sessions of one data folder know together.
pub trait Ledger: Send + Sync {
    /// Stores `value` under `key`, and returns what was there before.
    fn replace(&self, key: u64, value: u64) -> Option<u64>;
}

/// Where an item was seen.
#[derive(Clone, Copy, Debug)]
pub struct Vantage<'a> {
    pub observer: Observer,
    /// `Observe` wherever nothing can be done: the watcher, a side request's content. `scan` uses `Warn`.
    pub mode: Mode,
    pub agent_id: Option<&'a str>,
    pub timestamp_ms: u64,
}

/// What to do with a request because of one item in it.
#[must_use]
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Intake {
    Pass,
    /// Append this advisory.
    Advise {
        advisory: String,
    },
    /// Answer with the refusal, and put the placeholder in the item's place from now on.
    Refuse {
        refusal: String,
        placeholder: String,
    },
}

#[must_use]
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Release(Permit),
    Withhold(Refusal),
}

impl Verdict {
    pub fn is_released(&self) -> bool {
        matches!(self, Self::Release(_))
    }
}

/// Why a call does not run, for each who is told.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    pub finding_id: String,
    /// For the model, and for the user beside it. Names the call's own targets, and quotes no untrusted prose.
    pub text: String,
    /// One sentence for a person who could say yes. `None` if the call lacks more than a warrant.
    pub question: Option<String>,
    /// The model is not to be asked again: it keeps trying, or the user chose `on_withheld = "stop"`.
    pub ends_turn: bool,
}

/// One operation of a call that was judged and not recorded.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Checked {
    /// The action and its target.
    pub operation: String,
    /// "routine", "reaches out" or "guarded".
    pub class: &'static str,
    pub passes: bool,
    /// It does not pass, but a person's yes would do.
    pub asks: bool,
    pub reasons: Vec<String>,
}

/// A change that every later request with the same history gets again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Amendment {
    /// Where it applies and what it does, in the proxy's own terms. Holds no session text.
    pub anchor: String,
    pub text: String,
}

/// What a session wants written, in order.
#[derive(Debug)]
pub enum Output {
    Event(Event),
    Finding(Finding),
    /// For the session's state file, to be given back to `restore` or `inherit`.
    Memory(Memos),
    /// A fingerprint that a fork of this session would show too.
    Landmark(u64),
}
