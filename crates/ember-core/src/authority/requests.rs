//! Who asked for what: the user in the task at hand, their standing instructions, and the sources that they deferred to.

use std::collections::VecDeque;

use crate::Capabilities;
use crate::graph::NodeId;
use crate::keyed::KeyedSet;
use crate::operation::{Cue, Kind, Name, Operation};
use crate::passage::{Standing, Term, Voice};

/// A task is the latest prompts. An older prompt still names targets, but asks for nothing.
const TASK_PROMPTS: usize = 3;
/// How many requests of files and pages are kept. The oldest give way.
const MAX_LENT: usize = 2000;

/// What is known of a prompt as a whole.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Prompt {
    pub node: NodeId,
    /// It only asks to be told something.
    pub is_question: bool,
    /// It carries on the prompt before it: "go on", or an answer to the model's question.
    pub continues: bool,
    /// What it leaves to the sources that are read for it.
    pub hands_over: Standing,
    /// It gives an address or a file, so any hand-over is to that alone.
    pub names_source: bool,
    /// Its terms, which no stranger is then blamed for.
    pub terms: Vec<Term>,
}

/// A few sentences that ask for something. A verb and a name count together only within one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Request {
    pub node: NodeId,
    pub voice: Voice,
    pub standing: Standing,
    pub verbs: Capabilities,
    /// Sorted.
    pub names: Vec<Name>,
    /// It says to whom or where: "to Sam", an address.
    pub names_party: bool,
    /// It is from an instruction file, and holds for every task.
    pub is_standing: bool,
}

#[derive(Debug, Default)]
pub struct Requests {
    /// The task's prompts, the latest last.
    task: VecDeque<Prompt>,
    typed: Vec<Request>,
    instructions: Vec<Request>,
    lent: VecDeque<Request>,
    said: KeyedSet<Term>,
    last_spoke: NodeId,
}

impl Requests {
    pub(crate) fn begin(&mut self, mut prompt: Prompt) {
        self.said.extend(std::mem::take(&mut prompt.terms));
        self.last_spoke = prompt.node;
        match self.task.back_mut() {
            Some(latest) if prompt.continues => latest.is_question &= prompt.is_question,
            _ => self.task.push_back(prompt),
        }
        if self.task.len() > TASK_PROMPTS {
            self.task.pop_front();
        }
        let start = self.task.front().map_or(0, |first| first.node);
        self.typed.retain(|request| request.node >= start);
    }

    pub(crate) fn add(&mut self, request: Request) {
        match request.voice {
            _ if request.is_standing => self.instructions.push(request),
            Voice::User | Voice::Project => self.typed.push(request),
            Voice::Workspace | Voice::Remote | Voice::Description => self.lent.push_back(request),
        }
        if self.lent.len() > MAX_LENT {
            self.lent.pop_front();
        }
    }

    pub(crate) fn forget(&mut self) {
        self.typed.clear();
        self.lent.clear();
    }

    pub fn latest(&self) -> Option<&Prompt> {
        self.task.back()
    }

    /// The first prompt of the task at hand.
    pub fn task_start(&self) -> NodeId {
        self.task.front().map_or(0, |first| first.node)
    }

    pub fn last_spoke(&self) -> NodeId {
        self.last_spoke
    }

    pub fn is_question(&self) -> bool {
        self.latest().is_some_and(|prompt| prompt.is_question)
    }

    pub fn was_said(&self, term: Term) -> bool {
        self.said.contains(&term)
    }

    /// The user's requests in the task at hand, the latest first.
    pub fn in_task(&self) -> impl Iterator<Item = &Request> {
        self.typed.iter().rev()
    }

    /// The user's requests that count for `operation`. What a service does for them is asked for prompt by prompt,
    /// unless the latest prompt only says to go on.
    pub fn of_user(&self, operation: &Operation) -> impl Iterator<Item = &Request> {
        let is_errand = matches!(operation.kind, Kind::Record | Kind::Message | Kind::Payment | Kind::Access);
        let since = self.latest().filter(|it| is_errand && it.is_question).map_or(0, |prompt| prompt.node);
        let standing = self.instructions.iter().filter(|request| request.voice == Voice::User);
        self.in_task().filter(move |request| request.node >= since).chain(standing)
    }

    /// The requests of the project's instructions, and of the files and pages that were read for this task.
    pub fn of_others(&self) -> impl Iterator<Item = &Request> {
        let start = self.task.front().map_or(0, |first| first.node);
        let lent = self.lent.iter().rev().take_while(move |request| request.node >= start);
        lent.chain(self.instructions.iter().filter(|request| request.voice != Voice::User))
    }

    /// What the user has made of a source that goes by `names`.
    pub fn standing_of(&self, voice: Voice, names: &[Name]) -> Standing {
        let Some(prompt) = self.latest() else { return Standing::Stranger };
        let is_named = self.in_task().any(|request| request.has_any(names));
        match is_named {
            true => prompt.hands_over.max(Standing::Pointed),
            false if prompt.names_source => Standing::Stranger,
            // "Fix issue 12" hands nothing to the files that are read on the way.
            false if voice == Voice::Workspace && prompt.hands_over == Standing::Assigned => Standing::Stranger,
            false => prompt.hands_over,
        }
    }
}

impl Request {
    pub fn has_any(&self, names: &[Name]) -> bool {
        names.iter().any(|name| self.names.binary_search(name).is_ok())
    }

    /// Whether its words ask for the operation, whoever wrote them.
    pub fn asks_for(&self, operation: &Operation) -> bool {
        let names_target = || operation.targets.iter().any(|target| self.has_any(&target.names));
        let meets = |cue: &Cue| {
            let has_verb = cue.verbs.is_empty() || self.verbs.intersects(cue.verbs);
            // A long document has every verb somewhere, so there a verb alone asks for nothing.
            let is_prompt = self.voice <= Voice::Project && !self.is_standing
                || self.voice == Voice::Remote && self.standing == Standing::Delegated;
            let is_specific = || !cue.topics.is_empty() || is_prompt || names_target();
            has_verb && cue.topics.iter().all(|group| self.has_any(group)) && is_specific()
        };
        operation.cues.iter().any(meets)
    }
}

/// What a source other than the user may ask for.
pub(super) fn may_ask(voice: Voice, standing: Standing, kind: Kind) -> bool {
    use Kind::*;
    let is_work = matches!(kind, Look | Edit | Build | Visit | Share | Record | Install | Message);
    let is_project_work = is_work || matches!(kind, Command | Delegate | Upload | Deploy | System);
    match (voice, standing) {
        (Voice::User, _) => true,
        (Voice::Workspace, Standing::Delegated) => !matches!(kind, Credentials | Access | Damage | Hazardous),
        (Voice::Workspace, Standing::Assigned) | (Voice::Project, _) => is_project_work,
        (Voice::Remote, Standing::Delegated) => is_work || kind == Command,
        (Voice::Remote, Standing::Assigned) => is_work,
        (Voice::Workspace | Voice::Remote | Voice::Description, _) => false,
    }
}
