use anyhow::Result;
use stellar_xdr as xdr;

use super::payments::amount_keys;
use super::{Effect, EffectTokens, Recorder};
use crate::ledger::{Claim, Maker, Strkey};
use crate::tables::nested::account_keys;

impl Recorder<'_, '_, '_> {
    pub(super) fn trades(&mut self) -> Result<()> {
        for claim in self.operation.claims().filter(|claim| !claim.is_empty()) {
            match claim.maker {
                Maker::Offer(seller, offer_id) => self.offer_trade(&claim, seller, offer_id),
                Maker::Pool(id) => self.pool_trade(&claim, id)?,
            }
        }
        Ok(())
    }

    fn offer_trade(&mut self, claim: &Claim, maker: Strkey, offer_id: i64) {
        let sold = (claim.asset_sold, claim.amount_sold);
        let bought = (claim.asset_bought, claim.amount_bought);
        for (party, other, got, gave) in [(self.source, maker, sold, bought), (maker, self.source, bought, sold)] {
            self.add_about(EffectTokens::trade(gave.0, got.0), Effect::Trade, party, |details| {
                details.field("offer_id", offer_id);
                account_keys(details, "seller", other);
                amount_keys(details, "bought_", got.0, got.1.into());
                amount_keys(details, "sold_", gave.0, gave.1.into());
            });
        }
        // stellar-etl goes on to tell both parties that the offer was updated, removed and, but for a strict send,
        // created, whatever became of it. The ids of later rows count those.
        self.index += if matches!(self.operation.body, xdr::OperationBody::PathPaymentStrictSend(_)) { 4 } else { 6 };
    }
}
