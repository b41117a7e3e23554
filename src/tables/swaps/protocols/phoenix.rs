//! Phoenix: an event for each field of a swap, with the topics `swap` and the field's name. The first is `sender`.

use stellar_xdr::ContractEvent;

use super::{Report, Reported, after};

/// Constant-product pools have this many, and stable pools fewer.
const MOST_FIELDS: usize = 8;

pub(super) fn read(events: &[ContractEvent]) -> Option<Report<'_>> {
    let first = events.first()?;
    after(first, &["swap", "sender"])?;
    let own = events.iter().take(MOST_FIELDS).take_while(|event| event.contract_id == first.contract_id);
    let field = |name| own.clone().find_map(|event| Some(after(event, &["swap", name])?.1));
    let side = |token, amount| Reported::of(field(token)?, field(amount)?);
    Some(Report { given: side("sell_token", "offer_amount")?, got: side("buy_token", "return_amount")? })
}
