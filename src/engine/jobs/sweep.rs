//! Tombstones the entries that a watchlist no longer keeps, table by table.
//!
//! The keys come from the sink itself, since local state can be lost, and [`Freshness`] judges each row. A key that is
//! written while its table is read is current, and is left alone.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;

use super::runner::{Fed, Feed, Moment, Rest, Runner, Step};
use crate::engine::setup::Engine;
use crate::engine::writer::SinkWriter;
use crate::failpoint::failpoint;
use crate::schema::Kind;
use crate::sink::{KeyedRow, Purpose, Scanner};
use crate::state::{Freshness, Verdict};
use crate::tables::{Owners, TableId};

/// The excluded keys that are held back at most, in case a later record of one is already its tombstone.
const HELD_KEYS: usize = 1 << 18;
/// The keys that are written in one step.
const STEP_KEYS: usize = 4096;

type Keys = Vec<Vec<u8>>;

pub(super) struct Sweeper<'e> {
    rest: Rest<'e>,
    scan: Option<(TableId, Feed<Keys, ()>)>,
    removed: usize,
}

impl<'e> Sweeper<'e> {
    pub fn new(engine: &'e Engine) -> Self {
        Self { rest: Rest::new(engine), scan: None, removed: 0 }
    }

    /// Begins to read the next table, or ends the job.
    fn go_on(&mut self, writer: &mut SinkWriter, first_ledger: u32) -> Result<()> {
        let mut tables = writer.checkpoint().table_ids()?;
        let swept = writer.timeline.checkpoint.jobs.swept_mut().cloned().unwrap_or_default();
        tables.retain(|table| {
            table.kind() == Kind::Entry && table.profile().owners.columns().is_some() && !swept.contains(table.name())
        });
        // A sink that can only append keeps what it has.
        let Some(table) = tables.first().copied().filter(|_| writer.keyed().is_ok()) else {
            writer.timeline.checkpoint.jobs.end_sweep();
            writer.commit_checkpoint()?;
            let removed = std::mem::take(&mut self.removed);
            tracing::info!("removed {removed} entries that the watchlist excludes from ledger {first_ledger} on");
            return Ok(());
        };
        writer.commit()?;
        writer.track(Some(table));
        let freshness = Freshness::of(&writer.timeline);
        let open = writer.keyed()?.scanner();
        let feed = Feed::start(move |send, stop| find_stale(&mut *open(stop)?, table, &freshness, send))?;
        self.scan = Some((table, feed));
        Ok(())
    }
}

impl Runner for Sweeper<'_> {
    fn step(&mut self, writer: &mut SinkWriter, moment: Moment) -> Result<Step> {
        let Some(first_ledger) = writer.checkpoint().jobs.sweep_from() else { return Ok(Step::Idle) };
        let Some((table, feed)) = &mut self.scan else {
            return if self.rest.is_on(moment) {
                Ok(Step::Waiting)
            } else {
                self.go_on(writer, first_ledger).map(|()| Step::Worked)
            };
        };
        let table = *table;
        match feed.poll() {
            Fed::Pending => return Ok(Step::Reading),
            Fed::Item(keys) => {
                let mut rows = Vec::from_iter(keys.iter().map(|key| KeyedRow { table, key, value: None }));
                rows.retain(|&row| !writer.has_tracked(row));
                self.removed += rows.len();
                let mut of_lifetimes = writer.checkpoint().table_ids()?;
                of_lifetimes.retain(|other| other.profile().owners == Owners::Lifetime(table.name()));
                let entries = rows.clone();
                rows.extend(
                    of_lifetimes
                        .into_iter()
                        .flat_map(|table| entries.iter().map(move |&row| KeyedRow { table, ..row })),
                );
                writer.put(&rows, Purpose::Sweep, writer.checkpoint().next_ledger())?;
                failpoint("mid-sweep")?;
            }
            Fed::End(outcome) => {
                self.scan = None;
                writer.track(None);
                if let Err(error) = outcome {
                    return self
                        .rest
                        .after(error.context("cannot remove the entries that the watchlist excludes"), moment);
                }
                self.rest.begin(Duration::ZERO);
                writer.timeline.checkpoint.jobs.swept_mut().map(|swept| swept.insert(table.name().to_owned()));
            }
        }
        Ok(Step::Worked)
    }
}

fn find_stale(
    scanner: &mut dyn Scanner,
    table: TableId,
    freshness: &Freshness,
    send: &dyn Fn(Keys) -> Result<()>,
) -> Result<()> {
    let send_all = |keys: BTreeSet<Vec<u8>>| {
        let mut keys = keys.into_iter().peekable();
        while keys.peek().is_some() {
            send(keys.by_ref().take(STEP_KEYS).collect())?;
        }
        anyhow::Ok(())
    };
    let mut excluded = BTreeSet::new();
    let mut stale = BTreeSet::new();
    scanner.scan(table, &mut |KeyedRow { key, value, .. }| {
        stale.remove(key);
        excluded.remove(key);
        match value.map(|json| freshness.judge(table, json)).transpose()? {
            Some(Verdict::Excluded) => drop(excluded.insert(key.to_vec())),
            Some(Verdict::Stale) => drop(stale.insert(key.to_vec())),
            Some(Verdict::Fresh) | None => {}
        }
        if excluded.len() >= HELD_KEYS { send_all(std::mem::take(&mut excluded)) } else { Ok(()) }
    })?;
    send_all(excluded).and_then(|()| send_all(stale))
}
