//! Reading a checkpoint in any of its formats.

use anyhow::{Context, Result};
use serde::Deserialize;

use super::checkpoint::{Checkpoint, VERSION};
use super::epochs::Epochs;
use super::jobs::{Job, Load};
use crate::error::fault;
use crate::schema::Revision;
use crate::tables::TableId;
use crate::version;

/// The fields in which format 2 kept what the pipeline owed.
#[derive(Deserialize)]
struct Format2 {
    watchlist: Option<Watchlist2>,
    snapshot: Option<Snapshot2>,
}

#[derive(Deserialize)]
struct Watchlist2 {
    last_joined: u32,
    sweep_from: Option<u32>,
}

#[derive(Deserialize)]
struct Snapshot2 {
    loading: Option<Load>,
    undone_stamp: Option<u32>,
}

impl Checkpoint {
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        const NOT_WHOLE: &str = "the checkpoint is not whole";
        let version = version::of_json(bytes).context("the checkpoint is not one of ledgertap's")?;
        version::refuse_newer("the checkpoint", version, VERSION)?;
        let mut checkpoint: Self = serde_json::from_slice(bytes).context(NOT_WHOLE)?;
        if version == 1 {
            checkpoint.epochs = Epochs::of_format_1(checkpoint.start_ledger, &checkpoint.tables);
        }
        if version <= 2 {
            checkpoint.take_jobs_of(serde_json::from_slice(bytes).context(NOT_WHOLE)?);
        }
        if checkpoint.revision() > Revision::LATEST {
            let revision = checkpoint.revision();
            fault!(Mismatch, "the checkpoint has schema revision {revision}, which this release lacks"; "upgrade ledgertap");
        }
        Ok(checkpoint)
    }

    /// In format 2, a span's serial was the ledger at which it joined.
    fn take_jobs_of(&mut self, old: Format2) {
        let next = self.next_ledger();
        let last_joined = old.watchlist.as_ref().map_or(0, |list| list.last_joined);
        let (mut load, undone_stamp) = old.snapshot.map_or((None, None), |old| (old.loading, old.undone_stamp));
        // Under `--contract`, this table missed the changes of every other contract.
        if let Some(mark) = self.tables.get_mut(TableId::CONTRACT_DATA.name()).filter(|_| !self.contracts.is_empty()) {
            mark.first_ledger = next;
            mark.complete_for = None;
            load.as_mut().map(|load| load.rows.remove(TableId::CONTRACT_DATA.name()));
        }
        if let Some(mark) = &mut self.watchlist {
            mark.serial = next;
        }
        if let Some(mark) = &mut self.snapshot {
            let written = load.as_ref().filter(|load| load.last_key.is_some());
            mark.floor = mark.loaded.map(|loaded| loaded.checkpoint).max(written.map(|load| load.checkpoint));
            let newest = written.map(|_| next - 1).or(mark.loaded.map(|loaded| loaded.ledger));
            mark.newest_stamp = newest.max(undone_stamp).unwrap_or(0);
            let lacks_entries = TableId::BUILT_IN.iter().filter(|table| table.has_snapshot()).any(|table| {
                let joined = if table.has_owners() { last_joined } else { 0 };
                self.tables.get(table.name()).is_some_and(|mark| mark.complete_for < Some(joined))
            });
            let load = load.map(|load| Load { comes_first: next == self.start_ledger, ..load });
            self.jobs.0.extend((lacks_entries || load.is_some()).then_some(Job::Snapshot { load }));
        }
        if let Some(first_ledger) = old.watchlist.and_then(|list| list.sweep_from) {
            self.jobs.owe_sweep(first_ledger);
        }
    }
}
