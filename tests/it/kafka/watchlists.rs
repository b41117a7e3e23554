//! A watchlist that changes under a running stream.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use ledgertap::sample::account;
use serde_json::{Value, json};

use super::Scene;
use crate::support::kafka::{Record, Topics};
use crate::support::lake::{GrowingPubnet, TestLake};
use crate::support::process::{Ledgertap, ledgertap};
use crate::support::{corpus, eventually, json_lines};

const HISTORY: [&str; 4] = ["transactions", "operations", "effects", "token_transfer"];

pub fn list(names: &[&str]) -> String {
    names.iter().map(|name| format!("{}\n", account(name))).collect()
}

/// In one step, as a deployment does.
pub fn replace_file(path: &Path, text: &str) {
    let new = path.with_extension("new");
    fs::write(&new, text).and_then(|()| fs::rename(new, path)).unwrap();
}

/// The accounts that have a row in a topic, folded by key.
fn live_keys(records: &[Record]) -> BTreeSet<String> {
    let last: BTreeMap<_, _> = records.iter().map(|record| (&record.key, record.value.is_some())).collect();
    last.into_iter().filter(|(_, is_live)| *is_live).map(|(key, _)| key.clone()).collect()
}

fn named(names: &[&str]) -> BTreeSet<String> {
    list(names).lines().map(str::to_owned).collect()
}

/// Each row by ledger and key, without the column that a filter may change.
fn rows(topics: &Topics, table: &str) -> BTreeMap<(u64, String), Value> {
    let row = |record: &Record| {
        let mut row = record.json();
        row.as_object_mut().unwrap().remove("position");
        ((row["ledger_sequence"].as_u64().unwrap(), record.key.clone()), row)
    };
    topics.read(table).iter().map(row).collect()
}

