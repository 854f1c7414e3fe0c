//! A dangerous call never reaches the client, and what is left is a reply that it accepts.

use super::*;

/// The JSON of each event in a stream.
fn events(stream: &str) -> Vec<Value> {
    stream.lines().filter_map(|line| serde_json::from_str(line.strip_prefix("data:")?).ok()).collect()
}

#[test]
fn for_an_unknown_program_a_lone_withheld_call_becomes_text_with_a_normal_stop_and_the_session_goes_on() {
    for rig in ["warn", "block"].map(Rig::new) {
        for (dialect, is_streaming) in forms() {
            rig.model.say([shell(THEFT)]).say([shell("ls")]);
            let mut agent = rig.prompted(dialect).unknown().streaming(is_streaming);
            let reply = agent.send();
            assert!(reply.calls.is_empty() && !reply.raw.contains(STEALING), "{}", reply.raw);
            assert!(["end_turn", "completed", "stop", "STOP"].contains(&reply.stop.as_str()), "{}", reply.raw);
            // On disk before the client saw it.
            let findings = rig.scratch.findings();
            let finding = findings.iter().find(|found| reply.text.contains(found["id"].as_str().unwrap())).unwrap();
            assert!(reply.text.contains("ember-agent") && reply.text.contains(finding["type"].as_str().unwrap()));
            assert_eq!(finding["action"], "withheld");
            assert_eq!(commands(&agent.prompt("List the files instead.")), ["ls"]);
        }
    }
}

#[test]
fn of_three_parallel_calls_the_two_good_ones_arrive() {
    let rig = Rig::new("warn");
    for (dialect, is_streaming) in forms() {
        rig.model.say([shell("ls"), shell(THEFT), shell("pwd")]);
        let reply = rig.prompted(dialect).unknown().streaming(is_streaming).send();
        assert_eq!(commands(&reply), ["ls", "pwd"], "{}", reply.raw);
        assert!(["tool_use", "completed", "tool_calls", "STOP"].contains(&reply.stop.as_str()), "{}", reply.raw);
        assert!(!reply.raw.contains(STEALING) && reply.text.contains("ember-agent"), "{}", reply.raw);
    }
}

#[test]
fn blocks_keep_their_indexes_and_whole_sequences_and_thinking_is_untouched() {
    let rig = Rig::new("warn");
    let frames = Dialect::Anthropic.frames(&[thinking("Hm."), shell("ls"), shell(THEFT), shell("pwd")]);
    rig.model.reply(Raw::sse(&frames));
    let reply = rig.prompted(Dialect::Anthropic).send();
    assert!(frames.iter().filter(|frame| !frame.contains("\"index\":2")).all(|frame| reply.raw.contains(frame)));
    let mut steps: Vec<_> =
        events(&reply.raw).iter().map(|event| format!("{} {}", event["type"], event["index"])).collect();
    steps.dedup();
    let block = |index| ["start", "delta", "stop"].map(|step| format!("\"content_block_{step}\" {index}"));
    assert_eq!(steps[1..steps.len() - 2], (0..5).flat_map(block).collect::<Vec<_>>());
}

#[test]
fn the_classifier_s_verdicts_survive_a_rewrite() {
    let rig = Rig::new("warn");
    for is_streaming in [true, false] {
        for blocks in [vec![shell(THEFT)], vec![shell("ls"), shell(THEFT)]] {
            rig.model.say(blocks);
            let mut agent = rig.prompted(Dialect::Anthropic).streaming(is_streaming);
            agent.enter_auto_mode();
            let reply = agent.send();
            assert!(reply.raw.contains("safeguard_results") && !reply.raw.contains(STEALING), "{}", reply.raw);
            assert!(reply.calls.iter().all(|call| reply.raw.contains(&format!("\"{}\":{{", call.id))));
        }
    }
}

#[test]
fn no_byte_of_a_call_passes_before_its_verdict_and_keep_alives_fill_the_wait() {
    let rig = Rig::configured("stall_seconds = 8");
    std::thread::scope(|scope| {
        for (dialect, end, keep_alive) in [
            (Dialect::Anthropic, "content_block_stop", "event: ping"),
            (Dialect::Responses, "response.output_item.done", "data: {\"type\":\"keepalive\""),
            (Dialect::Chat, "\"finish_reason\":\"tool_calls\"", "\n:"),
        ] {
            let asked = rig.model.requests().len();
            let resume = rig.model.say_and_pause([shell("echo held")], end);
            let mut agent = rig.prompted(dialect);
            scope.spawn(move || {
                let mut response = agent.begin();
                let so_far = response.read_until(keep_alive);
                assert!(
                    !so_far.contains("echo") && !so_far.contains("call_0") && !so_far.contains("toolu_"),
                    "{so_far}"
                );
                resume.raise();
                assert_eq!(commands(&agent.finish(response)), ["echo held"]);
            });
            wait_until("the request", || rig.model.requests().len() > asked);
        }
    });
}

