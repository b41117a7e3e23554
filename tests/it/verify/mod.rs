//! `verify`, with `status` and `check`, which only read too.

mod archives;
mod check;
mod cleaning;
mod damage;
mod epochs;
mod exporters;

use std::collections::BTreeSet;

use ledgertap::schema::Kind;
use ledgertap::tables::TableId;

use crate::support::kafka::{Contents, Record, Topics};
use crate::support::lake::TestLake;

/// New topics that hold `contents`. The compacted ones lose rows and tombstones, but not before `lag` milliseconds.
fn topics_holding(contents: &Contents, lag: &str) -> Topics {
    let topics = Topics::new();
    for (suffix, records) in contents {
        let compacted = [("cleanup.policy", "compact"), ("min.compaction.lag.ms", lag), ("delete.retention.ms", lag)];
        let partitions = records.iter().map(|record| record.partition as usize + 1).max().unwrap_or(1);
        let is_compacted = TableId::named(suffix).is_some_and(|table| table.kind() != Kind::History);
        topics.create(suffix, partitions, if is_compacted { &compacted } else { &[] });
    }
    topics.append(contents);
    topics
}

fn streamed(lake: &TestLake, flags: &str) -> Contents {
    let topics = Topics::new();
    topics
        .command(lake, &format!("stream -s 2 -e {} --tables ledgers,operations,accounts,offers {flags}", lake.last()))
        .ok();
    topics.contents_of(&["ledgers", "operations", "accounts", "offers", "commits", "checkpoint"])
}

/// The named topics with `commits` and `checkpoint`, which is all that a copy needs.
fn copy_of(topics: &Topics, suffixes: &[&str]) -> Contents {
    topics.contents_of(&[suffixes, &["commits", "checkpoint"]].concat())
}

/// What `verify` prints as it fails on a copy of the topics that `damage` has changed, and that is too young to compact.
#[track_caller]
fn report_after(lake: &TestLake, contents: &Contents, words: &str, damage: impl FnOnce(&mut Contents)) -> String {
    let mut contents = contents.clone();
    damage(&mut contents);
    topics_holding(&contents, "3600000").command(lake, words).run().exited(1).stdout
}

/// Replaces the first `old` in a JSON record's text.
#[track_caller]
fn replace(record: &mut Record, old: &str, new: &str) {
    let text = String::from_utf8(record.value.take().unwrap()).unwrap();
    assert!(text.contains(old), "{old} is not in {text}");
    record.value = Some(text.replacen(old, new, 1).into_bytes());
}

/// Puts a 1 before a column's number.
#[track_caller]
fn alter(record: &mut Record, column: &str) {
    let old = format!("\"{column}\":");
    let rest = if record.json()[column].as_f64().unwrap() < 1.0 { "0" } else { "" };
    replace(record, &format!("{old}{rest}"), &format!("{old}1"));
}

/// What the cleaner leaves in the end: each key's last record, unless that is a tombstone.
fn fully_compacted(contents: &Contents, suffixes: &[&str]) -> Contents {
    let mut contents = contents.clone();
    for &suffix in suffixes {
        let records = contents.get_mut(suffix).unwrap();
        let mut seen = BTreeSet::new();
        records.reverse();
        records.retain(|record| seen.insert(record.key.clone()) && record.value.is_some());
        records.reverse();
    }
    contents
}

/// The lake's accounts, those that change most often first.
fn busy_accounts(lake: &TestLake) -> Vec<String> {
    let topics = Topics::new();
    topics.command(lake, &format!("stream -s 2 -e {} --tables accounts", lake.last())).ok();
    let records = topics.read("accounts");
    let mut accounts = Vec::from_iter(BTreeSet::from_iter(records.iter().map(|record| record.key.clone())));
    accounts.sort_by_key(|account| std::cmp::Reverse(records.iter().filter(|record| record.key == *account).count()));
    accounts
}
