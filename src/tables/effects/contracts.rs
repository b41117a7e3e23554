use anyhow::Result;
use stellar_xdr as xdr;

use super::payments::amount_keys;
use super::{Effect, EffectTokens, Recorder};
use crate::ledger::{Asset, ChangeKind, Holding, Operation, Strkey};
use crate::tables::KeyOf;
use crate::tables::nested::account_keys;

impl Recorder<'_, '_, '_> {
    pub(super) fn asset_contract_events(&mut self) {
        let ledger = self.ledger;
        let operation = self.operation;
        for event in ledger.token_events(&operation) {
            let Some(asset) = event.asset.as_ref().map(Asset::from) else { continue };
            for (party, of_account, of_contract) in [
                (event.from, Effect::AccountDebited, Effect::ContractDebited),
                (event.muxed_receiver(), Effect::AccountCredited, Effect::ContractCredited),
            ] {
                // An effect's address is always an account, so a contract's effect goes under the source.
                let (effect, address, contract) = match party {
                    None => continue,
                    Some(account @ (Strkey::Account(_) | Strkey::Muxed(..))) => (of_account, account, None),
                    Some(other) => (of_contract, self.source, Some(other)),
                };
                self.add_about(EffectTokens::one(asset), effect, address, |details| {
                    amount_keys(details, "", asset, event.amount);
                    details.field("contract_event_type", event.action.name());
                    if let Some(contract) = contract {
                        account_keys(details, "contract", contract);
                    }
                });
            }
        }
    }

    /// stellar-etl lacks these. They come last, so that the other effects keep its ids.
    pub(super) fn entries_created_by_calls(&mut self) -> Result<()> {
        for entry in created_by_calls(&self.operation)? {
            match &entry.data {
                xdr::LedgerEntryData::Account(account) => {
                    let address = Strkey::from(&account.account_id);
                    self.account_created(address, account.balance);
                    self.signer(Effect::SignerCreated, address, address, Some(1));
                }
                xdr::LedgerEntryData::Trustline(line) => {
                    let owner = Strkey::from(&line.account_id);
                    self.trustline(Effect::TrustlineCreated, owner, Holding::from(&line.asset), line.limit);
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub(super) fn lifetimes(&mut self, effect: Effect, extend_to: Option<u32>) -> Result<()> {
        let changes = self.operation.changes_of(xdr::LedgerEntryType::Ttl)?;
        let kept = changes.iter().filter(|change| change.kind != ChangeKind::Removed);
        self.add(effect, self.source, |details| {
            details.array("entries", |list| kept.for_each(|change| list.item(KeyOf(change.entry))));
            details.optional("extend_to", extend_to);
        });
        Ok(())
    }
}

/// The accounts and trustlines that an operation's contract calls created (CAP-73).
fn created_by_calls<'a>(operation: &Operation<'_, 'a>) -> Result<Vec<&'a xdr::LedgerEntry>> {
    if !matches!(operation.body, xdr::OperationBody::InvokeHostFunction(_)) {
        return Ok(Vec::new());
    }
    let created = operation.changes_where(|change| {
        let is_classic =
            matches!(change.entry.data, xdr::LedgerEntryData::Account(_) | xdr::LedgerEntryData::Trustline(_));
        change.kind == ChangeKind::Created && is_classic
    })?;
    Ok(created.iter().map(|change| change.entry).collect())
}
