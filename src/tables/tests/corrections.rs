//! Each test makes today's rows into those that release 0.1.0 wrote, and damages them too.

use serde_json::json;
use stellar_xdr::LedgerEntryChange::{Restored, State, Updated};
use stellar_xdr::ScVal;

use super::calls_and_classic::{creating, to_id};
use super::upgrades::refunded_call;
use super::*;
use crate::sample::{Token, contract, digest, entry, ledger, muxed, native, op, tx, usd};
use crate::tables::corrections::{self, Corrected};

const FIRST_POSITION: i64 = (SEQUENCE as i64) << 32;

/// One table of one ledger.
struct Case {
    rows: Vec<(String, Value)>,
    since_release: Corrected,
    since_today: Corrected,
}

impl Case {
    fn new(meta: &LedgerCloseMeta, table: TableId) -> Self {
        let positioned = |mut record: Record| {
            record.row["position"] = (FIRST_POSITION + i64::from(record.rank)).into();
            (record.key, record.row)
        };
        let since = |release| view(meta, |ledger| Corrected::new(ledger, table, release).unwrap());
        let rows = output(meta, table, Form::Stream).records.into_iter().map(positioned).collect();
        Self { rows, since_release: since("0.1.0"), since_today: since("0.2.0") }
    }

    /// Whether a row is explained that has these values, by JSON pointer. `"absent"` takes a key away.
    fn explains(&self, row: usize, changes: Value) -> bool {
        let (key, expected) = &self.rows[row];
        let mut actual = expected.clone();
        for (path, value) in changes.as_object().unwrap() {
            *actual.pointer_mut(path).unwrap() = value.clone();
            if value == "absent" {
                let (parent, name) = path.rsplit_once('/').unwrap();
                actual.pointer_mut(parent).unwrap().as_object_mut().unwrap().remove(name);
            }
        }
        assert_eq!(self.since_today.explain(key, Some(expected), Some(&actual)), None);
        let is_explained = self.since_release.explain(key, Some(expected), Some(&actual)).is_some();
        actual["ledger_sequence"] = 1.into();
        assert_eq!(self.since_release.explain(key, Some(expected), Some(&actual)), None, "other damage is explained");
        is_explained
    }

    fn explains_loss(&self, row: usize) -> bool {
        let (key, expected) = &self.rows[row];
        self.since_release.explain(key, Some(expected), None).is_some()
    }
}

fn at(rank: i64) -> Value {
    json!({ "/position": FIRST_POSITION + rank })
}

#[test]
fn a_fee_is_explained_only_in_the_upgrades_ledger_and_by_the_refund() {
    let case = |builder: sample::LedgerBuilder| {
        Case::new(&builder.tx(refunded_call("alice").fee_bump("relayer", 9_000)).build(), TableId::TRANSACTIONS)
    };
    let upgrading = case(ledger(SEQUENCE).protocol(20).upgrade_protocol(21));
    assert!(upgrading.explains(0, json!({ "/fee_charged": 700 })));
    assert!(!upgrading.explains(0, json!({ "/fee_charged": 701 })));
    assert!(!case(ledger(SEQUENCE).protocol(20)).explains(0, json!({ "/fee_charged": 700 })));
}

#[test]
fn a_position_is_explained_only_if_it_is_the_one_that_was_written() {
    let txs = || ["alice", "bob"].map(refunded_call);
    let events = Case::new(&ledger(SEQUENCE).txs(txs()).build(), TableId::CONTRACT_EVENTS);
    for (row, rank) in [(1, 3), (3, 5), (4, 1), (5, 4)] {
        assert!(events.explains(row, at(rank)) && !events.explains(row, at(0)) && !events.explains_loss(row));
    }

    let upgrading =
        Case::new(&ledger(SEQUENCE).protocol(22).upgrade_protocol(23).txs(txs()).build(), TableId::TOKEN_TRANSFER);
    assert!(upgrading.explains(3, at(4)) && upgrading.explains(4, at(3)) && !upgrading.explains(3, at(5)));
    assert!(!Case::new(&ledger(SEQUENCE).protocol(22).txs(txs()).build(), TableId::TOKEN_TRANSFER).explains(3, at(4)));
}

