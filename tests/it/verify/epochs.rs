//! Pipelines whose terms have changed, and topics that the first release wrote.

use std::fs;

use super::{alter, busy_accounts, copy_of, fully_compacted, replace, report_after, topics_holding};
use crate::support::kafka::{Contents, Record, Topics};
use crate::support::lake::TestLake;

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn each_ledger_is_compared_under_the_tables_and_the_revision_that_it_had() {
    let lake = TestLake::up_to(16);
    let topics = Topics::new();
    for words in [
        "-s 2 -e 5 --tables ledgers,trustlines,offers --schema-revision 1",
        "-e 8 --drop-tables ledgers,offers",
        "-e 11 --schema-revision 2",
        "-e 16 --add-tables ledgers --schema-revision 3",
    ] {
        topics.command(&lake, &format!("stream {words}")).ok();
    }
    assert!(topics.command(&lake, "verify").ok().stdout.starts_with("ok: "));

    let contents = copy_of(&topics, &["ledgers", "trustlines", "offers"]);
    let report = report_after(&lake, &contents, "verify", |contents| {
        contents.get_mut("ledgers").unwrap().remove(1);
    });
    assert_eq!(report, "ledgers, ledger 3: 1 missing, such as key 3\n");

    topics.delete("offers");
    let report = topics.command(&lake, "verify").ok().stdout;
    assert!(report.starts_with("not compared: offers, ") && report.contains("dropped"), "{report}");
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_subject_from_the_command_line_needs_no_flag() {
    let lake = TestLake::up_to(13);
    let whole = Topics::new();
    whole.command(&lake, "stream -s 2 -e 13 --format json --tables contract_events").ok();
    let events = whole.read("contract_events");
    let contract = events[0].json()["contract_id"].as_str().unwrap().to_owned();
    let topics = Topics::new();
    topics.command(&lake, &format!("stream -s 2 -e 13 --format json --tables contract_events --watch {contract}")).ok();
    topics.command(&lake, "verify").ok();

    // A transaction that involves the contract is kept whole, with other contracts' events.
    let kept = topics.read("contract_events");
    let other = events.iter().find(|event| kept.iter().all(|row| row.key != event.key)).unwrap();
    let report = report_after(&lake, &copy_of(&topics, &["contract_events", "watchlist"]), "verify", |contents| {
        contents.get_mut("contract_events").unwrap().push(other.clone());
    });
    assert!(report.ends_with(&format!(": 1 unexpected, such as key {}\n", other.key)), "{report}");
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn each_ledger_is_compared_under_the_watchlist_that_it_had() {
    const TABLES: [&str; 4] = ["accounts", "trustlines", "offers", "operations"];
    let lake = TestLake::up_to(30);
    let accounts = busy_accounts(&lake);
    let topics = Topics::new();
    let stream = |last: u32, watched: &[String]| {
        fs::write(lake.path("list"), watched.join("\n")).unwrap();
        topics.command(&lake, &format!("stream -e {last} --format json --watch list")).ok();
        fs::remove_file(lake.path("list")).unwrap();
        topics.command(&lake, "verify").ok();
    };
    topics.command(&lake, &format!("stream -s 2 -e 6 --format json --tables {}", TABLES.join(","))).ok();
    stream(12, &accounts[..4]);
    stream(18, &accounts[2..6]);
    topics.command(&lake, "rewind --to 9").ok();
    topics.command(&lake, "verify").ok();
    stream(24, &accounts[2..6]);
    stream(29, &accounts[1..4]);
    stream(30, &accounts[1..4]);

    let contents = copy_of(&topics, &[&TABLES[..], &["watchlist"]].concat());
    let is_sweep = |record: &&Record| record.reason() == Some("unwatched");
    let sweep = contents["accounts"].iter().rfind(is_sweep).unwrap().clone();
    let swept_at = sweep.headers["ledgertap.ledger"].clone();
    let always_watched = &accounts[2];
    let report = report_after(&lake, &contents, "verify", |contents| {
        contents.get_mut("accounts").unwrap().push(Record { key: always_watched.clone(), ..sweep });
    });
    assert_eq!(report, format!("accounts, ledger {swept_at}: 1 unexpected, such as key {always_watched}\n"));

    let mut compacted = fully_compacted(&contents, &TABLES[..3]);
    topics_holding(&compacted, "0").command(&lake, "verify").ok();
    compacted.get_mut("accounts").unwrap().retain(|record| record.key != *always_watched);
    let report = topics_holding(&compacted, "0").command(&lake, "verify").run().exited(1).stdout;
    assert!(report.lines().all(|line| line.ends_with(&format!("1 missing, such as key {always_watched}"))), "{report}");
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_replayed_row_that_is_missing_repeated_or_altered_is_found() {
    let lake = TestLake::up_to(13);
    let accounts = busy_accounts(&lake);
    let topics = Topics::new();
    for (last, subjects) in [(10, &accounts[3..4]), (13, &accounts[..4])] {
        let flags = format!("--format json --tables operations --watch {}", subjects.join(" --watch "));
        topics.command(&lake, &format!("stream -s 2 -e {last} {flags}")).ok();
    }
    topics.command(&lake, "verify").ok();

    let contents = copy_of(&topics, &["operations", "watchlist"]);
    let at = contents["operations"].iter().position(|record| record.reason() == Some("replay")).unwrap();
    let fails = |damage: &dyn Fn(&mut Vec<Record>)| {
        report_after(&lake, &contents, "verify", |contents| damage(contents.get_mut("operations").unwrap()))
    };
    assert!(fails(&|rows| drop(rows.remove(at))).contains("1 missing"));
    assert!(fails(&|rows| rows.push(rows[at].clone())).contains("1 repeated"));
    assert!(fails(&|rows| alter(&mut rows[at], "transaction_id")).contains("differing columns: transaction_id"));
    assert!(fails(&|rows| alter(&mut rows[at], "position")).contains("differing columns: position"));
}

#[test]
#[ignore = "needs a real broker and the released binary: run scripts/e2e"]
fn an_earlier_release_s_values_are_listed_by_column_and_its_ledgers_are_held_to_their_commits() {
    let lake = TestLake::up_to(16);
    let topics = Topics::new();
    topics.command(&lake, "stream -s 2 -e 10 --format json --tables contract_events").released("0.1").ok();
    topics.command(&lake, "stream -e 16 --format json").ok();

    let report = topics.command(&lake, "verify").ok().stdout;
    let listed = report.lines().next().unwrap();
    assert!(listed.starts_with("written by 0.1.0: contract_events, "), "{report}");
    assert!(listed.ends_with("to 10: this release gives another position"), "{report}");

    let contents = copy_of(&topics, &["contract_events"]);
    let fails = |damage: &dyn Fn(&mut Vec<Record>)| {
        report_after(&lake, &contents, "verify", |contents| damage(contents.get_mut("contract_events").unwrap()))
    };
    let foreign = |record: &Record| Record { key: "foreign".to_owned(), ..record.clone() };
    assert!(fails(&|rows| drop(rows.remove(0))).contains("contract_events, ledger 2: 1 missing"));
    assert!(fails(&|rows| rows.insert(0, rows[0].clone())).contains("contract_events, ledger 2: 1 repeated"));
    assert!(fails(&|rows| rows.insert(0, foreign(&rows[0]))).contains("contract_events, ledger 2: 1 unexpected"));
    assert!(fails(&|rows| alter(rows.last_mut().unwrap(), "type")).contains("ledger 16: differing columns: type"));

    let report = report_after(&lake, &contents, "verify", |contents| {
        replace(contents.get_mut("checkpoint").unwrap().last_mut().unwrap(), "0.1.0", env!("CARGO_PKG_VERSION"));
    });
    assert!(report.contains(": differing columns: position") && !report.contains("written by"), "{report}");
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn an_earlier_release_may_have_written_other_rows_if_its_commit_counts_them() {
    let lake = TestLake::up_to(4);
    let topics = Topics::new();
    topics.command(&lake, "stream -s 2 -e 4 --format json --tables operations,accounts").ok();
    let mut contents = copy_of(&topics, &["operations", "accounts"]);
    replace(contents.get_mut("checkpoint").unwrap().last_mut().unwrap(), env!("CARGO_PKG_VERSION"), "0.2.0");
    let recount = |contents: &mut Contents, table: &str, by: i64| {
        let commit = &mut contents.get_mut("commits").unwrap()[0];
        let count = commit.json()["row_counts"][table].as_i64().unwrap();
        replace(commit, &format!("\"{table}\":{count}"), &format!("\"{table}\":{}", count + by));
    };
    contents.get_mut("accounts").unwrap().remove(0);
    recount(&mut contents, "accounts", -1);
    let operations = contents.get_mut("operations").unwrap();
    operations.insert(0, Record { key: "retired".to_owned(), ..operations[0].clone() });
    recount(&mut contents, "operations", 1);

    let report = topics_holding(&contents, "3600000").command(&lake, "verify").ok().stdout;
    assert!(report.contains("0.2.0: accounts, 1 records in ledgers 2 to 2: only this release gives them"), "{report}");
    assert!(report.contains("0.2.0: operations, 1 records in ledgers 2 to 2: this release no longer"), "{report}");

    let after_losing = |table: &str| {
        report_after(&lake, &contents, "verify", |contents| drop(contents.get_mut(table).unwrap().remove(0)))
    };
    assert!(after_losing("accounts").contains("accounts, ledger 2: 1 missing"));
    assert!(after_losing("operations").contains("commits, ledger 2: differing columns: row_counts"));
}

#[test]
#[ignore = "needs a real broker and the released binary: run scripts/e2e"]
fn shards_that_overlap_fail_with_their_names_and_ledgers() {
    let lake = TestLake::up_to(13);
    let topics = Topics::new();
    for shard in ["0/2", "0/4"] {
        topics.command(&lake, &format!("stream -s 2 -e 13 --tables ledgers --shard {shard}")).released("0.1").ok();
    }

    let report = topics.command(&lake, "verify").run().exited(1).stdout;

    let lines = Vec::from_iter(report.lines());
    assert!(
        lines[0].starts_with("overlap: pipelines default") && lines[0].ends_with("ledgers 2 to 4 of ledgers"),
        "{report}"
    );
    assert_eq!(lines[1..], [2, 3, 4].map(|at| format!("ledgers, ledger {at}: 1 repeated, such as key {at}")));
    topics.command(&lake, "verify -s 5 -e 7").ok();
}
