//! Contract values as JSON and as text. Both recurse as deep as the value nests.

use ethnum::{I256, U256};
use stellar_xdr as xdr;
use stellar_xdr::{ContractExecutable, ScError, ScVal};

use super::nested::NULL;
use super::{EnumName, Escaped, SnakeName};
use crate::ledger::Strkey;
use crate::schema::{Civil, Digits, Hex, JsonWriter, Lossy, Text, Value};

/// Appends a value as SEP-51 JSON, which is what stellar-xdr's serde support gives.
pub(super) fn write_json(json: &mut JsonWriter, value: &ScVal) {
    match value {
        ScVal::Bool(value) => tagged(json, "bool", *value),
        ScVal::Void => json.value("void"),
        ScVal::Error(error) => tagged_with(json, "error", |json| write_error(json, error)),
        ScVal::U32(number) => tagged(json, "u32", *number),
        ScVal::I32(number) => tagged(json, "i32", *number),
        ScVal::U64(number) => tagged(json, "u64", Digits(*number)),
        ScVal::I64(number) => tagged(json, "i64", Digits(*number)),
        ScVal::Timepoint(time) => tagged(json, "timepoint", Digits(time.0)),
        ScVal::Duration(duration) => tagged(json, "duration", Digits(duration.0)),
        ScVal::U128(parts) => tagged(json, "u128", Digits(u128::from(parts))),
        ScVal::I128(parts) => tagged(json, "i128", Digits(i128::from(parts))),
        ScVal::U256(parts) => tagged(json, "u256", Wide(u256(parts))),
        ScVal::I256(parts) => tagged(json, "i256", Wide(i256(parts))),
        ScVal::Bytes(bytes) => tagged(json, "bytes", Hex(bytes.as_slice())),
        ScVal::String(text) => tagged(json, "string", Escaped(text)),
        ScVal::Symbol(text) => tagged(json, "symbol", Escaped(text)),
        ScVal::Vec(None) => tagged(json, "vec", NULL),
        ScVal::Vec(Some(items)) => tagged_with(json, "vec", |json| write_json_array(json, items.iter())),
        ScVal::Map(map) => tagged_with(json, "map", |json| write_json_map(json, map.as_ref())),
        ScVal::Address(address) => tagged(json, "address", Strkey::from(address)),
        ScVal::ContractInstance(instance) => tagged_with(json, "contract_instance", |json| {
            json.object(|object| {
                object.field_with("executable", |json| write_json_executable(json, &instance.executable));
                object.field_with("storage", |json| write_json_map(json, instance.storage.as_ref()));
            });
        }),
        ScVal::LedgerKeyContractInstance => json.value("ledger_key_contract_instance"),
        ScVal::LedgerKeyNonce(key) => {
            tagged_with(json, "ledger_key_nonce", |json| tagged(json, "nonce", Digits(key.nonce)));
        }
        ScVal::ExecutableTag(tag) => tagged(json, "executable_tag", Escaped(tag)),
    }
}

/// Appends an array of values, each as [`write_json`] does.
pub(super) fn write_json_array<'a>(json: &mut JsonWriter, values: impl Iterator<Item = &'a ScVal>) {
    json.array(|list| values.for_each(|value| list.item_with(|json| write_json(json, value))));
}

/// Appends an error as an object of its type and its code.
pub(super) fn write_error(json: &mut JsonWriter, error: &ScError) {
    match error_code(error) {
        Ok(code) => tagged(json, SnakeName(error.name()), SnakeName(code.name())),
        Err(number) => tagged(json, "contract", number),
    }
}

fn write_json_map(json: &mut JsonWriter, map: Option<&xdr::ScMap>) {
    let Some(map) = map else { return json.value(NULL) };
    json.array(|list| {
        for entry in map.iter() {
            list.object(|object| {
                object.field_with("key", |json| write_json(json, &entry.key));
                object.field_with("val", |json| write_json(json, &entry.val));
            });
        }
    });
}

pub(super) fn write_json_executable(json: &mut JsonWriter, executable: &ContractExecutable) {
    match executable {
        ContractExecutable::Wasm(hash) => tagged(json, "wasm", Hex(&hash.0)),
        ContractExecutable::StellarAsset => json.value("stellar_asset"),
        ContractExecutable::ExternalRef(external) => tagged_with(json, "external_ref", |json| {
            json.object(|object| {
                object.field("executable_owner", Strkey::from(&external.executable_owner));
                object.field("tag", Escaped(&external.tag));
            });
        }),
    }
}

#[inline]
fn tagged(json: &mut JsonWriter, tag: impl Text, value: impl Value) {
    json.object(|object| object.field(tag, value));
}

#[inline]
fn tagged_with(json: &mut JsonWriter, tag: &str, write: impl FnOnce(&mut JsonWriter)) {
    json.object(|object| object.field_with(tag, write));
}

/// The name that an operation's `parameters` give to a value's type. Types that hold nothing have none.
pub(super) fn parameter_type(value: &ScVal) -> &'static str {
    match value {
        ScVal::Void | ScVal::LedgerKeyContractInstance => "",
        ScVal::Bool(_) => "B",
        ScVal::String(_) => "Str",
        ScVal::Symbol(_) => "Sym",
        ScVal::ContractInstance(_) => "Instance",
        ScVal::LedgerKeyNonce(_) => "NonceKey",
        ScVal::Error(_)
        | ScVal::U32(_)
        | ScVal::I32(_)
        | ScVal::U64(_)
        | ScVal::I64(_)
        | ScVal::Timepoint(_)
        | ScVal::Duration(_)
        | ScVal::U128(_)
        | ScVal::I128(_)
        | ScVal::U256(_)
        | ScVal::I256(_)
        | ScVal::Bytes(_)
        | ScVal::Vec(_)
        | ScVal::Map(_)
        | ScVal::Address(_)
        | ScVal::ExecutableTag(_) => value.name(),
    }
}

