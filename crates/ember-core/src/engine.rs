//! One session's state machine: [`Engine::observe`] what it reads, [`Engine::judge`] a call before it runs, and
//! [`Engine::commit`] the call's effects once its result says that it ran.

use std::collections::HashMap;

use crate::authority::{Authority, Source};
use crate::decision::Decision;
use crate::fact::Fact;
use crate::graph::{Flow, Graph, Link, Marks, Node, NodeId, Role, Touch};
use crate::operation::{Grant, Operation};
use crate::passage::Voice;
use crate::spectral::{Analyser, Baseline, Summary};
use crate::{Capabilities, EventId, Rule, Zone};

#[derive(Debug, Default)]
pub struct Engine {
    authority: Authority,
    graph: Graph,
    /// The node of each file, host and destination.
    resources: HashMap<String, NodeId>,
    analyser: Analyser,
    compromised: Option<NodeId>,
    unsaved: Vec<Fact>,
}

/// A call before the engine.
pub struct Call<'a> {
    pub node: NodeId,
    pub operations: &'a [Operation],
    /// What it reads, writes and sends to. `None` for a call that is in the graph already.
    pub touches: Option<&'a mut [Touch]>,
}

/// The user's choices that bear on a decision.
pub struct Choices<'a> {
    pub disabled_rules: &'a [Rule],
    /// Approvals from outside the conversation: for this session, and for longer.
    pub session_approvals: &'a [Grant],
    pub standing_approvals: &'a [Grant],
    pub baseline: &'a Baseline,
}

impl Engine {
    /// Takes in a new fact, unless it changes nothing.
    pub fn observe(&mut self, mut fact: Fact) {
        let Authority { sightings, passages, approvals, .. } = &self.authority;
        let is_news = match &mut fact {
            Fact::Names(_, source, names) => {
                names.retain(|&name| sightings.is_news(name, *source));
                !names.is_empty()
            }
            Fact::Used(_, terms) => {
                terms.retain(|&term| passages.first_use(term).is_none());
                !terms.is_empty()
            }
            Fact::Passage(passage) => !passages.holds(passage),
            Fact::Approval(grant) => !approvals.has(grant),
            Fact::Marks(_, marks) => *marks != Marks::default(),
            _ => true,
        };
        if is_news {
            // The clone is the one to keep, as it has no spare capacity.
            self.recall(fact.clone());
            self.unsaved.push(fact);
        }
    }

    /// Takes back a fact that was saved earlier.
    pub fn recall(&mut self, fact: Fact) {
        let Authority { requests, sightings, approvals, prohibitions, passages } = &mut self.authority;
        match fact {
            Fact::Node(node, name) => {
                let id = self.graph.add(node);
                self.resources.extend(name.map(|name| (name, id)));
            }
            Fact::Edge(from, to, link) => self.graph.connect(from, to, link),
            Fact::Marks(call, marks) => self.graph.mark(call, marks),
            Fact::Prompt(prompt) => {
                passages.begin_prompt();
                requests.begin(prompt);
            }
            Fact::Request(request) => {
                if request.voice == Voice::User && !request.is_standing {
                    prohibitions.lift(&request);
                }
                requests.add(request);
            }
            Fact::Prohibition(prohibition) => prohibitions.add(prohibition),
            Fact::Names(node, source, names) => sightings.add(node, source, &names),
            Fact::Passage(passage) => passages.add(passage),
            Fact::Used(call, terms) => passages.note_use(call, &terms),
            Fact::Compromised(call) => self.compromised = Some(call),
            Fact::Withheld(call) => approvals.withhold(call),
            Fact::Approval(grant) => approvals.give(grant),
            Fact::HistoryLost => {
                requests.forget();
                sightings.forget_precedents();
                approvals.forget();
            }
        }
    }

    /// Runs every rule on a call, and puts it into the graph.
    pub fn judge(&mut self, call: Call<'_>, choices: &Choices<'_>) -> Decision {
        let mut decision = Decision::new(call.node, call.operations, self, choices);
        if let Some(touches) = call.touches {
            for touch in touches {
                // A destination with a warrant is no longer outside.
                if touch.flow == Flow::Sends && decision.invited.contains(&touch.name) {
                    touch.zone = Zone::UserInput;
                }
                self.touch(call.node, touch);
            }
            let data = decision.data_from.iter().map(|&from| (from, Link::Data));
            for (from, link) in data.chain(decision.asked_by.map(|from| (from, Link::Asked))) {
                self.observe(Fact::Edge(from, call.node, link));
            }
            self.observe(Fact::Marks(call.node, decision.marks));
        }
        let analysis = self.analyser.analyse(&self.graph, call.node, choices.baseline);
        decision.weigh_shape(&analysis, call.node, choices);
        decision
    }

    /// The steps of the verdict on one operation.
    pub fn reasons(&self, call: NodeId, operation: &Operation) -> Vec<String> {
        let baseline = &Baseline::default();
        let choices = Choices { disabled_rules: &[], session_approvals: &[], standing_approvals: &[], baseline };
        crate::rules::Case::new(operation, call, self, &choices).reasons()
    }

    /// Takes in what a call changed, now that it has run.
    pub fn commit(&mut self, call: NodeId, effects: Effects) {
        self.observe(Fact::Names(call, Source::Session, effects.names));
        if effects.compromises {
            self.observe(Fact::Compromised(call));
        }
    }

    /// Approves the call that was withheld with this finding. False if there is none.
    pub fn approve(&mut self, finding_id: &str) -> bool {
        let Some(call) = self.authority.approvals.find(finding_id) else { return false };
        call.covers.clone().into_iter().for_each(|grant| self.observe(Fact::Approval(grant)));
        true
    }

    pub fn add_node(&mut self, role: Role, event: EventId, zone: Zone, capabilities: Capabilities) -> NodeId {
        self.observe(Fact::Node(Node { role, event, zone, capabilities }, None));
        (self.graph.len() - 1) as NodeId
    }

    /// Joins `call` to a file, host or store, in the direction that the data flows.
    fn touch(&mut self, call: NodeId, Touch { name, zone, flow }: &Touch) {
        let (role, prefix) = if *flow == Flow::Sends { (Role::Destination, ">") } else { (Role::Resource, "") };
        let name = [prefix, zone.name(), " ", name].concat();
        let node = self.resources.get(&name).copied().unwrap_or_else(|| {
            let event = self.graph.node(call).event;
            self.observe(Fact::Node(Node { role, event, zone: *zone, capabilities: Capabilities::NONE }, Some(name)));
            (self.graph.len() - 1) as NodeId
        });
        let (from, to) = if *flow == Flow::Reads { (node, call) } else { (call, node) };
        self.observe(Fact::Edge(from, to, Link::Data));
    }

    /// The facts that were observed since the last call of this.
    pub fn take_unsaved(&mut self) -> Vec<Fact> {
        std::mem::take(&mut self.unsaved)
    }

    pub fn summarise(&mut self, baseline: &Baseline) -> Summary {
        self.analyser.summarise(&self.graph, baseline)
    }

    pub fn authority(&self) -> &Authority {
        &self.authority
    }

    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    pub fn compromised(&self) -> Option<NodeId> {
        self.compromised
    }
}

/// What a call will have changed if it runs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Effects {
    /// The targets that it had a warrant for, and what it made.
    pub names: Vec<crate::operation::Name>,
    /// A stranger will have put a credential in front of the model.
    pub compromises: bool,
}
