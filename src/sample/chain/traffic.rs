//! Random transactions, mostly payments and trades.
//!
//! The state stays bounded: whatever a user can create, it has one of and later removes, and the books and
//! the claimable balances have a cap. A user sends one transaction a ledger, so what it owns when that is
//! planned it still owns when that is applied.

use fastrand::Rng;
use stellar_xdr::{AccountId, Asset, Memo};

use super::accounts::{data_key, guest_of};
use super::market::Side;
use super::opening::{ACTORS, SCENES, STAGE_SET};
use super::plan::Plan;
use super::pool::shares_key;
use super::world::{World, line_key};
use crate::sample::encoding::{digest, text};
use crate::sample::{Party, account, coffee, eur, muxed, native, op, units, usd};

/// What a user starts with, of each asset.
const ENDOWMENT: i64 = units(100_000);

/// More than any one transaction spends. A user with less is topped up instead.
const LOW_FUNDS: i64 = units(5_000);

/// Five operations each, and a transaction holds a hundred.
const ENROLMENTS_PER_TX: usize = 20;

const MAX_CLAIMABLE_BALANCES: usize = 16;

pub(super) fn user(number: usize) -> AccountId {
    ACTORS.get(number).map_or_else(|| account(&format!("user-{number}")), |name| account(name))
}

/// How many transactions a ledger gets.
pub(super) fn size(rng: &mut Rng, average: usize, scene: usize) -> usize {
    if scene >= SCENES && rng.u32(..25) == 0 {
        return 0;
    }
    (average - average / 4) + rng.u32(..=(average / 4 * 2) as u32) as usize
}

/// Up to `count` transactions of different users. While there are too few users for ledgers of `average`
/// size, some of the transactions enrol more.
pub(super) fn plans(
    world: &mut World,
    users: &mut Vec<AccountId>,
    count: usize,
    average: usize,
    scene: usize,
) -> Vec<Plan> {
    let mut senders: Vec<usize> = (if scene < SCENES { ACTORS.len() } else { 0 }..users.len()).collect();
    world.rng.shuffle(&mut senders);
    senders.truncate(count);

    let newcomers: Vec<_> =
        (users.len()..average + average / 4 + ACTORS.len()).take(senders.len() * ENROLMENTS_PER_TX).map(user).collect();
    let mut groups = newcomers.chunks(ENROLMENTS_PER_TX);
    let mut plans = Vec::new();
    for sender in senders {
        let me = &users[sender];
        let other = &users[(sender + world.rng.usize(1..users.len())) % users.len()];
        plans.push(match groups.next() {
            Some(group) => group.iter().cloned().fold(Plan::by(me), enrol),
            None if scene < STAGE_SET => payment(&mut world.rng, me, other),
            None => rebalance(world, me).unwrap_or_else(|| anything(world, me, other.clone())),
        });
    }
    users.extend(newcomers);
    plans
}

/// Creates an account that holds lumens, `USD` and `EUR`.
pub(super) fn enrol(plan: Plan, user: AccountId) -> Plan {
    let new = user.clone();
    let plan = plan.then(move |w, _| w.create_account(&account("root"), &new, ENDOWMENT));
    [usd, eur].into_iter().fold(plan, |plan, asset| {
        let trustor = user.clone();
        let payee = user.clone();
        plan.then(move |w, _| w.trust(&trustor, &asset()))
            .then(move |w, _| w.pay(&account("anchor"), payee, &asset(), ENDOWMENT))
    })
}

pub(super) fn invite_guest(plan: Plan) -> Plan {
    plan.then(|_, me| op::begin_sponsoring(guest_of(me)))
        .then(|w, me| w.create_guest(me, units(10)))
        .then(|_, me| op::end_sponsoring().source(guest_of(me)))
}

pub(super) fn take_coffee(plan: Plan) -> Plan {
    plan.then(|w, me| w.trust(me, &coffee())).then(|w, me| w.pay(&account("cafe"), me, &coffee(), units(3)))
}

pub(super) fn return_coffee(plan: Plan) -> Plan {
    plan.then(|w, me| w.claw_back_all(&account("cafe"), me, &coffee())).then(|w, me| w.untrust(me, &coffee()))
}

/// Keeps a user solvent, and the assets' supply bounded, however long the chain runs.
fn rebalance(world: &World, me: &AccountId) -> Option<Plan> {
    [(native(), "root"), (usd(), "anchor"), (eur(), "anchor")].into_iter().find_map(|(asset, bank)| {
        let funds = world.spendable(me, &asset);
        if funds < LOW_FUNDS {
            Some(Plan::by(me).then(move |w, me| w.pay(&account(bank), me, &asset, ENDOWMENT)))
        } else {
            (funds > 3 * ENDOWMENT).then(|| Plan::by(me).then(move |w, me| w.pay(me, bank, &asset, ENDOWMENT)))
        }
    })
}

