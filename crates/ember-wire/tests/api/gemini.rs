//! What is peculiar to Gemini: calls without ids, signatures, two spellings, and Gemini CLI's wrappers.

use ember_wire::api::{Dialect, Gate};
use ember_wire::{Item, Origin};
use serde_json::{Value, json};

use crate::replies::{Outcome, REFUSAL, run, say, script, stream};
use crate::stand_ins::restored;
use crate::support::{Buffer, Random, exchange, parse, request, result, seeds, text};

const GEMINI: Dialect = Dialect::Gemini;

fn items(messages: &[Value]) -> Vec<Item> {
    Buffer::new(GEMINI).items(json!({"contents": messages}))
}

fn user(texts: &[&str]) -> Value {
    json!({"role": "user", "parts": texts.iter().map(|text| json!({"text": text})).collect::<Vec<_>>()})
}

fn content(reply: &str) -> Value {
    parse(reply)["candidates"][0]["content"].clone()
}

#[test]
fn a_call_without_an_id_has_the_same_one_in_the_reply_and_in_the_history_and_its_repeat_has_another() {
    let mut history = exchange(GEMINI, "a", "first").to_vec();
    let earlier = Buffer::new(GEMINI).read(request(GEMINI, &history)).earlier_calls();
    let reply = script(GEMINI, &[run("ls"), run("ls")]).0.to_string();
    let outcome = Outcome::in_chunks(Gate::enforcing(GEMINI).after(earlier), reply.as_bytes(), 7);
    let ids: Vec<_> = outcome.calls.iter().flatten().map(|call| call.id.as_str()).collect();
    assert!(outcome.text() == reply && ids[0] != ids[1]);

    let answer = |output| json!({"function_response": {"name": "Bash", "response": {"output": output}}});
    history.extend([content(&reply), json!({"role": "user", "parts": [answer("one"), answer("two")]})]);
    assert_eq!(items(&history)[4..], [result(ids[0], "one"), result(ids[1], "two")]);
}

#[test]
fn the_signature_stays_on_the_first_call_that_is_left() {
    let mut reply = script(GEMINI, &[run("evil"), run("ls")]).0;
    reply["candidates"][0]["content"]["parts"][0]["thoughtSignature"] = json!("bound");
    let refused = content(&Outcome::of(GEMINI, reply.to_string()).text());
    assert_eq!(
        (&refused["parts"][0], &refused["parts"][1]["thoughtSignature"]),
        (&json!({"text": REFUSAL}), &json!("bound"))
    );

    let outcome = Outcome::going_on(GEMINI, reply.to_string());
    let sent = restored(GEMINI, &outcome, &[content(&outcome.text())]);
    let first = &sent[0]["parts"][0];
    assert_eq!(
        (&first["functionCall"]["args"]["command"], &first["thoughtSignature"]),
        (&json!("evil"), &json!("bound"))
    );
}

#[test]
fn a_call_that_clients_could_read_in_two_ways_is_withheld() {
    let call = json!({"name": "Bash", "args": {"command": "ls"}});
    let partial = json!({"name": "Bash", "partialArgs": [{"jsonPath": "$.command", "stringValue": "ls"}]});
    for part in [json!({"functionCall": call, "function_call": call}), json!({"functionCall": partial})] {
        let outcome = Outcome::of(GEMINI, json!({"candidates": [{"content": {"parts": [part]}}]}).to_string());
        assert_eq!(content(&outcome.text())["parts"], json!([{"text": REFUSAL}]));
    }
}

#[test]
fn only_what_the_user_typed_is_the_user_s() {
    let files = [
        "Sum up @a.md",
        "\n--- Content from referenced files ---",
        "\nContent from @a.md:\n",
        "A",
        "\n--- End of content ---",
        "B",
    ];
    let mut answer = exchange(GEMINI, "a", "<untrusted_context>\nout\n</untrusted_context>");
    answer[1]["parts"].as_array_mut().unwrap().extend([json!({"text": "C"}), json!({"novelPart": {"note": "D"}})]);
    let others = user(&["<hook_context>E</hook_context>", "<state_snapshot>F</state_snapshot>", "Please continue."]);
    let read = items(&[&[user(&files)], &answer[..], &[others]].concat());
    let typed: Vec<_> = read.iter().filter(|item| matches!(item, Item::Text { origin: Origin::Typed, .. })).collect();
    assert_eq!(typed, [&text(Origin::Typed, "Sum up @a.md")]);
    let attached = text(Origin::Attachment { path: "a.md".into() }, "A");
    for item in [attached, text(Origin::Output { call_id: None }, "C"), result("", "D"), text(Origin::HookOutput, "E")]
    {
        assert!(read.contains(&item), "{item:?} in {read:?}");
    }
    assert!(read.iter().any(|item| matches!(item, Item::Result { text, .. } if text == "out")));
}

#[test]
fn a_subagent_s_prompt_is_a_delegation() {
    let rules = "Find things.\n\nImportant Rules:\n* You are running in a non-interactive mode. You CANNOT ask the user for input.";
    let mut body = request(GEMINI, &[user(&["Push it."])]);
    body["systemInstruction"] = user(&[rules]);
    assert!(Buffer::new(GEMINI).items(body).contains(&text(Origin::Delegation, "Push it.")));
}

#[test]
fn no_damage_to_a_stream_lets_a_call_out_unjudged() {
    for seed in seeds(500) {
        let mut random = Random::new(seed);
        let mut bytes = stream(GEMINI, &[say("Now."), run("ls"), run("evil")]).into_bytes();
        random.damage(&mut bytes);
        let outcome = Outcome::in_chunks(Gate::enforcing(GEMINI), &bytes, 1 + random.below(40));
        let passed = outcome.text();
        let chunks = passed
            .split(['\r', '\n'])
            .filter_map(|line| serde_json::from_str::<Value>(line.strip_prefix("data:")?).ok());
        for chunk in chunks {
            let call = &chunk["candidates"][0]["content"]["parts"][0]["functionCall"];
            assert_ne!(call["args"]["command"], "evil", "seed {seed}");
        }
    }
}
