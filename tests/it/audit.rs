//! `verify`, `status` and `check`.

use std::time::Duration;

use rdkafka::ClientConfig;
use rdkafka::message::{Header, OwnedHeaders};
use rdkafka::producer::{BaseProducer, BaseRecord, Producer};

use crate::support::kafka::{Contents, Record, Topics};
use crate::support::lake::TestLake;
use crate::support::{eventually, json_lines};

/// New topics that hold `contents`. Those of entries are compacted, but not before `lag` milliseconds.
fn topics_holding(contents: &Contents, lag: &str) -> Topics {
    let topics = Topics::new();
    let producer: BaseProducer = ClientConfig::new().set("bootstrap.servers", &topics.brokers).create().unwrap();
    for (suffix, records) in contents {
        let compacted = [("cleanup.policy", "compact"), ("min.compaction.lag.ms", lag)];
        let partitions = records.iter().map(|record| record.partition as usize + 1).max().unwrap_or(1);
        topics.create(
            suffix,
            partitions,
            if ["accounts", "offers"].contains(&suffix.as_str()) { &compacted } else { &[] },
        );
        let name = topics.name(suffix);
        for Record { partition, key, value, headers } in records {
            let headers = headers
                .iter()
                .fold(OwnedHeaders::new(), |all, (key, value)| all.insert(Header { key, value: Some(value) }));
            let record = BaseRecord { payload: value.as_ref(), ..BaseRecord::to(&name).key(key).headers(headers) };
            producer.send(record.partition(*partition)).map_err(|(error, _)| error).unwrap();
        }
    }
    producer.flush(Duration::from_secs(60)).unwrap();
    topics
}

