//! Real ledgers of the public network, across an upgrade and beside the last release.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde_json::value::RawValue;
use tempfile::TempDir;

use super::{everything, history_keys, tables};
use crate::support::corpus;
use crate::support::kafka::{Record, Topics};
use crate::support::process::{Ledgertap, ledgertap};
use crate::support::released::RELEASES;

/// Stands for a column's name where a table has rows that release 0.2 left out.
const ADDED_ROWS: &str = "added rows";

/// What this release corrects on these ledgers, as the changelog lists it. `commits` counts the added rows.
const CORRECTED: &[(&str, &[&str])] = &[
    ("assets", &[ADDED_ROWS]),
    ("balances", &["token", "amount"]),
    ("commits", &["row_counts.assets", "row_counts.tokens"]),
    ("operations", &["details.price"]),
    ("tokens", &[ADDED_ROWS]),
];

/// The text of each column, and of each field of a column that is an object, such as `details.price`.
type Cells = BTreeMap<String, String>;

fn fields(json: &str) -> Option<BTreeMap<String, &RawValue>> {
    serde_json::from_str(json).ok()
}

/// A tombstone has none.
fn cells(record: &str) -> Cells {
    let mut cells = Cells::new();
    for (column, value) in fields(fields(record).unwrap()["value"].get()).unwrap_or_default() {
        match fields(value.get()) {
            Some(inner) => {
                cells.extend(inner.iter().map(|(name, value)| (format!("{column}.{name}"), value.to_string())))
            }
            None => drop(cells.insert(column, value.to_string())),
        }
    }
    cells
}

struct Pipeline {
    lake: PathBuf,
    topics: Topics,
    state: TempDir,
}

impl Pipeline {
    fn of(ledgers: &str) -> Self {
        Self { lake: corpus(ledgers).join("lake"), topics: Topics::new(), state: tempfile::tempdir().unwrap() }
    }

    fn command(&self, words: &str) -> Ledgertap {
        let command = ledgertap(words).flag("--source", &self.lake);
        command.flag("--state-dir", self.state.path()).on(&self.topics)
    }

    /// Each record of a topic with its decoded value.
    fn decoded(&self, topic: &str) -> Vec<(Record, Cells)> {
        let tail = ledgertap(&format!("tail {topic} --records")).on(&self.topics).ok();
        let records = self.topics.read(topic);
        assert_eq!(records.len(), tail.stdout.lines().count());
        records.into_iter().zip(tail.stdout.lines().map(cells)).collect()
    }
}

#[test]
#[ignore = "needs a real broker, the released binaries and the corpus: run scripts/e2e"]
fn corpus_each_release_s_topics_go_on_are_rewound_across_the_upgrade_and_verify() {
    for release in RELEASES {
        let pipeline = Pipeline::of("pubnet-63092982");
        let stream = |range: &str| pipeline.command("stream").words(everything(release)).words(range);
        stream("-s 63092982 -e 63092986").released(release).ok();
        let keys = history_keys(&pipeline.topics);
        stream("-e 63092989").released(release).ok();

        stream("-e 63092991").ok();
        pipeline.command("rewind --to 63092986").ok();
        assert!(history_keys(&pipeline.topics) == keys, "the undo must take back the keys that {release} wrote");
        stream("-e 63092997").ok();

        println!("{}", pipeline.command("verify").ok().stdout);
    }
}

/// It revokes the shares of several pools, for which this release has more effects.
#[test]
#[ignore = "needs a real broker, the released binaries and the corpus: run scripts/e2e"]
fn corpus_a_ledger_whose_rows_have_changed_since_release_0_2_is_taken_back_whole() {
    const STREAM: &str = "stream -s 56065483 -e 56065483 --tables effects,operations";
    let pipeline = Pipeline::of("pubnet-56065483");
    pipeline.command(STREAM).released("0.2").ok();
    let written = history_keys(&pipeline.topics);
    assert!(pipeline.command("verify").ok().stdout.contains("written by 0.2.0: effects"));

    pipeline.command("rewind --to 56065482").ok();

    assert!(history_keys(&pipeline.topics).values().all(|keys| keys.is_empty()));
    pipeline.command(STREAM).ok();
    assert_ne!(history_keys(&pipeline.topics), written);
    assert!(!pipeline.command("verify").ok().stdout.contains("written by"));
}

#[test]
#[ignore = "needs a real broker, the released binaries and the corpus: run scripts/e2e"]
fn corpus_revision_2_is_byte_for_byte_that_of_release_0_2_but_for_the_corrections() {
    const STREAM: &str = "stream -s 63092982 -e 63092997 --schema-revision 2";
    let [released, ours] = [Pipeline::of("pubnet-63092982"), Pipeline::of("pubnet-63092982")];
    released.command(STREAM).words("--add-tables derived").released("0.2").ok();
    let names = Vec::from_iter(tables(&released.topics).iter().map(|table| table.name()));
    ours.command(STREAM).flag("--tables", names.join(",")).ok();

    let topics = names.iter().chain(&["commits"]);
    let differing = topics.filter(|topic| ours.topics.read(topic) != released.topics.read(topic));
    let found = differing.map(|&topic| (topic, differences(released.decoded(topic), ours.decoded(topic))));
    let found = BTreeMap::from_iter(found);
    println!("records that differ: {found:#?}");

    assert_eq!(names.len(), 26);
    let found = found.iter().flat_map(|(topic, columns)| columns.keys().map(move |column| (*topic, column.as_str())));
    let expected = CORRECTED.iter().flat_map(|(topic, columns)| columns.iter().map(move |column| (*topic, *column)));
    let mut expected = Vec::from_iter(expected);
    expected.sort_unstable();
    assert_eq!(Vec::from_iter(found), expected);
}

/// How many records differ in each column. Each of `old` must be in `new` under its ledger and key, and have the same
/// bytes unless a column differs.
fn differences(old: Vec<(Record, Cells)>, new: Vec<(Record, Cells)>) -> BTreeMap<String, usize> {
    let name = |(record, row): &(Record, Cells)| (record.key.clone(), row.get("ledger_sequence").cloned());
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    new.into_iter().rev().for_each(|record| by_name.entry(name(&record)).or_default().push(record));
    let mut counts = BTreeMap::new();
    for old in old {
        let new = by_name.get_mut(&name(&old)).and_then(Vec::pop).unwrap_or_else(|| panic!("{} is lost", old.0.key));
        let columns = old.1.keys().chain(new.1.keys()).filter(|column| old.1.get(*column) != new.1.get(*column));
        let columns = BTreeSet::from_iter(columns.cloned());
        assert_eq!(old.0.headers, new.0.headers);
        assert!(old.0 == new.0 || !columns.is_empty(), "{} has other bytes for the same values", old.0.key);
        columns.into_iter().for_each(|column| *counts.entry(column).or_default() += 1);
    }
    let added = by_name.values().map(Vec::len).sum();
    counts.extend((added > 0).then(|| (ADDED_ROWS.to_owned(), added)));
    counts
}
