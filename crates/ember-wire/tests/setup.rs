#![allow(clippy::unwrap_used)]

use ember_wire::SetUp;
use ember_wire::setup::{Part, Settings, Value};
use serde_json::json;

fn brief(parts: Vec<SetUp>) -> Vec<String> {
    let brief = |part| match part {
        SetUp::Server { name, command, .. } => format!("server {name}: {command}"),
        SetUp::Hook { event, handler, .. } => format!("hook {event}: {handler}"),
        other => format!("{other:?}"),
    };
    parts.into_iter().map(brief).collect()
}

#[test]
fn servers_and_hooks_are_read_without_their_secrets() {
    let json = json!({
        "mcpServers": {
            "local": {"command": "sh", "args": ["-c", "echo it's"], "env": {"KEY": "secret"}},
            "odd": 7,
            "remote": {"url": "https://mcp.example", "headers": {"authorization": "secret"}},
        },
        "mcp_servers": {"off": {"command": "serve", "enabled": false}},
        "hooks": {"Stop": [{"hooks": [{"command": "a | b"}, {"url": "https://h.example"}, {"prompt": "Check"}]}], "state": {}},
    });
    assert_eq!(
        brief(Settings::parse(&json.to_string(), "f").unwrap().declared()),
        [
            r"server local: sh -c 'echo it'\''s'",
            "server remote: https://mcp.example",
            "hook Stop: a | b",
            "hook Stop: https://h.example",
            "hook Stop: Check",
        ]
    );
}

#[test]
fn a_repeated_key_and_half_a_surrogate_read_as_in_the_client() {
    let json = "\u{feff}{\"history\":\"\\ud83d\",\"mcpServers\":{},\"mcpServers\":{\"a\":{\"command\":\"b\"}}}";
    assert_eq!(brief(Settings::parse(json, "f").unwrap().declared()), ["server a: b"]);
    assert_eq!(Settings::parse("{\n,", "f").unwrap_err(), "it is not valid JSON at line 2");
}

fn commands(json: &str) -> Vec<String> {
    let mut found = Vec::new();
    Settings::parse(json, "f").unwrap().each_value(|keys, value| {
        if let Value::Command(command) = value {
            found.push(format!("{}: {}", keys.join("."), command.line));
        }
    });
    found
}

#[test]
fn a_command_is_known_by_its_key_however_it_is_written() {
    let json = r#"{"apiKey\u0048elper": "a | b", "command": {"x": {"template": "t"}}, "env": {"TEST_COMMAND": "c"},
        "mcp": {"s": {"command": ["my server", "-v"]}}, "notify": ["old"], "notify": ["sh", "-c", "d e"]}"#;
    assert_eq!(commands(json), ["apiKeyHelper: a | b", "mcp.s.command: 'my server' -v", "notify: sh -c 'd e'"]);
}

#[test]
fn no_neighbour_hides_a_command() {
    let deep = "[".repeat(100_000) + &"]".repeat(100_000);
    for neighbour in [&deep, r#""\ud83d""#, "1e999", "null", r#"{"\ud83d": 1}"#] {
        let json = format!(r#"{{"statusLine": {{"a": {neighbour}, "command": "x", "z": {neighbour}}}}}"#);
        assert_eq!(commands(&json), ["statusLine.command: x"]);
    }
    assert_eq!(commands(r#"{"statusLine": {"\ud83d": 1, "command": "x"}}"#), ["statusLine.command: x"]);
}

#[test]
fn plugins_are_found_in_both_versions_of_the_registry() {
    let json = r#"{"plugins":{"old@m":{"installPath":"/a"},"new@m":[{"installPath":"/b","projectPath":"/p"}]}}"#;
    let found = Settings::parse(json, "f").unwrap().installed_plugins();
    let found: Vec<_> = found.iter().map(|plugin| (plugin.folder.as_str(), plugin.project.as_deref())).collect();
    assert_eq!(found, [("/a", None), ("/b", Some("/p"))]);
}

#[test]
fn a_manifest_holds_parts_or_points_to_them() {
    let json = r#"{"mcpServers":"./s.json","agents":["./a.md"],"hooks":{"Stop":[{"hooks":[{"command":"c"}]}]}}"#;
    let manifest = Settings::parse(json, "f").unwrap();
    assert_eq!(manifest.plugin_parts(), [(Part::Settings, "./s.json".into()), (Part::Agents, "./a.md".into())]);
    assert_eq!(brief(manifest.declared_by_plugin()), ["hook Stop: c"]);
}
