//! Operations on accounts, trustlines and claimable balances.

use stellar_xdr::*;

use super::world::{World, account_key, line_key};
use crate::ledger::account_id;
use crate::sample::encoding::{hash_of, text};
use crate::sample::names::code_and_issuer;
use crate::sample::{Op, Party, Token, entry, native, op, signer_key};

const DATA_NAME: &str = "status";

/// An account's own reserves, which its sponsor pays.
const ACCOUNT_RESERVES: i32 = 2;

/// The short-lived account that only this host creates and merges.
pub(super) fn guest_of(host: &AccountId) -> AccountId {
    account_id(&hash_of(host).0)
}

pub(super) fn data_key(owner: &AccountId) -> LedgerKey {
    entry::data(owner, DATA_NAME, "").key()
}

impl World {
    pub fn create_account(&mut self, funder: &AccountId, new: &AccountId, balance: i64) -> Op {
        self.store.put(self.new_account(new));
        op::create_account(new, balance).source(funder).event(self.deliver(funder, new, &native(), balance))
    }

    /// Belongs between the operations that begin and end the sponsoring.
    pub fn create_guest(&mut self, host: &AccountId, balance: i64) -> Op {
        let guest = guest_of(host);
        self.store.put(self.new_account(&guest).sponsor(host).sponsorships(ACCOUNT_RESERVES as u32, 0));
        self.add_sponsoring(host, ACCOUNT_RESERVES);
        op::create_account(&guest, balance).source(host).event(self.deliver(host, &guest, &native(), balance))
    }

    pub fn merge_guest(&mut self, host: &AccountId) -> Op {
        let guest = guest_of(host);
        let balance = self.account(&guest).map_or(0, |account| account.balance);
        let event = self.deliver(&guest, host, &native(), balance);
        self.store.remove(&account_key(&guest));
        self.add_sponsoring(host, -ACCOUNT_RESERVES);
        op::account_merge(host, balance).source(guest).event(event)
    }

    fn new_account(&self, id: &AccountId) -> entry::Entry<AccountEntry> {
        entry::account(id).balance(0).sequence((i64::from(self.store.sequence) << 32) & i64::MAX)
    }

    fn add_sponsoring(&mut self, sponsor: &AccountId, reserves: i32) {
        self.update_account(sponsor, |account| {
            entry::with_account_v2(account, |v2| v2.num_sponsoring = v2.num_sponsoring.saturating_add_signed(reserves));
        });
    }

    /// Fails if the payer is short.
    pub fn pay(&mut self, from: &AccountId, to: impl Party, asset: &Asset, amount: i64) -> Op {
        let op = op::payment(&to, asset, amount).source(from);
        if self.spendable(from, asset) < amount {
            return op.fails(OperationResultTr::Payment(PaymentResult::Underfunded));
        }
        op.event(self.deliver(from, to, asset, amount))
    }

    pub fn set_up_issuer(&mut self, issuer: &AccountId, home_domain: &str, flags: u32) -> Op {
        let home_domain = String32(text(home_domain));
        self.update_account(issuer, |account| {
            account.home_domain = home_domain.clone();
            account.flags = flags;
        });
        let set_flags = (flags != 0).then_some(flags);
        op::set_options(SetOptionsOp { home_domain: Some(home_domain), set_flags, ..Default::default() }).source(issuer)
    }

    /// Adds a second key to the account, or removes it.
    pub fn toggle_signer(&mut self, owner: &AccountId) -> Op {
        let alone = self.account(owner).is_some_and(|account| account.signers.is_empty());
        let signer = Signer { key: signer_key("cosigner"), weight: alone.into() };
        self.update_account(owner, |account| entry::set_signer(account, signer.clone(), None));
        op::set_signer(signer.key, signer.weight).source(owner)
    }

    pub fn set_data(&mut self, owner: &AccountId) -> Op {
        if self.store.get(&data_key(owner)).is_none() {
            self.add_subentries(owner, 1);
        }
        let value = format!("seen in ledger {}", self.store.sequence);
        self.store.put(entry::data(owner, DATA_NAME, &value));
        op::set_data(DATA_NAME, value).source(owner)
    }

