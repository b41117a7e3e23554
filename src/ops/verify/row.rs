//! Rows by value: whatever their format, the order of their keys and their spaces, and with every digit of a number.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::format::avro::Datum;
use crate::schema::{Column, Form, Revision};
use crate::state::Format;
use crate::tables::TableId;

/// What is nested deeper is compared as text.
const DEEPEST: usize = 64;

/// Reads the values of one table.
pub struct Rows {
    /// `None` for JSON.
    columns: Option<Vec<Column>>,
}

impl Rows {
    pub fn new(table: TableId, format: Format) -> Self {
        Self { columns: (format != Format::Json).then(|| table.schema().columns(Form::Stream, Revision::LATEST)) }
    }

    pub fn read(&self, value: &[u8]) -> Result<JsonRow> {
        match &self.columns {
            Some(columns) => JsonRow::parse(&Datum(value).into_json(columns)?),
            None => JsonRow::parse(value),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct JsonRow(BTreeMap<String, Box<RawValue>>);

impl JsonRow {
    pub fn parse(json: &[u8]) -> Result<Self> {
        Ok(Self(serde_json::from_slice(json)?))
    }

    pub fn get<T: serde::de::DeserializeOwned>(&self, column: &str) -> Option<T> {
        serde_json::from_str(self.text(column)?).ok()
    }

    fn text(&self, column: &str) -> Option<&str> {
        self.0.get(column).map(|value| value.get())
    }

    /// One text for all ways to write a column's value.
    pub fn canonical(&self, column: &str) -> Option<Cow<'_, str>> {
        self.0.get(column).map(|value| canonical(value, 0))
    }

    /// The columns that have another value in `other`, or that only one of the two has.
    pub fn differing(&self, other: &Self) -> BTreeSet<String> {
        let differs = |column: &&String| {
            self.text(column) != other.text(column) && self.canonical(column) != other.canonical(column)
        };
        self.0.keys().chain(other.0.keys()).filter(differs).cloned().collect()
    }

    /// It rounds long decimals, and has a column that is nested too deeply as text.
    pub fn to_value(&self) -> Value {
        let value = |raw: &RawValue| serde_json::from_str(raw.get()).unwrap_or_else(|_| Value::from(raw.get()));
        self.0.iter().map(|(column, raw)| (column.clone(), value(raw))).collect()
    }
}

fn canonical(value: &RawValue, depth: usize) -> Cow<'_, str> {
    let text = value.get();
    let rewritten = match text.as_bytes()[0] {
        b'{' if depth < DEEPEST => serde_json::from_str::<BTreeMap<String, &RawValue>>(text).ok().map(|fields| {
            let fields = fields.into_iter().map(|(name, value)| format!("{name:?}:{}", canonical(value, depth + 1)));
            format!("{{{}}}", Vec::from_iter(fields).join(","))
        }),
        b'[' if depth < DEEPEST => serde_json::from_str::<Vec<&RawValue>>(text).ok().map(|items| {
            format!("[{}]", Vec::from_iter(items.into_iter().map(|item| canonical(item, depth + 1))).join(","))
        }),
        b'"' if text.contains('\\') => serde_json::from_str::<Value>(text).ok().map(|string| string.to_string()),
        b'-' | b'0'..=b'9' => decimal(text),
        _ => None,
    };
    rewritten.map_or(Cow::Borrowed(text), Cow::Owned)
}

/// A JSON number as its significant digits and a power of ten.
fn decimal(number: &str) -> Option<String> {
    let (sign, number) = number.split_at(usize::from(number.starts_with('-')));
    let (digits, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let digits = [whole, fraction].concat();
    let significant = digits.trim_end_matches('0');
    let exponent = i64::from(exponent.parse::<i32>().ok()?) + whole.len() as i64 - significant.len() as i64;
    Some(match significant.trim_start_matches('0') {
        "" => "0".to_owned(),
        significant => format!("{sign}{significant}e{exponent}"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn differing(one: &str, other: &str) -> Vec<String> {
        Vec::from_iter(JsonRow::parse(one.as_bytes()).unwrap().differing(&JsonRow::parse(other.as_bytes()).unwrap()))
    }

    #[test]
    fn the_way_in_which_a_value_is_written_is_no_difference() {
        let one = r#"{"a":1.50,"b":{"x":[100,"<"],"y":null},"c":0.0000001,"d":0}"#;
        let other = r#"{ "d": -0.0, "c": 1e-7, "b": {"y": null, "x": [1E+2, "\u003c"]}, "a": 1.5 }"#;

        assert_eq!(differing(one, other), [""; 0]);
    }

    #[test]
    fn a_stroop_that_a_float_would_lose_is_a_difference_and_so_is_an_absent_column() {
        let one = r#"{"a":922337203685.4775807,"b":[{"x":922337203685.4775807}],"c":null,"d":10,"e":"1"}"#;
        let other = r#"{"a":922337203685.4775806,"b":[{"x":922337203685.4775806}],"d":1,"e":1}"#;

        assert_eq!(differing(one, other), ["a", "b", "c", "d", "e"]);
    }

    #[test]
    fn a_value_of_any_depth_is_compared() {
        let nested = |core: u8| format!(r#"{{"a":{}{core}{}}}"#, "[".repeat(5_000), "]".repeat(5_000));

        assert_eq!(differing(&nested(1), &nested(2)), ["a"]);
    }
}
