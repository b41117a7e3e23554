//! A checkpoint with its spans: all that says under which terms each ledger was written, and how those terms change.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;

use super::{Checkpoint, Epoch, Load, Loaded, RELEASE, Span, Spans, TableMark, WatchMark};
use crate::format::{Encoder, Encoding};
use crate::ledger::{Network, Position};
use crate::schema::{Kind, Revision};
use crate::tables::TableId;
use crate::watch::{Subject, Watchlist};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct History {
    pub checkpoint: Checkpoint,
    pub spans: Spans,
}

impl History {
    pub fn network(&self) -> Network {
        Network::new(&self.checkpoint.network)
    }

    /// The subjects of the spans that `select` picks, as a list.
    pub fn list_of(&self, select: impl Fn(&Span) -> bool) -> Arc<Watchlist> {
        let subjects = self.spans.iter().filter(|span| select(span)).map(|span| span.subject.clone());
        Arc::new(Watchlist::new(&self.network(), subjects))
    }

    /// The list that `ledger` had or will have, if any.
    pub fn list_at(&self, ledger: u32) -> Option<Arc<Watchlist>> {
        self.checkpoint
            .epochs
            .at(ledger)
            .filter(|epoch| epoch.watched)
            .map(|_| self.list_of(|span| span.covers(ledger)))
    }

    /// What makes the rows of `ledger` as its epoch has them.
    pub fn encoder_at(&self, ledger: u32, encoding: Encoding) -> Result<Encoder> {
        Ok(Encoder { watchlist: self.list_at(ledger), ..self.unwatched_encoder_at(ledger, encoding)? })
    }

    /// [`encoder_at`](Self::encoder_at) without the watchlist, which can be costly to build.
    pub fn unwatched_encoder_at(&self, ledger: u32, encoding: Encoding) -> Result<Encoder> {
        Ok(Encoder {
            revision: self.checkpoint.epochs.at(ledger).map_or(self.checkpoint.revision(), |epoch| epoch.revision),
            ..Encoder::new(encoding, self.checkpoint.tables_at(ledger)?)
        })
    }

    /// The ledgers up to `last`, in runs that each have one set of terms.
    pub fn runs_up_to(&self, last: u32) -> Vec<std::ops::RangeInclusive<u32>> {
        let mut firsts = self.spans.boundaries();
        firsts.extend(self.checkpoint.epochs.up_to(last).map(|(ledgers, _)| *ledgers.start()));
        firsts.extend(self.checkpoint.history_from);
        firsts.retain(|first| (self.checkpoint.start_ledger..=last).contains(first));
        let lasts = firsts.iter().skip(1).map(|next| next - 1).chain([last]);
        firsts.iter().zip(lasts).map(|(&first, last)| first..=last).collect()
    }

    /// Puts these tables and this revision in force from the next ledger on, under this release.
    pub fn set_terms(&mut self, tables: &[TableId], revision: Revision) -> Result<()> {
        let checkpoint = &mut self.checkpoint;
        let next = checkpoint.next_ledger();
        for table in checkpoint.table_ids()?.into_iter().filter(|table| !tables.contains(table)) {
            checkpoint.tables.remove(table.name());
            if table.kind() == Kind::Entry {
                checkpoint.dropped.insert(table.name().to_owned(), if checkpoint.owes_sweep() { 0 } else { next });
            }
        }
        for table in tables {
            let first_ledger = checkpoint.history_from.filter(|_| !table.has_snapshot()).unwrap_or(0).max(next);
            checkpoint.dropped.remove(table.name());
            checkpoint
                .tables
                .entry(table.name().to_owned())
                .or_insert(TableMark { first_ledger, ..TableMark::default() });
        }
        if let Some(load) = checkpoint.snapshot.as_mut().and_then(|snapshot| snapshot.loading.as_mut()) {
            load.rows.retain(|name, _| checkpoint.tables.contains_key(name));
        }
        let epoch = self.next_epoch(revision);
        if self.checkpoint.epochs.last().is_none_or(|last| !last.has_terms_of(&epoch)) {
            self.checkpoint.epochs.begin(epoch);
        }
        Ok(())
    }

    /// Watches exactly `subjects`, which are sorted, from the next ledger on. Returns how many join and leave.
    pub fn watch(&mut self, subjects: &[Subject]) -> (usize, usize) {
        let next = self.checkpoint.next_ledger();
        let staying = self.spans.open().filter(|span| subjects.binary_search(&span.subject).is_ok()).count();
        let joining = subjects.len() - staying;
        let leaving = self.spans.open().count() - staying;
        let earlier = self.checkpoint.watchlist.clone();
        if earlier.is_some() && joining + leaving == 0 {
            return (0, 0);
        }
        self.spans = self.spans.watching(subjects, next);
        match earlier {
            // What was complete for the whole network is so for any subject.
            None => self.adjust_completeness(|_| next),
            Some(_) if joining > 0 => self.adjust_completeness(|ledger| ledger.min(next - 1)),
            Some(_) => {}
        }
        let excludes_rows = self.checkpoint.ledger.is_some() && (earlier.is_none() || leaving > 0);
        let sweep_from = earlier.and_then(|list| list.sweep_from).or(excludes_rows.then_some(next));
        self.checkpoint.watchlist = Some(mark(&self.spans, next, sweep_from));
        self.checkpoint.dropped.values_mut().for_each(|first_missed| *first_missed = 0);
        self.checkpoint.epochs.begin(self.next_epoch(self.checkpoint.revision()));
        (joining, leaving)
    }

