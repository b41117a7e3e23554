//! Where a table puts its rows.

use anyhow::{Context, Result};

use super::filter::TableFilter;
use crate::ledger::{Ledger, Strkey, Transaction};
use crate::schema::{Datum, Form, RowShape, Text};

/// Some of a row's values, each with its column's name.
pub(crate) type Known = Vec<(&'static str, Datum<'static>)>;

/// Takes the rows of one table.
pub(crate) trait Rows<T: RowShape> {
    /// Takes the row that is `rank`-th in its table and ledger. `removal` says that its entry is gone.
    fn row(&mut self, row: &T::Row<'_>, rank: u32, removal: bool);

    /// Takes word that the entry with this key was evicted. `known` gives what the ledger tells of its row.
    fn eviction(&mut self, _key: &[u8], _known: &dyn Fn() -> Known) {}

    /// Takes word that the entry with this key lives on, and that the watchlist no longer keeps it.
    fn unwatched(&mut self, _key: &[u8], _known: &dyn Fn() -> Known) {}

    /// Marks the start of one unit of input: a ledger, a transaction or an operation.
    fn begin_attempt(&mut self) {}

    /// Marks its end. To go on after a failure, take the unit's rows back and return `Ok`.
    fn end_attempt(&mut self, outcome: Result<()>) -> Result<()> {
        outcome
    }
}

/// [`Rows`] for every table at once, which is what a format is.
pub(crate) trait RowSink {
    fn form(&self) -> Form;
    fn row<T: RowShape>(&mut self, row: &T::Row<'_>, rank: u32, removal: bool);
    fn eviction(&mut self, key: &[u8], known: &dyn Fn() -> Known);
    fn unwatched(&mut self, key: &[u8], known: &dyn Fn() -> Known);
    fn begin_attempt(&mut self);
    fn end_attempt(&mut self, outcome: Result<()>) -> Result<()>;
}

pub(super) struct Typed<'s, S>(pub &'s mut S);

impl<T: RowShape, S: RowSink> Rows<T> for Typed<'_, S> {
    fn row(&mut self, row: &T::Row<'_>, rank: u32, removal: bool) {
        self.0.row::<T>(row, rank, removal);
    }

    fn eviction(&mut self, key: &[u8], known: &dyn Fn() -> Known) {
        self.0.eviction(key, known);
    }

    fn unwatched(&mut self, key: &[u8], known: &dyn Fn() -> Known) {
        self.0.unwatched(key, known);
    }

    fn begin_attempt(&mut self) {
        self.0.begin_attempt();
    }

    fn end_attempt(&mut self, outcome: Result<()>) -> Result<()> {
        self.0.end_attempt(outcome)
    }
}

pub(super) struct Visit<F>(pub F);

impl<T: RowShape, F: FnMut(&T::Row<'_>)> Rows<T> for Visit<F> {
    fn row(&mut self, row: &T::Row<'_>, _rank: u32, _removal: bool) {
        self.0(row);
    }
}

/// One step in the life of a key, as a table's topic gets it.
#[derive(Debug)]
#[non_exhaustive]
pub enum Update<'u, R> {
    /// The key has this row. If the row says `deleted`, [`Removed`](Self::Removed) follows.
    Row(&'u R),
    /// The key's entry was removed.
    Removed,
    /// The key's entry was evicted, which no row shows.
    Evicted,
}

pub(super) struct VisitUpdates<F> {
    pub visit: F,
    pub key: Vec<u8>,
}

impl<T: RowShape, F: FnMut(&str, Update<T::Row<'_>>)> Rows<T> for VisitUpdates<F> {
    fn row(&mut self, row: &T::Row<'_>, _rank: u32, removal: bool) {
        self.key.clear();
        T::write_key(row, &mut self.key);
        let key = String::from_utf8_lossy(&self.key);
        (self.visit)(&key, Update::Row(row));
        if removal {
            (self.visit)(&key, Update::Removed);
        }
    }

    fn eviction(&mut self, key: &[u8], _: &dyn Fn() -> Known) {
        (self.visit)(&String::from_utf8_lossy(key), Update::Evicted);
    }
}

/// Turns each row into word that its key is no longer watched.
struct Unwatch<'o, T>(&'o mut dyn Rows<T>, &'o dyn Fn() -> Known);

impl<T: RowShape> Rows<T> for Unwatch<'_, T> {
    fn row(&mut self, row: &T::Row<'_>, _rank: u32, _removal: bool) {
        let mut key = Vec::new();
        T::write_key(row, &mut key);
        self.0.unwatched(&key, self.1);
    }
}

/// What a table writes one ledger's rows to.
pub struct Out<'o, T> {
    rows: &'o mut dyn Rows<T>,
    form: Form,
    pub(super) filter: TableFilter<'o>,
    rank: u32,
}

impl<'o, T: RowShape> Out<'o, T> {
    pub(super) fn new(rows: &'o mut dyn Rows<T>, form: Form, filter: TableFilter<'o>) -> Self {
        Self { rows, form, filter, rank: 0 }
    }

    /// The form that is being made, for the few rows that only one of them has.
    pub(crate) fn form(&self) -> Form {
        self.form
    }

    pub(crate) fn push(&mut self, row: &T::Row<'_>) {
        self.push_entry(row, false);
    }

    /// Pushes an entry's row. In the stream, a tombstone follows it if `deleted`.
    pub(crate) fn push_entry(&mut self, row: &T::Row<'_>, deleted: bool) {
        self.rows.row(row, self.rank, deleted);
        self.rank += 1;
    }

    /// Tells the stream that an entry was evicted. stellar-etl's files do not show evictions.
    pub(crate) fn evict(&mut self, key: impl Text, known: &dyn Fn() -> Known) {
        if self.form == Form::Stream {
            self.rows.eviction(key.to_text().as_bytes(), known);
        }
    }

    /// Gives the stream a tombstone in place of each row that `convert` pushes. Files have no tombstones.
    pub(super) fn unwatch(
        &mut self,
        known: &dyn Fn() -> Known,
        convert: impl FnOnce(&mut Out<T>) -> Result<()>,
    ) -> Result<()> {
        match self.form {
            Form::Stream => convert(&mut Out::new(&mut Unwatch(self.rows, known), self.form, self.filter)),
            Form::Files => Ok(()),
        }
    }

    /// Whether the watchlist keeps a row with these owners, in a table that declares [`Owners::Row`](super::Owners).
    pub(crate) fn keeps_row_of(&self, owners: &[Strkey]) -> bool {
        self.filter.keeps_row_of(owners)
    }

    /// The ledger's transactions that the watchlist keeps. A history table reads no others.
    pub(crate) fn transactions<'l, 'a>(
        &self,
        ledger: &'l Ledger<'a>,
    ) -> Result<impl Iterator<Item = &'l Transaction<'a>> + Clone + use<'o, 'l, 'a, T>> {
        self.filter.transactions(ledger)
    }

    /// Converts one unit of input. These are what an export's last line counts, and what a lenient one may skip.
    pub(crate) fn attempt(&mut self, convert: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.rows.begin_attempt();
        let outcome = convert(self);
        self.rows.end_attempt(outcome)
    }

    /// Converts each of those transactions in an attempt of its own, whose error names it.
    pub(crate) fn each_transaction<'a>(
        &mut self,
        ledger: &Ledger<'a>,
        mut convert: impl FnMut(&mut Self, &Transaction<'a>) -> Result<()>,
    ) -> Result<()> {
        self.transactions(ledger)?.try_for_each(|transaction| {
            self.attempt(|out| convert(out, transaction).with_context(|| transaction.describe()))
        })
    }
}
