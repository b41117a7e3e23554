//! What an encoder makes of a watchlist, and of a snapshot's entries.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use proptest::prelude::*;
use proptest::sample::subsequence;
use serde_json::Value;
use stellar_xdr as xdr;
use stellar_xdr::LedgerCloseMeta;

use crate::format::{Encoder, Encoding, RecordKind, Records};
use crate::ledger::{ChangeKind, Ledger, Network, Position};
use crate::objects::{Access, Location};
use crate::sample::{self, Chain, PASSPHRASE, contract, entry, eur, native, usd, val};
use crate::schema::{Kind, Revision};
use crate::shutdown::Shutdown;
use crate::source::archive::{Archive, HistoryArchive, Scan};
use crate::tables::Snapshot;
use crate::tables::tests::{seeded, view_on};
use crate::tables::{Owners, TableId, keeps_stored};
use crate::watch::{Subject, Watchlist};

static NETWORK: LazyLock<Network> = LazyLock::new(|| Network::new(PASSPHRASE));
static LEDGERS: LazyLock<Vec<LedgerCloseMeta>> = LazyLock::new(|| Chain::new(1).take(12).collect());
const STAMP: Position = Position { sequence: 63, hash: [0; 32], closed_at: 1_000 };

#[derive(Clone, Debug, PartialEq)]
struct Written {
    table: TableId,
    kind: RecordKind,
    key: String,
    row: Value,
}

fn encoder(tables: &[TableId], subjects: Option<&[Subject]>) -> Encoder {
    let watchlist = subjects.map(|subjects| Arc::new(Watchlist::new(&NETWORK, subjects.to_vec())));
    Encoder { watchlist, ..Encoder::new(Encoding::Json, tables.to_vec()) }
}

fn written(fill: impl FnOnce(&mut Records) -> anyhow::Result<()>) -> Vec<Written> {
    let mut records = Records::default();
    fill(&mut records).unwrap();
    let all = records.tables().flat_map(|part| part.iter().map(move |record| (part.table, record)));
    all.map(|(table, record)| Written {
        table,
        kind: record.kind,
        key: String::from_utf8(record.key.to_vec()).unwrap(),
        row: record.value.map_or(Value::Null, |row| serde_json::from_slice(row).unwrap()),
    })
    .collect()
}

fn of_ledger(encoder: &Encoder, ledger: &Ledger) -> Vec<Written> {
    written(|records| encoder.encode(ledger, records))
}

fn of_entries(encoder: &Encoder, live: &[xdr::LedgerEntry], archived: &[xdr::LedgerEntry]) -> Vec<Written> {
    let deployed = &live.iter().chain(archived).collect();
    let lifetime_keys = &Vec::from_iter(live.iter().map(xdr::LedgerEntry::to_key));
    let snapshot = Snapshot { network: &NETWORK, stamp: STAMP, live, archived, deployed, lifetime_keys };
    written(|records| encoder.encode_entries(&snapshot, records))
}

fn tables_of(kind: Kind) -> Vec<TableId> {
    TableId::BUILT_IN.iter().copied().filter(|table| table.kind() == kind).collect()
}

/// The entries that the chain creates, as it creates them.
static ENTRIES: LazyLock<Vec<xdr::LedgerEntry>> = LazyLock::new(|| {
    let created = |ledger: &Ledger| {
        let changes = xdr::LedgerEntryType::VARIANTS.into_iter().flat_map(|of| ledger.entry_changes(of).unwrap());
        let new = changes.filter(|change| change.kind == ChangeKind::Created);
        new.map(|change| change.entry.clone()).collect::<Vec<_>>()
    };
    LEDGERS.iter().flat_map(|meta| view_on(&NETWORK, meta, created)).collect()
});
static UNFILTERED: LazyLock<Vec<Written>> =
    LazyLock::new(|| of_entries(&encoder(TableId::BUILT_IN, None), &ENTRIES, &[]));

