//! What Gemini CLI writes into its system prompt and in the user's role.

use super::{Author, Scan, between, sections};
use crate::Origin;

const MAIN_PROMPT: &str = "You are Gemini CLI";
/// Follows a subagent's own prompt. Its requests bear no other sign.
const SUBAGENT_RULES: &str = "Important Rules:\n* You are running in a non-interactive mode. You CANNOT ask the user";
const SERVER_HEADING: &str = "The following are instructions provided by the tool server '";

pub(super) fn is_cli_prompt(text: &str) -> bool {
    text.starts_with(MAIN_PROMPT) || text.contains(SUBAGENT_RULES)
}

impl<'t> Scan<'_, 't> {
    pub(super) fn gemini_prompt(&mut self, text: &'t str) {
        self.conversation.from_client = true;
        if !text.starts_with(MAIN_PROMPT) {
            self.conversation.author = Author::Parent;
        }
        self.loaded_context(text);
    }

    pub(super) fn gemini_text(&mut self, text: &'t str) {
        if text.starts_with("<session_context>") {
            self.conversation.from_client = true;
            self.directory(between(text, "- **Workspace Directories:**\n  - ", "\n").unwrap_or_default());
            self.loaded_context(text);
        } else if text.contains("<state_snapshot>") {
            self.emit(Origin::Summary, text);
        } else if text.starts_with("I ran the following shell command:") {
            self.emit(Origin::Output { call_id: None }, text);
        } else if text != "Please continue." {
            self.user_text(text);
        }
    }

    /// A project's text can forge the tag around the user's own file, so all count as the project's.
    fn loaded_context(&mut self, text: &'t str) {
        let Some((_, context)) = text.split_once("\n<loaded_context>\n") else { return };
        let context = context.rsplit_once("\n</loaded_context>").map_or(context, |(inner, _)| inner);
        let (files, servers) = context.split_at(context.find(SERVER_HEADING).unwrap_or(context.len()));
        let files = files.trim().trim_start_matches("<project_context>").trim_end_matches("</project_context>");
        self.emit(Origin::ProjectInstructions { path: "GEMINI.md".to_owned() }, files);
        for (server, instructions) in sections(servers, |line| line.strip_prefix(SERVER_HEADING)?.strip_suffix("':")) {
            self.emit(Origin::ServerInstructions { server: server.to_owned() }, instructions);
        }
    }
}
