//! Waiting until nobody shows life on a pipeline.
//!
//! The lease only decides when to try. Fencing alone keeps the guarantee, so no clock but our own is read, and a wrong
//! guess costs a recovery and nothing else.

use std::time::{Duration, Instant};

use anyhow::Result;
use prometheus_client::metrics::gauge::Gauge;

use super::claimant::Claimant;
use super::setup::Engine;
use super::writer;
use crate::observe::counted;
use crate::observe::metrics::{METRICS, metric};
use crate::sink::Sink;
use crate::state::Checkpoint;
use crate::watch::{self, Watchlist};

metric!(DIFFERS: Gauge = "watchlist_differs", "1 while this standby's watchlist is another than the writer's");

/// Between two looks, at most. The pauses are random, so that instances seldom try together.
const POLL: Duration = Duration::from_millis(500);
/// The time that a rival gets to show its claim, after ours has failed.
const AFTER_A_RACE: Duration = Duration::from_secs(3);
/// The time that two instances get to read the same change of their files.
const SETTLING: Duration = Duration::from_secs(5);

/// A standby's list beside the writer's. After a takeover it would be the one in force.
struct ListCheck {
    digest: String,
    subjects: usize,
    differs_since: Option<Instant>,
    has_warned: bool,
}

impl ListCheck {
    fn of(list: &Watchlist) -> Self {
        Self { digest: watch::digest(list.subjects()), subjects: list.len(), differs_since: None, has_warned: false }
    }

    fn compare(&mut self, held: &Checkpoint, settling: Duration) {
        let theirs = held.watchlist.as_ref();
        // A writer of an earlier release gives no digest.
        let is_same = theirs.is_some_and(|mark| {
            mark.subjects == self.subjects && (mark.list_digest.is_empty() || mark.list_digest == self.digest)
        });
        self.differs_since = (!is_same).then(|| self.differs_since.unwrap_or_else(Instant::now));
        let differs = self.differs_since.is_some_and(|since| since.elapsed() >= settling);
        DIFFERS.set(differs.into());
        if !std::mem::replace(&mut self.has_warned, differs) && differs {
            tracing::warn!(
                "this standby's watchlist differs from the writer's, and would take its place after a takeover: it has {}, \
                 and the writer's has {}",
                counted(self.subjects, "subject"),
                theirs.map_or(0, |mark| mark.subjects)
            );
        }
    }
}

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
    pub(super) fn wait_for_turn(
        &self,
        sink: &mut dyn Sink,
        claimant: &mut Claimant,
        mut has_tried: bool,
    ) -> Result<Sign> {
        let mut seen: Option<(Sign, Instant)> = None;
        let mut has_told = false;
        let mut check = claimant.request.watchlist.as_deref().map(ListCheck::of);
        loop {
            let pulse = sink.pulse()?;
            if let Some(list) = self.changed_list() {
                check = Some(ListCheck::of(claimant.request.watchlist.insert(list)));
            }
            if let Some((check, held)) = check.as_mut().zip(pulse.as_ref()) {
                check.compare(held, self.tempo.of(SETTLING));
            }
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
                DIFFERS.set(0);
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
