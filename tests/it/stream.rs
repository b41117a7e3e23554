//! The main job: a growing lake into a real broker.

use crate::support::json_lines;
use crate::support::kafka::{Topics, assert_same, undisturbed};
use crate::support::lake::TestLake;
use crate::support::process::ledgertap;

#[test]
fn the_demo_needs_nothing_and_shows_rows_read_back() {
    let run = ledgertap("demo").ok();
    let shown = run.stdout;

    assert!(!run.stderr.contains("WARN"), "{}", run.stderr);
    assert!((2..=11).all(|ledger| shown.contains(&format!("\nledger {ledger}, closed "))), "{shown}");
    let has_line = |parts: [&str; 2]| shown.lines().any(|line| parts.iter().all(|part| line.contains(part)));
    assert!(has_line(["balance_changes      kind=deposit ", " balance="]), "{shown}");
    assert!(has_line(["swaps                venue=", " out_amount="]) && shown.contains("of 10 ledgers"), "{shown}");
    assert!(has_line(["token_event_transfer from=", " amount="]), "{shown}");
    assert!(shown.split_once("\nsnapshot of").is_some_and(|(_, rows)| rows.contains("balances")), "{shown}");
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_stream_that_is_stopped_and_started_again_writes_every_row_once_and_in_order() {
    let mut lake = TestLake::up_to(1);
    let topics = Topics::new();

    let mut stream = topics.command(&lake, "stream --partitions 2").start();
    stream.wait_for_log("has no ledger yet");
    lake.grow_to(8);
    topics.wait_for(&mut stream, 8);
    stream.stop();

    lake.grow_to(10);
    let mut stream = topics.command(&lake, "stream -s latest").start();
    stream.wait_for_log("the checkpoint wins over --start-ledger");
    lake.grow_to(16);
    topics.wait_for(&mut stream, 16);
    stream.stop();

    let contents = topics.contents();
    assert_eq!(topics.committed(), Vec::from_iter(2..=16));
    assert!(contents.values().all(|records| !records.is_empty()));
    assert_same(&contents, &undisturbed(&lake, "--partitions 2"));
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn tail_prints_as_many_rows_as_commits_counts_and_a_removal_is_a_row_then_a_tombstone() {
    let lake = TestLake::up_to(13);
    let topics = Topics::new();
    topics.command(&lake, "stream -s 2 -e 13 --tables offers,trades").ok();
    let tail = |words: &str| json_lines(&topics.command(&lake, &format!("tail {words}")).ok().stdout);

    let counted: u64 = tail("commits").iter().map(|commit| commit["row_counts"]["offers"].as_u64().unwrap()).sum();
    assert_eq!(tail("Offers").len() as u64, counted);
    assert_eq!(tail("trades -n 1").len(), 1);
    assert_eq!(tail("checkpoint").last().unwrap()["ledger"]["sequence"], 13);

    let records = tail("offers --records");
    let removal = records.windows(2).find(|pair| pair[0]["value"]["deleted"] == true).unwrap();
    assert_eq!(removal[1]["key"], removal[0]["value"]["offer_id"].to_string());
    assert!(removal[1]["value"].is_null());
    assert_eq!(removal[1]["headers"]["ledgertap.reason"], "removed");
    assert_eq!(removal[1]["headers"]["ledgertap.ledger"], removal[0]["value"]["ledger_sequence"].to_string());
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_start_outside_what_the_pipeline_has_written_is_refused() {
    let lake = TestLake::up_to(9);
    let topics = Topics::new();
    topics.command(&lake, "stream -s 4 -e 6 --tables ledgers").ok();

    topics.command(&lake, "stream -s 3 -e 9").run().exited(4).said(&["before ledger 4"]);
    topics.command(&lake, "stream -s 8 -e 9").run().exited(4).said(&["would skip ledgers", "next is 7"]);
    topics.command(&lake, "stream -s 5 -e 9").ok();

    assert_eq!(topics.committed(), Vec::from_iter(4..=9));
}

#[test]
fn a_stream_with_an_end_that_a_signal_stops_early_fails() {
    let lake = TestLake::up_to(9);
    let stream = || lake.command("stream --sink kv -s 2 -e 9 --tables accounts");
    let mut stopped = stream().paused_at("before-claim:1");
    stopped.signal(nix::sys::signal::Signal::SIGTERM);
    stopped.wait_for_log("stopping");
    stopped.say("");

    let stopped = stopped.wait().exited(1).said(&["stopped early", "ledgers 2 to 9 are not written"]);

    assert!(!stopped.stderr.contains("in this run"), "{}", stopped.stderr);
    stream().ok().said(&["in this run"]);
}

#[test]
fn a_stream_with_an_end_fails_until_its_snapshot_is_loaded() {
    let lake = TestLake::with_archive(16);
    let stream = |flags: &str| lake.command("stream --sink kv -s 9 --tables accounts").words(flags);
    stream("-e 10").ok();

    let lacking = stream("-e 12 --snapshot --archive archive").run().exited(1).said(&["snapshot is not loaded"]);

    assert!(!lacking.stderr.contains("in this run"), "{}", lacking.stderr);
    stream("-e 16").run().exited(1).said(&["snapshot is not loaded: give --archive"]);
    stream("-e 16 --archive archive").ok();
}
