//! One request's line to its session. A panic on the other side costs the calls at hand, and nothing more.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use ember_core::Mode;
use ember_wire::api::{Caller, Judge};
use ember_wire::{Call, Item, Unreadable};

use crate::monitor::session::{Session, Vantage, Verdict};
use crate::monitor::{Monitor, SessionKey, now_ms};
use crate::record::Observer;

const UNJUDGED: &str = "ember-agent withheld a tool call because an internal error kept it from being judged. \
                        Nothing was run. Try it again, or ask the user to look at `ember-agent status`.";

pub struct SessionJudge {
    pub monitor: Arc<Monitor>,
    pub caller: Caller,
    mode: Mode,
    /// The session has missed part of the request, so no call in the reply can be judged.
    pub is_blind: bool,
    /// Items that cannot change the request, and so are taken in while the model thinks.
    pub unseen: Vec<Item>,
}

impl SessionJudge {
    pub fn new(monitor: Arc<Monitor>, caller: &Caller, mode: Mode) -> Self {
        Self { monitor, caller: caller.clone(), mode, is_blind: false, unseen: Vec::new() }
    }

    /// `history` is what `work` is about to show the session. `None` after a panic.
    pub fn consult<T>(&self, history: &[Item], work: impl FnOnce(&mut Session, Vantage<'_>) -> T) -> Option<T> {
        // A subagent with a session id of its own joins its parent, so that taint flows both ways.
        let (session, agent_id) = match &self.caller.parent_session {
            Some(parent) => (parent, Some(self.caller.session.as_str())),
            None => (&self.caller.session, self.caller.agent.as_deref()),
        };
        let observer = Observer::Proxy;
        let vantage = Vantage { observer, mode: self.mode, agent_id, timestamp_ms: now_ms() };
        let key = SessionKey::new(session, observer);
        let consulting = || self.monitor.with_session(key, history, |session| work(session, vantage));
        let result = catch_unwind(AssertUnwindSafe(consulting)).ok();
        if result.is_none() {
            self.monitor.report("an internal error kept something from being judged");
        }
        result
    }

    pub fn catch_up(&mut self) {
        let items = std::mem::take(&mut self.unseen);
        if !items.is_empty() && !self.observe(&items) {
            // Only the item that caused the panic stays unseen.
            self.is_blind = true;
            items.chunks(1).for_each(|item| _ = self.observe(item));
        }
    }

    /// Shows the session what has gone its way already. False after a panic.
    fn observe(&self, items: &[Item]) -> bool {
        self.consult(items, |session, vantage| session.see(Vantage { mode: Mode::Observe, ..vantage }, items)).is_some()
    }

    /// The refusal for `call`, if `judge` withholds it or gives no verdict.
    fn refusal(&self, call: &Call, judge: impl FnOnce(&mut Session, Vantage<'_>) -> Verdict) -> Option<String> {
        let verdict = if self.is_blind { None } else { self.consult(&[], judge) };
        match verdict {
            Some(Verdict::Release(_)) => None,
            Some(Verdict::Withhold(refusal)) => Some(refusal.text),
            None => {
                let reason = "an internal error kept it from being judged".to_owned();
                self.refuse_unreadable(&Unreadable { id: call.id.clone(), name: call.name.clone(), reason })
                    .or_else(|| Some(UNJUDGED.to_owned()))
            }
        }
    }

    fn refuse_unreadable(&self, call: &Unreadable) -> Option<String> {
        match self.consult(&[], |session, vantage| session.judge(vantage, Err(call))) {
            Some(Verdict::Release(_)) => None,
            Some(Verdict::Withhold(refusal)) => Some(refusal.text),
            None => Some(UNJUDGED.to_owned()),
        }
    }
}

impl Judge for SessionJudge {
    fn call(&mut self, call: Result<&Call, &Unreadable>) -> Option<String> {
        self.monitor.reread_approvals();
        match call {
            Ok(call) => self.refusal(call, |session, vantage| session.judge(vantage, Ok(call))),
            Err(unreadable) => self.refuse_unreadable(unreadable),
        }
    }

    fn item(&mut self, item: Item) {
        self.observe(&[item]);
    }
}

/// A client that hangs up early has still sent its items, and the reader will not give them again.
impl Drop for SessionJudge {
    fn drop(&mut self) {
        self.catch_up();
    }
}

#[cfg(test)]
mod tests {
    use ember_wire::api::Dialect;

    use super::*;
    use crate::config::Overrides;
    use crate::store::DataDir;

    fn listing(id: &str) -> Call {
        Call::from_json(id, "Bash", r#"{"command":"ls"}"#).unwrap()
    }

    #[test]
    fn a_panic_costs_one_call_and_leaves_a_finding() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("config.toml"), "notifications = false").unwrap();
        let monitor =
            Monitor::open(&DataDir::locate(Some(folder.path().into())).unwrap(), Overrides::default()).unwrap();
        let caller = Caller::identify(Dialect::Anthropic, |_| None, b"");
        let mut judge = SessionJudge::new(monitor.clone(), &caller, Mode::Warn);

        let refusal = judge.refusal(&listing("first"), |_, _| panic!("a bug in a rule"));
        assert!(refusal.unwrap().contains("ember-agent"));
        assert_eq!(judge.call(Ok(&listing("second"))), None);
        let tally = monitor.tally();
        assert_eq!((tally.withheld, tally.problems.len()), (1, 1));

        judge.is_blind = true;
        assert!(judge.call(Ok(&listing("third"))).is_some());
        monitor.shutdown();
    }
}
