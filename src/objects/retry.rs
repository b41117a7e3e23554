//! The retries of one request, and what they show of a source's health.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::Result;
use prometheus_client::metrics::gauge::Gauge;
use tokio::time::Instant;

use super::Access;
use super::http::{Busy, Throttle};
use crate::error::{Cause, Fault, Service};
use crate::observe::metrics::{ErrorKind, METRICS};
use crate::observe::secrets;

/// So many refusals of a busy server count as one failed try.
const REFUSALS_PER_TRY: u32 = 6;
/// Another source is better than a long wait, so one among others is tried again after no more than this.
const QUICK_RETRY: Duration = Duration::from_millis(250);

/// Where a source shows how it is.
#[derive(Clone, Debug)]
pub struct Health {
    /// 1 while it answers.
    pub up: Gauge,
    /// The missing ledger that holds a reading up, or 0.
    pub hole: Gauge,
    /// Whether its troubles are the process's, and so belong in the log and fail `/readyz`.
    pub is_alone: bool,
    /// Whether its caller retries the opening itself. Requests are then retried only once the source has answered.
    pub is_awaited: bool,
}

impl Default for Health {
    fn default() -> Self {
        Self { up: METRICS.lake_up.clone(), hole: METRICS.hole_ledger.clone(), is_alone: true, is_awaited: false }
    }
}

impl Health {
    /// For one source of several, whose troubles matter only if the others have some too.
    pub fn among_others() -> Self {
        let health = Self { up: Gauge::default(), hole: Gauge::default(), is_alone: false, is_awaited: false };
        health.up.set(1);
        health
    }
}

/// `--retry-limit` and `--retry-wait` at work for one thing that is wanted, from one server or from any of several.
pub struct Tries {
    limit: u32,
    wait: Duration,
    failed: u32,
    refused: u32,
}

impl Tries {
    pub fn new(access: &Access) -> Self {
        Self { limit: access.retry_limit, wait: access.retry_wait, failed: 0, refused: 0 }
    }

    /// The pause after a try that failed, unless it was the last. `servers` says of each whether it was busy.
    pub fn pause(&mut self, servers: &[Option<Busy>]) -> Option<Duration> {
        let Some(refusals) = servers.iter().flatten().map(|busy| busy.refusals).min() else {
            self.failed += 1;
            return (self.failed <= self.limit).then_some(self.wait);
        };
        // Requests that wait in line share the server's count, so that they give up together.
        self.refused += 1;
        let has_more = self.refused.max(refusals) / REFUSALS_PER_TRY <= self.limit;
        servers.iter().map(|busy| busy.map_or(self.wait, |busy| busy.wait)).min().filter(|_| has_more)
    }

    /// How many there are in all.
    pub fn count(&self) -> u64 {
        u64::from(self.limit) + 1
    }
}

/// The retries of the requests to one server.
pub struct Retries {
    access: Access,
    has_answered: AtomicBool,
    pub throttle: Arc<Throttle>,
    pub health: Health,
}

impl Retries {
    pub fn new(access: &Access, health: Health, throttle: Arc<Throttle>) -> Self {
        let retry_wait = if health.is_alone { access.retry_wait } else { access.retry_wait.min(QUICK_RETRY) };
        Self { access: Access { retry_wait, ..access.clone() }, has_answered: AtomicBool::new(false), throttle, health }
    }

