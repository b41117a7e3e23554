use stellar_xdr as xdr;

use super::Details;
use crate::ledger::{Asset, Strkey};
use crate::schema::Amount;
use crate::tables::BalanceId;
use crate::tables::nested::write_claimants;

impl Details<'_, '_, '_> {
    pub(super) fn create_balance(&mut self, op: &xdr::CreateClaimableBalanceOp) {
        self.object.field("asset", Asset::from(&op.asset));
        self.object.field("amount", Amount(op.amount));
        self.object.field_with("claimants", |json| write_claimants(json, &op.claimants));
    }

    pub(super) fn claim_balance(&mut self, op: &xdr::ClaimClaimableBalanceOp) {
        self.balance_id("", &op.balance_id);
        self.source("claimant");
    }

    pub(super) fn balance_id(&mut self, prefix: &str, id: &xdr::ClaimableBalanceId) {
        self.object.field((prefix, "balance_id"), BalanceId(id));
        self.object.field((prefix, "balance_id_strkey"), Strkey::from(id));
    }
}
