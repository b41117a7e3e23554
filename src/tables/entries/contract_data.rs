use anyhow::Result;
use sha2::{Digest, Sha256};
use stellar_xdr as xdr;
use stellar_xdr::ScVal;

use super::EntryState;
use crate::ledger::{Asset, Ledger, Network, Strkey, credit_asset, entry, hash_xdr, symbol, write_xdr};
use crate::schema::{Bytes, Digits, Hex, Json, JsonWriter, Lossy, table};
use crate::tables::scval::write_json;
use crate::tables::{EnumName, Out, Table, Xdr};

table! {
    /// One row for each entry of contract storage that a ledger created, changed, restored or removed. The nonces of
    /// authorisations are left out.
    pub table ContractData("contract_data", Entry);

    /// `ledger_key_hash`
    key = |row| row.ledger_key_hash;

    pub struct ContractDataRow<'a> {
        /// The contract that owns it.
        contract_id: Strkey<'a>,
        /// The type of its key, such as `ScValTypeScvVec`.
        contract_key_type: EnumName,
        /// `ContractDataDurabilityTemporary` or `ContractDataDurabilityPersistent`.
        contract_durability: EnumName,
        /// The type of the asset whose contract this is. No value unless the entry is an asset contract's instance.
        asset_type: Option<&'a str> => or_filler(),
        /// That asset's code. No value for lumens and other entries.
        asset_code: Option<Lossy<'a>> => or_filler(),
        /// That asset's issuer. No value for lumens and other entries.
        asset_issuer: Option<Strkey<'a>> => or_filler(),
        /// The contract whose balance this is. No value unless the entry is shaped like an asset contract's balance,
        /// which any contract can imitate.
        balance_holder: Option<Strkey<'a>> => or_filler(),
        /// That balance in stroops, in decimal. No value for other entries.
        balance: Option<Digits<i128>> => or_filler(),
        /// The SHA-256 of the XDR `LedgerKey`, in hex. It is `key_hash` in `ttl`.
        ledger_key_hash: Hex<[u8; 32]>,
        /// The XDR `LedgerKey`: despite the name, not its hash.
        ledger_key_hash_base_64: Bytes<'a>,
        /// The key, as an XDR `SCVal`.
        key: Xdr<'a, ScVal>,
        /// The key, as SEP-51 JSON.
        key_decoded: Json<'a>,
        /// The value, as an XDR `SCVal`.
        val: Bytes<'a>,
        /// The value, as SEP-51 JSON.
        val_decoded: Json<'a>,
        /// The XDR `ContractDataEntry`.
        contract_data_xdr: Bytes<'a>,
        ..state: EntryState,
    }
}

impl Table for ContractData {
    fn rows(ledger: &Ledger, out: &mut Out<Self>) -> Result<()> {
        let (mut key_json, mut value_json) = (JsonWriter::default(), JsonWriter::default());
        let (mut ledger_key, mut whole) = (Vec::new(), Vec::new());
        for change in ledger.entry_changes(xdr::LedgerEntryType::ContractData)? {
            let xdr::LedgerEntryData::ContractData(data) = &change.entry.data else { continue };
            if is_nonce(&data.key) {
                continue;
            }
            if !out.keeps(Some((&data.contract).into())) {
                out.pass_over();
                continue;
            }
            ledger_key.clear();
            entry::write_key(change.entry, &mut ledger_key);
            whole.clear();
            write_xdr(data, &mut whole);
            let asset = asset_of_instance(data, ledger.network);
            let (asset, balance) = (asset.as_ref().map(Asset::from), balance(data));
            let row = ContractDataRow {
                contract_id: (&data.contract).into(),
                contract_key_type: EnumName("ScValTypeScv", data.key.name()),
                contract_durability: EnumName("ContractDataDurability", data.durability.name()),
                asset_type: asset.map(Asset::type_name),
                asset_code: asset.and_then(Asset::code_text),
                asset_issuer: asset.and_then(Asset::issuer),
                balance_holder: balance.map(|(holder, _)| holder),
                balance: balance.map(|(_, amount)| Digits(amount)),
                ledger_key_hash: Hex(Sha256::digest(&ledger_key).into()),
                ledger_key_hash_base_64: Bytes(&ledger_key),
                key: Xdr(&data.key),
                key_decoded: key_json.build(|json| write_json(json, &data.key)).0,
                // The entry and its `LedgerKey` each have four bytes and then the same fields, up to the value.
                val: Bytes(whole.get(ledger_key.len()..).unwrap_or_default()),
                val_decoded: value_json.build(|json| write_json(json, &data.val)).0,
                contract_data_xdr: Bytes(&whole),
                state: EntryState::new(ledger, change),
            };
            out.push_entry(&row, row.state.deleted);
        }
        for evicted in ledger.evictions() {
            if let xdr::LedgerKey::ContractData(key) = evicted
                && !is_nonce(&key.key)
                && out.keeps(Some((&key.contract).into()))
            {
                out.evict(Hex(hash_xdr(evicted)));
            }
        }
        Ok(())
    }
}

fn is_nonce(key: &ScVal) -> bool {
    matches!(key, ScVal::LedgerKeyNonce(_))
}

/// The asset that an instance says it is the contract of, if the contract's id bears that out.
fn asset_of_instance(data: &xdr::ContractDataEntry, network: &Network) -> Option<xdr::Asset> {
    let (ScVal::LedgerKeyContractInstance, ScVal::ContractInstance(instance)) = (&data.key, &data.val) else {
        return None;
    };
    let is_info = |entry: &&xdr::ScMapEntry| matches!(variant(&entry.key), Some((b"AssetInfo", [])));
    let asset = match variant(&instance.storage.as_ref()?.iter().find(is_info)?.val)? {
        (b"Native", []) => xdr::Asset::Native,
        (b"AlphaNum4" | b"AlphaNum12", [info]) => match fields(info, ["asset_code", "issuer"])? {
            [ScVal::String(code), ScVal::Bytes(issuer)] => credit_asset(code, issuer.as_slice().try_into().ok()?)?,
            _ => return None,
        },
        _ => return None,
    };
    (Strkey::from(&data.contract) == Strkey::Contract(&Asset::from(&asset).contract_id(network))).then_some(asset)
}

/// The holder and the amount, if the entry is shaped like a balance in an asset contract.
fn balance(data: &xdr::ContractDataEntry) -> Option<(Strkey<'_>, i128)> {
    let (b"Balance", [ScVal::Address(xdr::ScAddress::Contract(holder))]) = variant(&data.key)? else { return None };
    match fields(&data.val, ["amount", "authorized", "clawback"])? {
        [ScVal::I128(amount), ScVal::Bool(_), ScVal::Bool(_)] if amount.hi >= 0 => Some((holder.into(), amount.into())),
        _ => None,
    }
}

/// A contract stores an enum as a vector: the variant's name, then its values.
fn variant(value: &ScVal) -> Option<(&[u8], &[ScVal])> {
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
