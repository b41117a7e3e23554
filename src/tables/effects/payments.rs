use anyhow::Result;
use stellar_xdr as xdr;

use super::{Effect, EffectTokens, Recorder};
use crate::ledger::{Asset, Strkey};
use crate::schema::{AmountText, JsonObject};
use crate::tables::nested::asset_keys;

impl<'a> Recorder<'_, '_, 'a> {
    pub(super) fn create_account(&mut self, op: &xdr::CreateAccountOp) {
        let account = Strkey::from(&op.destination);
        self.account_created(account, op.starting_balance);
        self.debit(self.source, Asset::Native, op.starting_balance);
        self.signer(Effect::SignerCreated, account, account, Some(1));
    }

    pub(super) fn account_created(&mut self, account: Strkey, balance: i64) {
        self.add_about(EffectTokens::one(Asset::Native), Effect::AccountCreated, account, |details| {
            details.field("starting_balance", AmountText(balance.into()));
        });
    }

    pub(super) fn payment(&mut self, op: &'a xdr::PaymentOp) {
        self.credit((&op.destination).into(), &op.asset, op.amount);
        self.debit(self.source, &op.asset, op.amount);
    }

    pub(super) fn strict_receive(&mut self, op: &'a xdr::PathPaymentStrictReceiveOp) -> Result<()> {
        self.credit((&op.destination).into(), &op.dest_asset, op.dest_amount);
        self.debit(self.source, &op.send_asset, self.operation.amount_sent()?);
        self.trades()
    }

    pub(super) fn strict_send(&mut self, op: &'a xdr::PathPaymentStrictSendOp) -> Result<()> {
        self.credit((&op.destination).into(), &op.dest_asset, self.operation.amount_delivered()?);
        self.debit(self.source, &op.send_asset, op.send_amount);
        self.trades()
    }

    pub(super) fn merge(&mut self, destination: &xdr::MuxedAccount) -> Result<()> {
        let amount = self.operation.amount_merged()?;
        self.debit(self.source, Asset::Native, amount);
        self.credit(destination.into(), Asset::Native, amount);
        self.add(Effect::AccountRemoved, self.source, |_| {});
        Ok(())
    }

    pub(super) fn inflation(&mut self) -> Result<()> {
        for payout in self.operation.payouts()? {
            self.credit((&payout.destination).into(), Asset::Native, payout.amount);
        }
        Ok(())
    }

    pub(super) fn clawback(&mut self, op: &'a xdr::ClawbackOp) {
        self.credit(self.source, &op.asset, op.amount);
        self.debit((&op.from).into(), &op.asset, op.amount);
    }

    pub(super) fn credit(&mut self, party: Strkey, asset: impl Into<Asset<'a>>, amount: impl Into<i128>) {
        self.movement(Effect::AccountCredited, party, asset.into(), amount.into());
    }

    pub(super) fn debit(&mut self, party: Strkey, asset: impl Into<Asset<'a>>, amount: impl Into<i128>) {
        self.movement(Effect::AccountDebited, party, asset.into(), amount.into());
    }

    fn movement(&mut self, effect: Effect, party: Strkey, asset: Asset, amount: i128) {
        self.add_about(EffectTokens::one(asset), effect, party, |details| amount_keys(details, "", asset, amount));
    }
}

/// Adds an amount and its asset.
pub(super) fn amount_keys(details: &mut JsonObject, prefix: &str, asset: Asset, amount: i128) {
    details.field((prefix, "amount"), AmountText(amount));
    asset_keys(details, prefix, asset);
}
