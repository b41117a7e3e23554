//! The database. No sled type leaves this file.

use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use bytes::Bytes;

use super::{Checkpoint, journal};
use crate::error::Cause;

const CURSOR: &str = "xc";
/// A file for `status` and `check`, which sled's lock keeps out. No run goes on from it.
const CURSOR_COPY: &str = "checkpoint.json";
/// With smaller segments, the space of pruned bundles is not used again. It is fixed when a database is made.
const SEGMENT_BYTES: usize = 8 << 20;
const CACHE_BYTES: u64 = 8 << 20;

/// One pipeline's database, locked against other processes.
#[derive(Debug)]
pub struct State {
    db: sled::Db,
    folder: PathBuf,
    _lock: File,
}

/// Writes that are applied together. Of two to one key, the later wins.
#[derive(Debug, Default)]
pub struct Changes(sled::Batch);

impl Changes {
    pub fn insert(&mut self, key: impl AsRef<[u8]>, value: impl AsRef<[u8]>) {
        self.0.insert(key.as_ref(), value.as_ref());
    }

    pub fn remove(&mut self, key: impl AsRef<[u8]>) {
        self.0.remove(key.as_ref());
    }
}

#[derive(Debug, thiserror::Error)]
#[error(
    "the state in {0} is locked by a ledgertap that is running: stop that one, or give this one another --state-dir"
)]
pub struct Locked(PathBuf);

/// What to do with a database that cannot be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IfDamaged {
    /// Kafka has the checkpoint too: set it aside and start an empty one.
    Replace,
    Fail,
}

impl State {
    /// Opens or makes the database in `folder`.
    pub fn open(folder: &Path, if_damaged: IfDamaged) -> Result<Self> {
        let lock = lock(folder)?;
        let path = folder.join("sled");
        let db =
            match open_whole(&path) {
                Err(error) if !is_damage(&error) => Err(error),
                Err(error) if if_damaged == IfDamaged::Fail => Err(error
                    .context("it is damaged, and nothing else has a copy: restore it, or delete it to start again")),
                Err(error) => {
                    let aside = folder.join("sled.damaged");
                    tracing::warn!(
                        "{} is damaged ({error:#}); moving it to {} and repairing from Kafka",
                        path.display(),
                        aside.display()
                    );
                    let _ = fs::remove_dir_all(&aside);
                    fs::rename(&path, &aside).map_err(anyhow::Error::from).and_then(|()| open_whole(&path))
                }
                whole => whole,
            };
        let db = db.with_context(|| format!("cannot open the state in {}", folder.display()))?;
        Ok(Self { db, folder: folder.to_owned(), _lock: lock })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn checkpoint(&self) -> Result<Option<Checkpoint>> {
        self.get(CURSOR.as_bytes())?.map(|bytes| Checkpoint::from_bytes(&bytes)).transpose()
    }

    /// Applies `batch` and moves the cursor, atomically and durably.
    pub fn commit(&self, mut batch: Changes, checkpoint: &Checkpoint) -> Result<()> {
        batch.insert(CURSOR, checkpoint.to_bytes());
        self.apply(batch)?;
        let (hidden, copy) = (self.folder.join(".checkpoint.json"), self.folder.join(CURSOR_COPY));
        let written = fs::write(&hidden, checkpoint.to_bytes()).and_then(|()| fs::rename(&hidden, &copy));
        written.with_context(|| format!("cannot write {}", copy.display()))
    }

    /// The cursor in `folder` as another process may see it, beside one that has the lock. It may be a commit behind.
    pub fn peek(folder: &Path) -> Result<Option<Checkpoint>> {
        let path = folder.join(CURSOR_COPY);
        match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            read => anyhow::Ok(read?).and_then(|bytes| Checkpoint::from_bytes(&bytes)).map(Some),
        }
        .with_context(|| format!("cannot read {}", path.display()))
    }

    /// Applies `batch`, atomically and durably.
    pub fn apply(&self, batch: Changes) -> Result<()> {
        let outcome = self.db.apply_batch(batch.0).and_then(|()| self.db.flush());
        outcome.map(drop).with_context(|| format!("cannot write the state in {}", self.folder.display()))
    }

