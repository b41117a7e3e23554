//! The one loop that every command runs: plan, claim, read, check the chain, write, commit.
//!
//! The calling thread drives the sink. Whatever interrupts it is met in one of two ways. After trouble with the source,
//! be it an outage, a fork or a half-written file, it drops the workers and reads again from the checkpoint. After
//! trouble with the sink it drops the session, and claims the pipeline again to learn where that stands.

mod chain;
mod chores;
mod claim;
mod follow;
mod fork;
mod pace;
mod plan;
pub mod pool;
mod range;
mod request;
#[cfg(test)]
mod simulation;
mod snapshot;
mod standby;
mod start;
mod sweep;
mod undo;
mod workers;
mod writer;

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::error::{Cause, Phase, Policy, Service};
use crate::format::Tally;
use crate::observe::metrics::METRICS;
use crate::retry::Retry;
use crate::shutdown::Shutdown;
use crate::sink::Sink;
use crate::source::archive::Archive;
use crate::watch::Watchlist;
pub use claim::Claimant;
pub use plan::Plan;
pub use range::{AskedRange, EndLedger, Range, Shard, StartLedger};
pub use request::{Request, TableChoice};
use standby::Sign;
pub use undo::{Retractor, check_floor};
pub use workers::Reader;

/// How soon a request to stop is noticed.
const TICK: Duration = Duration::from_millis(50);
/// The time that a rival which has just fenced us gets to commit its claim, before we fence it back.
const RIVAL_GRACE: Duration = Duration::from_secs(1);
pub const DEFAULT_LEASE: Duration = Duration::from_secs(15);

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum OnFork {
    /// Exit with status 4, and change nothing
    Stop,
    /// Undo back to the common ancestor, and follow the new chain
    Undo,
}

/// What the engine's own pauses are multiplied by. Only a simulation has any but 1.
#[derive(Clone, Copy, Debug)]
pub struct Tempo(f64);

impl Tempo {
    fn of(self, pause: Duration) -> Duration {
        pause.mul_f64(self.0)
    }
}

/// Gives a watchlist whenever its file has changed. It never blocks.
pub type ListChanges = Box<dyn Fn() -> Option<Arc<Watchlist>> + Send + Sync>;

pub struct Engine {
    pub reader: Reader,
    pub request: Request,
    pub archive: Option<Arc<dyn Archive>>,
    pub list_changes: Option<ListChanges>,
    pub undo_depth: u32,
    pub on_fork: OnFork,
    /// The flags with which `rewind` finds this pipeline.
    pub rewind_flags: String,
    /// How long to try for the first claim. After that, no outage of the sink ends the run.
    pub startup_timeout: Duration,
    /// Whether to leave a living writer alone, and to wait again when fenced.
    pub standby: bool,
    pub lease: Duration,
    pub tempo: Tempo,
    pub shutdown: Shutdown,
}

/// What a run has committed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Summary {
    pub ledgers: u64,
    pub rows: u64,
    pub tally: Tally,
    /// The first ledger that the run has left unwritten, if it came as far as a claim.
    pub next_ledger: Option<u32>,
}

impl std::ops::AddAssign for Summary {
    fn add_assign(&mut self, later: Self) {
        self.ledgers += later.ledgers;
        self.rows += later.rows;
        self.tally += later.tally;
    }
}

/// What one run carries from session to session, beside its [`Claimant`].
struct Run<'a> {
    phase: Phase,
    retry: Retry<'a>,
    /// Whether a claim was tried since the last wait as a standby.
    has_tried: bool,
    /// Whether the session has come as far as its claim. It waits for the source itself from then on, so a failure of
    /// an object store that ends it is an upload's.
    has_claimed: bool,
}

