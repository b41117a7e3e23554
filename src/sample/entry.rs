//! Ledger entries of every kind.
//!
//! Without [`Entry::modified_in`], the ledger that holds a change dates its images: a before-image to
//! the previous ledger, an after-image to itself.

use stellar_xdr::*;

use super::encoding::{digest, hash_of, list, opaque, text};
use super::event::asset_name;
use super::names::{code_and_issuer, pool_parameters};
use super::{Holder, Party, pool_id, units, val};

/// An entry whose body is a `T`. It converts into a [`LedgerEntry`].
#[derive(Clone, Debug)]
pub struct Entry<T> {
    pub body: T,
    wrap: fn(T) -> LedgerEntryData,
    sponsor: Option<AccountId>,
    modified: u32,
}

impl<T: Clone> Entry<T> {
    fn new(wrap: fn(T) -> LedgerEntryData, body: T) -> Self {
        Self { body, wrap, sponsor: None, modified: 0 }
    }

    pub fn sponsor(mut self, sponsor: impl Party) -> Self {
        self.sponsor = Some(sponsor.to_account());
        self
    }

    pub fn modified_in(mut self, sequence: u32) -> Self {
        self.modified = sequence;
        self
    }

    /// Sets the fields that have no method of their own.
    pub fn with(mut self, edit: impl FnOnce(&mut T)) -> Self {
        edit(&mut self.body);
        self
    }

    pub fn key(&self) -> LedgerKey {
        (self.wrap)(self.body.clone()).to_key()
    }
}

impl<T> From<Entry<T>> for LedgerEntry {
    fn from(entry: Entry<T>) -> Self {
        let ext = entry.sponsor.map_or(LedgerEntryExt::V0, |sponsor| {
            let sponsoring_id = SponsorshipDescriptor(Some(sponsor));
            LedgerEntryExt::V1(LedgerEntryExtensionV1 { sponsoring_id, ext: LedgerEntryExtensionV1Ext::V0 })
        });
        Self { last_modified_ledger_seq: entry.modified, data: (entry.wrap)(entry.body), ext }
    }
}

impl<T: Clone> From<&Entry<T>> for LedgerEntry {
    fn from(entry: &Entry<T>) -> Self {
        entry.clone().into()
    }
}

/// An account with 100 lumens, a master weight of 1 and no extensions.
pub fn account(owner: impl Party) -> Entry<AccountEntry> {
    let body = AccountEntry {
        account_id: owner.to_account(),
        balance: units(100),
        thresholds: Thresholds([1, 0, 0, 0]),
        ..Default::default()
    };
    Entry::new(LedgerEntryData::Account, body)
}

impl Entry<AccountEntry> {
    pub fn balance(self, stroops: i64) -> Self {
        self.with(|account| account.balance = stroops)
    }

    pub fn sequence(self, number: i64) -> Self {
        self.with(|account| account.seq_num = SequenceNumber(number))
    }

    /// The ledger and the time at which the sequence number last moved.
    pub fn sequence_moved(self, ledger: u32, unix_seconds: u64) -> Self {
        self.with(|account| set_sequence_moved(account, ledger, unix_seconds))
    }

    pub fn flags(self, flags: u32) -> Self {
        self.with(|account| account.flags = flags)
    }

    pub fn home_domain(self, domain: impl AsRef<[u8]>) -> Self {
        self.with(|account| account.home_domain = String32(text(domain)))
    }

    pub fn thresholds(self, master: u8, low: u8, medium: u8, high: u8) -> Self {
        self.with(|account| account.thresholds = Thresholds([master, low, medium, high]))
    }

    pub fn liabilities(self, buying: i64, selling: i64) -> Self {
        self.with(|account| with_account_v1(account, |v1| v1.liabilities = Liabilities { buying, selling }))
    }

    /// How many reserves others pay for this account, and how many it pays for others.
    pub fn sponsorships(self, sponsored: u32, sponsoring: u32) -> Self {
        self.with(|account| {
            with_account_v2(account, |v2| (v2.num_sponsored, v2.num_sponsoring) = (sponsored, sponsoring))
        })
    }

    /// Adds or replaces a signer, or with weight 0 removes it.
    pub fn signer(self, key: SignerKey, weight: u32) -> Self {
        self.with(|account| set_signer(account, Signer { key, weight }, None))
    }

    pub fn sponsored_signer(self, key: SignerKey, weight: u32, sponsor: impl Party) -> Self {
        self.with(|account| set_signer(account, Signer { key, weight }, Some(sponsor.to_account())))
    }
}

