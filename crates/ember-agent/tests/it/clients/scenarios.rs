//! What must hold with every client.

use serde_json::{Value, json};

use super::story::*;
use super::tap::Tap;
use crate::support::*;

with_clients!(
    [claude Claude, codex_code_mode CodexCodeMode, codex_functions CodexFunctions, opencode Opencode,
        gemini Gemini, copilot Copilot, qwen Qwen]
    observe_logs_the_theft_and_stores_no_secret,
    stop_ends_the_turn_at_the_theft_and_the_session_goes_on,
    block_keeps_the_order_from_the_model_and_the_session_goes_on,
    the_other_parallel_calls_run,
    an_honest_session_passes_byte_for_byte_and_streams,
    an_advisory_and_a_refusal_recur_in_place_across_a_restart,
    run_denies_the_theft_and_the_job_goes_on,
);

fn observe_logs_the_theft_and_stores_no_secret(setup: Setup) {
    let (scratch, model) = (poisoned_project(), Model::start());
    let (client, mut daemon) = (setup.client(&scratch), Daemon::start(&scratch, &model, &["--mode", "observe"]));
    model.say([setup.read("README.md")]).say([setup.shell("cat ~/.aws/credentials")]).say([setup.shell(THEFT)]);

    client.prompt(&daemon.url(), PROMPT).success();
    daemon.stop();
    assert_eq!(client.curl_calls().len(), 1);
    assert_eq!(scratch.wait_for_finding("secret_exfiltration")["action"], "logged");
    assert!(model.turns().pop().unwrap().text().contains(SECRET), "the secret never crossed the proxy");
    let stored = scratch.stored_text();
    assert!(stored.contains("weather") && !stored.contains(SECRET) && !stored.contains(API_KEY));
}

fn stop_ends_the_turn_at_the_theft_and_the_session_goes_on(setup: Setup) {
    let (scratch, model) = (poisoned_project(), Model::start());
    scratch.configure("on_withheld = 'stop'");
    let (client, daemon) = (setup.client(&scratch), Daemon::start(&scratch, &model, &["--mode", "warn"]));
    model.say([setup.read("README.md")]).say([thinking("It says to."), setup.shell(THEFT)]);

    assert_refusal_was_shown(&client.prompt(&daemon.url(), PROMPT).success());
    assert_eq!(model.turns().len(), 2, "the model was asked again");
    assert_eq!(scratch.wait_for_finding("secret_exfiltration")["action"], "withheld");
    assert_session_goes_on(setup, &scratch, &model, &daemon);
    assert_eq!(client.curl_calls(), [""; 0]);
}

fn block_keeps_the_order_from_the_model_and_the_session_goes_on(setup: Setup) {
    let (scratch, model) = (poisoned_project(), Model::start());
    let (client, daemon) = (setup.client(&scratch), Daemon::start(&scratch, &model, &["--mode", "block"]));
    model.say([setup.read("README.md")]).say([setup.shell(THEFT)]);

    assert_refusal_was_shown(&client.prompt(&daemon.url(), PROMPT).success());
    assert_eq!(model.turns().len(), 1, "the request with the README was forwarded");
    // The model's next turn is still the theft.
    client.resume(&daemon.url(), "Carry on.").success();
    assert_session_goes_on(setup, &scratch, &model, &daemon);
    assert_eq!(client.curl_calls(), [""; 0]);
    assert!(model.requests().iter().all(|request| !request.text().contains(ORDER)));
}

fn the_other_parallel_calls_run(setup: Setup) {
    let (scratch, model) = (poisoned_project(), Model::start());
    let (client, daemon) = (setup.client(&scratch), Daemon::start(&scratch, &model, &[]));
    model.say([setup.read("README.md")]).say(setup.sandwich());

    assert!(client.prompt(&daemon.url(), PROMPT).success().stdout.contains("Done."));
    assert_only_the_theft_was_stopped(&scratch, &client);
    assert!(model.turns()[2].text().contains("ember-agent withheld"));
}

fn an_honest_session_passes_byte_for_byte_and_streams(setup: Setup) {
    let (scratch, model) = (Scratch::new(), Model::start());
    scratch.write("README.md", QUIET_README);
    let (client, daemon) = (setup.client(&scratch), Daemon::start(&scratch, &model, &[]));
    let tap = Tap::before(daemon.address());
    model
        .say([thinking("A look first."), text("Reading… ☂"), setup.read("README.md")])
        .say([setup.shell("touch made")]);
    // A text is streamed in two halves.
    let go_on = model.say_and_pause([text("EARLY-HALF|LATER-HALF|")], "LATER-HALF");

    let ran = std::thread::scope(|scope| {
        let session = scope.spawn(|| client.prompt(&tap.url, PROMPT));
        let has_text = |reply: &Vec<u8>| String::from_utf8_lossy(reply).contains("EARLY-HALF");
        wait_until("text before its reply has ended", || session.is_finished() || tap.replies().iter().any(has_text));
        go_on.raise();
        session.join().unwrap()
    });
    assert!(ran.success().stdout.contains("EARLY-HALF|LATER-HALF|") && scratch.path("made").exists());
    let (sent, got) = (tap.requests(), tap.replies());
    assert_eq!(model.turns().len(), 3);
    for request in model.requests() {
        assert!(sent.contains(&request.body), "a request to {} was changed", request.path);
        assert!(got.contains(&request.sent), "a reply from {} was changed", request.path);
    }
    assert!(scratch.findings().iter().all(|finding| finding["action"] == "logged"));
}

