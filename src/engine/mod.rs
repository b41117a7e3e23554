//! The one loop that every command runs: fetch, transform, put in order, check the chain, write, commit.
//!
//! The calling thread drives the sink. Whatever interrupts it, be it an outage, a fork or a half-written file, is met
//! the same way: drop the workers, find out where the sink stands, and read the lake again from there.

mod fork;
mod pump;
mod reorder;
mod undo;
mod waiting;
mod workers;

use std::cell::OnceCell;
use std::time::Duration;

use anyhow::Result;

use crate::error::{Cause, Service};
use crate::format::Tally;
use crate::observe::metrics::METRICS;
use crate::observe::progress::Progress;
use crate::retry::Retry;
use crate::shutdown::Shutdown;
use crate::sink::{Resume, Sink};
use crate::source::Prefetch;
use crate::source::lake::Lake;
use crate::state::Start;
pub use undo::{retraction, undo};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StartLedger {
    Number(u32),
    Earliest,
    Latest,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum OnFork {
    /// Exit with status 4, and change nothing
    Stop,
    /// Undo back to the common ancestor, and follow the new chain
    Undo,
}

pub struct Pipeline {
    pub lake: Lake,
    /// Where the user asked to begin, and where a new pipeline begins if they did not.
    pub start: Option<StartLedger>,
    pub default_start: StartLedger,
    pub end: Option<u32>,
    pub prefetch: Prefetch,
    pub threads: usize,
    pub undo_depth: u32,
    pub on_fork: OnFork,
    /// The flags with which `rewind` finds this pipeline.
    pub rewind_flags: String,
    /// How long to try for the sink's first recovery. After that, no outage of the sink ends the run.
    pub startup_timeout: Duration,
    pub shutdown: Shutdown,
}

/// What a run has committed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Summary {
    pub ledgers: u64,
    pub rows: u64,
    pub tally: Tally,
}

/// Why a reading of the lake ended. In every case the sink is well, and has nothing uncommitted.
enum Interruption {
    Done,
    /// The lake is to be compared with the checkpoint, and read again.
    Again,
    Source(anyhow::Error),
}

impl Pipeline {
    /// A run over `lake` from its oldest ledger, without end and without a journal.
    pub fn new(lake: Lake, shutdown: Shutdown) -> Self {
        Self {
            lake,
            start: None,
            default_start: StartLedger::Earliest,
            end: None,
            prefetch: Prefetch::default(),
            // More would only wait for the sink, which is one thread.
            threads: std::thread::available_parallelism().map_or(1, |cores| cores.get().min(4)),
            undo_depth: 0,
            on_fork: OnFork::Stop,
            rewind_flags: String::new(),
            startup_timeout: Duration::from_secs(30),
            shutdown,
        }
    }

    /// Calls `work` with where this run was asked to begin.
    pub fn with_start<T>(&self, work: impl FnOnce(&Start) -> T) -> T {
        let first = OnceCell::new();
        let resolve = |chosen| match first.get() {
            Some(&found) => Ok(found),
            None => self.first_ledger(chosen).map(|found| *first.get_or_init(|| found)),
        };
        let number = if let Some(StartLedger::Number(number)) = self.start { Some(number) } else { None };
        work(&Start { number, resolve: &resolve, vet: &|checkpoint, journal| self.vet(checkpoint, journal) })
    }

    /// Runs to the end of the range, or until a stop is requested. `summary` grows with each commit.
    pub fn run(&self, sink: &mut dyn Sink, summary: &mut Summary) -> Result<()> {
        self.with_start(|start| {
            let mut retry = Retry::new(&self.shutdown);
            let mut resume = retry.at_start(self.startup_timeout, || sink.recover(start))?;
            self.announce(&resume);
            let mut progress = Progress::new(resume.checkpoint.next_ledger(), self.end);
            loop {
                let committed = summary.ledgers;
                let outcome = self.follow(sink, &mut resume, summary, &mut progress);
                if summary.ledgers > committed {
                    retry.reset();
                }
                match outcome {
                    Ok(Interruption::Done) => return sink.finish(),
                    Ok(Interruption::Again) => {}
                    Ok(Interruption::Source(error)) => {
                        if let Err(error) = self.outlast(error, &mut retry) {
                            // Everything before the ledger at fault must be written.
                            return sink.finish().and(Err(error));
                        }
                    }
                    Err(error)
                        if matches!(Cause::of(&error), Some(Cause::Down(Service::Kafka | Service::Registry))) =>
                    {
                        retry.pause(&error)?;
                        resume = retry.at_start(Duration::MAX, || sink.recover(start))?;
                        // The commit that seemed to fail may have been made.
                        resume.checkpoint.ledger.inspect(|last| METRICS.committed(last.sequence, last.closed_at));
                        tracing::info!("recovered; going on from ledger {}", resume.checkpoint.next_ledger());
                    }
                    Err(error) => return Err(error),
                }
            }
        })
    }

    /// Returns when the source is worth another try. A run with an end does not wait for it.
    fn outlast(&self, error: anyhow::Error, retry: &mut Retry) -> Result<()> {
        if self.end.is_some() {
            return Err(error);
        }
        self.outwait_unfinished(error).or_else(|error| match Cause::of(&error) {
            Some(Cause::Down(Service::Source)) => retry.pause(&error),
            _ => Err(error),
        })
    }

    fn announce(&self, Resume { checkpoint, .. }: &Resume) {
        let (next, source, network) = (checkpoint.next_ledger(), self.lake.location(), self.lake.network().name());
        let end = self.end.map_or_else(|| "without end".to_owned(), |end| format!("up to ledger {end}"));
        match checkpoint.ledger {
            None => tracing::info!("reading {source} ({network}) from ledger {next}, {end}"),
            Some(last) => {
                METRICS.committed(last.sequence, last.closed_at);
                let overruled = if self.start.is_some() { "; the checkpoint wins over --start-ledger" } else { "" };
                tracing::info!("resuming {source} ({network}) from the checkpoint at ledger {next}, {end}{overruled}");
            }
        }
    }

    /// One reading of the lake. An error is the sink's.
    fn follow(
        &self,
        sink: &mut dyn Sink,
        resume: &mut Resume,
        summary: &mut Summary,
        progress: &mut Progress,
    ) -> Result<Interruption> {
        let look = || {
            let forked = self.forked_ledgers(&resume.checkpoint, &|| sink.journal())?;
            if self.prefetch.track_tip {
                self.shutdown.block_on(self.lake.newest(Some(resume.checkpoint.next_ledger())))?;
            }
            Ok(forked)
        };
        match look() {
            Err(error) => return Ok(Interruption::Source(error)),
            Ok(forked) => {
                if let Some(oldest) = forked.last() {
                    tracing::warn!("{} has forked after ledger {}", self.lake.location(), oldest.parent.sequence);
                    *resume = undo(sink, &forked)?;
                }
            }
        }
        self.pump(sink, resume, summary, progress)
    }
}
