//! Feeds an entry table the changes that the filter keeps: those of a ledger, or the entries of a snapshot.

use anyhow::Result;
use stellar_xdr as xdr;

use super::{Buffers, EntryTable};
use crate::ledger::{Asset, ChangeKind, Ledger, NetChange, Network, Position};
use crate::schema::Hex;
use crate::tables::Out;

/// Some of the entries that a history archive has at a checkpoint.
pub(crate) struct Snapshot<'a> {
    pub network: &'a Network,
    /// The ledger that the rows are stamped with.
    pub stamp: Position,
    pub live: &'a [xdr::LedgerEntry],
    /// Those of the hot archive.
    pub archived: &'a [xdr::LedgerEntry],
}

/// What an entry table knows besides the change itself.
pub(in crate::tables) struct View<'l, 'a> {
    pub network: &'l Network,
    /// The ledger that rows are stamped with.
    pub stamp: Position,
    /// Only for what it remembers about assets. A snapshot has none.
    ledger: Option<&'l Ledger<'a>>,
}

impl<'a> View<'_, 'a> {
    pub fn is_snapshot(&self) -> bool {
        self.ledger.is_none()
    }

    pub fn asset_id(&self, asset: Asset<'a>) -> i64 {
        self.ledger.map_or_else(|| asset.id(), |ledger| ledger.asset_id(asset))
    }

    pub fn asset_contract(&self, asset: Asset<'a>) -> [u8; 32] {
        self.ledger.map_or_else(|| asset.contract_id(self.network), |ledger| ledger.asset_contract(asset))
    }
}

pub(super) fn ledger<T: EntryTable>(ledger: &Ledger, out: &mut Out<T>) -> Result<()> {
    let view = View { network: ledger.network, stamp: ledger.position, ledger: Some(ledger) };
    let mut buffers = Buffers::default();
    for &of in T::PROFILE.entry_types {
        for change in ledger.entry_changes(of)? {
            let unarchived = if T::PROFILE.reads_archived { as_if_never_archived(change, ledger)? } else { None };
            convert(unarchived.as_ref().unwrap_or(change), &view, &mut buffers, out)?;
        }
    }
    let filter = out.filter;
    let evicted = ledger.evictions().iter().filter(|key| filter.keeps_eviction(key));
    evicted.filter_map(T::evicted).for_each(|hash| out.evict(Hex(hash)));
    Ok(())
}

pub(super) fn snapshot<T: EntryTable>(snapshot: &Snapshot, out: &mut Out<T>) -> Result<()> {
    let view = View { network: snapshot.network, stamp: snapshot.stamp, ledger: None };
    let mut buffers = Buffers::default();
    let archived = if T::PROFILE.reads_archived { snapshot.archived } else { &[] };
    let mut entries = snapshot
        .live
        .iter()
        .chain(archived)
        .filter(|entry| T::PROFILE.entry_types.contains(&entry.data.discriminant()));
    entries.try_for_each(|entry| convert(&created(entry), &view, &mut buffers, out))
}

fn convert<'a, T: EntryTable>(
    change: &NetChange<'a>,
    view: &View<'_, 'a>,
    buffers: &mut Buffers,
    out: &mut Out<T>,
) -> Result<()> {
    if out.filter.keeps_entry(change.entry) {
        return T::convert(change, view, buffers, out);
    }
    match change.before.filter(|before| out.filter.keeps_entry(before)) {
        Some(before) => out.unwatch(|out| T::convert(&created(before), view, buffers, out)),
        None => Ok(()),
    }
}

/// If `ledger` restored the entry, the change with the restored value as the entry's state before that ledger.
fn as_if_never_archived<'a>(change: &NetChange<'a>, ledger: &Ledger<'a>) -> Result<Option<NetChange<'a>>> {
    let lacks_earlier_state = match change.undoes {
        None => change.before.is_none() && change.kind != ChangeKind::Created,
        Some(undone) => change.kind == ChangeKind::Removed && undone != ChangeKind::Created,
    };
    if !lacks_earlier_state {
        return Ok(None);
    }
    Ok(ledger.restored_entry(change.entry)?.map(|restored| {
        let (kind, before, entry) = match (change.undoes, change.kind) {
            (Some(_), _) => (ChangeKind::Updated, change.before, restored),
            (None, ChangeKind::Removed) => (ChangeKind::Removed, Some(restored), restored),
            (None, _) => (ChangeKind::Updated, Some(restored), change.entry),
        };
        NetChange { kind, before, entry, ..*change }
    }))
}

/// The change that gives all of an entry's rows.
fn created(entry: &xdr::LedgerEntry) -> NetChange<'_> {
    NetChange { kind: ChangeKind::Created, before: None, entry, live_until: None, undoes: None }
}
