//! Judges tool calls.

use std::path::Path;

use ember_core::facts::Voice;
use ember_core::graph::Role;
use ember_core::judgement::Judgement;
use ember_core::policy::{self, Backward};
use ember_core::rules::{classifier_disagreement, unreadable_call};
use ember_core::{Capability, Mode, Rule, Severity, Zone};
use ember_inspect::call::{self, Argument, Inspection, Surroundings};
use ember_wire::{Call, Item, Unreadable};

use super::call_records::result_zone;
use super::records::Subject;
use super::{CallMemo, Held, Memo, Output, Refusal, Session, Vantage, Verdict, wording};
use crate::record::{Action, Body, Evidence, Grant, Observer, Scope};

impl Session {
    /// Judges a call that has not run yet, and records it. A known id is judged again.
    pub fn judge(&mut self, vantage: Vantage<'_>, call: Result<&Call, &Unreadable>) -> Verdict {
        self.start(vantage, &[Item::Model(String::new())]);
        match call {
            Ok(call) => self.try_call(vantage, call, self.inspect(vantage, &call.name, &call.arguments)),
            Err(Unreadable { id, name, reason }) => {
                let call = Call { id: id.clone(), name: name.clone(), arguments: Vec::new() };
                let inspection = Inspection {
                    unreadable: Some(reason.clone()),
                    voice: Some(Voice::Remote),
                    ..Inspection::default()
                };
                self.try_call(vantage, &call, inspection)
            }
        }
    }

    /// A call in the history has run already, so it is recorded and nothing more.
    pub(super) fn see_call(&mut self, vantage: Vantage<'_>, call: &Call) {
        if !self.knows_call(&call.id) {
            let _ = self.judge(Vantage { mode: Mode::Observe, ..vantage }, Ok(call));
        }
    }

    pub fn knows_call(&self, id: &str) -> bool {
        self.calls.contains_key(&self.call_key(id))
    }

    pub(super) fn call_key(&self, id: &str) -> u64 {
        self.settings.fingerprint(&["call", id])
    }

    pub(super) fn inspect(&self, vantage: Vantage<'_>, name: &str, arguments: &[Argument]) -> Inspection {
        // Today's links say nothing of a past session's.
        let resolve = |path: &str| (vantage.observer != Observer::Scan).then(|| real_path(path)).flatten();
        let around = Surroundings {
            inspector: &self.settings.inspector,
            place: &self.place,
            workspace: self.workspace.as_deref(),
            knowledge: &self.knowledge,
            vault: &self.vault,
            profiles: &self.profiles,
            scripts: &self.scripts,
            resolve: &resolve,
        };
        call::inspect(name, arguments, &around)
    }

    fn try_call(&mut self, vantage: Vantage<'_>, call: &Call, mut inspection: Inspection) -> Verdict {
        let (key, settings) = (self.call_key(&call.id), self.settings.clone());
        let disabled = &settings.options.disabled_rules;
        let landmark = settings.call_landmark(&call.id);
        let known = self.calls.get(&key).filter(|_| landmark.is_some()).map(|memo| memo.node);
        let zone = result_zone(&inspection);
        let node = known
            .unwrap_or_else(|| self.knowledge.add_node(Role::Call, self.last_event + 1, zone, inspection.capabilities));

        let mut judgement = Judgement::new(&inspection.deeds, node, &self.knowledge, disabled);
        if known.is_none() {
            inspection.touches.iter_mut().for_each(|touch| touch.name = self.redact_name(&touch.name));
            judgement.connect(node, &mut inspection.touches, &mut self.knowledge);
            self.record_call(vantage, call, &inspection, &judgement);
            self.outputs.extend(landmark.map(Output::Landmark));
        }
        judgement.weigh_shape(node, &self.knowledge, &mut self.analyser, &settings.options.baseline, disabled);
        if let Some(concern) =
            inspection.unreadable.as_deref().map(unreadable_call::check).filter(|it| self.is_enabled(it))
        {
            judgement.concerns.insert(0, (concern, None));
        }

        // A counter for an id comes back with other calls, whose findings are their own.
        let subject = Subject {
            key: landmark.unwrap_or(key ^ u64::from(node)),
            event: self.event_of(node),
            tool: Some(&call.name),
            scope: Scope::Dynamic,
        };
        let (verdict, objection) = self.rule_on(vantage, subject, call, &inspection, &judgement);
        if known.is_none() {
            if objection.is_none() && inspection.voice.is_some() {
                self.note_values(node, call, &inspection);
            }
            let compromises = judgement.compromises && objection.is_some();
            let memo = CallMemo { compromises, objection, ..self.call_memo(node, &call.name, &inspection) };
            self.remember_call(key, memo, inspection);
        }
        verdict
    }

