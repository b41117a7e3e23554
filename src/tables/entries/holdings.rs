//! Who holds how much of which token, by one ledger entry.

use stellar_xdr as xdr;
use stellar_xdr::LedgerEntryData as Data;

use super::storage;
use crate::ledger::{Asset, Holding, Strkey, entry};

/// A token as an entry names it.
#[derive(Clone, Copy, PartialEq)]
pub enum Token<'a> {
    Asset(Asset<'a>),
    Contract(&'a [u8; 32]),
}

#[derive(PartialEq)]
pub struct Balance<'a> {
    pub token: Token<'a>,
    pub holder: Strkey<'a>,
    pub amount: i128,
    pub authorized: Option<bool>,
    /// Buying, then selling.
    pub liabilities: Option<(i64, i64)>,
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

/// The places at which an entry can have a balance. Only a pool has two.
pub fn places_in(entry: &xdr::LedgerEntry) -> std::ops::Range<usize> {
    match entry.data {
        Data::Account(_) | Data::Trustline(_) | Data::ClaimableBalance(_) | Data::ContractData(_) => 0..1,
        Data::LiquidityPool(_) => 0..2,
        Data::Offer(_) | Data::Data(_) | Data::ContractCode(_) | Data::ConfigSetting(_) | Data::Ttl(_) => 0..0,
    }
}

/// The balance at one of [`places_in`]. Callers read few of its fields, and inlining spares them the others.
#[inline(always)]
pub fn balance_in(entry: Option<&xdr::LedgerEntry>, place: usize) -> Option<Balance<'_>> {
    match &entry?.data {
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
            let reserves = [(&state.params.asset_a, state.reserve_a), (&state.params.asset_b, state.reserve_b)];
            let (asset, reserve) = reserves[place];
            Some(Balance::classic(asset.into(), Strkey::Pool(&pool.liquidity_pool_id.0.0), reserve))
        }
        Data::ContractData(data) => in_storage(data),
        Data::Offer(_) | Data::Data(_) | Data::ContractCode(_) | Data::ConfigSetting(_) | Data::Ttl(_) => None,
    }
}

#[inline]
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

/// The value of every `holder_type` column.
pub fn holder_type(holder: Strkey) -> &'static str {
    match holder {
        Strkey::Contract(_) | Strkey::MuxedContract(..) => "contract",
        Strkey::Pool(_) => "liquidity_pool",
        Strkey::Balance(_) => "claimable_balance",
        Strkey::Account(_) | Strkey::Muxed(..) | Strkey::PreAuth(_) | Strkey::HashX(_) | Strkey::SignedPayload(_) => {
            "account"
        }
    }
}