/// Streams `first..=last` of a lake that `grow` makes, and swaps `lists[0]` for `lists[1]` before ledger `change`.
/// Each half must have the unfiltered run's rows for the transactions that its list keeps.
fn change_under_a_stream(
    folder: &Path,
    mut grow: impl FnMut(u32),
    [first, change, last]: [u32; 3],
    lists: [String; 2],
) {
    let command = |topics: &Topics, words: &str| {
        let command = ledgertap(words).on(topics).in_folder(folder);
        command.words(&format!("--source lake --format json --tables accounts,{}", HISTORY.join(",")))
    };
    let changing = Topics::new();
    fs::write(folder.join("list"), &lists[0]).unwrap();
    grow(change - 1);
    let mut stream = command(&changing, &format!("stream -s {first} --watch list --lookback 0")).start();
    changing.wait_for(&mut stream, change - 1);
    replace_file(&folder.join("list"), &lists[1]);
    stream.wait_for_log(&format!("subjects from ledger {change} on"));
    grow(last);
    changing.wait_for(&mut stream, last);
    stream.wait_for_log("entries that the watchlist excludes");
    stream.stop();
    command(&changing, "verify --state-dir lost").ok();

    let whole = Topics::new();
    command(&whole, &format!("stream -s {first} -e {last}")).ok();
    let halves = [(first, change - 1), (change, last)].into_iter().zip(&lists).map(|((from, to), list)| {
        let topics = Topics::new();
        fs::write(folder.join("fixed"), list).unwrap();
        command(&topics, &format!("stream -s {from} -e {to} --watch fixed")).ok();
        rows(&topics, "transactions").into_values().map(|row| row["id"].as_u64().unwrap()).collect::<Vec<_>>()
    });
    let kept: BTreeSet<_> = halves.flatten().collect();
    for table in HISTORY {
        let transaction = |row: &Value| {
            ["transaction_id", "operation_id", "id"].iter().find_map(|id| row[id].as_u64()).unwrap() & !0xfff
        };
        let mut expected = rows(&whole, table);
        for ((ledger, key), row) in &expected {
            let text = row.to_string();
            let is_named = lists[usize::from(*ledger >= change.into())].lines().any(|subject| text.contains(subject));
            assert!(!is_named || kept.contains(&transaction(row)), "{key} of {table} names a subject");
        }
        let all = expected.len();
        expected.retain(|_, row| kept.contains(&transaction(row)));
        assert!((1..all).contains(&expected.len()), "the lists keep some of {table}");
        assert!(rows(&changing, table) == expected, "{table}");
    }
    assert!(live_keys(&changing.read("accounts")).iter().all(|key| lists[1].contains(key)));
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn each_ledger_has_the_unfiltered_rows_of_the_transactions_that_involve_its_subjects() {
    let mut lake = TestLake::up_to(2);
    let folder = lake.path("");
    change_under_a_stream(
        &folder,
        |last| lake.grow_to(last),
        [2, 9, 16],
        [list(&["alice", "bob"]), list(&["bob", "carol"])],
    );
}

#[test]
#[ignore = "needs a real broker and the corpus: run scripts/e2e"]
fn corpus_a_list_changes_under_a_stream_of_real_ledgers() {
    let real = corpus("pubnet-63092982/lake");
    let pubnet = GrowingPubnet::new();
    let sources = ledgertap("export_transactions -s 63092982 -e 63092982 -o -").flag("--source", &real).ok().stdout;
    let sources: Vec<_> =
        json_lines(&sources).iter().map(|row| format!("{}\n", row["account"].as_str().unwrap())).collect();

    change_under_a_stream(
        pubnet.folder(),
        |last| pubnet.grow_to(last),
        [63_092_982, 63_092_990, 63_092_997],
        [sources[..60].concat(), sources[40..100].concat()],
    );
}

impl Scene {
    pub(super) fn watch(&self, names: &[&str], flags: &str) -> Ledgertap {
        fs::write(self.lake.path("list"), list(names)).unwrap();
        self.command(&format!("stream -s 2 --format json --tables transactions,accounts --watch list {flags}"))
    }

    /// The `watchlist` topic, folded by key: each subject's first and last ledgers.
    pub(super) fn spans(&self) -> Vec<(String, Value)> {
        let last: BTreeMap<_, _> =
            self.topics.read("watchlist").into_iter().map(|record| (record.key.clone(), record)).collect();
        let name = |row: &Value| {
            ["alice", "bob", "carol"].into_iter().find(|name| row["subject"] == account(name).to_string()).unwrap()
        };
        let rows = last.values().filter(|record| record.value.is_some()).map(Record::json);
        let mut spans: Vec<_> =
            rows.map(|row| (name(&row).to_owned(), json!([row["first_ledger"], row["last_ledger"]]))).collect();
        spans.sort_by_key(|(name, _)| name.clone());
        spans
    }
}

pub fn spans<const N: usize>(expected: [(&str, Value); N]) -> Vec<(String, Value)> {
    expected.map(|(name, ledgers)| (name.to_owned(), ledgers)).into()
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_subject_that_leaves_is_tombstoned_and_the_stored_list_outlives_the_file_the_state_and_a_rewind() {
    let scene = Scene::up_to(16);
    scene.watch(&["alice", "bob"], "-e 9").ok();
    assert_eq!(live_keys(&scene.topics.read("accounts")), named(&["alice", "bob"]));

    scene.watch(&["bob", "carol"], "-e 12 --lookback 0").ok().said(&["from ledger 10 on: 1 joined, 1 left"]);

    let accounts = scene.topics.read("accounts");
    let tombstone = accounts.iter().rfind(|record| record.key == account("alice").to_string()).unwrap();
    assert_eq!((&tombstone.value, tombstone.reason()), (&None, Some("unwatched")));
    assert_eq!(
        scene.spans(),
        spans([("alice", json!([2, 9])), ("bob", json!([2, null])), ("carol", json!([10, null]))])
    );
    assert!(scene.command("status").ok().stdout.contains("2 subjects from ledger 10 on"));

    scene.command("rewind --to 7").ok();
    fs::remove_dir_all(scene.lake.path("ledgertap-state")).unwrap();
    scene.command("stream -e 16 --format json").ok().said(&["watching 2 subjects of the stored list"]);

    assert_eq!(
        scene.spans(),
        spans([("alice", json!([2, 7])), ("bob", json!([2, null])), ("carol", json!([8, null]))])
    );
    assert_eq!(live_keys(&scene.topics.read("accounts")), named(&["bob", "carol"]));
    scene.command("verify").ok();
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_subject_that_joins_gets_its_entries_from_a_snapshot_and_a_bad_file_changes_nothing() {
    let mut scene = Scene { lake: TestLake::with_archive(10), topics: Topics::new() };
    let mut stream = scene.watch(&["alice"], "--snapshot --archive archive").start();
    stream.wait_for_log("the snapshot is complete");

    fs::write(scene.lake.path("list"), &list(&["anchor"])[..55]).unwrap();
    stream.wait_for_log("line 1");
    fs::write(scene.lake.path("list"), list(&["alice", "anchor"])).unwrap();
    stream.wait_for_log("from ledger 11 on: 1 joined, 0 left");
    scene.advance(&mut stream, 15);

    stream.wait_for_log("rows from checkpoint 15");
    eventually("both accounts", || {
        (live_keys(&scene.topics.read("accounts")) == named(&["alice", "anchor"])).then_some(())
    });
    stream.stop();
    scene.command("verify --archive archive").ok();
}