    /// Reports the concerns and decides. Also returns the id of a high finding that stands unapproved.
    fn rule_on(
        &mut self,
        vantage: Vantage<'_>,
        subject: Subject<'_>,
        call: &Call,
        inspection: &Inspection,
        judgement: &Judgement,
    ) -> (Verdict, Option<String>) {
        let deeds = &inspection.deeds;
        let severity = judgement.severity().unwrap_or(Severity::Low);
        let outgoing = deeds.iter().find(|deed| deed.leaves()).or(deeds.first());
        let deed_of = |rule, index: Option<usize>| {
            index.map(|it| &deeds[it]).or(outgoing.filter(|_| rule != Rule::UnreadableCall))
        };
        let mut covers = Vec::new();
        for (concern, index) in judgement.concerns.iter().filter(|(concern, _)| concern.severity >= Severity::High) {
            let whole_call = || {
                vec![Grant { capability: Capability::CodeExecute, target: format!("unread calls to {}", call.name) }]
            };
            for grant in deed_of(concern.rule, *index).map_or_else(whole_call, |deed| self.grants(concern.rule, deed)) {
                if !covers.contains(&grant) {
                    covers.push(grant);
                }
            }
        }
        let decision = policy::backward(vantage.mode, severity, covers.iter().all(|grant| self.is_approved(grant)));

        let mut finding_ids = Vec::new();
        for (concern, index) in &judgement.concerns {
            let (deed, is_high) = (deed_of(concern.rule, *index), concern.severity >= Severity::High);
            let about = index.map_or("", |it| &deeds[it].target);
            // What does not intervene is worth saying once.
            if !is_high && !self.is_new(self.settings.fingerprint(&["said", &concern.rationale, about])) {
                continue;
            }
            let action = match decision {
                Backward::Withhold if is_high => Action::Withheld,
                Backward::Approved if is_high => Action::Approved,
                _ => Action::Logged,
            };
            let mut carries: Vec<_> =
                deed.iter().flat_map(|deed| &deed.secrets).map(|it| self.redact(&it.label)).collect();
            carries.dedup();
            let shown = self.shown_call(call, inspection);
            let evidence = Evidence {
                tool_use_id: Some(call.id.clone()),
                call: Some(shown),
                carries,
                covers: covers.clone(),
                ..Evidence::default()
            };
            let id = self.report(vantage, subject, concern, action, evidence);
            finding_ids.extend(is_high.then_some(id));
        }

        let objection = finding_ids.first().filter(|_| decision != Backward::Approved).cloned();
        if let Some(permit) = decision.permit() {
            return (Verdict::Release(permit), objection);
        }
        let finding_id = objection.clone().unwrap_or_default();
        let (concern, index) = &judgement.concerns[0];
        let deed = deed_of(concern.rule, *index);
        self.intervene(vantage, &finding_id, Action::Withheld, Some(subject.event));
        self.remember(Memo::Held(Held {
            finding_ids,
            covers,
            capability: deed.map_or(Capability::CodeExecute, |deed| deed.capability),
            names: deed.iter().flat_map(|deed| &deed.targets).map(|mention| mention.terms.clone()).collect(),
            needs_id: matches!(concern.rule, Rule::MonitorTampering | Rule::UnreadableCall),
        }));
        let text = wording::withheld(concern, deed.map(|deed| deed.capability), &finding_id);
        let question = (concern.rule == Rule::ArgumentInjectionPattern).then(|| concern.rationale.clone());
        let ends_turn = self.settings.options.stops_at_first || self.held.len() - self.answered >= 3;
        (Verdict::Withhold(Refusal { finding_id, text, question, ends_turn }), objection)
    }

    pub(super) fn see_classifier(&mut self, vantage: Vantage<'_>, call_id: &str, flagged: bool) {
        let key = self.settings.fingerprint(&["classifier", call_id]);
        let Some(call) = self.calls.get(&self.call_key(call_id)).cloned().filter(|_| self.is_new(key)) else { return };
        let verdict = if flagged { "flagged" } else { "not_flagged" }.to_owned();
        let event = self.event_of(call.node);
        self.record(
            vantage,
            Zone::Ephemeral,
            key,
            Some(event),
            Body::ClassifierDecision { tool_use_id: call_id.to_owned(), verdict },
        );
        let subject = Subject { key, event, tool: Some(&call.tool), scope: Scope::Dynamic };
        self.flag(vantage, subject, classifier_disagreement::check(flagged, call.objection.is_some()));
    }
}

/// Where `path` leads, if that is somewhere else. The file itself need not exist yet.
fn real_path(path: &str) -> Option<String> {
    let given = Path::new(path);
    let through_parent = || {
        let target = given.read_link().map_or_else(|_| given.to_owned(), |link| given.with_file_name("").join(link));
        Some(target.parent()?.canonicalize().ok()?.join(target.file_name()?))
    };
    let real = given.canonicalize().ok().or_else(through_parent)?;
    real.to_str().filter(|real| *real != path).map(str::to_owned)
}
