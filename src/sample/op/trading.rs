//! Offers, path payments and pools.

use stellar_xdr::{OperationBody as Body, OperationResultTr as Outcome, *};

use super::Op;
use crate::sample::Party;
use crate::sample::encoding::list;

/// Crosses nothing and leaves no offer, until [`Op::crossing`] or [`Op::leaving`] says otherwise.
pub fn sell_offer(offer_id: i64, selling: &Asset, buying: &Asset, amount: i64, (n, d): (i32, i32)) -> Op {
    let selling = selling.clone();
    let buying = buying.clone();
    let op = ManageSellOfferOp { selling, buying, amount, price: Price { n, d }, offer_id };
    Op::new(Body::ManageSellOffer(op), Outcome::ManageSellOffer(ManageSellOfferResult::Success(no_offer())))
}

/// Like [`sell_offer`], with the amount and the price those of `buying`.
pub fn buy_offer(offer_id: i64, selling: &Asset, buying: &Asset, buy_amount: i64, (n, d): (i32, i32)) -> Op {
    let selling = selling.clone();
    let buying = buying.clone();
    let op = ManageBuyOfferOp { selling, buying, buy_amount, price: Price { n, d }, offer_id };
    Op::new(Body::ManageBuyOffer(op), Outcome::ManageBuyOffer(ManageBuyOfferResult::Success(no_offer())))
}

/// Its result is under the `MANAGE_SELL_OFFER` arm, where stellar-core puts it.
pub fn passive_offer(selling: &Asset, buying: &Asset, amount: i64, (n, d): (i32, i32)) -> Op {
    let op =
        CreatePassiveSellOfferOp { selling: selling.clone(), buying: buying.clone(), amount, price: Price { n, d } };
    Op::new(Body::CreatePassiveSellOffer(op), Outcome::ManageSellOffer(ManageSellOfferResult::Success(no_offer())))
}

fn no_offer() -> ManageOfferSuccessResult {
    ManageOfferSuccessResult { offers_claimed: VecM::default(), offer: ManageOfferSuccessResultOffer::Deleted }
}

/// Sends at most `send` so that the destination gets exactly `receive`.
pub fn strict_receive(destination: impl Party, send: (&Asset, i64), receive: (&Asset, i64)) -> Op {
    let op = PathPaymentStrictReceiveOp {
        send_asset: send.0.clone(),
        send_max: send.1,
        destination: destination.to_muxed(),
        dest_asset: receive.0.clone(),
        dest_amount: receive.1,
        path: VecM::default(),
    };
    let success = PathPaymentStrictReceiveResultSuccess { offers: VecM::default(), last: last(destination, receive) };
    let result = PathPaymentStrictReceiveResult::Success(success);
    Op::new(Body::PathPaymentStrictReceive(op), Outcome::PathPaymentStrictReceive(result))
}

/// Sends exactly `send`. `receive` is both what the destination got and the least it would take.
pub fn strict_send(destination: impl Party, send: (&Asset, i64), receive: (&Asset, i64)) -> Op {
    let op = PathPaymentStrictSendOp {
        send_asset: send.0.clone(),
        send_amount: send.1,
        destination: destination.to_muxed(),
        dest_asset: receive.0.clone(),
        dest_min: receive.1,
        path: VecM::default(),
    };
    let success = PathPaymentStrictSendResultSuccess { offers: VecM::default(), last: last(destination, receive) };
    let result = PathPaymentStrictSendResult::Success(success);
    Op::new(Body::PathPaymentStrictSend(op), Outcome::PathPaymentStrictSend(result))
}

fn last(destination: impl Party, (asset, amount): (&Asset, i64)) -> SimplePaymentResult {
    SimplePaymentResult { destination: destination.to_account(), asset: asset.clone(), amount }
}

/// Accepts any price from 1/100 to 100.
pub fn pool_deposit(pool: &PoolId, max_amount_a: i64, max_amount_b: i64) -> Op {
    let op = LiquidityPoolDepositOp {
        liquidity_pool_id: pool.clone(),
        max_amount_a,
        max_amount_b,
        min_price: Price { n: 1, d: 100 },
        max_price: Price { n: 100, d: 1 },
    };
    Op::new(Body::LiquidityPoolDeposit(op), Outcome::LiquidityPoolDeposit(LiquidityPoolDepositResult::Success))
}

pub fn pool_withdraw(pool: &PoolId, shares: i64, min_amount_a: i64, min_amount_b: i64) -> Op {
    let op = LiquidityPoolWithdrawOp { liquidity_pool_id: pool.clone(), amount: shares, min_amount_a, min_amount_b };
    Op::new(Body::LiquidityPoolWithdraw(op), Outcome::LiquidityPoolWithdraw(LiquidityPoolWithdrawResult::Success))
}

impl Op {
    /// The trades in the result of an offer or a path payment. Other operations have no place for them.
    pub fn crossing(mut self, atoms: impl IntoIterator<Item = ClaimAtom>) -> Self {
        use {PathPaymentStrictReceiveResult as Receive, PathPaymentStrictSendResult as Send};
        if let Some(success) = self.offer_result() {
            success.offers_claimed = list(atoms);
        } else if let OperationResult::OpInner(
            Outcome::PathPaymentStrictReceive(Receive::Success(PathPaymentStrictReceiveResultSuccess {
                offers, ..
            }))
            | Outcome::PathPaymentStrictSend(Send::Success(PathPaymentStrictSendResultSuccess { offers, .. })),
        ) = &mut self.result
        {
            *offers = list(atoms);
        }
        self
    }

    /// The offer that the result says is on the book: updated if the operation named an id, else created.
    pub fn leaving(mut self, offer: &OfferEntry) -> Self {
        let effect = match self.body {
            Body::ManageSellOffer(ManageSellOfferOp { offer_id: 1.., .. })
            | Body::ManageBuyOffer(ManageBuyOfferOp { offer_id: 1.., .. }) => ManageOfferSuccessResultOffer::Updated,
            _ => ManageOfferSuccessResultOffer::Created,
        };
        if let Some(success) = self.offer_result() {
            success.offer = effect(offer.clone());
        }
        self
    }

    /// The assets between the two ends of a path payment.
    pub fn via(mut self, assets: impl IntoIterator<Item = Asset>) -> Self {
        if let Body::PathPaymentStrictReceive(PathPaymentStrictReceiveOp { path, .. })
        | Body::PathPaymentStrictSend(PathPaymentStrictSendOp { path, .. }) = &mut self.body
        {
            *path = list(assets);
        }
        self
    }

    fn offer_result(&mut self) -> Option<&mut ManageOfferSuccessResult> {
        match &mut self.result {
            OperationResult::OpInner(
                Outcome::ManageSellOffer(ManageSellOfferResult::Success(success))
                | Outcome::CreatePassiveSellOffer(ManageSellOfferResult::Success(success))
                | Outcome::ManageBuyOffer(ManageBuyOfferResult::Success(success)),
            ) => Some(success),
            _ => None,
        }
    }
}
