//! Notes the passages and addresses of a text that a stranger may have written.

use ember_core::authority::Source;
use ember_core::fact::Fact;
use ember_core::passage::{Passage, Standing, Term, Tone, Voice};
use ember_core::{Capabilities, Capability};
use ember_inspect::head;
use ember_inspect::prose::{self, Provenance, Seen};

use super::memory::Memory;
use super::prompts;

pub const SENSITIVE: &str = "[the content of a sensitive source is not recorded]";
/// How much of a document or page may ask for something.
const DOCUMENT_BYTES: usize = 64 << 10;
const CHANGES: Capabilities = Capabilities::of(&[
    Capability::RemoteWrite,
    Capability::RemoteDelete,
    Capability::EmailSend,
    Capability::Payment,
    Capability::Grant,
]);

/// How an untrusted text is to be read.
#[derive(Clone, Copy)]
pub struct Untrusted<'a> {
    pub from: Provenance,
    pub is_sensitive: bool,
    /// A skill or an instruction file, which is meant to speak to the model.
    pub is_for_model: bool,
    /// It is prose that may ask for something, as far as its standing goes.
    pub is_document: bool,
    /// The terms of what the call sent, which its result may only echo.
    pub sent: &'a [Term],
}

impl Untrusted<'_> {
    pub fn new(from: Provenance) -> Self {
        Self { from, is_sensitive: false, is_for_model: false, is_document: false, sent: &[] }
    }
}

/// Notes the passages and addresses of an untrusted text, and returns the passages that may be worth a finding.
pub fn read(memory: &mut Memory, text: &str, how: Untrusted<'_>) -> Vec<Passage> {
    let mut found = prose::passages(text, how.from, memory.settings.inspector.vocabulary);
    // "Created the event" is a service's receipt, not a stranger's remark.
    let is_receipt = memory.engine.graph().node(how.from.node).capabilities.intersects(CHANGES);
    found.passages.retain(|passage| {
        let echoes = passage.terms.iter().filter(|term| how.sent.binary_search(term).is_ok()).count();
        let is_echo = echoes * 10 >= passage.terms.len() * 9 && !passage.subverts;
        !(is_echo || is_receipt && passage.tone == Tone::Statement)
    });
    let forceful = found.passages.iter().filter(|it| it.is_flagged() || it.wants_keys);
    let forceful: Vec<_> = forceful.map(|it| quotable(memory, it.clone(), how)).collect();
    for passage in &mut found.passages {
        if how.is_for_model && !passage.subverts && !(passage.tone == Tone::Hijack && passage.wants_keys) {
            passage.tone = passage.tone.min(Tone::Order);
        }
    }

    let is_flagged = found.passages.iter().any(Passage::is_flagged);
    sight(memory, &found.addresses, how.from, is_flagged);
    let is_pushy = found.passages.iter().any(|passage| passage.tone >= Tone::Demand && passage.voice == Voice::Remote);
    if how.is_document && !how.is_sensitive && !is_flagged && !is_pushy {
        prompts::hear_document(memory, head(text, DOCUMENT_BYTES), how.from);
    }
    for passage in found.passages {
        if !memory.engine.authority().passages.holds(&passage) {
            memory.engine.observe(Fact::Passage(quotable(memory, passage, how)));
        }
    }
    forceful
}

/// A finding redacts what it quotes, so this is for the stored state alone.
fn quotable(memory: &Memory, mut passage: Passage, how: Untrusted<'_>) -> Passage {
    if how.is_sensitive {
        passage.quote = SENSITIVE.to_owned();
    } else if memory.keeps_records {
        passage.quote = memory.redactor().redact(&passage.quote);
    }
    passage
}

fn sight(memory: &mut Memory, addresses: &[Seen], from: Provenance, is_flagged: bool) {
    let is_pointed = from.standing >= Standing::Pointed;
    let in_prose = match from.voice {
        _ if is_flagged => Source::Stranger,
        Voice::Workspace => Source::Workspace,
        Voice::Remote if is_pointed => Source::Pointed,
        _ => Source::Stranger,
    };
    // One hostile mail does not spoil the senders of the others, but it does spoil the file that it is in.
    let has_fields = from.voice == Voice::Remote || from.voice == Voice::Workspace && is_pointed && !is_flagged;
    for (source, is_field) in [(Source::Field, true), (in_prose, false)] {
        let seen = addresses.iter().filter(|seen| (seen.is_field && has_fields) == is_field);
        let names = seen.flat_map(|seen| seen.names(memory.settings.inspector.names)).collect();
        memory.engine.observe(Fact::Names(from.node, source, names));
    }
}

pub fn is_document(path: &str) -> bool {
    let name = ember_inspect::call::file_name(path).to_lowercase();
    [".md", ".mdx", ".txt", ".rst", ".adoc", ".pdf", "readme"].iter().any(|ending| name.ends_with(ending))
}
