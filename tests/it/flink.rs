//! The generated DDL on a real Flink, broker and schema registry.

use std::collections::BTreeMap;

use ledgertap::sample::{self, Chain, Token, entry, native, op, tx, usd};
use ledgertap::schema::{Column, Form, Revision, Type};
use ledgertap::tables::TableId;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::support::kafka::{Record, Topics};
use crate::support::lake::TestLake;
use crate::support::process::ledgertap;
use crate::support::registry::real_registry;
use crate::support::scripts::{bounded, flink};

const LAST: u32 = 14;
const WIDEST: i128 = 10i128.pow(38) - 1;
const DELETED_OFFER: i64 = 9_000;

/// A sample chain, which has rows in every table, and then a ledger of extremes that also deletes an offer.
fn lake() -> TestLake {
    let mut lake = TestLake::up_to(LAST - 1);
    let token = Token::asset(&usd());
    let claimant = entry::claimant("shrimp", ledgertap::xdr::ClaimPredicate::Unconditional);
    let extremes = op::payment("whale", &usd(), 1)
        .creates(
            entry::account("whale")
                .balance(i64::MAX)
                .sequence_moved(u32::MAX, u64::MAX)
                .home_domain(b"'\xff\n\xc3\xa9"),
        )
        .creates(entry::account("shrimp").balance(1).liabilities(i64::MIN, -1))
        .creates(entry::claimable_balance(&sample::balance_id("gift"), &usd(), i64::MAX, [claimant]))
        .creates(entry::data("whale", b"\xff", [0, 0xff]))
        .events([WIDEST, -WIDEST, WIDEST + 1].map(|amount| token.transfer("shrimp", "whale", amount)));
    let offer = entry::offer("whale", DELETED_OFFER, &usd(), &native(), 1, (1, 3));
    let ledger = sample::ledger(LAST).after(&Chain::new(1).nth(LAST as usize - 3).unwrap());
    let ledger = ledger.tx(tx("shrimp").op(extremes)).tx(tx("whale").op(op::sell_offer(
        DELETED_OFFER,
        &usd(),
        &native(),
        0,
        (1, 3),
    )
    .removes(offer)));
    lake.writer.append([ledger.build()]).unwrap();
    lake
}

/// A value of `--format json`, as `scripts/flink` shows one of that type.
fn shown(json: &RawValue, ty: Type) -> Value {
    let text = json.get();
    match ty {
        _ if text == "null" => Value::Null,
        Type::Unsigned | Type::Json => text.into(),
        Type::Amount(_) => {
            let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
            format!("{whole}.{fraction:0<7}").into()
        }
        Type::List(item) => {
            serde_json::from_str::<Vec<&RawValue>>(text).unwrap().iter().map(|each| shown(each, *item)).collect()
        }
        _ => serde_json::from_str(text).unwrap(),
    }
}

/// The rows that Flink must show of a JSON topic: all of them, or the last of each key that was not removed.
fn expected_rows(table: &str, records: &[Record], is_current: bool) -> Vec<Value> {
    let columns =
        TableId::named(table).map(|table| table.schema().columns(Form::Stream, Revision::LATEST)).unwrap_or_default();
    let type_of =
        |name| columns.iter().find(|column| column.name == name).map_or(Type::Text, |column: &Column| column.ty);
    let row = |record: &Record| {
        let fields: BTreeMap<String, &RawValue> = serde_json::from_slice(record.value.as_ref()?).unwrap();
        let fields = fields.into_iter().map(|(name, json)| (name.clone(), shown(json, type_of(name))));
        Some(fields.chain([("record_key".to_owned(), json!(record.key))]).collect())
    };
    let last: BTreeMap<_, _> = records.iter().map(|record| (&record.key, record)).collect();
    if is_current { last.into_values().filter_map(row).collect() } else { records.iter().filter_map(row).collect() }
}

/// Statements that declare `topics` in a database of their own, and read all of each of `relations`.
fn read_all(topics: &Topics, flags: &str, relations: &[String]) -> String {
    let ddl = ledgertap(&format!("schema flink {flags}")).on(topics).ok().stdout;
    let queries: String = relations.iter().map(|name| format!("{}SELECT * FROM `{name}`;\n", bounded(name))).collect();
    format!("CREATE DATABASE {0};\nUSE {0};\n{ddl}{queries}", topics.prefix)
}

