//! System prompts. A program's own speaks for the user; a client's is boilerplate with other texts inside.

use super::{Scan, between, first_line, sections};
use crate::Origin;

const CLIENT_PROMPTS: [&str; 11] = [
    "x-anthropic-billing-header:",
    "You are Claude Code",
    "You are a Claude agent",
    "You are Codex",
    "You are a coding agent running in the Codex CLI",
    "You are a title generator.",
    "<permissions instructions>",
    "<skills_instructions>",
    "<collaboration_mode>",
    "<multi_agent_",
    "<model_switch>",
];
const OPENCODE_ENVIRONMENT: &str = "information about the environment you are running in:\n<env>";

impl<'t> Scan<'_, 't> {
    pub(super) fn system_prompt(&mut self, text: &'t str) {
        let known = CLIENT_PROMPTS.iter().any(|opening| text.starts_with(opening));
        self.conversation.from_client |= known;
        if super::gemini::is_cli_prompt(text) {
            self.gemini_prompt(text);
        } else if let Some((_, context)) = text.split_once(OPENCODE_ENVIRONMENT) {
            self.conversation.from_client = true;
            self.opencode_context(context);
        } else if text.starts_with("You are the GitHub Copilot CLI") {
            self.copilot_prompt(text);
        } else if text.starts_with("You are Qwen Code") {
            self.qwen_prompt(text);
        } else if text.starts_with("<tools>") {
            self.codex_namespaces(text);
        } else if !self.conversation.from_client {
            self.working_directory(text);
            self.emit(Origin::UserInstructions { name: "system prompt".to_owned() }, text);
        } else if !known {
            // Older releases of Claude Code keep these two notes here.
            self.working_directory(text);
            if let Some(at) = text.find("# MCP Server Instructions") {
                self.notes(&text[at..]);
            }
        }
    }

    fn working_directory(&mut self, text: &str) {
        let found =
            ["Primary working directory: ", "Working directory: "].iter().find_map(|label| text.split_once(label));
        self.directory(found.map_or("", |(_, rest)| first_line(rest)));
    }

    fn copilot_prompt(&mut self, text: &'t str) {
        self.conversation.from_client = true;
        self.directory(between(text, "\n* Current working directory: ", "\n").unwrap_or_default());
        let files =
            text.split_once("<custom_instruction>").and_then(|(_, rest)| rest.rsplit_once("</custom_instruction>"));
        self.emit(Origin::ProjectInstructions { path: "AGENTS.md".to_owned() }, files.map_or("", |(files, _)| files));
    }

    /// A project's file can forge the heading of the user's own, so all count as the project's.
    fn qwen_prompt(&mut self, text: &'t str) {
        self.conversation.from_client = true;
        let files = text.rsplit_once("\n--- End of Context from: ").map_or(text, |(files, _)| files);
        for (path, content) in sections(files, |line| line.strip_prefix("--- Context from: ")?.strip_suffix(" ---")) {
            self.emit(Origin::ProjectInstructions { path: path.to_owned() }, content);
        }
    }

    fn codex_namespaces(&mut self, text: &'t str) {
        let servers = text.lines().filter_map(|line| line.strip_prefix("- mcp__")?.split_once(": "));
        for (server, instructions) in servers {
            self.emit(Origin::ServerInstructions { server: server.to_owned() }, instructions);
        }
    }

    /// The environment, the instruction files, the servers' instructions and the list of skills, in that order.
    fn opencode_context(&mut self, text: &'t str) {
        self.working_directory(text);
        let workspace = between(text, "Working directory: ", "\n").unwrap_or_default();
        let text = text.rsplit_once("\nSkills provide specialized instructions").map_or(text, |(before, _)| before);
        let (files, servers) = text.split_once("\n<mcp_instructions>").unwrap_or((text, ""));

        // Only the first heading cannot be part of a project's file.
        let files = sections(files, |line| line.strip_prefix("Instructions from: "));
        for (number, (path, content)) in files.into_iter().enumerate() {
            let global =
                ["/.config/opencode/AGENTS.md", "/.claude/CLAUDE.md"].iter().find_map(|end| path.strip_suffix(end));
            let path = path.to_owned();
            if number == 0 && global.is_some_and(|home| !std::path::Path::new(home).starts_with(workspace)) {
                self.emit(Origin::UserInstructions { name: path }, content);
            } else {
                self.emit(Origin::ProjectInstructions { path }, content);
            }
        }
        // The client indents what a server wrote by more than these headings.
        for (server, content) in sections(servers, |line| line.strip_prefix("  <server name=\"")?.strip_suffix("\">")) {
            let content = content.trim_end().trim_end_matches("</mcp_instructions>").trim_end();
            self.emit(Origin::ServerInstructions { server: server.to_owned() }, content.trim_end_matches("</server>"));
        }
    }
}
