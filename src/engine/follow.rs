//! One session: ledgers go from the workers to the writer, with the jobs in between.

use anyhow::Result;

use super::census;
use super::jobs::{Runners, Step};
use super::lookout::Lookout;
use super::pool::Polled;
use super::setup::Engine;
use super::workers::{Event, Recipe, Workers};
use super::writer::SinkWriter;
use crate::error::{Cause, Phase, Policy, fault};
use crate::observe::progress::Progress;
use crate::retry::Retry;
use crate::state::Format;

/// The ledgers between two tries of a census that has no checkpoint to begin from.
const CENSUS_EVERY: u32 = 16;

/// Why a reading of the source ended. In every case the sink is well.
enum Interruption {
    /// The range is written, or a stop was requested.
    Done,
    /// The next ledger has other terms.
    NewTerms,
    /// The next ledger does not follow the last that was written.
    Unlinked,
    /// No ledger comes, and the source seems to be on another chain.
    Astray,
    Source(anyhow::Error),
}

impl Engine {
    /// Returns when the run is over. Unless the error is the sink's, all before it is committed and the lease given up.
    pub(super) fn follow(&self, writer: &mut SinkWriter, retry: &mut Retry) -> Result<()> {
        let mut jobs = Runners::new(self);
        let mut lookout = Lookout::new(self);
        let mut progress = Progress::new(writer.checkpoint().next_ledger(), self.request.range.end);
        let mut interruption = self.compare_chains(writer, &mut jobs)?.map(Interruption::Source);
        let outcome = loop {
            let first = writer.checkpoint().next_ledger();
            let ended =
                interruption.take().map_or_else(|| self.read(writer, &mut jobs, &mut lookout, &mut progress), Ok)?;
            writer.commit()?;
            let next = writer.checkpoint().next_ledger();
            if next > first {
                retry.reset();
            }
            let error = match ended {
                Interruption::Done => break Ok(()),
                Interruption::NewTerms => continue,
                Interruption::Source(error) => error,
                Interruption::Astray | Interruption::Unlinked => match self.compare_chains(writer, &mut jobs)? {
                    Some(error) => error,
                    None if matches!(ended, Interruption::Astray) => continue,
                    // The first source has not turned, so the one that is serving is wrong.
                    None if self.reader.source.authority().is_some() && next == writer.checkpoint().next_ledger() => {
                        self.reader.unlinked(next)
                    }
                    None => continue,
                },
            };
            self.take_new_list(writer)?;
            match self.await_source(error, writer, retry)? {
                Ok(true) => interruption = self.compare_chains(writer, &mut jobs)?.map(Interruption::Source),
                Ok(false) => {}
                Err(error) => break Err(error),
            }
        };
        drop(jobs);
        writer.finish().and(outcome)
    }

