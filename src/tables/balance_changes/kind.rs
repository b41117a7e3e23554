//! What a movement is to each of its two sides.

use ethnum::I256;

use crate::ledger::{Asset, Strkey, TokenAction, TokenEvent};
use crate::tables::movements::Cause;

/// One holder's side of a movement.
#[derive(Clone, Copy)]
pub(super) struct Side<'a> {
    pub event: &'a TokenEvent<'a>,
    pub cause: Cause,
    pub holder: Strkey<'a>,
    pub counterparty: Option<Strkey<'a>>,
    /// Whether the holder is the event's `to`. It loses all the same if the amount is negative.
    pub is_receiver: bool,
}

impl<'a> Side<'a> {
    /// The sender's side and then the receiver's, as far as they hold the token.
    #[inline]
    pub fn both(event: &'a TokenEvent<'a>, cause: Cause) -> [Option<Self>; 2] {
        let issuer = event.asset.as_ref().and_then(|asset| Asset::from(asset).issuer());
        let (from, to) = (event.from.map(Strkey::unmuxed), event.to.map(Strkey::unmuxed));
        let side = |holder: Option<Strkey<'a>>, counterparty, is_receiver| {
            let holder = holder.filter(|&holder| Some(holder) != issuer)?;
            Some(Self { event, cause, holder, counterparty, is_receiver })
        };
        [side(from, to, false), side(to, from, true)]
    }

    pub fn amount(&self) -> I256 {
        let amount = I256::from(self.event.amount);
        if self.is_receiver { amount } else { -amount }
    }

    fn is_credit(&self) -> bool {
        self.is_receiver == (self.event.amount >= 0)
    }

    fn is_to_self(&self) -> bool {
        self.counterparty == Some(self.holder)
    }

    /// `operation` has all sides of the operation's own movements.
    pub fn kind<'o>(&self, mut operation: impl Iterator<Item = &'o Side<'o>>) -> Kind {
        let is_other_half = |other: &Side| {
            other.is_credit() != self.is_credit()
                && other.holder == self.holder
                && other.event.amount != 0
                && !other.is_to_self()
        };
        match self.cause {
            Cause::Contract if self.event.action == TokenAction::Clawback => Kind::Named(Cause::Clawback),
            Cause::Payment | Cause::Merge | Cause::Contract if self.is_to_self() => Kind::ToSelf,
            Cause::Contract if operation.any(is_other_half) => Kind::Named(Cause::Trade),
            Cause::Payment | Cause::Merge | Cause::Contract if self.is_credit() => Kind::Deposit,
            Cause::Payment | Cause::Merge | Cause::Contract => Kind::Withdrawal,
            Cause::Trade
            | Cause::Pool
            | Cause::ClaimableBalance
            | Cause::Clawback
            | Cause::Inflation
            | Cause::Fee
            | Cause::Reconciliation => Kind::Named(self.cause),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Deposit,
    Withdrawal,
    ToSelf,
    Adjustment,
    /// The same for both sides, under the name that `token_transfer` has for it.
    Named(Cause),
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Deposit => "deposit",
            Self::Withdrawal => "withdrawal",
            Self::ToSelf => "self",
            Self::Adjustment => "adjustment",
            Self::Named(cause) => cause.name(),
        }
    }
}