    pub fn remove_data(&mut self, owner: &AccountId) -> Op {
        self.store.remove(&data_key(owner));
        self.add_subentries(owner, -1);
        op::remove_data(DATA_NAME).source(owner)
    }

    pub fn bump_sequence(&mut self, owner: &AccountId) -> Op {
        let to = self.account(owner).map_or(0, |account| account.seq_num.0.saturating_add(100));
        self.update_account(owner, |account| account.seq_num = SequenceNumber(to));
        op::bump_sequence(to).source(owner)
    }

    pub fn trust(&mut self, owner: &AccountId, asset: &Asset) -> Op {
        let issuer = code_and_issuer(asset).and_then(|(_, issuer)| self.account(issuer));
        let mut line = entry::trustline(owner, asset);
        if issuer.is_some_and(|issuer| issuer.flags & AccountFlags::ClawbackEnabledFlag as u32 != 0) {
            line.body.flags |= TrustLineFlags::TrustlineClawbackEnabledFlag as u32;
        }
        self.store.put(line);
        self.add_subentries(owner, 1);
        op::change_trust(asset, i64::MAX).source(owner)
    }

    /// The trustline must be empty.
    pub fn untrust(&mut self, owner: &AccountId, asset: &Asset) -> Op {
        self.store.remove(&line_key(owner, asset));
        self.add_subentries(owner, -1);
        op::change_trust(asset, 0).source(owner)
    }

    pub fn claw_back_all(&mut self, issuer: &AccountId, from: &AccountId, asset: &Asset) -> Op {
        let amount = self.spendable(from, asset);
        self.credit(from, asset, -amount);
        let event = Token::asset_on(&self.passphrase, asset).clawback(from, amount);
        op::clawback(from, asset, amount).source(issuer).event(event)
    }

    pub fn claimable_balances(&self) -> impl Iterator<Item = &LedgerEntry> {
        self.store.scan(LedgerKey::ClaimableBalance(LedgerKeyClaimableBalance::default()))
    }

    /// The second claimant is the sender, who can take the balance back from the year 2100.
    pub fn create_claimable_balance(&mut self, from: &AccountId, to: &AccountId, asset: &Asset, amount: i64) -> Op {
        let id = ClaimableBalanceId::ClaimableBalanceIdTypeV0(hash_of(&HashIdPreimage::OpId(self.operation.clone())));
        let later = ClaimPredicate::Not(Some(Box::new(ClaimPredicate::BeforeAbsoluteTime(4_102_444_800))));
        let claimants = [entry::claimant(to, ClaimPredicate::Unconditional), entry::claimant(from, later)];
        self.store.put(entry::claimable_balance(&id, asset, amount, claimants.clone()).sponsor(from));
        self.add_sponsoring(from, claimants.len() as i32);
        let event = self.transfer(from, &id, asset, amount);
        op::create_claimable_balance(&id, asset, amount, claimants).source(from).event(event)
    }

    /// The first claimant of some balance claims it. Fails if there is none.
    pub fn claim_a_balance(&mut self) -> Op {
        let Some(LedgerEntry {
            data: LedgerEntryData::ClaimableBalance(balance), ext: LedgerEntryExt::V1(ext), ..
        }) = self.claimable_balances().next().cloned()
        else {
            let missing = OperationResultTr::ClaimClaimableBalance(ClaimClaimableBalanceResult::DoesNotExist);
            return op::claim_claimable_balance(&ClaimableBalanceId::default()).fails(missing);
        };
        let Claimant::ClaimantTypeV0(claimant) = balance.claimants.first().cloned().unwrap_or_default();
        self.store.remove(&balance.to_key().into());
        if let Some(sponsor) = &ext.sponsoring_id.0 {
            self.add_sponsoring(sponsor, -(balance.claimants.len() as i32));
        }
        let event = self.deliver(&balance.balance_id, &claimant.destination, &balance.asset, balance.amount);
        op::claim_claimable_balance(&balance.balance_id).source(claimant.destination).event(event)
    }
}
