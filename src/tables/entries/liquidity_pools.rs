use anyhow::Result;
use stellar_xdr as xdr;

use super::{Buffers, EntryState, EntryTable, View};
use crate::ledger::{Asset, NetChange, Strkey, entry};
use crate::schema::{Amount, Hex, Lossy, table};
use crate::tables::{Out, Owner, Owners, Profile};

table! {
    /// One row for each liquidity pool that a ledger created, changed or removed.
    pub table LiquidityPools("liquidity_pools", Entry);

    /// `liquidity_pool_id`
    key = |row| row.liquidity_pool_id;

    pub struct LiquidityPoolRow<'a> {
        /// The pool's id, in hex.
        liquidity_pool_id: Hex<&'a [u8; 32]>,
        /// Its `L…` address.
        liquidity_pool_id_strkey: Strkey<'a>,
        /// How it sets prices: `constant_product`.
        pool_type: &'a str => named("type"),
        /// What it keeps of each trade, in basis points.
        fee: i32,
        /// How many accounts have a trustline for its shares.
        trustline_count: i64,
        /// All its shares.
        pool_share_count: Amount,
        /// The type of its first asset: `native`, `credit_alphanum4` or `credit_alphanum12`.
        asset_a_type: &'a str,
        /// That asset's code. No value for lumens.
        asset_a_code: Option<Lossy<'a>> => or_filler(),
        /// That asset's issuer. No value for lumens.
        asset_a_issuer: Option<Strkey<'a>> => or_filler(),
        /// That asset's id.
        asset_a_id: i64,
        /// How much of it the pool holds.
        asset_a_amount: Amount,
        /// The type of its second asset.
        asset_b_type: &'a str,
        /// That asset's code. No value for lumens.
        asset_b_code: Option<Lossy<'a>> => or_filler(),
        /// That asset's issuer. No value for lumens.
        asset_b_issuer: Option<Strkey<'a>> => or_filler(),
        /// That asset's id.
        asset_b_id: i64,
        /// How much of it the pool holds.
        asset_b_amount: Amount,
        /// Its first asset: `native` or `CODE:ISSUER`, as in `balances` and a watchlist.
        token_a: Option<Asset<'a>> => since(2),
        /// Its second asset, spelt the same way.
        token_b: Option<Asset<'a>> => since(2),
        ..state: EntryState,
    }
}

impl EntryTable for LiquidityPools {
    const PROFILE: Profile = Profile::entries(
        &[xdr::LedgerEntryType::LiquidityPool],
        Owners::Entry(&[Owner::Address("liquidity_pool_id_strkey"), Owner::Asset("asset_a"), Owner::Asset("asset_b")]),
    );

    fn convert<'a>(change: &NetChange<'a>, view: &View<'_, 'a>, _: &mut Buffers, out: &mut Out<Self>) -> Result<()> {
        let Some((id, pool)) = entry::pool(change.entry) else { return Ok(()) };
        let a = Asset::from(&pool.params.asset_a);
        let b = Asset::from(&pool.params.asset_b);
        let row = LiquidityPoolRow {
            liquidity_pool_id: Hex(id),
            liquidity_pool_id_strkey: Strkey::Pool(id),
            pool_type: "constant_product",
            fee: pool.params.fee,
            trustline_count: pool.pool_shares_trust_line_count,
            pool_share_count: Amount(pool.total_pool_shares),
            asset_a_type: a.type_name(),
            asset_a_code: a.code_text(),
            asset_a_issuer: a.issuer(),
            asset_a_id: a.id(),
            asset_a_amount: Amount(pool.reserve_a),
            asset_b_type: b.type_name(),
            asset_b_code: b.code_text(),
            asset_b_issuer: b.issuer(),
            asset_b_id: b.id(),
            asset_b_amount: Amount(pool.reserve_b),
            token_a: Some(a),
            token_b: Some(b),
            state: EntryState::new(view, change),
        };
        out.push_entry(&row, row.state.deleted);
        Ok(())
    }
}