#[test]
fn only_the_effects_of_what_calls_create_may_be_missing() {
    let txs = [tx("alice").op(creating()), tx("alice").op(op::create_account("dave", 1))];
    let effects = Case::new(&ledger(SEQUENCE).txs(txs).build(), TableId::EFFECTS);
    assert_eq!(Vec::from_iter((0..8).filter(|&row| effects.explains_loss(row))), [2, 3, 4]);
    assert_eq!((effects.since_release.added_rows(), effects.since_today.added_rows()), (3, 0));
    assert!(effects.explains(5, at(2)) && !effects.explains(5, at(3)));
}

#[test]
fn a_muxed_id_may_be_missing_only_where_it_was_left_out() {
    let call = emitting([
        to_id(Token::asset(&usd()).mint("bob", 1), 5),
        Token::custom(&contract("c")).mint(muxed("bob", 6), 1),
    ]);
    let txs = [tx("alice").op(call), tx("alice").op(op::payment(muxed("bob", 7), &native(), 1))];
    let meta = ledger(SEQUENCE).txs(txs).build();

    let effects = Case::new(&meta, TableId::EFFECTS);
    assert!(effects.explains(0, json!({ "/address_muxed": null })));
    assert!(!effects.explains(1, json!({ "/address_muxed": null })));
    let id = "/details/asset_balance_changes/0/destination_muxed_id";
    assert!(Case::new(&meta, TableId::OPERATIONS).explains(0, json!({ id: "absent" })));
    assert!(!Case::new(&meta, TableId::OPERATIONS).explains(0, json!({ "/details/asset_balance_changes": "absent" })));

    let transfers = Case::new(&meta, TableId::TOKEN_TRANSFER);
    let whole = |owner, id| json!({ "/to": address(muxed(owner, id)), "/to_muxed": null, "/to_muxed_id": null });
    assert!(transfers.explains(3, whole("bob", 6)));
    assert!(!transfers.explains(3, whole("bob", 7)) && !transfers.explains(3, whole("eve", 6)));
    assert!(!transfers.explains(2, json!({ "/to_muxed": null, "/to_muxed_id": null })));
}

#[test]
fn a_constructors_movements_a_temporary_balance_and_a_nul_are_explained() {
    let balance = entry::asset_balance(&contract("c"), contract("holder"), 9).temporary();
    let creation = op::create_contract("c", &digest("code"), []).event(Token::asset(&usd()).mint("bob", 1));
    let meta = with_tx(tx("alice").memo_text("a\0").op(creation.creates(balance)));

    assert!(Case::new(&meta, TableId::OPERATIONS).explains(0, json!({ "/details/asset_balance_changes": "absent" })));
    let held = |amount| json!({ "/balance": amount, "/balance_holder": address(contract("holder")) });
    assert!(Case::new(&meta, TableId::CONTRACT_DATA).explains(0, held("9")));
    assert!(!Case::new(&meta, TableId::CONTRACT_DATA).explains(0, held("8")));
    assert!(Case::new(&meta, TableId::TRANSACTIONS).explains(0, json!({ "/memo": "a\0" })));
    assert!(!Case::new(&meta, TableId::TRANSACTIONS).explains(0, json!({ "/memo": "b\0" })));
}

#[test]
fn a_list_that_was_misread_explains_only_the_tables_of_its_entries() {
    let stored = |value| entry::contract_data(&contract("c"), ScVal::Void, ScVal::U32(value)).into();
    let misread = |meta, table| Case::new(meta, table).since_release.misread().is_some();
    let late = earlier_state::call_with([State(stored(1)), Updated(stored(2)), Restored(stored(1))]);
    let in_order = earlier_state::call_with([Restored(stored(1)), Updated(stored(2))]);
    assert!(
        misread(&late, TableId::CONTRACT_DATA)
            && !misread(&late, TableId::ACCOUNTS)
            && !misread(&in_order, TableId::CONTRACT_DATA)
    );
}

#[test]
fn the_manual_lists_every_correction_and_each_names_real_columns() {
    let manual = include_str!("../../../docs/corrections.md").to_lowercase();
    for correction in corrections::ALL {
        assert!(manual.contains(&correction.reason.to_lowercase()), "the manual lacks: {}", correction.reason);
        for (table, name) in
            correction.tables.iter().flat_map(|table| correction.columns.iter().map(move |name| (table, name)))
        {
            assert!(
                table.schema().columns(Form::Stream, Revision::LATEST).iter().any(|column| column.name == *name),
                "{table}.{name}"
            );
        }
    }
    assert!(corrections::any_since("0.1.0", TableId::EFFECTS) && !corrections::any_since("0.10.0", TableId::EFFECTS));
}
