//! `verify --archive`.

use std::fs;

use super::{alter, busy_accounts, copy_of, fully_compacted, report_after, topics_holding};
use crate::support::corpus;
use crate::support::kafka::{Contents, Record, Topics};
use crate::support::lake::TestLake;

const VERIFY: &str = "verify --archive archive";

/// Where a row of `accounts` is that only the snapshot has written.
fn untouched(contents: &Contents) -> usize {
    let accounts = &contents["accounts"];
    let is_alone = |record: &Record| accounts.iter().filter(|other| other.key == record.key).count() == 1;
    accounts.iter().position(|record| record.json()["ledger_entry_change"] == 3 && is_alone(record)).unwrap()
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn every_table_folds_to_the_archive_after_a_snapshot_and_a_rewind() {
    let lake = TestLake::with_extra_entries(300, 60);
    let topics = Topics::new();
    topics.command(&lake, "stream -s 10 -e 60 --snapshot --archive archive --tables ledgers,entries,derived").ok();
    assert!(!topics.command(&lake, "verify").ok().stdout.contains("checkpoint"));

    let report = topics.command(&lake, VERIFY).ok().stdout;
    assert!(
        report.contains("archive's checkpoint 7 has them") && report.contains("checkpoint 55, and 0 more"),
        "{report}"
    );
    assert!(!report.contains("ok: 0 ") && !report.contains("not compared"), "{report}");

    topics.command(&lake, "rewind --to 44").ok();
    topics.command(&lake, "stream -e 50").ok();
    assert!(topics.command(&lake, VERIFY).ok().stdout.contains("fold to the archive's checkpoint 47"));
    assert!(topics.command(&lake, VERIFY).words("-e 20").ok().stdout.contains("fold to the archive's checkpoint 15"));
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_snapshot_row_that_is_lost_repeated_altered_or_made_up_is_named() {
    let lake = TestLake::with_extra_entries(300, 20);
    let topics = Topics::new();
    topics.command(&lake, "stream -s 8 -e 20 --snapshot --archive archive --format json --tables accounts").ok();
    let contents = copy_of(&topics, &["accounts"]);
    let at = untouched(&contents);
    let record = contents["accounts"][at].clone();
    let report = |damage: &dyn Fn(&mut Vec<Record>)| {
        let report = report_after(&lake, &contents, VERIFY, |contents| damage(contents.get_mut("accounts").unwrap()));
        report.replace("accounts, snapshot of checkpoint 7: ", "").replace(&record.key, "KEY")
    };

    assert_eq!(report(&|rows| drop(rows.remove(at))), "1 missing, such as key KEY\n");
    assert_eq!(report(&|rows| rows.insert(at, record.clone())), "1 repeated, such as key KEY\n");
    assert_eq!(
        report(&|rows| alter(&mut rows[at], "balance")),
        "1 differing, such as key KEY\ndiffering columns: balance\n"
    );
    assert_eq!(
        report(&|rows| rows.push(Record { key: "other".into(), ..record.clone() })),
        "1 unexpected, such as key other\n"
    );
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn compacted_topics_fold_to_the_archive_and_a_lost_key_does_not() {
    const TABLES: [&str; 4] = ["accounts", "offers", "contract_data", "ttl"];
    let lake = TestLake::with_extra_entries(300, 46);
    let topics = Topics::new();
    topics
        .command(&lake, "stream -s 8 -e 46 --snapshot --archive archive --format json")
        .flag("--tables", TABLES.join(","))
        .ok();
    let mut contents = fully_compacted(&copy_of(&topics, &TABLES), &TABLES);
    let report = topics_holding(&contents, "0").command(&lake, VERIFY).ok().stdout;
    assert!(!report.contains("and 0 more"), "{report}");

    let at = untouched(&contents);
    let lost = contents.get_mut("accounts").unwrap().remove(at).key;
    let damaged = topics_holding(&contents, "0");
    damaged.command(&lake, "verify").ok();
    let report = damaged.command(&lake, VERIFY).run().exited(1).stdout;
    assert_eq!(report, format!("accounts, checkpoint 39: 1 missing, such as key {lost}\n"));
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn an_undone_eviction_whose_tombstone_has_expired_is_no_loss_in_the_fold() {
    const TABLES: [&str; 2] = ["contract_data", "ttl"];
    let mut lake = TestLake::with_extra_entries(300, 60);
    let topics = Topics::new();
    topics
        .command(&lake, "stream -s 8 -e 60 --snapshot --archive archive --format json --tables contract_data,ttl")
        .ok();
    topics.command(&lake, "rewind --to 31").ok();
    let rewound = copy_of(&topics, &TABLES);
    let is_undone_eviction = |record: &Record| {
        record.reason() == Some("evicted") && record.headers["ledgertap.ledger"].parse::<u32>().unwrap() > 31
    };
    assert!(rewound["ttl"].iter().any(is_undone_eviction));
    let mut contents = fully_compacted(&rewound, &TABLES);
    let compacted = topics_holding(&contents, "0");
    compacted.command(&lake, VERIFY).ok();

    let ttl = contents.get_mut("ttl").unwrap();
    let lost = ttl.remove(ttl.iter().position(|record| record.json()["last_modified_ledger"] == 1).unwrap()).key;
    let report = topics_holding(&contents, "0").command(&lake, VERIFY).run().exited(1).stdout;
    assert_eq!(report, format!("ttl, checkpoint 31: 1 missing, such as key {lost}\n"));

    // The source no longer tells which entries the undone ledgers evicted.
    lake.fork_after(31, 7);
    compacted.command(&lake, VERIFY).ok();
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_range_that_begins_after_the_last_committed_ledger_does_not_pass() {
    let lake = TestLake::with_archive(20);
    let topics = Topics::new();
    topics.command(&lake, "stream -s 9 -e 16 --tables accounts").ok();

    topics.command(&lake, VERIFY).words("-s 18").run().exited(1).said(&["has committed no ledger of this range"]);
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn without_a_snapshot_the_keys_that_the_topics_have_are_compared() {
    let lake = TestLake::with_archive(20);
    let topics = Topics::new();
    topics.command(&lake, "stream -s 9 -e 14 --format json --tables accounts").ok();
    topics.command(&lake, VERIFY).run().exited(1).said(&["no checkpoint from ledger 8 to 14"]);
    topics.command(&lake, "stream -e 15 --format json").ok();
    assert!(topics.command(&lake, VERIFY).ok().stdout.contains("not in accounts, since no snapshot"));

    let report = report_after(&lake, &copy_of(&topics, &["accounts"]), VERIFY, |contents| {
        alter(contents.get_mut("accounts").unwrap().last_mut().unwrap(), "balance");
    });
    assert!(report.ends_with("accounts, checkpoint 15: differing columns: balance\n"), "{report}");
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_subject_that_joined_is_compared_beside_a_table_that_keeps_everything() {
    let lake = TestLake::with_extra_entries(100, 26);
    let topics = Topics::new();
    let flags = "--snapshot --archive archive --watch list --format json --tables balances,contract_code";
    for (range, subject) in [("-s 8 -e 12", busy_accounts(&lake)[0].as_str()), ("-e 26", "native")] {
        fs::write(lake.path("list"), subject).unwrap();
        topics.command(&lake, &format!("stream {range} {flags}")).ok();
    }
    topics.command(&lake, VERIFY).ok();

    let report =
        report_after(&lake, &copy_of(&topics, &["balances", "contract_code", "watchlist"]), VERIFY, |contents| {
            let balances = contents.get_mut("balances").unwrap();
            let is_untouched = |record: &Record| record.value.is_some() && record.json()["last_modified_ledger"] == 1;
            balances.remove(balances.iter().rposition(is_untouched).unwrap());
        });
    assert!(report.starts_with("balances, snapshot of checkpoint 23: 1 missing"), "{report}");
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_watchlist_s_topics_fold_to_its_part_of_the_archive_through_several_loads() {
    let lake = TestLake::with_extra_entries(100, 40);
    let accounts = busy_accounts(&lake);
    let topics = Topics::new();
    let flags = "--snapshot --archive archive --watch list --format json --tables accounts,trustlines,offers,balances";
    for (range, watched) in [("-s 8 -e 12", 0..3), ("-e 26", 1..6), ("-e 40", 0..4)] {
        fs::write(lake.path("list"), accounts[watched].join("\n")).unwrap();
        topics.command(&lake, &format!("stream {range} {flags}")).ok();
        let report = topics.command(&lake, VERIFY).ok().stdout;
        assert!(!report.contains("ok: 0 keys"), "{report}");
    }

    let contents = copy_of(&topics, &["accounts", "trustlines", "offers", "balances", "watchlist"]);
    let unswept = &accounts[5];
    let report = report_after(&lake, &contents, VERIFY, |contents| {
        contents.get_mut("accounts").unwrap().retain(|record| record.key != *unswept || record.value.is_some());
    });
    assert_eq!(report, format!("accounts, checkpoint 39: 1 unexpected, such as key {unswept}\n"));
}

#[test]
#[ignore = "needs a real broker and the corpus: run scripts/e2e"]
fn corpus_a_real_snapshot_and_its_lake_fold_to_the_last_checkpoint() {
    let root = corpus("../archives/testnet-p22");
    let scratch = TestLake::up_to(1);
    let topics = Topics::new();
    let run = |words: &str| {
        let command = scratch.beside(words).flag("--source", root.join("lake")).flag("--archive", root.join("archive"));
        command.on(&topics).ok().stdout
    };
    run("stream -s 6272 -e 6463 --snapshot --tables entries,derived");

    let report = run("verify");

    assert!(report.contains("checkpoint 6271 has them") && report.contains("checkpoint 6463, and 0 more"), "{report}");
}
