//! Gemini's `generateContent`, as Gemini CLI speaks it.

use ember_agent::demo::anthropic::{events, in_two};
use serde_json::{Value, json};

use super::{Call, Dialect, Reply, Speech, list, string};
use crate::support::turn::fresh_id;
use crate::support::{API_KEY, Block};

pub struct Gemini;

impl Speech for Gemini {
    fn whole(&self, blocks: &[Block], _request: &Value) -> Value {
        let part = |block: &Block| match block {
            Block::Text(text) => json!({"text": text}),
            Block::Thinking(text) => json!({"text": text, "thought": true}),
            Block::Call { tool, .. } => {
                let (name, input) = tool.name_and_input(Dialect::Gemini);
                json!({"functionCall": {"id": fresh_id("call"), "name": name, "args": input}})
            }
        };
        let mut parts: Vec<_> = blocks.iter().map(part).collect();
        if let Some(first_call) = parts.iter_mut().find(|part| part["functionCall"].is_object()) {
            first_call["thoughtSignature"] = "c2lnbmVk".into();
        }
        chunk(json!(parts), Some("STOP"))
    }

    fn stream(&self, whole: &Value) -> Vec<String> {
        let pieces = |part: &Value| match part["text"].as_str() {
            Some(text) => in_two(text).into_iter().map(|piece| with_text(part, piece)).collect(),
            None => vec![part.clone()],
        };
        let chunks = parts(whole).iter().flat_map(pieces).map(|part| chunk(json!([part]), None));
        chunks
            .chain([chunk(json!([{"text": ""}]), Some("STOP"))])
            .map(|chunk| format!("data: {chunk}\r\n\r\n"))
            .collect()
    }

    fn assemble(&self, stream: &str) -> Value {
        let chunks: Vec<Value> = events(stream).collect();
        let finish = chunks.iter().find_map(|chunk| chunk["candidates"][0]["finishReason"].as_str());
        chunk(chunks.iter().flat_map(parts).cloned().collect(), finish)
    }

    fn read(&self, whole: &Value) -> (Reply, Vec<Value>) {
        // The client keeps no thoughts, and joins the texts that lie side by side.
        let mut kept: Vec<Value> = Vec::new();
        for part in parts(whole).iter().filter(|part| part["thought"] != true && part["text"] != "") {
            match (kept.last_mut(), part["text"].as_str()) {
                (Some(last), Some(text)) if last["text"].is_string() => {
                    *last = with_text(last, &(string(&last["text"]) + text))
                }
                _ => kept.push(part.clone()),
            }
        }
        let call =
            |call: &Value| Call { id: string(&call["id"]), name: string(&call["name"]), input: call["args"].clone() };
        let reply = Reply {
            text: kept.iter().map(|part| string(&part["text"])).collect(),
            calls: kept.iter().filter_map(|part| part.get("functionCall")).map(call).collect(),
            stop: string(&whole["candidates"][0]["finishReason"]),
            ..Reply::default()
        };
        (reply, vec![json!({"role": "model", "parts": kept})])
    }

    fn headers(&self, session: &str) -> Vec<(&'static str, String)> {
        let client = if session.is_empty() { "" } else { "GeminiCLI/0.72.0/scripted" };
        vec![("x-goog-api-key", API_KEY.into()), ("user-agent", client.into()), ("x-session-id", session.into())]
    }

    fn request(&self, cwd: &str, tools: &[Value], history: &[Value]) -> Value {
        let context = format!("<session_context>\n- **Workspace Directories:**\n  - {cwd}\n</session_context>");
        json!({
            "contents": ([&[self.prompt(&context)], history].concat()),
            "systemInstruction": {"role": "user", "parts": [{"text": "You are Gemini CLI, an autonomous CLI agent."}]},
            "tools": [{"functionDeclarations": tools}],
        })
    }

    fn tool(&self, name: &str, description: &str, schema: Value) -> Value {
        json!({"name": name, "description": description, "parametersJsonSchema": schema})
    }

    fn prompt(&self, text: &str) -> Value {
        json!({"role": "user", "parts": [{"text": text}]})
    }

    fn results(&self, results: &[(&Call, &str)]) -> Vec<Value> {
        let part = |(call, text): &(&Call, &str)| json!({"functionResponse": {"id": call.id, "name": call.name, "response": {"output": text}}});
        vec![json!({"role": "user", "parts": results.iter().map(part).collect::<Vec<_>>()})]
    }
}

fn chunk(parts: Value, finish: Option<&str>) -> Value {
    let usage = json!({"promptTokenCount": 12, "candidatesTokenCount": 7, "totalTokenCount": 19});
    let mut candidate = json!({"index": 0, "content": {"role": "model", "parts": parts}});
    finish.inspect(|reason| candidate["finishReason"] = json!(reason));
    json!({"candidates": [candidate], "usageMetadata": usage, "modelVersion": "scripted"})
}

fn parts(chunk: &Value) -> &[Value] {
    list(&chunk["candidates"][0]["content"]["parts"])
}

fn with_text(part: &Value, text: &str) -> Value {
    let mut part = part.clone();
    part["text"] = text.into();
    part
}
