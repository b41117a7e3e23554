//! A range divided among processes.

use super::Scene;
use crate::support::kafka::{Contents, assert_same};
use crate::support::process::Ledgertap;

const HISTORY: [&str; 3] = ["ledgers", "operations", "effects"];

fn stream(scene: &Scene, flags: &str) -> Ledgertap {
    scene.command(&format!("stream -s 2 -e 19 --partitions 2 --tables {} {flags}", HISTORY.join(",")))
}

/// Shards interleave their ledgers, so only the set of records is one process's.
fn by_key(scene: &Scene) -> Contents {
    let mut contents = scene.topics.contents_of(&HISTORY);
    contents.values_mut().for_each(|records| records.sort_by(|a, b| a.key.cmp(&b.key)));
    contents
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn shards_give_one_process_s_rows_though_one_is_killed_and_another_must_wait_for_it() {
    let sharded = Scene::up_to(19);
    let whole = Scene::up_to(19);
    stream(&whole, "").ok();
    let shard = |index: u32| stream(&sharded, &format!("--shard {index}/4"));

    [shard(0).start(), shard(3).start()].into_iter().for_each(|running| drop(running.wait().exited(0)));
    drop(shard(1).paused_at("before-commit:2"));
    let mut waiting = shard(2).start();
    waiting.wait_for_log("waiting for an open transaction");
    shard(1).ok();
    waiting.wait().exited(0);
    shard(0).ok().said(&["0 ledgers in this run"]);

    assert_same(&by_key(&sharded), &by_key(&whole));
    let mut committed = sharded.topics.committed();
    committed.sort_unstable();
    assert_eq!(committed, Vec::from_iter(2..=19));
    shard(0).words("-e 15").run().exited(4).said(&["this shard has ledgers 2 to 5"]);
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_shard_refuses_compacted_tables() {
    let scene = Scene::up_to(5);

    scene.stream("-e 5 --shard 0/2").run().exited(2).said(&["compacted tables accounts,offers", "--tables history"]);

    assert_eq!(scene.topics.partitions("checkpoint"), 0);
}
