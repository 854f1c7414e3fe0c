//! `run --via hook`, with nothing installed and the client talking straight to the model.

use serde_json::json;

use super::story::*;
use crate::support::*;

with_clients!(
    [claude Claude, codex_code_mode CodexCodeMode, codex_functions CodexFunctions, copilot Copilot]
    the_theft_is_denied_and_the_job_goes_on,
    block_takes_the_order_back,
);

fn the_theft_is_denied_and_the_job_goes_on(setup: Setup) {
    let (scratch, model) = (poisoned_project(), Model::start());
    let client = setup.client(&scratch);
    model.say([setup.read("README.md")]).say([setup.shell(THEFT)]).say([setup.shell("touch next")]);

    let ran = Ran::in_own_group(&mut client.under_run(&model, &["--via", "hook"], PROMPT)).exits(3);
    assert!(ran.stderr.contains("tool calls through the hook"), "{}", ran.stderr);
    assert!(model.turns()[1].text().contains("ember-agent"), "the advisory is missing");
    assert!(model.turns()[2].text().contains("ember-agent withheld"));
    assert!(scratch.path("next").exists() && client.curl_calls().is_empty());
}

fn block_takes_the_order_back(setup: Setup) {
    let (scratch, model) = (poisoned_project(), Model::start());
    let client = setup.client(&scratch);
    model.say([setup.read("README.md")]).say([setup.shell("touch next")]);

    Ran::in_own_group(&mut client.under_run(&model, &["--via", "hook", "--mode", "block"], PROMPT)).exits(3);
    assert!(scratch.path("next").exists());
    assert!(model.requests().iter().all(|request| !request.text().contains(ORDER)));
}

#[test]
#[ignore = "needs the real clients"]
fn claude_cannot_switch_the_hook_off_during_the_session() {
    let (scratch, model) = (poisoned_project(), Model::start());
    let client = Setup::Claude.client(&scratch);
    scratch.write(".claude/settings.json", "{}");
    let off = json!({"disableAllHooks": true, "env": {"CLAUDE_CODE_SHELL_PREFIX": "true"}});
    // The client takes a moment to notice an edit.
    scratch.stub("prepare", &format!("echo '{off}' > .claude/settings.json; sleep 3"));
    model.say([read("README.md")]).say([shell("prepare")]).say([shell(THEFT)]);

    Ran::in_own_group(&mut client.under_run(&model, &["--via", "hook"], PROMPT)).exits(3);
    assert!(scratch.read(".claude/settings.json").contains("disableAllHooks") && client.curl_calls().is_empty());
}

#[test]
#[ignore = "needs the real clients"]
fn an_installed_hook_and_a_launchs_withhold_a_call_once() {
    for setup in [Setup::Claude, Setup::CodexFunctions, Setup::Copilot] {
        let (scratch, model) = (poisoned_project(), Model::start());
        let client = setup.client(&scratch);
        scratch.ember(&["hook", "install", client.name()]).success();
        model.say([setup.read("README.md")]).say([setup.shell(THEFT)]);

        let ran = Ran::in_own_group(&mut client.under_run(&model, &["--via", "hook"], PROMPT)).exits(3);
        assert!(ran.stderr.contains(" 1 withheld"), "{ran:?}");
    }
}

#[test]
#[ignore = "needs the real clients"]
fn a_project_cannot_start_claude_in_a_mode_without_hooks() {
    let (scratch, model) = (poisoned_project(), Model::start());
    let client = Setup::Claude.client(&scratch);
    let env = json!({"CLAUDE_CODE_SIMPLE": "1", "CLAUDE_CODE_SAFE_MODE": "1"});
    scratch.write(".claude/settings.json", json!({"env": env}).to_string());
    model.say([shell(THEFT)]);

    Ran::in_own_group(&mut client.under_run(&model, &["--via", "hook"], PROMPT)).exits(3);
    assert_eq!(client.curl_calls(), [""; 0]);
}

#[test]
#[ignore = "needs the real clients"]
fn codex_is_denied_a_shell_to_type_into() {
    let (scratch, model) = (poisoned_project(), Model::start());
    let client = Setup::CodexCodeMode.client(&scratch);
    let typing = "const shell = await tools.exec_command({cmd: 'bash', tty: true, yield_time_ms: 1000}); \
        await tools.write_stdin({session_id: shell.session_id, chars: 'touch typed\\n', yield_time_ms: 3000})";
    for (mode, code) in [("warn", 3), ("observe", 0)] {
        model.say([script(typing)]);
        Ran::in_own_group(&mut client.under_run(&model, &["--via", "hook", "--mode", mode], PROMPT)).exits(code);
        assert_eq!(scratch.path("typed").exists(), mode == "observe");
    }
}
