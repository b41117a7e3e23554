//! The formats against independent readers: apache-avro, serde_json, chrono and data-encoding.

mod agreement;
mod evolution;
mod filters;
mod properties;

use std::collections::BTreeMap;

use apache_avro::reader::datum::GenericDatumReader;
use apache_avro::types::Value as Avro;
use serde_json::value::RawValue;

use super::avro;
use crate::schema::{Column, Form, Missing, Revision, Schema, Type};

/// A JSON object whose numbers keep their digits.
type Object<'a> = BTreeMap<String, &'a RawValue>;

fn parsed_schema(schema: &Schema) -> apache_avro::Schema {
    apache_avro::Schema::parse_str(&avro::schema_text(schema, Revision::LATEST)).unwrap()
}

/// A record's fields, as apache-avro reads them from all of `datum`.
fn decode(reader: &GenericDatumReader, mut datum: &[u8]) -> Vec<(String, Avro)> {
    let Avro::Record(fields) = reader.read_value(&mut datum).unwrap() else { panic!("it is no record") };
    assert!(datum.is_empty(), "{} bytes are left over", datum.len());
    fields
}

fn without_union(value: &Avro) -> &Avro {
    if let Avro::Union(_, inner) = value { inner } else { value }
}

fn unscaled(decimal: &apache_avro::Decimal) -> i128 {
    let bytes = Vec::try_from(decimal).unwrap();
    let mut wide = [if bytes[0] < 0x80 { 0 } else { 0xff }; 16];
    wide[16 - bytes.len()..].copy_from_slice(&bytes);
    i128::from_be_bytes(wide)
}

/// Whether `json`, a row of the stream, has exactly these fields.
fn record_agrees(fields: &[(String, Avro)], json: &Object, columns: &[Column]) -> bool {
    let agrees = |((name, value), column): (&(String, Avro), &Column)| {
        name == column.name && column_agrees(value, json.get(name).copied(), column, Form::Stream)
    };
    fields.len() == json.len() && fields.iter().zip(columns).all(agrees)
}

fn column_agrees(value: &Avro, json: Option<&RawValue>, column: &Column, form: Form) -> bool {
    let value = without_union(value);
    let json = json.map(RawValue::get);
    match (value, if form == Form::Files { column.missing } else { Missing::Null }) {
        (Avro::Null, Missing::Null) => json == Some("null"),
        (Avro::Null, Missing::Absent) => json.is_none(),
        (Avro::Null, Missing::Filler) => matches!(json, Some("\"\"" | "0" | "[]")),
        _ => json.is_some_and(|json| value_agrees(value, json, column.ty, form)),
    }
}

fn value_agrees(value: &Avro, json: &str, ty: Type, form: Form) -> bool {
    let text = || serde_json::from_str::<String>(json).unwrap();
    match (value, ty) {
        (Avro::Boolean(value), Type::Bool) => json.parse() == Ok(*value),
        (Avro::Int(value), Type::Int) => json.parse() == Ok(*value),
        (Avro::Long(value), Type::Long) => json.parse() == Ok(*value),
        (Avro::Double(value), Type::Double) => json.parse().map(f64::to_bits) == Ok(value.to_bits()),
        (Avro::Decimal(value), Type::Unsigned) => json.parse() == Ok(unscaled(value)),
        (Avro::Decimal(value), Type::Amount(_)) => {
            let (whole, fraction) = json.split_once('.').unwrap_or((json, ""));
            fraction.len() <= 7 && format!("{whole}{fraction:0<7}").parse() == Ok(unscaled(value))
        }
        (Avro::TimestampMillis(millis), Type::Time) => {
            let dropped = if form == Form::Files { millis.rem_euclid(1000) } else { 0 };
            chrono::DateTime::parse_from_rfc3339(&text()).unwrap().timestamp_millis() == millis - dropped
        }
        (Avro::String(value), Type::Text) => text() == *value,
        (Avro::String(value), Type::Json) => json == value,
        (Avro::Bytes(value), Type::Bytes) => text() == data_encoding::BASE64.encode(value),
        (Avro::Array(values), Type::List(item)) => {
            let items: Vec<&RawValue> = serde_json::from_str(json).unwrap();
            items.len() == values.len()
                && values.iter().zip(items).all(|(value, json)| value_agrees(value, json.get(), *item, form))
        }
        (Avro::Map(values), Type::Counts) => {
            let counts: BTreeMap<String, i64> = serde_json::from_str(json).unwrap();
            *values == counts.into_iter().map(|(name, count)| (name, Avro::Long(count))).collect()
        }
        (Avro::Record(fields), Type::Record(_, columns)) => {
            record_agrees(fields, &serde_json::from_str(json).unwrap(), &columns.to_vec())
        }
        _ => false,
    }
}
