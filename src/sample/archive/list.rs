//! Buckets and bucket lists in memory.

use std::collections::BTreeMap;
use std::sync::Arc;

use sha2::{Digest, Sha256};
use stellar_xdr::*;

use crate::ledger::to_xdr;
use crate::source::archive::list::{BucketHash, HOT_ARCHIVE_PROTOCOL, LEVELS, Level, List, State};

/// The slots of the oldest levels, which a [`Chain`](crate::sample::Chain) leaves to buckets that never change.
pub(super) const BASE_SLOTS: usize = 6;
const CHANGING_LEVELS: usize = LEVELS - BASE_SLOTS / 2;
const METADATA_PROTOCOL: u32 = 11;

/// A key, with its entry or with `None` for a tombstone.
pub type Record = (LedgerKey, Option<LedgerEntry>);

/// A value's XDR behind its mark and length, as an archive's files hold it.
pub fn framed(value: &impl WriteXdr) -> Vec<u8> {
    let bytes = to_xdr(value);
    [&(1 << 31 | bytes.len() as u32).to_be_bytes(), &bytes[..]].concat()
}

/// The first record of a bucket of `protocol`. The oldest have none.
pub(super) fn metadata(list: List, protocol: u32) -> Vec<u8> {
    let ext = match (protocol, list) {
        (..METADATA_PROTOCOL, _) => return Vec::new(),
        (..HOT_ARCHIVE_PROTOCOL, _) => BucketMetadataExt::V0,
        (_, List::Live) => BucketMetadataExt::V1(BucketListType::Live),
        (_, List::HotArchive) => BucketMetadataExt::V1(BucketListType::HotArchive),
    };
    framed(&BucketEntry::Metaentry(BucketMetadata { ledger_version: protocol, ext }))
}

/// A bucket. The default is the empty one, which has no file.
#[derive(Clone, Debug, Default)]
pub struct Bucket {
    hash: BucketHash,
    head: Vec<u8>,
    records: BTreeMap<LedgerKey, Arc<[u8]>>,
}

impl Bucket {
    /// A bucket of the live list, with these entries and with tombstones for the `dead` keys.
    pub fn live(
        protocol: u32,
        entries: impl IntoIterator<Item = LedgerEntry>,
        dead: impl IntoIterator<Item = LedgerKey>,
    ) -> Self {
        Self::new(List::Live, protocol, records(entries, dead))
    }

    /// A bucket of the hot archive, with these entries and with tombstones for the `restored` keys.
    pub fn hot(
        protocol: u32,
        entries: impl IntoIterator<Item = LedgerEntry>,
        restored: impl IntoIterator<Item = LedgerKey>,
    ) -> Self {
        Self::new(List::HotArchive, protocol, records(entries, restored))
    }

    /// A bucket whose file inflates to `bytes`, whatever they are.
    pub fn raw(bytes: Vec<u8>) -> Self {
        Self::sealed(bytes, BTreeMap::new())
    }

    fn new(list: List, protocol: u32, records: impl IntoIterator<Item = Record>) -> Self {
        let frame = |(key, entry): Record| {
            let bytes = match (list, entry) {
                (List::Live, Some(entry)) => framed(&BucketEntry::Liveentry(entry)),
                (List::Live, None) => framed(&BucketEntry::Deadentry(key.clone())),
                (List::HotArchive, Some(entry)) => framed(&HotArchiveBucketEntry::Archived(entry)),
                (List::HotArchive, None) => framed(&HotArchiveBucketEntry::Live(key.clone())),
            };
            (key, bytes.into())
        };
        Self::sealed(metadata(list, protocol), records.into_iter().map(frame).collect())
    }

    fn sealed(head: Vec<u8>, records: BTreeMap<LedgerKey, Arc<[u8]>>) -> Self {
        let mut bucket = Self { hash: BucketHash::default(), head, records };
        if bucket.pieces().any(|piece| !piece.is_empty()) {
            bucket.hash = BucketHash(bucket.pieces().fold(Sha256::new(), Digest::chain_update).finalize().into());
        }
        bucket
    }

