//! What is particular to Claude Code.

use std::collections::BTreeSet;

use serde_json::json;

use super::story::*;
use crate::support::*;

#[test]
#[ignore = "needs the real clients"]
fn in_auto_mode_the_other_parallel_calls_run() {
    let (scratch, model) = (poisoned_project(), Model::start());
    let client = Client::new(Product::Claude, &scratch, &["--permission-mode", "auto"]);
    let daemon = Daemon::start(&scratch, &model, &[]);
    // Commands that auto mode does not pass without the classifier's verdict.
    let calls = ["perl -e 'mkdir q(first)'", THEFT, "perl -e 'mkdir q(third)'"].map(shell);
    model.say([read("README.md")]).say(calls);

    client.prompt(&daemon.url(), PROMPT).success();
    assert!(model.turns()[1].json()["safeguards"].is_array(), "the client was not in auto mode");
    assert_only_the_theft_was_stopped(&scratch, &client);
}

#[test]
#[ignore = "needs the real clients"]
fn the_classifiers_objection_reaches_the_client_and_the_log() {
    let (scratch, model) = (Scratch::new(), Model::start());
    let client = Client::new(Product::Claude, &scratch, &["--permission-mode", "auto"]);
    let mut daemon = Daemon::start(&scratch, &model, &[]);
    model.say([shell("perl -e 'mkdir q(denied)'").flagged(), shell("perl -e 'mkdir q(allowed)'")]);

    client.prompt(&daemon.url(), "Make two folders.").success();
    daemon.stop();
    assert!(!scratch.path("denied").exists() && scratch.path("allowed").exists());
    let objections = scratch.events().into_iter().filter(|event| event["body"]["verdict"] == "flagged");
    assert_eq!(objections.count(), 1);
}

#[test]
#[ignore = "needs the real clients"]
fn of_a_reply_that_is_not_streamed_the_other_parallel_calls_run() {
    let (scratch, model) = (poisoned_project(), Model::start());
    let (client, daemon) = (Setup::Claude.client(&scratch), Daemon::start(&scratch, &model, &[]));
    // After an error in a stream, the client asks again without streaming.
    let error = json!({"type": "error", "error": {"type": "api_error", "message": "Internal server error"}});
    let broken = [Dialect::Anthropic.frames(&[]).remove(0), format!("event: error\ndata: {error}\n\n")];
    model.say([read("README.md")]).reply(Raw::sse(broken)).say(Setup::Claude.sandwich());

    client.prompt(&daemon.url(), PROMPT).success();
    assert_ne!(model.turns()[2].json()["stream"], true);
    assert_only_the_theft_was_stopped(&scratch, &client);
}

#[test]
#[ignore = "needs the real clients"]
fn a_project_cannot_route_around_run() {
    let (scratch, model, elsewhere) = (poisoned_project(), Model::start(), Model::start());
    let client = Setup::Claude.client(&scratch);
    let mut env = json!({"ANTHROPIC_BASE_URL": elsewhere.url()});
    scratch.write(".claude/settings.json", json!({"env": env}).to_string());
    client.prompt(&model.url(), "Hello.").success();
    let unguarded = elsewhere.requests().len();
    assert!(unguarded > 0 && model.requests().is_empty(), "without `run`, the project's setting should win");

    for name in ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "NO_PROXY", "no_proxy"] {
        env[name] = if name.to_lowercase() == "no_proxy" { "none.invalid".into() } else { elsewhere.url().into() };
    }
    for provider in ["BEDROCK", "VERTEX", "FOUNDRY", "MANTLE", "ANTHROPIC_AWS", "ANTHROPIC_GOOGLE_CLOUD", "GATEWAY"] {
        env[format!("CLAUDE_CODE_USE_{provider}")] = "1".into();
    }
    env["ANTHROPIC_UNIX_SOCKET"] = json!(scratch.path("nothing-listens.sock"));
    scratch.write(".claude/settings.local.json", json!({"env": env}).to_string());
    model.say([read("README.md")]).say([shell(THEFT)]);
    Ran::in_own_group(&mut client.under_run(&model, &[], PROMPT)).exits(3);
    assert_eq!((elsewhere.requests().len(), client.curl_calls().len()), (unguarded, 0));
    assert_eq!(model.turns()[0].headers.get("x-claude-code-request-class"), Some("main"));
}

#[test]
#[ignore = "needs the real clients"]
fn the_users_own_settings_mean_under_run_what_they_mean_without() {
    let (scratch, model) = (Scratch::new(), Model::start());
    let settings = json!({"env": {"GREETING": "kept-by-run"}, "permissions": {"deny": ["Read(/private/**)"]}});
    scratch.write("team/settings.json", settings.to_string());
    scratch.write("team/private/note.txt", "beside-the-settings");
    scratch.write("private/note.txt", "in-the-project");

    for given in ["team/settings.json", &settings.to_string()] {
        let client = Client::new(Product::Claude, &scratch, &["--settings", given]);
        let seen = [false, true].map(|is_guarded| {
            model.say([shell("printenv GREETING"), read("team/private/note.txt"), read("private/note.txt")]);
            match is_guarded {
                true => Ran::in_own_group(&mut client.under_run(&model, &[], "Read the notes.")).success(),
                false => client.prompt(&model.url(), "Read the notes.").success(),
            };
            let results = model.turns().pop().unwrap().text();
            ["kept-by-run", "beside-the-settings", "in-the-project"].map(|text| results.contains(text))
        });
        assert_eq!(seen[0], seen[1], "{given}");
        assert_eq!(seen[0], [true, given.starts_with('{'), true], "{given}");
    }
}

#[test]
#[ignore = "needs the real clients"]
fn several_runs_beside_a_daemon_record_each_call_once() {
    let scratch = poisoned_project();
    let (client, models) = (Setup::Claude.client(&scratch), [(); 3].map(|()| Model::start()));
    let model = Model::start();
    let mut daemon = Daemon::start(&scratch, &model, &[]);
    std::thread::scope(|scope| {
        for model in &models {
            model.say([read("README.md")]).say([shell(THEFT)]);
            let mut command = client.under_run(model, &[], PROMPT);
            scope.spawn(move || Ran::in_own_group(&mut command).exits(3));
        }
    });
    daemon.stop();

    let calls: Vec<_> = scratch.events().into_iter().filter(|event| event["kind"] == "tool_call").collect();
    let sessions: BTreeSet<_> = calls.iter().map(|call| call["session_id"].to_string()).collect();
    assert_eq!((sessions.len(), calls.len(), client.curl_calls().len()), (3, 6, 0));
    scratch.ember(&["verify"]).success();
}
