//! Writes ledgers into a folder as Galexie would.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use stellar_xdr as xdr;

use super::{PASSPHRASE, header_of};
use crate::ledger::{Network, to_xdr};
use crate::source::lake::{FileRange, Layout, Manifest};

/// A lake in a folder. Each file appears whole or not at all.
#[derive(Debug)]
pub struct LakeWriter {
    root: PathBuf,
    layout: Layout,
    batch: Vec<xdr::LedgerCloseMeta>,
}

impl LakeWriter {
    /// A lake of the sample network, with one ledger a file.
    pub fn create(root: &Path) -> Result<Self> {
        Self::with_layout(root, PASSPHRASE, 1, Layout::default().batches_per_partition)
    }

    /// Makes the folder and its manifest. Files that are there stay.
    pub fn with_layout(
        root: &Path,
        passphrase: &str,
        ledgers_per_batch: u32,
        batches_per_partition: u32,
    ) -> Result<Self> {
        let layout = Layout { ledgers_per_batch, batches_per_partition };
        let writer = Self { root: root.to_owned(), layout, batch: Vec::new() };
        let manifest = Manifest { network: Some(Network::new(passphrase)), layout };
        writer.publish(&root.join(Manifest::KEY), manifest.to_json().as_bytes())?;
        Ok(writer)
    }

    /// The file that holds a ledger.
    pub fn path(&self, ledger: u32) -> PathBuf {
        self.root.join(self.layout.key(ledger))
    }

    /// The last ledger of the newest file. Older files may have been deleted.
    pub(crate) fn newest(&self) -> Result<Option<u32>> {
        let names = |folder: &Path| {
            let entries = fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))?;
            entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect::<Result<BTreeSet<_>>>()
        };
        // The newest names sort first.
        for partition in names(&self.root)?.iter().filter(|name| FileRange::of_folder(name).is_some()) {
            if let Some(file) = names(&self.root.join(partition))?.iter().find_map(|name| FileRange::of_file(name)) {
                return Ok(Some(file.last));
            }
        }
        Ok(None)
    }

    /// Adds ledgers, and writes each file that they complete.
    pub fn append(&mut self, metas: impl IntoIterator<Item = xdr::LedgerCloseMeta>) -> Result<()> {
        for meta in metas {
            let sequence = header_of(&meta).header.ledger_seq;
            self.batch.push(meta);
            if sequence == self.layout.batch(sequence).last {
                let metas = std::mem::take(&mut self.batch);
                self.publish(&self.path(sequence), &zstd::bulk::compress(&Self::batch_xdr(&metas), 3)?)?;
            }
        }
        Ok(())
    }

    /// What a file with these ledgers holds before it is compressed.
    pub fn batch_xdr(metas: &[xdr::LedgerCloseMeta]) -> Vec<u8> {
        let sequence = |meta: Option<_>| meta.map_or(0, |meta| header_of(meta).header.ledger_seq);
        let head = [sequence(metas.first()), sequence(metas.last()), metas.len() as u32];
        head.into_iter().flat_map(u32::to_be_bytes).chain(metas.iter().flat_map(to_xdr)).collect()
    }

    /// Puts `bytes` at `path`, in one step.
    pub fn publish(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        publish(&self.root, path, bytes)
    }
}

/// Puts `bytes` at `path`, which is under `root`, in one step.
pub(super) fn publish(root: &Path, path: &Path, bytes: &[u8]) -> Result<()> {
    let hidden = root.join(".upload");
    let write = || {
        fs::create_dir_all(path.parent().unwrap_or(root))?;
        fs::write(&hidden, bytes)?;
        fs::rename(&hidden, path)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
