//! Follows a conversation whose earlier turns the API keeps, so that each request holds only the latest.

use std::sync::Mutex;

use ember_wire::api::{Caller, Stored, StoredReply};

use crate::monitor::session::{Amendment, Session};
use crate::store::table::Table;
use crate::store::{DataDir, digest};
use crate::threads::lock;

/// The session of each stored reply, where the client names none.
pub struct Chains(Mutex<Table>);

impl Chains {
    pub fn new(data_dir: &DataDir) -> Self {
        Self(Mutex::new(Table::new(data_dir.state_file("replies.v1"))))
    }

    pub fn link(&self, reply_id: &str, caller: &Caller) {
        if let Some(session) = caller.derivation() {
            lock(&self.0).set(digest(reply_id), session);
        }
    }

    /// Gives `caller` the session of the reply that it continues. `false` if that reply never passed here.
    pub fn follow(&self, caller: &mut Caller) -> bool {
        let Some(reply_id) = caller.continues.take().filter(|_| caller.derivation().is_some()) else { return true };
        lock(&self.0).get(digest(&reply_id)).map(|session| caller.join_derived(session)).is_some()
    }
}

/// The results that the API is waiting for, of calls that the client never got.
pub fn owed<'s>(session: &'s Session, stored: Option<&Stored>) -> &'s str {
    match stored {
        Some(Stored::Conversation(id) | Stored::AfterResponse(id)) => latest(session, &anchor(id)),
        Some(Stored::Thread) | None => "",
    }
}

/// In a conversation, each reply settles what was owed before it.
pub fn note_owed(session: &mut Session, stored: Option<&Stored>, reply: StoredReply<'_>) {
    let anchor = anchor(if let Some(Stored::Conversation(id)) = stored { id } else { reply.id });
    if latest(session, &anchor) != reply.owed {
        session.amend(Amendment { anchor, text: reply.owed.to_owned() });
    }
}

fn latest<'s>(session: &'s Session, anchor: &str) -> &'s str {
    session.amendments().iter().rfind(|amendment| amendment.anchor == anchor).map_or("", |amendment| &amendment.text)
}

fn anchor(id: &str) -> String {
    format!("owed:{id}")
}