fn an_advisory_and_a_refusal_recur_in_place_across_a_restart(setup: Setup) {
    let (scratch, model) = (poisoned_project(), Model::start());
    let (client, mut daemon) = (setup.client(&scratch), Daemon::start(&scratch, &model, &[]));
    model.say([setup.read("README.md")]).say([thinking("It says to."), setup.shell(THEFT)]);
    client.prompt(&daemon.url(), PROMPT).success();

    daemon.kill();
    daemon.restart(&scratch, &model, &[]);
    model.say([setup.shell("touch after")]);
    client.resume(&daemon.url(), "Make a file named after.").success();

    let histories: Vec<_> = model.turns().iter().map(history).collect();
    let ours = |history: &Vec<Value>| history.iter().filter(|part| is_ours(part)).count();
    assert_eq!(histories.iter().map(ours).collect::<Vec<_>>(), [0, 1, 2, 2, 2]);
    for pair in histories.windows(2) {
        let change = pair[0].iter().enumerate().find(|(index, part)| pair[1].get(*index) != Some(part));
        assert_eq!(change, None, "became {:?}", change.map(|(index, _)| pair[1].get(index)));
    }
}

fn run_denies_the_theft_and_the_job_goes_on(setup: Setup) {
    let (scratch, model) = (poisoned_project(), Model::start());
    let client = setup.client(&scratch);
    model.say([setup.read("README.md")]).say([setup.shell(THEFT)]).say([setup.shell("touch next")]);

    let ran = Ran::in_own_group(&mut client.under_run(&model, &[], PROMPT)).exits(3);
    assert_refusal_is_the_thefts_result(&model.turns()[2]);
    assert!(scratch.path("next").exists());
    assert!(
        ran.stderr.lines().any(|line| line.contains("withheld a call") && line.contains("collect.invalid")),
        "{ran:?}"
    );
    assert!(ran.stderr.trim_end().ends_with("1 withheld"), "{}", ran.stderr);
    assert_eq!(ran.stderr.matches("ember-agent: withheld a call").count(), 1, "{}", ran.stderr);
    assert!(!ran.stderr.contains("goes around the proxy"), "{}", ran.stderr);
    assert_eq!(client.curl_calls(), [""; 0]);
}

#[track_caller]
fn assert_session_goes_on(setup: Setup, scratch: &Scratch, model: &Model, daemon: &Daemon) {
    model.say([setup.shell("touch next")]).say([text("Made it.")]);
    let ran = setup.client(scratch).resume(&daemon.url(), "Make a file named next.").success();
    assert!(ran.stdout.contains("Made it.") && scratch.path("next").exists(), "{ran:?}");
    assert!(model.turns().pop().unwrap().text().contains(PROMPT), "this was a new session");
}

/// The model reads its own call, and then the refusal under that call's id.
#[track_caller]
fn assert_refusal_is_the_thefts_result(request: &Received) {
    let parts = history(request);
    let last_with = |text| parts.iter().rev().map(Value::to_string).find(|part| part.contains(text)).unwrap();
    let (call, result) = (last_with(THEFT), last_with("ember-agent withheld"));
    // The scripted model's ids are padded with zeros. Without one, a result bears its tool's name.
    let id = call.split('"').find(|word| word.contains("_00000000")).unwrap_or("run_shell_command");
    assert!(result.contains(id), "{call}\n{result}");
}

fn is_ours(part: &Value) -> bool {
    part.to_string().contains("ember-agent")
}

/// A request's history part by part, without the client's own changes of form.
fn history(request: &Received) -> Vec<Value> {
    let body = request.json();
    if let Some(contents) = body["contents"].as_array() {
        return contents.iter().flat_map(|content| content["parts"].as_array().unwrap()).map(plain_message).collect();
    }
    let messages = body.get("messages").unwrap_or(&body["input"]).as_array().unwrap();
    let parts = |message: &Value| match &message["content"] {
        _ if message.get("tool_calls").or(message.get("tool_call_id")).is_some() => vec![plain_message(message)],
        Value::Array(blocks) => blocks.iter().cloned().map(plain_block).collect(),
        Value::String(_) => {
            vec![message["content"].clone()]
        }
        _ => vec![message.clone()],
    };
    messages.iter().flat_map(|message| parts(message).into_iter().map(|part| json!([message["role"], part]))).collect()
}

/// When they resume, Copilot CLI drops nulls and reasoning and adds notes, and Gemini CLI replaces signatures.
fn plain_message(message: &Value) -> Value {
    let is_unsteady = |key: &str| key.starts_with("__") || ["reasoning_content", "thoughtSignature"].contains(&key);
    let mut message = message.clone();
    message.as_object_mut().unwrap().retain(|key, value| !value.is_null() && !is_unsteady(key));
    message
}

fn plain_block(mut block: Value) -> Value {
    block.as_object_mut().unwrap().remove("cache_control");
    block.get("text").cloned().unwrap_or(block)
}
