//! The contracts that an output's files follow by their code.
//!
//! One that upgrades to other code stays followed, and no archive tells a later run of it. So the output does.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use stellar_xdr::{ContractId, Hash};

/// For each Wasm, the contracts that have run it, with the first ledger in which a run knew so. Part of the label.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Followed(BTreeMap<Hash, BTreeMap<ContractId, u32>>);

impl Followed {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, contract: [u8; 32], wasm: [u8; 32], ledger: u32) {
        let first = self.0.entry(Hash(wasm)).or_default().entry(ContractId(Hash(contract))).or_insert(ledger);
        *first = ledger.min(*first);
    }

    pub fn merge(&mut self, other: &Self) {
        other.iter().for_each(|(contract, wasm, ledger)| self.add(contract, wasm, ledger));
    }

    /// Each contract with a Wasm, and the ledger from which it is followed for that.
    pub fn iter(&self) -> impl Iterator<Item = ([u8; 32], [u8; 32], u32)> {
        self.0.iter().flat_map(|(wasm, all)| all.iter().map(|(contract, &ledger)| (contract.0.0, wasm.0, ledger)))
    }
}
