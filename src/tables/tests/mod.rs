//! Each test builds a ledger, and reads a table's rows back as JSON.

mod balance_changes;
mod balances;
mod books;
mod call_traces;
mod calls_and_classic;
mod compaction;
mod conservation;
mod contract_calls;
mod contract_values;
pub(crate) mod corpus;
mod declarations;
mod earlier_state;
mod effects;
mod entries;
mod events;
mod ledgers;
mod mutations;
mod operations;
pub(crate) mod stories;
mod swaps;
mod token_columns;
mod token_transfer;
mod trades;
mod transactions;
mod undo;
mod upgrades;

use anyhow::Result;
use proptest::test_runner::{Config, RngSeed};
use serde::Deserialize;
use serde_json::Value;
use stellar_xdr::{ContractEvent, LedgerCloseMeta, LedgerEntryChange, LedgerUpgrade, WriteXdr};

use super::{Filter, RowSink, TableId};
use crate::ledger::{Batch, Ledger, Network, to_xdr};
use crate::sample::{self, Holder, LakeWriter, Op, Tx, header_of};
use crate::schema::{Base64, Column, Form, Hex, JsonWriter, Revision, Row, RowShape, Text, Writer};

/// The ledger that most tests build, and the ids of its first transaction and that one's first operation.
const SEQUENCE: u32 = 7;
const TRANSACTION: i64 = (7 << 32) + (1 << 12);
const OPERATION: i64 = TRANSACTION + 1;

#[derive(Clone, Debug, PartialEq)]
struct Record {
    key: String,
    rank: u32,
    row: Value,
    removal: bool,
}

/// All that a table gave for one ledger.
#[derive(Debug)]
struct Output {
    form: Form,
    records: Vec<Record>,
    evictions: Vec<String>,
    attempts: usize,
}

/// A row with the columns of every revision.
struct Latest<'r, R>(&'r R);

impl<R: Row> Row for Latest<'_, R> {
    fn fields(revision: Revision) -> Vec<Column> {
        R::fields(revision)
    }

    fn write_fields(&self, out: &mut impl Writer) {
        self.0.write_fields(out);
        Revision::LATEST.and_older().for_each(|revision| self.0.write_added_fields(revision, out));
    }
}

impl RowSink for Output {
    fn form(&self) -> Form {
        self.form
    }

    fn row<T: RowShape>(&mut self, row: &T::Row<'_>, rank: u32, removal: bool) {
        let mut key = Vec::new();
        let mut json = JsonWriter::new(self.form, Vec::new());
        T::write_key(row, &mut key);
        json.record(&Latest(row));
        self.records.push(Record { key: String::from_utf8(key).unwrap(), rank, row: parse(&json.out), removal });
    }

    fn eviction(&mut self, key: &[u8], _: &dyn Fn() -> super::Known) {
        self.evictions.push(String::from_utf8(key.to_vec()).unwrap());
    }

    fn unwatched(&mut self, key: &[u8], _: &dyn Fn() -> super::Known) {
        panic!("{} is unwatched without a watchlist", key.escape_ascii());
    }

    fn begin_attempt(&mut self) {
        self.attempts += 1;
    }

    fn end_attempt(&mut self, outcome: Result<()>) -> Result<()> {
        outcome
    }
}

impl Output {
    fn of(ledger: &Ledger, table: TableId, form: Form) -> Result<Self> {
        let mut output = Self { form, records: Vec::new(), evictions: Vec::new(), attempts: 0 };
        table.extract(ledger, &Filter::new(None), &mut output)?;
        Ok(output)
    }

    fn rows(self) -> Vec<Value> {
        self.records.into_iter().map(|record| record.row).collect()
    }

    fn keys(&self) -> Vec<&str> {
        self.records.iter().map(|record| record.key.as_str()).collect()
    }
}

