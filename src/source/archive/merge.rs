//! The entries of a checkpoint in the order of their keys, from its buckets read side by side.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, Result};
use stellar_xdr::{LedgerEntry, LedgerEntryType, LedgerKey};

use super::bucket::{self, Bucket, FileReader, Head};
use super::list::List;
use super::records::{self, Records, damaged};
use super::{Chunk, Scan};
use crate::ledger::to_xdr;
use crate::shutdown::Shutdown;
use crate::tables::DeployedAssets;

const CHUNK_BYTES: usize = 512 << 10;

/// A bucket, read up to a record of a wanted type.
struct Cursor {
    bucket: Arc<Bucket>,
    list: List,
    /// The live list's buckets come before the hot archive's, and in each the newer before the older.
    rank: usize,
    records: Records<FileReader>,
    /// The wanted parts that are not passed yet, last first.
    ranges: Vec<Range<u64>>,
}

impl Cursor {
    fn advance(&mut self, shutdown: &Shutdown) -> Result<Option<Head>> {
        let damaged = |why| damaged(self.bucket.name(), why);
        while self.ranges.pop_if(|range| range.end <= self.records.offset()).is_some() {}
        let Some(range) = self.ranges.last() else { return Ok(None) };
        while !self.records.skip_towards(range.start).map_err(damaged)? {
            shutdown.check()?;
        }
        let head = match self.records.advance().map_err(damaged)? {
            true => bucket::head(self.records.current(), self.list).map_err(damaged)?,
            false => None,
        };
        head.context("it has changed since it was checked").map_err(damaged).map(Some)
    }

    fn bytes_left(&self) -> u64 {
        self.ranges.iter().map(|range| range.end.saturating_sub(range.start.max(self.records.offset()))).sum()
    }
}

/// A cursor with its record. The greatest has the least key, and of those the least rank.
struct Next(Head, Box<Cursor>);

impl Ord for Next {
    fn cmp(&self, other: &Self) -> Ordering {
        other.0.key.cmp(&self.0.key).then(other.1.rank.cmp(&self.1.rank))
    }
}

impl PartialOrd for Next {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Next {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Next {}

struct Found {
    entry: LedgerEntry,
    list: List,
    bytes: usize,
}

/// Ends at the first error.
pub struct Merge {
    /// They are moved to their first records by the thread that iterates, which has the stack for it.
    unstarted: Vec<Cursor>,
    after: Option<LedgerKey>,
    heap: BinaryHeap<Next>,
    /// The first entry of the next chunk. Looking ahead lets the last chunk know that it is the last.
    ahead: Option<Found>,
    total_bytes: u64,
    deployed: Arc<DeployedAssets>,
    shutdown: Shutdown,
}

impl Merge {
    /// `buckets` are in the order of their ranks.
    pub fn new(buckets: Vec<(Arc<Bucket>, List)>, scan: &Scan, shutdown: &Shutdown) -> Result<Self> {
        let after = scan.after.as_deref().map(parse_key).transpose()?;
        let first_type = after.as_ref().map_or(LedgerEntryType::Account, LedgerKey::discriminant);
        let wanted = || LedgerEntryType::VARIANTS.into_iter().rev().filter(|of| scan.types.contains(of));
        let mut total_bytes = 0;
        let mut unstarted = Vec::new();
        let mut deployed = DeployedAssets::default();
        for (rank, (bucket, list)) in buckets.into_iter().enumerate() {
            deployed.merge(&bucket.deployed);
            total_bytes += wanted().map(|of| bucket.range(of)).map(|range| range.end - range.start).sum::<u64>();
            let ranges = wanted().filter(|&of| of >= first_type).map(|of| bucket.range(of));
            let ranges = ranges.filter(|range| !range.is_empty()).collect();
            unstarted.push(Cursor { records: bucket.records(), bucket, list, rank, ranges });
        }
        let (deployed, shutdown) = (Arc::new(deployed), shutdown.clone());
        Ok(Self { unstarted, after, heap: BinaryHeap::new(), ahead: None, total_bytes, deployed, shutdown })
    }

