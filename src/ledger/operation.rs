use anyhow::Result;
use stellar_xdr as xdr;

use super::change::{Change, EntryKey, paired};
use super::lists::operation_changes;
use super::{Strkey, Toid, Transaction};

/// One operation of a transaction.
#[derive(Clone, Copy, Debug)]
pub struct Operation<'t, 'a> {
    /// The transaction that it is part of.
    pub transaction: &'t Transaction<'a>,
    /// Its place there, from 0.
    pub index: usize,
    /// Its id.
    pub id: Toid,
    /// Its own source account or else the transaction's, which may be muxed.
    pub source: Strkey<'a>,
    /// What was asked for.
    pub body: &'a xdr::OperationBody,
}

impl<'a> Transaction<'a> {
    /// The operations, in order.
    pub fn operations(&self) -> impl ExactSizeIterator<Item = Operation<'_, 'a>> {
        self.envelope.operations.iter().enumerate().map(|(index, operation)| Operation::new(self, index, operation))
    }
}

impl<'t, 'a> Operation<'t, 'a> {
    fn new(transaction: &'t Transaction<'a>, index: usize, operation: &'a xdr::Operation) -> Self {
        let source = operation.source_account.as_ref().map_or(transaction.envelope.source, Strkey::from);
        Self { transaction, index, id: transaction.id.operation(index), source, body: &operation.body }
    }

    /// Its result, if it was tried.
    pub fn result(&self) -> Option<&'a xdr::OperationResult> {
        Transaction::operation_results(&self.transaction.result.value.result).get(self.index)
    }

    /// The part of the result that depends on the operation's type, if it got that far.
    pub fn outcome(&self) -> Option<&'a xdr::OperationResultTr> {
        match self.result()? {
            xdr::OperationResult::OpInner(outcome) => Some(outcome),
            _ => None,
        }
    }

    /// Its changes in the meta's order, which differs between exporters. For look-ups by key.
    pub fn unsorted_changes(&self) -> impl Iterator<Item = Result<Change<'a>>> + use<'a> {
        let list = operation_changes(&self.transaction.meta.value, self.index);
        paired(
            list.filter(|_| self.transaction.changes_stand).unwrap_or_default(),
            self.transaction.survey.are_in_place,
        )
    }

    /// Its changes in the order of their keys' XDR. Those of one key keep the meta's order.
    pub fn changes(&self) -> Result<Vec<Change<'a>>> {
        self.changes_where(|_| true)
    }

    /// Those of its [`changes`](Self::changes) that are of one type.
    pub fn changes_of(&self, of: xdr::LedgerEntryType) -> Result<Vec<Change<'a>>> {
        match self.transaction.survey.may_change(of) {
            true => self.changes_where(|change| change.entry.data.discriminant() == of),
            false => Ok(Vec::new()),
        }
    }

    /// Those of its [`changes`](Self::changes) that change a sponsor.
    pub(crate) fn sponsor_changes(&self) -> Result<Vec<Change<'a>>> {
        match self.transaction.survey.may_change_a_sponsor {
            true => self.changes_where(Change::changes_a_sponsor),
            false => Ok(Vec::new()),
        }
    }

    /// Those of its [`changes`](Self::changes) that are `wanted`. Only they are sorted, which is the costly part.
    pub fn changes_where(&self, wanted: impl Fn(&Change<'a>) -> bool) -> Result<Vec<Change<'a>>> {
        let kept = self.unsorted_changes().filter(|change| change.as_ref().map_or(true, &wanted));
        let mut changes = kept.collect::<Result<Vec<_>>>()?;
        changes.sort_by_cached_key(|change| EntryKey::from(change.entry));
        Ok(changes)
    }

    /// What `read` makes of the first of its [`changes`](Self::changes) that it makes anything of.
    pub fn find_change<T>(&self, read: impl Fn(&Change<'a>) -> Option<T>) -> Result<Option<T>> {
        Ok(self.changes_where(|change| read(change).is_some())?.first().and_then(read))
    }

    /// The contract events that the meta lists for it.
    pub fn events(&self) -> &'a [xdr::ContractEvent] {
        use xdr::TransactionMeta::{V0, V1, V2, V3, V4};
        let events = match &self.transaction.meta.value {
            V0(_) | V1(_) | V2(_) => None,
            V3(meta) => self.transaction.soroban_meta(meta).filter(|_| self.index == 0).map(|soroban| &soroban.events),
            V4(meta) => meta.operations.get(self.index).map(|operation| &operation.events),
        };
        events.map_or(&[], |events| events)
    }

    /// Names the operation in an error.
    pub fn describe(&self) -> String {
        format!("operation {} of {}", self.index + 1, self.transaction.describe())
    }
}
