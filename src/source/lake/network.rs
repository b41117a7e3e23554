//! The network of a lake that does not name one.

use anyhow::Result;

use super::Lake;
use crate::error::fault;
use crate::ledger::{Meta, Network};
use crate::source::inspect;

/// How many ledgers at each end of the lake are searched for a transaction.
const SEARCHED: usize = 32;
const FLAGS: &str = "--testnet, --futurenet or --network-passphrase";

impl Lake {
    /// The known network on which one of its transactions has the hash that its result gives.
    ///
    /// Where no transaction is found, the answer is pubnet. No wrong row can come of that: each ledger is held to the
    /// network before its rows are made. So a ledger that cannot be read is left for the run to report.
    pub(super) async fn find_network(&self) -> Result<Network> {
        let objects = &self.0.objects;
        let proven = |meta: &Meta| {
            meta.is_of(self.network()).map(|_| Network::known().find(|network| meta.is_of(network) == Some(true)))
        };
        for ledger in self.outermost_ledgers().await {
            let Ok(Some(Some(network))) = inspect(self, ledger, proven).await else { continue };
            let Some(network) = network else {
                fault!(
                    Usage, "{} names no network, and ledger {ledger} is of none that is known", objects.location();
                    "give --network-passphrase"
                )
            };
            tracing::info!("{} names no network, and ledger {ledger} is of {}", objects.location(), network.name());
            return Ok(network);
        }
        tracing::warn!(
            "{} names no network{}, and no transaction was found to tell it. The run stops at one that is not of \
             pubnet: for another network, give {FLAGS}",
            objects.location(),
            objects.forbidden_hint()
        );
        Ok(Network::pubnet())
    }

    /// The newest first. None if the lake may not be listed, since finding its ends then takes a ledger to start from.
    async fn outermost_ledgers(&self) -> Vec<u32> {
        let ends = async {
            let is_listed = self.0.objects.can_list().await?;
            anyhow::Ok(if is_listed { self.find_oldest(None).await?.zip(self.find_newest(None).await?) } else { None })
        };
        let Ok(Some((oldest, newest))) = ends.await else { return Vec::new() };
        let mut all = oldest..=newest;
        let newest = Vec::from_iter(all.by_ref().rev().take(SEARCHED));
        newest.into_iter().chain(all.take(SEARCHED)).collect()
    }
}
