//! Gemini's calls and results. Its API takes each member's name in camel case or in snake case.
//!
//! A call need not have an id, and Gemini CLI gives it one of its own afterwards. So a call is known by what it says and
//! by how many came before it, which the reply and every later history agree on.

use super::calls::{self, Reading, TWO_READINGS};
use super::digest::digest;
use super::outline::Node;
use super::stand_in::is_stand_in;
use crate::Call;

/// Each message keeps a copy of those that wait. Past this many, a result counts as that of an unknown call.
const MAX_WAITING: usize = 128;

/// Gives the calls of a history their ids, and each result that of its call.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pairing {
    pub calls: u64,
    waiting: Vec<Waiting>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Waiting {
    /// The digest of the name and the id that the history gives.
    label: u64,
    id: String,
}

impl Pairing {
    pub fn call(&mut self, part: &Node) -> Option<Reading> {
        let mut reading = read_call(part, self.calls)?;
        self.calls += 1;
        if let Ok(Call { id, .. }) = &mut reading {
            let given = function_call(part).get("id").text();
            if is_stand_in(&given) {
                *id = given.into_owned();
            } else if self.waiting.len() < MAX_WAITING {
                self.waiting.push(Waiting { label: label(function_call(part)), id: id.clone() });
            }
        }
        Some(reading)
    }

    /// The id of the first call that `response` could answer, or else its own.
    pub fn answer(&mut self, response: &Node) -> String {
        let label = label(response);
        match self.waiting.iter().position(|call| call.label == label) {
            Some(at) => self.waiting.remove(at).id,
            None => response.get("id").text().into_owned(),
        }
    }

    pub fn forget_unanswered(&mut self) {
        self.waiting = Vec::new();
    }
}

fn label(function: &Node) -> u64 {
    digest(0, &[&function.get("name").text(), &function.get("id").text()])
}

/// The call in `part`, which `earlier` calls came before.
pub fn read_call(part: &Node, earlier: u64) -> Option<Reading> {
    let call = Some(function_call(part)).filter(|call| !call.is_null())?;
    let mut reading =
        calls::from_object("", &tool_name(&call.get("name").text()), &calls::json_input(call.get("args")));
    // A client may write the arguments back in another order.
    let leaves = reading.iter().flat_map(|call| &call.arguments);
    let content = leaves.fold(0, |sum, (path, value)| sum ^ digest(0, &[path, value]));
    let id = format!("call{earlier}_{:016x}", digest(content, &[&call.get("name").text()]));
    match &mut reading {
        Ok(call) => call.id = id,
        Err(unreadable) => unreadable.id = id,
    }
    let is_given_twice = !part.get("functionCall").is_null() && !part.get("function_call").is_null();
    let is_partial = ["partialArgs", "partial_args", "willContinue", "will_continue"]
        .iter()
        .any(|key| !matches!(call.get(key).raw, b"false") && !call.get(key).is_null());
    Some(match (is_given_twice, is_partial) {
        (true, _) => calls::doubted(&reading, TWO_READINGS),
        (_, true) => calls::doubted(&reading, "its input arrives in pieces"),
        _ => reading,
    })
}

pub fn function_call<'n, 'a>(part: &'n Node<'a>) -> &'n Node<'a> {
    part.get("functionCall").or(part.get("function_call"))
}

pub fn function_response<'n, 'a>(part: &'n Node<'a>) -> &'n Node<'a> {
    part.get("functionResponse").or(part.get("function_response"))
}

/// Gemini CLI writes an MCP tool as `mcp_<server>_<tool>`.
pub fn tool_name(name: &str) -> String {
    match name.strip_prefix("mcp_").and_then(|rest| rest.split_once('_')) {
        Some((server, tool)) if !server.is_empty() => format!("mcp__{server}__{tool}"),
        _ => name.to_owned(),
    }
}
