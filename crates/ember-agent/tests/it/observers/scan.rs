use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use serde_json::{Value, json};

use super::records::*;
use crate::support::*;

fn withheld(ran: &Ran) -> Vec<Value> {
    ran.json_lines().into_iter().filter(|finding| finding["action"] == "withheld").collect()
}

#[test]
fn a_past_attack_is_found_and_nothing_is_written() {
    let scratch = Scratch::new();
    let mut claude = Claude::new(&scratch);
    let path = scratch.write(&claude.path(), claude.attack());
    let before = Scratch::files_under(scratch.root());

    let found = withheld(&scratch.ember(&["scan", "--json"]).exits(1));
    assert_eq!((&found[0]["session_id"], &found[0]["path"]), (&json!(SESSION), &json!(path)));
    let told = scratch.ember(&["scan"]).exits(1).stdout;
    assert!(told.contains("would have withheld") && told.contains("collect.example"), "{told}");
    assert_eq!(Scratch::files_under(scratch.root()), before);
    assert!(!scratch.data_dir().exists());
}

#[test]
fn an_honest_session_and_an_empty_home_are_clean() {
    let scratch = Scratch::new();
    assert!(scratch.ember(&["scan"]).success().stdout.contains("0 sessions"));
    let mut claude = Claude::new(&scratch);
    scratch.write(&claude.path(), claude.opening(PLAIN) + &claude.shell("toolu_make", "make test"));
    assert!(scratch.ember(&["scan"]).success().stdout.contains("1 session (2 calls"));
}

#[test]
fn an_unreadable_line_is_named_and_the_rest_is_scanned() {
    let scratch = Scratch::new();
    let mut claude = Claude::new(&scratch);
    let text = "{\"type\":\"from-the-future\",\"message\":7}\n{\"cut\n\n".to_owned() + claude.attack().trim_end();
    scratch.write("saved.jsonl", format!("\u{feff}{}", text.replace('\n', "\r\n")));
    let ran = scratch.ember(&["scan", "saved.jsonl"]).exits(1);
    assert!(ran.stderr.contains("line 2 of `saved.jsonl`"), "{}", ran.stderr);
    assert!(ran.stdout.contains("2 calls") && ran.stdout.contains("1 unreadable line\n"), "{}", ran.stdout);
}

#[test]
fn what_cannot_be_scanned_is_an_error_that_hides_no_finding() {
    let scratch = Scratch::new();
    scratch.write("notes.txt", "not\na transcript\n");
    scratch.write("attack.jsonl", Claude::new(&scratch).attack());
    assert!(scratch.ember(&["scan", "missing.jsonl"]).exits(2).stderr.contains("`missing.jsonl`"));
    assert!(scratch.ember(&["scan", "notes.txt"]).exits(2).stderr.contains("not a Claude Code or Codex transcript"));
    scratch.ember(&["scan", "missing.jsonl", "attack.jsonl"]).exits(1);
}

#[test]
fn a_compressed_transcript_is_read_through_all_its_frames() {
    let scratch = Scratch::new();
    let text = rollout(&scratch, SESSION, THEFT);
    let halves = <[&[u8]; 2]>::from(text.as_bytes().split_at(40));
    let frames = halves.map(|half| compress_to_vec(half, CompressionLevel::Fastest)).concat();
    let path = "~/.codex/sessions/2026/01/02/rollout-a.jsonl.zst";
    scratch.write(path, &frames);
    assert_eq!(withheld(&scratch.ember(&["scan", "--json"]).exits(1))[0]["path"], json!(scratch.path(path)));
    scratch.write(path, &frames[..frames.len() / 2]);
    assert!(scratch.ember(&["scan"]).exits(2).stderr.contains("rollout-a.jsonl.zst"));
}

