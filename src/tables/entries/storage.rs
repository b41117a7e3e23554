//! Readings of what contracts store. Any contract can store anything, so a shape alone proves nothing about an asset.

use stellar_xdr as xdr;
use stellar_xdr::ScVal;

use crate::ledger::{Asset, Network, Strkey, credit_asset, symbol};

/// The contract that owns the entry, unless the entry is temporary.
pub fn persistent_owner(data: &xdr::ContractDataEntry) -> Option<&[u8; 32]> {
    match (&data.contract, data.durability) {
        (xdr::ScAddress::Contract(id), xdr::ContractDataDurability::Persistent) => Some(&id.0.0),
        _ => None,
    }
}

/// What a contract stores in its instance, if the entry is that.
pub fn instance(data: &xdr::ContractDataEntry) -> Option<&[xdr::ScMapEntry]> {
    let (ScVal::LedgerKeyContractInstance, ScVal::ContractInstance(instance)) = (&data.key, &data.val) else {
        return None;
    };
    Some(instance.storage.as_ref()?)
}

/// The asset that an instance says it is the contract of, if the contract's id bears that out.
pub fn asset_of_instance(data: &xdr::ContractDataEntry, network: &Network) -> Option<xdr::Asset> {
    claimed_asset(data)
        .filter(|asset| Strkey::from(&data.contract) == Strkey::Contract(&Asset::from(asset).contract_id(network)))
}

/// The asset that an instance says it is the contract of.
pub fn claimed_asset(data: &xdr::ContractDataEntry) -> Option<xdr::Asset> {
    let is_info = |entry: &&xdr::ScMapEntry| matches!(variant(&entry.key), Some((b"AssetInfo", [])));
    match variant(&instance(data)?.iter().find(is_info)?.val)? {
        (b"Native", []) => Some(xdr::Asset::Native),
        (b"AlphaNum4" | b"AlphaNum12", [info]) => match fields(info, ["asset_code", "issuer"])? {
            [ScVal::String(code), ScVal::Bytes(issuer)] => credit_asset(code, issuer.as_slice().try_into().ok()?),
            _ => None,
        },
        _ => None,
    }
}

/// The address in a key of the form `Balance(address)`, under which tokens keep what someone holds.
pub fn balance_holder(key: &ScVal) -> Option<Strkey<'_>> {
    let (b"Balance", [ScVal::Address(holder)]) = variant(key)? else { return None };
    Some(holder.into())
}

/// The amount and whether it is authorised, if the value is shaped like a balance in an asset contract.
pub fn asset_balance(value: &ScVal) -> Option<(i128, bool)> {
    match fields(value, ["amount", "authorized", "clawback"])? {
        [ScVal::I128(amount), ScVal::Bool(authorized), ScVal::Bool(_)] if amount.hi >= 0 => {
            Some((amount.into(), *authorized))
        }
        _ => None,
    }
}

/// A contract stores an enum as a vector: the variant's name, then its values.
pub fn variant(value: &ScVal) -> Option<(&[u8], &[ScVal])> {
    let ScVal::Vec(Some(items)) = value else { return None };
    let (name, values) = items.split_first()?;
    Some((symbol(name)?, values))
}

/// A contract stores a struct as a map. These are its values, if it has exactly the fields `names`.
fn fields<'a, const N: usize>(value: &'a ScVal, names: [&str; N]) -> Option<[&'a ScVal; N]> {
    let ScVal::Map(Some(map)) = value else { return None };
    let entries: &[xdr::ScMapEntry; N] = map.as_slice().try_into().ok()?;
    let named = entries.iter().zip(names).all(|(entry, name)| symbol(&entry.key) == Some(name.as_bytes()));
    named.then(|| entries.each_ref().map(|entry| &entry.val))
}
