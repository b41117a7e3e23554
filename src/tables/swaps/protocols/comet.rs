//! Comet: the topics `POOL` and `swap`, with a struct. The event comes before its transfers.

use stellar_xdr::ContractEvent;

use super::{Report, Reported, after, field};

pub(super) fn read(events: &[ContractEvent]) -> Option<Report<'_>> {
    let (_, data) = after(events.first()?, &["POOL", "swap"])?;
    let side = |token, amount| Reported::of(field(data, token)?, field(data, amount)?);
    Some(Report { given: side("token_in", "token_amount_in")?, got: side("token_out", "token_amount_out")? })
}
