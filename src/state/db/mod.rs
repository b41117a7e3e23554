//! A pipeline's database: an ordered map whose keys start with a letter.
//!
//! It is sled, until the embedded store, which may have many millions of rows, moves it to fjall.

mod blocks;
mod changes;
mod database;
mod layout;
mod store;
#[cfg(test)]
mod tests;
mod tree;
mod upgrade;

use std::fmt;
use std::fs::{self, File, TryLockError};
use std::ops::Bound;
use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use bytes::Bytes;
use parking_lot::RwLock;

pub use self::changes::Changes;
use self::changes::{CURSOR, Entry};
use self::database::Database;
use self::store::Store;
use self::tree::Tree;
use self::upgrade::{SLED, STORE};
use super::{Checkpoint, journal};
use crate::error::{Cause, unless_missing};

/// A file for `status` and `check`, which the lock keeps out. No run goes on from it.
const CURSOR_COPY: &str = "checkpoint.json";
/// The keys that [`State::clear_prefix`] removes at a time.
const CLEARED_KEYS: usize = 4_096;
const AFTER_FAILURE: &str = "an earlier write has failed";

/// One pipeline's database, locked against other processes.
pub struct State {
    /// A write keeps readers out until it is whole. One that fails leaves none, since it may be half done.
    database: RwLock<Option<Database>>,
    folder: PathBuf,
    _lock: File,
}

impl fmt::Debug for State {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("State").field(&self.folder).finish()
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
    /// Opens or makes the database in `folder`. One of an earlier release stays as it is until the first write.
    pub fn open(folder: &Path, if_damaged: IfDamaged) -> Result<Self> {
        let lock = lock(folder)?;
        let database = open_or_replace(folder, if_damaged);
        let database = database.with_context(|| format!("cannot open the state in {}", folder.display()))?;
        Ok(Self { database: RwLock::new(Some(database)), folder: folder.to_owned(), _lock: lock })
    }

    /// Makes it fit for any number of keys, unless it is. That copies all that it holds, and a crash loses nothing.
    pub fn become_store(&self) -> Result<()> {
        self.write(|database| match database {
            Database::Tree(tree) => upgrade::move_to_store(tree, &self.folder).map(Database::Store),
            Database::Store(_) => Ok(database),
        })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn checkpoint(&self) -> Result<Option<Checkpoint>> {
        let read = |bytes: Bytes| match Checkpoint::from_bytes(&bytes)? {
            // It is only a copy, and its declarations are in Kafka.
            copy if copy.format.is_kafka() => Ok(copy),
            own => own.with_declarations(|key| self.get(key.as_bytes())),
        };
        self.get(CURSOR.as_bytes())?.map(read).transpose()
    }

    /// Applies `changes` and moves the cursor, atomically and durably.
    pub fn commit(&self, mut changes: Changes, checkpoint: &Checkpoint) -> Result<()> {
        let cursor = checkpoint.to_bytes();
        changes.insert(CURSOR, &cursor);
        self.apply(changes)?;
        let hidden = self.folder.join(".checkpoint.json");
        let copy = self.folder.join(CURSOR_COPY);
        let written = fs::write(&hidden, cursor).and_then(|()| fs::rename(&hidden, &copy));
        written.with_context(|| format!("cannot write {}", copy.display()))
    }

    /// The cursor in `folder` as another process may see it, beside one that has the lock. It may be a commit behind.
    pub fn peek(folder: &Path) -> Result<Option<Checkpoint>> {
        let path = folder.join(CURSOR_COPY);
        let read = || unless_missing(fs::read(&path))?.map(|bytes| Checkpoint::from_bytes(&bytes)).transpose();
        read().with_context(|| format!("cannot read {}", path.display()))
    }

    /// Applies `changes`, atomically and durably.
    pub fn apply(&self, changes: Changes) -> Result<()> {
        self.write(|mut database| database.apply(changes.into_sorted()).map(|()| database))
    }

    /// Removes every key that starts with `prefix`, in bounded memory. A crash may leave some of them.
    pub fn clear_prefix(&self, prefix: &[u8]) -> Result<()> {
        let mut entries = self.scan(prefix, None);
        loop {
            let mut removals = Changes::default();
            for entry in entries.by_ref().take(CLEARED_KEYS) {
                removals.remove(entry?.0);
            }
            if removals.is_empty() {
                return Ok(());
            }
            self.apply(removals)?;
        }
    }

    pub fn get(&self, key: &[u8]) -> Result<Option<Bytes>> {
        self.read(|database| database.get(key))
    }

    /// The entries whose keys start with `prefix` and are above `after`, in order. Writes may come between two of
    /// them. An entry shares its memory with its neighbours, so copy the few that are kept for long.
    pub fn scan<'s>(
        &'s self,
        prefix: &'s [u8],
        after: Option<&[u8]>,
    ) -> impl Iterator<Item = Result<(Bytes, Bytes)>> + use<'s> {
        let from = after.filter(|after| *after >= prefix).map_or(Bound::Included(prefix), Bound::Excluded);
        entries(from, move |from| self.read(|database| database.page(from, |key| key.starts_with(prefix))))
    }

    /// Adds the removal of every key from `first` to `last` to `changes`.
    pub fn remove_range(&self, first: &[u8], last: &[u8], changes: &mut Changes) -> Result<()> {
        let page = |from: Bound<&[u8]>| self.read(|database| database.page(from, |key| key <= last));
        entries(Bound::Included(first), page).try_for_each(|entry| entry.map(|(key, _)| changes.remove(key)))
    }

    fn read<T>(&self, read: impl FnOnce(&Database) -> Result<T>) -> Result<T> {
        let outcome = self.database.read().as_ref().context(AFTER_FAILURE).and_then(read);
        outcome.with_context(|| format!("cannot read the state in {}", self.folder.display()))
    }

    fn write(&self, write: impl FnOnce(Database) -> Result<Database>) -> Result<()> {
        let mut database = self.database.write();
        let written = database.take().context(AFTER_FAILURE).and_then(write);
        *database = Some(written.with_context(|| format!("cannot write the state in {}", self.folder.display()))?);
        Ok(())
    }
}

