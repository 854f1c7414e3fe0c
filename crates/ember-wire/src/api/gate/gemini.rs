//! Replies of the Gemini API. A call comes whole in one chunk, so it is judged and replaced where it stands.

use serde_json::json;

use super::bench::{Bench, Denial, Fragments};
use super::{Broken, Protocol};
use crate::api::calls::{self, Reading};
use crate::api::gemini::{function_call, read_call};
use crate::api::message::server_result;
use crate::api::outline::Node;
use crate::api::splice::with_members;
use crate::api::stand_in::{STAND_IN_TOOL, Withheld};

/// It must be on the first of a message's calls.
const SIGNATURE: &str = "thoughtSignature";

#[derive(Default)]
pub struct Gemini {
    text: Fragments,
    /// The client has had some text.
    has_text: bool,
    /// That of a call which is gone, for the next call.
    signature: Option<String>,
}

impl Protocol for Gemini {
    fn whole(&mut self, reply: &Node, bench: &mut Bench) -> Result<(), Broken> {
        self.event(reply, bench)?;
        self.done(bench);
        Ok(())
    }

    fn event(&mut self, chunk: &Node, bench: &mut Bench) -> Result<Option<usize>, Broken> {
        for candidate in chunk.get("candidates").elements() {
            for part in candidate.get("content").get("parts").elements() {
                self.part(part, bench)?;
            }
            if !candidate.get("finishReason").is_null() {
                self.done(bench);
            }
        }
        Ok(None)
    }

    fn done(&mut self, bench: &mut Bench) {
        bench.model_text(&self.text.take());
    }

    fn is_in_call(&self) -> bool {
        false
    }

    fn rewrite(&mut self, _number: usize, _frame: &[u8]) -> Option<Vec<u8>> {
        None
    }
}

impl Gemini {
    fn part(&mut self, part: &Node, bench: &mut Bench) -> Result<(), Broken> {
        if !part.get("thought").is_true() {
            self.text.push(part.get("text"));
            self.has_text |= !part.get("text").text().is_empty();
        }
        server_result(part).into_iter().for_each(|item| bench.judge.see(item));
        let Some(call) = read_call(part, bench.calls_in_history()) else { return Ok(()) };
        bench.begin_call()?;
        self.done(bench);
        let replacement = match bench.verdict(&call, || Some(written(part, &call))) {
            None if self.signature.is_none() => return Ok(()),
            None => self.delivered(part, Vec::new()),
            Some(Denial::Text(refusal)) => {
                let own = Some(part.get(SIGNATURE)).filter(|signature| !signature.is_null());
                self.signature = self.signature.take().or(own.map(|signature| signature.json().into_owned()));
                self.text_part(&refusal)
            }
            Some(Denial::StandIn { id, input }) => {
                let stand_in = format!(r#"{{"id":"{id}","name":"{STAND_IN_TOOL}","args":{input}}}"#);
                let notice = self.text_part(&bench.take_notice().unwrap_or_default());
                format!(
                    "{notice},{}",
                    self.delivered(part, vec![("functionCall", Some(stand_in)), ("function_call", None)])
                )
            }
        };
        bench.edits.replace(part.span(), replacement);
        Ok(())
    }

    fn delivered(&mut self, part: &Node, mut changes: Vec<(&str, Option<String>)>) -> String {
        let inherited = self.signature.take().filter(|_| part.get(SIGNATURE).is_null());
        changes.extend(inherited.map(|signature| (SIGNATURE, Some(signature))));
        with_members(part, &changes)
    }

    /// Clients join text parts with nothing between them.
    fn text_part(&mut self, text: &str) -> String {
        let gap = if std::mem::replace(&mut self.has_text, true) { "\n\n" } else { "" };
        json!({"text": format!("{gap}{text}")}).to_string()
    }
}

fn written(part: &Node, reading: &Reading) -> Withheld {
    let call = function_call(part);
    let given = call.get("id").text();
    let id = if given.is_empty() { calls::id_of(reading) } else { &given };
    Withheld::new(id, &call.get("name").text(), &calls::json_input(call.get("args")))
}
