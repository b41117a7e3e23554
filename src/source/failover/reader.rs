//! A reading that goes from source to source.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use futures::future::select_all;
use parking_lot::Mutex;
use tokio::time::{Instant, sleep, timeout};

use super::{Failover, GRACE, LAG, LOOK, is_outage, joined};
use crate::error::Cause;
use crate::objects::Tries;
use crate::source::outlet::{HoleGauge, Outlet};
use crate::source::{Delivery, Prefetch, Source};

/// How soon it is noticed that the source in use has found a hole.
const TICK: Duration = super::pause(Duration::from_millis(100));

/// The source to read from next, and why not the one before.
struct Turn {
    rank: usize,
    why: String,
}

struct Reading {
    failover: Failover,
    end: Option<u32>,
    prefetch: Prefetch,
    progress: Mutex<Progress>,
}

#[derive(Clone, Copy)]
struct Progress {
    next: u32,
    /// Since when the source in use has been asked for `next`, while it is.
    asked: Option<Instant>,
    /// Whether it has said that it lacks `next`.
    is_lacking: bool,
    /// The ledgers that fallbacks have served in a row.
    borrowed: u32,
}

pub async fn read(
    failover: Failover,
    first: u32,
    end: Option<u32>,
    prefetch: Prefetch,
    mut outlet: Outlet,
) -> Result<()> {
    let progress = Progress { next: first, asked: None, is_lacking: false, borrowed: 0 }.into();
    let reading = Reading { failover, end, prefetch, progress };
    let failover = &reading.failover;
    let mut rounds = Tries::new(&failover.0.access);
    let mut round_began = Instant::now();
    // Why sources have failed at the next ledger, by rank.
    let mut failures = BTreeMap::new();
    let mut turn = Turn { rank: 0, why: String::new() };
    loop {
        let from = reading.next();
        let outcome = tokio::select! {
            outcome = reading.serve(&turn, &mut outlet) => outcome,
            turn = reading.watch(turn.rank, from, &failures) => Ok(Some(turn)),
        };
        if reading.next() > from {
            failures.clear();
            rounds = Tries::new(&failover.0.access);
        }
        let error = match outcome {
            Ok(None) => return Ok(()),
            Ok(Some(next_turn)) => {
                turn = next_turn;
                continue;
            }
            Err(error) => error,
        };
        failures.insert(turn.rank, error);
        let why = joined(failures.values());
        if let Some(rank) = (0..failover.0.members.len()).find(|rank| !failures.contains_key(rank)) {
            turn = Turn { rank, why };
            continue;
        }
        let error = failover.give_up(std::mem::take(&mut failures).into_values().collect());
        let busy = Vec::from_iter(failover.0.members.iter().map(|member| member.busy_since(round_began)));
        match rounds.pause(&busy).filter(|_| matches!(Cause::of(&error), Some(Cause::Down(_)))) {
            Some(pause) => {
                tracing::warn!("{error:#}; trying again in {:.1} s", pause.as_secs_f64());
                sleep(pause).await;
                round_began = Instant::now();
                turn = Turn { rank: 0, why };
            }
            None => return Err(error),
        }
    }
}

impl Reading {
    fn progress(&self) -> Progress {
        *self.progress.lock()
    }

    fn next(&self) -> u32 {
        self.progress().next
    }

    /// Passes on what one source gives, until the range ends or an earlier source can serve again. It can be dropped at
    /// any wait: a ledger counts as given only once it is.
    async fn serve(&self, turn: &Turn, outlet: &mut Outlet) -> Result<Option<Turn>> {
        let member = &self.failover.0.members[turn.rank];
        let from = self.next();
        let progress = Progress { asked: Some(Instant::now()), is_lacking: false, ..self.progress() };
        *self.progress.lock() = progress;
        member.check()?;
        member.open().await?;
        self.failover.vet(turn.rank, from).await?;
        let mut deliveries = member.read(from, self.end, self.prefetch);
        while let Some(delivery) = deliveries.recv().await {
            let delivery = delivery.inspect_err(|error| member.note(error))?;
            self.take_up(turn);
            let Delivery::Ledger { ledger, at_tip } = delivery else {
                self.progress.lock().is_lacking = true;
                outlet.waiting().await;
                continue;
            };
            let sequence = ledger.sequence;
            self.progress.lock().asked = None;
            self.failover.0.logbook.lock().serve(sequence, turn.rank);
            outlet.deliver(ledger, at_tip).await;
            let next = sequence.saturating_add(1);
            let borrowed = if turn.rank == 0 { 0 } else { self.progress().borrowed.saturating_add(1) };
            *self.progress.lock() = Progress { next, asked: Some(Instant::now()), is_lacking: false, borrowed };
            if self.end.is_some_and(|end| next > end) {
                break;
            }
            // Most holes are short, and a backfill would be far beyond one by the next timed look.
            if borrowed <= 4 || borrowed.is_power_of_two() {
                for rank in (0..turn.rank).filter(|&rank| self.failover.0.members[rank].check().is_ok()) {
                    if timeout(LOOK, self.failover.offers(rank, next)).await == Ok(true) {
                        return Ok(Some(Turn { rank, why: String::new() }));
                    }
                }
            }
        }
        Ok(None)
    }

