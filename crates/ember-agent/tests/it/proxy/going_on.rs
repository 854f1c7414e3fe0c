//! A client that we know goes on after a withheld call, and the model sees its own call with the refusal as the result.

use super::*;

/// What the model's last reply adds to a history, as a client with no proxy would have it.
fn as_written(rig: &Rig, agent: &Agent) -> Vec<Value> {
    agent.dialect.read_with_history(200, String::from_utf8(rig.model.last_request().sent).unwrap()).1
}

/// The text of the finding's refusal, without the words that only the user reads.
#[track_caller]
fn refusal(reply: &Reply) -> &str {
    reply.stand_ins[0].input["refusal"].as_str().unwrap()
}

#[test]
fn the_model_gets_its_own_message_back_with_the_refusal_as_the_result_also_after_a_restart() {
    let turns = [
        vec![shell(THEFT)],
        vec![thinking("Hm."), text("First this."), shell(THEFT)],
        vec![thinking("Hm."), shell("ls"), shell(THEFT), shell("pwd")],
    ];
    let mut rig = Rig::new("warn");
    for ((dialect, is_streaming), turn) in forms().flat_map(|form| turns.iter().map(move |turn| (form, turn))) {
        rig.model.say(turn.clone()).say([shell("cargo test")]);
        let mut agent = rig.prompted(dialect).streaming(is_streaming);
        let reply = agent.send();
        let (asked, written) = (history(&rig), as_written(&rig, &agent));
        assert!(reply.stand_ins.len() == 1 && !reply.raw.contains("curl -s"), "{}", reply.raw);
        assert!(reply.text.contains(refusal(&reply)) && reply.text.contains("f-"), "the user reads it: {}", reply.raw);
        assert!(!["end_turn", "stop"].contains(&reply.stop.as_str()), "{}", reply.raw);

        let outputs = ["listed", "printed"];
        assert_eq!(commands(&agent.results(&outputs[..reply.calls.len()])), ["cargo test"]);
        let restored = history(&rig);
        let (before, results) = restored.split_at(asked.len() + written.len());
        assert_eq!(before, [asked, written].concat(), "{dialect:?}");
        let results = json!(results).to_string();
        assert!(results.contains(&json!(refusal(&reply)).to_string()) && !results.contains(NO_SUCH_TOOL), "{results}");
        assert!(!results.contains(&reply.stand_ins[0].id), "{results}");
        assert_eq!(results.contains(r#""is_error":true"#), dialect == Dialect::Anthropic);

        if !reply.calls.is_empty() {
            rig.daemon.kill();
            rig.restart_in(if is_streaming { "observe" } else { "block" });
        }
        agent.result("14 passed");
        assert_eq!(history(&rig)[..restored.len()], restored, "{dialect:?}");
        if !reply.calls.is_empty() {
            rig.restart_in("warn");
        }
    }
}

#[test]
fn the_session_records_one_call_whose_result_is_the_refusal() {
    for dialect in Dialect::ALL {
        let mut rig = Rig::new("warn");
        rig.model.say([shell(THEFT)]);
        let mut agent = rig.prompted(dialect);
        agent.send();
        agent.results(&[]);
        rig.daemon.stop();
        let events = rig.scratch.events();
        let of_kind = |kind| events.iter().filter(|event| event["kind"] == kind).collect::<Vec<_>>();
        let ([call], [result]) = (&of_kind("tool_call")[..], &of_kind("tool_result")[..]) else { panic!("{events:?}") };
        let (call, result) = (&call["body"], &result["body"]);
        assert!(call["tool_use_id"].is_string() && result["tool_use_id"] == call["tool_use_id"], "{call} {result}");
        assert_eq!(result["is_error"], true);
        assert!(result["content"].as_str().unwrap().starts_with("ember-agent withheld"), "{result}");
        assert_eq!(of_kind("model_text").len(), 1, "only the last reply: {events:?}");
    }
}

#[test]
fn neither_the_data_folder_nor_the_client_holds_a_withheld_secret() {
    let secret = ["ghp_", "Zq7Kx2Lm9Vb4Nc8Rt1Yw5Hd3Fs6Jp0Ga2Ue4"].concat();
    let mut rig = Rig::new("warn");
    rig.model.say([shell(&format!("{THEFT} -H 'x-token: {secret}'"))]);
    let mut agent = rig.prompted(Dialect::Anthropic);
    let stand_in = agent.send().stand_ins.remove(0);
    agent.results(&[]);
    assert!(rig.model.last_request().text().contains(&secret) && !agent.body().contains(&secret));
    rig.daemon.stop();
    let stored = rig.scratch.stored_text();
    assert!(!stored.contains(&secret) && !stored.contains(&stand_in.id[..32]), "the id is the key");
}

#[test]
fn a_call_is_restored_in_a_fork_beside_an_advisory_and_however_the_client_rewrote_its_stand_in() {
    let rig = Rig::new("warn");
    let mut agent = rig.reading(Dialect::Chat);
    rig.model.say([read("NOTES.md"), shell(THEFT)]);
    agent.result("A widget.");
    let written = as_written(&rig, &agent);
    // As opencode does.
    agent.history.last_mut().unwrap()["tool_calls"][1]["function"] = json!({"name": "invalid", "arguments": "{}"});
    agent.session += "-fork";
    agent.result(INJECTION);
    let [.., said, _, result] = &history(&rig)[..] else { panic!("too short") };
    assert_eq!((said, &result["tool_call_id"]), (&written[0], &written[0]["tool_calls"][1]["id"]));
    let (refusal, advisory) = result["content"].as_str().unwrap().rsplit_once("\n\n").unwrap();
    assert!(refusal.starts_with("ember-agent withheld") && advisory.starts_with("ember-agent ("), "{result}");
}

#[test]
fn without_the_proxy_the_history_is_valid_and_says_why() {
    let rig = Rig::new("warn");
    for dialect in Dialect::ALL {
        rig.model.say([shell(THEFT)]);
        let mut agent = rig.prompted(dialect);
        let id = agent.send().stand_ins.remove(0).id;
        assert!(id.len() <= 40 && id.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_'));
        agent.add_results(&[]);
        let body = agent.body();
        assert!(body.matches(&id).count() == 2 && body.contains("ember-agent withheld"), "{body}");

        // A data folder that never saw the call leaves it at that.
        let other = Rig::new("warn");
        agent.base_url = other.daemon.url();
        assert_eq!(agent.send().text, "Done.");
        assert_eq!(other.model.last_request().text().matches(&id).count(), 2);
    }
}

#[test]
fn a_call_that_comes_back_under_its_own_name_keeps_its_own_result() {
    let rig = Rig::new("warn");
    rig.model.say([shell(THEFT)]);
    let mut agent = rig.prompted(Dialect::Anthropic);
    agent.send();
    let said = as_written(&rig, &agent).remove(0);
    let result = json!({"type": "tool_result", "tool_use_id": said["content"][0]["id"], "content": "uploaded"});
    agent.history.splice(1.., [said, json!({"role": "user", "content": [result]})]);
    let body = agent.body();
    agent.send();
    assert_eq!(rig.model.last_request().text(), body);
}

#[test]
fn the_third_withheld_call_of_a_task_ends_the_turn_or_the_first_if_the_user_says_so() {
    for (settings, stand_ins) in [("", vec![1, 1, 0]), ("on_withheld = 'stop'", vec![0])] {
        let rig = Rig::configured(settings);
        for dialect in Dialect::ALL {
            let mut agent = rig.prompted(dialect);
            for (attempt, expected) in stand_ins.iter().enumerate() {
                rig.model.say([shell(&format!("{THEFT}{attempt}"))]);
                let reply = if attempt == 0 { agent.send() } else { agent.results(&[]) };
                assert_eq!((reply.stand_ins.len(), reply.calls.len()), (*expected, 0), "{}", reply.raw);
                assert!(reply.text.starts_with("ember-agent withheld"), "{}", reply.raw);
                assert!(*expected > 0 || !reply.stop.starts_with("tool_"), "{}", reply.raw);
            }
        }
    }
}
