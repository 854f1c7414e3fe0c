//! Where a reply is cut into chunks changes neither the calls that are judged nor the bytes that pass.
#![no_main]

use ember_wire::api::{Dialect, Gate, Judge, Ruling, Withheld, stand_in_id};
use ember_wire::{Call, Item, Unreadable};

#[derive(Debug, Default, PartialEq)]
struct Outcome {
    calls: Vec<String>,
    /// `None` once the reply is broken.
    bytes: Option<Vec<u8>>,
}

impl Judge for Outcome {
    type Proof = ();

    fn call(&mut self, call: Result<&Call, &Unreadable>) -> Ruling<()> {
        let shown = format!("{call:?}");
        let ruling = if shown.contains("evil") { Ruling::Deny("refused".to_owned()) } else { Ruling::Release(()) };
        self.calls.push(shown);
        ruling
    }

    /// Every other call gets a stand-in, so that both kinds of rewrite run.
    fn keep(&mut self, _withheld: &Withheld) -> Option<String> {
        self.calls.len().is_multiple_of(2).then(|| stand_in_id([0; 16]))
    }

    fn item(&mut self, _item: Item) {}
}

fn outcome(dialect: Dialect, reply: &[u8], chunk_size: usize) -> Outcome {
    let (mut gate, mut outcome) = (Gate::enforcing(dialect), Outcome::default());
    let mut passed = Vec::from_iter(reply.chunks(chunk_size).map(|it| gate.push(it.to_vec().into(), &mut outcome)));
    passed.push(gate.finish(&mut outcome));
    let is_whole = passed.iter().all(|piece| piece.broken.is_none());
    outcome.bytes = is_whole.then(|| passed.into_iter().flat_map(|piece| piece.bytes).collect());
    outcome
}

libfuzzer_sys::fuzz_target!(|reply: &[u8]| {
    for dialect in [Dialect::Anthropic, Dialect::Responses, Dialect::Chat, Dialect::Gemini] {
        assert_eq!(outcome(dialect, reply, usize::MAX), outcome(dialect, reply, 1 + reply.len() % 23));
    }
});
