//! Which rows a pipeline wants. No table decides that for itself.

use std::cell::OnceCell;

use anyhow::Result;
use stellar_xdr as xdr;

use super::TableId;
use crate::ledger::{Ledger, Strkey, Transaction};
use crate::watch::Watchlist;

/// What `--contract` and a watchlist keep of one ledger, or of one part of a snapshot. A row must pass both.
pub(crate) struct Filter<'f> {
    contracts: &'f [[u8; 32]],
    watchlist: Option<&'f Watchlist>,
    /// For each of the ledger's transactions, whether it involves a subject.
    involved: OnceCell<Vec<bool>>,
}

impl<'f> Filter<'f> {
    pub fn new(contracts: &'f [[u8; 32]], watchlist: Option<&'f Watchlist>) -> Self {
        Self { contracts, watchlist, involved: OnceCell::new() }
    }

    /// The filter as it bears on one table.
    pub(super) fn of(&'f self, table: TableId) -> TableFilter<'f> {
        let watchlist = self.watchlist.filter(|_| table.is_filtered_by_watchlist());
        TableFilter {
            contracts: if table.is_filtered_by_contract() { self.contracts } else { &[] },
            watchlist,
            is_by_row: table == TableId::Balances,
            involved: Some(&self.involved),
        }
    }
}

/// What a [`Filter`] keeps in one table. The default keeps everything.
#[derive(Clone, Copy, Default)]
pub(super) struct TableFilter<'f> {
    contracts: &'f [[u8; 32]],
    watchlist: Option<&'f Watchlist>,
    /// Whether rows are judged in place of entries: of a pool's two balances, a watchlist may want one.
    is_by_row: bool,
    involved: Option<&'f OnceCell<Vec<bool>>>,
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

    pub fn keeps_contract(self, contract: Option<Strkey>) -> bool {
        self.contracts.is_empty() || matches!(contract, Some(Strkey::Contract(id)) if self.contracts.contains(id))
    }

    pub fn keeps_entry(self, entry: &xdr::LedgerEntry) -> bool {
        match &entry.data {
            _ if self.is_by_row => true,
            xdr::LedgerEntryData::ContractData(data) => self.keeps_storage(&data.contract, &data.key),
            _ => self.watchlist.is_none_or(|watchlist| watchlist.keeps_entry(entry)),
        }
    }

    pub fn keeps_balance(self, token: Strkey, holder: Strkey) -> bool {
        self.watchlist.is_none_or(|watchlist| watchlist.has_address(token) || watchlist.has_address(holder))
    }

    pub fn keeps_eviction(self, key: &xdr::LedgerKey) -> bool {
        match key {
            xdr::LedgerKey::ContractData(data) => self.keeps_storage(&data.contract, &data.key),
            _ => true,
        }
    }

    fn keeps_storage(self, contract: &xdr::ScAddress, key: &xdr::ScVal) -> bool {
        self.keeps_contract(Some(contract.into()))
            && self.watchlist.is_none_or(|watchlist| watchlist.keeps_contract_data(contract, key))
    }
}

impl TableId {
    /// Whether `--contract` leaves out any of the table's rows.
    pub(crate) fn is_filtered_by_contract(self) -> bool {
        matches!(self, Self::ContractEvents | Self::DiagnosticEvents | Self::TokenTransfer | Self::ContractData)
    }

    /// Whether a watchlist leaves out any of the table's rows. The others' rows have no owner.
    pub(crate) fn is_filtered_by_watchlist(self) -> bool {
        !matches!(
            self,
            Self::Ledgers
                | Self::Assets
                | Self::ConfigSettings
                | Self::ContractCode
                | Self::Ttl
                | Self::RestoredKey
                | Self::Tokens
        )
    }
}
