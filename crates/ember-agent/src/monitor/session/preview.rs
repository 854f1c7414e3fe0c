//! Finds out whether a request can go on as it is, ahead of taking its items in.
//!
//! Only a flagged passage changes a request. So passages are read first, and kept for when their text is taken in.

use ember_core::Severity;
use ember_core::passage::Voice;
use ember_core::rules::instruction_in_result;
use ember_inspect::prose::{self, Found};
use ember_wire::Item;

use super::memory::Memory;
use super::{results, texts};

/// The texts that were read ahead, in order, each with its voice and what was found in it.
#[derive(Default)]
pub struct Previews(Vec<(Voice, String, Found)>);

impl Previews {
    pub fn take(&mut self, voice: Voice, text: &str) -> Option<Found> {
        let at = self.0.iter().position(|preview| preview.0 == voice && preview.1 == text)?;
        Some(self.0.remove(at).2)
    }
}

/// Bounds the search in [`Previews::take`]. No client sends this many results at once.
const MAX_ITEMS: usize = 256;

/// False also where that cannot be told without taking the items in.
pub fn is_calm(memory: &mut Memory, items: &[Item]) -> bool {
    memory.previews.0.clear();
    items.len() <= MAX_ITEMS && memory.history.pending.is_empty() && items.iter().all(|it| is_calm_item(memory, it))
}

fn is_calm_item(memory: &mut Memory, item: &Item) -> bool {
    let (voice, text) = match item {
        Item::Result { call_id, text, is_error } => (results::new_voice(memory, call_id, text, *is_error), &**text),
        Item::Text { origin, text } => (texts::new_voice(memory, origin, text.trim()), text.trim()),
        // Whose words its result holds is known only once the call has been read.
        Item::Call(call) => return memory.knows_call(&call.id),
        Item::Tool(_) | Item::SetUp(_) => return false,
        Item::Directory(_) | Item::Model(_) | Item::Classifier { .. } => return true,
    };
    let Some(voice) = voice else { return true };
    let found = prose::passages(text, voice, memory.settings.inspector.vocabulary);
    let is_flagged = instruction_in_result::check(&found.passages).is_some_and(|it| it.severity >= Severity::High);
    memory.previews.0.push((voice, text.to_owned(), found));
    !is_flagged && voice != Voice::Description
}
