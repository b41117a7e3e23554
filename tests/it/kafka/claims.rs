//! What one run may not take from another, and what a change of tables may not lose or repeat.

use std::collections::BTreeSet;

use nix::sys::signal::Signal;

use super::{LAST, Scene};
use crate::support::kafka::keys_held_once;
use crate::support::lake::TestLake;
use crate::support::process::Ledgertap;

fn backfill(scene: &Scene, flags: &str) -> Ledgertap {
    scene.command(&format!("stream -s 2 -e 9 --tables ledgers {flags}"))
}

fn keys(scene: &Scene, table: &str) -> Vec<u32> {
    let mut keys: Vec<_> = scene.topics.read(table).iter().map(|record| record.key.parse().unwrap()).collect();
    keys.sort_unstable();
    keys
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn shards_of_another_count_and_a_stream_that_overlaps_its_backfill_are_refused() {
    let scene = Scene::up_to(LAST);
    backfill(&scene, "--shard 0/2").ok();
    backfill(&scene, "--shard 1/2").ok();
    let live = |first: u32| scene.command(&format!("stream -s {first} -e {LAST} --tables ledgers")).run();

    backfill(&scene, "--shard 0/4").run().exited(4).said(&["pipeline default-shard-0-of-2 covers ledgers 2 to 3"]);
    live(9).exited(4).said(&["pipeline default-shard-1-of-2 covers ledger 9 of ledgers"]);
    live(10).exited(0);

    assert_eq!(keys(&scene, "ledgers"), Vec::from_iter(2..=LAST));
    backfill(&scene, "--shard 0/2").ok();
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn of_two_overlapping_shards_that_start_together_one_withdraws() {
    let scene = Scene::up_to(9);
    let mut both =
        ["0/2", "0/4"].map(|shard| backfill(&scene, &format!("--shard {shard}")).paused_at("before-claim:1"));

    both.iter_mut().for_each(|running| running.say(""));

    let statuses = both.map(|running| running.wait().status.unwrap());
    assert_eq!(BTreeSet::from(statuses), BTreeSet::from([0, 4]));
    let (winner, last) = if statuses[0] == 0 { ("0/2", 5) } else { ("0/4", 3) };
    assert_eq!(keys(&scene, "ledgers"), Vec::from_iter(2..=last));
    backfill(&scene, &format!("--shard {winner}")).ok();
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_prefix_that_is_in_use_takes_no_pipeline_of_another_format() {
    let scene = Scene::up_to(9);
    backfill(&scene, "").ok();

    let other = scene.command("stream -s 2 -e 9 --tables trades --pipeline other --format json");

    other.run().exited(4).said(&["pipeline default writes Avro"]);
    assert_eq!(scene.topics.partitions("trades"), 0);
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn an_entry_table_that_has_missed_ledgers_comes_back_only_to_a_new_topic() {
    let scene = Scene::up_to(LAST);
    scene.stream("-e 9").ok();
    scene.command("stream -e 11 --drop-tables offers").ok();
    let back = || scene.command("stream -e 13 --add-tables offers").run();

    back().exited(4).said(&["lacks the changes of ledgers 10 to 11", "delete that topic first"]);

    scene.topics.delete("offers");
    back().exited(0);
    scene.command("verify").ok();
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_rewind_takes_back_what_each_epoch_wrote() {
    let scene = Scene::up_to(LAST);
    scene.command("stream -s 2 -e 6 --tables ledgers,accounts").ok();
    scene.command("stream -e 8 --drop-tables ledgers").ok();
    scene.command("stream -e 10 --add-tables ledgers").ok();

    scene.command("rewind --to 4").ok();
    scene.command("stream -e 13").ok();

    assert_eq!(keys_held_once(&scene.topics, "ledgers"), (2..=LAST).map(|ledger| ledger.to_string()).collect());
    scene.command("verify").ok();
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_run_whose_lake_begins_too_late_fences_nobody() {
    let mut scene = Scene::up_to(6);
    let mut healthy = scene.stream("").start();
    scene.topics.wait_for(&mut healthy, 6);
    let late = TestLake::up_to(12);
    (2..=9).for_each(|ledger| drop(late.take(ledger)));

    scene.topics.command(&late, "stream").run().exited(1).said(&["ledger 7"]);
    scene.topics.command(&late, "check").run().exited(1);

    scene.advance(&mut healthy, LAST);
    assert!(!healthy.stop().stderr.contains("trying again"), "it was fenced");
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn check_and_stream_agree_about_a_fork() {
    let mut scene = Scene::up_to(10);
    scene.catch_up("");
    scene.lake.fork_after(7, 1);
    scene.lake.grow_to(11);

    assert!(scene.command("check").run().exited(1).stdout.contains("has forked: after ledger 7"));
    scene.command("stream -e 11").run().exited(4);
    assert!(scene.command("check --on-fork undo").ok().stdout.contains("3 ledgers must be undone"));
    scene.command("stream -e 11 --on-fork undo").ok();
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_record_under_another_key_is_named_and_stops_only_those_that_it_could_conflict_with() {
    let scene = Scene::up_to(LAST);
    scene.stream("-e 6").ok();
    scene.topics.put("checkpoint", "scribble", "hello");
    scene.topics.put("checkpoint", "future", r#"{"version": 9, "tables": {"trustlines": {}}}"#);

    scene.stream("-e 7").ok().said(&["scribble", "future"]);
    scene.command("stream -e 8 --add-tables trustlines").run().exited(4).said(&["pipeline future", "format version 9"]);
    scene.command("status").ok();
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_rewind_that_is_stopped_before_it_is_done_does_not_exit_0() {
    let scene = Scene::up_to(6);
    scene.catch_up("");
    let mut rewind = scene.command("rewind --to 4").paused_at("before-undo:1");

    rewind.signal(Signal::SIGTERM);
    rewind.wait_for_log("stopping");
    rewind.say("fail");

    rewind.wait().exited(1).said(&["stopped before the rewind was known to be done"]);
    assert_eq!(scene.checkpoint()["ledger"]["sequence"], 6);
}
