//! Turns a checkpoint's entries into rows on the workers, and writes them between ledgers.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use anyhow::{Context, Result};
use parking_lot::Mutex;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::gauge::Gauge;

use super::Written;
use crate::engine::Engine;
use crate::engine::chores::KeyHash;
use crate::engine::pool::{Polled, Pool};
use crate::engine::sweep::Sweep;
use crate::engine::workers::BUDGET_BYTES;
use crate::engine::writer::Writer;
use crate::failpoint::failpoint;
use crate::format::{Encoder, Records};
use crate::ledger::{Network, Position};
use crate::observe::metrics::metric;
use crate::observe::progress::Task;
use crate::shutdown::Shutdown;
use crate::sink::{Purpose, Row};
use crate::source::archive::{Chunk, Chunks};
use crate::state::Load;

metric!(PROGRESS: Gauge<f64, AtomicU64> = "snapshot_progress_ratio", "The part of the snapshot that is loaded, from 0 to 1");
metric!(REMAINING: Gauge = "snapshot_remaining_seconds", "An estimate of the time that the snapshot still takes, or 0");
metric!(ROWS: Counter = "snapshot_rows", "Rows that snapshots have written");

const NO_LOAD: &str = "no snapshot is being loaded";

/// Tables that lack the same subjects' entries.
struct Group {
    lacking: Encoder,
    /// Gives the rows that are there already, because a subject that was loaded earlier keeps them too.
    present: Option<Encoder>,
}

/// How entries become rows. It changes with each ledger and each watchlist.
#[derive(Clone)]
struct Recipe {
    network: Network,
    stamp: Position,
    groups: Arc<Vec<Group>>,
}

/// A chunk with its rows.
struct Piece {
    chunk: Chunk,
    recipe: Arc<Recipe>,
    records: Vec<Records>,
    present: foldhash::HashSet<KeyHash>,
}

impl Piece {
    fn encode(chunk: Chunk, recipe: Arc<Recipe>) -> Result<Self> {
        let encode = |encoder: &Encoder| {
            let mut records = Records::default();
            encoder.encode_entries(&recipe.network, recipe.stamp, &chunk.live, &chunk.archived, &mut records)?;
            anyhow::Ok(records)
        };
        let mut records = Vec::new();
        let mut present = foldhash::HashSet::default();
        for group in recipe.groups.iter() {
            let lacking = encode(&group.lacking)?;
            if let Some(encoder) = group.present.as_ref().filter(|_| lacking.size() > 0) {
                present.extend(Row::all(&encode(encoder)?).map(|row| KeyHash::of(row.table, row.key)));
            }
            records.push(lacking);
        }
        Ok(Self { chunk, recipe, records, present })
    }

    fn size(&self) -> usize {
        let entries = self.chunk.live.capacity() + self.chunk.archived.capacity();
        entries * 2 * size_of::<stellar_xdr::LedgerEntry>() + self.records.iter().map(Records::capacity).sum::<usize>()
    }
}

pub(super) struct Loading {
    pieces: Pool<Piece>,
    recipe: Arc<Mutex<Arc<Recipe>>>,
    task: Task,
}

impl Loading {
    /// `position` is that of the checkpoint's ledger, and `stop` the request that ends `chunks`.
    pub fn start(engine: &Engine, writer: &Writer, position: Position, chunks: Chunks, stop: Shutdown) -> Result<Self> {
        let stamp = writer.checkpoint().ledger.unwrap_or(position);
        let recipe = Recipe { network: writer.history.network(), stamp, groups: Arc::new(groups(writer)?) };
        let recipe = Arc::new(Mutex::new(Arc::new(recipe)));
        let worker = |_| {
            let recipe = recipe.clone();
            move |chunk| {
                let recipe = recipe.lock().clone();
                let piece = Piece::encode(chunk, recipe)?;
                let bytes = piece.size();
                Ok((piece, bytes))
            }
        };
        let threads = engine.reader.threads;
        let pieces = Pool::start(chunks, (0..threads).map(worker), BUDGET_BYTES * threads, stop)?;
        Ok(Self { pieces, recipe, task: Task::new("loading the snapshot") })
    }

    pub fn take_terms(&mut self, writer: &Writer) -> Result<()> {
        let groups = Arc::new(groups(writer)?);
        let mut recipe = self.recipe.lock();
        *recipe = Arc::new(Recipe { groups, ..Recipe::clone(&recipe) });
        Ok(())
    }

    /// The recipe for rows that are written now.
    fn current_recipe(&self, writer: &Writer) -> Arc<Recipe> {
        let mut recipe = self.recipe.lock();
        if let Some(stamp) = writer.checkpoint().ledger.filter(|&last| last != recipe.stamp) {
            *recipe = Arc::new(Recipe { stamp, ..Recipe::clone(&recipe) });
        }
        recipe.clone()
    }

