//! Fills the compacted tables from an archive's checkpoint, while the stream goes on.
//!
//! The stream has written every change since the checkpoint. So a record key that it has written is current, and is
//! passed over; and any other row of the checkpoint is also the state of the last ledger, and is stamped with that.

mod load;
mod prepare;

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::chores::KeyHash;
use super::pool::{Polled, Pool};
use super::sweep::Sweep;
use super::writer::Writer;
use super::{Engine, TICK};
use crate::error::{Cause, Phase, Policy};
use crate::sink::Encoded;
use crate::source::archive::Archive;
use crate::tables::TableId;
use load::Loading;
use prepare::Prepared;

/// Between two looks for a checkpoint, and before another try at an archive that is down.
const REST: Duration = Duration::from_secs(5);

/// The record keys that the stream has written since the checkpoint, each with the first ledger that did.
type Written = foldhash::HashMap<KeyHash, u32>;

fn note_written(written: &mut Written, ledger: &Encoded, tables: &[TableId]) {
    for key in KeyHash::all(ledger, tables) {
        written.entry(key).or_insert(ledger.position.sequence);
    }
}

#[derive(Clone, Copy)]
pub(super) struct Moment {
    pub is_caught_up: bool,
    /// No further ledger will come.
    pub is_over: bool,
    /// How long a step may block.
    pub wait: Duration,
}

enum Stage {
    Idle,
    /// Something may be owed; find out at this time.
    Due(Instant),
    /// Looking for a checkpoint, up to this ledger.
    Choosing(Pool<Option<u32>>, u32),
    /// Downloading, and finding the keys that were written before this began.
    Preparing(Pool<Prepared>),
    Loading(Box<Loading>),
}

pub(super) struct Snapshot<'e> {
    engine: &'e Engine,
    stage: Stage,
    /// Those of the load that is being prepared or written.
    tables: Vec<TableId>,
    written: Written,
    has_told: bool,
}

impl<'e> Snapshot<'e> {
    pub fn new(engine: &'e Engine) -> Self {
        Self {
            engine,
            stage: Stage::Due(Instant::now()),
            tables: Vec::new(),
            written: Written::default(),
            has_told: false,
        }
    }

    pub fn is_idle(&self) -> bool {
        matches!(self.stage, Stage::Idle)
    }

    pub fn is_loading(&self) -> bool {
        matches!(self.stage, Stage::Loading(_))
    }

    pub fn note(&mut self, ledger: &Encoded) {
        note_written(&mut self.written, ledger, &self.tables);
    }

    pub fn take_new_list(&mut self, writer: &Writer) -> Result<()> {
        match &mut self.stage {
            Stage::Idle => self.stage = Stage::Due(Instant::now()),
            Stage::Loading(loading) => loading.take_terms(writer)?,
            Stage::Due(_) | Stage::Choosing(..) | Stage::Preparing(_) => {}
        }
        Ok(())
    }

    /// Returns whether there was anything to do.
    pub fn step(&mut self, writer: &mut Writer, sweep: Option<&mut Sweep>, moment: Moment) -> Result<bool> {
        let Some(archive) = &self.engine.archive else {
            self.stage = Stage::Idle;
            return Ok(false);
        };
        let next = match &mut self.stage {
            Stage::Idle => None,
            Stage::Due(at) if Instant::now() < *at && !moment.is_over => {
                std::thread::sleep(self.engine.tempo.of(moment.wait.min(TICK)));
                None
            }
            Stage::Due(_) => self.begin(archive, writer, moment)?,
            Stage::Choosing(choice, up_to) => match (choice.poll(moment.wait), *up_to) {
                (Polled::Ready(Ok(found)), up_to) => Some(self.choose(found, up_to, writer, moment)?),
                (Polled::Ready(Err(error)), _) => Some(self.retry_later(error)?),
                (Polled::Pending | Polled::End, _) => None,
            },
            Stage::Preparing(preparation) => match preparation.poll(moment.wait) {
                Polled::Ready(Ok(Prepared { position, written, chunks })) => {
                    self.written.extend(written);
                    let stop = preparation.take_stop();
                    Some(Stage::Loading(Box::new(Loading::start(self.engine, writer, position, chunks, stop)?)))
                }
                Polled::Ready(Err(error)) => Some(self.retry_later(error)?),
                Polled::Pending | Polled::End => None,
            },
            Stage::Loading(loading) => match loading.step(writer, &self.written, sweep, moment.wait)? {
                Polled::Ready(outcome) => return outcome.map(|()| true),
                Polled::Pending => None,
                Polled::End => Some(self.rest(Duration::ZERO)),
            },
        };
        Ok(next.map(|next| self.stage = next).is_some())
    }

