//! One transcript file, read a line at a time from wherever the last reader stopped.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use ember_wire::Item;
use ember_wire::transcript::{Entry, Reader};

use super::compressed::{Decompressed, is_compressed};

const MAX_LINE_BYTES: u64 = 128 << 20;
/// How far into a file its session and workspace are looked for.
const HEAD_LINES: u64 = 200;
/// How much is read again before a position, since one record may say what the next one is.
const LOOK_BACK_BYTES: u64 = 16 << 10;
const BUFFER_BYTES: usize = 64 << 10;

/// Holds no open file, since a session may have more subagents than a process may have files.
#[derive(Debug)]
pub struct Transcript {
    pub path: PathBuf,
    pub session_id: String,
    /// It names a session or a workspace, as every client's transcript does.
    pub is_recognised: bool,
    pub is_subagent: bool,
    pub workspace: Option<PathBuf>,
    pub started_ms: u64,
    pub position: Position,
    reader: Reader,
    inode: u64,
}

/// How much has been read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Position {
    pub bytes: u64,
    pub lines: u64,
}

/// Whether a last line with no newline is whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Writer {
    Finished,
    Running,
}

pub struct Lines<'a> {
    pub transcript: &'a mut Transcript,
    file: BufReader<Box<dyn Read + Send>>,
    buffer: Vec<u8>,
    writer: Writer,
}

impl Transcript {
    pub fn open(path: &Path) -> io::Result<Self> {
        let metadata = path.metadata()?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let mut transcript = Self {
            path: path.to_owned(),
            session_id: String::new(),
            is_recognised: false,
            is_subagent: false,
            workspace: None,
            started_ms: 0,
            position: Position::default(),
            reader: Reader::default(),
            inode: metadata.ino(),
        };
        let mut head = transcript.lines(Writer::Finished)?;
        while head.transcript.workspace.is_none() && head.transcript.position.lines < HEAD_LINES {
            let Some(entry) = head.read()? else { break };
            let Ok(entry) = entry else { continue };
            head.transcript.started_ms = timestamp_ms(&entry).unwrap_or(head.transcript.started_ms);
            head.transcript.workspace = entry.items.into_iter().find_map(|item| match item {
                Item::Directory(directory) => Some(directory.into()),
                _ => None,
            });
        }
        // A resumed session's file may begin with records of the session before it, so its name counts first.
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let is_uuid = stem.len() == 36 && stem.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
        transcript.session_id = transcript.reader.session_id().filter(|_| !is_uuid).unwrap_or(&stem).to_owned();
        transcript.is_recognised = transcript.reader.session_id().is_some() || transcript.workspace.is_some();
        transcript.is_subagent = transcript.reader.is_subagent();
        transcript.position = Position::default();
        Ok(transcript)
    }

    /// Whether another file has taken its name since it was opened.
    pub fn is_replaced(&self) -> bool {
        self.path.metadata().is_ok_and(|now| now.ino() != self.inode)
    }

    /// Goes on from `position`, knowing what a reader that came from the start would know of the thread.
    pub fn resume(&mut self, position: Position) -> io::Result<()> {
        // The opening tells which client speaks.
        self.pass_over(position, |entry| entry.is_reply)?;
        self.position.bytes = self.position.bytes.max(position.bytes.saturating_sub(LOOK_BACK_BYTES));
        self.pass_over(position, |_| false)?;
        self.position = position;
        Ok(())
    }

    fn pass_over(&mut self, end: Position, is_enough: impl Fn(&Entry) -> bool) -> io::Result<()> {
        let mut lines = self.lines(Writer::Running)?;
        while lines.transcript.position.bytes < end.bytes
            && lines.read()?.is_some_and(|entry| !entry.is_ok_and(|entry| is_enough(&entry)))
        {}
        Ok(())
    }

    pub fn lines(&mut self, writer: Writer) -> io::Result<Lines<'_>> {
        let mut file = File::open(&self.path)?;
        let file: Box<dyn Read + Send> = if is_compressed(&self.path) {
            Box::new(Decompressed::from_offset(file, self.position.bytes)?)
        } else {
            file.seek(SeekFrom::Start(self.position.bytes))?;
            Box::new(file)
        };
        if self.position.bytes == 0 {
            self.reader = Reader::default();
        }
        Ok(Lines { transcript: self, file: BufReader::with_capacity(BUFFER_BYTES, file), buffer: Vec::new(), writer })
    }
}

impl Lines<'_> {
    /// The next line's entry, or the reason why that line cannot be read.
    pub fn read(&mut self) -> io::Result<Option<Result<Entry, String>>> {
        let mut length = 0;
        loop {
            self.buffer.clear();
            let read = self.file.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut self.buffer)? as u64;
            length += read;
            if read < MAX_LINE_BYTES || self.buffer.ends_with(b"\n") {
                break;
            }
        }
        if length == 0 || (self.writer == Writer::Running && !self.buffer.ends_with(b"\n")) {
            return Ok(None);
        }
        self.transcript.position.bytes += length;
        self.transcript.position.lines += 1;
        Ok(Some(match std::str::from_utf8(&self.buffer) {
            _ if length >= MAX_LINE_BYTES => Err(format!("it is longer than {} MB", MAX_LINE_BYTES >> 20)),
            Ok(line) => self.transcript.reader.read(line),
            Err(_) => self.transcript.reader.read(&String::from_utf8_lossy(&self.buffer)),
        }))
    }
}

pub fn timestamp_ms(entry: &Entry) -> Option<u64> {
    entry.timestamp.as_ref()?.parse::<jiff::Timestamp>().ok()?.as_millisecond().try_into().ok()
}

pub fn is_transcript(path: &Path) -> bool {
    path.extension().is_some_and(|end| end.eq_ignore_ascii_case("jsonl"))
}
