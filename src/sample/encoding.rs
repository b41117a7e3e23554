//! Infallible ways into XDR's bounded types, and hashes of XDR values.

use sha2::{Digest, Sha256};
use stellar_xdr::{BytesM, Hash, Signature, StringM, TransactionSet, VecM, WriteXdr};

use crate::ledger::{hash_xdr, to_xdr};

/// A bounded XDR array of the first `MAX` items.
pub fn list<T, const MAX: u32>(items: impl IntoIterator<Item = T>) -> VecM<T, MAX> {
    items.into_iter().take(MAX as usize).collect::<Vec<_>>().try_into().unwrap_or_default()
}

pub(super) fn opaque<const MAX: u32>(bytes: impl AsRef<[u8]>) -> BytesM<MAX> {
    cut(bytes.as_ref(), MAX).try_into().unwrap_or_default()
}

/// Takes bytes, because a ledger's strings need not be UTF-8.
pub(super) fn text<const MAX: u32>(bytes: impl AsRef<[u8]>) -> StringM<MAX> {
    cut(bytes.as_ref(), MAX).try_into().unwrap_or_default()
}

fn cut(bytes: &[u8], max: u32) -> &[u8] {
    &bytes[..bytes.len().min(max as usize)]
}

/// The SHA-256 of some bytes.
pub fn digest(bytes: impl AsRef<[u8]>) -> Hash {
    Hash(Sha256::digest(bytes).into())
}

/// The SHA-256 of a value's XDR.
pub fn hash_of(value: &impl WriteXdr) -> Hash {
    Hash(hash_xdr(value))
}

/// The hash of a set from before protocol 20, which leaves the count of its transactions out.
pub(super) fn plain_set_hash(set: &TransactionSet) -> Hash {
    digest(Vec::from_iter(set.previous_ledger_hash.0.into_iter().chain(set.txs.iter().flat_map(to_xdr))))
}

/// 64 bytes that depend on the message and, like a real signature, do not compress.
pub(super) fn signature(message: &Hash) -> Signature {
    let half = digest(message.0);
    Signature(opaque([half.0, digest(half.0).0].concat()))
}