    /// Writes the next chunk, or the end. The inner error is the archive's.
    pub fn step(
        &mut self,
        writer: &mut Writer,
        written: &Written,
        sweep: Option<&mut Sweep>,
        wait: Duration,
    ) -> Result<Polled<()>> {
        let recipe = self.current_recipe(writer);
        let piece = match self.pieces.poll(wait) {
            Polled::Pending => return Ok(Polled::Pending),
            Polled::End => return end(writer, recipe.stamp).map(|()| Polled::End),
            // The stream has moved on since a worker stamped these.
            Polled::Ready(Ok(piece)) if !Arc::ptr_eq(&piece.recipe, &recipe) => {
                Piece::encode(piece.chunk, recipe.clone())
            }
            Polled::Ready(piece) => piece,
        };
        let piece = piece.context("cannot load the snapshot")?;
        let mut fresh = Vec::new();
        for row in piece.records.iter().flat_map(Row::all) {
            let hash = (!written.is_empty() || !piece.present.is_empty()).then(|| KeyHash::of(row.table, row.key));
            match hash.map(|hash| (piece.present.contains(&hash), written.get(&hash))) {
                Some((true, _)) => {}
                Some((false, Some(&ledger))) => writer.keyed()?.pass_over(row, ledger),
                Some((false, None)) | None => fresh.push(row),
            }
        }
        writer.put(&fresh, Purpose::Snapshot, recipe.stamp.sequence)?;
        sweep.into_iter().for_each(|sweep| sweep.note_rows(&fresh));
        writer.history.checkpoint.ledger = Some(recipe.stamp);
        self.advance(load_of(writer)?, &piece.chunk, &fresh);
        failpoint("mid-snapshot").map(|()| Polled::Ready(Ok(())))
    }

    fn advance(&mut self, load: &mut Load, chunk: &Chunk, fresh: &[Row]) {
        for rows in fresh.chunk_by(|a, b| a.table == b.table) {
            load.rows.entry(rows[0].table.name().to_owned()).and_modify(|count| *count += rows.len() as u64);
        }
        self.task.reached(chunk.done, format_args!("{} rows", load.rows.values().sum::<u64>()));
        load.last_key = Some(chunk.last_key.clone());
        load.done = (chunk.done * 1000.0) as u16;
        load.seconds_left = self.task.seconds_left();
        ROWS.inc_by(fresh.len() as u64);
        PROGRESS.set(chunk.done);
        REMAINING.set(load.seconds_left.unwrap_or(0).cast_signed());
    }
}

fn load_of<'w>(writer: &'w mut Writer) -> Result<&'w mut Load> {
    writer.history.checkpoint.loading_mut().context(NO_LOAD)
}

fn end(writer: &mut Writer, stamp: Position) -> Result<()> {
    let load = load_of(writer)?.clone();
    let counts: Vec<_> =
        load.rows.iter().map(|(table, &rows)| (table.as_str(), rows.try_into().unwrap_or(u32::MAX))).collect();
    writer.keyed()?.mark(Purpose::Snapshot, &stamp, &counts)?;
    writer.history.checkpoint.ledger = Some(stamp);
    writer.history.end_snapshot(stamp.sequence);
    writer.commit_checkpoint()?;
    PROGRESS.set(1.0);
    REMAINING.set(0);
    let rows: u64 = load.rows.values().sum();
    tracing::info!(
        "the snapshot is complete as of ledger {}: {rows} rows from checkpoint {}",
        stamp.sequence,
        load.checkpoint
    );
    Ok(())
}

fn groups(writer: &Writer) -> Result<Vec<Group>> {
    let history = &writer.history;
    let load = history.checkpoint.loading().context(NO_LOAD)?;
    let mut by_completeness = BTreeMap::<_, Vec<_>>::new();
    for table in history.checkpoint.loading_tables()? {
        by_completeness.entry(history.checkpoint.tables[table.name()].complete_for).or_default().push(table);
    }
    let base = writer.encoder()?;
    let group = |(complete_for, tables): (Option<u32>, Vec<_>)| {
        let of_those_joined = |after: Option<u32>, up_to: u32| {
            let list = || {
                history.list_of(|span| span.is_open() && after < Some(span.first_ledger) && span.first_ledger <= up_to)
            };
            Encoder { tables: tables.clone(), watchlist: base.watchlist.is_some().then(list), ..base.clone() }
        };
        Group {
            lacking: of_those_joined(complete_for, load.complete_for),
            present: complete_for.map(|up_to| of_those_joined(None, up_to)),
        }
    };
    Ok(by_completeness.into_iter().map(group).collect())
}
