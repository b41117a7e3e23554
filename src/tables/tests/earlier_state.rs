//! An entry's earlier state is found by its key, wherever the meta lists it.

use serde_json::json;
use stellar_xdr::LedgerEntryChange::{self, Removed, Restored, State, Updated};
use stellar_xdr::{LedgerEntry, ScVal};

use super::*;
use crate::sample::{atom, contract, entry, native, op, usd};

fn stored(key: u32, value: u32) -> LedgerEntry {
    entry::contract_data(&contract("c"), ScVal::U32(key), ScVal::U32(value)).modified_in(3).into()
}

/// A ledger with one contract call, whose meta lists these changes.
pub(super) fn call_with(changes: impl IntoIterator<Item = LedgerEntryChange>) -> LedgerCloseMeta {
    with_op(op::invoke(contract("c"), "f", []).changes(changes))
}

#[test]
fn a_restoration_that_is_listed_after_its_update_still_comes_first() {
    let restored = || Restored(stored(1, 1));
    let updated = || Updated(stored(1, 2));
    let in_order = call_with([restored(), updated()]);
    assert_rows(
        &stream(&in_order, TableId::CONTRACT_DATA),
        json!([{ "val_decoded": { "u32": 2 }, "ledger_entry_change": 4 }]),
    );

    for list in [vec![updated(), restored()], vec![State(stored(1, 1)), updated(), restored()]] {
        let meta = call_with(list);
        TableId::BUILT_IN.iter().for_each(|&table| drop(stream(&meta, table)));
        for table in [TableId::CONTRACT_DATA, TableId::RESTORED_KEY] {
            assert_eq!(files(&meta, table), files(&in_order, table));
        }
    }
}

#[test]
fn a_neighbour_of_another_key_is_not_the_earlier_state() {
    let meta =
        call_with([State(stored(1, 10)), State(stored(2, 20)), Removed(stored(1, 0).to_key()), Updated(stored(2, 21))]);
    assert_rows(
        &stream(&meta, TableId::CONTRACT_DATA),
        json!([
            { "key_decoded": { "u32": 1 }, "val_decoded": { "u32": 10 }, "deleted": true },
            { "key_decoded": { "u32": 2 }, "val_decoded": { "u32": 21 }, "deleted": false },
        ]),
    );

    let error = failure(&call_with([State(stored(1, 10)), Updated(stored(2, 21))]), TableId::CONTRACT_DATA);
    assert!(error.contains("without giving its earlier state"), "{error}");
}

#[test]
fn a_second_change_starts_from_the_first_and_a_state_may_come_last() {
    let meta = call_with([Updated(stored(1, 2)), Updated(stored(1, 3)), State(stored(1, 1))]);
    let steps: Vec<_> = view(&meta, |ledger| {
        let changes = ledger.transactions().unwrap()[0].operations().next().unwrap().changes().unwrap();
        changes.iter().map(|change| (change.before.cloned(), change.after.cloned())).collect()
    });
    assert_eq!(steps, [(1, 2), (2, 3)].map(|(before, after)| (Some(stored(1, before)), Some(stored(1, after)))));
}

#[test]
fn a_trade_has_the_price_of_its_own_offer() {
    let offer = |id, price| LedgerEntry::from(entry::offer("bob", id, &usd(), &native(), 1, (price, 1)));
    let changes =
        [State(offer(1, 5)), State(offer(2, 7)), Removed(offer(1, 5).to_key()), Removed(offer(2, 7).to_key())];
    let atoms = [1, 2].map(|id| atom::offer("bob", id, (&usd(), 1), (&native(), 1)));
    let meta = with_op(op::sell_offer(0, &native(), &usd(), 2, (1, 1)).crossing(atoms).changes(changes));
    assert_eq!(column(&files(&meta, TableId::TRADES), "price_n"), json!([5, 7]));
}
