//! The source turns to another chain, or an operator rewinds.

use std::collections::BTreeMap;

use ledgertap::schema::Kind;
use ledgertap::tables::TableId;
use serde_json::Value;

use super::{Scene, TABLES};
use crate::support::kafka::{Record, Topics};

/// JSON, so that rows can be compared column by column.
const JSON: &str = "--format json";

impl Scene {
    /// A pipeline that has committed ledgers up to 10, and a lake that has others after 7.
    fn forked(flags: &str) -> Self {
        let mut scene = Self::up_to(10);
        scene.catch_up(&format!("{JSON} {flags}"));
        scene.lake.fork_after(7, 1);
        scene.lake.grow_to(11);
        scene
    }

    /// Requires that the topics of `tables`, folded by key, are those of a run that saw only the lake's present chain.
    #[track_caller]
    pub(super) fn assert_only_the_surviving_chain_shows(&self, tables: &str) {
        let clean = Topics::new();
        clean.command(&self.lake, &format!("stream -s 2 -e {} {JSON} --tables {tables}", self.lake.last())).ok();
        for table in tables.split(',').map(|name| TableId::named(name).unwrap()) {
            let records = self.topics.read(table.name());
            let mut actual = folded(table, &records);
            let mut expected = folded(table, &clean.read(table.name()));
            expected.retain(|key, _| actual.contains_key(key) || !may_be_missing(table, key, &records));
            // An asset is never taken back, and a setting is older than the chain, so only an undo ever shows it.
            actual.retain(|key, _| {
                expected.contains_key(key) || ![TableId::ASSETS, TableId::CONFIG_SETTINGS].contains(&table)
            });
            assert_eq!(Vec::from_iter(actual.keys()), Vec::from_iter(expected.keys()), "the keys of {table}");
            actual.iter().for_each(|(key, row)| assert_eq!(row, &expected[key], "{key} of {table}"));
        }
    }
}

/// The last row of each key. Of an entry, only its own columns: the others tell when and how it was written.
fn folded(table: TableId, records: &[Record]) -> BTreeMap<String, Value> {
    let stamps: &[&str] = match table.kind() {
        Kind::History => &[],
        // A signer's row is written only when the signers change, while its account changes in between.
        _ if [TableId::SIGNERS, TableId::BALANCES, TableId::TOKENS].contains(&table) => {
            &["closed_at", "ledger_sequence", "ledger_entry_change", "previous_weight", "last_modified_ledger"]
        }
        _ => &["closed_at", "ledger_sequence", "ledger_entry_change"],
    };
    let last: BTreeMap<_, _> = records.iter().map(|record| (&record.key, record)).collect();
    let own_columns = |(key, record): (&String, &Record)| {
        let mut row = record.value.as_ref().map(|_| record.json())?;
        row.as_object_mut().unwrap().retain(|name, _| !stamps.contains(&name.as_str()));
        Some((key.clone(), row))
    };
    last.into_iter().filter_map(own_columns).collect()
}

