//! How far one process has followed a state file, which others may add to, replace, damage or delete.

use std::fs::{File, Metadata};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::PathBuf;

use ember_core::EventId;

use super::{HEADER, Line};
use crate::store::files;

pub struct StateFile {
    pub path: PathBuf,
    key_check: u64,
    /// How much of it the session in memory knows.
    length: u64,
    /// With its inode. It stays open, so that a deleted file can be put back.
    followed: Option<(File, u64)>,
    names_key: bool,

    logged_to: Option<EventId>,
    compacted_length: u64,
}

/// What became of the file since we last looked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Change {
    None,
    Grown,
    Shrunk,
    Deleted,
    Replaced,
}

impl StateFile {
    pub fn new(path: PathBuf, key_check: u64) -> Self {
        Self { path, key_check, length: 0, followed: None, names_key: false, logged_to: None, compacted_length: 0 }
    }

    pub fn is_unread(&self) -> bool {
        self.length == 0
    }

    pub fn change(&self, now: &Metadata) -> Change {
        let is_another = self.followed.as_ref().is_some_and(|(_, inode)| *inode != now.ino());
        match now.len() {
            0 if is_another => Change::Deleted,
            _ if is_another => Change::Replaced,
            length if length > self.length => Change::Grown,
            length if length < self.length => Change::Shrunk,
            _ => Change::None,
        }
    }

    /// Whether a log that ends at `event` holds what this file should know of, and does not.
    pub fn is_behind(&self, event: EventId) -> bool {
        self.logged_to.unwrap_or(0) < event
    }

    /// Whether it was written by a release that noted neither the key nor the end of the log.
    pub fn predates_checks(&self) -> bool {
        self.length > HEADER.len() as u64 && !self.names_key
    }

    /// Offers `take` the new lines. False if one is damaged or refused, or all were made with another key.
    pub fn read(&mut self, take: &mut dyn FnMut(Line<'_>) -> bool) -> anyhow::Result<bool> {
        let mut has_other_key = false;
        let mut take = |line: Line<'_>| match line {
            Line::Key(check) => {
                has_other_key = check != self.key_check;
                self.names_key = !has_other_key;
                self.names_key
            }
            Line::LoggedTo(event) => {
                self.logged_to = Some(event);
                true
            }
            Line::Compacted(bytes) => {
                self.compacted_length = bytes;
                true
            }
            Line::Damaged => false,
            other => take(other),
        };
        let is_whole = super::read(&self.path, &mut self.length, &mut take)?;
        if has_other_key {
            self.length = 0;
        }
        self.follow()?;
        Ok(is_whole)
    }

    fn follow(&mut self) -> io::Result<()> {
        if self.followed.is_none() && self.length > 0 {
            let file = File::open(&self.path)?;
            let inode = file.metadata()?.ino();
            self.followed = Some((file, inode));
        }
        Ok(())
    }

    /// Cuts off a line that a crash left unfinished.
    pub fn trim(&self, turn: &File, length: u64) -> io::Result<()> {
        if length > self.length { turn.set_len(self.length) } else { Ok(()) }
    }

    pub fn append(&mut self, turn: &File, lines: &str, logged_to: Option<EventId>) -> io::Result<()> {
        let mut text = self.opening() + lines;
        logged_to.into_iter().for_each(|event| Line::LoggedTo(event).write(&mut text));
        files::append(turn, self.length, text.as_bytes())?;
        self.length += text.len() as u64;
        self.names_key = true;
        self.logged_to = logged_to.or(self.logged_to);
        self.follow()
    }

    /// What has yet to stand before any other line.
    fn opening(&self) -> String {
        let mut opening = String::from(if self.is_unread() { HEADER } else { "" });
        if !self.names_key || self.is_unread() {
            Line::Key(self.key_check).write(&mut opening);
        }
        opening
    }

    /// The file as far as we know it, and then `lines`.
    pub fn known_and(&self, lines: &str) -> io::Result<Vec<u8>> {
        let mut known = vec![0; self.length as usize];
        if let Some((file, _)) = &self.followed {
            file.read_exact_at(&mut known, 0)?;
        }
        Ok([known, self.opening().into(), lines.into()].concat())
    }

    /// Whether it is longer than `least`, and has grown by a quarter of that since it was last compacted.
    pub fn is_overgrown(&self, least: u64) -> bool {
        self.length > least.max(self.compacted_length + least / 4)
    }

    /// `None` if any line is damaged.
    pub fn memories(&self) -> anyhow::Result<Option<Vec<String>>> {
        let mut memories = Vec::new();
        let is_whole = super::read(&self.path, &mut 0, &mut |line| {
            if let Line::Memory(memory) = line {
                memories.push(memory.to_owned());
            }
            line != Line::Damaged
        })?;
        Ok(is_whole.then_some(memories))
    }

    /// Puts a file of `lines` in this one's place. The caller's lock is of no use afterwards.
    pub fn compact(&self, lines: &[Line<'_>]) -> anyhow::Result<()> {
        let mut text = Self::new(PathBuf::new(), self.key_check).opening();
        lines.iter().copied().chain(self.logged_to.map(Line::LoggedTo)).for_each(|line| line.write(&mut text));
        Line::Compacted(text.len() as u64).write(&mut text);
        files::replace(&self.path, text.as_bytes())
    }

    /// Fills the empty file that stands where a deleted one was.
    pub fn put_back(&mut self, turn: &File) -> io::Result<()> {
        let known = self.known_and("")?;
        files::append(turn, 0, &known)?;
        (self.length, self.names_key, self.followed) = (known.len() as u64, true, None);
        self.follow()
    }

    /// Goes on at the end of a file that was damaged under us, and warns the next process off what follows.
    pub fn pass_damage(&mut self, turn: &File, length: u64) -> io::Result<()> {
        self.length = length;
        let mut warning = String::from("\n");
        Line::Damaged.write(&mut warning);
        self.append(turn, &warning, None)
    }
}
