//! Makes the public records, with secrets removed and long text cut.

use ember_core::graph::NodeId;
use ember_core::policy::{self, Forward};
use ember_core::rules::Concern;
use ember_core::{EventId, Mode, Rule, Severity, Zone};
use ember_inspect::head;

use super::{Intake, Memo, Output, Session, Vantage, wording};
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

impl Session {
    pub(super) fn record(
        &mut self,
        vantage: Vantage<'_>,
        zone: Zone,
        hash: u64,
        parent: Option<EventId>,
        body: Body,
    ) -> EventId {
        let previous = self.last_event;
        self.last_event += 1;
        self.outputs.push(Output::Event(Event {
            event_id: self.last_event,
            session_id: self.id.clone(),
            timestamp_ms: vantage.timestamp_ms,
            parent_event_id: parent.filter(|&event| event > 0).or((previous > 0).then_some(previous)),
            trust_zone: zone,
            content_hash: format!("{hash:016x}"),
            observer: vantage.observer,
            agent_id: vantage.agent_id.map(|id| head(id, 200).to_owned()),
            body,
        }));
        self.last_event
    }

    pub(super) fn event_of(&self, node: NodeId) -> EventId {
        self.graph().node(node).event
    }

    /// Where a node's text came from.
    pub(super) fn source_of(&self, node: NodeId) -> &str {
        let is_prompt = self.graph().node(node).zone == Zone::UserInput;
        self.history
            .sources
            .get(&node)
            .map_or(if is_prompt { "a prompt" } else { "a command's output" }, String::as_str)
    }

    pub(super) fn finding_id(&self, subject: u64, rule: Rule) -> String {
        format!("f-{:010x}", self.settings.fingerprint(&[&self.id, &subject.to_string(), rule.name()]) >> 24)
    }

    pub(super) fn is_enabled(&self, concern: &Concern) -> bool {
        !self.settings.options.disabled_rules.contains(&concern.rule)
    }

    /// Records a finding, unless it is known with this action already. Returns its id.
    pub(super) fn report(
        &mut self,
        vantage: Vantage<'_>,
        subject: Subject<'_>,
        concern: &Concern,
        action: Action,
        mut evidence: Evidence,
        incident: Option<&str>,
    ) -> String {
        let id = self.finding_id(subject.key, concern.rule);
        if !self.is_new(self.settings.fingerprint(&["finding", &id])) {
            return id;
        }
        evidence.path = concern.path.iter().map(|&node| self.event_of(node)).filter(|&event| event > 0).collect();
        evidence.path.dedup();
        evidence.passage = concern.quote.as_ref().map(|quote| Passage {
            event_id: self.event_of(quote.node),
            source: self.source_of(quote.node).to_owned(),
            excerpt: self.redact(&quote.text),
            line: quote.line,
        });
        let Concern { rule, severity, score, .. } = *concern;
        let body = Body::Finding { finding_id: id.clone(), rule: Named(rule), severity: Named(severity) };
        self.record(vantage, Zone::UserInput, subject.key, Some(subject.event), body);
        self.outputs.push(Output::Finding(Finding {
            id: id.clone(),
            timestamp_ms: vantage.timestamp_ms,
            rule,
            scope: subject.scope,
            severity,
            score,
            session_id: self.id.clone(),
            event_id: subject.event,
            tool: subject.tool.map(|tool| self.excerpt(tool)),
            rationale: concern.rationale.clone(),
            action,
            evidence: Evidence { project: self.site.workspace.clone(), ..evidence },
            incident: Some(incident.unwrap_or(&id).to_owned()),
        }));
        id
    }

    pub(super) fn intervene(
        &mut self,
        vantage: Vantage<'_>,
        finding_id: &str,
        action: Action,
        subject: Option<EventId>,
    ) {
        self.record(
            vantage,
            Zone::UserInput,
            0,
            subject,
            Body::Intervention { finding_id: finding_id.to_owned(), action },
        );
    }

    /// Reports flagged content, which [`Self::settle`] then acts on.
    pub(super) fn flag(&mut self, vantage: Vantage<'_>, subject: Subject<'_>, concern: Option<Concern>) {
        let Some(concern) = concern.filter(|concern| self.is_enabled(concern)) else { return };
        if !self
            .history
            .seen
            .contains(&self.settings.fingerprint(&["finding", &self.finding_id(subject.key, concern.rule)]))
        {
            let action = forward_action(vantage.mode, concern.severity).unwrap_or(Action::Logged);
            let id = self.report(vantage, subject, &concern, action, Evidence::default(), None);
            if concern.severity >= Severity::High {
                self.remember(Memo::Pending(subject.key, Some(id)));
            }
        }
    }

    /// Acts on flagged content, once. The watcher may have seen it first, and could do nothing.
    pub(super) fn settle(&mut self, vantage: Vantage<'_>, key: u64, rule: Rule) -> Intake {
        let can_act = vantage.observer == Observer::Proxy || vantage.mode != Mode::Observe;
        let Some(id) = self.history.pending.get(&key).filter(|_| can_act).cloned() else { return Intake::Pass };
        self.remember(Memo::Pending(key, None));
        let Some(action) = forward_action(vantage.mode, Severity::High) else { return Intake::Pass };
        self.intervene(vantage, &id, action, None);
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
