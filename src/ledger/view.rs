//! The view of a ledger that tables read.

use std::sync::OnceLock;

use anyhow::{Result, anyhow, bail};
use stellar_xdr as xdr;

use super::asset::Asset;
use super::change::{Change, EntryKey, paired};
use super::compact::{self, NetChange};
use super::meta::{Meta, Position};
use super::network::Network;
use super::transaction::{self, Transaction};

/// A ledger as tables read it. What several of them need is worked out once, when it is first asked for.
pub struct Ledger<'a> {
    /// The decoded meta.
    pub meta: &'a Meta<'a>,
    /// The network that it belongs to.
    pub network: &'a Network,
    /// The ledger that rows are stamped with.
    pub position: Position,
    reversed: bool,
    transactions: OnceLock<Result<Vec<Transaction<'a>>>>,
    entry_changes: OnceLock<Result<Vec<NetChange<'a>>>>,
    restorations: OnceLock<foldhash::HashMap<EntryKey<'a>, &'a xdr::LedgerEntry>>,
}

impl<'a> Ledger<'a> {
    /// A view of `meta`.
    pub fn new(meta: &'a Meta<'a>, network: &'a Network) -> Self {
        Self {
            meta,
            network,
            position: meta.position,
            reversed: false,
            transactions: OnceLock::new(),
            entry_changes: OnceLock::new(),
            restorations: OnceLock::new(),
        }
    }

    /// A view whose entry changes take this ledger's back, stamped with the ledger that survives.
    pub(crate) fn reversed(&self, survivor: Position) -> Self {
        Self { position: survivor, reversed: true, ..Self::new(self.meta, self.network) }
    }

    /// The header.
    pub fn header(&self) -> &'a xdr::LedgerHeader {
        &self.meta.header.value.header
    }

    /// The newest protocol that its transactions can have run under. An upgrade follows them, yet shows in the header.
    pub fn applied_protocol(&self) -> u32 {
        self.meta.applied_protocol()
    }

    /// Fails if a transaction's hash shows that the ledger is of another network. Contract ids would then be wrong.
    pub(crate) fn check_network(&self) -> Result<()> {
        if self.meta.is_of(self.network) != Some(false) {
            return Ok(());
        }
        let found = Network::known().find(|network| self.meta.is_of(network) == Some(true));
        bail!(
            "its transactions' hashes are of another network{}, not of {}: mend the lake's manifest, or give \
             --testnet, --futurenet or --network-passphrase",
            found.map(|network| format!(", {}", network.name())).unwrap_or_default(),
            self.network.name()
        )
    }

    /// The transactions in apply order, failed ones too.
    ///
    /// Fails if a result has no envelope, which is the sign of a wrong network.
    pub fn transactions(&self) -> Result<&[Transaction<'a>]> {
        shared(self.transactions.get_or_init(|| transaction::pair(self.meta, self.network)))
    }

    /// The net change of each entry of one type, in the order of their keys' XDR.
    pub fn entry_changes(&self, of: xdr::LedgerEntryType) -> Result<&[NetChange<'a>]> {
        let all = shared(self.entry_changes.get_or_init(|| {
            let changes = compact::net_changes(self.meta)?;
            Ok(if self.reversed { changes.into_iter().map(NetChange::reversed).collect() } else { changes })
        }))?;
        let from = &all[all.partition_point(|change| change.entry_type() < of)..];
        Ok(&from[..from.partition_point(|change| change.entry_type() == of)])
    }

    /// The value with which the entry that has the key of `like` came back from the archive, if it did in this ledger.
    pub(crate) fn restored_entry(&self, like: &xdr::LedgerEntry) -> Result<Option<&'a xdr::LedgerEntry>> {
        let restorations: &foldhash::HashMap<EntryKey, _> =
            self.restorations.get_or_init(|| compact::restorations(self.meta));
        Ok(restorations.get(&like.into()).copied())
    }

    /// The changes that its upgrades made, after all transactions.
    pub(crate) fn upgrade_changes(&self) -> impl Iterator<Item = Result<Change<'a>>> + use<'a> {
        self.meta.upgrades.iter().flat_map(|upgrade| paired(&upgrade.changes, false))
    }

    /// The keys of the entries that were evicted when the ledger closed.
    pub fn evictions(&self) -> &'a [xdr::LedgerKey] {
        if self.reversed { &[] } else { &self.meta.evicted_keys }
    }

    /// [`Asset::contract_id`] on this ledger's network.
    pub fn asset_contract(&self, asset: Asset<'a>) -> [u8; 32] {
        asset.contract_id(self.network)
    }
}

fn shared<T>(cached: &Result<Vec<T>>) -> Result<&[T]> {
    cached.as_deref().map_err(|error| anyhow!("{error:#}"))
}
