//! Whether a source's copy of a ledger may be used, and what follows when one was bad.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use tokio::time::timeout;

use super::{ANSWER, Exhausted, Failover, GRACE, LOOK, Member};
use crate::error::{Cause, Fault};
use crate::source::outlet::HoleGauge;
use crate::source::{Source, inspect};

/// How far after a hole the first source is searched for a ledger to compare a fallback's chain with.
const BEYOND_A_HOLE: [u32; 8] = [1, 2, 4, 8, 16, 64, 512, 4096];

impl Failover {
    /// What is known to be wrong with the copy of `ledger` at `rank`.
    pub(super) fn flaw(&self, ledger: u32, rank: usize) -> Option<String> {
        self.0.logbook.lock().flaw(ledger, rank)
    }

    /// Whether the source at `rank` has a copy of `ledger` against which nothing is known.
    pub(super) async fn offers(&self, rank: usize, ledger: u32) -> bool {
        let offers = async {
            self.flaw(ledger, rank).is_none()
                && self.0.members[rank].probe(ledger).await.unwrap_or(false)
                && self.vet(rank, ledger).await.is_ok()
        };
        timeout(ANSWER, offers).await.unwrap_or(false)
    }

    /// Fails if a fallback's chain does not lead to what the first source has after `ledger`. Its copy might link to
    /// what was committed, and the first source would then have to undo it.
    pub(super) async fn vet(&self, rank: usize, ledger: u32) -> Result<()> {
        if rank > 0
            && let Ok(Some(at)) = timeout(GRACE, self.disagreement(&self.0.members[rank], ledger)).await
        {
            let names = self.names();
            let why = format!("{} is on another chain than {}: they differ at ledger {at}", names[rank], names[0]);
            tracing::warn!("{why}; it does not serve ledger {ledger}");
            self.0.logbook.lock().distrust(ledger, rank, why);
        }
        self.flaw(ledger, rank).map_or(Ok(()), |why| Err(Fault::new(Cause::Damaged, why).into()))
    }

    async fn disagreement(&self, fallback: &Arc<Member>, ledger: u32) -> Option<u32> {
        let mut later = None;
        for step in BEYOND_A_HOLE {
            let candidate =
                ledger.checked_add(step).filter(|&candidate| candidate <= self.known_tip().max(ledger + 1))?;
            if self.first().has(candidate).await.ok()? {
                later = Some(candidate);
                break;
            }
        }
        // One file of the first source may itself be the stray, so it takes two to tell.
        let mut differing = None;
        for child in [later?, later?.checked_add(1)?] {
            let wanted = inspect(self.first(), child, |meta| meta.parent_hash()).await.ok().flatten();
            let found = inspect(fallback, child - 1, |meta| meta.position.hash).await.ok().flatten();
            match wanted.zip(found) {
                Some((wanted, found)) if wanted == found => return None,
                Some(_) => differing = differing.or(Some(child - 1)),
                None => {}
            }
        }
        differing
    }

    /// Marks a copy as bad, and returns when another source offers the ledger, or the copy may have been mended.
    pub(super) async fn avoid_bad_copy(
        &self,
        ledger: u32,
        error: anyhow::Error,
        patience: Option<Duration>,
    ) -> Result<()> {
        let is_about_a_copy = !error.is::<Exhausted>() && matches!(Cause::of(&error), Some(Cause::Damaged) | None);
        if !is_about_a_copy {
            return Err(error);
        }
        // Before any reading, only the first source's ledgers have been looked at.
        let rank = self.0.logbook.lock().server_of(ledger).unwrap_or(0);
        let why = format!("{error:#}");
        self.0.logbook.lock().distrust(ledger, rank, why.clone());
        // The next reading tries the others, and says why if none can serve.
        let Some(patience) = patience else { return Ok(()) };
        let another_offers = async {
            while !self.is_offered(ledger).await {
                tokio::time::sleep(LOOK / 2).await;
            }
        };
        let mut another_offers = std::pin::pin!(another_offers);
        let error = tokio::select! {
            () = &mut another_offers => return Ok(()),
            outcome = self.0.members[rank].remedy(ledger, error, Some(patience)) => outcome.err(),
        };
        if let Some(error) = error {
            let is_over = async {
                tokio::time::sleep(LOOK / 2).await;
                if !self.may_come(ledger).await {
                    return true;
                }
                let _hole = HoleGauge::at(&self.0.health, ledger);
                tracing::error!(ledger, "{why}. Nothing is skipped: waiting for a source that has a sound copy");
                tokio::time::sleep(patience.max(LOOK)).await;
                false
            };
            tokio::select! {
                () = &mut another_offers => return Ok(()),
                is_over = is_over => if is_over { return Err(error) },
            }
        }
        // The copy has changed, or may have been mended by now.
        self.0.logbook.lock().trust(ledger, rank);
        Ok(())
    }

    async fn is_offered(&self, ledger: u32) -> bool {
        let ranks = 0..self.0.members.len();
        let offer = |rank| Box::pin(async move { self.offers(rank, ledger).await.then_some(()).ok_or(()) });
        futures::future::select_ok(ranks.map(offer)).await.is_ok()
    }

    /// Whether waiting can bring `ledger` from a source whose copy is not known to be bad.
    async fn may_come(&self, ledger: u32) -> bool {
        for (rank, member) in self.0.members.iter().enumerate() {
            if self.flaw(ledger, rank).is_none()
                && (member.has(ledger).await.unwrap_or(true)
                    || Cause::of(&member.explain_missing(ledger).await) != Some(Cause::Gone))
            {
                return true;
            }
        }
        false
    }
}
