//! The rule for a ledger that an earlier release wrote.
//!
//! That release may have given other values, and other rows. Nothing here knows which. So a table must have as many rows
//! as the ledger's own `commits` record counts, each once, and whatever else differs is listed apart.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::report::{Allowance, Change, Place, Problem, Report};
use super::scope::Scope;
use crate::kafka::Topic;
use crate::tables::TableId;

/// The rows of one table in such a ledger.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    /// By the ledger's `commits` record, unless that is gone.
    pub committed: Option<usize>,
    /// Those that the topic has, and that this release gives too.
    pub shared: usize,
    /// Those that only the topic has.
    pub retired: usize,
    /// Those that only this release gives.
    pub absent: usize,
}

impl Counts {
    /// Whether the topic has more rows than were written.
    pub fn has_surplus(self) -> bool {
        self.committed.is_some_and(|committed| self.shared + self.retired > committed)
    }

    /// The rows that were written, and that the topic no longer has.
    fn gone(self) -> usize {
        self.committed.map_or(0, |committed| committed.saturating_sub(self.shared + self.retired))
    }

    /// How many of the absent rows were never written. `None` if more rows are gone than are absent.
    pub fn unwritten(self) -> Option<usize> {
        self.absent.checked_sub(self.gone())
    }
}

/// One allowance for each of `columns`, so that each is counted by itself.
pub fn other_values(release: &str, columns: BTreeSet<String>) -> impl Iterator<Item = (Allowance, BTreeSet<String>)> {
    columns.into_iter().map(|column| (Allowance::earlier(release, Change::Value(column)), BTreeSet::new()))
}

/// A record that is not in its topic, and that neither retention nor compaction can have removed.
pub struct Absent<'a> {
    pub table: TableId,
    pub ledger: u32,
    pub key: &'a [u8],
    pub is_tombstone: bool,
    /// Whether the topic has another record of the key from that ledger.
    pub is_key_there: bool,
}

/// For each table and ledger, how many absent rows can still be taken for ones that were never written.
#[derive(Default)]
pub struct Unwritten(HashMap<(TableId, u32), usize>);

impl Unwritten {
    pub fn expect(&mut self, table: TableId, ledger: u32, rows: usize) {
        if rows > 0 {
            self.0.insert((table, ledger), rows);
        }
    }

    /// Reports the record as missing, unless an earlier release can have left it out. `commits` counts no tombstones, so
    /// one of those is missed only beside its row.
    pub fn judge(&mut self, scope: &Scope, absent: &Absent, report: &mut Report) {
        let &Absent { table, ledger, key, is_tombstone, is_key_there } = absent;
        let mut take_row =
            || self.0.get_mut(&(table, ledger)).filter(|left| **left > 0).map(|left| *left -= 1).is_some();
        match scope.earlier_release(Topic::Table(table), ledger) {
            Some(release) if if is_tombstone { !is_key_there } else { take_row() } => {
                report.allowed += 1;
                report.allow(Allowance::earlier(release, Change::Added), table.name(), ledger, 1);
            }
            _ => drop(report.add(table.name(), Place::Ledger(ledger), Problem::Missing, key)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn absent_rows_were_never_written_only_as_far_as_the_commit_did_not_count_them() {
        let counts = |committed| Counts { committed, shared: 7, retired: 1, absent: 2 };
        let verdict = |committed| (counts(committed).has_surplus(), counts(committed).unwritten());

        assert_eq!(verdict(Some(7)), (true, Some(2)));
        assert_eq!(verdict(Some(8)), (false, Some(2)));
        assert_eq!(verdict(Some(9)), (false, Some(1)));
        assert_eq!(verdict(Some(11)), (false, None));
        assert_eq!(verdict(None), (false, Some(2)));
    }
}
