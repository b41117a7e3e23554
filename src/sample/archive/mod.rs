//! Writes history archives into a folder as stellar-core would, with only the files that hold state.

mod base;
mod list;

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use flate2::Compression;
use flate2::write::GzEncoder;
use stellar_xdr as xdr;

use super::{Chain, PASSPHRASE, header_of};
pub use crate::source::archive::list::BucketHash;
use crate::source::archive::list::{ROOT_KEY, State, headers_key, state_key};
pub use list::{Bucket, Buckets, Record, framed};

/// How far back a chain may fork and still have whole files of headers.
const KEPT_HEADERS: usize = 256;

/// An archive in a folder. Each file appears whole or not at all, and a state file after all that it names.
#[derive(Debug)]
pub struct ArchiveWriter {
    root: PathBuf,
    frequency: u32,
    headers: BTreeMap<u32, xdr::LedgerHeaderHistoryEntry>,
}

impl ArchiveWriter {
    /// An archive of the sample network, with a checkpoint every `frequency` ledgers: 64, or 8 as on a local network.
    ///
    /// Makes the folder, with a root file that names no checkpoint. Files that are there stay.
    pub fn create(root: &Path, frequency: u32) -> Result<Self> {
        let writer = Self { root: root.to_owned(), frequency, headers: BTreeMap::new() };
        if !root.join(ROOT_KEY).exists() {
            writer.put(&root.join(ROOT_KEY), &writer.state_file(&Buckets::default(), 0)?)?;
        }
        Ok(writer)
    }

    pub fn state_path(&self, checkpoint: u32) -> PathBuf {
        self.root.join(state_key(checkpoint))
    }

    pub fn bucket_path(&self, hash: BucketHash) -> PathBuf {
        self.root.join(hash.key())
    }

    /// Takes the ledger that `chain` has just yielded, and publishes it if it is a checkpoint and the chain keeps
    /// [buckets](Chain::keep_buckets).
    pub fn append(&mut self, meta: &xdr::LedgerCloseMeta, chain: &Chain) -> Result<()> {
        let header = header_of(meta);
        let ledger = header.header.ledger_seq;
        self.headers.insert(ledger, header.clone());
        if self.headers.len() > KEPT_HEADERS {
            self.headers.pop_first();
        }
        let Some(buckets) = chain.buckets().filter(|_| ledger % self.frequency == self.frequency - 1) else {
            return Ok(());
        };
        self.publish(buckets, self.headers.range(ledger + 1 - self.frequency..=ledger).map(|(_, header)| header))
    }

    /// Publishes `buckets` as the state after the last of `headers`, unless they are published already.
    pub fn publish<'a>(
        &self,
        buckets: &Buckets,
        headers: impl DoubleEndedIterator<Item = &'a xdr::LedgerHeaderHistoryEntry> + Clone,
    ) -> Result<()> {
        let checkpoint = headers.clone().next_back().context("a checkpoint needs its header")?.header.ledger_seq;
        let state = self.state_file(buckets, checkpoint)?;
        let headers = gzip(headers.map(framed))?;
        let headers_path = self.root.join(headers_key(checkpoint));
        let holds = |path: &Path, bytes: &[u8]| fs::read(path).is_ok_and(|stored| stored == bytes);
        if holds(&self.state_path(checkpoint), &state) && holds(&headers_path, &headers) {
            return Ok(());
        }
        for bucket in buckets.with_content().filter(|bucket| !self.bucket_path(bucket.hash()).exists()) {
            self.put(&self.bucket_path(bucket.hash()), &gzip(bucket.pieces())?)?;
        }
        self.put(&headers_path, &headers)?;
        self.put(&self.state_path(checkpoint), &state)?;
        self.put(&self.root.join(ROOT_KEY), &state)
    }

    fn state_file(&self, buckets: &Buckets, current_ledger: u32) -> Result<Vec<u8>> {
        let state = State { current_ledger, network_passphrase: Some(PASSPHRASE.to_owned()), ..buckets.state() };
        Ok(serde_json::to_vec_pretty(&state)?)
    }

    fn put(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        super::lake::publish(&self.root, path, bytes)
    }
}

fn gzip(mut pieces: impl Iterator<Item = impl AsRef<[u8]>>) -> Result<Vec<u8>> {
    let mut file = GzEncoder::new(Vec::new(), Compression::default());
    pieces.try_for_each(|piece| file.write_all(piece.as_ref()))?;
    Ok(file.finish()?)
}
