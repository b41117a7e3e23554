//! Looking back: a subject that joins a watchlist, or returns to it, gets its history in the live topics.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::Scene;
use super::watchlists::{list, replace_file, spans};
use crate::support::kafka::{Record, Topics, keys_held_once};
use crate::support::lake::{GrowingPubnet, TestLake};
use crate::support::process::{Running, ledgertap};
use crate::support::{corpus, json_lines};

const HISTORY: [&str; 5] = ["transactions", "operations", "effects", "token_transfer", "balance_changes"];

/// Each row by its key, without `position`. Requires that no key and no position stands twice.
fn rows(topics: &Topics, table: &str) -> BTreeMap<String, Value> {
    let mut positions = BTreeSet::new();
    let row = |record: &Record| {
        let mut row = record.json();
        let position = row.as_object_mut().unwrap().remove("position").unwrap();
        assert!(positions.insert(position.as_u64()), "{table} has position {position} twice");
        (record.key.clone(), row)
    };
    let rows: BTreeMap<_, _> = topics.read(table).iter().map(row).collect();
    assert_eq!(keys_held_once(topics, table).len(), rows.len());
    rows
}

fn counted(list: &str) -> String {
    match list.lines().count() {
        1 => "1 subject".to_owned(),
        count => format!("{count} subjects"),
    }
}

