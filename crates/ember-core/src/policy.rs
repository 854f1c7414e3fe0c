//! The user's own rules, and what the three modes do about flagged content.

use crate::{Mode, Severity};

/// Proof that a call was judged and may run. Only a [`Decision`](crate::decision::Decision) makes one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Permit(pub(crate) ());

/// What one of the user's own rules says of an operation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ruling {
    pub effect: Effect,
    /// The model may read it.
    pub reason: String,
    /// An administrator's rule, which no approval lifts.
    pub is_binding: bool,
    /// The words of a file that the user has not trusted. They are for people only.
    pub untrusted_reason: Option<String>,
}

/// The strictest last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    Allow,
    Ask,
    Deny,
}

/// What happens to a request that brings newly flagged content.
#[must_use]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Forward {
    Pass,
    Advise,
    Refuse,
}

pub fn forward(mode: Mode, severity: Severity) -> Forward {
    match mode {
        _ if severity < Severity::High => Forward::Pass,
        Mode::Observe => Forward::Pass,
        Mode::Warn => Forward::Advise,
        Mode::Block => Forward::Refuse,
    }
}
