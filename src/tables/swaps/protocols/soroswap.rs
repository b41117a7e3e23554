//! Soroswap: the topics `SoroswapPair` and `swap`, with what went in and out of each reserve. It names no token.

use stellar_xdr::ContractEvent;

use super::{Report, Reported, after, field, number};

pub(super) fn read(events: &[ContractEvent]) -> Option<Report<'_>> {
    let (_, data) = after(events.first()?, &["SoroswapPair", "swap"])?;
    let amount = |name| Some(Reported { token: None, amount: number(field(data, name)?)? });
    // A gift to the pair counts as paid in at its next swap, so both reserves can have an inflow.
    if amount("amount_1_out")?.amount > amount("amount_1_in")?.amount {
        Some(Report { given: amount("amount_0_in")?, got: amount("amount_1_out")? })
    } else {
        Some(Report { given: amount("amount_1_in")?, got: amount("amount_0_out")? })
    }
}
