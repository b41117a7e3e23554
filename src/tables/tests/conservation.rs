//! Token transfers against two independent witnesses: the changes in balances, and stellar-core's own events.

use std::collections::BTreeMap;

use stellar_xdr::*;

use super::corpus::{Check, on_the_corpus};
use super::*;
use crate::sample::{Chain, asset_contract_on};

/// Each transaction's changes and meta, whatever the version of the ledger's.
fn processing(meta: &mut LedgerCloseMeta) -> Vec<(Vec<LedgerEntryChange>, &mut TransactionMeta)> {
    match meta {
        LedgerCloseMeta::V0(LedgerCloseMetaV0 { tx_processing, .. })
        | LedgerCloseMeta::V1(LedgerCloseMetaV1 { tx_processing, .. }) => {
            tx_processing.iter_mut().map(|each| (each.fee_processing.to_vec(), &mut each.tx_apply_processing)).collect()
        }
        LedgerCloseMeta::V2(meta) => (meta.tx_processing.iter_mut())
            .map(|each| {
                (
                    [&each.fee_processing[..], &each.post_tx_apply_fee_processing[..]].concat(),
                    &mut each.tx_apply_processing,
                )
            })
            .collect(),
    }
}

fn changes_in(meta: &TransactionMeta) -> Vec<&LedgerEntryChange> {
    fn own(operations: &[OperationMeta]) -> Vec<&LedgerEntryChanges> {
        operations.iter().map(|operation| &operation.changes).collect()
    }
    let lists = match meta {
        TransactionMeta::V0(operations) => own(operations),
        TransactionMeta::V1(meta) => [own(&meta.operations), vec![&meta.tx_changes]].concat(),
        TransactionMeta::V2(TransactionMetaV2 { tx_changes_before, operations, tx_changes_after })
        | TransactionMeta::V3(TransactionMetaV3 { tx_changes_before, operations, tx_changes_after, .. }) => {
            [own(operations), vec![tx_changes_before, tx_changes_after]].concat()
        }
        TransactionMeta::V4(meta) => meta
            .operations
            .iter()
            .map(|op| &op.changes)
            .chain([&meta.tx_changes_before, &meta.tx_changes_after])
            .collect(),
    };
    lists.into_iter().flat_map(|list| list.iter()).collect()
}

/// Who holds how much of which classic asset in an entry.
fn holdings(entry: &LedgerEntry) -> Vec<(String, Asset, i64)> {
    match &entry.data {
        LedgerEntryData::Account(account) => vec![(address(&account.account_id), Asset::Native, account.balance)],
        LedgerEntryData::Trustline(line) => {
            // The two unions encode an asset alike, and only a trustline's has pool shares.
            let asset = Asset::from_xdr(to_xdr(&line.asset), Limits::none());
            asset.into_iter().map(|asset| (address(&line.account_id), asset, line.balance)).collect()
        }
        LedgerEntryData::ClaimableBalance(it) => vec![(address(&it.balance_id), it.asset.clone(), it.amount)],
        LedgerEntryData::LiquidityPool(LiquidityPoolEntry { liquidity_pool_id: id, body }) => {
            let LiquidityPoolEntryBody::LiquidityPoolConstantProduct(pool) = body.clone();
            vec![(address(id), pool.params.asset_a, pool.reserve_a), (address(id), pool.params.asset_b, pool.reserve_b)]
        }
        _ => Vec::new(),
    }
}

fn transfers(network: &Network, meta: &LedgerCloseMeta) -> Vec<Record> {
    output_on(network, meta, TableId::TOKEN_TRANSFER, Form::Stream).records
}

/// Checks each transaction, holder and asset, and returns the number of rows. Contracts' holdings are not in view.
fn assert_transfers_match_balances(network: &Network, meta: &LedgerCloseMeta) -> usize {
    let mut unexplained = BTreeMap::<(usize, String, String), i128>::new();
    for (place, (fees, applied)) in processing(&mut meta.clone()).into_iter().enumerate() {
        for change in fees.iter().chain(changes_in(applied)) {
            let (entry, sign) = match change {
                LedgerEntryChange::State(entry) => (entry, -1),
                LedgerEntryChange::Created(entry) | LedgerEntryChange::Updated(entry) => (entry, 1),
                LedgerEntryChange::Removed(_) | LedgerEntryChange::Restored(_) => continue,
            };
            for (holder, asset, amount) in holdings(entry) {
                let contract = address(asset_contract_on(network.passphrase(), &asset));
                *unexplained.entry((place + 1, holder, contract)).or_default() += sign * i128::from(amount);
            }
        }
    }
    let records = transfers(network, meta);
    for Record { row, .. } in records.iter().filter(|record| record.row["asset"].is_string()) {
        let place = (row["transaction_id"].as_u64().unwrap() as u32 >> 12) as usize;
        let amount: i128 = row["amount_raw"].as_str().unwrap().parse().unwrap();
        for (party, sign) in [("from", 1), ("to", -1)] {
            if let Some(holder) = row[party].as_str().filter(|holder| !holder.starts_with('C')) {
                let contract = row["contract_id"].as_str().unwrap().to_owned();
                *unexplained.entry((place, holder.to_owned(), contract)).or_default() += sign * amount;
            }
        }
    }
    unexplained.retain(|_, amount| *amount != 0);
    assert!(unexplained.is_empty(), "ledger {}: {unexplained:#?}", header_of(meta).header.ledger_seq);
    records.len()
}

/// Returns the number of transactions that had unified events to remove.
fn assert_derived_rows_match_events(network: &Network, meta: &LedgerCloseMeta) -> usize {
    let mut stripped = meta.clone();
    let mut count = 0;
    for (_, applied) in processing(&mut stripped) {
        let TransactionMeta::V4(applied) = applied else { continue };
        count += usize::from(!std::mem::take(&mut applied.events).is_empty());
        if applied.soroban_meta.is_none() {
            applied.operations.iter_mut().for_each(|operation| operation.events = VecM::default());
        }
    }
    let derived = transfers(network, &stripped);
    let read = transfers(network, meta);
    for (derived, read) in derived.iter().zip(&read) {
        assert_eq!(derived, read);
    }
    assert_eq!(derived.len(), read.len(), "ledger {}", header_of(meta).header.ledger_seq);
    count
}

fn on_a_chain(check: Check) -> usize {
    let network = Network::new(sample::PASSPHRASE);
    Chain::new(5).transactions(12).take(60).map(|meta| check(&network, &meta)).sum()
}

#[test]
fn transfers_add_up_to_the_changes_in_balances() {
    assert!(on_a_chain(assert_transfers_match_balances) > 1_000);
}

#[test]
fn derived_transfers_equal_those_of_unified_events() {
    assert!(on_a_chain(assert_derived_rows_match_events) > 400);
}

#[test]
#[ignore = "needs a corpus: set E2E_CORPUS to a folder of lakes"]
fn corpus_transfers_add_up_to_the_changes_in_balances() {
    assert!(on_the_corpus(&["pubnet-"], assert_transfers_match_balances) > 0);
}

#[test]
#[ignore = "needs a corpus: set E2E_CORPUS to a folder of lakes"]
fn corpus_derived_transfers_equal_those_of_unified_events() {
    assert!(on_the_corpus(&["pubnet-", "scenarios-"], assert_derived_rows_match_events) > 0);
}
