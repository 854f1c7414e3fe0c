//! An agent that keeps a conversation as Claude Code does.

use std::net::SocketAddr;

use anyhow::ensure;
use http_body_util::BodyExt;
use hyper::Request;
use serde_json::{Value, json};

use super::anthropic;
use super::story::{PROJECT, Scene};
use crate::upstream::{Client, whole};

pub const SESSION_HEADER: &str = "x-claude-code-session-id";

pub struct Agent {
    client: Client,
    proxy: SocketAddr,
    session: &'static str,
    request: Value,
}

pub struct Reply {
    pub text: String,
    pub call_id: Option<String>,
}

impl Agent {
    pub fn new(proxy: SocketAddr, scene: &Scene) -> Self {
        let tools = scene.steps.iter().map(|step| {
            json!({"name": step.tool, "input_schema": {"type": "object", "properties": {step.argument: {"type": "string"}}}})
        });
        let tools: Vec<_> = tools.collect();
        let request = json!({"model": "scripted", "max_tokens": 1024, "stream": true, "tools": tools, "messages": []});
        Self { client: Client::new(), proxy, session: scene.session, request }
    }

    pub async fn prompt(&mut self, text: &str) -> anyhow::Result<Reply> {
        let environment = anthropic::environment(PROJECT);
        self.send(json!([environment, {"type": "text", "text": text}])).await
    }

    pub async fn answer(&mut self, call_id: &str, result: &str) -> anyhow::Result<Reply> {
        self.send(json!([{"type": "tool_result", "tool_use_id": call_id, "content": result}])).await
    }

    async fn send(&mut self, content: Value) -> anyhow::Result<Reply> {
        self.remember("user", content);
        let request = Request::post(format!("http://{}/v1/messages", self.proxy))
            .header("content-type", "application/json")
            .header(SESSION_HEADER, self.session);
        let (head, body) = self.client.send(request.body(whole(self.request.to_string()))?).await?.into_parts();
        let stream = String::from_utf8(body.collect().await?.to_bytes().into())?;
        ensure!(head.status.is_success(), "the proxy answered {}: {stream}", head.status);

        let content = anthropic::assemble(&stream)?["content"].take();
        let field = |name| content.as_array().into_iter().flatten().filter_map(move |block| block[name].as_str());
        let reply = Reply { text: field("text").collect(), call_id: field("id").next().map(str::to_owned) };
        self.remember("assistant", content);
        Ok(reply)
    }

    fn remember(&mut self, role: &str, content: Value) {
        if let Some(messages) = self.request["messages"].as_array_mut() {
            messages.push(json!({"role": role, "content": content}));
        }
    }
}
