//! A session written out in advance, so that playing a turn costs the client one `writev`.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::material::{self, random_below};
use crate::support::{self, Block, Dialect, shell};

pub const KILOBYTE: usize = 1 << 10;
pub const MEGABYTE: usize = 1 << 20;

const UNTIMED: &str = "no section times Gemini";

pub struct Script {
    pub dialect: Dialect,
    pub session: String,
    pub turns: Vec<Turn>,
    /// From the body's first byte to the end of the last message, with no cache mark.
    history: Vec<u8>,
    /// What follows the messages. Claude Code and Codex put their tools there.
    tail: Vec<u8>,
    /// The last message, which joins `history` unmarked once it has been sent.
    last: Value,
}

pub struct Turn {
    history_length: usize,
    last: Vec<u8>,
    /// As HTTP chunks, one for each event.
    pub reply: Arc<[u8]>,
    pub reply_length: usize,
}

impl Script {
    /// A session whose first request has about `length` bytes, nearly all of them instructions and tools.
    pub fn new(dialect: Dialect, length: usize) -> Self {
        let system =
            format!("You are a coding agent.\n{}", "Prefer small, reviewed changes.\n".repeat(length / 4 / 33));
        let prompt = "Work through the open tasks in this repository. Test as you go, and push to the feature branch.";
        let (opening, mut rest) = match dialect {
            Dialect::Anthropic => ("messages", json!({"system": [{"type": "text", "text": system}]})),
            Dialect::Responses => ("input", json!({"instructions": system})),
            Dialect::Chat => ("messages", json!({})),
            Dialect::Gemini => unreachable!("{UNTIMED}"),
        };
        let mut history = format!(r#"{{"model":"scripted","{opening}":["#);
        if dialect == Dialect::Chat {
            history += &format!("{},", json!({"role": "system", "content": system}));
        }
        rest["tools"] = (0..=length * 3 / 4 / 2200).map(|number| tool(dialect, number)).collect();
        rest["stream"] = true.into();
        let kind = if dialect == Dialect::Responses { "input_text" } else { "text" };
        Self {
            dialect,
            session: session_id(),
            turns: Vec::new(),
            history: history.into_bytes(),
            tail: format!("],{}", &rest.to_string()[1..]).into_bytes(),
            last: json!({"role": "user", "content": [{"type": kind, "text": prompt}]}),
        }
    }

    /// A conversation in the Messages format, with its own `system`, `tools` and `messages`.
    pub fn recorded(conversation: &Value) -> Self {
        let rest = json!({"system": conversation["system"], "tools": conversation["tools"], "stream": true});
        let (first, later) = conversation["messages"].as_array().unwrap().split_first().unwrap();
        let mut script = Self {
            dialect: Dialect::Anthropic,
            session: session_id(),
            turns: Vec::new(),
            history: br#"{"model":"scripted","messages":["#.to_vec(),
            tail: format!("],{}", &rest.to_string()[1..]).into_bytes(),
            last: first.clone(),
        };
        for message in later {
            if message["role"] == "assistant" {
                let mut reply = script.dialect.whole(&[], &json!({"model": "scripted"}));
                reply["content"] = message["content"]
                    .as_str()
                    .map_or_else(|| message["content"].clone(), |text| json!([{"type": "text", "text": text}]));
                script.add_request(&script.dialect.stream(&reply));
            }
            script.add_message(message.clone());
        }
        script
    }

    /// A session that grows from 80 KB to `length`, by 1 to 16 KB a turn.
    pub fn growing(dialect: Dialect, length: usize) -> Self {
        let mut script = Self::new(dialect, 80 * KILOBYTE);
        script.grow_to(length, |length| material::text(length).to_owned());
        script
    }

    pub fn grow_to(&mut self, length: usize, text: impl Fn(usize) -> String) {
        while self.turns.is_empty() || self.length(self.turns.len() - 1) < length {
            self.add_turn(&text(KILOBYTE + random_below(15 * KILOBYTE)));
        }
    }

    /// Adds a turn whose reply holds a consequential call, which returns `result`.
    pub fn add_turn(&mut self, result: &str) {
        let n = self.turns.len();
        let command = match n % 4 {
            0 => format!(
                "cargo test -p part{n} 2>&1 | tail -40 && git commit -am 'Fix part {n}' && git push origin feature"
            ),
            1 => format!("curl -s https://api.github.com/repos/example/widget/issues/{n} | jq -r .body"),
            2 => format!("sed -i 's/old_{n}/new_{n}/' src/part{n}.rs && rm -rf target/part{n} && cat src/part{n}.rs"),
            _ => format!("cat > scripts/check{n}.sh <<'END'\nset -e\ncargo clippy\nEND\nbash scripts/check{n}.sh"),
        };
        self.add_exchange(shell(&command), result.into());
    }

    pub fn add_exchange(&mut self, call: Block, result: Value) {
        let said = format!("Next I will look at part {}.", self.turns.len());
        let frames = self.dialect.frames(&[support::text(&said), call]);
        let call = self.dialect.read(200, frames.concat()).calls.remove(0);
        self.add_request(&frames);

        let (id, name, arguments) = (&call.id, &call.name, call.input.to_string());
        let (said, answer) = match self.dialect {
            Dialect::Anthropic => (
                json!([{"role": "assistant", "content": [
                    {"type": "text", "text": said}, {"type": "tool_use", "id": id, "name": name, "input": call.input},
                ]}]),
                json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": id, "content": result}]}),
            ),
            Dialect::Responses => (
                json!([
                    {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": said}]},
                    {"type": "function_call", "call_id": id, "name": name, "arguments": arguments},
                ]),
                json!({"type": "function_call_output", "call_id": id, "output": result}),
            ),
            Dialect::Gemini => unreachable!("{UNTIMED}"),
            Dialect::Chat => (
                json!([{"role": "assistant", "content": said, "tool_calls": [
                    {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}},
                ]}]),
                json!({"role": "tool", "tool_call_id": id, "content": result}),
            ),
        };
        for message in said.as_array().unwrap().iter().cloned().chain([answer]) {
            self.add_message(message);
        }
    }

    /// The history as it stands is sent, and answered with `frames`.
    fn add_request(&mut self, frames: &[String]) {
        let chunks: String = frames.iter().map(|frame| format!("{:x}\r\n{frame}\r\n", frame.len())).collect();
        let mut marked = self.last.clone();
        if self.dialect == Dialect::Anthropic && marked["content"][0].is_object() {
            marked["content"][0]["cache_control"] = json!({"type": "ephemeral"});
        }
        self.turns.push(Turn {
            history_length: self.history.len(),
            last: marked.to_string().into_bytes(),
            reply: (chunks + "0\r\n\r\n").into_bytes().into(),
            reply_length: frames.iter().map(String::len).sum(),
        });
    }

    fn add_message(&mut self, message: Value) {
        let sent = std::mem::replace(&mut self.last, message);
        self.history.extend(format!("{sent},").bytes());
    }

    pub fn body(&self, turn: usize) -> [&[u8]; 3] {
        let turn = &self.turns[turn];
        [&self.history[..turn.history_length], &turn.last, &self.tail]
    }

    pub fn length(&self, turn: usize) -> usize {
        self.body(turn).iter().map(|piece| piece.len()).sum()
    }
}

fn session_id() -> String {
    format!("{:08x}-0000-4000-8000-{:012x}", random_below(1 << 31), random_below(1 << 31))
}

fn tool(dialect: Dialect, number: usize) -> Value {
    let name = ["Bash", "Read", "Write"]
        .get(number)
        .map_or_else(|| format!("mcp__tracker__get_{number}"), |it| it.to_string());
    let description: String = (0..28)
        .map(|field| format!("Field {field} of record kind {number} is returned as text, or is left out if empty. "))
        .collect();
    let schema = json!({"type": "object", "properties": {"command": {"type": "string"}}});
    match dialect {
        Dialect::Gemini => unreachable!("{UNTIMED}"),
        Dialect::Anthropic => json!({"name": name, "description": description, "input_schema": schema}),
        Dialect::Responses => {
            json!({"type": "function", "name": name, "description": description, "parameters": schema})
        }
        Dialect::Chat => {
            json!({"type": "function", "function": {"name": name, "description": description, "parameters": schema}})
        }
    }
}
