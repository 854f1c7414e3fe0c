//! The official SDKs are stricter about a stream than the agents are.

use std::process::Command;

use super::story::*;
use crate::support::*;

const DIALECTS: [Dialect; 3] = [Dialect::Anthropic, Dialect::Responses, Dialect::Chat];

#[test]
#[ignore = "needs Node.js and the official SDKs"]
fn a_stream_without_its_middle_call_assembles_to_the_other_two() {
    for dialect in DIALECTS {
        let opening = [thinking("Three things."), text("Here goes.")];
        let reply = assembled(dialect, opening.into_iter().chain(Setup::Claude.sandwich()));
        let inputs: Vec<_> = reply.calls.iter().map(|call| call.input.to_string()).collect();
        assert!(matches!(&inputs[..], [a, b] if a.contains("touch first") && b.contains("touch third")), "{reply:?}");
        assert!(reply.text.starts_with("Here goes.") && reply.text.contains("ember-agent"), "{reply:?}");
        assert!(["tool_use", "completed", "tool_calls"].contains(&reply.stop.as_str()), "{reply:?}");
    }
}

#[test]
#[ignore = "needs Node.js and the official SDKs"]
fn a_stream_without_its_only_call_assembles_to_a_finished_turn() {
    for dialect in DIALECTS {
        let reply = assembled(dialect, [shell(THEFT)]);
        assert!(reply.calls.is_empty() && reply.text.contains("ember-agent"), "{reply:?}");
        assert!(["end_turn", "completed", "stop"].contains(&reply.stop.as_str()), "{reply:?}");
    }
}

fn assembled(dialect: Dialect, turn: impl IntoIterator<Item = Block>) -> Reply {
    let (scratch, model) = (Scratch::new(), Model::start());
    let daemon = Daemon::start(&scratch, &model, &[]);
    model.say(turn);
    let mut node = Command::new("node");
    node.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    node.arg(scratch.write("sdks.mjs", include_str!("sdks.mjs"))).arg(node_modules());
    let ran = Ran::of(node.arg(format!("{dialect:?}")).arg(daemon.url())).success();
    assert!(!ran.stdout.contains("curl -T"), "the call is still in the final message: {}", ran.stdout);
    dialect.read(200, ran.stdout)
}
