//! Which entries a pipeline's tables lack, and the steps of the snapshot that brings them.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;

use super::checkpoint::{Checkpoint, Loaded};
use super::jobs::{Job, Load};
use super::timeline::Timeline;
use crate::tables::TableId;

/// A whole archive is read for however few subjects, so those that join share a load at most this often.
pub const RELOAD_EVERY: Duration = Duration::from_secs(600);

impl Checkpoint {
    /// Whether entries can be lacking only because subjects have joined.
    pub fn is_reload(&self) -> bool {
        !self.holds_changes_only()
    }

    /// What is left at `now`, in Unix milliseconds, of the `pause` between two loads for subjects that have joined.
    pub fn time_to_reload(&self, pause: Duration, now: i64) -> Option<Duration> {
        let since = Duration::from_millis(self.snapshot.as_ref()?.reloaded_at?.abs_diff(now));
        (since < pause && self.is_reload()).then(|| pause.saturating_sub(since))
    }
}

impl Timeline {
    /// Has the compacted tables hold every entry from now on.
    pub fn want_snapshot(&mut self) -> Result<()> {
        self.checkpoint.snapshot.get_or_insert_default();
        self.review_snapshot()
    }

    /// The tables that lack entries which no begun load brings, each with the oldest checkpoint that can bring any: one
    /// after which the stream has written every change of them.
    pub fn lacking_entries(&self) -> Result<Vec<(TableId, u32)>> {
        let checkpoint = &self.checkpoint;
        let joined: BTreeMap<_, _> = self.spans.open().map(|span| (span.serial, span.joined)).collect();
        let lacking = |table: TableId| {
            let mark = &checkpoint.tables[table.name()];
            let load = checkpoint.jobs.load().filter(|load| load.rows.contains_key(table.name()));
            let complete_for = load.map(|load| load.complete_for).max(mark.complete_for);
            let first_joined = match checkpoint.watchlist.is_some() && table.has_owners() {
                true => *joined.iter().find(|&(&serial, _)| complete_for < Some(serial))?.1,
                false => complete_for.is_none().then_some(0)?,
            };
            Some((table, mark.first_ledger.max(first_joined).saturating_sub(1)))
        };
        let tables = checkpoint.table_ids()?.into_iter();
        Ok(tables.filter(|table| checkpoint.snapshot.is_some() && table.has_snapshot()).filter_map(lacking).collect())
    }

    /// Lists a waiting snapshot exactly if one is needed.
    pub(super) fn review_snapshot(&mut self) -> Result<()> {
        let is_owed = self.checkpoint.snapshot.is_some() && !self.lacking_entries()?.is_empty();
        self.checkpoint.jobs.owe_snapshot(is_owed);
        Ok(())
    }

    /// Begins to load what the archive's checkpoint `at` can bring, if anything. A load that has begun goes on from it.
    pub fn begin_snapshot(&mut self, at: u32, comes_first: bool) -> Result<()> {
        if let Some(load) = self.checkpoint.jobs.load_mut() {
            load.checkpoint = at;
            return Ok(());
        }
        let tables = self.lacking_entries()?.into_iter().filter(|&(_, oldest)| oldest <= at);
        let rows: BTreeMap<_, _> = tables.map(|(table, _)| (table.name().to_owned(), 0)).collect();
        let too_late = self.spans.open().filter(|span| span.joined > at + 1).map(|span| span.serial - 1).min();
        let complete_for = too_late.or(self.checkpoint.watchlist.as_ref().map(|mark| mark.serial)).unwrap_or(0);
        if !rows.is_empty() {
            let load =
                Load { checkpoint: at, complete_for, comes_first, rows, last_key: None, done: 0, seconds_left: None };
            self.checkpoint.jobs.0.insert(0, Job::Snapshot { load: Some(load) });
        }
        self.review_snapshot()
    }

    /// Notes that the load has written rows that are stamped with `ledger`.
    pub fn note_loaded_rows(&mut self, ledger: u32) {
        let checkpoint = &mut self.checkpoint;
        if let Some((mark, load)) = checkpoint.snapshot.as_mut().zip(checkpoint.jobs.load()) {
            mark.floor = mark.floor.max(Some(load.checkpoint));
            mark.newest_stamp = mark.newest_stamp.max(ledger);
        }
    }

    /// Notes that the load is whole as of `ledger`.
    pub fn end_snapshot(&mut self, ledger: u32) {
        self.note_loaded_rows(ledger);
        let checkpoint = &mut self.checkpoint;
        let Some((snapshot, load)) = checkpoint.snapshot.as_mut().zip(checkpoint.jobs.take_load()) else { return };
        snapshot.loaded = Some(Loaded { checkpoint: load.checkpoint, ledger });
        for (_, mark) in checkpoint.tables.iter_mut().filter(|(name, _)| load.rows.contains_key(*name)) {
            mark.complete_for = mark.complete_for.max(Some(load.complete_for));
        }
    }

    /// A load cannot use a checkpoint that is undone. It goes back to the one that it has written from, or to waiting.
    pub(super) fn withdraw_load_after(&mut self, survivor: u32) -> Result<()> {
        let floor = self.checkpoint.snapshot_floor();
        if let Some(load) = self.checkpoint.jobs.load_mut().filter(|load| survivor < load.checkpoint) {
            match floor.filter(|_| load.last_key.is_some()) {
                Some(floor) => load.checkpoint = floor,
                None => drop(self.checkpoint.jobs.take_load()),
            }
        }
        self.review_snapshot()
    }
}
