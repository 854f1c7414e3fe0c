//! Replies, errors and events of our own, in each dialect's shape.

use bytes::Bytes;
use serde_json::{Value, json};

use super::Dialect;
use super::outline::Node;

/// How the id of a Responses message begins that the API never wrote.
pub const OWN_MESSAGE: &str = "msg_ember";

impl Dialect {
    /// The body of a synthetic 200 whose only content is `text`. `id` (letters and digits) makes it unique.
    pub fn reply(self, id: &str, model: &str, text: &str, streams: bool) -> Bytes {
        match self {
            Self::Anthropic => anthropic_reply(id, model, text, streams),
            Self::Responses => responses_reply(id, model, text, streams),
            Self::Chat => chat_reply(id, model, text, streams),
            Self::Gemini => gemini_reply(id, model, text, streams),
        }
        .into()
    }

    /// The JSON body of an error reply with this HTTP status.
    pub fn error_body(self, status: u16, message: &str) -> Bytes {
        self.error(status, message).to_string().into()
    }

    /// The body of a 400 on which Anthropic's SDKs send the whole history instead of using a thread.
    pub fn thread_refusal(self, message: &str) -> Bytes {
        let mut error = self.error(400, message);
        error["error"]["details"] = json!({"error_code": "thread_unsupported_request"});
        error.to_string().into()
    }

    /// An event that ends a stream with a failure that the client may retry.
    pub fn error_event(self, message: &str) -> Bytes {
        let error = self.error(500, message);
        match self {
            Self::Anthropic | Self::Chat | Self::Gemini => events([error]),
            // Codex reads the error inside `response`; the SDKs raise on the one beside it.
            Self::Responses => events([json!({
                "type": "response.failed", "sequence_number": 0, "error": error["error"],
                "response": {"object": "response", "status": "failed", "output": [], "error": error["error"]},
            })]),
        }
        .into()
    }

    fn error(self, status: u16, message: &str) -> Value {
        let kind = match status {
            401 => "authentication_error",
            403 => "permission_error",
            404 => "not_found_error",
            413 => "request_too_large",
            429 => "rate_limit_error",
            ..500 => "invalid_request_error",
            _ if self == Self::Anthropic => "api_error",
            _ => "server_error",
        };
        match self {
            Self::Anthropic => json!({"type": "error", "error": {"type": kind, "message": message}}),
            Self::Gemini => json!({"error": {"code": status, "message": message, "status": google_status(status)}}),
            _ => json!({"error": {"type": kind, "code": kind, "message": message, "param": null}}),
        }
    }
}

fn anthropic_reply(id: &str, model: &str, text: &str, streams: bool) -> String {
    let usage = json!({"input_tokens": 0, "output_tokens": 0});
    let message = |content: Value, stop_reason: Option<&str>| {
        json!({
            "id": format!("msg_{id}"), "type": "message", "role": "assistant", "model": model,
            "content": content, "stop_reason": stop_reason, "stop_sequence": null, "usage": usage,
        })
    };
    if !streams {
        return message(json!([text_block(text)]), Some("end_turn")).to_string();
    }
    let ending = json!({"stop_reason": "end_turn", "stop_sequence": null});
    events([json!({"type": "message_start", "message": message(json!([]), None)})])
        + &text_block_events(0, text)
        + &events([json!({"type": "message_delta", "delta": ending, "usage": usage}), json!({"type": "message_stop"})])
}