fn anything(world: &mut World, me: &AccountId, other: AccountId) -> Plan {
    let plan = match world.rng.u32(..100) {
        0..34 => payment(&mut world.rng, me, &other),
        34..72 => trade(&mut world.rng, me, other),
        72..82 => housekeeping(world, me, other),
        _ => call(world, me, other),
    };
    if world.rng.u32(..10) == 0 { plan.fee_bump() } else { plan }
}

/// From a cent to 250 units, with small amounts the more common.
fn amount(rng: &mut Rng) -> i64 {
    let ceiling = units(rng.i64(1..=250));
    rng.i64(units(1) / 100..ceiling)
}

fn asset(rng: &mut Rng) -> Asset {
    match rng.u32(..5) {
        0..2 => native(),
        2..4 => usd(),
        _ => eur(),
    }
}

fn payment(rng: &mut Rng, me: &AccountId, other: &AccountId) -> Plan {
    let memo = match rng.u32(..10) {
        0..2 => Memo::Text(text(format!("order {}", rng.u32(..100_000)))),
        2 => Memo::Id(rng.u64(..1_000_000)),
        3 => Memo::Hash(digest(rng.u64(..).to_be_bytes())),
        _ => Memo::None,
    };
    let mut sometimes_muxed =
        |owner: &AccountId| if rng.u32(..10) == 0 { muxed(owner, rng.u64(..1_000)) } else { owner.to_muxed() };
    let from = sometimes_muxed(me);
    let to = sometimes_muxed(other);
    let operations = if rng.u32(..8) == 0 { rng.u32(2..12) } else { 1 };
    (0..operations).fold(Plan::by(from).memo(memo), |plan, _| {
        let to = to.clone();
        let asset = asset(rng);
        let amount = if rng.u32(..25) == 0 { 10 * ENDOWMENT } else { amount(rng) };
        plan.then(move |w, me| w.pay(me, to, &asset, amount))
    })
}

fn trade(rng: &mut Rng, me: &AccountId, other: AccountId) -> Plan {
    let plan = Plan::by(me);
    let side = Side::ALL[rng.usize(..Side::ALL.len())];
    let amount = amount(rng);
    match rng.u32(..20) {
        0..6 => plan.then(move |w, me| w.offer(me, side, 2 * amount)),
        6..8 => plan.then(move |w, me| w.cancel_or_offer(me, side, 2 * amount)),
        8..13 => plan.then(move |w, me| w.buy(me, side, amount)),
        13..16 => plan.then(move |w, me| w.pay_through_book(me, &other, side, amount)),
        _ => plan.then(move |w, me| w.pay_through_pool(me, &other, amount)),
    }
}

fn housekeeping(world: &mut World, me: &AccountId, other: AccountId) -> Plan {
    let plan = Plan::by(me);
    let asset = asset(&mut world.rng);
    let amount = amount(&mut world.rng);
    let choice = world.rng.u32(..8);
    let coin = world.rng.bool();
    let exists = |key| world.store.get(&key).is_some();
    let claimable = world.claimable_balances().count();
    match choice {
        0 if coin => plan.then(World::bump_sequence),
        0 => plan.then(World::toggle_signer),
        1 if coin && exists(data_key(me)) => plan.then(World::remove_data),
        1 => plan.then(World::set_data),
        2 if exists(line_key(me, &coffee())) => return_coffee(plan),
        2 => take_coffee(plan),
        3 if world.account(&guest_of(me)).is_some() => plan.then(World::merge_guest),
        3 => invite_guest(plan),
        4..6 if exists(shares_key(me)) => plan.then(|w, me| w.withdraw(me, 100)).then(World::untrust_pool),
        4..6 => plan.then(World::trust_pool).then(move |w, me| w.deposit(me, 4 * amount)),
        _ if claimable >= MAX_CLAIMABLE_BALANCES || (coin && claimable > 0) => plan.then(|w, _| w.claim_a_balance()),
        _ => plan.then(move |w, me| w.create_claimable_balance(me, &other, &asset, amount)),
    }
}

fn call(world: &mut World, me: &AccountId, other: AccountId) -> Plan {
    let plan = Plan::by(me);
    let amount = amount(&mut world.rng);
    match world.rng.u32(..200) {
        0..30 => plan.call(move |w, me| w.mint_tokens(me, 4 * amount)),
        30..80 => plan.call(move |w, me| w.transfer_tokens(me, &other, amount)),
        80..95 => plan.call(move |w, me| w.approve(me, amount)),
        95..125 => plan.call(move |w, me| w.pay_vault(me, amount)),
        125..155 => plan.call(move |w, me| w.draw_from_vault(me, amount)),
        155..170 if world.store.is_archived(&world.note(me).key()) => plan.call(World::restore_note),
        155..185 => plan.call(World::write_note),
        185..196 => plan.call(World::erase_note),
        196..199 => plan.call(|w, _| w.extend_token()),
        _ => plan.call(|w, _| w.propose_upgrade()),
    }
}
