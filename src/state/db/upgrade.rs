//! Moves an embedded store from sled to fjall.
//!
//! Everything is copied into a folder that gets its name only when it is whole. Until then sled is the store, and is not
//! changed. Afterwards a stub takes sled's place, which earlier releases refuse: without one they would start again.

use std::fs::{self, File};
use std::ops::Bound;
use std::path::Path;

use anyhow::Result;

use super::changes::CURSOR;
use super::layout;
use super::store::Store;
use super::tree::{self, Tree};
use crate::error::unless_missing;
use crate::failpoint::failpoint;

pub const SLED: &str = "sled";
pub const STORE: &str = "store";
pub const COPY: &str = "store.new";
pub const STUB: &str = "sled.stub";
/// Release 0.2 changed layouts through these two.
pub const NEW_SLED: &str = "sled.new";
pub const OLD_SLED: &str = "sled.old";
const COPIED_BYTES: usize = 4 << 20;

/// Moves all that `tree` holds into a new store in `folder`.
pub fn move_to_store(tree: Tree, folder: &Path) -> Result<Store> {
    if tree.get(CURSOR.as_bytes())?.is_some() {
        tracing::info!("copying the store in {} to this release's format; this is done once", folder.display());
    }
    copy(&tree, &folder.join(COPY))?;
    drop(tree);
    write_stub(&folder.join(STUB))?;
    tree::await_closed(&folder.join(SLED))?;
    fs::rename(folder.join(COPY), folder.join(STORE))?;
    File::open(folder)?.sync_all()?;
    failpoint("mid-move")?;
    recover(folder)?;
    Store::open(&folder.join(STORE))
}

pub fn copy(tree: &Tree, path: &Path) -> Result<()> {
    let store = Store::create(path)?;
    let mut changes = Vec::new();
    let mut bytes = 0;
    for entry in tree.entries(Bound::Unbounded) {
        let (key, value) = entry?;
        bytes += key.len() + value.len();
        changes.push((key, Some(value)));
        if bytes >= COPIED_BYTES {
            store.apply(std::mem::take(&mut changes))?;
            bytes = 0;
        }
    }
    failpoint("mid-move")?;
    store.apply(changes)
}

/// Release 0.2 refuses its layout, and release 0.1 its cursor.
pub fn write_stub(path: &Path) -> Result<()> {
    let cursor = format!(r#"{{"version":{}}}"#, layout::LATEST);
    Tree::open(path)?.apply(vec![(CURSOR.into(), Some(cursor.into()))])?;
    tree::await_closed(path)
}

/// Completes a move that a crash has cut short after its copy became the store, and clears away what any other has left.
pub fn recover(folder: &Path) -> Result<()> {
    let has = |name| folder.join(name).exists();
    let successor = match has(STORE) {
        true => has(STUB).then_some(STUB),
        false => (!has(SLED) && has(OLD_SLED) && has(NEW_SLED)).then_some(NEW_SLED),
    };
    if let Some(successor) = successor {
        remove(&folder.join(SLED))?;
        fs::rename(folder.join(successor), folder.join(SLED))?;
        File::open(folder)?.sync_all()?;
    }
    [COPY, STUB, NEW_SLED, OLD_SLED].into_iter().try_for_each(|name| remove(&folder.join(name)))
}

fn remove(path: &Path) -> Result<()> {
    Ok(unless_missing(fs::remove_dir_all(path)).map(drop)?)
}
