use anyhow::Result;
use stellar_xdr::LedgerEntryType as Of;

use super::holdings::{Token, balances_in, holder_type};
use super::{Buffers, EntryState, EntryTable, View, differences};
use crate::ledger::{Asset, NetChange, Strkey};
use crate::schema::{Amount, Digits, WideAmount, table};
use crate::tables::{Out, Owner, Owners, Profile};

table! {
    /// What each holder has of each token: accounts' lumens, trustlines, pools' reserves, claimable balances, and the
    /// persistent `Balance` entries of contracts. There is a row only when one of its values changed. An archived
    /// balance still belongs to its holder, so it stays. Pool shares are no token, and are in `trustlines`.
    pub table Balances("balances", Entry);

    /// `<contract_id>:<holder>`
    key = |row| (row.contract_id, ":", row.holder);

    pub struct BalanceRow<'a> {
        /// The token's contract. A classic asset has one whether it is deployed or not. This is what to group by.
        contract_id: Strkey<'a>,
        /// The account (`G…`), contract (`C…`), pool (`L…`) or claimable balance (`B…`) that has it.
        holder: Strkey<'a>,
        /// `account`, `contract`, `liquidity_pool` or `claimable_balance`.
        holder_type: &'a str,
        /// `native` or `CODE:ISSUER`. No value for a custom token, or for a contract's balance of an issued asset, whose
        /// entry does not name it: `tokens` does.
        token: Option<Asset<'a>>,
        /// The amount in the token's smallest unit, in decimal.
        amount_raw: Digits<i128>,
        /// The amount in units. No value where `token` has none, since the decimals are then unknown, or above 38 digits.
        amount: Option<WideAmount>,
        /// Whether the holder may send and receive it. Only trustlines, and balances in the form of an asset
        /// contract's, have a value.
        authorized: Option<bool>,
        /// How much of it the account's offers would buy. Only accounts' lumens and trustlines have a value.
        buying_liabilities: Option<Amount>,
        /// How much of it the account's offers would sell. Only accounts' lumens and trustlines have a value.
        selling_liabilities: Option<Amount>,
        ..state: EntryState,
    }
}

impl EntryTable for Balances {
    const PROFILE: Profile = Profile {
        reads_archived: true,
        shows_a_part: true,
        ..Profile::entries(
            &[Of::Account, Of::Trustline, Of::ClaimableBalance, Of::LiquidityPool, Of::ContractData],
            Owners::Row(&[Owner::Address("contract_id"), Owner::Address("holder")]),
        )
        .derived((0, 2))
    };

    fn convert<'a>(change: &NetChange<'a>, view: &View<'_, 'a>, _: &mut Buffers, out: &mut Out<Self>) -> Result<()> {
        for (balance, state) in differences(change, view, balances_in) {
            let (contract, token) = match balance.token {
                Token::Asset(asset) => (view.asset_contract(asset), Some(asset)),
                Token::Contract(id) => (*id, (*id == view.asset_contract(Asset::Native)).then_some(Asset::Native)),
            };
            let row = BalanceRow {
                contract_id: Strkey::Contract(&contract),
                holder: balance.holder,
                holder_type: holder_type(balance.holder),
                token,
                amount_raw: Digits(balance.amount),
                amount: token.and(WideAmount::checked(balance.amount)),
                authorized: balance.authorized,
                buying_liabilities: balance.liabilities.map(|(buying, _)| Amount(buying)),
                selling_liabilities: balance.liabilities.map(|(_, selling)| Amount(selling)),
                state,
            };
            if out.keeps_row_of(&[row.contract_id, row.holder]) {
                out.push_entry(&row, row.state.deleted);
            }
        }
        Ok(())
    }
}
