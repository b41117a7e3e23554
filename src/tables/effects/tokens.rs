use stellar_xdr as xdr;

use crate::ledger::Asset;
use crate::schema::columns;

columns! {
    /// The assets that an effect names, each as `native` or `CODE:ISSUER`.
    #[derive(Default)]
    pub struct EffectTokens<'a> {
        /// The asset of a credit, a debit, a trustline or a claimable balance, as `native` or `CODE:ISSUER`. No value
        /// for other effects.
        token: Option<Asset<'a>> => since(2),
        /// The asset that `details` calls sold, in a trade. No value for other effects.
        sold_token: Option<Asset<'a>> => since(2),
        /// The asset that `details` calls bought, in a trade. No value for other effects.
        bought_token: Option<Asset<'a>> => since(2),
        /// The first asset of the pool in `details`. No value if that has no `liquidity_pool`.
        token_a: Option<Asset<'a>> => since(2),
        /// That pool's second asset.
        token_b: Option<Asset<'a>> => since(2),
    }
}

impl<'a> EffectTokens<'a> {
    pub(super) fn one(token: impl Into<Option<Asset<'a>>>) -> Self {
        Self { token: token.into(), ..Self::default() }
    }

    pub(super) fn trade(sold: Asset<'a>, bought: Asset<'a>) -> Self {
        Self { sold_token: Some(sold), bought_token: Some(bought), ..Self::default() }
    }

    pub(super) fn in_pool(self, pool: &'a xdr::LiquidityPoolConstantProductParameters) -> Self {
        Self { token_a: Some((&pool.asset_a).into()), token_b: Some((&pool.asset_b).into()), ..self }
    }
}
