//! The one back-off between tries at a server.

use std::time::{Duration, Instant};

use anyhow::Result;
use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};

use crate::error::{Phase, Policy, Service};
use crate::observe::metrics::{ErrorKind, METRICS};
use crate::shutdown::Shutdown;

/// Pauses that double without end. The jitter, which can double each, keeps instances from trying in step.
pub fn backoff(first: Duration, longest: Duration) -> ExponentialBuilder {
    ExponentialBuilder::new().with_min_delay(first).with_max_delay(longest).with_jitter().without_max_times()
}

/// The pauses of one outage.
pub struct Retry<'a> {
    shutdown: &'a Shutdown,
    pauses: ExponentialBackoff,
}

impl<'a> Retry<'a> {
    pub fn new(shutdown: &'a Shutdown) -> Self {
        Self { shutdown, pauses: backoff(Duration::from_millis(150), Duration::from_secs(4)).build() }
    }

    pub fn reset(&mut self) {
        *self = Self::new(self.shutdown);
    }

    /// Reports `error`, and returns how long to wait: each time for longer.
    pub fn report(&mut self, error: &anyhow::Error) -> Duration {
        // A source's failures are counted request by request.
        if let Policy::Retry(service @ (Service::Kafka | Service::Registry)) = Policy::of(error, Phase::Running) {
            METRICS.count_error(ErrorKind::Down(service));
        }
        let pause = self.pauses.next().unwrap_or_default();
        tracing::warn!("{error:#}; trying again in {:.1} s", pause.as_secs_f64());
        pause
    }

    pub fn pause(&mut self, error: &anyhow::Error) -> Result<()> {
        self.shutdown.sleep(self.report(error))
    }

    /// Repeats `attempt` while a server is down, for up to `limit`.
    pub fn at_start<T>(&mut self, limit: Duration, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
        let started = Instant::now();
        loop {
            let error = match attempt() {
                Err(error) if matches!(Policy::of(&error, Phase::Starting), Policy::Retry(_)) => error,
                outcome => return outcome,
            };
            if started.elapsed() >= limit {
                return Err(gave_up(error, started));
            }
            self.pause(&error)?;
        }
    }
}

/// The error of a start that has waited for a server since `started`.
pub fn gave_up(error: anyhow::Error, started: Instant) -> anyhow::Error {
    error.context(format!("gave up after {} s (--startup-timeout)", started.elapsed().as_secs()))
}
