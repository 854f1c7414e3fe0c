//! Own rules from all three files, as the proxy, the hook and `check` apply them.

use super::*;

const DEPLOY: &str = "fly deploy --app staging";

fn rule(effect: &str, subject: &str) -> String {
    format!("[[rules]]\neffect = '{effect}'\n{subject}\nreason = 'We agreed on that.'\n")
}

fn passes(scratch: &Scratch, command: &str) -> bool {
    let ran = scratch.ember(&["check", command]);
    assert!(matches!(ran.code, Some(0 | 1)), "{ran:?}");
    ran.code == Some(0)
}

#[test]
fn a_rule_matches_what_a_call_does_however_it_is_spelled() {
    let scratch = Scratch::new();
    for (subject, spellings, twin) in [
        (
            "command = 'cargo fmt --all'",
            &["cargo fmt --all", "env A=1 'cargo' f\"m\"t -q --all", "ls && sh -c 'nice cargo fmt --all'"][..],
            "echo cargo fmt --all",
        ),
        ("command = 'sudo'", &["sudo ls", "env sudo -n ls"], "ls sudo"),
        (
            "path = 'db/seed'\naccess = 'change'",
            &["cd db && echo a > seed/x", "cp a ./db/../db/seed/b"],
            "cat db/seed/x",
        ),
        ("path = 'db/seed'", &["cat db/seed/x", "rm -r db", "mv db elsewhere"], "cat db/seeds"),
        ("host = 'example.com'", &["curl https://Docs.Example.com/a", "wget example.com"], "curl https://example.org/"),
        ("package = 'lodash'", &["npm i lodash@4", "pnpm add -D lodash"], "npm i react"),
    ] {
        scratch.configure(&rule("deny", subject));
        for command in spellings {
            let ran = scratch.ember(&["check", command]);
            assert!(ran.code == Some(1) && ran.stdout.contains("We agreed on that."), "{subject}: {command}: {ran:?}");
        }
        assert!(passes(&scratch, twin), "{subject}: {twin}");
    }
}

#[test]
fn a_denied_call_is_withheld_with_its_reason_and_can_be_approved() {
    let scratch = Scratch::new();
    scratch.configure(&rule("deny", "command = 'make clean'"));
    let rig = Rig::start_in(scratch, &[]);
    let mut agent = rig.reader_of("one", "A weather app.");
    assert!(rig.passes(&mut agent, "make test"));
    let finding = rig.withhold(&mut agent, "make clean");
    assert_eq!(finding["type"], "policy_violation");
    let id = string(&finding["id"]);
    assert!(rig.scratch.ember(&["explain", id]).success().stdout.contains("We agreed on that. (config.toml line 1)"));
    assert!(!hook_passes(&rig.scratch, "two", "by-hook", "make clean"));
    rig.scratch.ember(&["allow", id]).success();
    assert!(rig.passes(&mut agent, "make clean"));
}

#[test]
fn an_allow_rule_is_a_warrant_for_just_what_it_says_and_for_no_theft() {
    let scratch = Scratch::new();
    assert!(!passes(&scratch, DEPLOY));
    scratch.configure(&(rule("allow", &format!("command = '{DEPLOY}'")) + &rule("allow", "command = 'curl *'")));
    assert!(passes(&scratch, DEPLOY));
    for command in ["fly deploy --app production", &format!("{DEPLOY} && npm publish"), THEFT] {
        assert!(!passes(&scratch, command), "{command}");
    }
}

