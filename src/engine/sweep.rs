//! Tombstones the entries that a watchlist no longer keeps.
//!
//! The keys come from the sink itself, since local state can be lost. A row stays only if every list since it was
//! written keeps it: one that was unwatched for a while may have changed unseen. A key that is written while the sweep
//! reads is current, and is passed over.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::Duration;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;
use stellar_xdr::LedgerEntryChangeType;

use super::chores::KeyHash;
use super::pool::{Polled, Pool};
use super::writer::Writer;
use crate::error::Fault;
use crate::schema::Kind;
use crate::shutdown::Shutdown;
use crate::sink::{Encoded, Purpose, Row, Scanner};
use crate::state::WatchMark;
use crate::tables::{self, TableId};
use crate::watch::Watchlist;

/// The keys that are held back at most, in case a later record of one is already its tombstone.
const HELD_KEYS: usize = 1 << 18;
/// The keys that are written in one step.
const STEP_KEYS: usize = 4096;

type Keys = (TableId, Vec<Vec<u8>>);

pub(super) struct Sweep {
    /// Declared before the reading, which stops when this is dropped.
    keys: Receiver<Keys>,
    reading: Pool<()>,
    tables: Vec<TableId>,
    written: foldhash::HashSet<KeyHash>,
    /// The first ledger of the list in force.
    ledger: u32,
    removed: usize,
    is_done: bool,
}

impl Sweep {
    /// The sweep that the checkpoint owes, if any. Nothing may be uncommitted.
    pub fn start(writer: &mut Writer) -> Result<Option<Self>> {
        let history = &writer.history;
        let Some(&WatchMark { sweep_from: Some(from), first_ledger: ledger, .. }) =
            history.checkpoint.watchlist.as_ref()
        else {
            return Ok(None);
        };
        let mut tables = history.checkpoint.table_ids()?;
        tables.retain(|table| table.kind() == Kind::Entry && table.has_owners());
        let next = history.checkpoint.next_ledger();
        let runs = history.runs_up_to(next).into_iter().filter(|run| *run.end() >= from);
        let mut lists: Vec<_> = runs.filter_map(|run| Some((*run.end(), history.list_at(*run.end())?))).collect();
        lists.dedup_by(|later, earlier| {
            let is_same = later.1 == earlier.1;
            if is_same {
                earlier.0 = later.0;
            }
            is_same
        });
        if let Some((last, _)) = lists.last_mut() {
            *last = u32::MAX;
        }
        let floor = history.checkpoint.snapshot_floor();

        let (sender, keys) = sync_channel(4);
        let stop = Shutdown::default();
        let mut scanner = match writer.keyed() {
            Ok(keyed) => Some(keyed.scanner(&stop)?),
            // Files keep what they have.
            Err(_) => None,
        };
        let swept = tables.clone();
        let find = move |table| {
            scanner
                .as_mut()
                .map_or(Ok(()), |scanner| find_excluded(&mut **scanner, table, &lists, floor, &sender))
                .map(|()| ((), 0))
        };
        let reading = Pool::start(swept.into_iter().map(Ok), [find], 1, stop)?;
        Ok(Some(Self { keys, reading, tables, written: Default::default(), ledger, removed: 0, is_done: false }))
    }

    pub fn note(&mut self, ledger: &Encoded) {
        self.written.extend(KeyHash::all(ledger, &self.tables));
    }

    pub fn note_rows(&mut self, rows: &[Row]) {
        self.written.extend(rows.iter().map(|row| KeyHash::of(row.table, row.key)));
    }

    pub fn is_done(&self) -> bool {
        self.is_done
    }

    /// Returns whether there was anything to do.
    pub fn step(&mut self, writer: &mut Writer, wait: Duration) -> Result<bool> {
        if let Ok((table, keys)) = self.keys.recv_timeout(wait) {
            return self.remove(writer, table, &keys).map(|()| true);
        }
        match self.reading.poll(Duration::ZERO) {
            Polled::Ready(outcome) => {
                outcome.context("cannot remove the entries that the watchlist excludes").map(|()| true)
            }
            Polled::Pending => Ok(false),
            Polled::End => {
                // Keys may have come since the look above.
                for (table, keys) in Vec::from_iter(self.keys.try_iter()) {
                    self.remove(writer, table, &keys)?;
                }
                writer.history.checkpoint.watchlist.iter_mut().for_each(|list| list.sweep_from = None);
                writer.commit_checkpoint()?;
                tracing::info!(
                    "removed {} entries that the watchlist excludes from ledger {} on",
                    self.removed,
                    self.ledger
                );
                self.is_done = true;
                Ok(true)
            }
        }
    }

