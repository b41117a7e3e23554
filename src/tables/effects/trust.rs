use anyhow::Result;
use stellar_xdr as xdr;

use super::accounts::flag_keys;
use super::{Effect, EffectTokens, Recorder};
use crate::ledger::{Asset, ChangeKind, Holding, Strkey};
use crate::schema::AmountText;
use crate::tables::nested::{asset_keys, pool_keys};

/// Readers rely on the misspelling.
const FLAGS: [&str; 3] = ["authorized_flag", "authorized_to_maintain_liabilites", "clawback_enabled_flag"];
const AUTHORIZED: u32 = xdr::TrustLineFlags::AuthorizedFlag as u32;
const MAINTAINS_LIABILITIES: u32 = xdr::TrustLineFlags::AuthorizedToMaintainLiabilitiesFlag as u32;

impl Recorder<'_, '_, '_> {
    pub(super) fn change_trust(&mut self, op: &xdr::ChangeTrustOp) -> Result<()> {
        // A line for pool shares also changes the lines of the pool's two assets.
        let kind = self.operation.find_change(|change| match &change.entry.data {
            xdr::LedgerEntryData::Trustline(line) if line.asset.discriminant() == op.line.discriminant() => {
                Some(change.kind)
            }
            _ => None,
        })?;
        let effect = match kind {
            None => return Ok(()),
            Some(ChangeKind::Created | ChangeKind::Restored) => Effect::TrustlineCreated,
            Some(ChangeKind::Updated) => Effect::TrustlineUpdated,
            Some(ChangeKind::Removed) => Effect::TrustlineRemoved,
        };
        self.trustline(effect, self.source, Holding::from(&op.line), op.limit);
        Ok(())
    }

    pub(super) fn trustline(&mut self, effect: Effect, owner: Strkey, holding: Holding, limit: i64) {
        self.add_about(EffectTokens::one(holding.asset()), effect, owner, |details| {
            details.field("limit", AmountText(limit.into()));
            match holding {
                Holding::Asset(asset) => asset_keys(details, "", asset),
                Holding::PoolShares(pool) => {
                    details.field("asset_type", "liquidity_pool_shares");
                    pool_keys(details, "", &pool);
                }
            }
        });
    }

    pub(super) fn allow_trust(&mut self, op: &xdr::AllowTrustOp) -> Result<()> {
        let asset = Asset::issued_by(self.source, &op.asset);
        let level = [AUTHORIZED, MAINTAINS_LIABILITIES].into_iter().find(|flag| op.authorize & flag != 0);
        let (set, cleared) = level.map_or((0, AUTHORIZED | MAINTAINS_LIABILITIES), |flag| (flag, 0));
        // stellar-etl leads with a row that has no flags, and the ids of later rows count it.
        self.trust_flags(&op.trustor, asset, 0, 0);
        self.trust_flags(&op.trustor, asset, set, cleared);
        self.revocation()
    }

    pub(super) fn set_trust_line_flags(&mut self, op: &xdr::SetTrustLineFlagsOp) -> Result<()> {
        self.trust_flags(&op.trustor, (&op.asset).into(), op.set_flags, op.clear_flags);
        self.revocation()
    }

    fn trust_flags(&mut self, trustor: &xdr::AccountId, asset: Asset, set: u32, cleared: u32) {
        self.add_about(EffectTokens::one(asset), Effect::TrustlineFlagsUpdated, self.source, |details| {
            details.field("trustor", Strkey::from(trustor));
            asset_keys(details, "", asset);
            flag_keys(details, &FLAGS, set, cleared);
        });
    }
}
