//! The chain's contracts: a custom token, the contract of `USD`, and a vault that holds `USD` and keeps notes.

use stellar_xdr::*;

use super::host::{CONTRACT_TTL, HostError, HostResult, MIN_TEMPORARY_TTL, archival_settings};
use super::specs::wasm;
use super::world::{World, line_key};
use crate::ledger::to_xdr;
use crate::sample::encoding::{digest, list, signature};
use crate::sample::{Holder, Op, Token, account, asset_contract_on, contract_on, entry, event, op, usd, val};

/// Short enough that an idle holder's balance is archived, and then restored by the next call that needs it.
const BALANCE_TTL: u32 = 120;

const NOT_ENOUGH: HostError = HostError::Trap(10, "balance is not sufficient to spend");

/// A change of settings that has been published for the validators to apply.
#[derive(Clone)]
pub(super) struct Proposal {
    key: ConfigUpgradeSetKey,
    setting: ConfigSettingEntry,
}

impl World {
    fn contract(&self, name: &str) -> ContractId {
        contract_on(&self.passphrase, name)
    }

    pub fn upload(&mut self, name: &str) -> Op {
        let outcome = self.write(entry::contract_code(wasm(name)), 0);
        self.conclude(op::upload_wasm(wasm(name)), outcome)
    }

    /// The transaction's source must be `deployer`.
    pub fn deploy(&mut self, name: &str) -> Op {
        let id = self.contract(name);
        let hash = digest(wasm(name));
        let admin = val::address("deployer");
        let metadata =
            [("decimal", ScVal::U32(6)), ("name", val::string("Sample Points")), ("symbol", val::string("PTS"))];
        let metadata = (name == "token").then(|| (val::symbol("METADATA"), val::record(metadata)));
        let storage = metadata.into_iter().chain([(val::vec([val::symbol("Admin")]), admin.clone())]);
        let outcome = self
            .write(entry::contract_instance(&id, ContractExecutable::Wasm(hash.clone()), storage), 0)
            .and_then(|()| self.enter(&id, "__constructor", std::slice::from_ref(&admin), |_| Ok(())));
        let op = op::create_contract(name, &hash, [admin]).authorized_by(SorobanCredentials::SourceAccount);
        self.conclude(op.returning(val::address(id)), outcome)
    }

    pub fn deploy_usd(&mut self) -> Op {
        let id = asset_contract_on(&self.passphrase, &usd());
        let outcome = self.write(entry::asset_instance(&id, &usd()), CONTRACT_TTL);
        self.conclude(op::create_asset_contract(&usd()).returning(val::address(id)), outcome)
    }

    pub fn extend_token(&mut self) -> Op {
        let instance = entry::contract_data(&self.contract("token"), ScVal::LedgerKeyContractInstance, ScVal::Void);
        let ledgers = 2 * CONTRACT_TTL;
        self.extend(&instance.key(), ledgers);
        self.extend(&entry::contract_code(wasm("token")).key(), ledgers);
        op::extend_ttl(ledgers)
    }

    fn add_tokens(&mut self, holder: &AccountId, amount: i64) -> HostResult {
        let balance = entry::contract_data(&self.contract("token"), val::balance_key(holder), ScVal::Void);
        let held = self.read(&balance.key())?.and_then(|held| i128::try_from(held).ok()).unwrap_or(0);
        match held + i128::from(amount) {
            ..0 => Err(NOT_ENOUGH),
            total => self.write(balance.value(val::amount(total)), BALANCE_TTL),
        }
    }

    /// `deployer` signs for the mint, which uses up a nonce.
    pub fn mint_tokens(&mut self, to: &AccountId, amount: i64) -> Op {
        let token = self.contract("token");
        let admin = account("deployer");
        let nonce = self.rng.i64(0..);
        let credentials = SorobanCredentials::Address(SorobanAddressCredentials {
            address: admin.to_address(),
            nonce,
            signature_expiration_ledger: self.store.sequence.saturating_add(MIN_TEMPORARY_TTL - 1),
            signature: val::bytes(signature(&digest(nonce.to_be_bytes())).as_slice()),
        });
        self.invoke(&token, "mint", &[val::address(to), val::amount(amount)], |world| {
            world.write(entry::nonce(&admin, nonce), 0)?;
            world.add_tokens(to, amount)?;
            world.emit(Token::custom(&token).mint(to, amount));
            Ok(())
        })
        .authorized_by(credentials)
    }

    /// Traps if the sender is short.
    pub fn transfer_tokens(&mut self, from: &AccountId, to: &AccountId, amount: i64) -> Op {
        let token = self.contract("token");
        self.invoke(&token, "transfer", &[val::address(from), val::address(to), val::amount(amount)], |world| {
            world.add_tokens(from, -amount)?;
            world.add_tokens(to, amount)?;
            world.emit(Token::custom(&token).transfer(from, to, amount));
            Ok(())
        })
        .authorized_by(SorobanCredentials::SourceAccount)
    }

