//! One ledger's encoded rows.

use std::sync::Arc;

use crate::tables::TableId;

/// What a record says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RecordKind {
    Row,
    /// A tombstone for an entry that was removed. It follows the entry's `deleted` row.
    Removal,
    /// A tombstone for an entry that was evicted. It has a value only if the encoder `shows_evictions`.
    Eviction,
    /// A tombstone for an entry that lives on, and that the watchlist no longer keeps. It may have one likewise.
    Unwatched,
}

/// A key with a value, or with none for a tombstone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Record<'a> {
    pub kind: RecordKind,
    pub key: &'a [u8],
    pub value: Option<&'a [u8]>,
}

/// The units of input that were converted, as the last line of an export counts them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub attempted: u64,
    pub failed: u64,
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.attempted += other.attempted;
        self.failed += other.failed;
    }
}

/// Where a record ends in each of its table's buffers. The next begins there.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Ends {
    pub key: usize,
    pub value: usize,
    pub cells: usize,
}

/// Records, table by table, in buffers that serve ledger after ledger.
#[derive(Debug, Default)]
pub struct Records {
    pub tally: Tally,
    /// Why each failed unit was skipped.
    pub skipped: Vec<String>,
    pub(super) tables: Vec<TableRecords>,
}

/// One table's part of [`Records`].
#[derive(Debug)]
pub struct TableRecords {
    pub table: TableId,
    pub(super) keys: Vec<u8>,
    /// Shared, so that a sink can go on sending from it after it has taken the ledger.
    pub(super) values: Arc<Vec<u8>>,
    pub(super) cells: Vec<u8>,
    pub(super) slots: Vec<(RecordKind, Ends)>,
}

impl Records {
    /// The tables, in the order in which they were asked for.
    pub fn tables(&self) -> impl Iterator<Item = &TableRecords> {
        self.tables.iter()
    }

    /// The bytes of all keys and values.
    pub fn size(&self) -> usize {
        self.tables().map(TableRecords::size).sum()
    }

    /// The bytes that the buffers hold on to.
    pub fn capacity(&self) -> usize {
        self.tables().map(TableRecords::capacity).sum()
    }

    /// Whether a sink still holds any values.
    pub fn is_lent(&self) -> bool {
        self.tables().any(TableRecords::is_lent)
    }

    /// Forgets the records, and keeps their buffers for those of `tables`, unless they are lent.
    pub(super) fn clear_for(&mut self, tables: &[TableId]) {
        self.tally = Tally::default();
        self.skipped.clear();
        let empty =
            || TableRecords { table: tables[0], keys: vec![], values: Arc::default(), cells: vec![], slots: vec![] };
        self.tables.resize_with(tables.len(), empty);
        for (records, &table) in self.tables.iter_mut().zip(tables) {
            records.table = table;
            if records.is_lent() {
                records.values = Arc::default();
            }
            records.truncate(0);
        }
    }
}

impl TableRecords {
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Record<'_>> {
        self.slots.iter().enumerate().map(|(index, &(kind, end))| {
            let start = self.start_of(index);
            let has_value = kind == RecordKind::Row || start.value < end.value;
            let value = has_value.then(|| &self.values[start.value..end.value]);
            Record { kind, key: &self.keys[start.key..end.key], value }
        })
    }

    /// For each of [`iter`](Self::iter)'s records, its cells if [`Encoder::with_cells`](super::Encoder::with_cells)
    /// was set, and otherwise nothing.
    pub fn cells(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.slots.iter().enumerate().map(|(index, (_, end))| &self.cells[self.start_of(index).cells..end.cells])
    }

    /// The number of rows. Tombstones are not rows.
    pub fn rows(&self) -> u32 {
        self.slots.iter().filter(|(kind, _)| *kind == RecordKind::Row).count() as u32
    }

    /// All values, one after another.
    pub fn values(&self) -> &Arc<Vec<u8>> {
        &self.values
    }

    fn is_lent(&self) -> bool {
        Arc::strong_count(&self.values) > 1
    }

    fn size(&self) -> usize {
        self.keys.len() + self.values.len() + self.cells.len()
    }

    pub(super) fn capacity(&self) -> usize {
        let slots = self.slots.capacity() * size_of::<(RecordKind, Ends)>();
        self.keys.capacity() + self.values.capacity() + self.cells.capacity() + slots
    }

    fn start_of(&self, index: usize) -> Ends {
        self.slots[..index].last().map_or(Ends::default(), |&(_, end)| end)
    }

    /// Keeps the first `count` records.
    pub(super) fn truncate(&mut self, count: usize) {
        let end = self.start_of(count);
        self.slots.truncate(count);
        self.keys.truncate(end.key);
        Arc::make_mut(&mut self.values).truncate(end.value);
        self.cells.truncate(end.cells);
    }
}
