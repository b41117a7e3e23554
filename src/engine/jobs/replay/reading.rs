//! A replay's work on the source, on threads of its own.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::engine::jobs::runner::Feed;
use crate::engine::pool::Pool;
use crate::engine::setup::{Engine, Tempo};
use crate::engine::workers::Reader;
use crate::engine::writer::SinkWriter;
use crate::error::{Cause, fault};
use crate::format::{Encoder, Records};
use crate::shutdown::Shutdown;
use crate::source::lake::NETWORK_PACE;
use crate::source::{self, Prefetch, Source};
use crate::state::Timeline;

/// A lake that is being rewritten lacks a ledger for a moment. These are the pauses before each look.
const LOOKS: [Duration; 3] = [Duration::ZERO, Duration::from_millis(500), Duration::from_millis(1500)];

/// Ledgers that the source lacks: those from `first` on, and before `resume`.
pub(super) struct Gap {
    pub first: u32,
    pub resume: u32,
}

/// Searches for the first ledger that closed at the waiting replay's time or later.
pub(super) fn find_start(engine: &Engine, timeline: &Timeline) -> Result<Pool<u32>> {
    let source = engine.reader.source.clone();
    let since = timeline.checkpoint.jobs.replay_since();
    let last = timeline.checkpoint.ledger.unwrap_or_default();
    let mut low = timeline.first_replayable();
    // How far apart ledgers are taken to have closed, where the source no longer has them.
    let pace = NETWORK_PACE.as_millis() as i64;
    Pool::once(move |stop| {
        let Some(since) = since else { return Ok(u32::MAX) };
        let (mut high, mut high_closed_at) = (last.sequence + 1, last.closed_at + pace);
        while low < high {
            let middle = low.midpoint(high);
            let found = stop.block_on(source::inspect(&*source, middle, |meta| meta.position.closed_at))?;
            match found.unwrap_or(high_closed_at - i64::from(high - middle) * pace) {
                closed_at if closed_at >= since => (high, high_closed_at) = (middle, closed_at),
                _ => low = middle + 1,
            }
        }
        Ok(high)
    })
}

/// Gives each ledger that is left of the pass with its new rows, and ends early at a gap. Nothing may be uncommitted.
pub(super) fn start(engine: &Engine, writer: &SinkWriter) -> Result<Feed<(u32, Records), Option<Gap>>> {
    let timeline = writer.timeline.clone();
    let pass = timeline.checkpoint.jobs.pass().context("no replay has begun")?.clone();
    let base = Encoder { revision: timeline.checkpoint.revision(), ..writer.demand.encoder.clone() };
    // The source may have forked, and the stream not have seen it yet. An undo would not find such a ledger's rows.
    let undoable = writer.journal()?.into_iter().map(|bundle| bundle.parent).chain(timeline.checkpoint.ledger);
    let committed = BTreeMap::from_iter(undoable.map(|ledger| (ledger.sequence, ledger.hash)));
    // The tip comes first, for the cores and for the memory.
    let own = &engine.reader;
    let prefetch = Prefetch { files: own.prefetch.files.min(own.prefetch.downloads), track_tip: false, ..own.prefetch };
    let reader = Reader { threads: own.threads.div_ceil(2), prefetch, ..own.clone() };
    let tempo = engine.tempo;
    Feed::start(move |send, stop| {
        for run in timeline.runs_up_to(pass.last_ledger).into_iter().filter(|run| *run.end() >= pass.next_ledger) {
            let mut next = pass.next_ledger.max(*run.start());
            let tables = timeline.replayed_tables(next)?;
            let joined = timeline.replayed_at(next);
            if tables.is_empty() || joined.len() == 0 {
                continue;
            }
            let beyond = Some(timeline.served_at(next));
            let encoder =
                Encoder { tables, watchlist: Some(joined), beyond, decoder: timeline.decoder_at(next), ..base.clone() };
            let outcome = reader.derive(next..=*run.end(), &encoder, stop, |ledger| {
                if committed.get(&next).is_some_and(|hash| *hash != ledger.position.hash) {
                    fault!(
                        NotYet,
                        "{} has another ledger {next} than the one that was committed",
                        reader.source.name()
                    );
                }
                send((next, std::mem::take(&mut ledger.records)))?;
                next += 1;
                Ok(())
            });
            match outcome {
                Ok(()) => {}
                Err(error) if matches!(Cause::of(&error), Some(Cause::Gone | Cause::NotYet)) => {
                    return gap_at(&*reader.source, next, pass.last_ledger, tempo, stop)?.ok_or(error).map(Some);
                }
                Err(error) => return Err(error),
            }
        }
        Ok(None)
    })
}

/// The ledgers from `first` up to `last` that the source lacks for good. One that is only behind lacks none.
fn gap_at(source: &dyn Source, first: u32, last: u32, tempo: Tempo, stop: &Shutdown) -> Result<Option<Gap>> {
    for pause in LOOKS {
        stop.sleep(tempo.of(pause))?;
        if stop.block_on(source.has(first))? {
            return Ok(None);
        }
    }
    let Some(newest) = stop.block_on(source.newest(Some(last)))?.filter(|&newest| newest > first) else {
        return Ok(None);
    };
    let mut resume = stop.block_on(source.oldest(Some(newest)))?.unwrap_or(0).max(first + 1);
    while resume <= last.min(newest - 1) && !stop.block_on(source.has(resume))? {
        resume += 1;
    }
    Ok(Some(Gap { first, resume: resume.min(last + 1) }))
}
