use anyhow::Result;
use stellar_xdr as xdr;

use super::{Buffers, EntryState, EntryTable, View};
use crate::ledger::entry::{self, extensions, sponsor};
use crate::ledger::{ChangeKind, NetChange, Strkey};
use crate::schema::{Amount, Lossy, table};
use crate::tables::{Out, Owner, Owners, Profile};

table! {
    /// One row for each account that a ledger created, changed or removed.
    pub table Accounts("accounts", Entry);

    /// `account_id`
    key = |row| row.account_id;

    pub struct AccountRow<'a> {
        /// The account's address.
        account_id: Strkey<'a>,
        /// Its lumens.
        balance: Amount,
        /// The lumens that its offers would buy.
        buying_liabilities: Amount,
        /// The lumens that its offers would sell.
        selling_liabilities: Amount,
        /// The sequence number of its last transaction.
        sequence_number: i64,
        /// The ledger in which that number last changed, if the entry records it.
        sequence_ledger: Option<u32> => or_filler(),
        /// When that was, in seconds since the Unix epoch.
        sequence_time: Option<u64> => or_filler(),
        /// How many trustlines, offers, signers and data entries it owns.
        num_subentries: u32,
        /// The account that it votes for in inflation.
        inflation_destination: Option<Strkey<'a>> => or_filler(),
        /// Its flags: 1 authorisation required, 2 revocable, 4 immutable, 8 clawback enabled.
        flags: u32,
        /// The domain that it names as its own.
        home_domain: Option<Lossy<'a>> => or_filler(),
        /// The weight of its own key.
        master_weight: i32,
        /// The weight that low-risk operations need.
        threshold_low: i32,
        /// The weight that medium-risk operations need.
        threshold_medium: i32,
        /// The weight that high-risk operations need.
        threshold_high: i32,
        /// The account that pays its reserve.
        sponsor: Option<Strkey<'a>>,
        /// How many of its reserves others pay.
        num_sponsored: u32,
        /// How many reserves it pays for others.
        num_sponsoring: u32,
        ..state: EntryState,
    }
}

impl EntryTable for Accounts {
    const PROFILE: Profile =
        Profile::entries(&[xdr::LedgerEntryType::Account], Owners::Entry(&[Owner::Address("account_id")]));

    fn convert<'a>(change: &NetChange<'a>, view: &View<'_, 'a>, _: &mut Buffers, out: &mut Out<Self>) -> Result<()> {
        let Some(account) = entry::account(change.entry) else { return Ok(()) };
        if only_signers_changed(change, account) {
            return Ok(());
        }
        let (v1, v2, v3) = extensions(account);
        let [master_weight, threshold_low, threshold_medium, threshold_high] = account.thresholds.0.map(i32::from);
        let row = AccountRow {
            account_id: (&account.account_id).into(),
            balance: Amount(account.balance),
            buying_liabilities: Amount(v1.map_or(0, |ext| ext.liabilities.buying)),
            selling_liabilities: Amount(v1.map_or(0, |ext| ext.liabilities.selling)),
            sequence_number: account.seq_num.0,
            sequence_ledger: v3.map(|ext| ext.seq_ledger),
            sequence_time: v3.map(|ext| ext.seq_time.0),
            num_subentries: account.num_sub_entries,
            inflation_destination: account.inflation_dest.as_ref().map(Strkey::from),
            flags: account.flags,
            home_domain: (!account.home_domain.is_empty()).then_some(Lossy(&account.home_domain)),
            master_weight,
            threshold_low,
            threshold_medium,
            threshold_high,
            sponsor: sponsor(change.entry),
            num_sponsored: v2.map_or(0, |ext| ext.num_sponsored),
            num_sponsoring: v2.map_or(0, |ext| ext.num_sponsoring),
            state: EntryState::new(view, change),
        };
        out.push_entry(&row, row.state.deleted);
        Ok(())
    }
}

fn only_signers_changed(change: &NetChange, after: &xdr::AccountEntry) -> bool {
    let without_signers = |account: &xdr::AccountEntry| xdr::AccountEntry {
        signers: xdr::VecM::default(),
        ext: xdr::AccountEntryExt::V1(extensions(account).0.cloned().unwrap_or_default()),
        ..account.clone()
    };
    change.kind == ChangeKind::Updated
        && change.before.is_some_and(|before| {
            before.last_modified_ledger_seq == change.entry.last_modified_ledger_seq
                && entry::account(before).is_some_and(|before| without_signers(before) == without_signers(after))
        })
}