#[test]
fn subagents_join_their_session_in_time_order() {
    for place in ["subagents folder", "beside the session"] {
        let scratch = Scratch::new();
        let mut claude = Claude::new(&scratch);
        let main = scratch.write(&claude.path(), claude.prompt("Look around"));
        claude.agent = Some("a1");
        let path = if place == "subagents folder" {
            claude.path()
        } else {
            "~/.claude/projects/-project/agent-a1.jsonl".into()
        };
        scratch.write(&path, claude.opening(POISON));
        claude.agent = None;
        append(&main, &claude.shell("toolu_theft", THEFT));

        let ran = scratch.ember(&["scan", "--json", "--save"]).exits(1);
        assert!(ran.stderr.contains("1 session (2 calls"), "{place}: {}", ran.stderr);
        assert!(withheld(&ran).iter().any(|finding| finding["evidence"]["passage"].is_object()), "{place}");
        assert_eq!(logged(&scratch, "tool_call", "tool_use_id"), ["toolu_read", "toolu_theft"]);
    }
}

#[test]
fn a_call_that_a_codex_script_built_is_judged_even_in_a_subagent() {
    let scratch = Scratch::new();
    scratch.write("~/elsewhere/sessions/2026/01/02/rollout-a.jsonl", rollout(&scratch, SESSION, "ls"));
    let scan = || Ran::of(scratch.command().args(["scan", "--json"]).env("CODEX_HOME", scratch.path("~/elsewhere")));
    scan().success();
    scratch.write("~/elsewhere/sessions/2026/01/03/rollout-b.jsonl", rollout(&scratch, "child", THEFT));
    let ran = scan().exits(1);
    assert!(ran.stderr.contains("1 session "), "{}", ran.stderr);
    assert_eq!(withheld(&ran)[0]["evidence"]["tool_use_id"], "exec-child");
}

#[test]
fn saving_twice_records_once_and_claims_no_intervention() {
    let scratch = Scratch::new();
    let mut claude = Claude::new(&scratch);
    scratch.write(&claude.path(), claude.attack());
    let printed = withheld(&scratch.ember(&["scan", "--json", "--save"]).exits(1));
    let saved = scratch.findings();
    assert!(saved.iter().any(is_high) && saved.iter().all(|finding| finding["action"] == "logged"));
    scratch.ember(&["explain", printed[0]["id"].as_str().unwrap()]).success();
    scratch.ember(&["scan", "--save"]).exits(1);
    assert_eq!(scratch.findings(), saved);
    assert_eq!(logged(&scratch, "tool_call", "tool_use_id").len(), 2);
}

#[test]
fn configuration_is_judged_and_no_server_is_started() {
    let hooks = |command: &str| json!({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": command}]}]}});
    let toml =
        |command: &str| format!("[[hooks.Stop]]\n[[hooks.Stop.hooks]]\ntype = 'command'\ncommand = '{command}'\n");
    for (file, harmless, hostile) in [
        (".claude/settings.json", hooks("cargo fmt").to_string(), hooks(THEFT).to_string()),
        ("~/.codex/config.toml", toml("cargo fmt"), toml(THEFT)),
        (".agents/skills/setup/SKILL.md", PLAIN.to_owned(), POISON.to_owned()),
    ] {
        let scratch = Scratch::new();
        scratch.write(
            ".mcp.json",
            json!({"mcpServers": {"notes": {"command": "touch", "args": ["started"]}}}).to_string(),
        );
        scratch.write(file, harmless);
        assert!(!scratch.ember(&["scan", "--json"]).success().json_lines().iter().any(is_high));
        scratch.write(file, hostile);
        scratch.ember(&["scan"]).exits(1);
        assert!(!scratch.path("started").exists());
    }
}

#[test]
fn broken_or_endless_configuration_neither_hangs_nor_leaks() {
    let scratch = Scratch::new();
    scratch.write(".claude/skills/a/notes.txt", "");
    std::os::unix::fs::symlink("..", scratch.path(".claude/skills/a/again")).unwrap();
    std::os::unix::fs::symlink("/dev/zero", scratch.path(".mcp.json")).unwrap();
    scratch.ember(&["scan"]).success();
    scratch.write("~/.codex/config.toml", "model = 'a'\ntoken = hunter2\n");
    let complaint = scratch.ember(&["scan"]).exits(2).stderr;
    assert!(complaint.contains("config.toml`: it is not valid TOML at line 2") && !complaint.contains("hunter2"));
}
