//! A row's values as text for a terminal.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde_json::value::RawValue;

use crate::observe::text::printable;
use crate::schema::{AmountText, Text};

/// Values stay as text, so that amounts keep their digits.
pub type ShownRow<'a> = BTreeMap<&'a str, &'a RawValue>;

/// A column's value on one line, a string without its quotes, and with nothing that a terminal would act on.
pub fn shown(row: &ShownRow, column: &str) -> Option<String> {
    let json = row.get(column).map(|value| value.get()).filter(|&json| json != "null")?;
    let text = serde_json::from_str(json).map_or(Cow::Borrowed(json), Cow::Owned);
    Some(printable(&text).into_owned())
}

/// A column of amounts in units. A custom token's decimals are not known, so that is in its smallest unit.
pub fn amount(row: &ShownRow, column: &str) -> Option<String> {
    let raw = shown(row, &format!("{column}_raw"))?;
    Some(match (shown(row, column), raw.parse::<i128>()) {
        (Some(_), Ok(stroops)) => AmountText(stroops).to_text(),
        _ => raw + " raw",
    })
}

/// A row's token in full: `XLM`, `CODE:ISSUER`, or a custom token's contract.
pub fn token(row: &ShownRow) -> String {
    match shown(row, "token") {
        Some(token) if token == "native" => "XLM".to_owned(),
        token => token.or_else(|| shown(row, "contract_id")).unwrap_or_default(),
    }
}
