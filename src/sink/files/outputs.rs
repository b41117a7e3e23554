//! Which files an export writes, and where.

use anyhow::Result;

use super::admission::Intent;
use super::destination::{Destination, Pending};
use super::label::Columns;
use super::names::Ledgers;
use crate::error::fault;
use crate::format::{Encoder, Encoding, ExtraFields};
use crate::schema::{Form, Revision};
use crate::tables::TableId;

#[derive(Debug)]
pub struct Outputs {
    /// In stellar-etl's form, `None` is standard output.
    pub(super) json: Option<Destination>,
    pub(super) parquet: Option<Destination>,
    rows: RowForm,
}

#[derive(Debug)]
enum RowForm {
    Etl { extra_fields: ExtraFields, lenient: bool },
    Exact(Revision),
}

impl Outputs {
    /// stellar-etl's JSON lines and, if asked, their Parquet twins. Without `json`, the lines go to standard output.
    pub fn etl(
        json: Option<Destination>,
        parquet: Option<Destination>,
        extra_fields: ExtraFields,
        lenient: bool,
    ) -> Self {
        Self { json, parquet, rows: RowForm::Etl { extra_fields, lenient } }
    }

    /// Parquet with the topics' rows and columns.
    pub fn exact(parquet: Destination) -> Self {
        Self { json: None, parquet: Some(parquet), rows: RowForm::Exact(Revision::LATEST) }
    }

    pub fn form(&self) -> Form {
        match self.rows {
            RowForm::Etl { .. } => Form::Files,
            RowForm::Exact(_) => Form::Stream,
        }
    }

    pub fn revision(&self) -> Revision {
        match self.rows {
            RowForm::Etl { .. } => Revision::FIRST,
            RowForm::Exact(revision) => revision,
        }
    }

    /// stellar-etl's files have no revisions.
    pub fn set_revision(&mut self, revision: Revision) {
        if let RowForm::Exact(own) = &mut self.rows {
            *own = revision;
        }
    }

    /// Takes the newest revision that has the columns of the files that `tables` have, if there is one.
    pub fn take_revision_of_files(&mut self, tables: &[TableId]) -> Result<()> {
        let (RowForm::Exact(_), Some(parquet)) = (&self.rows, &self.parquet) else { return Ok(()) };
        let found = parquet.columns(tables)?;
        let fits = |&revision: &Revision| {
            found.iter().all(|(table, columns)| *columns == Columns::of(*table, Form::Stream, revision).names)
        };
        self.set_revision(Revision::LATEST.and_older().filter(fits).max().unwrap_or(Revision::LATEST));
        Ok(())
    }

    /// The encoder whose records a [`Batch`](super::Batch) takes.
    pub fn encoder(&self, tables: Vec<TableId>) -> Encoder {
        match &self.rows {
            RowForm::Etl { extra_fields, lenient } => Encoder {
                lenient: *lenient,
                with_cells: self.parquet.is_some(),
                ..Encoder::new(Encoding::JsonLines(extra_fields.clone()), tables)
            },
            RowForm::Exact(revision) => Encoder {
                revision: *revision,
                shows_evictions: true,
                ..Encoder::new(Encoding::Avro(Default::default()), tables)
            },
        }
    }

    /// The folders and URLs that get files.
    pub fn places(&self) -> Vec<String> {
        self.destinations().map(Destination::place).collect()
    }

    /// Whether none of them was deleted, as far as that shows. `with_label` says that each once had one.
    pub fn exist(&self, with_label: bool) -> Result<bool> {
        self.destinations().try_fold(true, |all, to| Ok(all && to.exists(with_label)?))
    }

    /// Whether each of `tables` is known to have `ledger` in each of them.
    pub fn have_ledger(&self, ledger: u32, tables: &[TableId]) -> Result<bool> {
        self.destinations().try_fold(true, |all, to| Ok(all && to.has_ledger(ledger, tables)?))
    }

    /// The last ledger before `before` up to which the Parquet files have every entry of `table`.
    pub fn whole_state_through(&self, table: TableId, before: u32) -> Result<Option<u32>> {
        self.parquet.as_ref().map_or(Ok(None), |to| to.whole_state_through(table, before))
    }

    /// The ledgers of each Parquet file of `tables`.
    pub fn ranges(&self, tables: &[TableId]) -> Result<Vec<Ledgers>> {
        self.parquet.as_ref().map_or(Ok(Vec::new()), |to| to.ranges(tables))
    }

    /// Finishes the replacements of files that killed runs have begun.
    pub fn mend(&self) -> Result<()> {
        self.destinations().try_for_each(Destination::mend)
    }

    /// Refuses a run that any of the outputs cannot take. It [mends](Self::mend) them, and writes nothing else.
    pub fn admit(&mut self, intent: Intent) -> Result<()> {
        let (form, revision) = (self.form(), self.revision());
        if let (Some(json), RowForm::Etl { extra_fields, .. }) = (&mut self.json, &self.rows) {
            json.admit(intent, &|table| {
                let mut columns = Columns::of(table, form, revision);
                columns.names.retain(|name| !extra_fields.contains_key(name));
                columns.names.extend(extra_fields.keys().cloned());
                columns
            })?;
        }
        self.parquet.iter_mut().try_for_each(|to| to.admit(intent, &|table| Columns::of(table, form, revision)))
    }

    /// Readies the outputs for a run, if all [admit](Self::admit) it.
    pub fn prepare(&mut self, intent: Intent) -> Result<()> {
        self.admit(intent)?;
        self.destinations_mut().try_for_each(|to| to.begin(intent))
    }

    /// The contracts that any of them followed before `ledger`, each with its Wasm. Ask just after [`prepare`](Self::prepare).
    pub fn followed_before(&self, ledger: u32) -> impl Iterator<Item = ([u8; 32], [u8; 32])> {
        self.destinations().flat_map(move |to| to.followed_before(ledger))
    }

    pub(super) fn destinations(&self) -> impl Iterator<Item = &Destination> {
        self.json.iter().chain(&self.parquet)
    }

    pub(super) fn destinations_mut(&mut self) -> impl Iterator<Item = &mut Destination> {
        self.json.iter_mut().chain(&mut self.parquet)
    }

    /// Whether new files that end with `ledger` can be named.
    pub(super) fn may_part_after(&self, ledger: u32) -> bool {
        self.destinations().all(|to| to.may_part_after(ledger))
    }

    /// Names the files that a cursor counts, and that the run which made them has not named.
    pub(super) fn publish_left_over(&mut self, pending: &[Pending], tables: &[TableId]) -> Result<()> {
        let unnamed = pending.iter().filter(|file| file.hidden.exists());
        let ledgers = unnamed.filter_map(Pending::part).map(|part| part.ledgers).reduce(Ledgers::joined_with);
        let Some(ledgers) = ledgers else { return Ok(()) };
        for to in self.destinations_mut() {
            to.open(ledgers, tables)?;
            to.drop_overtaken(pending, ledgers)?;
        }
        self.publish(&Vec::from_iter(pending.iter().filter(|file| file.hidden.exists())))
    }

    pub(super) fn publish(&mut self, files: &[&Pending]) -> Result<()> {
        if let Some(stray) = files.iter().find(|file| !self.destinations().any(|to| to.is_home_of(file))) {
            fault!(Mismatch, "the last run left {} unnamed", stray.hidden.display(); "run once more with the same outputs");
        }
        self.destinations_mut().try_for_each(|to| {
            let own = Vec::from_iter(files.iter().copied().filter(|file| to.is_home_of(file)));
            if own.is_empty() { Ok(()) } else { to.publish(&own) }
        })
    }
}
