//! `examples/connect`: Kafka Connect keeps two topics in Postgres.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use ledgertap::sample::{self, Chain, Token, account, entry, muxed, native, op, tx, units};
use serde_json::value::RawValue;

use super::get;
use crate::support::DEADLINE;
use crate::support::kafka::Topics;
use crate::support::lake::TestLake;
use crate::support::registry::real_registry;
use crate::support::scripts::text_of;
use crate::support::server::OwnServer;

const TABLES: [&str; 2] = ["accounts", "token_transfer"];

type RawRow<'j> = BTreeMap<String, &'j RawValue>;
/// Each key's columns that are not null, as text with all its digits.
type Rows = BTreeMap<String, BTreeMap<String, String>>;

/// A sample chain to ledger 9. Ledger 10 has text with a NUL and makes an account, which ledger 11 removes.
fn lake() -> TestLake {
    let mut lake = TestLake::up_to(9);
    let transfer = || Token::asset(&native()).transfer("erin", "bob", units(2));
    let payment = op::payment("bob", &native(), units(2)).event(transfer()).creates(entry::account("leaver"));
    let whale = entry::account("whale").balance(i64::MAX).home_domain(b"a\0b'c");
    let first = sample::ledger(10).after(&Chain::new(1).nth(7).unwrap());
    let first = first.tx(tx("erin").memo_text("order\0 12").op(payment.creates(whale))).build();
    let to_muxed = sample::event::with_muxed_id(transfer(), 7u64.into());
    let payment = op::payment(muxed("bob", 7), &native(), units(2)).event(to_muxed);
    let second = sample::ledger(11).after(&first).tx(tx("erin").op(payment.removes(entry::account("leaver"))));
    lake.writer.append([first, second.build()]).unwrap();
    lake
}

/// Postgres and `tail` differ in the zeros that end a number or a time, in the time's zone letter, and in how they
/// spell bytes.
fn columns(row: RawRow) -> BTreeMap<String, String> {
    let trimmed = |text: &str| match text.contains('.') {
        true => text.trim_end_matches('0').trim_end_matches('.').to_owned(),
        false => text.to_owned(),
    };
    let column = |(name, json): (String, &RawValue)| {
        let text = match serde_json::from_str::<String>(json.get()) {
            Ok(time) if name == "closed_at" => trimmed(time.trim_end_matches('Z')),
            Ok(bytes) if name.ends_with("memo_bytes") && bytes.starts_with("\\x") => {
                data_encoding::BASE64.encode(&const_hex::decode(&bytes[2..]).unwrap())
            }
            Ok(text) => text,
            Err(_) => trimmed(json.get()),
        };
        (name, text)
    };
    row.into_iter().filter(|(_, json)| json.get() != "null").map(column).collect()
}

/// The last value of each key that no tombstone has followed.
fn folded(records: &str) -> Rows {
    let mut rows = Rows::new();
    for line in records.lines() {
        let record: RawRow = serde_json::from_str(line).unwrap();
        let key: String = serde_json::from_str(record["key"].get()).unwrap();
        match serde_json::from_str(record["value"].get()).unwrap() {
            Some(row) => rows.insert(key, columns(row)),
            None => rows.remove(&key),
        };
    }
    rows
}

fn selected(postgres: &OwnServer, table: &str) -> Rows {
    if postgres.run("sql", &[&format!("SELECT to_regclass('{table}')")]).trim().is_empty() {
        return Rows::new();
    }
    let keyed = |line: &str| {
        let mut row = columns(serde_json::from_str(line).unwrap());
        (row.remove("record_key").unwrap(), row)
    };
    postgres.run("sql", &[&format!("SELECT to_json(t) FROM {table} t")]).lines().map(keyed).collect()
}

#[test]
#[ignore = "needs a real broker, a registry, Kafka Connect and Postgres: run scripts/e2e"]
fn postgres_holds_what_the_topics_hold_through_a_removal_a_nul_and_a_new_revision() {
    let lake = lake();
    let topics = Topics::new();
    let command = |words: &str| topics.command(&lake, words).flag("--schema-registry", real_registry());
    let stream = |words: &str| command(&format!("stream -s 2 --tables {} {words}", TABLES.join(","))).ok();
    stream("-e 10 --partitions 2");
    let postgres = OwnServer::start("postgres", 50, &[]);
    let connector = text_of("examples/connect/postgres.json")
        .replace("stellar.sample", &topics.prefix)
        .replace("http://127.0.0.1:19292", real_registry().split("/apis").next().unwrap())
        .replace(":19392", &format!(":{}", postgres.port));
    let file = lake.path("connector.json");
    std::fs::write(&file, connector).unwrap();
    let connect = OwnServer::start("connect", 51, &[&topics.brokers, file.to_str().unwrap()]);
    let wait_until_equal = |table: &str| {
        let expected = folded(&command(&format!("tail {table} --records")).ok().stdout);
        let started = Instant::now();
        loop {
            let actual = selected(&postgres, table);
            if actual == expected {
                return actual;
            }
            let status = get(&format!("http://127.0.0.1:{}/connectors?expand=status", connect.port)).to_string();
            assert!(!status.contains("FAILED"), "{status}");
            let difference = actual.iter().zip(&expected).find(|(actual, expected)| actual != expected);
            assert!(started.elapsed() < DEADLINE, "{table}: {} of {}: {difference:#?}", actual.len(), expected.len());
            std::thread::sleep(Duration::from_millis(500));
        }
    };

    let [accounts_before, transfers_before] = TABLES.map(wait_until_equal);
    stream("-e 11 --schema-revision latest");
    let [accounts, transfers] = TABLES.map(wait_until_equal);

    let leaver = account("leaver").to_string();
    assert!(accounts_before.contains_key(&leaver) && !accounts.contains_key(&leaver));
    assert_eq!(accounts[&account("whale").to_string()]["balance"], "922337203685.4775807");
    assert!(transfers.values().any(|row| row.get("memo").is_some_and(|memo| memo.starts_with("order"))));
    let is_new = |name: &String| transfers_before.values().all(|row| !row.contains_key(name));
    assert!(transfers.values().any(|row| row.keys().any(is_new)), "the revision filled no new column");
}
