//! A second instance of a pipeline, and a second pipeline on its topics.

use super::{LAST, Scene};
use crate::support::lake::TestLake;

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn an_older_instance_that_is_writing_exits_3_and_its_open_transaction_never_shows() {
    let mut scene = Scene::up_to(6);
    let mut older = scene.stream("").paused_at("before-commit:2");

    let mut newer = scene.stream("--state-dir elsewhere").start();
    scene.advance(&mut newer, 8);
    older.say("go on");

    older.wait().exited(3).said(&["a newer instance has taken over"]);
    scene.advance(&mut newer, LAST);
    assert!(!newer.stop().stderr.contains("trying again"), "the older fenced the newer");
    scene.assert_undisturbed();
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn an_older_instance_that_is_idle_exits_3_too() {
    let mut scene = Scene::up_to(6);
    let mut older = scene.stream("").start();
    scene.topics.wait_for(&mut older, 6);

    let mut newer = scene.stream("--state-dir elsewhere").start();

    older.wait().exited(3);
    scene.advance(&mut newer, LAST);
    newer.stop();
    scene.assert_undisturbed();
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_second_instance_that_is_refused_leaves_the_first_alone() {
    let mut scene = Scene::up_to(6);
    let mut first = scene.stream("").start();
    scene.topics.wait_for(&mut first, 6);

    scene.stream("").run().exited(1).said(&["is locked by a ledgertap that is running", "--state-dir"]);
    scene.command("rewind --to 5").run().exited(1).said(&["is locked"]);
    scene.command("rewind --to 5 --state-dir elsewhere").run().exited(4).said(&["Check --state-dir"]);
    scene.stream("--state-dir elsewhere --format json").run().exited(4);
    scene.command("stream --state-dir elsewhere --tables trades").run().exited(4);
    let mut other = TestLake::up_to(6);
    other.fork_after(3, 1);
    other.grow_to(7);
    scene.topics.command(&other, "stream").run().exited(4).said(&["is on another chain"]);

    scene.advance(&mut first, LAST);
    assert!(!first.stop().stderr.contains("trying again"), "it was fenced");
    assert_eq!(scene.topics.partitions("trades"), 0);
    scene.assert_undisturbed();
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_compacted_topic_has_one_writer_until_that_one_drops_it() {
    let scene = Scene::up_to(6);
    scene.command("stream -s 2 -e 4 --tables ledgers,accounts").ok();
    let second = || scene.command("stream -s 5 -e 6 --tables accounts,trades --pipeline second").run();

    second().exited(4).said(&["pipeline default already writes accounts under", "--drop-tables"]);

    scene.command("stream -e 4 --drop-tables accounts").ok();
    second().exited(0);
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn of_two_writers_of_a_compacted_topic_that_start_together_the_later_writes_nothing() {
    let scene = Scene::up_to(6);
    let writer = |name: &str| scene.command(&format!("stream -s 2 -e 6 --tables accounts --pipeline {name}"));
    let mut later = writer("later").paused_at("before-claim:1");

    writer("earlier").ok();
    let written = scene.topics.read("accounts");
    later.say("go on");

    later.wait().exited(4).said(&["pipeline earlier already writes accounts"]);
    writer("earlier").ok();
    writer("later").run().exited(4);
    assert_eq!(scene.topics.read("accounts"), written);
}
