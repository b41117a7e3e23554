//! The script of a chain's first ledgers, which gives every table rows whatever the seed.

use stellar_xdr::{AccountFlags, AccountId, Memo};

use super::market::Side;
use super::plan::Plan;
use super::traffic::{enrol, invite_guest, return_coffee, take_coffee, user};
use super::world::World;
use crate::sample::encoding::{digest, text};
use crate::sample::{account, eur, muxed, native, units, usd};

/// The number of scenes. Until they are over, the actors send nothing else.
pub(super) const SCENES: usize = 10;

/// From this scene on the contracts, the pool and the books exist, and random traffic cannot upset the script.
pub(super) const STAGE_SET: usize = 5;

/// The first users, who are also the script's.
pub(super) const ACTORS: [&str; 4] = ["alice", "bob", "carol", "dave"];

pub(super) fn first_users() -> Vec<AccountId> {
    (0..14).map(user).collect()
}

/// The transactions of one ledger. None depends on another of the same scene, so any order will do.
pub(super) fn scene(number: usize) -> Vec<Plan> {
    let [alice, bob, carol, dave] = ACTORS.map(Plan::by);
    let [deployer, maker] = ["deployer", "maker"].map(Plan::by);
    match number {
        0 => vec![create_cast()],
        1 => vec![
            alice.memo(Memo::Text(text("lunch"))).then(|w, me| w.pay(me, "bob", &usd(), units(12))),
            bob.then(|w, me| w.offer(me, Side::LumensForUsd, units(500))),
            carol.memo(Memo::Id(42)).then(|w, me| w.pay(me, "dave", &native(), units(250))),
            dave.call(|w, _| w.deploy_usd()),
            deployer.call(|w, _| w.upload("token")),
            maker.then(World::trust_pool).then(|w, me| w.deposit(me, units(40_000))),
        ],
        2 => vec![
            alice.then(|w, me| w.buy(me, Side::LumensForUsd, units(100))),
            bob.memo(Memo::Hash(digest("invoice"))).then(|w, me| w.pay(me, "carol", &eur(), units(30))),
            carol.call(|w, _| w.upload("vault")),
            dave.then(|w, me| w.pay_through_pool(me, &account("alice"), units(20))),
            deployer.call(|w, _| w.deploy("token")),
        ],
        3 => vec![
            alice.then(|w, me| w.create_claimable_balance(me, &account("bob"), &usd(), units(75))),
            bob.then(|w, me| w.cancel_or_offer(me, Side::LumensForUsd, units(500))),
            carol.then(World::toggle_signer).then(World::set_data),
            dave.fee_bump().then(|w, me| w.pay(me, muxed("alice", 7), &usd(), units(5))),
            deployer.call(|w, _| w.deploy("vault")),
            Side::ALL.into_iter().fold(maker, |plan, side| plan.then(move |w, me| w.offer(me, side, units(5_000)))),
        ],
        4 => vec![
            alice.call(World::write_note),
            bob.then(|w, _| w.claim_a_balance()),
            carol.then(World::toggle_signer).then(World::remove_data),
            invite_guest(dave),
            deployer.call(|w, _| w.mint_tokens(&account("alice"), units(1_000))),
            maker.then(|w, me| w.withdraw(me, 10)),
        ],
        5 => vec![
            alice.call(|w, me| w.transfer_tokens(me, &account("bob"), units(40))),
            bob.call(|w, me| w.pay_vault(me, units(900))),
            carol.then(|w, me| w.pay(me, "alice", &usd(), units(1_000_000_000))),
            dave.then(World::merge_guest),
            deployer.call(|w, _| w.extend_token()),
        ],
        6 => vec![
            alice.call(|w, me| w.approve(me, units(100))),
            bob.call(World::write_note),
            take_coffee(carol),
            dave.fee_bump().call(|w, me| w.draw_from_vault(me, units(25))),
            deployer.call(|w, _| w.propose_upgrade()),
        ],
        7 => vec![
            alice.then(|w, me| w.pay_through_book(me, &account("bob"), Side::EurForUsd, units(60))),
            bob.call(World::erase_note),
            return_coffee(carol),
            dave.call(|w, me| w.transfer_tokens(me, &account("alice"), units(1_000_000_000))),
        ],
        // The note that Alice wrote is evicted at the end of this ledger.
        8 => vec![
            bob.then(|w, me| w.pay(me, "anchor", &usd(), units(200))),
            carol.then(World::bump_sequence),
            dave.fee_bump().then(|w, me| w.pay(me, "bob", &eur(), units(1_000_000_000))),
        ],
        9 => vec![alice.call(World::restore_note)],
        SCENES.. => Vec::new(),
    }
}

/// One transaction, because `root` is the only account that can send any yet.
fn create_cast() -> Plan {
    let clawback = AccountFlags::RevocableFlag as u32 | AccountFlags::ClawbackEnabledFlag as u32;
    let create =
        |plan: Plan, name| plan.then(move |w, root| w.create_account(root, &account(name), units(100_000_000)));
    let plan = ["anchor", "cafe", "deployer", "relayer"]
        .into_iter()
        .fold(Plan::by("root"), create)
        .then(|w, _| w.set_up_issuer(&account("anchor"), "anchor.example", 0))
        .then(move |w, _| w.set_up_issuer(&account("cafe"), "cafe.example", clawback));
    first_users().into_iter().chain([account("maker")]).fold(plan, enrol)
}
