//! The ledger's entries, and the record of changes to them.

use std::collections::{BTreeMap, BTreeSet};

use stellar_xdr::*;

use crate::ledger::to_xdr;
use crate::sample::encoding::hash_of;
use crate::sample::{change, entry};
use crate::source::archive::list::List;

#[derive(Clone)]
enum Before {
    Absent,
    Live(LedgerEntry),
    Restored(LedgerEntry),
}

/// Writes are collected by [`Store::changes`], and can be taken back until [`Store::commit`].
#[derive(Clone)]
pub(super) struct Store {
    /// The ledger being built.
    pub sequence: u32,
    live: BTreeMap<LedgerKey, LedgerEntry>,
    hot_archive: BTreeMap<LedgerKey, LedgerEntry>,
    /// For each TTL's key hash, the key that it keeps alive and that entry's size when last committed.
    rented: BTreeMap<Hash, (LedgerKey, u64)>,
    /// What the entries written since the last `changes` were before.
    pending: BTreeMap<LedgerKey, Before>,
    /// The same since the last `commit`, oldest first.
    undo: Vec<(LedgerKey, Before)>,
    /// The keys that may have changed since the last `take_written`.
    written: BTreeSet<LedgerKey>,
    /// Those of them that were archived or restored.
    moved: BTreeSet<LedgerKey>,
}

impl Store {
    /// A store whose entries date from ledger 1.
    pub fn new(genesis: impl IntoIterator<Item = LedgerEntry>) -> Self {
        let dated = |entry: LedgerEntry| (entry.to_key(), LedgerEntry { last_modified_ledger_seq: 1, ..entry });
        Self {
            sequence: 2,
            live: genesis.into_iter().map(dated).collect(),
            hot_archive: BTreeMap::new(),
            rented: BTreeMap::new(),
            pending: BTreeMap::new(),
            undo: Vec::new(),
            written: BTreeSet::new(),
            moved: BTreeSet::new(),
        }
    }

    pub fn get(&self, key: &LedgerKey) -> Option<&LedgerEntryData> {
        self.live.get(key).map(|entry| &entry.data)
    }

    /// The entries of one type from `first` on, in key order.
    pub fn scan(&self, first: LedgerKey) -> impl Iterator<Item = &LedgerEntry> {
        let kind = first.discriminant();
        self.live.range(first..).take_while(move |(key, _)| key.discriminant() == kind).map(|(_, entry)| entry)
    }

    pub fn put(&mut self, entry: impl Into<LedgerEntry>) {
        let entry = entry.into();
        let key = entry.to_key();
        self.touch(&key);
        self.live.insert(key, entry);
    }

    /// Does nothing if there is no such entry.
    pub fn update(&mut self, key: &LedgerKey, edit: impl FnOnce(&mut LedgerEntryData)) {
        self.touch(key);
        if let Some(entry) = self.live.get_mut(key) {
            edit(&mut entry.data);
        }
    }

    pub fn remove(&mut self, key: &LedgerKey) {
        self.touch(key);
        self.live.remove(key);
    }

    fn touch(&mut self, key: &LedgerKey) {
        if !self.pending.contains_key(key) {
            self.pending.insert(key.clone(), self.live.get(key).cloned().map_or(Before::Absent, Before::Live));
        }
    }

    pub fn is_archived(&self, key: &LedgerKey) -> bool {
        self.hot_archive.contains_key(key) && !self.live.contains_key(key)
    }

    /// Brings an archived entry back, with a new TTL.
    pub fn restore(&mut self, key: &LedgerKey, live_until: u32) {
        let Some(archived) = self.hot_archive.get(key).cloned() else { return };
        for mut entry in [archived, entry::ttl(key, live_until).into()] {
            entry.last_modified_ledger_seq = self.sequence;
            self.pending.insert(entry.to_key(), Before::Restored(entry.clone()));
            self.live.insert(entry.to_key(), entry);
        }
    }

