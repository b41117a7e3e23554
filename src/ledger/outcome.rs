//! What the result of a successful operation reports: trades, and the amounts and ids that were not known before.

use anyhow::{Context, Result};
use stellar_xdr as xdr;
use stellar_xdr::OperationResultTr as Outcome;

use super::{Asset, Operation, Strkey};

/// The side of a trade that was resting on the ledger.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Maker<'a> {
    /// An offer, by its seller and its id.
    Offer(Strkey<'a>, i64),
    /// A pool, by its id.
    Pool(&'a [u8; 32]),
}

impl<'a> Maker<'a> {
    /// The seller's or the pool's address.
    pub fn address(self) -> Strkey<'a> {
        match self {
            Self::Offer(seller, _) => seller,
            Self::Pool(id) => Strkey::Pool(id),
        }
    }
}

/// One crossing of an offer or a pool, as the maker sees it.
#[derive(Clone, Copy, Debug)]
pub struct Claim<'a> {
    /// The offer or the pool.
    pub maker: Maker<'a>,
    /// What the maker gave.
    pub asset_sold: Asset<'a>,
    /// How much of it, in stroops.
    pub amount_sold: i64,
    /// What the maker got.
    pub asset_bought: Asset<'a>,
    /// How much of it, in stroops.
    pub amount_bought: i64,
}

impl Claim<'_> {
    /// Whether nothing changed hands, as when an offer that its seller can no longer fund is cleared away.
    pub fn is_empty(&self) -> bool {
        self.amount_sold == 0 && self.amount_bought == 0
    }
}

impl<'a> From<&'a xdr::ClaimAtom> for Claim<'a> {
    fn from(atom: &'a xdr::ClaimAtom) -> Self {
        macro_rules! claim {
            ($atom:ident, $maker:expr) => {
                Self {
                    maker: $maker,
                    asset_sold: (&$atom.asset_sold).into(),
                    amount_sold: $atom.amount_sold,
                    asset_bought: (&$atom.asset_bought).into(),
                    amount_bought: $atom.amount_bought,
                }
            };
        }
        match atom {
            xdr::ClaimAtom::V0(atom) => {
                claim!(atom, Maker::Offer(Strkey::Account(&atom.seller_ed25519.0), atom.offer_id))
            }
            xdr::ClaimAtom::OrderBook(atom) => claim!(atom, Maker::Offer((&atom.seller_id).into(), atom.offer_id)),
            xdr::ClaimAtom::LiquidityPool(atom) => claim!(atom, Maker::Pool(&atom.liquidity_pool_id.0.0)),
        }
    }
}

const MISMATCH: &str = "its transaction succeeded, but its result is not the success of such an operation";

impl<'a> Operation<'_, 'a> {
    /// The offers and pools that its result says it crossed, in order.
    pub fn claims(&self) -> impl ExactSizeIterator<Item = Claim<'a>> + use<'a> {
        let of_offer = self.offer_result().map(|success| success.offers_claimed.as_slice());
        of_offer.or_else(|| Some(self.path_result()?.0)).unwrap_or_default().iter().map(Claim::from)
    }

    /// The id of the offer that it left on the book.
    pub fn resting_offer(&self) -> Option<i64> {
        use xdr::ManageOfferSuccessResultOffer::{Created, Deleted, Updated};
        match &self.offer_result()?.offer {
            Created(offer) | Updated(offer) => Some(offer.offer_id),
            Deleted => None,
        }
    }

    /// What a successful path payment took from its source: all that the makers of its first hop got.
    pub fn amount_sent(&self) -> Result<i128> {
        let Some(first) = self.claims().next() else { return self.amount_delivered() };
        let first_hop = self.claims().take_while(|claim| claim.asset_bought == first.asset_bought);
        Ok(first_hop.map(|claim| i128::from(claim.amount_bought)).sum())
    }

    /// What a successful path payment gave to its destination.
    pub fn amount_delivered(&self) -> Result<i128> {
        Ok(self.path_result().context(MISMATCH)?.1.amount.into())
    }

    /// The lumens that a successful merge moved.
    pub fn amount_merged(&self) -> Result<i64> {
        match self.outcome() {
            Some(Outcome::AccountMerge(xdr::AccountMergeResult::Success(balance))) => Ok(*balance),
            _ => anyhow::bail!(MISMATCH),
        }
    }

    /// What a successful inflation paid out.
    pub fn payouts(&self) -> Result<&'a [xdr::InflationPayout]> {
        match self.outcome() {
            Some(Outcome::Inflation(xdr::InflationResult::Success(payouts))) => Ok(payouts),
            _ => anyhow::bail!(MISMATCH),
        }
    }

    /// The id that a successful creation of a claimable balance gave to it.
    pub fn new_balance_id(&self) -> Result<&'a xdr::ClaimableBalanceId> {
        match self.outcome() {
            Some(Outcome::CreateClaimableBalance(xdr::CreateClaimableBalanceResult::Success(id))) => Ok(id),
            _ => anyhow::bail!(MISMATCH),
        }
    }

    fn offer_result(&self) -> Option<&'a xdr::ManageOfferSuccessResult> {
        match self.outcome()? {
            Outcome::ManageSellOffer(xdr::ManageSellOfferResult::Success(success))
            | Outcome::CreatePassiveSellOffer(xdr::ManageSellOfferResult::Success(success))
            | Outcome::ManageBuyOffer(xdr::ManageBuyOfferResult::Success(success)) => Some(success),
            _ => None,
        }
    }

    fn path_result(&self) -> Option<(&'a [xdr::ClaimAtom], &'a xdr::SimplePaymentResult)> {
        match self.outcome()? {
            Outcome::PathPaymentStrictReceive(xdr::PathPaymentStrictReceiveResult::Success(success)) => {
                Some((&success.offers, &success.last))
            }
            Outcome::PathPaymentStrictSend(xdr::PathPaymentStrictSendResult::Success(success)) => {
                Some((&success.offers, &success.last))
            }
            _ => None,
        }
    }
}