/// Every entry from `from` on, of which `next_few` reads some at a time. It ends after an error.
fn entries<F>(from: Bound<&[u8]>, next_few: F) -> impl Iterator<Item = Result<Entry>> + use<F>
where
    F: Fn(Bound<&[u8]>) -> Result<Vec<Entry>>,
{
    let mut from = Some(from.map(Bytes::copy_from_slice));
    let mut read = Vec::new().into_iter();
    std::iter::from_fn(move || {
        if read.len() == 0 {
            read = match next_few(from.take()?.as_ref().map(|key| &key[..])) {
                Ok(few) => few.into_iter(),
                Err(error) => return Some(Err(error)),
            };
            from = read.as_slice().last().map(|(key, _)| Bound::Excluded(key.clone()));
        }
        read.next().map(Ok)
    })
}

/// The key under which a table's row is kept.
pub fn row_key(table: &str, key: &[u8]) -> Vec<u8> {
    [b"k", table.as_bytes(), b"/", key].concat()
}

/// sled reports its own lock like damage, and a database that is in use must never be replaced.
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

fn open_or_replace(folder: &Path, if_damaged: IfDamaged) -> Result<Database> {
    let path = folder.join(SLED);
    let damage = match upgrade::recover(folder).and_then(|()| open_whole(folder)) {
        Err(error) if is_damage(&error) => error,
        outcome => return outcome,
    };
    if if_damaged == IfDamaged::Fail || folder.join(STORE).exists() {
        return Err(
            damage.context("it is damaged, and nothing else has a copy: restore it, or delete it to start again")
        );
    }
    let aside = folder.join("sled.damaged");
    tracing::warn!(
        "{} is damaged ({damage:#}); moving it to {} and repairing from Kafka",
        path.display(),
        aside.display()
    );
    let _ = fs::remove_dir_all(&aside);
    fs::rename(&path, &aside)?;
    open_whole(folder)
}

/// Opens the database and reads its cursor and journal, so that damage shows now. sled may panic on it.
fn open_whole(folder: &Path) -> Result<Database> {
    let open = || {
        let database = match folder.join(STORE).exists() {
            true => Database::Store(Store::open(&folder.join(STORE))?),
            false => Database::Tree(Tree::open(&folder.join(SLED))?),
        };
        database.get(CURSOR.as_bytes())?.map(|bytes| Checkpoint::from_bytes(&bytes)).transpose()?;
        let prefix = journal::PREFIX.as_bytes();
        entries(Bound::Included(prefix), |from| database.page(from, |key| key.starts_with(prefix)))
            .try_for_each(|entry| journal::check(entry?))?;
        Ok(database)
    };
    crate::observe::log::without_panic_message(|| std::panic::catch_unwind(AssertUnwindSafe(open)))
        .unwrap_or_else(|_| Err(anyhow!("its files make no sense")))
}

/// A full disk, a missing permission or a newer format is not damage.
fn is_damage(error: &anyhow::Error) -> bool {
    !tree::is_environmental(error) && Cause::of(error).is_none()
}