impl Engine {
    /// A run without a journal, an archive or a standby.
    pub fn new(reader: Reader, request: Request, shutdown: Shutdown) -> Self {
        Self {
            reader,
            request,
            archive: None,
            list_changes: None,
            undo_depth: 0,
            on_fork: OnFork::Stop,
            rewind_flags: String::new(),
            startup_timeout: Duration::from_secs(30),
            standby: false,
            lease: DEFAULT_LEASE,
            tempo: Tempo(1.0),
            shutdown,
        }
    }

    /// Runs to the end of the range, or until a stop is requested. The summary is of what was committed, however it ends.
    pub fn run(&self, sink: &mut dyn Sink) -> (Summary, Result<()>) {
        let mut claimant = Claimant::new(self.request.clone(), self.lease);
        let outcome = self.retry_sessions(sink, &mut claimant);
        (claimant.summary, outcome)
    }

    fn changed_list(&self) -> Option<Arc<Watchlist>> {
        self.list_changes.as_ref().and_then(|changed| changed())
    }

    fn retry_sessions(&self, sink: &mut dyn Sink, claimant: &mut Claimant) -> Result<()> {
        let started = Instant::now();
        let retry = Retry::new(&self.shutdown);
        let mut run = Run { phase: Phase::Starting, retry, has_tried: false, has_claimed: false };
        loop {
            run.has_claimed = false;
            let outcome = self.session(sink, claimant, &mut run);
            writer::WRITER.set(0);
            let Err(error) = outcome else { return Ok(()) };
            match Policy::of(&error, run.phase) {
                Policy::Stop(_) if self.standby && Cause::of(&error) == Some(Cause::Fenced) => {
                    tracing::warn!("{error:#}, and stands by");
                    claimant.counter = None;
                }
                Policy::Stop(_) => return Err(error),
                Policy::Retry(Service::Source) if run.has_claimed || self.request.range.end.is_some() => {
                    return Err(error);
                }
                Policy::Retry(_) if run.phase == Phase::Starting && started.elapsed() >= self.startup_timeout => {
                    return Err(crate::retry::gave_up(error, started));
                }
                Policy::Retry(service) => {
                    if service != Service::Source {
                        METRICS.sink_up.set(0);
                    }
                    self.shutdown.sleep(self.tempo.of(run.retry.report(&error)))?;
                }
            }
        }
    }

    /// From a plan to the end of the run, or to the first error of the sink.
    fn session(&self, sink: &mut dyn Sink, claimant: &mut Claimant, run: &mut Run) -> Result<()> {
        let is_recovery = claimant.counter.is_some();
        let preview = if is_recovery {
            self.shutdown.sleep(self.tempo.of(RIVAL_GRACE))?;
            self.plan(sink, claimant)?
        } else {
            self.prepare(sink, claimant, run)?
        };
        let mut writer = claimant.claim(sink, &preview)?;
        run.phase = Phase::Running;
        run.has_claimed = true;
        if is_recovery {
            tracing::info!("recovered; going on from ledger {}", writer.checkpoint().next_ledger());
        } else {
            self.announce(writer.checkpoint())?;
        }
        self.follow(&mut writer, &mut run.retry).map_err(|error| writer.failed(error))
    }

    /// The plan for a first claim, when it is this instance's turn.
    fn prepare(&self, sink: &mut dyn Sink, claimant: &mut Claimant, run: &mut Run) -> Result<Plan> {
        if self.standby && run.phase == Phase::Starting {
            // Wrong settings must show now, and not when the writer has died.
            self.plan(sink, claimant)?;
            run.phase = Phase::Running;
        }
        loop {
            let sign =
                self.standby.then(|| self.wait_for_turn(sink, std::mem::take(&mut run.has_tried))).transpose()?;
            if let Some(list) = self.changed_list() {
                claimant.request.watchlist = Some(list);
            }
            let plan = self.tried_plan(sink, claimant)?;
            if sign.is_none() || sign == Some(Sign::of(sink.pulse()?.as_ref())) {
                plan.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
                run.has_tried = true;
                return Ok(plan);
            }
        }
    }
}
