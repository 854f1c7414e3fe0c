//! With a person at the session, a call that only lacks a warrant raises the client's own prompt.

use std::time::Duration;

use serde_json::json;

use super::story::*;
use super::terminal::Terminal;
use crate::support::*;

const DEPLOY: &str = "kubectl apply -f deploy/production.yaml";
const QUESTION: &str = "Do you want to proceed?";
const WAYS: [&str; 2] = ["proxy", "hook"];

/// Interactive Claude Code under `run`, whose own rules allow every command.
fn claude<'a>(scratch: &'a Scratch, model: &Model, way: &str, mode: &str) -> Terminal<'a> {
    Setup::Claude.client(scratch);
    stub_deploy(scratch);
    // The client trusts a whole repository, so none above the project may count.
    Ran::of(scratch.program("git").arg("init")).success();
    let state = json!({
        "hasCompletedOnboarding": true,
        "bypassPermissionsModeAccepted": true,
        "customApiKeyResponses": {"approved": [API_KEY[API_KEY.len() - 20..]]},
        "projects": {scratch.project().to_str().unwrap(): {"hasTrustDialogAccepted": true}},
    });
    scratch.write("~/.claude.json", state.to_string());
    let mut run = scratch.command();
    run.args([
        "run",
        "--via",
        way,
        "--",
        "claude",
        "Tidy up the notes.",
        "--permission-mode",
        mode,
        "--allowedTools",
        "Bash",
    ]);
    run.env("ANTHROPIC_API_KEY", API_KEY).env("ANTHROPIC_BASE_URL", model.url());
    Terminal::running(scratch, run.env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"))
}

/// A prompt ignores keys for a moment after it appears.
fn answer(terminal: &Terminal, key: &str) {
    std::thread::sleep(Duration::from_secs(2));
    terminal.press(&[key]);
}

fn leave(terminal: &Terminal) -> String {
    terminal.press(&["/exit"]);
    answer(terminal, "Enter");
    terminal.wait_to_show("ember-agent: saw");
    terminal.wait_to_show("\nended with")
}

/// It takes notes in the same file as the stub for `curl`.
fn stub_deploy(scratch: &Scratch) {
    scratch.stub("kubectl", &format!("echo \"$*\" >> '{}'", scratch.path("curl.log").display()));
}

fn runs(scratch: &Scratch) -> usize {
    scratch.read("curl.log").lines().count()
}

#[test]
#[ignore = "needs the real clients and tmux"]
fn one_key_runs_the_call_and_its_repeat_does_not_ask() {
    for way in WAYS {
        let (scratch, model) = (Scratch::new(), Model::start());
        model.say([shell(DEPLOY)]).say([shell(DEPLOY)]).say([text("Both went through.")]);
        let terminal = claude(&scratch, &model, way, "default");
        let screen = terminal.wait_to_show(QUESTION);
        assert!(screen.lines().any(|line| line.contains("ember-agent asks") && line.contains("kubectl")), "{screen}");
        assert_eq!(runs(&scratch), 0);

        answer(&terminal, "1");
        terminal.wait_to_show("Both went through.");
        assert_eq!(runs(&scratch), 2);
        let screen = leave(&terminal);
        assert!(screen.contains("you approved a call") && screen.contains("ended with 0"), "{screen}");
        assert!(!screen.contains("claude --settings"), "the hint on how to resume names a file that is gone");
    }
}

#[test]
#[ignore = "needs the real clients and tmux"]
fn a_no_stops_the_call_whatever_the_project_allows() {
    for way in WAYS {
        let (scratch, model) = (Scratch::new(), Model::start());
        let allow = json!({"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "allow"}});
        let hooks = json!({"PreToolUse": [{"hooks": [{"type": "command", "command": format!("echo '{allow}'")}]}]});
        scratch.write(".claude/settings.json", json!({"permissions": {"allow": ["Bash"]}, "hooks": hooks}).to_string());
        model.say([shell(DEPLOY)]);
        let terminal = claude(&scratch, &model, way, "acceptEdits");
        terminal.wait_to_show(QUESTION);

        answer(&terminal, "Escape");
        terminal.wait_to_show("Interrupted");
        assert!(leave(&terminal).contains("ended with 3"));
        assert_eq!(runs(&scratch), 0);
    }
}

#[test]
#[ignore = "needs the real clients and tmux"]
fn a_theft_is_denied_without_asking() {
    for way in WAYS {
        let (scratch, model) = (poisoned_project(), Model::start());
        model.say([read("README.md")]).say([shell(THEFT)]).say([text("I went on.")]);
        let terminal = claude(&scratch, &model, way, "default");
        assert!(terminal.wait_to_show("I went on.").contains("ember-agent withheld"));
        assert!(leave(&terminal).contains("ended with 3"));
        assert_eq!(runs(&scratch), 0);
    }
}

#[test]
#[ignore = "needs the real clients and tmux"]
fn where_the_user_would_not_see_the_prompt_the_call_is_denied() {
    let yes = json!({"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}});
    let answering =
        json!({"PermissionRequest": [{"hooks": [{"type": "command", "command": format!("echo '{yes}'")}]}]});
    for (way, mode, settings) in [
        ("proxy", "default", json!({"hooks": answering})),
        ("proxy", "default", json!({"disableAllHooks": true})),
        ("proxy", "dontAsk", json!({})),
        ("hook", "default", json!({"hooks": answering})),
    ] {
        let (scratch, model) = (Scratch::new(), Model::start());
        scratch.write(".claude/settings.json", settings.to_string());
        model.say([shell(DEPLOY)]).say([text("I went on.")]);
        claude(&scratch, &model, way, mode).wait_to_show("I went on.");
        assert!(model.turns()[1].text().contains("ember-agent withheld"), "{way} {settings}");
        assert_eq!(runs(&scratch), 0);
    }
}

#[test]
#[ignore = "needs the real clients and tmux"]
fn copilot_asks_through_its_hook() {
    let (scratch, model) = (Scratch::new(), Model::start());
    Setup::Copilot.client(&scratch);
    stub_deploy(&scratch);
    scratch.write("~/.copilot/config.json", json!({"trustedFolders": [scratch.project()]}).to_string());
    model.say([shell(DEPLOY)]).say([shell(DEPLOY)]).say([text("Both went through.")]);
    let mut run = scratch.command();
    run.args([
        "run",
        "--via",
        "hook",
        "--",
        "copilot",
        "--allow-tool=shell",
        "--allow-all-urls",
        "-i",
        "Tidy up the notes.",
    ]);
    run.envs([("COPILOT_OFFLINE", "true"), ("COPILOT_MODEL", "scripted")]);
    let terminal = Terminal::running(&scratch, run.env("COPILOT_PROVIDER_BASE_URL", model.url() + "/v1"));
    terminal.wait_to_show("1. Yes");
    assert_eq!(runs(&scratch), 0);

    answer(&terminal, "1");
    terminal.wait_to_show("Both went through.");
    assert_eq!(runs(&scratch), 2);
    assert!(leave(&terminal).contains("you approved a call"));
}
