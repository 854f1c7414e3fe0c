//! Finds the session that another forks or serves, and passes its taint on.

use std::sync::Mutex;

use super::slot::{Live, Slot};
use crate::store::journal::parts;
use crate::store::state::{self, Line};
use crate::store::table::Table;
use crate::store::{DataDir, digest};
use crate::threads::lock;

pub struct Ancestry {
    data_dir: DataDir,
    /// Which session first showed each landmark.
    landmarks: Mutex<Table>,
}

impl Ancestry {
    pub fn new(data_dir: &DataDir) -> Self {
        Self { data_dir: data_dir.clone(), landmarks: Mutex::new(Table::new(data_dir.state_file("landmarks.v1"))) }
    }

    /// The digests of the sessions that a history continues, latest first, and then that of its named parent.
    pub fn ancestors(&self, landmarks: &[u64], parent: Option<&str>) -> impl Iterator<Item = u64> {
        let forked = landmarks.iter().rev().filter_map(|&landmark| lock(&self.landmarks).get(landmark));
        forked.chain(parent.and_then(|parent| parts(&self.data_dir, parent).pop()).map(|id| digest(&id)))
    }

    /// Gives `heir` the memory of `ancestor`, whose slot is `resident`. Returns whether any was left.
    pub fn pass_on(&self, ancestor: u64, resident: Option<&Slot>, heir: &mut Live) -> anyhow::Result<bool> {
        let mut has_inherited = false;
        let mut inherit = |line: Line<'_>| match line {
            Line::Memory(memory) => {
                has_inherited = true;
                heir.take_in(|session| session.inherit(memory))
            }
            other => other != Line::Damaged,
        };
        let journal = resident.map(|slot| lock(&slot.journal));
        let unsaved = journal.iter().flat_map(|journal| journal.unsaved_state.lines());
        let is_whole = state::read(&self.data_dir.memory_file(ancestor), &mut 0, &mut inherit)?
            && unsaved.map(Line::parse).all(inherit);
        heir.has_gap |= !is_whole;
        Ok(has_inherited)
    }

    /// A landmark stays with the first session that showed it, so that one fork does not inherit from another.
    pub fn index(&self, landmarks: &[u64], session: u64) {
        for &landmark in landmarks {
            let mut table = lock(&self.landmarks);
            if table.get(landmark).is_none_or(|owner| owner != session && !self.is_remembered(owner)) {
                table.set(landmark, session);
            }
        }
    }

    fn is_remembered(&self, session: u64) -> bool {
        self.data_dir.memory_file(session).exists()
    }

    pub fn reopen(&self) {
        lock(&self.landmarks).reopen();
    }
}
