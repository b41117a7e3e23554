//! Writes that are applied together.

use std::collections::BTreeMap;

use bytes::Bytes;

/// The key of the pipeline's checkpoint.
pub(super) const CURSOR: &str = "xc";

/// A key with its value.
pub(super) type Entry = (Bytes, Bytes);
/// A key with its new value, or with none if it is removed.
pub(super) type Change = (Bytes, Option<Bytes>);

/// About what a change takes in memory beside its key and value.
const OVERHEAD_BYTES: usize = 112;

/// Writes that are applied together. Of two to one key, the later wins.
#[derive(Debug, Default)]
pub struct Changes {
    by_key: BTreeMap<Bytes, Option<Bytes>>,
    bytes: usize,
}

impl Changes {
    pub fn insert(&mut self, key: impl AsRef<[u8]>, value: impl AsRef<[u8]>) {
        self.set(key.as_ref(), Some(Bytes::copy_from_slice(value.as_ref())));
    }

    pub fn remove(&mut self, key: impl AsRef<[u8]>) {
        self.set(key.as_ref(), None);
    }

    fn set(&mut self, key: &[u8], value: Option<Bytes>) {
        let size = |value: &Option<Bytes>| OVERHEAD_BYTES + key.len() + value.as_ref().map_or(0, Bytes::len);
        self.bytes += size(&value);
        if let Some(replaced) = self.by_key.insert(Bytes::copy_from_slice(key), value) {
            self.bytes -= size(&replaced);
        }
    }

    /// What these changes leave under `key`, if they touch it.
    pub fn get(&self, key: &[u8]) -> Option<Option<&Bytes>> {
        self.by_key.get(key).map(Option::as_ref)
    }

    pub fn is_empty(&self) -> bool {
        self.by_key.is_empty()
    }

    /// About how much memory they hold.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub(super) fn into_sorted(self) -> Vec<Change> {
        self.by_key.into_iter().collect()
    }
}
