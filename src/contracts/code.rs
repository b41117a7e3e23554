//! What ledger entries say of the code that a contract runs.
//!
//! An instance names a Wasm by its hash, or since protocol 28 by a reference: an owner and a tag. The owner keeps the
//! hash under that tag, and upgrades every contract with the reference by writing another.

use std::fmt;

use stellar_xdr as xdr;
use stellar_xdr::{LedgerEntryData as Data, ScVal};

use crate::ledger::{Meta, Strkey, hash_xdr};

/// A reference, as the hash of the key under which its owner keeps it: that entry's `ledger_key_hash`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reference(pub [u8; 32]);

impl Reference {
    pub fn of(to: &xdr::ContractExecutableExternalRef) -> Self {
        Self(hash_xdr(&key_of(to)))
    }
}

/// The key of the entry with the hash that a reference stands for.
pub fn key_of(to: &xdr::ContractExecutableExternalRef) -> xdr::LedgerKey {
    persistent_key(to.executable_owner.clone(), ScVal::ExecutableTag(to.tag.clone()))
}

pub fn instance_key(contract: &[u8; 32]) -> xdr::LedgerKey {
    persistent_key(xdr::ScAddress::Contract(xdr::ContractId((*contract).into())), ScVal::LedgerKeyContractInstance)
}

fn persistent_key(contract: xdr::ScAddress, key: ScVal) -> xdr::LedgerKey {
    let durability = xdr::ContractDataDurability::Persistent;
    xdr::LedgerKey::ContractData(xdr::LedgerKeyContractData { contract, key, durability })
}

/// The contract and what it runs, if the entry is an instance.
pub fn instance(entry: &Data) -> Option<(&xdr::ContractId, &xdr::ContractExecutable)> {
    match persistent(entry)? {
        (xdr::ScAddress::Contract(id), ScVal::LedgerKeyContractInstance, ScVal::ContractInstance(instance)) => {
            Some((id, &instance.executable))
        }
        _ => None,
    }
}

/// The reference and the Wasm that it stands for, if the entry is an owner's.
pub fn reference(entry: &Data) -> Option<(Reference, xdr::Hash)> {
    match persistent(entry)? {
        (owner, key @ ScVal::ExecutableTag(_), ScVal::Bytes(hash)) => {
            let hash = hash.as_slice().try_into().ok()?;
            Some((Reference(hash_xdr(&persistent_key(owner.clone(), key.clone()))), hash))
        }
        _ => None,
    }
}

/// One end of a [`Pointer`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Node {
    Contract([u8; 32]),
    Reference(Reference),
    Wasm([u8; 32]),
}

const REFERENCE: &str = "ref-";

impl Node {
    /// Reads what `Display` writes.
    pub fn parse(text: &str) -> Option<Self> {
        let hash = |hex| const_hex::decode_to_array(hex).ok();
        match text.strip_prefix(REFERENCE) {
            Some(hex) => hash(hex).map(Reference).map(Self::Reference),
            None => {
                hash(text).map(Self::Wasm).or_else(|| Some(Self::Contract(text.parse::<xdr::ContractId>().ok()?.0.0)))
            }
        }
    }
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Contract(id) => Strkey::Contract(id).fmt(f),
            Self::Reference(Reference(hash)) => write!(f, "{REFERENCE}{}", const_hex::encode(hash)),
            Self::Wasm(hash) => f.write_str(&const_hex::encode(hash)),
        }
    }
}

/// What one entry says: that a contract runs a Wasm or a reference, or that a reference stands for a Wasm.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pointer {
    pub from: Node,
    pub to: Node,
}

impl Pointer {
    pub fn of(entry: &Data) -> Option<Self> {
        let Some((id, executable)) = instance(entry) else {
            return reference(entry).map(|(from, hash)| Self { from: Node::Reference(from), to: Node::Wasm(hash.0) });
        };
        let to = match executable {
            xdr::ContractExecutable::Wasm(hash) => Node::Wasm(hash.0),
            xdr::ContractExecutable::ExternalRef(to) => Node::Reference(Reference::of(to)),
            xdr::ContractExecutable::StellarAsset => return None,
        };
        Some(Self { from: Node::Contract(id.0.0), to })
    }

    /// Those of the entries that a ledger changes, before each change and after it, in order.
    pub fn all_in(meta: &Meta) -> Vec<Self> {
        use xdr::LedgerEntryChange::{Created, Removed, Restored, State, Updated};
        let pointer = |change: &xdr::LedgerEntryChange| match change {
            State(entry) | Created(entry) | Updated(entry) | Restored(entry) => Self::of(&entry.data),
            Removed(_) => None,
        };
        meta.transaction_changes().filter_map(pointer).collect()
    }
}

fn persistent(entry: &Data) -> Option<(&xdr::ScAddress, &ScVal, &ScVal)> {
    match entry {
        Data::ContractData(data) if data.durability == xdr::ContractDataDurability::Persistent => {
            Some((&data.contract, &data.key, &data.val))
        }
        _ => None,
    }
}
