//! The entry tables on the view that takes a ledger back.

use std::collections::BTreeMap;

use serde_json::json;
use stellar_xdr::ScVal;

use super::*;
use crate::ledger::Position;
use crate::sample::{Chain, change, contract, entry, ledger, signer_key, units};
use crate::schema::Kind;

pub(super) fn undone(meta: &LedgerCloseMeta, table: TableId) -> Output {
    let survivor = Position { sequence: header_of(meta).header.ledger_seq - 1, hash: [0; 32], closed_at: 1_000 };
    view(meta, |ledger| Output::of(&ledger.reversed(survivor), table, Form::Stream).unwrap())
}

/// Each key, and whether it ends in a tombstone.
fn fates(output: &Output) -> BTreeMap<String, bool> {
    output.records.iter().map(|record| (record.key.clone(), record.removal)).collect()
}

#[test]
fn changed_and_removed_entries_come_back_as_updates_of_the_surviving_ledger() {
    let alice = |whole| entry::account("alice").balance(units(whole));
    for changes in [change::updated(alice(5), alice(4)), change::removed(alice(5))] {
        let accounts = undone(&changing([changes]), TableId::ACCOUNTS);
        assert_eq!(fates(&accounts), [(address("alice"), false)].into());
        let expected = json!([{
            "balance": 5, "ledger_entry_change": 1, "deleted": false, "ledger_sequence": 6,
            "closed_at": "1970-01-01T00:00:01.000Z",
        }]);
        assert_rows(&accounts.rows(), expected);
    }
}

#[test]
fn signers_go_back_to_the_set_before() {
    let with = |name| entry::account("alice").signer(signer_key(name), 1);
    let key = |name, gone| (format!("{}:{}", address("alice"), address(name)), gone);
    let after_undoing = |changes| fates(&undone(&changing([changes]), TableId::SIGNERS));

    assert_eq!(after_undoing(change::created(with("bob"))), [key("alice", true), key("bob", true)].into());
    assert_eq!(after_undoing(change::removed(with("bob"))), [key("alice", false), key("bob", false)].into());
    let swapped = [key("alice", false), key("bob", false), key("carol", true)];
    assert_eq!(after_undoing(change::updated(with("bob"), with("carol"))), swapped.into());
}

#[test]
fn exactly_the_keys_that_were_restored_are_taken_back() {
    let data = |key| entry::contract_data(&contract("c"), ScVal::U32(key), ScVal::Void);
    let meta = changing([change::restored(data(1)), change::created(data(2)), change::restored_and_removed(data(3))]);
    assert_eq!(fates(&undone(&meta, TableId::RESTORED_KEY)), [(xdr64(&data(1).key()), true)].into());
    assert_eq!(fates(&undone(&meta, TableId::CONTRACT_DATA)).into_values().collect::<Vec<_>>(), [true; 3]);
}

#[test]
fn an_eviction_is_not_taken_back() {
    let meta = ledger(SEQUENCE).evict(entry::contract_data(&contract("c"), ScVal::Void, ScVal::Void).key()).build();
    assert_eq!(output(&meta, TableId::CONTRACT_DATA, Form::Stream).evictions.len(), 1);
    assert!(undone(&meta, TableId::CONTRACT_DATA).evictions.is_empty());
}

/// What a compacted topic keeps, less the columns that tell when and how a row was written.
fn apply(state: &mut BTreeMap<String, Value>, records: &[Record]) {
    for Record { key, mut row, removal, .. } in records.iter().cloned() {
        let stamps = ["closed_at", "ledger_sequence", "ledger_entry_change", "previous_weight", "last_modified_ledger"];
        row.as_object_mut().unwrap().retain(|name, _| !stamps.contains(&name.as_str()));
        if removal {
            state.remove(&key)
        } else {
            state.insert(key, row)
        };
    }
}

/// Whether a row's entry was there when the ledger began.
fn existed(row: &Value) -> bool {
    matches!(row["ledger_entry_change"].as_i64(), Some(1 | 2)) && row.get("previous_weight") != Some(&Value::Null)
}

#[test]
fn undoing_any_ledger_of_a_chain_gives_back_the_state_before_it() {
    let ledgers: Vec<_> = Chain::new(3).take(30).collect();
    // A ledger does not tell when a key was restored before, so that row of `restored_key` cannot come back.
    for &table in
        TableId::BUILT_IN.iter().filter(|&&table| table.kind() == Kind::Entry && table != TableId::RESTORED_KEY)
    {
        let mut state = BTreeMap::new();
        for meta in &ledgers {
            let before = state.clone();
            let written = output(meta, table, Form::Stream);
            apply(&mut state, &written.records);
            let mut after = state.clone();
            apply(&mut after, &undone(meta, table).records);
            // The root account and the settings are older than the chain, so their first state was never written.
            for record in written.records.iter().filter(|record| existed(&record.row)) {
                assert!(after.contains_key(&record.key), "{table} lacks {}", record.key);
                after.retain(|key, _| *key != record.key || before.contains_key(key));
            }
            assert_eq!(after, before, "{table} after ledger {}", header_of(meta).header.ledger_seq);
            state.retain(|key, _| !written.evictions.contains(key));
        }
    }
}
