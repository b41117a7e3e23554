use anyhow::Result;
use stellar_xdr as xdr;

use super::Details;
use crate::ledger::PoolChange;
use crate::schema::{Amount, WideAmount};
use crate::tables::nested::pool_keys;

impl<'a> Details<'_, '_, 'a> {
    pub(super) fn deposit(&mut self, op: &xdr::LiquidityPoolDepositOp) -> Result<()> {
        let change = self.pool(&op.liquidity_pool_id)?;
        self.reserves("max_amount", [op.max_amount_a, op.max_amount_b].map(i128::from));
        self.reserves("deposit_amount", change.map_or([0; 2], |change| change.inflows().map(|(_, rise)| rise)));
        self.object.field("shares_received", WideAmount(change.map_or(0, |change| change.shares_issued())));
        self.price("min_", &op.min_price);
        self.price("max_", &op.max_price);
        Ok(())
    }

    pub(super) fn withdraw(&mut self, op: &xdr::LiquidityPoolWithdrawOp) -> Result<()> {
        let change = self.pool(&op.liquidity_pool_id)?;
        self.reserves("min_amount", [op.min_amount_a, op.min_amount_b].map(i128::from));
        self.reserves("withdraw_amount", change.map_or([0; 2], |change| change.outflows().map(|(_, fall)| fall)));
        self.object.field("shares", Amount(op.amount));
        Ok(())
    }

    /// Names the pool and returns its change. Only the change tells its assets, and a failed operation has none.
    fn pool(&mut self, id: &xdr::PoolId) -> Result<Option<PoolChange<'a>>> {
        pool_keys(self.object, "", &id.0.0);
        if !self.operation.transaction.successful {
            return Ok(None);
        }
        let change = self.operation.pool_change(&id.0.0)?;
        self.asset("reserve_a_", &change.pool.params.asset_a);
        self.asset("reserve_b_", &change.pool.params.asset_b);
        Ok(Some(change))
    }

    fn reserves(&mut self, key: &str, [a, b]: [i128; 2]) {
        self.object.field(("reserve_a_", key), WideAmount(a));
        self.object.field(("reserve_b_", key), WideAmount(b));
    }
}