    pub fn get(&self, key: &[u8]) -> Result<Option<Bytes>> {
        Ok(self.db.get(key).with_context(|| self.cannot_read())?.map(Bytes::from_owner))
    }

    /// The entries whose keys start with `prefix` and are above `after`, in order.
    pub fn scan<'s>(
        &'s self,
        prefix: &'s [u8],
        after: Option<&[u8]>,
    ) -> impl Iterator<Item = Result<(Bytes, Bytes)>> + use<'s> {
        use std::ops::Bound::{Excluded, Included, Unbounded};
        let from = after.filter(|after| *after >= prefix).map_or(Included(prefix), Excluded);
        let entries = self
            .db
            .range::<&[u8], _>((from, Unbounded))
            .map(|entry| entry.map(shared).with_context(|| self.cannot_read()));
        entries.take_while(move |entry| entry.as_ref().map_or(true, |(key, _)| key.starts_with(prefix)))
    }

    /// Adds the removal of every key from `first` to `last` to `changes`.
    pub fn remove_range(&self, first: &[u8], last: &[u8], changes: &mut Changes) -> Result<()> {
        for key in self.db.range(first..=last).keys() {
            changes.remove(key.with_context(|| self.cannot_read())?);
        }
        Ok(())
    }

    fn cannot_read(&self) -> String {
        format!("cannot read the state in {}", self.folder.display())
    }
}

fn shared((key, value): (sled::IVec, sled::IVec)) -> (Bytes, Bytes) {
    (Bytes::from_owner(key), Bytes::from_owner(value))
}

/// The key under which a table's row is kept.
pub fn row_key(table: &str, key: &[u8]) -> Vec<u8> {
    [b"k", table.as_bytes(), b"/", key].concat()
}

/// sled has a lock of its own, but reports it like damage, and a database that is in use must never be replaced.
fn lock(folder: &Path) -> Result<File> {
    let cannot_use = || format!("cannot use {} for the state (--state-dir)", folder.display());
    fs::create_dir_all(folder).with_context(cannot_use)?;
    let file = File::options().create(true).append(true).open(folder.join("lock")).with_context(cannot_use)?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => bail!(Locked(folder.to_owned())),
        Err(TryLockError::Error(error)) => Err(error).with_context(cannot_use),
    }
}

/// Opens the database and reads its bookkeeping, so that damage shows now. sled may panic on it.
fn open_whole(path: &Path) -> Result<sled::Db> {
    let config =
        sled::Config::new().path(path).cache_capacity(CACHE_BYTES).segment_size(SEGMENT_BYTES).flush_every_ms(None);
    let open = || {
        let started = Instant::now();
        let db = loop {
            match config.open() {
                // A database that this process has just closed stays locked until sled's threads let go of it.
                Err(error) if is_lock(&error) && started.elapsed() < Duration::from_secs(2) => {
                    std::thread::sleep(Duration::from_millis(10));
                }
                outcome => break outcome?,
            }
        };
        db.get(CURSOR)?.map(|bytes| Checkpoint::from_bytes(&bytes)).transpose()?;
        db.scan_prefix("x").try_for_each(|entry| journal::check(shared(entry?)))?;
        Ok(db)
    };
    crate::observe::log::without_panic_message(|| std::panic::catch_unwind(AssertUnwindSafe(open)))
        .unwrap_or_else(|_| Err(anyhow!("sled cannot make sense of its files")))
}

fn is_lock(error: &sled::Error) -> bool {
    matches!(error, sled::Error::Io(error) if error.to_string().contains("could not acquire lock"))
}

/// A full disk, a missing permission or a newer format is not damage.
fn is_damage(error: &anyhow::Error) -> bool {
    match error.downcast_ref::<sled::Error>() {
        Some(sled::Error::Io(io)) => {
            use ErrorKind::{AlreadyExists, InvalidData, IsADirectory, NotADirectory, NotFound, UnexpectedEof};
            matches!(io.kind(), UnexpectedEof | InvalidData | NotFound | IsADirectory | NotADirectory | AlreadyExists)
        }
        _ => Cause::of(error).is_none(),
    }
}
