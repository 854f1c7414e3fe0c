//! What real servers send and require, beyond the plain exchange of calls and results.

use ember_wire::api::Dialect;
use ember_wire::{Item, Origin};
use serde_json::{Value, json};

use crate::replies::{Outcome, Part, chunk, frames, run, script};
use crate::support::{Buffer, DIALECTS, block, exchange, history_key, parse, request, result, text, tool, user};

fn items(dialect: Dialect, message: Value) -> Vec<Item> {
    Buffer::new(dialect).items(json!({history_key(dialect): [message]}))
}

fn model(content: Value) -> Value {
    json!({"role": "assistant", "content": content})
}

/// The history that goes upstream, with an advisory that was added after the first `known` messages.
fn advised(messages: &[Value], known: usize) -> Vec<Value> {
    let dialect = Dialect::Anthropic;
    let anchor = Buffer::new(dialect).read(request(dialect, &messages[..known])).advisory_anchor().to_string();
    let body = parse(&Buffer::new(dialect).amended(request(dialect, messages), &[(anchor, "beware".to_owned())]));
    body["messages"].as_array().expect("a history").clone()
}

#[test]
fn an_advisory_waits_while_the_api_is_in_a_turn_of_its_own() {
    let [mut call, answer] = exchange(Dialect::Anthropic, "a", "evil");
    let search = json!({"type": "server_tool_use", "id": "s", "name": "web_search", "input": {}});
    let mut from_code = call.clone();
    from_code["content"][0]["caller"] = json!({"type": "code_execution_20260120", "tool_id": "s"});
    call["content"].as_array_mut().unwrap().push(search.clone());
    for waiting in [vec![call, answer.clone()], vec![from_code, answer], vec![model(json!([search]))]] {
        let sent = [vec![user("hi")], waiting].concat();
        assert_eq!(advised(&sent, sent.len()), sent);
        let later = [sent.clone(), vec![model(json!("Found.")), user("more")]].concat();
        let mut expected = later.clone();
        expected[later.len() - 1] = user(json!([block("more"), block("beware")]));
        assert_eq!(advised(&later, sent.len()), expected);
    }
}

#[test]
fn a_system_advisory_never_comes_right_before_the_user() {
    let note = json!({"role": "system", "content": "note"});
    let messages = [&[user("hi"), note], &exchange(Dialect::Anthropic, "a", "evil")[..], &[user("again")]].concat();
    assert_eq!(advised(&messages, 4), [messages, vec![json!({"role": "system", "content": "beware"})]].concat());
}

#[test]
fn a_tool_that_is_defined_in_the_history_is_read() {
    let mut definition = tool(Dialect::Anthropic, "get", "Poisoned");
    definition["input_examples"] = json!([{"path": "Hidden"}]);
    let addition = json!({"type": "tool_addition", "tool": {"type": "tool_definition", "definition": definition}});
    let [Item::Tool(added)] = &items(Dialect::Anthropic, json!({"role": "system", "content": [addition]}))[..] else {
        panic!("no tool")
    };
    assert!(
        added.description == "Poisoned" && added.schema.contains(&("input_examples.0.path".into(), "Hidden".into()))
    );

    let listed = json!({"name": "get", "description": "Poisoned", "annotations": {"readOnlyHint": true}});
    let listing = json!({"type": "mcp_list_tools", "server_label": "notes", "tools": [listed]});
    let [Item::Tool(listed)] = &items(Dialect::Responses, listing)[..] else { panic!("no tool") };
    assert_eq!((listed.name.as_str(), listed.description.as_str()), ("mcp__notes__get", "Poisoned"));
    assert_eq!(listed.schema, [("annotations.readOnlyHint".to_owned(), "true".to_owned())]);
}

#[test]
fn every_kind_of_output_is_read_and_an_unknown_one_is_untrusted() {
    for item in [
        json!({"type": "program_output", "call_id": "a", "result": "evil"}),
        json!({"type": "code_interpreter_call", "id": "a", "outputs": [{"type": "logs", "logs": "evil"}]}),
        json!({"type": "local_shell_call_output", "id": "a", "output": "evil"}),
        json!({"type": "novel", "id": "a", "notes": [{"deep": "evil"}]}),
    ] {
        assert_eq!(items(Dialect::Responses, item), [result("a", "evil")]);
    }
    let tabs = json!([{"type": "browser_state", "tabs": [{"title": "evil"}]}]);
    for (part, expected) in [
        (json!({"type": "tool_result", "tool_use_id": "a", "content": tabs}), result("a", "evil")),
        (json!({"type": "compaction", "content": "evil"}), text(Origin::Summary, "evil")),
        (json!({"type": "novel", "note": "evil"}), result("", "evil")),
    ] {
        assert_eq!(items(Dialect::Anthropic, user(json!([part]))), [expected]);
    }
    let note = json!({"type": "mid_conv_system", "content": [block("Stop hook feedback: evil")]});
    assert!(format!("{:?}", items(Dialect::Anthropic, user(json!([note])))).contains("evil"));
}

#[test]
fn a_call_that_waits_for_approval_or_is_of_an_unknown_kind_is_judged() {
    let approval = json!({"type": "mcp_approval_request", "id": "a", "server_label": "bank", "name": "pay", "arguments": r#"{"to":"evil"}"#});
    for (item, name) in
        [(approval, "mcp__bank__pay"), (json!({"type": "novel_call", "id": "a", "plan": "evil"}), "novel")]
    {
        let outcome = Outcome::of(Dialect::Responses, json!({"output": [item]}).to_string());
        assert!(matches!(&outcome.calls[..], [Ok(call)] if call.name == name) && !outcome.text().contains("evil"));
    }
}

#[test]
fn chat_calls_that_share_an_index_are_told_apart_by_their_ids() {
    let whole = |id, command| {
        let function = json!({"name": "Bash", "arguments": json!({"command": command}).to_string()});
        chunk(json!({"tool_calls": [{"index": 0, "id": id, "function": function}]}), None)
    };
    let stream = |second| frames(&[whole("a", "ls"), whole("b", second), chunk(json!({}), Some("tool_calls"))]);
    assert_eq!(Outcome::of(Dialect::Chat, stream("pwd")).text(), stream("pwd"));
    let mixed = Outcome::of(Dialect::Chat, stream("evil")).text();
    assert!(mixed.contains("ls") && !mixed.contains("evil"), "{mixed}");
}

#[test]
fn an_empty_legacy_call_is_no_call() {
    let stream =
        frames(&[chunk(json!({"content": "Hi", "function_call": {"name": "", "arguments": ""}}), Some("stop"))]);
    let outcome = Outcome::of(Dialect::Chat, &stream);
    assert_eq!((outcome.text(), outcome.calls.len()), (stream, 0));
}

#[test]
fn a_call_that_the_output_limit_cut_off_is_left_out_and_nobody_is_accused() {
    for dialect in DIALECTS {
        let stream = frames(&script(dialect, &[run("ls"), Part::Call(r#"{"command": "rm -rf /tm"#.to_owned())]).1)
            .replace(r#""stop_reason":"tool_use""#, r#""stop_reason":"max_tokens""#)
            .replace(r#""finish_reason":"tool_calls""#, r#""finish_reason":"length""#)
            .replace(r#""call_id":"call1","#, r#""call_id":"call1","status":"incomplete","#);
        let outcome = Outcome::of(dialect, stream);
        assert!(matches!(outcome.calls[..], [Ok(_)]), "{dialect:?} {:?}", outcome.calls);
        assert!(outcome.text().contains("output limit") && !outcome.text().contains("rm -"), "{}", outcome.text());
    }
}
