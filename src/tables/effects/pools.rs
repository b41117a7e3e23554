use anyhow::Result;
use stellar_xdr as xdr;
use stellar_xdr::OperationBody as Body;

use super::{Effect, EffectTokens, Recorder};
use crate::ledger::{Asset, Claim, PoolChange};
use crate::schema::{AmountText, Digits, Hex, JsonObject};
use crate::tables::BalanceId;

impl Recorder<'_, '_, '_> {
    pub(super) fn deposit(&mut self, op: &xdr::LiquidityPoolDepositOp) -> Result<()> {
        let change = self.operation.pool_change(&op.liquidity_pool_id.0.0)?;
        self.pool(Effect::LiquidityPoolDeposited, &change, |details| {
            reserves(details, "reserves_deposited", change.inflows());
            details.field("shares_received", AmountText(change.shares_issued()));
        });
        Ok(())
    }

    pub(super) fn withdraw(&mut self, op: &xdr::LiquidityPoolWithdrawOp) -> Result<()> {
        let change = self.operation.pool_change(&op.liquidity_pool_id.0.0)?;
        self.pool(Effect::LiquidityPoolWithdrew, &change, |details| {
            reserves(details, "reserves_received", change.outflows());
            details.field("shares_redeemed", AmountText(-change.shares_issued()));
        });
        Ok(())
    }

    pub(super) fn pool_trade(&mut self, claim: &Claim, id: &[u8; 32]) -> Result<()> {
        let change = self.operation.pool_change(id)?;
        let tokens = EffectTokens::trade(claim.asset_sold, claim.asset_bought).in_pool(&change.pool.params);
        self.add_about(tokens, Effect::LiquidityPoolTrade, self.source, |details| {
            details.object("liquidity_pool", |object| pool_state(object, &change));
            details.object("sold", |sold| holding_keys(sold, claim.asset_sold, claim.amount_sold.into()));
            details.object("bought", |bought| holding_keys(bought, claim.asset_bought, claim.amount_bought.into()));
        });
        Ok(())
    }

    /// Pool shares that lose their authorisation become claimable balances. stellar-etl reports the first pool after
    /// them, and no pool without them.
    pub(super) fn revocation(&mut self) -> Result<()> {
        let pools = self.operation.pool_changes()?;
        let mut balances = self.operation.created_balances()?;
        let Some(first) = pools.first().filter(|_| !balances.is_empty()) else { return Ok(()) };
        balances.sort_by_cached_key(|balance| {
            let asset = Asset::from(&balance.asset);
            (balance.asset.discriminant(), asset.code(), asset.issuer().map(|issuer| issuer.to_string()))
        });
        balances.iter().for_each(|balance| self.balance_created(balance, &balance.claimants));
        match first.shares_issued() {
            0 => self.index += 1,
            _ => self.pool_revoked(first, &balances),
        }
        Ok(())
    }

    /// The pools that stellar-etl does not report. They come last, so that the other effects keep its ids.
    pub(super) fn further_revocations(&mut self) -> Result<()> {
        if !matches!(self.operation.body, Body::AllowTrust(_) | Body::SetTrustLineFlags(_)) {
            return Ok(());
        }
        let balances = self.operation.created_balances()?;
        let pools = self.operation.pool_changes()?;
        let further = pools.iter().skip(usize::from(!balances.is_empty()));
        further.filter(|change| change.shares_issued() != 0).for_each(|change| self.pool_revoked(change, &balances));
        Ok(())
    }

    /// A reserve that goes back to its issuer is burnt, and has no balance to be listed with.
    fn pool_revoked(&mut self, change: &PoolChange, balances: &[&xdr::ClaimableBalanceEntry]) {
        let outflows =
            change.outflows().map(|(asset, fall)| (asset, fall, self.operation.revoked_balance_id(change.id, asset)));
        self.pool(Effect::LiquidityPoolRevoked, change, |details| {
            details.array("reserves_revoked", |list| {
                for (asset, fall, id) in &outflows {
                    if balances.iter().any(|balance| balance.balance_id == *id) {
                        list.object(|reserve| {
                            holding_keys(reserve, *asset, *fall);
                            reserve.field("claimable_balance_id", BalanceId(id));
                        });
                    }
                }
            });
            details.field("shares_revoked", AmountText(-change.shares_issued()));
        });
    }

    pub(super) fn pools_created_and_removed(&mut self) -> Result<()> {
        for change in self.operation.pool_changes()? {
            if change.before.is_none() {
                self.pool(Effect::LiquidityPoolCreated, &change, |_| {});
            } else if change.after.is_none() {
                self.add(Effect::LiquidityPoolRemoved, self.source, |details| {
                    details.field("liquidity_pool_id", Hex(change.id));
                });
            }
        }
        Ok(())
    }

    /// Adds an effect whose details are the pool and then what `more` adds.
    fn pool(&mut self, effect: Effect, change: &PoolChange, more: impl FnOnce(&mut JsonObject)) {
        self.add_about(EffectTokens::default().in_pool(&change.pool.params), effect, self.source, |details| {
            details.object("liquidity_pool", |object| pool_state(object, change));
            more(details);
        });
    }
}

fn pool_state(object: &mut JsonObject, &PoolChange { id, pool, .. }: &PoolChange) {
    let held = [(&pool.params.asset_a, pool.reserve_a), (&pool.params.asset_b, pool.reserve_b)];
    object.field("id", Hex(id));
    object.field("fee_bp", pool.params.fee);
    object.field("type", "constant_product");
    object.field("total_trustlines", Digits(pool.pool_shares_trust_line_count));
    object.field("total_shares", AmountText(pool.total_pool_shares.into()));
    reserves(object, "reserves", held.map(|(asset, amount)| (asset.into(), amount.into())));
}

fn reserves(object: &mut JsonObject, key: &str, both: [(Asset, i128); 2]) {
    object.array(key, |list| {
        both.into_iter().for_each(|(asset, amount)| list.object(|reserve| holding_keys(reserve, asset, amount)));
    });
}

/// Adds an amount and the canonical form of its asset.
pub(super) fn holding_keys(object: &mut JsonObject, asset: Asset, amount: i128) {
    object.field("amount", AmountText(amount));
    object.field("asset", asset);
}
