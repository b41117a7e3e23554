//! The allowances for a row that is not the expected one: another exporter, an earlier release, or both.

use std::collections::{BTreeMap, BTreeSet};

use super::report::Allowance;
use super::row::JsonRow;
use super::{earlier, exporters};
use crate::tables::TableId;

/// Why two values of one key are not the same, with the columns that each reason accounts for.
pub type Explanation = Vec<(Allowance, BTreeSet<String>)>;

/// What accounts for all that differs between a table's two rows. `earlier` is the release that wrote the actual one.
pub fn explain_row(table: TableId, earlier: Option<&str>, expected: &JsonRow, actual: &JsonRow) -> Option<Explanation> {
    let mut explanation = BTreeMap::<Allowance, BTreeSet<String>>::new();
    let mut rest = BTreeSet::new();
    for column in expected.differing(actual) {
        let variations = exporters::explain_column(table, &column, expected, actual);
        for &variation in &variations {
            explanation.entry(Allowance::Exporter(variation)).or_default().insert(column.clone());
        }
        rest.extend(variations.is_empty().then_some(column));
    }
    if !rest.is_empty() {
        explanation.extend(earlier::other_values(earlier?, rest));
    }
    Some(explanation.into_iter().collect())
}

/// What accounts for the counts in which two `commits` records differ, if nothing else does. `explain_count` is given a
/// table's name, and its expected and its actual count.
pub fn explain_commit(
    explain_count: impl Fn(&str, u32, u32) -> Option<Allowance>,
    expected: &JsonRow,
    actual: &JsonRow,
) -> Option<Explanation> {
    let columns = expected.differing(actual);
    let [expected, actual]: [BTreeMap<String, u32>; 2] = [expected.get("row_counts")?, actual.get("row_counts")?];
    if columns.iter().any(|column| column != "row_counts") || !expected.keys().eq(actual.keys()) {
        return None;
    }
    let differing = expected.iter().zip(actual.values()).filter(|((_, one), other)| one != other);
    let allowances = differing.map(|((name, &expected), &actual)| explain_count(name, expected, actual));
    let allowances: BTreeSet<_> = allowances.collect::<Option<_>>()?;
    Some(allowances.into_iter().map(|allowance| (allowance, columns.clone())).collect())
}
