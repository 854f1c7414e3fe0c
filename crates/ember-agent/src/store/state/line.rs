//! The lines of a state file.

use ember_core::EventId;

use crate::record::Observer;

const OBSERVERS: [(Observer, &str); 4] =
    [(Observer::Proxy, "proxy"), (Observer::Watcher, "watcher"), (Observer::Hook, "hook"), (Observer::Scan, "scan")];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Line<'a> {
    /// One of the session's own memory lines.
    Memory(&'a str),
    SeenBy(Observer),
    /// The session has inherited, or has a history of its own, so the search for its origin is over.
    Rooted,
    /// Some of the session could not be judged or recorded.
    Failed,
    /// The check of the key that the fingerprints were made with.
    Key(u64),
    /// The lines so far account for the log up to this event.
    LoggedTo(EventId),
    /// The lines so far hold this many bytes of a transcript, which goes by the digest of its path.
    ReadTo {
        transcript: u64,
        bytes: u64,
    },
    /// A compaction left this many bytes.
    Compacted(u64),
    /// Lines are missing here.
    Gap,
    /// The gap was filled from a transcript, or the session was told of it.
    GapClosed,
    /// Nothing from here on can be relied on.
    Damaged,
}

impl<'a> Line<'a> {
    pub fn write(self, out: &mut String) {
        match self {
            Self::Memory(memory) => out.extend(["m ", memory]),
            Self::SeenBy(observer) => {
                out.extend(OBSERVERS.iter().filter(|entry| entry.0 == observer).map(|entry| entry.1))
            }
            Self::Rooted => out.push_str("rooted"),
            Self::Failed => out.push_str("failed"),
            Self::Key(check) => out.push_str(&format!("key {check}")),
            Self::LoggedTo(event) => out.push_str(&format!("logged {event}")),
            Self::ReadTo { transcript, bytes } => out.push_str(&format!("read {transcript} {bytes}")),
            Self::Compacted(bytes) => out.push_str(&format!("compacted {bytes}")),
            Self::Gap => out.push_str("gap"),
            Self::GapClosed => out.push_str("closed"),
            Self::Damaged => out.push_str("damaged"),
        }
        out.push('\n');
    }

    pub fn parse(line: &'a str) -> Self {
        Self::parse_whole(line).unwrap_or(Self::Damaged)
    }

    fn parse_whole(line: &'a str) -> Option<Self> {
        Some(match line.split_once(' ').unwrap_or((line, "")) {
            ("m", memory) => Self::Memory(memory),
            ("rooted", "") => Self::Rooted,
            ("failed", "") => Self::Failed,
            ("key", check) => Self::Key(check.parse().ok()?),
            ("logged", event) => Self::LoggedTo(event.parse().ok()?),
            ("read", numbers) => {
                let (transcript, bytes) = numbers.split_once(' ')?;
                Self::ReadTo { transcript: transcript.parse().ok()?, bytes: bytes.parse().ok()? }
            }
            ("compacted", bytes) => Self::Compacted(bytes.parse().ok()?),
            ("gap", "") => Self::Gap,
            ("closed", "") => Self::GapClosed,
            _ => Self::SeenBy(OBSERVERS.iter().find(|entry| entry.1 == line)?.0),
        })
    }
}
