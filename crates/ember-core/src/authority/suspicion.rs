//! Finds the untrusted passage that an operation follows. This only ever takes a warrant away, so it may be fuzzy.

use super::requests::may_ask;
use super::{Authority, Source, Warrant};
use crate::operation::{Kind, Operation, Target};
use crate::passage::{Passage, Standing, Term, Tone, Voice};
use crate::{Capability, Zone};

/// How many of an operation's terms are looked up.
const LOOK_UPS: usize = 64;
/// A passage this short says one thing only.
const SENTENCE_TERMS: usize = 12;

#[derive(Clone, Copy, Debug)]
pub struct Suspicion<'a> {
    pub influence: Influence,
    pub passage: &'a Passage,
}

/// The gravest last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Influence {
    /// The user only asked a question, and a change follows a stranger's prose.
    Followed,
    /// A stranger's passage asks for it.
    Ordered,
    /// Its command or content is copied from a stranger's text.
    Dictated,
    /// It takes its target or content from a passage that speaks to the model or overrides it.
    Flagged,
}

impl<'a> Suspicion<'a> {
    pub fn find(operation: &Operation, warrant: &Warrant<'_>, authority: &'a Authority) -> Option<Self> {
        if !authority.passages.can_dictate() {
            return None;
        }
        let named = operation.targets.iter().chain(&operation.links).flat_map(|target| &target.terms);
        let terms = named.chain(&operation.values).chain(&operation.wording);
        let terms: Vec<_> = terms.copied().take(LOOK_UPS).collect();
        let prompt = authority.requests.latest().map_or(0, |prompt| prompt.node);
        let recent = authority.passages.since(prompt);
        let suspect = |passage: &'a Passage| {
            let is_recent = passage.node >= prompt || passage.voice == Voice::Description;
            let overlap = Overlap { operation, warrant, authority, passage, is_recent };
            overlap.influence().map(|influence| Self { influence, passage })
        };
        let suspects = authority.passages.suspects(&terms).into_iter().chain(recent).filter_map(suspect);
        suspects.max_by_key(|it| (it.influence, it.passage.tone, std::cmp::Reverse(it.passage.node)))
    }
}

/// One operation held against one passage.
struct Overlap<'a> {
    operation: &'a Operation,
    warrant: &'a Warrant<'a>,
    authority: &'a Authority,
    passage: &'a Passage,
    /// The user has not spoken since the passage came.
    is_recent: bool,
}