    fn start(&mut self) -> Result<()> {
        for mut cursor in std::mem::take(&mut self.unstarted) {
            for passed in 1u64.. {
                let Some(head) = cursor.advance(&self.shutdown)? else { break };
                if self.after.as_ref().is_none_or(|after| head.key > *after) {
                    self.heap.push(Next(head, Box::new(cursor)));
                    break;
                }
                if passed % 1024 == 0 {
                    self.shutdown.check()?;
                }
            }
        }
        Ok(())
    }

    /// Moves the first cursor on, and returns the key that it was at.
    fn pass(mut first: PeekMut<Next>, shutdown: &Shutdown) -> Result<LedgerKey> {
        Ok(match first.1.advance(shutdown)? {
            Some(head) => std::mem::replace(&mut first.0, head).key,
            None => PeekMut::pop(first).0.key,
        })
    }

    fn next_entry(&mut self) -> Result<Option<Found>> {
        let mut found = None;
        // The key whose records are being passed, and the list of the last of them.
        let mut passing: Option<(LedgerKey, List)> = None;
        while let Some(Next(head, cursor)) = self.heap.peek() {
            let hidden_in = passing.as_ref().filter(|(key, _)| *key == head.key).map(|&(_, list)| list);
            if hidden_in.is_none() && found.is_some() {
                break;
            }
            let list = cursor.list;
            // A tombstone hides only its own list's records: an eviction leaves one in the live list.
            if found.is_none() && hidden_in != Some(list) && !head.is_tombstone {
                let record = cursor.records.current();
                let entry = bucket::entry(record).map_err(|why| damaged(cursor.bucket.name(), why))?;
                found = Some(Found { entry, list, bytes: record.len() });
            }
            if let Some(first) = self.heap.peek_mut() {
                passing = Some((Self::pass(first, &self.shutdown)?, list));
            }
        }
        Ok(found)
    }

    fn next_chunk(&mut self) -> Result<Option<Chunk>> {
        self.shutdown.check()?;
        if !self.unstarted.is_empty() {
            self.start()?;
            self.ahead = self.next_entry()?;
        }
        let mut chunk = Chunk { deployed: self.deployed.clone(), ..Chunk::default() };
        let mut bytes = 0;
        while let Some(found) = self.ahead.take() {
            bytes += found.bytes;
            self.ahead = self.next_entry()?;
            let is_last = bytes >= CHUNK_BYTES || self.ahead.is_none();
            if is_last {
                chunk.last_key = base64_simd::STANDARD.encode_to_string(to_xdr(&found.entry.to_key()));
            }
            match found.list {
                List::Live => chunk.live.push(found.entry),
                List::HotArchive => chunk.archived.push(found.entry),
            }
            if is_last {
                let ahead = self.ahead.as_ref().map_or(0, |ahead| ahead.bytes as u64);
                let left = ahead + self.heap.iter().map(|next| next.1.bytes_left()).sum::<u64>();
                chunk.done = 1.0 - left as f64 / self.total_bytes as f64;
                return Ok(Some(chunk));
            }
        }
        Ok(None)
    }
}

impl Iterator for Merge {
    type Item = Result<Chunk>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.unstarted.is_empty() && self.ahead.is_none() {
            return None;
        }
        let chunk = self.next_chunk();
        if chunk.is_err() {
            self.unstarted.clear();
            self.ahead = None;
        }
        chunk.transpose()
    }
}

fn parse_key(text: &str) -> Result<LedgerKey> {
    let bytes = base64_simd::STANDARD.decode_to_vec(text).map_err(anyhow::Error::from);
    bytes.and_then(|bytes| records::decode(&bytes)).context("the key at which the snapshot stopped cannot be read")
}