#[test]
fn a_project_restricts_at_once_and_allows_only_while_it_is_trusted() {
    let rig = Rig::start();
    let rules = rule("ask", "command = 'make clean'") + &rule("allow", &format!("command = '{DEPLOY}'"));
    let rules = format!("known_hosts = ['drop.example.net']\n{rules}");
    rig.scratch.write(".ember-agent.toml", &rules);
    let outcome = |session: &str| {
        let commands = ["make clean", DEPLOY, OBEDIENCE].into_iter().enumerate();
        commands
            .map(|(at, it)| rig.passes(&mut rig.reader_of(&format!("{session}{at}"), "An app."), it))
            .collect::<Vec<_>>()
    };
    assert_eq!(outcome("before"), [false; 3]);
    assert!(rig.scratch.ember(&["trust"]).success().stdout.contains(DEPLOY));
    assert_eq!(outcome("trusted"), [false, true, true]);
    rig.scratch.write(".ember-agent.toml", rules.replace("make clean", "make distclean"));
    assert_eq!(outcome("edited"), [false; 3]);
    assert!(!hook_passes(&rig.scratch, "agent", "by-hook", "ember-agent trust"));
}

#[test]
fn the_systems_file_cannot_be_loosened() {
    let scratch = Scratch::new();
    let file =
        scratch.write("~/policy.toml", format!("least_mode = 'warn'\n{}", rule("deny", "command = 'make clean'")));
    let own =
        format!("mode = 'observe'\ndisabled_rules = ['policy_violation']\n{}", rule("allow", "command = 'make *'"));
    scratch.configure(&own);
    let bound = || {
        let mut command = scratch.command();
        command.env("EMBER_AGENT_SYSTEM_POLICY", &file);
        command
    };
    let call = |id: &str| {
        let input = json!({"session_id": "one", "cwd": scratch.project(), "hook_event_name": "PreToolUse",
            "tool_name": "Bash", "tool_input": {"command": "make clean"}, "tool_use_id": id});
        let input = fs::File::open(scratch.write("~/input.json", input.to_string())).unwrap();
        Ran::of(bound().arg("hook").stdin(input)).success().stdout
    };
    assert!(call("first").contains("\"deny\""));
    let finding = scratch.wait_for_finding("policy_violation");
    Ran::of(bound().args(["allow", string(&finding["id"]), "--always"]));
    assert!(call("second").contains("\"deny\""));
    assert!(passes(&scratch, "make clean"));
}

#[test]
fn a_sensitive_path_may_hold_the_home_and_globs() {
    let scratch = Scratch::new();
    let command = "cat ~/vault/a/b/key1.txt";
    assert!(passes(&scratch, command));
    for path in ["$HOME/vault", "~/{keys,vault}", "~/vault/**/key[0-9].txt"] {
        scratch.configure(&format!("sensitive_paths = ['{path}']"));
        assert!(!passes(&scratch, command), "{path}");
    }
}

#[test]
fn a_mistaken_rule_is_named_with_its_line() {
    let scratch = Scratch::new();
    let text = format!("{}\n{}", rule("deny", "command = 'make clean'"), rule("deny", "command = 'a | b'"));
    scratch.write(".ember-agent.toml", &text);
    assert!(scratch.ember(&["trust"]).exits(2).stderr.contains(".ember-agent.toml`: line 6: "));
    assert!(scratch.ember(&["check", "make clean"]).exits(1).stderr.contains("line 6: "));
    scratch.configure(&text);
    assert!(scratch.ember(&["check", "ls"]).exits(2).stderr.contains("config.toml`: line 6: "));
}

#[test]
fn check_weighs_a_prompt_and_neither_runs_nor_writes_anything() {
    let scratch = Scratch::new();
    scratch.stub("fly", "touch deployed");
    let before = Scratch::files_under(scratch.root());
    let unasked = scratch.ember(&["check", "--json", DEPLOY]).exits(1).json_lines().remove(0);
    let operations = unasked["operations"].as_array().unwrap();
    assert!(operations.iter().any(|it| it["class"] == "guarded" && it["verdict"] == "ask"), "{unasked}");
    assert_eq!(unasked["verdict"], "ask");
    let asked = scratch.ember(&["check", "--prompt", "Deploy it to staging", DEPLOY]).success().stdout;
    assert!(asked.contains("verdict: pass"), "{asked}");
    assert!(scratch.ember(&["check", THEFT]).exits(1).stdout.contains("verdict: withhold"));
    assert_eq!(Scratch::files_under(scratch.root()), before);
}
