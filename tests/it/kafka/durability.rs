//! What new topics get so that their rows last: replicas and retention.

use super::{LAST, Scene, TABLES};
use crate::support::broker::Cluster;
use crate::support::eventually;

const WEEK: &str = "604800000";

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
fn check_tells_a_day_s_volume() {
    let scene = Scene::up_to(LAST);
    let found = scene.command("check --tables ledger_transaction").ok().stdout;

    scene.command(&format!("stream -s {} -e {LAST} --tables ledger_transaction", LAST - 4)).ok();

    let rows = scene.topics.read("ledger_transaction");
    let bytes: usize = rows.iter().map(|row| row.key.len() + row.value.as_ref().unwrap().len()).sum();
    let volume = format!("about {:.1} GB", bytes as f64 / 5.0 * 17_280.0 / 1e9);
    assert!(volume != "about 0.0 GB" && found.contains(&volume), "{volume}: {found}");
    assert!(found.contains("take the cluster's retention"), "{found}");
}

/// The topics of a live stream that has written the last ledger.
fn after_a_live_stream(prefix: &str) -> Scene {
    let mut scene = Scene::up_to(LAST);
    scene.topics.prefix.insert_str(0, prefix);
    let mut live = scene.command("stream --tables ledgers,operations").start();
    scene.topics.wait_for(&mut live, LAST);
    live.stop();
    scene
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_backfill_or_a_watchlist_begins_on_topics_that_expire_only_if_it_accepts_that() {
    let scene = after_a_live_stream("");
    let backfill = |command: &str, flags: &str| {
        scene.command(&format!("{command} --pipeline back -s 2 -e 5 --tables ledgers,operations {flags}")).run()
    };
    let finding = "the topics of ledgers,operations were made earlier, and would delete this run's rows";
    let step = format!("--alter --topic {}.$topic --add-config retention.ms=-1", scene.topics.prefix);

    for flags in ["", "--topic-config retention.ms=-1", "--topic-config delete.retention.ms=1"] {
        backfill("stream", flags).exited(4).said(&[finding, &step, &format!("--topic-config retention.ms={WEEK}")]);
    }
    for (command, status) in [("stream", 4), ("check", 1)] {
        let watching = scene.command(&format!("{command} -e {LAST} --watch native")).run().exited(status);
        assert!((watching.stdout + &watching.stderr).contains(finding));
    }
    assert!(backfill("check", "").exited(1).stdout.contains(finding));
    assert_eq!(scene.topics.committed(), [LAST]);
    scene.command(&format!("stream -e {LAST}")).ok().said(&["WARN", finding]);

    scene.topics.alter("ledgers", "retention.ms", "-1");
    backfill("stream", "").exited(4).said(&["the topics of operations were made earlier"]);
    let accepted = backfill("stream", &format!("--topic-config operations:retention.ms={WEEK}")).exited(0);
    assert!(!accepted.stderr.contains("made earlier"), "{}", accepted.stderr);

    scene.topics.create("trades", 1, &[("retention.bytes", "1000000")]);
    scene.command("stream --pipeline trades -s 2 -e 5 --tables trades").run().exited(4).said(&["retention.bytes=-1"]);
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_backfill_asks_for_no_longer_retention_than_the_cluster_allows() {
    const YEAR: &str = "31536000000";
    let scene = after_a_live_stream("thrifty.");
    let backfill = || scene.command("stream --pipeline back -s 2 -e 5 --tables ledgers").run();

    backfill().exited(4).said(&["the topics of ledgers were", &format!("--add-config retention.ms={YEAR}")]);
    scene.topics.alter("ledgers", "retention.ms", YEAR);
    backfill().exited(0);
}
