//! sled, which holds the state of a stream or an export. Only [`blocks`] shares its types.
//!
//! Its memory grows with the number of its keys, whatever its cache, so it is no place for an embedded store's rows.

use std::fs::{File, TryLockError};
use std::io::ErrorKind;
use std::ops::Bound;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use backon::BlockingRetryable;
use bytes::Bytes;

use super::changes::{Change, Entry};
use super::{blocks, layout};
use crate::retry::backoff;

/// With smaller segments, the space of pruned bundles is not used again. It is fixed when a database is made.
const SEGMENT_BYTES: usize = 8 << 20;
const CACHE_BYTES: u64 = 16 << 20;

/// It reads every layout. The first write leaves the latest.
pub struct Tree {
    db: sled::Db,
    layout: u8,
    staged: blocks::Staged,
}

impl Tree {
    pub fn open(path: &Path) -> Result<Self> {
        let db = open(path)?;
        Ok(Self { layout: layout::read(db.get(layout::KEY)?.as_deref())?, staged: blocks::staged(&db)?, db })
    }

    pub fn get(&self, key: &[u8]) -> Result<Option<Bytes>> {
        let first = self.entries(Bound::Included(key)).next().transpose()?;
        Ok(first.filter(|(found, _)| found == key).map(|(_, value)| value))
    }

    /// The entries from `from` on, in order.
    pub fn entries<'t>(&'t self, from: Bound<&'t [u8]>) -> impl Iterator<Item = Result<Entry>> + 't {
        let first = match from {
            Bound::Included(key) | Bound::Excluded(key) if key >= blocks::END => from,
            _ => Bound::Included(blocks::END),
        };
        let plain = self.db.range::<&[u8], _>((first, Bound::Unbounded)).map(|entry| {
            let (key, value) = entry?;
            Ok((Bytes::from_owner(key), Bytes::from_owner(value)))
        });
        blocks::after(&self.staged, from, blocks::rows(&self.db, from).chain(plain))
    }

    /// Applies `changes`, atomically and durably.
    pub fn apply(&mut self, changes: Vec<Change>) -> Result<()> {
        let mut batch = if self.layout < layout::LATEST { self.unpacking()? } else { sled::Batch::default() };
        let writes = changes.len();
        for (key, value) in std::mem::take(&mut self.staged).into_iter().chain(changes) {
            match value {
                Some(value) => batch.insert(&key[..], &value[..]),
                None => batch.remove(&key[..]),
            }
        }
        self.db.apply_batch(batch)?;
        self.db.flush()?;
        self.layout = layout::LATEST;
        free_garbage(writes);
        Ok(())
    }

    /// The writes that give each row in a block a key of its own. Those are an export's assets, and few enough.
    fn unpacking(&self) -> Result<sled::Batch> {
        let mut batch = sled::Batch::default();
        batch.insert(layout::KEY, &[layout::LATEST]);
        for key in blocks::keys(&self.db) {
            batch.remove(key?);
        }
        for row in blocks::rows(&self.db, Bound::Unbounded) {
            let (key, value) = row?;
            batch.insert(&key[..], &value[..]);
        }
        Ok(batch)
    }
}

pub fn open(path: &Path) -> Result<sled::Db> {
    await_closed(path)?;
    let config = sled::Config::new().path(path).cache_capacity(CACHE_BYTES).segment_size(SEGMENT_BYTES);
    Ok(config.flush_every_ms(None).open()?)
}

/// Frees what so many writes have left behind, which sled would keep for many more. Garbage waits for two rounds, and a round frees up to 512 objects.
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
