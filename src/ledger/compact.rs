//! Folds all that a ledger did to an entry into one net change.

use anyhow::{Context, Result};
use stellar_xdr as xdr;

use super::change::{Change, ChangeKind, EntryKey, is_in_place, is_same_entry, paired, rough_order};
use super::meta::Meta;

const USUAL_CHANGES_OF_A_TRANSACTION: usize = 8;

/// The net change of one entry in one ledger.
#[derive(Clone, Debug)]
pub struct NetChange<'a> {
    /// What happened, all in all.
    pub kind: ChangeKind,
    /// The entry as the ledger found it, unless the ledger created or restored it.
    pub before: Option<&'a xdr::LedgerEntry>,
    /// The entry as the ledger left it, or, if it is removed, as the ledger found it.
    pub entry: &'a xdr::LedgerEntry,
    /// For a TTL, the furthest ledger that any of the changes gave it: parallel transactions report out of order.
    pub live_until: Option<u32>,
    /// In a view that takes a ledger back, what that ledger had done to the entry.
    pub undoes: Option<ChangeKind>,
}

impl<'a> NetChange<'a> {
    fn first(change: Change<'a>) -> Self {
        Self { before: change.before, ..Self::showing(change.kind, change.entry) }
    }

    /// `None` if the entry came and went. A change that cannot follow the ones before it is ignored.
    fn then(self, next: Change<'a>) -> Option<Self> {
        use ChangeKind::{Created, Removed, Restored, Updated};
        let before = self.before;
        let latest = Self::first(next);
        Some(match (self.kind, next.kind) {
            (Created | Updated | Restored, Updated) => {
                Self { entry: next.entry, live_until: self.live_until.max(latest.live_until), ..self }
            }
            (Created, Removed) => return None,
            (Updated | Restored, Removed) => Self { before, ..Self::showing(Removed, before.unwrap_or(next.entry)) },
            (Removed, Created) => Self { kind: Updated, before, ..latest },
            (Removed, Updated | Removed) | (_, Created | Restored) => self,
        })
    }

    fn showing(kind: ChangeKind, entry: &'a xdr::LedgerEntry) -> Self {
        Self { kind, before: None, entry, live_until: live_until(entry), undoes: None }
    }

    /// The change that takes this one back.
    pub(super) fn reversed(self) -> Self {
        let now = (self.kind != ChangeKind::Removed).then_some(self.entry);
        let reverse = match self.before {
            Some(earlier) => Self::showing(ChangeKind::Updated, earlier),
            None => Self::showing(ChangeKind::Removed, self.entry),
        };
        Self { before: now, undoes: Some(self.kind), ..reverse }
    }

    /// The entry's type.
    pub fn entry_type(&self) -> xdr::LedgerEntryType {
        self.entry.data.discriminant()
    }
}

fn live_until(entry: &xdr::LedgerEntry) -> Option<u32> {
    match &entry.data {
        xdr::LedgerEntryData::Ttl(ttl) => Some(ttl.live_until_ledger_seq),
        _ => None,
    }
}

/// The ledger's net changes, sorted by key.
pub(super) fn net_changes<'a>(meta: &'a Meta<'a>) -> Result<Vec<NetChange<'a>>> {
    let mut upgrades = meta.upgrades.iter().map(|upgrade| upgrade.changes.as_slice());
    let are_in_place = meta.applied.iter().all(|applied| applied.survey.are_in_place) && upgrades.all(is_in_place);
    let mut changes = Vec::with_capacity(meta.applied.len() * USUAL_CHANGES_OF_A_TRANSACTION);
    let mut all = lists(meta).flat_map(|list| paired(list, are_in_place || is_in_place(list)));
    all.try_for_each(|change| change.map(|change| changes.push((rough_order(change.entry), change))))
        .context("cannot read its entry changes")?;
    Ok(compact(changes))
}

/// Every list of changes that took effect, in the order in which they were made.
fn lists<'a>(meta: &'a Meta<'a>) -> impl Iterator<Item = &'a [xdr::LedgerEntryChange]> {
    let protocol = meta.applied_protocol();
    let fees = meta.applied.iter().map(|applied| applied.fee_changes.value.as_slice());
    let transactions = meta.applied.iter().flat_map(move |applied| applied.change_lists(protocol));
    let refunds = meta.applied.iter().map(|applied| applied.post_fee_changes.as_slice());
    let upgrades = meta.upgrades.iter().map(|upgrade| upgrade.changes.as_slice());
    fees.chain(transactions).chain(refunds).chain(upgrades)
}

/// The value with which each entry came back from the archive.
pub(super) fn restorations<'a>(meta: &'a Meta<'a>) -> foldhash::HashMap<EntryKey<'a>, &'a xdr::LedgerEntry> {
    let mut first = foldhash::HashMap::default();
    for element in lists(meta).flatten() {
        if let xdr::LedgerEntryChange::Restored(entry) = element {
            first.entry(entry.into()).or_insert(entry);
        }
    }
    first
}

/// `changes` come with their entries' rough order. Both sorts are stable, so an entry's changes stay in their own.
fn compact(mut changes: Vec<(u64, Change<'_>)>) -> Vec<NetChange<'_>> {
    changes.sort_by_key(|(order, _)| *order);
    let mut net = Vec::with_capacity(changes.len());
    let is_same = |a: &(u64, Change), b: &(u64, Change)| is_same_entry(a.1.entry, b.1.entry);
    for alike in changes.chunk_by_mut(|a, b| a.0 == b.0) {
        if alike.iter().skip(1).all(|change| is_same(change, &alike[0])) {
            net.extend(fold(alike));
        } else {
            alike.sort_by_cached_key(|(_, change)| EntryKey::from(change.entry));
            net.extend(alike.chunk_by(is_same).filter_map(fold));
        }
    }
    net
}

fn fold<'a>(of_one_entry: &[(u64, Change<'a>)]) -> Option<NetChange<'a>> {
    of_one_entry.iter().fold(None, |net: Option<NetChange>, &(_, change)| match net {
        Some(net) => net.then(change),
        None => Some(NetChange::first(change)),
    })
}