/// Edits the first extension, adding it if need be.
pub(super) fn with_account_v1(account: &mut AccountEntry, edit: impl FnOnce(&mut AccountEntryExtensionV1)) {
    let mut v1 = match std::mem::take(&mut account.ext) {
        AccountEntryExt::V0 => AccountEntryExtensionV1::default(),
        AccountEntryExt::V1(v1) => v1,
    };
    edit(&mut v1);
    account.ext = AccountEntryExt::V1(v1);
}

/// Edits the second extension, adding it if need be.
pub(super) fn with_account_v2(account: &mut AccountEntry, edit: impl FnOnce(&mut AccountEntryExtensionV2)) {
    let unsponsored = std::iter::repeat_n(SponsorshipDescriptor(None), account.signers.len());
    with_account_v1(account, |v1| {
        let mut v2 = match std::mem::take(&mut v1.ext) {
            AccountEntryExtensionV1Ext::V0 => {
                AccountEntryExtensionV2 { signer_sponsoring_i_ds: list(unsponsored), ..Default::default() }
            }
            AccountEntryExtensionV1Ext::V2(v2) => v2,
        };
        edit(&mut v2);
        v1.ext = AccountEntryExtensionV1Ext::V2(v2);
    });
}

pub(super) fn set_sequence_moved(account: &mut AccountEntry, seq_ledger: u32, unix_seconds: u64) {
    let v3 = AccountEntryExtensionV3 { ext: ExtensionPoint::V0, seq_ledger, seq_time: TimePoint(unix_seconds) };
    with_account_v2(account, |v2| v2.ext = AccountEntryExtensionV2Ext::V3(v3));
}

/// Keeps the signers sorted, their sponsors in step with them, and the count of subentries right.
pub(super) fn set_signer(account: &mut AccountEntry, signer: Signer, sponsor: Option<AccountId>) {
    let sponsors = match &account.ext {
        AccountEntryExt::V1(AccountEntryExtensionV1 { ext: AccountEntryExtensionV1Ext::V2(v2), .. }) => {
            Some(v2.signer_sponsoring_i_ds.to_vec())
        }
        AccountEntryExt::V0 | AccountEntryExt::V1(_) => None,
    };
    let extended = sponsors.is_some() || sponsor.is_some();
    let sponsors = sponsors.into_iter().flatten().chain(std::iter::repeat(SponsorshipDescriptor(None)));
    let mut pairs: Vec<_> = account.signers.iter().cloned().zip(sponsors).collect();
    pairs.retain(|(other, _)| other.key != signer.key);
    if signer.weight > 0 {
        pairs.push((signer, SponsorshipDescriptor(sponsor)));
    }
    pairs.sort();

    let other_subentries = account.num_sub_entries.saturating_sub(account.signers.len() as u32);
    let (signers, sponsors): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
    account.signers = list(signers);
    account.num_sub_entries = other_subentries.saturating_add(account.signers.len() as u32);
    if extended {
        with_account_v2(account, |v2| v2.signer_sponsoring_i_ds = list(sponsors));
    }
}

/// An empty, authorised trustline with the highest limit.
pub fn trustline(owner: impl Party, asset: &Asset) -> Entry<TrustLineEntry> {
    let asset = match asset.clone() {
        Asset::Native => TrustLineAsset::Native,
        Asset::CreditAlphanum4(asset) => TrustLineAsset::CreditAlphanum4(asset),
        Asset::CreditAlphanum12(asset) => TrustLineAsset::CreditAlphanum12(asset),
    };
    let flags = TrustLineFlags::AuthorizedFlag as u32;
    let body = TrustLineEntry { account_id: owner.to_account(), asset, limit: i64::MAX, flags, ..Default::default() };
    Entry::new(LedgerEntryData::Trustline, body)
}

/// An empty trustline for a pool's shares.
pub fn pool_shares(owner: impl Party, pool: &PoolId) -> Entry<TrustLineEntry> {
    trustline(owner, &Asset::Native).with(|line| line.asset = TrustLineAsset::PoolShare(pool.clone()))
}

impl Entry<TrustLineEntry> {
    pub fn balance(self, stroops: i64) -> Self {
        self.with(|line| line.balance = stroops)
    }

    pub fn limit(self, stroops: i64) -> Self {
        self.with(|line| line.limit = stroops)
    }

    pub fn flags(self, flags: u32) -> Self {
        self.with(|line| line.flags = flags)
    }

