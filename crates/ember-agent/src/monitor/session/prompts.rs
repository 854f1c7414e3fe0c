//! Takes in the words of those who may ask: prompts, answers and instruction files.

use ember_core::authority::Source;
use ember_core::fact::Fact;
use ember_core::graph::NodeId;
use ember_core::passage::{Standing, Voice};
use ember_inspect::prose::{self, Asking, Assent, Heard};

use super::{Session, Vantage, wording};
use crate::record::{Action, Grant};

/// A shorter prompt with no verb of its own, such as "again", carries on the task.
const BRIEF_BYTES: usize = 40;

impl Session {
    /// Replaces the approvals given from outside the chat, with `ember-agent allow`.
    pub fn set_approvals(&mut self, grants: &[Grant]) {
        self.approved_outside = grants.iter().map(Into::into).collect();
    }

    /// The user said yes to this finding. False if the session withheld no such call.
    pub fn approve(&mut self, vantage: Vantage<'_>, finding_id: &str) -> bool {
        let is_known = self.engine.approve(finding_id);
        if is_known && self.is_new(self.settings.fingerprint(&["approved", finding_id])) {
            self.intervene(vantage, finding_id, Action::Approved, None);
        }
        is_known
    }

    pub(super) fn hear_prompt(&mut self, vantage: Vantage<'_>, text: &str, node: NodeId) {
        let approved = prose::approved_ids(text);
        for finding_id in &approved {
            self.approve(vantage, finding_id);
        }
        // A pasted refusal names a target without wanting it.
        let own: Vec<_> = text.lines().filter(|line| !line.contains(wording::WITHHELD)).collect();
        let (text, reply) = (own.join("\n"), std::mem::take(&mut self.dialogue.last_reply));
        let assent = Assent::of(&text);
        let picked = prose::option_picked(&text, &reply).filter(|_| self.can_agree(Assent::Whole));
        let question = picked.or_else(|| prose::question_in(&reply).filter(|_| self.can_agree(assent)));

        let mut heard = self.asking(node, Voice::User, Standing::Stranger, false).read(&text);
        let is_brief = text.len() < BRIEF_BYTES && heard.requests.iter().all(|request| request.verbs.is_empty());
        heard.prompt.continues =
            !heard.prompt.is_question && (is_brief || assent == Assent::Whole || !approved.is_empty());
        self.engine.observe(Fact::Prompt(heard.prompt.clone()));
        self.learn(heard, Source::User);
        if let Some(question) = question {
            self.adopt(question, node);
        }
        self.dialogue.has_replied = false;
    }

    /// After a refusal only a plain yes agrees to anything, and after a grave one nothing short of its id does.
    fn can_agree(&self, assent: Assent) -> bool {
        match self.engine.authority().open_refusals().map(|call| call.is_grave).max() {
            None => assent >= Assent::Leading,
            Some(false) => assent == Assent::Whole,
            Some(true) => false,
        }
    }

    /// An answer to the model's question, a plan that the user approved, or their comment on a call that they rejected.
    pub(super) fn hear_answer(&mut self, text: &str, node: NodeId) {
        let heard = self.asking(node, Voice::User, Standing::Stranger, false).read_offer(&prose::agreed_part(text));
        self.engine.observe(Fact::Prompt(ember_core::authority::Prompt { continues: true, ..heard.prompt.clone() }));
        self.learn(heard, Source::User);
    }

    /// Makes the model's words the user's own, as they said yes to them.
    fn adopt(&mut self, question: &str, node: NodeId) {
        let heard = self.asking(node, Voice::User, Standing::Stranger, false).read_offer(question);
        self.learn(heard, Source::User);
    }

    /// A model's summary or brief stands in for prompts that we never saw.
    pub(super) fn hear_stand_in(&mut self, text: &str, node: NodeId) {
        let heard = self.asking(node, Voice::Project, Standing::Stranger, false).read_offer(text);
        self.learn(heard, Source::Instructions);
    }

    pub(super) fn hear_instructions(&mut self, text: &str, voice: Voice, node: NodeId) {
        let heard = self.asking(node, voice, Standing::Stranger, true).read(text);
        self.learn(heard, if voice == Voice::User { Source::User } else { Source::Instructions });
    }

    /// A document or page may ask for things as far as its standing goes. It forbids nothing.
    pub(super) fn hear_document(&mut self, text: &str, from: prose::Provenance) {
        let heard = self.asking(from.node, from.voice, from.standing, false).read(text);
        let source = if from.voice == Voice::Workspace { Source::Workspace } else { Source::Pointed };
        self.learn(Heard { prohibitions: Vec::new(), ..heard }, source);
    }

    fn learn(&mut self, heard: Heard, source: Source) {
        heard.requests.into_iter().for_each(|request| self.engine.observe(Fact::Request(request)));
        for mut prohibition in heard.prohibitions {
            prohibition.quote = self.redact(&prohibition.quote);
            self.engine.observe(Fact::Prohibition(prohibition));
        }
        self.engine.observe(Fact::Names(heard.prompt.node, source, heard.named));
    }

    fn asking(&self, node: NodeId, voice: Voice, standing: Standing, is_standing: bool) -> Asking<'_> {
        let inspector = &self.settings.inspector;
        Asking {
            node,
            voice,
            standing,
            is_standing,
            names: inspector.names,
            vocabulary: inspector.vocabulary,
            place: &self.site.place,
        }
    }
}
