//! What became of the call or text.

use crate::record::{Action, Finding};

/// Where the records of one incident differ, the later variant holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    /// A text or a piece of set-up, about which nothing was done.
    Logged,
    /// The call was not stopped.
    Ran,
    /// The model was told not to act on the text.
    Advised,
    /// The model never saw the text.
    Refused,
    /// The call passed on an earlier approval.
    Allowed,
    Withheld,
    /// The call was withheld, and the user has approved it since.
    Approved,
}

impl Outcome {
    pub fn name(self) -> &'static str {
        match self {
            Self::Logged => "logged",
            Self::Ran => "ran",
            Self::Advised => "advised",
            Self::Refused => "refused",
            Self::Allowed => "allowed",
            Self::Withheld => "withheld",
            Self::Approved => "approved",
        }
    }

    /// The name, explained.
    pub fn sentence(self) -> &'static str {
        match self {
            Self::Logged => "logged: nothing was done about it",
            Self::Ran => "ran: this call was not stopped",
            Self::Advised => "advised: the model was told not to act on it",
            Self::Refused => "refused: the model never saw it, and gets a placeholder",
            Self::Allowed => "allowed: this call passed, on the user's approval",
            Self::Withheld => "withheld: this call did not run",
            Self::Approved => "approved: this call was withheld, and the user has approved it since",
        }
    }

    pub(super) fn of(finding: &Finding) -> Self {
        match finding.action {
            Action::Logged if super::is_about_call(finding) => Self::Ran,
            Action::Approved => Self::Allowed,
            action => Self::after(action),
        }
    }

    /// What an intervention makes of an incident.
    pub(super) fn after(action: Action) -> Self {
        match action {
            Action::Logged => Self::Logged,
            Action::Advised => Self::Advised,
            Action::Refused => Self::Refused,
            Action::Withheld => Self::Withheld,
            Action::Approved => Self::Approved,
        }
    }
}
