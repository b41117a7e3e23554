//! `tail`'s ways into a topic, and what it prints of records that are not ours.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{LAST, Scene};
use crate::support::json_lines;

impl Scene {
    fn tail(&self, words: &str) -> Vec<Value> {
        json_lines(&self.command(&format!("tail {words}")).ok().stdout)
    }

    /// `tail`'s rows of a history table, in the order in which they happened.
    fn sorted(&self, words: &str) -> Vec<Value> {
        let mut rows = self.tail(words);
        rows.sort_by_key(|row| row["position"].as_u64().unwrap());
        rows
    }
}

fn from_ledger(rows: &[Value], first: u32) -> Vec<Value> {
    rows.iter().filter(|row| row["ledger_sequence"].as_u64().unwrap() >= first.into()).cloned().collect()
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn the_last_rows_and_those_from_a_ledger_are_found_past_aborted_ones_without_reading_the_start() {
    let mut scene = Scene::up_to(6);
    scene.catch_up("--partitions 3");
    scene.lake.grow_to(LAST);
    drop(scene.stream("").paused_at("before-commit:2"));
    scene.catch_up("");

    let all = scene.sorted("operations");
    for count in [0, 1, 20, all.len() + 1] {
        assert_eq!(scene.tail(&format!("operations --last {count}")), all[all.len().saturating_sub(count)..]);
    }
    for first in [1, 7, LAST, LAST + 1] {
        assert_eq!(scene.sorted(&format!("operations --from-ledger {first}")), from_ledger(&all, first));
    }
    let unordered = |rows: Vec<Value>| BTreeSet::from_iter(rows.iter().map(Value::to_string));
    let late = from_ledger(&scene.tail("offers"), 7);
    assert_eq!(unordered(scene.tail(&format!("offers --last {}", late.len()))), unordered(late.clone()));
    assert_eq!(unordered(scene.tail("offers --from-ledger 7")), unordered(late));
    let records = scene.tail("offers --records --from-ledger 4");
    assert!(records.iter().any(|record| record["value"].is_null()));
    assert_eq!(scene.tail("commits --last 3 -n 1")[0]["ledger_sequence"], LAST - 2);
    assert_eq!(scene.tail("checkpoint --last 1")[0]["ledger"]["sequence"], LAST);
    scene.command("tail checkpoint --from-ledger 3").run().exited(2);

    let mut scene = Scene::up_to(7);
    scene.topics.create("ledgers", 1, &[]);
    scene.topics.put("ledgers", "stranger", "no row");
    scene.catch_up("");
    scene.command("tail ledgers").run().exited(1).said(&["cannot read offset 0"]);
    assert_eq!(scene.tail("ledgers --from-ledger 4").len(), 4);
    let mut follower = scene.command("tail ledgers --last 2 --follow -n 4").start();
    follower.until("the last two", |tail| (tail.output().lines().count() == 2).then_some(()));
    scene.lake.grow_to(LAST);
    scene.catch_up("");
    let rows = json_lines(&follower.wait().exited(0).stdout);
    assert_eq!(Vec::from_iter(rows.iter().map(|row| &row["sequence"])), [6, 7, 8, 9]);
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_ledger_is_found_where_shards_wrote_out_of_order() {
    let scene = Scene::up_to(LAST);
    for shard in ["1/3", "2/3", "0/3"] {
        scene.command(&format!("stream -s 2 -e {LAST} --tables operations --partitions 2 --shard {shard}")).ok();
    }
    let all = scene.sorted("operations");
    for first in [4, 8, 12, LAST + 1] {
        assert_eq!(scene.sorted(&format!("operations --from-ledger {first}")), from_ledger(&all, first));
    }
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn the_watchlist_and_a_derived_table_are_read_and_so_are_rows_of_both_revisions() {
    let scene = Scene::up_to(LAST);
    std::fs::write(scene.lake.path("watched.txt"), "native\n").unwrap();
    let stream =
        |flags: &str| scene.command(&format!("stream -s 2 --tables balances --watch watched.txt {flags}")).ok();
    stream("-e 7 --schema-revision 1");
    stream(&format!("-e {LAST} --schema-revision 2"));

    assert_eq!(scene.tail("watchlist --last 1")[0]["subject"], "native");
    let late = from_ledger(&scene.tail("balances"), 7);
    assert!(!late.is_empty());
    assert_eq!(scene.tail("balances --from-ledger 7"), late);
    let commits = scene.tail("commits --from-ledger 7 -n 2");
    assert_eq!([commits[0].get("snapshot"), commits[1].get("snapshot")], [None, Some(&Value::Bool(false))]);
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn what_would_act_on_a_terminal_is_escaped_and_keeps_its_value() {
    let scene = Scene::up_to(2);
    let text = "\u{1b}[2J\u{7f}\u{9b}\u{202e}é";
    scene.topics.create("ledgers", 1, &[]);
    scene.topics.put("ledgers", text, &format!("{{\r\n\t\"memo\": {}}}", Value::from(text)));

    let printed = scene.command("tail ledgers").ok().stdout + &scene.command("tail ledgers --records").ok().stdout;

    assert!(printed.chars().all(|c| c == '\n' || c == 'é' || (' '..='~').contains(&c)), "{printed:?}");
    let lines = json_lines(&printed);
    assert_eq!([&lines[0]["memo"], &lines[1]["key"], &lines[1]["value"]["memo"]], [text; 3]);
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn the_last_rows_are_the_newest_also_where_the_broker_stamps_the_records() {
    let scene = Scene::up_to(LAST);
    scene.catch_up("--partitions 4 --topic-config message.timestamp.type=LogAppendTime");

    let all = scene.sorted("operations");
    assert_eq!(scene.tail("operations --last 40"), all[all.len() - 40..]);
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn undone_rows_are_left_out_and_a_follower_is_told_what_was_taken_back() {
    let scene = Scene::up_to(LAST);
    scene.catch_up("--partitions 3");
    let all = scene.sorted("operations");
    let kept = &all[..all.len() - from_ledger(&all, 10).len()];
    let mut follower = scene.command("tail operations --follow").start();
    follower.until("every row", |tail| (tail.output().lines().count() == all.len()).then_some(()));

    scene.command("rewind --to 9").ok();

    follower.wait_for_log("ledger 10 was undone");
    assert_eq!(scene.sorted("operations"), kept);
    assert_eq!(scene.tail("operations --last 20"), kept[kept.len() - 20..]);
    assert_eq!(scene.sorted("operations --from-ledger 8"), from_ledger(kept, 8));
    assert!(from_ledger(&scene.tail("accounts"), 10).is_empty());
    assert_eq!(scene.tail("operations --records").len(), 2 * all.len() - kept.len());

    scene.catch_up("");
    let unasked = scene.command("tail operations").ok();
    assert!(!unasked.stderr.contains("undone"), "{}", unasked.stderr);
    assert_eq!(scene.sorted("operations"), all);
    scene.topics.delete("commits");
    assert_eq!(scene.sorted("operations"), all);
    let told = |line: &str| line.split_once("was undone: ")?.1.split(' ').next()?.parse::<usize>().ok();
    let sum = |log: &str| log.lines().filter_map(told).sum::<usize>();
    follower.until("word of every row", |tail| (sum(&tail.log()) >= all.len() - kept.len()).then_some(()));
    assert_eq!(sum(&follower.stop().stderr), all.len() - kept.len());
}
