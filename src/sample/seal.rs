//! Makes a ledger that was edited by hand valid again.

use stellar_xdr::{LedgerCloseMeta, TransactionResultSet};

use super::encoding::{hash_of, list, plain_set_hash};

/// Gives the header the hashes of the transaction set and the results as they now are, and then its own.
pub fn seal(meta: &mut LedgerCloseMeta) {
    macro_rules! parts {
        ($meta:ident, $set_hash:expr) => {
            (
                $set_hash,
                list($meta.tx_processing.iter().map(|applied| applied.result.clone())),
                &mut $meta.ledger_header,
            )
        };
    }
    let (set_hash, results, entry) = match meta {
        LedgerCloseMeta::V0(meta) => parts!(meta, plain_set_hash(&meta.tx_set)),
        LedgerCloseMeta::V1(meta) => parts!(meta, hash_of(&meta.tx_set)),
        LedgerCloseMeta::V2(meta) => parts!(meta, hash_of(&meta.tx_set)),
    };
    // Zeros stand for a set that the validators dropped.
    if entry.header.scp_value.tx_set_hash.0 != [0; 32] {
        entry.header.scp_value.tx_set_hash = set_hash;
    }
    entry.header.tx_set_result_hash = hash_of(&TransactionResultSet { results });
    entry.hash = hash_of(&entry.header);
}