    /// Lets the vault spend the owner's tokens, in a temporary entry.
    pub fn approve(&mut self, owner: &AccountId, amount: i64) -> Op {
        let token = self.contract("token");
        let vault = self.contract("vault");
        let until = ScVal::U32(self.store.sequence.saturating_add(MIN_TEMPORARY_TTL - 1));
        let args = [val::address(owner), val::address(&vault), val::amount(amount), until.clone()];
        self.invoke(&token, "approve", &args, |world| {
            let key = val::vec([val::symbol("Allowance"), val::address(owner), val::address(&vault)]);
            let value = val::record([("amount", val::amount(amount)), ("live_until_ledger", until.clone())]);
            world.write(entry::contract_data(&token, key, value).temporary(), 0)?;
            let parties = [owner.to_address(), vault.to_address()];
            world.emit(Token::custom(&token).event("approve", parties, val::vec([val::amount(amount), until])));
            Ok(())
        })
        .authorized_by(SorobanCredentials::SourceAccount)
    }

    /// The work of the `USD` contract's `transfer`: from the account to the vault, or if negative the other way.
    fn move_usd_to_vault(&mut self, owner: &AccountId, amount: i64) -> HostResult {
        let contract = asset_contract_on(&self.passphrase, &usd());
        let vault = self.contract("vault");
        self.declare(line_key(owner, &usd()));
        let held = match self.read(&entry::asset_balance(&contract, &vault, 0).key())? {
            Some(ScVal::Map(Some(fields))) => fields.first().and_then(|field| i128::try_from(field.val.clone()).ok()),
            _ => None,
        };
        let total = held.unwrap_or(0) + i128::from(amount);
        if total < 0 || self.spendable(owner, &usd()) < amount {
            return Err(NOT_ENOUGH);
        }
        self.write(entry::asset_balance(&contract, &vault, total), CONTRACT_TTL)?;
        let event = match amount {
            ..0 => self.transfer(vault, owner, &usd(), -amount),
            0.. => self.transfer(owner, vault, &usd(), amount),
        };
        self.emit(event);
        Ok(())
    }

    pub fn pay_vault(&mut self, from: &AccountId, amount: i64) -> Op {
        let contract = asset_contract_on(&self.passphrase, &usd());
        let args = [val::address(from), val::address(self.contract("vault")), val::amount(amount)];
        self.invoke(&contract, "transfer", &args, |world| world.move_usd_to_vault(from, amount))
            .authorized_by(SorobanCredentials::SourceAccount)
    }

    /// Traps if the vault is short.
    pub fn draw_from_vault(&mut self, to: &AccountId, amount: i64) -> Op {
        let contract = asset_contract_on(&self.passphrase, &usd());
        let vault = self.contract("vault");
        self.invoke(&vault, "withdraw", &[val::address(to), val::amount(amount)], |world| {
            let args = [val::address(&vault), val::address(to), val::amount(amount)];
            world.enter(&contract, "transfer", &args, |world| world.move_usd_to_vault(to, -amount))?;
            world.emit(event::contract(&vault, [val::symbol("withdraw"), val::address(to)], val::amount(amount)));
            Ok(())
        })
    }

    /// Nobody pays rent for a note, so it is soon archived.
    pub fn note(&self, author: &AccountId) -> entry::Entry<ContractDataEntry> {
        let content = val::string(format!("written in ledger {}", self.store.sequence));
        entry::contract_data(&self.contract("vault"), val::vec([val::symbol("Note"), val::address(author)]), content)
    }

    pub fn write_note(&mut self, author: &AccountId) -> Op {
        let note = self.note(author);
        let args = [val::address(author), note.body.val.clone()];
        self.invoke(&self.contract("vault"), "write_note", &args, |world| world.write(note, 0))
            .authorized_by(SorobanCredentials::SourceAccount)
    }

    pub fn erase_note(&mut self, author: &AccountId) -> Op {
        let key = self.note(author).key();
        self.invoke(&self.contract("vault"), "erase_note", &[val::address(author)], |world| world.erase(&key))
            .authorized_by(SorobanCredentials::SourceAccount)
    }

    pub fn restore_note(&mut self, author: &AccountId) -> Op {
        self.restore(&self.note(author).key());
        op::restore_footprint()
    }

    /// Publishes new settings where validators look for them: in a temporary entry under their hash.
    pub fn propose_upgrade(&mut self) -> Op {
        let vault = self.contract("vault");
        // Above the limit at genesis and different in every ledger, so that an upgrade always changes something.
        let setting = archival_settings(2_000 + self.store.sequence % 1_000_000);
        let content = to_xdr(&ConfigUpgradeSet { updated_entry: list([setting.clone()]) });
        let key = ConfigUpgradeSetKey { contract_id: vault.clone(), content_hash: digest(&content) };
        self.invoke(&vault, "propose", &[val::bytes(&content)], |world| {
            let published = entry::contract_data(&vault, val::bytes(key.content_hash.0), val::bytes(&content));
            world.write(published.temporary(), 0)?;
            world.proposal = Some(Proposal { key, setting });
            Ok(())
        })
    }

    pub fn upgrade(&mut self, proposal: Proposal) -> (LedgerUpgrade, Vec<LedgerEntryChange>) {
        self.store.put(entry::config_setting(proposal.setting));
        (LedgerUpgrade::Config(proposal.key), self.store.commit())
    }
}
