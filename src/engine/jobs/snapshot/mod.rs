//! Fills the compacted tables from an archive's checkpoint, while the stream goes on.
//!
//! The stream has written every change since the checkpoint. So a record key that it has written is current, and is
//! passed over; and any other row of the checkpoint is also the state of the last ledger, and is stamped with that.
//! The same holds for any later checkpoint, so a load that cannot go on with its own goes on with a newer one, from the
//! key that it had reached.

mod load;
mod prepare;
mod written;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};

use super::runner::{Moment, Rest, Runner, Step};
use crate::engine::pool::{Polled, Pool};
use crate::engine::setup::Engine;
use crate::engine::writer::SinkWriter;
use crate::error::{Cause, Phase, Policy};
use crate::sink::Encoded;
use crate::source::archive::Archive;
use crate::state::RELOAD_EVERY;
use crate::tables::TableId;
use load::Loading;
use prepare::Prepared;
use written::Written;

/// Between two looks for a checkpoint.
const LOOK_EVERY: Duration = Duration::from_secs(5);

enum Stage {
    Due,
    /// Looking for a checkpoint, up to this ledger.
    Choosing(Pool<Option<u32>>, u32),
    /// Downloading, and finding the keys that were written before this began.
    Preparing(Pool<Prepared>),
    Loading(Box<Loading>),
    /// The run is over, and no checkpoint can serve.
    GivenUp,
}

pub(super) struct Loader<'e> {
    engine: &'e Engine,
    rest: Rest<'e>,
    stage: Stage,
    written: Written,
    /// Why the load that has begun cannot go on with its checkpoint.
    failure: Option<anyhow::Error>,
    has_told: bool,
    has_told_of_pause: bool,
    may_have_downloads: bool,
}

impl Runner for Loader<'_> {
    fn note(&mut self, ledger: &Encoded) {
        self.written.note(ledger);
    }

    fn step(&mut self, writer: &mut SinkWriter, moment: Moment) -> Result<Step> {
        let Some(archive) = &self.engine.archive else { return Ok(Step::Idle) };
        if !writer.checkpoint().jobs.has_snapshot() {
            self.stage = Stage::Due;
            // The next subject that joins will need most of the same buckets.
            if std::mem::take(&mut self.may_have_downloads) && writer.checkpoint().watchlist.is_none() {
                archive.clear()?;
            }
            return Ok(Step::Idle);
        }
        match &mut self.stage {
            Stage::GivenUp => return Ok(Step::Idle),
            Stage::Due if self.rest.is_on(moment) => return Ok(Step::Waiting),
            Stage::Due => return self.begin(archive, writer, moment),
            Stage::Choosing(choice, up_to) => match (choice.poll(Duration::ZERO), *up_to) {
                (Polled::Ready(Ok(found)), up_to) => return self.choose(found, up_to, writer, moment),
                (Polled::Ready(Err(error)), _) => return self.wait_after(error, moment),
                (Polled::Pending | Polled::End, _) => return Ok(Step::Waiting),
            },
            Stage::Preparing(preparation) => match preparation.poll(Duration::ZERO) {
                Polled::Ready(Ok(Prepared { position, written, chunks })) => {
                    self.written.add_earlier(written);
                    let stop = preparation.take_stop();
                    self.stage = Stage::Loading(Box::new(Loading::start(self.engine, writer, position, chunks, stop)?));
                }
                Polled::Ready(Err(error)) => return self.fail(error, writer, moment),
                Polled::Pending | Polled::End => return Ok(Step::Waiting),
            },
            Stage::Loading(loading) => match loading.step(writer, &self.written)? {
                Polled::Ready(Ok(())) => {}
                Polled::Ready(Err(error)) => return self.fail(error, writer, moment),
                Polled::Pending => return Ok(Step::Reading),
                Polled::End => {
                    self.put_down();
                    self.rest.begin(Duration::ZERO);
                }
            },
        }
        Ok(Step::Worked)
    }
}

impl<'e> Loader<'e> {
    pub fn new(engine: &'e Engine) -> Self {
        let (rest, written) = (Rest::new(engine), Written::default());
        Self {
            engine,
            rest,
            stage: Stage::Due,
            written,
            failure: None,
            has_told: false,
            has_told_of_pause: false,
            may_have_downloads: true,
        }
    }

    fn begin(&mut self, archive: &Arc<dyn Archive>, writer: &SinkWriter, moment: Moment) -> Result<Step> {
        let checkpoint = writer.checkpoint();
        let oldest = match checkpoint.jobs.load() {
            Some(load) if self.failure.is_none() => {
                let mut tables = checkpoint.table_ids()?;
                tables.retain(|table| load.rows.contains_key(table.name()));
                self.stage =
                    Stage::Preparing(prepare::start(self.engine, archive.clone(), &writer.timeline, load, &tables)?);
                self.written = Written::in_tables(tables);
                self.may_have_downloads = true;
                return Ok(Step::Worked);
            }
            _ if self.must_wait(writer, moment)? => {
                self.tell_of_pause(writer, moment);
                return Ok(Step::Waiting);
            }
            Some(load) => load.checkpoint + 1,
            None => writer.timeline.lacking_entries()?.into_iter().map(|(_, oldest)| oldest).min().unwrap_or(0),
        };
        // A later snapshot is of a later checkpoint, so that the floor under an undo only rises.
        let oldest = oldest.max(checkpoint.snapshot_floor().unwrap_or(0));
        let last = checkpoint.ledger.map_or(0, |last| last.sequence);
        let archive = archive.clone();
        let find = move |stop: &_| if oldest <= last { archive.newest(oldest..=last, stop) } else { Ok(None) };
        self.stage = Stage::Choosing(Pool::once(find)?, last);
        Ok(Step::Worked)
    }

