//! Which rows a watchlist keeps, by the owners that each table declares, and which contracts are decoded.

use std::sync::OnceLock;

use anyhow::{Context, Result};
use stellar_xdr as xdr;

use super::TableId;
use super::decoded::{DecodedRow, DecodedRows, Decoder};
use super::profile::Owners;
use crate::ledger::{Ledger, Strkey, Transaction, hash_xdr};
use crate::watch::Watchlist;

/// What a watchlist keeps of one ledger, or of one part of a snapshot.
pub(crate) struct Filter<'f> {
    watchlist: Option<&'f Watchlist>,
    /// For each of the ledger's transactions, whether it involves a subject.
    involved: OnceLock<Vec<bool>>,
    decoder: Option<&'f Decoder>,
    decoded: OnceLock<DecodedRows>,
}

impl<'f> Filter<'f> {
    pub fn new(watchlist: Option<&'f Watchlist>) -> Self {
        Self { watchlist, involved: OnceLock::new(), decoder: None, decoded: OnceLock::new() }
    }

    pub fn decoding(self, decoder: Option<&'f Decoder>) -> Self {
        Self { decoder, ..self }
    }

    /// The filter as it bears on one table.
    pub(super) fn of(&'f self, table: TableId) -> TableFilter<'f> {
        TableFilter {
            watchlist: self.watchlist.filter(|_| table.has_owners()),
            is_by_row: matches!(table.profile().owners, Owners::Row(_)),
            involved: Some(&self.involved),
            decoder: self.decoder,
            decoded: Some(&self.decoded),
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
    pub decoder: Option<&'f Decoder>,
    decoded: Option<&'f OnceLock<DecodedRows>>,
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

    /// The rows of a declared contract's table.
    pub fn decoded_rows(self, ledger: &Ledger, table: &str) -> Result<&'f [DecodedRow]> {
        let (decoder, decoded) = self.decoder.zip(self.decoded).context("its declaration is not in force")?;
        let transactions = self.transactions(ledger)?;
        Ok(decoded.get_or_init(|| DecodedRows::of(decoder, ledger, transactions)).of_table(table))
    }

    pub fn keeps_entry(self, entry: &xdr::LedgerEntry) -> bool {
        self.is_by_row || self.watchlist.is_none_or(|watchlist| watchlist.keeps_entry(entry))
    }

    /// The key hashes of the lifetimes that are kept, of those of the entries with these `keys`. `None` for all.
    pub fn lifetimes<'k>(self, keys: impl Iterator<Item = &'k xdr::LedgerKey>) -> Option<foldhash::HashSet<[u8; 32]>> {
        let watchlist = self.watchlist?;
        let kept = foldhash::HashSet::from_iter(keys.filter(|key| watchlist.keeps_lifetime_of(key)));
        Some(kept.into_iter().map(hash_xdr).collect())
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
