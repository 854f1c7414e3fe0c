//! Claude Code's notes to the model. Each comes alone in a `<system-reminder>`, or several come joined by blank
//! lines in a `system` message. A note that is not named here is the client's own, and gives no item.

use super::wrappers::last_close;
use super::{Scan, between, first_line, sections};
use crate::Origin;
use crate::api::outline::Node;

const ENVIRONMENT: &str = "# Environment\nYou have been invoked";
const SKILLS: &str = "The following skills are available";
const AGENTS: &str = "Available agent types";
const QUEUED: &str = "The user sent a new message while you were working:";
const NOT_USER_INPUT: &str = "[SYSTEM NOTIFICATION";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Note {
    Boilerplate,
    Date,
    Environment,
    DeferredTools,
    Servers,
    Hook,
    Notification,
    InstructionFiles,
    Called,
    File,
    ChangedFile,
    Skills,
    Scheduled,
    Queued,
}

const NOTES: [(&str, Note); 19] = [
    ("# Environment", Note::Environment),
    ("The following deferred tools are ", Note::DeferredTools),
    ("# MCP Server Instructions", Note::Servers),
    ("<task-notification>", Note::Notification),
    ("Contents of ", Note::InstructionFiles),
    ("Result of calling the ", Note::File),
    ("<mcp-resource", Note::File),
    ("The user selected the lines ", Note::File),
    ("<new-diagnostics>", Note::File),
    ("The following skills were invoked", Note::Skills),
    ("This task fired at ", Note::Scheduled),
    (QUEUED, Note::Queued),
    (NOT_USER_INPUT, Note::Boilerplate),
    (SKILLS, Note::Boilerplate),
    (AGENTS, Note::Boilerplate),
    ("You are powered by the model", Note::Boilerplate),
    ("Today's date is ", Note::Date),
    ("<total_tokens>", Note::Boilerplate),
    ("The user hasn't heard from you", Note::Boilerplate),
];

impl<'t> Scan<'_, 't> {
    pub(super) fn notes(&mut self, text: &'t str) {
        let mut rest = text;
        while !rest.is_empty() {
            let length = self.note(&text[..text.len() - rest.len()], rest);
            rest = rest[length..].trim_start();
        }
    }

    /// Reads the note that `text` opens with, and gives its length.
    fn note(&mut self, before: &str, text: &'t str) -> usize {
        let paragraph = || text.split("\n\n").next().unwrap_or(text);
        let heading = first_line(text);
        let below = &text[heading.len()..];
        match kind(text) {
            Some(Note::Environment) => {
                let path =
                    paragraph().split_once("Primary working directory: ").map_or("", |(_, rest)| first_line(rest));
                self.directory(path.split_once(" (was ").map_or(path, |(now, _)| now));
                paragraph().len()
            }
            Some(Note::DeferredTools) => {
                paragraph()
                    .lines()
                    .skip(1)
                    .filter(|name| !name.contains(' '))
                    .for_each(|name| self.deferred_tool(name));
                paragraph().len()
            }
            Some(Note::Servers) => self.servers(before, text),
            Some(Note::Hook) => {
                let own = until_next_note(text);
                self.emit(Origin::HookOutput, hook_output(own).unwrap_or(own));
                own.len()
            }
            Some(Note::Notification) => {
                let (close, end) = last_close(text, "task-notification").unwrap_or((text.len(), text.len()));
                self.notifications(&text[..close]);
                end
            }
            Some(Note::Queued) => {
                let own = until_next_note(text);
                let message = &own[QUEUED.len()..];
                let closings = ["\n\nIMPORTANT: After completing", "\n\nThis is how Claude Code surfaces"];
                let message = closings.iter().find_map(|end| message.rsplit_once(end)).map_or(message, |(own, _)| own);
                if before.is_empty() {
                    self.typed(message)
                } else {
                    self.emit(Origin::Output { call_id: None }, message)
                }
                own.len()
            }
            Some(Note::Called) => {
                self.conversation.path_read = path_read(heading);
                heading.len()
            }
            Some(Note::Scheduled) => {
                self.conversation.announce(Origin::Delegation);
                heading.len()
            }
            // The first file's heading may follow the preamble with no blank line between them.
            None if text.starts_with("As you answer the user") => {
                paragraph().find("\nContents of ").unwrap_or(paragraph().len())
            }
            // Qwen Code gives its directory beside the date.
            Some(Note::Date) => {
                if before.is_empty() {
                    self.directory(
                        between(paragraph(), "\nI'm currently working in the directory: ", "\n").unwrap_or_default(),
                    );
                }
                paragraph().len()
            }
            Some(Note::Boilerplate) | None => paragraph().len(),
            // Nothing marks where these end.
            Some(Note::InstructionFiles) => {
                self.instruction_files(before, text);
                text.len()
            }
            Some(Note::File) => {
                let path = self.conversation.path_read.take().unwrap_or_default();
                let content = if heading.ends_with(':') { below } else { text };
                self.emit(Origin::Attachment { path }, content);
                text.len()
            }
            Some(Note::ChangedFile) => {
                self.emit(Origin::Attachment { path: changed_file(heading).unwrap_or_default().to_owned() }, below);
                text.len()
            }
            Some(Note::Skills) => {
                let name = between(below, "### Skill: ", "\n").unwrap_or_default().to_owned();
                self.emit(Origin::Skill { name }, below);
                text.len()
            }
        }
    }

    /// A server can write any heading. So its text ends only at the last copy of a note that is sure to follow:
    /// the skills when a session opens, the environment after a compaction.
    fn servers(&mut self, before: &str, text: &'t str) -> usize {
        let follows =
            [(ENVIRONMENT, SKILLS), (AGENTS, ENVIRONMENT)].into_iter().find(|(seen, _)| before.contains(seen));
        let end = follows.and_then(|(_, next)| text.rfind(&format!("\n\n{next}"))).unwrap_or(text.len());
        let mut first = true;
        let servers = sections(&text[..end], |line| {
            let name = line.strip_prefix("## ")?;
            (std::mem::take(&mut first) || !name.contains(' ') || name.starts_with("claude.ai ")).then_some(name)
        });
        for (server, instructions) in servers {
            self.emit(Origin::ServerInstructions { server: server.to_owned() }, instructions);
        }
        end
    }

    /// The user's files come first. A heading after anything but the client's preamble may be part of another text.
    fn instruction_files(&mut self, before: &str, text: &'t str) {
        const USER_LEVEL: [&str; 2] =
            ["user's private global instructions for all projects)", "organization-managed policy instructions)"];
        let mut first = true;
        let files = sections(text, |line| {
            let heading = line.strip_prefix("Contents of ")?;
            let heading =
                if std::mem::take(&mut first) { heading.trim_end_matches(':') } else { heading.strip_suffix(':')? };
            Some(heading.rsplit_once(" (").filter(|_| heading.ends_with(')')).unwrap_or((heading, "")))
        });
        let preamble = ["Codebase and user instructions", "As you answer the user"];
        let opens = before.is_empty() || preamble.iter().any(|opening| before.starts_with(opening));
        let mut users_own = opens && self.conversation.pending_skill().is_none();
        for ((path, label), content) in files {
            users_own &= USER_LEVEL.contains(&label);
            let path = path.to_owned();
            let origin =
                if users_own { Origin::UserInstructions { name: path } } else { Origin::ProjectInstructions { path } };
            self.emit(origin, content);
        }
    }
}

