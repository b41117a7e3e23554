//! A watchlist's verdict on a row that was written earlier, and whose entry is no longer at hand.

use serde_json::Value;
use stellar_xdr as xdr;
use stellar_xdr::ReadXdr;

use super::TableId;
use super::profile::Owner;
use crate::ledger::{Asset, Strkey};
use crate::watch::Watchlist;

/// Deep enough for `Balance(address)`, the only key of contract storage that a watchlist looks into.
const KEY_DEPTH: u32 = 32;

/// Whether an encoder with `watchlist` would write this row, given as the stream's JSON at any revision. A row that
/// cannot be read is kept, and so is any row of a table that does not name its owners in columns.
pub(crate) fn keeps_stored(watchlist: &Watchlist, table: TableId, row: &Value) -> bool {
    let is_subject = |&owner| is_subject(watchlist, owner, row) != Some(false);
    table.profile().owners.columns().is_none_or(|owners| owners.iter().any(is_subject))
}

/// `None` if that part of the row cannot be read.
fn is_subject(watchlist: &Watchlist, owner: Owner, row: &Value) -> Option<bool> {
    let has_address = |value: &Value| match value {
        Value::Null => Some(false),
        value => Some(watchlist.has_address((&address(value)?).into())),
    };
    match owner {
        Owner::Address(column) => has_address(row.get(column)?),
        Owner::Asset(prefix) => has_asset(watchlist, |part| &row[format!("{prefix}_{part}")]),
        Owner::Each(list, field) => {
            let verdicts = row[list].as_array()?.iter().map(|item| has_address(item.get(field)?));
            Some(verdicts.collect::<Option<Vec<_>>>()?.contains(&true))
        }
        Owner::BalanceKey(column) => {
            let bytes = base64_simd::STANDARD.decode_to_vec(row[column].as_str()?).ok()?;
            let limits = xdr::Limits { depth: KEY_DEPTH, len: bytes.len() };
            Some(xdr::ScVal::from_xdr(&bytes, limits).is_ok_and(|key| watchlist.has_holder_of(&key)))
        }
    }
}

fn has_asset<'r>(watchlist: &Watchlist, part: impl Fn(&str) -> &'r Value) -> Option<bool> {
    let is_short = match part("type").as_str()? {
        "native" => return Some(watchlist.has_asset(Asset::Native)),
        "pool_share" => return Some(false),
        other => other == "credit_alphanum4",
    };
    let code = part("code").as_str()?.as_bytes();
    let mut padded = [0; 12];
    padded.get_mut(..code.len())?.copy_from_slice(code);
    let issuer = address(part("issuer"))?;
    let issuer = Strkey::from(&issuer).key();
    Some(watchlist.has_asset(match is_short {
        true => Asset::Alphanum4(padded.first_chunk()?, issuer),
        false => Asset::Alphanum12(&padded, issuer),
    }))
}

fn address(value: &Value) -> Option<xdr::ScAddress> {
    value.as_str()?.parse().ok()
}
