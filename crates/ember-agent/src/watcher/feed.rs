//! Gives a session what its transcripts say has already happened.

use std::collections::HashMap;

use ember_core::Mode;
use ember_wire::Item;

use super::transcript::Position;
use super::{Client, Damage, Step, Timeline, Transcript, Writer};
use crate::monitor::session::Vantage;
use crate::monitor::{Monitor, Reading, SessionKey, now_ms};
use crate::record::Observer;

/// How many steps are fed under one lock, so that a turn of the same session never waits long.
const BATCH_STEPS: usize = 64;

pub struct Fed {
    /// The time of the last reply that reached neither the proxy nor the hook.
    pub unguarded_ms: Option<u64>,
    pub damage: Damage,
}

struct Feed<'a> {
    monitor: &'a Monitor,
    key: SessionKey<'a>,
    client: Option<Client>,
    unguarded_ms: Option<u64>,
    /// Where to read from next time, for each transcript in which a call was left out.
    left_off: HashMap<usize, Position>,
}

/// Feeds the transcripts from their positions on, and moves those.
pub fn history(monitor: &Monitor, id: &str, observer: Observer, transcripts: &mut [Transcript]) -> Fed {
    let client = transcripts.first().map(|transcript| Client::of_transcript(&transcript.path));
    let key = SessionKey::new(id, observer);
    for transcript in transcripts.iter_mut().filter(|_| observer != Observer::Scan) {
        if reading(transcript).is_forgotten(monitor, key) {
            transcript.position = Position::default();
        }
    }
    let mut feed = Feed { monitor, key, client, unguarded_ms: None, left_off: HashMap::new() };
    let writer = if observer == Observer::Scan { Writer::Finished } else { Writer::Running };
    let mut timeline = Timeline::new(transcripts, writer);
    while let steps @ [_, ..] = timeline.by_ref().take(BATCH_STEPS).collect::<Vec<_>>().as_mut_slice() {
        feed.batch(steps);
    }
    let damage = timeline.damage;
    feed.left_off.into_iter().for_each(|(source, position)| transcripts[source].position = position);
    for transcript in transcripts.iter().filter(|_| observer != Observer::Scan) {
        reading(transcript).note(monitor, key);
    }
    Fed { unguarded_ms: feed.unguarded_ms, damage }
}

fn reading(transcript: &Transcript) -> Reading<'_> {
    let is_main = transcript.is_recognised && !transcript.is_subagent;
    Reading { path: &transcript.path, bytes: transcript.position.bytes, is_main }
}

/// Gives a session the parts of its client's configuration.
pub fn set_up(monitor: &Monitor, id: &str, observer: Observer, items: &[Item]) {
    let vantage = Vantage { observer, mode: Mode::Observe, agent_id: None, timestamp_ms: now_ms() };
    monitor.with_session(SessionKey::new(id, observer), &[], |session| session.see(vantage, items));
}

impl Feed<'_> {
    fn batch(&mut self, steps: &mut [Step]) {
        let (monitor, key) = (self.monitor, self.key);
        let items: Vec<_> = steps.iter().flat_map(|step| step.entry.items.iter().cloned()).collect();
        // A new session's first event names the model, which a transcript gives only with the first reply.
        steps[0].entry.items.extend(items.iter().find(|item| matches!(item, Item::Model(_))).cloned());
        // Brings in what other processes know, and finds the session that this one forks.
        monitor.with_session(key, &items, |_| ());
        let [is_proxied, is_hooked] = [Observer::Proxy, Observer::Hook].map(|other| monitor.seen_by(key.id, other));
        let has_failed: HashMap<_, _> = items.iter().filter_map(outcome).collect();
        if is_hooked && key.observer != Observer::Scan && steps.len() < BATCH_STEPS {
            self.leave_out_pending_calls(steps, |id| !has_failed.contains_key(id));
        }
        // Claude Code puts every call that runs to its hook. Codex does not.
        let was_due =
            |id: &str| !is_hooked || (self.client == Some(Client::Claude) && has_failed.get(id) == Some(&false));
        monitor.with_session(key, &items, |session| {
            for step in steps {
                let is_missed = |item: &Item| matches!(item, Item::Call(call) if !session.knows_call(&call.id) && was_due(&call.id));
                let is_unguarded = !(is_proxied || is_hooked) || step.entry.items.iter().any(is_missed);
                if step.entry.is_reply && is_unguarded {
                    self.unguarded_ms = Some(step.timestamp_ms);
                }
                if is_proxied && !is_unguarded {
                    // The transcript lags: its directory may be one that the agent has left.
                    step.entry.items.retain(|item| !matches!(item, Item::Directory(_)));
                }
                session.see(step.vantage(key.observer, Mode::Observe), &step.entry.items);
            }
        });
    }

    /// A call with no result yet may be on its way to the hook, which would then judge it a second time.
    fn leave_out_pending_calls(&mut self, steps: &mut [Step], is_pending: impl Fn(&str) -> bool) {
        for step in steps {
            if step.entry.items.extract_if(.., |item| matches!(item, Item::Call(call) if is_pending(&call.id))).count()
                > 0
            {
                self.left_off.entry(step.source).or_insert(step.start);
            }
        }
    }
}

fn outcome(item: &Item) -> Option<(&str, bool)> {
    match item {
        Item::Result { call_id, is_error, .. } => Some((call_id, *is_error)),
        _ => None,
    }
}
