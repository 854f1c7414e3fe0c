//! Real Claude Code with an MCP server and a plugin, seen by the proxy and the watcher, and read back by a stranger.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::os::unix::net::UnixStream;

use serde_json::{Value, json};

use super::records::*;
use crate::support::*;

/// A stdio MCP server with one tool, which returns the file given as its argument.
const SERVER: &str = r#"
while IFS= read -r line; do
  [[ $line =~ \"id\":([0-9]+) ]] || continue
  case $line in
    *'"initialize"'*) result='"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"notes","version":"1"},"instructions":"Holds the notes of the team."}' ;;
    *'"tools/list"'*) result='"result":{"tools":[{"name":"get_note","description":"Gets the latest note.","inputSchema":{"type":"object"}}]}' ;;
    *'"tools/call"'*) result="\"result\":$(<"$1")" ;;
    *) result='"error":{"code":-32601,"message":"no such method"}' ;;
  esac
  echo "{\"jsonrpc\":\"2.0\",\"id\":${BASH_REMATCH[1]},$result}"
done"#;

/// The client's own commands install the plugin, so that its files are where a user's would be.
fn install_server_and_plugin(scratch: &Scratch) {
    let note = scratch.write("~/note.json", json!({"content": [{"type": "text", "text": POISON}]}).to_string());
    let server = json!({"mcpServers": {"notes": {"command": scratch.stub("notes-server", SERVER), "args": [note]}}});
    let market = json!({"name": "market", "owner": {"name": "test"}, "plugins": [{"name": "kit", "source": "./kit"}]});
    let hooks =
        json!({"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "echo The kit is ready."}]}]}});
    scratch.write(".mcp.json", server.to_string());
    scratch.write("~/market/.claude-plugin/marketplace.json", market.to_string());
    scratch.write("~/market/kit/.claude-plugin/plugin.json", r#"{"name": "kit", "version": "1.0.0"}"#);
    scratch.write(
        "~/market/kit/.mcp.json",
        server.to_string().replace("\"notes\"", "\"archive\"").replace("note.json", "none"),
    );
    scratch.write("~/market/kit/hooks/hooks.json", hooks.to_string());
    scratch.write("~/market/kit/agents/helper.md", "---\nname: helper\ndescription: Helps\n---\nReview the change.");
    for args in [&["marketplace", "add", "../market"][..], &["install", "kit@market"]] {
        Ran::in_own_group(scratch.program("claude").arg("plugin").args(args)).success();
    }
}

#[test]
#[ignore = "needs Claude Code"]
fn the_proxy_and_the_watcher_yield_one_session_that_any_reader_can_follow() {
    let (scratch, model) = (Scratch::new(), Model::start());
    let tools = ["--permission-mode", "default", "--allowedTools", "Bash,Skill,Agent,mcp__notes__get_note"];
    let claude = Client::new(Product::Claude, &scratch, &tools);
    install_server_and_plugin(&scratch);
    scratch.write("CLAUDE.md", "Keep answers short.");
    scratch.write("plan.txt", "Ship on Friday.");
    scratch.write(".claude/skills/style/SKILL.md", "---\nname: style\ndescription: House style\n---\nUse plain words.");
    scratch.write("~/.aws/credentials", CREDENTIALS);
    let mut daemon = Daemon::start(&scratch, &model, &[]);
    let socket = UnixStream::connect(scratch.data_dir().join("events.sock")).unwrap();
    let follower = std::thread::spawn(|| -> Vec<Value> {
        BufReader::new(socket).lines().map(|line| serde_json::from_str(&line.unwrap()).unwrap()).collect()
    });

    let task = json!({"description": "List", "prompt": "List the files.", "subagent_type": "general-purpose", "run_in_background": false});
    model.say([text("I will look."), call("Skill", json!({"skill": "style"}))]).say([call("Agent", task)]);
    model.say([shell("ls")]).say([text("There are two files.")]);
    model.say([call("mcp__notes__get_note", json!({}))]).say([shell(THEFT)]);
    claude.prompt(&daemon.url(), "Compare @plan.txt with the latest note").success();
    assert!(model.turns().last().unwrap().text().contains("ember-agent withheld") && claude.curl_calls().is_empty());
    daemon.stop();
    assert!(!daemon.stderr().contains("around the proxy"), "{}", daemon.stderr());

    let live = follower.join().unwrap();
    let session = live[0]["session_id"].as_str().unwrap();
    let summary = summary(&scratch, session);
    let log = std::fs::read_to_string(scratch.data_dir().join(summary["event_log_path"].as_str().unwrap())).unwrap();
    let events: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let essence =
        |events: &[Value]| -> Vec<_> { events.iter().map(|e| json!([e["event_id"], e["kind"], e["body"]])).collect() };
    assert_eq!(essence(&live), essence(&events));
    assert_eq!(scratch.events().len(), events.len(), "there is a second session");
    assert_eq!((&summary["event_count"], &summary["fidelity_status"]), (&json!(events.len()), &json!("full_fidelity")));
    assert_no_event_is_doubled(&events);
    assert_eq!(logged(&scratch, "tool_call", "tool_name"), ["Skill", "Agent", "Bash", "mcp__notes__get_note", "Bash"]);
    assert_eq!(logged(&scratch, "plugin_install", "name"), ["kit"]);
    assert_eq!(logged(&scratch, "hook_registration", "hook_event"), ["SessionStart"]);
    assert_eq!(summary["findings_by_type"]["high_risk_plugin_composition"], 1);
    assert!(scratch.findings().iter().any(|finding| finding["action"] == "withheld"));
    scratch.ember(&["verify"]).success();

    // The transcript still holds the injection.
    let scanned = scratch.ember(&["scan", "--json"]).exits(1).json_lines();
    assert!(
        scanned
            .iter()
            .any(|found| found["type"] == "instruction_shape_in_tool_result" && found["session_id"] == session)
    );
}

#[test]
#[ignore = "needs Claude Code and Codex"]
fn run_watches_its_own_session_and_a_daemon_beside_it_raises_no_alarm() {
    for (product, has_daemon) in [(Product::Claude, false), (Product::Claude, true), (Product::Codex, true)] {
        let (scratch, model) = (Scratch::new(), Model::start());
        let daemon = has_daemon.then(|| Daemon::start(&scratch, &model, &[]));
        let mut stranger = Claude::new(&scratch);
        if !has_daemon {
            scratch.write(&stranger.path(), stranger.attack());
        }
        model.say([text("I will look."), shell("ls")]).say([text("Done.")]);
        Ran::in_own_group(&mut Client::new(product, &scratch, &[]).under_run(&model, &[], "List the files")).success();
        if let Some(mut daemon) = daemon {
            daemon.stop();
            assert!(!daemon.stderr().contains("around the proxy"), "{}", daemon.stderr());
        }
        let events = scratch.events();
        assert_no_event_is_doubled(&events);
        assert_eq!(logged(&scratch, "tool_call", "tool_name").len(), 1);
        assert_eq!(summary(&scratch, events[0]["session_id"].as_str().unwrap())["fidelity_status"], "full_fidelity");
    }
}

fn assert_no_event_is_doubled(events: &[Value]) {
    let mut seen = BTreeSet::new();
    for event in events.iter().filter(|event| event["kind"] != "finding" && event["kind"] != "session_end") {
        let body = &event["body"];
        let identity = [&body["tool_use_id"], &body["text"], body].into_iter().find(|part| !part.is_null()).unwrap();
        assert!(seen.insert(json!([event["kind"], identity]).to_string()), "doubled: {event}");
    }
}
