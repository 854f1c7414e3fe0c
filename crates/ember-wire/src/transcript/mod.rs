//! What the clients themselves say of a session: Claude Code's transcripts, Codex's rollouts, and hook input.
//!
//! Messages are read by [`crate::api`], so that the wire and the transcript give the same items.

mod attachment;
mod claude;
mod codex;
mod hook;
pub(crate) mod object;

pub use hook::{HookInput, Sender};
use object::Object;

use crate::Item;
use crate::api::{Author, Conversation, Dialect};

/// Reads one file, a line at a time. It tells the two formats apart by itself.
#[derive(Debug, Default)]
pub struct Reader {
    session_id: Option<String>,
    /// The subagent that the whole file belongs to.
    agent_id: Option<String>,
    /// Codex names it once for a turn, Claude Code in every record.
    turn_directory: Option<String>,
    /// The last one given as an item.
    directory: Option<String>,
    conversation: Conversation,
}

/// What one line says. A record of an unknown kind has no items.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Entry {
    /// As written: RFC 3339.
    pub timestamp: Option<String>,
    pub agent_id: Option<String>,
    /// The items came from the model API.
    pub is_reply: bool,
    pub items: Vec<Item>,
}

impl Reader {
    /// The error is in our own words, and quotes nothing from the line.
    pub fn read(&mut self, line: &str) -> Result<Entry, String> {
        let line = line.trim_start_matches('\u{feff}').trim();
        if line.is_empty() {
            return Ok(Entry::default());
        }
        let record = Object::parse(line)?;
        let mut entry =
            if record.get("payload").is_some() { codex::read(self, &record)? } else { claude::read(self, &record)? };
        if !entry.items.is_empty() {
            entry.timestamp = record.string("timestamp");
        }
        Ok(entry)
    }

    /// The first session that a line has named. A subagent's file names its root session.
    pub fn session_id(&self) -> Option<&str> {
        self.session_id.as_deref()
    }

    pub fn is_subagent(&self) -> bool {
        self.agent_id.is_some()
    }

    fn message(&mut self, dialect: Dialect, json: &str, author: Author) -> Result<Vec<Item>, String> {
        self.conversation.author = author;
        self.conversation.read_message(dialect, json).map_err(|error| error.to_string())
    }

    /// Names the directory when it has changed, and before each call, since subagents have their own.
    fn place(&mut self, directory: Option<&str>, items: &mut Vec<Item>) {
        let Some(directory) = directory.filter(|_| !items.is_empty()) else { return };
        if self.directory.as_deref() != Some(directory) || items.iter().any(|item| matches!(item, Item::Call(_))) {
            self.directory = Some(directory.to_owned());
            items.insert(0, Item::Directory(directory.to_owned()));
        }
    }
}
