//! Planned transactions, and how a ledger's worth of them is applied.
//!
//! Fees are taken before anything is applied, so a plan fixes its payer and its number of operations.
//! What each operation does is settled only when its turn comes, against the state at that point.

use stellar_xdr::*;

use super::host::RESOURCE_FEE;
use super::world::World;
use crate::sample::transaction::BASE_FEE;
use crate::sample::{Op, Party, Tx, account, entry, native, tx};

/// One operation. It is given the transaction's source.
type Step = Box<dyn FnOnce(&mut World, &AccountId) -> Op>;

pub(super) struct Plan {
    source: MuxedAccount,
    memo: Memo,
    fee_bump: bool,
    steps: Vec<Step>,
    pub soroban: bool,
}

impl Plan {
    pub fn by(source: impl Party) -> Self {
        Self { source: source.to_muxed(), memo: Memo::None, fee_bump: false, steps: Vec::new(), soroban: false }
    }

    /// Appends a classic operation.
    pub fn then(mut self, step: impl FnOnce(&mut World, &AccountId) -> Op + 'static) -> Self {
        self.steps.push(Box::new(step));
        self
    }

    /// The one operation of a Soroban transaction.
    pub fn call(self, step: impl FnOnce(&mut World, &AccountId) -> Op + 'static) -> Self {
        Self { soroban: true, ..self.then(step) }
    }

    pub fn memo(self, memo: Memo) -> Self {
        Self { memo, ..self }
    }

    /// Lets `relayer` pay.
    pub fn fee_bump(self) -> Self {
        Self { fee_bump: true, ..self }
    }

    fn payer(&self) -> AccountId {
        if self.fee_bump { account("relayer") } else { self.source.to_account() }
    }

    fn fee(&self) -> i64 {
        let operations = self.steps.len() as i64 + i64::from(self.fee_bump);
        i64::from(BASE_FEE) * operations + if self.soroban { RESOURCE_FEE } else { 0 }
    }

    /// The transaction, and the refund that it is owed.
    fn apply(self, world: &mut World) -> (Tx, i64) {
        let source = self.source.to_account();
        let payer = self.payer();
        let bid = self.fee() + world.rng.i64(0..10) * 1_000;
        let ledger = world.store.sequence;
        let close_time = world.close_ms / 1_000;
        let mut number = 0;
        world.update_account(&source, |account| {
            number = account.seq_num.0.saturating_add(1);
            account.seq_num = SequenceNumber(number);
            entry::set_sequence_moved(account, ledger, close_time);
        });
        let mut tx = tx(&self.source)
            .sequence(number)
            .memo(self.memo.clone())
            .preconditions(preconditions(world))
            .changes_before(world.store.commit());
        tx = if self.fee_bump { tx.fee_bump(payer, bid) } else { tx.max_fee(bid as u32) };

        world.memo = self.memo;
        let mut failed = false;
        let last_offer_id = world.last_offer_id;
        for (op_num, step) in (0..).zip(self.steps) {
            world.operation =
                HashIdPreimageOperationId { source_account: source.clone(), seq_num: SequenceNumber(number), op_num };
            let mut op = step(world, &source).changes(world.store.changes());
            op.source.take_if(|own| own.to_account() == source);
            failed |= op.failed;
            tx = tx.op(op);
        }
        if failed {
            world.store.roll_back();
            world.last_offer_id = last_offer_id;
        } else {
            world.store.commit();
        }
        if self.soroban { world.bill(tx, failed) } else { (tx, 0) }
    }
}

/// Conditions that hold at any close time, since that must not shape a transaction.
fn preconditions(world: &mut World) -> Preconditions {
    let always = TimeBounds { min_time: TimePoint(0), max_time: TimePoint(0) };
    match world.rng.u32(..10) {
        0..2 => Preconditions::None,
        2..9 => Preconditions::Time(always),
        _ => Preconditions::V2(PreconditionsV2 {
            time_bounds: Some(always),
            ledger_bounds: Some(LedgerBounds { min_ledger: 0, max_ledger: world.store.sequence.saturating_add(10) }),
            ..Default::default()
        }),
    }
}

/// Charges all fees, applies all transactions and pays all refunds, in that order.
pub(super) fn apply_all(world: &mut World, plans: Vec<Plan>) -> Vec<Tx> {
    let charges: Vec<_> = plans.iter().map(|plan| charge(world, &plan.payer(), plan.fee())).collect();
    let applied: Vec<_> = plans.into_iter().map(|plan| (plan.payer(), plan.apply(world))).collect();
    let settle = |((payer, (tx, refund)), fee_changes): ((AccountId, (Tx, i64)), _)| {
        tx.fee_changes(fee_changes).refund(refund).refund_changes(charge(world, &payer, -refund))
    };
    applied.into_iter().zip(charges).map(settle).collect()
}

fn charge(world: &mut World, payer: &AccountId, fee: i64) -> Vec<LedgerEntryChange> {
    if fee == 0 {
        return Vec::new();
    }
    world.credit(payer, &native(), -fee);
    world.fee_pool += fee;
    world.store.commit()
}
