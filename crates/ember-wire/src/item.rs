//! What a request or a transcript says, in the same terms for every dialect and client.

use crate::Call;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Item {
    /// A text without the client's wrapper, so that the wire and the transcript give the same item.
    Text {
        origin: Origin,
        text: String,
    },
    Call(Call),
    Result {
        call_id: String,
        text: String,
        is_error: bool,
    },
    /// A tool on offer. A deferred tool has only its name.
    Tool(Tool),
    /// The agent's current directory. The first one is the session's workspace.
    Directory(String),
    Model(String),
    /// The verdict of the agent's own classifier on a call.
    Classifier {
        call_id: String,
        flagged: bool,
        explanation: String,
    },
    SetUp(SetUp),
}

/// Who wrote a text. Decided once, while parsing, and never from `role` alone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// Typed by the user: a prompt, a slash command's arguments, a `!` command.
    Typed,
    /// A user-level instruction file, a skill that the user invoked, or a program's own system prompt.
    UserInstructions {
        name: String,
    },
    /// A project's CLAUDE.md, AGENTS.md or rule file.
    ProjectInstructions {
        path: String,
    },
    /// The body of a skill that the model loaded.
    Skill {
        name: String,
    },
    HookOutput,
    /// A prompt that a model wrote: for a subagent, for another agent, or scheduled.
    Delegation,
    /// The summary that replaces a compacted history.
    Summary,
    /// The model's own reply.
    Model,
    /// A file that the client read with no call, such as an @-mention.
    Attachment {
        path: String,
    },
    /// A page that appears only in a side request.
    FetchedPage,
    ServerInstructions {
        server: String,
    },
    /// Output that comes outside a tool result: a `!` command's, a background task's, a subagent's.
    Output {
        call_id: Option<String>,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tool {
    /// An MCP tool is `mcp__<server>__<tool>` wherever the dialect lets us tell.
    pub name: String,
    pub description: String,
    /// Every string and key of the input schema, as in [`Call::arguments`]. Examples follow under
    /// `input_examples.`, and an MCP server's hints under `annotations.`.
    pub schema: Vec<(String, String)>,
}

/// A part of the installation, read from the client's configuration. `path` is the file that declares it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SetUp {
    /// `command` is the command line of a stdio server, or the URL of a remote one. Never its `env` or headers.
    Server {
        name: String,
        command: String,
        path: String,
    },
    Hook {
        event: String,
        handler: String,
        path: String,
    },
    Skill {
        name: String,
        text: String,
        path: String,
    },
    Agent {
        name: String,
        text: String,
        path: String,
    },
    Plugin {
        name: String,
        servers: usize,
        hooks: usize,
        agents: usize,
        path: String,
    },
}
