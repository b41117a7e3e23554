//! The events in which pools report a swap. They are only the contract's word, which `evidence` then checks.

mod aquarius;
mod comet;
mod phoenix;
mod soroswap;

use stellar_xdr as xdr;
use stellar_xdr::ScVal;

use crate::ledger::{symbol, word};

/// Reads a swap that begins with the first of an operation's remaining events.
type ReadSwap = for<'a> fn(&'a [xdr::ContractEvent]) -> Option<Report<'a>>;

/// Each value of the column `protocol`, with its reader.
const PROTOCOLS: [(&str, ReadSwap); 4] =
    [("aquarius", aquarius::read), ("comet", comet::read), ("phoenix", phoenix::read), ("soroswap", soroswap::read)];

/// What a pool says that the taker gave and got.
#[derive(Clone, Copy)]
pub(super) struct Report<'a> {
    pub given: Reported<'a>,
    pub got: Reported<'a>,
}

#[derive(Clone, Copy)]
pub(super) struct Reported<'a> {
    /// Not every protocol names it.
    pub token: Option<&'a [u8; 32]>,
    pub amount: i128,
}

impl<'a> Reported<'a> {
    fn of(token: &'a ScVal, amount: &ScVal) -> Option<Self> {
        let ScVal::Address(xdr::ScAddress::Contract(token)) = token else { return None };
        Some(Self { token: Some(&token.0.0), amount: number(amount)? })
    }
}

/// The swap that begins with the first of `events`, with its protocol's name.
pub(super) fn read(events: &[xdr::ContractEvent]) -> Option<(&'static str, Report<'_>)> {
    PROTOCOLS.iter().find_map(|&(name, read)| Some((name, read(events)?)))
}

/// The topics of `event` that follow `prefix`, and its data. A string stands for a symbol.
fn after<'a>(event: &'a xdr::ContractEvent, prefix: &[&str]) -> Option<(&'a [ScVal], &'a ScVal)> {
    let xdr::ContractEventBody::V0(body) = &event.body;
    let (leading, rest) = body.topics.split_at_checked(prefix.len())?;
    let is_it = leading.iter().zip(prefix).all(|(topic, name)| word(topic) == Some(name.as_bytes()));
    is_it.then_some((rest, &body.data))
}

/// A field of a struct.
fn field<'a>(record: &'a ScVal, name: &str) -> Option<&'a ScVal> {
    let ScVal::Map(Some(fields)) = record else { return None };
    fields.iter().find(|field| symbol(&field.key) == Some(name.as_bytes())).map(|field| &field.val)
}

fn number(value: &ScVal) -> Option<i128> {
    match value {
        ScVal::I128(parts) => Some(parts.into()),
        ScVal::U128(parts) => u128::from(parts).try_into().ok(),
        _ => None,
    }
}
