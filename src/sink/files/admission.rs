//! Whether a run may write to an output that has files. Nothing here changes anything.

use std::collections::BTreeSet;

use anyhow::Result;

use super::holdings::{Content, Holdings, content_of, footer_of, whole_state_through};
use super::label::{Columns, Label, Provenance, SeriesLabel, column_misfit};
use super::names::{Ledgers, Naming, Part, Series};
use super::store::{Store, own};
use crate::error::fault;
use crate::objects::Allowed;
use crate::source::archive::may_be_checkpoint;
use crate::tables::{Decoder, TableId};

const ELSEWHERE: &str = "write to another folder";

/// What a run is about to write.
#[derive(Clone, Copy, Debug)]
pub struct Intent<'a> {
    pub content: Content,
    pub ledgers: Ledgers,
    pub batch_size: u32,
    pub tables: &'a [TableId],
    pub provenance: &'a Provenance,
    /// Whether it goes on from a cursor that has counted ledgers.
    pub is_resumed: bool,
    pub decoder: Option<&'a Decoder>,
    /// Whether the whole state before its first ledger will be written first.
    pub brings_state: bool,
}

impl Intent<'_> {
    /// Whether one of its files will have just these ledgers, and so the name of an old file that has them.
    fn has_batch(&self, Ledgers { first, last }: Ledgers) -> bool {
        (first - self.ledgers.first).is_multiple_of(self.batch_size)
            && last == first.saturating_add(self.batch_size - 1).min(self.ledgers.last)
    }
}

/// What an admitted run adds to the output's label.
#[derive(Debug)]
pub struct Admitted {
    pub label: Label,
    /// Whether the stored label is of other rows, whose files are all gone.
    pub voids_label: bool,
}

pub struct Admission<'a> {
    pub store: &'a Store,
    pub naming: &'a Naming,
    pub holdings: &'a Holdings,
    pub intent: Intent<'a>,
}

