//! `schema connect`: Kafka Connect keeps every table in Postgres.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use ledgertap::sample::{self, Chain, Token, account, entry, muxed, native, op, tx, units};
use ledgertap::schema::{Form, Revision, Type};
use ledgertap::tables::TableId;
use serde_json::Value;
use serde_json::value::RawValue;

use super::get;
use crate::support::DEADLINE;
use crate::support::kafka::{Record, Topics};
use crate::support::lake::TestLake;
use crate::support::registry::real_registry;
use crate::support::server::OwnServer;

type RawRow<'j> = BTreeMap<String, &'j RawValue>;
/// Each key's columns that are not null, with all their digits.
type Rows = BTreeMap<String, BTreeMap<String, Value>>;

/// A sample chain to ledger 13. Ledger 14 has text with a NUL and makes an account, which ledger 15 removes.
fn lake() -> TestLake {
    let mut lake = TestLake::up_to(13);
    let transfer = || Token::asset(&native()).transfer("erin", "bob", units(2));
    let payment = op::payment("bob", &native(), units(2)).event(transfer()).creates(entry::account("leaver"));
    let whale = entry::account("whale").balance(i64::MAX).home_domain(b"a\0b'c");
    let first = sample::ledger(14).after(&Chain::new(1).nth(11).unwrap());
    let first = first.tx(tx("erin").memo_text("order\0 12").op(payment.creates(whale))).build();
    let to_muxed = sample::event::with_muxed_id(transfer(), 7u64.into());
    let payment = op::payment(muxed("bob", 7), &native(), units(2)).event(to_muxed);
    let second = sample::ledger(15).after(&first).tx(tx("erin").op(payment.removes(entry::account("leaver"))));
    lake.writer.append([first, second.build()]).unwrap();
    lake
}

/// Postgres and `tail` differ in the zeros that end a number or a time, in the time's zone letter, in how they spell
/// bytes, and in whether nested JSON is a text.
fn plain(json: &RawValue, ty: Type, is_postgres: bool) -> Value {
    let trimmed = |text: &str| match text.contains('.') {
        true => text.trim_end_matches('0').trim_end_matches('.').into(),
        false => text.into(),
    };
    let text = || serde_json::from_str::<String>(json.get()).unwrap();
    match ty {
        Type::List(&item) => {
            let items: Vec<&RawValue> = serde_json::from_str(json.get()).unwrap();
            items.into_iter().map(|each| plain(each, item, is_postgres)).collect()
        }
        Type::Time => trimmed(text().trim_end_matches('Z')),
        Type::Bytes if is_postgres => data_encoding::BASE64.encode(&const_hex::decode(&text()[2..]).unwrap()).into(),
        Type::Json if is_postgres => text().into(),
        Type::Json => json.get().into(),
        Type::Bytes | Type::Text => text().into(),
        Type::Double => json.get().parse::<f64>().unwrap().into(),
        _ => trimmed(json.get()),
    }
}

/// The manual says that lists of bytes and of records are left out.
fn columns(table: TableId, row: &RawRow, is_postgres: bool) -> BTreeMap<String, Value> {
    let mut columns = BTreeMap::new();
    for column in table.schema().columns(Form::Stream, Revision::LATEST) {
        let is_left_out = !is_postgres && matches!(column.ty, Type::List(Type::Bytes | Type::Record(..)));
        let json = row.get(column.name).filter(|json| json.get() != "null" && !is_left_out);
        let value = json.map(|json| plain(json, column.ty, is_postgres));
        // `tail` shows JSON's own null as it shows none.
        let value = value.filter(|value| !(matches!(column.ty, Type::Json) && value == "null"));
        columns.extend(value.map(|value| (column.name.to_owned(), value)));
    }
    columns
}

/// The last value of each key that no tombstone has followed.
fn folded(table: TableId, records: &str) -> Rows {
    let mut rows = Rows::new();
    for line in records.lines() {
        let record: RawRow = serde_json::from_str(line).unwrap();
        let key: String = serde_json::from_str(record["key"].get()).unwrap();
        match serde_json::from_str(record["value"].get()).unwrap() {
            Some(row) => rows.insert(key, columns(table, &row, false)),
            None => rows.remove(&key),
        };
    }
    rows
}

fn selected(postgres: &OwnServer, table: TableId) -> Rows {
    if postgres.run("sql", &[&format!("SELECT to_regclass('{table}')")]).trim().is_empty() {
        return Rows::new();
    }
    let keyed = |line: &str| {
        let row: RawRow = serde_json::from_str(line).unwrap();
        (serde_json::from_str(row["record_key"].get()).unwrap(), columns(table, &row, true))
    };
    postgres.run("sql", &[&format!("SELECT to_json(t) FROM {table} t")]).lines().map(keyed).collect()
}

