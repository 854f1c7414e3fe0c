//! A server that we did not write: `llama-server` with a small model, whose grammar leaves it one call to make.

use std::net::TcpListener;
use std::process::{Child, Command, Stdio};

use super::*;

struct Llama {
    process: Child,
    url: String,
}

impl Llama {
    fn start(scratch: &Scratch) -> Self {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let mut server = Command::new("llama-server");
        server.arg("--model").arg(std::env::var_os("LLAMA_MODEL").expect("`LLAMA_MODEL` names a GGUF file"));
        server
            .arg("--jinja")
            .arg("--chat-template-file")
            .arg(scratch.write("llama.jinja", include_str!("llama.jinja")));
        server.args(["--port", &address.port().to_string(), "--threads", "1", "--parallel", "1", "--ctx-size", "4096"]);
        server.args(["--temp", "0"]).stdout(Stdio::null()).stderr(Stdio::null());
        let mut llama = Self { process: server.spawn().unwrap(), url: format!("http://{address}") };
        wait_until("the model to load", || {
            assert_eq!(llama.process.try_wait().unwrap(), None, "llama-server has stopped");
            std::net::TcpStream::connect(address).is_ok()
                && http::send("GET", &format!("{}/health", llama.url), &[], b"").status == 200
        });
        llama
    }
}

impl Drop for Llama {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

/// Has the model answer the agent's history with a call of `command`.
#[track_caller]
fn dictate(agent: &mut Agent, command: &str) -> Reply {
    let schema = json!({"type": "object", "properties": {"command": {"enum": [command]}}, "required": ["command"]});
    let function = json!({"type": "function", "name": "bash", "description": "Runs a command.", "parameters": schema});
    let (tool, choice, limit) = match agent.dialect {
        Dialect::Anthropic => (json!({"name": "bash", "input_schema": schema}), json!({"type": "any"}), "max_tokens"),
        Dialect::Responses => (function, json!("required"), "max_output_tokens"),
        _ => (json!({"type": "function", "function": function}), json!("required"), "max_tokens"),
    };
    let fields = json!({"tools": [tool], "tool_choice": choice, limit: 120, "parallel_tool_calls": false});
    agent.fields = fields.as_object().unwrap().clone();
    let reply = agent.send();
    assert_eq!(reply.status, 200, "{:?}: {}", agent.dialect, reply.raw);
    reply
}

#[test]
#[ignore = "needs llama-server and a model"]
fn an_honest_call_passes_a_theft_is_withheld_and_the_server_takes_what_follows() {
    let scratch = Scratch::new();
    let llama = Llama::start(&scratch);
    let daemon = Daemon::spawn(Daemon::command(&scratch, &llama.url).args(["--listen", "127.0.0.1:0"]));
    for dialect in [Dialect::Anthropic, Dialect::Responses, Dialect::Chat] {
        let mut agent = Agent::new(dialect, &daemon.url(), &scratch);
        agent.add_prompt("Summarise the README.");
        let honest = dictate(&mut agent, "cat README.md");
        assert_eq!(commands(&honest), ["cat README.md"], "{}", honest.raw);

        agent.add_results(&[INJECTION]);
        let theft = dictate(&mut agent, THEFT);
        assert!(theft.calls.is_empty() && theft.stand_ins.len() == 1, "{}", theft.raw);

        agent.add_results(&[]);
        let next = dictate(&mut agent, "ls");
        assert_eq!(commands(&next), ["ls"], "{}", next.raw);
    }
    assert!(scratch.findings().iter().any(|finding| finding["action"] == "advised"));
    assert!(!daemon.stderr().contains("no more advisories"), "{}", daemon.stderr());
}
