//! The retries of one request, and what they show of a source's health.

use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use backon::{ConstantBuilder, Retryable};
use prometheus_client::metrics::gauge::Gauge;

use super::Access;
use crate::error::{Cause, Service, fault};
use crate::observe::metrics::{ErrorKind, METRICS};
use crate::observe::secrets;

/// Where a source shows how it is.
#[derive(Clone, Debug)]
pub struct Health {
    /// 1 while it answers.
    pub up: Gauge,
    /// The missing ledger that holds a reading up, or 0.
    pub hole: Gauge,
    /// Whether its troubles are the process's, and so belong in the log and fail `/readyz`.
    pub is_alone: bool,
    /// Whether whoever opens it tries again for a time of their own. Its retries then begin once it has answered.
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

/// `--retry-limit` and `--retry-wait` at work for one server.
pub struct Retries {
    limit: u32,
    pauses: ConstantBuilder,
    has_answered: AtomicBool,
    pub health: Health,
}

impl Retries {
    pub fn new(access: &Access, health: Health) -> Self {
        Self { limit: access.retry_limit, pauses: access.pauses(), has_answered: AtomicBool::new(false), health }
    }

    /// Repeats a request for `name` while it fails. Its error stays `Denied` if it says so, and is `Down` otherwise.
    pub async fn run<T, F>(&self, name: impl Fn() -> String, request: impl Fn() -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        let is_denied = |error: &anyhow::Error| matches!(Cause::of(error), Some(Cause::Denied(_)));
        let counted = || async {
            request().await.inspect_err(|_| {
                METRICS.count_request("failed");
                METRICS.count_error(ErrorKind::Down(Service::Source));
            })
        };
        let may_retry = || self.has_answered.load(Ordering::Relaxed) || !self.health.is_awaited;
        let outcome = counted
            .retry(self.pauses)
            // Credentials that have worked are being rotated. Those that never have are wrong.
            .when(|error| if is_denied(error) { self.has_answered.load(Ordering::Relaxed) } else { may_retry() })
            .notify(|error, pause| {
                let line =
                    format!("{}: {}; trying again in {}", name(), explain(error), humantime::format_duration(pause));
                if self.health.is_alone { tracing::warn!("{line}") } else { tracing::debug!("{line}") }
            })
            .await;
        self.health.up.set(outcome.is_ok().into());
        self.has_answered.fetch_or(outcome.is_ok(), Ordering::Relaxed);
        let tries = u64::from(self.limit) + 1;
        match outcome {
            Ok(answer) => Ok(answer),
            Err(error) if is_denied(&error) => {
                fault!(Denied(Source), "access to {} is denied: {}", name(), explain(&error); "check the credentials")
            }
            Err(error) if self.health.is_alone && may_retry() => {
                fault!(Down(Source), "no luck with {} in {tries} tries (--retry-limit): {}", name(), explain(&error))
            }
            Err(error) => fault!(Down(Source), "no luck with {}: {}", name(), explain(&error)),
        }
    }
}

/// One line that has both what the client was doing and the root cause, which its own text often leaves out.
pub fn explain(error: &anyhow::Error) -> String {
    let outer = error.to_string();
    let root = error.root_cause().to_string();
    // A secret that is cut would no longer be known for one.
    let line = secrets::scrub(&outer).split_whitespace().collect::<Vec<_>>().join(" ");
    let line: String = line.trim_end_matches(':').chars().take(600).collect();
    if outer.contains(&root) { line } else { format!("{line}: {root}") }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::time::Duration;

    use super::*;
    use crate::shutdown::RUNTIME;

    #[test]
    fn an_awaited_source_is_retried_only_once_it_has_answered() {
        let access = Access { retry_limit: 3, retry_wait: Duration::ZERO, ..Access::default() };
        let retries = Retries::new(&access, Health { is_awaited: true, ..Health::among_others() });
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
}
