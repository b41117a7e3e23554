use anyhow::Result;
use stellar_xdr as xdr;
use stellar_xdr::LedgerEntryData as Data;
use stellar_xdr::LedgerEntryType as Of;

use super::{Buffers, EntryState, EntryTable, View, differences, storage};
use crate::ledger::{Asset, Holding, NetChange, Strkey, entry};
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

/// A token as an entry names it.
#[derive(Clone, Copy, PartialEq)]
enum Token<'a> {
    Asset(Asset<'a>),
    Contract(&'a [u8; 32]),
}

#[derive(PartialEq)]
struct Balance<'a> {
    token: Token<'a>,
    holder: Strkey<'a>,
    amount: i128,
    authorized: Option<bool>,
    /// Buying, then selling.
    liabilities: Option<(i64, i64)>,
}

impl<'a> Balance<'a> {
    fn classic(asset: Asset<'a>, holder: Strkey<'a>, stroops: i64) -> Self {
        Self { token: Token::Asset(asset), holder, amount: stroops.into(), authorized: None, liabilities: None }
    }

    /// An entry that lacks the extension has no liabilities.
    fn owing(self, liabilities: Option<&xdr::Liabilities>) -> Self {
        Self { liabilities: Some(liabilities.map_or((0, 0), |owed| (owed.buying, owed.selling))), ..self }
    }
}

/// Only a pool has two.
fn balances_in(entry: &xdr::LedgerEntry) -> [Option<Balance<'_>>; 2] {
    let only = match &entry.data {
        Data::Account(account) => {
            let liabilities = entry::extensions(account).0.map(|ext| &ext.liabilities);
            Some(Balance::classic(Asset::Native, (&account.account_id).into(), account.balance).owing(liabilities))
        }
        Data::Trustline(line) => in_trustline(line),
        Data::ClaimableBalance(held) => {
            Some(Balance::classic((&held.asset).into(), (&held.balance_id).into(), held.amount))
        }
        Data::LiquidityPool(pool) => {
            let xdr::LiquidityPoolEntryBody::LiquidityPoolConstantProduct(state) = &pool.body;
            let holder = Strkey::Pool(&pool.liquidity_pool_id.0.0);
            let reserves = [(&state.params.asset_a, state.reserve_a), (&state.params.asset_b, state.reserve_b)];
            return reserves.map(|(asset, reserve)| Some(Balance::classic(asset.into(), holder, reserve)));
        }
        Data::ContractData(data) => in_storage(data),
        Data::Offer(_) | Data::Data(_) | Data::ContractCode(_) | Data::ConfigSetting(_) | Data::Ttl(_) => None,
    };
    [only, None]
}

fn in_trustline(line: &xdr::TrustLineEntry) -> Option<Balance<'_>> {
    let Holding::Asset(asset) = Holding::from(&line.asset) else { return None };
    let liabilities = match &line.ext {
        xdr::TrustLineEntryExt::V0 => None,
        xdr::TrustLineEntryExt::V1(ext) => Some(&ext.liabilities),
    };
    let authorized = Some(line.flags & xdr::TrustLineFlags::AuthorizedFlag as u32 != 0);
    Some(Balance { authorized, ..Balance::classic(asset, (&line.account_id).into(), line.balance).owing(liabilities) })
}

/// What a contract stores here is its own word on its own token, so an imitation misleads about no other.
fn in_storage(data: &xdr::ContractDataEntry) -> Option<Balance<'_>> {
    let contract = storage::persistent_owner(data)?;
    let holder = storage::balance_holder(&data.key)?;
    let (amount, authorized) = match &data.val {
        xdr::ScVal::I128(amount) => (amount.into(), None),
        other => storage::asset_balance(other).map(|(amount, authorized)| (amount, Some(authorized)))?,
    };
    Some(Balance { token: Token::Contract(contract), holder, amount, authorized, liabilities: None })
}

fn holder_type(holder: Strkey) -> &'static str {
    match holder {
        Strkey::Contract(_) | Strkey::MuxedContract(..) => "contract",
        Strkey::Pool(_) => "liquidity_pool",
        Strkey::Balance(_) => "claimable_balance",
        Strkey::Account(_) | Strkey::Muxed(..) | Strkey::PreAuth(_) | Strkey::HashX(_) | Strkey::SignedPayload(_) => {
            "account"
        }
    }
}
