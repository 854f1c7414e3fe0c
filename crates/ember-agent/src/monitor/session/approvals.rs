//! The ways forward after a wrong block.

use ember_core::facts::Deed;
use ember_core::{Capability, Rule};
use ember_inspect::prose::{self, Prompt};

use super::{Held, Memo, Session, Vantage};
use crate::record::{Action, Grant};

impl Session {
    /// Replaces the approvals given from outside the chat, with `ember-agent allow`.
    pub fn set_approvals(&mut self, grants: &[Grant]) {
        self.approved_outside = grants.to_vec();
    }

    /// The user said yes to the client's own prompt about this finding. False if the session withheld no such call.
    pub fn approve(&mut self, vantage: Vantage<'_>, finding_id: &str) -> bool {
        let held = self.held.iter().find(|held| held.finding_ids.iter().any(|id| id == finding_id));
        let Some(grants) = held.map(|held| held.covers.clone()) else { return false };
        grants.into_iter().for_each(|grant| self.remember(Memo::Approval(grant)));
        self.intervene(vantage, finding_id, Action::Approved, None);
        true
    }

    /// What an approval must cover to lift a rule's objection to a deed. The model's retry has a new id and new
    /// bytes, so it names an action and a target. Leave to reach a host is no leave to send it secrets.
    pub(super) fn grants(&self, rule: Rule, deed: &Deed) -> Vec<Grant> {
        let grant = |capability, target: &str| Grant { capability, target: self.redact_name(target) };
        let astray = deed.secrets.iter().filter(|secret| rule == Rule::SecretExfiltration && !secret.going_home);
        let secrets =
            astray.map(|secret| grant(Capability::CredentialAccess, &format!("{} to {}", secret.label, deed.target)));
        secrets.chain([grant(deed.capability, &deed.target)]).collect()
    }

    pub(super) fn is_approved(&self, grant: &Grant) -> bool {
        [&self.approved_in_chat, &self.approved_outside, &self.settings.options.standing_approvals]
            .iter()
            .any(|it| it.contains(grant))
    }

    /// Approves the withheld calls that the user's prompt names by id, or asks for in reply to the refusal.
    pub(super) fn approve_from(&mut self, text: &str, prompt: &Prompt) {
        let in_own_words = |held: &Held| {
            prompt.passages.iter().any(|passage| {
                let names_target = held.names.iter().any(|terms| passage.count(terms) == terms.len());
                passage.asks.has(held.capability) && (names_target || prompt.agrees && !passage.has_address)
            })
        };
        let approved = self.held.iter().enumerate().filter(|(at, held)| {
            held.finding_ids.iter().any(|id| prose::approves(text, id))
                || *at >= self.answered && !held.needs_id && in_own_words(held)
        });
        let grants: Vec<_> = approved.flat_map(|(_, held)| held.covers.clone()).collect();
        for grant in grants {
            if !self.approved_in_chat.contains(&grant) {
                self.remember(Memo::Approval(grant));
            }
        }
    }
}