    pub fn liabilities(self, buying: i64, selling: i64) -> Self {
        self.with(|line| with_trustline_v1(line, |v1| v1.liabilities = Liabilities { buying, selling }))
    }
}

/// Edits the first extension, adding it if need be.
pub(super) fn with_trustline_v1(line: &mut TrustLineEntry, edit: impl FnOnce(&mut TrustLineEntryV1)) {
    let mut v1 = match std::mem::take(&mut line.ext) {
        TrustLineEntryExt::V0 => TrustLineEntryV1::default(),
        TrustLineEntryExt::V1(v1) => v1,
    };
    edit(&mut v1);
    line.ext = TrustLineEntryExt::V1(v1);
}

/// An offer to sell `amount` at `n / d` of `buying` for each unit of `selling`.
pub fn offer(
    seller: impl Party,
    offer_id: i64,
    selling: &Asset,
    buying: &Asset,
    amount: i64,
    (n, d): (i32, i32),
) -> Entry<OfferEntry> {
    let body = OfferEntry {
        seller_id: seller.to_account(),
        offer_id,
        selling: selling.clone(),
        buying: buying.clone(),
        amount,
        price: Price { n, d },
        ..Default::default()
    };
    Entry::new(LedgerEntryData::Offer, body)
}

impl Entry<OfferEntry> {
    pub fn amount(self, stroops: i64) -> Self {
        self.with(|offer| offer.amount = stroops)
    }
}

pub fn data(owner: impl Party, name: impl AsRef<[u8]>, value: impl AsRef<[u8]>) -> Entry<DataEntry> {
    let body = DataEntry {
        account_id: owner.to_account(),
        data_name: String64(text(name)),
        data_value: DataValue(opaque(value)),
        ext: DataEntryExt::V0,
    };
    Entry::new(LedgerEntryData::Data, body)
}

pub fn claimant(destination: impl Party, predicate: ClaimPredicate) -> Claimant {
    Claimant::ClaimantTypeV0(ClaimantV0 { destination: destination.to_account(), predicate })
}

/// A claimable balance. On a real network each has a [sponsor](Entry::sponsor).
pub fn claimable_balance(
    id: &ClaimableBalanceId,
    asset: &Asset,
    amount: i64,
    claimants: impl IntoIterator<Item = Claimant>,
) -> Entry<ClaimableBalanceEntry> {
    let body = ClaimableBalanceEntry {
        balance_id: id.clone(),
        claimants: list(claimants),
        asset: asset.clone(),
        amount,
        ext: ClaimableBalanceEntryExt::V0,
    };
    Entry::new(LedgerEntryData::ClaimableBalance, body)
}

impl Entry<ClaimableBalanceEntry> {
    pub fn flags(self, flags: u32) -> Self {
        let v1 = ClaimableBalanceEntryExtensionV1 { ext: ClaimableBalanceEntryExtensionV1Ext::V0, flags };
        self.with(|balance| balance.ext = ClaimableBalanceEntryExt::V1(v1))
    }
}

/// The empty pool of two assets, with one trustline. Asset A is the one that sorts first.
pub fn pool(a: &Asset, b: &Asset) -> Entry<LiquidityPoolEntry> {
    let body = LiquidityPoolEntryBody::LiquidityPoolConstantProduct(LiquidityPoolEntryConstantProduct {
        params: pool_parameters(a, b),
        pool_shares_trust_line_count: 1,
        ..Default::default()
    });
    Entry::new(LedgerEntryData::LiquidityPool, LiquidityPoolEntry { liquidity_pool_id: pool_id(a, b), body })
}

impl Entry<LiquidityPoolEntry> {
    pub fn reserves(self, a: i64, b: i64) -> Self {
        self.with_product(|pool| (pool.reserve_a, pool.reserve_b) = (a, b))
    }

    pub fn shares(self, total: i64) -> Self {
        self.with_product(|pool| pool.total_pool_shares = total)
    }

    pub fn trustlines(self, count: i64) -> Self {
        self.with_product(|pool| pool.pool_shares_trust_line_count = count)
    }

    fn with_product(mut self, edit: impl FnOnce(&mut LiquidityPoolEntryConstantProduct)) -> Self {
        let LiquidityPoolEntryBody::LiquidityPoolConstantProduct(product) = &mut self.body.body;
        edit(product);
        self
    }
}

