mod files;
mod following;
pub mod slow;

use stellar_xdr::{Asset, ClaimPredicate, LedgerEntry, ScVal};

use super::{Subject, Watchlist};
use crate::format::{Encoder, Encoding, Records};
use crate::ledger::{Network, Position, Strkey};
use crate::sample::{self, Tx, asset_contract, atom, entry, eur, event, muxed, native, op, pool_id, tx, usd, val};
use crate::sink::KeyedRow;
use crate::tables::tests::view_on;
use crate::tables::{Owners, Snapshot, TableId, keeps_stored};

fn network() -> Network {
    Network::new(sample::PASSPHRASE)
}

fn account(name: &str) -> Subject {
    Subject::Account(*Strkey::from(&sample::account(name)).key())
}

fn contract(name: &str) -> Subject {
    Subject::Contract(sample::contract(name).0.0)
}

/// An asset by its name, and by its contract.
fn spellings(asset: Asset) -> [Subject; 2] {
    [Subject::Contract(asset_contract(&asset).0.0), Subject::Asset(asset)]
}

fn list_of(subject: &Subject) -> Watchlist {
    Watchlist::new(&network(), [subject.clone()])
}

fn involves(transaction: &Tx, subject: &Subject) -> bool {
    let meta = sample::ledger(7).tx(transaction.clone()).build();
    view_on(&network(), &meta, |ledger| list_of(subject).involves(ledger, &ledger.transactions().unwrap()[0]))
}

#[test]
fn an_asset_and_its_contract_are_one_subject() {
    let [by_contract, by_name] = spellings(usd());
    let list = Watchlist::new(&network(), [by_contract, account("bob"), by_name.clone(), account("bob")]);

    assert_eq!(list.subjects(), [account("bob"), by_name]);
    assert_eq!((list.len(), list.counts().to_string()), (2, "1 account, 1 asset".to_owned()));
    for subject in spellings(usd()) {
        assert!(involves(&tx("alice").without_unified_events().op(op::payment("bob", &usd(), 1)), &subject));
        assert!(involves(&tx("alice").op(op::invoke(asset_contract(&usd()), "approve", [])), &subject));
        assert!(!involves(&tx("alice").op(op::payment("bob", &eur(), 1)), &subject));
    }
}

#[test]
fn a_fee_alone_does_not_involve_lumens_and_an_asset_does_not_involve_its_issuer() {
    let payment = tx("alice").fee_bump("payer", 1_000).op(op::payment(muxed("bob", 9), &sample::asset("X", "mint"), 1));

    for lumens in spellings(native()) {
        assert!(!involves(&payment, &lumens));
        assert!(involves(&tx("alice").without_unified_events().op(op::create_account("bob", 1)), &lumens));
    }
    assert!(["alice", "payer", "bob"].iter().all(|name| involves(&payment, &account(name))));
    assert!(!involves(&payment, &account("mint")));
}

#[test]
fn a_crossing_involves_its_maker_even_if_a_later_operation_fails() {
    let path =
        op::strict_send("bob", (&usd(), 1), (&eur(), 1)).crossing([atom::offer("maker", 1, (&eur(), 1), (&usd(), 1))]);
    let failing = op::bump_sequence(1).refused(stellar_xdr::OperationResult::OpBadAuth);

    assert!(involves(&tx("alice").op(path).op(failing), &account("maker")));
}

#[test]
fn only_diagnostics_reveal_a_nested_callee_that_leaves_no_trace() {
    let [router, oracle] = ["router", "oracle"].map(sample::contract);
    let call = tx("alice").op(op::invoke(router.clone(), "swap", []));
    let logged = call.clone().diagnostics([event::fn_call(Some(&router), &oracle, "price", &[])]);

    assert!(involves(&logged, &contract("oracle")));
    assert!(!involves(&call, &contract("oracle")));
}

#[test]
fn an_entry_and_its_stored_rows_are_kept_for_its_owner_its_claimants_and_its_assets() {
    let [dollars, euros] = [usd(), eur()].map(spellings);
    let pool = Subject::Pool(pool_id(&eur(), &usd()).0.0);
    let claimant = entry::claimant("bob", ClaimPredicate::Unconditional);
    let bob = [account("bob")];
    let cases: [(LedgerEntry, Vec<Subject>); 9] = [
        (entry::account("bob").sponsor("alice").signer(sample::signer_key("alice"), 1).into(), bob.to_vec()),
        (entry::data("bob", "k", "v").into(), bob.to_vec()),
        (entry::trustline("bob", &usd()).into(), [&bob[..], &dollars].concat()),
        (entry::pool_shares("bob", &pool_id(&eur(), &usd())).into(), vec![account("bob"), pool.clone()]),
        (entry::offer("bob", 1, &usd(), &eur(), 5, (1, 1)).into(), [&bob[..], &dollars, &euros].concat()),
        (
            entry::claimable_balance(&sample::balance_id("b"), &usd(), 5, [claimant]).sponsor("alice").into(),
            [&bob[..], &dollars].concat(),
        ),
        (entry::pool(&eur(), &usd()).into(), [&[pool.clone()][..], &dollars, &euros].concat()),
        (
            entry::asset_balance(&asset_contract(&usd()), sample::contract("vault"), 5).into(),
            [&[contract("vault")][..], &dollars].concat(),
        ),
        (
            entry::contract_data(&sample::contract("vault"), val::address("bob"), ScVal::Void).into(),
            vec![contract("vault")],
        ),
    ];
    let all =
        [&[account("alice"), account("bob"), contract("vault"), pool][..], &dollars, &euros, &spellings(native())];

    let mut unjudged = TableId::BUILT_IN.to_vec();
    unjudged.retain(|table| matches!(table.profile().owners, Owners::Entry(_) | Owners::ChangingEntry(_)));
    let encoder = Encoder::new(Encoding::Json, unjudged.clone());

    for (entry, keepers) in cases {
        let (network, live) = (&network(), std::slice::from_ref(&entry));
        let (stamp, deployed) = (Position::default(), &live.iter().collect());
        let snapshot = Snapshot { network, stamp, live, archived: &[], deployed, lifetime_keys: &[] };
        let mut records = Records::default();
        encoder.encode_entries(&snapshot, &mut records).unwrap();
        for subject in all.concat() {
            let (list, is_kept) = (list_of(&subject), keepers.contains(&subject));
            assert_eq!(list.keeps_entry(&entry), is_kept, "{subject} and {entry:?}");
            for KeyedRow { table, value, .. } in KeyedRow::all(&records) {
                let row = serde_json::from_slice(value.unwrap()).unwrap();
                assert_eq!(keeps_stored(&list, table, &row), is_kept, "{subject} and {table}'s {row}");
                unjudged.retain(|other| *other != table);
            }
        }
    }
    assert_eq!(unjudged, [], "these tables declare owners, and have no case");
    assert!(list_of(&account("bob")).keeps_entry(&entry::contract_code("wasm").into()));
}