    /// Drops the epochs after `survivor`. The terms in force survive, as an epoch from the ledger after it.
    /// A load of a later checkpoint, which must have written nothing, is owed again.
    pub fn rewind(&mut self, survivor: Position) {
        let next = survivor.sequence + 1;
        let has_later_subjects = self.spans.open().any(|span| span.first_ledger > next);
        let checkpoint = &mut self.checkpoint;
        let last = checkpoint.ledger.replace(survivor).map(|last| last.sequence);
        if let Some(snapshot) = &mut checkpoint.snapshot {
            let has_written = snapshot.loading.as_ref().is_some_and(|load| load.last_key.is_some());
            let newest_stamp = if has_written { last } else { snapshot.loaded.map(|loaded| loaded.ledger) };
            snapshot.undone_stamp = snapshot.undone_stamp.max(newest_stamp.filter(|&stamp| stamp >= next));
            snapshot.loading.take_if(|load| survivor.sequence < load.checkpoint);
        }
        checkpoint.start_hash.take_if(|_| next <= checkpoint.start_ledger);
        for (name, mark) in &mut checkpoint.tables {
            let waits = checkpoint.catalog.named(name).is_some_and(|table| !table.has_snapshot());
            mark.first_ledger = mark.first_ledger.min(checkpoint.history_from.filter(|_| waits).unwrap_or(0).max(next));
        }
        checkpoint.dropped.values_mut().filter(|first_missed| **first_missed > next).for_each(|first| *first = 0);
        if let Some(list) = &mut checkpoint.watchlist {
            self.spans = self.spans.rewound(survivor.sequence);
            *list = mark(&self.spans, list.first_ledger.min(next), list.sweep_from.map(|first| first.min(next)));
        }
        if has_later_subjects {
            self.adjust_completeness(|ledger| ledger.min(survivor.sequence));
        }
        if self.checkpoint.epochs.last().is_some_and(|last| last.first_ledger > next || last.release != RELEASE) {
            self.checkpoint.epochs.begin(self.next_epoch(self.checkpoint.revision()));
        }
    }

    /// The tables that lack entries which a snapshot would bring, each with the oldest checkpoint that can bring any:
    /// one after which the stream has written every change of them.
    pub fn owed_snapshot(&self) -> Result<Vec<(TableId, u32)>> {
        let joined: BTreeSet<_> = self.spans.open().map(|span| span.first_ledger).collect();
        let owed = |table: TableId| {
            let mark = &self.checkpoint.tables[table.name()];
            let first_joined = match self.checkpoint.watchlist.is_some() && table.has_owners() {
                true => *joined.iter().find(|&&first| mark.complete_for.is_none_or(|ledger| ledger < first))?,
                false => mark.complete_for.is_none().then_some(0)?,
            };
            Some((table, mark.first_ledger.max(first_joined).saturating_sub(1)))
        };
        let tables = self.checkpoint.table_ids()?.into_iter();
        Ok(tables.filter(|table| self.checkpoint.snapshot.is_some() && table.has_snapshot()).filter_map(owed).collect())
    }

    /// Begins to load what the archive's checkpoint `at` can bring, if anything.
    pub fn begin_snapshot(&mut self, at: u32) -> Result<()> {
        let tables = self.owed_snapshot()?.into_iter().filter(|&(_, oldest)| oldest <= at);
        let rows: BTreeMap<_, _> = tables.map(|(table, _)| (table.name().to_owned(), 0)).collect();
        if let Some(snapshot) = self.checkpoint.snapshot.as_mut().filter(|_| !rows.is_empty()) {
            snapshot.loading =
                Some(Load { checkpoint: at, complete_for: at + 1, rows, last_key: None, done: 0, seconds_left: None });
        }
        Ok(())
    }

    /// Notes that the load is whole as of `ledger`.
    pub fn end_snapshot(&mut self, ledger: u32) {
        let Some(snapshot) = &mut self.checkpoint.snapshot else { return };
        let Some(load) = snapshot.loading.take() else { return };
        snapshot.loaded = Some(Loaded { checkpoint: load.checkpoint, ledger });
        for (_, mark) in self.checkpoint.tables.iter_mut().filter(|(name, _)| load.rows.contains_key(*name)) {
            mark.complete_for = Some(load.complete_for);
        }
    }

    fn adjust_completeness(&mut self, adjust: impl Fn(u32) -> u32) {
        for mark in self.checkpoint.tables.values_mut() {
            mark.complete_for = mark.complete_for.map(&adjust);
        }
        if let Some(load) = self.checkpoint.loading_mut() {
            load.complete_for = adjust(load.complete_for);
        }
    }

    fn next_epoch(&self, revision: Revision) -> Epoch {
        Epoch {
            first_ledger: self.checkpoint.next_ledger(),
            tables: self.checkpoint.tables.keys().cloned().collect(),
            watched: self.checkpoint.watchlist.is_some(),
            revision,
            release: RELEASE.to_owned(),
            forgotten: false,
        }
    }
}

fn mark(spans: &Spans, first_ledger: u32, sweep_from: Option<u32>) -> WatchMark {
    let last_joined = spans.open().map(|span| span.first_ledger).max().unwrap_or(0);
    WatchMark { subjects: spans.open().count(), first_ledger, last_joined, digest: spans.digest(), sweep_from }
}
