//! What the sessions of one data folder know together, on disk or only in memory.

use std::collections::HashMap;
use std::sync::Mutex;

use super::session::Ledger;
use crate::store::DataDir;
use crate::store::table::Table;
use crate::threads::lock;

/// For commands that must change nothing.
#[derive(Default)]
pub struct MemoryLedger(Mutex<HashMap<u64, u64>>);

impl Ledger for MemoryLedger {
    fn replace(&self, key: u64, value: u64) -> Option<u64> {
        lock(&self.0).insert(key, value)
    }
}

pub struct StoredLedger(Mutex<Table>);

impl StoredLedger {
    pub fn new(data_dir: &DataDir) -> Self {
        Self(Mutex::new(Table::new(data_dir.state_file("ledger.v1"))))
    }

    pub fn reopen(&self) {
        lock(&self.0).reopen();
    }
}

impl Ledger for StoredLedger {
    fn replace(&self, key: u64, value: u64) -> Option<u64> {
        let mut table = lock(&self.0);
        let before = table.get(key);
        if before != Some(value) {
            table.set(key, value);
        }
        before
    }
}
