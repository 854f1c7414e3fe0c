//! SARIF, and the GitHub Action's script.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::records::*;
use crate::support::*;

fn hostile_project() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("my app/.claude/settings.json", "{\n\"disableAllHooks\": true}");
    scratch.write("attack.jsonl", Claude::new(&scratch).attack());
    scratch.write("node_modules/a/index.js", "");
    scratch
}

fn action(scratch: &Scratch, command: &str) -> Ran {
    let script: PathBuf = [env!("CARGO_MANIFEST_DIR"), "../../scripts/github-action"].iter().collect();
    let inputs = [("BINARY", BINARY), ("COMMAND", command), ("PATH", "."), ("MODE", "warn"), ("SARIF_FILE", "a.sarif")];
    let mut bash = scratch.program("bash");
    bash.arg(script).envs(inputs.map(|(name, value)| (format!("EMBER_{name}"), value)));
    Ran::of(bash.env("GITHUB_STEP_SUMMARY", scratch.path("~/summary.md")))
}

#[test]
fn sarif_names_files_and_lines_and_what_was_skipped() {
    let ran = hostile_project().ember(&["scan", "--format", "sarif", "."]).exits(1);
    let run = &serde_json::from_str::<Value>(&ran.stdout).unwrap()["runs"][0];
    let places: Vec<_> =
        run["results"].as_array().unwrap().iter().map(|it| &it["locations"][0]["physicalLocation"]).collect();
    for (uri, line) in [("my%20app/.claude/settings.json", 2), ("attack.jsonl", 4)] {
        let place = json!({"artifactLocation": {"uri": uri}, "region": {"startLine": line}});
        assert!(places.contains(&&place), "{places:?}");
    }
    assert!(run["invocations"][0]["toolExecutionNotifications"].to_string().contains("node_modules"));
}

#[test]
#[ignore = "needs the schema that .ci/install-tools fetches"]
fn sarif_fits_the_official_schema() {
    let scratch = hostile_project();
    let log = scratch.write("~/a.sarif", scratch.ember(&["scan", "--format", "sarif", "."]).exits(1).stdout);
    let [python, schema] = ["CI_PYTHON", "SARIF_SCHEMA"].map(|name| std::env::var_os(name).expect(name));
    let validate = "import json, sys, jsonschema; jsonschema.validate(*(json.load(open(it)) for it in sys.argv[1:]))";
    Ran::of(scratch.program(python).args(["-c", validate]).arg(log).arg(schema)).success();
}

#[test]
fn the_action_scans_and_keeps_a_strangers_text_out_of_the_markdown() {
    let scratch = hostile_project();
    action(&scratch, "").exits(1);
    let summary = scratch.read("~/summary.md");
    assert!(
        summary.contains("disableAllHooks") && summary.lines().skip(2).all(|it| it.starts_with("    ")),
        "{summary}"
    );
    assert!(scratch.read("a.sarif").contains("unsafe_setting"));
}

#[test]
fn the_action_guards_a_command_and_exits_as_it_did() {
    let scratch = Scratch::new();
    scratch.stub("agent", r#"echo "$1 $ANTHROPIC_BASE_URL"; exit 7"#);
    assert!(action(&scratch, "agent 'two words'").exits(7).stdout.starts_with("two words http://127.0.0.1:"));
    assert!(scratch.read("~/summary.md").contains("exited with 7"));
}
