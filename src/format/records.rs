//! One ledger's encoded rows.

use std::ops::Range;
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
    /// A tombstone for an entry that lives on, and that the watchlist no longer keeps.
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

#[derive(Clone, Copy, Debug)]
pub(super) struct Slot {
    pub kind: RecordKind,
    pub key_end: usize,
    pub value_end: usize,
    pub cells_end: usize,
}

/// Records, table by table, in a few buffers that serve ledger after ledger.
#[derive(Debug, Default)]
pub struct Records {
    pub tally: Tally,
    /// Why each failed unit was skipped.
    pub skipped: Vec<String>,
    pub(super) keys: Vec<u8>,
    /// Shared, so that a sink can go on sending from it after it has taken the ledger.
    pub(super) values: Arc<Vec<u8>>,
    pub(super) cells: Vec<u8>,
    pub(super) slots: Vec<Slot>,
    pub(super) tables: Vec<(TableId, Range<usize>)>,
}

/// One table's part of [`Records`].
#[derive(Clone, Debug)]
pub struct TableRecords<'a> {
    pub table: TableId,
    records: &'a Records,
    slots: Range<usize>,
}

impl Records {
    /// The tables, in the order in which they were asked for.
    pub fn tables(&self) -> impl Iterator<Item = TableRecords<'_>> {
        self.tables.iter().map(|(table, slots)| TableRecords { table: *table, records: self, slots: slots.clone() })
    }

    /// The bytes of all keys and values.
    pub fn size(&self) -> usize {
        self.keys.len() + self.values.len() + self.cells.len()
    }

    /// The bytes that the buffers hold on to.
    pub fn capacity(&self) -> usize {
        self.keys.capacity()
            + self.values.capacity()
            + self.cells.capacity()
            + self.slots.capacity() * size_of::<Slot>()
    }

    /// The buffer in which every record's value lies.
    pub fn all_values(&self) -> &Arc<Vec<u8>> {
        &self.values
    }

    /// Whether a sink still holds the values.
    pub fn is_lent(&self) -> bool {
        Arc::strong_count(&self.values) > 1
    }

    /// Forgets the records, and returns a buffer for new values: the old one, unless that is lent.
    pub(super) fn clear(&mut self) -> Vec<u8> {
        self.tally = Tally::default();
        self.skipped.clear();
        self.keys.clear();
        self.cells.clear();
        self.slots.clear();
        self.tables.clear();
        let mut values = Arc::into_inner(std::mem::take(&mut self.values)).unwrap_or_default();
        values.clear();
        values
    }

    /// Where the key and the value of the record at `slot` begin.
    pub(super) fn starts(&self, slot: usize) -> (usize, usize) {
        self.slots[..slot].last().map_or((0, 0), |before| (before.key_end, before.value_end))
    }

    pub(super) fn cells_start(&self, slot: usize) -> usize {
        self.slots[..slot].last().map_or(0, |before| before.cells_end)
    }
}

impl<'a> TableRecords<'a> {
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Record<'a>> + use<'a> {
        let records = self.records;
        self.slots.clone().map(move |index| {
            let Slot { kind, key_end, value_end, .. } = records.slots[index];
            let (key_start, value_start) = records.starts(index);
            let value =
                (kind == RecordKind::Row || value_start < value_end).then(|| &records.values[value_start..value_end]);
            Record { kind, key: &records.keys[key_start..key_end], value }
        })
    }

    /// For each of [`iter`](Self::iter)'s records, its cells if [`Encoder::with_cells`](super::Encoder::with_cells)
    /// was set, and otherwise nothing.
    pub fn cells(&self) -> impl ExactSizeIterator<Item = &'a [u8]> + use<'a> {
        let records = self.records;
        self.slots.clone().map(move |index| &records.cells[records.cells_start(index)..records.slots[index].cells_end])
    }

    /// The number of rows. Tombstones are not rows.
    pub fn rows(&self) -> u32 {
        self.records.slots[self.slots.clone()].iter().filter(|slot| slot.kind == RecordKind::Row).count() as u32
    }

    /// All values, one after another.
    pub fn values(&self) -> &'a [u8] {
        &self.records.values[self.records.starts(self.slots.start).1..self.records.starts(self.slots.end).1]
    }
}
