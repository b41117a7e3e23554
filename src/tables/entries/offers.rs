use anyhow::{Result, ensure};
use stellar_xdr as xdr;

use super::{Buffers, EntryState, EntryTable, View, text};
use crate::ledger::entry::sponsor;
use crate::ledger::{Asset, NetChange, Strkey};
use crate::schema::{Amount, Datum, Digits, Lossy, table};
use crate::tables::{Known, Out, Owner, Owners, Profile};

table! {
    /// One row for each offer that a ledger created, changed or removed.
    pub table Offers("offers", Entry);

    /// `offer_id`
    key = |row| Digits(row.offer_id);

    pub struct OfferRow<'a> {
        /// The account that made it.
        seller_id: Strkey<'a>,
        /// Its id.
        offer_id: i64,
        /// The type of the asset on offer: `native`, `credit_alphanum4` or `credit_alphanum12`.
        selling_asset_type: &'a str,
        /// That asset's code. No value for lumens.
        selling_asset_code: Option<Lossy<'a>> => or_filler(),
        /// That asset's issuer. No value for lumens.
        selling_asset_issuer: Option<Strkey<'a>> => or_filler(),
        /// That asset's id.
        selling_asset_id: i64,
        /// The type of the asset that is wanted in return.
        buying_asset_type: &'a str,
        /// That asset's code. No value for lumens.
        buying_asset_code: Option<Lossy<'a>> => or_filler(),
        /// That asset's issuer. No value for lumens.
        buying_asset_issuer: Option<Strkey<'a>> => or_filler(),
        /// That asset's id.
        buying_asset_id: i64,
        /// How much is still on offer.
        amount: Amount,
        /// The price's numerator.
        pricen: i32,
        /// The price's denominator.
        priced: i32,
        /// How much is wanted for one unit on offer: `pricen` over `priced`, as a float.
        price: f64,
        /// Its flags: 1 passive.
        flags: u32,
        /// The account that pays its reserve. No value if the seller does.
        sponsor: Option<Strkey<'a>>,
        /// The asset on offer: `native` or `CODE:ISSUER`, as in `balances` and a watchlist.
        selling_token: Option<Asset<'a>> => since(2),
        /// The asset that is wanted in return, spelt the same way.
        buying_token: Option<Asset<'a>> => since(2),
        ..state: EntryState,
    }
}

impl EntryTable for Offers {
    const PROFILE: Profile = Profile::entries(
        &[xdr::LedgerEntryType::Offer],
        Owners::ChangingEntry(&[
            Owner::Address("seller_id"),
            Owner::Asset("selling_asset"),
            Owner::Asset("buying_asset"),
        ]),
    );

    fn convert<'a>(change: &NetChange<'a>, view: &View<'_, 'a>, _: &mut Buffers, out: &mut Out<Self>) -> Result<()> {
        let xdr::LedgerEntryData::Offer(offer) = &change.entry.data else { return Ok(()) };
        ensure!(offer.price.d != 0, "the price of offer {} has a denominator of 0", offer.offer_id);
        let selling = Asset::from(&offer.selling);
        let buying = Asset::from(&offer.buying);
        let row = OfferRow {
            seller_id: (&offer.seller_id).into(),
            offer_id: offer.offer_id,
            selling_asset_type: selling.type_name(),
            selling_asset_code: selling.code_text(),
            selling_asset_issuer: selling.issuer(),
            selling_asset_id: selling.id(),
            buying_asset_type: buying.type_name(),
            buying_asset_code: buying.code_text(),
            buying_asset_issuer: buying.issuer(),
            buying_asset_id: buying.id(),
            amount: Amount(offer.amount),
            pricen: offer.price.n,
            priced: offer.price.d,
            price: f64::from(offer.price.n) / f64::from(offer.price.d),
            flags: offer.flags,
            sponsor: sponsor(change.entry),
            selling_token: Some(selling),
            buying_token: Some(buying),
            state: EntryState::new(view, change),
        };
        out.push_entry(&row, row.state.deleted);
        Ok(())
    }

    fn known_by(key: &xdr::LedgerKey) -> Known {
        let xdr::LedgerKey::Offer(key) = key else { return Vec::new() };
        vec![("seller_id", text(Strkey::from(&key.seller_id))), ("offer_id", Datum::Long(key.offer_id))]
    }
}