/// The documented limits: an eviction is not undone, and undoing a key's second restoration removes its row.
fn may_be_missing(table: TableId, key: &str, records: &[Record]) -> bool {
    let of_key: Vec<_> = records.iter().filter(|record| record.key == key).collect();
    match table {
        _ if table == TableId::RESTORED_KEY => {
            of_key.windows(2).any(|pair| pair.iter().all(|record| record.value.is_some()))
        }
        _ => of_key.iter().any(|record| record.reason() == Some("evicted")),
    }
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_fork_stops_the_stream_and_the_rewind_that_it_prints_mends_it() {
    let scene = Scene::forked("");
    let before = scene.contents();

    let stopped = scene.stream(JSON).run().exited(4).said(&["has forked: after ledger 7", "Nothing was changed"]);
    let rewind = |flags: &str| {
        scene.lake.command(stopped.stderr.split_once("run: ledgertap ").unwrap().1).words(flags).ok().stdout
    };
    let checkpoint = scene.checkpoint();
    let planned = rewind("--dry-run");
    assert!(planned.starts_with("ledger 10 (") && planned.contains("1 ledgers") && planned.lines().count() == 4);
    assert_eq!((scene.contents(), scene.checkpoint()), (before, checkpoint));

    assert!(rewind("").ends_with("stands at ledger 7, and goes on from 8\n"));
    assert!(rewind("").contains("nothing to take back"));
    scene.catch_up(JSON);
    scene.assert_only_the_surviving_chain_shows(TABLES);
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_running_stream_undoes_a_fork_and_marks_what_it_takes_back() {
    let mut scene = Scene::up_to(10);
    let mut stream = scene.stream(JSON).words("--on-fork undo").start();
    scene.topics.wait_for(&mut stream, 10);

    scene.lake.fork_after(7, 1);
    scene.advance(&mut stream, 11);
    stream.stop().said(&["undid 3 ledgers"]);

    let mut contents = scene.contents();
    let commits = contents.remove("commits").unwrap();
    let marks: Vec<_> = commits.iter().map(|commit| (commit.json()["undone"] == true, commit.reason())).collect();
    assert_eq!(scene.topics.committed()[8..], [10, 10, 9, 8, 8, 9, 10, 11]);
    assert_eq!(
        marks,
        [[(false, None)].repeat(9), [(true, Some("undone"))].repeat(3), [(false, None)].repeat(4)].concat()
    );
    assert_eq!(commits[9].json()["ledger_hash"], commits[8].json()["ledger_hash"]);
    for (table, records) in &contents {
        let undone: Vec<_> = records.iter().filter(|record| record.reason() == Some("undone")).collect();
        for mark in commits[9..12].iter().map(Record::json) {
            let ledger = mark["ledger_sequence"].to_string();
            let retractions = undone.iter().filter(|record| record.headers["ledgertap.ledger"] == ledger);
            assert_eq!(mark["row_counts"][table], retractions.count(), "{table} of ledger {ledger}");
        }
        let restored: Vec<_> = undone.into_iter().filter(|record| record.value.is_some()).map(Record::json).collect();
        assert!(restored.iter().all(|row| row["ledger_sequence"] == 7 && row["deleted"] == false), "{table}");
        assert!(table != "accounts" || !restored.is_empty());
    }
    scene.assert_only_the_surviving_chain_shows(TABLES);
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_fork_that_the_journal_does_not_reach_changes_nothing() {
    for (depth, reach) in [(2, 8), (0, 10)] {
        let flags = format!("--on-fork undo --undo-depth {depth}");
        let scene = Scene::forked(&flags);
        let before = scene.contents();

        let stopped = scene.stream(JSON).words(&flags).run();
        stopped.exited(4).said(&["is on another chain", "can be undone", "another --topic-prefix"]);
        scene.command("rewind --to 7").run().exited(4).said(&[&format!("reaches back only to ledger {reach}")]);
        scene.command("rewind --to 11").run().exited(2).said(&["after ledger 10"]);

        assert_eq!(scene.contents(), before);
    }
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_crash_on_either_side_of_an_undo_s_commit_retracts_once() {
    let scene = Scene::forked("");
    let stream = || scene.stream(JSON).words("--on-fork undo -e 11");

    for point in ["before-undo:1", "before-commit:2", "after-commit:2"] {
        drop(stream().paused_at(point));
    }
    stream().ok().said(&["repairing the state"]);

    assert_eq!(scene.topics.committed()[8..], [10, 10, 9, 8, 8, 9, 10, 11]);
    scene.assert_only_the_surviving_chain_shows(TABLES);
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_rewind_whose_commit_is_reported_failed_retracts_once() {
    let scene = Scene::up_to(6);
    scene.catch_up(JSON);

    let mut rewind = scene.command("rewind --to 1").paused_at("after-commit:2");
    rewind.say("fail");
    rewind.wait().exited(0);

    assert_eq!(scene.topics.committed(), [2, 3, 4, 5, 6, 6, 5, 4, 3, 2]);
    assert_eq!(folded(TableId::OPERATIONS, &scene.topics.read("operations")), BTreeMap::new());
    scene.catch_up(JSON);
    scene.assert_only_the_surviving_chain_shows(TABLES);
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn after_random_forks_rewinds_and_crashes_only_the_surviving_chain_shows() {
    const POINTS: [&str; 3] = ["mid-transaction:1", "before-commit:2", "after-commit:2"];
    let tables = TableId::BUILT_IN.iter().map(|table| table.name()).collect::<Vec<_>>().join(",");
    let seeds = std::env::var("E2E_SEEDS").map_or(2, |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        println!("seed {seed}");
        let mut scene = Scene::up_to(12);
        let mut random = fastrand::Rng::with_seed(seed);
        let stream =
            |scene: &Scene| scene.command(&format!("stream -s 2 -e {} {JSON} --on-fork undo", scene.lake.last()));
        stream(&scene).ok();
        for _ in 0..6 {
            let last = scene.lake.last();
            let crash = random.bool().then(|| POINTS[random.usize(..POINTS.len())]);
            let back_to = last - random.u32(1..=5);
            match (random.u8(..3), crash) {
                (0, Some(point @ ("before-commit:2" | "after-commit:2"))) => {
                    drop(scene.command(&format!("rewind --to {back_to}")).paused_at(point));
                }
                (0, _) => drop(scene.command(&format!("rewind --to {back_to}")).ok()),
                _ => scene.lake.fork_after(back_to, random.u64(..)),
            }
            scene.lake.grow_to(last + random.u32(1..=6));
            if let Some(point) = crash {
                drop(stream(&scene).paused_at(point));
            }
            stream(&scene).ok();
        }
        scene.assert_only_the_surviving_chain_shows(&tables);
    }
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_rewind_with_kafka_s_flags_is_of_kafka_though_an_embedded_store_lies_beside_it() {
    let scene = Scene::up_to(7);
    scene.lake.command("stream --sink kv -s 2 -e 7").ok();
    scene.command("rewind --to 5").run().exited(1).said(&["has no checkpoint"]);
    scene.catch_up("--state-dir elsewhere");

    // The journal is in the other folder.
    scene.command("rewind --to 5").run().exited(4);

    assert!(scene.lake.command("status --sink kv").ok().stdout.contains("committed  ledger 7"));
}
