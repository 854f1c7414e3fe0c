//! Hands each item of a request or a transcript to its reader.

use ember_inspect::prose;
use ember_wire::{Item, Origin};

use super::memory::Memory;
use super::recorder::Recorder;
use super::{Intake, calls, results, setup, texts};

pub fn see(memory: &mut Memory, recorder: &mut Recorder<'_>, items: &[Item]) -> Vec<Intake> {
    if !items.is_empty() {
        let model = items.iter().find_map(|item| if let Item::Model(model) = item { Some(&**model) } else { None });
        let cwd = items.iter().find_map(|item| if let Item::Directory(cwd) = item { Some(&**cwd) } else { None });
        recorder.start(memory, model.unwrap_or_default(), cwd.unwrap_or_default());
    }
    let last_reply = items.iter().rposition(|item| {
        matches!(item, Item::Call(_) | Item::Result { .. } | Item::Text { origin: Origin::Model, .. })
    });
    let intakes =
        items.iter().enumerate().map(|(at, item)| see_one(memory, recorder, item, Some(at) > last_reply)).collect();
    setup::register_servers(memory, recorder, items);
    intakes
}

/// Whether an item is certain not to be flagged. A description can be flagged without speaking to the model.
pub fn is_calm(item: &Item) -> bool {
    match item {
        Item::Tool(_) | Item::Text { origin: Origin::ServerInstructions { .. }, .. } => false,
        Item::Text { origin: Origin::Typed | Origin::Model, .. } => true,
        Item::Text { text, .. } => !prose::speaks_to_model(text.trim()),
        Item::Result { text, .. } => !prose::speaks_to_model(text),
        Item::Call(_) | Item::Directory(_) | Item::Model(_) | Item::Classifier { .. } | Item::SetUp(_) => true,
    }
}

fn see_one(memory: &mut Memory, recorder: &mut Recorder<'_>, item: &Item, is_latest: bool) -> Intake {
    match item {
        Item::Text { origin, text } => return texts::see(memory, recorder, origin, text.trim(), is_latest),
        Item::Result { call_id, text, is_error } => return results::see(memory, recorder, call_id, text, *is_error),
        Item::Tool(tool) => return setup::see_tool(memory, recorder, tool),
        Item::Call(call) => calls::see(memory, recorder, call),
        Item::Directory(directory) => memory.enter(directory),
        Item::Classifier { call_id, flagged, .. } => calls::see_classifier(memory, recorder, call_id, *flagged),
        Item::SetUp(part) => setup::see_part(memory, recorder, part),
        Item::Model(_) => {}
    }
    Intake::Pass
}