    /// Repeats a request for `name` while it fails. Its error stays `Denied` if it says so, and is `Down` otherwise.
    pub async fn run<T, F>(&self, name: impl Fn() -> String, request: impl Fn() -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        let mut tries = Tries::new(&self.access);
        let failure = loop {
            let began = Instant::now();
            let error = match request().await {
                Ok(answer) => {
                    self.health.up.set((!self.throttle.is_stalled()).into());
                    self.has_answered.store(true, Ordering::Relaxed);
                    return Ok(answer);
                }
                Err(error) => error,
            };
            METRICS.count_request("failed");
            METRICS.count_error(ErrorKind::Down(Service::Source));
            let has_answered = self.has_answered.load(Ordering::Relaxed);
            let is_denied = matches!(Cause::of(&error), Some(Cause::Denied(_)));
            // One source of several is not waited for.
            let busy = self.throttle.busy_since(began).filter(|_| self.health.is_alone && !is_denied);
            let is_awaited = self.health.is_awaited && !busy.is_some_and(|busy| busy.is_limit);
            // Credentials that have worked are being rotated. Those that never have are wrong.
            let may_retry = has_answered || !(is_denied || is_awaited);
            let Some(pause) = tries.pause(&[busy]).filter(|_| may_retry) else {
                let (name, why) = (name(), explain(&error));
                break if is_denied {
                    let denied =
                        Fault::new(Cause::Denied(Service::Source), format!("access to {name} is denied: {why}"));
                    denied.with_hint("check the credentials")
                } else {
                    let counted = self.health.is_alone && may_retry;
                    let within =
                        if counted { format!(" in {} tries (--retry-limit)", tries.count()) } else { String::new() };
                    Fault::new(Cause::Down(Service::Source), format!("no luck with {name}{within}: {why}"))
                };
            };
            if busy.is_some_and(|busy| busy.is_long) {
                self.health.up.set(0);
            }
            let line =
                format!("{}: {}; trying again in {}", name(), explain(&error), humantime::format_duration(pause));
            // The throttle logs the wait for a busy server, once for all requests.
            if self.health.is_alone && busy.is_none() {
                tracing::warn!("{line}")
            } else {
                tracing::debug!("{line}")
            }
            tokio::time::sleep(pause).await;
        };
        self.health.up.set(0);
        Err(failure.into())
    }
}

/// One line that has both what the client was doing and the root cause, which its own text often leaves out.
pub fn explain(error: &anyhow::Error) -> String {
    let outer = error.to_string();
    let root = error.root_cause().to_string();
    // Secrets are masked before the cut, since a part of one would not be recognised.
    let line = secrets::scrub(&outer).split_whitespace().collect::<Vec<_>>().join(" ");
    let line: String = line.trim_end_matches(':').chars().take(600).collect();
    if outer.contains(&root) { line } else { format!("{line}: {root}") }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;
    use crate::shutdown::RUNTIME;

    #[test]
    fn an_awaited_source_is_retried_only_once_it_has_answered() {
        let access = Access { retry_limit: 3, retry_wait: Duration::ZERO, ..Access::default() };
        let throttle = crate::objects::Location::Folder("awaited".into()).throttle(&access);
        let retries = Retries::new(&access, Health { is_awaited: true, ..Health::among_others() }, throttle);
        let tries_if = |is_up: bool| {
            let tries = Cell::new(0);
            let request = || async {
                tries.set(tries.get() + 1);
                if is_up { Ok(()) } else { Err(anyhow::anyhow!("it is down")) }
            };
            assert_eq!(RUNTIME.block_on(retries.run(String::new, request)).is_ok(), is_up);
            tries.get()
        };

        assert_eq!([false, true, false].map(tries_if), [1, 1, 4]);
    }

    #[test]
    fn six_refusals_are_one_try_and_the_server_that_is_free_soonest_sets_the_pause() {
        let busy =
            |seconds| Some(Busy { wait: Duration::from_secs(seconds), refusals: 1, is_long: true, is_limit: true });
        let pauses = |servers: &[Option<Busy>]| {
            let mut tries = Tries::new(&Access::default());
            Vec::from_iter(std::iter::from_fn(|| tries.pause(servers)).map(|pause| pause.as_secs()))
        };

        assert_eq!(pauses(&[None]), [5; 3]);
        assert_eq!(pauses(&[busy(60), busy(30)]), [30; 23]);
        assert_eq!(pauses(&[busy(60), None]), [5; 23]);
    }
}
