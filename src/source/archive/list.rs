//! An archive's file names, and its state file, which lists the buckets of a checkpoint.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::error::fault;
use crate::version;

/// The state file of the newest checkpoint.
pub const ROOT_KEY: &str = ".well-known/stellar-history.json";
pub const LEVELS: usize = 11;
/// From this protocol on there is a hot archive, and a header's hash covers it.
pub const HOT_ARCHIVE_PROTOCOL: u32 = 23;
const NEWEST_VERSION: u32 = 2;

/// The SHA-256 of a bucket's records, which names it. An empty bucket has zeros, and no file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct BucketHash(#[serde(with = "const_hex::serde::no_prefix")] pub [u8; 32]);

impl BucketHash {
    pub(crate) fn is_empty(self) -> bool {
        self == Self::default()
    }

    pub(crate) fn file_name(self) -> String {
        format!("bucket-{}.xdr.gz", const_hex::encode(self.0))
    }

    pub(crate) fn key(self) -> String {
        key("bucket", &const_hex::encode(self.0), "xdr.gz")
    }
}

pub fn state_key(checkpoint: u32) -> String {
    key("history", &format!("{checkpoint:08x}"), "json")
}

pub fn headers_key(checkpoint: u32) -> String {
    key("ledger", &format!("{checkpoint:08x}"), "xdr.gz")
}

fn key(category: &str, hex: &str, extension: &str) -> String {
    format!("{category}/{}/{}/{}/{category}-{hex}.{extension}", &hex[..2], &hex[2..4], &hex[4..6])
}

/// The two bucket lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum List {
    Live,
    /// Entries that were evicted and can be restored.
    HotArchive,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Level {
    pub curr: BucketHash,
    pub snap: BucketHash,
    /// A merge under way, which no hash covers.
    #[serde(skip_deserializing)]
    pub next: NoMerge,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct NoMerge {
    state: u8,
}

/// A History Archive State.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct State {
    pub version: u32,
    pub current_ledger: u32,
    pub network_passphrase: Option<String>,
    pub current_buckets: [Level; LEVELS],
    #[serde(default)]
    pub hot_archive_buckets: [Level; LEVELS],
}

impl State {
    /// `name` is the file's, for messages.
    pub fn parse(json: &[u8], name: &str) -> Result<Self> {
        let damaged = |error| super::records::damaged(name, format_args!("it is no state file of an archive: {error}"));
        let version = version::of_json(json).map_err(damaged)?;
        if version > NEWEST_VERSION {
            fault!(Damaged, "{name} is of version {version}, and this release reads up to {NEWEST_VERSION}"; "upgrade ledgertap");
        }
        serde_json::from_slice(json).map_err(damaged)
    }

    /// The `bucketListHash` of a header of `protocol`.
    pub fn hash(&self, protocol: u32) -> [u8; 32] {
        let pair =
            |first: [u8; 32], second: [u8; 32]| Sha256::new().chain_update(first).chain_update(second).finalize();
        let of_list = |levels: &[Level]| -> [u8; 32] {
            let hashes = levels.iter().map(|level| pair(level.curr.0, level.snap.0));
            hashes.fold(Sha256::new(), Digest::chain_update).finalize().into()
        };
        match protocol {
            ..HOT_ARCHIVE_PROTOCOL => of_list(&self.current_buckets),
            _ => pair(of_list(&self.current_buckets), of_list(&self.hot_archive_buckets)).into(),
        }
    }

    /// A list's buckets that have files, newest first. One that fills several slots counts once: it would only hide
    /// itself.
    pub fn buckets(&self, list: List) -> Vec<BucketHash> {
        let levels = match list {
            List::Live => &self.current_buckets,
            List::HotArchive => &self.hot_archive_buckets,
        };
        let mut buckets = Vec::new();
        for hash in levels.iter().flat_map(|level| [level.curr, level.snap]) {
            if !hash.is_empty() && !buckets.contains(&hash) {
                buckets.push(hash);
            }
        }
        buckets
    }
}
