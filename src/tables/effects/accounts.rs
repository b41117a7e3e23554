use anyhow::Result;
use stellar_xdr as xdr;

use super::{Effect, Recorder};
use crate::ledger::entry::{self, Signer};
use crate::ledger::{Change, ChangeKind, Strkey};
use crate::schema::{Bytes, JsonObject, Lossy};

const FLAGS: [&str; 4] =
    ["auth_required_flag", "auth_revocable_flag", "auth_immutable_flag", "auth_clawback_enabled_flag"];

impl Recorder<'_, '_, '_> {
    pub(super) fn set_options(&mut self, op: &xdr::SetOptionsOp) -> Result<()> {
        if let Some(domain) = &op.home_domain {
            self.add(Effect::AccountHomeDomainUpdated, self.source, |details| {
                details.field("home_domain", Lossy(domain));
            });
        }
        if op.low_threshold.or(op.med_threshold).or(op.high_threshold).is_some() {
            self.add(Effect::AccountThresholdsUpdated, self.source, |details| {
                details.optional("low_threshold", op.low_threshold);
                details.optional("med_threshold", op.med_threshold);
                details.optional("high_threshold", op.high_threshold);
            });
        }
        let set = op.set_flags.unwrap_or(0);
        let cleared = op.clear_flags.unwrap_or(0);
        if ((set | cleared).trailing_zeros() as usize) < FLAGS.len() {
            self.add(Effect::AccountFlagsUpdated, self.source, |details| flag_keys(details, &FLAGS, set, cleared));
        }
        if let Some(destination) = &op.inflation_dest {
            self.add(Effect::AccountInflationDestinationUpdated, self.source, |details| {
                details.field("inflation_destination", Strkey::from(destination));
            });
        }
        self.operation.changes_of(xdr::LedgerEntryType::Account)?.iter().for_each(|change| self.signers(change));
        Ok(())
    }

    fn signers(&mut self, change: &Change) {
        let changed = signer_changes(change, |signer| Some(signer.weight));
        for &(key, _, weight) in changed.iter().filter(|(_, before, _)| before.is_some()) {
            let effect = if weight.is_some() { Effect::SignerUpdated } else { Effect::SignerRemoved };
            self.signer(effect, self.source, key, weight);
        }
        for &(key, _, weight) in changed.iter().filter(|(_, before, _)| before.is_none()) {
            self.signer(Effect::SignerCreated, self.source, key, weight);
        }
    }

    pub(super) fn signer(&mut self, effect: Effect, account: Strkey, key: Strkey, weight: Option<u32>) {
        self.add(effect, account, |details| {
            details.field("public_key", key);
            details.optional("weight", weight);
        });
    }

    pub(super) fn manage_data(&mut self, op: &xdr::ManageDataOp) -> Result<()> {
        let change = self.operation.find_change(|change| match &change.entry.data {
            xdr::LedgerEntryData::Data(data) => Some((change.kind, Bytes(&data.data_value))),
            _ => None,
        })?;
        let (effect, value) = match change {
            None => return Ok(()),
            Some((ChangeKind::Created | ChangeKind::Restored, value)) => (Effect::DataCreated, Some(value)),
            Some((ChangeKind::Updated, value)) => (Effect::DataUpdated, Some(value)),
            Some((ChangeKind::Removed, _)) => (Effect::DataRemoved, None),
        };
        self.add(effect, self.source, |details| {
            details.field("name", Lossy(&op.data_name));
            details.optional("value", value);
        });
        Ok(())
    }

    pub(super) fn bump_sequence(&mut self) -> Result<()> {
        let sequence = |image: Option<_>| Some(entry::account(image?)?.seq_num.0);
        let change = self.operation.find_change(|change| sequence(change.before).zip(sequence(change.after)))?;
        if let Some((_, after)) = change.filter(|(before, after)| before != after) {
            self.add(Effect::SequenceBumped, self.source, |details| details.field("new_seq", after));
        }
        Ok(())
    }
}

/// Adds `true` for each flag that is set and `false` for each that is cleared. `names` starts at bit 1.
pub(super) fn flag_keys(details: &mut JsonObject, names: &[&str], set: u32, cleared: u32) {
    for (shift, name) in names.iter().enumerate() {
        let bit = 1 << shift;
        details.optional(name, ((set | cleared) & bit != 0).then_some(cleared & bit == 0));
    }
}

/// The signers of an account whose `aspect` changed, each with it before and after, in the order of their strkeys.
pub(super) fn signer_changes<'a, T: PartialEq>(
    change: &Change<'a>,
    aspect: impl Fn(Signer<'a>) -> Option<T>,
) -> Vec<(Strkey<'a>, Option<T>, Option<T>)> {
    let Change { before, after, .. } = *change;
    let added = entry::signers(after).filter(|signer| entry::signer(before, signer.key).is_none());
    let of = |image, key| entry::signer(image, key).and_then(&aspect);
    let all = entry::signers(before).chain(added).map(|Signer { key, .. }| (key, of(before, key), of(after, key)));
    let mut changed: Vec<_> = all.filter(|(_, before, after)| before != after).collect();
    changed.sort_by_cached_key(|(key, ..)| key.to_string());
    changed
}
