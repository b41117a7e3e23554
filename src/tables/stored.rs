//! The owners of a row that was written earlier, and whose entry is no longer at hand.

use serde_json::Value;
use stellar_xdr as xdr;
use stellar_xdr::ReadXdr;

use super::TableId;
use super::profile::Owner;
use crate::ledger::{Asset, Network, Strkey};
use crate::watch::{Address, Watchlist, balance_holder};

/// Deep enough for `Balance(address)`, the only key of contract storage that a watchlist looks into.
const KEY_DEPTH: u32 = 32;

/// Whether an encoder with `watchlist` would write this row. One whose owners cannot be told is kept.
pub(crate) fn keeps_stored(watchlist: &Watchlist, table: TableId, row: &Value) -> bool {
    owners_of(table, row, watchlist.network()).is_none_or(|owners| owners.into_iter().any(|owner| watchlist.has(owner)))
}

/// The owners of a row, given as the stream's JSON at any revision. `None` if its table does not name them in columns,
/// or those cannot be read.
pub(crate) fn owners_of(table: TableId, row: &Value, network: &Network) -> Option<Vec<Address>> {
    let named = |value: &Value| match value {
        Value::Null => Some(None),
        value => Some(Address::of((&address(value)?).into())),
    };
    let mut owners = Vec::new();
    for &owner in table.profile().owners.columns()? {
        match owner {
            Owner::Address(column) => owners.extend(named(row.get(column)?)?),
            Owner::Asset(prefix) => owners.extend(asset(network, |part| &row[format!("{prefix}_{part}")])?),
            Owner::Each(list, field) => {
                for item in row[list].as_array()? {
                    owners.extend(named(item.get(field)?)?);
                }
            }
            Owner::BalanceKey(column) => {
                let bytes = base64_simd::STANDARD.decode_to_vec(row[column].as_str()?).ok()?;
                let key = xdr::ScVal::from_xdr(&bytes, xdr::Limits { depth: KEY_DEPTH, len: bytes.len() });
                owners.extend(key.ok().as_ref().and_then(balance_holder).and_then(Address::of));
            }
        }
    }
    Some(owners)
}

/// The contract of the asset whose type, code and issuer `part` gives. Pool shares have none.
fn asset<'r>(network: &Network, part: impl Fn(&str) -> &'r Value) -> Option<Option<Address>> {
    let contract = |asset: Asset| Some(Some(Address::Contract(asset.contract_id(network))));
    let is_short = match part("type").as_str()? {
        "native" => return contract(Asset::Native),
        "pool_share" => return Some(None),
        other => other == "credit_alphanum4",
    };
    let code = part("code").as_str()?.as_bytes();
    let mut padded = [0; 12];
    padded.get_mut(..code.len())?.copy_from_slice(code);
    let issuer = address(part("issuer"))?;
    let issuer = Strkey::from(&issuer).key();
    contract(if is_short {
        Asset::Alphanum4(padded.first_chunk()?, issuer)
    } else {
        Asset::Alphanum12(&padded, issuer)
    })
}

fn address(value: &Value) -> Option<xdr::ScAddress> {
    value.as_str()?.parse().ok()
}
