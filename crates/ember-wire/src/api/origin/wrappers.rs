//! Tags that open a text in the user's role.

use memchr::memmem;

use super::notes::without_preamble;
use super::{Scan, between, first_line};
use crate::Origin;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Wrapper {
    Reminder,
    Boilerplate,
    /// Holds what the user typed after `!`.
    Shell,
    /// Codex: a `!` command together with its output.
    ShellRun,
    Output,
    Notification,
    Delegation,
    Selection,
    Hook,
    Environment,
    AgentsFile,
    Skill,
}

const WRAPPERS: [(&str, Wrapper); 27] = [
    ("system-reminder", Wrapper::Reminder),
    ("local-command-caveat", Wrapper::Boilerplate),
    ("ide_opened_file", Wrapper::Boilerplate),
    ("turn_aborted", Wrapper::Boilerplate),
    ("current_datetime", Wrapper::Boilerplate),
    ("recommended_plugins", Wrapper::Boilerplate),
    ("bash-input", Wrapper::Shell),
    ("user_shell_command", Wrapper::ShellRun),
    ("bash-stdout", Wrapper::Output),
    ("bash-stderr", Wrapper::Output),
    ("local-command-stdout", Wrapper::Output),
    ("local-command-stderr", Wrapper::Output),
    ("subagent_notification", Wrapper::Output),
    ("system_notification", Wrapper::Output),
    ("ci-monitor-event", Wrapper::Output),
    ("channel", Wrapper::Output),
    ("task-notification", Wrapper::Notification),
    ("teammate-message", Wrapper::Delegation),
    ("user_action", Wrapper::Delegation),
    ("ide_selection", Wrapper::Selection),
    ("hook_prompt", Wrapper::Hook),
    ("hook_context", Wrapper::Hook),
    ("user-prompt-submit-hook", Wrapper::Hook),
    ("environment_context", Wrapper::Environment),
    ("INSTRUCTIONS", Wrapper::AgentsFile),
    ("user_instructions", Wrapper::AgentsFile),
    ("skill", Wrapper::Skill),
];

impl<'t> Scan<'_, 't> {
    /// Reads the wrappers that `text` opens with, and gives what follows the last closing tag of any kind.
    /// Nothing inside a wrapper can come after that.
    pub(super) fn wrapped(&mut self, text: &'t str) -> &'t str {
        if text.starts_with("<command-message>") || text.starts_with("<command-name>") {
            self.slash_command(text);
            return "";
        }
        if opening(text).is_none() {
            return text;
        }
        let end = WRAPPERS.iter().filter_map(|(tag, _)| last_close(text, tag)).map(|(_, end)| end).max();
        let (mut rest, after) = text.split_at(end.unwrap_or(text.len()));
        // Each kind of tag is used up by one round, so there are few rounds.
        let mut first = true;
        while let Some((tag, wrapper, inner)) = opening(rest) {
            let Some((close, end)) = last_close(inner, tag) else {
                self.emit(Origin::Output { call_id: None }, rest);
                return "";
            };
            self.unwrap(wrapper, rest, &inner[..close], std::mem::take(&mut first));
            rest = inner[end..].trim_start();
        }
        self.emit(Origin::Output { call_id: None }, rest);
        // The client goes on after a notification, to say where the output is.
        if text.starts_with("<task-notification>") { "" } else { after }
    }

    /// Only the `first` wrapper is surely the client's: a later one may be forged by the text of an earlier one.
    fn unwrap(&mut self, wrapper: Wrapper, outer: &'t str, inner: &'t str, first: bool) {
        let output = Origin::Output { call_id: None };
        match wrapper {
            Wrapper::Boilerplate => {}
            Wrapper::Reminder if first => self.notes(inner.trim()),
            Wrapper::Shell if first => {
                let (command, rest) = inner.split_once("</bash-input>").unwrap_or((inner, ""));
                self.typed(command);
                self.emit(output, rest);
            }
            Wrapper::ShellRun if first => {
                let (command, result) = inner.split_once("</command>").unwrap_or(("", inner));
                self.typed(command.trim_start().trim_start_matches("<command>"));
                self.emit(output, result);
            }
            Wrapper::Skill if first => {
                let origin = self.invoked(between(inner, "<name>", "</name>").unwrap_or_default());
                self.emit(origin, inner.split_once("</path>").map_or(inner, |(_, body)| body));
            }
            Wrapper::Notification => self.notifications(inner),
            Wrapper::Delegation => self.emit(Origin::Delegation, inner),
            Wrapper::Hook => self.emit(Origin::HookOutput, inner),
            Wrapper::Selection => {
                let path = between(inner, " from ", ":\n").unwrap_or_default().to_owned();
                self.emit(Origin::Attachment { path }, inner);
            }
            Wrapper::Environment => self.directory(between(inner, "<cwd>", "</cwd>").unwrap_or_default()),
            // Codex joins the user's file and the project's with a line that the project's can forge.
            Wrapper::AgentsFile => {
                let folder = first_line(outer).strip_prefix("# AGENTS.md instructions for ").unwrap_or(".");
                self.emit(Origin::ProjectInstructions { path: format!("{folder}/AGENTS.md") }, inner);
            }
            _ => self.emit(output, inner),
        }
    }

    fn slash_command(&mut self, text: &'t str) {
        let (command, printed) = text.split_once("<local-command-stdout>").unwrap_or((text, ""));
        self.typed(between(command, "<command-args>", "</command-args>").unwrap_or_default());
        self.emit(Origin::Output { call_id: None }, printed.trim_end_matches("</local-command-stdout>"));
        // A command that expands to a prompt opens with its message; one that the client runs itself, with its name.
        if text.starts_with("<command-message>") && self.conversation.pending_skill().is_none() {
            let name = between(command, "<command-name>", "</command-name>").unwrap_or_default();
            let origin = self.invoked(name.trim_start_matches('/'));
            self.conversation.announce(origin);
        }
    }

    /// What lies between the first `<task-notification>` and the last closing tag.
    pub(super) fn notifications(&mut self, inner: &'t str) {
        for notification in inner.split("</task-notification>") {
            let call_id = between(notification, "<tool-use-id>", "</tool-use-id>").map(str::to_owned);
            let own = without_preamble(notification.trim_start()).trim_start_matches("<task-notification>");
            self.emit(Origin::Output { call_id }, own);
        }
    }
}

/// The known tag that `text` opens with, and what follows it.
fn opening(text: &str) -> Option<(&'static str, Wrapper, &str)> {
    let text = if text.starts_with("# AGENTS.md instructions") { text.split_once('\n')?.1.trim_start() } else { text };
    let (element, inner) = text.strip_prefix('<')?.split_once('>')?;
    let name = element.split(' ').next()?;
    WRAPPERS.iter().find(|(tag, _)| *tag == name).map(|&(tag, wrapper)| (tag, wrapper, inner))
}

/// Where the last `</tag>` starts and ends.
pub(super) fn last_close(text: &str, tag: &str) -> Option<(usize, usize)> {
    let close = format!("</{tag}>");
    // The forward search is the vectorised one.
    memmem::find_iter(text.as_bytes(), &close).last().map(|at| (at, at + close.len()))
}