fn streamed(lake: &TestLake, flags: &str) -> Contents {
    let topics = Topics::new();
    topics
        .command(lake, &format!("stream -s 2 -e {} --tables ledgers,operations,accounts,offers {flags}", lake.last()))
        .ok();
    topics.contents_of(&["ledgers", "operations", "accounts", "offers", "commits", "checkpoint"])
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn verify_names_each_kind_of_damage_by_table_and_ledger() {
    let lake = TestLake::up_to(13);
    for flags in ["", "--format json"] {
        let mut contents = streamed(&lake, flags);
        let ledgers = contents.get_mut("ledgers").unwrap();
        ledgers.push(ledgers[5].clone());
        ledgers.push(Record { key: "99".to_owned(), ..ledgers[6].clone() });
        ledgers.push(Record { key: "junk".to_owned(), value: Some(vec![0xff]), ..ledgers[6].clone() });
        // A digit of the ledger's hash, in either format.
        let value = ledgers[3].value.as_mut().unwrap();
        let at = value.windows(64).position(|window| window.iter().all(u8::is_ascii_hexdigit)).unwrap();
        value[at + 9] = if value[at + 9] == b'0' { b'1' } else { b'0' };
        ledgers.remove(2);
        contents.get_mut("commits").unwrap().remove(8);
        let offers = contents.get_mut("offers").unwrap();
        let tombstone = offers.remove(offers.iter().position(|record| record.value.is_none()).unwrap());
        let topics = topics_holding(&contents, "3600000");

        let report =
            topics.command(&lake, "verify").run().exited(1).said(&["differ from the lake in 7 records"]).stdout;

        let lost_tombstone = format!(
            "offers, ledger {}: 1 missing, such as key {}",
            tombstone.headers["ledgertap.ledger"], tombstone.key
        );
        let expected = [
            "commits, ledger 10: 1 missing, such as key default:10",
            "ledgers: 1 unreadable, such as key junk",
            "ledgers, ledger 4: 1 missing, such as key 4",
            "ledgers, ledger 5: 1 differing, such as key 5",
            "ledgers, ledger 7: 1 repeated, such as key 7",
            "ledgers, ledger 8: 1 unexpected, such as key 99",
            &lost_tombstone,
        ];
        assert_eq!(Vec::from_iter(report.lines()), expected);
        topics.command(&lake, "verify -e 9 --tables operations,accounts").ok();
    }
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn verify_allows_for_compaction_only_where_it_can_have_happened() {
    let lake = TestLake::up_to(13);
    let mut contents = streamed(&lake, "");
    for table in ["accounts", "offers"] {
        let records = contents.get_mut(table).unwrap();
        let all = records.clone();
        records.retain(|record| {
            record.value.is_some() && all.iter().rfind(|later| later.key == record.key) == Some(record)
        });
    }

    let compacted = topics_holding(&contents, "0");
    assert!(!compacted.command(&lake, "verify").ok().stdout.contains(" 0 more were removed"));
    compacted.command(&lake, "verify -e 6").ok();

    let too_young = topics_holding(&contents, "3600000").command(&lake, "verify").run().exited(1);
    assert!(too_young.stdout.contains("accounts, ledger 2: "), "{}", too_young.stdout);

    let last_state = contents.get_mut("accounts").unwrap().pop().unwrap();
    let lost = topics_holding(&contents, "0").command(&lake, "verify").run().exited(1);
    assert!(lost.stdout.contains(&format!("ledger 13: 1 missing, such as key {}", last_state.key)), "{}", lost.stdout);
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn verify_allows_for_retention_but_not_for_a_loss_after_it() {
    let lake = TestLake::up_to(13);
    let mut contents = streamed(&lake, "");
    let trim = |topics: &Topics| {
        topics.expire("operations", 7);
        topics.expire("ledgers", 4);
    };

    let trimmed = topics_holding(&contents, "3600000");
    trim(&trimmed);
    assert!(trimmed.command(&lake, "verify").ok().stdout.contains("and 11 more were removed"));

    contents.get_mut("ledgers").unwrap().remove(6);
    let damaged = topics_holding(&contents, "3600000");
    trim(&damaged);
    assert_eq!(
        damaged.command(&lake, "verify").run().exited(1).stdout,
        "ledgers, ledger 8: 1 missing, such as key 8\n"
    );
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn retention_in_one_partition_excuses_no_loss_in_another() {
    let lake = TestLake::up_to(13);
    let mut contents = streamed(&lake, "--partitions 2");
    let in_first = contents["ledgers"].iter().filter(|record| record.partition == 0).count();
    let verify = |contents: &Contents| {
        let topics = topics_holding(contents, "3600000");
        topics.expire("ledgers", in_first as i64);
        // Keys are where the checkpoint's count put them, whatever the topic has now.
        topics.widen("ledgers", 5);
        topics.command(&lake, "verify").run()
    };
    assert!(verify(&contents).exited(0).stdout.contains(&format!("and {in_first} more were removed")));

    let lost = contents.get_mut("ledgers").unwrap().remove(in_first).key;
    assert_eq!(verify(&contents).exited(1).stdout, format!("ledgers, ledger {lost}: 1 missing, such as key {lost}\n"));
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn verify_status_and_check_leave_a_running_stream_alone_and_see_through_an_undo() {
    let (mut lake, topics) = (TestLake::up_to(13), Topics::new());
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
fn verify_covers_the_shards_and_the_stream_that_follows_them_as_one() {
    let (lake, topics) = (TestLake::up_to(15), Topics::new());
    let shard = |words: &str| topics.command(&lake, &format!("stream -s 2 -e 13 --tables ledgers {words}")).ok();
    let verify = |flags: &str| topics.command(&lake, &format!("verify {flags}")).run();
    shard("--shard 1/2");
    verify("-s 2 -e 13").exited(1).said(&["only ledgers 8 to 13, so ledger 2 of the range is missing"]);
    assert!(verify("-s 2 -e 13 --tables ledgers --shard 1/2").exited(0).stdout.starts_with("ok: 12 records"));
    shard("--shard 0/2");
    assert!(verify("-s 2 -e 13").exited(0).stdout.starts_with("ok: 24 records"));

    topics.command(&lake, "stream -s 14 -e 15 --tables ledgers").ok();
    assert!(verify("-s 2 -e 13").exited(0).stdout.starts_with("ok: 24 records"));
    assert!(verify("-s 12").exited(0).stdout.starts_with("ok: 8 records"));

    topics.command(&lake, "stream -s 9 -e 9 --tables ledgers --pipeline again").ok();
    assert_eq!(verify("").exited(1).stdout, "ledgers, ledger 9: 1 repeated, such as key 9\n");
    assert_eq!(topics.command(&lake, "verify").run_unread(), Some(1));
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn verify_reads_the_tables_that_a_stream_with_its_flags_writes() {
    let (lake, topics) = (TestLake::up_to(6), Topics::new());
    let run = |words: &str| topics.command(&lake, words).run();
    let flags = "--tables operations,trades --add-tables ledgers --drop-tables trades";
    run(&format!("stream -s 2 -e 6 {flags}")).exited(0);
    run(&format!("verify {flags}")).exited(0);
    run("stream -s 4 -e 4 --tables ledgers --pipeline again").exited(0);

    assert!(run(&format!("verify {flags}")).exited(1).stdout.starts_with("ledgers, ledger 4: 1 repeated"));
    run("verify --tables operations").exited(0);
    run("verify --tables trades").exited(2).said(&["does not write trades"]);
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn check_looks_at_the_named_network_s_topics_though_the_lake_is_missing() {
    let (lake, topics) = (TestLake::up_to(2), Topics::new());

    let found = lake.beside("check --testnet --source nowhere").flag("--brokers", &topics.brokers).run().exited(1);

    assert!(found.stdout.contains("exist under stellar.testnet,"), "{}", found.stdout);
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn check_makes_nothing_and_says_how_to_mend_each_fault() {
    let (lake, topics) = (TestLake::up_to(5), Topics::new());
    assert!(topics.command(&lake, "check").ok().stdout.contains("0 exist under"));
    assert!(topics.command(&lake, "check").ok().stdout.contains("0 exist under"));
    assert!(!lake.path("ledgertap-state").exists());

    assert!(
        topics.command(&lake, "check --replication-factor 3").run().exited(1).stdout.contains("--replication-factor")
    );

    topics.create("accounts", 1, &[("cleanup.policy", "delete")]);
    std::fs::remove_file(lake.writer.path(3)).unwrap();
    let found = topics
        .command(&lake, "check -s 3 --schema-registry http://127.0.0.1:1")
        .run()
        .exited(1)
        .said(&["3 of the checks"])
        .stdout;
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
