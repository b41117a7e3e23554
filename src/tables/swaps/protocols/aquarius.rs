//! Aquarius: the topics `trade`, token in, token out and caller, with a vector of amount in, amount out and fee.

use stellar_xdr::{ContractEvent, ScVal};

use super::{Report, Reported, after};

pub(super) fn read(events: &[ContractEvent]) -> Option<Report<'_>> {
    let ([token_in, token_out, _caller], ScVal::Vec(Some(amounts))) = after(events.first()?, &["trade"])? else {
        return None;
    };
    let [amount_in, amount_out, ..] = amounts.as_slice() else { return None };
    Some(Report { given: Reported::of(token_in, amount_in)?, got: Reported::of(token_out, amount_out)? })
}
