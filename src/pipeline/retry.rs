//! Back-off between tries at a server that is unavailable.

use std::time::{Duration, Instant};

use anyhow::Result;

use crate::error::{Fault, Service};
use crate::observe::metrics::{ErrorKind, METRICS};
use crate::shutdown::Shutdown;

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(8);

pub fn is_sink_outage(error: &anyhow::Error) -> bool {
    matches!(Fault::of(error), Some(Fault::Unavailable(Service::Kafka | Service::Registry, _)))
}

pub struct Retry<'a> {
    shutdown: &'a Shutdown,
    pause: Duration,
}

impl<'a> Retry<'a> {
    pub fn new(shutdown: &'a Shutdown) -> Self {
        Self { shutdown, pause: FIRST_PAUSE }
    }

    pub fn reset(&mut self) {
        self.pause = FIRST_PAUSE;
    }

    /// Reports `error` and waits, each time for longer. The jitter keeps two instances from fencing each other in step.
    pub fn pause(&mut self, error: &anyhow::Error) -> Result<()> {
        // The lake's failures are counted request by request.
        if let Some(&Fault::Unavailable(service @ (Service::Kafka | Service::Registry), _)) = Fault::of(error) {
            METRICS.count_error(ErrorKind::Unavailable(service));
        }
        let pause = self.pause.mul_f64(0.5 + fastrand::f64());
        self.pause = (self.pause * 2).min(LONGEST_PAUSE);
        tracing::warn!("{error:#}; trying again in {:.1} s", pause.as_secs_f64());
        self.shutdown.sleep(pause)
    }

    /// Repeats `attempt` while the broker or the registry is unavailable, for up to `limit`.
    pub fn within<T>(&mut self, limit: Duration, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
        let started = Instant::now();
        loop {
            match attempt() {
                Err(error) if is_sink_outage(&error) && started.elapsed() < limit => self.pause(&error)?,
                Err(error) if is_sink_outage(&error) => {
                    return Err(
                        error.context(format!("gave up after {} s (--startup-timeout)", started.elapsed().as_secs()))
                    );
                }
                outcome => return outcome,
            }
        }
    }
}
