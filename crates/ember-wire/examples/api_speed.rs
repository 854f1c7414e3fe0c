//! Times the request reader and the gate on their own: `cargo run --release -p ember-wire --example api_speed`.
//!
//! Each figure is the least of several runs. Comparing the prefix is the proxy's work, and is not counted.

use std::error::Error;
use std::hint::black_box;
use std::io::{self, Write};
use std::time::{Duration, Instant};

use bytes::Bytes;
use ember_wire::api::{Caller, Dialect, Gate, Judge, Reader, Ruling};
use ember_wire::{Call, Item, Unreadable};
use serde_json::json;

const SOURCE: &str = include_str!("../src/api/outline.rs");

struct Lenient;

impl Judge for Lenient {
    type Proof = ();

    fn call(&mut self, _: Result<&Call, &Unreadable>) -> Ruling<()> {
        Ruling::Release(())
    }

    fn item(&mut self, _: Item) {}
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut out = io::stdout();
    let caller = Caller::identify(Dialect::Anthropic, |name| (name == "x-session-id").then_some("s"), b"");
    let cold = |body: &str| least(|| drop(black_box(Reader::default().read(&caller, body.as_bytes(), 0))));

    for turns in [10, 250, 5000] {
        let bodies = [turns, turns + 1].map(session);
        let unchanged = bodies[0].bytes().zip(bodies[1].bytes()).take_while(|(old, new)| old == new).count();
        let mut reader = Reader::default();
        let advisory = reader.read(&caller, session(turns / 2).as_bytes(), 0)?.advisory_anchor().to_string();
        reader.read(&caller, bodies[0].as_bytes(), 0)?;
        let mut best = Duration::MAX;
        for _ in 0..50 {
            let start = Instant::now();
            black_box(reader.read(&caller, bodies[1].as_bytes(), unchanged)?.amend([(advisory.as_str(), "beware")]));
            best = best.min(start.elapsed());
            reader.read(&caller, bodies[0].as_bytes(), unchanged)?;
        }
        let (size, held, cold) = (bodies[1].len() >> 10, reader.held_bytes() >> 10, cold(&bodies[1]));
        writeln!(out, "turn {turns}, {size} KB: {best:.1?} with an advisory, {cold:.1?} cold, {held} KB held")?;
    }

    let image = json!({"type": "image", "source": {"type": "base64", "data": "QUJD".repeat(750_000)}});
    let images = json!({"messages": [{"role": "user", "content": vec![image; 10]}]}).to_string();
    writeln!(out, "30 MB of images, cold: {:.1?}", cold(&images))?;

    for (size, delta) in [(200, 20), (5 << 20, 400)] {
        let reply = reply(size, delta);
        let time = least(|| {
            let mut gate = Gate::enforcing(Dialect::Anthropic);
            let passed: usize =
                reply.chunks(16 << 10).map(|chunk| gate.push(reply.slice_ref(chunk), &mut Lenient).bytes.len()).sum();
            assert_eq!(passed, reply.len());
        });
        writeln!(out, "gate, a call of {size} bytes in deltas of {delta}: {time:.1?}")?;
    }
    Ok(())
}

fn least(mut work: impl FnMut()) -> Duration {
    let time = |_| {
        let start = Instant::now();
        work();
        start.elapsed()
    };
    (0..10).map(time).min().unwrap_or_default()
}

fn source(size: usize) -> String {
    SOURCE.chars().cycle().take(size).collect()
}

/// Each turn reads 8 KB of source. The last one carries the cache marker, and the tools follow the history.
fn session(turns: usize) -> String {
    let content = source(8000);
    let mut messages = vec![json!({"role": "user", "content": "Review this"})];
    for turn in 1..=turns {
        let id = format!("toolu_{turn}");
        let call = json!({"type": "tool_use", "id": id, "name": "Read", "input": {"file_path": "src/lib.rs"}});
        let mut result = json!({"type": "tool_result", "tool_use_id": id, "content": content});
        if turn == turns {
            result["cache_control"] = json!({"type": "ephemeral"});
        }
        messages
            .extend([json!({"role": "assistant", "content": [call]}), json!({"role": "user", "content": [result]})]);
    }
    let tools: Vec<_> =
        (0..12).map(|number| json!({"name": format!("t{number}"), "description": source(2500)})).collect();
    json!({"model": "m", "messages": messages, "system": source(8000), "tools": tools}).to_string()
}

fn reply(size: usize, delta: usize) -> Bytes {
    let input: Vec<char> = json!({"content": source(size)}).to_string().chars().collect();
    let call = json!({"type": "tool_use", "id": "c", "name": "Write", "input": {}});
    let deltas = input.chunks(delta).map(|piece| {
        let delta = json!({"type": "input_json_delta", "partial_json": String::from_iter(piece)});
        json!({"type": "content_block_delta", "index": 0, "delta": delta})
    });
    let start = json!({"type": "content_block_start", "index": 0, "content_block": call});
    let events = [start].into_iter().chain(deltas).chain([json!({"type": "content_block_stop", "index": 0})]);
    events.map(|event| format!("data: {event}\n\n")).collect::<String>().into()
}
