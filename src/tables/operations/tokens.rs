use anyhow::Result;
use stellar_xdr as xdr;
use stellar_xdr::OperationBody as Body;

use crate::ledger::{Asset, Holding, Operation, PoolChange, entry};
use crate::schema::columns;

columns! {
    /// The assets that an operation names, each as `native` or `CODE:ISSUER`.
    #[derive(Default)]
    pub struct OperationTokens<'a> {
        /// The asset that it pays, delivers, trusts, claws back, puts in or takes from a claimable balance, or deploys
        /// the contract of, as `native` or `CODE:ISSUER`. No value otherwise.
        token: Option<Asset<'a>> => since(2),
        /// The asset that a path payment sends. No value for other operations.
        source_token: Option<Asset<'a>> => since(2),
        /// The asset that an offer sells. No value for other operations.
        selling_token: Option<Asset<'a>> => since(2),
        /// The asset that an offer buys. No value for other operations.
        buying_token: Option<Asset<'a>> => since(2),
        /// The first asset of the pool that it trusts, or that it succeeded to deposit in or withdraw from. No value
        /// otherwise.
        token_a: Option<Asset<'a>> => since(2),
        /// That pool's second asset.
        token_b: Option<Asset<'a>> => since(2),
    }
}

impl<'a> OperationTokens<'a> {
    pub(super) fn of(operation: &Operation<'_, 'a>) -> Result<Self> {
        Ok(match operation.body {
            Body::CreateAccount(_) | Body::AccountMerge(_) | Body::Inflation => Self::one(Asset::Native),
            Body::Payment(xdr::PaymentOp { asset, .. })
            | Body::Clawback(xdr::ClawbackOp { asset, .. })
            | Body::SetTrustLineFlags(xdr::SetTrustLineFlagsOp { asset, .. })
            | Body::CreateClaimableBalance(xdr::CreateClaimableBalanceOp { asset, .. }) => Self::one(asset.into()),
            Body::PathPaymentStrictReceive(xdr::PathPaymentStrictReceiveOp { send_asset, dest_asset, .. })
            | Body::PathPaymentStrictSend(xdr::PathPaymentStrictSendOp { send_asset, dest_asset, .. }) => {
                Self { source_token: Some(send_asset.into()), ..Self::one(dest_asset.into()) }
            }
            Body::ManageSellOffer(xdr::ManageSellOfferOp { selling, buying, .. })
            | Body::ManageBuyOffer(xdr::ManageBuyOfferOp { selling, buying, .. })
            | Body::CreatePassiveSellOffer(xdr::CreatePassiveSellOfferOp { selling, buying, .. }) => {
                Self { selling_token: Some(selling.into()), buying_token: Some(buying.into()), ..Self::default() }
            }
            Body::ChangeTrust(op) => match &op.line {
                xdr::ChangeTrustAsset::PoolShare(xdr::LiquidityPoolParameters::LiquidityPoolConstantProduct(pool)) => {
                    Self::pool(pool)
                }
                line => Self::held(line.into()),
            },
            Body::AllowTrust(op) => Self::one(Asset::issued_by(operation.source, &op.asset)),
            Body::ClaimClaimableBalance(_) | Body::ClawbackClaimableBalance(_) => {
                let balance = operation.find_change(|change| entry::claimable_balance(change.entry))?;
                Self { token: balance.map(|balance| (&balance.asset).into()), ..Self::default() }
            }
            Body::LiquidityPoolDeposit(_) | Body::LiquidityPoolWithdraw(_) => operation
                .find_change(PoolChange::of)?
                .map_or_else(Self::default, |change| Self::pool(&change.pool.params)),
            Body::RevokeSponsorship(xdr::RevokeSponsorshipOp::LedgerEntry(xdr::LedgerKey::Trustline(line))) => {
                Self::held((&line.asset).into())
            }
            Body::InvokeHostFunction(op) => match &op.host_function {
                xdr::HostFunction::CreateContract(xdr::CreateContractArgs { contract_id_preimage: origin, .. })
                | xdr::HostFunction::CreateContractV2(xdr::CreateContractArgsV2 {
                    contract_id_preimage: origin, ..
                }) => match origin {
                    xdr::ContractIdPreimage::Asset(asset) => Self::one(asset.into()),
                    xdr::ContractIdPreimage::Address(_) => Self::default(),
                },
                xdr::HostFunction::InvokeContract(_) | xdr::HostFunction::UploadContractWasm(_) => Self::default(),
            },
            Body::SetOptions(_)
            | Body::ManageData(_)
            | Body::BumpSequence(_)
            | Body::BeginSponsoringFutureReserves(_)
            | Body::EndSponsoringFutureReserves
            | Body::RevokeSponsorship(_)
            | Body::ExtendFootprintTtl(_)
            | Body::RestoreFootprint(_) => Self::default(),
        })
    }

    fn one(asset: Asset<'a>) -> Self {
        Self { token: Some(asset), ..Self::default() }
    }

    fn held(holding: Holding<'a>) -> Self {
        Self { token: holding.asset(), ..Self::default() }
    }

    fn pool(pool: &'a xdr::LiquidityPoolConstantProductParameters) -> Self {
        Self { token_a: Some((&pool.asset_a).into()), token_b: Some((&pool.asset_b).into()), ..Self::default() }
    }
}
