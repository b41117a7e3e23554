//! Fetches pages side by side and in order, and waits at the tip.

use std::collections::VecDeque;
use std::time::Duration;

use anyhow::Result;
use tokio::time::Instant;
use tokio_util::task::AbortOnDropHandle;

use super::bounds::Kept;
use super::{Absence, Found, OPINIONS_AGAINST_THE_TIP, Rpc};
use crate::error::Cause;
use crate::observe::metrics::{ErrorKind, METRICS};
use crate::source::outlet::{BUFFER_BYTES, HoleGauge, Outlet, spawn_owned};
use crate::source::{Prefetch, Source, Undecoded};

/// The most pages on their way, besides the next one.
const PAGES_AHEAD: usize = 3;
const POLL: Duration = Duration::from_millis(500);

/// A request for the ledgers from `start` on, made before their turn.
struct Ahead {
    start: u32,
    count: u32,
    answer: AbortOnDropHandle<Result<Option<Found>>>,
}

pub async fn read(rpc: Rpc, first: u32, end: Option<u32>, prefetch: Prefetch, mut outlet: Outlet) -> Result<()> {
    let last = end.unwrap_or(u32::MAX - 1);
    let mut next = first;
    let mut ahead = VecDeque::<Ahead>::new();
    while next <= last {
        let due = ahead.pop_front_if(|page| page.start == next);
        // What an early request leaves out of its range is asked for in its turn.
        let room = ahead.front().map_or(last.saturating_add(1), |page| page.start) - next;
        let count = due.as_ref().map_or_else(|| room.min(rpc.0.page.lock().get()), |page| page.count);
        // The first page shows how large ledgers are, and whether the server has any to give.
        if next > first {
            let from = ahead.back().map_or(next.saturating_add(count), |page| page.start.saturating_add(page.count));
            request_ahead(&rpc, &mut ahead, from, last, prefetch);
        }
        let early = match due {
            Some(page) => page.answer.await??.and_then(Result::ok),
            None => None,
        };
        let ledgers = match (early, end) {
            (Some(ledgers), _) => ledgers,
            (None, Some(_)) => match rpc.insist(next, count, OPINIONS_AGAINST_THE_TIP).await? {
                Ok(ledgers) => ledgers,
                Err(absence) => return Err(rpc.explain(next, absence).await),
            },
            (None, None) => wait_for(&rpc, next, count, prefetch.idle_timeout, &mut outlet).await?,
        };
        for ledger in ledgers {
            next = ledger.sequence.saturating_add(1);
            outlet.deliver(ledger, end.is_none() && next > rpc.known_tip()).await;
        }
    }
    Ok(())
}

fn request_ahead(rpc: &Rpc, ahead: &mut VecDeque<Ahead>, mut start: u32, last: u32, prefetch: Prefetch) {
    let most = if rpc.0.client.retries.throttle.is_throttled() {
        0
    } else {
        PAGES_AHEAD.min(prefetch.downloads.saturating_sub(1))
    };
    let last = last.min(rpc.known_tip());
    while ahead.len() < most && start <= last {
        let count = rpc.0.page.lock().get().min(last - start + 1);
        let rpc = rpc.clone();
        let answer = spawn_owned(async move { rpc.ask_within(start, count, BUFFER_BYTES).await });
        ahead.push_back(Ahead { start, count, answer });
        start += count;
    }
}

/// Polls for the ledgers from `start` on.
async fn wait_for(rpc: &Rpc, start: u32, count: u32, idle: Duration, outlet: &mut Outlet) -> Result<Vec<Undecoded>> {
    let since = Instant::now();
    if start > rpc.known_tip() && rpc.known_tip() > 0 {
        outlet.waiting().await;
        tokio::time::sleep(POLL).await;
    }
    let mut next_warning = since + idle;
    let mut hole = None;
    let mut is_first_try = true;
    loop {
        let asked = Instant::now();
        let is_beyond_tip = start > rpc.known_tip() && rpc.known_tip() > 0;
        let found = if hole.is_some() {
            rpc.ask(start, 1).await?
        } else if (is_beyond_tip || !is_first_try) && !rpc.may_have(start).await? {
            Err(Absence::After(None))
        } else {
            rpc.insist(start, count, 1).await?
        };
        match found {
            Ok(ledgers) => return Ok(ledgers),
            Err(Absence::After(_)) => {}
            Err(Absence::Hole) if hole.is_some() => {}
            Err(absence) => {
                let error = rpc.explain(start, absence).await;
                if Cause::of(&error) != Some(Cause::NotYet) {
                    return Err(error);
                }
                METRICS.count_error(ErrorKind::Hole);
                let health = &rpc.0.client.retries.health;
                hole = Some(HoleGauge::at(health, start));
                if health.is_alone {
                    tracing::error!(ledger = start, "{error:#}. Nothing is skipped: waiting for it");
                }
            }
        }
        if std::mem::take(&mut is_first_try) {
            // The kept ledgers would hide a reset of the network from whoever compares the chains.
            *rpc.0.oldest.lock() = Kept::default();
            outlet.waiting().await;
        }
        if asked >= next_warning {
            next_warning = asked + idle;
            let waited = since.elapsed().as_secs();
            tracing::warn!(ledger = start, "no new ledger for {waited} s; still waiting for {}", rpc.name());
        }
        tokio::time::sleep_until(asked + POLL).await;
    }
}
