//! A run: session after session, until one ends it.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::claimant::{Claimant, Summary};
use super::plan::Plan;
use super::setup::Engine;
use super::standby::Sign;
use super::writer;
use crate::error::{Cause, Phase, Policy, Service};
use crate::observe::metrics::METRICS;
use crate::retry::Retry;
use crate::sink::Sink;

/// The time that a rival which has just fenced us gets to commit its claim, before we fence it back.
const RIVAL_GRACE: Duration = Duration::from_secs(1);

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
    /// Runs to the end of the range, or until a stop is requested. The summary is of what was committed, however it ends.
    pub fn run(&self, sink: &mut dyn Sink) -> (Summary, Result<()>) {
        let mut claimant = Claimant::new(self.request.clone(), self.lease);
        let outcome = self.retry_sessions(sink, &mut claimant);
        (claimant.summary, outcome)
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
            let sign = self
                .standby
                .then(|| self.wait_for_turn(sink, claimant, std::mem::take(&mut run.has_tried)))
                .transpose()?;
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
