//! The keys of a ledger's rows, in the order in which release 0.1.0 wrote them.

use anyhow::Result;

use crate::ledger::Ledger;
use crate::schema::Text;
use crate::tables::effects::{Effect, created_by_calls};
use crate::tables::token_transfer::LATE_REFUNDS;
use crate::tables::{ContractEvents, Effects, Numbered, Table, TokenTransfer};

/// It put the refunds last wherever the header had protocol 23 or later.
pub(super) fn token_transfers(ledger: &Ledger) -> Result<Vec<String>> {
    let is_late = ledger.header().ledger_version >= LATE_REFUNDS;
    let mut rows = Vec::new();
    TokenTransfer::for_each(ledger, |row| {
        let is_last = is_late && row.operation_id.is_none() && row.amount_raw.0 < 0;
        rows.push((is_last.then_some(row.transaction_id), Numbered(row.transaction_id, row.number)));
    })?;
    rows.sort_by_key(|&(last, _)| last);
    Ok(rows.iter().map(|(_, key)| key.to_text()).collect())
}

/// It wrote them in the order of their keys.
pub(super) fn events(ledger: &Ledger) -> Result<Vec<String>> {
    let mut keys = Vec::new();
    ContractEvents::for_each(ledger, |row| keys.push((row.event.transaction_id, row.number)))?;
    keys.sort_unstable();
    Ok(keys.into_iter().map(|(id, number)| Numbered(id, number).to_text()).collect())
}

/// The effects that it wrote, and those that it did not.
pub(super) fn effects(ledger: &Ledger) -> Result<(Vec<String>, Vec<String>)> {
    let mut creators = foldhash::HashSet::default();
    let successful = ledger.transactions()?.iter().filter(|transaction| transaction.successful);
    for operation in successful.flat_map(|transaction| transaction.operations()) {
        if !created_by_calls(&operation)?.is_empty() {
            creators.insert(operation.id);
        }
    }
    let creations =
        [Effect::AccountCreated, Effect::SignerCreated, Effect::TrustlineCreated].map(|effect| effect as i32);
    let mut written = Vec::new();
    let mut added = Vec::new();
    Effects::for_each(ledger, |row| {
        let is_added = creators.contains(&row.operation_id) && creations.contains(&row.type_code);
        if is_added { &mut added } else { &mut written }.push(row.id.to_text());
    })?;
    Ok((written, added))
}
