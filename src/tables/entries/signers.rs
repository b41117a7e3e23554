use anyhow::Result;
use stellar_xdr as xdr;

use super::{Buffers, EntryState, EntryTable, View};
use crate::ledger::entry::{self, signer, signers};
use crate::ledger::{ChangeKind, NetChange, Strkey};
use crate::schema::table;
use crate::tables::{Out, Owner, Owners, Profile};

table! {
    /// The keys that can sign for an account, its own among them. Whenever one of an account's signers changes, each
    /// of them gets a row.
    pub table Signers("signers", Entry);

    /// `<account_id>:<signer>`
    key = |row| (row.account_id, ":", row.signer);

    pub struct SignerRow<'a> {
        /// The account's address.
        account_id: Strkey<'a>,
        /// The key: `G…` for an ed25519 key, `T…` for a pre-authorised transaction, `X…` for a hash, `P…` for a signed
        /// payload.
        signer: Strkey<'a>,
        /// Its weight. A signer that was taken off a surviving account shows 0.
        weight: u32,
        /// The account that pays the signer's reserve. No value if the account itself does.
        sponsor: Option<Strkey<'a>>,
        /// Its weight when the ledger began. No value if it was not a signer then.
        previous_weight: Option<u32> => stream_only(),
        ..state: EntryState,
    }
}

impl EntryTable for Signers {
    const PROFILE: Profile = Profile {
        shows_a_part: true,
        ..Profile::entries(&[xdr::LedgerEntryType::Account], Owners::Entry(&[Owner::Address("account_id")]))
    };

    fn convert<'a>(change: &NetChange<'a>, view: &View<'_, 'a>, _: &mut Buffers, out: &mut Out<Self>) -> Result<()> {
        let Some(account) = entry::account(change.entry) else { return Ok(()) };
        let before = change.before;
        let shown = Some(change.entry);
        if change.kind == ChangeKind::Updated && signers(before).eq(signers(shown)) {
            return Ok(());
        }
        // A snapshot shows no change, and so no new signer.
        let earlier = if view.is_snapshot() { shown } else { before };
        let account_id = Strkey::from(&account.account_id);
        let present = signers(shown).map(|member| SignerRow {
            account_id,
            signer: member.key,
            weight: member.weight,
            sponsor: member.sponsor,
            previous_weight: signer(earlier, member.key).map(|earlier| earlier.weight),
            state: EntryState::new(view, change),
        });
        let gone = signers(before).filter(|member| signer(shown, member.key).is_none()).map(|member| SignerRow {
            account_id,
            signer: member.key,
            weight: 0,
            sponsor: member.sponsor,
            previous_weight: Some(member.weight),
            state: EntryState::showing(view, ChangeKind::Removed, before.unwrap_or(change.entry)),
        });
        let mut rows: Vec<_> = present.chain(gone).collect();
        rows.sort_by_cached_key(|row| (row.weight, row.signer.to_string()));
        rows.iter().for_each(|row| out.push_entry(row, row.state.deleted));
        Ok(())
    }
}
