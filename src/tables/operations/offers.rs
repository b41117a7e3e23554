use stellar_xdr as xdr;

use super::Details;
use crate::schema::Amount;

impl<'a> Details<'_, '_, 'a> {
    pub(super) fn offer(
        &mut self,
        id: Option<i64>,
        amount: i64,
        price: &xdr::Price,
        selling: &'a xdr::Asset,
        buying: &'a xdr::Asset,
    ) {
        self.object.optional("offer_id", id);
        self.object.field("amount", Amount(amount));
        self.price("", price);
        self.asset("buying_", buying);
        self.asset("selling_", selling);
    }

    pub(super) fn price(&mut self, prefix: &str, price: &xdr::Price) {
        self.object.field((prefix, "price"), rounded(price));
        self.object.object((prefix, "price_r"), |ratio| {
            ratio.field("n", price.n);
            ratio.field("d", price.d);
        });
    }
}

/// The quotient to seven decimals, halves away from zero. There is none if the denominator is 0.
fn rounded(price: &xdr::Price) -> Option<Amount> {
    let halves = (i64::from(price.n) * 20_000_000).checked_div(price.d.into())?;
    Some(Amount((halves + halves.signum()) / 2))
}
