//! One session's files, as one process writes them.
//!
//! Processes take turns. Each locks the state file, reads what the others have added, judges, writes and unlocks,
//! all within milliseconds. So every process judges from the whole state, and none records an item twice.
//!
//! Where turns cannot be kept, because a holder was suspended or we had to judge on without a disk, the session goes
//! on as a new *part*, `<id>.part2`, from a copy of the state. Everyone moves to the last part at their next turn.

use std::fs::File;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use ember_core::EventId;
use serde::Deserialize;

use super::chain::Log;
use super::state::{self, Change, Line, StateFile};
use super::{DataDir, digest, files};
use crate::record::{Event, Finding};

/// How many events, and how many findings, of one session wait in memory for a failing disk.
const MAX_UNSAVED: usize = 1000;
const PART: &str = ".part";

pub struct Journal {
    data_dir: DataDir,
    session_id: String,
    key_check: u64,
    part: Part,
    /// Lines of the state file. Never dropped: they are the session's taint.
    pub unsaved_state: String,
    pub unsaved_events: Vec<Event>,
    pub unsaved_findings: Vec<Finding>,
    pub has_lost_records: bool,
    /// The latest event, until the state file says that it accounts for it.
    unnoted_event: Option<EventId>,
}

struct Part {
    number: u32,
    id: String,
    state: StateFile,
    next_state_file: PathBuf,
    events: Log,
    findings: Log,
}

/// What other processes did since our last turn.
pub enum News<'a> {
    /// Forget the session: all its lines follow.
    StartOver,
    Line(Line<'a>),
    LogEndsAt(EventId),
}

/// Takes in the news, and returns whether it made sense.
pub type Listener<'a> = dyn FnMut(News<'_>) -> bool + 'a;

impl Journal {
    pub fn new(data_dir: &DataDir, session_id: &str, key_check: u64) -> Self {
        Self {
            data_dir: data_dir.clone(),
            session_id: session_id.to_owned(),
            key_check,
            part: Part::new(data_dir, session_id, 1, key_check),
            unsaved_state: String::new(),
            unsaved_events: Vec::new(),
            unsaved_findings: Vec::new(),
            has_lost_records: false,
            unnoted_event: None,
        }
    }

    /// The id under which records are filed.
    pub fn part_id(&self) -> &str {
        &self.part.id
    }

    pub fn state(&self) -> &StateFile {
        &self.part.state
    }

    pub fn is_saved(&self) -> bool {
        self.unsaved_state.is_empty() && self.unsaved_events.is_empty() && self.unsaved_findings.is_empty()
    }

    /// Goes back to the start of the state, which the next turn reads again.
    pub fn rewind(&mut self, hear: &mut Listener<'_>) {
        self.move_to(self.part.number, hear);
    }

    fn move_to(&mut self, number: u32, hear: &mut Listener<'_>) {
        self.part = Part::new(&self.data_dir, &self.session_id, number, self.key_check);
        hear(News::StartOver);
    }

    /// What was remembered with another key is of no use.
    pub fn use_key(&mut self, key_check: u64, hear: &mut Listener<'_>) {
        if std::mem::replace(&mut self.key_check, key_check) != key_check {
            self.unsaved_state.clear();
            self.rewind(hear);
        }
    }

    /// Locks the session and catches up. `None` if another process holds it for longer than `patience`.
    pub fn take_turn(&mut self, patience: Duration, hear: &mut Listener<'_>) -> anyhow::Result<Option<File>> {
        while self.part.next_state_file.exists() {
            if !self.unsaved_state.is_empty() {
                self.start_part()?;
            }
            self.move_to(self.part.number + 1, hear);
        }
        let (turn, metadata) = match state::lock(&self.part.state.path, patience) {
            Ok(Some(locked)) => locked,
            not_locked => {
                self.read_without_turn(hear)?;
                return not_locked.map(|_| None).with_context(|| self.failure());
            }
        };
        let change = self.part.state.change(&metadata);
        if matches!(change, Change::Grown | Change::Replaced) && !self.unsaved_state.is_empty() {
            drop(turn);
            self.start_part()?;
            return self.take_turn(patience, hear);
        }
        if !self.catch_up(&turn, change, metadata.len(), hear)? {
            self.cut_off_damage(hear)?;
            drop(turn);
            return self.take_turn(patience, hear);
        }
        self.catch_up_with_log(&turn, hear).with_context(|| self.failure())?;
        Ok(Some(turn))
    }

    fn read_without_turn(&mut self, hear: &mut Listener<'_>) -> anyhow::Result<()> {
        let change = self.part.state.path.metadata().map(|now| self.part.state.change(&now));
        if !matches!(change, Ok(Change::Grown | Change::Replaced)) || !self.unsaved_state.is_empty() {
            return Ok(());
        }
        if matches!(change, Ok(Change::Replaced)) {
            self.rewind(hear);
        }
        if !self.part.state.read(&mut |line| hear(News::Line(line)))? {
            hear(News::Line(Line::Gap));
            Line::Gap.write(&mut self.unsaved_state);
        }
        Ok(())
    }

    /// False if the file is damaged, and the session in memory knows no better.
    fn catch_up(&mut self, turn: &File, change: Change, length: u64, hear: &mut Listener<'_>) -> anyhow::Result<bool> {
        if change == Change::Replaced {
            self.rewind(hear);
        }
        let state = &mut self.part.state;
        let was_unread = state.is_unread();
        let written = match change {
            Change::None => Ok(()),
            Change::Deleted => state.put_back(turn),
            Change::Shrunk => state.pass_damage(turn, length),
            Change::Grown | Change::Replaced => match state.read(&mut |line| hear(News::Line(line)))? {
                true => state.trim(turn, length),
                false if was_unread => return Ok(false),
                false => {
                    hear(News::Line(Line::Gap));
                    state.pass_damage(turn, length)
                }
            },
        };
        written.map(|()| true).with_context(|| self.failure())
    }

