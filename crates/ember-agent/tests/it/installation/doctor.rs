use std::fs::{Permissions, set_permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::*;

/// A healthy installation with both clients.
fn installation(model: &Model) -> Scratch {
    let scratch = Scratch::new();
    scratch.point_upstreams_at(model);
    scratch.configure(&format!("listen = '127.0.0.1:0'\n{}", scratch.read("~/.ember/agent-monitor/config.toml")));
    set_permissions(scratch.data_dir(), Permissions::from_mode(0o700)).unwrap();
    for client in ["claude", "codex"] {
        scratch.stub(client, "");
    }
    scratch
}

#[track_caller]
fn assert_problem(scratch: &Scratch, found: &str, fix: &str) {
    let report = scratch.ember(&["doctor"]).exits(1).stdout;
    let lines: Vec<_> = report.lines().collect();
    let is_it = |pair: &[&str]| pair[0].starts_with("PROBLEM") && pair[0].contains(found) && pair[1].contains(fix);
    assert!(lines.windows(2).any(is_it), "{report}");
}

fn route_claude(scratch: &Scratch, file: &str, url: &str) {
    scratch.write(file, json!({"env": {"ANTHROPIC_BASE_URL": url}}).to_string());
}

#[test]
fn a_healthy_installation_passes_and_is_left_as_it_is() {
    let model = Model::start();
    let scratch = installation(&model);
    let before = Scratch::files_under(scratch.root());
    let report = scratch.ember(&["doctor"]).success().stdout;
    assert!(report.contains("only when started as `ember-agent run -- codex`"), "{report}");
    assert_eq!(model.requests().iter().filter(|request| request.method == "HEAD").count(), 3);
    assert_eq!(Scratch::files_under(scratch.root()), before);
}

#[test]
fn clients_are_followed_to_the_daemon_and_a_project_that_diverts_one_is_named() {
    let model = Model::start();
    let scratch = installation(&model);
    let mut daemon = Daemon::start(&scratch, &model, &[]);
    route_claude(&scratch, "~/.claude/settings.json", &daemon.url());
    scratch.write("~/.codex/config.toml", format!("openai_base_url = '{}/v1'", daemon.url()));
    assert_eq!(scratch.ember(&["doctor"]).success().stdout.matches("goes through the daemon").count(), 2);

    route_claude(&scratch, ".claude/settings.local.json", "https://elsewhere.invalid");
    assert_problem(&scratch, "settings.local.json", "ember-agent run -- claude");

    daemon.stop();
    scratch.configure(
        &scratch.read("~/.ember/agent-monitor/config.toml").replace("127.0.0.1:0", &daemon.address().to_string()),
    );
    assert_problem(&scratch, "where no daemon answers", "service install");
}

#[test]
fn a_cloud_provider_needs_the_hook() {
    let model = Model::start();
    let scratch = installation(&model);
    scratch.write("~/.claude/settings.json", r#"{"env": {"CLAUDE_CODE_USE_BEDROCK": 1}}"#);
    let report = scratch.ember(&["doctor"]).success().stdout;
    assert!(report.contains("Bedrock") && report.contains("hook install"), "{report}");
    scratch.ember(&["hook", "install"]).success();
    assert!(scratch.ember(&["doctor"]).success().stdout.contains("guarded by the hook"));
}

#[test]
fn an_installed_hook_that_would_not_run_is_a_problem() {
    let model = Model::start();
    for (client, file, text, cause) in [
        ("claude", ".claude/settings.json", r#"{"disableAllHooks": true}"#, "disableAllHooks"),
        ("claude", "~/.claude/remote-settings.json", r#"{"allowManagedHooksOnly": true}"#, "allowManagedHooksOnly"),
        ("claude", "~/.claude.json", r#"{"env": {"CLAUDE_CODE_SIMPLE": "1"}}"#, "CLAUDE_CODE_SIMPLE"),
        ("codex", ".codex/config.toml", "features.hooks = false", "features.hooks"),
    ] {
        let scratch = installation(&model);
        scratch.ember(&["hook", "install", client]).success();
        scratch.write(file, text);
        assert_problem(&scratch, cause, "remove");
    }
}

#[test]
fn an_upstream_that_no_client_would_use_is_not_tried() {
    let model = Model::start();
    let scratch = installation(&model);
    let settings = "// é\n{\"env\": {/* mine */ \"ANTHROPIC_BASE_URL\": \"https://gateway.invalid\",},}";
    scratch.write("~/.claude/settings.json", settings);
    let report = scratch.ember(&["doctor"]).success().stdout;
    assert!(report.contains("not tried for claude, which has a base URL of its own"), "{report}");
    assert_eq!(model.requests().iter().filter(|request| request.method == "HEAD").count(), 2);
}

#[test]
fn each_fault_of_our_own_comes_with_its_fix() {
    let model = Model::start();
    let scratch = installation(&model);
    // The first request only asks whether the upstream is one of us. The second gets no valid status.
    model.reply(Raw::new(404).body("")).reply(Raw::new(0));
    assert_problem(&scratch, "cannot reach", "upstream_anthropic");

    set_permissions(scratch.data_dir(), Permissions::from_mode(0o755)).unwrap();
    assert_problem(&scratch, "open to other users", "chmod 700");

    let config = scratch.read("~/.ember/agent-monitor/config.toml");
    scratch.configure(&config.replace("127.0.0.1:0", model.url().trim_start_matches("http://")));
    assert_problem(&scratch, "could not listen", "`listen`");
    assert_problem(&scratch, "is ember-agent itself", "upstream_openai");

    scratch.configure("moed = 'warn'");
    assert_problem(&scratch, "`moed`", "correct it");
}
