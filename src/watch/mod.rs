//! Watchlists: the accounts, contracts, pools and assets whose rows a run keeps.

mod file;
mod follower;
mod inputs;
mod involved;
mod sieve;
mod stamp;
mod subject;
#[cfg(test)]
mod tests;
mod writers;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use foldhash::HashSet;
use stellar_xdr as xdr;
use stellar_xdr::LedgerEntryData as Data;

use crate::ledger::{Asset, Holding, Ledger, Network, Strkey, Transaction, symbol};
use crate::observe::counted;
pub use follower::Follower;
pub use inputs::Inputs;
use sieve::KeyFilter;
pub use subject::{Address, Subject, digest};
#[cfg(test)]
pub use tests::slow::subjects_in;

/// The most subjects that a list may have.
pub const MAX_SUBJECTS: usize = 1_000_000;

/// What a list's file calls some of its subjects.
pub type Labels = BTreeMap<Subject, Arc<str>>;

/// A set of subjects on one network. What a question costs does not depend on their number.
pub struct Watchlist {
    network: Network,
    subjects: Vec<Subject>,
    labels: Labels,
    counts: Counts,
    accounts: HashSet<[u8; 32]>,
    /// With the contract of each asset, so that an asset is found whichever way it was listed.
    contracts: HashSet<[u8; 32]>,
    pools: HashSet<[u8; 32]>,
    /// Of those three.
    keys: KeyFilter,
}

/// How many subjects of each kind a list has. An asset that is listed only as `C…` counts as a contract.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Counts {
    pub accounts: usize,
    pub contracts: usize,
    pub pools: usize,
    pub assets: usize,
    pub wasms: usize,
}

impl Watchlist {
    pub fn new(network: &Network, subjects: impl IntoIterator<Item = Subject>) -> Self {
        let mut subjects = Vec::from_iter(subjects);
        subjects.sort_unstable();
        subjects.dedup();
        let contract_of_asset = |subject: &Subject| match subject {
            Subject::Asset(asset) => Some(Asset::from(asset).contract_id(network)),
            Subject::Account(_) | Subject::Contract(_) | Subject::Pool(_) | Subject::Code(_) => None,
        };
        let mut contracts: HashSet<_> = subjects.iter().filter_map(contract_of_asset).collect();
        let assets = contracts.len();
        subjects.retain(|subject| !matches!(subject, Subject::Contract(id) if contracts.contains(id)));
        let mut accounts = HashSet::default();
        accounts.reserve(subjects.partition_point(|subject| matches!(subject, Subject::Account(_))));
        let mut pools = HashSet::default();
        for subject in &subjects {
            match subject {
                Subject::Account(key) => accounts.insert(*key),
                Subject::Contract(id) => contracts.insert(*id),
                Subject::Pool(id) => pools.insert(*id),
                Subject::Asset(_) | Subject::Code(_) => continue,
            };
        }
        let wasms = subjects.iter().rev().take_while(|subject| matches!(subject, Subject::Code(_))).count();
        let counts =
            Counts { accounts: accounts.len(), contracts: contracts.len() - assets, pools: pools.len(), assets, wasms };
        let keys = KeyFilter::of(subjects.len(), accounts.iter().chain(&contracts).chain(&pools));
        Self { network: network.clone(), subjects, labels: Labels::new(), counts, accounts, contracts, pools, keys }
    }

    pub fn labelled(self, labels: Labels) -> Self {
        Self { labels, ..self }
    }

    pub fn label(&self, subject: &Subject) -> Option<Arc<str>> {
        self.labels.get(subject).cloned()
    }

    pub fn network(&self) -> &Network {
        &self.network
    }

    /// Sorted, without repeats. An asset that was also given as its contract stands once, as the asset.
    pub fn subjects(&self) -> &[Subject] {
        &self.subjects
    }

    pub fn len(&self) -> usize {
        self.subjects.len()
    }

    pub fn counts(&self) -> Counts {
        self.counts
    }

    /// The hashes of its Wasms.
    pub fn code(&self) -> impl Iterator<Item = &[u8; 32]> {
        self.subjects
            .iter()
            .rev()
            .map_while(|subject| if let Subject::Code(hash) = subject { Some(hash) } else { None })
    }

    pub fn lists(&self, subject: &Subject) -> bool {
        self.subjects.binary_search(subject).is_ok()
    }

    pub fn has_account(&self, key: &[u8; 32]) -> bool {
        self.keys.may_have(key) && self.accounts.contains(key)
    }

    /// Whether the contract is listed, or the asset whose contract it is.
    pub fn has_contract(&self, id: &[u8; 32]) -> bool {
        self.contracts.contains(id)
    }

    pub fn has_pool(&self, id: &[u8; 32]) -> bool {
        self.pools.contains(id)
    }