/// Whether `text` is one of the notes that also come in the user's role with no wrapper.
pub(super) fn stands_alone(text: &str) -> bool {
    text.starts_with(NOT_USER_INPUT) || matches!(kind(text), Some(Note::Hook | Note::Queued))
}

/// Takes off the paragraph that the client puts before a notification.
pub(super) fn without_preamble(text: &str) -> &str {
    const PREAMBLE_END: &str = "treated as approval or consent.";
    match text.split_once("\n\n") {
        Some((preamble, rest)) if preamble.starts_with(NOT_USER_INPUT) && preamble.ends_with(PREAMBLE_END) => rest,
        _ => text,
    }
}

fn kind(text: &str) -> Option<Note> {
    let heading = first_line(text);
    let listed = NOTES.iter().find(|(opening, _)| text.starts_with(opening)).map(|(_, note)| *note);
    listed
        .or_else(|| hook_output(heading).map(|_| Note::Hook))
        .or_else(|| changed_file(heading).map(|_| Note::ChangedFile))
        .or_else(|| path_read(heading).map(|_| Note::Called))
}

fn until_next_note(text: &str) -> &str {
    let next = text.match_indices("\n\n").map(|(at, _)| at).find(|at| kind(&text[at + 2..]).is_some());
    &text[..next.unwrap_or(text.len())]
}

/// What follows `<Event>[:<Tool>] hook <outcome>:`.
fn hook_output(text: &str) -> Option<&str> {
    const OUTCOMES: [&str; 5] =
        ["additional context:", "success:", "feedback:", "blocking error", "stopped continuation:"];
    let (event, rest) = text.split_once(' ')?;
    let rest = rest.strip_prefix("hook ").filter(|_| event.starts_with(char::is_uppercase))?;
    OUTCOMES.iter().find_map(|outcome| rest.strip_prefix(outcome))
}

/// The path in a note which says that the client has read a file on its own.
pub(super) fn path_read(text: &str) -> Option<String> {
    let (_tool, input) =
        first_line(text.strip_prefix("Called the ")?).split_once(" tool with the following input: ")?;
    let input = Node::parse(input.as_bytes());
    let path = input.map(|input| input.get("file_path").or(input.get("filePath")).or(input.get("command")).text());
    Some(path.unwrap_or_default().into_owned())
}

/// The path in a note that shows how a file has changed.
fn changed_file(heading: &str) -> Option<&str> {
    let rest = heading.strip_prefix("Note: ")?;
    [" was modified", " changed on disk"].iter().find_map(|verb| rest.split_once(verb)).map(|(path, _)| path)
}
