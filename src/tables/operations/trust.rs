use stellar_xdr as xdr;

use super::Details;
use crate::ledger::{Asset, Holding, Strkey};
use crate::schema::Amount;
use crate::tables::nested::{NULL, pool_keys};

const FLAGS: [&str; 3] = ["authorized", "authorized_to_maintain_liabilities", "clawback_enabled"];

impl<'a> Details<'_, '_, 'a> {
    pub(super) fn change_trust(&mut self, op: &'a xdr::ChangeTrustOp) {
        self.source("trustor");
        self.object.field("limit", Amount(op.limit));
        match Holding::from(&op.line) {
            Holding::Asset(asset) => {
                self.asset("", asset);
                self.object.field("trustee", asset.issuer());
            }
            Holding::PoolShares(pool) => {
                self.object.field("asset_type", "liquidity_pool_shares");
                pool_keys(self.object, "", &pool);
            }
        }
    }

    pub(super) fn allow_trust(&mut self, op: &'a xdr::AllowTrustOp) {
        self.asset("", Asset::issued_by(self.operation.source, &op.asset));
        self.source("trustee");
        self.object.field("trustor", Strkey::from(&op.trustor));
        self.object.field("authorize", op.authorize & 1 != 0);
        self.object.optional("authorize_to_maintain_liabilities", (op.authorize & 2 != 0).then_some(true));
        self.object.optional("clawback_enabled", (op.authorize & 4 != 0).then_some(true));
    }

    pub(super) fn set_trust_line_flags(&mut self, op: &'a xdr::SetTrustLineFlagsOp) {
        self.object.field("trustor", Strkey::from(&op.trustor));
        self.asset("", &op.asset);
        for (key, mask) in [("set_flags", op.set_flags), ("clear_flags", op.clear_flags)] {
            // Here alone, stellar-etl writes null and not `[]` for a mask of unknown bits.
            if mask != 0 && mask.trailing_zeros() as usize >= FLAGS.len() {
                self.object.field(key, NULL);
                self.object.field((key, "_s"), NULL);
            } else {
                self.flags(key, mask, &FLAGS);
            }
        }
    }
}
