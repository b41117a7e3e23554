//! The embedded store: the latest row of each ledger entry, in the state folder.
//!
//! Rows, undo bundles, spans and the checkpoint change in one atomic write. The state folder's lock is the claim.

pub mod read;

use std::sync::Arc;

use anyhow::Result;

use super::{Demand, Encoded, Interest, Keyed, KeyedRow, OpenScanner, Purpose, Scanner, Session, Sink, Stored};
use crate::failpoint::failpoint;
use crate::format::Encoding;
use crate::ledger::Position;
use crate::shutdown::Shutdown;
use crate::state::journal::{self, Bundle, Overwritten};
use crate::state::{Changes, Checkpoint, Local, SpanChange, State, row_key};
use crate::tables::TableId;

/// The rows that a commit holds in memory.
const COMMIT_BYTES: usize = 8 << 20;

pub struct KvSink(pub Local);

impl Sink for KvSink {
    fn inspect(&mut self, _: &Interest) -> Result<Stored> {
        Stored::in_folder(&self.0)
    }

    fn journal(&self, top: Option<Position>) -> Result<Vec<Bundle>> {
        self.0.read(|state| state.bundles(top))
    }

    fn claim(&mut self, _: &Checkpoint) -> Result<Box<dyn Session>> {
        let state = self.0.held()?;
        state.become_store()?;
        Ok(Box::new(KvSession {
            state,
            changes: Changes::default(),
            final_through: 0,
            has_rows: false,
            is_tidy: false,
        }))
    }
}

struct KvSession {
    state: Arc<State>,
    changes: Changes,
    final_through: u32,
    /// Whether `changes` has the rows of a ledger or of a snapshot.
    has_rows: bool,
    /// Whether the rows of dropped tables, which would only grow stale, are gone.
    is_tidy: bool,
}

impl KvSession {
    fn set(&mut self, key: Vec<u8>, row: Option<&[u8]>) {
        match row {
            Some(row) => self.changes.insert(key, row),
            None => self.changes.remove(key),
        }
    }

    /// Deletes the rows of every table that `checkpoint` lacks. That is not atomic, and so is done again at each claim.
    fn tidy(&self, checkpoint: Option<&Checkpoint>) -> Result<()> {
        let mut unheld = TableId::BUILT_IN
            .iter()
            .filter(|table| checkpoint.is_none_or(|held| !held.tables.contains_key(table.name())));
        unheld.try_for_each(|table| self.state.clear_prefix(&row_key(table.name(), b"")))
    }
}

impl Session for KvSession {
    fn adopt(&mut self, _: &Checkpoint) -> Result<Demand> {
        self.tidy(self.state.checkpoint()?.as_ref())?;
        Ok(Demand::of(Encoding::Json))
    }

    fn write(&mut self, ledger: &Encoded) -> Result<()> {
        let mut overwritten = ledger.is_live().then(Overwritten::default);
        for row in KeyedRow::all(&ledger.records) {
            let key = row_key(row.table.name(), row.key);
            if let Some(overwritten) = &mut overwritten {
                let earlier = self.changes.get(&key).map_or_else(|| self.state.get(&key), |row| Ok(row.cloned()))?;
                overwritten.push(&key, earlier.as_deref());
            }
            self.set(key, row.value);
        }
        if let Some(overwritten) = overwritten {
            journal::insert(&mut self.changes, ledger.position, ledger.parent, &overwritten.into_payload()?);
        }
        self.final_through = ledger.final_through;
        self.has_rows = true;
        Ok(())
    }

    fn write_spans(&mut self, changes: &[SpanChange]) -> Result<()> {
        changes.iter().for_each(|change| change.add_to(&mut self.changes));
        Ok(())
    }

    fn is_full(&self) -> bool {
        self.changes.bytes() >= COMMIT_BYTES
    }

    fn commit(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        let has_rows = std::mem::take(&mut self.has_rows);
        let pause = |point| if has_rows { failpoint(point) } else { Ok(()) };
        let mut changes = std::mem::take(&mut self.changes);
        self.state.prune_bundles(self.final_through, checkpoint.next_ledger(), &mut changes)?;
        pause("before-commit")?;
        self.state.commit(changes, checkpoint)?;
        if !std::mem::replace(&mut self.is_tidy, true) {
            self.tidy(Some(checkpoint))?;
        }
        pause("after-commit")
    }

    fn note(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        self.state.commit(Changes::default(), checkpoint)
    }

    fn keyed(&mut self) -> Option<&mut dyn Keyed> {
        Some(self)
    }
}

impl Keyed for KvSession {
    fn put(&mut self, rows: &[KeyedRow], purpose: Purpose, _: u32) -> Result<()> {
        rows.iter().for_each(|row| self.set(row_key(row.table.name(), row.key), row.value));
        self.has_rows |= purpose == Purpose::Snapshot;
        Ok(())
    }

    fn mark(&mut self, _: Purpose, _: &Position, _: &[(&str, u32)]) -> Result<()> {
        Ok(())
    }

    fn pass_over(&mut self, row: KeyedRow<'_>, ledger: u32) {
        if let Some(value) = row.value.filter(|_| ledger > self.final_through) {
            journal::insert_late_row(&mut self.changes, ledger, &row_key(row.table.name(), row.key), value);
        }
    }

    fn scanner(&self) -> OpenScanner {
        let state = self.state.clone();
        Box::new(|stop| Ok(Box::new(StoreScanner(state, stop.clone()))))
    }
}

struct StoreScanner(Arc<State>, Shutdown);

impl Scanner for StoreScanner {
    fn scan(&mut self, table: TableId, visit: &mut dyn FnMut(KeyedRow<'_>) -> Result<()>) -> Result<()> {
        let prefix = row_key(table.name(), b"");
        self.0.scan(&prefix, None).try_for_each(|entry| {
            self.1.check()?;
            let (key, value) = entry?;
            visit(KeyedRow { table, key: &key[prefix.len()..], value: Some(&value) })
        })
    }
}