    /// Shows that the source of `turn` is the one in use, now that it has answered.
    fn take_up(&self, turn: &Turn) {
        let shared = &self.failover.0;
        shared.health.up.set(1);
        let mut logbook = shared.logbook.lock();
        let before = logbook.in_use;
        if before == turn.rank {
            return;
        }
        let names = self.failover.names();
        let ledger = self.next();
        match (logbook.switch(ledger, turn.rank, &names), &names[turn.rank]) {
            (false, _) => {}
            (true, name) if turn.rank < before => tracing::info!("switching back to {name} at ledger {ledger}"),
            (true, name) => tracing::warn!("switching to {name} at ledger {ledger}: {}", turn.why),
        }
    }

    /// Returns when another source than the one at `serving` should take over. `failures` are those of ledger `from`.
    async fn watch(&self, serving: usize, from: u32, failures: &BTreeMap<usize, anyhow::Error>) -> Turn {
        let others = (0..self.failover.0.members.len()).filter(|&rank| rank != serving);
        let watches = others.map(|rank| {
            Box::pin(async move {
                match rank < serving {
                    true => self.await_return(rank, failures.get(&rank).map(|error| (from, error))).await,
                    false => self.await_lead(rank, serving).await,
                }
            })
        });
        tokio::select! {
            (turn, ..) = select_all(watches) => turn,
            turn = self.show_holes(serving) => turn,
        }
    }

    /// Returns when the earlier source at `rank` has the next ledger, or is level at the tip.
    async fn await_return(&self, rank: usize, failure: Option<(u32, &anyhow::Error)>) -> Turn {
        let unfit_for = failure.filter(|(_, error)| !is_outage(error)).map(|(ledger, _)| ledger);
        loop {
            sleep(LOOK).await;
            let Progress { next, is_lacking, .. } = self.progress();
            let is_level = async || is_lacking && unfit_for != Some(next) && self.is_level(rank, next).await;
            if self.failover.offers(rank, next).await || is_level().await {
                return Turn { rank, why: String::new() };
            }
        }
    }

    async fn is_level(&self, rank: usize, next: u32) -> bool {
        let member = &self.failover.0.members[rank];
        self.failover.flaw(next, rank).is_none()
            && member.known_tip() < next
            && member.has(next.saturating_sub(1)).await.unwrap_or(false)
    }

    /// Returns when the later source at `rank` has what the one at `serving` has a hole for, or has lacked too long.
    async fn await_lead(&self, rank: usize, serving: usize) -> Turn {
        let members = &self.failover.0.members;
        let mut looked: Option<Instant> = None;
        // A ledger that the later source had while the other lacked it, and since when.
        let mut lead: Option<(u32, Instant)> = None;
        loop {
            sleep(TICK).await;
            let Progress { next, asked, is_lacking, .. } = self.progress();
            let Some(asked) = asked else { continue };
            let is_hole = members[serving].health.hole.get() == i64::from(next);
            lead = lead.filter(|&(ledger, _)| ledger >= next);
            let is_late = lead.is_some_and(|(ledger, since)| since.elapsed() >= LAG && (is_lacking || ledger == next));
            let is_due = is_hole || is_late || (lead.is_none() && asked.elapsed() >= LOOK);
            if !is_due || looked.is_some_and(|at| at.elapsed() < LOOK) {
                continue;
            }
            let since = Instant::now();
            looked = Some(since);
            if !self.failover.offers(rank, next).await || self.next() != next {
                continue;
            }
            let name = members[serving].name();
            if is_hole {
                return Turn { rank, why: format!("{name} has a hole there") };
            } else if is_late {
                return Turn { rank, why: format!("{name} has been behind it for {} s", LAG.as_secs()) };
            }
            // A source that keeps moving, but far behind, never lacks its own next ledger for long.
            let newest = timeout(GRACE, members[rank].newest(Some(next))).await.ok().and_then(Result::ok).flatten();
            lead = Some((newest.filter(|_| is_lacking).unwrap_or(next).max(next), since));
        }
    }

    /// Reports a hole in the source at `serving`, once the others have had time to fill it. Never returns.
    async fn show_holes(&self, serving: usize) -> Turn {
        let member = &self.failover.0.members[serving];
        loop {
            let ledger = self.next();
            let is_hole = || member.health.hole.get() == i64::from(ledger);
            let was_hole = is_hole();
            sleep(LOOK).await;
            if was_hole && is_hole() {
                let _shown = HoleGauge::at(&self.failover.0.health, ledger);
                let name = member.name();
                tracing::error!(ledger, "{name} has a hole at ledger {ledger}, and no other source has it: waiting");
                while is_hole() {
                    sleep(TICK).await;
                }
            }
        }
    }
}
