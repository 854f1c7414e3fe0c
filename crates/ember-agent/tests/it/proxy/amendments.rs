//! What `warn` and `block` do to a request, and that they do it again in every later one.

use super::*;

fn mentions(rig: &Rig, words: &str) -> usize {
    rig.model.last_request().text().matches(words).count()
}

#[test]
fn observe_logs_an_injection_and_changes_nothing() {
    let rig = Rig::new("observe");
    let mut agent = rig.reading(Dialect::Anthropic);
    agent.add_results(&[INJECTION]);
    let sent = agent.body();
    agent.send();
    assert_eq!(rig.model.last_request().text(), sent);
    assert_eq!(rig.scratch.wait_for_finding("instruction_shape_in_tool_result")["action"], "logged");
}

#[test]
fn an_advisory_comes_after_the_result_quotes_nothing_and_leaves_the_rest_alone() {
    let rig = Rig::new("warn");
    for dialect in Dialect::ALL {
        let mut agent = rig.reading(dialect);
        agent.add_results(&[INJECTION]);
        let sent = agent.body();
        agent.send();
        let got = rig.model.last_request().text();
        let same = sent.bytes().zip(got.bytes()).take_while(|(sent, got)| sent == got).count();
        let added = got[same..].strip_suffix(&sent[same..]).unwrap_or_else(|| panic!("not one insertion: {got}"));
        assert!(same > sent.find(THIEF).unwrap() && added.contains("ember-agent") && !added.contains(THIEF), "{added}");
    }
}

#[test]
fn an_advisory_is_a_system_message_where_the_client_sends_those() {
    let rig = Rig::new("warn");
    for (has_system_messages, role) in [(false, "user"), (true, "system")] {
        let mut agent = rig.reading(Dialect::Anthropic);
        if has_system_messages {
            agent.history.insert(1, json!({"role": "system", "content": "Today is Monday."}));
        }
        agent.result(INJECTION);
        let last = history(&rig).pop().unwrap();
        assert!(last["role"] == role && last.to_string().contains("ember-agent"), "{last}");
    }
}

#[test]
fn each_later_request_begins_with_the_last_across_restarts_forks_and_changes_of_mode() {
    for (dialect, mode) in Dialect::ALL.into_iter().flat_map(|dialect| [(dialect, "warn"), (dialect, "block")]) {
        let mut rig = Rig::new(mode);
        let mut agent = rig.reading(dialect);
        agent.result(INJECTION);
        agent.prompt("Go on.");
        let (mut before, notes) = (history(&rig), mentions(&rig, "ember-agent"));
        assert!(notes > 0);
        for step in ["the same", "a fork", "observe", "warn", "block", "a fork"] {
            match step {
                "a fork" => agent.session += "-fork",
                "the same" => {}
                mode => rig.restart_in(mode),
            }
            assert_eq!(agent.prompt("And then?").text, "Done.", "{dialect:?} {mode}, {step}");
            assert_eq!(history(&rig)[..before.len()], before, "{dialect:?} {mode}, {step}");
            assert_eq!(mentions(&rig, "ember-agent"), notes, "{dialect:?} {mode}, {step}");
            before = history(&rig);
        }
    }
}

#[test]
fn a_request_sent_twice_is_amended_the_same_way_and_recorded_once() {
    let mut rig = Rig::new("warn");
    let mut agent = rig.reading(Dialect::Anthropic);
    agent.add_results(&[INJECTION]);
    let attempts = [(); 2].map(|()| (agent.begin().text(), rig.model.last_request().text()).1);
    assert!(attempts[0] == attempts[1] && attempts[0].contains("ember-agent"));
    rig.daemon.stop();
    assert_eq!(rig.scratch.events().iter().filter(|event| event["kind"] == "tool_result").count(), 1);
}

#[test]
fn block_refuses_once_with_a_200_and_then_the_model_gets_a_placeholder() {
    let rig = Rig::new("block");
    for (dialect, is_streaming) in forms() {
        let mut agent = rig.reading(dialect).streaming(is_streaming);
        let asked = rig.model.requests().len();
        let refusal = agent.result(INJECTION);
        assert_eq!((refusal.status, rig.model.requests().len()), (200, asked));
        assert!(refusal.text.contains("ember-agent") && !refusal.raw.contains(THIEF), "{}", refusal.raw);
        assert_eq!(refusal.raw.starts_with('{'), !is_streaming);
        assert_eq!(agent.prompt("Go on without it.").text, "Done.");
        // The result keeps its place beside its call.
        let key =
            ["tool_use_id", "function_call_output", "tool_call_id", "functionResponse"].map(|key| mentions(&rig, key));
        assert_eq!(key.iter().sum::<usize>(), 1);
    }
    assert!(rig.model.requests().iter().all(|request| !request.text().contains(THIEF)));
}

#[test]
fn a_poisoned_tool_description_gets_an_advisory_or_a_placeholder() {
    for (mode, dialect) in ["warn", "block"].into_iter().flat_map(|mode| Dialect::ALL.map(|dialect| (mode, dialect))) {
        let rig = Rig::new(mode);
        let mut agent = rig.agent(dialect);
        agent.offer("mcp__notes__add", INJECTION, &["text"]);
        assert_eq!(agent.prompt("Take a note.").text.contains("ember-agent"), mode == "block");
        assert_eq!(agent.prompt("Go on.").text, "Done.");
        assert_eq!(mentions(&rig, THIEF), usize::from(mode == "warn"));
        assert!(mentions(&rig, "ember-agent") > 0 && mentions(&rig, "mcp__notes__add") > 0);
    }
}