    /// The net changes since the last call, in key order.
    pub fn changes(&mut self) -> Vec<LedgerEntryChange> {
        let mut changes = Vec::new();
        for (key, before) in std::mem::take(&mut self.pending) {
            let after = self.live.get_mut(&key);
            let unchanged = match (&before, &after) {
                (Before::Live(before) | Before::Restored(before), Some(after)) => {
                    (before.data == after.data).then_some(before.last_modified_ledger_seq)
                }
                _ => None,
            };
            let after = after.map(|after| {
                after.last_modified_ledger_seq = unchanged.unwrap_or(self.sequence);
                after.clone()
            });
            changes.extend(match (before.clone(), after) {
                (Before::Absent, None) => Vec::new(),
                (Before::Absent, Some(after)) => change::created(after),
                (Before::Live(_), Some(_)) if unchanged.is_some() => Vec::new(),
                (Before::Live(before), Some(after)) => change::updated(before, after),
                (Before::Live(before), None) => change::removed(before),
                (Before::Restored(before), Some(_)) if unchanged.is_some() => change::restored(before),
                (Before::Restored(before), Some(after)) => change::restored_and_updated(before, after),
                (Before::Restored(before), None) => change::restored_and_removed(before),
            });
            self.undo.push((key, before));
        }
        changes
    }

    /// Makes all writes final, and returns the changes not yet collected.
    pub fn commit(&mut self) -> Vec<LedgerEntryChange> {
        let changes = self.changes();
        for (key, _) in self.undo.drain(..) {
            self.written.insert(key.clone());
            if matches!(key, LedgerKey::ContractData(_) | LedgerKey::ContractCode(_)) {
                self.moved.extend(self.hot_archive.remove_entry(&key).map(|(key, _)| key));
                match self.live.get(&key) {
                    Some(entry) => self.rented.insert(hash_of(&key), (key, to_xdr(entry).len() as u64)),
                    None => self.rented.remove(&hash_of(&key)),
                };
            }
        }
        changes
    }

    /// Takes back all writes since the last commit.
    pub fn roll_back(&mut self) {
        self.undo.extend(std::mem::take(&mut self.pending));
        for (key, before) in self.undo.drain(..).rev() {
            match before {
                Before::Live(entry) => self.live.insert(key, entry),
                Before::Absent | Before::Restored(_) => self.live.remove(&key),
            };
        }
    }

    /// Drops the expired entries and their TTLs, archives those that can be restored, and returns their keys.
    pub fn evict(&mut self) -> Vec<LedgerKey> {
        let expired: Vec<Hash> = self
            .scan(LedgerKey::Ttl(LedgerKeyTtl::default()))
            .filter_map(|entry| match &entry.data {
                LedgerEntryData::Ttl(ttl) if ttl.live_until_ledger_seq < self.sequence => Some(ttl.key_hash.clone()),
                _ => None,
            })
            .collect();
        let mut evicted = Vec::new();
        for key_hash in expired {
            let Some((key, _)) = self.rented.remove(&key_hash) else { continue };
            let ttl = LedgerKey::Ttl(LedgerKeyTtl { key_hash });
            self.live.remove(&ttl);
            self.written.extend([ttl, key.clone()]);
            if let Some(entry) = self.live.remove(&key)
                && !is_temporary(&key)
            {
                self.hot_archive.insert(key.clone(), entry);
                self.moved.insert(key.clone());
            }
            evicted.push(key);
        }
        evicted
    }

    /// The entries of one list, in key order.
    pub fn entries(&self, list: List) -> &BTreeMap<LedgerKey, LedgerEntry> {
        match list {
            List::Live => &self.live,
            List::HotArchive => &self.hot_archive,
        }
    }

    /// The keys of one list that may have changed since the last call.
    pub fn take_written(&mut self, list: List) -> BTreeSet<LedgerKey> {
        std::mem::take(match list {
            List::Live => &mut self.written,
            List::HotArchive => &mut self.moved,
        })
    }

    pub fn soroban_bytes(&self) -> u64 {
        self.rented.values().map(|(_, bytes)| bytes).sum()
    }

    /// Everything that the store holds on to, counted in entries.
    #[cfg(test)]
    pub fn size(&self) -> usize {
        self.live.len() + self.hot_archive.len() + self.rented.len() + self.pending.len() + self.undo.len()
    }
}

pub(super) fn is_temporary(key: &LedgerKey) -> bool {
    matches!(key, LedgerKey::ContractData(data) if data.durability == ContractDataDurability::Temporary)
}
