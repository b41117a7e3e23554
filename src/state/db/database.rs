//! The one of the two engines that holds a pipeline's state.

use std::ops::Bound;

use anyhow::Result;
use bytes::Bytes;

use super::changes::{Change, Entry};
use super::store::Store;
use super::tree::Tree;

/// About how much a scan reads at a time.
const PAGE_BYTES: usize = 64 << 10;

pub enum Database {
    Tree(Tree),
    Store(Store),
}

impl Database {
    pub fn get(&self, key: &[u8]) -> Result<Option<Bytes>> {
        match self {
            Self::Tree(tree) => tree.get(key),
            Self::Store(store) => store.get(key),
        }
    }

    fn entries<'d>(&'d self, from: Bound<&'d [u8]>) -> Box<dyn Iterator<Item = Result<Entry>> + 'd> {
        match self {
            Self::Tree(tree) => Box::new(tree.entries(from)),
            Self::Store(store) => Box::new(store.entries(from)),
        }
    }

    /// The next few entries from `from` on, as long as their keys are wanted. There are none only at the end.
    pub fn page(&self, from: Bound<&[u8]>, is_wanted: impl Fn(&[u8]) -> bool) -> Result<Vec<Entry>> {
        let mut page = Vec::new();
        let mut bytes = 0;
        for entry in self.entries(from) {
            let (key, value) = entry?;
            if bytes >= PAGE_BYTES || !is_wanted(&key) {
                break;
            }
            bytes += key.len() + value.len();
            page.push((key, value));
        }
        Ok(page)
    }

    pub fn apply(&mut self, changes: Vec<Change>) -> Result<()> {
        match self {
            Self::Tree(tree) => tree.apply(changes),
            Self::Store(store) => store.apply(changes),
        }
    }
}
