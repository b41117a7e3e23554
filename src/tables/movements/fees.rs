//! A transaction's fee and its refund, as movements.

use anyhow::{Result, bail, ensure};
use stellar_xdr as xdr;
use stellar_xdr::ScVal;

use super::derive::classic;
use crate::ledger::{Asset, Ledger, Strkey, TokenAction, TokenEvent, Transaction, event_name};

/// From this protocol on, refunds are paid when all transactions have been applied.
const LATE_REFUNDS: u32 = 23;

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
