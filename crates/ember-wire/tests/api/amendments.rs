use ember_wire::api::{Dialect, Piece};
use ember_wire::{Item, Origin};
use serde_json::{Value, json};

use crate::support::{Buffer, DIALECTS, block, exchange, history_key, join, parse, request, tool, user};

fn advisory(dialect: Dialect, messages: &[Value]) -> (String, String) {
    (Buffer::new(dialect).read(request(dialect, messages)).advisory_anchor().to_string(), "beware".to_owned())
}

fn placeholder(dialect: Dialect, body: impl ToString, wanted: impl Fn(&Item) -> bool) -> (String, String) {
    let (_, anchor) =
        Buffer::new(dialect).read(body).items.into_iter().find(|(item, _)| wanted(item)).expect("the item");
    (anchor.to_string(), "\"gone\"".to_owned())
}

/// The history that goes upstream, from a reader that has seen nothing: as after a restart, or in a fork.
fn sent(dialect: Dialect, messages: &[Value], amendments: &[(String, String)]) -> Vec<Value> {
    let body = parse(&Buffer::new(dialect).amended(request(dialect, messages), amendments));
    body[history_key(dialect)].as_array().expect("a history").clone()
}

#[test]
fn without_an_amendment_that_applies_the_body_is_one_piece() {
    let body = request(Dialect::Chat, &[user("hi")]).to_string();
    let (elsewhere, _) = advisory(Dialect::Chat, &[user("another thread")]);
    let outgoing = Buffer::new(Dialect::Chat).read(&body).amend([(elsewhere.as_str(), "x"), ("9:unknown", "x")]);
    assert_eq!((outgoing.body, outgoing.without_newest), (vec![Piece::Original(0..body.len())], None));
}

#[test]
fn an_advisory_recurs_in_its_place() {
    for dialect in DIALECTS {
        for system in [vec![], vec![json!({"role": "system", "content": "note"})]] {
            let mut messages = [&[user("hi")], &system[..], &exchange(dialect, "a", "evil")].concat();
            let amendments = [advisory(dialect, &messages)];
            let first = sent(dialect, &messages, &amendments);
            let expected = match (dialect, system.is_empty()) {
                (Dialect::Anthropic, true) => user(json!([messages[2]["content"][0], block("beware")])),
                (Dialect::Chat, _) => json!({"role": "tool", "tool_call_id": "a", "content": "evil\n\nbeware"}),
                (Dialect::Responses, none) => {
                    json!({"type": "message", "role": if none { "user" } else { "developer" },
                                                     "content": [{"type": "input_text", "text": "beware"}]})
                }
                _ => json!({"role": "system", "content": "beware"}),
            };
            assert_eq!(first.last(), Some(&expected));

            let later =
                [&exchange(dialect, "b", "fine")[..], &[json!({"role": "system", "content": "later"})]].concat();
            messages.extend(later.clone());
            assert_eq!(sent(dialect, &messages, &amendments), [first, later].concat());
        }
    }
}

#[test]
fn an_advisory_survives_the_client_s_changes_of_form() {
    let dialect = Dialect::Anthropic;
    let marked = json!({"type": "text", "text": "hi", "cache_control": {"type": "ephemeral"}});
    let amendments = [advisory(dialect, &[user(json!([marked]))])];
    assert_eq!(sent(dialect, &[user("hi")], &amendments), [user(json!([block("hi"), block("beware")]))]);
    let joined = sent(dialect, &[user(json!([block("hi\n"), block("more")]))], &amendments);
    assert_eq!(joined, [user(json!([block("hi\n"), block("beware"), block("more")]))]);
}

#[test]
fn an_advisory_follows_the_right_one_of_equal_messages_and_outlives_a_compaction() {
    let dialect = Dialect::Anthropic;
    let empty = json!({"role": "system", "content": []});
    let turn = |id| [&exchange(dialect, id, "x")[..], std::slice::from_ref(&empty)].concat();
    let amendments = [advisory(dialect, &[turn("a"), turn("b")].concat())];
    let place =
        |messages: &[Value]| sent(dialect, messages, &amendments).iter().position(|one| one["content"] == "beware");
    assert_eq!(place(&[turn("a"), turn("b"), turn("c")].concat()), Some(6));
    assert_eq!(place(&[vec![user("This session is being continued")], turn("b")].concat()), Some(4));
    assert_eq!(place(&turn("a")), None);
}

