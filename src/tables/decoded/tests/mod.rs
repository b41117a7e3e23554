//! Each test declares a contract, builds a ledger, and reads the contract's tables back as JSON.

mod calls;
mod columns;
mod events;
mod properties;

use serde_json::{Value, json};
use stellar_xdr::{LedgerCloseMeta, ScSpecEventDataFormat as Format, ScVal};

use super::*;
use crate::contracts::{DeclaredEvent, SpecSource};
use crate::format::{Encoder, Encoding, Records, avro};
use crate::ledger::Network;
use crate::sample::spec::{SpecBuilder, spec};
use crate::sample::{self, Holder, Tx, contract, event, op, tx, val};
use crate::schema::{Form, Revision};
use crate::tables::tests::view_on;

/// The contract `pool` with this spec, and a table for each function.
fn group_of(section: Vec<u8>) -> Group {
    let calls = Spec::read(&section).unwrap().functions.into_iter().map(|function| function.name).collect();
    Group { addresses: [contract("pool")].into(), spec: Some(SpecSource::Section(section)), calls, ..Group::default() }
}

fn declared(prefix: &[&str], topics: &[&str], data: &[&str]) -> DeclaredEvent {
    let owned = |texts: &[&str]| texts.iter().map(ToString::to_string).collect();
    DeclaredEvent { prefix: owned(prefix), topics: owned(topics), data: owned(data) }
}

fn decoder(group: Group) -> Arc<Decoder> {
    Decoder::of([("pool".to_owned(), group)].into()).unwrap()
}

fn decoder_of(spec: &SpecBuilder) -> Arc<Decoder> {
    decoder(group_of(spec.section()))
}

fn ledger_of(transaction: Tx) -> LedgerCloseMeta {
    sample::ledger(7).tx(transaction).build()
}

/// A ledger in which `pool` emits events with these topics and data.
fn emitting(events: impl IntoIterator<Item = (Vec<ScVal>, ScVal)>) -> LedgerCloseMeta {
    let events = events.into_iter().map(|(topics, data)| event::contract(&contract("pool"), topics, data));
    ledger_of(tx("alice").op(op::invoke(contract("router"), "f", []).events(events)))
}

/// The keys and values of one table.
fn encoded(decoder: &Arc<Decoder>, meta: &LedgerCloseMeta, table: &str, encoding: Encoding) -> Vec<(String, Vec<u8>)> {
    let table = decoder.catalog().named(table).unwrap_or_else(|| panic!("{table} is not in {:?}", decoder.tables()));
    let encoder = Encoder { decoder: Some(decoder.clone()), ..Encoder::new(encoding, vec![table]) };
    let mut records = Records::default();
    view_on(&Network::new(sample::PASSPHRASE), meta, |ledger| encoder.encode(ledger, &mut records).unwrap());
    let rows = records.tables().next().unwrap();
    rows.iter().map(|it| (String::from_utf8(it.key.to_vec()).unwrap(), it.value.unwrap().to_vec())).collect()
}

/// For each row of `table`, an array of these columns. `record_key` is its key.
fn select(decoder: &Arc<Decoder>, meta: &LedgerCloseMeta, table: &str, columns: &[&str]) -> Value {
    let row = |(key, value): (String, Vec<u8>)| {
        let mut row: Value = serde_json::from_slice(&value).unwrap();
        row["record_key"] = key.into();
        Value::from_iter(
            columns.iter().map(|&name| row.get(name).unwrap_or_else(|| panic!("no {name}: {row}")).clone()),
        )
    };
    encoded(decoder, meta, table, Encoding::Json).into_iter().map(row).collect()
}

fn address(holder: impl Holder) -> String {
    holder.to_address().to_string()
}

fn avro_schema(table: TableId) -> apache_avro::Schema {
    let text = avro::schema_text(table.schema(), Revision::LATEST);
    apache_avro::Schema::parse_str(&text).unwrap_or_else(|error| panic!("{error}: {text}"))
}

/// Of every function and event of a spec.
pub fn assert_gives_valid_schemas(section: Vec<u8>) {
    for &table in decoder(group_of(section)).tables() {
        assert!(table.name().bytes().all(|c| matches!(c, b'a'..=b'z' | b'0'..=b'9' | b'_')), "{table}");
        avro_schema(table);
    }
}