#[test]
#[ignore = "needs a real broker, a registry, Kafka Connect and Postgres: run scripts/e2e"]
fn postgres_holds_every_table_through_a_removal_a_nul_a_rewind_and_a_new_revision() {
    let lake = lake();
    let topics = Topics::new();
    let command = |words: &str| topics.command(&lake, words).flag("--schema-registry", real_registry());
    // An eviction can be a topic's first record.
    topics.create("ttl", 1, &[("cleanup.policy", "compact")]);
    let eviction = Record { partition: 0, key: "evicted".to_owned(), value: None, headers: BTreeMap::new() };
    topics.append(&[("ttl".to_owned(), vec![eviction])].into());
    command("stream -s 2 -e 14 --partitions 2 --schema-revision 1").ok();
    let postgres = OwnServer::start("postgres", 50, &[]);
    // The sink makes the history tables itself, which shows below that it takes the same types.
    postgres.run("sql", &[&command("schema postgres --tables entries --schema-revision 1").ok().stdout]);
    let connector = command(&format!("schema connect --database postgresql://127.0.0.1:{}/postgres", postgres.port));
    let file = lake.path("connector.json");
    std::fs::write(&file, connector.ok().stdout).unwrap();
    let connect = OwnServer::start("connect", 51, &[&topics.brokers, file.to_str().unwrap()]);
    let wait_until_equal = |table: TableId| {
        let records = command(&format!("tail {table} --records")).ok().stdout;
        assert!(!records.is_empty(), "{table} has no records");
        let expected = folded(table, &records);
        let started = Instant::now();
        loop {
            let actual = selected(&postgres, table);
            if actual == expected {
                return actual;
            }
            let status = get(&format!("http://127.0.0.1:{}/connectors?expand=status", connect.port)).to_string();
            assert!(!status.contains("FAILED"), "{}", status.replace("\\n", "\n"));
            let difference = actual.iter().zip(&expected).find(|(actual, expected)| actual != expected);
            assert!(started.elapsed() < DEADLINE, "{table}: {} of {}: {difference:#?}", actual.len(), expected.len());
            std::thread::sleep(Duration::from_millis(500));
        }
    };
    let watched = [TableId::ACCOUNTS, TableId::TOKEN_TRANSFER];

    let [accounts_before, transfers_before] = watched.map(wait_until_equal);
    command("stream -e 15 --schema-revision latest").ok();
    let [accounts, transfers] = watched.map(wait_until_equal);
    command("rewind --to 12").ok();
    assert_eq!(wait_until_equal(TableId::LEDGERS).len(), 11);
    command("stream -e 15").ok();
    TableId::BUILT_IN.iter().for_each(|&table| drop(wait_until_equal(table)));

    let declared = command("schema postgres").ok().stdout;
    postgres.run("sql", &[&format!("CREATE SCHEMA declared; SET search_path = declared; {declared}")]);
    let types = |schema| {
        let columns = "table_name, column_name, udt_name, numeric_precision, numeric_scale";
        let query = format!("SELECT {columns} FROM information_schema.columns WHERE table_schema = '{schema}'");
        BTreeSet::from_iter(postgres.run("sql", &[&query]).lines().map(str::to_owned))
    };
    // The sink adds a revision's columns with the first row that has them.
    let is_new_column = |line: &String| {
        let [table, name, ..] = Vec::from_iter(line.split('|'))[..] else { panic!("{line}") };
        let first = TableId::named(table).unwrap().schema().columns(Form::Stream, Revision::FIRST);
        first.iter().all(|column| !name.starts_with(column.name))
    };
    let (made, mut declared) = (types("public"), types("declared"));
    declared.retain(|line| made.contains(line) || !is_new_column(line));
    let differences = Vec::from_iter(made.symmetric_difference(&declared));
    assert!(differences.is_empty(), "{differences:#?}");
    let leaver = account("leaver").to_string();
    assert!(accounts_before.contains_key(&leaver) && !accounts.contains_key(&leaver));
    assert_eq!(accounts[&account("whale").to_string()]["balance"], "922337203685.4775807");
    assert!(transfers.values().filter_map(|row| row.get("memo")?.as_str()).any(|memo| memo.starts_with("order")));
    let is_new = |name: &String| transfers_before.values().all(|row| !row.contains_key(name));
    assert!(transfers.values().any(|row| row.keys().any(is_new)), "the revision filled no new column");
}