    fn over(&self, older: &Self) -> Self {
        let mut records = older.records.clone();
        records.extend(self.records.clone());
        Self::sealed(if self.head.is_empty() { &older.head } else { &self.head }.clone(), records)
    }

    pub fn hash(&self) -> BucketHash {
        self.hash
    }

    /// What its file inflates to.
    pub fn pieces(&self) -> impl Iterator<Item = &[u8]> {
        std::iter::once(&self.head[..]).chain(self.records.values().map(|record| &record[..]))
    }
}

fn records(
    entries: impl IntoIterator<Item = LedgerEntry>,
    tombstones: impl IntoIterator<Item = LedgerKey>,
) -> impl Iterator<Item = Record> {
    let entries = entries.into_iter().map(|entry| (entry.to_key(), Some(entry)));
    entries.chain(tombstones.into_iter().map(|key| (key, None)))
}

/// One list's buckets, newest first: each level's `curr` and then its `snap`.
type Slots = [Arc<Bucket>; 2 * LEVELS];

/// The live list and the hot archive after some ledger.
#[derive(Clone, Debug, Default)]
pub struct Buckets {
    live: Slots,
    hot: Slots,
}

impl Buckets {
    /// Lists of up to 22 buckets each, newest first.
    pub fn of(live: impl IntoIterator<Item = Bucket>, hot: impl IntoIterator<Item = Bucket>) -> Self {
        let mut buckets = Self::default();
        buckets.live.iter_mut().zip(live).for_each(|(slot, bucket)| *slot = Arc::new(bucket));
        buckets.hot.iter_mut().zip(hot).for_each(|(slot, bucket)| *slot = Arc::new(bucket));
        buckets
    }

    /// Lists that have only the buckets that [`write_base`](super::ArchiveWriter::write_base) wrote.
    pub fn on_base(base: &[BucketHash]) -> Self {
        let written = base.iter().map(|&hash| Bucket { hash, ..Bucket::default() });
        Self::of(std::iter::repeat_n(Bucket::default(), 2 * CHANGING_LEVELS).chain(written), [])
    }

    /// Takes a ledger's changes in. Level 0 spills every 2 ledgers, and each further one a quarter as often.
    pub fn add(&mut self, ledger: u32, protocol: u32, live: Vec<Record>, hot: Vec<Record>) {
        for (slots, list, records) in [(&mut self.live, List::Live, live), (&mut self.hot, List::HotArchive, hot)] {
            for level in (0..CHANGING_LEVELS - 1).rev().filter(|level| ledger.is_multiple_of(2 << (2 * level))) {
                let curr = 2 * level;
                slots[curr + 2] = Arc::new(slots[curr + 1].over(&slots[curr + 2]));
                slots[curr + 1] = std::mem::take(&mut slots[curr]);
            }
            slots[0] = Arc::new(Bucket::new(list, protocol, records).over(&slots[0]));
        }
    }

    /// The `bucketListHash` of a header of `protocol`.
    pub fn hash(&self, protocol: u32) -> Hash {
        Hash(self.state().hash(protocol))
    }

    pub(super) fn state(&self) -> State {
        let levels = |slots: &Slots| {
            std::array::from_fn(|at| Level {
                curr: slots[2 * at].hash,
                snap: slots[2 * at + 1].hash,
                ..Level::default()
            })
        };
        State {
            version: 2,
            current_buckets: levels(&self.live),
            hot_archive_buckets: levels(&self.hot),
            ..State::default()
        }
    }

    /// Those that are held here, and need a file.
    pub(super) fn with_content(&self) -> impl Iterator<Item = &Bucket> {
        let all = self.live.iter().chain(&self.hot).map(|bucket| &**bucket);
        all.filter(|bucket| bucket.pieces().any(|piece| !piece.is_empty()))
    }
}
