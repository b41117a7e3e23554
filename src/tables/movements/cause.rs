//! Why value moved.

use stellar_xdr::OperationBody as Body;

#[derive(Clone, Copy, PartialEq)]
pub(in crate::tables) enum Cause {
    Payment,
    Trade,
    Pool,
    ClaimableBalance,
    Merge,
    Clawback,
    Inflation,
    Contract,
    Fee,
    Reconciliation,
}

impl Cause {
    pub fn name(self) -> &'static str {
        match self {
            Self::Payment => "payment",
            Self::Trade => "trade",
            Self::Pool => "pool",
            Self::ClaimableBalance => "claimable_balance",
            Self::Merge => "merge",
            Self::Clawback => "clawback",
            Self::Inflation => "inflation",
            Self::Contract => "contract",
            Self::Fee => "fee",
            Self::Reconciliation => "reconciliation",
        }
    }

    /// The cause of an operation's movement. A path payment trades, and with its `last` movement delivers.
    pub(super) fn of(body: &Body, last: bool) -> Self {
        match body {
            Body::PathPaymentStrictReceive(_) | Body::PathPaymentStrictSend(_) if !last => Self::Trade,
            Body::PathPaymentStrictReceive(_)
            | Body::PathPaymentStrictSend(_)
            | Body::CreateAccount(_)
            | Body::Payment(_) => Self::Payment,
            Body::ManageSellOffer(_) | Body::ManageBuyOffer(_) | Body::CreatePassiveSellOffer(_) => Self::Trade,
            Body::LiquidityPoolDeposit(_)
            | Body::LiquidityPoolWithdraw(_)
            | Body::AllowTrust(_)
            | Body::SetTrustLineFlags(_) => Self::Pool,
            Body::CreateClaimableBalance(_) | Body::ClaimClaimableBalance(_) => Self::ClaimableBalance,
            Body::AccountMerge(_) => Self::Merge,
            Body::Clawback(_) | Body::ClawbackClaimableBalance(_) => Self::Clawback,
            Body::Inflation => Self::Inflation,
            Body::InvokeHostFunction(_) | Body::ExtendFootprintTtl(_) | Body::RestoreFootprint(_) => Self::Contract,
            // These move nothing of their own.
            Body::SetOptions(_)
            | Body::ChangeTrust(_)
            | Body::ManageData(_)
            | Body::BumpSequence(_)
            | Body::BeginSponsoringFutureReserves(_)
            | Body::EndSponsoringFutureReserves
            | Body::RevokeSponsorship(_) => Self::Reconciliation,
        }
    }
}
