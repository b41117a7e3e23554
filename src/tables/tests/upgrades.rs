//! A ledger that upgrades the protocol has the new version in its header, but its transactions ran under the old one.

use serde_json::json;
use stellar_xdr::TransactionResultCode;

use super::*;
use crate::sample::{LedgerBuilder, Party, Token, change, contract, entry, ledger, op, tx, usd};

fn upgrading(from: u32, to: u32) -> LedgerBuilder {
    ledger(SEQUENCE).protocol(from).upgrade_protocol(to)
}

/// A call that is charged 600 and given 20 back, and that mints 1.
pub(super) fn refunded_call(source: impl Party) -> Tx {
    let call = op::invoke(contract("c"), "f", []).event(Token::custom(&contract("c")).mint("bob", 1));
    tx(source).op(call).resource_fee(500).refund(20).payer_balance(10_000)
}

#[test]
fn a_fee_bump_is_net_of_its_refund_whichever_protocol_reported_it() {
    let steady = |protocol| ledger(SEQUENCE).protocol(protocol);
    for builder in [steady(20), upgrading(20, 21), upgrading(20, 22), upgrading(20, 25), steady(21), upgrading(21, 22)]
    {
        let meta = builder.tx(refunded_call("alice").fee_bump("relayer", 9_000)).build();
        assert_eq!(files(&meta, TableId::TRANSACTIONS)[0]["fee_charged"], 680);
        assert_eq!(stream(&meta, TableId::TRANSACTIONS)[0]["fee_charged"], 680);
    }
}

#[test]
fn refunds_follow_their_transactions_until_the_ledger_after_the_upgrade_to_23() {
    let early = json!(["600", "600", "1", "-20", "1", "-20"]);
    let late = json!(["600", "600", "1", "1", "-20", "-20"]);
    for (from, to, amounts) in [(22, 23, &early), (22, 25, &early), (23, 24, &late)] {
        for version in [3, 4] {
            let txs = ["alice", "bob"].map(|source| refunded_call(source).meta_version(version));
            let meta = upgrading(from, to).txs(txs).build();
            assert_eq!(&column(&files(&meta, TableId::TOKEN_TRANSFER), "amount_raw"), amounts, "{from} to {to}");
            assert_eq!(&column(&stream(&meta, TableId::TOKEN_TRANSFER), "amount_raw"), amounts, "{from} to {to}");
        }
    }
}

#[test]
fn an_issuers_transfer_is_a_mint_when_the_upgrade_skips_23() {
    let call = op::invoke(contract("c"), "f", []).event(Token::asset(&usd()).transfer("anchor", "bob", 1));
    let rows = files(&upgrading(22, 25).tx(tx("anchor").op(call)).build(), TableId::TOKEN_TRANSFER);
    assert_eq!(rows.last().unwrap()["event_topic"], "mint");
}

#[test]
fn an_internal_error_changes_nothing_in_the_ledger_that_leaves_protocol_12() {
    let rolled_back = change::updated(entry::account("bob"), entry::account("bob").balance(5));
    let failed = tx("alice").op(op::bump_sequence(1)).rejected(TransactionResultCode::TxInternalError);
    let failed = failed.changes_after(rolled_back);
    assert_eq!(stream(&upgrading(12, 13).tx(failed.clone()).build(), TableId::ACCOUNTS).len(), 0);
    assert_eq!(stream(&upgrading(13, 14).tx(failed).build(), TableId::ACCOUNTS).len(), 1);
}
