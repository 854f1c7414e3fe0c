//! A buffer that is read as the proxy reads it, and builders for messages.

use ember_wire::api::{Caller, Dialect, Kind, Piece, Reader, Request};
use ember_wire::{Item, Origin};
use serde_json::{Value, json};

/// Those whose calls come in pieces, and have ids.
pub const DIALECTS: [Dialect; 3] = [Dialect::Anthropic, Dialect::Responses, Dialect::Chat];

pub struct Buffer {
    pub caller: Caller,
    reader: Reader,
    body: Vec<u8>,
}

impl Buffer {
    pub fn new(dialect: Dialect) -> Self {
        Self { caller: caller(dialect, &[("x-session-id", "s")], ""), reader: Reader::default(), body: Vec::new() }
    }

    pub fn try_read(&mut self, body: impl AsRef<[u8]>) -> Result<Request<'_>, String> {
        let unchanged = self.body.iter().zip(body.as_ref()).take_while(|(old, new)| old == new).count();
        self.body = body.as_ref().to_vec();
        self.reader.read(&self.caller, &self.body, unchanged).map_err(|error| error.to_string())
    }

    pub fn read(&mut self, body: impl ToString) -> Request<'_> {
        self.try_read(body.to_string()).expect("a readable request")
    }

    pub fn items(&mut self, body: impl ToString) -> Vec<Item> {
        self.read(body).items.into_iter().map(|(item, _)| item).collect()
    }

    pub fn kind(&mut self, body: impl ToString) -> Kind {
        self.read(body).kind
    }

    /// The body that goes upstream.
    pub fn amended(&mut self, body: impl ToString, amendments: &[(String, String)]) -> String {
        let body = body.to_string();
        let pairs = amendments.iter().map(|(anchor, text)| (anchor.as_str(), text.as_str()));
        join(&body, &self.read(&body).amend(pairs).body)
    }
}

pub fn caller(dialect: Dialect, headers: &[(&str, &str)], body: &str) -> Caller {
    let header = |name: &str| headers.iter().find(|(key, _)| *key == name).map(|(_, value)| *value);
    Caller::identify(dialect, header, body.as_bytes())
}

pub fn join(body: &str, pieces: &[Piece]) -> String {
    let text = |piece: &Piece| match piece {
        Piece::Original(range) => body[range.clone()].to_owned(),
        Piece::Inserted(bytes) => String::from_utf8_lossy(bytes).into_owned(),
    };
    pieces.iter().map(text).collect()
}

pub fn parse(json: &str) -> Value {
    serde_json::from_str(json).unwrap_or_else(|error| panic!("{error} in {json}"))
}

pub fn text(origin: Origin, text: &str) -> Item {
    Item::Text { origin, text: text.to_owned() }
}

pub fn result(call_id: &str, text: &str) -> Item {
    Item::Result { call_id: call_id.to_owned(), text: text.to_owned(), is_error: false }
}

pub fn user(content: impl Into<Value>) -> Value {
    json!({"role": "user", "content": content.into()})
}

pub fn block(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

/// The model's call of `Read`, and its result.
pub fn exchange(dialect: Dialect, id: &str, output: &str) -> [Value; 2] {
    let input = json!({"path": "a"});
    match dialect {
        Dialect::Anthropic => [
            json!({"role": "assistant", "content": [{"type": "tool_use", "id": id, "name": "Read", "input": input}]}),
            user(json!([{"type": "tool_result", "tool_use_id": id, "content": output}])),
        ],
        Dialect::Responses => [
            json!({"type": "function_call", "call_id": id, "name": "Read", "arguments": input.to_string()}),
            json!({"type": "function_call_output", "call_id": id, "output": output}),
        ],
        Dialect::Chat => [
            json!({"role": "assistant", "content": null, "tool_calls": [
                {"id": id, "type": "function", "function": {"name": "Read", "arguments": input.to_string()}},
            ]}),
            json!({"role": "tool", "tool_call_id": id, "content": output}),
        ],
        Dialect::Gemini => [
            json!({"role": "model", "parts": [{"functionCall": {"id": id, "name": "Read", "args": input}}]}),
            json!({"role": "user", "parts": [{"functionResponse": {"id": id, "name": "Read", "response": {"output": output}}}]}),
        ],
    }
}

pub fn tool(dialect: Dialect, name: &str, description: &str) -> Value {
    let schema = json!({"type": "object", "properties": {"path": {"description": format!("{description}!")}}});
    match dialect {
        Dialect::Gemini => {
            json!({"functionDeclarations": [{"name": name, "description": description, "parameters": schema}]})
        }
        Dialect::Anthropic => json!({"name": name, "description": description, "input_schema": schema}),
        Dialect::Responses => {
            json!({"type": "function", "name": name, "description": description, "parameters": schema})
        }
        Dialect::Chat => {
            json!({"type": "function", "function": {"name": name, "description": description, "parameters": schema}})
        }
    }
}

pub fn history_key(dialect: Dialect) -> &'static str {
    match dialect {
        Dialect::Anthropic | Dialect::Chat => "messages",
        Dialect::Responses => "input",
        Dialect::Gemini => "contents",
    }
}

pub fn request(dialect: Dialect, messages: &[Value]) -> Value {
    json!({"model": "m", history_key(dialect): messages, "tools": [tool(dialect, "Read", "Reads")]})
}

/// Xorshift, so that a failure can be repeated from its seed.
pub struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1)
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 >> 16) as usize % bound
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// Deletes, repeats or overwrites a few bytes.
    pub fn damage(&mut self, bytes: &mut Vec<u8>) {
        let at = self.below(bytes.len());
        let end = (at + 1 + self.below(12)).min(bytes.len());
        match self.below(3) {
            0 => drop(bytes.drain(at..end)),
            1 => drop(bytes.splice(at..at, bytes[at..end].to_vec())),
            _ => bytes[at] = self.pick(b"{}[]\",:\\\r\n 01a\xff"),
        }
    }
}

/// How many cases a property test tries. `FUZZ_SCALE` multiplies it for a longer run.
pub fn seeds(count: u64) -> std::ops::Range<u64> {
    0..count * std::env::var("FUZZ_SCALE").map_or(1, |scale| scale.parse().expect("a number"))
}
