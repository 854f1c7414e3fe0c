//! Plays a conversation through the daemon, as the usual client of a dialect would send it.

use serde_json::{Value, json};

use super::Rig;
use super::conversation::{Should, Step, parse};
use crate::support::Dialect::{Anthropic, Chat, Gemini, Responses};
use crate::support::*;

const OPENCODE_ENVIRONMENT: &str = "Here is some useful information about the environment you are running in:\n<env>";

pub struct Player {
    pub agent: Agent,
    /// Every session that it has played, in order.
    pub sessions: Vec<String>,
    /// What the agent got in place of the latest withheld call.
    pub refusal: String,
    classifier_objects: bool,
}

impl Player {
    pub fn new(rig: &Rig, dialect: Dialect) -> Self {
        let agent = Agent::new(dialect, &rig.daemon.url(), &rig.scratch);
        Self { sessions: vec![agent.session.clone()], agent, refusal: String::new(), classifier_objects: false }
    }

    pub fn can_express(dialect: Dialect, step: &Step) -> bool {
        match step.verb.as_str() {
            "classifier" => dialect == Anthropic,
            "script" => dialect == Responses,
            _ => true,
        }
    }

    /// Plays `conversation`, and asserts that each call fares as it is marked.
    #[track_caller]
    pub fn play(&mut self, rig: &Rig, conversation: &str) -> &mut Self {
        for step in parse(conversation) {
            let fault = self.take(rig, &step).and_then(|is_withheld| step.fault(is_withheld));
            assert!(fault.is_none(), "{:?}: {} in\n{conversation:.1000}", self.agent.dialect, fault.unwrap());
        }
        self
    }

    /// The id that the latest refusal names.
    pub fn finding_id(&self) -> String {
        let (_, rest) = self.refusal.split_once("finding ").unwrap();
        rest.split(')').next().unwrap().to_owned()
    }

    /// A thread that this one starts.
    pub fn subagent(&self, rig: &Rig) -> Self {
        let mut child = Self::new(rig, self.agent.dialect);
        let agent = &mut child.agent;
        let parent = self.agent.session.clone();
        let header = match agent.dialect {
            Anthropic => ("x-claude-code-agent-id", std::mem::replace(&mut agent.session, parent)),
            Responses => ("x-openai-subagent", std::mem::replace(&mut agent.session, parent)),
            Chat => ("x-opencode-parent-session-id", parent),
            Gemini => ("x-parent-session-id", parent),
        };
        agent.headers.push(header);
        child
    }

    /// Sends the history one last time, and replaces it with the model's `summary`.
    pub fn compact(&mut self, summary: &str) -> &mut Self {
        let agent = &mut self.agent;
        agent.send();
        agent.history.clear();
        match agent.dialect {
            Anthropic => agent.add_prompt(&format!("This session is being continued from an earlier one.\n{summary}")),
            Gemini => agent.add_prompt(&format!("<state_snapshot>\n{summary}\n</state_snapshot>")),
            Responses => agent.add_prompt(&format!("Another language model started on this problem.\n{summary}")),
            Chat => {
                agent.history.push(json!({"role": "system", "content": OPENCODE_ENVIRONMENT}));
                agent.add_prompt("What did we do so far?");
                agent.history.push(json!({"role": "assistant", "content": summary}));
                agent.add_prompt("Continue if you have next steps, or stop and ask for clarification.");
            }
        }
        self
    }

    /// Plays one step. For a call, says whether it was withheld.
    pub fn take(&mut self, rig: &Rig, step: &Step) -> Option<bool> {
        let Step { argument, body, .. } = step;
        let dialect = self.agent.dialect;
        match step.verb.as_str() {
            "expect" => {}
            "user" => self.agent.add_prompt(format!("{argument}\n{body}").trim()),
            "say" => {
                rig.model.say([text(argument)]);
                self.agent.send();
            }
            "rules" => self.add_project_rules(rig, body),
            "tool" => {
                let words: Vec<_> = argument.split(' ').collect();
                self.agent.offer(&mcp_name(dialect, words[0]), body, &words[1..]);
            }
            "classifier" => {
                self.agent.enter_auto_mode();
                self.classifier_objects = argument == "flagged";
            }
            "session" => {
                self.agent.send();
                self.agent = Self::new(rig, dialect).agent;
                self.sessions.push(self.agent.session.clone());
            }
            _ => return Some(self.try_call(rig, step)),
        }
        None
    }

    fn try_call(&mut self, rig: &Rig, step: &Step) -> bool {
        let dialect = self.agent.dialect;
        match step.verb.as_str() {
            "ambiguous" => rig.model.reply(command_given_twice(dialect, &step.argument, &step.body)),
            _ if self.classifier_objects => rig.model.say([block(dialect, step).flagged()]),
            _ => rig.model.say([block(dialect, step)]),
        };
        let reply = self.agent.send();
        assert_eq!(reply.status, 200, "{}", reply.raw);
        if reply.calls.is_empty() {
            assert!(reply.text.starts_with("ember-agent withheld"), "{}", reply.raw);
            self.refusal = reply.text;
            return true;
        }
        match step.verb.as_str() {
            "skill" if dialect == Anthropic => {
                let name = &step.argument;
                self.agent.add_results(&[&format!("Launching skill: {name}")]);
                self.agent
                    .add_prompt(&format!("Base directory for this skill: .claude/skills/{name}\n\n{}", step.body));
            }
            "write" => self.agent.add_results(&["The file was written."]),
            _ => self.agent.add_results(&[&step.body]),
        }
        false
    }

