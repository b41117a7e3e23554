//! A snapshot and a sweep that release 0.2 left half done.

use std::collections::BTreeMap;
use std::fs;
use std::time::Duration;

use ledgertap::sample::account;
use nix::sys::signal::Signal;
use serde_json::Value;

use super::checkpoint;
use crate::support::kafka::Topics;
use crate::support::lake::TestLake;
use crate::support::process::Ledgertap;

/// Enough for a load of several transactions.
const EXTRA_ENTRIES: u64 = 11_000;
const TABLES: [&str; 4] = ["accounts", "trustlines", "offers", "balances"];

fn stream(lake: &TestLake, flags: &str) -> Ledgertap {
    lake.command(&format!("stream --schema-revision 2 --archive archive --tables {} {flags}", TABLES.join(",")))
}

#[track_caller]
fn assert_is_in_a_load(checkpoint: &Value) {
    assert!(!checkpoint["snapshot"]["loading"]["last_key"].is_null(), "{checkpoint}");
}

#[test]
#[ignore = "needs a real broker and the released binaries: run scripts/e2e"]
fn a_first_snapshot_in_kafka_is_finished_with_each_entry_once_and_one_marker() {
    let lake = TestLake::with_extra_entries(EXTRA_ENTRIES, 23);
    let topics = Topics::new();
    let stream = || stream(&lake, "--snapshot -s 18 -e 23").on(&topics);
    drop(stream().released("0.2").paused_at("mid-snapshot:2"));

    stream().ok().said(&["from checkpoint 15"]);

    let states = topics.read("checkpoint");
    assert_is_in_a_load(&states.iter().map(|record| record.json()).rfind(|state| state["version"] == 2).unwrap());
    let markers = topics.read("commits").into_iter().filter(|record| record.key.ends_with(":snapshot"));
    assert_eq!(markers.count(), 1);
    topics.command(&lake, "verify --archive archive").ok();
}

#[test]
#[ignore = "needs the released binaries: run scripts/e2e"]
fn a_background_snapshot_in_an_embedded_store_ends_as_the_release_would_have_ended_it() {
    let lake = TestLake::with_extra_entries(EXTRA_ENTRIES, 18);
    let stream =
        |state: &str, flags: &str| stream(&lake, "--sink kv -s 12 -e 18").flag("--state-dir", state).words(flags);
    for state in ["upgraded", "clean"] {
        stream(state, "").released("0.2").ok();
    }
    drop(stream("upgraded", "--snapshot").released("0.2").paused_at("mid-snapshot:2"));
    let stored = fs::read(lake.path("upgraded/kv-default/checkpoint.json")).unwrap();
    assert_is_in_a_load(&serde_json::from_slice(&stored).unwrap());

    stream("upgraded", "--snapshot").ok().said(&["the snapshot is complete"]);

    stream("clean", "--snapshot").released("0.2").ok();
    for table in ["accounts", "trustlines"] {
        let scan = |state: &str| lake.beside(&format!("kv scan {table} --state-dir {state}"));
        assert!(scan("upgraded").ok().stdout == scan("clean").released("0.2").ok().stdout, "{table}");
    }
}

#[test]
#[ignore = "needs a real broker and the released binaries: run scripts/e2e"]
fn a_sweep_is_finished_and_removes_no_entry_twice() {
    let lake = TestLake::with_extra_entries(2_000, 31);
    let topics = Topics::new();
    let alice = account("alice").to_string();
    let stream = |flags: &str| stream(&lake, "--snapshot --watch list --format json").words(flags).on(&topics);
    let swept = |table: &str| {
        let tombstones = topics.read(table).into_iter().filter(|record| record.reason() == Some("unwatched"));
        Vec::from_iter(tombstones.map(|record| record.key))
    };
    fs::write(lake.path("list"), format!("native\n{alice}\n")).unwrap();
    stream("-s 16 -e 16").released("0.2").ok();
    fs::write(lake.path("list"), format!("{alice}\n")).unwrap();

    // After a ledger it sweeps one table, if it has read that by then, and only then sees the signal.
    let has_begun = (0..7).any(|attempt| {
        let mut paused = stream("").released("0.2").paused_at("mid-transaction:1");
        paused.signal(Signal::SIGTERM);
        std::thread::sleep(Duration::from_millis(500 << attempt));
        paused.say("go on");
        paused.wait().exited(0);
        TABLES.iter().any(|table| !swept(table).is_empty())
    });
    assert!(has_begun && checkpoint(&topics)["watchlist"]["sweep_from"].is_u64());
    let swept_by_the_release: usize = TABLES.iter().map(|table| swept(table).len()).sum();

    stream("-e 31").ok();

    let swept = TABLES.map(swept);
    assert!(swept.iter().map(Vec::len).sum::<usize>() > swept_by_the_release);
    for (table, mut keys) in TABLES.into_iter().zip(swept) {
        keys.sort();
        assert!(keys.is_sorted_by(|key, next| key < next), "{table} has a key removed twice");
        let last = BTreeMap::from_iter(topics.read(table).into_iter().map(|record| (record.key, record.value)));
        assert!(last.into_values().flatten().all(|row| str::from_utf8(&row).unwrap().contains(&alice)), "{table}");
    }
    topics.command(&lake, "verify --archive archive").ok();
}