    /// Whether the asset is listed, or its contract.
    pub fn has_asset(&self, asset: Asset) -> bool {
        !self.contracts.is_empty() && self.has_contract(&asset.contract_id(&self.network))
    }

    /// Whether the account, contract or pool at this address is listed. A muxed id makes no difference.
    pub fn has_address(&self, address: Strkey) -> bool {
        Address::of(address).is_some_and(|address| self.has(address))
    }

    pub fn has(&self, address: Address) -> bool {
        match &address {
            Address::Account(key) => self.has_account(key),
            Address::Contract(id) => self.has_contract(id),
            Address::Pool(id) => self.has_pool(id),
            Address::Code(hash) => self.lists(&Subject::Code(*hash)),
        }
    }

    /// Whether the history tables keep this transaction.
    pub fn involves<'a>(&self, ledger: &Ledger<'a>, transaction: &Transaction<'a>) -> bool {
        involved::Search { list: self, ledger }.transaction(transaction)
    }

    /// Whether a subject owns the entry, can claim it, or is its asset. Entries without an owner are all kept.
    ///
    /// The tables' declared owners say the same of rows, at the cost of encoding them; a test holds the two together.
    /// Only for an offer can the answer change while the entry lives, since an update may give it other assets.
    pub fn keeps_entry(&self, entry: &xdr::LedgerEntry) -> bool {
        let owner = |account: &xdr::AccountId| self.has_address(account.into());
        let asset = |asset: &xdr::Asset| self.has_asset(asset.into());
        match &entry.data {
            Data::Account(account) => owner(&account.account_id),
            Data::Trustline(line) => {
                owner(&line.account_id)
                    || match (&line.asset).into() {
                        Holding::Asset(held) => self.has_asset(held),
                        Holding::PoolShares(pool) => self.has_pool(&pool),
                    }
            }
            Data::Offer(offer) => owner(&offer.seller_id) || asset(&offer.selling) || asset(&offer.buying),
            Data::Data(data) => owner(&data.account_id),
            Data::ClaimableBalance(balance) => {
                let can_claim = |xdr::Claimant::ClaimantTypeV0(claimant): &xdr::Claimant| owner(&claimant.destination);
                balance.claimants.iter().any(can_claim) || asset(&balance.asset)
            }
            Data::LiquidityPool(pool) => {
                let xdr::LiquidityPoolEntryBody::LiquidityPoolConstantProduct(state) = &pool.body;
                self.has_pool(&pool.liquidity_pool_id.0.0)
                    || asset(&state.params.asset_a)
                    || asset(&state.params.asset_b)
            }
            Data::ContractData(data) => self.keeps_contract_data(&data.contract, &data.key),
            Data::ContractCode(_) | Data::ConfigSetting(_) | Data::Ttl(_) => true,
        }
    }

    /// Whether `ttl` keeps the lifetime of the entry with this key. Nothing says which contracts need a Wasm.
    pub fn keeps_lifetime_of(&self, key: &xdr::LedgerKey) -> bool {
        match key {
            xdr::LedgerKey::ContractData(data) => {
                !matches!(data.key, xdr::ScVal::LedgerKeyNonce(_))
                    && self.keeps_contract_data(&data.contract, &data.key)
            }
            other => matches!(other, xdr::LedgerKey::ContractCode(_)),
        }
    }

    /// [`keeps_entry`](Self::keeps_entry) for contract storage, which takes only the key: an eviction gives no more.
    pub fn keeps_contract_data(&self, contract: &xdr::ScAddress, key: &xdr::ScVal) -> bool {
        self.has_address(contract.into()) || balance_holder(key).is_some_and(|holder| self.has_address(holder))
    }
}

/// The holder, if this is the key under which tokens keep a balance.
pub fn balance_holder(key: &xdr::ScVal) -> Option<Strkey<'_>> {
    let xdr::ScVal::Vec(Some(items)) = key else { return None };
    match items.as_slice() {
        [name, xdr::ScVal::Address(holder)] if symbol(name) == Some(b"Balance") => Some(holder.into()),
        _ => None,
    }
}

impl PartialEq for Watchlist {
    fn eq(&self, other: &Self) -> bool {
        self.network == other.network && self.subjects == other.subjects && self.labels == other.labels
    }
}

impl Eq for Watchlist {}

impl fmt::Debug for Watchlist {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Watchlist({})", self.counts)
    }
}

/// Such as `2 accounts, 1 asset`.
impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let kinds = [
            (self.accounts, "account"),
            (self.contracts, "contract"),
            (self.pools, "pool"),
            (self.assets, "asset"),
            (self.wasms, "Wasm"),
        ];
        let name = |(count, kind): (usize, &str)| counted(count, kind);
        let names: Vec<_> = kinds.into_iter().filter(|(count, _)| *count > 0).map(name).collect();
        if names.is_empty() { f.write_str("no subjects") } else { f.write_str(&names.join(", ")) }
    }
}