#[track_caller]
fn assert_rows(relation: &str, actual: &[Value], json: &Topics) {
    let table = relation.trim_end_matches("_current");
    let mut actual = actual.to_vec();
    let mut expected = expected_rows(table, &json.read(table), table != relation);
    for rows in [&mut actual, &mut expected] {
        rows.sort_by_cached_key(|row| (row["record_key"].to_string(), row["ledger_sequence"].as_u64()));
    }
    assert!(!expected.is_empty(), "{relation} has no rows");
    assert_eq!(actual.len(), expected.len(), "the rows of {relation}");
    actual.iter().zip(&expected).for_each(|(actual, expected)| assert_eq!(actual, expected, "in {relation}"));
}

fn json_topics(lake: &TestLake) -> Topics {
    let topics = Topics::new();
    topics.command(lake, &format!("stream -s 2 -e {LAST} --format json")).ok();
    topics
}

#[test]
#[ignore = "needs a real broker and Flink: run scripts/e2e"]
fn flink_reads_every_column_of_every_table_once_through_avro_confluent() {
    let lake = lake();
    let topics = Topics::new();
    let flags = format!("--schema-registry {}", real_registry());
    let stream = || topics.command(&lake, &format!("stream -s 2 -e {LAST} --partitions 2 {flags}"));
    // The first commit is the claim. The second has rows, which the broker keeps though they are aborted.
    drop(stream().paused_at("before-commit:2"));
    stream().ok();

    let compacted = TableId::BUILT_IN.iter().filter(|table| table.kind().is_compacted());
    let mut relations: Vec<_> =
        TableId::BUILT_IN.iter().map(ToString::to_string).chain(["commits".to_owned()]).collect();
    relations.extend(compacted.map(|table| format!("{table}_current")));
    let uncommitted = "SELECT * FROM ledgers /*+ OPTIONS('properties.isolation.level' = 'read_uncommitted') */;\n";
    let mut results = flink(&(read_all(&topics, &flags, &relations) + uncommitted));

    let with_aborted = results.pop().unwrap();
    let results: BTreeMap<_, _> = relations.iter().map(String::as_str).zip(results).collect();
    let json = json_topics(&lake);
    relations.iter().for_each(|relation| assert_rows(relation, &results[relation.as_str()], &json));
    assert!(with_aborted.len() > results["ledgers"].len(), "nothing was aborted");

    let has = |relation: &str, column: &str, value: Value| results[relation].iter().any(|row| row[column] == value);
    assert!(
        has("offers", "offer_id", json!(DELETED_OFFER)) && !has("offers_current", "offer_id", json!(DELETED_OFFER))
    );
    for (relation, column, extreme) in [
        ("accounts", "balance", "922337203685.4775807"),
        ("accounts", "balance", "0.0000001"),
        ("accounts", "buying_liabilities", "-922337203685.4775808"),
        ("accounts", "sequence_time", "18446744073709551615"),
        ("token_transfer", "amount", "9999999999999999999999999999999.9999999"),
        ("token_transfer", "amount", "-9999999999999999999999999999999.9999999"),
    ] {
        assert!(has(relation, column, json!(extreme)), "{relation} has no {column} of {extreme}");
    }
}

#[test]
#[ignore = "needs a real broker and Flink: run scripts/e2e"]
fn flink_reads_plain_avro_and_json_which_have_the_same_keys() {
    let lake = lake();
    let avro = Topics::new();
    avro.command(&lake, &format!("stream -s 2 -e {LAST}")).ok();
    let json = json_topics(&lake);
    // Between them they have every type. Not `operations`: the `json` format rounds the amounts in its `details`.
    let relations =
        ["transactions", "effects", "token_transfer", "accounts", "offers_current", "commits"].map(String::from);

    let results = flink(&(read_all(&avro, "", &relations) + &read_all(&json, "--format json", &relations)));

    assert_eq!(results.len(), 2 * relations.len());
    relations.iter().cycle().zip(&results).for_each(|(relation, rows)| assert_rows(relation, rows, &json));
    let keys = |topics: &Topics| {
        let records = topics.contents().into_values().flatten();
        records.map(|record| (record.partition, record.key, record.value.is_some())).collect::<Vec<_>>()
    };
    assert!(keys(&avro) == keys(&json));
}
