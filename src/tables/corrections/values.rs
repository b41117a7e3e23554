//! Turns today's rows, as JSON, back into what release 0.1.0 wrote.

use serde_json::Value;
use stellar_xdr as xdr;

use crate::ledger::Strkey;

/// Takes one correction out of today's row, and says whether that changed it. The row that was written comes second.
pub(super) type Reversal = fn(&mut Value, &Value) -> bool;

/// Says whether that changed the row.
pub(super) fn set(row: &mut Value, column: &str, value: Value) -> bool {
    row.get_mut(column).filter(|held| **held != value).map(|held| *held = value).is_some()
}

fn remove(object: Option<&mut Value>, key: &str) -> bool {
    object.and_then(Value::as_object_mut).and_then(|object| object.remove(key)).is_some()
}

/// Today's row no longer tells which U+FFFD was a NUL, so this one corrects the row that was written.
pub(super) fn replace_nuls(value: &mut Value) -> bool {
    let each = |changed: bool, inner: &mut Value| replace_nuls(inner) | changed;
    match value {
        Value::String(text) if text.contains('\0') => {
            *text = text.replace('\0', "\u{fffd}");
            true
        }
        Value::Array(items) => items.iter_mut().fold(false, each),
        Value::Object(fields) => fields.values_mut().fold(false, each),
        _ => false,
    }
}

pub(super) fn join_muxed_topics(row: &mut Value, written: &Value) -> bool {
    let from = join_muxed(row, written, "from");
    let Some(id) = join_muxed(row, written, "to") else { return from.is_some() };
    set(row, "to_muxed", Value::Null);
    if written["to_muxed_id"].is_null() && row["to_muxed_id"].as_str() == Some(&id.to_string()) {
        set(row, "to_muxed_id", Value::Null);
    }
    true
}

/// Takes the written address, if it is today's with an id, and returns that id.
fn join_muxed(row: &mut Value, written: &Value, column: &str) -> Option<u64> {
    let address: xdr::ScAddress = written[column].as_str()?.parse().ok()?;
    let address = Strkey::from(&address);
    let id = address.muxed_id().filter(|_| row[column] == address.unmuxed().to_string())?;
    set(row, column, written[column].clone());
    Some(id)
}

pub(super) fn drop_muxed_credit(row: &mut Value, _: &Value) -> bool {
    if row["details"]["contract_event_type"].is_null() {
        return false;
    }
    if row["type_string"] == "account_credited" {
        return set(row, "address_muxed", Value::Null);
    }
    remove(row.get_mut("details"), "contract_muxed") | remove(row.get_mut("details"), "contract_muxed_id")
}

pub(super) fn drop_balance_changes(row: &mut Value, _: &Value) -> bool {
    if row["details"]["type"] != "invoke_contract" {
        return remove(row.get_mut("details"), "asset_balance_changes");
    }
    let changes = row.pointer_mut("/details/asset_balance_changes").and_then(Value::as_array_mut);
    changes.into_iter().flatten().fold(false, |changed, change| remove(Some(change), "destination_muxed_id") | changed)
}

pub(super) fn trust_temporary_balance(row: &mut Value, written: &Value) -> bool {
    if row["contract_durability"] != "ContractDataDurabilityTemporary" || written["balance"].is_null() {
        return false;
    }
    let holder = row["key_decoded"]["vec"][1]["address"].clone();
    let amount = row["val_decoded"]["map"][0]["val"]["i128"].clone();
    set(row, "balance_holder", holder) | set(row, "balance", amount)
}
