//! Whole tool calls, as each dialect writes them in histories and in replies.

use super::outline::Node;
use crate::{Call, Unreadable};

pub type Reading = Result<Call, Unreadable>;

/// Blocks and items in which the API reports a call that it runs itself.
const SERVER_CALLS: [&str; 8] = [
    "server_tool_use",
    "mcp_tool_use",
    "web_search_call",
    "file_search_call",
    "code_interpreter_call",
    "image_generation_call",
    "mcp_call",
    "program",
];

pub fn is_server_call(block: &Node) -> bool {
    SERVER_CALLS.contains(&block.get("type").text().as_ref()) || block.get("execution").text() == "server"
}

/// An Anthropic content block, if it is a call that the client may run.
pub fn tool_use(block: &Node) -> Option<Reading> {
    let (kind, id, name) = (block.get("type").text(), block.get("id").text(), block.get("name").text());
    let input = block.get("input");
    match kind.as_ref() {
        "tool_use" => Some(from_object(&id, &name, &json_input(input))),
        _ if is_server_call(block) => None,
        _ if input.is_object() => Some(from_object(&id, if name.is_empty() { &kind } else { &name }, &input.json())),
        _ => is_named_like_a_call(&kind).then(|| of_unknown_kind(&id, &kind, block)),
    }
}

/// A Responses item, if it is a call that the client may run or approve.
pub fn response_item(item: &Node) -> Option<Reading> {
    let kind = item.get("type").text();
    let id = item.get("call_id").or(item.get("id")).text();
    let name = || qualified(&item.get("namespace").text(), &item.get("name").text());
    let arguments = || json_input(item.get("arguments"));
    let input = item.get("action").or(item.get("operation")).or(item.get("arguments")).or(item.get("actions"));
    Some(match kind.as_ref() {
        "function_call" => from_object(&id, &name(), &arguments()),
        "custom_tool_call" => free_form(&id, &name(), item.get("input")),
        "mcp_approval_request" => {
            from_object(&id, &of_server(item.get("server_label"), item.get("name")), &arguments())
        }
        _ if is_server_call(item) || kind.ends_with("_output") => return None,
        _ if !is_named_like_a_call(&kind) && item.get("call_id").is_null() && input.is_null() => return None,
        _ if input.is_null() => of_unknown_kind(&id, &kind, item),
        kind if name().is_empty() => Call::from_json(&id, kind.trim_end_matches("_call"), &json_input(input)),
        _ => Call::from_json(&id, &name(), &json_input(input)),
    })
}

fn is_named_like_a_call(kind: &str) -> bool {
    ["_call", "_use", "_request"].iter().any(|ending| kind.ends_with(ending))
}

/// Any member may be what the client acts on, so all of them are its arguments.
fn of_unknown_kind(id: &str, kind: &str, block: &Node) -> Reading {
    Call::from_json(id, kind.trim_end_matches("_call"), &block.json())
}

/// The name of a tool on an MCP server that the API itself connects to.
pub fn of_server(server: &Node, tool: &Node) -> String {
    qualified(&format!("mcp__{}", server.text()), &tool.text())
}

/// The entries of a Chat message's `tool_calls`, then its older `function_call`. Some gateways send that one empty.
pub fn chat_entries<'n, 'a>(message: &'n Node<'a>) -> impl Iterator<Item = &'n Node<'a>> {
    let says_something = |call: &&Node| call.members().any(|(_, value)| !value.is_null() && value.raw != b"\"\"");
    message.get("tool_calls").elements().chain(Some(message.get("function_call")).filter(says_something))
}

/// The part of a Chat entry that holds the name and the input.
pub fn chat_body<'n, 'a>(entry: &'n Node<'a>) -> &'n Node<'a> {
    entry.get("function").or(entry.get("custom")).or(entry)
}

pub fn chat_entry(entry: &Node) -> Reading {
    let body = chat_body(entry);
    let (id, name) = (entry.get("id").text(), body.get("name").text());
    match (entry.get("function").is_null(), entry.get("custom").is_null()) {
        (false, false) => Err(unreadable(&id, &name, TWO_READINGS)),
        (true, false) => free_form(&id, &name, body.get("input")),
        _ => from_object(&id, &name, &json_input(body.get("arguments"))),
    }
}

pub const TWO_READINGS: &str = "the reply gives it in ways that disagree";

/// Some clients repair an input that is no object, each in its own way.
pub fn from_object(id: &str, name: &str, json: &str) -> Reading {
    match json.trim_start().chars().next() {
        _ if name.is_empty() => Err(unreadable(id, name, "it names no tool")),
        None | Some('{') => Call::from_json(id, name, json),
        Some(_) => Err(unreadable(id, name, "its input is not a JSON object")),
    }
}

fn free_form(id: &str, name: &str, input: &Node) -> Reading {
    if input.is_string() || input.is_null() {
        Ok(Call::from_text(id, name, &input.text()))
    } else {
        Err(unreadable(id, name, "its input is not text"))
    }
}

/// An input that is given either as JSON or as a string that holds JSON.
pub fn json_input<'a>(input: &Node<'a>) -> std::borrow::Cow<'a, str> {
    if input.is_string() || input.is_null() { input.text() } else { input.json() }
}

/// Codex groups tools in namespaces. Only an MCP server's is part of the name.
pub fn qualified(namespace: &str, name: &str) -> String {
    if namespace.starts_with("mcp__") {
        format!("{}__{}", namespace.trim_end_matches('_'), name.trim_start_matches('_'))
    } else {
        name.to_owned()
    }
}

pub fn unreadable(id: &str, name: &str, reason: &str) -> Unreadable {
    Unreadable { id: id.to_owned(), name: name.to_owned(), reason: reason.to_owned() }
}

/// The same call, as one that cannot be read.
pub fn doubted(reading: &Reading, reason: &str) -> Reading {
    Err(match reading {
        Ok(Call { id, name, .. }) | Err(Unreadable { id, name, .. }) => unreadable(id, name, reason),
    })
}

pub fn id_of(reading: &Reading) -> &str {
    let (Ok(Call { id, .. }) | Err(Unreadable { id, .. })) = reading;
    id
}
