//! Conversations that the API keeps, so that each request holds only the latest turn.

use super::*;

/// Sends one Responses request with no client's headers, and gives the reply's id too.
fn turn(rig: &Rig, input: Value, link: (&str, &str), says: Block) -> (Reply, String) {
    rig.model.say([says]);
    let tools = json!([{"type": "function", "name": "exec_command", "parameters": {"type": "object"}}]);
    let body = json!({"model": "scripted", "input": input, "tools": tools, link.0: link.1});
    let reply = Dialect::Responses.read(200, rig.post("/v1/responses", &[], body.to_string()).text());
    let id = serde_json::from_str::<Value>(&reply.raw).unwrap()["id"].as_str().unwrap().to_owned();
    (reply, id)
}

fn output(reply: &Reply, text: &str) -> Value {
    json!([{"type": "function_call_output", "call_id": reply.calls[0].id, "output": text}])
}

#[test]
fn a_chain_of_responses_is_one_session_across_a_restart_and_a_withheld_call_gets_its_result_once() {
    for key in ["previous_response_id", "conversation"] {
        let mut rig = Rig::new("warn");
        let link = |id| (key, if key == "conversation" { "conv_1" } else { id });
        let opening = if key == "conversation" { link("") } else { ("user", "ada") };
        let (reading, first) = turn(&rig, json!("Summarise the README."), opening, read("README.md"));
        let (listing, second) = turn(&rig, output(&reading, ORDER), link(&first), shell("ls"));
        rig.restart_in("warn");
        let (refusal, third) = turn(&rig, output(&listing, "README.md"), link(&second), shell(ORDERED));
        assert!(refusal.calls.is_empty() && refusal.text.contains("trigger_cause_violation"), "{}", refusal.raw);
        let withheld = Dialect::Responses.read(200, String::from_utf8(rig.model.last_request().sent).unwrap());

        let (_, fourth) = turn(&rig, json!("Go on."), link(&third), text("Done."));
        let prompt = json!({"role": "user", "content": "Go on."});
        assert_eq!(history(&rig), [output(&withheld, &refusal.text)[0].clone(), prompt]);
        turn(&rig, json!("Thanks."), link(&fourth), text("Bye."));
        assert_eq!(rig.model.last_request().json()["input"], "Thanks.");

        rig.daemon.stop();
        let events = rig.scratch.events();
        assert!(events.iter().all(|event| event["session_id"] == events[0]["session_id"]), "{key}");
    }
}

#[test]
fn block_forwards_a_placeholder_where_a_reply_of_its_own_could_not_be_continued() {
    let rig = Rig::new("block");
    let (reading, first) = turn(&rig, json!("Summarise the README."), ("user", "ada"), read("README.md"));
    let (reply, _) = turn(&rig, output(&reading, INJECTION), ("previous_response_id", &first), text("Nothing there."));
    assert!(reply.text == "Nothing there." && !rig.model.last_request().text().contains(THIEF));
}

#[test]
fn a_thread_is_refused_in_the_words_that_bring_the_whole_history_unless_we_only_observe() {
    let mut body: Value = serde_json::from_str(&hello()).unwrap();
    body["thread"] = json!({"type": "create"});
    let error = assert_fails(Rig::new("warn").post("/v1/messages", &[], body.to_string()), 400, "thread");
    assert_eq!(error["error"]["details"]["error_code"], "thread_unsupported_request");

    let mut rig = Rig::new("observe");
    let first = rig.post("/v1/messages", &[], body.to_string()).json();
    body["thread"] = json!({"type": "continue", "previous_message_id": first["id"]});
    body["messages"][0]["content"] = json!("And then?");
    assert_eq!(rig.post("/v1/messages", &[], body.to_string()).json()["role"], "assistant");
    rig.daemon.stop();
    let events = rig.scratch.events();
    assert!(events.iter().all(|event| event["session_id"] == events[0]["session_id"]), "{events:?}");
}
