//! sled, used so that its memory stays bounded. No sled type leaves this file.
//!
//! `cache_capacity` bounds little of what sled 0.34 holds:
//!
//! | What grows | Why | What bounds it |
//! |---|---|---|
//! | Replaced and evicted pages | They are freed a few hundred at a time, on every 128th operation, and a whole batch counts as one | [`Tree::apply`] frees them |
//! | The pages of a batch | None that it has touched can be freed before it ends | Callers keep batches small |
//! | Pages that the cache has not counted | Each of its 256 shards evicts only after 64 accesses, so 16,384 pages of any size can wait | [`Tree::hasten_eviction`] |
//! | The page table | It is all in memory, twice at a start, with a page for every 8 to 16 keys | Callers put many rows under a key |

use std::fs::{File, TryLockError};
use std::io::ErrorKind;
use std::ops::Bound;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use backon::BlockingRetryable;
use bytes::Bytes;

use super::changes::Change;
use crate::retry::backoff;

/// With smaller segments, the space of pruned bundles is not used again. It is fixed when a database is made.
const SEGMENT_BYTES: usize = 8 << 20;
const CACHE_BYTES: u64 = 16 << 20;
/// The accesses that a shard of the cache queues before it counts them.
const QUEUED_ACCESSES: usize = 64;
/// A read counts as one access for so many bytes of its value.
const BYTES_PER_ACCESS: usize = 128;

#[derive(Debug)]
pub struct Tree(sled::Db);

impl Tree {
    pub fn open(path: &Path) -> Result<Self> {
        await_closed(path)?;
        let config = sled::Config::new().path(path).cache_capacity(CACHE_BYTES).segment_size(SEGMENT_BYTES);
        Ok(Self(config.flush_every_ms(None).open()?))
    }

    pub fn get(&self, key: &[u8]) -> Result<Option<Bytes>> {
        let Some(value) = self.0.get(key)? else { return Ok(None) };
        self.hasten_eviction(key, &value)?;
        Ok(Some(Bytes::from_owner(value)))
    }

    /// The first key from `from` on, with its value.
    pub fn first(&self, from: Bound<&[u8]>) -> Result<Option<(Bytes, Bytes)>> {
        let Some((key, value)) = self.0.range::<&[u8], _>((from, Bound::Unbounded)).next().transpose()? else {
            return Ok(None);
        };
        self.hasten_eviction(&key, &value)?;
        Ok(Some((Bytes::from_owner(key), Bytes::from_owner(value))))
    }

    /// Applies `changes`, atomically and durably. Of two to one key, the later wins.
    pub fn apply(&self, changes: &[Change]) -> Result<()> {
        let mut batch = sled::Batch::default();
        for (key, value) in changes {
            match value {
                Some(value) => batch.insert(&key[..], &value[..]),
                None => batch.remove(&key[..]),
            }
        }
        self.0.apply_batch(batch)?;
        self.0.flush()?;
        free_garbage(changes.len());
        Ok(())
    }

    /// Fills the queue of a page's shard in step with the page's size, so that the bytes that wait there are bounded.
    fn hasten_eviction(&self, key: &[u8], value: &[u8]) -> Result<()> {
        for _ in 0..(value.len() / BYTES_PER_ACCESS).min(QUEUED_ACCESSES) {
            self.0.contains_key(key)?;
        }
        Ok(())
    }
}

/// Frees what so many writes have left behind. Garbage waits for two rounds, and a round frees up to 512 objects.
fn free_garbage(writes: usize) {
    for _ in 0..4 + writes / 16 {
        sled::crossbeam_pin().flush();
    }
}

/// Waits until sled's threads have let go of a database that this process has dropped.
pub fn await_closed(path: &Path) -> Result<()> {
    // Whatever keeps the file from being opened, sled reports it better.
    let Ok(file) = File::open(path.join("db")) else { return Ok(()) };
    let try_lock = || {
        free_garbage(0);
        file.try_lock().and_then(|()| file.unlock().map_err(TryLockError::Error))
    };
    let pauses = backoff(Duration::from_millis(2), Duration::from_millis(50));
    let pauses = pauses.with_total_delay(Some(Duration::from_secs(10)));
    let outcome = try_lock.retry(pauses).sleep(std::thread::sleep).call();
    outcome.map_err(std::io::Error::from).with_context(|| format!("{} is still in use", path.display()))
}

/// Whether `error` comes from the machine, such as a full disk or a missing permission, and not from what is stored.
pub fn is_environmental(error: &anyhow::Error) -> bool {
    use ErrorKind::{AlreadyExists, InvalidData, IsADirectory, NotADirectory, NotFound, UnexpectedEof};
    let io = match error.downcast_ref::<sled::Error>() {
        Some(sled::Error::Io(io)) => Some(io),
        _ => error.downcast_ref::<std::io::Error>(),
    };
    io.is_some_and(|io| {
        !matches!(io.kind(), UnexpectedEof | InvalidData | NotFound | IsADirectory | NotADirectory | AlreadyExists)
    })
}