pub fn text_block(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

pub fn text_block_events(index: u64, text: &str) -> String {
    block_events(index, text_block(""), json!({"type": "text_delta", "text": text}))
}

pub fn block_events(index: u64, start: Value, delta: Value) -> String {
    events([
        json!({"type": "content_block_start", "index": index, "content_block": start}),
        json!({"type": "content_block_delta", "index": index, "delta": delta}),
        json!({"type": "content_block_stop", "index": index}),
    ])
}

fn responses_reply(id: &str, model: &str, text: &str, streams: bool) -> String {
    let response = |status: &str, output: Value| {
        json!({
            "id": format!("resp_{id}"), "object": "response", "created_at": 0, "model": model, "status": status,
            "output": output, "error": null, "incomplete_details": null,
            "usage": {
                "input_tokens": 0, "input_tokens_details": {"cached_tokens": 0}, "total_tokens": 0,
                "output_tokens": 0, "output_tokens_details": {"reasoning_tokens": 0},
            },
        })
    };
    let completed = response("completed", json!([message_item(id, text)]));
    if !streams {
        return completed.to_string();
    }
    events([json!({"type": "response.created", "sequence_number": 0, "response": response("in_progress", json!([]))})])
        + &message_item_events(id, 0, 1, text)
        + &events([json!({"type": "response.completed", "sequence_number": 2, "response": completed})])
}

pub fn message_item(id: &str, text: &str) -> Value {
    json!({
        "type": "message", "id": format!("{OWN_MESSAGE}{id}"), "role": "assistant", "status": "completed",
        "content": [output_text(text)],
    })
}

/// The Responses item that answers `call` with a refusal.
pub fn refusing_item(call: &Node, refusal: &str) -> Option<Value> {
    let (kind, id) = (call.get("type").text(), call.get("call_id").or(call.get("id")).text());
    let output = format!("{kind}_output");
    Some(match kind.as_ref() {
        "function_call" | "custom_tool_call" => json!({"type": output, "call_id": id, "output": refusal}),
        "local_shell_call" => json!({"type": output, "id": id, "output": refusal}),
        "apply_patch_call" => json!({"type": output, "call_id": id, "status": "failed", "output": refusal}),
        "shell_call" => {
            let failure = json!({"stdout": "", "stderr": refusal, "outcome": {"type": "exit", "exit_code": 1}});
            json!({"type": output, "call_id": id, "output": [failure]})
        }
        "mcp_approval_request" => json!({"type": "mcp_approval_response", "approval_request_id": id, "approve": false}),
        _ => return None,
    })
}

fn output_text(text: &str) -> Value {
    json!({"type": "output_text", "text": text, "annotations": []})
}

/// The events share one sequence number, so that those around them need no new ones.
pub fn message_item_events(id: &str, index: u64, sequence: u64, text: &str) -> String {
    let done = message_item(id, text);
    let mut added = done.clone();
    (added["status"], added["content"]) = (json!("in_progress"), json!([]));
    let steps = [
        ("output_item.added", "item", added),
        ("content_part.added", "part", output_text("")),
        ("output_text.delta", "delta", json!(text)),
        ("output_text.done", "text", json!(text)),
        ("content_part.done", "part", output_text(text)),
        ("output_item.done", "item", done.clone()),
    ];
    events(steps.map(|(kind, key, value)| {
        let mut event = item_event(kind, index, sequence, key, &value);
        if key != "item" {
            (event["item_id"], event["content_index"]) = (done["id"].clone(), json!(0));
        }
        event
    }))
}

/// The events of a whole call, whose input is its member `key`.
pub fn call_item_events(item: &Value, key: &str, index: u64, sequence: u64) -> String {
    let stream = if key == "input" { "custom_tool_call_input" } else { "function_call_arguments" };
    let mut added = item.clone();
    added[key] = json!("");
    let steps = [
        ("output_item.added".to_owned(), "item", &added),
        (format!("{stream}.delta"), "delta", &item[key]),
        (format!("{stream}.done"), key, &item[key]),
        ("output_item.done".to_owned(), "item", item),
    ];
    events(steps.map(|(kind, key, value)| {
        let mut event = item_event(&kind, index, sequence, key, value);
        if key != "item" {
            event["item_id"] = item["id"].clone();
        }
        event
    }))
}

fn item_event(kind: &str, index: u64, sequence: u64, key: &str, value: &Value) -> Value {
    json!({"type": format!("response.{kind}"), "sequence_number": sequence, "output_index": index, key: value})
}

fn chat_reply(id: &str, model: &str, text: &str, streams: bool) -> String {
    let completion = |object: &str, key: &str, message: Value, finish_reason: Option<&str>| {
        json!({
            "id": format!("chatcmpl-{id}"), "object": object, "created": 0, "model": model,
            "choices": [{"index": 0, key: message, "finish_reason": finish_reason}],
            "usage": {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0},
        })
    };
    let message = json!({"role": "assistant", "content": text});
    if !streams {
        return completion("chat.completion", "message", message, Some("stop")).to_string();
    }
    let chunk = |delta, finish_reason| completion("chat.completion.chunk", "delta", delta, finish_reason);
    events([chunk(message, None), chunk(json!({}), Some("stop"))]) + "data: [DONE]\n\n"
}

fn gemini_reply(id: &str, model: &str, text: &str, streams: bool) -> String {
    let reply = json!({
        "responseId": id, "modelVersion": model,
        "candidates": [{"index": 0, "content": {"role": "model", "parts": [{"text": text}]}, "finishReason": "STOP"}],
    });
    if streams { events([reply]) } else { reply.to_string() }
}

fn google_status(status: u16) -> &'static str {
    match status {
        403 => "PERMISSION_DENIED",
        404 => "NOT_FOUND",
        ..500 => "INVALID_ARGUMENT",
        502 | 503 => "UNAVAILABLE",
        _ => "INTERNAL",
    }
}

fn events(events: impl IntoIterator<Item = Value>) -> String {
    let frame = |event: Value| match event["type"].as_str() {
        Some(name) => format!("event: {name}\ndata: {event}\n\n"),
        None => format!("data: {event}\n\n"),
    };
    events.into_iter().map(frame).collect()
}