/// A value as stellar-etl prints it in `parameters_decoded`.
pub(super) struct Printed<'a>(pub &'a ScVal);

impl Text for Printed<'_> {
    const PLAIN: bool = false;

    fn write_text(&self, out: &mut Vec<u8>) {
        match self.0 {
            ScVal::Bool(value) => if *value { "true" } else { "false" }.write_text(out),
            ScVal::Void => "(void)".write_text(out),
            ScVal::Error(error) => {
                (EnumName("ScErrorTypeSce", error.name()), "(").write_text(out);
                match error_code(error) {
                    Ok(code) => (EnumName("ScErrorCodeScec", code.name()), ")").write_text(out),
                    Err(number) => (Digits(number), ")").write_text(out),
                }
            }
            ScVal::U32(number) => Digits(*number).write_text(out),
            ScVal::I32(number) => Digits(*number).write_text(out),
            ScVal::U64(number) | ScVal::Duration(xdr::Duration(number)) => Digits(*number).write_text(out),
            ScVal::I64(number) => Digits(*number).write_text(out),
            ScVal::Timepoint(time) => {
                Civil::from_unix(time.0.cast_signed()).write_with(b' ', out);
                " +0000 UTC".write_text(out);
            }
            ScVal::U128(parts) => Digits(u128::from(parts)).write_text(out),
            ScVal::I128(parts) => Digits(i128::from(parts)).write_text(out),
            ScVal::U256(parts) => Wide(u256(parts)).write_text(out),
            ScVal::I256(parts) => Wide(i256(parts)).write_text(out),
            ScVal::Bytes(bytes) => Hex(bytes.as_slice()).write_text(out),
            ScVal::String(text) | ScVal::ExecutableTag(text) => Lossy(text).write_text(out),
            ScVal::Symbol(text) => Lossy(text).write_text(out),
            ScVal::Vec(None) | ScVal::Map(None) => "nil".write_text(out),
            ScVal::Vec(Some(items)) => print_list(items.iter().map(Printed), out),
            ScVal::Map(Some(map)) => print_map(map, out),
            ScVal::Address(address) => Strkey::from(address).write_text(out),
            ScVal::ContractInstance(instance) => print_instance(instance, out),
            ScVal::LedgerKeyContractInstance => "(LedgerKeyContractInstance)".write_text(out),
            ScVal::LedgerKeyNonce(key) => {
                let sign = if key.nonce < 0 { "-" } else { "" };
                append(out, format_args!("{{{sign}{:X}}}", key.nonce.unsigned_abs()));
            }
        }
    }
}

fn print_list(items: impl Iterator<Item = impl Text>, out: &mut Vec<u8>) {
    out.push(b'[');
    for (index, item) in items.enumerate() {
        (if index == 0 { "" } else { " " }, item).write_text(out);
    }
    out.push(b']');
}

fn print_map(map: &xdr::ScMap, out: &mut Vec<u8>) {
    print_list(map.iter().map(|entry| ("{", Printed(&entry.key), " ", Printed(&entry.val), "}")), out);
}

fn print_instance(instance: &xdr::ScContractInstance, out: &mut Vec<u8>) {
    match &instance.executable {
        ContractExecutable::Wasm(hash) => Hex(&hash.0).write_text(out),
        ContractExecutable::StellarAsset => "(StellarAssetContract)".write_text(out),
        ContractExecutable::ExternalRef(external) => {
            ("(ExternalRef ", Strkey::from(&external.executable_owner), " ", Lossy(&external.tag), ")").write_text(out);
        }
    }
    if let Some(storage) = instance.storage.as_ref().filter(|storage| !storage.is_empty()) {
        ": ".write_text(out);
        print_map(storage, out);
    }
}

/// The host's code for an error, or else the number that a contract chose.
fn error_code(error: &ScError) -> Result<xdr::ScErrorCode, u32> {
    match *error {
        ScError::Contract(number) => Err(number),
        ScError::WasmVm(code)
        | ScError::Context(code)
        | ScError::Storage(code)
        | ScError::Object(code)
        | ScError::Crypto(code)
        | ScError::Events(code)
        | ScError::Budget(code)
        | ScError::Value(code)
        | ScError::Auth(code) => Ok(code),
    }
}

/// A 256-bit integer in decimal.
struct Wide<N>(N);

impl<N: std::fmt::Display> Text for Wide<N> {
    const PLAIN: bool = true;

    fn write_text(&self, out: &mut Vec<u8>) {
        append(out, format_args!("{}", self.0));
    }
}

fn append(out: &mut Vec<u8>, text: std::fmt::Arguments) {
    std::io::Write::write_fmt(out, text).expect("nothing limits a write to memory");
}

fn u256(parts: &xdr::UInt256Parts) -> U256 {
    let word = |high: u64, low: u64| u128::from(high) << 64 | u128::from(low);
    U256::from_words(word(parts.hi_hi, parts.hi_lo), word(parts.lo_hi, parts.lo_lo))
}

fn i256(&xdr::Int256Parts { hi_hi, hi_lo, lo_hi, lo_lo }: &xdr::Int256Parts) -> I256 {
    u256(&xdr::UInt256Parts { hi_hi: hi_hi.cast_unsigned(), hi_lo, lo_hi, lo_lo }).as_i256()
}
