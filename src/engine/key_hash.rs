//! Record keys in large sets.

use sha2::{Digest, Sha256};

use crate::sink::KeyedRow;

/// Stands for a table's record key. Strangers choose keys, so it must not be possible to forge one's twin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct KeyHash([u8; 16]);

impl KeyHash {
    pub fn of(row: KeyedRow) -> Self {
        let digest = Sha256::new().chain_update(row.table.name()).chain_update("/").chain_update(row.key).finalize();
        Self(std::array::from_fn(|index| digest[index]))
    }
}
