//! Where a table puts its rows.

use anyhow::{Context, Result};

use crate::ledger::{Ledger, Strkey, Transaction};
use crate::schema::{Declared, Form, Text};

/// Takes the rows of one table.
pub trait Rows<T: Declared> {
    /// Takes the row that is `rank`-th in its table and ledger. `removal` says that its entry is gone.
    fn row(&mut self, row: &T::Row<'_>, rank: u32, removal: bool);

    /// Takes word that the entry with this key was evicted.
    fn eviction(&mut self, _key: &[u8]) {}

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
    fn row<T: Declared>(&mut self, row: &T::Row<'_>, rank: u32, removal: bool);
    fn eviction(&mut self, key: &[u8]);
    fn begin_attempt(&mut self);
    fn end_attempt(&mut self, outcome: Result<()>) -> Result<()>;
}

pub(super) struct Typed<'s, S>(pub &'s mut S);

impl<T: Declared, S: RowSink> Rows<T> for Typed<'_, S> {
    fn row(&mut self, row: &T::Row<'_>, rank: u32, removal: bool) {
        self.0.row::<T>(row, rank, removal);
    }

    fn eviction(&mut self, key: &[u8]) {
        self.0.eviction(key);
    }

    fn begin_attempt(&mut self) {
        self.0.begin_attempt();
    }

    fn end_attempt(&mut self, outcome: Result<()>) -> Result<()> {
        self.0.end_attempt(outcome)
    }
}

pub(super) struct Visit<F>(pub F);

impl<T: Declared, F: FnMut(&T::Row<'_>)> Rows<T> for Visit<F> {
    fn row(&mut self, row: &T::Row<'_>, _rank: u32, _removal: bool) {
        self.0(row);
    }
}

/// What a table writes one ledger's rows to.
pub struct Out<'o, T> {
    rows: &'o mut dyn Rows<T>,
    form: Form,
    contracts: &'o [[u8; 32]],
    rank: u32,
}

impl<'o, T: Declared> Out<'o, T> {
    pub(super) fn new(rows: &'o mut dyn Rows<T>, form: Form, contracts: &'o [[u8; 32]]) -> Self {
        Self { rows, form, contracts, rank: 0 }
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

    /// Tells the stream that an entry was evicted. Files do not show evictions.
    pub(crate) fn evict(&mut self, key: impl Text) {
        if self.form == Form::Stream {
            self.rows.eviction(key.to_text().as_bytes());
        }
    }

    /// Whether `--contract` keeps this contract's rows. Call [`pass_over`](Self::pass_over) for each that it drops.
    pub(crate) fn keeps(&self, contract: Option<Strkey>) -> bool {
        self.contracts.is_empty() || matches!(contract, Some(Strkey::Contract(id)) if self.contracts.contains(id))
    }

    /// Uses up a rank, so that a row's `position` is the same with and without a filter.
    pub(crate) fn pass_over(&mut self) {
        self.rank += 1;
    }

    /// Converts one unit of input. These are what an export's last line counts, and what a lenient one may skip.
    pub(crate) fn attempt(&mut self, convert: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.rows.begin_attempt();
        let outcome = convert(self);
        self.rows.end_attempt(outcome)
    }

    /// Converts each of a ledger's transactions in an attempt of its own, whose error names it.
    pub(crate) fn each_transaction<'a>(
        &mut self,
        ledger: &Ledger<'a>,
        mut convert: impl FnMut(&mut Self, &Transaction<'a>) -> Result<()>,
    ) -> Result<()> {
        ledger.transactions()?.iter().try_for_each(|transaction| {
            self.attempt(|out| convert(out, transaction).with_context(|| transaction.describe()))
        })
    }
}
