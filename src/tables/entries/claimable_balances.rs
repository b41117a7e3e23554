use anyhow::Result;
use stellar_xdr as xdr;

use super::{Buffers, EntryState, EntryTable, View};
use crate::ledger::{Asset, NetChange, Strkey, entry};
use crate::schema::{Amount, Json, Lossy, table};
use crate::tables::nested::write_claimants;
use crate::tables::{BalanceId, Out, Owner, Owners, Profile};

table! {
    /// One row for each claimable balance that a ledger created, changed or removed.
    pub table ClaimableBalances("claimable_balances", Entry);

    /// `balance_id`
    key = |row| row.balance_id;

    pub struct ClaimableBalanceRow<'a> {
        /// The XDR of its id, in 72 hex digits.
        balance_id: BalanceId<'a>,
        /// Its `B…` address.
        balance_id_strkey: Strkey<'a>,
        /// Who may claim it and when: an array of objects with a `destination` and a `predicate`.
        claimants: Json<'a>,
        /// The type of the asset that it holds: `native`, `credit_alphanum4` or `credit_alphanum12`.
        asset_type: &'a str,
        /// That asset's code. No value for lumens.
        asset_code: Option<Lossy<'a>> => or_filler(),
        /// That asset's issuer. No value for lumens.
        asset_issuer: Option<Strkey<'a>> => or_filler(),
        /// That asset's id.
        asset_id: i64,
        /// How much it holds.
        asset_amount: Amount,
        /// The account that pays its reserve.
        sponsor: Option<Strkey<'a>>,
        /// Its flags: 1 clawback enabled.
        flags: u32,
        /// The asset that it holds: `native` or `CODE:ISSUER`, as in `balances` and a watchlist.
        token: Option<Asset<'a>> => since(2),
        ..state: EntryState,
    }
}

impl EntryTable for ClaimableBalances {
    const PROFILE: Profile = Profile::entries(
        &[xdr::LedgerEntryType::ClaimableBalance],
        Owners::Entry(&[Owner::Each("claimants", "destination"), Owner::Asset("asset")]),
    );

    fn convert<'a>(
        change: &NetChange<'a>,
        view: &View<'_, 'a>,
        buffers: &mut Buffers,
        out: &mut Out<Self>,
    ) -> Result<()> {
        let Some(balance) = entry::claimable_balance(change.entry) else { return Ok(()) };
        let asset = Asset::from(&balance.asset);
        let row = ClaimableBalanceRow {
            balance_id: BalanceId(&balance.balance_id),
            balance_id_strkey: (&balance.balance_id).into(),
            claimants: buffers.json[0].build(|json| write_claimants(json, &balance.claimants)).0,
            asset_type: asset.type_name(),
            asset_code: asset.code_text(),
            asset_issuer: asset.issuer(),
            asset_id: asset.id(),
            asset_amount: Amount(balance.amount),
            sponsor: entry::sponsor(change.entry),
            flags: entry::balance_flags(balance),
            token: Some(asset),
            state: EntryState::new(view, change),
        };
        out.push_entry(&row, row.state.deleted);
        Ok(())
    }
}
