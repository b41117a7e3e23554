use anyhow::Result;
use stellar_xdr as xdr;
use stellar_xdr::{LedgerKey, OperationBody as Body};

use super::Details;
use crate::ledger::{Holding, Operation, Strkey, entry};
use crate::schema::Lossy;
use crate::tables::nested::{account_keys, pool_keys};

impl Details<'_, '_, '_> {
    pub(super) fn end_sponsoring(&mut self) {
        let Operation { transaction, index, source, .. } = self.operation;
        let begins_it = |earlier: &Operation| match earlier.body {
            Body::BeginSponsoringFutureReserves(op) => Strkey::from(&op.sponsored_id) == source.unmuxed(),
            _ => false,
        };
        if transaction.successful
            && let Some(begin) = transaction.operations().take(index).filter(begins_it).last()
        {
            account_keys(self.object, "begin_sponsor", begin.source);
        }
    }

    pub(super) fn revoke_sponsorship(&mut self, op: &xdr::RevokeSponsorshipOp) {
        match op {
            xdr::RevokeSponsorshipOp::LedgerEntry(key) => self.revoked_entry(key),
            xdr::RevokeSponsorshipOp::Signer(signer) => {
                self.object.field("signer_account_id", Strkey::from(&signer.account_id));
                self.object.field("signer_key", Strkey::from(&signer.signer_key));
            }
        }
    }

    fn revoked_entry(&mut self, key: &LedgerKey) {
        match key {
            LedgerKey::Account(key) => self.object.field("account_id", Strkey::from(&key.account_id)),
            LedgerKey::Trustline(key) => {
                self.object.field("trustline_account_id", Strkey::from(&key.account_id));
                match Holding::from(&key.asset) {
                    Holding::Asset(asset) => self.object.field("trustline_asset", asset),
                    Holding::PoolShares(pool) => pool_keys(self.object, "trustline_", &pool),
                }
            }
            LedgerKey::Offer(key) => self.object.field("offer_id", key.offer_id),
            LedgerKey::Data(key) => {
                self.object.field("data_account_id", Strkey::from(&key.account_id));
                self.object.field("data_name", Lossy(&key.data_name));
            }
            LedgerKey::ClaimableBalance(key) => self.balance_id("claimable_", &key.balance_id),
            LedgerKey::LiquidityPool(key) => pool_keys(self.object, "", &key.liquidity_pool_id.0.0),
            LedgerKey::ContractData(_)
            | LedgerKey::ContractCode(_)
            | LedgerKey::ConfigSetting(_)
            | LedgerKey::Ttl(_) => {}
        }
    }

    /// Adds the sponsor of the first sponsored entry that the operation created, or of the signer that it set.
    pub(super) fn sponsor(&mut self) -> Result<()> {
        let signer = if let Body::SetOptions(op) = self.operation.body { op.signer.as_ref() } else { None };
        let sponsor = self.operation.sponsor_changes()?.iter().find_map(|change| {
            let of_signer = signer.and_then(|signer| {
                let [before, after] =
                    [change.before, change.after].map(|image| entry::signer(image, (&signer.key).into())?.sponsor);
                after.filter(|_| after != before)
            });
            of_signer.or_else(|| entry::sponsor(change.entry).filter(|_| change.before.is_none()))
        });
        self.object.optional("sponsor", sponsor);
        Ok(())
    }
}
