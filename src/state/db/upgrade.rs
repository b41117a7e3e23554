//! From layout 1 to layout 2.
//!
//! sled never forgets a page that it has had, so the rows are copied to a new database, which then takes the place of
//! the old one. Until that moment the old one is the store, and is not changed.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::ops::Bound;
use std::path::Path;

use anyhow::Result;

use super::store::Store;
use super::{DATABASE, block, entries, tree};

pub const NEW: &str = "sled.new";
pub const OLD: &str = "sled.old";
const COPY_BYTES: usize = 4 << 20;

/// Gives layout 2 to the store in `folder`.
pub fn upgrade(mut store: Store, folder: &Path) -> Result<Store> {
    if !store.has_rows()? {
        store.start_packing()?;
        return Ok(store);
    }
    tracing::info!("copying the rows in {} to a smaller format; this is done once", folder.display());
    let path = folder.join(DATABASE);
    let new = folder.join(NEW);
    copy(&store, &new)?;
    drop(store);
    tree::await_closed(&path)?;
    tree::await_closed(&new)?;
    sync(&new)?;
    fs::rename(&path, folder.join(OLD))?;
    recover(folder)?;
    Store::open(&path)
}

pub fn copy(old: &Store, path: &Path) -> Result<()> {
    let mut new = Store::open(path)?;
    new.start_packing()?;
    let mut changes = Vec::new();
    let mut bytes = 0;
    for entry in entries(Bound::Unbounded, |from| old.entries(from)) {
        let change = entry.map(|(key, value)| (key, Some(value)))?;
        bytes += block::size(&change);
        changes.push(change);
        if bytes >= COPY_BYTES {
            new.write_in_steps(&std::mem::take(&mut changes))?;
            bytes = 0;
        }
    }
    new.write_in_steps(&changes)
}

/// sled does not sync its smaller files or its folders, and the only other copy is about to go.
fn sync(path: &Path) -> Result<()> {
    if path.is_dir() {
        fs::read_dir(path)?.try_for_each(|entry| sync(&entry?.path()))?;
    }
    Ok(File::open(path)?.sync_all()?)
}

/// Completes an upgrade that has moved the old database aside, and clears away what any other has left.
pub fn recover(folder: &Path) -> Result<()> {
    let path = folder.join(DATABASE);
    if !path.exists() && folder.join(OLD).exists() && folder.join(NEW).exists() {
        fs::rename(folder.join(NEW), path)?;
        File::open(folder)?.sync_all()?;
    }
    for name in [NEW, OLD] {
        match fs::remove_dir_all(folder.join(name)) {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            removed => removed?,
        }
    }
    Ok(())
}