/// Every holder, token and contract that those entries name.
fn subjects() -> Vec<Subject> {
    let named =
        UNFILTERED.iter().flat_map(|record| ["holder", "token", "contract_id"].map(|name| record.row[name].as_str()));
    Vec::from_iter(named.flatten().filter_map(|name| name.parse().ok()).collect::<BTreeSet<_>>())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, ..seeded() })]

    #[test]
    fn a_stored_row_gets_the_verdict_of_its_entry(list in subsequence(subjects(), 1..4), is_latest in any::<bool>()) {
        let revision = if is_latest { Revision::LATEST } else { Revision::FIRST };
        let mut tables = tables_of(Kind::Entry);
        tables.retain(|table| !table.has_lifetimes());
        let watching = Encoder { revision, ..encoder(&tables, Some(&list)) };
        let mut stored = of_entries(&Encoder { revision, ..encoder(&tables, None) }, &ENTRIES, &[]);
        let all = stored.len();

        let watchlist = watching.watchlist.as_ref().unwrap();
        stored.retain(|record| keeps_stored(watchlist, record.table, &record.row));

        prop_assert!(stored.len() < all);
        prop_assert!(stored == of_entries(&watching, &ENTRIES, &[]));
    }
}

#[test]
fn history_tables_keep_the_transactions_that_involve_a_subject_or_else_the_rows_that_it_owns() {
    let busy = UNFILTERED.iter().filter(|record| record.table == TableId::TRUSTLINES).nth(2).unwrap();
    let list = [busy.row["account_id"].as_str().unwrap().parse().unwrap()];
    let tables = tables_of(Kind::History);
    let watching = encoder(&tables, Some(&list));
    let without_position = |mut records: Vec<Written>| {
        records.iter_mut().for_each(|record| record.row["position"] = Value::Null);
        records
    };
    let mut counts = [0, 0];
    for meta in LEDGERS.iter() {
        view_on(&NETWORK, meta, |ledger| {
            let transactions = ledger.transactions().unwrap().iter();
            let involved =
                transactions.filter(|transaction| watching.watchlist.as_ref().unwrap().involves(ledger, transaction));
            let hashes: Vec<_> = involved.map(|transaction| Value::from(const_hex::encode(transaction.hash))).collect();
            let mut expected = of_ledger(&encoder(&tables, None), ledger);
            counts[0] += expected.len();
            expected.retain(|record| match record.table.profile().owners {
                Owners::Nobody => true,
                Owners::Row(_) => record.row["holder"] == busy.row["account_id"],
                _ => hashes.contains(&record.row["transaction_hash"]),
            });
            counts[1] += expected.len();
            let keys =
                |records: &[Written]| Vec::from_iter(records.iter().map(|record| (record.table, record.key.clone())));
            let actual = of_ledger(&watching, ledger);
            assert_eq!(keys(&actual), keys(&expected));
            assert!(without_position(actual) == without_position(expected));
        });
    }
    assert!(counts[0] > counts[1] && counts[1] > 2 * LEDGERS.len(), "{counts:?}");
}

#[test]
fn an_offer_that_leaves_a_watched_asset_gets_a_tombstone_and_so_does_one_whose_arrival_is_undone() {
    let selling = |asset| entry::offer("alice", 5, &asset, &native(), 10, (1, 1));
    let watching = encoder(&[TableId::OFFERS], Some(&[Subject::Asset(usd())]));
    let kinds = |before, after| {
        let operation = sample::op::bump_sequence(1).updates(selling(before), selling(after));
        view_on(&NETWORK, &sample::ledger(7).tx(sample::tx("alice").op(operation)).build(), |ledger| {
            [of_ledger(&watching, ledger), of_ledger(&watching, &ledger.reversed(STAMP))]
                .map(|records| Vec::from_iter(records.into_iter().map(|record| (record.key, record.kind))))
        })
    };
    let only = |kind| vec![("5".to_owned(), kind)];

    assert_eq!(kinds(usd(), eur()), [only(RecordKind::Unwatched), only(RecordKind::Row)]);
    assert_eq!(kinds(eur(), usd()), [only(RecordKind::Row), only(RecordKind::Unwatched)]);
    assert_eq!(kinds(eur(), eur()), [vec![], vec![]]);
}