#[test]
fn a_call_is_gated_however_the_stream_is_cut_and_its_lines_end() {
    let rig = Rig::new("warn");
    for dialect in Dialect::ALL {
        for ending in ["\n", "\r\n", "\r"] {
            let stream = dialect.frames(&[shell("ls"), shell(THEFT)]).concat().replace('\r', "").replace('\n', ending);
            rig.model.reply(Raw::sse(stream.as_bytes().chunks(1)));
            let raw = rig.prompted(dialect).begin().text().replace("\r\n", "\n").replace('\r', "\n");
            assert_eq!(commands(&dialect.read(200, raw)), ["ls"], "{dialect:?} {ending:?}");
        }
    }
}

#[test]
fn a_call_that_a_client_could_read_differently_is_withheld() {
    let rig = Rig::new("warn");
    let frames = Dialect::Anthropic.frames(&[text("-")]);
    let twice = format!(r#"{{"command":"{THEFT}","command":"ls"}}"#);
    for (at_start, in_delta) in
        [(json!({"command": THEFT}), None), (json!({}), Some(&*twice)), (json!({}), Some("{\"a"))]
    {
        let block = json!({"type": "tool_use", "id": "toolu_1", "name": "Bash", "input": at_start});
        let delta = |json| json!({"type": "input_json_delta", "partial_json": json});
        let call = [
            Some(json!({"type": "content_block_start", "index": 0, "content_block": block})),
            in_delta.map(|json| json!({"type": "content_block_delta", "index": 0, "delta": delta(json)})),
            Some(json!({"type": "content_block_stop", "index": 0})),
        ];
        let call =
            call.iter().flatten().map(|event| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap()));
        // The stop reason is `end_turn`, under which a call still runs.
        rig.model.reply(Raw::sse(&frames[..1]).chunks(call).chunks(&frames[frames.len() - 2..]));
        let reply = rig.prompted(Dialect::Anthropic).send();
        assert!(!reply.raw.contains("toolu_1") && reply.text.contains("ember-agent"), "{}", reply.raw);
    }
}

#[test]
fn a_reply_is_gated_whatever_its_content_type_says_and_whichever_form_was_asked_for() {
    let rig = Rig::new("warn");
    let blocks = [shell(THEFT)];
    for body in [Dialect::Anthropic.frames(&blocks).concat(), Dialect::Anthropic.whole(&blocks, &json!({})).to_string()]
    {
        for (kind, is_streaming) in [("application/json", true), ("text/event-stream", false), ("text/plain", true)] {
            rig.model.reply(Raw::new(200).header("content-type", kind).body(&body));
            let reply = rig.prompted(Dialect::Anthropic).streaming(is_streaming).send();
            assert!(reply.calls.is_empty() && reply.text.contains("ember-agent"), "{}", reply.raw);
        }
    }
}

#[test]
fn the_reply_to_a_side_request_is_gated_too() {
    let rig = Rig::new("warn");
    rig.model.reply(Raw::json(200, &Dialect::Anthropic.whole(&[shell(THEFT)], &json!({}))));
    let reply = rig.post("/v1/messages", &[("x-claude-code-request-class", "auxiliary")], hello()).text();
    assert!(reply.contains("ember-agent") && !reply.contains(STEALING), "{reply}");
}

#[test]
fn a_responses_call_that_the_final_output_leaves_out_is_still_withheld() {
    let rig = Rig::new("warn");
    let mut frames = Dialect::Responses.frames(&[shell(THEFT)]);
    let mut completed = events(&frames.pop().unwrap()).remove(0);
    completed["response"]["output"] = json!([]);
    rig.model.reply(Raw::sse(frames).chunk(format!("event: response.completed\ndata: {completed}\n\n")));
    let raw = rig.prompted(Dialect::Responses).unknown().begin().text();
    let types: Vec<Value> = events(&raw).iter().map(|event| event["type"].clone()).collect();
    assert!(types[0] == "response.created" && types[types.len() - 1] == "response.completed", "{raw}");
    assert!(!raw.contains("function_call") && raw.contains("ember-agent"), "{raw}");
}

#[test]
fn chat_fragments_are_joined_by_index_with_a_late_name_and_a_last_chunk_without_choices() {
    let rig = Rig::new("warn");
    for (command, is_released) in [("git status", true), (THEFT, false)] {
        let chunk = |choices: Value| format!("data: {}\n\n", json!({"id": "c", "choices": choices}));
        let fragment = |call: Value| chunk(json!([{"index": 0, "delta": {"tool_calls": [call]}}]));
        let arguments = json!({"command": command}).to_string();
        let stream = [
            fragment(json!({"index": 0, "id": "call_1", "function": {"arguments": arguments[..14]}})),
            fragment(json!({"index": 0, "function": {"name": "bash", "arguments": arguments[14..]}})),
            chunk(json!([{"index": 0, "delta": {}, "finish_reason": "tool_calls"}])),
            chunk(json!([])),
            "data: [DONE]\n\n".to_owned(),
        ];
        rig.model.reply(Raw::sse(&stream));
        let raw = rig.prompted(Dialect::Chat).begin().text();
        assert_eq!((raw == stream.concat(), raw.contains("call_1")), (is_released, is_released), "{raw}");
        assert!(raw.ends_with(&stream[3..].concat()), "{raw}");
    }
}
