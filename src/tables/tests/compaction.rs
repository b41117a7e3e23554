//! The net changes of a ledger, against a model that replays each change on a map.

use std::collections::BTreeMap;

use proptest::prelude::*;
use stellar_xdr::{LedgerEntry, LedgerEntryChange, LedgerEntryType, ScVal, TransactionResultCode};

use super::*;
use crate::ledger::ChangeKind::{self, Created, Removed, Restored, Updated};
use crate::sample::{change, contract, entry, ledger, native, op, tx, usd, val};

const KEYS: usize = 14;

/// Entries of which several sort differently as XDR than as Rust values, or only by their keys' last
/// bytes. An entry's date tells its versions apart.
fn version_of(key: usize, version: u32) -> LedgerEntry {
    let stored = |key| entry::contract_data(&contract("c"), key, ScVal::Void).into();
    let ending_in = |last| crate::ledger::account_id(&std::array::from_fn(|at| if at == 31 { last } else { 7 }));
    let entries: [LedgerEntry; KEYS] = [
        entry::account(ending_in(2)).into(),
        entry::account(ending_in(1)).into(),
        entry::trustline("alice", &usd()).into(),
        entry::contract_data(&contract("d"), ScVal::Void, ScVal::Void).into(),
        entry::account("alice").into(),
        entry::account("bob").into(),
        entry::offer("alice", -1, &usd(), &native(), 1, (1, 1)).into(),
        entry::offer("alice", 2, &usd(), &native(), 1, (1, 1)).into(),
        entry::data("alice", "aa", "").into(),
        entry::data("alice", "b", "").into(),
        stored(val::symbol("aa")),
        stored(val::symbol("b")),
        stored(ScVal::I32(-1)),
        stored(ScVal::I32(1)),
    ];
    LedgerEntry { last_modified_ledger_seq: version, ..entries[key].clone() }
}

/// What the model knows of one key.
#[derive(Clone, Copy, Default)]
struct History {
    at_start: Option<u32>,
    now: Option<u32>,
    restored: bool,
    ever_removed: bool,
    /// The latest version that a change has shown, or 0.
    last: u32,
}

impl History {
    /// Makes a change that can follow the ones so far. Only an entry that this ledger has not seen can be restored.
    fn step(&mut self, key: usize, version: u32, other_way: bool) -> Vec<LedgerEntryChange> {
        let before = self.now.map(|now| version_of(key, now));
        let unseen = self.last == 0;
        let after = version_of(key, version);
        self.now = (before.is_none() || !other_way).then_some(version);
        self.last = self.now.or(before.as_ref().map(|entry| entry.last_modified_ledger_seq)).unwrap();
        match before {
            Some(before) if other_way => {
                self.ever_removed = true;
                change::removed(before)
            }
            Some(before) => change::updated(before, after),
            None if other_way && unseen => {
                self.restored = true;
                change::restored(after)
            }
            None => change::created(after),
        }
    }

    /// The net change, and the version that its row shows.
    fn net(self) -> Option<(ChangeKind, u32)> {
        match (self.at_start, self.now) {
            (Some(start), None) => Some((Removed, start)),
            (Some(_), Some(now)) => Some((Updated, now)),
            (None, Some(now)) if !self.restored => Some((Created, now)),
            (None, Some(now)) => Some((if self.ever_removed { Updated } else { Restored }, now)),
            (None, None) => self.restored.then_some((Removed, self.last)),
        }
    }
}

fn net_changes(meta: &LedgerCloseMeta) -> Vec<(Vec<u8>, ChangeKind, u32)> {
    view(meta, |ledger| {
        let all = LedgerEntryType::VARIANTS.into_iter().flat_map(|of| ledger.entry_changes(of).unwrap());
        all.map(|net| (to_xdr(&net.entry.to_key()), net.kind, net.entry.last_modified_ledger_seq)).collect()
    })
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_ledgers_changes_fold_into_what_a_replay_gives(
        existing: [bool; KEYS],
        steps in prop::array::uniform9(prop::collection::vec((0..KEYS, any::<bool>()), 0..5)),
    ) {
        let starts = existing.map(|exists| exists.then_some(1));
        let mut model = starts.map(|start| History { at_start: start, now: start, ..History::default() });
        let mut version = 1;
        let mut play = |(key, other_way): (usize, bool)| {
            version += 1;
            model[key].step(key, version, other_way)
        };
        let [fee_1, fee_2, before_1, operation_1, after_1, operation_2, refund_1, refund_2, upgrade] =
            steps.map(|list| list.into_iter().flat_map(&mut play).collect::<Vec<_>>());
        let changing = |changes| tx("alice").op(op::bump_sequence(1).changes(changes));
        let first = changing(operation_1).changes_before(before_1).changes_after(after_1);
        let meta = ledger(SEQUENCE)
            .tx(first.fee_changes(fee_1).refund_changes(refund_1))
            .tx(changing(operation_2).fee_changes(fee_2).refund_changes(refund_2))
            .upgrade(stellar_xdr::LedgerUpgrade::BaseFee(100), upgrade)
            .build();

        let touched = model.iter().enumerate().filter(|(_, history)| history.last != 0);
        let by_key: BTreeMap<_, _> =
            touched.filter_map(|(key, history)| Some((to_xdr(&version_of(key, 1).to_key()), history.net()?))).collect();
        let expected: Vec<_> = by_key.into_iter().map(|(key, (kind, version))| (key, kind, version)).collect();
        prop_assert_eq!(net_changes(&meta), expected);
    }
}

#[test]
fn changes_that_an_internal_error_rolled_back_count_only_after_protocol_12() {
    let failed = tx("alice")
        .rejected(TransactionResultCode::TxInternalError)
        .changes_before(change::created(version_of(0, 1)))
        .changes_after(change::created(version_of(1, 1)));
    let count = |protocol| net_changes(&ledger(SEQUENCE).protocol(protocol).tx(failed.clone()).build()).len();
    assert_eq!([count(12), count(13)], [1, 2]);
}

#[test]
fn an_update_without_its_earlier_state_is_an_error() {
    let meta = changing([vec![LedgerEntryChange::Updated(version_of(0, 1))]]);
    assert!(failure(&meta, TableId::ACCOUNTS).contains("without giving its earlier state"));
}
