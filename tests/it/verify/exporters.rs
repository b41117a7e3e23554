//! Topics that were written from one exporter's ledgers, against another's.

use std::path::Path;

use stellar_xdr::{self as xdr, LedgerCloseMeta, Limits, ReadXdr, WriteXdr};

use super::{copy_of, report_after};
use crate::support::corpus;
use crate::support::kafka::Topics;
use crate::support::lake::{TestLake, copy_lake};

/// Writes the lake at `from` to `to`, with each ledger changed.
fn export_again(from: &Path, to: &Path, change: &dyn Fn(&mut xdr::LedgerCloseMetaV2)) {
    copy_lake(from, to, |file| {
        let bytes = zstd::decode_all(&file[..]).unwrap();
        let mut batch = xdr::LedgerCloseMetaBatch::from_xdr(bytes, Limits::none()).unwrap();
        for meta in batch.ledger_close_metas.iter_mut() {
            let LedgerCloseMeta::V2(meta) = meta else { panic!("{from:?} has an old meta") };
            change(meta);
        }
        zstd::encode_all(&batch.to_xdr(Limits::none()).unwrap()[..], 1).unwrap()
    });
}

fn metas(ledger: &mut xdr::LedgerCloseMetaV2) -> impl Iterator<Item = &mut xdr::TransactionMetaV4> {
    ledger.tx_processing.iter_mut().map(|applied| match &mut applied.tx_apply_processing {
        xdr::TransactionMeta::V4(meta) => meta,
        _ => panic!("a transaction has an old meta"),
    })
}

/// Ends each contract call's diagnostics with a timing.
fn time(ledger: &mut xdr::LedgerCloseMetaV2, nanoseconds: u64) {
    let topics = ["core_metrics", "invoke_time_nsecs"].map(|name| xdr::ScVal::Symbol(name.try_into().unwrap()));
    let body = xdr::ContractEventV0 { topics: topics.try_into().unwrap(), data: nanoseconds.into() };
    let event = xdr::ContractEvent {
        type_: xdr::ContractEventType::Diagnostic,
        body: xdr::ContractEventBody::V0(body),
        ..Default::default()
    };
    for meta in metas(ledger).filter(|meta| meta.soroban_meta.is_some()) {
        let timing = xdr::DiagnosticEvent { in_successful_contract_call: false, event: event.clone() };
        meta.diagnostic_events = [meta.diagnostic_events.to_vec(), vec![timing]].concat().try_into().unwrap();
    }
}

/// Puts each operation's changes in the descending order of their keys.
fn reorder(ledger: &mut xdr::LedgerCloseMetaV2) {
    use xdr::LedgerEntryChange::{Created, Removed, Restored, State, Updated};
    for operation in metas(ledger).flat_map(|meta| meta.operations.iter_mut()) {
        let mut changes = operation.changes.to_vec();
        changes.sort_by_key(|change| match change {
            Created(entry) | Updated(entry) | State(entry) | Restored(entry) => std::cmp::Reverse(entry.to_key()),
            Removed(key) => std::cmp::Reverse(key.clone()),
        });
        operation.changes = changes.try_into().unwrap();
    }
}

/// As stellar-core writes it with every optional part turned off.
fn strip(ledger: &mut xdr::LedgerCloseMetaV2) {
    ledger.ext = xdr::LedgerCloseMetaExt::V0;
    for meta in metas(ledger) {
        meta.diagnostic_events = Default::default();
        meta.events = Default::default();
        match &mut meta.soroban_meta {
            Some(soroban) => soroban.ext = xdr::SorobanTransactionMetaExt::V0,
            None => meta.operations.iter_mut().for_each(|operation| operation.events = Default::default()),
        }
    }
}

/// Streams `from` and three other exports of it, and verifies them against each other.
fn assert_exporters_agree(scratch: &TestLake, from: &Path, range: &str) {
    export_again(from, &scratch.path("slow"), &|ledger| time(ledger, 900));
    export_again(from, &scratch.path("fast"), &|ledger| {
        time(ledger, 100);
        reorder(ledger);
    });
    export_again(from, &scratch.path("bare"), &strip);
    let run = |topics: &Topics, words: &str| scratch.beside(words).on(topics).ok().stdout;
    let [slow, bare] = ["slow", "bare"].map(|source| {
        let topics = Topics::new();
        run(&topics, &format!("stream {range} --source {source} --tables all,derived"));
        topics
    });
    let assert_explains = |report: String, reasons: &[&str]| {
        let explained = Vec::from_iter(report.lines().filter(|line| line.starts_with("explained by the source: ")));
        assert!(reasons.iter().all(|reason| explained.iter().any(|line| line.contains(reason))), "{report}");
        assert!(explained.iter().all(|line| reasons.iter().any(|reason| line.contains(reason))), "{report}");
    };

    assert_explains(run(&slow, "verify --source fast"), &["timings", "orders"]);
    let settings = ["diagnostic events", "classic and fee events", "resource fees", "write fee"];
    assert_explains(run(&slow, "verify --source bare"), &settings);
    assert_explains(run(&bare, "verify --source slow"), &settings);
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn what_honest_exporters_differ_in_is_explained() {
    let lake = TestLake::up_to(16);
    assert_exporters_agree(&lake, &lake.root(), "-s 2 -e 16");
}

#[test]
#[ignore = "needs a real broker and the corpus: run scripts/e2e"]
fn corpus_what_honest_exporters_differ_in_is_explained_on_pubnet() {
    let lake = corpus("pubnet-63092982/lake");
    assert_exporters_agree(&TestLake::up_to(1), &lake, "-s 63092982 -e 63092984");
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn another_exporter_explains_no_loss_and_no_other_change() {
    const TABLES: [&str; 3] = ["diagnostic_events", "contract_events", "ledger_transaction"];
    let lake = TestLake::up_to(13);
    let topics = Topics::new();
    topics.command(&lake, &format!("stream -s 2 -e 13 --tables {}", TABLES.join(","))).ok();
    let contents = copy_of(&topics, &TABLES);

    let report = report_after(&lake, &contents, "verify", |contents| contents.get_mut(TABLES[0]).unwrap().clear());
    assert!(
        report.lines().all(|line| line.starts_with("diagnostic_events, ledger") && line.contains("missing")),
        "{report}"
    );

    let verify_against = |topics: &Topics, change: &dyn Fn(&mut xdr::LedgerCloseMetaV2)| {
        export_again(&lake.root(), &lake.path("other"), change);
        lake.beside("verify --source other").on(topics).run().exited(1).stdout
    };
    let mut damaged = contents.clone();
    damaged.get_mut(TABLES[0]).unwrap().pop();
    let report = verify_against(&super::topics_holding(&damaged, "0"), &strip);
    assert!(report.lines().any(|line| line.starts_with("diagnostic_events, ledger")), "{report}");

    let report = verify_against(&topics, &|ledger| {
        reorder(ledger);
        let changes =
            metas(ledger).flat_map(|meta| meta.operations.iter_mut()).flat_map(|each| each.changes.0.iter_mut());
        for change in changes {
            if let xdr::LedgerEntryChange::Updated(entry) = change {
                entry.last_modified_ledger_seq += 1;
            }
        }
    });
    assert!(report.contains(": differing columns: tx_meta\n"), "{report}");

    let report = verify_against(&topics, &|ledger| {
        metas(ledger).take(1).for_each(|meta| meta.events = Default::default());
    });
    assert!(report.lines().any(|line| line.starts_with("contract_events, ledger")), "{report}");
}
