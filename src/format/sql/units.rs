//! Views that give every amount in units. A ledger does not tell a custom token's decimals, so they come from `tokens`.
//!
//! A table gets one by the names of its columns: an amount, such as `in_amount`, with its digits in `in_amount_raw` and
//! its token in `in_contract_id`.

use super::lines;
use crate::schema::{Column, Type};
use crate::tables::TableId;

/// The most decimals that a view keeps. It leaves 20 digits before the point.
pub(super) const DECIMALS: u8 = 18;

/// What differs between the engines.
pub(super) struct Dialect {
    pub quote: char,
    /// The exact `DECIMAL(38, 18)` of a text of digits, of which so many are decimals. Null if it does not fit.
    pub shifted: fn(digits: &str, decimals: &str) -> String,
}

/// An amount's column, and what the name of its token's column starts with.
#[derive(Clone, Copy)]
struct Amount {
    name: &'static str,
    prefix: &'static str,
}

/// One table's view. Its rows are called `r`, and their tokens `<prefix>t`.
pub(super) struct View<'d> {
    dialect: &'d Dialect,
    /// Those with a raw column.
    raw: Vec<Amount>,
    /// Those that repeat whichever raw amount has their token, as a swap's base does.
    repeated: Vec<Amount>,
}

impl<'d> View<'d> {
    /// `None` if no amount is raw.
    pub fn of(columns: &[Column], dialect: &'d Dialect) -> Option<Self> {
        let has = |name: String| columns.iter().any(|column| column.name == name);
        let amounts = columns.iter().filter(|column| matches!(column.ty, Type::Amount(_))).filter_map(|column| {
            let prefix = &column.name[..column.name.rfind('_').map_or(0, |at| at + 1)];
            has(format!("{prefix}contract_id")).then_some(Amount { name: column.name, prefix })
        });
        let (raw, repeated): (Vec<_>, _) = amounts.partition(|amount| has(format!("{}_raw", amount.name)));
        (!raw.is_empty()).then_some(Self { dialect, raw, repeated })
    }

    pub fn column(&self, name: &str) -> String {
        format!("r.{}", self.quoted(name))
    }

    /// What to select in place of the column `name`, if it is an amount.
    pub fn in_units(&self, name: &str) -> Option<String> {
        let from_raw = |raw: &Amount, condition: &str| {
            let decimals = format!("{}t.decimals", raw.prefix);
            let units = (self.dialect.shifted)(&self.column(&format!("{}_raw", raw.name)), &decimals);
            format!("\n    WHEN {condition}{decimals} <= {DECIMALS} THEN {units}")
        };
        let is_it = |amount: &&Amount| amount.name == name;
        let cases: String = match self.raw.iter().find(is_it) {
            Some(raw) => from_raw(raw, ""),
            None => {
                let token = self.contract(self.repeated.iter().find(is_it)?.prefix);
                self.raw
                    .iter()
                    .map(|raw| from_raw(raw, &format!("{token} = {} AND ", self.contract(raw.prefix))))
                    .collect()
            }
        };
        let known = self.column(name);
        let widened = format!("WHEN {known} IS NOT NULL THEN TRY_CAST({known} AS DECIMAL(38, {DECIMALS}))");
        Some(format!("CASE\n    {widened}{cases}\n  END AS {}", self.quoted(name)))
    }

    /// The view's name and query. It has `selected` of the relation `rows`, and each token's symbol and decimals.
    pub fn definition(&self, table: &str, rows: &str, mut selected: Vec<String>) -> String {
        let mut prefixes = Vec::from_iter(self.raw.iter().map(|raw| raw.prefix));
        prefixes.dedup();
        let tokens = self.quoted(&format!("{}_current", TableId::TOKENS));
        let mut from = format!("FROM {} AS r", self.quoted(rows));
        for prefix in prefixes {
            selected.extend(["symbol", "decimals"].map(|name| format!("{prefix}t.{name} AS {prefix}{name}")));
            from += &format!("\nLEFT JOIN {tokens} AS {prefix}t ON {prefix}t.contract_id = {}", self.contract(prefix));
        }
        format!("{} AS\nSELECT{}{from}", self.quoted(&format!("{table}_in_units")), lines(selected))
    }

    fn contract(&self, prefix: &str) -> String {
        self.column(&format!("{prefix}contract_id"))
    }

    fn quoted(&self, name: &str) -> String {
        format!("{0}{name}{0}", self.dialect.quote)
    }
}