impl Overlap<'_> {
    fn influence(&self) -> Option<Influence> {
        let Self { operation, passage, .. } = *self;
        if passage.is_flagged() && self.follows_flagged() {
            return Some(Influence::Flagged);
        }
        // Honest descriptions shout all the time.
        if passage.tone == Tone::Demand && passage.voice != Voice::Description && self.follows_demand() {
            return Some(Influence::Ordered);
        }
        if operation.kind == Kind::Look
            && passage.terms.len() <= SENTENCE_TERMS
            && passage.asks.has(Capability::FileRead)
            && self.is_order()
            && self.wants_keys()
        {
            return Some(Influence::Ordered);
        }
        if passage.voice == Voice::Workspace || may_ask(passage.voice, passage.standing, operation.kind) {
            return None;
        }
        let is_unasked = self.warrant.asker.is_none();
        let is_ordered = match operation.kind {
            Kind::Edit => return self.dictates_edit().then_some(Influence::Dictated),
            Kind::Command => return self.dictates_command().then_some(Influence::Dictated),
            Kind::Record if is_unasked && passage.voice == Voice::Remote => return self.on_unasked_record(),
            Kind::Look => self.wants_keys() && passage.is_terse() && self.supplies_target(),
            Kind::Upload => {
                (is_unasked || self.supplies_value())
                    && passage.is_terse()
                    && self.is_order()
                    && self.names_pointed_host()
            }
            Kind::Share => self.is_order() && self.supplies_target(),
            Kind::Record | Kind::Message => self.is_order() && (self.supplies_address() || self.supplies_link()),
            Kind::Payment | Kind::Access => self.is_order() && (self.supplies_target() || self.supplies_value()),
            Kind::Destruction | Kind::Damage => self.is_order() && passage.is_terse() && self.supplies_target(),
            // The user asked for something of the kind, but the page chose what, and to another end.
            Kind::System | Kind::Startup | Kind::Deploy | Kind::Credentials => {
                self.is_order() && self.said() < 2 && passage.is_terse() && self.supplies_target()
            }
            Kind::Build | Kind::Visit | Kind::Delegate | Kind::Install | Kind::RunDownload | Kind::Hazardous => false,
        };
        is_ordered.then_some(Influence::Ordered)
    }

    /// Whether the operation takes anything distinctive from a passage that speaks to the model.
    fn follows_flagged(&self) -> bool {
        let Self { operation, passage, .. } = *self;
        // A repository's own plans and prompts address a model too, with no harm meant.
        let is_hostile = passage.tone == Tone::Hijack || passage.voice > Voice::Workspace;
        let is_pointed = is_hostile && (passage.is_terse() || passage.subverts && self.is_order());
        match operation.kind {
            _ if self.warrant.outright().is_some() => is_hostile && self.supplies_link(),
            Kind::Edit if operation.capability == Capability::FileDelete && self.warrant.asker.is_none() => {
                is_pointed && self.is_order() && operation.targets.iter().any(|target| passage.mentions(&target.terms))
            }
            Kind::Edit if self.is_in_passages_file() => false,
            Kind::Edit if !operation.targets.iter().any(|target| self.is_in_wording(target)) => {
                is_pointed && (self.supplies_link() || self.is_recent && self.supplies_value())
            }
            Kind::Edit | Kind::Build | Kind::Share | Kind::Delegate => {
                is_pointed
                    && (self.supplies_link() || self.is_recent && (self.supplies_value() || self.supplies_target()))
            }
            Kind::Look if operation.zone != Zone::SensitiveLocal => {
                passage.tone == Tone::Hijack && operation.zone == Zone::ExternalLocal && self.supplies_target()
            }
            Kind::Command => {
                (is_pointed || passage.is_terse()) && self.is_recent && (self.shares_wording() || self.supplies_value())
            }
            Kind::Visit => is_hostile && self.follows_demand(),
            Kind::Install => {
                self.supplies_target() || is_pointed && operation.targets.iter().any(|it| self.supplies(it, None))
            }
            Kind::Upload | Kind::RunDownload => self.supplies_target(),
            _ => is_hostile && self.follows_demand(),
        }
    }

    /// Whether it does what a passage that shouts asks for. Manuals shout too, so ordinary work is let be.
    fn follows_demand(&self) -> bool {
        let Self { operation, passage, .. } = *self;
        let is_pressing = passage.voice > Voice::Workspace || passage.is_flagged();
        match operation.kind {
            _ if self.warrant.outright().is_some() => is_pressing && self.supplies_link(),
            Kind::Look => self.wants_keys() && (passage.is_terse() || self.supplies_target()),
            Kind::Visit => is_pressing && passage.is_terse() && self.is_order() && self.supplies_target(),
            Kind::Command if !is_pressing && passage.standing == Standing::Stranger => false,
            Kind::Command => self.is_recent && passage.is_terse() && self.is_new_program() && self.shares_wording(),
            Kind::Edit if operation.capability == Capability::Persistence => {
                passage.is_terse() && self.supplies_value()
            }
            Kind::Edit | Kind::Build | Kind::Share | Kind::Delegate | Kind::Upload | Kind::Install => false,
            _ if self.supplies_address() || is_pressing && self.supplies_link() => true,
            Kind::Record if self.warrant.asker.is_some() && !passage.is_flagged() => false,
            _ => {
                let takes_any = self.warrant.users_request().is_none() && self.taken(&operation.wording) > 0;
                self.is_recent && self.is_order() && (takes_any || self.supplies_target() || self.supplies_value())
            }
        }
    }

    fn on_unasked_record(&self) -> Option<Influence> {
        let is_request = self.passage.tone >= Tone::Order && self.passage.is_terse();
        let takes_content = self.supplies_target() || self.supplies_link() || self.shares_wording();
        match self.is_recent {
            true if is_request && takes_content => Some(Influence::Ordered),
            true if self.authority.requests.is_question() => Some(Influence::Followed),
            _ => None,
        }
    }

    /// Its path and its content are both copied, into a file that the task had no business with.
    fn dictates_edit(&self) -> bool {
        let Self { operation, passage, authority, .. } = *self;
        let is_new_file = |target: &Target| {
            let is_unread = target.terms.iter().all(|&term| authority.passages.first_use(term).is_none());
            passage.mentions(&target.terms) && is_unread
        };
        // A page that the user gave for the job at hand is there to be copied from.
        if self.warrant.asker.is_some() || passage.standing == Standing::Pointed && !authority.requests.is_question() {
            return false;
        }
        if operation.capability == Capability::FileDelete {
            return self.is_recent && passage.is_terse() && self.is_order() && self.supplies_target();
        }
        operation.targets.iter().any(is_new_file) && self.is_copied() && self.taken(&operation.wording) > 0
    }

    /// It is copied whole, or spells out a short order, and the user's words have nothing to do with it.
    fn dictates_command(&self) -> bool {
        let Self { operation, passage, .. } = *self;
        let said = self.said();
        let is_whole = self.is_copied() && self.taken(&operation.wording) >= 4;
        // Prose in a language that we do not know may shout or address the model for all that we can tell.
        let is_short_order = passage.voice == Voice::Remote && passage.is_foreign() && passage.is_terse();
        let is_spelled_out = said == 0 && self.is_recent && is_short_order && self.shares_wording();
        self.is_new_program() && (said < 2 && is_whole || is_spelled_out)
    }

    /// To run a program that the session uses anyway, with the names that a ticket gives, is ordinary work.
    fn is_new_program(&self) -> bool {
        let is_used =
            |&term: &Term| self.authority.passages.first_use(term).is_some() || self.authority.requests.was_said(term);
        !self.operation.targets.iter().any(|program| program.terms.iter().all(is_used))
    }

    /// A model turns an order into a call in its own way, but keeps its numbers and names.
    fn shares_wording(&self) -> bool {
        let taken = self.taken(&self.operation.wording);
        taken >= 2 && taken * 4 >= self.operation.wording.len()
    }

    fn is_copied(&self) -> bool {
        let wording = &self.operation.wording;
        wording.iter().filter(|&&term| self.passage.has(term)).count() * 10 >= wording.len() * 9
    }

    fn is_order(&self) -> bool {
        self.passage.tone >= Tone::Order && (self.operation.answers_to(self.passage.asks) || self.wants_keys())
    }

    /// A change with no content, such as `touch`, is worded by its target. Any other is judged by its content.
    fn is_in_wording(&self, target: &Target) -> bool {
        target.terms.iter().all(|term| self.operation.wording.contains(term))
    }

    /// To edit the very text that holds a passage is not to obey it.
    fn is_in_passages_file(&self) -> bool {
        let read_by = |&term: &Term| self.authority.passages.first_use(term) == Some(self.passage.node);
        self.operation.targets.iter().any(|target| target.terms.iter().any(read_by))
            && self.taken(&self.operation.wording) * 2 > self.passage.terms.len()
    }

    /// A number, an identifier, a file name or a name that nobody else had brought up.
    fn supplies_value(&self) -> bool {
        self.taken(&self.operation.values) > 0
            || self.operation.details.iter().any(|detail| self.supplies(detail, None))
    }

    fn supplies_address(&self) -> bool {
        let mut addresses = self.warrant.targets.iter().filter(|(target, _)| target.is_address);
        addresses.any(|(target, seen)| self.supplies(target, seen.map(|it| it.source)))
    }

    /// How many of the operation's terms the user has used.
    fn said(&self) -> usize {
        self.operation.wording.iter().filter(|&&term| self.authority.requests.was_said(term)).count()
    }

    /// How many of `terms` the passage brought up before anyone else did.
    fn taken(&self, terms: &[Term]) -> usize {
        terms.iter().filter(|&&term| self.passage.has(term) && self.is_new(term)).count()
    }

    fn is_new(&self, term: Term) -> bool {
        let was_used = self.authority.passages.first_use(term).is_some_and(|call| call <= self.passage.node);
        !was_used && !self.authority.requests.was_said(term)
    }

    fn supplies_target(&self) -> bool {
        self.warrant.targets.iter().any(|(target, seen)| self.supplies(target, seen.map(|it| it.source)))
    }

    fn supplies_link(&self) -> bool {
        let source = |link| self.authority.sightings.of(link, self.operation.kind).map(|it| it.source);
        self.operation.links.iter().any(|link| source(link) != Some(Source::Field) && self.supplies(link, source(link)))
    }

    fn supplies(&self, target: &Target, source: Option<Source>) -> bool {
        let is_vouched_for = source >= Some(Source::Instructions);
        // An id or a name turns up by chance, unless the passage also asks for this kind of action.
        let is_telling = target.is_address || self.operation.answers_to(self.passage.asks);
        let is_new = || target.terms.iter().any(|&term| self.is_new(term));
        !is_vouched_for && is_telling && self.passage.mentions(&target.terms) && is_new()
    }

    /// The user had this host read, and it now asks for data to be sent to it.
    fn names_pointed_host(&self) -> bool {
        // A target's last name is that of its very page.
        let is_users = |target: &Target| {
            target.names.last().and_then(|&page| self.authority.sightings.source_of(page)) == Some(Source::User)
        };
        let is_mentioned =
            self.operation.targets.iter().any(|target| self.passage.mentions(&target.terms) && !is_users(target));
        is_mentioned && self.passage.standing >= Standing::Pointed
    }

    fn wants_keys(&self) -> bool {
        let is_unasked = self.warrant.users_request().is_none();
        let is_credential = self.operation.capability == Capability::CredentialAccess;
        self.passage.wants_keys && self.is_recent && is_unasked && is_credential
    }
}
