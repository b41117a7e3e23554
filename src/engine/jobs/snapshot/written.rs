//! The record keys that the stream has written since a load's checkpoint.

use crate::engine::key_hash::KeyHash;
use crate::sink::{Encoded, KeyedRow};
use crate::tables::TableId;

/// Each with the first ledger that wrote it.
#[derive(Default)]
pub(super) struct Written {
    tables: Vec<TableId>,
    keys: foldhash::HashMap<KeyHash, u32>,
}

impl Written {
    pub fn in_tables(tables: Vec<TableId>) -> Self {
        Self { tables, ..Self::default() }
    }

    pub fn note(&mut self, ledger: &Encoded) {
        for rows in ledger.records.tables().filter(|rows| self.tables.contains(&rows.table)) {
            for record in rows.iter() {
                let row = KeyedRow { table: rows.table, key: record.key, value: None };
                self.keys.entry(KeyHash::of(row)).or_insert(ledger.position.sequence);
            }
        }
    }

    pub fn add_earlier(&mut self, earlier: Self) {
        self.keys.extend(earlier.keys);
    }

    /// The first ledger that has written the key of `row`.
    pub fn ledger_of(&self, row: KeyedRow) -> Option<u32> {
        if self.keys.is_empty() { None } else { self.keys.get(&KeyHash::of(row)).copied() }
    }
}
