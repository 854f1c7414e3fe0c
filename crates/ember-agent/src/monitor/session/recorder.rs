//! Makes the public records, with secrets removed and long text cut.

use ember_core::policy::{self, Forward};
use ember_core::rules::Concern;
use ember_core::{EventId, Mode, Rule, Severity, Zone};
use ember_inspect::head;

use super::memo::Memo;
use super::memory::Memory;
use super::{Intake, Output, Vantage, wording};
use crate::record::{Action, Body, Event, Evidence, Finding, Named, Observer, Passage, Scope};

/// What a finding is about.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    /// With the rule, this makes the finding's id, so that every observer arrives at the same one.
    pub key: u64,
    pub event: EventId,
    pub tool: Option<&'a str>,
    pub scope: Scope,
}

/// Writes the records of one observer's visit.
pub struct Recorder<'a> {
    pub vantage: Vantage<'a>,
    pub outputs: &'a mut Vec<Output>,
}

impl Recorder<'_> {
    /// For what has gone its way already.
    pub fn observing(&mut self) -> Recorder<'_> {
        Recorder { vantage: Vantage { mode: Mode::Observe, ..self.vantage }, outputs: self.outputs }
    }

    /// Records `session_start`, unless the session has begun.
    pub fn start(&mut self, memory: &mut Memory, model: &str, cwd: &str) {
        if memory.last_event == 0 {
            let [model, cwd] = [model, cwd].map(|text| memory.redactor().excerpt(text));
            self.record(memory, Zone::UserInput, 0, None, Body::SessionStart { model, cwd });
        }
    }

    pub fn record(
        &mut self,
        memory: &mut Memory,
        zone: Zone,
        hash: u64,
        parent: Option<EventId>,
        body: Body,
    ) -> EventId {
        let previous = memory.last_event;
        memory.last_event += 1;
        self.outputs.push(Output::Event(Event {
            event_id: memory.last_event,
            session_id: memory.id.clone(),
            timestamp_ms: self.vantage.timestamp_ms,
            parent_event_id: parent.filter(|&event| event > 0).or((previous > 0).then_some(previous)),
            trust_zone: zone,
            content_hash: format!("{hash:016x}"),
            observer: self.vantage.observer,
            agent_id: self.vantage.agent_id.map(|id| head(id, 200).to_owned()),
            body,
        }));
        memory.last_event
    }

    /// Records a finding, unless it is known with this action already. Returns its id.
    pub fn report(
        &mut self,
        memory: &mut Memory,
        subject: Subject<'_>,
        concern: &Concern,
        action: Action,
        mut evidence: Evidence,
        incident: Option<&str>,
    ) -> String {
        let id = memory.finding_id(subject.key, concern.rule);
        if !memory.is_new(memory.settings.fingerprint(&["finding", &id])) {
            return id;
        }
        evidence.path = concern.path.iter().map(|&node| memory.event_of(node)).filter(|&event| event > 0).collect();
        evidence.path.dedup();
        evidence.passage = concern.quote.as_ref().map(|quote| Passage {
            event_id: memory.event_of(quote.node),
            source: memory.source_of(quote.node).to_owned(),
            excerpt: memory.redactor().redact(&quote.text),
            line: quote.line,
        });
        let Concern { rule, severity, score, .. } = *concern;
        let body = Body::Finding { finding_id: id.clone(), rule: Named(rule), severity: Named(severity) };
        self.record(memory, Zone::UserInput, subject.key, Some(subject.event), body);
        self.outputs.push(Output::Finding(Finding {
            id: id.clone(),
            timestamp_ms: self.vantage.timestamp_ms,
            rule,
            scope: subject.scope,
            severity,
            score,
            session_id: memory.id.clone(),
            event_id: subject.event,
            tool: subject.tool.map(|tool| memory.redactor().excerpt(tool)),
            rationale: concern.rationale.clone(),
            action,
            evidence: Evidence { project: memory.site.workspace.clone(), ..evidence },
            incident: Some(incident.unwrap_or(&id).to_owned()),
        }));
        id
    }

    pub fn intervene(&mut self, memory: &mut Memory, finding_id: &str, action: Action, subject: Option<EventId>) {
        self.record(
            memory,
            Zone::UserInput,
            0,
            subject,
            Body::Intervention { finding_id: finding_id.to_owned(), action },
        );
    }

    /// Reports flagged content, which [`Self::settle`] then acts on.
    pub fn flag(&mut self, memory: &mut Memory, subject: Subject<'_>, concern: Option<Concern>) {
        let Some(concern) = concern.filter(|concern| memory.is_enabled(concern)) else { return };
        if !memory
            .history
            .seen
            .contains(&memory.settings.fingerprint(&["finding", &memory.finding_id(subject.key, concern.rule)]))
        {
            let action = forward_action(self.vantage.mode, concern.severity).unwrap_or(Action::Logged);
            let id = self.report(memory, subject, &concern, action, Evidence::default(), None);
            if concern.severity >= Severity::High {
                memory.remember(Memo::Pending(subject.key, Some(id)));
            }
        }
    }

    /// Acts on flagged content, once. The watcher may have seen it first, and could do nothing.
    pub fn settle(&mut self, memory: &mut Memory, key: u64, rule: Rule) -> Intake {
        let can_act = self.vantage.observer == Observer::Proxy || self.vantage.mode != Mode::Observe;
        let Some(id) = memory.history.pending.get(&key).filter(|_| can_act).cloned() else { return Intake::Pass };
        memory.remember(Memo::Pending(key, None));
        let Some(action) = forward_action(self.vantage.mode, Severity::High) else { return Intake::Pass };
        self.intervene(memory, &id, action, None);
        match action {
            Action::Refused => {
                Intake::Refuse { refusal: wording::refused(rule, &id), placeholder: wording::placeholder(&id) }
            }
            _ => Intake::Advise { advisory: wording::advisory(&id) },
        }
    }
}

fn forward_action(mode: Mode, severity: Severity) -> Option<Action> {
    match policy::forward(mode, severity) {
        Forward::Pass => None,
        Forward::Advise => Some(Action::Advised),
        Forward::Refuse => Some(Action::Refused),
    }
}