    /// What is left of the pause between two loads. A run that is over makes none.
    fn pause_left(&self, writer: &SinkWriter, moment: Moment) -> Option<Duration> {
        let now = chrono::Utc::now().timestamp_millis();
        writer.checkpoint().time_to_reload(self.engine.tempo.of(RELOAD_EVERY), now).filter(|_| !moment.is_over)
    }

    fn tell_of_pause(&mut self, writer: &SinkWriter, moment: Moment) {
        if let Some(left) = self.pause_left(writer, moment).filter(|_| !self.has_told_of_pause) {
            self.has_told_of_pause = true;
            let left = humantime::format_duration(Duration::from_secs(left.as_secs() + 1));
            tracing::info!("the next load of entries, for the subjects that joined, is due in {left}");
        }
    }

    /// Whether it is too early to choose a checkpoint.
    fn must_wait(&self, writer: &SinkWriter, moment: Moment) -> Result<bool> {
        let checkpoint = writer.checkpoint();
        let mark = checkpoint.snapshot.as_ref().context("no snapshot is wanted")?;
        // A sweep knows a loaded row whose stamp was undone to be no newer than the floor, which a load would raise.
        let is_sweep_first = checkpoint.jobs.sweep_from().is_some_and(|first| first <= mark.newest_stamp);
        // Before the stream has caught up, a load would only pile up keys to pass over.
        let is_waiting = !moment.is_caught_up || self.pause_left(writer, moment).is_some();
        Ok(is_sweep_first || (is_waiting && checkpoint.jobs.load().is_none()))
    }

    fn choose(&mut self, found: Option<u32>, up_to: u32, writer: &mut SinkWriter, moment: Moment) -> Result<Step> {
        self.stage = Stage::Due;
        match (found, self.failure.take()) {
            (Some(at), failure) => {
                if let Some(error) = failure {
                    tracing::warn!("the snapshot goes on with the newer checkpoint {at}: {error:#}");
                } else if self.must_wait(writer, moment)? {
                    return Ok(Step::Waiting);
                }
                let reloaded_at = writer.checkpoint().is_reload().then(|| chrono::Utc::now().timestamp_millis());
                let mark = writer.timeline.checkpoint.snapshot.get_or_insert_default();
                mark.reloaded_at = reloaded_at.or(mark.reloaded_at);
                writer.change(|timeline| timeline.begin_snapshot(at, false))??;
                (self.has_told, self.has_told_of_pause) = (false, false);
                return Ok(Step::Worked);
            }
            (None, Some(error)) => return self.wait_after(error, moment),
            (None, None) => {}
        }
        let lacking = writer.timeline.lacking_entries()?;
        let tables = TableId::list(lacking.iter().map(|(table, _)| table));
        let oldest = lacking.iter().map(|(_, oldest)| oldest).min().unwrap_or(&0);
        if moment.is_over && up_to + 1 >= writer.checkpoint().next_ledger() {
            tracing::warn!(
                "the snapshot of {tables} is not loaded: the archive has no checkpoint from ledger {oldest} to {up_to}. \
                 A run that goes further will load it"
            );
            self.stage = Stage::GivenUp;
        } else if !std::mem::replace(&mut self.has_told, true) {
            tracing::info!("the snapshot of {tables} waits for a checkpoint of the archive from ledger {oldest} on");
        }
        self.rest.begin(LOOK_EVERY);
        Ok(Step::Waiting)
    }

    /// A load in the background looks for a newer checkpoint. One that comes first has no other, and no stream to spare.
    fn fail(&mut self, error: anyhow::Error, writer: &SinkWriter, moment: Moment) -> Result<Step> {
        let may_pass =
            matches!(Policy::of(&error, Phase::Running), Policy::Retry(_)) || Cause::of(&error) == Some(Cause::NotYet);
        match writer.checkpoint().awaits_snapshot() {
            true if may_pass => self.wait_after(error, moment),
            true => Err(error.context("cannot load the snapshot")),
            false => {
                self.put_down();
                self.failure = Some(error);
                Ok(Step::Worked)
            }
        }
    }

    fn wait_after(&mut self, error: anyhow::Error, moment: Moment) -> Result<Step> {
        self.put_down();
        self.rest.after(error.context("cannot load the snapshot"), moment)
    }

    fn put_down(&mut self) {
        self.stage = Stage::Due;
        self.written = Written::default();
    }
}
