//! Every encoding of a table holds the same rows.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use stellar_xdr::LedgerCloseMeta;

use super::*;
use crate::format::avro::Datum;
use crate::format::{Encoder, Encoding, Records};
use crate::ledger::{Ledger, Network};
use crate::sample::{Chain, PASSPHRASE};
use crate::tables::TableId;
use crate::tables::tests::corpus::on_the_corpus;
use crate::tables::tests::view_on;

/// The key and the value of each record.
fn encode(ledger: &Ledger, table: TableId, encoding: Encoding) -> Vec<(Vec<u8>, Option<Vec<u8>>)> {
    let mut records = Records::default();
    Encoder { revision: Revision::LATEST, ..Encoder::new(encoding, vec![table]) }.encode(ledger, &mut records).unwrap();
    let all = records.tables().flat_map(|table| table.iter());
    all.map(|record| (record.key.to_vec(), record.value.map(<[u8]>::to_vec))).collect()
}

fn values(records: &[(Vec<u8>, Option<Vec<u8>>)]) -> impl Iterator<Item = &[u8]> {
    records.iter().filter_map(|(_, value)| value.as_deref())
}

fn objects(records: &[(Vec<u8>, Option<Vec<u8>>)]) -> Vec<Object<'_>> {
    values(records).map(|row| serde_json::from_slice(row).unwrap()).collect()
}

/// Drops the rows that only files have: the diagnostics after a transaction's events.
/// Events are put in the order of the stream's `keys`, which number them as files list them.
fn keep_streamed<'k>(table: TableId, in_files: &mut Vec<Object>, keys: impl Iterator<Item = &'k [u8]>) {
    if table == TableId::CONTRACT_EVENTS {
        let in_transaction = |key: &[u8]| {
            let (id, number) = str::from_utf8(key).unwrap().split_once('-').unwrap();
            in_files
                .iter()
                .filter(|row| row["transaction_id"].get() == id)
                .nth(number.parse().unwrap())
                .unwrap()
                .clone()
        };
        *in_files = keys.map(in_transaction).collect();
    }
}

/// Returns how many rows it compared.
fn assert_encodings_agree(ledger: &Ledger, table: TableId) -> usize {
    let place = format!("{table} of ledger {}", ledger.position.sequence);
    let [avro, json, files] = [Encoding::Avro(BTreeMap::new()), Encoding::Json, Encoding::JsonLines(BTreeMap::new())]
        .map(|encoding| encode(ledger, table, encoding));
    let shape = |(key, value): &(Vec<u8>, Option<Vec<u8>>)| (key.clone(), value.is_some());
    assert!(avro.iter().map(shape).eq(json.iter().map(shape)), "the keys and tombstones of {place}");

    let [avro, json] = [avro, json].map(|all| if table == TableId::ASSETS { those_of(&files, &all) } else { all });
    let streamed = objects(&json);
    let mut in_files = objects(&files);
    keep_streamed(table, &mut in_files, json.iter().map(|(key, _)| key.as_slice()));
    let mut in_files = in_files.iter();

    static SCHEMAS: LazyLock<BTreeMap<TableId, apache_avro::Schema>> =
        LazyLock::new(|| TableId::BUILT_IN.iter().map(|&table| (table, parsed_schema(table.schema()))).collect());
    let reader = GenericDatumReader::builder(&SCHEMAS[&table]).build().unwrap();
    let columns = table.schema().columns(Form::Stream, Revision::LATEST);
    let file_columns = table.schema().columns(Form::Files, Revision::FIRST);
    for ((datum, text), row) in values(&avro).zip(values(&json)).zip(&streamed) {
        let fields = decode(&reader, datum);
        assert!(record_agrees(&fields, row, &columns), "{place}: {fields:?} is not {row:?}");
        assert!(Datum(datum).into_json(&columns).unwrap() == text, "{place}: {row:?} reads back otherwise");
        let file_row = in_files.next().unwrap_or_else(|| panic!("{place}: files lack {row:?}"));
        for column in &file_columns {
            let Some((name, value)) = fields.iter().find(|(name, _)| name == column.name) else { continue };
            // Only files keep a NUL, and an amount of more than 38 digits.
            let is_too_large =
                column.name == "amount" && row[name.as_str()].get() == "null" && file_row["amount"].get().len() > 30;
            let may_differ = is_too_large || row[name.as_str()].get().contains('\u{fffd}');
            for name in [name.as_str()].into_iter().chain(column.twin).filter(|_| !may_differ) {
                let shown = file_row.get(name).copied();
                assert!(
                    column_agrees(value, shown, column, Form::Files),
                    "{name} in {place}: {value:?} is not {shown:?}"
                );
            }
        }
    }
    assert_eq!(in_files.count(), 0, "the rows of {place} that only files have");
    streamed.len()
}

type Encoded = (Vec<u8>, Option<Vec<u8>>);

/// The stream's records of the assets that files have, which are fewer and in another order.
fn those_of(files: &[Encoded], stream: &[Encoded]) -> Vec<Encoded> {
    let streamed = |row: &Object| stream.iter().find(|(key, _)| key == row["asset_id"].get().as_bytes()).unwrap();
    objects(files).iter().map(streamed).cloned().collect()
}

/// The tables that had rows to compare.
fn compared_tables(network: &Network, meta: &LedgerCloseMeta) -> Vec<TableId> {
    view_on(network, meta, |ledger| {
        TableId::BUILT_IN.iter().copied().filter(|&table| assert_encodings_agree(ledger, table) > 0).collect()
    })
}

#[test]
fn avro_agrees_with_the_files_and_the_streams_json_in_every_column_of_every_table() {
    let network = Network::new(PASSPHRASE);
    let compared: BTreeSet<_> = Chain::new(1).take(12).flat_map(|meta| compared_tables(&network, &meta)).collect();

    assert_eq!(Vec::from_iter(compared), TableId::BUILT_IN);
}

#[test]
#[ignore = "needs a corpus: set E2E_CORPUS to a folder of lakes"]
fn corpus_encodings_agree() {
    let lakes = &["pubnet-", "scenarios-", "recorded-", "galexie-testnet"];
    assert!(on_the_corpus(lakes, |network, meta| compared_tables(network, meta).len()) > 0);
}
