//! The allowances for a row that is not the expected one: a correction, another exporter, or both.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::exporters;
use super::report::Allowance;
use super::row::Row;
use crate::tables::TableId;
use crate::tables::corrections::{self, Corrected};

/// Why two values of one key are not the same, with the columns that each reason accounts for.
pub type Explanation = Vec<(Allowance, BTreeSet<String>)>;

/// What accounts for all that differs between a table's two rows, or for the lack of the actual one.
pub fn explain_row(
    table: TableId,
    corrected: Option<&Corrected>,
    key: &[u8],
    expected: &Row,
    actual: Option<&Row>,
) -> Option<Explanation> {
    let key = String::from_utf8_lossy(key);
    let Some(actual) = actual else {
        let corrections = corrected?.explain(&key, Some(&expected.to_value()), None)?;
        return Some(
            corrections.into_iter().map(|correction| (Allowance::Corrected(correction), BTreeSet::new())).collect(),
        );
    };
    let mut explanation = BTreeMap::<Allowance, BTreeSet<String>>::new();
    let mut rest = actual.clone();
    for column in expected.differing(actual) {
        for variation in exporters::explain_column(table, &column, expected, actual) {
            explanation.entry(Allowance::Exporter(variation)).or_default().insert(column.clone());
            rest.copy(&column, expected);
        }
    }
    let columns = expected.differing(&rest);
    if !columns.is_empty() {
        let [expected, actual] = [expected, &rest].map(Row::to_value);
        // Corrections see rounded numbers, so a difference that only the last digits show is none of theirs.
        if columns.iter().any(|column| expected[column] == actual[column]) {
            return None;
        }
        for correction in corrected?.explain(&key, Some(&expected), Some(&actual))? {
            let is_own =
                |column: &&String| correction.columns.is_empty() || correction.columns.contains(&column.as_str());
            explanation.insert(Allowance::Corrected(correction), columns.iter().filter(is_own).cloned().collect());
        }
    }
    Some(explanation.into_iter().collect())
}

/// What accounts for the counts in which two `commits` records differ, if nothing else does.
pub fn explain_commit(
    corrected: &HashMap<TableId, Corrected>,
    may_vary: impl Fn(TableId) -> bool,
    expected: &Row,
    actual: &Row,
) -> Option<Explanation> {
    let columns = expected.differing(actual);
    let [expected, actual]: [BTreeMap<String, u32>; 2] = [expected.get("row_counts")?, actual.get("row_counts")?];
    if columns.iter().any(|column| column != "row_counts") || !expected.keys().eq(actual.keys()) {
        return None;
    }
    let mut allowances = BTreeSet::new();
    for ((name, &expected), &actual) in expected.iter().zip(actual.values()).filter(|((_, one), other)| one != other) {
        let table = TableId::named(name)?;
        let correction = corrected.get(&table).and_then(|corrected| {
            let adding = corrections::ALL.iter().find(|each| each.adds_rows && each.tables.contains(&table));
            let is_added = expected.checked_sub(corrected.added_rows()) == Some(actual);
            adding.copied().filter(|_| is_added).or(corrected.misread())
        });
        let variation = exporters::of_rows(table).filter(|_| may_vary(table));
        allowances.insert(correction.map(Allowance::Corrected).or(variation.map(Allowance::Exporter))?);
    }
    Some(allowances.into_iter().map(|allowance| (allowance, columns.clone())).collect())
}
