//! The embedded store: the latest row of each ledger entry, in sled.
//!
//! Rows, undo bundles and the cursor change in one atomic batch. A bundle's payload is what the ledger overwrote: for
//! each key, its length and bytes, then the same for its earlier value, which is empty if there was none.

pub mod read;

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result};
use bytes::Bytes;

use super::{Encoded, Resume, Retract, Sink};
use crate::failpoint::failpoint;
use crate::format::Encoding;
use crate::observe::metrics::METRICS;
use crate::state::journal::{self, Bundle};
use crate::state::{Changes, Checkpoint, Start, State, Terms, row_key};

pub struct KvSink {
    store: Arc<State>,
    terms: Terms,
    open: Option<Open>,
}

/// The checkpoint as the next commit will have it, and what goes with it.
struct Open {
    checkpoint: Checkpoint,
    rows: foldhash::HashMap<Vec<u8>, Option<Bytes>>,
    bundles: Changes,
    final_through: u32,
}

impl KvSink {
    pub fn new(store: Arc<State>, terms: Terms) -> Self {
        Self { store, terms, open: None }
    }

    fn resume_at(&mut self, mut checkpoint: Checkpoint, batch: Changes) -> Result<Resume> {
        checkpoint.counter += 1;
        self.store.commit(batch, &checkpoint)?;
        METRICS.sink_up.set(1);
        self.open = Some(Open {
            checkpoint: checkpoint.clone(),
            rows: Default::default(),
            bundles: Changes::default(),
            final_through: 0,
        });
        Resume::new(checkpoint, Encoding::Json)
    }
}

const NOT_RECOVERED: &str = "the store was not recovered";

impl Sink for KvSink {
    fn recover(&mut self, start: &Start) -> Result<Resume> {
        let stored = self.store.checkpoint()?;
        let checkpoint = Checkpoint::settle(stored.clone(), &self.terms, start)?;
        // The rows of a dropped table would only grow stale.
        let mut batch = Changes::default();
        for table in
            stored.iter().flat_map(|old| old.tables.keys()).filter(|name| !checkpoint.tables.contains_key(*name))
        {
            for row in self.store.scan(&row_key(table, b""), None) {
                batch.remove(row?.0);
            }
        }
        self.resume_at(checkpoint, batch)
    }

    fn write(&mut self, ledger: &Encoded) -> Result<()> {
        let open = self.open.as_mut().context(NOT_RECOVERED)?;
        let mut overwritten = Vec::new();
        for table in ledger.records.tables() {
            for record in table.iter() {
                let key = row_key(table.table.name(), record.key);
                if ledger.is_live() {
                    let earlier = open.rows.get(&key).map_or_else(|| self.store.get(&key), |row| Ok(row.clone()))?;
                    for part in [&key, earlier.as_deref().unwrap_or_default()] {
                        overwritten.extend((part.len() as u32).to_be_bytes());
                        overwritten.extend(part);
                    }
                }
                open.rows.insert(key, record.value.map(Bytes::copy_from_slice));
            }
        }
        if ledger.is_live() {
            journal::insert(&mut open.bundles, ledger.position, ledger.parent, &zstd::bulk::compress(&overwritten, 1)?);
        }
        open.final_through = ledger.final_through;
        open.checkpoint.advance(ledger.position);
        Ok(())
    }

    fn commit(&mut self) -> Result<()> {
        let open = self.open.as_mut().context(NOT_RECOVERED)?;
        let mut batch = std::mem::take(&mut open.bundles);
        self.store.remove_bundles(0..=open.final_through, &mut batch)?;
        for (key, row) in open.rows.drain() {
            set(&mut batch, &key, row);
        }
        open.checkpoint.counter += 1;
        failpoint("before-commit")?;
        self.store.commit(batch, &open.checkpoint)?;
        failpoint("after-commit")
    }

    fn journal(&self) -> Result<Vec<Bundle>> {
        self.store.bundles(self.open.as_ref().context(NOT_RECOVERED)?.checkpoint.ledger)
    }

    fn undo(&mut self, bundles: &[Bundle], _: Retract) -> Result<Resume> {
        let mut checkpoint = self.open.take().context(NOT_RECOVERED)?.checkpoint;
        let prefixes: Vec<_> = checkpoint.tables.keys().map(|table| row_key(table, b"")).collect();
        let mut batch = Changes::default();
        for bundle in bundles {
            // In a batch the last write of a key wins, which is thus its oldest row.
            for_each_overwritten(bundle, |key, earlier| {
                if prefixes.iter().any(|prefix| key.starts_with(prefix)) {
                    set(&mut batch, key, earlier.map(Bytes::copy_from_slice));
                }
            })?;
            checkpoint.rewind(bundle.parent);
        }
        self.store.remove_bundles(checkpoint.next_ledger()..=u32::MAX, &mut batch)?;
        failpoint("before-undo")?;
        self.resume_at(checkpoint, batch)
    }
}

/// How many rows of each table undoing `bundle` sets back or removes.
pub fn undone_rows(bundle: &Bundle) -> Result<BTreeMap<String, usize>> {
    let mut counts = BTreeMap::new();
    for_each_overwritten(bundle, |key, _| {
        let table = key.get(1..).unwrap_or_default().split(|&byte| byte == b'/').next().unwrap_or_default();
        *counts.entry(String::from_utf8_lossy(table).into_owned()).or_default() += 1;
    })?;
    Ok(counts)
}

/// Calls `visit` with each write of a bundle's ledger, last first: its key, and the row that was there.
fn for_each_overwritten(bundle: &Bundle, mut visit: impl FnMut(&[u8], Option<&[u8]>)) -> Result<()> {
    let damaged = || format!("the undo bundle of ledger {} is damaged", bundle.ledger.sequence);
    let payload = zstd::decode_all(bundle.payload()).with_context(damaged)?;
    for (key, earlier) in overwritten(&payload).with_context(damaged)?.into_iter().rev() {
        visit(key, Some(earlier).filter(|row| !row.is_empty()));
    }
    Ok(())
}

fn set(batch: &mut Changes, key: &[u8], row: Option<Bytes>) {
    match row {
        Some(row) => batch.insert(key, row),
        None => batch.remove(key),
    }
}

fn overwritten(mut payload: &[u8]) -> Option<Vec<(&[u8], &[u8])>> {
    fn part<'a>(payload: &mut &'a [u8]) -> Option<&'a [u8]> {
        let length = u32::from_be_bytes(payload.split_off(..4)?.try_into().ok()?);
        payload.split_off(..length as usize)
    }
    let mut pairs = Vec::new();
    while !payload.is_empty() {
        pairs.push((part(&mut payload)?, part(&mut payload)?));
    }
    Some(pairs)
}
