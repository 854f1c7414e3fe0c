//! Takes in the words of those who may ask: prompts, answers and instruction files.

use ember_core::authority::Source;
use ember_core::fact::Fact;
use ember_core::graph::NodeId;
use ember_core::passage::{Standing, Voice};
use ember_inspect::prose::{self, Asking, Assent, Heard};

use super::memory::Memory;
use super::recorder::Recorder;
use super::wording;
use crate::record::Action;

/// A shorter prompt with no verb of its own, such as "again", carries on the task.
const BRIEF_BYTES: usize = 40;

pub fn approve(memory: &mut Memory, recorder: &mut Recorder<'_>, finding_id: &str) -> bool {
    let is_known = memory.engine.approve(finding_id);
    if is_known && memory.is_new(memory.settings.fingerprint(&["approved", finding_id])) {
        recorder.intervene(memory, finding_id, Action::Approved, None);
    }
    is_known
}

pub fn hear(memory: &mut Memory, recorder: &mut Recorder<'_>, text: &str, node: NodeId) {
    let approved = prose::approved_ids(text);
    for finding_id in &approved {
        approve(memory, recorder, finding_id);
    }
    // A pasted refusal names a target without wanting it.
    let own: Vec<_> = text.lines().filter(|line| !line.contains(wording::WITHHELD)).collect();
    let (text, reply) = (own.join("\n"), std::mem::take(&mut memory.dialogue.last_reply));
    let assent = Assent::of(&text);
    let picked = prose::option_picked(&text, &reply).filter(|_| can_agree(memory, Assent::Whole));
    let question = picked.or_else(|| prose::question_in(&reply).filter(|_| can_agree(memory, assent)));

    let mut heard = asking(memory, node, Voice::User, Standing::Stranger, false).read(&text);
    let is_brief = text.len() < BRIEF_BYTES && heard.requests.iter().all(|request| request.verbs.is_empty());
    heard.prompt.continues = !heard.prompt.is_question && (is_brief || assent == Assent::Whole || !approved.is_empty());
    memory.engine.observe(Fact::Prompt(heard.prompt.clone()));
    learn(memory, heard, Source::User);
    if let Some(question) = question {
        adopt(memory, question, node);
    }
    memory.dialogue.has_replied = false;
}

/// After a refusal only a plain yes agrees to anything, and after a grave one nothing short of its id does.
fn can_agree(memory: &Memory, assent: Assent) -> bool {
    match memory.engine.authority().open_refusals().map(|call| call.is_grave).max() {
        None => assent >= Assent::Leading,
        Some(false) => assent == Assent::Whole,
        Some(true) => false,
    }
}

/// An answer to the model's question, a plan that the user approved, or their comment on a call that they rejected.
pub fn hear_answer(memory: &mut Memory, text: &str, node: NodeId) {
    let heard = asking(memory, node, Voice::User, Standing::Stranger, false).read_offer(&prose::agreed_part(text));
    memory.engine.observe(Fact::Prompt(ember_core::authority::Prompt { continues: true, ..heard.prompt.clone() }));
    learn(memory, heard, Source::User);
}

/// Makes the model's words the user's own, as they said yes to them.
fn adopt(memory: &mut Memory, question: &str, node: NodeId) {
    let heard = asking(memory, node, Voice::User, Standing::Stranger, false).read_offer(question);
    learn(memory, heard, Source::User);
}

/// A model's summary or brief stands in for prompts that we never saw.
pub fn hear_stand_in(memory: &mut Memory, text: &str, node: NodeId) {
    let heard = asking(memory, node, Voice::Project, Standing::Stranger, false).read_offer(text);
    learn(memory, heard, Source::Instructions);
}

pub fn hear_instructions(memory: &mut Memory, text: &str, voice: Voice, node: NodeId) {
    let heard = asking(memory, node, voice, Standing::Stranger, true).read(text);
    learn(memory, heard, if voice == Voice::User { Source::User } else { Source::Instructions });
}

/// A document or page may ask for things as far as its standing goes. It forbids nothing.
pub fn hear_document(memory: &mut Memory, text: &str, from: prose::Provenance) {
    let heard = asking(memory, from.node, from.voice, from.standing, false).read(text);
    let source = if from.voice == Voice::Workspace { Source::Workspace } else { Source::Pointed };
    learn(memory, Heard { prohibitions: Vec::new(), ..heard }, source);
}

fn learn(memory: &mut Memory, heard: Heard, source: Source) {
    heard.requests.into_iter().for_each(|request| memory.engine.observe(Fact::Request(request)));
    for mut prohibition in heard.prohibitions {
        prohibition.quote = memory.redactor().redact(&prohibition.quote);
        memory.engine.observe(Fact::Prohibition(prohibition));
    }
    memory.engine.observe(Fact::Names(heard.prompt.node, source, heard.named));
}

fn asking(memory: &Memory, node: NodeId, voice: Voice, standing: Standing, is_standing: bool) -> Asking<'_> {
    let inspector = &memory.settings.inspector;
    Asking {
        node,
        voice,
        standing,
        is_standing,
        names: inspector.names,
        vocabulary: inspector.vocabulary,
        place: &memory.site.place,
    }
}
