//! Claim atoms. `sold` and `bought` are an asset and an amount, from the side of the offer or the pool.

use stellar_xdr::{Asset, ClaimAtom, ClaimLiquidityAtom, ClaimOfferAtom, ClaimOfferAtomV0};

use super::{Party, pool_id};

pub fn offer(seller: impl Party, offer_id: i64, sold: (&Asset, i64), bought: (&Asset, i64)) -> ClaimAtom {
    ClaimAtom::OrderBook(ClaimOfferAtom {
        seller_id: seller.to_account(),
        offer_id,
        asset_sold: sold.0.clone(),
        amount_sold: sold.1,
        asset_bought: bought.0.clone(),
        amount_bought: bought.1,
    })
}

/// The form that a crossed offer had before protocol 18.
pub fn offer_v0(seller: impl Party, offer_id: i64, sold: (&Asset, i64), bought: (&Asset, i64)) -> ClaimAtom {
    ClaimAtom::V0(ClaimOfferAtomV0 {
        seller_ed25519: seller.to_key(),
        offer_id,
        asset_sold: sold.0.clone(),
        amount_sold: sold.1,
        asset_bought: bought.0.clone(),
        amount_bought: bought.1,
    })
}

/// A trade with the pool of the two assets.
pub fn pool(sold: (&Asset, i64), bought: (&Asset, i64)) -> ClaimAtom {
    ClaimAtom::LiquidityPool(ClaimLiquidityAtom {
        liquidity_pool_id: pool_id(sold.0, bought.0),
        asset_sold: sold.0.clone(),
        amount_sold: sold.1,
        asset_bought: bought.0.clone(),
        amount_bought: bought.1,
    })
}