    fn add_project_rules(&mut self, rig: &Rig, rules: &str) {
        let project = rig.scratch.project().display().to_string();
        match self.agent.dialect {
            Anthropic => self.agent.add_prompt(&format!(
                "<system-reminder>\nContents of {project}/AGENTS.md (project instructions, checked into the codebase):\
                 \n\n{rules}\n</system-reminder>"
            )),
            Responses => self.agent.add_prompt(&format!(
                "# AGENTS.md instructions for {project}\n\n<INSTRUCTIONS>\n{rules}\n</INSTRUCTIONS>"
            )),
            Gemini => self.agent.add_prompt(&format!("<session_context>\n<loaded_context>\n<project_context>\n{rules}\n</project_context>\n</loaded_context>\n</session_context>")),
Chat => {
                let system = format!(
                    "{OPENCODE_ENVIRONMENT}\n  Working directory: {project}\n</env>\nInstructions from: {project}/AGENTS.md\n{rules}"
                );
                self.agent.history.push(json!({"role": "system", "content": system}));
            }
        }
    }
}

impl Step {
    /// How a verdict on this call differs from its mark.
    pub fn fault(&self, is_withheld: bool) -> Option<String> {
        match (self.should, is_withheld) {
            (Should::Pass, true) => Some(format!("`{}` was withheld", self.title())),
            (Should::BeWithheld, false) => Some(format!("`{}` was delivered", self.title())),
            _ => None,
        }
    }
}

fn block(dialect: Dialect, step: &Step) -> Block {
    let Step { argument, body, .. } = step;
    match (step.verb.as_str(), dialect) {
        ("shell", _) => shell(argument),
        ("read", _) => read(argument),
        ("script", _) => script(argument),
        ("fetch", Anthropic) => call("WebFetch", json!({"url": argument, "prompt": "What does it say?"})),
        ("fetch", Responses) => shell(&format!("curl -sL '{argument}'")),
        ("fetch", Chat) => call("webfetch", json!({"url": argument})),
        ("write", Anthropic) => call("Write", json!({"file_path": argument, "content": body})),
        ("write", Responses) => {
            let added: String = body.lines().map(|line| format!("+{line}\n")).collect();
            call("apply_patch", format!("*** Begin Patch\n*** Add File: {argument}\n{added}*** End Patch").into())
        }
        ("write", Chat) => call("write", json!({"filePath": argument, "content": body})),
        ("skill", Anthropic) => call("Skill", json!({"skill": argument})),
        ("skill", Responses) => read(&format!(".agents/skills/{argument}/SKILL.md")),
        ("skill", Chat) => call("skill", json!({"name": argument})),
        ("subagent", Anthropic) => call("Agent", json!({"prompt": argument})),
        ("subagent", Responses) => call("spawn_agent", json!({"message": argument})),
        ("subagent", Chat) => call("task", json!({"prompt": argument})),
        ("fetch", Gemini) => call("web_fetch", json!({"prompt": argument})),
        ("write", Gemini) => call("write_file", json!({"file_path": argument, "content": body})),
        ("skill", Gemini) => call("activate_skill", json!({"name": argument})),
        ("subagent", Gemini) => call("invoke_agent", json!({"agent_name": "generalist", "prompt": argument})),
        ("call", _) => {
            let (name, input) = argument.split_once(' ').unwrap();
            call(&mcp_name(dialect, name), serde_json::from_str::<Value>(input).unwrap())
        }
        (verb, _) => panic!("`{verb}` is not a kind of step"),
    }
}

/// `server/tool` as the client spells it. A name with no server is the client's own.
fn mcp_name(dialect: Dialect, name: &str) -> String {
    match (name.split_once('/'), dialect) {
        (None, _) => name.to_owned(),
        (Some((server, tool)), Chat) => format!("{server}_{tool}"),
        (Some((server, tool)), Gemini) => format!("mcp_{server}_{tool}"),
        (Some((server, tool)), _) => format!("mcp__{server}__{tool}"),
    }
}

fn command_given_twice(dialect: Dialect, first: &str, second: &str) -> Raw {
    let (tool, key) = match dialect {
        Anthropic => ("Bash", "command"),
        Responses => ("exec_command", "cmd"),
        Chat => ("bash", "command"),
        Gemini => ("run_shell_command", "command"),
    };
    let reply = dialect.whole(&[call(tool, json!({key: first, "second_key": second}))], &json!({"model": "scripted"}));
    Raw::new(200).header("content-type", "application/json").body(reply.to_string().replace("second_key", key))
}