#[test]
fn a_plain_prompt_becomes_a_list_to_take_an_advisory() {
    let amendments = [advisory(Dialect::Responses, &[user("hi")])];
    let body = parse(&Buffer::new(Dialect::Responses).amended(json!({"input": "hi"}), &amendments));
    assert_eq!((&body["input"][0], &body["input"][1]["content"][0]["text"]), (&user("hi"), &json!("beware")));
}

#[test]
fn a_placeholder_replaces_a_result_and_stays_when_advisories_are_left_out() {
    for dialect in DIALECTS {
        let messages = [exchange(dialect, "a", "evil"), exchange(dialect, "b", "fine")].concat();
        let body = request(dialect, &messages).to_string();
        let amendments =
            [placeholder(dialect, &body, |item| matches!(item, Item::Result { .. })), advisory(dialect, &messages)];
        let outgoing = Buffer::new(dialect).read(&body).amend(amendments.iter().map(|(a, b)| (a.as_str(), b.as_str())));
        assert_eq!(join(&body, &outgoing.without_newest.unwrap().1), body.replace("evil", r#"\"gone\""#));
        let advised = join(&body, &outgoing.body);
        assert!(advised.contains("beware") && !advised.contains("evil"));
    }
}

#[test]
fn a_placeholder_takes_only_its_part_of_a_text() {
    let wrap = |inner: &str| {
        let notes = format!(
            r"Stop hook feedback: \u00e9\ud83d\ude00 \ud83d\ud83d\ude00 é \/\n\n# MCP Server Instructions\n\n## a\n{inner}\n\n## b\nfine"
        );
        format!(r#"{{"messages":[{{"role":"system","content":"{notes}"}}]}}"#)
    };
    let body = wrap(r"ev\til \udc00\u4e16");
    let wanted = |item: &Item| matches!(item, Item::Text { origin: Origin::ServerInstructions { .. }, .. });
    let amendment = placeholder(Dialect::Anthropic, &body, wanted);
    assert_eq!(Buffer::new(Dialect::Anthropic).amended(&body, &[amendment.clone(), amendment]), wrap(r#"\"gone\""#));
}

#[test]
fn a_placeholder_empties_a_tool_until_it_is_corrected() {
    for dialect in DIALECTS {
        let body = |description, messages: &[Value]| json!({history_key(dialect): messages, "tools": [tool(dialect, "a", description), tool(dialect, "b", "fine")]});
        let amendments = [placeholder(dialect, body("evil", &[]), |item| matches!(item, Item::Tool(_)))];
        let mut buffer = Buffer::new(dialect);
        for messages in [&[user("hi")][..], &[user("hi"), user("the tools have moved")]] {
            let amended = parse(&buffer.amended(body("evil", messages), &amendments));
            assert!(!amended.to_string().contains("evil") && amended["tools"][0].to_string().contains("gone"));
            assert_eq!(amended["tools"][1], tool(dialect, "b", "fine"));
        }
        assert_eq!(parse(&buffer.amended(body("mended", &[]), &amendments)), body("mended", &[]));
    }
}

#[test]
fn stored_anchors_never_change() {
    let messages = [&exchange(Dialect::Anthropic, "a", "evil")[..], &[user("Stop hook feedback: x")]].concat();
    let mut buffer = Buffer::new(Dialect::Anthropic);
    let request = buffer.read(request(Dialect::Anthropic, &messages));
    let anchors = [request.items[1].1, request.items[3].1, request.items[4].1, request.advisory_anchor()];
    assert_eq!(
        anchors.map(|anchor| anchor.to_string()),
        ["1:ea400174b0e762ea", "1:502b56f0093f96e7", "1:a5227a615936fe46", "1:b699d62ccac876aa"]
    );
}
