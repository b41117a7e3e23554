use anyhow::Result;
use stellar_xdr as xdr;

use super::payments::amount_keys;
use super::{Effect, Recorder};
use crate::ledger::{ChangeKind, Strkey};
use crate::tables::KeyOf;

impl Recorder<'_, '_, '_> {
    pub(super) fn asset_contract_events(&mut self) {
        let (ledger, operation) = (self.ledger, self.operation);
        for event in ledger.token_events(&operation) {
            let Some(asset) = &event.asset else { continue };
            for (party, of_account, of_contract) in [
                (event.from, Effect::AccountDebited, Effect::ContractDebited),
                (event.to, Effect::AccountCredited, Effect::ContractCredited),
            ] {
                // An effect's address is always an account, so a contract's effect goes under the source.
                let (effect, address, contract) = match party {
                    None => continue,
                    Some(account @ Strkey::Account(_)) => (of_account, account, None),
                    Some(other) => (of_contract, self.source, Some(other)),
                };
                self.add(effect, address, |details| {
                    amount_keys(details, "", asset.into(), event.amount);
                    details.field("contract_event_type", event.action.name());
                    details.optional("contract", contract);
                });
            }
        }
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
