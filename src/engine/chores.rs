//! The work that a session does between ledgers: loading a snapshot, and sweeping out what a watchlist excludes.
//!
//! Each reads on threads of its own, and writes through the session's one writer, so its records are in the same
//! transactions as the checkpoint that counts them. Neither keeps anything that a new session could not find again.
//! Their threads stop when they are dropped, and not on a signal, which must still let the session commit.

use std::time::Duration;

use anyhow::Result;
use sha2::{Digest, Sha256};

use super::Engine;
use super::snapshot::{Moment, Snapshot};
use super::sweep::Sweep;
use super::writer::Writer;
use crate::sink::Encoded;
use crate::tables::TableId;

/// How long to wait for a ledger while a chore may have records ready any moment.
const SHORT_WAIT: Duration = Duration::from_millis(2);

/// Stands for a table's record key in a large set. Strangers choose keys, so it must not be possible to forge one's twin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct KeyHash([u8; 16]);

impl KeyHash {
    pub fn of(table: TableId, key: &[u8]) -> Self {
        let digest = Sha256::new().chain_update(table.name()).chain_update("/").chain_update(key).finalize();
        Self(std::array::from_fn(|index| digest[index]))
    }

    /// Of the records that `ledger` has for `tables`.
    pub fn all<'a>(ledger: &'a Encoded, tables: &'a [TableId]) -> impl Iterator<Item = Self> + 'a {
        let wanted = ledger.records.tables().filter(|rows| tables.contains(&rows.table));
        wanted.flat_map(|rows| rows.iter().map(move |record| Self::of(rows.table, record.key)))
    }
}

pub(super) struct Chores<'e> {
    snapshot: Snapshot<'e>,
    sweep: Option<Sweep>,
    /// Whether the stream has reached the tip or its end. Before that, a new load would only pile up keys to pass over.
    pub is_caught_up: bool,
}

impl<'e> Chores<'e> {
    pub fn new(engine: &'e Engine, writer: &mut Writer) -> Result<Self> {
        let sweep = Sweep::start(writer)?;
        Ok(Self { snapshot: Snapshot::new(engine), sweep, is_caught_up: false })
    }

    pub fn take_new_list(&mut self, writer: &mut Writer) -> Result<()> {
        self.sweep = Sweep::start(writer)?;
        self.snapshot.take_new_list(writer)
    }

    /// Takes note of a ledger that was written.
    pub fn note(&mut self, ledger: &Encoded) {
        self.snapshot.note(ledger);
        self.sweep.iter_mut().for_each(|sweep| sweep.note(ledger));
    }

    /// Whether no ledger may be written yet.
    pub fn come_first(&self, writer: &Writer) -> bool {
        writer.checkpoint().awaits_snapshot() || (writer.demand.sweeps_first && self.sweep.is_some())
    }

    pub fn are_done(&self) -> bool {
        self.sweep.is_none() && self.snapshot.is_idle()
    }

    /// How long the caller may wait for a ledger, if it matters.
    pub fn patience(&self) -> Option<Duration> {
        (self.sweep.is_some() || self.snapshot.is_loading()).then_some(SHORT_WAIT)
    }

    /// Does a little of each, waiting for up to `wait` in all. Returns whether there was anything to do. `is_over` says
    /// that no further ledger will come.
    pub fn step(&mut self, writer: &mut Writer, mut wait: Duration, is_over: bool) -> Result<bool> {
        let mut has_worked = false;
        if let Some(sweep) = &mut self.sweep {
            has_worked = sweep.step(writer, std::mem::take(&mut wait))?;
            self.sweep.take_if(|sweep| sweep.is_done());
        }
        let moment = Moment { is_caught_up: self.is_caught_up, is_over, wait };
        Ok(self.snapshot.step(writer, self.sweep.as_mut(), moment)? || has_worked)
    }
}
