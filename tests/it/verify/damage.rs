//! What `verify` reads, and how it names each kind of damage.

use super::{alter, replace, report_after, streamed, topics_holding};
use crate::support::kafka::{Record, Topics};
use crate::support::lake::TestLake;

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
            "ledgers, ledger 5: differing columns: ledger_hash",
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
fn verify_covers_the_shards_and_the_stream_that_follows_them_as_one() {
    let lake = TestLake::up_to(15);
    let topics = Topics::new();
    let shard = |words: &str| topics.command(&lake, &format!("stream -s 2 -e 13 --tables ledgers {words}")).ok();
    let verify = |flags: &str| topics.command(&lake, &format!("verify {flags}")).run();
    shard("--shard 1/2");
    assert_eq!(verify("").exited(1).stdout, "gap: no pipeline has written ledgers 2 to 7 of ledgers\n");
    verify("-s 8").exited(0);
    verify("-s 2 -e 13").exited(1).said(&["only ledgers 8 to 13, so ledger 2 of the range is missing"]);
    assert!(verify("-s 2 -e 13 --tables ledgers --shard 1/2").exited(0).stdout.starts_with("ok: 12 records"));
    shard("--shard 0/2");
    assert!(verify("-s 2 -e 13").exited(0).stdout.starts_with("ok: 24 records"));

    topics.command(&lake, "stream -s 14 -e 15 --tables ledgers").ok();
    assert!(verify("-s 2 -e 13").exited(0).stdout.starts_with("ok: 24 records"));
    assert!(verify("-s 12").exited(0).stdout.starts_with("ok: 8 records"));

    topics.command(&lake, "stream -s 9 -e 9 --tables ledgers --pipeline again --rewrite").ok();
    assert_eq!(verify("").exited(1).stdout, "ledgers, ledger 9: 1 repeated, such as key 9\n");
    assert_eq!(topics.command(&lake, "verify").run_unread(), Some(1));
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn verify_reads_the_tables_that_a_stream_with_its_flags_writes() {
    let lake = TestLake::up_to(6);
    let topics = Topics::new();
    let run = |words: &str| topics.command(&lake, words).run();
    let flags = "--tables operations,trades --add-tables ledgers --drop-tables trades";
    run(&format!("stream -s 2 -e 6 {flags}")).exited(0);
    run(&format!("verify {flags}")).exited(0);
    run("stream -s 4 -e 4 --tables ledgers --pipeline again --rewrite").exited(0);

    assert!(run(&format!("verify {flags}")).exited(1).stdout.starts_with("ledgers, ledger 4: 1 repeated"));
    run("verify --tables operations").exited(0);
    run("verify --tables trades").exited(2).said(&["does not write trades"]);
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn verify_compares_values_and_not_their_text() {
    let lake = TestLake::up_to(6);
    let mut contents = streamed(&lake, "--format json");
    for record in contents.get_mut("operations").unwrap() {
        replace(record, "\"type_string\":", "\n \"type_\\u0073tring\" : ");
    }
    topics_holding(&contents, "3600000").command(&lake, "verify").ok();

    let key = contents["accounts"][0].key.clone();
    let report = report_after(&lake, &contents, "verify", |contents| {
        let account = &mut contents.get_mut("accounts").unwrap()[0];
        alter(account, "balance");
        replace(account, "\"flags\":", "\"flogs\":");
    });
    assert_eq!(
        report,
        format!(
            "accounts, ledger 2: 1 differing, such as key {key}\naccounts, ledger 2: differing columns: balance, flags, flogs\n"
        )
    );
}
