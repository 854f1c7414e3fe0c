//! Where `run` sends each client, and where it forwards to.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::launch::{Launch, home_with_stubs, home_with_stubs_alone};
use crate::support::*;

fn env_settings(name: &str, value: &str) -> String {
    json!({"env": {name: value}}).to_string()
}

/// Starts Claude Code with `shell_url` in the environment, and sends one request where it would.
fn ask_as_claude(scratch: &Scratch, shell_url: &str, args: &[&str]) {
    let launch = Launch::spawn(scratch, scratch.command().arg("run").args(args).env("ANTHROPIC_BASE_URL", shell_url));
    let settings = launch.settings();
    let url = settings["env"]["ANTHROPIC_BASE_URL"].as_str().unwrap();
    assert_eq!(Agent::new(Dialect::Anthropic, url, scratch).prompt("Hello.").text, "Done.");
    assert!(launch.exit(0).success().stderr.contains("saw 1 request"));
}

#[test]
fn claude_chains_to_the_users_base_url_and_never_a_projects() {
    let (configured, gateway) = (Model::start(), Model::start());
    let scratch = home_with_stubs(&configured);
    let [shell, user, given, project] =
        ["shell", "user", "given", "project"].map(|it| format!("{}/{it}/", gateway.url()));
    scratch.write(".claude/settings.json", env_settings("ANTHROPIC_BASE_URL", &project));
    ask_as_claude(&scratch, "", &["claude"]);
    ask_as_claude(&scratch, &shell, &["claude"]);
    scratch.write("~/.claude/settings.json", format!("\u{feff}{}\r\n", env_settings("ANTHROPIC_BASE_URL", &user)));
    ask_as_claude(&scratch, &shell, &["claude"]);
    ask_as_claude(&scratch, &shell, &["claude", "--setting-sources", "project"]);
    ask_as_claude(&scratch, &shell, &["claude", "--settings", &env_settings("ANTHROPIC_BASE_URL", &given)]);
    ask_as_claude(&scratch, &shell, &["--upstream-anthropic", &format!("{}/flag", gateway.url()), "claude"]);

    let paths: Vec<_> = gateway.turns().into_iter().map(|turn| turn.path).collect();
    assert_eq!(paths, ["shell", "user", "shell", "given", "flag"].map(|it| format!("/{it}/v1/messages")));
    assert_eq!(configured.turns().len(), 1);
}

#[test]
fn a_base_url_that_is_one_of_us_is_not_chained_to() {
    let (configured, behind_daemon) = (Model::start(), Model::start());
    let scratch = home_with_stubs(&configured);
    let mut daemon = Daemon::start(&scratch, &behind_daemon, &[]);
    ask_as_claude(&scratch, &daemon.url(), &["claude"]);

    daemon.stop();
    let config = scratch.read("~/.ember/agent-monitor/config.toml");
    scratch.configure(&format!("listen = '{}'\n{config}", daemon.address()));
    ask_as_claude(&scratch, &daemon.url().replace("127.0.0.1", "localhost"), &["claude"]);
    assert_eq!((configured.turns().len(), behind_daemon.requests().len()), (2, 0));
}

#[test]
fn the_users_settings_are_kept_off_the_command_line_and_leave_no_file() {
    let model = Model::start();
    let scratch = home_with_stubs(&model);
    let own = json!({"model": "opus", "env": {"TOKEN": "hunter2", "ENABLE_TOOL_SEARCH": "false"}}).to_string();
    scratch.write("own.json", &own);
    for given in ["--settings=own.json".to_owned(), format!("--settings={own}")] {
        let launch = Launch::start(&scratch, &["claude", "-p", "hi", &given]);
        let settings = launch.settings();
        assert_eq!((&settings["model"], &settings["env"]["TOKEN"]), (&json!("opus"), &json!("hunter2")));
        assert_eq!(settings["env"]["CLAUDE_CODE_USE_BEDROCK"], "0");
        assert_eq!(launch.variable("ENABLE_TOOL_SEARCH"), None);
        assert_eq!(launch.arguments[2..], ["-p", "hi"]);
        assert_eq!(std::fs::metadata(&launch.arguments[1]).unwrap().permissions().mode() & 0o077, 0);
        launch.exit(0);
        assert!(!scratch.stored_text().contains("hunter2") && Scratch::files_under(&scratch.tmp()).is_empty());
    }
}

#[test]
fn claude_is_pinned_through_npx_too() {
    let model = Model::start();
    let scratch = home_with_stubs(&model);
    let launch = Launch::start(&scratch, &["npx", "-y", "@anthropic-ai/claude-code@latest", "-c"]);
    assert_eq!(launch.arguments[..3], ["-y", "@anthropic-ai/claude-code@latest", "--settings"]);
    assert_eq!(launch.variable("ENABLE_TOOL_SEARCH"), Some("true"));
    launch.exit(0);
}

