//! History archives: every ledger entry as of a checkpoint.
//!
//! An archive is not trusted. A ledger's header commits to the hashes of up to 44 buckets (`list`), each a sorted file
//! of entries and tombstones (`bucket`). All are fetched from any of the `mirrors` and checked (`cache`) before the
//! first entry is yielded, and then read side by side, the newest record of a key hiding the others (`merge`).

mod bucket;
mod cache;
mod history;
mod lifetimes;
pub mod list;
mod merge;
mod mirrors;
mod records;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use anyhow::Result;
use stellar_xdr as xdr;

use super::Source;
use crate::error::{Cause, fault};
use crate::ledger::{Network, Position};
use crate::shutdown::Shutdown;
use crate::tables::{DeployedAssets, Snapshot, TableId};
pub use history::{HistoryArchive, default_roots, may_be_checkpoint};
pub use lifetimes::entries_for;

const OTHER_CHAIN: &str =
    "the archive was altered, or is of another chain, as after a reset of the network; check --archive";

/// The state of a network at its checkpoints. Its calls block, and end with `Stopped` on `shutdown`.
pub trait Archive: Send + Sync {
    /// The newest checkpoint that is published, and is in `within`.
    fn newest(&self, within: std::ops::RangeInclusive<u32>, shutdown: &Shutdown) -> Result<Option<u32>>;

    /// The archive's own header of a checkpoint's ledger. It matches its hash, and is no more trusted than the archive.
    fn header(&self, checkpoint: u32, shutdown: &Shutdown) -> Result<xdr::LedgerHeaderHistoryEntry>;

    /// The entries after the ledger of `header`, proven against its `bucketListHash`, in a fixed order.
    ///
    /// It downloads and checks all that it needs before it returns. The thread that iterates needs
    /// [`STACK_BYTES`](crate::ledger::STACK_BYTES) of stack.
    fn entries(&self, header: &xdr::LedgerHeader, scan: &Scan, shutdown: &Shutdown) -> Result<Chunks>;

    /// Deletes what was downloaded.
    fn clear(&self) -> Result<()>;
}

pub type Chunks = Box<dyn Iterator<Item = Result<Chunk>> + Send>;

/// Which entries to read.
#[derive(Clone, Debug, Default)]
pub struct Scan {
    pub types: Vec<xdr::LedgerEntryType>,
    /// Whether the hot archive is wanted too.
    pub archived: bool,
    /// Only the entries after this [`Chunk::last_key`].
    pub after: Option<String>,
}

impl Scan {
    /// All that the rows of `tables` come from.
    pub fn for_tables(tables: &[TableId]) -> Self {
        let types = tables.iter().flat_map(|table| table.profile().entry_types).copied().collect();
        Self { types, archived: tables.iter().any(|table| table.profile().reads_archived), after: None }
    }
}

/// A run of entries, of about a megabyte at most unless it is a single one.
#[derive(Debug, Default)]
pub struct Chunk {
    pub live: Vec<xdr::LedgerEntry>,
    /// Those in the hot archive, from the same run of keys.
    pub archived: Vec<xdr::LedgerEntry>,
    /// The XDR of the run's last `LedgerKey`, in base64.
    pub last_key: String,
    /// The part of the scan that is done after this, from 0 to 1.
    pub done: f64,
    /// Those of the whole checkpoint, wherever the scan began.
    pub deployed: Arc<DeployedAssets>,
    /// See [`entries_for`].
    pub lifetime_keys: Vec<xdr::LedgerKey>,
}

impl Chunk {
    /// Its entries, for rows that are stamped with the ledger `stamp`.
    pub fn snapshot<'a>(&'a self, network: &'a Network, stamp: Position) -> Snapshot<'a> {
        let Self { live, archived, deployed, lifetime_keys, .. } = self;
        Snapshot { network, stamp, live, archived, deployed, lifetime_keys }
    }
}

/// The header of ledger `at`, as `source` proves it. One from the archive counts only if the source's next ledger
/// links to it.
pub fn proven_header(
    source: &dyn Source,
    archive: &dyn Archive,
    at: u32,
    shutdown: &Shutdown,
) -> Result<(Position, xdr::LedgerHeader)> {
    let own = super::inspect(source, at, |meta| (meta.position, meta.header.value.header.clone()));
    if let Some(found) = shutdown.block_on(own)? {
        return Ok(found);
    }
    let next = at.saturating_add(1);
    let Some(parent) = shutdown.block_on(super::inspect(source, next, |meta| meta.parent_hash()))? else {
        let missing = shutdown.block_on(async { Ok(source.explain_missing(next).await) })?;
        // The source's own advice is to start later, which does not help here.
        if Cause::of(&missing) == Some(Cause::Gone) {
            fault!(
                Gone,
                "{} has neither ledger {at} nor the next, so nothing proves the archive's checkpoint {at}", source.name();
                "use a --source that goes back that far"
            );
        }
        return Err(missing);
    };
    let entry = archive.header(at, shutdown)?;
    if entry.hash.0 != parent {
        fault!(
            Mismatch,
            "the archive's ledger {at} is not the one that ledger {next} of {} follows", source.name();
            "{OTHER_CHAIN}"
        );
    }
    Ok((Position::of(&entry)?, entry.header))
}