    fn begin(&mut self, archive: &Arc<dyn Archive>, writer: &Writer, moment: Moment) -> Result<Option<Stage>> {
        let checkpoint = writer.checkpoint();
        if let Some(load) = checkpoint.loading() {
            self.tables = checkpoint.loading_tables()?;
            let preparation = prepare::start(self.engine, archive.clone(), &writer.history, load, &self.tables)?;
            return Ok(Some(Stage::Preparing(preparation)));
        }
        if (!moment.is_caught_up && checkpoint.snapshot.is_some()) || checkpoint.sweeps_before_loading() {
            return Ok(None);
        }
        let Some(oldest) = writer.history.owed_snapshot()?.into_iter().map(|(_, oldest)| oldest).min() else {
            return archive.clear().map(|()| Some(Stage::Idle));
        };
        // A later snapshot is of a later checkpoint, so that the floor under an undo only rises.
        let oldest = oldest.max(checkpoint.snapshot_floor().unwrap_or(0));
        let last = checkpoint.ledger.map_or(0, |last| last.sequence);
        let archive = archive.clone();
        let find = move |stop: &_| if oldest <= last { archive.newest(oldest..=last, stop) } else { Ok(None) };
        Ok(Some(Stage::Choosing(Pool::once(find)?, last)))
    }

    fn choose(&mut self, found: Option<u32>, up_to: u32, writer: &mut Writer, moment: Moment) -> Result<Stage> {
        if let Some(at) = found {
            writer.history.begin_snapshot(at)?;
            writer.commit_checkpoint()?;
            self.has_told = false;
            return Ok(self.rest(Duration::ZERO));
        }
        let owed = writer.history.owed_snapshot()?;
        let tables = TableId::list(owed.iter().map(|(table, _)| table));
        let oldest = owed.iter().map(|(_, oldest)| oldest).min().unwrap_or(&0);
        if moment.is_over && up_to + 1 >= writer.checkpoint().next_ledger() {
            tracing::warn!(
                "the snapshot of {tables} is not loaded: the archive has no checkpoint from ledger {oldest} to {up_to}. \
                 A run that goes further will load it"
            );
            return Ok(Stage::Idle);
        }
        if !std::mem::replace(&mut self.has_told, true) {
            tracing::info!("the snapshot of {tables} waits for a checkpoint of the archive from ledger {oldest} on");
        }
        Ok(self.rest(REST))
    }

    /// A run without an end waits for an archive or a source that may come back.
    fn retry_later(&mut self, error: anyhow::Error) -> Result<Stage> {
        let may_pass =
            matches!(Policy::of(&error, Phase::Running), Policy::Retry(_)) || Cause::of(&error) == Some(Cause::NotYet);
        if !may_pass || self.engine.request.range.end.is_some() {
            return Err(error.context("cannot load the snapshot"));
        }
        tracing::warn!("cannot load the snapshot yet: {error:#}");
        Ok(self.rest(REST))
    }

    fn rest(&mut self, pause: Duration) -> Stage {
        self.tables.clear();
        self.written = Written::default();
        Stage::Due(Instant::now() + self.engine.tempo.of(pause))
    }
}
