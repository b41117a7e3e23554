//! Views that give every amount in units. A ledger does not tell a custom token's decimals, so they come from `tokens`.

use super::lines;
use crate::schema::{Column, Schema, Type};
use crate::tables::TableId;

/// The most decimals that a view keeps. It leaves 20 digits before the point.
pub(super) const DECIMALS: u8 = 18;

/// What differs between the engines.
pub(super) struct Dialect {
    pub quote: char,
    /// The exact `DECIMAL(38, 18)` of a text of digits, of which so many are decimals. Null if it does not fit.
    pub shifted: fn(digits: &str, decimals: &str) -> String,
}

/// A column with an amount in the smallest unit, `<prefix><name>_raw`, beside one in units that custom tokens lack.
struct RawAmount<'c> {
    column: &'c str,
    /// That of the column `<prefix>contract_id`, which has its token.
    prefix: &'c str,
}

pub(super) fn name(schema: &Schema) -> String {
    format!("{}_in_units", schema.name)
}

/// Whether the views can be declared beside these tables.
pub(super) fn has_tokens(schemas: &[&Schema]) -> bool {
    schemas.iter().any(|schema| schema.name == TableId::TOKENS.name())
}

/// The query that shows the relation `rows`, with each amount in units and each token's `symbol` and `decimals`. `None`
/// if no column lacks units. `extra` are the relation's columns before `columns`.
pub(super) fn query(rows: &str, extra: &[&str], columns: &[Column], dialect: &Dialect) -> Option<String> {
    let has = |name: String| columns.iter().any(|column| column.name == name);
    // The prefix of an amount's token.
    let prefix_of = |column: &Column| {
        let prefix = &column.name[..column.name.rfind('_').map_or(0, |at| at + 1)];
        (matches!(column.ty, Type::Amount(_)) && has(format!("{prefix}contract_id"))).then_some(prefix)
    };
    let with_raw = columns.iter().filter(|column| has(format!("{}_raw", column.name)));
    let raws: Vec<_> =
        with_raw.filter_map(|column| Some(RawAmount { column: column.name, prefix: prefix_of(column)? })).collect();
    let mut prefixes = Vec::from_iter(raws.iter().map(|raw| raw.prefix));
    prefixes.dedup();
    if prefixes.is_empty() {
        return None;
    }

    let quoted = |name: &str| format!("{0}{name}{0}", dialect.quote);
    let own = |name: &str| format!("r.{}", quoted(name));
    let contract = |prefix: &str| own(&format!("{prefix}contract_id"));
    let in_units = |column: &Column| {
        let prefix = prefix_of(column)?;
        let is_own = |raw: &&RawAmount| raw.column == column.name;
        // A swap's base or counter has no raw amount: it is whichever side has its token.
        let others = (!prefixes.contains(&prefix)).then_some(&raws[..]);
        let sources = raws.iter().find(is_own).map(std::slice::from_ref).or(others)?;
        let cases = sources.iter().map(|raw| {
            let decimals = format!("{}t.decimals", raw.prefix);
            let is_side = match raw.prefix == prefix {
                true => String::new(),
                false => format!("{} = {} AND ", contract(prefix), contract(raw.prefix)),
            };
            let units = (dialect.shifted)(&own(&format!("{}_raw", raw.column)), &decimals);
            format!("\n    WHEN {is_side}{decimals} <= {DECIMALS} THEN {units}")
        });
        let known = own(column.name);
        Some(format!(
            "CASE\n    WHEN {known} IS NOT NULL THEN TRY_CAST({known} AS DECIMAL(38, {DECIMALS})){}\n  END AS {}",
            String::from_iter(cases),
            quoted(column.name)
        ))
    };
    let mut selected = Vec::from_iter(extra.iter().map(|name| own(name)));
    selected.extend(columns.iter().map(|column| in_units(column).unwrap_or_else(|| own(column.name))));
    let mut joins = String::new();
    for prefix in &prefixes {
        selected.extend(["symbol", "decimals"].map(|name| format!("{prefix}t.{name} AS {prefix}{name}")));
        let tokens = quoted(&format!("{}_current", TableId::TOKENS));
        joins += &format!("\nLEFT JOIN {tokens} AS {prefix}t ON {prefix}t.contract_id = {}", contract(prefix));
    }
    Some(format!("SELECT{}FROM {} AS r{joins}", lines(selected), quoted(rows)))
}
