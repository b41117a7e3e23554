//! `status` and `check`, and all three beside a running stream.

use crate::support::kafka::Topics;
use crate::support::lake::TestLake;
use crate::support::registry::{Books, StandInRegistry};
use crate::support::{eventually, json_lines};

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn verify_status_and_check_leave_a_running_stream_alone_and_see_through_an_undo() {
    let mut lake = TestLake::up_to(13);
    let topics = Topics::new();
    let mut stream = topics.command(&lake, "stream -s 2 --on-fork undo --partitions 2").start();
    topics.wait_for(&mut stream, 13);
    lake.fork_after(6, 7);
    lake.grow_to(15);
    topics.wait_for(&mut stream, 15);

    assert!(topics.command(&lake, "verify").ok().stdout.contains("and 0 more were removed"));
    topics.command(&lake, "verify -e 16").run().exited(1).said(&["only ledgers 2 to 15"]);
    assert!(topics.command(&lake, "check").ok().stdout.contains("would go on from ledger 16"));
    lake.grow_to(16);
    topics.wait_for(&mut stream, 16);
    assert!(!stream.stop().stderr.contains("recovered"));

    lake.grow_to(19);
    let status = eventually("the last commit to show", || {
        json_lines(&topics.command(&lake, "status --format json").ok().stdout)
            .pop()
            .filter(|status| status["ledger"] == 16)
    });
    assert_eq!(
        (&status["lake_tip"], &status["lag_ledgers"], &status["network"]),
        (&19.into(), &3.into(), &"sample".into())
    );
    assert!(topics.command(&lake, "status").ok().stdout.contains("3 ledgers to the lake's tip, 19"));
    topics.command(&lake, "status --pipeline other").run().exited(1).said(&["no pipeline other (it has default)"]);
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn check_looks_at_the_named_network_s_topics_though_the_lake_is_missing() {
    let lake = TestLake::up_to(2);
    let topics = Topics::new();

    let found = lake.beside("check --testnet --source nowhere").flag("--brokers", &topics.brokers).run().exited(1);

    assert!(found.stdout.contains("exist under stellar.testnet,"), "{}", found.stdout);
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn check_makes_nothing_and_says_how_to_mend_each_fault() {
    let lake = TestLake::up_to(5);
    let topics = Topics::new();
    assert!(topics.command(&lake, "check").ok().stdout.contains("0 exist under"));
    assert!(topics.command(&lake, "check").ok().stdout.contains("0 exist under"), "the first check made topics");
    assert!(!lake.path("ledgertap-state").exists());

    assert!(
        topics.command(&lake, "check --replication-factor 3").run().exited(1).stdout.contains("--replication-factor")
    );

    topics.create("accounts", 1, &[("cleanup.policy", "delete")]);
    std::fs::remove_file(lake.writer.path(3)).unwrap();
    let registry = StandInRegistry::down(Books::default());
    let check = topics.command(&lake, "check -s 3").flag("--schema-registry", registry.url());
    let found = check.run().exited(1).said(&["3 of the checks"]).stdout;
    for advice in [
        "set it to compact",
        "raise max.message.bytes",
        "give a later --start-ledger",
        "cannot reach the schema registry",
    ] {
        assert!(found.contains(advice), "{found}");
    }
}

#[test]
fn status_and_check_read_the_embedded_store_beside_its_stream() {
    let lake = TestLake::up_to(6);
    let mut stream = lake.command("stream --sink kv -s 2").start();

    stream.until("status to show ledger 6", |_| {
        let shown = lake.command("status --sink kv --json").run().stdout;
        json_lines(&shown).pop().filter(|status| status["ledger"] == 6 && status["lag_ledgers"] == 0)
    });

    assert!(lake.command("check --sink kv").ok().stdout.contains("would go on from ledger 7"));
    assert!(lake.command("check --sink kv --tables offers").run().exited(1).stdout.contains("--drop-tables"));
    stream.stop();
}
