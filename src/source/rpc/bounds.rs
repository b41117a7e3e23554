//! Where a server begins and ends, and why it lacks a ledger.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::reply::{Bounds, Refusal};
use super::{Absence, OPINIONS, Rpc};
use crate::error::{Cause, Fault, Service, fault};
use crate::source::lookup::edge;
use crate::source::{FIRST_LEDGER, Source, Undecoded};

const KEPT_FOR: Duration = Duration::from_secs(120);

/// A copy of the server's oldest ledgers. It drops one every few seconds, so they could be gone before a start reads them.
#[derive(Default)]
pub struct Kept(Option<(Vec<Undecoded>, Instant)>);

impl Kept {
    pub fn get(&mut self, start: u32, count: u32) -> Option<Vec<Undecoded>> {
        self.0.take_if(|(_, since)| since.elapsed() > KEPT_FOR);
        let ledgers = &self.0.as_ref()?.0;
        let from = ledgers.iter().position(|ledger| ledger.sequence == start)?;
        Some(ledgers[from..].iter().take(count as usize).cloned().collect())
    }
}

impl Rpc {
    /// What one node says of itself; `None` if it is empty.
    pub(super) async fn bounds(&self) -> Result<Option<Bounds>> {
        let bounds = match self.0.client.ask::<Bounds>("getHealth").await? {
            Ok(bounds) => bounds,
            Err(Refusal::Empty) => return Ok(None),
            // A stale node names its bounds only when it refuses a start.
            Err(_) => match self.0.client.refuse_start().await? {
                Some(Refusal::Outside(bounds)) => bounds,
                Some(Refusal::Empty) => return Ok(None),
                _ => bail!("{} does not say which ledgers it has: give --start-ledger a number", self.name()),
            },
        };
        self.0.tip.saw(bounds.latest);
        Ok(Some(bounds))
    }

    /// What the nodes have now. After a reset of the network, that is less than the known tip.
    pub(super) async fn find_newest(&self) -> Result<Option<u32>> {
        let known = self.0.tip.get();
        let mut newest = None;
        for _ in 0..OPINIONS {
            newest = newest.max(self.bounds().await?.map(|bounds| bounds.latest));
            if known.is_some() && newest >= known {
                break;
            }
        }
        Ok(newest)
    }

    /// Whether a node may have `ledger` by now. `getHealth` costs the server a thirtieth of a refused `getLedgers`.
    pub(super) async fn may_have(&self, ledger: u32) -> Result<bool> {
        Ok(match self.0.client.ask::<Bounds>("getHealth").await? {
            Ok(bounds) => {
                self.0.tip.saw(bounds.latest);
                ledger <= bounds.latest
            }
            // A stale node does not say, and serves all the same.
            Err(refusal) => refusal != Refusal::Empty,
        })
    }

    pub(super) async fn find_oldest(&self) -> Result<Option<u32>> {
        for _ in 0..OPINIONS {
            let Some(bounds) = self.bounds().await? else { return Ok(None) };
            let oldest = self.search_below(bounds).await?;
            if let Ok(ledgers) = self.ask(oldest, u32::MAX).await? {
                *self.0.oldest.lock() = Kept(Some((ledgers, Instant::now())));
                return Ok(Some(oldest));
            }
        }
        fault!(Down(Source), "{} does not serve the ledger that it calls its oldest", self.name())
    }

    /// A server with a lake behind it serves more than it says, so only asking shows its oldest ledger.
    async fn search_below(&self, bounds: Bounds) -> Result<u32> {
        let serves = |ledger| async move { self.ask(ledger, 1).await.map(|found| found.is_ok()) };
        if bounds.oldest <= FIRST_LEDGER {
            if serves(FIRST_LEDGER).await? {
                return Ok(FIRST_LEDGER);
            }
        } else if !serves(bounds.oldest - 1).await? {
            return Ok(bounds.oldest);
        } else if serves(FIRST_LEDGER).await? {
            return Ok(FIRST_LEDGER);
        }
        let present = if bounds.oldest <= FIRST_LEDGER { bounds.latest } else { bounds.oldest - 1 };
        edge(present, FIRST_LEDGER, serves).await
    }

    /// The error for a ledger that is absent: `Gone`, `NotYet`, or `Down` if only the nodes that have it do not answer.
    pub(super) async fn explain(&self, ledger: u32, absence: Absence) -> anyhow::Error {
        let gone = |oldest| {
            let hint = "start there (--start-ledger earliest), or add a --fallback that reaches further back";
            Fault::new(Cause::Gone, format!("the server's oldest ledger is {oldest}")).with_hint(hint)
        };
        let tip = self.known_tip();
        let fault = match absence {
            Absence::Before(oldest) => gone(oldest),
            Absence::After(_) if tip == 0 => Fault::new(Cause::NotYet, "the server has no ledger yet"),
            Absence::After(_) if ledger <= tip => Fault::new(
                Cause::Down(Service::Source),
                format!("the server has been at ledger {tip}, but the nodes that answer now are behind"),
            ),
            Absence::After(_) => Fault::new(
                Cause::NotYet,
                format!("the server ends at ledger {tip}; lower --end-ledger, or leave it out to wait"),
            ),
            Absence::Hole => match self.oldest_above(ledger).await {
                Ok(Some(oldest)) => gone(oldest),
                Ok(None) => Fault::new(Cause::NotYet, "the lake behind the server has a hole there"),
                Err(error) => return error,
            },
        };
        anyhow::Error::new(fault).context(format!("ledger {ledger} is missing from {}", self.name()))
    }

    async fn oldest_above(&self, ledger: u32) -> Result<Option<u32>> {
        if ledger > FIRST_LEDGER && self.ask(ledger - 1, 1).await?.is_ok() {
            return Ok(None);
        }
        Ok(self.find_oldest().await?.filter(|&oldest| oldest > ledger))
    }
}