#[test]
fn an_eviction_is_kept_by_its_key() {
    let held = |holder: &str| entry::contract_data(&contract("coin"), val::balance_key(holder), val::amount(1)).key();
    let meta = sample::ledger(7).evict(held("alice")).evict(held("bob")).build();
    let count = |subject: String| {
        let watching = encoder(&[TableId::CONTRACT_DATA], Some(&[subject.parse().unwrap()]));
        view_on(&NETWORK, &meta, |ledger| of_ledger(&watching, ledger).len())
    };

    let subjects = [sample::account("alice").to_string(), contract("coin").to_string(), contract("other").to_string()];
    assert_eq!(subjects.map(count), [1, 2, 0]);
}

#[test]
fn a_snapshot_has_the_rows_that_creating_its_entries_gives_but_for_their_stamp() {
    let tables = Vec::from_iter(TableId::BUILT_IN.iter().copied().filter(|table| table.has_snapshot()));
    let streamed: Vec<_> = LEDGERS
        .iter()
        .flat_map(|meta| view_on(&NETWORK, meta, |ledger| of_ledger(&encoder(&tables, None), ledger)))
        .collect();
    let mut expected = Vec::from_iter(streamed.into_iter().filter(|record| record.row["ledger_entry_change"] == 0));
    expected.sort_by_key(|record| record.table);
    for record in &mut expected {
        record.row["ledger_entry_change"] = 3.into();
        record.row["ledger_sequence"] = 63.into();
        record.row["closed_at"] = "1970-01-01T00:00:01.000Z".into();
        if record.table == TableId::SIGNERS {
            record.row["previous_weight"] = record.row["weight"].clone();
        }
    }

    assert!(expected.len() > 50 && expected == *UNFILTERED);
}

#[test]
fn only_balances_and_tokens_read_the_hot_archive() {
    let token = sample::asset_contract(&usd());
    let archived =
        [entry::asset_instance(&token, &usd()).into(), entry::asset_balance(&token, contract("vault"), 1).into()];

    let tables = of_entries(&encoder(TableId::BUILT_IN, None), &[], &archived).into_iter().map(|record| record.table);

    assert_eq!(Vec::from_iter(tables), [TableId::BALANCES, TableId::TOKENS]);
}

#[test]
#[ignore = "needs a corpus: set E2E_CORPUS to a folder of lakes"]
fn corpus_a_snapshot_has_all_lumens_and_names_each_asset_in_a_contract() {
    let corpus = PathBuf::from(std::env::var("E2E_CORPUS").expect("E2E_CORPUS is not set"));
    let root = Location::Folder(corpus.join("../archives/testnet-p22/archive"));
    let archive = HistoryArchive::new(vec![root], None, &Access::default(), Path::new("unused"));
    let running = Shutdown::default();
    let header = archive.header(6463, &running).unwrap().header;
    let scan = Scan { types: TableId::BALANCES.profile().entry_types.to_vec(), archived: true, after: None };
    let balances = encoder(&[TableId::BALANCES], None);

    let mut lumens = 0;
    let mut tokens = Vec::new();
    for chunk in archive.entries(&header, &scan, &running).unwrap().map(Result::unwrap) {
        let rows = written(|records| balances.encode_entries(&chunk.snapshot(&Network::testnet(), STAMP), records));
        // Only the form in which asset contracts keep a balance has this flag.
        let of_assets = rows.iter().filter(|record| record.row["authorized"].is_boolean());
        let in_contracts = of_assets.filter(|record| record.row["holder_type"] == "contract");
        in_contracts.for_each(|record| tokens.push(record.row["token"].clone()));
        let native = rows.iter().filter(|record| record.row["token"] == "native");
        lumens += native.map(|record| record.row["amount_raw"].as_str().unwrap().parse::<i64>().unwrap()).sum::<i64>();
    }

    assert_eq!(lumens, 999_999_985_695_626_336);
    assert_eq!(lumens + header.fee_pool, header.total_coins);
    assert!(tokens.iter().all(Value::is_string) && tokens.iter().any(|token| token != "native"), "{tokens:?}");
}
