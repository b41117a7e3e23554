//! Contract values without their types, as SQL's JSON functions and filters want them.

use stellar_xdr as xdr;
use stellar_xdr::ScVal;

use super::nested::NULL;
use super::scval::{Printed, write_error, write_json_executable};
pub(super) use crate::contracts::text;
use crate::ledger::Strkey;
use crate::schema::{Form, Json, JsonWriter, Lossy, Text, Type, Value, Writer};

/// Appends a value as plain JSON. It recurses as deep as the value nests.
pub(super) fn write_plain(json: &mut JsonWriter, value: &ScVal) {
    match value {
        ScVal::Void | ScVal::Vec(None) | ScVal::Map(None) => json.value(NULL),
        ScVal::Bool(value) => json.value(*value),
        ScVal::U32(number) => json.value(*number),
        ScVal::I32(number) => json.value(*number),
        ScVal::U64(number) | ScVal::Timepoint(xdr::TimePoint(number)) | ScVal::Duration(xdr::Duration(number)) => {
            json.value(*number);
        }
        ScVal::I64(number) => json.value(*number),
        ScVal::Address(address) => json.value(Strkey::from(address)),
        ScVal::U128(_)
        | ScVal::I128(_)
        | ScVal::U256(_)
        | ScVal::I256(_)
        | ScVal::Bytes(_)
        | ScVal::String(_)
        | ScVal::Symbol(_)
        | ScVal::ExecutableTag(_) => json.value(Printed(value)),
        ScVal::Error(error) => json.object(|object| object.field_with("error", |json| write_error(json, error))),
        ScVal::Vec(Some(items)) => write_plain_array(json, items),
        ScVal::Map(Some(map)) => write_plain_map(json, map),
        ScVal::ContractInstance(instance) => json.object(|object| {
            object.field_with("executable", |json| write_json_executable(json, &instance.executable));
            object.field_with("storage", |json| match &instance.storage {
                Some(storage) => write_plain_map(json, storage),
                None => json.value(NULL),
            });
        }),
        ScVal::LedgerKeyContractInstance => json.value("ledger_key_contract_instance"),
        ScVal::LedgerKeyNonce(key) => json.object(|object| object.field("nonce", key.nonce)),
    }
}

pub(super) fn write_plain_array(json: &mut JsonWriter, values: &[ScVal]) {
    json.array(|list| values.iter().for_each(|value| list.item_with(|json| write_plain(json, value))));
}

/// A value for a column of its own, where JSON's `null` is no value.
pub(super) fn plain_column<'j>(json: &'j mut JsonWriter, value: &ScVal) -> Option<Json<'j>> {
    Some(json.build(|json| write_plain(json, value)).0).filter(|json| json.0 != b"null")
}

fn write_plain_map(json: &mut JsonWriter, map: &[xdr::ScMapEntry]) {
    if !has_text_keys(map) {
        return json.array(|list| {
            for entry in map {
                list.object(|object| {
                    object.field_with("key", |json| write_plain(json, &entry.key));
                    object.field_with("value", |json| write_plain(json, &entry.val));
                });
            }
        });
    }
    // These keys are a stranger's, and `JsonObject` does not escape.
    json.out.push(b'{');
    for (index, entry) in map.iter().enumerate() {
        json.out.extend((index > 0).then_some(b','));
        write_plain(json, &entry.key);
        json.out.push(b':');
        write_plain(json, &entry.val);
    }
    json.out.push(b'}');
}

/// Whether every key is text, and no two would read the same: one would hide the other.
fn has_text_keys(map: &[xdr::ScMapEntry]) -> bool {
    let keys = || map.iter().map_while(|entry| text(&entry.key));
    if keys().count() < map.len() {
        return false;
    }
    let is_shown_as_it_is = |key: &[u8]| key.is_ascii() && !key.contains(&0);
    if keys().all(is_shown_as_it_is) && keys().is_sorted_by(|a, b| a < b) {
        return true;
    }
    let shown: foldhash::HashSet<_> = keys().map(|key| Lossy(key).to_text().replace('\0', "\u{fffd}")).collect();
    shown.len() == map.len()
}

/// A contract value that is shown as plain JSON. A revision that lacks its column spends nothing on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PlainJson<'a>(pub &'a ScVal);

impl<'a> PlainJson<'a> {
    /// For a column in which JSON's `null` is no value.
    pub(super) fn unless_null(value: &'a ScVal) -> Option<Self> {
        (!matches!(value, ScVal::Void | ScVal::Vec(None) | ScVal::Map(None))).then_some(Self(value))
    }
}

impl Value for PlainJson<'_> {
    const TYPE: Type = Type::Json;

    fn write(&self, out: &mut impl Writer) {
        let mut json = JsonWriter::new(Form::Files, Vec::with_capacity(512));
        write_plain(&mut json, self.0);
        out.json(&json.out);
    }
}

/// A contract value that is shown as its plain JSON, but a string without its quotes and escapes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PlainText<'a>(pub &'a ScVal);

impl Text for PlainText<'_> {
    const PLAIN: bool = false;

    fn write_text(&self, out: &mut Vec<u8>) {
        match self.0 {
            ScVal::U128(_)
            | ScVal::I128(_)
            | ScVal::U256(_)
            | ScVal::I256(_)
            | ScVal::Bytes(_)
            | ScVal::String(_)
            | ScVal::Symbol(_)
            | ScVal::Address(_)
            | ScVal::ExecutableTag(_) => Printed(self.0).write_text(out),
            other => {
                let mut json = JsonWriter::new(Form::Stream, std::mem::take(out));
                write_plain(&mut json, other);
                *out = json.out;
            }
        }
    }
}