fn parse(json: &[u8]) -> Value {
    let mut parser = serde_json::Deserializer::from_slice(json);
    parser.disable_recursion_limit();
    let value = Value::deserialize(&mut parser).unwrap();
    parser.end().unwrap();
    value
}

fn batch_of(meta: &LedgerCloseMeta) -> Vec<u8> {
    LakeWriter::batch_xdr(std::slice::from_ref(meta))
}

/// Encodes a ledger and reads it as one from a lake is read.
pub(crate) fn view_on<R>(network: &Network, meta: &LedgerCloseMeta, read: impl FnOnce(&Ledger) -> R) -> R {
    let batch = batch_of(meta);
    let decoded = Batch::open(&batch).unwrap().next().unwrap().unwrap();
    read(&Ledger::new(&decoded, network))
}

fn view<R>(meta: &LedgerCloseMeta, read: impl FnOnce(&Ledger) -> R) -> R {
    view_on(&Network::new(sample::PASSPHRASE), meta, read)
}

fn output_on(network: &Network, meta: &LedgerCloseMeta, table: TableId, form: Form) -> Output {
    view_on(network, meta, |ledger| Output::of(ledger, table, form).unwrap())
}

fn output(meta: &LedgerCloseMeta, table: TableId, form: Form) -> Output {
    output_on(&Network::new(sample::PASSPHRASE), meta, table, form)
}

fn files(meta: &LedgerCloseMeta, table: TableId) -> Vec<Value> {
    output(meta, table, Form::Files).rows()
}

fn stream(meta: &LedgerCloseMeta, table: TableId) -> Vec<Value> {
    output(meta, table, Form::Stream).rows()
}

/// The error that a table ends with.
fn failure(meta: &LedgerCloseMeta, table: TableId) -> String {
    view(meta, |ledger| format!("{:#}", Output::of(ledger, table, Form::Files).unwrap_err()))
}

fn with_tx(transaction: Tx) -> LedgerCloseMeta {
    sample::ledger(SEQUENCE).tx(transaction).build()
}

/// A ledger in which `alice` does one thing.
fn with_op(operation: Op) -> LedgerCloseMeta {
    with_tx(sample::tx("alice").op(operation))
}

/// A ledger with these changes and nothing else.
fn changing(changes: impl IntoIterator<Item = Vec<LedgerEntryChange>>) -> LedgerCloseMeta {
    sample::ledger(SEQUENCE).upgrade(LedgerUpgrade::BaseFee(100), changes.into_iter().flatten()).build()
}

/// A contract call with these events.
fn emitting(events: impl IntoIterator<Item = ContractEvent>) -> Op {
    sample::op::invoke(sample::contract("c"), "f", []).events(events)
}

/// Asserts that there is a row for each object in `expected`, and that it has that object's fields.
#[track_caller]
fn assert_rows(rows: &[Value], expected: Value) {
    let expected = expected.as_array().unwrap();
    assert_eq!(rows.len(), expected.len(), "{rows:#?}");
    for (index, (row, fields)) in rows.iter().zip(expected).enumerate() {
        for (name, value) in fields.as_object().unwrap() {
            assert_eq!(row.get(name), Some(value), "`{name}` of row {index}: {row:#}");
        }
    }
}

#[track_caller]
fn assert_lacks(row: &Value, names: &[&str]) {
    for name in names {
        assert_eq!(row.get(name), None, "`{name}` of {row:#}");
    }
}

/// One column, as an array.
fn column(rows: &[Value], name: &str) -> Value {
    rows.iter().map(|row| row[name].clone()).collect()
}

/// A strkey, as stellar-xdr writes it.
fn address(holder: impl Holder) -> String {
    holder.to_address().to_string()
}

fn base64(bytes: impl AsRef<[u8]>) -> String {
    Base64(bytes).to_text()
}

fn xdr64(value: &impl WriteXdr) -> String {
    base64(to_xdr(value))
}

fn xdr_hex(value: &impl WriteXdr) -> String {
    Hex(to_xdr(value)).to_text()
}

pub(crate) fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
