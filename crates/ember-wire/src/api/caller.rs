//! Which session and which of its agents a request comes from.

use memchr::memmem;

use super::digest::digest;
use super::message::all_text;
use super::outline::{Cursor, Malformed, Node};
use super::{Dialect, Kind};

/// Members of a body that tell one conversation from another.
const LABELS: [&str; 3] = ["metadata", "conversation", "prompt_cache_key"];

/// Headers that only Claude Code, Codex, opencode or Copilot CLI sends.
const CLIENT_HEADERS: [&str; 5] =
    ["x-claude-code-session-id", "x-codex-turn-metadata", "thread-id", "x-opencode-session-id", "x-initiator"];
const CLIENT_AGENTS: [&str; 5] = ["claude-cli/", "codex", "opencode/", "GeminiCLI", "QwenCode/"];

const DERIVED: &str = "derived-";

/// How far from the end of a body to look for [`LABELS`] that follow the history.
const TAIL_BYTES: usize = 64 << 10;

/// How many look-alikes of a label to try there.
const TAIL_ATTEMPTS: usize = 4;

/// Who sent a request. The ids are the client's own text: not yet safe as file names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Caller {
    pub dialect: Dialect,
    /// From a header, else from the body, else derived from how the conversation opens.
    pub session: String,
    /// Set where a subagent has a session of its own (opencode).
    pub parent_session: Option<String>,
    /// Set in a subagent.
    pub agent: Option<String>,
    /// What the headers say that the request is for.
    pub(super) declared: Option<Kind>,
    /// The client offers tools in every turn, so a request without them is on the side.
    pub(super) always_offers_tools: bool,
    pub(super) is_claude_code: bool,
    /// The client is known to answer a call to a tool that it lacks with an error, and to ask the model again.
    pub takes_stand_ins: bool,
    /// The stored reply that the request continues, if nothing else names its session.
    pub continues: Option<String>,
}

impl Caller {
    /// `header` looks up a lower-case name. The history is parsed only as far as its first prompt.
    pub fn identify<'h>(dialect: Dialect, header: impl Fn(&str) -> Option<&'h str>, body: &[u8]) -> Self {
        let header = |name: &str| header(name).map(str::trim).filter(|value| !value.is_empty());
        let first = |names: &[&str]| names.iter().find_map(|name| header(name)).map(str::to_owned);
        let opencode = header("x-opencode-session-id");
        let session =
            first(&["x-claude-code-session-id", "x-opencode-session-id", "session-id", "session_id", "x-session-id"]);
        let parent_session = first(&["x-opencode-parent-session-id", "x-parent-session-id"]);
        let codex_agent = first(&["x-codex-parent-thread-id", "x-openai-subagent"])
            .map(|fallback| first(&["thread-id"]).unwrap_or(fallback));
        let own_session = parent_session.as_ref().and(session.clone());

        let turn_metadata = header("x-codex-turn-metadata").and_then(|json| Node::parse(json.as_bytes()).ok());
        let codex_class = turn_metadata.map(|metadata| metadata.get("request_kind").text());
        let declared = match header("x-claude-code-request-class").or(codex_class.as_deref()) {
            Some("compaction") => Some(Kind::Compaction),
            Some("auxiliary") => Some(Kind::Side),
            _ => None,
        };
        let continues = session.is_none().then(|| continued_reply(dialect, body)).flatten();
        Self {
            dialect,
            session: session.unwrap_or_else(|| session_from_body(dialect, body, continues.as_deref())),
            continues,
            parent_session,
            agent: first(&["x-claude-code-agent-id"]).or(codex_agent).or(own_session),
            declared,
            always_offers_tools: opencode.is_some()
                || header("user-agent").is_some_and(|agent| agent.starts_with("GeminiCLI")),
            takes_stand_ins: first(&CLIENT_HEADERS).is_some()
                || header("user-agent").is_some_and(|agent| CLIENT_AGENTS.iter().any(|name| agent.starts_with(name))),
            is_claude_code: header("user-agent").is_some_and(|agent| agent.starts_with("claude-cli/")),
        }
    }

    /// What the session's id was derived from, unless the client named it.
    pub fn derivation(&self) -> Option<u64> {
        u64::from_str_radix(self.session.strip_prefix(DERIVED)?, 16).ok()
    }

    pub fn join_derived(&mut self, derivation: u64) {
        self.session = derived(derivation);
    }
}