    /// Each line builds on those before it, so none after a damaged one can be kept.
    fn cut_off_damage(&mut self, hear: &mut Listener<'_>) -> anyhow::Result<()> {
        let mut gap = String::new();
        Line::Gap.write(&mut gap);
        files::replace(&self.part.state.path, &self.part.state.known_and(&gap)?)?;
        self.rewind(hear);
        Ok(())
    }

    fn catch_up_with_log(&mut self, turn: &File, hear: &mut Listener<'_>) -> std::io::Result<()> {
        #[derive(Deserialize)]
        struct Numbered {
            event_id: EventId,
        }
        let last = self.part.events.catch_up().map(|line| serde_json::from_slice(&line));
        let Some(Ok(Numbered { event_id })) = last else { return Ok(()) };
        hear(News::LogEndsAt(event_id));
        self.has_lost_records |= self.unsaved_events.extract_if(.., |event| event.event_id <= event_id).count() > 0;
        if self.part.state.predates_checks() {
            self.unnoted_event = Some(event_id);
        } else if self.part.state.is_behind(event_id) && self.unsaved_state.is_empty() {
            hear(News::Line(Line::Gap));
            Line::Gap.write(&mut self.unsaved_state);
            self.unnoted_event = Some(event_id);
            self.save_state(turn)?;
        }
        Ok(())
    }

    /// Starts a part from the state as we know it. The next turn moves there.
    pub fn start_part(&mut self) -> anyhow::Result<()> {
        let state = self.part.state.known_and(&self.unsaved_state).with_context(|| self.failure())?;
        for number in self.part.number + 1.. {
            let path = self.data_dir.memory_file(digest(&part_id(&self.session_id, number)));
            // With nothing of our own to save, a part that another process has just started is as good.
            if files::create(&path, &state)? || self.unsaved_state.is_empty() {
                break;
            }
        }
        self.unsaved_state.clear();
        Ok(())
    }

    /// Writes what it can, keeps the rest for later, and gives `publish` the new lines of the event log.
    ///
    /// The state comes last. After a crash in between, an item may be recorded again, but is never taken as known.
    pub fn save(&mut self, turn: &File, publish: impl FnOnce(Vec<u8>)) -> anyhow::Result<()> {
        if self.part.number > 1 {
            self.unsaved_events.iter_mut().for_each(|event| event.session_id.clone_from(&self.part.id));
            self.unsaved_findings.iter_mut().for_each(|finding| finding.session_id.clone_from(&self.part.id));
        }
        self.unnoted_event = self.unsaved_events.last().map(|event| event.event_id).max(self.unnoted_event);
        let findings = self.part.findings.append(&self.unsaved_findings).map(|_| self.unsaved_findings = Vec::new());
        let events = self.part.events.append(&self.unsaved_events).inspect(|_| self.unsaved_events = Vec::new());
        let state = self.save_state(turn).with_context(|| self.failure());
        events.map(publish).and(findings).and(state)
    }

    fn save_state(&mut self, turn: &File) -> std::io::Result<()> {
        if !self.unsaved_state.is_empty() || self.unnoted_event.is_some() {
            self.part.state.append(turn, &self.unsaved_state, self.unnoted_event)?;
            (self.unsaved_state, self.unnoted_event) = (String::new(), None);
        }
        Ok(())
    }

    fn failure(&self) -> String {
        files::cannot("write", &self.part.state.path)
    }

    /// Drops the oldest records past [`MAX_UNSAVED`], and returns whether there were any.
    pub fn shed(&mut self) -> bool {
        let events = self.unsaved_events.drain(..self.unsaved_events.len().saturating_sub(MAX_UNSAVED)).count();
        let findings = self.unsaved_findings.drain(..self.unsaved_findings.len().saturating_sub(MAX_UNSAVED)).count();
        self.has_lost_records |= events + findings > 0;
        events + findings > 0
    }
}

impl Part {
    fn new(data_dir: &DataDir, session_id: &str, number: u32, key_check: u64) -> Self {
        let id = part_id(session_id, number);
        Self {
            number,
            state: StateFile::new(data_dir.memory_file(digest(&id)), key_check),
            next_state_file: data_dir.memory_file(digest(&part_id(session_id, number + 1))),

            events: Log::new(data_dir.event_log(&id)),
            findings: Log::new(data_dir.finding_log(&id)),
            id,
        }
    }
}

fn part_id(session_id: &str, number: u32) -> String {
    if number == 1 { session_id.to_owned() } else { format!("{session_id}{PART}{number}") }
}

/// The ids of a session's parts, in order. Nearly always just its own.
pub fn parts(data_dir: &DataDir, session_id: &str) -> Vec<String> {
    let later = (2..).map(|number| part_id(session_id, number));
    let later = later.take_while(|id| data_dir.memory_file(digest(id)).exists());
    std::iter::once(session_id.to_owned()).chain(later).collect()
}

/// The id by which the client knows the session that a part belongs to.
pub fn session_of(part_id: &str) -> &str {
    part_id.rsplit_once(PART).filter(|(_, number)| number.parse::<u32>().is_ok()).map_or(part_id, |(id, _)| id)
}
