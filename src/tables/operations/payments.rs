use anyhow::Result;
use stellar_xdr as xdr;

use super::Details;
use crate::ledger::{Asset, Operation, Strkey};
use crate::schema::{Amount, AmountText, WideAmount};
use crate::tables::nested::{NULL, account_keys};

impl<'d, 'a> Details<'d, '_, 'a> {
    pub(super) fn create_account(&mut self, op: &xdr::CreateAccountOp) {
        self.source("funder");
        self.object.field("account", Strkey::from(&op.destination));
        self.object.field("starting_balance", Amount(op.starting_balance));
    }

    pub(super) fn payment(&mut self, op: &'a xdr::PaymentOp) {
        self.delivery(&op.destination, &op.asset);
        self.object.field("amount", Amount(op.amount));
    }

    pub(super) fn strict_receive(&mut self, op: &'a xdr::PathPaymentStrictReceiveOp) -> Result<()> {
        self.delivery(&op.destination, &op.dest_asset);
        self.route(&op.send_asset, &op.path);
        self.object.field("amount", Amount(op.dest_amount));
        self.object.field("source_max", Amount(op.send_max));
        self.resulting_amount("source_amount", Operation::amount_sent)
    }

    pub(super) fn strict_send(&mut self, op: &'a xdr::PathPaymentStrictSendOp) -> Result<()> {
        self.delivery(&op.destination, &op.dest_asset);
        self.route(&op.send_asset, &op.path);
        self.object.field("source_amount", Amount(op.send_amount));
        self.object.field("destination_min", AmountText(op.dest_min.into()));
        self.resulting_amount("amount", Operation::amount_delivered)
    }

    pub(super) fn merge(&mut self, destination: &xdr::MuxedAccount) {
        self.source("account");
        account_keys(self.object, "into", destination.into());
    }

    pub(super) fn clawback(&mut self, op: &'a xdr::ClawbackOp) {
        self.asset("", &op.asset);
        account_keys(self.object, "from", (&op.from).into());
        self.object.field("amount", Amount(op.amount));
    }

    fn delivery(&mut self, destination: &xdr::MuxedAccount, asset: &'a xdr::Asset) {
        self.source("from");
        account_keys(self.object, "to", destination.into());
        self.asset("", asset);
    }

    fn route(&mut self, sent: &'a xdr::Asset, path: &[xdr::Asset]) {
        self.asset("source_", sent);
        if path.is_empty() {
            return self.object.field("path", NULL);
        }
        self.object.array("path", |list| {
            for asset in path.iter().map(Asset::from) {
                list.object(|hop| {
                    hop.field("asset_type", asset.type_name());
                    hop.field_or_empty("asset_code", asset.code_text());
                    hop.field_or_empty("asset_issuer", asset.issuer());
                });
            }
        });
    }

    /// stellar-etl writes such an amount as a number, but as a string if the transaction failed.
    fn resulting_amount(&mut self, key: &str, read: fn(&Operation<'d, 'a>) -> Result<i128>) -> Result<()> {
        if self.operation.transaction.successful {
            self.object.field(key, WideAmount(read(&self.operation)?));
        } else {
            self.object.field(key, AmountText(0));
        }
        Ok(())
    }
}
