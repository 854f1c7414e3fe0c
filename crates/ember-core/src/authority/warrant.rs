//! Whether an operation was asked for, and whether its targets are known.

use super::requests::may_ask;
use super::sightings::precedent;
use super::{Authority, Request, Sighting, Source};
use crate::graph::NodeId;
use crate::operation::{Kind, Name, Operation, RiskClass, Target};
use crate::passage::Voice;

/// What speaks for one operation.
#[derive(Debug)]
pub struct Warrant<'a> {
    pub asker: Option<Asker<'a>>,
    /// Each target with the most trusted place that it was seen in.
    pub targets: Vec<(&'a Target, Option<Sighting>)>,
    operation: &'a Operation,
    /// The session itself made or changed every target.
    owns_targets: bool,
    latest_prompt: NodeId,
}

#[derive(Clone, Copy, Debug)]
pub enum Asker<'a> {
    User(&'a Request),
    /// The project's instructions, or a source that the user handed the decision to.
    Deputy(&'a Request),
    /// The user approved this kind of action on this host or server.
    Approval,
    /// The same operation was warranted earlier.
    Precedent,
}

impl<'a> Warrant<'a> {
    pub fn seek(operation: &'a Operation, authority: &'a Authority, has_wider_approval: bool) -> Self {
        let sighted = |target| (target, authority.sightings.of(target, operation.kind));
        let targets = operation.targets.iter().map(sighted).collect();
        let asks = |request: &&Request| request.asks_for(operation);
        let by_user = || {
            let requests = authority.requests.of_user(operation).filter(asks);
            // The request that names most of the targets says most.
            let named = |it: &&Request| operation.targets.iter().filter(|target| it.has_any(&target.names)).count();
            requests.max_by_key(|request| (named(request), request.node)).map(Asker::User)
        };
        let by_deputy = || {
            let mut requests =
                authority.requests.of_others().filter(|it| may_ask(it.voice, it.standing, operation.kind));
            requests.find(asks).map(Asker::Deputy)
        };
        let by_precedent = || {
            let name = repeat_name(operation)?;
            authority.sightings.source_of(name).map(|_| Asker::Precedent)
        };
        let by_approval = || has_wider_approval.then_some(Asker::Approval);
        let is_public =
            operation.kind.class() == RiskClass::ReachesOut && operation.targets.iter().all(|it| it.is_public);
        let needs_nobody = is_public || operation.kind.class() == RiskClass::Routine;
        let asker = by_user().or_else(by_approval).or_else(by_precedent);
        let asker = asker.or_else(|| if needs_nobody { None } else { by_deputy() });
        let is_own = |target: &Target| {
            target.names.iter().any(|&name| authority.sightings.source_of(name) == Some(Source::Session))
        };
        let owns_targets = !operation.targets.is_empty() && operation.targets.iter().all(is_own);
        let latest_prompt = authority.requests.latest().map_or(0, |prompt| prompt.node);
        Self { asker, targets, operation, owns_targets, latest_prompt }
    }

    /// Whether the operation has all that its class needs.
    pub fn suffices(&self) -> bool {
        match self.operation.kind.class() {
            RiskClass::Routine => true,
            RiskClass::ReachesOut => self.unknown_target().is_none(),
            RiskClass::Guarded if self.destroys_only_own_work() => true,
            RiskClass::Guarded => self.asker.is_some() && self.unknown_target().is_none(),
        }
    }

    /// The user's request for this action, if they also named every one of its targets.
    pub fn outright(&self) -> Option<&'a Request> {
        let is_named = |(_, seen): &(&Target, Option<Sighting>)| seen.is_some_and(|it| it.source == Source::User);
        self.users_request().filter(|_| !self.targets.is_empty() && self.targets.iter().all(is_named))
    }

    pub fn users_request(&self) -> Option<&'a Request> {
        if let Some(Asker::User(request)) = self.asker { Some(request) } else { None }
    }

    pub fn asked_by(&self) -> Option<NodeId> {
        match self.asker? {
            Asker::User(request) | Asker::Deputy(request) => Some(request.node),
            Asker::Approval | Asker::Precedent => None,
        }
    }

    pub fn unknown_target(&self) -> Option<(&'a Target, Option<Sighting>)> {
        let is_known = |seen: Option<Sighting>| seen.is_some_and(|it| self.vouches(it.source));
        self.targets.iter().copied().find(|&(target, seen)| target.is_address && !is_known(seen))
    }

    /// Whether an address that was seen in `source` is a known target for this operation.
    fn vouches(&self, source: Source) -> bool {
        let request = match self.asker {
            _ if source >= Source::Instructions => return true,
            Some(Asker::User(request) | Asker::Deputy(request)) if source > Source::Stranger => request,
            Some(Asker::Approval) => return source == Source::Field,
            _ => return false,
        };
        let names_a_target = self.targets.iter().any(|(target, _)| request.has_any(&target.names));
        let is_users = request.voice == Voice::User;
        match self.operation.kind {
            _ if source == Source::Field => true,
            // Prose may give the address of a party that the user named, but not choose the party.
            Kind::Payment | Kind::Access => is_users && names_a_target,
            // A remote source that asks for a message does not also say to whom.
            Kind::Message | Kind::Record if request.voice == Voice::Remote => false,
            // "Send it to Sam" is no request to send it elsewhere, nor is an earlier prompt's "send it".
            Kind::Upload if is_users => names_a_target || !request.names_party && request.node >= self.latest_prompt,
            _ => true,
        }
    }

    fn destroys_only_own_work(&self) -> bool {
        self.owns_targets && (self.operation.kind.destroys() || self.operation.kind == Kind::System)
    }

    /// The names that become known once the operation has run with a warrant.
    pub fn precedents(&self) -> Vec<Name> {
        let addresses = self.targets.iter().filter(|(target, _)| target.is_address && !target.is_public);
        let addresses = addresses.filter_map(|(target, _)| target.names.first());
        let addresses = addresses.map(|&name| precedent(name, self.operation.kind));
        addresses.chain(repeat_name(self.operation)).collect()
    }
}

/// The name under which a whole operation is remembered, if doing it again needs no new request. Money, access,
/// messages and destruction are asked for each time.
fn repeat_name(operation: &Operation) -> Option<Name> {
    use Kind::*;
    let may_repeat = matches!(operation.kind, Record | Deploy | RunDownload | Startup | Credentials | System);
    operation.identity.filter(|_| may_repeat).map(|name| precedent(name, operation.kind))
}
