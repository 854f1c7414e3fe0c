//! The proof without which the gate releases no call.

use ember_core::policy::Permit;
use ember_wire::Call;

use crate::hook::Prompts;
use crate::monitor::session::Refusal;

/// It can be had in two ways only, so a check that was forgotten does not compile.
#[derive(Debug, PartialEq, Eq)]
pub struct Clearance(());

impl Clearance {
    /// The engine has judged the call, and lets it run.
    pub fn permitted(_: Permit) -> Self {
        Self(())
    }

    /// The client is certain to ask its user before it runs the call.
    pub fn prompted(prompts: &Prompts, session_id: &str, call: &Call, refusal: &Refusal) -> Option<Self> {
        prompts.will_ask(session_id, &call.id, refusal).then_some(Self(()))
    }
}