impl Admission<'_> {
    /// `columns` are those that the run writes of a table.
    pub fn check(&self, columns: &dyn Fn(TableId) -> Columns) -> Result<Admitted> {
        let Intent { tables, provenance, is_resumed, decoder, .. } = self.intent;
        let series = Vec::from_iter(tables.iter().map(|&table| self.naming.series(table)));
        let mut stored = if let Allowed::Yes(label) = Label::read(self.store)? { label } else { None };
        let mut voids_label = false;
        if let Some(label) = &stored
            && let Some(why) = label.misfit(provenance, &series, is_resumed)
        {
            let held = Holdings::of(self.store, label.files.keys().chain(&series))?;
            if held.is_none_or(|held| held.all().next().is_some()) {
                fault!(Mismatch, "{} {why}", self.store.describe(""); "{ELSEWHERE}");
            }
            (stored, voids_label) = (None, true);
        }
        let followed = stored.as_ref().map(|label| label.followed.clone()).unwrap_or_default();
        let mut label = Label::new(&provenance.network, followed);
        for (&table, series) in tables.iter().zip(series) {
            let known = stored.as_ref().and_then(|label| label.files.get(&series));
            let mut files = self.series_label(&series, known, columns(table))?;
            let terms = decoder.map(|decoder| decoder.terms_of(table)).unwrap_or_default();
            stored.iter().try_for_each(|stored| self.check_terms(&series, stored, &terms))?;
            files.terms.extend(terms.into_iter().map(|set| label.note_terms(set)));
            self.replaced(&series).try_for_each(|old| self.check_old(old, table, &files))?;
            label.files.insert(series, files);
        }
        self.check_deletions(&label)?;
        Ok(Admitted { label, voids_label })
    }

    fn replaced(&self, series: &Series) -> impl Iterator<Item = &Part> {
        self.holdings.files(series).iter().filter(|old| old.ledgers.overlaps(self.intent.ledgers))
    }

    fn series_label(
        &self,
        series: &Series,
        known: Option<&SeriesLabel>,
        Columns { names: columns, types }: Columns,
    ) -> Result<SeriesLabel> {
        let theirs = columns_of(self.store, self.holdings, series, known)?;
        let mut stored_types = known.filter(|_| theirs.is_some()).into_iter().flat_map(|known| &known.types);
        if let Some((name, _)) = stored_types.find(|&(name, ty)| types.get(name).is_some_and(|ours| ours != ty)) {
            fault!(
                Mismatch, "the files {} have another type in the column {name}", self.store.describe(&series.to_string());
                "declare the table as it was written, or {ELSEWHERE}"
            );
        }
        if let Some(why) = theirs.and_then(|theirs| column_misfit(&theirs, &columns)) {
            let flag = if matches!(self.naming, Naming::ByTable) {
                "--schema-revision and --decode"
            } else {
                "--extra-fields"
            };
            fault!(
                Mismatch, "the files {} {why}", self.store.describe(&series.to_string());
                "give the {flag} that they were written with, or {ELSEWHERE}"
            );
        }
        let watchlist = self.intent.provenance.watchlist.clone();
        let inherited = match known {
            Some(known) if known.watchlist == watchlist => known.inherited,
            _ => self.holdings.extent(series).filter(|_| watchlist.is_some()),
        };
        Ok(SeriesLabel { columns, types, watchlist, inherited, terms: Vec::new() })
    }

    /// Refuses declarations that give fewer rows or values than those of the files.
    fn check_terms(&self, series: &Series, stored: &Label, terms: &[BTreeSet<String>]) -> Result<()> {
        let has_files = !self.holdings.has_listed(series) || !self.holdings.files(series).is_empty();
        let lost = stored.terms_of(series).find(|&term| !terms.iter().any(|set| set.contains(term)));
        if let Some(lost) = lost.filter(|_| has_files) {
            fault!(
                Mismatch, "the files {} were written with a --decode that has {lost}, which this run lacks", self.store.describe(&series.to_string());
                "give the --decode that they were written with, or {ELSEWHERE}"
            );
        }
        Ok(())
    }

    /// Whether an earlier snapshot and the changes since, with the run's, give all that a snapshot in its range has.
    /// They do not in stellar-etl's form, which has no evictions, nor for a contract that takes a watched Wasm later.
    fn outdates_snapshots(&self, series: &Series) -> Result<bool> {
        let Intent { ledgers, provenance, brings_state, .. } = self.intent;
        if !matches!(self.naming, Naming::ByTable) || provenance.watches_code {
            return Ok(false);
        }
        let through = whole_state_through(self.store, self.holdings.files(series), ledgers.first)?;
        Ok(brings_state || through.is_some_and(|through| through + 1 == ledgers.first))
    }

    /// Refuses to replace a file whose rows the run's files would not all have.
    fn check_old(&self, old: &Part, table: TableId, files: &SeriesLabel) -> Result<()> {
        let path = self.store.describe(&old.path);
        if !self.intent.ledgers.covers(old.ledgers) {
            fault!(
                Mismatch, "{path} has some of this run's ledgers, and others too, so they would stand twice or be lost";
                "take all of its ledgers into the range or none, or {ELSEWHERE}"
            );
        }
        if files.inherited.is_some_and(|inherited| inherited.overlaps(old.ledgers)) {
            fault!(
                Mismatch, "{path} was not written with this watchlist, as far as is known, so its rows could be lost";
                "delete it, or {ELSEWHERE}"
            );
        }
        let may_differ = table.has_snapshot() && old.ledgers.count() == 1 && may_be_checkpoint(old.ledgers.first);
        match (self.intent.content, if may_differ { content_of(self.store, old)? } else { None }) {
            (Content::Ledgers, Some(Content::Snapshot)) if !self.outdates_snapshots(&old.series)? => fault!(
                Mismatch, "{path} is a snapshot, whose entries would be lost if this run's files took its place";
                "end at ledger {} or start at ledger {}, or {ELSEWHERE}", old.ledgers.first - 1, old.ledgers.last.saturating_add(1)
            ),
            (Content::Snapshot, Some(Content::Ledgers)) => fault!(
                Mismatch, "{path} has that ledger's changes, which the snapshot would take the place of";
                "delete it, or {ELSEWHERE}"
            ),
            _ => Ok(()),
        }
    }

    fn check_deletions(&self, label: &Label) -> Result<()> {
        let mut replaced = label.files.keys().flat_map(|series| self.replaced(series));
        let Some(old) = replaced.find(|old| !self.intent.has_batch(old.ledgers)) else { return Ok(()) };
        if self.store.try_remove(&own("probe"))? == Allowed::No {
            fault!(
                Mismatch, "{} would have to give way to files of other names, and may not be deleted", self.store.describe(&old.path);
                "give the range and --batch-size that it was written with, or {ELSEWHERE}"
            );
        }
        Ok(())
    }
}

/// The columns of a series' files, if it has any. Without a label, only exact Parquet tells them.
pub fn columns_of(
    store: &Store,
    holdings: &Holdings,
    series: &Series,
    known: Option<&SeriesLabel>,
) -> Result<Option<Vec<String>>> {
    Ok(match (known, holdings.files(series).last()) {
        (Some(_), None) if holdings.has_listed(series) => None,
        (Some(known), _) => Some(known.columns.clone()),
        (None, Some(newest)) if !series.folder().is_empty() => footer_of(store, newest)?.map(|footer| footer.columns()),
        (None, _) => None,
    })
}
