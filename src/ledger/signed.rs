//! A transaction's hash, which depends on the network and so proves it.

use sha2::{Digest, Sha256};
use stellar_xdr as xdr;

use super::network::Network;

/// Enough to tell a ledger's network, whatever else is decoded of it.
#[derive(Debug)]
pub(super) struct Witness<'a> {
    /// What was signed of one transaction.
    pub signed: &'a [u8],
    /// Each starts with its transaction's hash.
    pub results: Vec<&'a [u8]>,
}

impl Witness<'_> {
    pub fn is_of(&self, network: &Network) -> bool {
        let hash = transaction_hash(self.signed, network);
        self.results.iter().any(|result| result.starts_with(&hash))
    }
}

/// What is signed is the network's id, then the envelope's XDR up to its signatures.
///
/// A v0 envelope is hashed as its v1 equivalent. That has the same bytes: the envelope's zero tag reads as the
/// source's key type, and its optional time bounds as the first two kinds of precondition.
pub(super) fn transaction_hash(signed: &[u8], network: &Network) -> [u8; 32] {
    let mut hasher = Sha256::new_with_prefix(network.id());
    if signed.starts_with(&(xdr::EnvelopeType::TxV0 as u32).to_be_bytes()) {
        hasher.update((xdr::EnvelopeType::Tx as u32).to_be_bytes());
    }
    hasher.chain_update(signed).finalize().into()
}
