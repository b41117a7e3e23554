//! Reads layout 2, in which release 0.2 packed many rows into each of sled's values.
//!
//! | sled's key | Value |
//! |---|---|
//! | `\0w` | Nothing. It says that the staged changes are committed, though perhaps not yet applied |
//! | `\0w<n, 4 bytes>` | A block of staged changes |
//! | `\x01<key>` | The block of the rows up to `key`, and above those of the block before |
//! | `\x02` | The block of the rows above all others |
//! | From `x` on | What is not a row, as it is |
//!
//! A block is one zstd frame. It holds, for each key in order, the key and then the value, each after its length in
//! four big-endian bytes. The length `0xffffffff` stands for a removal, which only staged changes have.

use std::collections::BTreeMap;
use std::ops::{Bound, RangeBounds};

use anyhow::{Context, Result};
use bytes::{Buf, Bytes};

use super::changes::{Change, Entry};

const STAGED: &[u8] = b"\0w";
const BLOCK: &[u8] = b"\x01";
/// Above all keys of the layout's own.
pub const END: &[u8] = b"\x03";
const REMOVED: u32 = u32::MAX;
/// sled's cache counts a page only after so many accesses to its shard, and cannot evict it before.
const QUEUED_ACCESSES: usize = 64;

pub type Staged = BTreeMap<Bytes, Option<Bytes>>;

/// The rest of a write that a crash has cut short.
pub fn staged(db: &sled::Db) -> Result<Staged> {
    let mut staged = Staged::new();
    if db.contains_key(STAGED)? {
        for block in db.scan_prefix(STAGED).values().skip(1) {
            staged.extend(unpack(&block?)?);
        }
    }
    Ok(staged)
}

/// The keys of the blocks, staged ones too.
pub fn keys(db: &sled::Db) -> impl Iterator<Item = sled::Result<sled::IVec>> {
    db.range(STAGED..END).keys()
}

/// The rows in blocks from `from` on, in order.
pub fn rows<'a>(db: &'a sled::Db, from: Bound<&'a [u8]>) -> impl Iterator<Item = Result<Entry>> + 'a {
    let first = match from {
        Bound::Included(key) | Bound::Excluded(key) => [BLOCK, key].concat(),
        Bound::Unbounded => BLOCK.to_vec(),
    };
    let read = |block: sled::Result<(sled::IVec, sled::IVec)>| {
        let (name, block) = block?;
        // Or a pass over all blocks would keep most of them in memory.
        (0..QUEUED_ACCESSES).try_for_each(|_| db.contains_key(&name).map(drop))?;
        unpack(&block)
    };
    let is_wanted = move |key: &[u8]| RangeBounds::<[u8]>::contains(&(from, Bound::Unbounded), key);
    db.range(&first[..]..END).map(read).flat_map(move |block| match block {
        Ok(rows) => {
            rows.into_iter().filter(|(key, _)| is_wanted(key)).filter_map(|(key, row)| Some(Ok((key, row?)))).collect()
        }
        Err(error) => vec![Err(error)],
    })
}

/// `entries`, which begin at `from`, as the staged changes leave them.
pub fn after<'a>(
    staged: &'a Staged,
    from: Bound<&[u8]>,
    entries: impl Iterator<Item = Result<Entry>> + 'a,
) -> impl Iterator<Item = Result<Entry>> + 'a {
    let mut kept = entries.filter(|entry| !entry.as_ref().is_ok_and(|(key, _)| staged.contains_key(key))).peekable();
    let written = staged.range::<[u8], _>((from, Bound::Unbounded));
    let mut written = written.filter_map(|(key, value)| Some((key.clone(), value.clone()?))).peekable();
    std::iter::from_fn(move || {
        let is_first =
            |(key, _): &Entry| kept.peek().is_none_or(|next| next.as_ref().is_ok_and(|(next, _)| key < next));
        written.next_if(is_first).map(Ok).or_else(|| kept.next())
    })
}

fn unpack(block: &[u8]) -> Result<Vec<Change>> {
    fn part(plain: &mut Bytes) -> Option<Option<Bytes>> {
        match plain.try_get_u32().ok()? {
            REMOVED => Some(None),
            length => (length as usize <= plain.len()).then(|| Some(plain.split_to(length as usize))),
        }
    }
    let read = || {
        let mut plain = Bytes::from(zstd::decode_all(block).ok()?);
        let mut changes = Vec::new();
        while !plain.is_empty() {
            changes.push((part(&mut plain)??, part(&mut plain)?));
        }
        Some(changes)
    };
    read().context("a block of rows is damaged")
}
