//! The XLM/EUR pool. That pair has no order book, so a path payment between the two has one route.

use stellar_xdr::*;

use super::world::{World, line_key, scale};
use crate::sample::{Op, atom, entry, eur, native, op, pool_id};

/// Euros for a thousand lumens. Trades push the pool towards this price, so that it never runs dry.
const FAIR_PRICE: i64 = 227;

fn id() -> PoolId {
    pool_id(&native(), &eur())
}

fn key() -> LedgerKey {
    LedgerKey::LiquidityPool(LedgerKeyLiquidityPool { liquidity_pool_id: id() })
}

pub(super) fn shares_key(owner: &AccountId) -> LedgerKey {
    entry::pool_shares(owner, &id()).key()
}

impl World {
    fn pool(&self) -> LiquidityPoolEntryConstantProduct {
        match self.store.get(&key()) {
            Some(LedgerEntryData::LiquidityPool(LiquidityPoolEntry {
                body: LiquidityPoolEntryBody::LiquidityPoolConstantProduct(pool),
                ..
            })) => pool.clone(),
            _ => LiquidityPoolEntryConstantProduct::default(),
        }
    }

    /// Adds to the pool's figures, creating it if need be.
    fn add_to_pool(&mut self, lumens: i64, euros: i64, shares: i64, trustlines: i64) {
        let pool = self.pool();
        self.store.put(
            entry::pool(&native(), &eur())
                .reserves(pool.reserve_a + lumens, pool.reserve_b + euros)
                .shares(pool.total_pool_shares + shares)
                .trustlines(pool.pool_shares_trust_line_count + trustlines),
        );
    }

    pub fn trust_pool(&mut self, owner: &AccountId) -> Op {
        self.store.put(entry::pool_shares(owner, &id()));
        self.count_member(owner, 1);
        op::change_pool_trust(&native(), &eur(), i64::MAX).source(owner)
    }

    /// The owner must hold no shares, and must not be the last member.
    pub fn untrust_pool(&mut self, owner: &AccountId) -> Op {
        self.store.remove(&shares_key(owner));
        self.count_member(owner, -1);
        op::change_pool_trust(&native(), &eur(), 0).source(owner)
    }

    fn count_member(&mut self, owner: &AccountId, sign: i32) {
        self.add_to_pool(0, 0, 0, sign.into());
        self.add_subentries(owner, 2 * sign);
        let v2 = TrustLineEntryExtensionV2 { liquidity_pool_use_count: sign.max(0), ..Default::default() };
        self.update_trustline(&line_key(owner, &eur()), |line| {
            entry::with_trustline_v1(line, |v1| v1.ext = TrustLineEntryV1Ext::V2(v2));
        });
    }

    /// Deposits these lumens, and the euros that match them.
    pub fn deposit(&mut self, owner: &AccountId, lumens: i64) -> Op {
        let pool = self.pool();
        let (euros, shares) = if pool.total_pool_shares == 0 {
            let euros = scale(lumens, FAIR_PRICE, 1_000);
            (euros, (i128::from(lumens) * i128::from(euros)).isqrt() as i64)
        } else {
            (scale(lumens, pool.reserve_b, pool.reserve_a) + 1, scale(lumens, pool.total_pool_shares, pool.reserve_a))
        };
        self.add_to_pool(lumens, euros, shares, 0);
        self.update_trustline(&shares_key(owner), |line| line.balance += shares);
        op::pool_deposit(&id(), lumens, euros)
            .source(owner)
            .event(self.transfer(owner, id(), &native(), lumens))
            .event(self.transfer(owner, id(), &eur(), euros))
    }

    /// Redeems this percentage of the owner's shares.
    pub fn withdraw(&mut self, owner: &AccountId, percent: i64) -> Op {
        let pool = self.pool();
        let shares = scale(self.trustline(&shares_key(owner)).map_or(0, |line| line.balance), percent, 100);
        let [lumens, euros] =
            [pool.reserve_a, pool.reserve_b].map(|reserve| scale(reserve, shares, pool.total_pool_shares));
        self.add_to_pool(-lumens, -euros, -shares, 0);
        self.update_trustline(&shares_key(owner), |line| line.balance -= shares);
        op::pool_withdraw(&id(), shares, lumens / 2, euros / 2)
            .source(owner)
            .event(self.deliver(id(), owner, &native(), lumens))
            .event(self.deliver(id(), owner, &eur(), euros))
    }

    /// Sends `amount` of whichever asset the pool is short of, and delivers the other.
    pub fn pay_through_pool(&mut self, from: &AccountId, to: &AccountId, amount: i64) -> Op {
        let pool = self.pool();
        let payout = |paid_into: i64, paid_from: i64| {
            let after_fee = i128::from(amount) * i128::from(10_000 - pool.params.fee);
            (i128::from(paid_from) * after_fee / (10_000 * i128::from(paid_into) + after_fee).max(1)) as i64
        };
        let (sent, delivered, received) = if pool.reserve_b > scale(pool.reserve_a, FAIR_PRICE, 1_000) {
            let euros = payout(pool.reserve_a, pool.reserve_b);
            self.add_to_pool(amount, -euros, 0, 0);
            (native(), eur(), euros)
        } else {
            let lumens = payout(pool.reserve_b, pool.reserve_a);
            self.add_to_pool(-lumens, amount, 0, 0);
            (eur(), native(), lumens)
        };
        op::strict_send(to, (&sent, amount), (&delivered, received))
            .source(from)
            .crossing([atom::pool((&delivered, received), (&sent, amount))])
            .event(self.transfer(from, id(), &sent, amount))
            .event(self.transfer(id(), from, &delivered, received))
            .event(self.deliver(from, to, &delivered, received))
    }
}
