//! fjall, which holds all of an embedded store. No fjall type leaves this file.
//!
//! It is a log-structured tree, so a write costs about the same however many rows there are. Rows' keys are as good as
//! random, so a B-tree such as redb rewrites a page for nearly each.

use std::ops::Bound;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use bytes::Bytes;
use fjall::compaction::Leveled;
use fjall::config::{BlockSizePolicy, CompressionPolicy, PartitioningPolicy};
use fjall::{CompressionType, Database, Keyspace, KeyspaceCreateOptions, PersistMode};

use super::changes::{Change, Entry};
use super::layout;

const KEYSPACE: &str = "entries";
const CACHE_BYTES: u64 = 16 << 20;
/// The public network's rows fill more files than the 1,024 that a process may commonly have open.
const OPEN_FILES: usize = 256;
/// This, the next two and the shape of the levels are fixed when a store is made.
const MEMTABLE_BYTES: u64 = 32 << 20;
const FILE_BYTES: u64 = 16 << 20;
/// Enough rows for their columns' names to compress away.
const BLOCK_BYTES: u32 = 16 << 10;
/// fjall panics at a longer key, even in a question.
const LONGEST_KEY: usize = u16::MAX as usize;

pub struct Store {
    entries: Keyspace,
    database: Database,
}

impl Store {
    /// Makes an empty store where there is none.
    pub fn create(path: &Path) -> Result<Self> {
        let store = Self::open_or_make(path)?;
        store.apply(vec![(layout::KEY.into(), Some(vec![layout::LATEST].into()))])?;
        Ok(store)
    }

    pub fn open(path: &Path) -> Result<Self> {
        let store = Self::open_or_make(path)?;
        ensure!(layout::read(store.get(layout::KEY)?.as_deref())? == layout::LATEST, "the store has no version");
        Ok(store)
    }

    fn open_or_make(path: &Path) -> Result<Self> {
        let builder = Database::builder(path).cache_size(CACHE_BYTES).max_cached_files(Some(OPEN_FILES));
        let database = builder.worker_threads(1).open().map_err(explain)?;
        // Compaction sets the pace. Rows that move down a level rewrite all that they overlap there, so each level is
        // only a few times the one above it, the first included.
        let levels = Leveled::default().with_l0_threshold(12).with_table_target_size(FILE_BYTES);
        let options = || {
            KeyspaceCreateOptions::default()
                .compaction_strategy(Arc::new(levels.with_level_ratio_policy(vec![4.0])))
                .max_memtable_size(MEMTABLE_BYTES)
                .data_block_size_policy(BlockSizePolicy::all(BLOCK_BYTES))
                .data_block_compression_policy(CompressionPolicy::all(CompressionType::Lz4))
                // A large file's whole filter or index would crowd the cache, and be read again for each question.
                .filter_block_partitioning_policy(PartitioningPolicy::new([false, true]))
                .index_block_partitioning_policy(PartitioningPolicy::new([false, true]))
        };
        Ok(Self { entries: database.keyspace(KEYSPACE, options).map_err(explain)?, database })
    }

    pub fn get(&self, key: &[u8]) -> Result<Option<Bytes>> {
        if key.len() > LONGEST_KEY {
            return Ok(None);
        }
        // A copy, or a caller that keeps many rows would keep all their blocks.
        Ok(self.entries.get(key).map_err(explain)?.map(|value| Bytes::copy_from_slice(&value)))
    }

    /// The entries from `from` on, in order. fjall frees nothing that was written since, until this is dropped.
    pub fn entries(&self, from: Bound<&[u8]>) -> impl Iterator<Item = Result<Entry>> + use<> {
        let from = match from {
            Bound::Included(key) | Bound::Excluded(key) if key.len() > LONGEST_KEY => {
                Bound::Excluded(&key[..LONGEST_KEY])
            }
            Bound::Included([]) | Bound::Unbounded => Bound::Excluded(layout::KEY),
            from => from,
        };
        self.entries.range::<&[u8], _>((from, Bound::Unbounded)).map(|entry| {
            let (key, value) = entry.into_inner().map_err(explain)?;
            Ok((Bytes::from_owner(key), Bytes::from_owner(value)))
        })
    }

    /// Applies `changes`, of which no two have the same key, atomically and durably.
    pub fn apply(&self, changes: Vec<Change>) -> Result<()> {
        let mut batch = self.database.batch().durability(Some(PersistMode::SyncData));
        for (key, value) in changes {
            ensure!(key.len() <= LONGEST_KEY, "a key of {} bytes is above the limit of {LONGEST_KEY}", key.len());
            match value {
                Some(value) => batch.insert(&self.entries, &key[..], &value[..]),
                None => batch.remove(&self.entries, &key[..]),
            }
        }
        let is_empty = batch.is_empty();
        batch.commit().map_err(explain)?;
        if is_empty { Ok(()) } else { self.await_room() }
    }

    /// A write asks fjall's thread to put a full memtable on disk, but lets it grow while that thread is compacting.
    fn await_room(&self) -> Result<()> {
        while self.database.write_buffer_size() > 2 * MEMTABLE_BYTES {
            // This fails if that thread has.
            self.database.persist(PersistMode::Buffer).map_err(explain)?;
            std::thread::sleep(Duration::from_millis(5));
        }
        Ok(())
    }
}

fn explain(error: fjall::Error) -> anyhow::Error {
    match error {
        fjall::Error::Io(io) | fjall::Error::Storage(fjall::LsmError::Io(io)) => io.into(),
        fjall::Error::Poisoned => anyhow!("a write in the background has failed: see whether the disk is full"),
        other => anyhow!("fjall cannot make sense of its files: {other:?}"),
    }
}
