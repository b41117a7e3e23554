//! What the runners of all jobs have in common.

use std::sync::mpsc::{Receiver, sync_channel};
use std::time::{Duration, Instant};

use anyhow::Result;
use prometheus_client::metrics::counter::Counter;

use crate::engine::pool::{Polled, Pool, TICK};
use crate::engine::setup::Engine;
use crate::engine::writer::SinkWriter;
use crate::error::Fault;
use crate::observe::metrics::metric;
use crate::shutdown::Shutdown;
use crate::sink::Encoded;

metric!(ERRORS: Counter = "job_errors", "Times that a snapshot, a sweep or a replay could not go on, and had to wait");

/// The pause after a job's first failure. It doubles with each further one, up to the longest.
const FIRST_PAUSE: Duration = Duration::from_secs(5);
const LONGEST_PAUSE: Duration = Duration::from_secs(300);

pub(super) trait Runner {
    /// Does a little of the oldest job of its kind, without waiting. An error ends the session.
    fn step(&mut self, writer: &mut SinkWriter, moment: Moment) -> Result<Step>;

    /// Takes note of a ledger that was written.
    fn note(&mut self, _ledger: &Encoded) {}
}

/// How far the stream has come.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    /// It has reached the tip or its end.
    pub is_caught_up: bool,
    /// No further ledger will come, so there is nothing to wait for.
    pub is_over: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::engine) enum Step {
    /// Nothing is owed that this run can do.
    Idle,
    Waiting,
    /// Records may be ready any moment.
    Reading,
    Worked,
}

impl Step {
    /// How long the next step can be put off.
    pub fn patience(self) -> Duration {
        match self {
            Self::Idle | Self::Waiting => TICK,
            Self::Reading => Duration::from_millis(2),
            Self::Worked => Duration::ZERO,
        }
    }
}

/// When a runner may next try.
pub(super) struct Rest<'e> {
    engine: &'e Engine,
    until: Instant,
    next_pause: Duration,
}

impl<'e> Rest<'e> {
    pub fn new(engine: &'e Engine) -> Self {
        // A series that starts at 0 lets an alert see its first increase.
        ERRORS.inc_by(0);
        Self { engine, until: Instant::now(), next_pause: FIRST_PAUSE }
    }

    pub fn is_on(&self, moment: Moment) -> bool {
        !moment.is_over && Instant::now() < self.until
    }

    pub fn begin(&mut self, pause: Duration) {
        *self = Self { until: Instant::now() + self.engine.tempo.of(pause), ..Self::new(self.engine) };
    }

    /// A job never stops a stream: it says why it cannot go on, and tries again later. Only a run with an end fails.
    pub fn after(&mut self, error: anyhow::Error, moment: Moment) -> Result<Step> {
        if self.engine.request.range.end.is_some() || moment.is_over {
            return Err(error);
        }
        let pause = self.next_pause;
        ERRORS.inc();
        tracing::warn!("{error:#}; trying again in {} s", pause.as_secs());
        self.begin(pause);
        self.next_pause = LONGEST_PAUSE.min(pause * 2);
        Ok(Step::Waiting)
    }
}

/// A thread that sends items, a few ahead of their use, and then ends with an outcome.
pub(super) struct Feed<T, E> {
    /// Declared before the thread, which stops when this is dropped.
    items: Receiver<T>,
    thread: Pool<E>,
    outcome: Option<Result<E>>,
}

pub(super) enum Fed<T, E> {
    Item(T),
    Pending,
    End(Result<E>),
}

impl<T: Send + 'static, E: Send + 'static> Feed<T, E> {
    pub fn start(work: impl FnOnce(&dyn Fn(T) -> Result<()>, &Shutdown) -> Result<E> + Send + 'static) -> Result<Self> {
        let (sender, items) = sync_channel(4);
        let thread = Pool::once(move |stop| work(&|item| Ok(sender.send(item).map_err(|_| Fault::stopped())?), stop))?;
        Ok(Self { items, thread, outcome: None })
    }

    pub fn poll(&mut self) -> Fed<T, E> {
        // The outcome is looked for first, so that no item can come after it.
        if let Polled::Ready(outcome) = self.thread.poll(Duration::ZERO) {
            self.outcome = Some(outcome);
        }
        self.items.try_recv().map_or_else(|_| self.outcome.take().map_or(Fed::Pending, Fed::End), Fed::Item)
    }
}
