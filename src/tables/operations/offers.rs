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
        self.object.field((prefix, "price"), (price.d != 0).then(|| f64::from(price.n) / f64::from(price.d)));
        self.object.object((prefix, "price_r"), |ratio| {
            ratio.field("n", price.n);
            ratio.field("d", price.d);
        });
    }
}
