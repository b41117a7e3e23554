//! Turns a checkpoint's entries into rows on the workers, and writes them between ledgers.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use anyhow::{Context, Result};
use parking_lot::Mutex;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::gauge::Gauge;

use super::written::Written;
use crate::engine::pool::{Polled, Pool};
use crate::engine::setup::Engine;
use crate::engine::workers::BUDGET_BYTES;
use crate::engine::writer::SinkWriter;
use crate::failpoint::failpoint;
use crate::format::{Encoder, Records};
use crate::ledger::{Network, Position};
use crate::observe::metrics::metric;
use crate::observe::progress::Task;
use crate::shutdown::Shutdown;
use crate::sink::{KeyedRow, Purpose};
use crate::source::archive::{Chunk, Chunks};
use crate::state::Load;

metric!(PROGRESS: Gauge<f64, AtomicU64> = "snapshot_progress_ratio", "The part of the snapshot that is loaded, from 0 to 1");
metric!(REMAINING: Gauge = "snapshot_remaining_seconds", "An estimate of the time that the snapshot still takes, or 0");
metric!(ROWS: Counter = "snapshot_rows", "Rows that snapshots have written");

const NO_LOAD: &str = "no snapshot is being loaded";

/// How entries become rows. It changes with each ledger and each watchlist.
#[derive(Clone)]
struct Mould {
    network: Network,
    stamp: Position,
    /// One for each set of tables that lack the same subjects' entries.
    encoders: Arc<Vec<Encoder>>,
}

/// A chunk with its rows.
struct Piece {
    chunk: Chunk,
    mould: Arc<Mould>,
    records: Vec<Records>,
}

impl Piece {
    fn encode(chunk: Chunk, mould: Arc<Mould>) -> Result<Self> {
        let encode = |encoder: &Encoder| {
            let mut records = Records::default();
            encoder.encode_entries(&chunk.snapshot(&mould.network, mould.stamp), &mut records)?;
            anyhow::Ok(records)
        };
        let records = mould.encoders.iter().map(encode).collect::<Result<_>>()?;
        Ok(Self { chunk, mould, records })
    }

    fn size(&self) -> usize {
        let entries = self.chunk.live.capacity() + self.chunk.archived.capacity();
        entries * 2 * size_of::<stellar_xdr::LedgerEntry>() + self.records.iter().map(Records::capacity).sum::<usize>()
    }
}

pub(super) struct Loading {
    pieces: Pool<Piece>,
    mould: Arc<Mutex<Arc<Mould>>>,
    /// Of the spans that the mould was made for.
    digest: String,
    task: Task,
}

impl Loading {
    /// `position` is that of the checkpoint's ledger, and `stop` the request that ends `chunks`.
    pub fn start(
        engine: &Engine,
        writer: &SinkWriter,
        position: Position,
        chunks: Chunks,
        stop: Shutdown,
    ) -> Result<Self> {
        let stamp = writer.checkpoint().ledger.unwrap_or(position);
        let mould = Mould { network: writer.timeline.network(), stamp, encoders: Arc::new(encoders(writer)?) };
        let mould = Arc::new(Mutex::new(Arc::new(mould)));
        let worker = |_| {
            let mould = mould.clone();
            move |chunk| {
                let mould = mould.lock().clone();
                let piece = Piece::encode(chunk, mould)?;
                let bytes = piece.size();
                Ok((piece, bytes))
            }
        };
        let threads = engine.reader.threads;
        let pieces = Pool::start(chunks, (0..threads).map(worker), BUDGET_BYTES * threads, stop)?;
        Ok(Self { pieces, mould, digest: writer.timeline.spans.digest(), task: Task::new("loading the snapshot") })
    }

    /// The mould for rows that are written now. A subject that has left gets no more.
    fn current_mould(&mut self, writer: &SinkWriter) -> Result<Arc<Mould>> {
        let mut mould = Mould::clone(&self.mould.lock());
        let stamp = writer.checkpoint().ledger.unwrap_or(mould.stamp);
        let has_new_list = self.digest != writer.timeline.spans.digest();
        if has_new_list {
            self.digest = writer.timeline.spans.digest();
            mould.encoders = Arc::new(encoders(writer)?);
        }
        if has_new_list || stamp != mould.stamp {
            *self.mould.lock() = Arc::new(Mould { stamp, ..mould });
        }
        Ok(self.mould.lock().clone())
    }

    /// Writes the next chunk, or the end. The inner error is the archive's.
    pub fn step(&mut self, writer: &mut SinkWriter, written: &Written) -> Result<Polled<()>> {
        let mould = self.current_mould(writer)?;
        let piece = match self.pieces.poll(Duration::ZERO) {
            Polled::Pending => return Ok(Polled::Pending),
            Polled::End => return end(writer, mould.stamp).map(|()| Polled::End),
            // The stream has moved on since a worker stamped these.
            Polled::Ready(Ok(piece)) if !Arc::ptr_eq(&piece.mould, &mould) => Piece::encode(piece.chunk, mould.clone()),
            Polled::Ready(piece) => piece,
        };
        let piece = match piece {
            Ok(piece) => piece,
            Err(error) => return Ok(Polled::Ready(Err(error))),
        };
        let mut fresh = Vec::new();
        for row in piece.records.iter().flat_map(KeyedRow::all) {
            match written.ledger_of(row) {
                Some(ledger) => writer.keyed()?.pass_over(row, ledger),
                None => fresh.push(row),
            }
        }
        writer.put(&fresh, Purpose::Snapshot, mould.stamp.sequence)?;
        writer.timeline.checkpoint.ledger = Some(mould.stamp);
        writer.timeline.note_loaded_rows(mould.stamp.sequence);
        self.advance(load_of(writer)?, &piece.chunk, &fresh);
        failpoint("mid-snapshot").map(|()| Polled::Ready(Ok(())))
    }

    fn advance(&mut self, load: &mut Load, chunk: &Chunk, fresh: &[KeyedRow]) {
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

fn load_of<'w>(writer: &'w mut SinkWriter) -> Result<&'w mut Load> {
    writer.timeline.checkpoint.jobs.load_mut().context(NO_LOAD)
}

fn end(writer: &mut SinkWriter, stamp: Position) -> Result<()> {
    let load = load_of(writer)?.clone();
    writer.mark(Purpose::Snapshot, &stamp, &load.rows)?;
    writer.timeline.checkpoint.ledger = Some(stamp);
    writer.timeline.end_snapshot(stamp.sequence);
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

fn encoders(writer: &SinkWriter) -> Result<Vec<Encoder>> {
    let checkpoint = writer.checkpoint();
    let load = checkpoint.jobs.load().context(NO_LOAD)?;
    let mut by_completeness = BTreeMap::<_, Vec<_>>::new();
    for table in checkpoint.table_ids()?.into_iter().filter(|table| load.rows.contains_key(table.name())) {
        by_completeness.entry(checkpoint.tables[table.name()].complete_for).or_default().push(table);
    }
    let base = writer.encoder()?;
    let list = |after: Option<u32>, up_to: u32| {
        let list =
            || writer.timeline.list_of(|span| span.is_open() && after < Some(span.serial) && span.serial <= up_to);
        base.watchlist.is_some().then(list)
    };
    // A row that a subject which was loaded earlier keeps too is there already.
    let encoder = |(complete_for, tables): (Option<u32>, _)| Encoder {
        tables,
        watchlist: list(complete_for, load.complete_for),
        beyond: complete_for.and_then(|up_to| list(None, up_to)),
        ..base.clone()
    };
    Ok(by_completeness.into_iter().map(encoder).collect())
}
