//! Feeds an entry table the changes that the filter keeps: those of a ledger, or the entries of a snapshot.

use anyhow::Result;
use stellar_xdr as xdr;

use super::named::{DeployedAssets, Names};
use super::{Buffers, EntryState, EntryTable};
use crate::ledger::{Asset, ChangeKind, Envelope, Ledger, NetChange, Network, Position};
use crate::schema::{Datum, Hex};
use crate::tables::{Known, Out, Owners};

/// Some of the entries that a history archive has at a checkpoint.
#[derive(Clone, Copy)]
pub(crate) struct Snapshot<'a> {
    pub network: &'a Network,
    /// The ledger that the rows are stamped with.
    pub stamp: Position,
    pub live: &'a [xdr::LedgerEntry],
    /// Those of the hot archive.
    pub archived: &'a [xdr::LedgerEntry],
    /// Those of the whole checkpoint.
    pub deployed: &'a DeployedAssets,
    /// For the lifetimes in `live` that a watchlist may keep, the keys of their entries.
    pub lifetime_keys: &'a [xdr::LedgerKey],
}

/// What an entry table knows besides the change itself.
pub(in crate::tables) struct View<'l, 'a> {
    pub network: &'l Network,
    /// The ledger that rows are stamped with.
    pub stamp: Position,
    origin: EntrySource<'l, 'a>,
}

enum EntrySource<'l, 'a> {
    Ledger(&'l Ledger<'a>, Names),
    Snapshot(&'l DeployedAssets),
}

impl<'l, 'a> View<'l, 'a> {
    pub fn ledger(&self) -> Option<&'l Ledger<'a>> {
        if let EntrySource::Ledger(ledger, _) = self.origin { Some(ledger) } else { None }
    }

    pub fn is_snapshot(&self) -> bool {
        self.ledger().is_none()
    }

    /// The asset whose contract this is, if the ledger or the snapshot proves that.
    pub fn asset_of(&self, contract: &[u8; 32]) -> Result<Option<Asset<'_>>> {
        if *contract == self.asset_contract(Asset::Native) {
            return Ok(Some(Asset::Native));
        }
        match &self.origin {
            EntrySource::Ledger(ledger, names) => names.in_ledger(ledger, contract),
            EntrySource::Snapshot(deployed) => Ok(deployed.get(contract, self.network)),
        }
    }

    pub fn asset_contract(&self, asset: Asset<'a>) -> [u8; 32] {
        asset.contract_id(self.network)
    }
}

pub(super) fn ledger<T: EntryTable>(ledger: &Ledger, out: &mut Out<T>) -> Result<()> {
    let view =
        View { network: ledger.network, stamp: ledger.position, origin: EntrySource::Ledger(ledger, Names::default()) };
    let mut buffers = Buffers::default();
    // A lifetime changes only for a key in a footprint, or with its entry's eviction.
    let resources = ledger.meta.envelopes.iter().filter_map(|envelope| Envelope::from(&envelope.value).soroban);
    let footprints = resources.map(|data| &data.resources.footprint);
    let keys = footprints.flat_map(|keys| keys.read_only.iter().chain(&keys.read_write)).chain(ledger.evictions());
    let lifetimes = Lifetimes::of(out, keys);
    for &of in T::PROFILE.entry_types {
        for change in ledger.entry_changes(of)?.iter().filter(|change| lifetimes.keep(change.entry)) {
            let unarchived = if T::PROFILE.reads_archived { as_if_never_archived(change, ledger)? } else { None };
            convert(unarchived.as_ref().unwrap_or(change), &view, &mut buffers, out)?;
        }
    }
    let filter = out.filter;
    for key in ledger.evictions().iter().filter(|key| filter.keeps_eviction(key)) {
        if let Some(hash) = T::evicted(key).filter(|hash| lifetimes.keep_hash(hash)) {
            out.evict(Hex(hash), &|| ending::<T>(key, &view, EntryState::EVICTED));
        }
    }
    Ok(())
}

pub(super) fn snapshot<T: EntryTable>(snapshot: &Snapshot, out: &mut Out<T>) -> Result<()> {
    let view =
        View { network: snapshot.network, stamp: snapshot.stamp, origin: EntrySource::Snapshot(snapshot.deployed) };
    let mut buffers = Buffers::default();
    let archived = if T::PROFILE.reads_archived { snapshot.archived } else { &[] };
    let lifetimes = Lifetimes::of(out, snapshot.lifetime_keys.iter());
    let mut entries = snapshot
        .live
        .iter()
        .chain(archived)
        .filter(|entry| T::PROFILE.entry_types.contains(&entry.data.discriminant()) && lifetimes.keep(entry));
    entries.try_for_each(|entry| convert(&created(entry), &view, &mut buffers, out))
}

/// The key hashes of the lifetimes that a watchlist keeps. `None` if the table has no others.
struct Lifetimes(Option<foldhash::HashSet<[u8; 32]>>);

impl Lifetimes {
    fn of<'k, T: EntryTable>(out: &Out<T>, keys: impl Iterator<Item = &'k xdr::LedgerKey>) -> Self {
        Self(matches!(T::PROFILE.owners, Owners::Lifetime(_)).then(|| out.filter.lifetimes(keys)).flatten())
    }

    fn keep_hash(&self, hash: &[u8; 32]) -> bool {
        self.0.as_ref().is_none_or(|kept| kept.contains(hash))
    }

    fn keep(&self, entry: &xdr::LedgerEntry) -> bool {
        if let xdr::LedgerEntryData::Ttl(ttl) = &entry.data { self.keep_hash(&ttl.key_hash.0) } else { true }
    }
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
        Some(before) => out.unwatch(&|| ending::<T>(&before.to_key(), view, EntryState::UNWATCHED), |out| {
            T::convert(&created(before), view, buffers, out)
        }),
        None => Ok(()),
    }
}

/// The row that ends an entry which no change shows. `why` is its `ledger_entry_change`.
fn ending<T: EntryTable>(key: &xdr::LedgerKey, view: &View, why: i32) -> Known {
    let state = [
        ("ledger_entry_change", Datum::Long(why.into())),
        ("deleted", Datum::Bool(true)),
        ("closed_at", Datum::Time(view.stamp.closed_at)),
        ("ledger_sequence", Datum::Long(view.stamp.sequence.into())),
    ];
    T::known_by(key).into_iter().chain(state).collect()
}

/// If `ledger` restored the entry, the change with the restored value as the entry's state before that ledger. It is
/// still a restoration if the ledger left that value.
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
            (None, _) if restored.data == change.entry.data => (ChangeKind::Restored, Some(restored), change.entry),
            (None, _) => (ChangeKind::Updated, Some(restored), change.entry),
        };
        NetChange { kind, before, entry, ..*change }
    }))
}

/// The change that gives all of an entry's rows.
fn created(entry: &xdr::LedgerEntry) -> NetChange<'_> {
    NetChange { kind: ChangeKind::Created, before: None, entry, live_until: None, undoes: None }
}
