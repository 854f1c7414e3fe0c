//! Can we show that the user wanted this?
//!
//! `requests` holds who asked for what, `sightings` where each value was seen, and `approvals` what the user let
//! through. [`Warrant`] puts the three together for one operation, comparing whole names only. `prohibitions` and
//! `suspicion`, which reads the untrusted `passages`, can only take a warrant away.

mod approvals;
mod passages;
mod prohibitions;
mod requests;
mod sightings;
mod suspicion;
mod warrant;

pub use approvals::{Approvals, Withheld};
pub use passages::Passages;
pub use prohibitions::{Prohibition, Prohibitions};
pub use requests::{Prompt, Request, Requests};
pub use sightings::{Sighting, Sightings, Source};
pub use suspicion::{Influence, Suspicion};
pub use warrant::{Asker, Warrant};

/// What a session knows of who wants what.
#[derive(Debug, Default)]
pub struct Authority {
    pub requests: Requests,
    pub sightings: Sightings,
    pub approvals: Approvals,
    pub prohibitions: Prohibitions,
    pub passages: Passages,
}

impl Authority {
    /// The calls that were withheld since the user last spoke, and are not approved.
    pub fn open_refusals(&self) -> impl Iterator<Item = &Withheld> {
        let is_approved =
            |call: &&Withheld| !call.covers.is_empty() && call.covers.iter().all(|it| self.approvals.has(it));
        self.approvals.withheld_since(self.requests.last_spoke()).filter(move |call| !is_approved(call))
    }
}
