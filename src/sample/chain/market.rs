//! The order books.
//!
//! Offers rest on their own side of a fixed price, so a book is never crossed. An offer's amount is a
//! multiple of its price's denominator and is taken in such lots, so no trade needs rounding.

use stellar_xdr::*;

use super::world::{World, line_key};
use crate::sample::{Op, atom, entry, eur, native, op, usd};

/// The most offers on one side of a book.
const DEPTH: usize = 20;

/// One side of a book: the offers that sell one asset for another.
#[derive(Clone, Copy)]
pub(super) enum Side {
    LumensForUsd,
    UsdForLumens,
    EurForUsd,
    UsdForEur,
}

impl Side {
    pub const ALL: [Self; 4] = [Self::LumensForUsd, Self::UsdForLumens, Self::EurForUsd, Self::UsdForEur];

    /// What the offers sell, and what they buy.
    fn assets(self) -> (Asset, Asset) {
        match self {
            Self::LumensForUsd => (native(), usd()),
            Self::UsdForLumens => (usd(), native()),
            Self::EurForUsd => (eur(), usd()),
            Self::UsdForEur => (usd(), eur()),
        }
    }

    /// The price `margin` thousandths of a dollar away from the middle, in the seller's favour.
    fn price(self, margin: i32) -> (i32, i32) {
        match self {
            Self::LumensForUsd => (250 + margin, 1_000),
            Self::UsdForLumens => (1_000, 250 - margin),
            Self::EurForUsd => (1_100 + margin, 1_000),
            Self::UsdForEur => (1_000, 1_100 - margin),
        }
    }
}

/// What a taker got from a book.
#[derive(Default)]
struct Fill {
    atoms: Vec<ClaimAtom>,
    events: Vec<ContractEvent>,
    received: i64,
    paid: i64,
    worst_price: (i32, i32),
}

/// Why a taker got nothing.
enum Miss {
    EmptyBook,
    OwnOffer,
}

impl World {
    /// Best price first, then oldest first.
    fn book(&self, side: Side) -> Vec<OfferEntry> {
        let (selling, buying) = side.assets();
        let offers =
            self.store.scan(LedgerKey::Offer(LedgerKeyOffer::default())).filter_map(|entry| match &entry.data {
                LedgerEntryData::Offer(offer) if offer.selling == selling && offer.buying == buying => {
                    Some(offer.clone())
                }
                _ => None,
            });
        let mut offers: Vec<_> = offers.collect();
        offers.sort_by(|a, b| (a.price.n * b.price.d, a.offer_id).cmp(&(b.price.n * a.price.d, b.offer_id)));
        offers
    }

    /// Replaces the seller's offer on this side, or makes one. If the side is full, buys from it.
    pub fn offer(&mut self, seller: &AccountId, side: Side, amount: i64) -> Op {
        let book = self.book(side);
        // An operation that makes an offer names the id 0.
        let (named_id, id) = match book.iter().find(|offer| offer.seller_id == *seller) {
            Some(own) => {
                self.withdraw_offer(own);
                (own.offer_id, own.offer_id)
            }
            None if book.len() >= DEPTH => return self.buy(seller, side, amount),
            None => {
                self.last_offer_id += 1;
                (0, self.last_offer_id)
            }
        };
        let (selling, buying) = side.assets();
        let price = side.price(self.rng.i32(1..12));
        let amount = lots(amount, price.1) * i64::from(price.1);
        let offer = entry::offer(seller, id, &selling, &buying, amount, price).body;
        self.place_offer(&offer);
        op::sell_offer(named_id, &selling, &buying, amount, price).source(seller).leaving(&offer)
    }

    /// Deletes the seller's offer on this side, or if there is none makes one of `amount`.
    pub fn cancel_or_offer(&mut self, seller: &AccountId, side: Side, amount: i64) -> Op {
        let Some(own) = self.book(side).into_iter().find(|offer| offer.seller_id == *seller) else {
            return self.offer(seller, side, amount);
        };
        self.withdraw_offer(&own);
        op::sell_offer(own.offer_id, &own.selling, &own.buying, 0, (own.price.n, own.price.d)).source(seller)
    }

