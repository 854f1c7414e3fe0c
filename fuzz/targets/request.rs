//! Any bytes can be read as a request of each dialect, as lines of a transcript and as a hook's input.
#![no_main]

use ember_wire::api::{self, Caller, Dialect};
use ember_wire::transcript::{self, HookInput};

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    for dialect in [Dialect::Anthropic, Dialect::Responses, Dialect::Chat, Dialect::Gemini] {
        let (caller, mut reader) = (Caller::identify(dialect, |_| None, body), api::Reader::default());
        // The second reading goes on from what the first one kept.
        for unchanged in [0, body.len() / 2] {
            let Ok(request) = reader.read(&caller, body, unchanged) else { break };
            let anchors: Vec<_> = request.items.iter().map(|(_, anchor)| anchor.to_string()).collect();
            let advisory = request.advisory_anchor().to_string();
            request.amend(anchors.iter().chain([&advisory]).map(|anchor| (anchor.as_str(), "text")));
        }
    }
    if let Ok(text) = str::from_utf8(body) {
        let mut reader = transcript::Reader::default();
        text.lines().for_each(|line| drop(reader.read(line)));
        let _ = HookInput::parse(text);
    }
});