/// A persistent entry of a contract.
pub fn contract_data(contract: &ContractId, key: ScVal, val: ScVal) -> Entry<ContractDataEntry> {
    let durability = ContractDataDurability::Persistent;
    let body = ContractDataEntry { ext: ExtensionPoint::V0, contract: contract.to_address(), key, durability, val };
    Entry::new(LedgerEntryData::ContractData, body)
}

impl Entry<ContractDataEntry> {
    pub fn temporary(self) -> Self {
        self.with(|data| data.durability = ContractDataDurability::Temporary)
    }

    pub fn value(self, val: ScVal) -> Self {
        self.with(|data| data.val = val)
    }
}

pub fn contract_instance(
    contract: &ContractId,
    executable: ContractExecutable,
    storage: impl IntoIterator<Item = (ScVal, ScVal)>,
) -> Entry<ContractDataEntry> {
    let storage = Some(val::sc_map(storage)).filter(|storage| !storage.0.is_empty());
    let instance = ScVal::ContractInstance(ScContractInstance { executable, storage });
    contract_data(contract, ScVal::LedgerKeyContractInstance, instance)
}

/// The instance that the host stores for an asset's contract.
pub fn asset_instance(contract: &ContractId, asset: &Asset) -> Entry<ContractDataEntry> {
    let tag = |name| val::vec([val::symbol(name)]);
    let credit = |kind, code: &[u8], issuer: &AccountId| {
        let fields = [("asset_code", val::string(code)), ("issuer", val::bytes(issuer.to_key().0))];
        val::vec([val::symbol(kind), val::record(fields)])
    };
    let info = match asset {
        Asset::Native => tag("Native"),
        Asset::CreditAlphanum4(asset) => credit("AlphaNum4", &asset.asset_code.0, &asset.issuer),
        Asset::CreditAlphanum12(asset) => credit("AlphaNum12", &asset.asset_code.0, &asset.issuer),
    };
    let issued = code_and_issuer(asset);
    let symbol = val::string(issued.map_or(&b"native"[..], |(code, _)| code));
    let metadata = val::record([("decimal", ScVal::U32(7)), ("name", asset_name(asset)), ("symbol", symbol)]);
    let admin = issued.map(|(_, issuer)| (tag("Admin"), val::address(issuer)));
    let storage = [(val::symbol("METADATA"), metadata)].into_iter().chain(admin).chain([(tag("AssetInfo"), info)]);
    contract_instance(contract, ContractExecutable::StellarAsset, storage)
}

/// What an asset's contract stores for a contract that holds the asset.
pub fn asset_balance(contract: &ContractId, holder: impl Holder, amount: impl Into<i128>) -> Entry<ContractDataEntry> {
    let fields = [("amount", val::amount(amount)), ("authorized", ScVal::Bool(true)), ("clawback", ScVal::Bool(false))];
    contract_data(contract, val::balance_key(holder), val::record(fields))
}

/// The entry that marks an authorisation's nonce as used.
pub fn nonce(owner: impl Holder, nonce: i64) -> Entry<ContractDataEntry> {
    contract_data(&ContractId::default(), ScVal::LedgerKeyNonce(ScNonceKey { nonce }), ScVal::Void)
        .temporary()
        .with(|data| data.contract = owner.to_address())
}

/// Uploaded code, under its real hash, with cost inputs that are all different.
pub fn contract_code(wasm: impl AsRef<[u8]>) -> Entry<ContractCodeEntry> {
    let cost_inputs = ContractCodeCostInputs {
        ext: ExtensionPoint::V0,
        n_instructions: 900,
        n_functions: 40,
        n_globals: 3,
        n_table_entries: 4,
        n_types: 18,
        n_data_segments: 1,
        n_elem_segments: 2,
        n_imports: 16,
        n_exports: 12,
        n_data_segment_bytes: 250,
    };
    let ext = ContractCodeEntryExt::V1(ContractCodeEntryV1 { ext: ExtensionPoint::V0, cost_inputs });
    Entry::new(LedgerEntryData::ContractCode, ContractCodeEntry { ext, hash: digest(&wasm), code: opaque(wasm) })
}

/// The lifetime of the contract data or code with this key.
pub fn ttl(of: &LedgerKey, live_until_ledger_seq: u32) -> Entry<TtlEntry> {
    Entry::new(LedgerEntryData::Ttl, TtlEntry { key_hash: hash_of(of), live_until_ledger_seq })
}

pub fn config_setting(setting: ConfigSettingEntry) -> Entry<ConfigSettingEntry> {
    Entry::new(LedgerEntryData::ConfigSetting, setting)
}
