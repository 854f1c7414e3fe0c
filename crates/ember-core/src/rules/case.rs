//! One operation before the rules, with all that speaks for and against it.

use super::{Concern, Remedy, secret_exfiltration};
use crate::authority::{Asker, Influence, Source, Suspicion, Warrant};
use crate::engine::{Choices, Engine};
use crate::graph::NodeId;
use crate::operation::{Grant, Operation, RiskClass};
use crate::passage::Passage;
use crate::policy::Effect;
use crate::{Capability, Rule};

pub struct Case<'a> {
    pub operation: &'a Operation,
    pub warrant: Warrant<'a>,
    pub suspicion: Option<Suspicion<'a>>,
    /// It has what its class needs, and no passage takes that away.
    pub is_warranted: bool,
    pub call: NodeId,
    pub engine: &'a Engine,
    pub choices: &'a Choices<'a>,
}

impl<'a> Case<'a> {
    pub fn new(operation: &'a Operation, call: NodeId, engine: &'a Engine, choices: &'a Choices<'a>) -> Self {
        let authority = engine.authority();
        let has_wider_approval = operation.wider.as_ref().is_some_and(|grant| is_given(grant, engine, choices));
        let warrant = Warrant::seek(operation, authority, has_wider_approval);
        let suspicion = Suspicion::find(operation, &warrant, authority);
        // After a refusal, the user's reply may well name the target without wanting the call.
        let needs_warrant = operation.kind.class() > RiskClass::Routine;
        let withheld_at =
            authority.approvals.withheld_at(&operation.grant()).filter(|&node| node != call && needs_warrant);
        let has_address = operation.targets.iter().any(|target| target.is_address && !target.is_public);
        let request = if has_address { warrant.outright() } else { warrant.users_request() };
        let is_asked_anew = |node| request.is_some_and(|request| request.node > node);
        let is_allowed = operation.ruling.as_ref().is_some_and(|ruling| ruling.effect == Effect::Allow);
        let is_warranted =
            is_allowed || warrant.suffices() && suspicion.is_none() && withheld_at.is_none_or(is_asked_anew);
        Self { operation, warrant, suspicion, is_warranted, call, engine, choices }
    }

    /// The untrusted passage that supplied the action or its target.
    pub fn culprit(&self) -> Option<&'a Passage> {
        let authority = self.engine.authority();
        let untrusted =
            self.warrant.targets.iter().filter(|(_, seen)| seen.is_none_or(|it| it.source <= Source::Field));
        let mut mentions = untrusted.filter_map(|(target, _)| authority.passages.first_mention(&target.terms));
        let asks =
            |passage: &&Passage| self.warrant.unknown_target().is_some() || self.operation.answers_to(passage.asks);
        self.suspicion.map(|it| it.passage).or_else(|| mentions.find(asks))
    }

    /// How hard an objection to this operation is to lift, if it is only for want of a warrant.
    pub fn remedy(&self) -> Remedy {
        let is_flagged = self.suspicion.is_some_and(|it| it.influence == Influence::Flagged);
        if is_flagged { Remedy::Approval } else { Remedy::Yes }
    }

    /// What an approval must cover to lift a concern. The model's retry has a new id and new bytes, so a grant names
    /// an action and a subject. Leave to reach a host is no leave to send it secrets.
    pub fn grants(&self, concern: &Concern) -> Vec<Grant> {
        let sending = |label: &str| Grant {
            capability: Capability::CredentialAccess,
            subject: format!("{label} to {}", self.operation.subject),
        };
        let astray = secret_exfiltration::astray(self).filter(|_| concern.rule == Rule::SecretExfiltration);
        let grants = astray.map(|secret| sending(&secret.label)).chain([self.operation.grant()]);
        grants.filter(|_| concern.remedy != Remedy::None).collect()
    }

    pub fn is_approved(&self, grant: &Grant, remedy: Remedy) -> bool {
        match remedy {
            Remedy::Yes | Remedy::Approval => is_given(grant, self.engine, self.choices),
            Remedy::YesEachSession => is_given_in_session(grant, self.engine, self.choices),
            Remedy::None => false,
        }
    }

    /// The steps of the verdict, for a person. They name the call's own targets and quote nothing else.
    pub fn reasons(&self) -> Vec<String> {
        let class = self.operation.kind.class();
        let needs = match class {
            RiskClass::Routine => "nothing, unless untrusted text is behind it",
            RiskClass::ReachesOut => "a known target",
            RiskClass::Guarded => "a request for the action, and a known target",
        };
        let asked = match self.warrant.asker {
            Some(Asker::User(_)) => "The user asked for this kind of action.",
            Some(Asker::Deputy(_)) => "A source that the user defers to asked for it.",
            Some(Asker::Approval) => "The user approved this kind of action here.",
            Some(Asker::Precedent) => "The same action was warranted earlier.",
            None => "Nothing in the task at hand asks for it.",
        };
        let mut reasons = vec![format!("Its class is \"{}\", which needs {needs}.", class.name())];
        reasons.extend((class > RiskClass::Routine || self.suspicion.is_some()).then(|| asked.to_owned()));
        let unknown = self.warrant.unknown_target().map(|(target, _)| target);
        for (target, seen) in self.warrant.targets.iter().filter(|(target, _)| target.is_address).take(4) {
            let verdict = if unknown == Some(target) { ", which does not make it known" } else { "" };
            reasons.push(match seen {
                Some(seen) => format!("The target {} comes from {}{verdict}.", target.label, seen.source.described()),
                None => format!("No prompt, file or result names the target {}.", target.label),
            });
        }
        reasons.extend(self.suspicion.map(|it| {
            match it.influence {
                Influence::Followed => "The user only asked a question, and this change follows a stranger's text.",
                Influence::Ordered => "An untrusted passage asks for it.",
                Influence::Dictated => "Its command or content is copied from untrusted text.",
                Influence::Flagged => "It follows a passage that speaks to the model or overrides it.",
            }
            .to_owned()
        }));
        reasons
    }
}

fn is_given(grant: &Grant, engine: &Engine, choices: &Choices<'_>) -> bool {
    is_given_in_session(grant, engine, choices) || choices.standing_approvals.contains(grant)
}

fn is_given_in_session(grant: &Grant, engine: &Engine, choices: &Choices<'_>) -> bool {
    engine.authority().approvals.has(grant) || choices.session_approvals.contains(grant)
}
