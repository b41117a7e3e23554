//! An entry's state, short enough to keep for every key.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::super::record::hash;
use super::super::row::JsonRow;
use crate::schema::{Column, Form, Revision};
use crate::tables::TableId;

#[derive(Clone, Serialize, Deserialize)]
pub struct Fingerprint {
    /// A hash of the columns that each revision has added, as far as the row has them.
    revisions: Vec<u64>,
    /// A byte of each column's hash, to name those that differ.
    columns: Vec<u8>,
}

impl Fingerprint {
    /// A row of an older revision equals a newer one that only has more columns.
    pub fn equals(&self, other: &Self) -> bool {
        self.revisions.iter().zip(&other.revisions).all(|(one, other)| one == other)
    }
}

/// The columns of a table that show an entry, and not the change or the moment that gave its row.
pub struct StateColumns(Vec<Column>);

impl StateColumns {
    pub fn new(table: TableId) -> Self {
        let mut columns = table.schema().columns(Form::Stream, Revision::LATEST);
        columns.retain(|column| match column.name {
            "ledger_entry_change" | "closed_at" | "ledger_sequence" | "previous_weight" => false,
            "last_modified_ledger" => !table.profile().shows_a_part,
            _ => true,
        });
        Self(columns)
    }

    pub fn fingerprint(&self, row: &JsonRow) -> Fingerprint {
        let mut fingerprint = Fingerprint { revisions: Vec::new(), columns: Vec::new() };
        for added in self.0.chunk_by(|one, other| one.revision() == other.revision()) {
            let values = Vec::from_iter(added.iter().map(|column| row.canonical(column.name)));
            if added[0].revision() > Revision::FIRST && values.iter().all(Option::is_none) {
                break;
            }
            fingerprint.revisions.push(hash(&values));
            fingerprint.columns.extend(values.iter().map(|value| hash(value) as u8));
        }
        fingerprint
    }

    pub fn differing(&self, one: &Fingerprint, other: &Fingerprint) -> BTreeSet<String> {
        let hashes = one.columns.iter().zip(&other.columns);
        self.0
            .iter()
            .zip(hashes)
            .filter(|(_, (one, other))| one != other)
            .map(|(column, _)| column.name.to_owned())
            .collect()
    }
}
