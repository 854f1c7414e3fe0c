//! Calls that the proxy leaves to the client's own permission prompt.
//!
//! The proxy cannot raise a prompt, and a hook can. So the proxy delivers such a call only to a session whose hook has
//! checked in with a person there, and the hook claims the call before it runs.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;

use crate::monitor::session::Refusal;
use crate::threads::lock;

#[derive(Default)]
pub struct Prompts(Mutex<State>);

#[derive(Default)]
struct State {
    /// The sessions in which a prompt can be shown.
    attended: HashSet<String>,
    /// By session and call.
    delivered: HashMap<(String, String), Refusal>,
}

impl Prompts {
    /// Whether the prompt is certain to be raised for this call. If so, the proxy delivers the call untouched.
    pub fn will_ask(&self, session_id: &str, call_id: &str, refusal: &Refusal) -> bool {
        let mut state = lock(&self.0);
        let will_ask = refusal.question.is_some() && !call_id.is_empty() && state.attended.contains(session_id);
        if will_ask {
            state.delivered.insert((session_id.to_owned(), call_id.to_owned()), refusal.clone());
        }
        will_ask
    }

    pub fn check_in(&self, session_id: &str, can_ask: bool) {
        let attended = &mut lock(&self.0).attended;
        if can_ask {
            attended.insert(session_id.to_owned());
        } else {
            attended.remove(session_id);
        }
    }

    /// Why the proxy would have withheld this call, if it left the call to the prompt.
    pub fn claim(&self, session_id: &str, call_id: &str) -> Option<Refusal> {
        lock(&self.0).delivered.remove(&(session_id.to_owned(), call_id.to_owned()))
    }
}
