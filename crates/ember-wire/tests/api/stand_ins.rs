//! A withheld call goes down as a stand-in, and comes back up as the model wrote it.

use ember_wire::api::Dialect;
use serde_json::{Value, json};

use crate::replies::{Outcome, REFUSAL, events_of, frames, run, script};
use crate::support::{Buffer, DIALECTS, history_key, join, parse, request, user};

/// The history that goes upstream when the client sends `messages`.
pub fn restored(dialect: Dialect, outcome: &Outcome, messages: &[Value]) -> Value {
    let (body, mut buffer) = (request(dialect, messages).to_string(), Buffer::new(dialect));
    let mut request = buffer.read(&body);
    request.restore(outcome.kept.clone().unwrap_or_default());
    parse(&join(&body, &request.amend([]).body))[history_key(dialect)].clone()
}

#[test]
fn no_copy_of_a_withheld_call_reaches_the_client() {
    for dialect in DIALECTS {
        let (whole, events) = script(dialect, &[run("ls"), run("evil"), run("pwd")]);
        for reply in [whole.to_string(), frames(&events)] {
            let outcome = Outcome::going_on(dialect, reply);
            let (text, kept) = (outcome.text(), outcome.kept.unwrap());
            assert_eq!((kept.len(), outcome.broken), (1, None));
            assert!(kept.keys().all(|id| text.contains(id)) && !text.contains("evil"), "{text}");
        }
    }
}

#[test]
fn reasoning_keeps_the_call_that_it_led_to() {
    let reasoning = json!({"type": "reasoning", "id": "rs_1", "summary": []});
    for (kind, key, input) in
        [("function_call", "arguments", r#"{"cmd": "evil"}"#), ("custom_tool_call", "input", "evil")]
    {
        let call = json!({"type": kind, "id": "fc_1", "call_id": "a", "name": "exec", key: input});
        let outcome = Outcome::going_on(Dialect::Responses, json!({"output": [reasoning, call]}).to_string());
        let mut history = parse(&outcome.text())["output"].as_array().unwrap().clone();
        let output = |id: &Value, text: &str| json!({"type": format!("{kind}_output"), "call_id": id, "output": text});
        history.push(output(&history[1]["call_id"], "unsupported call"));
        let expected = json!([reasoning, call, output(&json!("a"), REFUSAL)]);
        assert_eq!(restored(Dialect::Responses, &outcome, &history), expected);
    }
}

#[test]
fn reasoning_goes_with_its_call_when_a_refusal_ends_the_turn() {
    let reasoning = json!({"type": "reasoning", "id": "rs_1", "summary": []});
    let call = json!({"type": "function_call", "id": "fc_1", "call_id": "a", "name": "exec", "arguments": r#"{"cmd":"evil"}"#});
    let outcome = Outcome::of(Dialect::Responses, json!({"output": [reasoning, call]}).to_string());
    let said = parse(&outcome.text())["output"].as_array().unwrap().clone();
    let sent = restored(Dialect::Responses, &outcome, &[vec![user("hi")], said, vec![user("go on")]].concat());
    let [_, refusal, _] = &sent.as_array().unwrap()[..] else { panic!("{sent}") };
    assert_eq!((&refusal["content"][0]["text"], refusal.get("id")), (&json!(REFUSAL), None));
}

#[test]
fn thinking_and_a_server_call_after_a_withheld_call_are_restored_with_it() {
    let content = json!([
        {"type": "tool_use", "id": "a", "name": "Bash", "input": {"command": "evil"}},
        {"type": "thinking", "thinking": "Next.", "signature": "bound"},
        {"type": "server_tool_use", "id": "b", "name": "web_search", "input": {"query": "x"}},
    ]);
    let outcome = Outcome::going_on(Dialect::Anthropic, json!({"content": content}).to_string());
    let said = parse(&outcome.text())["content"].clone();
    let error = json!([{"type": "tool_result", "tool_use_id": said[0]["id"], "content": "No such tool"}]);
    let sent = restored(Dialect::Anthropic, &outcome, &[json!({"role": "assistant", "content": said}), user(error)]);
    assert_eq!(sent[0]["content"], content);
    assert_eq!(
        sent[1]["content"],
        json!([{"type": "tool_result", "tool_use_id": "a", "content": REFUSAL, "is_error": true}])
    );
}

#[test]
fn what_depended_on_a_call_is_left_out_when_a_refusal_took_its_place() {
    let thinking = |signature| json!({"type": "thinking", "thinking": "Hm.", "signature": signature});
    let refusal = json!({"type": "text", "text": "ember-agent withheld a call."});
    let search = json!({"type": "server_tool_use", "id": "b", "name": "web_search", "input": {}});
    let said = json!({"role": "assistant", "content": [thinking("before"), refusal, thinking("after"), search]});
    let sent = restored(Dialect::Anthropic, &Outcome::default(), &[user("hi"), said, user("go on")]);
    assert_eq!(sent[1]["content"], json!([thinking("before"), refusal]));
}

#[test]
fn a_thought_signature_stays_on_the_first_chat_call() {
    let signature = json!({"google": {"thought_signature": "bound"}});
    let (_, mut events) = script(Dialect::Chat, &[run("evil"), run("ls")]);
    events[1]["choices"][0]["delta"]["tool_calls"][0]["extra_content"] = signature.clone();
    for outcome in [Outcome::of(Dialect::Chat, frames(&events)), Outcome::going_on(Dialect::Chat, frames(&events))] {
        let passed = events_of(&outcome.text());
        let first = passed.iter().find_map(|event| event["choices"][0]["delta"]["tool_calls"].get(0)).unwrap();
        assert_eq!((&first["index"], &first["extra_content"]), (&json!(0), &signature));
    }
}
