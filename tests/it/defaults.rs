//! What a user gets who gives no flag but a source, an archive and brokers, whatever then happens to the topics.

use std::collections::{BTreeMap, BTreeSet};

use ledgertap::ledger::Network;
use ledgertap::sample::{Chain, LakeWriter, entry, native, usd};
use ledgertap::tables::TableId;
use ledgertap::xdr::{LedgerEntry, LedgerEntryData};
use serde_json::Value;

use crate::support::json_lines;
use crate::support::kafka::Topics;
use crate::support::lake::TestLake;
use crate::support::process::Ledgertap;
use crate::support::scripts::{flink, python, repository, text_of};

/// The backfill's last ledger. The archive's checkpoint before it is 23.
const BACKFILLED: u32 = 29;
const LAST: u32 = 45;

/// The DDL of plain `schema flink` in a database of its own, with queries that end where the topics do.
fn declared(topics: &Topics, lake: &TestLake) -> String {
    let ddl = topics.command(lake, "schema flink").ok().stdout;
    let ddl = ddl.replace("'key.format'", "'scan.bounded.mode' = 'latest-offset', 'key.format'");
    format!("CREATE DATABASE {0};\nUSE {0};\n{ddl}", topics.prefix)
}

fn example(name: &str) -> String {
    text_of(&format!("examples/flink/{name}.sql"))
}

/// The examples that sum up over many ledgers.
const TOTALS: [&str; 5] = ["history", "by_asset", "candles", "volume", "supply"];

fn text(row: &Value, column: &str) -> String {
    row[column].as_str().unwrap().to_owned()
}

fn stroops(row: &Value, column: &str) -> i64 {
    text(row, column).replace('.', "").parse().unwrap()
}

fn unordered(rows: &[Value]) -> Vec<String> {
    let mut rows = Vec::from_iter(rows.iter().map(Value::to_string));
    rows.sort();
    rows
}

/// Two shards write side by side, and a live stream follows on. Its last ledgers are rewound, and others replace them.
fn disturbed() -> (TestLake, Topics) {
    let mut lake = TestLake::with_archive(LAST - 3);
    let topics = Topics::new();
    let shard = |index: u32| {
        let words = format!("stream -s 2 -e {BACKFILLED} --tables history --shard {index}/2 --partitions 2");
        topics.command(&lake, &words)
    };
    // The later ledgers come first, and the earlier ones between them.
    let mut late = shard(1).paused_at("after-commit:2");
    shard(0).ok();
    late.say("go on");
    late.wait().exited(0);
    let follow = |lake: &TestLake| {
        let mut stream = topics.command(lake, "stream --archive archive").start();
        let status = || json_lines(&topics.command(lake, "status --json").run().stdout);
        let is_done = |status: &Value| status["ledger"] == lake.last() && status["changes_only"] == false;
        stream.until("the last ledger and the snapshot", |_| status().iter().any(is_done).then_some(()));
        stream.stop();
    };
    follow(&lake);
    topics.command(&lake, &format!("rewind --to {}", LAST - 6)).ok();
    lake.fork_after(LAST - 6, 7);
    lake.grow_to(LAST);
    follow(&lake);
    topics.command(&lake, "verify --archive archive").ok();
    (lake, topics)
}

