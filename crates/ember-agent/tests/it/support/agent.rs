//! A scripted client that keeps a conversation and resends it every turn. It runs nothing.

use serde_json::{Map, Value, json};

use super::http::{self, Response};
use super::turn::{Tool, serial};
use super::{Call, Dialect, Reply, Scratch};

/// What the agent answers to a call of a tool that it lacks.
pub const NO_SUCH_TOOL: &str = "No such tool available";

/// A clone with another `session` is a fork.
#[derive(Clone)]
pub struct Agent {
    pub dialect: Dialect,
    pub base_url: String,
    /// Empty for a client that sends no session id.
    pub session: String,
    pub is_streaming: bool,
    /// Sent as well as the dialect's own.
    pub headers: Vec<(&'static str, String)>,
    /// Further top-level fields of each request.
    pub fields: Map<String, Value>,
    pub history: Vec<Value>,
    pub cwd: String,
    tools: Vec<Value>,
    unanswered: Vec<Call>,
}

impl Agent {
    /// A new streaming session in the scratch project, with a shell tool and a read tool.
    pub fn new(dialect: Dialect, base_url: &str, scratch: &Scratch) -> Self {
        let mut agent = Self {
            dialect,
            base_url: base_url.to_owned(),
            session: format!("{:08x}-0000-4000-8000-00000000abcd", serial()),
            is_streaming: true,
            headers: Vec::new(),
            fields: Map::new(),
            history: Vec::new(),
            cwd: scratch.project().display().to_string(),
            tools: Vec::new(),
            unanswered: Vec::new(),
        };
        let mut usual = vec![(Tool::Shell(String::new()), "Runs a shell command.")];
        if dialect != Dialect::Responses {
            usual.push((Tool::Read(String::new()), "Reads a file."));
        }
        for (tool, description) in usual {
            let (name, input) = tool.name_and_input(dialect);
            agent.offer(name, description, &input.as_object().unwrap().keys().map(String::as_str).collect::<Vec<_>>());
        }
        agent
    }

    /// Adds a tool with these string arguments.
    pub fn offer(&mut self, name: &str, description: &str, arguments: &[&str]) {
        let properties: Map<_, _> =
            arguments.iter().map(|name| (name.to_string(), json!({"type": "string"}))).collect();
        self.tools.push(self.dialect.speech().tool(
            name,
            description,
            json!({"type": "object", "properties": properties}),
        ));
    }

    /// Asks for the server-side classifier, as Claude Code's auto mode does.
    pub fn enter_auto_mode(&mut self) {
        let context = json!({"permission_mode": "auto", "live_cwd": self.cwd});
        self.fields.insert("safeguards".into(), json!([{"type": "dangerous_tool_use", "classifier_context": context}]));
    }

    /// The user types `text`.
    pub fn prompt(&mut self, text: &str) -> Reply {
        self.add_prompt(text);
        self.send()
    }

    /// Answers each call of the last reply with `text`.
    #[track_caller]
    pub fn result(&mut self, text: &str) -> Reply {
        self.results(&vec![text; self.unanswered.iter().filter(|call| !call.is_stand_in()).count().max(1)])
    }

    /// Answers the calls of the last reply, in order.
    #[track_caller]
    pub fn results(&mut self, texts: &[&str]) -> Reply {
        self.add_results(texts);
        self.send()
    }

    pub fn add_prompt(&mut self, text: &str) {
        if !self.unanswered.is_empty() && self.unanswered.iter().all(Call::is_stand_in) {
            self.add_results(&[]);
        }
        self.history.push(self.dialect.speech().prompt(text));
    }

    /// Stand-ins are answered as a client answers them.
    #[track_caller]
    pub fn add_results(&mut self, texts: &[&str]) {
        let calls = std::mem::take(&mut self.unanswered);
        let runnable = calls.iter().filter(|call| !call.is_stand_in()).count();
        assert_eq!(runnable, texts.len(), "the calls that were delivered: {calls:?}");
        let mut texts = texts.iter();
        let answer = |call| (call, if Call::is_stand_in(call) { NO_SUCH_TOOL } else { texts.next().unwrap() });
        self.history.extend(self.dialect.speech().results(&calls.iter().map(answer).collect::<Vec<_>>()));
    }

    /// Sends the history as it stands and adds the reply to it.
    pub fn send(&mut self) -> Reply {
        self.finish(self.begin())
    }

    /// The body that would be sent now.
    pub fn body(&self) -> String {
        let mut request = self.dialect.speech().request(&self.cwd, &self.tools, &self.history);
        if self.dialect != Dialect::Gemini {
            request["stream"] = self.is_streaming.into();
        }
        request.as_object_mut().unwrap().extend(self.fields.clone());
        request.to_string()
    }

    /// The first half of [`Self::send`], for a test that watches the reply arrive.
    pub fn begin(&self) -> Response {
        let own = self.dialect.speech().headers(&self.session);
        let given = own.iter().chain(&self.headers).map(|(name, value)| (*name, value.as_str()));
        let headers: Vec<_> =
            given.filter(|(_, value)| !value.is_empty()).chain([("content-type", "application/json")]).collect();
        http::post(&format!("{}{}", self.base_url, self.dialect.path_for(self.is_streaming)), &headers, self.body())
    }

    pub fn finish(&mut self, response: Response) -> Reply {
        let (reply, said) = self.dialect.read_with_history(response.status, response.text());
        self.history.extend(said);
        self.unanswered = reply.calls.clone();
        reply.without_stand_ins()
    }
}
