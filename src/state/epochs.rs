//! From which ledger on which terms were in force.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::checkpoint::{TableMark, table_ids};
use crate::schema::Revision;
use crate::tables::{Catalog, Release, TableId};

/// The release that new epochs name.
pub const RELEASE: &str = env!("CARGO_PKG_VERSION");
/// The one that wrote format 1.
const FIRST_RELEASE: &str = "0.1.0";
/// Beyond this many, the oldest are forgotten.
const MOST_EPOCHS: usize = 24;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Epoch {
    pub first_ledger: u32,
    pub tables: BTreeSet<String>,
    /// Whether a watchlist filtered it. The list's spans say which subjects each ledger had.
    pub watched: bool,
    /// The digest of the declarations of `--decode`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub declarations: Option<String>,
    pub revision: Revision,
    pub release: String,
    /// It stands for several epochs, and has the tables of them all. That is enough to undo its ledgers and to keep
    /// others off them, but not to verify them.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub forgotten: bool,
}

impl Epoch {
    pub fn table_ids(&self, catalog: &Catalog) -> Result<Vec<TableId>> {
        // Of the declarations that a forgotten epoch stands for, only the last are kept.
        table_ids(catalog, self.tables.iter().filter(|name| !self.forgotten || catalog.named(name).is_some()))
    }

    pub fn release(&self) -> Release {
        let mut numbers = self.release.split('.').map(|number| number.parse().unwrap_or(0));
        (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0))
    }

    pub fn has_terms_of(&self, other: &Self) -> bool {
        *self == Self { first_ledger: self.first_ledger, ..other.clone() }
    }
}

/// Oldest first. The last is in force, and begins no later than the pipeline's next ledger.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Epochs(Vec<Epoch>);

impl Epochs {
    /// One epoch for each table's first ledger.
    pub(super) fn of_format_1(start_ledger: u32, marks: &BTreeMap<String, TableMark>) -> Self {
        let firsts: BTreeSet<_> = marks.values().map(|mark| mark.first_ledger).chain([start_ledger]).collect();
        let epoch = |first_ledger| Epoch {
            first_ledger,
            tables: marks
                .iter()
                .filter(|(_, mark)| mark.first_ledger <= first_ledger)
                .map(|(name, _)| name.clone())
                .collect(),
            watched: false,
            declarations: None,
            revision: Revision::FIRST,
            release: FIRST_RELEASE.to_owned(),
            forgotten: false,
        };
        Self(firsts.into_iter().map(epoch).collect())
    }

    pub fn last(&self) -> Option<&Epoch> {
        self.0.last()
    }

    /// The release under which the tables in force were chosen.
    pub fn tables_chosen_in(&self) -> Release {
        let same = self.0.iter().rev().take_while(|epoch| Some(&epoch.tables) == self.last().map(|last| &last.tables));
        same.last().map_or((u32::MAX, 0), Epoch::release)
    }

    /// The epoch of `ledger`. The last reaches on without end.
    pub fn at(&self, ledger: u32) -> Option<&Epoch> {
        self.0.iter().rfind(|epoch| epoch.first_ledger <= ledger)
    }

    /// Each epoch that has ledgers up to `last`, with those.
    pub fn up_to(&self, last: u32) -> impl Iterator<Item = (RangeInclusive<u32>, &Epoch)> {
        let ends = self.0.iter().skip(1).map(|next| next.first_ledger.saturating_sub(1)).chain([u32::MAX]);
        let ranges = self.0.iter().zip(ends).map(move |(epoch, end)| (epoch.first_ledger..=end.min(last), epoch));
        ranges.filter(|(ledgers, _)| !ledgers.is_empty())
    }

    /// Puts `epoch` in force, in place of any that begin with it or after it.
    ///
    /// The list stays small: of epochs that differ only in their subjects, the first and the one in force remain.
    pub fn begin(&mut self, epoch: Epoch) {
        self.0.retain(|earlier| earlier.first_ledger < epoch.first_ledger);
        self.0.dedup_by(|later, earlier| later.has_terms_of(earlier));
        self.0.push(epoch);
        if self.0.len() > MOST_EPOCHS {
            let second = self.0.remove(1);
            let oldest = &mut self.0[0];
            oldest.tables.extend(second.tables);
            oldest.watched &= second.watched;
            oldest.declarations = second.declarations;
            oldest.forgotten = true;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn epoch(first_ledger: u32, table: &str) -> Epoch {
        let tables = BTreeSet::from([table.to_owned()]);
        Epoch {
            first_ledger,
            tables,
            watched: true,
            declarations: None,
            revision: Revision::FIRST,
            release: RELEASE.into(),
            forgotten: false,
        }
    }

    #[test]
    fn a_thousand_changes_of_a_watchlist_leave_two_epochs() {
        let mut epochs = Epochs::default();
        (1..=1000).for_each(|ledger| epochs.begin(epoch(ledger, "trades")));

        assert_eq!(Vec::from_iter(epochs.up_to(1005).map(|(ledgers, _)| ledgers)), [1..=999, 1000..=1005]);
    }

    #[test]
    fn the_oldest_of_many_table_changes_are_forgotten_but_still_cover_their_tables() {
        let mut epochs = Epochs::default();
        (0..1000).for_each(|index| epochs.begin(epoch(10 + index, ["trades", "effects"][index as usize % 2])));

        let oldest = epochs.at(10).unwrap();
        assert_eq!(epochs.0.len(), MOST_EPOCHS);
        assert!(
            oldest.forgotten && oldest.table_ids(&Catalog::default()).unwrap() == [TableId::EFFECTS, TableId::TRADES]
        );
        assert_eq!(epochs.at(1008), Some(&epoch(1008, "trades")));
        assert_eq!(epochs.at(9), None);
    }
}
