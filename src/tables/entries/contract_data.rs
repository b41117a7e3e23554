use anyhow::Result;
use sha2::{Digest, Sha256};
use stellar_xdr as xdr;
use stellar_xdr::ScVal;

use super::storage::{self, asset_of_instance};
use super::{Buffers, EntryState, EntryTable, View, key_columns, text};
use crate::contracts::code;
use crate::ledger::{Asset, NetChange, Strkey, entry, hash_xdr, to_xdr, write_xdr};
use crate::schema::{Bytes, Datum, Digits, Hex, Json, JsonWriter, Lossy, table};
use crate::tables::plain::write_plain;
use crate::tables::scval::write_json;
use crate::tables::{EnumName, Known, Out, Owner, Owners, PlainJson, Profile, Xdr};

const KEY_TYPE: &str = "ScValTypeScv";
const DURABILITY: &str = "ContractDataDurability";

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
        /// The asset whose contract this is: `native` or `CODE:ISSUER`, as in `balances` and a watchlist.
        /// No value unless the entry is an asset contract's instance.
        token: Option<Asset<'a>> => since(2),
        /// The key, as plain JSON like that of `contract_calls`. No value if it is void.
        key_plain: Option<PlainJson<'a>> => since(3),
        /// The value, likewise. An instance's own storage is under `storage`.
        val_plain: Option<PlainJson<'a>> => since(3),
        /// The Wasm that the contract runs, in hex: `contract_code_hash` in `contract_code`. No value unless the entry
        /// is an instance that names one, or the entry in which an owner keeps it for those that refer to its tag.
        wasm_hash: Option<Hex<[u8; 32]>> => since(3),
        ..state: EntryState,
    }
}

impl EntryTable for ContractData {
    const PROFILE: Profile = Profile {
        ends_when_archived: true,
        ..Profile::entries(
            &[xdr::LedgerEntryType::ContractData],
            Owners::Entry(&[Owner::Address("contract_id"), Owner::BalanceKey("key")]),
        )
    };

    fn convert<'a>(
        change: &NetChange<'a>,
        view: &View<'_, 'a>,
        buffers: &mut Buffers,
        out: &mut Out<Self>,
    ) -> Result<()> {
        let xdr::LedgerEntryData::ContractData(data) = &change.entry.data else { return Ok(()) };
        if is_nonce(&data.key) {
            return Ok(());
        }
        let Buffers { json: [key_json, value_json], xdr: [ledger_key, whole] } = buffers;
        ledger_key.clear();
        entry::write_key(change.entry, ledger_key);
        whole.clear();
        write_xdr(data, whole);
        let asset = asset_of_instance(data, view.network);
        let asset = asset.as_ref().map(Asset::from);
        // An asset contract keeps no balance in temporary storage.
        let balance = balance(data).filter(|_| storage::persistent_owner(data).is_some());
        let row = ContractDataRow {
            contract_id: (&data.contract).into(),
            contract_key_type: EnumName(KEY_TYPE, data.key.name()),
            contract_durability: EnumName(DURABILITY, data.durability.name()),
            asset_type: asset.map(Asset::type_name),
            asset_code: asset.and_then(Asset::code_text),
            asset_issuer: asset.and_then(Asset::issuer),
            balance_holder: balance.map(|(holder, _)| holder),
            balance: balance.map(|(_, amount)| Digits(amount)),
            ledger_key_hash: Hex(Sha256::digest(&ledger_key).into()),
            ledger_key_hash_base_64: Bytes(ledger_key),
            key: Xdr(&data.key),
            key_decoded: key_json.build(|json| write_json(json, &data.key)).0,
            // The entry and its `LedgerKey` each have four bytes and then the same fields, up to the value.
            val: Bytes(whole.get(ledger_key.len()..).unwrap_or_default()),
            val_decoded: value_json.build(|json| write_json(json, &data.val)).0,
            contract_data_xdr: Bytes(whole),
            token: asset,
            key_plain: PlainJson::unless_null(&data.key),
            val_plain: PlainJson::unless_null(&data.val),
            wasm_hash: wasm_hash(&change.entry.data).map(Hex),
            state: EntryState::new(view, change),
        };
        out.push_entry(&row, row.state.deleted);
        Ok(())
    }

    fn evicted(key: &xdr::LedgerKey) -> Option<[u8; 32]> {
        matches!(key, xdr::LedgerKey::ContractData(data) if !is_nonce(&data.key)).then(|| hash_xdr(key))
    }

    fn known_by(key: &xdr::LedgerKey) -> Known {
        let xdr::LedgerKey::ContractData(data) = key else { return Vec::new() };
        let mut decoded = JsonWriter::default();
        write_json(&mut decoded, &data.key);
        let own = [
            ("contract_id", text(Strkey::from(&data.contract))),
            ("contract_key_type", text(EnumName(KEY_TYPE, data.key.name()))),
            ("contract_durability", text(EnumName(DURABILITY, data.durability.name()))),
            ("key", Datum::Bytes(to_xdr(&data.key).into())),
            ("key_decoded", Datum::Json(decoded.out.into())),
        ];
        let plain = PlainJson::unless_null(&data.key).map(|PlainJson(value)| {
            let mut json = JsonWriter::default();
            write_plain(&mut json, value);
            ("key_plain", Datum::Json(json.out.into()))
        });
        key_columns(key).into_iter().chain(own).chain(plain).collect()
    }
}

fn wasm_hash(entry: &xdr::LedgerEntryData) -> Option<[u8; 32]> {
    match code::instance(entry) {
        Some((_, xdr::ContractExecutable::Wasm(hash))) => Some(hash.0),
        _ => code::reference(entry).map(|(_, hash)| hash.0),
    }
}

fn is_nonce(key: &ScVal) -> bool {
    matches!(key, ScVal::LedgerKeyNonce(_))
}

/// The holder and the amount, if the entry is shaped like a balance in an asset contract.
fn balance(data: &xdr::ContractDataEntry) -> Option<(Strkey<'_>, i128)> {
    let holder = storage::balance_holder(&data.key).filter(|holder| matches!(holder, Strkey::Contract(_)))?;
    Some((holder, storage::asset_balance(&data.val)?.0))
}
