//! Writes the history of subjects that have joined a watchlist, while the stream goes on.

mod reading;

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use prometheus_client::metrics::counter::Counter;

use super::runner::{Fed, Feed, Moment, Rest, Runner, Step};
use crate::engine::pool::{Polled, Pool};
use crate::engine::setup::Engine;
use crate::engine::writer::SinkWriter;
use crate::failpoint::failpoint;
use crate::format::Records;
use crate::observe::counted;
use crate::observe::metrics::metric;
use crate::sink::{KeyedRow, Purpose};
use crate::state::Pass;
use reading::Gap;

metric!(ROWS: Counter = "replay_rows", "Rows that replays have written for subjects that joined the watchlist");

/// Joins share a pass: it begins when the list has been left alone for this long, or has kept changing for that long.
const QUIET: Duration = Duration::from_secs(3);
const LONGEST_GATHERING: Duration = Duration::from_secs(20);
/// The pause after a pass is so many times as long as the pass, within the two bounds.
const PAUSE_FACTOR: u32 = 20;
const SHORTEST_PAUSE: Duration = Duration::from_secs(10);
const LONGEST_PAUSE: Duration = Duration::from_secs(600);

enum Stage {
    Due,
    /// The first join was seen at `since`, and the last, which had this serial, at `changed`.
    Gathering {
        since: Instant,
        serial: u32,
        changed: Instant,
    },
    /// Finding the ledger at which the history of new subjects begins.
    Searching(Pool<u32>),
    Reading(Feed<(u32, Records), Option<Gap>>),
}

pub(super) struct Replayer<'e> {
    engine: &'e Engine,
    rest: Rest<'e>,
    stage: Stage,
    /// When the source was last begun to be read.
    started: Instant,
}

impl<'e> Replayer<'e> {
    pub fn new(engine: &'e Engine) -> Self {
        Self { engine, rest: Rest::new(engine), stage: Stage::Due, started: Instant::now() }
    }

    fn advance(&mut self, writer: &mut SinkWriter, moment: Moment) -> Result<Step> {
        let serial = writer.checkpoint().watchlist.as_ref().map_or(0, |list| list.serial);
        let tempo = self.engine.tempo;
        match &mut self.stage {
            Stage::Due if self.rest.is_on(moment) => return Ok(Step::Waiting),
            Stage::Due if writer.checkpoint().jobs.pass().is_some() => {
                writer.commit()?;
                self.started = Instant::now();
                self.stage = Stage::Reading(reading::start(self.engine, writer)?);
            }
            Stage::Due => self.stage = Stage::Gathering { since: Instant::now(), serial, changed: Instant::now() },
            Stage::Gathering { since, serial: seen, changed } => {
                if std::mem::replace(seen, serial) != serial {
                    *changed = Instant::now();
                }
                if !moment.is_over
                    && changed.elapsed() < tempo.of(QUIET)
                    && since.elapsed() < tempo.of(LONGEST_GATHERING)
                {
                    return Ok(Step::Waiting);
                }
                self.stage = Stage::Searching(reading::find_start(self.engine, &writer.timeline)?);
            }
            Stage::Searching(search) => {
                let Polled::Ready(found) = search.poll(Duration::ZERO) else { return Ok(Step::Waiting) };
                self.stage = Stage::Due;
                match found {
                    Ok(newcomers_from) => begin(writer, newcomers_from)?,
                    Err(error) => return self.fail(error, moment),
                }
            }
            Stage::Reading(feed) => match feed.poll() {
                Fed::Pending => return Ok(Step::Reading),
                Fed::Item((ledger, records)) => write(writer, ledger, &records)?,
                Fed::End(outcome) => {
                    self.stage = Stage::Due;
                    match outcome {
                        Ok(Some(gap)) => self.skip(writer, gap)?,
                        Ok(None) => self.end(writer)?,
                        Err(error) => return self.fail(error, moment),
                    }
                }
            },
        }
        Ok(Step::Worked)
    }

    fn fail(&mut self, error: anyhow::Error, moment: Moment) -> Result<Step> {
        self.rest.after(error.context("cannot replay the history of the subjects that joined"), moment)
    }

    fn skip(&self, writer: &mut SinkWriter, Gap { first, resume }: Gap) -> Result<()> {
        pass_of(writer)?.next_ledger = first;
        writer.change(|timeline| timeline.skip_replay_to(resume))?;
        tracing::error!(
            "the replay is missing ledgers {first} to {}, which {} no longer has: the subjects that joined have no rows \
             for those",
            resume - 1,
            self.engine.reader.source.name()
        );
        Ok(())
    }

    fn end(&mut self, writer: &mut SinkWriter) -> Result<()> {
        let pass = pass_of(writer)?.clone();
        let last = writer.checkpoint().ledger.unwrap_or_default();
        writer.mark(Purpose::Replay, &last, &pass.rows)?;
        writer.change(|timeline| timeline.end_replay())?;
        let rows: u64 = pass.rows.values().sum();
        tracing::info!("the replay is complete: {rows} rows up to ledger {}", pass.last_ledger);
        self.rest.begin((self.started.elapsed() * PAUSE_FACTOR).clamp(SHORTEST_PAUSE, LONGEST_PAUSE));
        Ok(())
    }
}

impl Runner for Replayer<'_> {
    fn step(&mut self, writer: &mut SinkWriter, moment: Moment) -> Result<Step> {
        if writer.checkpoint().jobs.has_replay() { self.advance(writer, moment) } else { Ok(Step::Idle) }
    }
}

fn pass_of<'w>(writer: &'w mut SinkWriter) -> Result<&'w mut Pass> {
    writer.timeline.checkpoint.jobs.pass_mut().context("no replay has begun")
}

fn begin(writer: &mut SinkWriter, newcomers_from: u32) -> Result<()> {
    let subjects = counted(writer.change(|timeline| timeline.begin_replay(newcomers_from))?, "subject");
    let Pass { next_ledger, last_ledger, .. } = pass_of(writer)?;
    if next_ledger <= last_ledger {
        tracing::info!("replaying ledgers {next_ledger} to {last_ledger} for {subjects}");
    }
    Ok(())
}

fn write(writer: &mut SinkWriter, ledger: u32, records: &Records) -> Result<()> {
    let rows = Vec::from_iter(KeyedRow::all(records));
    writer.put(&rows, Purpose::Replay, ledger)?;
    let pass = pass_of(writer)?;
    pass.next_ledger = ledger + 1;
    for table in records.tables() {
        *pass.rows.entry(table.table.name().to_owned()).or_default() += u64::from(table.rows());
    }
    ROWS.inc_by(rows.len() as u64);
    failpoint("mid-replay")
}
