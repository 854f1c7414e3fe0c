use ember_wire::Item;
use ember_wire::api::Dialect::Anthropic;
use ember_wire::api::Gate;
use serde_json::{Value, json};

use crate::replies::{Outcome, REFUSAL, assemble, events_of, frames, run, say, script};
use crate::support::{block, caller, result};

fn gate(events: &[Value]) -> Outcome {
    Outcome::of(Anthropic, frames(events))
}

#[test]
fn input_given_in_the_block_s_start_is_judged() {
    let mut events = script(Anthropic, &[run("ls")]).1;
    events[1]["content_block"]["input"] = json!({"command": "pwd"});
    assert!(gate(&events).calls[0].is_err(), "clients disagree on whether the start or the deltas count");
    events.drain(2..4);
    assert_eq!(gate(&events).text(), frames(&events));
    events[1]["content_block"]["input"] = json!({"command": "evil"});
    assert_eq!(assemble(&gate(&events).text()), (REFUSAL.into(), vec![], Some(false)));
}

#[test]
fn a_call_in_message_start_is_judged() {
    let outcome = gate(&[json!({"type": "message_start", "message": script(Anthropic, &[run("evil")]).0})]);
    assert_eq!(events_of(&outcome.text())[0]["message"]["content"], json!([block(REFUSAL)]));
}

#[test]
fn only_claude_code_gets_the_keep_alive_that_outlasts_pings() {
    for (agent, expected) in
        [("claude-cli/2.1.358", "event: content_block_delta\n"), ("opencode/1.19.5", "event: ping\n")]
    {
        let mut gate = Gate::enforcing_for(&caller(Anthropic, &[("user-agent", agent)], ""));
        Outcome::default().push(&mut gate, frames(&script(Anthropic, &[run("ls")]).1[..2]).as_bytes());
        assert!(gate.keep_alive().unwrap().starts_with(expected.as_bytes()));
    }
}

#[test]
fn interleaved_blocks_keep_their_order() {
    for (command, text, calls) in [("pwd", "hi", 2), ("evil", "refusedhi", 1)] {
        let events = script(Anthropic, &[run(command), say("hi"), run("ls")]).1;
        let mixed = [0, 1, 5, 9, 10, 2, 6, 11, 12, 7, 3, 8, 4, 13, 14].map(|at| events[at].clone());
        let (said, inputs, promised) = assemble(&gate(&mixed).text());
        assert_eq!((said.as_str(), inputs.len(), promised), (text, calls, Some(true)));
    }
}

#[test]
fn input_outside_its_block_ends_the_reply() {
    let events = script(Anthropic, &[run("ls"), run("pwd")]).1;
    assert!(gate(&[&events[..5], &events[2..3]].concat()).is_garbled(), "after its stop");
    assert!(gate(&[&events[..3], &events[1..]].concat()).is_garbled(), "a second start");
    assert!(gate(&[&events[..5], &events[1..]].concat()).is_garbled(), "the SDKs would add it to the first call");
    let mut quoted = events.clone();
    quoted[2]["index"] = json!("0");
    assert!(gate(&quoted).is_garbled());
}

#[test]
fn thinking_and_server_tools_pass_untouched_beside_a_refusal() {
    let mut events = script(Anthropic, &[say("a"), run("evil search"), say("b"), run("evil")]).1;
    events[1]["content_block"] = json!({"type": "thinking", "thinking": ""});
    events[2]["delta"] = json!({"type": "thinking_delta", "thinking": "hm"});
    events[3]["delta"] = json!({"type": "signature_delta", "signature": "c2ln"});
    events[5]["content_block"]["type"] = json!("server_tool_use");
    events[9]["content_block"] = json!({"type": "web_fetch_tool_result", "tool_use_id": "s", "content": "page"});
    let outcome = gate(&events);
    assert!(outcome.text().starts_with(&frames(&events[..13])));
    assert_eq!((outcome.calls.len(), &outcome.items[0]), (1, &result("s", "page")));
}

#[test]
fn the_classifier_s_verdicts_are_read_and_kept() {
    let verdicts = json!([{"status": {"tool_uses": {"call0": {"outcome": "flagged", "explanation": "why"}}}}]);
    let (mut whole, mut events) = script(Anthropic, &[run("evil")]);
    (whole["safeguard_results"], events[5]["delta"]["safeguard_results"]) = (verdicts.clone(), verdicts.clone());
    for outcome in [gate(&events), Outcome::of(Anthropic, whole.to_string())] {
        assert_eq!(
            outcome.items,
            [Item::Classifier { call_id: "call0".into(), flagged: true, explanation: "why".into() }]
        );
        assert!(outcome.text().contains(&format!(r#""safeguard_results":{verdicts},"stop_reason":"end_turn""#)));
    }
}