/// Only those have a watermark, and keep the rows that were undone.
#[test]
fn no_flink_example_reads_a_plain_relation() {
    for file in std::fs::read_dir(repository("examples/flink")).unwrap() {
        let query = std::fs::read_to_string(file.unwrap().path()).unwrap();
        let words = Vec::from_iter(
            query.split(|c: char| c.is_whitespace() || "(),;`".contains(c)).filter(|word| !word.is_empty()),
        );
        let read = Vec::from_iter(words.windows(2).filter(|pair| ["FROM", "JOIN", "TABLE"].contains(&pair[0])));
        assert!(!read.is_empty() && read.iter().all(|pair| TableId::named(pair[1]).is_none()), "{query}");
    }
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn one_settings_file_gives_the_ddl_the_topics_that_it_gives_the_stream() {
    let lake = TestLake::up_to(1);
    let topics = Topics::new();
    let testnet = Network::testnet();
    let mut writer = LakeWriter::with_layout(&lake.path("testnet"), testnet.passphrase(), 1, 64).unwrap();
    writer.append(Chain::new(1).passphrase(testnet.passphrase()).take(2)).unwrap();
    let settings = format!("testnet = true\nbrokers = '{}'\ntables = ['ledgers']\n", topics.brokers);
    std::fs::write(lake.path("settings.toml"), settings).unwrap();

    lake.beside("stream --config settings.toml --source testnet --snapshot=false -s 2 -e 3").ok();

    let ddl = lake.beside("schema flink --config settings.toml").ok().stdout;
    let named = BTreeSet::from_iter(ddl.split("'topic' = '").skip(1).filter_map(|rest| rest.split('\'').next()));
    assert_eq!(named, BTreeSet::from(["stellar.testnet.commits", "stellar.testnet.ledgers"]));
    assert!(named.iter().all(|topic| !topics.leaders(topic).is_empty()));
}

fn store(lake: &TestLake, words: &str) -> Ledgertap {
    lake.command(&format!("{words} --sink kv"))
}

fn status_of_store(lake: &TestLake, flags: &str) -> Value {
    json_lines(&store(lake, &format!("status --json {flags}")).ok().stdout).remove(0)
}

#[test]
fn a_new_store_with_an_archive_gets_every_entry_and_its_first_ledger_does_not_wait_for_them() {
    let lake = TestLake::with_archive(20);
    std::fs::rename(lake.path("archive/bucket"), lake.path("aside")).unwrap();
    let mut stream = store(&lake, "stream --archive archive --tables accounts --listen 127.0.0.1:0").start();
    stream.wait_for_store(20);
    for path in ["/kv/", "/kv/accounts"] {
        stream.wait_for_page(path, r#""changes_only":true"#);
    }
    stream.wait_for_page("/kv/accounts/GNOBODY", "holds changes only");
    stream.stop();

    std::fs::rename(lake.path("aside"), lake.path("archive/bucket")).unwrap();
    store(&lake, "stream -e 20 --archive archive").ok();

    let status = status_of_store(&lake, "");
    assert_eq!((&status["changes_only"], &status["snapshot"]["checkpoint"]), (&false.into(), &15.into()));
    let is_account = |entry: &LedgerEntry| matches!(entry.data, LedgerEntryData::Account(_));
    let accounts = lake.after(20).live_entries().filter(|entry| is_account(entry)).count();
    assert_eq!(lake.beside("kv scan accounts").ok().stdout.lines().count(), accounts);
}

#[test]
fn a_pipeline_holds_changes_only_and_says_so_if_it_declines_has_no_checkpoint_or_is_running_already() {
    let lake = TestLake::with_archive(20);
    for (pipeline, flags) in [
        ("declined", "-s 18 -e 19 --archive archive --snapshot=false"),
        ("declined", "-e 20 --archive archive"),
        ("no-archive", "-s 18 -e 20"),
        ("too-early", "-s 3 -e 5 --archive archive"),
    ] {
        let pipeline = format!("--pipeline {pipeline}");
        store(&lake, &format!("stream --tables offers {flags} {pipeline}")).ok().said(&["hold changes only"]);

        let status = status_of_store(&lake, &pipeline);
        assert_eq!((&status["changes_only"], &status["snapshot"]), (&true.into(), &Value::Null), "{flags}");
    }
    assert!(store(&lake, "status --pipeline declined").ok().stdout.contains("hold changes only"));
}

#[test]
#[ignore = "needs a real broker, Flink and Python: run scripts/e2e"]
fn flink_and_iceberg_are_right_after_two_shards_and_a_rewind() {
    let (lake, topics) = disturbed();
    let straight = Topics::new();
    straight.command(&lake, &format!("stream -s 2 -e {LAST}")).ok();
    let queries = String::from_iter(TOTALS.map(example));
    let warehouse = lake.path("warehouse");
    let script = [
        declared(&straight, &lake),
        queries.clone(),
        declared(&topics, &lake),
        queries,
        example("holders"),
        example("order_book"),
        "SELECT * FROM token_transfer_current;\nSELECT * FROM balances_current;\n".to_owned(),
        example("iceberg").replace("/warehouse", warehouse.to_str().unwrap()),
    ];

    let results = flink(&script.concat());

    let (in_order, rest) = results.split_at(TOTALS.len());
    let (out_of_order, rest) = rest.split_at(TOTALS.len());
    let [holders, book, transfers, balances] = rest else { panic!("{} more results", rest.len()) };
    for ((name, expected), actual) in TOTALS.iter().zip(in_order).zip(out_of_order) {
        assert!(!expected.is_empty(), "{name} has no rows");
        assert_eq!(unordered(actual), unordered(expected), "{name}");
    }
    assert_state(&lake, holders, book);
    let days = &out_of_order[0];
    let movements = json_lines(&straight.command(&lake, "tail token_transfer").ok().stdout);
    let payments = movements.iter().filter(|row| row["movement"] == "payment").count();
    assert_eq!(days.iter().map(|day| day["payments"].as_u64().unwrap()).sum::<u64>(), payments as u64);
    assert_eq!(transfers.len(), movements.len());

    for (table, expected) in [("token_transfer", transfers), ("balances", balances)] {
        let reader =
            python("tests/python/read_iceberg.py").words(warehouse.join("stellar").join(table).to_str().unwrap());
        // The two spell bytes differently.
        let without_bytes = |rows: &[Value]| {
            let mut rows = rows.to_vec();
            rows.iter_mut().for_each(|row| row.as_object_mut().unwrap().retain(|name, _| !name.ends_with("_bytes")));
            unordered(&rows)
        };
        assert_eq!(without_bytes(&json_lines(&reader.ok().stdout)), without_bytes(expected), "{table}");
    }
}

/// Requires the holders of the sample's dollar, and its market, as the chain itself has them.
#[track_caller]
fn assert_state(lake: &TestLake, holders: &[Value], book: &[Value]) {
    let mut lines = BTreeSet::new();
    let mut sides = BTreeMap::new();
    for entry in lake.after(LAST).live_entries() {
        match &entry.data {
            LedgerEntryData::Trustline(line)
                if line.balance > 0 && line.asset == entry::trustline("any", &usd()).body.asset =>
            {
                lines.insert((line.account_id.to_string(), line.balance));
            }
            LedgerEntryData::Offer(offer)
                if [native(), usd()].iter().all(|asset| [&offer.selling, &offer.buying].contains(&asset)) =>
            {
                *sides.entry(if offer.selling == native() { "ask" } else { "bid" }.to_owned()).or_insert(0) +=
                    offer.amount;
            }
            _ => {}
        }
    }
    let accounts = holders.iter().filter(|row| row["holder_type"] == "account");
    assert_eq!(BTreeSet::from_iter(accounts.map(|row| (text(row, "holder"), stroops(row, "stroops")))), lines);
    assert!(lines.len() > 3 && holders.iter().any(|row| row["holder_type"] == "contract"));
    let mut on_offer = BTreeMap::new();
    book.iter().for_each(|level| *on_offer.entry(text(level, "side")).or_insert(0) += stroops(level, "on_offer"));
    assert_eq!(on_offer, sides);
    let prices = |side| book.iter().filter(move |row| row["side"] == side).map(|row| row["price"].as_f64().unwrap());
    assert!(prices("bid").all(|bid| prices("ask").all(|ask| bid <= ask && ask < 2.0 * bid)), "{book:#?}");
}
