//! What two honest exporters can give differently for one ledger. No hash in its header covers any of it.

mod meta;
mod tables;

use std::fmt;

use serde_json::Value;
use stellar_xdr::{self as xdr, ReadXdr};

use self::meta::{Meta, sorted};
pub use self::tables::{explains_rows, of_rows};
use super::row::JsonRow;
use crate::tables::{TableId, Varies};

/// As deep as the network lets XDR nest.
const XDR_DEPTH: u32 = 1_500;

const EVENT_DATA: &[&str] = &["data", "data_decoded", "contract_event_xdr"];
const FEE_BREAKDOWN: &[&str] =
    &["non_refundable_resource_fee_charged", "refundable_resource_fee_charged", "rent_fee_charged"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Variation {
    Diagnostics,
    Timings,
    ChangeOrder,
    ClassicEvents,
    FeeBreakdown,
    WriteFee,
}

impl fmt::Display for Variation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Diagnostics => "exporters record different diagnostic events, or none",
            Self::Timings => "each exporter measures its own timings (core_metrics)",
            Self::ChangeOrder => "exporters list entry changes in different orders",
            Self::ClassicEvents => "only some exporters emit classic and fee events",
            Self::FeeBreakdown => "only some exporters break resource fees down",
            Self::WriteFee => "only some exporters give the write fee",
        })
    }
}

/// The ways in which exporters can account for one column of two rows with the same key. None if they cannot.
pub fn explain_column(table: TableId, column: &str, expected: &JsonRow, actual: &JsonRow) -> Vec<Variation> {
    let one_lacks = |columns: &[&str]| {
        let is_unset =
            |row: &JsonRow, column| row.get::<Option<i64>>(column).is_some_and(|value| value.unwrap_or(0) == 0);
        [expected, actual].iter().any(|row| columns.iter().all(|column| is_unset(row, column)))
    };
    let is_metric = |row: &JsonRow| row.get::<String>("event_name").is_some_and(|name| name == "core_metrics");
    let variations = match column {
        "soroban_fee_write_1kb" if one_lacks(&[column]) => Some(vec![Variation::WriteFee]),
        _ if FEE_BREAKDOWN.contains(&column) && one_lacks(FEE_BREAKDOWN) => Some(vec![Variation::FeeBreakdown]),
        _ if table.profile().varies == Some(Varies::Diagnostics)
            && EVENT_DATA.contains(&column)
            && is_metric(expected)
            && is_metric(actual) =>
        {
            Some(vec![Variation::Timings])
        }
        "tx_fee_meta" => decoded(column, expected, actual).and_then(|[one, other]| {
            let same = |changes: &xdr::LedgerEntryChanges| sorted(changes).into_iter().cloned().collect::<Vec<_>>();
            (same(&one) == same(&other)).then(|| vec![Variation::ChangeOrder])
        }),
        "tx_meta" => {
            decoded(column, expected, actual).and_then(|[one, other]| Meta::of(&one).explain(&Meta::of(&other)))
        }
        _ => None,
    };
    variations.unwrap_or_default()
}

fn decoded<T: ReadXdr>(column: &str, expected: &JsonRow, actual: &JsonRow) -> Option<[T; 2]> {
    let decode = |row: &JsonRow| {
        let bytes = base64_simd::STANDARD.decode_to_vec(row.get::<Value>(column)?.as_str()?).ok()?;
        T::from_xdr(&bytes, xdr::Limits { depth: XDR_DEPTH, len: bytes.len() }).ok()
    };
    Some([decode(expected)?, decode(actual)?])
}