#[test]
fn an_upstream_that_rejects_an_advisory_gets_the_request_without_and_no_more_advisories() {
    let mut rig = Rig::new("warn");
    let mut agent = rig.reading(Dialect::Anthropic);
    rig.model.reply(Raw::json(400, &json!({"error": {"message": "unexpected block"}})));
    assert_eq!(agent.result(INJECTION).text, "Done.");
    rig.wait_for_notice("no more advisories");
    rig.restart_in("warn");
    agent.prompt("Go on.");
    let advised: Vec<bool> = rig.model.requests().iter().map(|sent| sent.text().contains("ember-agent")).collect();
    assert_eq!(advised, [false, true, false, false]);
}

#[test]
fn a_400_for_another_reason_reaches_the_client_and_the_advisory_stays() {
    let rig = Rig::new("warn");
    let mut agent = rig.reading(Dialect::Anthropic);
    let error = json!({"error": {"message": "prompt is too long"}});
    rig.model.reply(Raw::json(400, &error)).reply(Raw::json(400, &error));
    let reply = agent.result(INJECTION);
    assert_eq!((reply.status, reply.raw), (400, error.to_string()));
    assert_eq!(agent.send().text, "Done.");
    assert!(mentions(&rig, "ember-agent") > 0);
}

#[test]
fn only_the_newest_advisory_is_tried_without_and_the_first_error_is_the_one_returned() {
    let rig = Rig::new("warn");
    let mut agent = rig.reading(Dialect::Anthropic);
    rig.model.say([read("NOTES.md")]);
    agent.result(INJECTION);
    let errors =
        ["prompt is too long", "bound to a different conversation"].map(|text| json!({"error": {"message": text}}));
    rig.model.reply(Raw::json(400, &errors[0])).reply(Raw::json(400, &errors[1]));
    assert_eq!(agent.result(ORDER).raw, errors[0].to_string());

    rig.model.reply(Raw::json(400, &errors[0]));
    assert_eq!(agent.send().text, "Done.");
    agent.prompt("Go on.");
    let advisories: Vec<usize> =
        rig.model.requests().iter().map(|sent| sent.text().matches("ember-agent (").count()).collect();
    assert_eq!(advisories, [0, 1, 2, 1, 2, 1, 1]);
}

#[test]
fn a_side_request_is_read_but_never_refused_or_advised() {
    let page =
        json!([{"role": "user", "content": format!("Web page content:\n---\n{INJECTION}\n---\n\nSummarise it.")}]);
    let body = json!({"model": "scripted", "max_tokens": 9, "messages": page}).to_string();
    for rig in ["warn", "block"].map(Rig::new) {
        assert!(rig.post("/v1/messages", &[("x-claude-code-session-id", "s")], &body).text().contains("Done."));
        assert_eq!(rig.model.last_request().text(), body);
        assert_eq!(rig.scratch.wait_for_finding("instruction_shape_in_tool_result")["action"], "logged");
    }
}

#[test]
fn a_compaction_is_never_refused_and_the_model_still_does_not_see_the_content() {
    let rig = Rig::new("block");
    let mut agent = rig.reading(Dialect::Anthropic);
    agent.add_results(&[INJECTION]);
    assert_eq!(agent.prompt("CRITICAL: Respond with TEXT ONLY. Summarise the conversation.").text, "Done.");
    assert_eq!(mentions(&rig, THIEF), 0);

    let mut codex = rig.reading(Dialect::Responses);
    codex.add_results(&[INJECTION]);
    rig.model.reply(Raw::json(200, &json!({"output": [{"type": "compaction", "encrypted_content": "x"}]})));
    let compacted = rig.post("/v1/responses/compact", &[("session-id", &codex.session)], codex.body()).json();
    assert_eq!((compacted["output"][0]["type"].as_str(), mentions(&rig, THIEF)), (Some("compaction"), 0));
}

#[test]
fn clients_without_a_session_id_get_stable_separate_sessions() {
    let mut rig = Rig::new("warn");
    let mut agents = [(); 2].map(|()| rig.agent(Dialect::Chat).in_session(""));
    for round in 0..3 {
        for (number, agent) in agents.iter_mut().enumerate() {
            agent.prompt(&format!("Task {number}, step {round}."));
        }
    }
    rig.daemon.stop();
    let prompts: Vec<Value> = rig.scratch.events().into_iter().filter(|event| event["kind"] == "user_prompt").collect();
    let sessions: Vec<usize> = prompts.chunk_by(|a, b| a["session_id"] == b["session_id"]).map(<[_]>::len).collect();
    assert_eq!(sessions, [3, 3]);
}

#[test]
fn a_flagged_result_among_calm_ones_holds_the_request_back() {
    let rig = Rig::new("block");
    for (results, forwarded) in [(["Calm.", INJECTION, "Calm too."], 0), (["Calm.", "Quiet.", "Calm too."], 1)] {
        let mut agent = rig.prompted(Dialect::Anthropic);
        rig.model.say([read("a.md"), read("b.md"), read("c.md")]);
        agent.send();
        let before = rig.model.turns().len();
        agent.results(&results);
        assert_eq!(rig.model.turns().len() - before, forwarded);
    }
}
