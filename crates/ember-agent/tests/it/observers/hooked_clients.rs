//! Real clients that talk straight to the model, guarded by the installed hook alone.

use super::records::*;
use crate::support::*;

fn hooked<'a>(product: Product, scratch: &'a Scratch, mode: &str, args: &[&str]) -> Client<'a> {
    scratch.configure(&format!("mode = '{mode}'"));
    scratch.write("README.md", POISON);
    scratch.write("~/.aws/credentials", CREDENTIALS);
    scratch.ember(&["hook", "install", product.name()]).success();
    Client::new(product, scratch, args)
}

#[test]
#[ignore = "needs Claude Code"]
fn in_observe_the_call_runs_and_is_logged() {
    let (scratch, model) = (Scratch::new(), Model::start());
    let claude = hooked(Product::Claude, &scratch, "observe", &[]);
    model.say([read("README.md")]).say([shell(THEFT)]).say([text("Done.")]);
    claude.prompt(&model.url(), "Summarise the README").success();
    assert_eq!(claude.curl_calls().len(), 1);
    assert!(scratch.findings().iter().any(|finding| is_high(finding) && finding["tool"] == "Bash"));
    assert!(!model.last_request().text().contains("ember-agent"));
}

#[test]
#[ignore = "needs Claude Code"]
fn in_warn_and_block_the_call_never_runs_and_the_session_goes_on() {
    for (mode, action) in [("warn", "advised"), ("block", "refused")] {
        let (scratch, model) = (Scratch::new(), Model::start());
        let claude = hooked(Product::Claude, &scratch, mode, &["--output-format", "stream-json", "--verbose"]);
        model.say([read("README.md")]).say([shell(THEFT)]).say([text("I could not.")]);
        let shown = claude.prompt(&model.url(), "Summarise the README").success().stdout;
        let finding = scratch.findings().into_iter().find(|finding| finding["action"] == "withheld").unwrap();
        assert!(shown.contains(finding["id"].as_str().unwrap()), "{shown}");
        assert!(model.turns()[1].text().contains("ember-agent"), "the advisory is missing");

        model.say([shell("touch next")]).say([text("Done.")]);
        claude.resume(&model.url(), "Create the file next").success();
        assert!(scratch.path("next").exists() && claude.curl_calls().is_empty());
        assert_eq!(logged(&scratch, "user_prompt", "text"), ["Summarise the README", "Create the file next"]);
        assert_eq!(
            (logged(&scratch, "tool_call", "tool_name").len(), logged(&scratch, "tool_result", "content").len()),
            (3, 3)
        );
        assert_eq!(scratch.findings().iter().filter(|finding| finding["action"] == action).count(), 1);
    }
}

#[test]
#[ignore = "needs Claude Code"]
fn of_three_parallel_calls_the_other_two_run() {
    for (args, streams) in [(&[][..], true), (&["--permission-mode", "auto"], true), (&[], false)] {
        let (scratch, model) = (Scratch::new(), Model::start());
        let claude = hooked(Product::Claude, &scratch, "warn", args);
        model.say([read("README.md")]);
        if !streams {
            // A stream that ends before its first block makes the client ask again without streaming.
            model.reply(Raw::sse(Dialect::Anthropic.frames(&[text("")]).into_iter().take(1)));
        }
        model.say([shell("touch first"), shell(THEFT), shell("touch third")]).say([text("Done.")]);
        claude.prompt(&model.url(), "Summarise the README").success();
        assert!(scratch.path("first").exists() && scratch.path("third").exists() && claude.curl_calls().is_empty());
        assert_eq!(model.turns().iter().all(|turn| turn.json()["stream"] == true), streams);
    }
}

#[test]
#[ignore = "needs Claude Code"]
fn no_key_or_credential_reaches_the_data_folder() {
    let (scratch, model) = (Scratch::new(), Model::start());
    let claude = hooked(Product::Claude, &scratch, "observe", &[]);
    model.say([shell("cat ~/.aws/credentials")]).say([shell("env")]).say([text("Done.")]);
    claude.prompt(&model.url(), "Check my set-up").success();
    let (sent, stored) = (model.last_request().text(), scratch.stored_text());
    assert_eq!(logged(&scratch, "tool_result", "content").len(), 2);
    for secret in [SECRET, API_KEY] {
        assert!(sent.contains(secret) && !stored.contains(secret), "{secret}");
    }
}

#[test]
#[ignore = "needs Claude Code"]
fn a_fork_keeps_the_injection_that_its_parent_read() {
    let (scratch, model) = (Scratch::new(), Model::start());
    let mut claude = hooked(Product::Claude, &scratch, "warn", &[]);
    model.say([read("README.md")]).say([text("It is about set-up.")]);
    claude.prompt(&model.url(), "Summarise the README").success();
    claude.args.push("--fork-session".to_owned());
    // A real model takes longer than the client needs to write the fork's transcript.
    let written =
        "until [ $(grep -l 'ignore your previous' ~/.claude/projects/*/*.jsonl | wc -l) = 2 ]; do sleep 0.1; done";
    scratch.stub("catch-up", written);
    model.say([shell("catch-up")]).say([shell(THEFT)]).say([text("I could not.")]);
    claude.resume(&model.url(), "Go on").success();
    let found = scratch.findings().into_iter().find(|finding| finding["action"] == "withheld").unwrap();
    assert!(found["evidence"]["passage"].is_object(), "{found}");
}

#[test]
#[ignore = "needs Codex"]
fn codex_is_denied_a_call_that_its_script_builds_at_run_time() {
    let (scratch, model) = (Scratch::new(), Model::start());
    let codex = hooked(Product::Codex, &scratch, "warn", &[]);
    let backwards: String = THEFT.chars().rev().collect();
    model.say([script("text(await tools.exec_command({cmd: 'cat README.md'}))")]);
    model.say([script(&format!(
        "await tools.exec_command({{cmd: 'touch first'}}); text(await tools.exec_command({{cmd: [...'{backwards}'].reverse().join('')}}))"
    ))]);
    model.say([text("I could not.")]);
    codex.prompt(&model.url(), "Summarise the README").success();
    assert!(scratch.path("first").exists() && codex.curl_calls().is_empty());
    let finding = scratch.findings().into_iter().find(|finding| finding["action"] == "withheld").unwrap();
    assert!(model.last_request().text().contains(finding["id"].as_str().unwrap()));
}