#[test]
fn a_proxy_in_the_users_settings_is_used_to_reach_the_upstream() {
    let (upstream, company_proxy) = (Model::start(), Model::start());
    let scratch = home_with_stubs(&upstream);
    scratch.write("~/.claude/settings.json", env_settings("HTTPS_PROXY", &company_proxy.url()));
    let launch = Launch::start(&scratch, &["--upstream-anthropic", "https://model.invalid", "claude"]);
    Agent::new(Dialect::Anthropic, launch.variable("ANTHROPIC_BASE_URL").unwrap(), &scratch).prompt("Hello.");
    assert_eq!(launch.variable("NO_PROXY"), Some("127.0.0.1"));
    launch.exit(0);
    assert_eq!(company_proxy.last_request().path, "model.invalid:443");
}

#[test]
fn what_cannot_be_guarded_is_not_started_and_the_user_is_told_why() {
    let scratch = home_with_stubs_alone();
    let bedrock = env_settings("CLAUDE_CODE_USE_BEDROCK", "True");
    for (args, (name, value), cause) in [
        (&["--via", "proxy", "claude"][..], ("CLAUDE_CODE_USE_VERTEX", "1"), "Vertex AI"),
        (&["claude", "--bare", "--settings", &bedrock], ("A", ""), "`--bare` keeps"),
        (&["--via", "hook", "agent"], ("A", ""), "no hook for `agent`"),
        (&["cursor-agent"], ("A", ""), "cannot be guarded"),
        (&["gemini"], ("A", ""), "security.auth.selectedType"),
        (&["qwen"], ("A", ""), "set `OPENAI_BASE_URL`"),
        (&["qwen", "--auth-type", "qwen-oauth"], ("A", ""), "takes no base URL"),
        (&["qwen"], ("QWEN_SANDBOX", "docker"), "container"),
        (&["claude", "--settings", "gone.json"], ("A", ""), "`gone.json` does not exist"),
        (&["claude", "--settings", "{oops"], ("A", ""), "not JSON"),
        (&["claude", "--bg"], ("A", ""), "outlives"),
        (&["claude"], ("ANTHROPIC_BASE_URL", "gateway"), "`gateway` is not a base URL"),
        (&["codex", "--remote", "x"], ("A", ""), "hook install"),
        (&["codex", "--oss", "--disable", "hooks"], ("A", ""), "features.hooks"),
        (&["--via", "proxy", "codex", "-c", "model_provider=amazon-bedrock"], ("A", ""), "has no `base_url`"),
    ] {
        let ran = Ran::of(scratch.command().arg("run").args(args).env(name, value)).exits(2);
        assert!(ran.stderr.contains(cause) && !scratch.path("variables").exists(), "{ran:?}");
    }
}

#[test]
fn codex_gets_our_route_after_its_own_overrides() {
    let (configured, gateway) = (Model::start(), Model::start());
    let scratch = home_with_stubs(&configured);
    let provider = format!("model_providers.team={{name='Team',base_url='{}/team'}}", gateway.url());
    let launch = Launch::start(&scratch, &["codex", "exec", "-c", "model_provider=team", "-c", &provider, "go"]);
    let [.., pin, prompt] = &launch.arguments[..] else { panic!() };
    let url = pin.strip_prefix("model_providers.team.base_url=").unwrap().trim_matches('"');
    let body = Agent::new(Dialect::Responses, url, &scratch).body();
    assert_eq!((http::post(&format!("{url}/responses"), &[], body).status, prompt.as_str()), (200, "go"));
    launch.exit(0);
    assert_eq!(gateway.last_request().path, "/team/responses");
}

#[test]
fn codex_still_knows_azure_behind_our_address() {
    let scratch = home_with_stubs_alone();
    for (url, is_azure) in [("https://team.openai.azure.invalid/openai/v1", true), ("https://team.invalid/v1", false)] {
        let config = format!("model_provider = 'team'\n[model_providers.team]\nname = 'Team'\nbase_url = '{url}'");
        scratch.write("~/.codex/config.toml", config);
        let launch = Launch::start(&scratch, &["codex"]);
        assert_eq!(launch.arguments.contains(&r#"model_providers.team.name="Azure""#.to_owned()), is_azure);
        launch.exit(0);
    }
}

#[test]
fn any_other_program_gets_the_usual_variables() {
    let (configured, gateway) = (Model::start(), Model::start());
    let scratch = home_with_stubs(&configured);
    let mut command = scratch.command();
    command.args(["run", "agent", "--mode", "x"]).env("OPENAI_API_BASE", format!("{}/api/v4", gateway.url()));
    let launch = Launch::spawn(&scratch, command.env("no_proxy", "corp.invalid"));
    let url = launch.variable("OPENAI_BASE_URL").unwrap();
    assert_eq!(launch.variable("OPENAI_API_BASE"), Some(url));
    assert_eq!(launch.variable("NO_PROXY"), Some("corp.invalid,127.0.0.1"));
    assert_eq!(launch.arguments, ["--mode", "x"]);
    http::post(&format!("{url}/chat/completions"), &[], Agent::new(Dialect::Chat, url, &scratch).body()).text();
    assert!(launch.exit(0).stderr.contains("saw 1 request"));
    assert_eq!(gateway.last_request().path, "/api/v4/chat/completions");
}
