//! Which rows a watchlist keeps, by the owners that each table declares.

use std::sync::OnceLock;

use anyhow::Result;
use stellar_xdr as xdr;

use super::TableId;
use super::profile::Owners;
use crate::ledger::{Ledger, Strkey, Transaction};
use crate::watch::Watchlist;

/// What a watchlist keeps of one ledger, or of one part of a snapshot.
pub(crate) struct Filter<'f> {
    watchlist: Option<&'f Watchlist>,
    /// For each of the ledger's transactions, whether it involves a subject.
    involved: OnceLock<Vec<bool>>,
}

impl<'f> Filter<'f> {
    pub fn new(watchlist: Option<&'f Watchlist>) -> Self {
        Self { watchlist, involved: OnceLock::new() }
    }

    /// The filter as it bears on one table.
    pub(super) fn of(&'f self, table: TableId) -> TableFilter<'f> {
        TableFilter {
            watchlist: self.watchlist.filter(|_| table.has_owners()),
            is_by_row: matches!(table.profile().owners, Owners::Row(_)),
            involved: Some(&self.involved),
        }
    }
}

/// What a [`Filter`] keeps in one table. The default keeps everything.
#[derive(Clone, Copy, Default)]
pub(super) struct TableFilter<'f> {
    watchlist: Option<&'f Watchlist>,
    /// Whether rows are judged in place of entries: of a pool's two balances, a watchlist may want one.
    is_by_row: bool,
    involved: Option<&'f OnceLock<Vec<bool>>>,
}

impl<'f> TableFilter<'f> {
    pub fn transactions<'l, 'a>(
        self,
        ledger: &'l Ledger<'a>,
    ) -> Result<impl Iterator<Item = &'l Transaction<'a>> + Clone + use<'f, 'l, 'a>> {
        let all = ledger.transactions()?;
        let involved = self.watchlist.zip(self.involved).map(|(watchlist, involved)| {
            involved.get_or_init(|| all.iter().map(|transaction| watchlist.involves(ledger, transaction)).collect())
        });
        let is_kept = move |index: usize| involved.is_none_or(|involved| involved[index]);
        Ok(all.iter().enumerate().filter_map(move |(index, transaction)| is_kept(index).then_some(transaction)))
    }

    pub fn keeps_entry(self, entry: &xdr::LedgerEntry) -> bool {
        self.is_by_row || self.watchlist.is_none_or(|watchlist| watchlist.keeps_entry(entry))
    }

    pub fn keeps_row_of(self, owners: &[Strkey]) -> bool {
        self.watchlist.is_none_or(|watchlist| owners.iter().any(|&owner| watchlist.has_address(owner)))
    }

    pub fn keeps_eviction(self, key: &xdr::LedgerKey) -> bool {
        match (key, self.watchlist) {
            (xdr::LedgerKey::ContractData(data), Some(list)) => list.keeps_contract_data(&data.contract, &data.key),
            _ => true,
        }
    }
}