    fn remove(&mut self, writer: &mut Writer, table: TableId, keys: &[Vec<u8>]) -> Result<()> {
        let stale = keys.iter().filter(|key| !self.written.contains(&KeyHash::of(table, key)));
        let rows: Vec<_> = stale.map(|key| Row { table, key, value: None }).collect();
        self.removed += rows.len();
        writer.put(&rows, Purpose::Sweep, self.ledger)
    }
}

/// `lists` are those since the sweep was owed, each with its last ledger. `floor` is the snapshots'.
fn find_excluded(
    scanner: &mut dyn Scanner,
    table: TableId,
    lists: &[(u32, Arc<Watchlist>)],
    floor: Option<u32>,
    out: &SyncSender<Keys>,
) -> Result<()> {
    let send = |keys: BTreeSet<Vec<u8>>| {
        let keys = Vec::from_iter(keys);
        keys.chunks(STEP_KEYS).try_for_each(|keys| out.send((table, keys.to_vec())).map_err(|_| Fault::stopped()))
    };
    // An offer can change its assets, and a subject can come back: only then can a later row save a key.
    let is_final = lists.len() == 1 && !matches!(table.profile().owners, tables::Owners::ChangingEntry(_));
    let mut excluded = BTreeSet::new();
    scanner.scan(table, &mut |Row { key, value, .. }| {
        let is_excluded = |row: Value| {
            let current_at = current_at(&row, floor);
            let mut since = lists.iter().filter(|(last, _)| u64::from(*last) > current_at);
            since.any(|(_, list)| !tables::keeps_stored(list, table, &row))
        };
        if value.map(parse_row).transpose()?.is_some_and(is_excluded) {
            excluded.insert(key.to_vec());
        } else {
            excluded.remove(key);
        }
        if is_final && excluded.len() >= HELD_KEYS {
            send(std::mem::take(&mut excluded))?;
        }
        Ok(())
    })?;
    Ok(send(excluded)?)
}

/// A ledger whose state `row` is known to show. An undo leaves a snapshot's rows alone, so their stamp can be that of
/// a ledger which was taken back; but it never goes below the `floor`.
fn current_at(row: &Value, floor: Option<u32>) -> u64 {
    let stamp = row["ledger_sequence"].as_u64().unwrap_or(0);
    let is_snapshot = row["ledger_entry_change"] == LedgerEntryChangeType::State as u32;
    floor.filter(|_| is_snapshot).map_or(stamp, |floor| stamp.min(floor.into()))
}

/// A stored row. It nests as deeply as a contract's value, which decoding has bounded.
pub(super) fn parse_row(json: &[u8]) -> Result<Value> {
    let mut reader = serde_json::Deserializer::from_slice(json);
    reader.disable_recursion_limit();
    Value::deserialize(&mut reader).context("a stored row is not JSON")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::ledger::Network;
    use crate::sample;

    /// A table that has one row, of Alice's account.
    struct Alice(Value);

    impl Scanner for Alice {
        fn scan(&mut self, table: TableId, visit: &mut dyn FnMut(Row<'_>) -> Result<()>) -> Result<()> {
            let key = sample::account("alice").to_string();
            visit(Row { table, key: key.as_bytes(), value: Some(self.0.to_string().as_bytes()) })
        }
    }

    /// Alice was unwatched up to ledger 11, and her row is stamped with 12.
    fn is_swept(change: LedgerEntryChangeType, floor: u32) -> bool {
        let address = |name| sample::account(name).to_string();
        let list = |name| Arc::new(Watchlist::new(&Network::testnet(), [address(name).parse().unwrap()]));
        let row = json!({"account_id": address("alice"), "ledger_sequence": 12, "ledger_entry_change": change as u32});
        let lists = [(11, list("bob")), (u32::MAX, list("alice"))];
        let (sender, keys) = sync_channel(1);
        find_excluded(&mut Alice(row), TableId::ACCOUNTS, &lists, Some(floor), &sender).unwrap();
        keys.try_recv().is_ok()
    }

    #[test]
    fn a_snapshot_row_from_before_a_rewind_is_swept_if_its_subject_was_away_since() {
        assert!(is_swept(LedgerEntryChangeType::State, 8));
    }

    #[test]
    fn a_row_that_was_written_or_loaded_after_its_subject_came_back_stays() {
        assert!(!is_swept(LedgerEntryChangeType::Updated, 8));
        assert!(!is_swept(LedgerEntryChangeType::State, 11));
    }
}
