//! The checkpoint does not fit the topics or the settings: status 4, with the way forward.

use std::fs;

use ledgertap::sample::{Chain, LakeWriter};
use nix::sys::signal::Signal;

use super::{LAST, Scene, TABLES};
use crate::support::kafka::assert_same;

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn another_network_format_filter_or_table_set_is_refused_and_changes_nothing() {
    let scene = Scene::up_to(6);
    scene.catch_up("");
    let other = scene.lake.path("other");
    let before = scene.checkpoint();
    let mut writer = LakeWriter::with_layout(&other, "another network", 1, 64).unwrap();
    writer.append(Chain::new(1).passphrase("another network").take(6)).unwrap();

    for (command, way) in [
        (scene.stream("").flag("--source", &other), "mend --source, or start a new pipeline"),
        (scene.stream("--format json"), "use the same format"),
        (scene.stream("--tables trades"), "from ledger 7 on with --add-tables trades"),
        (scene.command("stream --tables ledgers,operations,offers"), "--drop-tables accounts"),
    ] {
        command.run().exited(4).said(&[way]);
    }

    assert_eq!(scene.checkpoint(), before);
    scene.finish();
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn tables_are_added_and_dropped_from_the_next_ledger_on() {
    let scene = Scene::up_to(9);
    scene.command("stream -s 2 -e 4 --tables offers").ok();

    scene.command("stream -e 6 --add-tables ledgers").ok();
    scene.command("stream -e 7").ok();
    scene.command("stream -e 9 --drop-tables ledgers").ok();

    assert!(scene.topics.read("ledgers").iter().map(|record| &record.key).eq(["5", "6", "7"]));
    assert_eq!(scene.topics.committed(), Vec::from_iter(2..=9));
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_topic_that_was_deleted_made_again_or_widened_is_refused_until_its_table_is_dropped() {
    let scene = Scene::up_to(LAST);
    scene.stream("-e 6").ok();
    let refused = |texts: &[&str]| drop(scene.command("stream -e 13").run().exited(4).said(texts));

    scene.topics.delete("operations");
    refused(&["operations was deleted, and its rows with it", "--drop-tables operations"]);
    scene.topics.create("operations", 1, &[]);
    refused(&["operations was deleted and made again", "--drop-tables operations"]);
    scene.command("stream -e 7 --drop-tables operations").ok();

    scene.topics.widen("accounts", 3);
    refused(&["accounts had 1 partitions and now has 3", "--drop-tables accounts"]);
    scene.command("stream -e 8 --drop-tables accounts").ok();

    scene.topics.delete("commits");
    refused(&["commits was deleted", "another --topic-prefix"]);
    scene.topics.create("commits", 1, &[]);
    refused(&["commits was deleted and made again", "another --topic-prefix"]);
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_topic_that_another_pipeline_has_made_and_filled_again_is_known_by_its_id() {
    let scene = Scene::up_to(LAST);
    scene.command("stream -s 2 -e 3 --tables ledgers").ok();
    let copy = Scene::up_to(LAST);
    copy.topics.create("checkpoint", 1, &[("cleanup.policy", "compact")]);
    ["ledgers", "commits"].iter().for_each(|topic| copy.topics.create(topic, 1, &[]));
    copy.topics.append(&scene.topics.contents_of(&["ledgers", "commits", "checkpoint"]));

    scene.topics.delete("ledgers");
    scene.command("stream -s 6 -e 13 --tables ledgers --pipeline other").ok();

    scene.command("stream -e 5").run().exited(4).said(&["ledgers was deleted and made again"]);
    // Topics that were copied together, as by a mirror, all have other ids.
    copy.command("stream -e 5").ok();
    copy.command("stream -e 6").ok();
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_topic_that_is_deleted_under_a_running_stream_stops_it() {
    let mut scene = Scene::up_to(4);
    let mut stream = scene.stream("-X transaction.timeout.ms=3000").start();
    scene.topics.wait_for(&mut stream, 4);

    scene.topics.delete("ledgers");
    scene.lake.grow_to(5);

    stream.wait().exited(4).said(&["ledgers was deleted"]);
    assert_eq!(scene.checkpoint()["ledger"]["sequence"], 4);
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_topic_that_is_made_again_between_two_commits_stops_a_running_stream() {
    let mut scene = Scene::up_to(LAST);
    let mut stream = scene.stream("").start();
    scene.topics.wait_for(&mut stream, LAST);

    stream.signal(Signal::SIGSTOP);
    scene.topics.delete("ledgers");
    scene.topics.create("ledgers", 1, &[]);
    scene.lake.grow_to(LAST + 1);
    stream.signal(Signal::SIGCONT);

    stream.wait().exited(4).said(&["ledgers was deleted and made again"]);
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_topic_that_is_widened_under_a_running_stream_stops_it_and_no_key_moves_meanwhile() {
    let scene = Scene::up_to(LAST);
    let mut stream = scene.stream("").paused_at("before-commit:1");

    scene.topics.widen("accounts", 3);
    stream.say("");

    stream.wait().exited(4).said(&["accounts had 1 partitions and now has 3"]);
    let undisturbed = Scene::up_to(*scene.topics.committed().last().unwrap());
    undisturbed.catch_up("");
    assert_same(&scene.contents(), &undisturbed.contents());
    assert!(scene.topics.read("accounts").iter().all(|record| record.partition == 0));
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_lost_checkpoint_topic_never_leads_to_rows_written_twice() {
    let scene = Scene::up_to(6);
    scene.catch_up("");

    scene.topics.delete("checkpoint");
    scene.stream("-e 6").run().exited(4).said(&["at ledger 6", "has no record of it", "delete "]);
    fs::remove_dir_all(scene.sled()).unwrap();
    scene.stream("-e 6").run().exited(4).said(&["checkpoint was deleted", "another --topic-prefix"]);

    TABLES.split(',').chain(["commits"]).for_each(|topic| scene.topics.delete(topic));
    scene.finish();
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_checkpoint_of_a_newer_release_or_of_no_release_is_refused() {
    let scene = Scene::up_to(6);
    scene.catch_up("");
    let ours = scene.checkpoint().to_string();

    scene.topics.put("checkpoint", "default", r#"{"version": 9, "all": "else has changed"}"#);
    scene.stream("").run().exited(4).said(&["format version 9", "upgrade ledgertap"]);
    scene.topics.put("checkpoint", "default", "hello");
    scene.stream("").run().exited(4).said(&["not one of ledgertap's", &scene.topics.name("checkpoint")]);

    scene.topics.put("checkpoint", "default", &ours);
    scene.finish();
}