/// Streams from `first` with `usual`. The list is cut to `few`, restored, and extended to `full`, each for a quarter of
/// the sixteen ledgers, and the stream is killed at random and in the middle of a replay.
fn cut_restore_and_extend(folder: &Path, mut grow: impl FnMut(u32), first: u32, [few, usual, full]: [String; 3]) {
    let last = first + 15;
    let command = |topics: &Topics, words: &str| {
        let command = ledgertap(words).on(topics).in_folder(folder);
        command.words(&format!("--source lake --format json --tables {}", HISTORY.join(",")))
    };
    let topics = Topics::new();
    let stream = || command(&topics, &format!("stream -s {first} --watch list"));
    let mut running = None::<Running>;
    for (quarter, subjects) in (0..).zip([&usual, &few, &usual, &full]) {
        replace_file(&folder.join("list"), subjects);
        let count = format!("{} from ledger {} on", counted(subjects), first + 4 * quarter);
        let has_the_list = |it: &Running| it.log().contains(&count).then_some(());
        match &mut running {
            Some(running) => running.until("the new list", has_the_list),
            None => running = Some(stream().start()),
        }
        for ledger in first + 4 * quarter..first + 4 * (quarter + 1) {
            grow(ledger);
            if fastrand::u8(..4) == 0 && ledger > first {
                std::thread::sleep(std::time::Duration::from_millis(fastrand::u64(..300)));
                drop(running.take());
                running = Some(stream().start());
            }
        }
        let reached = first + 4 * quarter + 3;
        running.as_mut().unwrap().until("the quarter's end", |_| topics.committed().contains(&reached).then_some(()));
    }
    drop(running);
    let mut paused = stream().words(&format!("-e {last}")).pausing_at("mid-replay:3").start();
    paused.until("a pause or the end", |it| {
        ["paused at", "in this run"].iter().any(|text| it.log().contains(text)).then_some(())
    });
    drop(paused);
    stream().words(&format!("-e {last}")).ok();

    let throughout = Topics::new();
    command(&throughout, &format!("stream -s {first} -e {last} --watch list")).ok();
    for table in HISTORY {
        let (actual, expected) = (rows(&topics, table), rows(&throughout, table));
        assert!(topics.read(table).iter().any(|record| record.reason() == Some("replay")), "{table} had no replay");
        assert_eq!(Vec::from_iter(actual.keys()), Vec::from_iter(expected.keys()), "the keys of {table}");
        assert!(actual == expected, "the rows of {table}");
    }
    command(&topics, "verify --state-dir lost").ok();
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_list_that_is_cut_restored_and_extended_amid_kills_ends_with_the_rows_of_the_full_list() {
    let mut lake = TestLake::up_to(2);
    let lists = [list(&["alice"]), list(&["alice", "bob", "carol"]), list(&["alice", "bob", "carol", "anchor"])];
    cut_restore_and_extend(&lake.path(""), |last| lake.grow_to(last), 2, lists);
}

#[test]
#[ignore = "needs a real broker and the corpus: run scripts/e2e"]
fn corpus_a_list_that_is_cut_restored_and_extended_under_real_ledgers_misses_nothing() {
    let pubnet = GrowingPubnet::new();
    let export = ledgertap("export_token_transfer -s 63092982 -e 63092983 -o -");
    let transfers = json_lines(&export.flag("--source", corpus("pubnet-63092982/lake")).ok().stdout);
    let payees =
        BTreeSet::from_iter(transfers.iter().filter_map(|row| row["to"].as_str().filter(|to| to.starts_with('G'))));
    let first = |count: usize| payees.iter().take(count).map(|payee| format!("{payee}\n")).collect();
    assert!(payees.len() >= 60);

    cut_restore_and_extend(
        pubnet.folder(),
        |last| pubnet.grow_to(last),
        GrowingPubnet::FIRST,
        [first(3), first(40), first(60)],
    );
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_replay_has_its_header_and_one_marker_and_moves_the_first_ledger_back_as_far_as_the_lookback() {
    let scene = Scene::up_to(16);
    scene.watch(&["alice"], "-e 12").ok();
    let closed_at = |ledger: u32| {
        let row = scene.lake.command(&format!("export_ledgers -s {ledger} -e {ledger} -o -")).ok().stdout;
        chrono::DateTime::parse_from_rfc3339(json_lines(&row)[0]["closed_at"].as_str().unwrap()).unwrap()
    };
    let lookback = (closed_at(12) - closed_at(7)).num_seconds();

    scene.watch(&["alice", "bob"], &format!("-e 16 --lookback {lookback}s")).ok().said(&["replaying ledgers 7 to 12"]);

    assert_eq!(scene.spans(), spans([("alice", json!([2, null])), ("bob", json!([7, null]))]));
    let transactions = scene.topics.read("transactions");
    let replayed = Vec::from_iter(transactions.iter().filter(|record| record.reason() == Some("replay")));
    assert!(!replayed.is_empty());
    assert!(replayed.iter().all(|record| (7..=12).contains(&record.json()["ledger_sequence"].as_u64().unwrap())));
    let commits = scene.topics.read("commits");
    let (markers, ledgers): (Vec<_>, Vec<_>) = commits.iter().map(Record::json).partition(|row| row["replay"] == true);
    let counted =
        |rows: &[Value]| rows.iter().filter_map(|row| row["row_counts"]["transactions"].as_u64()).sum::<u64>();
    assert_eq!((markers.len(), counted(&markers)), (1, replayed.len() as u64));
    assert_eq!(counted(&ledgers), (transactions.len() - replayed.len()) as u64);
    scene.command("verify").ok();

    scene.command("rewind --to 9").ok();
    scene.command("verify").ok();
    scene.watch(&["alice", "bob"], "-e 16").ok();
    let keys = keys_held_once(&scene.topics, "transactions");
    assert_eq!(keys, BTreeSet::from_iter(transactions.into_iter().map(|record| record.key)));
    scene.command("verify").ok();
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_label_goes_into_the_watchlist_topic_and_changing_it_starts_no_replay() {
    let scene = Scene::up_to(9);
    let alice = list(&["alice"]);
    for (last, label) in [(6, "customer 17"), (9, "Müller & Söhne")] {
        let stream = scene.watch(&[], &format!("-e {last}"));
        fs::write(scene.lake.path("list"), format!("ID;Address\n{label};{alice}")).unwrap();

        assert!(!stream.ok().stderr.contains("replay"));

        assert_eq!(scene.topics.read("watchlist").last().unwrap().json()["label"], label);
        assert_eq!(scene.spans(), spans([("alice", json!([2, null]))]));
    }
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn ledgers_that_the_source_no_longer_has_are_named_and_claimed_by_no_span() {
    let mut scene = Scene::up_to(12);
    let mut stream = scene.watch(&["alice"], "--listen 127.0.0.1:0").start();
    scene.topics.wait_for(&mut stream, 12);
    let pruned = [2, 3, 4, 5].map(|ledger| (ledger, scene.lake.take(ledger)));

    replace_file(&scene.lake.path("list"), &list(&["alice", "bob"]));

    stream.wait_for_log("the replay is missing ledgers 2 to 5");
    stream.wait_for_log("the replay is complete");
    stream.wait_for_page("/metrics", "ledgertap_replay_missing_ledgers 4\n");
    assert!(scene.command("status").ok().stdout.contains("ledgers 2 to 5 could not be replayed"));
    scene.advance(&mut stream, 14);
    stream.stop();
    assert_eq!(scene.spans(), spans([("alice", json!([2, null])), ("bob", json!([6, null]))]));
    pruned.iter().for_each(|(ledger, bytes)| scene.lake.put(*ledger, bytes));
    scene.command("verify").ok();
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_list_that_loses_most_subjects_and_a_standby_with_another_list_are_reported() {
    let scene = Scene::up_to(6);
    let flags = "--standby --listen 127.0.0.1:0";
    let mut writer = scene.watch(&["alice", "bob", "carol"], flags).start();
    scene.topics.wait_for(&mut writer, 6);
    fs::copy(scene.lake.path("list"), scene.lake.path("own")).unwrap();
    let words =
        format!("stream -s 2 --format json --tables transactions,accounts --watch own --state-dir other {flags}");
    let mut standby = scene.command(&words).start();
    standby.wait_for_log("standing by");
    writer.wait_for_page("/metrics", "ledgertap_watchlist_shrunk_timestamp_seconds 0\n");

    replace_file(&scene.lake.path("list"), &list(&["alice"]));

    writer.wait_for_log("lost most of its subjects at once: 2 of 3");
    writer.wait_for_page("/metrics", "ledgertap_watchlist_shrunk_timestamp_seconds 1");
    standby.wait_for_log("differs from the writer's");
    standby.wait_for_page("/metrics", "ledgertap_watchlist_differs 1\n");
    replace_file(&scene.lake.path("own"), &list(&["alice"]));
    standby.wait_for_page("/metrics", "ledgertap_watchlist_differs 0\n");
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_span_begins_where_history_does_and_not_at_the_snapshot_before_it() {
    let scene = Scene { lake: TestLake::with_archive(20), topics: Topics::new() };
    fs::write(scene.lake.path("list"), list(&["alice"])).unwrap();

    let flags = "--format json --tables transactions,accounts --watch list --snapshot --archive archive";
    scene.command(&format!("stream -s 19 -e 20 {flags}")).ok().said(&["checkpoint 15"]);

    assert_eq!(scene.spans(), spans([("alice", json!([19, null]))]));
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn an_address_that_joins_during_the_first_snapshot_neither_ends_nor_repeats_it() {
    let scene = Scene { lake: TestLake::with_extra_entries(11_000, 20), topics: Topics::new() };
    let flags = "--format json --tables balances --watch list --snapshot --archive archive";
    let stream = |topics: &Topics| topics.command(&scene.lake, &format!("stream -s 18 -e 20 {flags}"));
    fs::write(scene.lake.path("list"), "native\n").unwrap();
    let undisturbed = Topics::new();
    stream(&undisturbed).ok();

    let loading = stream(&scene.topics).paused_at("mid-snapshot:2");
    replace_file(&scene.lake.path("list"), &format!("native\n{}", list(&["stranger"])));
    drop(loading);
    stream(&scene.topics).ok().said(&["1 joined"]);

    let loaded = |topics: &Topics| {
        let rows = topics.read("balances").into_iter().filter(|record| record.reason() == Some("snapshot"));
        Vec::from_iter(rows.map(|record| record.key))
    };
    let marker = |topics: &Topics| topics.read("commits")[0].json()["row_counts"]["balances"].as_u64();
    assert!(loaded(&undisturbed).len() > 1_000);
    assert!(loaded(&scene.topics) == loaded(&undisturbed));
    assert_eq!(marker(&scene.topics), Some(loaded(&undisturbed).len() as u64));
}
