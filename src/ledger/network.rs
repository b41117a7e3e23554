use sha2::{Digest, Sha256};
use stellar_xdr as xdr;

use super::hash_xdr;

const PUBNET: &str = "Public Global Stellar Network ; September 2015";
const TESTNET: &str = "Test SDF Network ; September 2015";
const FUTURENET: &str = "Test SDF Future Network ; October 2022";
const NAMES: [(&str, &str); 4] =
    [(PUBNET, "pubnet"), (TESTNET, "testnet"), (FUTURENET, "futurenet"), ("ledgertap sample network", "sample")];

/// A Stellar network. Transaction hashes and contract ids depend on it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Network {
    passphrase: String,
    id: [u8; 32],
}

impl Network {
    /// The network with this passphrase.
    pub fn new(passphrase: &str) -> Self {
        Self { passphrase: passphrase.to_owned(), id: Sha256::digest(passphrase).into() }
    }

    /// The public network.
    pub fn pubnet() -> Self {
        Self::new(PUBNET)
    }

    /// SDF's test network.
    pub fn testnet() -> Self {
        Self::new(TESTNET)
    }

    /// SDF's preview network.
    pub fn futurenet() -> Self {
        Self::new(FUTURENET)
    }

    /// Those that have a name.
    pub(crate) fn known() -> impl Iterator<Item = Self> {
        NAMES.iter().map(|(passphrase, _)| Self::new(passphrase))
    }

    /// The passphrase.
    pub fn passphrase(&self) -> &str {
        &self.passphrase
    }

    /// The SHA-256 of the passphrase.
    pub fn id(&self) -> &[u8; 32] {
        &self.id
    }

    /// Half of the id, which is enough to tell networks apart.
    pub(super) fn tag(&self) -> u128 {
        u128::from_ne_bytes(self.id.as_chunks().0[0])
    }

    /// `pubnet`, `testnet`, `futurenet` or `sample`; for any other network, `net-` and eight hex digits of its id.
    pub fn name(&self) -> String {
        match NAMES.iter().find(|(passphrase, _)| *passphrase == self.passphrase) {
            Some((_, name)) => (*name).to_owned(),
            None => format!("net-{}", const_hex::encode(&self.id[..4])),
        }
    }

    /// The id of the contract that `preimage` names on this network, deployed or not.
    pub fn contract_id(&self, preimage: xdr::ContractIdPreimage) -> [u8; 32] {
        let preimage = xdr::HashIdPreimageContractId { network_id: xdr::Hash(self.id), contract_id_preimage: preimage };
        hash_xdr(&xdr::HashIdPreimage::ContractId(preimage))
    }
}
