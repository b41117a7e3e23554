//! The state that operations act on, and the movement of value that they all share.
//!
//! The operations are methods of [`World`] in the modules beside this one. Each changes the store and
//! returns the [`Op`](crate::sample::Op) that would have had that effect, with its source and its events.

use fastrand::Rng;
use stellar_xdr::*;

use super::contracts::Proposal;
use super::host::{self, Host};
use super::store::Store;
use crate::sample::ledger::{BASE_RESERVE, TOTAL_COINS};
use crate::sample::names::code_and_issuer;
use crate::sample::{Holder, PASSPHRASE, Party, Token, entry, event, val};

#[derive(Clone)]
pub(super) struct World {
    pub store: Store,
    pub rng: Rng,
    pub passphrase: String,
    pub close_ms: u64,
    pub fee_pool: i64,
    pub last_offer_id: i64,
    /// The upgrade that the next ledger applies.
    pub proposal: Option<Proposal>,
    /// The memo of the transaction being applied.
    pub memo: Memo,
    /// The operation being applied.
    pub operation: HashIdPreimageOperationId,
    pub host: Host,
}

impl World {
    pub fn new(seed: u64, close_ms: u64) -> Self {
        let root = entry::account("root").balance(TOTAL_COINS).into();
        Self {
            store: Store::new([root, entry::config_setting(host::archival_settings(1_000)).into()]),
            rng: Rng::with_seed(seed),
            passphrase: PASSPHRASE.to_owned(),
            close_ms,
            fee_pool: 0,
            last_offer_id: 0,
            proposal: None,
            memo: Memo::None,
            operation: HashIdPreimageOperationId::default(),
            host: Host::default(),
        }
    }

    pub fn account(&self, id: &AccountId) -> Option<&AccountEntry> {
        match self.store.get(&account_key(id))? {
            LedgerEntryData::Account(account) => Some(account),
            _ => None,
        }
    }

    pub fn trustline(&self, key: &LedgerKey) -> Option<&TrustLineEntry> {
        match self.store.get(key)? {
            LedgerEntryData::Trustline(line) => Some(line),
            _ => None,
        }
    }

    pub fn update_account(&mut self, id: &AccountId, edit: impl FnOnce(&mut AccountEntry)) {
        self.store.update(&account_key(id), |data| {
            if let LedgerEntryData::Account(account) = data {
                edit(account);
            }
        });
    }

    pub fn update_trustline(&mut self, key: &LedgerKey, edit: impl FnOnce(&mut TrustLineEntry)) {
        self.store.update(key, |data| {
            if let LedgerEntryData::Trustline(line) = data {
                edit(line);
            }
        });
    }

    pub fn add_subentries(&mut self, owner: &AccountId, count: i32) {
        self.update_account(owner, |account| {
            account.num_sub_entries = account.num_sub_entries.saturating_add_signed(count)
        });
    }

    /// What is neither promised to offers nor held as reserve.
    pub fn spendable(&self, owner: &AccountId, asset: &Asset) -> i64 {
        match code_and_issuer(asset) {
            Some((_, issuer)) if issuer == owner => i64::MAX,
            Some(_) => self.trustline(&line_key(owner, asset)).map_or(0, |line| match &line.ext {
                TrustLineEntryExt::V0 => line.balance,
                TrustLineEntryExt::V1(v1) => line.balance - v1.liabilities.selling,
            }),
            None => self.account(owner).map_or(0, |account| {
                let mut reserves = 2 + i64::from(account.num_sub_entries);
                let mut selling = 0;
                if let AccountEntryExt::V1(v1) = &account.ext {
                    selling = v1.liabilities.selling;
                    if let AccountEntryExtensionV1Ext::V2(v2) = &v1.ext {
                        reserves += i64::from(v2.num_sponsoring) - i64::from(v2.num_sponsored);
                    }
                }
                account.balance - selling - reserves * i64::from(BASE_RESERVE)
            }),
        }
    }

    /// An issuer has no balance of its own asset, so nothing changes for it.
    pub fn credit(&mut self, owner: &AccountId, asset: &Asset, amount: i64) {
        match asset {
            Asset::Native => self.update_account(owner, |account| account.balance += amount),
            _ => self.update_trustline(&line_key(owner, asset), |line| line.balance += amount),
        }
    }

    /// Moves value and returns its event under CAP-67's rule for issuers. Only accounts are debited and
    /// credited here: the entry of a pool, a claimable balance or a contract is the caller's to change.
    pub fn transfer(&mut self, from: impl Holder, to: impl Holder, asset: &Asset, amount: i64) -> ContractEvent {
        let from = from.to_address();
        let to = to.to_address();
        for (holder, amount) in [(&from, -amount), (&to, amount)] {
            if let ScAddress::Account(owner) = holder {
                self.credit(owner, asset, amount);
            }
        }
        let token = Token::asset_on(&self.passphrase, asset);
        match (is_issuer(&from, asset), is_issuer(&to, asset)) {
            (true, false) => token.mint(to, amount),
            (false, true) => token.burn(from, amount),
            (false, false) | (true, true) => token.transfer(from, to, amount),
        }
    }

    /// A [`transfer`](Self::transfer) whose event, unless a burn, names the destination's muxed id or the memo.
    pub fn deliver(&mut self, from: impl Holder, to: impl Party, asset: &Asset, amount: i64) -> ContractEvent {
        let from = from.to_address();
        let account = to.to_account().to_address();
        let event = self.transfer(&from, &account, asset, amount);
        if is_issuer(&account, asset) && !is_issuer(&from, asset) {
            return event;
        }
        let id = match (to.to_muxed(), &self.memo) {
            (MuxedAccount::MuxedEd25519(muxed), _) => ScVal::U64(muxed.id),
            (MuxedAccount::Ed25519(_), Memo::None) => return event,
            (MuxedAccount::Ed25519(_), Memo::Id(id)) => ScVal::U64(*id),
            (MuxedAccount::Ed25519(_), Memo::Text(text)) => val::string(text.as_slice()),
            (MuxedAccount::Ed25519(_), Memo::Hash(hash) | Memo::Return(hash)) => val::bytes(hash.0),
        };
        event::with_muxed_id(event, id)
    }
}

fn is_issuer(holder: &ScAddress, asset: &Asset) -> bool {
    matches!((holder, code_and_issuer(asset)), (ScAddress::Account(account), Some((_, issuer))) if account == issuer)
}

pub(super) fn account_key(id: &AccountId) -> LedgerKey {
    LedgerKey::Account(LedgerKeyAccount { account_id: id.clone() })
}

pub(super) fn line_key(owner: &AccountId, asset: &Asset) -> LedgerKey {
    entry::trustline(owner, asset).key()
}

/// `value * numerator / denominator`, rounded down, without overflow on the way.
pub(super) fn scale(value: i64, numerator: i64, denominator: i64) -> i64 {
    let exact = i128::from(value) * i128::from(numerator) / i128::from(denominator.max(1));
    exact.try_into().unwrap_or(i64::MAX)
}