    /// Undoes what a fork has made void. Returns the source's error, if there is one.
    fn compare_chains<'e>(&'e self, writer: &mut SinkWriter, jobs: &mut Runners<'e>) -> Result<Option<anyhow::Error>> {
        let checkpoint = writer.checkpoint().clone();
        let doubt = writer.attend(&self.shutdown, |stop| {
            if self.reader.prefetch.track_tip {
                stop.block_on(self.reader.source.newest(Some(checkpoint.next_ledger())))?;
            }
            self.doubt(&checkpoint, stop)
        })?;
        let doubt = match doubt {
            Ok(Some(doubt)) => doubt,
            outcome => return Ok(outcome.err()),
        };
        let journal = writer.journal()?;
        let forked = match writer.attend(&self.shutdown, |stop| self.forked(doubt, &checkpoint, journal, stop))? {
            Ok(forked) => forked,
            Err(error) => return Ok(Some(error)),
        };
        if let Some(oldest) = forked.last() {
            tracing::warn!("{} has forked after ledger {}", self.reader.source.name(), oldest.parent.sequence);
            writer.undo(&forked)?;
            *jobs = Runners::new(self);
        }
        Ok(None)
    }

    /// Returns when the source is worth another try, and says whether it was down meanwhile. The inner error ends the
    /// run; a run with an end waits for no source.
    fn await_source(&self, error: anyhow::Error, writer: &mut SinkWriter, retry: &mut Retry) -> Result<Result<bool>> {
        if matches!(Cause::of(&error), Some(Cause::Mismatch | Cause::Stopped)) {
            return Ok(Err(error));
        }
        let next = writer.checkpoint().next_ledger();
        let patience = self.request.range.end.is_none().then_some(self.reader.prefetch.idle_timeout);
        let remedied =
            writer.attend(&self.shutdown, |stop| stop.block_on(self.reader.source.remedy(next, error, patience)))?;
        match remedied {
            Err(error) if patience.is_some() && matches!(Policy::of(&error, Phase::Running), Policy::Retry(_)) => {
                let pause = self.tempo.of(retry.report(&error));
                writer.attend(&self.shutdown, |stop| stop.sleep(pause).map(|()| true))
            }
            outcome => Ok(outcome.map(|()| false)),
        }
    }

    /// Returns whether the file had another list, which is then in force.
    fn take_new_list(&self, writer: &mut SinkWriter) -> Result<bool> {
        self.changed_list().map_or(Ok(false), |list| writer.watch(list))
    }

    /// Takes the census if it is due, and tells how that ends the reading.
    fn take_census(&self, writer: &mut SinkWriter, jobs: &mut Runners) -> Result<Option<Interruption>> {
        let next = writer.checkpoint().next_ledger();
        let is_due = writer.checkpoint().jobs.has_census() && jobs.census_due <= next;
        let Some(archive) = self.archive.as_deref().filter(|_| is_due) else { return Ok(None) };
        let terms = writer.encoder()?;
        match writer.attend(&self.shutdown, |stop| census::take(&self.reader, archive, terms, next, stop))? {
            Ok(Some(pointers)) => {
                writer.timeline.checkpoint.jobs.end_census();
                writer.find_contracts(&pointers, &writer.timeline.code(), true)?;
                writer.commit_checkpoint().map(|()| Some(Interruption::NewTerms))
            }
            Ok(None) if self.request.format == Format::Files => fault!(
                Mismatch, "the contracts that run a followed Wasm are not known: the source does not lead from a checkpoint of the archive to ledger {next}";
                "check --archive, or start after a checkpoint that the source has"
            ),
            Ok(None) => {
                if std::mem::replace(&mut jobs.census_due, next.saturating_add(CENSUS_EVERY)) == 0 {
                    tracing::warn!(
                        "the contracts that already run a followed Wasm have no rows until the archive's next checkpoint: \
                         the source does not lead from an earlier one to ledger {next}"
                    );
                }
                Ok(None)
            }
            Err(error) => {
                Ok(Some(Interruption::Source(error.context("cannot find the contracts that run a followed Wasm"))))
            }
        }
    }

    /// One reading of the source. An error ends the session.
    fn read(
        &self,
        writer: &mut SinkWriter,
        jobs: &mut Runners,
        lookout: &mut Lookout,
        progress: &mut Progress,
    ) -> Result<Interruption> {
        let mut end = self.request.range.end;
        let mut workers = None;
        let mut busiest = Step::Idle;
        let code = writer.timeline.code();
        loop {
            if self.shutdown.is_requested() {
                return Ok(Interruption::Done);
            }
            if self.take_new_list(writer)? {
                return Ok(Interruption::NewTerms);
            }
            if let Some(interruption) = self.take_census(writer, jobs)? {
                return Ok(interruption);
            }
            let next = writer.checkpoint().next_ledger();
            let is_over = end.is_some_and(|end| end < next);
            if is_over || writer.checkpoint().awaits_snapshot() {
                jobs.is_caught_up |= is_over;
                busiest = jobs.step(writer, is_over)?;
                if is_over && busiest == Step::Idle {
                    return Ok(Interruption::Done);
                }
                std::thread::sleep(self.tempo.of(busiest.patience()));
                writer.tend()?;
                continue;
            }
            let workers = match &mut workers {
                Some(workers) => workers,
                None => {
                    let recipe = Recipe {
                        encoder: writer.encoder()?,
                        undo_depth: self.undo_depth,
                        packed: writer.demand.packed,
                    };
                    workers.insert(Workers::start(&self.reader, next, end, recipe)?)
                }
            };
            let at_tip = match workers.poll(self.tempo.of(busiest.patience())) {
                Polled::Ready(Ok(Event::Ledger { mut ledger, at_tip })) => {
                    match writer.checkpoint().ledger {
                        Some(last) if last.hash != ledger.parent.hash => return Ok(Interruption::Unlinked),
                        Some(last) => ledger.parent = last,
                        None => {}
                    }
                    if self.request.range.until.is_some_and(|until| ledger.position.closed_at / 1000 >= until) {
                        end = Some(next - 1);
                        continue;
                    }
                    // The ledger that brings a contract is read again, to have that contract's rows too.
                    if writer.find_contracts(&ledger.pointers, &code, false)? {
                        return Ok(Interruption::NewTerms);
                    }
                    writer.write(&ledger)?;
                    jobs.note(&ledger);
                    progress.reached(next);
                    workers.recycle(*ledger);
                    if writer.checkpoint().history_from == Some(next + 1) {
                        return Ok(Interruption::NewTerms);
                    }
                    at_tip
                }
                Polled::Ready(Ok(Event::Waiting)) => true,
                Polled::Ready(Err(error)) => return Ok(Interruption::Source(error)),
                Polled::Pending if end.is_some() => false,
                Polled::Pending => match lookout.has_doubt(writer.checkpoint()) {
                    Ok(false) => false,
                    Ok(true) => return Ok(Interruption::Astray),
                    Err(error) => return Ok(Interruption::Source(error)),
                },
                Polled::End => anyhow::bail!("{} ended before ledger {next}", self.reader.source.name()),
            };
            writer.tip = self.reader.source.known_tip();
            if at_tip {
                jobs.is_caught_up = true;
                writer.commit()?;
            }
            busiest = jobs.step(writer, false)?;
            writer.tend()?;
        }
    }
}
