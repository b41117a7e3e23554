use anyhow::Result;
use stellar_xdr as xdr;
use stellar_xdr::ClaimableBalanceEntry as Balance;

use super::pools::holding_keys;
use super::{Effect, EffectTokens, Recorder};
use crate::ledger::Asset;
use crate::ledger::entry::balance_flags;
use crate::schema::JsonObject;
use crate::tables::BalanceId;
use crate::tables::nested::write_predicate;

impl<'a> Recorder<'_, '_, 'a> {
    pub(super) fn create_balance(&mut self, op: &xdr::CreateClaimableBalanceOp) -> Result<()> {
        let balance = self.operation.changed_balance(self.operation.new_balance_id()?)?;
        // The entry has turned relative times into absolute ones; the effects show them as they were submitted.
        self.balance_created(balance, &op.claimants);
        self.debit(self.source, &balance.asset, balance.amount);
        Ok(())
    }

    pub(super) fn claim_balance(&mut self, op: &xdr::ClaimClaimableBalanceOp) -> Result<()> {
        let balance = self.operation.changed_balance(&op.balance_id)?;
        self.balance(Effect::ClaimableBalanceClaimed, balance);
        self.credit(self.source, &balance.asset, balance.amount);
        Ok(())
    }

    pub(super) fn claw_back_balance(&mut self, op: &xdr::ClawbackClaimableBalanceOp) -> Result<()> {
        let balance = self.operation.changed_balance(&op.balance_id)?;
        self.add_about(tokens(balance), Effect::ClaimableBalanceClawedBack, self.source, |details| {
            details.field("balance_id", BalanceId(&balance.balance_id));
        });
        self.credit(self.source, &balance.asset, balance.amount);
        Ok(())
    }

    pub(super) fn balance_created(&mut self, balance: &Balance, claimants: &[xdr::Claimant]) {
        self.balance(Effect::ClaimableBalanceCreated, balance);
        for xdr::Claimant::ClaimantTypeV0(claimant) in claimants {
            let party = (&claimant.destination).into();
            self.add_about(tokens(balance), Effect::ClaimableBalanceClaimantCreated, party, |details| {
                balance_keys(details, balance);
                details.field_with("predicate", |json| write_predicate(json, &claimant.predicate));
            });
        }
    }

    fn balance(&mut self, effect: Effect, balance: &Balance) {
        let clawback = balance_flags(balance) & xdr::ClaimableBalanceFlags::ClaimableBalanceClawbackEnabledFlag as u32;
        self.add_about(tokens(balance), effect, self.source, |details| {
            balance_keys(details, balance);
            details.optional("claimable_balance_clawback_enabled_flag", (clawback != 0).then_some(true));
        });
    }
}

fn tokens(balance: &Balance) -> EffectTokens<'_> {
    EffectTokens::one(Asset::from(&balance.asset))
}

fn balance_keys(details: &mut JsonObject, balance: &Balance) {
    details.field("balance_id", BalanceId(&balance.balance_id));
    holding_keys(details, (&balance.asset).into(), balance.amount.into());
}
