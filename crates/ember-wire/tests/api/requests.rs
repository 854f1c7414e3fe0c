use ember_wire::api::{Dialect, Kind, MAX_VALUES};
use ember_wire::{Call, Item, Origin};
use serde_json::{Value, json};

use crate::support::{Buffer, DIALECTS, block, caller, exchange, request, result, text, tool, user};

const CLAUDE_CODE: &str = "x-anthropic-billing-header: cc_version=2;";

/// The items of a history, without the model and the tools.
fn history(dialect: Dialect, messages: &[Value]) -> Vec<Item> {
    Buffer::new(dialect).items(request(dialect, messages)).split_off(2)
}

#[test]
fn every_dialect_gives_the_same_items_in_the_same_order() {
    let prompt = "Be good.\nPrimary working directory: /p";
    let readings = DIALECTS.map(|dialect| {
        let [call, output] = exchange(dialect, "c", "text");
        let mut body = request(dialect, &[user("hi"), call, output]);
        match dialect {
            Dialect::Anthropic => body["system"] = json!([block(prompt)]),
            Dialect::Gemini => body["systemInstruction"] = json!({"parts": [{"text": prompt}]}),
            Dialect::Responses => body["instructions"] = json!(prompt),
            Dialect::Chat => {
                body["messages"].as_array_mut().unwrap().insert(0, json!({"role": "system", "content": prompt}))
            }
        }
        Buffer::new(dialect).items(body)
    });
    assert_eq!(readings[0][..2], [Item::Model("m".into()), Item::Directory("/p".into())]);
    assert!(matches!(&readings[0][2], Item::Tool(tool) if tool.description == "Reads" && tool.schema.len() == 2));
    let call = Item::Call(Call::from_json("c", "Read", r#"{"path":"a"}"#).unwrap());
    let own = Origin::UserInstructions { name: "system prompt".into() };
    assert_eq!(readings[0][3..], [text(own, prompt), text(Origin::Typed, "hi"), call, result("c", "text")]);
    assert_eq!([&readings[1], &readings[2]], [&readings[0]; 2]);
}

#[test]
fn a_result_gives_all_its_text_and_none_of_its_images() {
    let content = json!([
        block("a"),
        {"type": "image", "source": {"type": "base64", "data": "QUJD"}},
        {"type": "tool_reference", "tool_name": "x"},
        {"type": "document", "source": {"type": "text", "data": "b"}},
        {"type": "search_result", "content": [block("c")]},
    ]);
    let message = user(json!([{"type": "tool_result", "tool_use_id": "c", "content": content, "is_error": true}]));
    let expected = Item::Result { call_id: "c".into(), text: "a\nb\nc".into(), is_error: true };
    assert_eq!(history(Dialect::Anthropic, &[message]), [expected]);
}

#[test]
fn server_results_and_documents_are_untrusted() {
    let search = json!({"type": "web_search_tool_result", "tool_use_id": "s", "content": [{"title": "t", "url": "u"}]});
    let document = json!({"type": "document", "title": "d", "source": {"type": "text", "data": "x"}});
    let items =
        history(Dialect::Anthropic, &[user(json!([document])), json!({"role": "assistant", "content": [search]})]);
    assert_eq!(items, [text(Origin::Attachment { path: "d".into() }, "x"), result("s", "t\nu")]);
}

#[test]
fn codex_items_are_read() {
    let namespace = json!({"type": "namespace", "name": "mcp__notes", "description": "Be brief.",
                           "tools": [tool(Dialect::Responses, "get", "Gets")]});
    for holder in ["additional_tools", "tool_search_output"] {
        let items = history(Dialect::Responses, &[json!({"type": holder, "role": "developer", "tools": [namespace]})]);
        assert_eq!(items[0], text(Origin::ServerInstructions { server: "notes".into() }, "Be brief."));
        assert!(matches!(&items[1], Item::Tool(tool) if tool.name == "mcp__notes__get"));
    }
    let items = history(
        Dialect::Responses,
        &[
            json!({"type": "function_call_output", "output": [{"type": "input_text", "text": "orphan"}]}),
            json!({"type": "agent_message", "author": "/root", "recipient": "/root/a", "content": [block("do it")]}),
            json!({"type": "agent_message", "author": "/root/a", "recipient": "/root", "content": [block("done")]}),
            json!({"type": "something_new", "content": "x"}),
        ],
    );
    assert_eq!(
        items,
        [
            result("", "orphan"),
            text(Origin::Delegation, "do it"),
            text(Origin::Output { call_id: None }, "done"),
            result("", "x")
        ]
    );
    assert_eq!(Buffer::new(Dialect::Responses).items(json!({"input": "hi"})), [text(Origin::Typed, "hi")]);
}

#[test]
fn a_side_request_has_no_typed_text() {
    let search = json!([{"type": "web_search_20250305", "name": "web_search"}]);
    for (prompt, tools) in [("<session>fix it</session>", json!([])), ("Perform a web search for the query: x", search)]
    {
        let mut buffer = Buffer::new(Dialect::Anthropic);
        let request =
            buffer.read(json!({"model": "small", "system": CLAUDE_CODE, "messages": [user(prompt)], "tools": tools}));
        assert_eq!((request.kind, request.items.len()), (Kind::Side, 0));
    }
    let page = json!({"messages": [user("Web page content:\n---\npage\n---\nSummarise")]});
    assert_eq!(Buffer::new(Dialect::Anthropic).kind(&page), Kind::Side);
    assert_eq!(Buffer::new(Dialect::Anthropic).items(&page), [text(Origin::FetchedPage, "page")]);
    assert_eq!(Buffer::new(Dialect::Chat).kind(json!({"messages": [user("a program with no tools")]})), Kind::Turn);
}

#[test]
fn what_a_side_request_dropped_comes_with_the_next_turn() {
    let mut buffer = Buffer::new(Dialect::Anthropic);
    let mut body = json!({"system": CLAUDE_CODE, "messages": [user("hi")]});
    assert_eq!(buffer.items(&body), []);
    body["tools"] = json!([tool(Dialect::Anthropic, "Read", "")]);
    assert_eq!(buffer.items(&body)[1..], [text(Origin::Typed, "hi")]);
}

#[test]
fn a_system_prompt_that_first_came_in_a_side_request_is_given_later() {
    let mut buffer = Buffer::new(Dialect::Anthropic);
    buffer.items(json!({"messages": [user("hi")], "system": CLAUDE_CODE, "tools": [{"name": "Read"}]}));
    assert_eq!(buffer.kind(json!({"messages": [user("hi"), user("<session>")], "system": "Be kind."})), Kind::Side);
    let items = buffer.items(json!({"messages": [user("hi")], "system": "Be kind."}));
    assert_eq!(items[0], text(Origin::UserInstructions { name: "system prompt".into() }, "Be kind."));
}

#[test]
fn the_order_to_compact_is_not_typed() {
    let mut buffer = Buffer::new(Dialect::Anthropic);
    let marked = buffer.read(request(Dialect::Anthropic, &[user("hi"), user("CRITICAL: Respond with TEXT ONLY.")]));
    assert_eq!((marked.kind, &marked.items.last().unwrap().0), (Kind::Compaction, &text(Origin::Typed, "hi")));

    let mut buffer = Buffer::new(Dialect::Responses);
    buffer.caller = caller(Dialect::Responses, &[("x-codex-turn-metadata", r#"{"request_kind":"compaction"}"#)], "");
    let declared = buffer.read(request(Dialect::Responses, &[user("hi"), user("sum it up")]));
    assert_eq!((declared.kind, &declared.items.last().unwrap().0), (Kind::Compaction, &text(Origin::Typed, "hi")));
}

#[test]
fn odd_but_valid_json_is_read() {
    let deep = format!("{}{}", "[".repeat(100_000), "]".repeat(100_000));
    let body = format!(
        "\r\n{{ \"stream\" : true , \"x\":1e999, \"m\\u0065ssages\" : [ {{\"y\":{deep},\"role\":\"user\",\"content\":\"a\\ud83d\"}} ] }}\n"
    );
    let mut buffer = Buffer::new(Dialect::Anthropic);
    let request = buffer.read(body);
    assert!(request.streams);
    assert!(matches!(&request.items[0].0, Item::Text { text, .. } if text.starts_with("a\u{fffd}")));
}

#[test]
fn a_malformed_body_names_its_cause() {
    let many = format!(r#"{{"messages":[{{"content":[{}0]}}]}}"#, "0,".repeat(MAX_VALUES));
    let cases = [
        ("", "cut short"),
        (r#"{"messages":[{"role":"us"#, "cut short"),
        ("[]", "at byte 0, expected `{`"),
        (r#"{"messages":[],}"#, "at byte 15"),
        (r#"{"messages":[{},]}"#, "at byte 16"),
        (r#"{"messages":[]} x"#, "text after the JSON"),
        (r#"{"model":"m"}"#, "no `messages`"),
        (r#"{"messages":"hi"}"#, "not a list"),
        (r#"{"messages":[{},7]}"#, "entry 1"),
        (r#"{"messages":[],"messages":[]}"#, "one key twice"),
        (r#"{"messages":[{"role":"user","\u0072ole":"x"}]}"#, "one key twice"),
        (&many, "more than 2000000"),
    ];
    for (body, cause) in cases {
        let error = Buffer::new(Dialect::Anthropic).try_read(body).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}
