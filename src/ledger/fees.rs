//! What a transaction did outside its operations. A Soroban result has only the net fee, so its parts are read from
//! balances.

use anyhow::Result;
use stellar_xdr as xdr;
use stellar_xdr::{LedgerEntryChange as Element, TransactionMeta as TxMeta};

use super::change::{Change, paired};
use super::lists::outer_changes;
use super::{Strkey, Transaction, entry};

impl<'a> Transaction<'a> {
    /// The stroops that were taken from the fee payer before any transaction was applied.
    pub fn fee_debit(&self) -> i128 {
        -self.payer_gain(self.fee_changes.value.iter())
    }

    /// The stroops that went back to the fee payer for resources that were not used.
    pub fn fee_refund(&self) -> i128 {
        self.payer_gain(self.changes_after().iter().chain(self.post_fee_changes))
    }

    /// The changes that took the fee.
    pub(crate) fn charge_changes(&self) -> impl Iterator<Item = Result<Change<'a>>> + use<'a> {
        paired(&self.fee_changes.value, self.survey.are_in_place)
    }

    /// The changes made just before the operations.
    pub(crate) fn preparation_changes(&self) -> impl Iterator<Item = Result<Change<'a>>> + use<'a> {
        paired(outer_changes(&self.meta.value).0, self.survey.are_in_place)
    }

    /// The changes made after the operations, among which is any refund.
    pub(crate) fn refund_changes(&self) -> impl Iterator<Item = Result<Change<'a>>> + use<'a> {
        let after = if self.changes_stand { self.changes_after() } else { &[] };
        paired(after, self.survey.are_in_place).chain(paired(self.post_fee_changes, self.survey.are_in_place))
    }

    /// The parts of the resource fee, if the meta was made with them.
    pub fn resource_fees(&self) -> Option<&'a xdr::SorobanTransactionMetaExtV1> {
        let ext = match &self.meta.value {
            TxMeta::V0(_) | TxMeta::V1(_) | TxMeta::V2(_) => return None,
            TxMeta::V3(meta) => &meta.soroban_meta.as_ref()?.ext,
            TxMeta::V4(meta) => &meta.soroban_meta.as_ref()?.ext,
        };
        match ext {
            xdr::SorobanTransactionMetaExt::V0 => None,
            xdr::SorobanTransactionMetaExt::V1(fees) => Some(fees),
        }
    }

    fn payer_gain(&self, elements: impl Iterator<Item = &'a Element>) -> i128 {
        let payer = self.envelope.fee_payer();
        let mut before = 0;
        let mut after = 0;
        for element in elements {
            let (balance, image) = match element {
                Element::State(image) => (&mut before, image),
                Element::Updated(image) => (&mut after, image),
                Element::Created(_) | Element::Removed(_) | Element::Restored(_) => continue,
            };
            if let Some(account) = entry::account(image).filter(|account| Strkey::from(&account.account_id) == payer) {
                *balance = account.balance.into();
            }
        }
        after - before
    }
}
