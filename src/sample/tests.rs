use stellar_xdr::*;

use super::*;

/// In set order.
fn envelopes(meta: &LedgerCloseMeta) -> Vec<TransactionEnvelope> {
    let GeneralizedTransactionSet::V1(set) = match meta {
        LedgerCloseMeta::V0(meta) => return meta.tx_set.txs.to_vec(),
        LedgerCloseMeta::V1(meta) => &meta.tx_set,
        LedgerCloseMeta::V2(meta) => &meta.tx_set,
    };
    let mut found = Vec::new();
    for phase in set.phases.iter() {
        match phase {
            TransactionPhase::V0(components) => found.extend(
                components.iter().flat_map(|TxSetComponent::TxsetCompTxsMaybeDiscountedFee(part)| part.txs.to_vec()),
            ),
            TransactionPhase::V1(parallel) => {
                found.extend(
                    parallel.execution_stages.iter().flat_map(|stage| stage.iter()).flat_map(|txs| txs.0.to_vec()),
                );
            }
        }
    }
    found
}

/// In apply order.
fn processing(meta: &LedgerCloseMeta) -> Vec<TransactionResultMetaV1> {
    let older = match meta {
        LedgerCloseMeta::V0(meta) => &meta.tx_processing,
        LedgerCloseMeta::V1(meta) => &meta.tx_processing,
        LedgerCloseMeta::V2(meta) => return meta.tx_processing.to_vec(),
    };
    let widen = |TransactionResultMeta { result, fee_processing, tx_apply_processing }| TransactionResultMetaV1 {
        result,
        fee_processing,
        tx_apply_processing,
        ..Default::default()
    };
    older.iter().cloned().map(widen).collect()
}

fn set_hashes(meta: &LedgerCloseMeta, passphrase: &str) -> Vec<Hash> {
    envelopes(meta).iter().map(|envelope| Hash(envelope.hash(digest(passphrase).0).unwrap())).collect()
}

fn applied_hashes(meta: &LedgerCloseMeta) -> Vec<Hash> {
    processing(meta).into_iter().map(|tx| tx.result.transaction_hash).collect()
}

/// Also checks that the ledger survives a round trip through XDR.
pub(super) fn assert_hashes_hold(meta: &LedgerCloseMeta, passphrase: &str) {
    let bytes = meta.to_xdr(Limits::none()).unwrap();
    assert_eq!(&LedgerCloseMeta::from_xdr(bytes, Limits::none()).unwrap(), meta);
    assert_eq!(header_of(meta).hash, hash_of(&header_of(meta).header));

    let mut in_set = set_hashes(meta, passphrase);
    let mut applied = applied_hashes(meta);
    in_set.sort();
    in_set.dedup();
    applied.sort();
    assert_eq!(in_set, applied);
}

fn pays() -> Tx {
    tx("alice").op(op::payment("bob", &usd(), units(1)))
}

fn calls() -> Tx {
    tx("alice").op(op::invoke(token_contract(), "hello", [])).resource_fee(1_000)
}

#[test]
fn each_protocol_writes_its_own_forms_with_hashes_that_hold() {
    for (protocol, forms) in [(13, ("V0", "V2", "Basic")), (21, ("V1", "V3", "Signed")), (30, ("V2", "V4", "SignedMs"))]
    {
        let old = tx(muxed("alice", 1)).op(op::bump_sequence(9)).time_bounds(1, 2).v0_envelope();
        let meta = ledger(9).protocol(protocol).txs([pays(), pays(), old, pays().fee_bump("bob", 1 << 40)]).build();

        assert_hashes_hold(&meta, PASSPHRASE);
        let close = header_of(&meta).header.scp_value.ext.name();
        assert_eq!((meta.name(), processing(&meta)[0].tx_apply_processing.name(), close), forms);
    }
}

#[test]
fn set_order_can_differ_from_apply_order_in_a_parallel_phase() {
    let meta = ledger(9).txs(std::iter::repeat_with(calls).take(7)).parallel(2, 2).reversed_set().build();

    assert!(set_hashes(&meta, PASSPHRASE).into_iter().rev().eq(applied_hashes(&meta)));
    let LedgerCloseMeta::V2(LedgerCloseMetaV2 { tx_set: GeneralizedTransactionSet::V1(set), .. }) = meta else {
        panic!("not meta v2")
    };
    let TransactionPhase::V1(phase) = &set.phases[1] else { panic!("not a parallel phase") };
    assert_eq!(phase.execution_stages.iter().map(|stage| stage.len()).collect::<Vec<_>>(), [2, 2]);
}

#[test]
fn a_failed_operation_leaves_the_fee_and_nothing_else() {
    let short = op::payment("bob", &usd(), 1).fails(OperationResultTr::Payment(PaymentResult::Underfunded));
    let creation = op::create_account("carol", 1).creates(entry::account("carol"));
    let meta = ledger(9).tx(tx("alice").ops([creation, short]).fee_bump("bob", 900)).build();

    let [applied] = &processing(&meta)[..] else { panic!("not one transaction") };
    let TransactionMeta::V4(tx_meta) = &applied.tx_apply_processing else { panic!("not meta v4") };
    assert_eq!(applied.result.result.result.name(), "TxFeeBumpInnerFailed");
    assert!(tx_meta.operations.is_empty());
    assert_eq!(tx_meta.events[0].event, Token::asset(&native()).fee("bob", 300));
}

#[test]
fn a_refund_goes_where_the_protocol_puts_it() {
    let applied = |protocol| {
        processing(&ledger(9).protocol(protocol).tx(calls().refund(400).payer_balance(5_000)).build()).remove(0)
    };
    let payer = |balance, modified| entry::account("alice").balance(balance).modified_in(modified);
    let refund = change::updated(payer(3_900, 9), payer(4_300, 9));

    let new = applied(23);
    let old = applied(22);
    assert_eq!(new.result.result.fee_charged, 700);
    assert_eq!(new.fee_processing.to_vec(), change::updated(payer(5_000, 8), payer(3_900, 9)));
    assert_eq!(new.post_tx_apply_fee_processing.to_vec(), refund);
    assert!(matches!(old.tx_apply_processing, TransactionMeta::V3(meta) if meta.tx_changes_after.to_vec() == refund));
}

#[test]
fn signers_stay_sorted_and_in_step_with_their_sponsors() {
    let key = |byte| SignerKey::HashX(Uint256([byte; 32]));
    let built = entry::account("alice").signer(key(3), 1).sponsored_signer(key(2), 1, "bob").signer(key(1), 1);
    let mut built = built.signer(key(3), 0).body;

    assert_eq!(built.signers.iter().map(|signer| signer.key.clone()).collect::<Vec<_>>(), [key(1), key(2)]);
    assert_eq!(built.num_sub_entries, 2);
    entry::with_account_v2(&mut built, |v2| {
        assert_eq!(v2.signer_sponsoring_i_ds.to_vec(), [None, Some(account("bob"))].map(SponsorshipDescriptor));
    });
}

#[test]
fn the_contract_id_of_lumens_is_the_one_on_pubnet() {
    let id = asset_contract_on("Public Global Stellar Network ; September 2015", &native());
    assert_eq!(id.to_address().to_string(), "CAS3J7GYLGXMF6TDJBBYYSE3HQ6BBSMLNUQ34T6TZMYMW2EVH34XOWMA");
}

#[test]
fn text_beyond_the_limit_is_cut() {
    assert_eq!(val::symbol("x".repeat(40)), val::symbol("x".repeat(32)));
}
