//! What new topics get so that their rows last: replicas and retention.

use super::{LAST, Scene, TABLES};
use crate::support::broker::Cluster;
use crate::support::eventually;

#[test]
#[ignore = "starts three brokers: run scripts/e2e"]
fn on_three_stock_brokers_every_row_outlives_the_loss_of_one() {
    let cluster = Cluster::start(400, 3);
    let scene = Scene::on(&cluster, 7);
    scene.catch_up("");
    for topic in ["operations", "accounts", "commits", "checkpoint"] {
        assert_eq!(scene.topics.replicas(topic), 3, "{topic}");
        assert_eq!(scene.topics.settings(topic)["min.insync.replicas"], "2", "{topic}");
    }

    let mut thrifty = Scene::on(&cluster, 3);
    thrifty.topics.prefix.insert_str(0, "thrifty.");
    let stream = thrifty.command("stream -s 2 -e 3 --tables ledgers").ok();
    stream.said(&["giving up 3 replicas with min.insync.replicas=2 for 2 replicas", "two replicas at most"]);
    assert_eq!(thrifty.topics.replicas("ledgers"), 2);
    assert_eq!(thrifty.topics.settings("ledgers")["retention.ms"], "31536000000");

    let single = Scene::on(&cluster, 3);
    single.command("stream -s 2 -e 3 --tables ledgers --replication-factor 1").ok();
    assert!(single.command("check").ok().stdout.contains("ledgers,commits,checkpoint have one replica"));

    let lost = scene.topics.leaders(&scene.topics.name("operations"))[0];
    cluster.run(&format!("stop {lost}"));
    let is_led = |topic| scene.topics.leaders(&scene.topics.name(topic)) != [lost];
    eventually("new leaders", || TABLES.split(',').chain(["commits", "checkpoint"]).all(is_led).then_some(()));
    scene.finish();
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn history_is_kept_unless_it_is_the_whole_network_s_live_tail() {
    const WEEK: &str = "604800000";
    for (flags, retention) in [("-s 2", "-1"), ("-s 3 -e 3", "-1"), ("--watch native", "-1"), ("", WEEK)] {
        let scene = Scene::up_to(3);
        let mut stream = scene.command(&format!("stream --tables operations {flags}")).start();
        stream.until("the commit of ledger 3", |_| scene.topics.committed().contains(&3).then_some(()));

        assert_eq!(scene.topics.settings("operations")["retention.ms"], retention, "{flags}");
        assert_eq!(scene.topics.settings("commits")["retention.ms"], "-1", "{flags}");
    }
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn check_tells_a_day_s_volume_and_a_backfill_is_told_of_a_topic_that_would_delete_it() {
    let scene = Scene::up_to(LAST);
    let found = scene.command("check --tables ledger_transaction").ok().stdout;
    scene.topics.create("ledger_transaction", 1, &[]);

    let backfill = scene.command(&format!("stream -s {} -e {LAST} --tables ledger_transaction", LAST - 4)).ok();

    backfill.said(&["the topics of ledger_transaction were made earlier", "retention.ms=-1"]);
    let rows = scene.topics.read("ledger_transaction");
    let bytes: usize = rows.iter().map(|row| row.key.len() + row.value.as_ref().unwrap().len()).sum();
    let volume = format!("about {:.1} GB", bytes as f64 / 5.0 * 17_280.0 / 1e9);
    assert!(volume != "about 0.0 GB" && found.contains(&volume), "{volume}: {found}");
    assert!(found.contains("take the cluster's retention"), "{found}");
}
