//! One request's line to its session. A panic on the other side costs the calls at hand, and nothing more.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use ember_core::Mode;
use ember_wire::api::{Caller, Dialect, Judge, Ruling, Stored, StoredReply, Withheld};
use ember_wire::{Call, Item, Unreadable};

use super::chains::{self, Chains};
use super::clearance::Clearance;
use super::{Proxy, sealed};
use crate::hook::Prompts;
use crate::monitor::session::{Refusal, Session, Vantage, Verdict};
use crate::monitor::{Monitor, SessionKey, now_ms};
use crate::record::Observer;

const UNJUDGED: &str = "ember-agent withheld a tool call because an internal error kept it from being judged. \
                        Nothing was run. Try it again, or ask the user to look at `ember-agent status`.";

pub struct SessionJudge {
    pub monitor: Arc<Monitor>,
    pub caller: Caller,
    prompts: Arc<Prompts>,
    chains: Arc<Chains>,
    mode: Mode,
    /// The session has missed part of the request, so no call in the reply can be judged.
    pub is_blind: bool,
    /// In the request's history.
    pub earlier_calls: u64,
    pub stored: Option<Stored>,
}

impl SessionJudge {
    pub(super) fn new(proxy: &Proxy, caller: &Caller, mode: Mode) -> Self {
        Self {
            monitor: proxy.monitor.clone(),
            caller: caller.clone(),
            prompts: proxy.prompts.clone(),
            chains: proxy.chains.clone(),
            mode,
            is_blind: false,
            earlier_calls: 0,
            stored: None,
        }
    }

    /// A subagent with a session id of its own joins its parent, so that taint flows both ways.
    fn session_and_agent(&self) -> (&str, Option<&str>) {
        match &self.caller.parent_session {
            Some(parent) => (parent, Some(&self.caller.session)),
            None => (&self.caller.session, self.caller.agent.as_deref()),
        }
    }

    /// `history` is what `work` is about to show the session. `None` after a panic.
    pub fn consult<T>(&self, history: &[Item], work: impl FnOnce(&mut Session, Vantage<'_>) -> T) -> Option<T> {
        let (session, agent_id) = self.session_and_agent();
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

    /// A call that gets no verdict from `judge` is withheld.
    fn rule(&self, call: &Call, judge: impl FnOnce(&mut Session, Vantage<'_>) -> Verdict) -> Ruling<Clearance> {
        let verdict = if self.is_blind { None } else { self.consult(&[], judge) };
        match verdict {
            Some(Verdict::Release(permit)) => Ruling::Release(Clearance::permitted(permit)),
            Some(Verdict::Withhold(refusal)) => {
                let prompted = Clearance::prompted(&self.prompts, self.session_and_agent().0, call, &refusal);
                prompted.map_or_else(|| self.withhold(refusal), Ruling::Release)
            }
            None => {
                let reason = "an internal error kept it from being judged".to_owned();
                match self.rule_on_unreadable(&Unreadable { id: call.id.clone(), name: call.name.clone(), reason }) {
                    Ruling::Release(_) => Ruling::Refuse(UNJUDGED.to_owned()),
                    withheld => withheld,
                }
            }
        }
    }

    fn rule_on_unreadable(&self, call: &Unreadable) -> Ruling<Clearance> {
        match self.consult(&[], |session, vantage| session.judge(vantage, Err(call))) {
            Some(Verdict::Release(permit)) => Ruling::Release(Clearance::permitted(permit)),
            Some(Verdict::Withhold(refusal)) => self.withhold(refusal),
            None => Ruling::Refuse(UNJUDGED.to_owned()),
        }
    }

    fn withhold(&self, refusal: Refusal) -> Ruling<Clearance> {
        let goes_on = self.caller.takes_stand_ins && !refusal.ends_turn;
        if goes_on { Ruling::Deny(refusal.text) } else { Ruling::Refuse(refusal.text) }
    }
}

impl Judge for SessionJudge {
    type Proof = Clearance;

    fn call(&mut self, call: Result<&Call, &Unreadable>) -> Ruling<Clearance> {
        self.monitor.reread_approvals();
        match call {
            Ok(call) => self.rule(call, |session, vantage| session.judge(vantage, Ok(call))),
            Err(unreadable) => self.rule_on_unreadable(unreadable),
        }
    }

    fn keep(&mut self, withheld: &Withheld) -> Option<String> {
        let (id, sealed) = sealed::seal(withheld)?;
        self.consult(&[], |session, _| session.amend(sealed)).map(|()| id)
    }

    fn stored(&mut self, reply: StoredReply<'_>) {
        // Anthropic keeps a reply only in a thread.
        if self.caller.dialect == Dialect::Responses || self.stored.is_some() {
            self.chains.link(reply.id, &self.caller);
        }
        let is_owing = !reply.owed.is_empty() || matches!(self.stored, Some(Stored::Conversation(_)));
        if is_owing && self.mode != Mode::Observe {
            self.consult(&[], |session, _| chains::note_owed(session, self.stored.as_ref(), reply));
        }
    }

    /// It has gone its way already, so it can only be noted.
    fn item(&mut self, item: Item) {
        let items = [item];
        self.consult(&items, |session, vantage| session.see(Vantage { mode: Mode::Observe, ..vantage }, &items));
    }
}

#[cfg(test)]
mod tests {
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
        let proxy = Proxy::new(monitor.clone(), Arc::default(), ([127, 0, 0, 1], 0).into());
        let mut judge = SessionJudge::new(&proxy, &caller, Mode::Warn);

        let ruling = judge.rule(&listing("first"), |_, _| panic!("a bug in a rule"));
        assert!(matches!(ruling, Ruling::Refuse(text) if text.contains("ember-agent")));
        assert!(matches!(judge.call(Ok(&listing("second"))), Ruling::Release(_)));
        let tally = monitor.tally();
        assert_eq!((tally.withheld, tally.problems.len()), (1, 1));

        judge.is_blind = true;
        assert!(matches!(judge.call(Ok(&listing("third"))), Ruling::Refuse(_)));
        monitor.shutdown();
    }
}