    /// Buys about `amount` of what this side sells. If the side is empty, offers on it instead.
    pub fn buy(&mut self, taker: &AccountId, side: Side, amount: i64) -> Op {
        let (wanted, given) = side.assets();
        match self.fill(taker, side, amount) {
            Ok(fill) => op::buy_offer(0, &given, &wanted, fill.received, fill.worst_price)
                .source(taker)
                .crossing(fill.atoms)
                .events(fill.events),
            Err(Miss::EmptyBook) => self.offer(taker, side, amount),
            Err(Miss::OwnOffer) => op::buy_offer(0, &given, &wanted, amount, side.price(12))
                .source(taker)
                .fails(OperationResultTr::ManageBuyOffer(ManageBuyOfferResult::CrossSelf)),
        }
    }

    /// Pays about `amount` of what this side sells, bought from it on the way.
    pub fn pay_through_book(&mut self, from: &AccountId, to: &AccountId, side: Side, amount: i64) -> Op {
        let (wanted, given) = side.assets();
        let result = match self.fill(from, side, amount) {
            Ok(fill) => {
                return op::strict_receive(to, (&given, fill.paid + fill.paid / 100), (&wanted, fill.received))
                    .source(from)
                    .crossing(fill.atoms)
                    .events(fill.events)
                    .event(self.deliver(from, to, &wanted, fill.received));
            }
            Err(Miss::EmptyBook) => PathPaymentStrictReceiveResult::TooFewOffers,
            Err(Miss::OwnOffer) => PathPaymentStrictReceiveResult::OfferCrossSelf,
        };
        op::strict_receive(to, (&given, amount * 5), (&wanted, amount))
            .source(from)
            .fails(OperationResultTr::PathPaymentStrictReceive(result))
    }

    /// Takes the best offers until `amount` is reached, the book ends or the taker's own offer is next.
    fn fill(&mut self, taker: &AccountId, side: Side, amount: i64) -> Result<Fill, Miss> {
        let book = self.book(side);
        match book.first() {
            None => return Err(Miss::EmptyBook),
            Some(best) if best.seller_id == *taker => return Err(Miss::OwnOffer),
            Some(_) => {}
        }
        let mut fill = Fill::default();
        for mut offer in book.into_iter().take_while(|offer| offer.seller_id != *taker) {
            let Price { n, d } = offer.price;
            let lots = lots(offer.amount.min(amount - fill.received), d);
            let sold = lots * i64::from(d);
            let bought = lots * i64::from(n);
            self.withdraw_offer(&offer);
            offer.amount -= sold;
            if offer.amount > 0 {
                self.place_offer(&offer);
            }
            let seller = &offer.seller_id;
            fill.atoms.push(atom::offer(seller, offer.offer_id, (&offer.selling, sold), (&offer.buying, bought)));
            fill.events.push(self.transfer(taker, seller, &offer.buying, bought));
            fill.events.push(self.transfer(seller, taker, &offer.selling, sold));
            fill.received += sold;
            fill.paid += bought;
            fill.worst_price = (n, d);
            if offer.amount > 0 || fill.received >= amount {
                break;
            }
        }
        Ok(fill)
    }

    fn place_offer(&mut self, offer: &OfferEntry) {
        self.store.put(LedgerEntry { data: LedgerEntryData::Offer(offer.clone()), ..Default::default() });
        self.hold_for(offer, 1);
    }

    fn withdraw_offer(&mut self, offer: &OfferEntry) {
        self.store.remove(&offer.to_key().into());
        self.hold_for(offer, -1);
    }

    /// Adds an offer's subentry and liabilities to its seller, or with a `sign` of -1 takes them off.
    fn hold_for(&mut self, offer: &OfferEntry, sign: i32) {
        let selling = i64::from(sign) * offer.amount;
        let buying = selling / i64::from(offer.price.d) * i64::from(offer.price.n);
        self.add_subentries(&offer.seller_id, sign);
        self.edit_liabilities(&offer.seller_id, &offer.selling, |liabilities| liabilities.selling += selling);
        self.edit_liabilities(&offer.seller_id, &offer.buying, |liabilities| liabilities.buying += buying);
    }

    fn edit_liabilities(&mut self, owner: &AccountId, asset: &Asset, edit: impl FnOnce(&mut Liabilities)) {
        match asset {
            Asset::Native => {
                self.update_account(owner, |account| entry::with_account_v1(account, |v1| edit(&mut v1.liabilities)));
            }
            _ => self.update_trustline(&line_key(owner, asset), |line| {
                entry::with_trustline_v1(line, |v1| edit(&mut v1.liabilities));
            }),
        }
    }
}

/// How many whole lots fit in `amount`, and at least one.
fn lots(amount: i64, lot: i32) -> i64 {
    (amount / i64::from(lot)).max(1)
}
