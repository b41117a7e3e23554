//! New files in place of old ones with other names, which no store can do in one step.
//!
//! 1. The new files go into the output's own folder, where readers do not look.
//! 2. A record lists them, and the old files. From here on the swap is only ever finished, never taken back.
//! 3. The new files get their names.
//! 4. The old ones are deleted, and last the record.
//!
//! So no ledger is ever missing. Steps 3 and 4 can be repeated and need nothing but the output. Every run therefore
//! begins by finishing the swaps that it finds, from any machine, and need not know whether their writers are dead.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::names::Part;
use super::store::{Store, own};
use crate::failpoint::failpoint;
use crate::objects::Allowed;
use crate::state::random_id;

const ENDING: &str = ".swap";

/// A stored format.
#[derive(Serialize, Deserialize)]
struct Swap {
    /// Each file's name in the output's own folder, and the path that it is to have.
    new: Vec<(String, String)>,
    old: Vec<String>,
}

/// Gives each local file of `new` its path in the store, and deletes `old`, all of whose ledgers they must have.
pub fn run(store: &Store, new: &[(&Path, &str)], old: Vec<String>) -> Result<()> {
    let mut swap = Swap { new: Vec::new(), old };
    let mut sources = Vec::new();
    for &(file, path) in new {
        let name = file.file_name().unwrap_or_default().to_string_lossy().into_owned();
        store.put(file, &own(&name))?;
        sources.push(if let Store::Folder(root) = store { root.join(own(&name)) } else { file.to_owned() });
        swap.new.push((name, path.to_owned()));
    }
    failpoint("before-swap")?;
    let record = format!("{}{ENDING}", random_id());
    if store.write(&record, &swap)? == Allowed::No {
        bail!("cannot upload {}: access is denied", store.describe(&own(&record)));
    }
    for (source, (_, path)) in sources.iter().zip(&swap.new) {
        failpoint("mid-swap")?;
        store.put(source, path)?;
    }
    swap.delete_old(store)?;
    swap.forget(store, &record)
}

/// Finishes the swaps that other runs have begun.
pub fn finish_all(store: &Store) -> Result<()> {
    let names = store.list(&own(""))?.unwrap_or_default();
    for record in names.iter().filter(|name| name.ends_with(ENDING)) {
        let swap: Swap = match store.read(record)? {
            Allowed::Yes(Some(swap)) => swap,
            Allowed::Yes(None) => continue,
            Allowed::No => bail!("cannot read {}: access is denied", store.describe(&own(record))),
        };
        ensure!(swap.stays_in_output(), "{} names files that are no export's", store.describe(&own(record)));
        tracing::info!("finishing a replacement of files that another run has begun in {}", store.describe(""));
        let mut is_whole = true;
        for (name, path) in &swap.new {
            store.put_stored(&own(name), path)?;
            is_whole &= store.has(path)?;
        }
        if is_whole {
            swap.delete_old(store)?;
        } else {
            tracing::warn!("some of its new files were taken away, so these old ones stay: {}", swap.old.join(", "));
        }
        swap.forget(store, record)?;
    }
    Ok(())
}

impl Swap {
    fn paths(&self) -> impl Iterator<Item = &String> {
        self.new.iter().map(|(_, path)| path).chain(&self.old)
    }

    fn stays_in_output(&self) -> bool {
        let is_part = |path: &String| Part::at(path).is_some() && !path.starts_with('/') && !path.contains("..");
        self.paths().all(is_part) && self.new.iter().all(|(name, _)| !name.contains('/'))
    }

    fn sync(&self, store: &Store) -> Result<()> {
        store.sync(self.paths().map(|path| path.rsplit_once('/').map_or("", |(folder, _)| folder)))
    }

    fn delete_old(&self, store: &Store) -> Result<()> {
        self.sync(store)?;
        for path in &self.old {
            failpoint("mid-swap")?;
            store.remove(path)?;
        }
        self.sync(store)
    }

    fn forget(&self, store: &Store, record: &str) -> Result<()> {
        self.new.iter().try_for_each(|(name, _)| store.remove(&own(name)))?;
        store.remove(&own(record))?;
        // A record that a power cut brought back would name the next files that are begun under these names.
        store.sync([own("").as_str()])
    }
}
