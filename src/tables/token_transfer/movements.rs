//! A transaction's movements of value, each with its cause.

use std::cmp::Ordering;

use anyhow::{Result, bail, ensure};
use stellar_xdr as xdr;
use stellar_xdr::{OperationBody as Body, ScVal};

use super::derive::{self, classic};
use crate::ledger::{Asset, Ledger, Operation, Strkey, TokenAction, TokenEvent, Transaction, entry, event_name};

/// From this protocol on, refunds are paid when all transactions have been applied.
pub(in crate::tables) const LATE_REFUNDS: u32 = 23;

/// Why value moved.
#[derive(Clone, Copy)]
pub(super) enum Cause {
    Payment,
    Trade,
    Pool,
    ClaimableBalance,
    Merge,
    Clawback,
    Inflation,
    Contract,
    Fee,
    Reconciliation,
}

impl Cause {
    pub fn name(self) -> &'static str {
        match self {
            Self::Payment => "payment",
            Self::Trade => "trade",
            Self::Pool => "pool",
            Self::ClaimableBalance => "claimable_balance",
            Self::Merge => "merge",
            Self::Clawback => "clawback",
            Self::Inflation => "inflation",
            Self::Contract => "contract",
            Self::Fee => "fee",
            Self::Reconciliation => "reconciliation",
        }
    }

    /// The cause of an operation's movement. A path payment trades, and with its `last` movement delivers.
    fn of(body: &Body, last: bool) -> Self {
        match body {
            Body::PathPaymentStrictReceive(_) | Body::PathPaymentStrictSend(_) if !last => Self::Trade,
            Body::PathPaymentStrictReceive(_)
            | Body::PathPaymentStrictSend(_)
            | Body::CreateAccount(_)
            | Body::Payment(_) => Self::Payment,
            Body::ManageSellOffer(_) | Body::ManageBuyOffer(_) | Body::CreatePassiveSellOffer(_) => Self::Trade,
            Body::LiquidityPoolDeposit(_)
            | Body::LiquidityPoolWithdraw(_)
            | Body::AllowTrust(_)
            | Body::SetTrustLineFlags(_) => Self::Pool,
            Body::CreateClaimableBalance(_) | Body::ClaimClaimableBalance(_) => Self::ClaimableBalance,
            Body::AccountMerge(_) => Self::Merge,
            Body::Clawback(_) | Body::ClawbackClaimableBalance(_) => Self::Clawback,
            Body::Inflation => Self::Inflation,
            Body::InvokeHostFunction(_) | Body::ExtendFootprintTtl(_) | Body::RestoreFootprint(_) => Self::Contract,
            // These move nothing of their own.
            Body::SetOptions(_)
            | Body::ChangeTrust(_)
            | Body::ManageData(_)
            | Body::BumpSequence(_)
            | Body::BeginSponsoringFutureReserves(_)
            | Body::EndSponsoringFutureReserves
            | Body::RevokeSponsorship(_) => Self::Reconciliation,
        }
    }
}

/// What a transaction paid and got back. An amount of 0 is no movement.
pub(super) struct Fees<'a> {
    pub charge: Option<TokenEvent<'a>>,
    pub refund: Option<TokenEvent<'a>>,
    /// Whether the refund was paid when all transactions had been applied, and not right after its own.
    pub is_refund_late: bool,
    /// Whether the meta has fee events, which is the sign that it has the events of classic operations too.
    pub from_events: bool,
}

impl<'a> Fees<'a> {
    pub fn of(ledger: &Ledger<'a>, transaction: &Transaction<'a>) -> Result<Self> {
        let events = transaction.events().iter().filter(|listed| event_name(&listed.event) == Some(b"fee"));
        let is_refund_late = ledger.applied_protocol() >= LATE_REFUNDS
            && events.clone().all(|listed| listed.stage != xdr::TransactionEventStage::AfterTx);
        let mut fees = events.map(|listed| read_fee(ledger, &listed.event));
        if let Some(charge) = fees.next().transpose()? {
            let refund = fees.next().transpose()?;
            ensure!(fees.next().is_none(), "its meta has more fee events than a charge and a refund");
            return Ok(Self { charge: Some(charge), refund, is_refund_late, from_events: true });
        }
        let amounts = match transaction.envelope.soroban {
            Some(_) => [transaction.fee_debit(), -transaction.fee_refund()],
            None => [transaction.result.value.result.fee_charged.into(), 0],
        };
        let payer = transaction.envelope.fee_payer();
        let [charge, refund] = amounts.map(|amount| (amount != 0).then(|| fee(ledger, payer, amount)));
        Ok(Self { charge, refund, is_refund_late, from_events: false })
    }
}

fn fee<'a>(ledger: &Ledger<'a>, payer: Strkey<'a>, amount: i128) -> TokenEvent<'a> {
    classic(ledger, TokenAction::Fee, Some(payer), None, Asset::Native, amount)
}

fn read_fee<'a>(ledger: &Ledger<'a>, event: &'a xdr::ContractEvent) -> Result<TokenEvent<'a>> {
    let xdr::ContractEventBody::V0(body) = &event.body;
    let ([_, ScVal::Address(payer)], ScVal::I128(amount)) = (body.topics.as_slice(), &body.data) else {
        bail!("its meta has a fee event without a payer and an amount");
    };
    let fee = fee(ledger, payer.into(), amount.into());
    let contract = event.contract_id.as_ref().map(Strkey::from);
    ensure!(contract == Some(Strkey::Contract(&fee.contract)), "its meta has a fee event that is not in lumens");
    Ok(fee)
}

/// The movements of a successful operation, in order. `events` is room for them.
pub(super) fn of_operation<'e, 'a>(
    ledger: &Ledger<'a>,
    operation: &Operation<'_, 'a>,
    from_events: bool,
    events: &'e mut Vec<TokenEvent<'a>>,
) -> Result<impl Iterator<Item = (&'e TokenEvent<'a>, Cause)> + use<'e, 'a>> {
    let made = lumens_made(ledger, operation)?;
    let source = Some(operation.source.unmuxed());
    events.clear();
    if from_events {
        events.extend(ledger.token_events(operation));
    } else {
        events.extend((made > 0).then(|| classic(ledger, TokenAction::Mint, None, source, Asset::Native, made)));
        derive::operation(ledger, operation, events)?;
        events.extend((made < 0).then(|| classic(ledger, TokenAction::Burn, source, None, Asset::Native, -made)));
    }
    let own = match made.cmp(&0) {
        Ordering::Greater => 1..events.len(),
        Ordering::Equal => 0..events.len(),
        Ordering::Less => 0..events.len().saturating_sub(1),
    };
    let body = operation.body;
    Ok(events.iter().enumerate().map(move |(index, event)| {
        (event, if own.contains(&index) { Cause::of(body, index + 1 == own.end) } else { Cause::Reconciliation })
    }))
}

/// The lumens that an operation made out of nothing, or destroyed, through the bugs that protocol 8 ended.
fn lumens_made(ledger: &Ledger, operation: &Operation) -> Result<i128> {
    if ledger.applied_protocol() >= 8 || matches!(operation.body, Body::Inflation) {
        return Ok(0);
    }
    let balance = |image: Option<_>| image.and_then(entry::account).map_or(0, |account| i128::from(account.balance));
    operation.unsorted_changes().map(|change| change.map(|change| balance(change.after) - balance(change.before))).sum()
}
