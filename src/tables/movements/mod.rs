//! A ledger's movements of value, step by step in the order in which they happened. They are read from unified events
//! where the meta has them, and derived where it does not.

mod cause;
mod derive;
mod fees;

use std::cmp::Ordering;

use anyhow::{Context, Result};
use stellar_xdr::OperationBody as Body;

use crate::ledger::{Asset, Ledger, Operation, TokenAction, TokenEvent, Transaction, entry};
pub(super) use cause::Cause;
use derive::classic;
use fees::Fees;

/// A part of a transaction that the meta has a list of changes for.
#[derive(Clone, Copy)]
pub(super) enum Stage<'t, 'a> {
    /// The fee is taken, before any transaction is applied.
    Charge,
    /// The sequence number is used up, which moves nothing.
    Preparation,
    /// If its transaction failed, it moves nothing.
    Operation(Operation<'t, 'a>),
    Refund,
}

/// What one stage of one transaction moved.
pub(super) struct Step<'s, 'a> {
    pub transaction: &'s Transaction<'a>,
    pub stage: Stage<'s, 'a>,
    events: &'s [TokenEvent<'a>],
    /// Which of the events are the stage's own, and not the lumens of a bug.
    own: std::ops::Range<usize>,
}

impl<'s, 'a> Step<'s, 'a> {
    fn plain(transaction: &'s Transaction<'a>, stage: Stage<'s, 'a>, events: &'s [TokenEvent<'a>]) -> Self {
        Self { transaction, stage, events, own: 0..events.len() }
    }

    pub fn operation(&self) -> Option<&Operation<'s, 'a>> {
        if let Stage::Operation(operation) = &self.stage { Some(operation) } else { None }
    }

    pub fn movements(&self) -> impl Iterator<Item = (&'s TokenEvent<'a>, Cause)> {
        let cause = move |index: usize| match self.operation() {
            None => Cause::Fee,
            Some(operation) if self.own.contains(&index) => Cause::of(operation.body, index + 1 == self.own.end),
            Some(_) => Cause::Reconciliation,
        };
        self.events.iter().enumerate().map(move |(index, event)| (event, cause(index)))
    }
}

/// Calls `visit` with each step of `transactions`. Those of one transaction are not adjacent, so it also gets a counter
/// that is the transaction's own, and starts at 0.
pub(super) fn each_step<'l, 'a: 'l>(
    ledger: &Ledger<'a>,
    transactions: impl Iterator<Item = &'l Transaction<'a>>,
    mut visit: impl FnMut(&Step<'_, 'a>, &mut u32) -> Result<()>,
) -> Result<()> {
    let mut visit = |step: Step<'_, 'a>, counter: &mut u32| {
        visit(&step, counter)
            .with_context(|| step.operation().map_or_else(|| step.transaction.describe(), Operation::describe))
    };
    let mut all = Vec::new();
    for transaction in transactions {
        let fees = Fees::of(ledger, transaction).with_context(|| transaction.describe())?;
        let mut counter = 0;
        visit(Step::plain(transaction, Stage::Charge, fees.charge.as_slice()), &mut counter)?;
        all.push((transaction, fees, counter));
    }
    let mut events = Vec::new();
    for (transaction, fees, counter) in &mut all {
        visit(Step::plain(transaction, Stage::Preparation, &[]), counter)?;
        for operation in transaction.operations() {
            let step = of_operation(ledger, operation, fees.from_events, &mut events);
            visit(step.with_context(|| operation.describe())?, counter)?;
        }
        if !fees.is_refund_late {
            visit(Step::plain(transaction, Stage::Refund, fees.refund.as_slice()), counter)?;
        }
    }
    for (transaction, fees, counter) in all.iter_mut().filter(|(_, fees, _)| fees.is_refund_late) {
        visit(Step::plain(transaction, Stage::Refund, fees.refund.as_slice()), counter)?;
    }
    Ok(())
}

/// `events` is room for the operation's movements.
fn of_operation<'s, 'a>(
    ledger: &Ledger<'a>,
    operation: Operation<'s, 'a>,
    from_events: bool,
    events: &'s mut Vec<TokenEvent<'a>>,
) -> Result<Step<'s, 'a>> {
    let (transaction, stage) = (operation.transaction, Stage::Operation(operation));
    if !transaction.successful {
        return Ok(Step::plain(transaction, stage, &[]));
    }
    let made = lumens_made(ledger, &operation)?;
    let source = Some(operation.source.unmuxed());
    events.clear();
    if from_events {
        events.extend(ledger.token_events(&operation));
    } else {
        events.extend((made > 0).then(|| classic(ledger, TokenAction::Mint, None, source, Asset::Native, made)));
        derive::operation(ledger, &operation, events)?;
        events.extend((made < 0).then(|| classic(ledger, TokenAction::Burn, source, None, Asset::Native, -made)));
    }
    let own = match made.cmp(&0) {
        Ordering::Greater => 1..events.len(),
        Ordering::Equal => 0..events.len(),
        Ordering::Less => 0..events.len().saturating_sub(1),
    };
    Ok(Step { transaction, stage, events, own })
}

/// The lumens that an operation made out of nothing, or destroyed, through the bugs that protocol 8 ended.
fn lumens_made(ledger: &Ledger, operation: &Operation) -> Result<i128> {
    if ledger.applied_protocol() >= 8 || matches!(operation.body, Body::Inflation) {
        return Ok(0);
    }
    let balance = |image: Option<_>| image.and_then(entry::account).map_or(0, |account| i128::from(account.balance));
    operation.unsorted_changes().map(|change| change.map(|change| balance(change.after) - balance(change.before))).sum()
}
