//! Waiting until nobody shows life on a pipeline.
//!
//! The lease only decides when to try. Fencing alone keeps the guarantee, so no clock but our own is read, and a wrong
//! guess costs a recovery and nothing else.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::{Engine, writer};
use crate::observe::metrics::METRICS;
use crate::sink::Sink;
use crate::state::Checkpoint;

/// Between two looks, at most. The pauses are random, so that instances seldom try together.
const POLL: Duration = Duration::from_millis(500);
/// The time that a rival gets to show its claim, after ours has failed.
const AFTER_A_RACE: Duration = Duration::from_secs(3);

/// What changes with every sign of life.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Sign(Option<(String, u64)>);

impl Sign {
    pub fn of(pulse: Option<&Checkpoint>) -> Self {
        Self(pulse.map(|checkpoint| (checkpoint.instance.clone(), checkpoint.counter)))
    }
}

impl Engine {
    /// Returns the last sign of life, once it is a lease old or gives the lease up. `has_tried` says that a claim of
    /// ours has just failed, which is how a race for a free pipeline ends.
    pub(super) fn wait_for_turn(&self, sink: &mut dyn Sink, mut has_tried: bool) -> Result<Sign> {
        let mut seen: Option<(Sign, Instant)> = None;
        let mut has_told = false;
        loop {
            let pulse = sink.pulse()?;
            METRICS.sink_up.set(1);
            pulse.iter().for_each(writer::show);
            let sign = Sign::of(pulse.as_ref());
            let since = seen.filter(|(earlier, _)| *earlier == sign).map_or_else(Instant::now, |(_, since)| since);
            let patience = match &pulse {
                Some(held) if !held.is_given_up() => {
                    has_tried = false;
                    self.lease.max(Duration::from_millis(held.writer.map_or(0, |life| life.lease_ms)))
                }
                _ if has_tried => self.tempo.of(AFTER_A_RACE).min(self.lease),
                _ => Duration::ZERO,
            };
            if since.elapsed() >= patience {
                if pulse.is_some_and(|held| !held.is_given_up()) {
                    tracing::warn!(
                        "nobody has shown life on the pipeline for {:.0} s; taking it over",
                        patience.as_secs_f64()
                    );
                }
                return Ok(sign);
            }
            if !std::mem::replace(&mut has_told, true) {
                tracing::info!("standing by: another instance holds pipeline {}", self.request.name);
            }
            seen = Some((sign, since));
            self.shutdown.sleep(self.tempo.of(POLL).mul_f64(0.2 + 0.8 * fastrand::f64()))?;
        }
    }
}
