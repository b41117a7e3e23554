//! The assets that entries name, and so the asset of a contract whose balances do not name it.

use std::cell::OnceCell;

use anyhow::Result;
use foldhash::HashMap;
use stellar_xdr as xdr;
use stellar_xdr::{LedgerEntryData as Data, LedgerEntryType as Of};

use super::storage::{asset_of_instance, claimed_asset, persistent_owner};
use crate::ledger::{Asset, Holding, Ledger, Network, entry};

/// Calls `visit` with each asset that an entry which `ledger` changed holds, trades or is the contract of.
pub fn each_in_entries(ledger: &Ledger, mut visit: impl FnMut(Asset)) -> Result<()> {
    for of in [Of::Account, Of::Trustline, Of::Offer, Of::ClaimableBalance, Of::LiquidityPool, Of::ContractData] {
        ledger.entry_changes(of)?.iter().for_each(|change| each_in(change.entry, ledger.network, &mut visit));
    }
    Ok(())
}

fn each_in(entry: &xdr::LedgerEntry, network: &Network, mut visit: impl FnMut(Asset)) {
    match &entry.data {
        Data::Account(_) => visit(Asset::Native),
        Data::Trustline(line) => Holding::from(&line.asset).asset().into_iter().for_each(visit),
        Data::Offer(offer) => [&offer.selling, &offer.buying].into_iter().for_each(|asset| visit(asset.into())),
        Data::ClaimableBalance(balance) => visit((&balance.asset).into()),
        Data::LiquidityPool(_) => {
            let pairs = entry::pool(entry).map(|(_, pool)| [&pool.params.asset_a, &pool.params.asset_b]);
            pairs.into_iter().flatten().for_each(|asset| visit(asset.into()));
        }
        Data::ContractData(data) => asset_of_instance(data, network).iter().for_each(|asset| visit(asset.into())),
        Data::Data(_) | Data::ContractCode(_) | Data::ConfigSetting(_) | Data::Ttl(_) => {}
    }
}

type ByContract = HashMap<[u8; 32], xdr::Asset>;

/// A ledger's assets by their contracts' ids. An id is a hash of its asset, so a name from any source proves itself.
#[derive(Default)]
pub struct Names {
    of_calls: OnceCell<ByContract>,
    of_entries: OnceCell<ByContract>,
}

impl Names {
    /// The asset of `contract`, if a contract call's event or a changed entry of `ledger` names it.
    pub fn in_ledger(&self, ledger: &Ledger, contract: &[u8; 32]) -> Result<Option<Asset<'_>>> {
        let of_calls = self.of_calls.get_or_init(|| {
            ledger.assets_of_calls().map(|asset| (Asset::from(&asset).contract_id(ledger.network), asset)).collect()
        });
        if let Some(asset) = of_calls.get(contract) {
            return Ok(Some(asset.into()));
        }
        if self.of_entries.get().is_none() {
            let mut names = ByContract::default();
            each_in_entries(ledger, |asset| {
                names.insert(asset.contract_id(ledger.network), asset.to_xdr());
            })?;
            self.of_entries.get_or_init(|| names);
        }
        Ok(self.of_entries.get().and_then(|names| names.get(contract)).map(Asset::from))
    }
}

/// The assets whose contracts a snapshot has. A contract's instance sorts after its balances, so these are gathered
/// before the first entry becomes a row.
#[derive(Clone, Debug, Default)]
pub struct DeployedAssets(ByContract);

impl DeployedAssets {
    /// Takes note of `entry`, if it claims to be the instance of an asset's contract.
    pub fn note(&mut self, entry: &xdr::LedgerEntry) {
        if let Data::ContractData(data) = &entry.data {
            self.0.extend(persistent_owner(data).copied().zip(claimed_asset(data)));
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.0.extend(other.0.iter().map(|(contract, asset)| (*contract, asset.clone())));
    }

    /// The asset of `contract`, if its id bears the claim out.
    pub(super) fn get(&self, contract: &[u8; 32], network: &Network) -> Option<Asset<'_>> {
        self.0.get(contract).map(Asset::from).filter(|asset| asset.contract_id(network) == *contract)
    }
}

#[cfg(test)]
impl<'e> FromIterator<&'e xdr::LedgerEntry> for DeployedAssets {
    fn from_iter<I: IntoIterator<Item = &'e xdr::LedgerEntry>>(entries: I) -> Self {
        let mut deployed = Self::default();
        entries.into_iter().for_each(|entry| deployed.note(entry));
        deployed
    }
}
