//! The names of an export's files, which say what ledgers they hold.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::tables::TableId;

/// The folder in an output that has its label and all unfinished work. Readers skip a name that starts with a dot.
pub const OWN_FOLDER: &str = ".ledgertap";

/// Consecutive ledgers. There are none if `last` is before `first`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Ledgers {
    pub first: u32,
    pub last: u32,
}

impl Ledgers {
    pub fn only(ledger: u32) -> Self {
        Self { first: ledger, last: ledger }
    }

    pub fn count(self) -> u64 {
        (u64::from(self.last) + 1).saturating_sub(self.first.into())
    }

    pub fn shared_with(self, other: Self) -> Self {
        Self { first: self.first.max(other.first), last: self.last.min(other.last) }
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.shared_with(other).count() > 0
    }

    pub fn covers(self, other: Self) -> bool {
        self.shared_with(other) == other
    }

    /// From the first of both to the last.
    pub fn joined_with(self, other: Self) -> Self {
        Self { first: self.first.min(other.first), last: self.last.max(other.last) }
    }
}

impl fmt::Display for Ledgers {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.last {
            u32::MAX => write!(f, "the ledgers from {} on", self.first),
            last => write!(f, "ledgers {} to {last}", self.first),
        }
    }
}

/// The files of one table and kind in an output, as the pattern that matches their paths: `*-trades.txt`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Series(String);

impl Series {
    /// Where its files are: nothing, or a name and a slash.
    pub fn folder(&self) -> &str {
        self.0.split_once('*').map_or("", |(folder, _)| folder)
    }

    fn path(&self, Ledgers { first, last }: Ledgers) -> String {
        self.0.replacen('*', &format!("{first}-{last}"), 1)
    }
}

impl fmt::Display for Series {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A file that is named for its ledgers. They sort by their first ledger.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Part {
    pub ledgers: Ledgers,
    pub series: Series,
    /// From the output's root.
    pub path: String,
}

impl Part {
    pub fn at(path: &str) -> Option<Self> {
        let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
        let mut words = name.splitn(3, '-');
        let ledgers = Ledgers { first: words.next()?.parse().ok()?, last: words.next()?.parse().ok()? };
        let series = Series(format!("{folder}*-{}", words.next()?));
        (series.path(ledgers) == path).then(|| Self { ledgers, series, path: path.to_owned() })
    }
}

/// How the files in one output are named.
#[derive(Clone, Debug)]
pub enum Naming {
    /// `<first>-<last>-<table>`, with this extension.
    Ranges(&'static str),
    /// `<table>/<first>-<last>-<table>.parquet`.
    ByTable,
    /// There is one file, with this name.
    Single(String),
}

impl Naming {
    pub(super) fn series(&self, table: TableId) -> Series {
        Series(match self {
            Self::Ranges(extension) => format!("*-{table}.{extension}"),
            Self::ByTable => format!("{table}/*-{table}.parquet"),
            Self::Single(name) => name.clone(),
        })
    }

    /// A whole file's path in the output.
    pub(super) fn path(&self, ledgers: Ledgers, table: TableId) -> String {
        match self {
            Self::Single(name) => name.clone(),
            Self::Ranges(_) | Self::ByTable => self.series(table).path(ledgers),
        }
    }

    pub(super) fn may_give(&self, path: &str) -> bool {
        if let Self::Single(name) = self { name == path } else { path.ends_with(self.ending()) }
    }

    /// What every name ends with.
    fn ending(&self) -> &str {
        match self {
            Self::Ranges(extension) => extension,
            Self::ByTable => "parquet",
            Self::Single(name) => name,
        }
    }

    /// The name of a file that `owner` has begun at the ledger `first`.
    pub(super) fn unfinished(&self, first: u32, table: TableId, owner: &str) -> String {
        format!(".{first}.{table}.{}.{owner}.partial", self.ending())
    }

    /// The first ledger, if `name` is that of a file of `tables` which `owner` has begun.
    pub(super) fn first_of_unfinished(&self, name: &str, tables: &[TableId], owner: &str) -> Option<u32> {
        let first = name.split('.').nth(1)?.parse().ok()?;
        tables.iter().any(|&table| self.unfinished(first, table, owner) == name).then_some(first)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_name_that_an_export_gives_is_taken_for_a_part() {
        let part = Part::at("trades/10-19-trades.parquet").unwrap();
        assert_eq!(part.ledgers, Ledgers { first: 10, last: 19 });
        assert_eq!(part.series, Naming::ByTable.series(TableId::TRADES));

        for other in ["2026-08-trades.txt", "+1-2-trades.txt", "1-trades.txt", "a-1-2-trades.txt"] {
            assert_eq!(Part::at(other), None, "{other}");
        }
    }
}