fn derived(derivation: u64) -> String {
    format!("{DERIVED}{derivation:016x}")
}

fn continued_reply(dialect: Dialect, body: &[u8]) -> Option<String> {
    let id = match dialect {
        // Such a request is short, since it holds only the latest turn.
        Dialect::Responses => trailing(body, 0, "previous_response_id")?.text(),
        Dialect::Anthropic => trailing(body, tail(body), "thread")?.get("previous_message_id").text(),
        Dialect::Chat | Dialect::Gemini => return None,
    };
    (!id.is_empty()).then(|| id.into_owned())
}

fn tail(body: &[u8]) -> usize {
    body.len().saturating_sub(TAIL_BYTES)
}

fn session_from_body(dialect: Dialect, body: &[u8], continues: Option<&str>) -> String {
    let mut opening = Opening::default();
    // What is wrong with a malformed body is the reader's to report.
    let _ = opening.read(dialect, body);
    let mut seed = continues.map_or(opening.digest, |reply| digest(0, &[reply]));
    for key in LABELS {
        let before = opening.labels.iter().position(|(found, _)| *found == key);
        let Some(label) = before.map(|at| opening.labels.swap_remove(at).1).or_else(|| trailing(body, tail(body), key))
        else {
            continue;
        };
        let user = label.get("user_id").text();
        let name = label.get("id").or(&label).text();
        if let Some(session) = claude_code_session(&user) {
            return session;
        } else if key == "conversation" && !name.is_empty() {
            return name.into_owned();
        }
        seed = digest(seed, &[&user, &name]);
    }
    derived(seed)
}

/// `metadata.user_id` holds JSON or, from older releases, `user_…_session_<id>`.
fn claude_code_session(user: &str) -> Option<String> {
    let session = match Node::parse(user.as_bytes()) {
        Ok(fields) => fields.get("session_id").text(),
        Err(_) => user.rsplit_once("_session_")?.1.into(),
    };
    (!session.is_empty()).then(|| session.into_owned())
}

/// A body as far as its first prompt, which every later request of the conversation repeats.
#[derive(Default)]
struct Opening<'a> {
    digest: u64,
    labels: Vec<(&'static str, Node<'a>)>,
}

impl<'a> Opening<'a> {
    fn read(&mut self, dialect: Dialect, body: &'a [u8]) -> Result<(), Malformed> {
        let mut cursor = Cursor::new(body, 0);
        cursor.expect(b'{')?;
        let mut first = true;
        while let Some(key) = cursor.next_key(std::mem::take(&mut first))? {
            if key == dialect.history_key() {
                return self.read_history(&mut cursor);
            }
            match LABELS.into_iter().find(|label| *label == key) {
                Some(label) => self.labels.push((label, cursor.outline()?)),
                None => drop(cursor.skip()?),
            }
        }
        Ok(())
    }

    /// System prompts are left out: many carry the time of day.
    fn read_history(&mut self, cursor: &mut Cursor<'a>) -> Result<(), Malformed> {
        if !cursor.eat(b'[') {
            self.digest = digest(0, &[cursor.skip()?.text().trim()]);
            return Ok(());
        }
        let (mut first, mut prompted) = (true, false);
        while cursor.has_next(b']', std::mem::take(&mut first))? {
            let message = cursor.outline()?;
            let role = message.get("role").text();
            if role == "user" || role.is_empty() && message.get("parts").is_array() {
                self.digest = digest(self.digest, &[all_text(message.get("content").or(message.get("parts"))).trim()]);
                prompted = true;
            } else if prompted {
                break;
            }
        }
        Ok(())
    }
}

/// A top-level member after the offset `from`, found without parsing what comes before it.
fn trailing<'a>(body: &'a [u8], from: usize, key: &str) -> Option<Node<'a>> {
    let places: Vec<usize> = memmem::find_iter(&body[from..], format!("\"{key}\"").as_bytes()).collect();
    places.into_iter().rev().take(TAIL_ATTEMPTS).find_map(|at| {
        // Only a top-level member is followed by more members, one brace and nothing else.
        let mut cursor = Cursor::new(body, from + at);
        cursor.next_key(true).ok()?;
        let value = cursor.outline().ok()?;
        while cursor.next_key(false).ok()?.is_some() {
            cursor.skip().ok()?;
        }
        cursor.end().ok().map(|()| value)
    })
}
